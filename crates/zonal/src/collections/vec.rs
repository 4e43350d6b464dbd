//! The methods and traits of [`Vec`].

use alloc::vec::Vec as StdVec;
use core::cmp::Ordering;
use core::fmt;
use core::ops::{Deref, RangeBounds};

use super::{as_target, heap_value, index_by_position, resolve};
use crate::error::or_panic;
use crate::raw::{Access, CopyFrom};
use crate::{
    Discipline, Edit, Empty, Heap, InScope, Items, Mut, Own, Place, PlaceError, Placed, Slot, Taken, Vec,
    Zoned, debug,
};

index_by_position!([] Vec<T, D>);

impl<'z, T: Zoned<D>, D: Discipline> Mut<'z, Vec<T, D>, D> {
    /// Makes room for `additional` more elements.
    #[inline]
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) {
        or_panic(self.try_reserve(additional));
    }

    /// Appends an element.
    #[inline(always)]
    #[track_caller]
    pub fn push(&mut self, element: impl Place<'z, T, D>) {
        or_panic(self.try_push(element));
    }

    /// Removes the last element.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Taken<'z, T, D>> {
        self.remove_own(self.len().checked_sub(1)?).map(T::Access::taken)
    }

    /// Like [`insert`](Self::insert), but a failure to place the element is an error.
    #[inline]
    #[track_caller]
    pub fn try_insert(&mut self, index: usize, element: impl Place<'z, T, D>) -> Result<(), PlaceError> {
        assert!(index <= self.len(), "cannot insert at {index} in a vector of {}", self.len());
        self.try_push(element).map(|()| self.move_last_to(index))
    }

    /// Inserts an element at `index`, moving up those behind it.
    ///
    /// # Panics
    ///
    /// If `index` is past the end.
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, index: usize, element: impl Place<'z, T, D>) {
        or_panic(self.try_insert(index, element));
    }

    /// Removes the element at `index`, moving down those behind it.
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
        let last = self.len().saturating_sub(1);
        self.swap(index, last);
        self.remove(last)
    }

    /// Removes the elements in `range`, and returns them.
    ///
    /// # Panics
    ///
    /// If the range is not within the vector.
    #[track_caller]
    pub fn drain(&mut self, range: impl RangeBounds<usize>) -> alloc::vec::IntoIter<Taken<'z, T, D>> {
        let range = resolve(range, self.len());
        let mut taken = StdVec::with_capacity(self.as_slice()[range.clone()].len());
        self.reverse_from(range.end);
        self.reverse_from(range.start);
        taken.extend(range.clone().map_while(|_| self.pop()));
        taken.into_iter()
    }

    /// Like [`split_off`](Self::split_off), but a lack of room is an error and leaves the vector as it was.
    #[track_caller]
    pub fn try_split_off(&mut self, index: usize) -> Result<Own<'z, Vec<T, D>, D>, PlaceError> {
        assert!(index <= self.len(), "cannot split at {index} a vector of {}", self.len());
        let mut rest = self.scope().try_own::<Vec<T, D>>(Empty)?;
        rest.try_open(self)?.try_reserve(self.len() - index)?;
        self.reverse_from(index);
        for _ in index..self.len() {
            let element = self.remove(self.len() - 1);
            rest.open(self).push(element);
        }
        Ok(rest)
    }

    /// Moves the elements from `index` on into a vector of their own.
    ///
    /// # Panics
    ///
    /// If `index` is past the end.
    #[track_caller]
    pub fn split_off(&mut self, index: usize) -> Own<'z, Vec<T, D>, D> {
        or_panic(self.try_split_off(index))
    }

    /// Like [`append`](Self::append), but a failure is an error and leaves both vectors as they were.
    pub fn try_append(&mut self, other: &mut Own<'z, Vec<T, D>, D>) -> Result<(), PlaceError> {
        let additional = other.try_open(self)?.len();
        self.try_reserve(additional)?;
        other.open(self).reverse();
        while let Some(element) = other.open(self).pop() {
            self.push(element);
        }
        Ok(())
    }

    /// Moves to the end all elements of `other`, which comes from [`take`](Self::take) or
    /// [`split_off`](Self::split_off).
    #[track_caller]
    pub fn append(&mut self, other: &mut Own<'z, Vec<T, D>, D>) {
        or_panic(self.try_append(other));
    }

    /// Removes every element. The room is kept.
    #[inline]
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Moves the whole vector out, leaving an empty one.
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

    /// Appends a copy of each element; numbers are copied as one run of bytes.
    #[inline]
    #[track_caller]
    pub fn extend_from_slice<S>(&mut self, elements: &[S])
    where
        T: CopyFrom<'z, S, D>,
    {
        or_panic(self.try_extend_from_slice(elements));
    }

    /// Like [`resize`](Self::resize), but a failure is an error.
    pub fn try_resize(
        &mut self,
        len: usize,
        element: impl Place<'z, T, D> + Clone,
    ) -> Result<(), PlaceError> {
        self.truncate(len);
        self.try_extend(core::iter::repeat_n(element, len - self.len()))
    }

    /// Truncates the vector to `len`, or fills it up to that with `element`.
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

    /// `Copy` elements as a plain slice, with all of std's methods.
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T]
    where
        T: Copy,
    {
        self.pointer_free().expect("a `Copy` type holds no pointer")
    }

    /// Keeps the elements that `keep` accepts, in order.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        let Some(elements) = self.pointer_free() else {
            let kept: StdVec<bool> = self.iter().map(keep).collect();
            return self.retain_marked(&kept);
        };
        let len = move_to_front(elements, |_, element| keep(element));
        self.truncate(len);
    }

    /// Edits each element, and keeps those that `keep` accepts.
    pub fn retain_mut(&mut self, mut keep: impl FnMut(&mut Edit<'z, T, D>) -> bool) {
        let kept: StdVec<bool> = (0..self.len()).map(|index| keep(&mut self[index])).collect();
        self.retain_marked(&kept);
    }

    /// Callbacks decide first and elements move afterwards, so that none sees the vector half changed.
    pub(super) fn retain_marked(&mut self, kept: &[bool]) {
        let mut len = 0;
        if let Some(elements) = self.pointer_free() {
            len = move_to_front(elements, |index, _| kept[index]);
        } else {
            for index in (0..kept.len()).filter(|&index| kept[index]) {
                self.swap(len, index);
                len += 1;
            }
        }
        self.truncate(len);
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

    /// Removes each element for which `same` holds with the last one kept.
    pub fn dedup_by(&mut self, mut same: impl FnMut(&T, &T) -> bool) {
        let mut last = None;
        let kept: StdVec<bool> = (self.iter())
            .map(|element| {
                !last.is_some_and(|last| same(element, last)) && {
                    last = Some(element);
                    true
                }
            })
            .collect();
        self.retain_marked(&kept);
    }

    /// Reverses the order of the elements.
    pub fn reverse(&mut self) {
        self.reverse_from(0);
    }

    fn reverse_from(&mut self, start: usize) {
        if let Some(elements) = self.pointer_free() {
            return elements[start..].reverse();
        }
        let len = self.len();
        for offset in 0..(len - start) / 2 {
            self.swap(start + offset, len - 1 - offset);
        }
    }

    /// Sorts the elements, keeping the order of equal ones.
    pub fn sort(&mut self)
    where
        T: Ord,
    {
        self.sort_by(T::cmp);
    }

    /// Sorts the elements by a key, keeping the order of equal ones.
    pub fn sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.sort_by(|a, b| key(a).cmp(&key(b)));
    }

    /// Sorts the elements with a comparison, keeping the order of equal ones.
    pub fn sort_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        match self.pointer_free() {
            Some(elements) => elements.sort_by(compare),
            None => self.reorder(|elements| elements.sort_by(|a, b| compare(a, b))),
        }
    }

    /// Sorts the elements, in any order of equal ones.
    pub fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.sort_unstable_by(T::cmp);
    }

    /// Sorts the elements by a key, in any order of equal ones.
    pub fn sort_unstable_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.sort_unstable_by(|a, b| key(a).cmp(&key(b)));
    }

    /// Sorts the elements with a comparison, in any order of equal ones.
    pub fn sort_unstable_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        match self.pointer_free() {
            Some(elements) => elements.sort_unstable_by(compare),
            None => self.reorder(|elements| elements.sort_unstable_by(|a, b| compare(a, b))),
        }
    }

    /// Lets `arrange` order references to the elements, then moves the elements to match, cycle by cycle.
    fn reorder(&mut self, arrange: impl FnOnce(&mut [&T])) {
        let mut arranged: StdVec<&T> = self.iter().collect();
        arrange(&mut arranged);
        let first = self.as_ptr().addr();
        let position = |element: &T| (core::ptr::from_ref(element).addr() - first) / size_of::<T>();
        let mut sources: StdVec<usize> = arranged.into_iter().map(position).collect();
        for start in 0..sources.len() {
            let mut hole = start;
            loop {
                let source = core::mem::replace(&mut sources[hole], hole);
                if source == start {
                    break;
                }
                self.swap(hole, source);
                hole = source;
            }
        }
    }
}

/// Swaps the elements that `keep` accepts to the front, in order, and counts them. Elements without pointers
/// cannot reach their vector, so here a callback may run between the moves.
#[inline]
fn move_to_front<T>(elements: &mut [T], mut keep: impl FnMut(usize, &T) -> bool) -> usize {
    let mut len = 0;
    for index in 0..elements.len() {
        let is_kept = keep(index, &elements[index]);
        elements.swap(if is_kept { len } else { index }, index);
        len += usize::from(is_kept);
    }
    len
}

/// Appends. A full zone is an error of the kind `OutOfMemory`.
#[cfg(feature = "std")]
impl<D: Discipline> std::io::Write for Mut<'_, Vec<u8, D>, D> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let appended = self.try_extend_from_slice(bytes);
        appended
            .map(|()| bytes.len())
            .map_err(|error| std::io::Error::new(std::io::ErrorKind::OutOfMemory, error))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl<T: Zoned<D>, D: Discipline> Deref for Vec<T, D> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<'a, T: Zoned<D>, D: Discipline> IntoIterator for &'a Vec<T, D> {
    type Item = &'a T;
    type IntoIter = core::slice::Iter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: Zoned<D> + fmt::Debug, D: Discipline> fmt::Debug for Vec<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug::nested(f, |f| self.as_slice().fmt(f))
    }
}

as_target!([T: Zoned<D>, D: Discipline] Vec<T, D>, [T]);

/// `==` with std's sequences, from both sides.
macro_rules! equal_to {
    ($([$($generics:tt)*] $other:ty;)*) => {$(
        impl<T: Zoned<D> + PartialEq<U>, U, D: Discipline, $($generics)*> PartialEq<$other> for Vec<T, D> {
            #[inline]
            fn eq(&self, other: &$other) -> bool {
                self[..] == other[..]
            }
        }

        impl<T: Zoned<D>, U: PartialEq<T>, D: Discipline, $($generics)*> PartialEq<Vec<T, D>> for $other {
            #[inline]
            fn eq(&self, other: &Vec<T, D>) -> bool {
                self[..] == other[..]
            }
        }
    )*};
}

equal_to! {
    [] [U];
    [] &[U];
    [const N: usize] [U; N];
    [const N: usize] &[U; N];
    [] StdVec<U>;
}

impl<T: Zoned<D> + PartialEq<U>, U: Zoned<E>, D: Discipline, E: Discipline> PartialEq<Vec<U, E>>
    for Vec<T, D>
{
    #[inline]
    fn eq(&self, other: &Vec<U, E>) -> bool {
        self[..] == other[..]
    }
}

impl<'z, T: Zoned<D>, D: Discipline> Place<'z, Vec<T, D>, D> for Empty {
    #[inline(always)]
    fn place<'s>(self, slot: Slot<'s, 'z, Vec<T, D>, D>) -> Placed<'s> {
        slot.put(Items(core::iter::empty::<Own<'z, T, D>>()))
    }
}

heap_value!([T: Zoned<Heap>] Vec<T, Heap>, Default);

impl<T: Zoned<Heap>, P: for<'z> Place<'z, T, Heap>> FromIterator<P> for Vec<T, Heap> {
    fn from_iter<I: IntoIterator<Item = P>>(elements: I) -> Self {
        Heap::build(Items(elements))
    }
}
