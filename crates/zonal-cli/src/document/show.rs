//! `zonal get` and `zonal dump`.

use std::path::{Path, PathBuf};

use clap::Args;
use zonal::Image;
use zonal_writ::{Document, Error, Part, Reader};

use super::files::about;
use super::opened::Opened;
use super::output::{Printer, Style, unless_of_output};

#[derive(Args)]
pub struct Get {
    /// The image, or - for standard input
    file: PathBuf,
    /// JSON Pointers, such as /users/0/name. In a key, write ~1 for / and ~0 for ~
    #[arg(value_parser = super::parse_pointer, required = true, value_name = "POINTER")]
    pointers: Vec<String>,
    /// Start from the export with this number, and not from the root
    #[arg(long, value_name = "NUMBER")]
    export: Option<u64>,
    #[command(flatten)]
    style: Style,
}

#[derive(Args)]
pub struct Dump {
    /// The image, or - for standard input
    file: PathBuf,
    /// Start from the export with this number, and not from the root
    #[arg(long, value_name = "NUMBER")]
    export: Option<u64>,
    #[command(flatten)]
    style: Style,
}

impl Get {
    pub fn execute(self) -> Result<(), Error> {
        show(&Opened::new(&self.file)?.into_reader()?, &self.file, self.export, &self.pointers, self.style)
    }
}

impl Dump {
    pub fn execute(self) -> Result<(), Error> {
        match self.export {
            None => print(&[("", Opened::new(&self.file)?.into_document()?)], &self.file, self.style),
            export => show(&Opened::new(&self.file)?.into_reader()?, &self.file, export, &[""], self.style),
        }
    }
}

/// Prints a value of an image that is in no file of its own. Messages call it `name`.
pub fn show_image(
    image: Image,
    name: &Path,
    export: Option<u64>,
    pointer: &str,
    style: &Style,
) -> Result<(), Error> {
    show(&Reader::from_image(image).map_err(about(name))?, name, export, &[pointer], *style)
}

/// The root of an image, or one of its exports.
pub fn start(image: &Reader, export: Option<u64>) -> Result<Part, Error> {
    export.map_or_else(|| image.root(), |number| image.export(number))
}

/// All the values are read first, so that nothing is printed if one is missing.
fn show(
    image: &Reader,
    file: &Path,
    export: Option<u64>,
    pointers: &[impl AsRef<str>],
    style: Style,
) -> Result<(), Error> {
    let start = start(image, export).map_err(about(file))?;
    let read = |pointer| Ok((pointer, start.find(pointer)?.to_document()?));
    let values: Result<Vec<_>, Error> = pointers.iter().map(AsRef::as_ref).map(read).collect();
    print(&values.map_err(about(file))?, file, style)
}

/// Each value comes with its pointer in `file`, for messages.
fn print(values: &[(&str, Document)], file: &Path, style: Style) -> Result<(), Error> {
    let mut printer = Printer::new(style);
    for (pointer, value) in values {
        let steps = zonal_writ::Path::steps(pointer)?;
        let in_place = |error: Error| about(file)(steps.iter().rev().fold(error, Error::under));
        printer.print(value).map_err(|error| unless_of_output(error, in_place))?;
    }
    printer.flush()
}
