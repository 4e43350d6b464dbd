//! `zonal get` and `zonal dump`.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use zonal::Image;
use zonal::reflect::{self, Reflection};
use zonal_writ::{Document, Error, ErrorKind, Format, Value};

use super::files::{Loaded, about, load};
use super::typed::document_of;
use crate::terminal::Inert;

#[derive(Args)]
pub struct Get {
    /// The image, or - for standard input
    file: PathBuf,
    /// A JSON Pointer, such as /users/0/name. In a key, write ~1 for / and ~0 for ~
    #[arg(value_parser = super::parse_pointer)]
    pointer: String,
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

#[derive(Args)]
pub struct Style {
    /// The syntax to print
    #[arg(long, value_enum, ignore_case = true, value_name = "SYNTAX", default_value = "json")]
    to: SyntaxName,
    /// Indent, as is the default on a terminal
    #[arg(long, overrides_with = "compact")]
    indent: bool,
    /// Print on one line, as is the default elsewhere
    #[arg(short, long)]
    compact: bool,
    /// Print a string without quotes or escapes
    #[arg(short, long)]
    raw: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum SyntaxName {
    /// JSON
    Json,
    /// Writ text, which also has bytes, infinities, sharing and cycles
    Writ,
}

impl Get {
    pub fn execute(self) -> Result<(), Error> {
        show(load(&self.file)?, &self.file, self.export, &self.pointer, &self.style)
    }
}

impl Dump {
    pub fn execute(self) -> Result<(), Error> {
        show(load(&self.file)?, &self.file, self.export, "", &self.style)
    }
}

/// The root of an image, or one of its exports.
fn start<'a>(image: &'a Reflection<'_>, export: Option<u64>) -> Result<reflect::Value<'a>, Error> {
    let Some(wanted) = export else { return Ok(image.root()) };
    image.exports().find(|export| export.0 == wanted).map(|export| export.1).ok_or_else(|| {
        let mut numbers: Vec<String> = image.exports().take(40).map(|export| export.0.to_string()).collect();
        numbers.extend((image.exports().len() > numbers.len()).then(|| "and more".into()));
        let others = if numbers.is_empty() {
            String::new()
        } else {
            format!("; its exports are {}", numbers.join(", "))
        };
        Error::new(ErrorKind::Missing, format_args!("it has no export {wanted}{others}"))
    })
}

/// A document of no more of a typed image than `steps` need, and how many of them lead to its root.
fn part_of(image: &[u8], export: Option<u64>, steps: &[Cow<'_, str>]) -> Result<(Document, usize), Error> {
    let image = Reflection::new(image)?;
    let (mut value, mut taken) = (start(&image, export)?, 0);
    while let Some(part) = steps.get(taken).and_then(|step| value.get(step)) {
        (value, taken) = (part, taken + 1);
    }
    Ok((document_of(value)?, taken))
}

/// Prints a value of an image that is in no file of its own. Messages call it `name`.
pub fn show_image(
    image: Image,
    name: &Path,
    export: Option<u64>,
    pointer: &str,
    style: &Style,
) -> Result<(), Error> {
    show(Loaded::of(image).map_err(about(name))?, name, export, pointer, style)
}

fn show(loaded: Loaded, file: &Path, export: Option<u64>, pointer: &str, style: &Style) -> Result<(), Error> {
    let steps = zonal_writ::Path::steps(pointer)?;
    let under =
        |steps: &[Cow<'_, str>], error: Error| about(file)(steps.iter().rev().fold(error, Error::under));
    let (document, taken) = match loaded {
        Loaded::Document(document) if export.is_none() => (document, 0),
        Loaded::Document(document) => {
            part_of(&document.zone().try_to_bytes()?, export, &steps).map_err(about(file))?
        }
        Loaded::Typed(image) => part_of(&image, export, &steps).map_err(about(file))?,
    };
    let value = document.find(&steps[taken..]).map_err(|error| under(&steps[..taken], error))?;
    let output = io::stdout().lock();
    let written = if output.is_terminal() {
        style.write(value, Inert(output), true)
    } else {
        style.write(value, output, false)
    };
    written.map_err(|error| match error.kind() {
        ErrorKind::Zone(_) => error.in_file("standard output"),
        _ => under(&steps, error),
    })
}

impl Style {
    fn write(&self, value: &Value, mut output: impl Write, terminal: bool) -> Result<(), Error> {
        let format = match (self.to, self.indent || terminal && !self.compact) {
            (SyntaxName::Json, false) => Format::Json,
            (SyntaxName::Json, true) => Format::IndentedJson,
            (SyntaxName::Writ, false) => Format::Text,
            (SyntaxName::Writ, true) => Format::IndentedText,
        };
        match value.as_str().filter(|_| self.raw) {
            Some(text) => output.write_all(text.as_bytes())?,
            None => value.write(&mut output, format)?,
        }
        Ok(output.write_all(b"\n").and_then(|()| output.flush())?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_a_terminal_output_is_indented_and_text_stays_text() {
        let document = zonal_writ::writ!(["é\u{1b}[2J\u{9b}\u{7f}\u{202e}"]);
        let shown = |value: &Value, raw: bool| {
            let (style, mut output) =
                (Style { to: SyntaxName::Json, indent: false, compact: false, raw }, Vec::new());
            style.write(value, Inert(&mut output), true).unwrap();
            String::from_utf8(output).unwrap()
        };
        assert_eq!(shown(&document, false), "[\n  \"é\\u001b[2J\\u009b\\u007f\\u202e\"\n]\n");
        assert_eq!(shown(&document[0], true), "é\\u001b[2J\\u009b\\u007f\\u202e\n");
    }
}
