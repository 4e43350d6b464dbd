//! The methods of [`Vec`].

mod order;
mod traits;

use core::iter::repeat_n;
use core::ops::RangeBounds;

use super::{collect_scratch, index_by_position, resolve};
use crate::error::or_panic;
use crate::raw::{Access, CopyFrom};
use crate::{Discipline, Edit, Empty, Mut, Own, Place, PlaceError, Taken, Vec, Zoned};

index_by_position!([] Vec<T, D>);

impl<'z, T: Zoned<D>, D: Discipline> Mut<'z, Vec<T, D>, D> {
    /// Makes room for `additional` more elements.
    #[inline]
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) {
        or_panic(self.try_reserve(additional));
    }

    /// Appends an element.
    ///
    /// ```
    /// use zonal::{Empty, Zone, zoned};
    ///
    /// #[zoned]
    /// struct Row { name: zonal::String, marks: zonal::Vec<u8> }
    ///
    /// let mut zone = Zone::<zonal::Vec<Row>>::new(Empty);
    /// zone.edit(|z| z.push(NewRow { name: "first", marks: [7, 9] }));
    /// assert_eq!(zone[0].marks, [7, 9]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn push(&mut self, element: impl Place<'z, T, D>) {
        or_panic(self.try_push(element));
    }

    /// Removes the last element.
    ///
    /// An element that is not `Copy` is returned as an [`Own`], which can be stored elsewhere in the zone but
    /// cannot leave the edit.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<zonal::String>>::new(["first", "last"]);
    /// let text = zone.edit(|z| z.pop().map(|mut last| last.open(z).to_string()));
    /// assert_eq!((text.as_deref(), zone.len()), (Some("last"), 1));
    /// ```
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Taken<'z, T, D>> {
        self.remove_own(self.len().checked_sub(1)?).map(T::Access::taken)
    }

    /// Like [`insert`](Self::insert), but returns an error if the element cannot be stored.
    #[inline]
    #[track_caller]
    pub fn try_insert(&mut self, index: usize, element: impl Place<'z, T, D>) -> Result<(), PlaceError> {
        assert!(index <= self.len(), "cannot insert at {index} in a vector of {}", self.len());
        self.try_push(element).map(|()| self.move_last_to(index))
    }

    /// Inserts an element at `index`, shifting the later elements to the right.
    ///
    /// # Panics
    ///
    /// If `index` is past the end.
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, index: usize, element: impl Place<'z, T, D>) {
        or_panic(self.try_insert(index, element));
    }

    /// Removes the element at `index`, shifting the later elements to the left.
    ///
    /// # Panics
    ///
    /// If there is no such element.
    #[inline]
    #[track_caller]
    pub fn remove(&mut self, index: usize) -> Taken<'z, T, D> {
        let Some(element) = self.remove_own(index) else {
            panic!("cannot remove at {index} from a vector of {}", self.len())
        };
        T::Access::taken(element)
    }

    /// Removes the element at `index`, and puts the last one in its place.
    ///
    /// # Panics
    ///
    /// If there is no such element.
    #[inline]
    #[track_caller]
    pub fn swap_remove(&mut self, index: usize) -> Taken<'z, T, D> {
        let Some(element) = self.swap_remove_own(index) else {
            panic!("cannot remove at {index} from a vector of {}", self.len())
        };
        T::Access::taken(element)
    }

    /// Removes the elements in `range`, and returns them.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<zonal::String>>::new(["a", "b", "c"]);
    /// zone.edit(|z| {
    ///     let front = z.drain(..2); // unlike std's, it does not borrow the vector
    ///     z.extend(front);
    /// });
    /// assert_eq!(*zone, ["c", "a", "b"]);
    /// ```
    ///
    /// # Panics
    ///
    /// If the range is not within the vector.
    #[track_caller]
    pub fn drain(&mut self, range: impl RangeBounds<usize>) -> alloc::vec::IntoIter<Taken<'z, T, D>> {
        self.take_range(resolve(range, self.len())).into_iter()
    }

    /// Moves the elements from `index` on into a vector of their own.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<zonal::Vec<u8>>>::new([[1, 2, 3]]);
    /// zone.edit(|z| {
    ///     let tail = z[0].split_off(1);
    ///     z.push(tail);
    /// });
    /// assert!(zone[0] == [1] && zone[1] == [2, 3]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `index` is past the end.
    #[track_caller]
    pub fn split_off(&mut self, index: usize) -> Own<'z, Vec<T, D>, D> {
        or_panic(self.try_split_off(index))
    }

    /// Moves all elements of `other` to the end of this vector. `other` comes from [`take`](Self::take) or
    /// [`split_off`](Self::split_off).
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<zonal::Vec<u8>>>::new([[1], [2]]);
    /// zone.edit(|z| {
    ///     let mut second = z.remove(1);
    ///     z[0].append(&mut second);
    /// });
    /// assert_eq!(zone[0], [1, 2]);
    /// ```
    #[track_caller]
    pub fn append(&mut self, other: &mut Own<'z, Vec<T, D>, D>) {
        or_panic(self.try_append(other));
    }

    /// Removes every element. The capacity is kept.
    #[inline]
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Moves the whole vector out, leaving an empty one.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<zonal::Vec<u8>>>::new([[1, 2]]);
    /// zone.edit(|z| {
    ///     let numbers = z[0].take();
    ///     z.push(numbers);
    /// });
    /// assert!(zone[0].is_empty() && zone[1] == [1, 2]);
    /// ```
    #[inline]
    pub fn take(&mut self) -> Own<'z, Vec<T, D>, D> {
        self.replace(Empty)
    }

    /// Appends each element.
    #[inline]
    #[track_caller]
    pub fn extend(&mut self, elements: impl IntoIterator<Item: Place<'z, T, D>>) {
        or_panic(self.try_extend(elements));
    }

    /// Appends a copy of each element. Numbers are copied in bulk.
    #[inline]
    #[track_caller]
    pub fn extend_from_slice<S>(&mut self, elements: &[S])
    where
        T: CopyFrom<'z, S, D>,
    {
        or_panic(self.try_extend_from_slice(elements));
    }

    /// Like [`resize`](Self::resize), but returns an error instead of panicking.
    pub fn try_resize(
        &mut self,
        len: usize,
        element: impl Place<'z, T, D> + Clone,
    ) -> Result<(), PlaceError> {
        self.truncate(len);
        self.try_extend(repeat_n(element, len - self.len()))
    }

    /// Changes the length to `len`, by truncating the vector or by appending copies of `element`.
    #[track_caller]
    pub fn resize(&mut self, len: usize, element: impl Place<'z, T, D> + Clone) {
        or_panic(self.try_resize(len, element));
    }

    /// The first element, open for editing.
    #[inline]
    pub fn first_mut(&mut self) -> Option<&mut Edit<'z, T, D>> {
        self.get_mut(0)
    }

    /// The last element, open for editing.
    #[inline]
    pub fn last_mut(&mut self) -> Option<&mut Edit<'z, T, D>> {
        self.get_mut(self.len().checked_sub(1)?)
    }

    /// The elements as a plain mutable slice, with all of std's methods. They must be `Copy`.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<u8>>::new([1, 2, 3, 4]);
    /// zone.edit(|z| z.as_mut_slice().chunks_mut(2).for_each(|pair| pair.reverse()));
    /// assert_eq!(*zone, [2, 1, 4, 3]);
    /// ```
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T]
    where
        T: Copy,
    {
        self.pointer_free().expect("a `Copy` type holds no pointer")
    }

    /// Keeps the elements for which `keep` returns `true`, in order.
    #[inline]
    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        let marks = collect_scratch(self.iter().map(keep));
        self.retain_marked(&marks);
    }

    /// Edits each element, and keeps those for which `keep` returns `true`.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<u32>>::new([1, 2, 3]);
    /// zone.edit(|z| {
    ///     z.retain_mut(|lives| {
    ///         *lives -= 1;
    ///         *lives > 0
    ///     })
    /// });
    /// assert_eq!(*zone, [1, 2]);
    /// ```
    pub fn retain_mut(&mut self, mut keep: impl FnMut(&mut Edit<'z, T, D>) -> bool) {
        let (mut marks, mut index) = (collect_scratch(repeat_n(true, self.len())), 0);
        self.for_each_mut(|element| {
            marks[index] = keep(element);
            index += 1;
        });
        self.retain_marked(&marks);
    }

    /// Removes each element that equals the one before it.
    pub fn dedup(&mut self)
    where
        T: PartialEq,
    {
        self.dedup_by(T::eq);
    }

    /// Removes each element whose key equals that of the one before it.
    pub fn dedup_by_key<K: PartialEq>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.dedup_by(|a, b| key(a) == key(b));
    }

    /// Removes consecutive duplicates. `same` is given each element and the last one that was kept.
    pub fn dedup_by(&mut self, mut same: impl FnMut(&T, &T) -> bool) {
        let Some((mut last, rest)) = self.split_first() else { return };
        let mut marks = collect_scratch(repeat_n(true, self.len()));
        for (element, is_kept) in rest.iter().zip(&mut marks[1..]) {
            if same(element, last) {
                *is_kept = false;
            } else {
                last = element;
            }
        }
        self.retain_marked(&marks);
    }
}
