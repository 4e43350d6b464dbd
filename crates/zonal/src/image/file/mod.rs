//! Images in files and streams.

mod draft;
mod replace;
mod system;
mod turn;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::Header;
use crate::{Error, ErrorKind, Image, Region, Root, Zone};
pub(crate) use turn::{OpenFile, Turn};

pub(crate) fn open_for_reading(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    if file.metadata()?.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(file) }
}

/// Reads the image in a file, of any type, checking only its signature, version and length. A file that is no
/// image is refused after its first bytes.
pub fn read_file(path: &Path) -> Result<Image, Error> {
    let read = || {
        let file = open_for_reading(path)?;
        let metadata = file.metadata()?;
        read_image(file, metadata.is_file().then_some(metadata.len()))
    };
    read().map_err(|error| error.in_file(path))
}

/// Like [`read_file`], from any source, of which it reads nothing after the image. `available` is the length of the source, if that is known.
pub fn read_image(mut source: impl Read, available: Option<u64>) -> Result<Image, Error> {
    let mut bytes = std::vec::Vec::with_capacity(Header::SIZE);
    source.by_ref().take(Header::SIZE as u64).read_to_end(&mut bytes)?;
    let header = Header::read(&bytes)?;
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

/// Replaces or creates a file so that after a crash or a full disk it holds the old bytes or the new ones, whole. It
/// waits for other writers, keeps who may use the file, and writes through a symbolic link.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    write_with(path, |mut file| Ok(file.write_all(bytes)?)).map_err(|error| error.in_file(path))
}

/// Replaces or creates the file at `path`. `write` is called again, with an empty file, if another writer creates
/// the file first.
fn write_with(path: &Path, mut write: impl FnMut(&File) -> Result<(), Error>) -> Result<(), Error> {
    if let Some(mut turn) = Turn::take_if_present(path)? {
        return turn.replace(write).map(drop);
    }
    match Turn::create(path, &mut write) {
        Err(error) if error.kind() == ErrorKind::Conflict => Turn::take(path)?.replace(write).map(drop),
        created => created.map(drop),
    }
}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// Reads and validates a file. Editing the zone does not change it.
    pub fn open(path: impl AsRef<Path>) -> Result<Zone<T>, Error> {
        let path = path.as_ref();
        Zone::from_image(read_file(path)?).map_err(|error| error.in_file(path))
    }

    /// Reads and validates one image from a stream, and leaves what follows it unread.
    pub fn read_from(source: impl Read) -> Result<Zone<T>, Error> {
        Zone::from_image(read_image(source, None)?)
    }

    /// Writes the zone's image to a file, atomically and durably: after a crash or a full disk the old file or
    /// the new one is there, whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_file(path.as_ref(), &self.try_to_bytes()?)
    }

    /// Writes the zone's image to a stream, and flushes it.
    pub fn write_to(&self, mut sink: impl Write) -> Result<(), Error> {
        sink.write_all(&self.try_to_bytes()?)?;
        Ok(sink.flush()?)
    }
}
