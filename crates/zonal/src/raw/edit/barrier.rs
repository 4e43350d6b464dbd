//! The write barrier: every change to a block that the zone already reaches is announced here first.
//!
//! The barrier stands where an edit *crosses a pointer*, and covers the whole object or element that it arrives at.
//! Writes within those bytes then need nothing more, which is what lets `z.size += 1` be a plain store:
//!
//! ```text
//! z.packages_mut()[7].version_mut().major += 1
//! ^ the root is announced
//!                  ^ element 7 is announced, with all its inline fields
//! ```
//!
//! There is one call for each kind of block: [`announce_object`](Scope::announce_object),
//! [`announce_list`](Scope::announce_list) and [`announce_text`](Scope::announce_text). A value in an
//! [`Own`](crate::Own) lies on the stack and is not reached through a pointer, so it is never announced. Blocks that
//! are being filled for the first time need not be.
//!
//! It has two listeners. A transaction keeps the old bytes, and a collector that
//! [marks in steps](Discipline::MARKS_IN_STEPS) keeps what the old pointers lead to. The collector must also hear of three
//! things that overwrite nothing: [elements that leave their place](Scope::announce_moves),
//! [a value that gets a new address](Scope::announce_new_address) and [a new handle](Scope::announce_handle).
//!
//! With no listener the barrier is one test of bits, which a fat reference has in a register.

use alloc::vec::Vec;
use core::ops::Range;
use core::ptr::NonNull;

use super::journal::Journal;
use crate::PlaceError;
use crate::raw::model::discipline::Repack;
use crate::raw::{Discipline, InScope, LIST_HEADER, List, Mut, Scope, Spot, Zoned, object_bytes, try_push};

/// What a block holds. It never changes while a transaction lasts.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "std"), expect(dead_code))]
pub(crate) enum Content {
    /// One object, or text.
    Whole,
    /// A list's header, and then elements.
    Elements { size: usize },
}

/// Bytes that were announced, with what a commit needs to know of them.
#[cfg_attr(not(feature = "std"), expect(dead_code))]
pub(crate) struct Dirty {
    pub(crate) block: usize,
    /// Offsets in the block.
    pub(crate) bytes: Range<usize>,
    pub(crate) content: Content,
    /// For the object or for one element. There is none for what is nothing but its bytes.
    pub(crate) repack: Option<Repack>,
}

/// What listens at the barrier during a transaction.
pub(crate) struct Watch<D: Discipline> {
    pub(crate) journal: Journal,
    /// Kept if the zone lives in a file. Together these cover every byte that the journal has.
    pub(crate) dirty: Option<Vec<Dirty>>,
    /// [`Region::is_new`](crate::Region::is_new).
    is_new: fn(&D::Context, usize) -> bool,
    /// Whether an announcement found no memory. An edit may have stopped halfway, so nothing may be kept.
    pub(crate) has_failed: bool,
}

impl<D: Discipline> Watch<D> {
    pub(crate) fn new(is_new: fn(&D::Context, usize) -> bool, lists_dirty: bool) -> Watch<D> {
        Watch { journal: Journal::default(), dirty: lists_dirty.then(Vec::new), is_new, has_failed: false }
    }
}

#[cold]
pub(crate) fn journal_is_full() -> ! {
    panic!("out of memory: a transaction could not keep the bytes that it was about to change")
}

impl<D: Discipline> Scope<'_, D> {
    /// # Safety
    ///
    /// The scope is watched, `bytes` are offsets within the live block at `block`, and nothing borrows them mutably.
    #[cold]
    #[inline(never)]
    unsafe fn announce(&self, block: *mut u8, bytes: Range<usize>, content: Content, repack: Option<Repack>) {
        // SAFETY: the state is borrowed only during single calls, and this is one.
        let state = unsafe { &mut *self.state() };
        let watch = state.watch.as_mut().expect("a watched scope has a watch");
        if (watch.is_new)(&state.context, block.addr()) {
            return;
        }
        // SAFETY: the caller vouches for these bytes.
        let saved = unsafe { watch.journal.save(block.addr() + bytes.start..block.addr() + bytes.end) };
        let listed = saved.and_then(|is_news| match &mut watch.dirty {
            Some(dirty) if is_news => try_push(dirty, Dirty { block: block.addr(), bytes, content, repack }),
            _ => Ok(()),
        });
        if listed.is_err() {
            watch.has_failed = true;
            journal_is_full();
        }
    }

    /// Announces the root, the object of a box, or a shared object.
    ///
    /// # Safety
    ///
    /// `object` is a live `T` of this zone that nothing borrows mutably.
    #[inline(always)]
    pub(crate) unsafe fn announce_object<T: Zoned<D> + ?Sized>(&self, object: *mut u8) {
        if !self.has_listener::<T>() {
            return;
        }
        // SAFETY: a live object has its tail's length, and as many bytes as that says. Nothing else borrows the context.
        unsafe {
            if T::POINTERS && self.is_marking() {
                D::before_write::<T>(&mut *self.context(), object, 1);
            }
            if self.is_watched() {
                let bytes = 0..object_bytes::<T>(object).unwrap_or(0);
                self.announce(object, bytes, Content::Whole, D::repack::<T>());
            }
        }
    }

    /// Tells a collector that some elements will be moved or removed. Their bytes may stay, so a transaction need not
    /// hear of it.
    ///
    /// # Safety
    ///
    /// The list is this zone's, and nothing borrows its elements mutably. The range ends at or before its length.
    #[inline(always)]
    pub(crate) unsafe fn announce_moves<T: Zoned<D>>(&self, list: &List<T>, elements: Range<usize>) {
        if T::POINTERS && self.is_marking() && !elements.is_empty() {
            let first = list.element(elements.start);
            // SAFETY: these elements are valid, and nothing else borrows the context.
            unsafe {
                D::before_write::<T>(&mut *self.context(), first, elements.len());
                self.announce_new_address::<T>(Spot::at(first), elements.len());
            }
        }
    }

    /// Tells a collector that `count` values have just moved to `values`, or are about to move from there.
    ///
    /// # Safety
    ///
    /// They are valid values of this zone, lowered for the spot's anchor.
    #[inline(always)]
    pub(crate) unsafe fn announce_new_address<T: Zoned<D>>(&self, values: Spot, count: usize) {
        if T::POINTERS && self.is_marking() {
            // SAFETY: these are that many valid values, lowered for the anchor, and nothing else borrows the context.
            unsafe { D::moved::<T>(&mut *self.context(), values, count) }
        }
    }

    /// Tells a collector of a handle to an object that was found by reading, perhaps through a weak reference.
    ///
    /// # Safety
    ///
    /// `object` is a live shared `T` of this zone.
    #[inline(always)]
    pub(crate) unsafe fn announce_handle<T: Zoned<D> + ?Sized>(&self, object: NonNull<u8>) {
        if self.is_marking() {
            // SAFETY: the object is a live shared `T` of this zone, and nothing else borrows the context.
            unsafe { D::found::<T>(&mut *self.context(), object) }
        }
    }

    /// Announces bytes of a list's block to a transaction, given by their offsets.
    ///
    /// # Safety
    ///
    /// They lie within the block, which is this zone's, and nothing borrows them mutably.
    #[inline(always)]
    pub(crate) unsafe fn announce_list<T: Zoned<D>>(&self, list: &List<T>, bytes: Range<usize>) {
        if self.is_watched() {
            // SAFETY: the caller vouches for these bytes.
            unsafe {
                self.announce(
                    list.block(),
                    bytes,
                    Content::Elements { size: size_of::<T>() },
                    D::repack::<T>(),
                )
            }
        }
    }

    /// Announces bytes of a string's block, given by their offsets.
    ///
    /// # Safety
    ///
    /// As for [`announce_list`](Self::announce_list), and the caller leaves all of them initialized.
    #[inline(always)]
    pub(crate) unsafe fn announce_text(&self, block: *mut u8, bytes: Range<usize>) {
        if self.is_watched() {
            // SAFETY: the caller vouches for these bytes.
            unsafe { self.announce(block, bytes, Content::Whole, None) }
        }
    }

    /// Grows a block, as [`Discipline::resize`] does. A transaction must be able to go back to the old block, so
    /// there it is copied and left as it is.
    ///
    /// # Safety
    ///
    /// As for `Discipline::resize`.
    #[inline]
    pub(crate) unsafe fn resize(
        &self,
        block: NonNull<u8>,
        old: usize,
        new: usize,
    ) -> Result<NonNull<u8>, PlaceError> {
        // SAFETY: the block is live with `old` bytes, a new one is larger and lies elsewhere, and nothing else borrows
        // the context.
        unsafe {
            if self.is_watched() {
                self.alloc(new).inspect(|grown| grown.copy_from_nonoverlapping(block, old))
            } else {
                D::resize(&mut *self.context(), block, old, new)
            }
        }
    }
}

/// For types written by hand, which follow their own pointers. While a transaction or a collector listens, a block
/// never changes its type, and the type that is named here must be the one that [`Zoned::walk`] reports for the block.
/// A value of a type that the caller does not know moves only as an [`Own`](crate::Own).
impl<'z, T: Zoned<D> + ?Sized, D: Discipline> Mut<'z, T, D> {
    /// Opens for editing an object that this value points at: that of a box, or a shared one.
    ///
    /// ```
    /// use zonal::raw::follow;
    /// use zonal::{Boxed, Relocatable, Zone};
    ///
    /// let mut zone = Zone::<zonal::Box<u32>>::new(Boxed(1));
    /// let undone = zone.transact(|z| {
    ///     // SAFETY: the root is a box, so its word points at a `u32`.
    ///     let number = unsafe {
    ///         let object = follow::<Relocatable>(z.raw_address(), 0).unwrap();
    ///         z.open_object::<u32>(object)
    ///     };
    ///     number.set(2);
    ///     Err::<(), _>("changed my mind")
    /// });
    /// assert_eq!((undone, **zone), (Err("changed my mind"), 1));
    /// ```
    ///
    /// # Safety
    ///
    /// `object` is a live `P` of this zone, to which borrowing `self` gives exclusive access.
    #[inline(always)]
    pub unsafe fn open_object<P: Zoned<D> + ?Sized>(&mut self, object: *mut u8) -> &mut Mut<'z, P, D> {
        // SAFETY: the object is live, and only this borrow reaches it.
        unsafe {
            self.scope().announce_object::<P>(object);
            &mut *self.raw_part(object.addr())
        }
    }

    /// Announces that some elements of a list that this value points at will be written. They can then be opened
    /// with [`raw_part`](Self::raw_part), or as a plain slice if they hold no pointer.
    ///
    /// ```
    /// use zonal::raw::{List, follow};
    /// use zonal::{Relocatable, Zone};
    ///
    /// let mut zone = Zone::<zonal::Vec<u8>>::new([1, 2, 3]);
    /// let _ = zone.transact(|z| {
    ///     // SAFETY: the root is a vector of three bytes.
    ///     unsafe {
    ///         let list = List::<u8>::in_block(follow::<Relocatable>(z.raw_address(), 0).unwrap());
    ///         z.open_elements(&list, 1..2);
    ///         list.element(1).write(20);
    ///     }
    ///     Err::<(), ()>(())
    /// });
    /// assert_eq!(*zone, [1, 2, 3]);
    /// ```
    ///
    /// # Safety
    ///
    /// The list is this zone's, borrowing `self` gives exclusive access to it, and it has room for those elements.
    #[inline(always)]
    pub unsafe fn open_elements<E: Zoned<D>>(&mut self, list: &List<E>, elements: Range<usize>) {
        let offset = |index: usize| LIST_HEADER + index * size_of::<E>();
        let scope = self.scope();
        if !scope.has_listener::<E>() {
            return;
        }
        // SAFETY: the elements lie within the block, those below its length are valid, and only this borrow reaches
        // them. Nothing else borrows the context.
        unsafe {
            if E::POINTERS && scope.is_marking() {
                let count = elements.end.min(list.count()).saturating_sub(elements.start);
                D::before_write::<E>(&mut *scope.context(), list.element(elements.start), count);
            }
            scope.announce_list(list, offset(elements.start)..offset(elements.end));
        }
    }
}
