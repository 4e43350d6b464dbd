//! Printing values, in the style that the user has chosen.

use std::io::{self, BufWriter, IsTerminal, Write};

use clap::{Args, ValueEnum};
use zonal_writ::{Error, ErrorKind, Format, Value};

use crate::terminal::Inert;

#[derive(Args, Clone, Copy)]
pub struct Style {
    /// The syntax to print
    #[arg(long, value_enum, ignore_case = true, value_name = "SYNTAX", default_value = "json")]
    pub to: OutputSyntax,
    /// Indent the output (the default on a terminal)
    #[arg(long, overrides_with = "compact")]
    indent: bool,
    /// Print on one line (the default in a pipe or a file)
    #[arg(short, long, alias = "compact-output")]
    compact: bool,
    /// Print a string without quotes or escapes
    #[arg(short, long, alias = "raw-output")]
    pub raw: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum OutputSyntax {
    /// JSON
    Json,
    /// JSON Lines: each element of an array, or each result of a query, on a line (also: ndjson)
    #[value(alias = "ndjson")]
    Jsonl,
    /// Writ text, which also has bytes, infinities, sharing and cycles
    Writ,
}

/// Writes values to a buffer, which the caller must [`flush`](Printer::flush).
pub struct Printer<'a> {
    output: BufWriter<Box<dyn Write + 'a>>,
    format: Format,
    style: Style,
}

impl<'a> Printer<'a> {
    /// One for standard output.
    pub fn new(style: Style) -> Printer<'a> {
        let output = io::stdout().lock();
        let is_terminal = output.is_terminal();
        Printer::onto(output, is_terminal, style)
    }

    fn onto(output: impl Write + 'a, is_terminal: bool, style: Style) -> Printer<'a> {
        let format = match (style.to, style.indent || is_terminal && !style.compact) {
            (OutputSyntax::Json, false) | (OutputSyntax::Jsonl, _) => Format::Json,
            (OutputSyntax::Json, true) => Format::IndentedJson,
            (OutputSyntax::Writ, false) => Format::Text,
            (OutputSyntax::Writ, true) => Format::IndentedText,
        };
        let output: Box<dyn Write> = if is_terminal { Box::new(Inert(output)) } else { Box::new(output) };
        Printer { output: BufWriter::with_capacity(1 << 16, output), format, style }
    }

    /// Prints a value and a line end. As JSON Lines, it prints each element so.
    pub fn print(&mut self, value: &Value) -> Result<(), Error> {
        if self.style.to != OutputSyntax::Jsonl {
            return self.print_then(value, "\n");
        }
        let elements = value.as_array().ok_or_else(|| {
            let kind = value.kind().name();
            Error::new(ErrorKind::Mismatch, format_args!("it is {kind}, and only an array can be JSON Lines"))
        })?;
        elements.iter().enumerate().try_for_each(|(index, element)| {
            self.print_then(element, "\n")
                .map_err(|error| unless_of_output(error, |error| error.under(index)))
        })
    }

    /// Prints a value whole, and then `end`.
    pub fn print_then(&mut self, value: &Value, end: &str) -> Result<(), Error> {
        let written = match value.as_str().filter(|_| self.style.raw) {
            Some(text) => self.output.write_all(text.as_bytes()).map_err(Error::from),
            None => value.write(&mut self.output, self.format),
        };
        written.and_then(|()| Ok(self.output.write_all(end.as_bytes())?)).map_err(|error| {
            match error.kind() {
                ErrorKind::Zone(_) => of_output(error),
                _ => error,
            }
        })
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        self.output.flush().map_err(of_output)
    }
}

fn of_output(error: impl Into<Error>) -> Error {
    error.into().in_file("standard output")
}

/// Lets `place` say where the value is that could not be printed, unless the fault was the output's.
pub fn unless_of_output(error: Error, place: impl FnOnce(Error) -> Error) -> Error {
    if let ErrorKind::Zone(_) = error.kind() { error } else { place(error) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_a_terminal_output_is_indented_and_text_stays_text() {
        let document = zonal_writ::writ!(["é\u{1b}[2J\u{9b}\u{7f}\u{202e}"]);
        let shown = |value: &Value, raw: bool| {
            let (style, mut output) =
                (Style { to: OutputSyntax::Json, indent: false, compact: false, raw }, Vec::new());
            Printer::onto(&mut output, true, style).print(value).unwrap();
            String::from_utf8(output).unwrap()
        };
        assert_eq!(shown(&document, false), "[\n  \"é\\u001b[2J\\u009b\\u007f\\u202e\"\n]\n");
        assert_eq!(shown(&document[0], true), "é\\u001b[2J\\u009b\\u007f\\u202e\n");
    }
}
