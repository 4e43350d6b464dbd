//! `zonal query`, whose options and exit statuses are jq's.

use std::cell::RefCell;
use std::io::Read;
use std::iter;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use zonal_writ::{Document, Error, ErrorKind, Event, Input, Reader, Start};

use super::files::{about, is_standard, open};
use super::opened::{Opened, SyntaxName};
use super::output::{Printer, Style, unless_of_output};
use super::show::start;

const LAST_IS_FALSE: u8 = 1;
const BAD_INPUT: u8 = 2;
const BAD_FILTER: u8 = 3;
const NO_RESULT: u8 = 4;
const FILTER_FAILED: u8 = 5;

const SORT_KEYS: &str = "walk(if isobject then to_entries | sort_by(.key) | from_entries end)";

#[derive(Args)]
pub struct Query {
    /// An image, a file of JSON or JSON Lines, or - for standard input
    file: PathBuf,
    /// A filter in jq's language
    #[arg(required_unless_present = "from_file")]
    filter: Option<String>,
    /// Read the filter from a file
    #[arg(short = 'f', long, value_name = "PATH", conflicts_with = "filter")]
    from_file: Option<PathBuf>,
    /// Set $NAME to a string
    #[arg(long, num_args = 2, value_names = ["NAME", "TEXT"], allow_hyphen_values = true)]
    arg: Vec<String>,
    /// Set $NAME to a JSON value
    #[arg(long, num_args = 2, value_names = ["NAME", "JSON"], allow_hyphen_values = true)]
    argjson: Vec<String>,
    /// Set $NAME to an array of the values in a file or an image
    #[arg(long, num_args = 2, value_names = ["NAME", "PATH"])]
    slurpfile: Vec<String>,
    /// Run the filter once, on null; `input` and `inputs` read FILE
    #[arg(short, long)]
    null_input: bool,
    /// Run the filter once, on an array of all the values in FILE
    #[arg(short, long)]
    slurp: bool,
    /// Exit with 1 if the last result is false or null, and with 4 if there is none
    #[arg(short, long)]
    exit_status: bool,
    /// Like --raw, with no line end after a result
    #[arg(short, long)]
    join_output: bool,
    /// Print each object's keys in sorted order
    #[arg(short = 'S', long)]
    sort_keys: bool,
    /// The syntax of FILE, if it is text [default: by its extension, otherwise any number of JSON values]
    #[arg(long, value_enum, ignore_case = true, value_name = "SYNTAX")]
    from: Option<SyntaxName>,
    /// In JSON Lines, skip lines that are not valid JSON, and report how many there were
    #[arg(long)]
    skip_bad_lines: bool,
    /// Accepted for compatibility with jq. The output is never coloured
    #[arg(short = 'M', long = "monochrome-output", hide = true)]
    _monochrome: bool,
    /// Start from the export with this number, and not from the root
    #[arg(long, value_name = "NUMBER")]
    export: Option<u64>,
    #[command(flatten)]
    style: Style,
}

type Inputs<'a> = Box<dyn Iterator<Item = Result<Input, Error>> + 'a>;

impl Query {
    pub fn execute(self) -> ExitCode {
        self.run().map(ExitCode::from).unwrap_or_else(|error| {
            let status = match error.kind() {
                ErrorKind::Filter => BAD_FILTER,
                ErrorKind::Query | ErrorKind::NotJson | ErrorKind::NotATree => FILTER_FAILED,
                _ => BAD_INPUT,
            };
            super::report(&error, status)
        })
    }

    fn run(&self) -> Result<u8, Error> {
        let (query, sort) =
            (self.compile()?, self.sort_keys.then(|| zonal_writ::Query::new(SORT_KEYS)).transpose()?);
        let mut style = self.style;
        style.raw |= self.join_output;
        let (printer, end) = (RefCell::new(Printer::new(style)), if self.join_output { "" } else { "\n" });
        let flush = || printer.borrow_mut().flush();
        let (mut last, mut failed, mut halted) = (NO_RESULT, false, None);
        let first = if self.null_input { Start::Null } else { Start::EachInput };
        // With `-n`, the file is opened only if the filter asks for an input.
        let inputs = iter::once_with(|| self.inputs(&flush)).flat_map(or_one_error);
        let outcome = query.stream(first, inputs, |event| {
            match event {
                Event::Output(mut value) => {
                    if let Some(sort) = &sort {
                        value = sort.run(&value)?.remove(0);
                    }
                    last = if value.is_null() || value == false { LAST_IS_FALSE } else { 0 };
                    return printer
                        .borrow_mut()
                        .print_then(&value, end)
                        .map_err(|error| unless_of_output(error, |error| error.in_file("a result")));
                }
                Event::Failed(error) => {
                    failed = flush().map(|()| super::say(format_args!("error: {error}\n"))).map(|()| true)?
                }
                Event::Message(text) => flush().map(|()| super::say(format_args!("{text}")))?,
                Event::Halted(status) => halted = Some(status as u8),
            }
            Ok(())
        });
        outcome.and(flush()).map_err(|error| match error.kind() {
            ErrorKind::Zone(_) if error.file().is_none() => about(&self.file)(error),
            _ => error,
        })?;
        Ok(halted.or(failed.then_some(FILTER_FAILED)).unwrap_or(if self.exit_status { last } else { 0 }))
    }

    fn compile(&self) -> Result<zonal_writ::Query, Error> {
        let (text, name) = match (&self.filter, &self.from_file) {
            (_, Some(path)) => (read_filter(path).map_err(about(path))?, path.as_path()),
            (filter, None) => (filter.clone().unwrap_or_default(), Path::new("FILTER")),
        };
        if !is_standard(&self.file) && !self.file.exists() && Path::new(&text).is_file() {
            return Err(Error::new(ErrorKind::Missing, "the file comes first, and then the filter"));
        }
        let mut variables = Vec::new();
        for [name, text] in self.arg.as_chunks().0 {
            variables.push((&**name, Document::new(text)?));
        }
        for [name, json] in self.argjson.as_chunks().0 {
            variables.push((
                name,
                Document::from_json(json).map_err(|error| error.in_file(format!("--argjson {name}")))?,
            ));
        }
        for [name, path] in self.slurpfile.as_chunks().0 {
            let file = Opened::new(path.as_ref())?;
            let values = match file.syntax(None) {
                // It is read by position, since a mapped file that is cut short would give a signal.
                _ if file.is_image() => Document::new([file.into_reader()?.root()?])?,
                Some(SyntaxName::Writ) => Document::new([file.parse(SyntaxName::Writ)?])?,
                _ => file.parse_lines(false)?,
            };
            variables.push((name, values));
        }
        zonal_writ::Query::with_variables(&text, variables).map_err(about(name))
    }

    /// The values in the file. `flush` is called before each wait for more.
    fn inputs<'a>(&self, flush: &'a dyn Fn() -> Result<(), Error>) -> Result<Inputs<'a>, Error> {
        let file = Opened::new(&self.file)?;
        let inputs = match file.syntax(self.from) {
            _ if file.is_image() => {
                one(Ok(start(&file.into_reader()?, self.export).map_err(about(&self.file))?.into()))
            }
            _ if self.export.is_some() => {
                return Err(about(&self.file)(Error::new(
                    ErrorKind::Missing,
                    "it is text, which has no exports",
                )));
            }
            Some(SyntaxName::Writ) => one(Ok((&file.parse(SyntaxName::Writ)?).into())),
            Some(SyntaxName::Json) if self.from.is_some() => one(Ok((&file.parse(SyntaxName::Json)?).into())),
            // As for jq, a file named `.json` may hold several values too.
            _ => {
                let mut batches = file.batches(self.skip_bad_lines);
                let batches = iter::from_fn(move || flush().err().map(Err).or_else(|| batches.next()));
                Box::new(batches.flat_map(|batch| or_one_error(batch.and_then(elements))))
            }
        };
        Ok(if self.slurp { one(inputs.collect()) } else { inputs })
    }
}

fn one<'a>(input: Result<Input, Error>) -> Inputs<'a> {
    Box::new(iter::once(input))
}

fn or_one_error(inputs: Result<Inputs<'_>, Error>) -> Inputs<'_> {
    inputs.unwrap_or_else(|error| one(Err(error)))
}

fn elements<'a>(array: Document) -> Result<Inputs<'a>, Error> {
    let elements = Reader::from_image(array.try_to_bytes()?)?.root()?.children()?;
    Ok(Box::new(elements.map(|element| Ok(element?.1.into()))))
}

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark.
fn read_filter(path: &Path) -> Result<String, Error> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        // For jaq, only a line feed ends a comment.
        (text, _, false) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        _ => Err(Error::new(
            ErrorKind::NotText,
            "it is not text: save it as UTF-8, or as UTF-16 with a byte-order mark",
        )),
    }
}
