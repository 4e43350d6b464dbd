//! One call of a hook, which can be made later, and whose panic is an objection like any other.

use alloc::format;
use alloc::string::String;
use core::any::type_name;
use core::mem;

use crate::raw::{Extent, Hook};

/// A type's hook, and the value to run it on.
pub(crate) struct HookCall {
    pub(super) at: *mut u8,
    /// A `Hook<T>` for the `T` that `run` is of.
    hook: *const (),
    run: unsafe fn(*mut u8, *const ()) -> Result<(), String>,
}

impl HookCall {
    #[inline]
    pub(crate) fn new<T: Extent + ?Sized>(at: *mut u8, hook: Hook<T>) -> HookCall {
        HookCall { at, hook: hook as *const (), run: run_hook::<T> }
    }

    /// The objection, if there is one, as in "an invalid `Span`: it ends before it starts".
    ///
    /// # Safety
    ///
    /// The value is valid, and so is all that it reaches.
    #[inline]
    pub(crate) unsafe fn run(&self) -> Result<(), String> {
        // SAFETY: `new` took the function and the hook from one type, and the caller vouches for the value.
        unsafe { (self.run)(self.at, self.hook) }
    }
}

/// # Safety
///
/// `hook` is a `Hook<T>`, and `at` holds a valid `T`.
#[inline]
unsafe fn run_hook<T: Extent + ?Sized>(at: *mut u8, hook: *const ()) -> Result<(), String> {
    // SAFETY: the pointer was made from a `Hook<T>`, and the object is a valid `T`.
    let (hook, value) = unsafe { (mem::transmute::<*const (), Hook<T>>(hook), &*T::value(at)) };
    verdict(|| hook(value)).map_err(|why| format!("an invalid `{}`: {why}", type_name::<T>()))
}

/// A hook only reads, so its panic leaves nothing half done.
#[cfg(feature = "std")]
#[inline]
fn verdict(hook: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    std::panic::catch_unwind(core::panic::AssertUnwindSafe(hook)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or_else(|| panic.downcast_ref::<&str>().copied());
        Err(format!("its `validate` hook panicked: {}", message.unwrap_or("with no message")))
    })
}

/// Only std can catch a panic.
#[cfg(not(feature = "std"))]
#[inline]
fn verdict(hook: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    hook()
}
