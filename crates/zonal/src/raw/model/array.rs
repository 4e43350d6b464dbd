//! Arrays as zoned types.

use crate::PlaceError;
use crate::format::schema::Shape;
use crate::raw::{
    Copier, CopyFrom, Describer, Discipline, Fat, Finished, Mut, Place, Placed, Region, Root, Slot, Spot,
    Visitor, Zoned, read_only_view, walk_elements,
};

// SAFETY: an array is its elements and nothing else.
unsafe impl<T: Zoned<D>, D: Discipline, const N: usize> Zoned<D> for [T; N] {
    const POINTERS: bool = T::POINTERS;
    const CHECKED: bool = T::CHECKED;
    const PADDED: bool = T::PADDED;
    type Access = Fat;
    read_only_view!(D);

    #[inline(always)]
    unsafe fn walk<V: Visitor<D>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop> {
        // SAFETY: an array is `N` aligned elements in a row.
        unsafe { walk_elements::<T, D, V>(at, N, visitor) }
    }

    fn describe(describer: &mut Describer) -> Shape
    where
        D: Region,
    {
        Shape::Array { element: describer.type_of::<T, D>(), len: N as u64 }
    }
}

impl<T: Root, const N: usize> Root for [T; N] {
    type Discipline = T::Discipline;
}

// SAFETY: it writes every element.
unsafe impl<'z, T: CopyFrom<'z, S, D>, S, D: Discipline, const N: usize> CopyFrom<'z, [S; N], D> for [T; N] {
    const BITWISE: bool = T::BITWISE;
    const CONVERTS: bool = T::CONVERTS;

    #[inline(always)]
    unsafe fn copy_from(source: &[S; N], to: Spot, copier: &mut Copier<'_, 'z, D>) -> Result<(), PlaceError> {
        // SAFETY: `to` has room for the `N` elements of the source.
        unsafe {
            if T::BITWISE {
                to.at.copy_from_nonoverlapping(source.as_ptr().cast(), size_of::<Self>());
                return Ok(());
            }
            copier.copy_elements::<T, S>(source, to)
        }
    }
}

impl<'z, T: Zoned<D>, P: Place<'z, T, D>, D: Discipline, const N: usize> Place<'z, [T; N], D> for [P; N] {
    #[inline(always)]
    fn place<'s>(self, slot: Slot<'s, 'z, [T; N], D>) -> Placed<'s> {
        let mut elements = self.into_iter();
        slot.fill_each(|_| elements.next().expect("there are as many places as elements"))
    }
}

impl<'s, 'z, T: Zoned<D>, D: Discipline, const N: usize> Slot<'s, 'z, [T; N], D> {
    /// Fills each element in turn from the place that `element` gives for its index.
    #[inline(always)]
    pub(crate) fn fill_each<P: Place<'z, T, D>>(self, mut element: impl FnMut(usize) -> P) -> Placed<'s> {
        let mut finished = Finished::<T> { first: self.spot().at.cast(), len: 0 };
        for index in 0..N {
            // SAFETY: `index < N`.
            unsafe { self.fill_part(self.spot().offset(index * size_of::<T>()), element(index))? };
            finished.len += 1;
        }
        core::mem::forget(finished);
        // SAFETY: every element was written, and an array is nothing else.
        Ok(unsafe { self.assume_filled_in_parts() })
    }
}

impl<'z, T: Zoned<D>, D: Discipline, const N: usize> Mut<'z, [T; N], D> {
    #[inline(always)]
    pub(crate) fn element(&self, index: usize) -> &Mut<'z, T, D> {
        // SAFETY: the element is part of this array.
        unsafe { &*self.raw_part(core::ptr::from_ref(&self.as_value()[index]).addr()) }
    }

    /// The element at `index`, as a `&mut Mut` even if its type is `Copy`.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<[zonal::String; 2]>::new(["left", "right"]);
    /// zone.edit(|z| z.at(1).clear());
    /// assert!(zone[1].is_empty());
    /// ```
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    #[inline(always)]
    pub fn at(&mut self, index: usize) -> &mut Mut<'z, T, D> {
        // SAFETY: the element is part of this array, which stays borrowed.
        unsafe { &mut *self.raw_part(self.element(index).raw_address().addr()) }
    }

    #[inline(always)]
    pub(crate) fn each(&mut self, mut edit: impl FnMut(&mut Mut<'z, T, D>)) {
        (0..N).for_each(|index| edit(self.at(index)));
    }
}
