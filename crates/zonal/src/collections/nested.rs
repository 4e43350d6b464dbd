//! The methods and traits of [`Nested`].

use core::fmt;
use core::ops::Deref;

use crate::error::or_panic;
use crate::format::{Checksum, Header, seal};
use crate::{
    Discipline, Editor, Error, Image, Mut, Nested, Place, PlaceError, Placed, Region, Root, Slot, Viewable,
    Zone, debug,
};

impl<C: Root<Discipline: Region>, D: Discipline> Nested<C, D> {
    /// Like [`to_bytes`](Self::to_bytes), but returns an error instead of panicking.
    pub fn try_to_bytes(&self) -> Result<Image, PlaceError> {
        let header = Header::read(self.unsealed()).expect("a child is a valid image");
        let (mut image, body) = (Image::new(), header.body());
        image.set_to(&self.unsealed()[..body.start], &self.unsealed()[body.clone()])?;
        image.complete(Header { len: body.end as u64, ..header })?;
        seal(&mut image);
        Ok(image)
    }

    /// The child as an image of its own.
    ///
    /// ```
    /// use zonal::{Nested, Zone};
    ///
    /// let child = Zone::<zonal::String>::new("a zone of its own");
    /// let parent = Zone::<Nested<zonal::String>>::new(&child);
    /// assert_eq!(Nested::to_bytes(&parent), child.to_bytes());
    /// ```
    #[track_caller]
    pub fn to_bytes(&self) -> Image {
        or_panic(self.try_to_bytes())
    }

    /// The child as a zone of its own.
    ///
    /// ```
    /// use zonal::{Nested, Zone};
    ///
    /// let parent = Zone::<zonal::Vec<Nested<u32>>>::new([Zone::<u32>::new(1)]);
    /// let mut child = parent[0].to_zone()?;
    /// child.edit(|z| z.set(2));
    /// assert_eq!((*parent[0], *child), (1, 2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn to_zone(&self) -> Result<Zone<C>, Error> {
        Zone::from_memory(Image::copy_of(self.unsealed())?.into(), C::Discipline::context()?, Checksum::Skip)
    }
}

impl<C: Root<Discipline: Region>, D: Discipline> Mut<'_, Nested<C, D>, D> {
    /// Edits the child, and returns what the closure returns. If that is `Err`, or the closure panics, or the
    /// parent has no room for the result, the child stays as it was. The child is copied out and back, so this
    /// takes time in proportion to its size.
    ///
    /// ```
    /// use zonal::{Nested, Zone};
    ///
    /// let mut parent = Zone::<Nested<[u32; 2]>>::new(Zone::<[u32; 2]>::new([10, 0]));
    /// let moved: Result<(), Box<dyn std::error::Error>> = parent.edit(|z| {
    ///     z.edit(|accounts| {
    ///         accounts[1] += 25;
    ///         accounts[0] = accounts[0].checked_sub(25).ok_or("not enough money")?;
    ///         Ok(())
    ///     })
    /// });
    /// assert!(moved.is_err() && **parent == [10, 0]);
    /// ```
    ///
    /// # Errors
    ///
    /// The closure's own, or an [`Error`] if memory runs out, the parent is full, or a `validate` hook refuses the
    /// result.
    pub fn edit<R, E: From<Error>>(
        &mut self,
        edit: impl for<'c> FnOnce(&mut Editor<'c, C>) -> Result<R, E>,
    ) -> Result<R, E> {
        let mut child = CheckedOut { copy: self.to_zone()?, original: self };
        let outcome = child.copy.edit(edit)?;
        child.original.store(&child.copy)?;
        Ok(outcome)
    }
}

/// A child, and the copy of it that is being edited.
struct CheckedOut<'a, 'z, C: Root<Discipline: Region>, D: Discipline> {
    original: &'a mut Mut<'z, Nested<C, D>, D>,
    copy: Zone<C>,
}

/// A link may have left an edit that then failed. It must never come to mean another object.
impl<C: Root<Discipline: Region>, D: Discipline> Drop for CheckedOut<'_, '_, C, D> {
    fn drop(&mut self) {
        self.original.spend_export_numbers(&self.copy);
    }
}

impl<C: Root<Discipline: Viewable>, D: Discipline> Deref for Nested<C, D> {
    type Target = C;

    #[inline]
    fn deref(&self) -> &C {
        self.in_place().expect("a viewable discipline does not number its objects")
    }
}

impl<'z, C: Root<Discipline: Region>, D: Discipline> Place<'z, Nested<C, D>, D> for Zone<C> {
    fn place<'s>(self, slot: Slot<'s, 'z, Nested<C, D>, D>) -> Placed<'s> {
        slot.put(&self)
    }
}

impl<C: Root<Discipline: Region> + fmt::Debug, D: Discipline> fmt::Debug for Nested<C, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.in_place() {
            Some(root) => debug::nested(f, |f| f.debug_tuple("Nested").field(root).finish()),
            None => write!(f, "Nested(a {} zone of {} bytes)", C::Discipline::NAME, self.unsealed().len()),
        }
    }
}

/// Compares the roots. Children that cannot be read in place are opened, which panics if there is no memory.
impl<C: Root<Discipline: Region> + PartialEq, D: Discipline> PartialEq for Nested<C, D> {
    fn eq(&self, other: &Self) -> bool {
        let open = |nested: &Self| nested.to_zone().unwrap_or_else(|error| panic!("{error}"));
        self.in_place().zip(other.in_place()).map_or_else(|| open(self) == open(other), |(a, b)| a == b)
    }
}

impl<C: Root<Discipline: Region> + Eq, D: Discipline> Eq for Nested<C, D> {}
