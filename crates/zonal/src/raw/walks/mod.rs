//! The visitors of [`Zoned::walk`](crate::Zoned::walk).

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
