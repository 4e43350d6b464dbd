//! Images in files and streams.
//!
//! An image in a file is never written to: a writer takes its [turn](turn), fills a [draft](draft) and
//! [renames](replace) that over the file. So readers need no lock, and may map it.

mod chunks;
mod draft;
mod origin;
mod replace;
mod system;
mod turn;
#[allow(unsafe_code)]
mod unchecked;
mod zones;

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use super::{Header, Origin};
use crate::{Error, Image, live};
pub(crate) use chunks::{Chunks, Overlay};
pub(crate) use origin::open_with;
pub(crate) use system::{byte_locks, positioned};
pub(crate) use turn::{OpenFile, Turn};
pub use zones::Update;

pub(crate) fn open_for_reading(path: &Path) -> io::Result<(File, Metadata)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok((file, metadata)) }
}

/// Reads the image in a file, of any type, checking only its signature, version and length. A file that is not an
/// image is refused after its first bytes. A live file gives its latest commit, as an image in scattered order.
///
/// ```
/// use zonal::Zone;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("data.zone");
/// Zone::<u32>::new(7).save(&path)?;
/// let image = zonal::image::read_file(&path)?;
/// assert_eq!(Zone::<u32>::view(&image)?, &7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the file cannot be read, is not an image, or is not as long as its header says.
pub fn read_file(path: &Path) -> Result<Image, Error> {
    let read = || {
        let (file, metadata) = open_for_reading(path)?;
        read_open_file(&file, metadata.is_file().then_some(metadata.len()))
    };
    read().map_err(|error| error.in_file(path))
}

/// Reads a file from its start. `len` is its length, unless it is a stream.
pub(crate) fn read_open_file(mut file: &File, len: Option<u64>) -> Result<Image, Error> {
    if len.is_some() {
        if read_header(file)?.is_live() {
            return live::image_of_file(file);
        }
        file.rewind()?;
    }
    read_image(file, len)
}

/// The header of a regular file.
pub(crate) fn read_header(file: &File) -> Result<Header, Error> {
    let mut start = [0; Header::SIZE];
    let len = positioned::read_up_to(file, 0, &mut start)?;
    Header::read(&start[..len])
}

/// Like [`read_file`], but from any reader. It stops at the end of an image, and reads a live file to the end of
/// the stream. `available` is the length of the source, if that is known.
///
/// ```
/// use zonal::Zone;
///
/// let stream = [Zone::<u8>::new(1).to_bytes().to_vec(), b"the rest".to_vec()].concat();
/// let mut source = stream.as_slice();
/// let image = zonal::image::read_image(&mut source, None)?;
/// assert_eq!((Zone::<u8>::view(&image)?, source), (&1, &b"the rest"[..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// As for [`read_file`].
pub fn read_image(mut source: impl Read, available: Option<u64>) -> Result<Image, Error> {
    let mut bytes = std::vec::Vec::with_capacity(Header::SIZE);
    source.by_ref().take(Header::SIZE as u64).read_to_end(&mut bytes)?;
    let header = Header::read(&bytes)?;
    if header.is_live() {
        source.read_to_end(&mut bytes)?;
        return live::image_of_bytes(&bytes);
    }
    let Some(available) = available else {
        // The header is not trusted with the size of an allocation: this grows only as bytes arrive.
        source.take(header.len.saturating_sub(Header::SIZE as u64)).read_to_end(&mut bytes)?;
        header.expect_len(bytes.len() as u64)?;
        return Ok(Image::copy_of(&bytes)?);
    };
    header.expect_len(available)?;
    let mut image = Image::zeroed(usize::try_from(available).unwrap_or(usize::MAX))?;
    bytes.chain(source).read_exact(&mut image)?;
    Ok(image)
}

/// Replaces or creates a file so that after a crash or a full disk it holds the old bytes or the new ones, whole.
/// It waits for other writers, preserves the file's access rights, and writes through a symbolic link.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("data.zone");
/// zonal::image::write_file(&path, b"all or nothing")?;
/// assert_eq!(std::fs::read(&path)?, b"all or nothing");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the file cannot be written or replaced. It is then as it was, unless the kind is
/// [`OutcomeUnknown`](crate::ErrorKind::OutcomeUnknown).
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    Origin::default().write(path, origin::IfChanged::Overwrite, &|mut file| Ok(file.write_all(bytes)?))
}

/// Like [`write_file`], for a file that exists and is locked in some other way: the caller must keep other writers
/// out. `fill` is given the empty new file, open for reading and writing.
///
/// ```
/// use std::io::Write;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes");
/// std::fs::write(&path, "old")?;
/// zonal::image::replace_file(&path, |mut file| Ok(file.write_all(b"new")?))?;
/// assert_eq!(std::fs::read(&path)?, b"new");
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// The error that `fill` returns, or as for [`write_file`].
pub fn replace_file(path: &Path, fill: impl FnOnce(&File) -> Result<(), Error>) -> Result<(), Error> {
    replace::replace_out_of_turn(path, fill).map_err(|error| error.in_file(path))
}

/// Like [`replace_file`], but creates a new file.
///
/// ```
/// use std::io::Write;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes");
/// let create = || zonal::image::create_file(&path, |mut file| Ok(file.write_all(b"first")?));
/// create()?;
/// assert_eq!(create().unwrap_err().kind(), zonal::ErrorKind::Conflict);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// [`Conflict`](crate::ErrorKind::Conflict) if a file exists at `path` by the time that the new one is complete.
/// Otherwise as for [`replace_file`].
pub fn create_file(path: &Path, fill: impl FnOnce(&File) -> Result<(), Error>) -> Result<(), Error> {
    Turn::create(path, fill).map(drop).map_err(|error| error.in_file(path))
}
