//! The visitor that runs the `validate` hooks of a value and of its inline parts.

use alloc::string::String;

use crate::raw::{Discipline, Hook, Region, Visitor, Zoned};

/// The first objection of a hook.
#[inline]
pub(crate) fn run_inline_hooks<T: Zoned<D>, D: Discipline>(value: &T) -> Result<(), String> {
    // SAFETY: the value is valid, and this visitor writes nothing.
    unsafe { T::walk(core::ptr::from_ref(value).cast_mut().cast(), &mut Hooks) }
}

struct Hooks;

macro_rules! not_followed {
    ($($name:ident [$($generics:tt)*] $(where $region:ident)?;)*) => {$(
        #[inline(always)]
        unsafe fn $name<$($generics)*>(&mut self, _: *mut u8, _: u64) -> Result<(), String> $(where D: $region)? {
            Ok(())
        }
    )*};
}

impl<D: Discipline> Visitor<D> for Hooks {
    type Stop = String;
    const VALIDATES: bool = true;

    not_followed! {
        text [];
        list [T: Zoned<D>];
        boxed [T: Zoned<D> + ?Sized];
        shared [T: Zoned<D> + ?Sized] where Region;
    }

    #[inline]
    unsafe fn hook<T: Zoned<D> + ?Sized>(&mut self, at: *mut u8, hook: Hook<T>) -> Result<(), String> {
        // SAFETY: a valid `T` lies there.
        hook(unsafe { &*T::value(at) })
    }
}
