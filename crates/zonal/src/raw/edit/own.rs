//! A value between containers.

use core::fmt;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr;

use super::scope::{Brand, DETACHED};
use crate::PlaceError;
use crate::error::or_panic;
use crate::raw::{
    Discipline, InScope, Mut, Place, Placed, Root, Scope, Slot, Spot, Zoned, pointer, relocate,
};

/// A value that belongs to the zone but is not in any container, as returned by `pop`, `remove` and `take`.
///
/// Storing it somewhere moves it, without copying the data behind its pointers. It also lets you read one field
/// while you build another:
///
/// ```
/// use zonal::{Empty, Zone, zoned};
///
/// #[zoned]
/// struct Words { all: zonal::Vec<zonal::String>, long: zonal::Vec<zonal::String> }
///
/// let mut zone = Zone::<Words>::new(NewWords { all: ["a", "lengthy"], long: Empty });
/// zone.edit(|z| {
///     let mut long = z.long_mut().take();
///     for word in z.all.iter().filter(|word| word.len() > 3) {
///         long.open(z).push(word);
///     }
///     z.long_mut().set(long);
/// });
/// assert_eq!(zone.long, ["lengthy"]);
/// ```
pub struct Own<'z, T, D = <T as Root>::Discipline> {
    /// Its pointers are lowered as if it lay at `anchor`.
    value: T,
    anchor: usize,
    /// Whether the value has moved to a block at `anchor`, leaving `value` stale. Never so on the heap.
    in_block: bool,
    brand: Brand<'z, T, D>,
}

impl<'z, T: Zoned<D>, D: Discipline> Own<'z, T, D> {
    /// Moves the value out from `at`.
    ///
    /// # Safety
    ///
    /// `at` holds a valid `T` of the zone of `'z`, which is never used again.
    #[inline(always)]
    pub unsafe fn read(at: *const u8) -> Own<'z, T, D> {
        // SAFETY: `at` holds a valid `T` that is given up, and whose pointers are lowered for that address.
        unsafe { Own::from_parts(at.cast::<T>().read(), at.addr()) }
    }

    /// # Safety
    ///
    /// `value` belongs to the zone of `'z`, and its pointers are lowered for `anchor`.
    #[inline(always)]
    pub(crate) unsafe fn from_parts(value: T, anchor: usize) -> Own<'z, T, D> {
        Own { value, anchor, in_block: false, brand: PhantomData }
    }

    #[inline]
    pub(super) fn build(
        scope: &Scope<'z, D>,
        place: impl Place<'z, T, D>,
    ) -> Result<Own<'z, T, D>, PlaceError> {
        let mut aside = MaybeUninit::<T>::uninit();
        let home =
            if Self::NEEDS_BLOCK { scope.alloc(size_of::<T>())?.as_ptr() } else { aside.as_mut_ptr().cast() };
        // SAFETY: `home` is unused, has room for the value, and is within reach of the zone.
        let mut own = unsafe { scope.fill(Spot::at(home), place).map(|()| Own::read(home))? };
        own.in_block = Self::NEEDS_BLOCK;
        Ok(own)
    }

    /// The value, and the address for which its pointers are lowered.
    #[inline(always)]
    pub(crate) fn into_parts(self) -> (T, usize) {
        if Self::NEEDS_BLOCK && self.in_block {
            // SAFETY: the block holds the value, and this is its only owner.
            return (unsafe { pointer(self.anchor).cast::<T>().read() }, self.anchor);
        }
        (self.value, self.anchor)
    }

    /// Whether the value cannot be used on the stack, from where its pointers might not reach.
    const NEEDS_BLOCK: bool = T::POINTERS && D::REACH != u64::MAX;

    /// Like [`open`](Self::open), but returns an error instead of panicking. Only a discipline with short pointers
    /// allocates.
    #[inline]
    pub fn try_open<'a>(
        &'a mut self,
        zone: &'a (impl InScope<'z, D> + ?Sized),
    ) -> Result<&'a mut Mut<'z, T, D>, PlaceError> {
        let scope = zone.scope();
        if !self.in_block {
            let mut home = ptr::from_mut(&mut self.value).cast::<u8>();
            // SAFETY: a new block has room for the value, whose pointers are then lowered for where it is.
            unsafe {
                if Self::NEEDS_BLOCK {
                    let block = scope.alloc(size_of::<T>())?.as_ptr();
                    block.copy_from_nonoverlapping(home, size_of::<T>());
                    (home, self.in_block) = (block, true);
                }
                relocate::<T, D>(Spot::at(home), self.anchor, 1);
                scope.announce_new_address::<T>(Spot::at(home), 1);
            }
            self.anchor = home.expose_provenance();
        }
        // SAFETY: nothing else reaches the value, and the scope keeps all that it reaches from changing.
        Ok(unsafe { &mut *Mut::from_raw(self.anchor, scope.raw_address() | DETACHED) })
    }

    /// Opens the value for reading and editing. The zone can be read meanwhile, but not changed.
    ///
    /// ```
    /// use zonal::{Empty, Zone, zoned};
    ///
    /// #[zoned]
    /// struct Report { words: zonal::Vec<zonal::String>, text: zonal::String }
    ///
    /// let mut zone = Zone::<Report>::new(NewReport { words: ["all", "done"], text: Empty });
    /// zone.edit(|z| {
    ///     let mut text = z.text_mut().take();
    ///     for word in &z.words {
    ///         text.open(z).push_str(word);
    ///     }
    ///     z.text_mut().set(text);
    /// });
    /// assert_eq!(zone.text, "alldone");
    /// ```
    #[inline]
    #[track_caller]
    pub fn open<'a>(&'a mut self, zone: &'a (impl InScope<'z, D> + ?Sized)) -> &'a mut Mut<'z, T, D> {
        or_panic(self.try_open(zone))
    }

    /// Returns the plain value. This is for `Copy` types, which hold no pointers and so can leave the zone.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<u32>::new(1);
    /// assert_eq!(zone.edit(|z| z.replace(2).into_inner()), 1);
    /// ```
    #[inline(always)]
    pub fn into_inner(self) -> T
    where
        T: Copy,
    {
        self.value
    }
}

impl<'z, T: Zoned<D>, D: Discipline> Place<'z, T, D> for Own<'z, T, D> {
    #[inline(always)]
    fn place<'s>(self, slot: Slot<'s, 'z, T, D>) -> Placed<'s> {
        let (value, anchor) = self.into_parts();
        // SAFETY: the value belongs to this zone, and its pointers are lowered again for the slot.
        unsafe {
            slot.spot().at.cast::<T>().write(value);
            relocate::<T, D>(slot.spot(), anchor, 1);
            slot.ordered_scope().announce_new_address::<T>(slot.spot(), 1);
            Ok(slot.assume_filled())
        }
    }
}

impl<T, D> fmt::Debug for Own<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Own<{}>", core::any::type_name::<T>())
    }
}
