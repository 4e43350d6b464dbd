//! Reads parts of an image by position, and checks only what it reads.
//!
//! | File | Job |
//! |---|---|
//! | `words` | bytes, words and blocks by offset, each checked against the zone's bounds |
//! | `part` | one value: what it is, and what is wrapped in it |
//! | `children` | the parts of a sequence, a struct or a map, in order |
//! | `keys` | finding a key through a map's index or order |
//! | `extract` | copying a value out, as an image of its own |
//!
//! Nothing here proves that a block has one owner, as the check of a whole image does. It need not, since it hands out only
//! copies. But every loop must then end by itself, whatever the bytes say.

mod children;
mod extract;
mod keys;
mod part;
mod words;

use alloc::rc::Rc;
use core::cell::RefCell;
use core::fmt;
use core::ops::Range;
use std::fs::File;
use std::path::Path;

pub use children::Children;
pub use part::{Outline, Part};
use words::Source;
pub use words::Words;

use super::Reflection;
use crate::format::codec::saturate;
use crate::image::file::{Chunks, open_for_reading, read_header, read_image, read_open_file};
use crate::image::{BlockOrder, Checksum, Header, Parts};
use crate::live::{PinnedCommit, image_of_bytes};
use crate::raw::Export;
use crate::schema::Schema;
use crate::{Error, Image};

/// Reads parts of an image of any type, in a time that depends on what is read and not on the file's size.
///
/// It uses no mapping and no `unsafe`. It checks each chunk of the file that it reads, so damage in what it touches is an
/// error and never a wrong value, and so is a file that has been overwritten or cut since it was opened. Damage elsewhere
/// goes unnoticed. It keeps up to 4 MiB of the file in memory, and belongs to one thread.
///
/// ```
/// use zonal::reflect::{Outline, Reader};
/// use zonal::{HashMap, String, Zone};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("squares.zone");
/// Zone::<HashMap<String, u32>>::new((0..5000).map(|n| (n.to_string(), n * n))).save(&path)?;
///
/// let squares = Reader::open(&path)?.root();
/// assert_eq!(squares.outline()?, Outline::Map(5000));
/// assert_eq!(squares.get("12")?.unwrap().outline()?, Outline::Unsigned(144));
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// See [Reading part of a file](crate::manual::reflection#reading-part-of-a-file) in the manual.
#[derive(Clone)]
pub struct Reader {
    words: Words,
    /// Where in the body the table of exports lies.
    exports: Range<usize>,
}

impl Reader {
    /// Opens a file, and checks its header, its schema and its first chunk.
    ///
    /// An image of version 1 and a stream are read into memory and checked whole. A live file is read once to verify its
    /// checksum, without being kept; the reader then sees its latest commit for as long as it or any of its parts lives.
    ///
    /// [`Reader`] has an example.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is not an image, or what it checks is damaged. These errors name the file;
    /// those of later reads do not.
    pub fn open(path: impl AsRef<Path>) -> Result<Reader, Error> {
        let open = || {
            let (file, metadata) = open_for_reading(path.as_ref())?;
            match metadata.is_file() {
                true => Reader::of_file(file, metadata.len()),
                false => Reader::from_image(read_image(file, None)?),
            }
        };
        open().map_err(|error| error.in_file(path.as_ref()))
    }

    fn of_file(file: File, len: u64) -> Result<Reader, Error> {
        let header = read_header(&file)?;
        if header.is_live() {
            let PinnedCommit { body, len, schema, exports } = PinnedCommit::latest_of(file)?;
            let source = Rc::new(Source::File(RefCell::new(body)));
            return Ok(Reader {
                words: Words::new(source, 0..len, &schema, BlockOrder::Scattered)?,
                exports,
            });
        }
        header.expect_len(len)?;
        // Only the whole image tells whether an impossible header is damaged or was written so.
        let is_possible = header.expect_parts().is_ok() && header.schema_len as usize <= Schema::MAX_BYTES;
        if header.table_len() == 0 || !is_possible {
            return Reader::from_image(read_open_file(&file, Some(len))?);
        }
        let (body, schema) = Chunks::of_image(file, &header)?;
        Reader::of_body(Rc::new(Source::File(RefCell::new(body))), 0, &header, &schema)
    }

    /// Reads an image that is in memory.
    ///
    /// ```
    /// use zonal::reflect::{Outline, Reader};
    ///
    /// let reader = Reader::from_image(zonal::Zone::<i8>::new(-7).to_bytes())?;
    /// assert_eq!(reader.root().outline()?, Outline::Signed(-7));
    /// assert_eq!(reader.schema().name_of(0), "i8");
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it is not an image, or any of its checksums does not match.
    pub fn from_image(mut image: Image) -> Result<Reader, Error> {
        if Header::read(&image)?.is_live() {
            image = image_of_bytes(&image)?;
        }
        let header = match Header::read(&image)?.version {
            1 => *Reflection::new(&image)?.header(),
            _ => Parts::of(&image, Checksum::Verify)?.header,
        };
        let (start, schema) = (header.body().start, image[Header::SIZE..header.body().start].to_vec());
        Reader::of_body(Rc::new(Source::Memory(image)), start, &header, &schema)
    }

    /// The zone whose body lies at `start` in `source`. The lengths in its header fit together.
    fn of_body(source: Rc<Source>, start: usize, header: &Header, schema: &[u8]) -> Result<Reader, Error> {
        let len = header.body().len();
        let exports = len - header.exports as usize * size_of::<Export>()..len;
        Ok(Reader { words: Words::new(source, start..start + len, schema, header.order)?, exports })
    }

    /// The image's types.
    ///
    /// [`from_image`](Self::from_image) has an example.
    pub fn schema(&self) -> &Schema {
        self.words.schema()
    }

    /// The zone's root.
    ///
    /// [`Reader`] has an example.
    pub fn root(&self) -> Part {
        Part::at(self.words.clone(), 0, 0)
    }

    fn export_at(&self, index: usize) -> Result<Export, Error> {
        let mut entry = [0; size_of::<Export>()];
        self.words.read(self.exports.start + index * entry.len(), &mut entry)?;
        Ok(Export::read_all(&entry).next().expect("these are the bytes of one"))
    }

    fn export_count(&self) -> usize {
        self.exports.len() / size_of::<Export>()
    }

    /// The numbers of the zone's [exports](crate::Link), in ascending order. An item is an error if the table is damaged.
    ///
    /// [`export`](Self::export) has an example.
    pub fn export_numbers(&self) -> impl Iterator<Item = Result<u64, Error>> {
        let exports = (0..self.export_count()).map(|index| self.export_at(index));
        let current = exports.filter(|export| !export.as_ref().is_ok_and(Export::is_withdrawn));
        current.map(|export| export.map(|export| export.number))
    }

    /// The object of the export with this number, which the root need not reach.
    ///
    /// ```
    /// use zonal::reflect::{Outline, Reader};
    /// use zonal::{Empty, Ref, Zone, ZoneId};
    ///
    /// let mut zone = Zone::<zonal::Vec<Ref<u32>>>::new(Empty);
    /// zone.set_id(ZoneId::new(1).unwrap());
    /// zone.edit(|z| {
    ///     let answer = z.add::<u32>(42);
    ///     z.export(answer).map(drop)
    /// })?;
    ///
    /// let reader = Reader::from_image(zone.to_bytes())?;
    /// let number = reader.export_numbers().next().unwrap()?;
    /// assert_eq!(reader.export(number)?.unwrap().outline()?, Outline::Unsigned(42));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn export(&self, number: u64) -> Result<Option<Part>, Error> {
        let found = bisect(self.export_count(), |index| Ok(self.export_at(index)?.number.cmp(&number)))?;
        let export = found.ok().map(|index| self.export_at(index)).transpose()?;
        let Some(export) = export.filter(|export| !export.is_withdrawn()) else { return Ok(None) };
        let ty = saturate(export.ty);
        self.words.ensure(
            self.words.layouts().is_shared(ty),
            self.exports.start,
            "an export of an unknown type",
        )?;
        Part::object(self.words.clone(), ty, saturate(export.offset)).map(Some)
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reader({})", self.schema().name_of(0))
    }
}

/// Like a slice's `binary_search_by`, for `len` items that have to be read.
fn bisect(
    len: usize,
    mut order: impl FnMut(usize) -> Result<core::cmp::Ordering, Error>,
) -> Result<Result<usize, usize>, Error> {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low + (high - low) / 2;
        match order(middle)? {
            core::cmp::Ordering::Less => low = middle + 1,
            core::cmp::Ordering::Greater => high = middle,
            core::cmp::Ordering::Equal => return Ok(Ok(middle)),
        }
    }
    Ok(Err(low))
}
