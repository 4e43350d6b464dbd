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

/// Notes that there is room for `spare` more elements, if there is any, and returns the class that says so.
///
/// # Safety
///
/// At least `spare` bytes at `at` may be written.
#[inline(never)]
unsafe fn write_note(at: *mut u8, spare: usize) -> u8 {
    // SAFETY: a note is written only where there is a byte, and a long one where there are 255.
    unsafe {
        match u8::try_from(spare) {
            Ok(0) => return 0,
            Ok(short) if short != u8::MAX => at.write(short),
            _ => {
                at.write(u8::MAX);
                at.add(1).cast::<usize>().write_unaligned(spare);
            }
        }
    }
    NOTED
}

/// The header with which a list goes into a live file. Its note does not, so it gets the largest class that fits.
///
/// # Safety
///
/// `block` is that of a list whose elements have this size.
#[cfg(feature = "std")]
pub(crate) unsafe fn filling_to_store(block: *mut u8, element: usize) -> crate::format::codec::Filling {
    use crate::format::codec::{Filling, capacity_of, class_for};

    // SAFETY: a list starts with its header.
    let filling @ Filling { len, class } = Filling::of_list(unsafe { block.cast::<u64>().read() });
    if class != NOTED {
        return filling;
    }
    // SAFETY: a list of this class has a note after its elements.
    let capacity = len + unsafe { read_note(block.add(LIST_HEADER + len * element)) };
    let class = class_for(capacity + 1, element).map_or(0, |(larger, _)| larger - 1);
    Filling { len, class: if capacity_of(class) > len { class } else { 0 } }
}

/// A list whose length is changing. Dropping this writes the header, also after a panic.
pub(super) struct Resizing<T> {
    /// Its `len` is the one that the header will get: that many elements must be valid by then.
    pub(super) list: List<T>,
    /// The length that the header has.
    old_len: usize,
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
        list: List<T>,
        scope: &Scope<'_, D>,
        changed: Range<usize>,
    ) -> Resizing<T>
    where
        T: Zoned<D>,
    {
        if list.class > NOTED && !scope.is_watched() {
            return Resizing::unannounced(list);
        }
        // SAFETY: the caller vouches for the list and the range.
        let exact_capacity = unsafe { Self::prepare(list.block(), scope, changed) };
        Resizing { old_len: list.len, exact_capacity, list }
    }

    /// For a list whose class gives its capacity, outside a transaction. It needs no more than its header written.
    #[inline(always)]
    fn unannounced(list: List<T>) -> Resizing<T> {
        Resizing { old_len: list.len, exact_capacity: 0, list }
    }

    /// Like [`begin`](Self::begin), for one more element, if that is quick to see. Pushing is so common that the
    /// other tests would show.
    ///
    /// # Safety
    ///
    /// The caller has exclusive access to the list, which is in the zone of `scope`.
    #[inline(always)]
    pub(super) unsafe fn for_push<D: Discipline>(list: List<T>, scope: &Scope<'_, D>) -> Option<Resizing<T>> {
        (list.has_room() && !scope.is_watched()).then(|| Resizing::unannounced(list))
    }

    /// Returns the list's capacity if its class does not give it, and otherwise 0.
    ///
    /// # Safety
    ///
    /// As for [`begin`](Self::begin), with the list in `block`.
    #[inline(never)]
    unsafe fn prepare<D: Discipline>(block: *mut u8, scope: &Scope<'_, D>, changed: Range<usize>) -> usize
    where
        T: Zoned<D>,
    {
        let offset = |index: usize| LIST_HEADER + index * size_of::<T>();
        // SAFETY: the header, the elements and the place of a note all lie in the block, which may be written.
        unsafe {
            let mut list = List::<T>::in_block(block);
            let exact_capacity = if list.class <= NOTED { list.capacity() } else { 0 };
            let with_note = (offset(changed.end) + LONG_NOTE).min(offset(exact_capacity));
            scope.announce_list(&list, 0..LIST_HEADER);
            scope.announce_list(&list, offset(changed.start)..with_note.max(offset(changed.end)));
            if list.class == NOTED {
                // A new element may overwrite the note, while its place can still read this vector through a `Ref`.
                list.class = 0;
                list.set_len(list.len);
            }
            exact_capacity
        }
    }
}

impl<T> Drop for Resizing<T> {
    #[inline(always)]
    fn drop(&mut self) {
        let list = &mut self.list;
        // SAFETY: this was made for a block that may be written, and the note goes in its spare room.
        unsafe {
            if self.exact_capacity == 0 {
                // One addition, where making the header anew would have each push wait four steps for the one before.
                let (header, change) =
                    (list.block().cast::<u64>(), (list.len as u64).wrapping_sub(self.old_len as u64));
                header.write(header.read().wrapping_add(change << 8));
            } else {
                list.class = write_note(list.element(list.len), self.exact_capacity - list.len);
                list.set_len(list.len);
            }
        }
    }
}
