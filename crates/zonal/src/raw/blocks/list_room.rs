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

use core::marker::PhantomData;
use core::ops::Range;
use core::ptr;

use super::list::List;
use crate::format::codec::Filling;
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

/// Notes the room that a list of class 0 has beyond its length, if it has any.
///
/// # Safety
///
/// `block` is that of a list with room for `capacity` elements of this size. Its header, and the place of a note, may
/// be written.
#[cold]
#[inline(never)]
unsafe fn write_note(block: *mut u8, element: usize, capacity: usize) {
    let header = block.cast::<u64>();
    // SAFETY: a note is written only where there is a spare byte, and a long one where there are 255.
    unsafe {
        let len = Filling::of_list(header.read()).len;
        let at = block.add(LIST_HEADER + len * element);
        match u8::try_from(capacity - len) {
            Ok(0) => return,
            Ok(short) if short != u8::MAX => at.write(short),
            _ => {
                at.write(u8::MAX);
                at.add(1).cast::<usize>().write_unaligned(capacity - len);
            }
        }
        header.write(Filling { len, class: NOTED }.list_header());
    }
}

/// The header with which a list goes into a live file. Its note does not, so it gets the largest class that fits.
///
/// # Safety
///
/// `block` is that of a list whose elements have this size.
#[cfg(feature = "std")]
pub(crate) unsafe fn filling_to_store(block: *mut u8, element: usize) -> Filling {
    use crate::format::codec::{capacity_of, class_for};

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

/// The room of a list whose length is changing. Dropping this notes what is left of it, also after a panic.
pub(super) struct KeptRoom<T> {
    block: *mut u8,
    /// The capacity if the list's class does not give it, and otherwise 0.
    exact_capacity: usize,
    element: PhantomData<T>,
}

impl<T> KeptRoom<T> {
    /// For a list whose class gives its capacity, outside a transaction. It needs no more than its header written.
    pub(super) const BY_CLASS: KeptRoom<T> =
        KeptRoom { block: ptr::null_mut(), exact_capacity: 0, element: PhantomData };

    /// Announces a change to the header and to the elements in `changed`. The new length will lie between that
    /// range's ends, or at one. Any element from the range's start on may be moved or removed.
    ///
    /// # Safety
    ///
    /// The list has a block in the zone of `scope`, with room for `changed`. The caller has exclusive access to it
    /// until the result is dropped.
    #[inline(always)]
    pub(super) unsafe fn of<D: Discipline>(
        list: &List<T>,
        scope: &Scope<'_, D>,
        changed: Range<usize>,
    ) -> KeptRoom<T>
    where
        T: Zoned<D>,
    {
        if list.class > NOTED && !scope.has_listener::<T>() {
            return KeptRoom::BY_CLASS;
        }
        // SAFETY: the list has a block in this zone with room for the range, and only the caller reaches it.
        unsafe { KeptRoom::announce(list.block(), scope, changed) }
    }

    /// # Safety
    ///
    /// As for [`of`](Self::of), with the list in `block`.
    #[cold]
    #[inline(never)]
    unsafe fn announce<D: Discipline>(
        block: *mut u8,
        scope: &Scope<'_, D>,
        changed: Range<usize>,
    ) -> KeptRoom<T>
    where
        T: Zoned<D>,
    {
        let offset = |index: usize| LIST_HEADER + index * size_of::<T>();
        // SAFETY: the header, the elements and the place of a note all lie in the block, which may be written.
        unsafe {
            let mut list = List::<T>::in_block(block);
            let exact_capacity = if list.class <= NOTED { list.capacity() } else { 0 };
            let with_note = (offset(changed.end) + LONG_NOTE).min(offset(exact_capacity));
            scope.announce_moves(&list, changed.start..list.len);
            scope.announce_list(&list, 0..LIST_HEADER);
            scope.announce_list(&list, offset(changed.start)..with_note.max(offset(changed.end)));
            if list.class == NOTED {
                // A new element may overwrite the note, while its place can still read this vector through a `Ref`.
                list.class = 0;
                list.set_len(list.len);
            }
            KeptRoom { block, exact_capacity, element: PhantomData }
        }
    }
}

impl<T> Drop for KeptRoom<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.exact_capacity != 0 {
            // SAFETY: the block has that capacity, and its header and the place of its note were announced.
            unsafe { write_note(self.block, size_of::<T>(), self.exact_capacity) };
        }
    }
}

/// Adds `change`, which wraps, to a list's length. This is one addition, where making the header anew would have each
/// push wait four steps for the one before.
///
/// # Safety
///
/// `block` is a list's whose header may be written, and which then has that many valid elements.
#[inline(always)]
pub(super) unsafe fn add_to_len(block: *mut u8, change: u64) {
    let header = block.cast::<u64>();
    // SAFETY: the block starts with its header.
    unsafe { header.write(header.read().wrapping_add(change << 8)) };
}

/// A list whose length is changing. Dropping this writes the header, also after a panic.
pub(super) struct Resizing<T> {
    /// Its `len` is the one that the header will get: that many elements must be valid by then.
    pub(super) list: List<T>,
    /// The length that the header has.
    old_len: usize,
    _room: KeptRoom<T>,
}

impl<T> Resizing<T> {
    /// # Safety
    ///
    /// As for [`KeptRoom::of`].
    #[inline(always)]
    pub(super) unsafe fn begin<D: Discipline>(
        list: List<T>,
        scope: &Scope<'_, D>,
        changed: Range<usize>,
    ) -> Resizing<T>
    where
        T: Zoned<D>,
    {
        // SAFETY: the list has a block in this zone with room for the range, and only the caller reaches it.
        let _room = unsafe { KeptRoom::of(&list, scope, changed) };
        Resizing { old_len: list.len, list, _room }
    }
}

impl<T> Drop for Resizing<T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the header was announced, and `list.len` elements are valid.
        unsafe { add_to_len(self.list.block(), (self.list.len as u64).wrapping_sub(self.old_len as u64)) };
    }
}
