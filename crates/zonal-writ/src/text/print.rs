//! Writes a value as JSON or as Writ text.

use std::{fmt, io};

use hashbrown::HashMap;

use super::scan::{is_plain, next_special};
use super::writ_syntax::is_bare;
use crate::depth::deeper;
use crate::document::Document;
use crate::error::{Error, ErrorKind};
use crate::graph::Expansion;
use crate::number::{Element, short_integer};
use crate::raw::{Array, Kind, Map, Portable, Run, Value, Writ, append, append_ascii};

/// How a value is written.
///
/// ```
/// use zonal_writ::{Format, writ};
///
/// let doc = writ!({ name: "ash" });
/// assert_eq!(doc.to_format(Format::Json)?, r#"{"name":"ash"}"#);
/// assert_eq!(doc.to_format(Format::Text)?, r#"{name: "ash"}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// JSON with no white space.
    Json,
    /// JSON with one value a line, indented by two spaces.
    IndentedJson,
    /// Writ text on one line.
    Text,
    /// Writ text, indented by two spaces.
    IndentedText,
}

/// Output for a stream is passed on in pieces of about this size.
const PIECE: usize = 1 << 16;

/// Deeper levels are indented no further, so that output grows no faster than the document.
const INDENT: &str = match str::from_utf8(&[b' '; 200]) {
    Ok(spaces) => spaces,
    Err(_) => unreachable!(),
};

/// Finds what JSON cannot say, with its path.
fn audit(value: &Value, expansion: &mut Expansion, depth: usize) -> Result<(), Error> {
    let entered = expansion.enter(value)?;
    match value.kind() {
        Kind::Absent => return Err(Error::absent()),
        Kind::Bytes(_) => return Err(Error::new(ErrorKind::NotJson, "it is bytes")),
        Kind::Float(float) if !float.is_finite() => {
            return Err(Error::new(ErrorKind::NotJson, format_args!("it is {float}")));
        }
        Kind::Array(array) => deeper(depth, |depth| {
            let mut elements = array.iter().enumerate();
            elements.try_for_each(|(index, element)| {
                audit(element, expansion, depth).map_err(|error| error.under(index))
            })
        })?,
        Kind::Map(map) => deeper(depth, |depth| {
            map.iter()
                .try_for_each(|(key, value)| audit(value, expansion, depth).map_err(|error| error.under(key)))
        })?,
        _ => {}
    }
    expansion.leave(entered);
    Ok(())
}

struct Printer<'a, const WRIT: bool, const INDENTED: bool> {
    out: String,
    sink: Option<&'a mut dyn io::Write>,
    /// `out` is passed on once it is this long.
    piece: usize,
    /// The whole value, until it is known that JSON can say it. Most never need that walk.
    unaudited: Option<&'a Value>,
    /// The number of each shared node that has been written.
    labels: HashMap<usize, usize>,
}

impl<'a, const WRIT: bool, const INDENTED: bool> Printer<'a, WRIT, INDENTED> {
    /// Returns what has not been passed to `sink`.
    fn print(root: &'a Value, sink: Option<&'a mut dyn io::Write>) -> Result<String, Error> {
        let piece = if sink.is_some() { PIECE } else { usize::MAX };
        let unaudited = (!WRIT).then_some(root);
        let mut printer =
            Self { out: String::with_capacity(1000), sink, piece, unaudited, labels: HashMap::new() };
        printer.value(root, 0)?;
        Ok(printer.out)
    }

    #[cold]
    fn audit(&mut self) -> Result<(), Error> {
        let Some(root) = self.unaudited.take() else { return Ok(()) };
        audit(root, &mut Expansion::default(), 0).map_err(|error| match error.kind() {
            ErrorKind::Missing => error,
            _ => error.advising(", which JSON cannot say: write Writ text instead"),
        })
    }

    #[cold]
    fn pass_on(&mut self) -> Result<(), Error> {
        self.audit()?;
        if let Some(sink) = &mut self.sink {
            sink.write_all(self.out.as_bytes())?;
            self.out.clear();
        }
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, text: &str) {
        append(&mut self.out, "", text, "");
    }

    #[inline(always)]
    fn value(&mut self, value: &Value, depth: usize) -> Result<(), Error> {
        if let Some(id) = value.shared_id()
            && self.label(id)?
        {
            return Ok(());
        }
        match value.kind() {
            Kind::Str(text) => self.string(text, "\""),
            Kind::Int(int) => self.integer(int),
            Kind::Float(float) if float.is_finite() => self.put(zmij::Buffer::new().format_finite(float)),
            Kind::Null => self.put("null"),
            Kind::Bool(true) => self.put("true"),
            Kind::Bool(false) => self.put("false"),
            Kind::Array(_) => deeper(depth, |depth| self.array(value, depth))?,
            Kind::Map(_) => deeper(depth, |depth| self.map(value, depth))?,
            _ => self.rare(value)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn integer(&mut self, int: i64) {
        match short_integer(int) {
            Some((text, len)) => append_ascii(&mut self.out, text, len),
            None => self.put(itoa::Buffer::new().format(int)),
        }
    }

    /// Writes the label of a shared node, and tells whether that is all.
    #[cold]
    fn label(&mut self, id: usize) -> Result<bool, Error> {
        if !WRIT {
            return self.audit().map(|()| false);
        }
        let next = self.labels.len() + 1;
        let number = *self.labels.entry(id).or_insert(next);
        let mut digits = itoa::Buffer::new();
        if number == next {
            append(&mut self.out, "&", digits.format(number), " ");
        } else {
            append(&mut self.out, "*", digits.format(number), "");
        }
        Ok(number != next)
    }

    #[inline(never)]
    fn rare(&mut self, value: &Value) -> Result<(), Error> {
        match value.kind() {
            Kind::Uint(uint) => self.put(itoa::Buffer::new().format(uint)),
            Kind::Decimal(digits) if WRIT => append(&mut self.out, "", digits, "d"),
            Kind::Decimal(digits) => self.put(digits),
            _ if !WRIT => self.audit()?,
            Kind::Float(float) if float.is_nan() => self.put("nan"),
            Kind::Float(float) => self.put(if float < 0.0 { "-inf" } else { "inf" }),
            Kind::Bytes(bytes) => {
                self.put("x\"");
                self.out.extend(bytes.iter().flat_map(|&byte| hex(byte)));
                self.put("\"");
            }
            _ => return Err(Error::absent()),
        }
        Ok(())
    }

    /// Writes a string, with `close` in place of its closing quote.
    #[inline(always)]
    fn string(&mut self, text: &str, close: &str) {
        if is_plain(text.as_bytes()) {
            append(&mut self.out, "\"", text, close);
        } else {
            self.escaped(text);
            self.out.push_str(close);
        }
    }

    #[inline(never)]
    fn escaped(&mut self, mut text: &str) {
        self.out.push('"');
        loop {
            let (plain, rest) = text.split_at(next_special(Portable, text.as_bytes(), 0));
            self.put(plain);
            let Some(&special) = rest.as_bytes().first() else { return };
            match b"\"\\\n\r\t\x08\x0c".iter().position(|&named| named == special) {
                Some(name) => append(&mut self.out, "\\", &"\"\\nrtbf"[name..=name], ""),
                None => self.out.extend("\\u00".chars().chain(hex(special))),
            }
            text = &rest[1..];
        }
    }

    #[inline]
    fn new_line(&mut self, depth: usize) {
        append(&mut self.out, "\n", &INDENT[..INDENT.len().min(2 * depth)], "");
    }

    /// Writes what precedes the part at `index`, which gets a line of its own if `lines` is set.
    #[inline(always)]
    fn separate(&mut self, index: usize, lines: bool, depth: usize) -> Result<(), Error> {
        if self.out.len() >= self.piece {
            self.pass_on()?;
        }
        if index != 0 {
            self.put(if WRIT && !lines { ", " } else { "," });
        }
        if lines {
            self.new_line(depth);
        }
        Ok(())
    }

    #[inline(never)]
    fn array(&mut self, value: &Value, depth: usize) -> Result<(), Error> {
        let Kind::Array(array) = value.kind() else { return Ok(()) };
        if !WRIT && !INDENTED && array.run.width() != 0 {
            return self.matrix(array);
        }
        let typed = array.element().filter(|_| WRIT && array.is_typed());
        if let Some(element) = typed {
            append(&mut self.out, "<", element.name(), ">");
        }
        let is_row = || array.len() <= 16 && array.iter().all(|element| element.as_f64().is_some());
        let lines = INDENTED && !array.is_empty() && !(WRIT && is_row());
        self.out.push('[');
        for (index, element) in array.iter().enumerate() {
            self.separate(index, lines, depth)?;
            let single = typed.filter(|&typed| typed == Element::F32).and_then(|_| element.as_f64());
            match single.filter(|single| single.is_finite()) {
                Some(single) => self.put(zmij::Buffer::new().format_finite(single as f32)),
                None => self.value(element, depth)?,
            }
        }
        if lines {
            self.new_line(depth - 1);
        }
        self.out.push(']');
        Ok(())
    }

    /// Writes a matrix as compact JSON. Its rows are too short to be worth a call each.
    #[inline(never)]
    fn matrix(&mut self, rows: Array<'_>) -> Result<(), Error> {
        self.out.push('[');
        for (index, row) in rows.iter().enumerate() {
            self.separate(index, false, 0)?;
            let (numbers, mut column) = (row.as_run().unwrap_or(Run::EMPTY), 0);
            while let Some(number) = numbers.get(column) {
                self.out.push(if column == 0 { '[' } else { ',' });
                match number.kind() {
                    Kind::Int(int) => self.integer(int),
                    Kind::Float(float) if float.is_finite() => {
                        self.put(zmij::Buffer::new().format_finite(float))
                    }
                    _ => self.rare(number)?,
                }
                column += 1;
            }
            self.out.push(']');
        }
        self.out.push(']');
        Ok(())
    }

    #[inline(never)]
    fn map(&mut self, value: &Value, depth: usize) -> Result<(), Error> {
        let Kind::Map(map) = value.kind() else { return Ok(()) };
        self.out.push('{');
        for (index, (key, value)) in map.iter().enumerate() {
            self.separate(index, INDENTED, depth)?;
            if WRIT && is_bare(key) {
                append(&mut self.out, "", key, ": ");
            } else if WRIT || INDENTED {
                self.string(key, "\": ");
            } else {
                self.string(key, "\":");
            }
            self.value(value, depth)?;
        }
        if INDENTED && !map.is_empty() {
            self.new_line(depth - 1);
        }
        self.out.push('}');
        Ok(())
    }
}

fn hex(byte: u8) -> [char; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)].into())
}

fn print<'a>(value: &'a Value, format: Format, sink: Option<&'a mut dyn io::Write>) -> Result<String, Error> {
    match format {
        Format::Json => Printer::<false, false>::print(value, sink),
        Format::IndentedJson => Printer::<false, true>::print(value, sink),
        Format::Text => Printer::<true, false>::print(value, sink),
        Format::IndentedText => Printer::<true, true>::print(value, sink),
    }
}

impl Value {
    /// The value as JSON with no white space. A shared node is written out at each place where it appears.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// assert_eq!(writ!({ a: [1, 2.5] })["a"].to_json()?, "[1,2.5]");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it holds bytes, an infinity, NaN or a cycle. The error names the path.
    pub fn to_json(&self) -> Result<String, Error> {
        self.to_format(Format::Json)
    }

    /// The value as JSON or Writ text. Writ text can represent every value that is not absent.
    ///
    /// [`Format`] has an example.
    ///
    /// # Errors
    ///
    /// For JSON, as for [`to_json`](Self::to_json).
    pub fn to_format(&self, format: Format) -> Result<String, Error> {
        print(self, format, None)
    }

    /// Writes the value to a stream, in large pieces that end between values. If the format cannot represent the
    /// value, nothing is written.
    ///
    /// ```
    /// use zonal_writ::{Format, writ};
    ///
    /// let mut output = Vec::new();
    /// writ!({ a: 1 }).write(&mut output, Format::IndentedJson)?;
    /// assert_eq!(output, b"{\n  \"a\": 1\n}");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the format cannot represent the value, or writing fails.
    pub fn write(&self, mut sink: impl io::Write, format: Format) -> Result<(), Error> {
        let rest = print(self, format, Some(&mut sink))?;
        Ok(sink.write_all(rest.as_bytes())?)
    }
}

/// Writ text; indented with `{:#}`. An absent value shows as `absent`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = if f.alternate() { Format::IndentedText } else { Format::Text };
        f.pad(self.to_format(format).as_deref().unwrap_or("absent"))
    }
}

macro_rules! shown_as_text {
    ($($name:ident for $ty:ty,)*) => {$(
        impl fmt::$name for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                <Value as fmt::Display>::fmt(self, f)
            }
        }
    )*};
}
shown_as_text!(Debug for Value, Debug for Writ, Debug for Document, Display for Writ, Display for Document,);

impl fmt::Debug for Array<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(*self).finish()
    }
}

impl fmt::Debug for Map<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(*self).finish()
    }
}
