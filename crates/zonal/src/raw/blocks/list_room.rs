//! Changing the length of a list, and keeping its room.
//!
//! A header's class gives the capacity of a block that has grown. A block that was built or opened has exactly as
//! much room as it had elements, which no class may express. When such a list shrinks, it gets the class [`NOTED`],
//! and the number of spare elements is noted in the first bytes that they leave free:
//!
//! ```text
//! | len 3, class 0 | a | b | c |     after two pops:     | len 1, class NOTED | a | 2 |   |
//! ```
//!
//! The note is one byte, or for more than 254 the byte 255 and a `usize`. So it always fits in the room that it tells
//! of. No image or file has such a list.

use core::ops::Range;

use super::list::List;
use crate::raw::{Discipline, LIST_HEADER, Scope, Zoned};

/// A class whose own capacity is 0.
pub(super) const NOTED: u8 = 1;

const LONG_NOTE: usize = 1 + size_of::<usize>();

/// # Safety
///
/// [`write_note`] has written there.
pub(super) unsafe fn read_note(at: *const u8) -> usize {
    // SAFETY: the first byte is the note, or says that a `usize` follows.
    unsafe {
        match at.read() {
            u8::MAX => at.add(1).cast::<usize>().read_unaligned(),
            spare => spare.into(),
        }
    }
}

/// # Safety
///
/// `spare` is not 0, and at least that many bytes at `at` may be written.
#[inline]
unsafe fn write_note(at: *mut u8, spare: usize) {
    // SAFETY: a long note is written only where there are 255 bytes or more.
    unsafe {
        at.write(spare.min(u8::MAX.into()) as u8);
        if spare >= u8::MAX.into() {
            at.add(1).cast::<usize>().write_unaligned(spare);
        }
    }
}

/// A list whose length is changing. Dropping this writes the header, also after a panic.
pub(super) struct Resizing<T> {
    /// Its `len` is the one that the header will get: that many elements must be valid by then.
    pub(super) list: List<T>,
    /// The capacity, if the list's class does not give it.
    exact_capacity: usize,
}

impl<T> Resizing<T> {
    /// Announces a change to the header and to the elements in `changed`. The new length will lie between that
    /// range's ends, or at one.
    ///
    /// # Safety
    ///
    /// The list has a block in the zone of `scope`, to which the caller has exclusive access, with room for `changed`.
    #[inline(always)]
    pub(super) unsafe fn begin<D: Discipline>(
        mut list: List<T>,
        scope: &Scope<'_, D>,
        changed: Range<usize>,
    ) -> Resizing<T>
    where
        T: Zoned<D>,
    {
        let offset = |index: usize| LIST_HEADER + index * size_of::<T>();
        let is_exact = list.class <= NOTED;
        let exact_capacity = if is_exact { list.capacity() } else { 0 };
        let with_note = (offset(changed.end) + LONG_NOTE).min(offset(exact_capacity));
        // SAFETY: the header, the elements and the place of a note all lie in the block.
        unsafe {
            scope.announce_list(&list, 0..LIST_HEADER);
            scope.announce_list(&list, offset(changed.start)..with_note.max(offset(changed.end)));
            if is_exact {
                // A new element may overwrite the note, while its place can still read this vector through a `Ref`.
                list.class = 0;
                list.set_len(list.len);
            }
        }
        Resizing { list, exact_capacity }
    }
}

impl<T> Drop for Resizing<T> {
    #[inline(always)]
    fn drop(&mut self) {
        let list = &mut self.list;
        // SAFETY: `begin` was given a block that may be written, and the note goes in its spare room.
        unsafe {
            if list.len < self.exact_capacity {
                write_note(list.element(list.len), self.exact_capacity - list.len);
                list.class = NOTED;
            }
            list.set_len(list.len);
        }
    }
}
