//! Reading the files that the command is given.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use zonal::ErrorKind::{Version, WrongType};
use zonal::Image;
use zonal::image::{Checksum, Header, Parts};
use zonal::schema::Schema;
use zonal_writ::{Document, Error, ErrorKind, Writ};

use super::foreign;
use super::progress::Progress;

/// Whether `path` stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call the input at `path`.
pub fn name(path: &Path) -> &Path {
    if is_standard(path) { Path::new("standard input") } else { path }
}

/// Names the file in an error that does not do so yet.
pub fn about<E: Into<Error>>(path: &Path) -> impl Fn(E) -> Error {
    move |error| error.into().in_file(name(path))
}

/// The length of a regular file. Any other input can be read only once.
pub fn size_of_file(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().filter(|file| file.is_file() && !is_standard(path)).map(|file| file.len())
}

pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if is_standard(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// Reads the first bytes, which tell what kind of file it is.
pub fn read_head(source: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    source.take(foreign::HEAD).read_to_end(&mut head)?;
    Ok(head)
}

/// Whether `path` names a live file.
pub fn is_live(path: &Path) -> bool {
    let header = || Header::read(&read_head(File::open(path).ok()?).ok()?).ok();
    size_of_file(path).is_some() && header().is_some_and(|header| header.is_live())
}

/// Refuses a compressed file, a store and the like by name.
pub fn refuse_foreign(head: &[u8]) -> io::Result<()> {
    foreign::describe(head).map_or(Ok(()), |description| Err(io::Error::other(description)))
}

/// Says what the regular file at `path` is, in an error that says only that it is no image.
pub fn explained(error: Error, path: &Path) -> Error {
    let refusal = || refuse_foreign(&read_head(File::open(path).ok()?).ok()?).err();
    match error.kind() {
        ErrorKind::Zone(zonal::ErrorKind::NotAnImage) => refusal().map_or(error, about(path)),
        _ => error,
    }
}

/// The bytes of an image, of which only the header has been checked.
pub fn read_image(path: &Path) -> Result<Image, Error> {
    match size_of_file(path) {
        Some(_) => zonal::image::read_file(path).map_err(|error| explained(error.into(), path)),
        None => open(path).map_err(Error::from).and_then(read_stream).map_err(about(path)),
    }
}

pub fn read_stream(mut source: impl Read) -> Result<Image, Error> {
    let head = read_head(&mut source)?;
    let mut source = head.chain(source);
    let image = zonal::image::read_image(&mut source, None).or_else(|error| {
        if error.kind() == zonal::ErrorKind::NotAnImage {
            refuse_foreign(&head)?;
        }
        Err(error)
    })?;
    match source.read(&mut [0])? {
        0 => Ok(image),
        _ => Err(io::Error::other("more bytes follow the image").into()),
    }
}

/// The content of a file.
#[expect(clippy::large_enum_variant, reason = "there is only one")]
pub enum Loaded {
    /// It has been validated.
    Document(Document),
    /// It has other types than a document's, and is to be read by reflection.
    Typed(Image),
}

impl Loaded {
    pub fn of(image: Image) -> Result<Loaded, Error> {
        if is_document(&image) {
            Document::from_image(image).map(Loaded::Document)
        } else {
            Ok(Loaded::Typed(image))
        }
    }
}

/// Whether an image is a document, or too damaged to say what else it is.
pub fn is_document(image: &[u8]) -> bool {
    let schema = Parts::of(image, Checksum::Skip).and_then(|parts| Schema::decode(parts.schema));
    schema.ok().is_none_or(|schema| schema == Schema::of::<Writ>())
}

pub fn load(path: &Path) -> Result<Loaded, Error> {
    let size = size_of_file(path);
    let _progress = Progress::of_image("checking", size.unwrap_or(0));
    if size.is_some() {
        // SAFETY: zonal replaces an image by renaming, and never writes to one. The manual asks the same of others.
        #[allow(unsafe_code)]
        match unsafe { Document::map(path) } {
            // Typed images and live files are read instead.
            Err(error) if matches!(error.kind(), ErrorKind::Zone(WrongType | Version)) => {}
            mapped => return mapped.map(Loaded::Document).map_err(|error| explained(error, path)),
        }
    }
    Loaded::of(read_image(path)?).map_err(about(path))
}
