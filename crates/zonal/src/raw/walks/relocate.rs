//! The visitor that mends pointers after their bytes have moved.

use core::convert::Infallible;
use core::hint::select_unpredictable;
use core::ptr;

use crate::raw::{Discipline, Region, Spot, Visitor, Word, Zoned, read_word, target, walk_elements};

/// Lowers the pointers of `len` values at `to` again, which until now were lowered for the address `from`.
///
/// # Safety
///
/// `to` holds the bytes of `len` valid values that lay at `from`, and its anchor is within reach of their zone.
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn relocate<T: Zoned<D>, D: Discipline>(to: Spot, from: usize, len: usize) {
    let at = to.at.addr();
    let mut visitor = Relocator { to_old: from.wrapping_sub(at), to_new: to.anchor.wrapping_sub(at) };
    // SAFETY: `to` has the bytes of `len` values, and this visitor follows none of their stale pointers.
    let Ok(()) = unsafe { walk_elements::<T, D, _>(to.at, len, &mut visitor) };
}

/// The distances from a slot's bytes to its old address and its new one.
struct Relocator {
    to_old: usize,
    to_new: usize,
}

impl Relocator {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn word<D: Discipline>(&self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: the slot holds a word.
        unsafe {
            let word = read_word::<D>(slot);
            let target =
                target::<D>(word, ptr::without_provenance(slot.addr().wrapping_add(self.to_old)), tag);
            let moved =
                D::lower(target.addr(), slot.addr().wrapping_add(self.to_new)).bits().wrapping_add(tag);
            // Inline and pointing words alternate at random, so a branch would often be mispredicted.
            Spot::at(slot).write_word::<D>(select_unpredictable(word & 1 == 0, moved, word));
        }
        Ok(())
    }
}

impl<D: Discipline> Visitor<D> for Relocator {
    type Stop = Infallible;

    super::every_word_alike!(Self::word::<D>);
}
