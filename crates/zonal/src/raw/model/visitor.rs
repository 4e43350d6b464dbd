//! The one walk over zoned data. Moving, copying, validating, marking and freeing are its visitors.

use alloc::vec::Vec;

use crate::PlaceError;
use crate::raw::{Discipline, Region, Root, Zoned};

/// A type's own check of its invariants, run on each value once a whole image is known to be sound.
pub type Hook<T> = fn(&T) -> Result<(), alloc::string::String>;

/// Receives the parts of a value from [`Zoned::walk`].
///
/// A `slot` holds one word. Its `tag` is an even number that was added, wrapping, to the lowered pointer, and does
/// not make it zero. It is 0 for every type of this crate, and lets a dynamic value say what it points at, in bits
/// that its discipline leaves unused.
///
/// Each method requires what `walk` requires, and that the part is what the method says.
///
/// A method that returns `Err` stops the walk, which then returns that error.
#[expect(clippy::missing_safety_doc, reason = "stated once, above")]
pub trait Visitor<D: Discipline>: Sized {
    /// Why a walk ends early.
    type Stop;

    /// Whether the bytes are untrusted. Only then are the checking methods called.
    const VALIDATES: bool = false;

    /// Whether it needs [`padding`](Self::padding).
    const CLEARS_PADDING: bool = false;

    /// The word of a [`String`](crate::String).
    unsafe fn text(&mut self, slot: *mut u8, tag: u64) -> Result<(), Self::Stop>;

    /// The word of a [`Vec<T>`](crate::Vec).
    unsafe fn list<T: Zoned<D>>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Self::Stop>;

    /// The word of a [`Box<T>`](crate::Box).
    unsafe fn boxed<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Self::Stop>;

    /// The word of a [`Ref<T>`](crate::Ref).
    unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Self::Stop>
    where
        D: Region;

    /// The word of a `Ref<T>` that does not keep its object alive, and that becomes zero when the object dies. It
    /// is not zero now. To all but a collector and a copy of the whole zone, it is like any other `Ref`.
    #[inline(always)]
    unsafe fn weak<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8) -> Result<(), Self::Stop>
    where
        D: Region,
    {
        // SAFETY: a weak reference that is not zero has the word of a `Ref`, with no tag.
        unsafe { self.shared::<T>(slot, 0) }
    }

    /// The word of a [`Nested<C>`](crate::Nested). To all but a validator it is a vector of bytes.
    #[inline(always)]
    unsafe fn nested<C: Root<Discipline: Region>>(&mut self, slot: *mut u8) -> Result<(), Self::Stop> {
        // SAFETY: a nested zone is a transparent wrapper of a vector of bytes.
        unsafe { self.list::<u8>(slot, 0) }
    }

    /// The value being walked stands for a *host value*, which the zone's context keeps outside its blocks. So it can
    /// be part of no image. Its type sets [`Zoned::POINTERS`], so that it is walked.
    #[inline(always)]
    fn host(&mut self) -> Result<(), Self::Stop> {
        Ok(())
    }

    /// Bytes that mean nothing, and may be uninitialized.
    #[inline(always)]
    unsafe fn padding(&mut self, _at: *mut u8, _len: usize) {}

    /// The bytes at `at` are invalid; `what` says how, as in "a bool that is neither 0 nor 1".
    fn reject(&mut self, _at: *mut u8, what: &'static str) -> Self::Stop {
        unreachable!("a live zone holds {what}")
    }

    /// The value at `at`, whose parts have just been reported, has invariants of its own. If safe code can break them,
    /// the type's `describe` calls [`has_user_hook`](crate::schema::Describer::has_user_hook).
    #[inline(always)]
    unsafe fn hook<T: Zoned<D> + ?Sized>(&mut self, _at: *mut u8, _hook: Hook<T>) -> Result<(), Self::Stop> {
        Ok(())
    }
}

/// Whether walking a `T` would tell `V` anything.
pub(crate) const fn concerns<T: Zoned<D> + ?Sized, D: Discipline, V: Visitor<D>>() -> bool {
    T::POINTERS || (V::VALIDATES && T::CHECKED) || (V::CLEARS_PADDING && T::PADDED)
}

/// Walks `len` consecutive values.
///
/// # Errors
///
/// If the visitor stops the walk.
///
/// # Safety
///
/// As for [`Zoned::walk`], for each.
#[inline(always)]
pub unsafe fn walk_elements<T: Zoned<D>, D: Discipline, V: Visitor<D>>(
    first: *mut u8,
    len: usize,
    visitor: &mut V,
) -> Result<(), V::Stop> {
    if const { concerns::<T, D, V>() } {
        for index in 0..len {
            // SAFETY: `index < len`, so this is one of the values that the caller vouches for.
            unsafe { T::walk(first.add(index * size_of::<T>()), visitor)? };
        }
    }
    Ok(())
}

/// How many blocks deep a walk recurses before it sets work aside. The order of an image depends on it.
pub(crate) const RECURSION_LIMIT: u32 = 32;

/// Bounds the recursion of a walk: the depth so far, and the work set aside.
pub(crate) struct Descent<Task> {
    depth: u32,
    deferred: Vec<Task>,
}

impl<Task> Descent<Task> {
    #[inline(always)]
    pub(crate) fn new() -> Descent<Task> {
        Descent { depth: 0, deferred: Vec::new() }
    }

    /// Goes one level down, if the limit allows. A caller that gets `true` calls [`leave`](Self::leave).
    #[inline(always)]
    pub(crate) fn enter(&mut self) -> bool {
        let allowed = self.depth < RECURSION_LIMIT;
        self.depth += u32::from(allowed);
        allowed
    }

    #[inline(always)]
    pub(crate) fn leave(&mut self) {
        self.depth -= 1;
    }

    #[inline]
    pub(crate) fn defer(&mut self, task: Task) -> Result<(), PlaceError> {
        try_push(&mut self.deferred, task)
    }

    #[inline(always)]
    pub(crate) fn has_deferred(&self) -> bool {
        !self.deferred.is_empty()
    }

    /// The task that was set aside last.
    #[inline(always)]
    pub(crate) fn resume(&mut self) -> Option<Task> {
        self.deferred.pop()
    }
}

/// Pushes to one of std's vectors. Unlike `push`, it does not abort when memory runs out.
///
/// ```
/// let mut list = vec![1];
/// zonal::raw::try_push(&mut list, 2)?;
/// assert_eq!(list, [1, 2]);
/// # Ok::<(), zonal::PlaceError>(())
/// ```
///
/// # Errors
///
/// If memory runs out.
#[inline(always)]
pub fn try_push<T>(list: &mut Vec<T>, item: T) -> Result<(), PlaceError> {
    list.try_reserve(1)?;
    list.push(item);
    Ok(())
}

/// Collects into one of std's vectors. Unlike `collect`, it does not abort when memory runs out.
///
/// ```
/// assert_eq!(zonal::raw::try_collect(1..=3)?, [1, 2, 3]);
/// # Ok::<(), zonal::PlaceError>(())
/// ```
///
/// # Errors
///
/// If memory runs out.
pub fn try_collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>, PlaceError> {
    let (mut items, mut list) = (items.into_iter().fuse(), Vec::new());
    list.try_reserve_exact(items.size_hint().0)?;
    // In bulk, which is faster, for as long as there is room.
    list.extend(items.by_ref().take(list.capacity()));
    items.try_for_each(|item| try_push(&mut list, item)).map(|()| list)
}
