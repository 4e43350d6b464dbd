//! Reads parts of a file by position, on top of [`zonal::reflect::Reader`], which checks the chunks and the bounds.
//!
//! | File | Job |
//! |---|---|
//! | `part` | the public handle, for Writ values and typed ones alike |
//! | `stored` | a Writ value's word, and the blocks of arrays and maps |
//! | `typed` | a checked value of any type as a document |

mod part;
mod stored;
mod typed;

use std::path::Path;

pub use part::{Children, Outline, Part};
pub use typed::check_embedded;
use zonal::{Image, reflect};

use crate::error::{Error, ErrorKind};

/// How many exports a message lists.
const MOST_LISTED: usize = 40;

/// Reads parts of a file in a time that depends on what is read, and not on the file's size. The file holds a document or a
/// zone of any type, which is read in the form that serde gives it in JSON.
///
/// It uses no mapping, and checks each chunk of the file that it reads. So damage in what it touches is an error and never a
/// wrong value, and so is a file that has been overwritten or cut since it was opened. It belongs to one thread.
///
/// ```
/// use zonal_writ::{Outline, Reader, writ};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("users.zone");
/// writ!({ users: [{ name: "Ada", tags: ["first"] }, { name: "Alan" }] }).save(&path)?;
///
/// let root = Reader::open(&path)?.root()?;
/// assert_eq!(root.find("/users")?.outline()?, Outline::Array(2));
/// assert_eq!(root.find("/users/0")?.to_document()?, writ!({ name: "Ada", tags: ["first"] }));
/// # Ok::<(), zonal_writ::Error>(())
/// ```
///
/// See [Reading part of a file](crate::manual::writ#reading-part-of-a-file) in the manual.
#[derive(Clone, Debug)]
pub struct Reader(reflect::Reader);

impl Reader {
    /// Opens a file as [`zonal::reflect::Reader::open`] does. An image of version 1 is read and checked whole, and a live
    /// file is read once for its checksum.
    ///
    /// [`Reader`] has an example.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is not an image, or what it checks is damaged.
    pub fn open(path: impl AsRef<Path>) -> Result<Reader, Error> {
        Ok(Reader(reflect::Reader::open(path)?))
    }

    /// Reads an image that is in memory.
    ///
    /// ```
    /// use zonal_writ::{Outline, Reader};
    ///
    /// let reader = Reader::from_image(zonal::Zone::<[u8; 2]>::new([1, 2]).to_bytes())?;
    /// assert_eq!(reader.root()?.outline()?, Outline::Array(2));
    /// assert_eq!(reader.export(3).unwrap_err().to_string(), "it has no export 3");
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it is not an image, or any of its checksums does not match.
    pub fn from_image(image: Image) -> Result<Reader, Error> {
        Ok(Reader(reflect::Reader::from_image(image)?))
    }

    /// The root.
    ///
    /// [`Reader`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn root(&self) -> Result<Part, Error> {
        Part::of(self.0.root())
    }

    /// The object of the export with this number.
    ///
    /// [`from_image`](Self::from_image) has an example.
    ///
    /// # Errors
    ///
    /// If there is no such export, or as for [`root`](Self::root).
    pub fn export(&self, number: u64) -> Result<Part, Error> {
        if let Some(object) = self.0.export(number)? {
            return Part::of(object);
        }
        let numbers = self.0.export_numbers().take(MOST_LISTED + 1).map(|number| Ok(number?.to_string()));
        let mut numbers = numbers.collect::<Result<Vec<String>, Error>>()?;
        numbers.get_mut(MOST_LISTED).into_iter().for_each(|last| *last = "and more".into());
        let others = if numbers.is_empty() { "" } else { "; its exports are " };
        Err(Error::new(
            ErrorKind::Missing,
            format_args!("it has no export {number}{others}{}", numbers.join(", ")),
        ))
    }
}
