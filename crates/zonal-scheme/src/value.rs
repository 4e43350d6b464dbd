//! Scheme's data as Rust sees it.

use std::fmt::{self, Write};
use std::rc::Rc;

use zonal_slab::packed::Tag;

use crate::BigNumber;
use crate::front::{CHARACTER_NAMES, is_plain_symbol};

/// A copy of Scheme data, or a reference to what cannot be copied. It prints as `write` does.
///
/// ```
/// use zonal_scheme::Value;
///
/// let list = Value::List(vec![1.into(), 2.5.into(), "three".into(), Value::Symbol("four".into())]);
/// assert_eq!(list.to_string(), r#"(1 2.5 "three" four)"#);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// The result of a definition or a side effect.
    Unspecified,
    /// The end-of-file object.
    Eof,
    /// `#t` or `#f`.
    Boolean(bool),
    /// An exact integer.
    Integer(i64),
    /// An exact number that is not an `i64`.
    Big(BigNumber),
    /// An inexact number.
    Float(f64),
    /// A character.
    Character(char),
    /// A string.
    String(String),
    /// A symbol.
    Symbol(String),
    /// A proper list, which may be empty.
    List(Vec<Value>),
    /// The elements of an improper list, and what follows the dot.
    Dotted(Vec<Value>, Box<Value>),
    /// A vector.
    Vector(Vec<Value>),
    /// A bytevector.
    Bytevector(Vec<u8>),
    /// The results of a procedure that returned none, or several.
    Values(Vec<Value>),
    /// A procedure, record, port or promise; or data that is cyclic, or nested more than 500 deep.
    Object(Object),
}

/// An object that stays in the heap. It is kept alive while Rust holds it, and can go back to the same
/// [`Scheme`](crate::Scheme). Two are equal if they are `eq?`.
///
/// ```
/// use zonal_scheme::{Options, Scheme, Value};
///
/// let mut scheme = Scheme::new(&Options::default())?;
/// let procedure = scheme.eval("car")?;
/// assert!(matches!(procedure, Value::Object(_)) && procedure == scheme.eval("car")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Object(pub(crate) Rc<Handle>);

#[derive(Debug)]
pub(crate) struct Handle {
    pub tag: Tag,
    pub bits: u64,
    pub kind: String,
    pub owner: Rc<()>,
}

impl PartialEq for Handle {
    fn eq(&self, other: &Handle) -> bool {
        self.bits == other.bits && Rc::ptr_eq(&self.owner, &other.owner)
    }
}

macro_rules! from {
    ($($source:ty => $variant:ident,)*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Value {
                Value::$variant(value.into())
            }
        }
    )*};
}

from! {
    bool => Boolean,
    i32 => Integer,
    i64 => Integer,
    f64 => Float,
    char => Character,
    &str => String,
    String => String,
    Vec<Value> => List,
}

fn spaced<T: fmt::Display>(f: &mut fmt::Formatter<'_>, open: &str, items: &[T], close: &str) -> fmt::Result {
    f.write_str(open)?;
    items.iter().enumerate().try_for_each(|(index, item)| write!(f, "{}{item}", &" "[..index.min(1)]))?;
    f.write_str(close)
}

fn quoted(f: &mut fmt::Formatter<'_>, text: &str, mark: char) -> fmt::Result {
    f.write_char(mark)?;
    text.chars().try_for_each(|c| match c {
        '\n' => f.write_str("\\n"),
        '\t' => f.write_str("\\t"),
        _ if c == mark || c == '\\' => write!(f, "\\{c}"),
        _ if c.is_control() => write!(f, "\\x{:x};", u32::from(c)),
        _ => f.write_char(c),
    })?;
    f.write_char(mark)
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Unspecified => f.write_str("#<unspecified>"),
            Value::Eof => f.write_str("#<eof>"),
            Value::Boolean(value) => f.write_str(if *value { "#t" } else { "#f" }),
            Value::Integer(value) => write!(f, "{value}"),
            Value::Big(value) => write!(f, "{value}"),
            Value::Float(value) if value.is_nan() => f.write_str("+nan.0"),
            Value::Float(value) if value.is_infinite() => {
                f.write_str(if *value > 0.0 { "+inf.0" } else { "-inf.0" })
            }
            Value::Float(value) if *value == 0.0 || (1e-3..1e21).contains(&value.abs()) => {
                write!(f, "{value}{}", if value.fract() == 0.0 { ".0" } else { "" })
            }
            Value::Float(value) => {
                let text = format!("{value:e}");
                f.write_str(&if text.contains('.') { text } else { text.replace('e', ".0e") })
            }
            Value::Character(c) => match CHARACTER_NAMES.iter().find(|(_, named)| named == c) {
                Some((name, _)) => write!(f, "#\\{name}"),
                None if c.is_control() || c.is_whitespace() => write!(f, "#\\x{:x}", u32::from(*c)),
                None => write!(f, "#\\{c}"),
            },
            Value::String(text) => quoted(f, text, '"'),
            Value::Symbol(name) if is_plain_symbol(name) => f.write_str(name),
            Value::Symbol(name) => quoted(f, name, '|'),
            Value::List(items) => spaced(f, "(", items, ")"),
            Value::Dotted(items, tail) => spaced(f, "(", items, &format!(" . {tail})")),
            Value::Vector(items) => spaced(f, "#(", items, ")"),
            Value::Bytevector(bytes) => spaced(f, "#u8(", bytes, ")"),
            Value::Values(items) => spaced(f, "", items, ""),
            Value::Object(Object(handle)) => write!(f, "#<{}>", handle.kind),
        }
    }
}
