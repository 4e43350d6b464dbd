//! A file or a stream that may hold text or an image, and reading it as either.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use zonal_writ::{Document, Error, JsonLines, Reader, Syntax};

use super::files::{self, Loaded, about, load, open, read_stream, refuse_foreign, size_of_file};
use super::progress::Progress;

/// The first byte of an image, which starts no text.
const IMAGE_START: u8 = 0x89;

/// Each name is also an extension.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum SyntaxName {
    /// Strict JSON
    Json,
    /// One JSON value a line (also: ndjson)
    #[value(alias = "ndjson")]
    Jsonl,
    /// Writ text: JSON with comments, bare keys, trailing commas, typed arrays, bytes and labels
    Writ,
}

/// A file or a stream, of which only the first bytes have been read.
pub struct Opened {
    path: PathBuf,
    source: BufReader<Box<dyn Read>>,
    head: Vec<u8>,
}

impl Opened {
    pub fn new(path: &Path) -> Result<Opened, Error> {
        let mut source = BufReader::new(open(path).map_err(about(path))?);
        // One read only, since the rest of a pipe may be long in coming.
        let head = source.fill_buf().map_err(about(path))?.to_vec();
        Ok(Opened { path: path.into(), source, head })
    }

    pub fn is_image(&self) -> bool {
        self.head.first() == Some(&IMAGE_START)
    }

    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// The syntax that was `chosen`, or else the one that the file's extension names.
    pub fn syntax(&self, chosen: Option<SyntaxName>) -> Option<SyntaxName> {
        chosen.or_else(|| SyntaxName::from_str(self.path.extension()?.to_str()?, true).ok())
    }

    /// The image, to read parts of. A stream is read whole.
    pub fn into_reader(self) -> Result<Reader, Error> {
        let Opened { path, source, .. } = self;
        match size_of_file(&path) {
            Some(_) => Reader::open(&path).map_err(|error| files::explained(error, &path)),
            None => read_stream(source).and_then(Reader::from_image).map_err(about(&path)),
        }
    }

    /// All of the image. A document's file is mapped, which takes no copy of it.
    pub fn into_document(self) -> Result<Document, Error> {
        let Opened { path, source, .. } = self;
        let loaded = match size_of_file(&path) {
            Some(_) => load(&path)?,
            None => read_stream(source).and_then(Loaded::of).map_err(about(&path))?,
        };
        match loaded {
            Loaded::Document(document) => Ok(document),
            Loaded::Typed(image) => {
                Reader::from_image(image).and_then(|image| image.root()?.to_document()).map_err(about(&path))
            }
        }
    }

    /// All of the image or of the text, which is JSON unless its extension or the `chosen` syntax says otherwise.
    pub fn read_whole(self, chosen: Option<SyntaxName>) -> Result<Document, Error> {
        let syntax = self.syntax(chosen).unwrap_or(SyntaxName::Json);
        if self.is_image() { self.into_document() } else { self.parse(syntax) }
    }

    /// The text as one document, in which JSON Lines is an array.
    pub fn parse(mut self, syntax: SyntaxName) -> Result<Document, Error> {
        let syntax = match syntax {
            SyntaxName::Json => Syntax::Json,
            SyntaxName::Writ => Syntax::Writ,
            SyntaxName::Jsonl => return self.parse_lines(false),
        };
        let size = size_of_file(&self.path).unwrap_or(0);
        let mut text = Vec::with_capacity(size as usize);
        let read = Progress::of_text("reading", size).0.wrap_read(&mut self.source).read_to_end(&mut text);
        read.map_err(about(&self.path))?;
        let Progress(bar) = Progress::of_text("parsing", text.len() as u64);
        Document::parse_with_progress(&text, syntax, |done| {
            bar.set_position((done * text.len() as f64) as u64)
        })
        .map_err(|error| explained(error, &self.head, &self.path))
    }

    /// An array of the lines. If it `skips` bad ones, it warns of them.
    pub fn parse_lines(self, skips: bool) -> Result<Document, Error> {
        let Opened { path, source, head } = self;
        let Progress(bar) = Progress::of_text("parsing", size_of_file(&path).unwrap_or(0));
        let mut lines = lines_of(bar.wrap_read(source), skips);
        let document = lines.read_all().map_err(|error| explained(error, &head, &path))?;
        bar.finish_and_clear();
        refuse_skipped_signature(&lines, &head, &path)?;
        warn_of_skipped(&lines, &path);
        Ok(document)
    }

    /// The lines in batches, each an array, as they arrive. If it `skips` bad ones, it warns of them at the end.
    pub fn batches(self, skips: bool) -> impl Iterator<Item = Result<Document, Error>> {
        let Opened { path, source, head } = self;
        let mut lines = lines_of(source, skips);
        let mut next = move || {
            let batch = lines.read_batch().map_err(|error| explained(error, &head, &path))?;
            refuse_skipped_signature(&lines, &head, &path)?;
            if batch.is_none() {
                warn_of_skipped(&lines, &path);
            }
            Ok(batch)
        };
        std::iter::from_fn(move || next().transpose()).fuse()
    }
}

fn lines_of<R: Read>(source: R, skips: bool) -> JsonLines<R> {
    if skips { JsonLines::new(source).skipping_bad_lines() } else { JsonLines::new(source) }
}

/// Among the lines of a compressed file, a few are JSON by chance.
fn refuse_skipped_signature(lines: &JsonLines<impl Read>, head: &[u8], path: &Path) -> Result<(), Error> {
    match lines.skipped().and_then(|(_, first)| first.line_and_column()) {
        Some((1, _)) => refuse_foreign(head).map_err(about(path)),
        _ => Ok(()),
    }
}

fn warn_of_skipped(lines: &JsonLines<impl Read>, path: &Path) {
    if let Some((count, first)) = lines.skipped() {
        let lines =
            if count == 1 { "1 bad line, at".into() } else { format!("{count} bad lines, the first at") };
        super::say(format_args!("warning: {}: skipped {lines} {first}\n", files::name(path).display()));
    }
}

/// Text can have a format's signature by chance, so that counts only once parsing has failed.
fn explained(error: Error, head: &[u8], path: &Path) -> Error {
    about(path)(refuse_foreign(head).map_or_else(|refusal: io::Error| refusal.into(), |()| error))
}
