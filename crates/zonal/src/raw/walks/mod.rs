//! The visitors of [`Zoned::walk`](crate::Zoned::walk), and what they share.
//!
//! | Module | Job |
//! |---|---|
//! | [`driver`] | the order of an image's blocks |
//! | [`claims`] | proving that no foreign byte has two owners |
//! | [`validate`], [`landing`] | checking an image as a Rust type, and copying it meanwhile |
//! | [`hooks`] | running the types' own checks, from the inside out |
//! | [`pack`] | copying a zone into an image, a file or another zone |
//! | [`order`] | sparing a freshly built zone that copy |
//! | [`owned`], [`relocate`] | freeing a heap value, and mending pointers after a move |

pub(crate) mod claims;
pub(crate) mod driver;
pub(crate) mod hooks;
pub(crate) mod landing;
pub(crate) mod order;
pub(crate) mod owned;
pub(crate) mod pack;
pub(crate) mod relocate;
pub(crate) mod shared_type;
pub(crate) mod validate;

/// The four pointer methods of a visitor that treats every word the same, and follows none.
macro_rules! every_word_alike {
    ($visit:expr) => {
        $crate::raw::walks::every_word_alike!($visit; text []; list [T: Zoned<D>]; boxed [T: Zoned<D> + ?Sized];
            shared [T: Zoned<D> + ?Sized] where Region);
    };
    ($visit:expr; $($name:ident [$($generics:tt)*] $(where $region:ident)?);*) => {$(
        #[inline(always)]
        unsafe fn $name<$($generics)*>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Self::Stop>
        $(where D: $region)?
        {
            let visit: unsafe fn(&Self, *mut u8, u64) -> Result<(), Self::Stop> = $visit;
            // SAFETY: the slot holds a word.
            unsafe { visit(self, slot, tag) }
        }
    )*};
}
use every_word_alike;
