//! Ends a run at once, for a cause that the filter must not see: a damaged image, a cycle, or a stack that is used up.
//!
//! These cannot be jq's errors. `try` and `?` would turn those into a wrong result, and jaq has no way to return one
//! from a comparison. So a fault unwinds to [`guarded`], which returns it.

use std::panic::{self, AssertUnwindSafe};

use crate::error::{Error, ErrorKind};

/// The stack of a run. Only what is used of it takes memory.
const STACK: usize = 256 << 20;

/// What a run leaves of its stack, since jaq also recurses where nothing is checked, as when it drops its iterators.
const RESERVE: usize = STACK / 2;

struct Fault(Error);

#[cold]
pub(super) fn raise(error: Error) -> ! {
    if cfg!(panic = "abort") {
        panic!("{error}");
    }
    panic::resume_unwind(Box::new(Fault(error)))
}

/// Runs `run` on a stack that is deep enough, and returns the fault that it raises.
pub(super) fn guarded<R>(run: impl FnOnce() -> Result<R, Error>) -> Result<R, Error> {
    stacker::maybe_grow(STACK / 4 * 3, STACK, || {
        panic::catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| {
            match payload.downcast::<Fault>() {
                Ok(fault) => Err(fault.0),
                Err(panic) => panic::resume_unwind(panic),
            }
        })
    })
}

/// jaq recurses as the filter does, so each of its steps checks that there is stack left.
#[inline]
pub(super) fn check_stack() {
    if stacker::remaining_stack().is_some_and(|left| left < RESERVE) {
        raise(Error::new(ErrorKind::Query, "the filter recurses too deeply"));
    }
}

/// Runs one level of a walk through a value, however deep that is.
#[inline]
pub(super) fn with_stack<R>(walk: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(64 << 10, 4 << 20, walk)
}
