//! The calls of [`Zone`] that are written in terms of its few unsafe ones.

use core::fmt;

use crate::error::or_panic;
use crate::raw::{Context, Export};
use crate::{Discipline, Image, Place, PlaceError, Placed, Region, Root, Slot, Zone};

impl<T: Root> Zone<T> {
    /// Makes a zone whose root is built from a [`Place`], which is a description of the value.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let zone = Zone::<zonal::Vec<zonal::String>>::new(["red", "green"]);
    /// assert_eq!(zone[1], "green");
    /// ```
    #[inline]
    #[track_caller]
    pub fn new(root: impl for<'z> Place<'z, T, T::Discipline>) -> Zone<T> {
        or_panic(Zone::try_new(root))
    }

    /// Like [`new`](Self::new), but returns an error instead of panicking.
    ///
    /// It fails if memory runs out, or if the place copies a [`Ref`](crate::Ref) that belongs to another zone.
    ///
    /// ```
    /// use zonal::{Import, PlaceError, Ref, Zone};
    ///
    /// let graph = Zone::<Ref<u32>>::build(|root| {
    ///     let number = root.scope().add(7);
    ///     root.put(number)
    /// });
    /// assert_eq!(Zone::<Ref<u32>>::try_new(&*graph).err(), Some(PlaceError::ForeignRef));
    /// assert_eq!(**Zone::<Ref<u32>>::try_new(Import(&*graph))?, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn try_new(root: impl for<'z> Place<'z, T, T::Discipline>) -> Result<Zone<T>, PlaceError> {
        Zone::try_new_in(T::Discipline::context()?, root)
    }

    /// Like [`new`](Self::new), with an allocator that the caller has set up, such as an [`Arena`](crate::Arena).
    ///
    /// ```
    /// use zonal::{Arena, Zone};
    ///
    /// let zone = Zone::<zonal::Vec<u32>>::new_in(Arena::with_capacity(1 << 20), 0..1000);
    /// assert_eq!(zone.len(), 1000);
    /// ```
    #[inline]
    #[track_caller]
    pub fn new_in(context: Context<T>, root: impl for<'z> Place<'z, T, T::Discipline>) -> Zone<T> {
        or_panic(Zone::try_new_in(context, root))
    }

    /// Like [`new_in`](Self::new_in), but returns an error instead of panicking.
    ///
    /// ```
    /// use zonal::{Arena, PlaceError, Zone};
    ///
    /// let too_large = Zone::<zonal::Vec<u32>>::try_new_in(Arena::new().with_limit(100), 0..1000);
    /// assert_eq!(too_large.err(), Some(PlaceError::Full));
    /// ```
    #[inline]
    pub fn try_new_in(
        context: Context<T>,
        root: impl for<'z> Place<'z, T, T::Discipline>,
    ) -> Result<Zone<T>, PlaceError> {
        Zone::try_build_in(context, |slot| slot.put(root))
    }

    /// Makes a zone whose root is built by a closure, which can add shared objects first.
    ///
    /// ```
    /// use zonal::{Ref, Zone};
    ///
    /// let zone = Zone::<[Ref<zonal::String>; 2]>::build(|root| {
    ///     let word = root.scope().add("twice");
    ///     root.put([word, word])
    /// });
    /// assert!(Ref::ptr_eq(&zone[0], &zone[1]));
    /// ```
    #[inline]
    #[track_caller]
    pub fn build(root: impl for<'s, 'z> FnOnce(Slot<'s, 'z, T, T::Discipline>) -> Placed<'s>) -> Zone<T> {
        or_panic(T::Discipline::context().and_then(|context| Zone::try_build_in(context, root)))
    }
}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// The number of bytes that the zone has allocated, including garbage that edits have left behind.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<u64>>::new(0..1000);
    /// zone.edit(|z| z.clear());
    /// assert!(zone.used_bytes() > 8000);
    /// ```
    pub fn used_bytes(&self) -> usize {
        T::Discipline::used(self.context())
    }

    /// The number of bytes that the root and the exports still reach, as an image would hold them. Counting them
    /// costs as much as compacting.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<u64>>::new(0..1000);
    /// zone.edit(|z| z.clear());
    /// assert_eq!(zone.live_bytes(), 8); // only the root's word
    /// ```
    #[track_caller]
    pub fn live_bytes(&self) -> usize {
        let mut body = Image::new();
        let counts = or_panic(self.pack_after(&[], &mut body, None));
        body.len() - counts.exports * size_of::<Export>()
    }

    /// Frees the garbage that edits have left behind. It copies all that the root reaches into one new allocation,
    /// keeping sharing and cycles, and frees the rest.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::String>::new("a long text ".repeat(100));
    /// zone.edit(|z| z.set("short"));
    /// assert!(zone.used_bytes() > 1200);
    /// zone.compact();
    /// assert_eq!(zone.used_bytes(), zone.live_bytes());
    /// ```
    ///
    /// See [Freeing and limiting memory](crate::manual::memory#freeing-and-limiting-memory) in the manual.
    #[track_caller]
    pub fn compact(&mut self) {
        or_panic(self.try_compact());
    }
}

impl<T: Root<Discipline: Region>> Clone for Zone<T> {
    #[track_caller]
    fn clone(&self) -> Zone<T> {
        or_panic(self.try_clone())
    }
}

impl<T: Root + fmt::Debug> fmt::Debug for Zone<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: Root + PartialEq> PartialEq for Zone<T> {
    fn eq(&self, other: &Zone<T>) -> bool {
        T::eq(self, other)
    }
}

impl<T: Root + Eq> Eq for Zone<T> {}
