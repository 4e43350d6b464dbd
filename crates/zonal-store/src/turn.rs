//! Keeps a thread from waiting for its own transaction.
//!
//! Invariant: a [`Turn`] stays on the thread that took it, and is listed there for as long as it lives.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::MutexGuard;

use crate::{Error, ErrorKind};

thread_local! {
    static TAKEN: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// Says that this thread is writing to the store with these [names](crate::backend::Backend::names).
#[derive(Debug)]
pub(crate) struct Turn {
    names: Vec<u64>,
    /// Makes it `Sync` but not `Send`.
    stays: PhantomData<MutexGuard<'static, ()>>,
}

impl Turn {
    pub(crate) fn take(names: Vec<u64>) -> Result<Turn, Error> {
        // The list is gone while a thread's last destructors run, and one of them may still write.
        if TAKEN.try_with(|taken| taken.borrow().iter().any(|name| names.contains(name))) == Ok(true) {
            let message = "this thread already has a transaction on the store: write through that one";
            return Err(Error::new(ErrorKind::NestedWrite, message));
        }
        let _ = TAKEN.try_with(|taken| taken.borrow_mut().extend(&names));
        Ok(Turn { names, stays: PhantomData })
    }
}

/// Whether this thread is also writing to a store with another name.
#[cfg(feature = "postgres")]
pub(crate) fn has_other_than(name: u64) -> bool {
    TAKEN.try_with(|taken| taken.borrow().iter().any(|&taken| taken != name)) == Ok(true)
}

impl Drop for Turn {
    fn drop(&mut self) {
        let _ = TAKEN.try_with(|taken| taken.borrow_mut().retain(|name| !self.names.contains(name)));
    }
}
