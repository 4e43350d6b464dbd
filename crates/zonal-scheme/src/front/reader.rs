//! Text to syntax.

use std::rc::Rc;

use super::syntax::{Datum, Names, Place, Syntax};
use crate::ir::{Constant, MAX_NESTING};
use crate::number::text::{Precision, parse};
use crate::{Error, ErrorKind, Source, Value};

pub const CHARACTER_NAMES: [(&str, char); 9] = [
    ("alarm", '\x07'),
    ("backspace", '\x08'),
    ("delete", '\x7f'),
    ("escape", '\x1b'),
    ("newline", '\n'),
    ("null", '\0'),
    ("return", '\r'),
    ("space", ' '),
    ("tab", '\t'),
];

fn is_delimiter(c: char) -> bool {
    c.is_whitespace() || c.is_control() || matches!(c, '(' | ')' | '[' | ']' | '"' | ';' | '|' | '\u{feff}')
}

fn number(token: &str) -> Option<Datum> {
    Some(match parse(token, 10, Precision::Double)?.map(Value::from) {
        Ok(Value::Integer(value)) => Datum::Constant(Constant::Integer(value)),
        Ok(Value::Float(value)) => Datum::Constant(Constant::Float(value)),
        Ok(value) => Datum::Value(Rc::new(value)),
        Err(fault) => Datum::Unsupported(fault),
    })
}

/// Whether a symbol's name reads back without bars around it.
pub fn is_plain_symbol(name: &str) -> bool {
    let is_like_infinity = matches!(name.as_bytes(), [b'+' | b'-', _, _, _, b'.', ..]);
    let is_special = |c: char| is_delimiter(c) || matches!(c, '\\' | '\'' | '`' | ',');
    !(matches!(name, "" | ".") || name.starts_with('#') || is_like_infinity || name.contains(is_special))
        && number(name).is_none()
}

/// Reads every form of the source that has this index, and says whether any has a datum label.
pub fn read(
    source: &Source,
    index: u32,
    fold_case: bool,
    names: &mut Names,
) -> Result<(Vec<Syntax>, bool), Error> {
    let mut reader = Reader::new(source, index, fold_case, names);
    let mut forms = Vec::new();
    if reader.rest.starts_with("#!/") || reader.rest.starts_with("#! ") {
        reader.take_until(|c| c == '\n');
    }
    while reader.skip_blanks()?.is_some() {
        forms.push(reader.datum(reader.place())?);
    }
    Ok((forms, reader.has_labels))
}

/// How many lists are open after a source that starts inside `open` of them, without building them.
pub fn skim(source: &Source, mut open: usize) -> Result<usize, Error> {
    let names = &mut Names::default();
    let mut reader = Reader::new(source, 0, false, names);
    while let Some(next) = reader.skip_blanks()? {
        if ["(", "[", "#(", "#u8(", "#U8("].iter().any(|opening| reader.eat(opening)) {
            open += 1;
        } else if reader.eat(")") || reader.eat("]") {
            open = open.saturating_sub(1);
        } else if ![",@", ",", "'", "`", ". ", ".\n"].iter().any(|mark| reader.eat(mark)) {
            reader.atom(next, reader.place())?;
        }
    }
    Ok(open)
}

struct Reader<'a> {
    source: &'a Source,
    index: u32,
    rest: &'a str,
    fold_case: bool,
    depth: usize,
    has_labels: bool,
    names: &'a mut Names,
}

impl<'a> Reader<'a> {
    fn new(source: &'a Source, index: u32, fold_case: bool, names: &'a mut Names) -> Self {
        Reader { source, index, rest: source.text(), fold_case, depth: 0, has_labels: false, names }
    }

    fn place(&self) -> Place {
        Place {
            source: self.index,
            offset: (self.source.text().len() - self.rest.len()) as u32,
            procedure: None,
        }
    }

    fn fail<T>(&self, place: Place, message: impl Into<String>) -> Result<T, Error> {
        Err(Error::new(ErrorKind::Syntax, message).located(self.source.locate(place.offset as usize)))
    }

    fn unfinished<T>(&self, place: Place, what: &str) -> Result<T, Error> {
        let error = Error::new(ErrorKind::Incomplete, format!("the source ends inside this {what}"));
        Err(error.located(self.source.locate(place.offset as usize)))
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn take_until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(stop).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Skips white space, comments and directives, and peeks at what follows.
    fn skip_blanks(&mut self) -> Result<Option<char>, Error> {
        loop {
            self.take_until(|c| !c.is_whitespace() && c != '\u{feff}');
            let place = self.place();
            match self.rest.as_bytes() {
                [b';', ..] => drop(self.take_until(|c| c == '\n')),
                [b'#', b'|', ..] => self.block_comment(place)?,
                [b'#', b';', ..] => {
                    self.eat("#;");
                    self.datum(place)?;
                }
                [b'#', b'!', ..] => match self.take_until(is_delimiter) {
                    "#!fold-case" => self.fold_case = true,
                    "#!no-fold-case" => self.fold_case = false,
                    "#!r7rs" => {}
                    other => return self.fail(place, format!("unknown directive `{other}`")),
                },
                _ => return Ok(self.rest.chars().next()),
            }
        }
    }

    fn block_comment(&mut self, place: Place) -> Result<(), Error> {
        let mut open = 0;
        loop {
            if self.eat("#|") {
                open += 1;
            } else if self.eat("|#") {
                open -= 1;
            } else if self.next().is_none() {
                return self.unfinished(place, "comment");
            }
            if open == 0 {
                return Ok(());
            }
        }
    }

    /// Reads a datum that the form at `outer` needs.
    fn datum(&mut self, outer: Place) -> Result<Syntax, Error> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return self.fail(outer, format!("the source is nested more than {MAX_NESTING} deep"));
        }
        let Some(first) = self.skip_blanks()? else { return self.unfinished(outer, "form") };
        let place = self.place();
        let datum = match first {
            '(' | '[' => self.list(place)?,
            ')' | ']' => return self.fail(place, format!("unexpected `{first}`")),
            '\'' | '`' | ',' => self.abbreviation(place)?,
            _ => Syntax::new(self.atom(first, place)?, place),
        };
        self.depth -= 1;
        Ok(datum)
    }

    fn list(&mut self, place: Place) -> Result<Syntax, Error> {
        let close = if self.next() == Some('[') { ']' } else { ')' };
        let (mut items, mut tail) = (Vec::new(), None);
        loop {
            let Some(next) = self.skip_blanks()? else {
                return self.unfinished(place, "list: a `)` is missing");
            };
            if next == close {
                self.next();
                return Ok(Syntax::dotted(items, tail, place));
            } else if tail.is_some() {
                return self.fail(self.place(), "only one datum may follow a dot");
            } else if next == '.'
                && !items.is_empty()
                && self.rest[1..].chars().next().is_none_or(is_delimiter)
            {
                self.next();
                tail = Some(self.datum(place)?);
            } else {
                items.push(self.datum(place)?);
            }
        }
    }

    fn abbreviation(&mut self, place: Place) -> Result<Syntax, Error> {
        let word = match self.next() {
            Some('\'') => "quote",
            Some('`') => "quasiquote",
            _ if self.eat("@") => "unquote-splicing",
            _ => "unquote",
        };
        let keyword = Syntax::new(Datum::Name(self.names.intern(word)), place);
        Ok(Syntax::list([keyword, self.datum(place)?], place))
    }

    fn atom(&mut self, first: char, place: Place) -> Result<Datum, Error> {
        match first {
            '"' => return Ok(Datum::String(self.quoted(place, '"')?.into())),
            '|' => return self.quoted(place, '|').map(|text| Datum::Name(self.names.intern(&text))),
            '#' => return self.hash(place),
            '“' | '”' | '„' | '‘' | '’' => {
                return self.fail(place, format!("`{first}` is a typographic quote: write `\"` or `'`"));
            }
            _ => {}
        }
        match self.take_until(is_delimiter) {
            "" => self.fail(place, format!("unexpected character U+{:04X}", u32::from(first))),
            "." => self.fail(place, "unexpected `.`"),
            token => Ok(number(token).unwrap_or_else(|| {
                Datum::Name(match self.fold_case {
                    true => self.names.intern(&token.to_lowercase()),
                    false => self.names.intern(token),
                })
            })),
        }
    }

    fn hash(&mut self, place: Place) -> Result<Datum, Error> {
        if self.eat("#\\") {
            return self.character(place).map(|c| Datum::Constant(Constant::Character(c.into())));
        }
        if self.rest[1..].starts_with(|c: char| c.is_ascii_digit()) {
            return self.label(place);
        }
        let token = self.take_until(is_delimiter);
        match token.to_ascii_lowercase().as_str() {
            "#t" | "#true" => Ok(Datum::Constant(Constant::Boolean(true))),
            "#f" | "#false" => Ok(Datum::Constant(Constant::Boolean(false))),
            "#" if self.rest.starts_with('(') => self.elements(place).map(Datum::Vector),
            "#u8" if self.rest.starts_with('(') => {
                let elements = self.elements(place)?;
                let bytes = elements.iter().map(|element| match element.datum {
                    Datum::Constant(Constant::Integer(byte @ 0..=255)) => Ok(byte as u8),
                    _ => self.fail(element.place, "a bytevector holds integers from 0 to 255"),
                });
                bytes.collect::<Result<_, _>>().map(Datum::Bytevector)
            }
            _ => number(token).map_or_else(|| self.fail(place, format!("unknown syntax `{token}`")), Ok),
        }
    }

    fn elements(&mut self, place: Place) -> Result<Rc<[Syntax]>, Error> {
        match self.list(place)?.datum {
            Datum::List(items) => Ok(items),
            _ => self.fail(place, "a vector cannot hold a dot"),
        }
    }

    fn label(&mut self, place: Place) -> Result<Datum, Error> {
        self.has_labels = true;
        self.next();
        match (self.take_until(|c| !c.is_ascii_digit()).parse(), self.next()) {
            (Ok(label), Some('=')) => Ok(Datum::Labelled(label, Rc::new(self.datum(place)?))),
            (Ok(label), Some('#')) => Ok(Datum::Label(label)),
            _ => self.fail(place, "a datum label is `#n=` or `#n#`"),
        }
    }

    fn character(&mut self, place: Place) -> Result<char, Error> {
        let start = self.rest;
        let Some(first) = self.next() else { return self.unfinished(place, "character") };
        if is_delimiter(first) || self.take_until(is_delimiter).is_empty() {
            return Ok(first);
        }
        let name = &start[..start.len() - self.rest.len()];
        let named = CHARACTER_NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        match named.map(|&(_, c)| c).or_else(|| name.strip_prefix(['x', 'X']).and_then(hex_character)) {
            Some(c) => Ok(c),
            None => self.fail(place, format!("unknown character `#\\{name}`")),
        }
    }

    fn quoted(&mut self, place: Place, quote: char) -> Result<String, Error> {
        let mut text = String::new();
        self.next();
        loop {
            text.push_str(self.take_until(|c| c == quote || c == '\\'));
            let escape = self.place();
            match self.next() {
                None => return self.unfinished(place, if quote == '"' { "string" } else { "symbol" }),
                Some('\\') => text.extend(self.escape(escape)?),
                Some(_) => return Ok(text),
            }
        }
    }

    fn escape(&mut self, place: Place) -> Result<Option<char>, Error> {
        let is_ink = |c: char| c != ' ' && c != '\t';
        let padded = !self.take_until(is_ink).is_empty();
        Ok(Some(match self.next() {
            None => return Ok(None),
            Some('\n') => {
                self.take_until(is_ink);
                return Ok(None);
            }
            Some(_) if padded => return self.fail(place, "a backslash before a space must end its line"),
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some(c @ ('"' | '\\' | '|')) => c,
            Some('x' | 'X') => match hex_character(self.take_until(|c| !c.is_ascii_hexdigit())) {
                Some(c) if self.eat(";") => c,
                _ => {
                    return self
                        .fail(place, "a hex escape is a character's code and a semicolon, as in `\\x41;`");
                }
            },
            Some(other) => return self.fail(place, format!("unknown escape `\\{other}`")),
        }))
    }
}

fn hex_character(digits: &str) -> Option<char> {
    u32::from_str_radix(digits, 16).ok().and_then(char::from_u32)
}
