//! serde in both directions. The conventions are serde_json's: an enum is its variant's name, or a map of that
//! name to its content.

mod from_any;
mod serialize;
mod serializer;
mod view;

use std::fmt::Display;

use crate::error::{Error, ErrorKind};
pub use serializer::Serde;

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::new(ErrorKind::Mismatch, message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::new(ErrorKind::Mismatch, message)
    }
}

/// The most that serde's data model can keep of a decimal.
enum Nearest {
    Signed(i128),
    Unsigned(u128),
    Float(f64),
}

impl Nearest {
    fn to(digits: &str) -> Result<Nearest, Error> {
        let integer = digits.parse().map(Nearest::Signed).or_else(|_| digits.parse().map(Nearest::Unsigned));
        let float = || digits.parse().ok().filter(|float: &f64| float.is_finite()).map(Nearest::Float);
        integer
            .ok()
            .or_else(float)
            .ok_or_else(|| Error::new(ErrorKind::Mismatch, "the decimal is too large for an f64"))
    }
}
