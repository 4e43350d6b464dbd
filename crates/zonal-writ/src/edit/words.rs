//! Gives words to values that have none, since only a word can be replaced by any other value.

use zonal::{InScope, Mut};

use crate::build::{Builder, ToWrit};
use crate::error::{Error, ErrorKind};
use crate::number::Scalar;
use crate::raw::{Cursor, FLAT, Item, Kind, Stack, Writ};

pub(super) fn mismatch(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Mismatch, message)
}

/// A deep copy of `value`, in the zone of `zone`.
pub(super) fn built<'z>(zone: &Mut<'z, Writ>, value: &(impl ToWrit + ?Sized)) -> Result<Item<'z>, Error> {
    Builder::run(zone.scope(), |builder| value.write_to(builder))
}

/// Opens the word at `index` of a container that is known to have it.
pub(super) fn word<'a, 'z>(container: &'a mut Mut<'z, Writ>, index: usize) -> &'a mut Mut<'z, Writ> {
    let mut cursor = Cursor::new(container);
    assert!(cursor.enter(index), "the container has a word at {index}");
    cursor.into_open()
}

/// Replaces a dense block with a copy in words.
pub(super) fn expand(value: &mut Mut<'_, Writ>) -> Result<(), Error> {
    if value.is_dense() {
        let words = built(value, value.as_value())?;
        value.try_set(words)?;
    }
    Ok(())
}

/// Gives each element of a packed array, or each row of a matrix, a word of its own. An empty array gets a block.
pub(super) fn unpack(value: &mut Mut<'_, Writ>) -> Result<(), Error> {
    let Some(array) = value.as_array().filter(|array| array.element().is_some() || array.is_empty()) else {
        return Ok(());
    };
    let mut stack = Stack::new(value.scope());
    for part in array {
        match (part.kind(), part.as_run().and_then(|row| row.packed())) {
            (_, Some((element, bytes))) => stack.push_packed(element, FLAT, bytes)?,
            (Kind::Int(int), _) => stack.push_number(Scalar::Int(int))?,
            (Kind::Uint(uint), _) => stack.push_number(Scalar::Uint(uint))?,
            (Kind::Float(float), _) => stack.push_number(Scalar::Float(float))?,
            _ => unreachable!("a packed array holds numbers or rows"),
        }
    }
    stack.fold_array(0)?;
    let words = stack.finish();
    Ok(value.try_set(words)?)
}
