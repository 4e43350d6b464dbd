//! Lends a zone to serde's own code, and holds that code to our limits.
//!
//! serde drops an error when it tries the next variant of an untagged enum, or reads a flattened option as `None`. That
//! is right for input of the wrong shape. If the zone was full or the input too deep, it would give a wrong value in
//! silence. So such a failure is also noted in a thread-local. Invariant: once one is noted, every [`read_in`] fails
//! until the outermost has returned.

use alloc::string::ToString;
use core::cell::Cell;
use core::fmt::{self, Display, Formatter};

use ::serde::de::{Deserialize, Deserializer, Error};

use super::DEEPEST;
use crate::raw::loose::{Receipt, lend};
use crate::{Discipline, PlaceError, Scope};

/// A failure that says nothing about the shape of the input.
#[derive(Clone, Copy)]
enum Failure {
    TooDeep,
    Unplaced(PlaceError),
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Failure::TooDeep => write!(f, "the input nests more than {DEEPEST} deep"),
            Failure::Unplaced(cause) => cause.fmt(f),
        }
    }
}

std::thread_local! {
    /// How many structs and enums are being read.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static FAILURE: Cell<Option<Failure>> = const { Cell::new(None) };
}

/// Brings back a depth, also after a panic.
struct Restore(u32);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        DEPTH.set(self.0);
    }
}

/// The deserializer's error for a value that could not be placed.
#[cold]
pub(super) fn unplaced<E: Error>(cause: PlaceError) -> E {
    FAILURE.set(Some(Failure::Unplaced(cause)));
    E::custom(cause)
}

/// Reads a `W`, whose [`Loose`](crate::raw::loose::Loose) parts are built in `scope`. It counts as `levels` of nesting.
#[inline]
pub(super) fn read_in<'de, 'z, W: Deserialize<'de>, D: Discipline, F: Deserializer<'de>>(
    from: F,
    scope: &Scope<'z, D>,
    levels: u32,
) -> (Result<W, F::Error>, Receipt<'z, D>) {
    let outer = Restore(DEPTH.replace(DEPTH.get() + levels));
    if outer.0 == 0 {
        FAILURE.set(None);
    } else if outer.0 + levels > DEEPEST {
        FAILURE.set(Some(Failure::TooDeep));
    }
    lend(scope, || {
        if let Some(failure) = FAILURE.get() {
            return Err(Error::custom(failure));
        }
        let outcome = W::deserialize(from);
        match FAILURE.get() {
            None => outcome,
            Some(failure) => Err(reported(failure, outcome.err())),
        }
    })
}

/// The deserializer's own error knows where in the input it arose, so it is kept if it names the failure.
#[cold]
fn reported<E: Error>(failure: Failure, error: Option<E>) -> E {
    error
        .filter(|error| error.to_string().contains(&failure.to_string()))
        .unwrap_or_else(|| E::custom(failure))
}
