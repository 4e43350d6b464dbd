//! The few edits of a vector that touch memory. No user code runs while elements are half moved.

use core::ops::Range;
use core::ptr;
use core::slice;

use super::list::{List, Vec};
use super::list_room::{KeptRoom, Resizing, add_to_len};
use crate::PlaceError;
use crate::raw::{CopyFrom, Discipline, InScope, Mut, Own, Place, Spot, Zoned, relocate};

impl<'z, T: Zoned<D>, D: Discipline> Mut<'z, Vec<T, D>, D> {
    #[inline(always)]
    pub(super) fn list(&self) -> List<T> {
        // SAFETY: this is the vector's word.
        unsafe { List::of::<D>(self.raw_address()) }
    }

    #[cold]
    fn grow(&mut self, additional: usize) -> Result<List<T>, PlaceError> {
        // SAFETY: the vector is pointed at the new block at once.
        unsafe {
            let list = self.list().grown(self.scope(), additional)?;
            list.link::<D>(Spot::at(self.raw_address()));
            Ok(list)
        }
    }

    /// Like [`reserve`](Self::reserve), but returns an error instead of panicking.
    #[inline]
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), PlaceError> {
        let list = self.list();
        if additional > list.capacity() - list.len {
            self.grow(additional)?;
        }
        Ok(())
    }

    /// Like [`push`](Self::push), but returns an error instead of panicking, and then leaves the elements as they
    /// were.
    ///
    /// ```
    /// use zonal::{Arena, PlaceError, Zone};
    ///
    /// let mut zone = Zone::<zonal::Vec<zonal::String>>::new_in(Arena::new().with_limit(256), ["kept"]);
    /// assert_eq!(zone.edit(|z| z.try_push("x".repeat(1000))), Err(PlaceError::Full));
    /// assert_eq!(*zone, ["kept"]);
    /// ```
    #[inline(always)]
    pub fn try_push(&mut self, element: impl Place<'z, T, D>) -> Result<(), PlaceError> {
        // SAFETY: the element is built in spare room, and counted once it is whole. The place cannot change
        // the vector, which is borrowed.
        unsafe {
            let mut list = self.list();
            let _room = if list.has_room() && !self.scope().is_watched() {
                KeptRoom::<T>::BY_CLASS
            } else {
                core::hint::cold_path();
                self.try_reserve(1)?;
                list = self.list();
                KeptRoom::of(&list, self.scope(), list.len..list.len + 1)
            };
            self.scope().fill(Spot::at(list.element(list.len)), element)?;
            add_to_len(list.block(), 1);
        }
        Ok(())
    }

    /// Like [`extend`](Self::extend), but returns an error instead of panicking. The elements added before the
    /// error stay.
    #[inline]
    pub fn try_extend(
        &mut self,
        elements: impl IntoIterator<Item: Place<'z, T, D>>,
    ) -> Result<(), PlaceError> {
        /// Beyond what the iterator promises, room is opened this many elements at a time: a transaction saves it all.
        const BATCH: usize = 256;

        let mut elements = elements.into_iter();
        let mut room = elements.size_hint().0;
        self.try_reserve(room)?;
        loop {
            if room != 0 {
                let len = self.len();
                // SAFETY: there is room for that many elements, so there is a block.
                let mut resizing = unsafe { Resizing::begin(self.list(), self.scope(), len..len + room) };
                for _ in 0..room {
                    let Some(element) = elements.next() else { return Ok(()) };
                    // SAFETY: the element is built in spare room, and counted once it is whole.
                    unsafe {
                        self.scope().fill(Spot::at(resizing.list.element(resizing.list.len)), element)?
                    };
                    resizing.list.len += 1;
                }
            }
            let Some(element) = elements.next() else { return Ok(()) };
            self.try_push(element)?;
            room = (self.capacity() - self.len()).min(BATCH);
        }
    }

    /// Like [`extend_from_slice`](Self::extend_from_slice), but returns an error instead of panicking.
    #[inline]
    pub fn try_extend_from_slice<S>(&mut self, elements: &[S]) -> Result<(), PlaceError>
    where
        T: CopyFrom<'z, S, D>,
    {
        self.try_reserve(elements.len())?;
        if !<T as CopyFrom<'z, S, D>>::BITWISE || elements.is_empty() {
            return elements.iter().try_for_each(|element| self.try_push(element));
        }
        let added = self.len()..self.len() + elements.len();
        // SAFETY: there is room, and these elements are their bytes.
        unsafe {
            let mut resizing = Resizing::begin(self.list(), self.scope(), added.clone());
            let to = resizing.list.element(added.start);
            to.copy_from_nonoverlapping(elements.as_ptr().cast(), size_of_val(elements));
            resizing.list.len = added.end;
        }
        Ok(())
    }

    /// Moves the element at `index` out, and those behind it down.
    #[inline(always)]
    pub(crate) fn remove_own(&mut self, index: usize) -> Option<Own<'z, T, D>> {
        let list = self.list();
        let last = list.len.checked_sub(1).filter(|&last| index <= last)?;
        // SAFETY: the element exists, and its spot is overwritten or falls off the end.
        unsafe {
            let Resizing { list, .. } = &mut Resizing::begin(list, self.scope(), index..last);
            let element = Own::read(list.element(index));
            move_elements::<T, D>(list.element(index + 1), list.element(index), last - index);
            list.len = last;
            Some(element)
        }
    }

    /// Moves the element at `index` out, and the last one into its spot.
    #[inline(always)]
    pub(crate) fn swap_remove_own(&mut self, index: usize) -> Option<Own<'z, T, D>> {
        let list = self.list();
        let last = list.len.checked_sub(1).filter(|&last| index <= last)?;
        // SAFETY: both elements exist, and the last one's spot falls off the end.
        unsafe {
            self.open_elements(&list, index..index + 1);
            let Resizing { list, .. } = &mut Resizing::begin(list, self.scope(), last..last);
            let element = Own::read(list.element(index));
            move_elements::<T, D>(list.element(last), list.element(index), 1);
            list.len = last;
            Some(element)
        }
    }

    /// Moves the last element to `index`, and those from there on up.
    #[inline]
    pub(crate) fn move_last_to(&mut self, index: usize) {
        assert!(index < self.len());
        let list = self.open_range(index..self.len());
        let (last, hole) = (list.element(list.len - 1), list.element(index));
        // SAFETY: all lie within the elements, and each value ends up in exactly one spot.
        unsafe {
            let element = last.cast::<T>().read();
            move_elements::<T, D>(hole, list.element(index + 1), list.len - 1 - index);
            hole.cast::<T>().write(element);
            relocate::<T, D>(Spot::at(hole), last.addr(), 1);
        }
    }

    /// Swaps two elements.
    ///
    /// # Panics
    ///
    /// If either index is out of range.
    #[inline]
    #[track_caller]
    pub fn swap(&mut self, a: usize, b: usize) {
        let (a, b) = (self.at(a).raw_address(), self.at(b).raw_address());
        // SAFETY: both are elements, and their pointers are lowered again for where they went.
        unsafe {
            ptr::swap(a.cast::<T>(), b.cast());
            relocate::<T, D>(Spot::at(a), b.addr(), 1);
            relocate::<T, D>(Spot::at(b), a.addr(), 1);
            self.scope().announce_new_address::<T>(Spot::at(a), 1);
            self.scope().announce_new_address::<T>(Spot::at(b), 1);
        }
    }

    /// Shortens the vector to `len` elements, if it is longer. The capacity is kept.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        let list = self.list();
        if len < list.len {
            // SAFETY: the dropped elements are valid, and are then not counted. No zoned type's drop can panic.
            unsafe {
                let Resizing { list, .. } = &mut Resizing::begin(list, self.scope(), len..len);
                ptr::slice_from_raw_parts_mut(list.element(len).cast::<T>(), list.len - len).drop_in_place();
                list.len = len;
            }
        }
    }

    /// The list, with the elements in `range` announced, so that they can be written or moved.
    ///
    /// # Panics
    ///
    /// If there are no such elements.
    #[inline(always)]
    #[track_caller]
    pub(super) fn open_range(&mut self, range: Range<usize>) -> List<T> {
        let (list, _) = (self.list(), &self.as_value().as_slice()[range.clone()]);
        // SAFETY: these are elements of this vector's list.
        unsafe {
            self.open_elements(&list, range.clone());
            self.scope().announce_new_address::<T>(Spot::at(list.element(range.start)), range.len());
        }
        list
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn element(&self, index: usize) -> &Mut<'z, T, D> {
        // SAFETY: the element is part of this vector.
        unsafe { &*self.raw_part(ptr::from_ref(&self.as_value().as_slice()[index]).addr()) }
    }

    /// The element at `index`, as a `&mut Mut` even if its type is `Copy`.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<u32>>::new([1, 2]);
    /// let old = zone.edit(|z| z.at(1).replace(20).into_inner());
    /// assert_eq!((old, zone[1]), (2, 20));
    /// ```
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn at(&mut self, index: usize) -> &mut Mut<'z, T, D> {
        let (list, element) = (self.list(), self.element(index).raw_address());
        // SAFETY: the element is part of this vector, which stays borrowed.
        unsafe {
            self.open_elements(&list, index..index + 1);
            &mut *self.raw_part(element.addr())
        }
    }

    /// Opens each element in turn. The header is read once, which lets a loop over numbers be vectorized.
    #[inline(always)]
    pub(crate) fn each(&mut self, mut edit: impl FnMut(&mut Mut<'z, T, D>)) {
        let list = self.list();
        // SAFETY: these are the elements of this vector's list.
        unsafe { self.open_elements(&list, 0..list.len) };
        for index in 0..list.len {
            // SAFETY: the element is part of this vector, which stays borrowed and so keeps its block.
            edit(unsafe { &mut *self.raw_part(list.element(index).addr()) });
        }
    }

    /// The elements as a plain slice, if they hold no pointer.
    #[inline(always)]
    pub(crate) fn pointer_free(&mut self) -> Option<&mut [T]> {
        self.pointer_free_range(0..self.len())
    }

    #[inline(always)]
    #[track_caller]
    fn pointer_free_range(&mut self, range: Range<usize>) -> Option<&mut [T]> {
        if T::POINTERS {
            return None;
        }
        let first = self.open_range(range.clone()).element(range.start);
        // SAFETY: the elements exist. They mean the same anywhere, and nothing can be reached through them.
        Some(unsafe { slice::from_raw_parts_mut(first.cast(), range.len()) })
    }

    /// A range of `Copy` elements as a plain mutable slice. A [transaction](crate::Zone::transact) then backs up
    /// only that range, whereas [`as_mut_slice`](Self::as_mut_slice) makes it back up the whole vector.
    ///
    /// ```
    /// let mut zone = zonal::Zone::<zonal::Vec<u8>>::new([0; 5]);
    /// zone.edit(|z| z.slice_mut(1..3).fill(7));
    /// assert_eq!(*zone, [0, 7, 7, 0, 0]);
    /// ```
    ///
    /// # Panics
    ///
    /// If the range is not within the vector.
    #[inline(always)]
    #[track_caller]
    pub fn slice_mut(&mut self, range: Range<usize>) -> &mut [T]
    where
        T: Copy,
    {
        self.pointer_free_range(range).expect("a `Copy` type holds no pointer")
    }
}

/// # Safety
///
/// `len` valid elements lie at `from`, and are from now on used only at `to`, which may overlap.
#[inline(always)]
pub(super) unsafe fn move_elements<T: Zoned<D>, D: Discipline>(from: *mut u8, to: *mut u8, len: usize) {
    if len != 0 {
        // SAFETY: the copy allows overlap, and the pointers are then lowered again for where the elements lie.
        unsafe {
            to.copy_from(from, len * size_of::<T>());
            relocate::<T, D>(Spot::at(to), from.addr(), len);
        }
    }
}
