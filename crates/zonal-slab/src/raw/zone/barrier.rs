//! What the marker does when an edit runs in the middle of its work.
//!
//! A cycle keeps all that was reachable when it began, and all that is allocated while it marks. New blocks are marked
//! at once and never walked. So an edit can hide a block only by taking away an old pointer to it, and the barrier
//! marks the targets of a value's pointers before any of them changes.
//!
//! Say the marker has walked `a` but not `b`, and an edit moves the only pointer to `c` from `b` to `a`. Opening `b`
//! marks `c` and gives it a task, so it does not matter that nobody looks at `a` again.
//!
//! The invariant: every block that the root or a handle reaches is marked, or is reached through unmarked blocks from
//! one that has a task. An object that only weak references or the root table hold is outside it, so it is marked when
//! an edit gets a handle to it.
//!
//! A task's block must keep its type, so no block that can hold a pointer is reused while the marker runs. One that an
//! edit has left behind, as a vector does when it grows, keeps its old pointers and is walked like any other. Those
//! may lead to a block without pointers that has been reused since, so the marker marks such a block and never reads it.

use std::convert::Infallible;
use std::ptr;

use zonal::Zoned;
use zonal::raw::{Spot, Visitor, read_word, target, walk_elements};

use super::mark::Marker;
use super::{GRANULE, Slab};

/// A value of this many bytes is walked only the first time that it is opened in a cycle. The mark bit of its second
/// granule, where no block starts, says that it was.
pub(super) const LARGE_VALUE: usize = 512;

impl Marker<()> {
    /// Marks what the inline pointers of some values lead to, weak ones apart.
    ///
    /// # Safety
    ///
    /// `first` holds `count` valid `T`s of the heap, which are one object or elements of a list.
    #[inline(never)]
    pub(super) unsafe fn keep_targets<T: Zoned<Slab> + ?Sized>(&mut self, first: *mut u8, count: usize) {
        for index in 0..count {
            let value = first.wrapping_add(index * T::FIXED);
            if T::FIXED < LARGE_VALUE || self.marks.insert(self.offset_of(value) + GRANULE) {
                // SAFETY: this is one of the caller's values.
                let Ok(()) = unsafe { T::walk(value, self) };
            }
        }
    }

    /// Marks an object to which an edit has got a handle.
    ///
    /// # Safety
    ///
    /// `object` is a block of the heap that holds a valid `T`.
    #[inline(never)]
    pub(super) unsafe fn keep_object<T: Zoned<Slab> + ?Sized>(&mut self, object: *mut u8) {
        // SAFETY: the object is a valid `T`. If that can hold a pointer, its block is not reused while the marker runs.
        unsafe { self.object::<T>(object) }
    }

    /// Marks the objects of the weak references in some values that move. They may land where the marker will not
    /// look, and so could not be emptied. For a type that holds none this compiles to nothing.
    ///
    /// # Safety
    ///
    /// `values` holds the bytes of `count` valid `T`s of the heap, lowered for its anchor.
    #[inline(always)]
    pub(super) unsafe fn keep_weak_targets<T: Zoned<Slab>>(&mut self, values: Spot, count: usize) {
        let mut keeper = WeakKeeper { marker: self, to_anchor: values.anchor.wrapping_sub(values.at.addr()) };
        // SAFETY: these are the bytes of that many values, and this visitor allows for their anchor.
        let Ok(()) = unsafe { walk_elements::<T, Slab, _>(values.at, count, &mut keeper) };
    }
}

struct WeakKeeper<'a> {
    marker: &'a mut Marker<()>,
    /// The distance from a word's bytes to the address that it was lowered for.
    to_anchor: usize,
}

impl Visitor<Slab> for WeakKeeper<'_> {
    type Stop = Infallible;

    super::skip_strong_pointers!();

    #[inline(always)]
    unsafe fn weak<T: Zoned<Slab> + ?Sized>(&mut self, slot: *mut u8) -> Result<(), Infallible> {
        let anchor = ptr::without_provenance(slot.addr().wrapping_add(self.to_anchor));
        // SAFETY: the slot is that of a `Weak<T>` that is not empty, whose object is whole until the marking has ended.
        unsafe { self.marker.keep_object::<T>(target::<Slab>(read_word::<Slab>(slot), anchor, 0)) };
        Ok(())
    }
}
