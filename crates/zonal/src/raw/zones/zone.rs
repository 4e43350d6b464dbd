//! A zone: its root, and the allocator that holds everything else.

use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr::NonNull;

use super::state::State;
use crate::format::Counts;
use crate::raw::{Discipline, Editor, Placed, Root, Slot};
use crate::{Error, PlaceError};

/// A region of memory that holds one value of type `T`, its *root*, and everything that the root points at. It
/// dereferences to the root.
///
/// The root's type decides the [`Discipline`]. [The guide](crate::manual::guide) shows how to build and edit a
/// zone, and [Images and files](crate::manual::images) how to save and open it.
///
/// ```
/// use zonal::{Zone, zoned};
///
/// #[zoned]
/// struct Playlist { name: zonal::String, seconds: zonal::Vec<u32> }
///
/// let mut zone = Zone::<Playlist>::new(NewPlaylist { name: "Morning", seconds: [185, 240] });
/// zone.edit(|z| z.seconds_mut().push(95));
///
/// let reopened = Zone::<Playlist>::from_bytes(&zone.to_bytes())?;
/// assert_eq!(reopened.seconds.iter().sum::<u32>(), 520);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Zone<T: Root> {
    /// Declared first, so that it is dropped while the allocator still exists.
    root: RootBlock<T>,
    pub(super) state: State<T::Discipline>,
    /// Present while the zone's bytes, from the root on, are still exactly the body of its image.
    pub(super) packed: Option<Packed<T>>,
    pub(crate) was_migrated: bool,
    #[cfg(feature = "std")]
    pub(crate) origin: crate::format::origin::Origin,
}

pub(super) struct Packed<T: Root> {
    pub(super) len: usize,
    pub(super) counts: Counts,
    /// Readies the zone for its first edit.
    pub(super) unpack: fn(&mut Zone<T>) -> Result<(), Error>,
}

/// A block that holds a valid `T`.
struct RootBlock<T: Root>(NonNull<u8>, PhantomData<T>);

// SAFETY: the block is owned like a `Box<T>`, and every zoned type is `Send` and `Sync`.
unsafe impl<T: Root> Send for RootBlock<T> {}
// SAFETY: every zoned type is `Sync`, and nothing is written through a shared reference to a zone.
unsafe impl<T: Root> Sync for RootBlock<T> {}

impl<T: Root> Drop for RootBlock<T> {
    fn drop(&mut self) {
        // SAFETY: the block is not used again. Both calls do nothing, except on the heap.
        unsafe {
            self.0.cast::<T>().drop_in_place();
            T::Discipline::free(self.0);
        }
    }
}

/// The allocator of a zone whose root is `T`.
///
/// ```
/// use zonal::{Arena, Zone};
///
/// let arena: zonal::raw::Context<zonal::String> = Arena::new().with_limit(4096);
/// assert_eq!(*Zone::<zonal::String>::new_in(arena, "text"), "text");
/// ```
pub type Context<T> = <<T as Root>::Discipline as Discipline>::Context;

impl<T: Root> Zone<T> {
    /// # Safety
    ///
    /// `root` is a block of the state's context that holds a valid `T`.
    pub(super) unsafe fn from_parts(root: NonNull<u8>, state: State<T::Discipline>) -> Zone<T> {
        Zone {
            root: RootBlock(root, PhantomData),
            state,
            packed: None,
            was_migrated: false,
            #[cfg(feature = "std")]
            origin: Default::default(),
        }
    }

    /// Points the zone at another root, forgetting the old one.
    ///
    /// # Safety
    ///
    /// As for [`from_parts`](Self::from_parts).
    pub(super) unsafe fn set_root(&mut self, root: NonNull<u8>) {
        self.root.0 = root;
    }

    /// Like [`build`](Self::build), but takes an allocator that the caller has set up, and returns an error instead
    /// of panicking.
    ///
    /// ```
    /// use zonal::{Arena, Ref, Zone};
    ///
    /// let zone = Zone::<Ref<u32>>::try_build_in(Arena::new().with_limit(4096), |root| {
    ///     let number = root.scope().try_add(7)?;
    ///     root.put(number)
    /// })?;
    /// assert_eq!(**zone, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn try_build_in(
        context: Context<T>,
        root: impl for<'s, 'z> FnOnce(Slot<'s, 'z, T, T::Discipline>) -> Placed<'s>,
    ) -> Result<Zone<T>, PlaceError> {
        let mut state = State::new(context);
        let block = state.build_root(root)?;
        // SAFETY: the root was just built in this state.
        Ok(unsafe { Zone::from_parts(block, state) })
    }

    /// Runs a closure that may change the zone, and returns what the closure returns.
    ///
    /// If the closure fails or panics, the zone is valid and keeps the changes made so far. Use
    /// [`transact`](Self::transact) to have them undone.
    ///
    /// ```
    /// use zonal::{Empty, Zone, zoned};
    ///
    /// #[zoned]
    /// struct Counter { hits: u64, pages: zonal::Vec<zonal::String> }
    ///
    /// let mut zone = Zone::<Counter>::new(NewCounter { hits: 0, pages: Empty });
    /// let pages = zone.edit(|z| {
    ///     z.hits += 1; // a number is a plain field
    ///     z.pages_mut().push("/about"); // any other field has a `_mut` method
    ///     z.pages.len()
    /// });
    /// assert_eq!((zone.hits, pages), (1, 1));
    /// ```
    ///
    /// See [Editing](crate::manual::guide#editing) in the guide.
    ///
    /// # Panics
    ///
    /// If this is the first edit of an opened or compacted zone, and there is no memory to list its exports.
    #[inline(always)]
    pub fn edit<R>(&mut self, edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> R) -> R {
        self.prepare_for_edit();
        // SAFETY: the zone is borrowed exclusively, and the closure accepts any brand.
        edit(&mut unsafe { Editor::new(self.root.0.as_ptr(), self.state.scope().for_edit()) })
    }

    #[inline(always)]
    pub(super) fn prepare_for_edit(&mut self) {
        if self.packed.is_some() {
            self.unpack();
        }
        self.state.in_order = false;
        // SAFETY: the root is a valid block of this context, and borrowing the zone shows that no handle exists.
        unsafe { T::Discipline::before_edit::<T>(&mut self.state.context, self.root.0) };
    }

    #[cold]
    fn unpack(&mut self) {
        if let Some(Packed { unpack, .. }) = self.packed {
            unpack(self).unwrap_or_else(|error| panic!("{error}"));
        }
        self.packed = None;
    }

    /// The root's address, for the crate that defines the discipline.
    #[inline(always)]
    pub fn root_block(&self) -> NonNull<u8> {
        self.root.0
    }

    /// The zone's allocator.
    #[inline]
    pub fn context(&self) -> &Context<T> {
        &self.state.context
    }

    /// The zone's allocator, for the crate that defines the discipline.
    ///
    /// # Safety
    ///
    /// Every block that the root reaches stays live and unchanged.
    #[inline]
    pub unsafe fn context_mut(&mut self) -> &mut Context<T> {
        &mut self.state.context
    }

    /// Makes this copy of `zone` count as opened from the same file.
    pub(super) fn with_origin_of(mut self, zone: &Zone<T>) -> Zone<T> {
        self.was_migrated = zone.was_migrated;
        #[cfg(feature = "std")]
        self.origin.clone_from(&zone.origin);
        self
    }

    pub(super) fn into_context(self) -> Context<T> {
        drop(self.root);
        self.state.context
    }
}

impl<T: Root> Deref for Zone<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the root is valid, and editing needs `&mut self`.
        unsafe { self.root.0.cast().as_ref() }
    }
}
