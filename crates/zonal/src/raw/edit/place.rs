//! Writing values into slots.

use core::marker::PhantomData;
use core::ptr::NonNull;

use crate::PlaceError;
use crate::raw::{Discipline, Relocatable, Scope, Spot, Zoned};

/// A description of a value, from which zonal builds a `T` inside a zone.
///
/// A zoned value cannot be built on the stack and then moved, because its pointers are relative to its own address.
/// So calls such as `Zone::new`, `push` and `set` take a place instead. [The guide](crate::manual::guide#building)
/// shows them in use.
///
/// | To build | Pass |
/// |---|---|
/// | any `T` | `&T` of any discipline (a deep copy), an [`Own`](crate::Own), [`Import`](crate::Import), [`with`] |
/// | number, `Copy` type | the value |
/// | `#[zoned]` struct or enum | `NewT { .. }` or `NewT::Variant(..)`, with a place for each field |
/// | [`String`](crate::String) | `&str`, std's `String`, `format_args!(..)`, [`Empty`] |
/// | [`Vec`](crate::Vec), set | arrays, slices, std's collections, iterators, [`Items`](crate::Items), [`places!`](crate::places), [`Empty`] |
/// | map | the same, of `(key, value)` pairs |
/// | option | `Some(place)`, any `Option` of a place, [`Empty`] |
/// | [`Box`](crate::Box) | [`Boxed(place)`](crate::Boxed) |
/// | [`Ref`](crate::Ref) | a [`Handle`](crate::Handle), a `&Ref` of the same zone; for a `Ref<str>`, also text |
///
/// Implement it to convert your own types:
///
/// ```
/// use zonal::{Place, Placed, Relocatable, Slot, Zone, zoned};
///
/// #[zoned]
/// enum Setting { Number(f64), Text(zonal::String) }
///
/// struct Parsed<'a>(&'a str);
///
/// impl<'z> Place<'z, Setting> for Parsed<'_> {
///     fn place<'s>(self, slot: Slot<'s, 'z, Setting>) -> Placed<'s> {
///         match self.0.parse::<f64>() {
///             Ok(number) => slot.put(NewSetting::Number(number)),
///             Err(_) => slot.put(NewSetting::Text(self.0)),
///         }
///     }
/// }
///
/// let zone = Zone::<zonal::Vec<Setting>>::new("1.5 auto".split(' ').map(Parsed));
/// assert!(matches!(&zone[1], Setting::Text(text) if text == "auto"));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be placed as a `{T}`",
    note = "a zoned struct is placed as `NewName {{ .. }}`, a box as `Boxed(..)`, any iterator as `Items(..)`, an empty container or option as `Empty`, and a copy as `&value`",
    note = "a `Ref` is placed as the handle that `add` returns, and a number only as its own type"
)]
pub trait Place<'z, T: ?Sized, D: Discipline = Relocatable> {
    /// If `T` ends in a `str` or a slice, the length that this place will give it.
    #[inline(always)]
    fn tail_len(&self) -> usize {
        0
    }

    /// Fills the slot.
    fn place<'s>(self, slot: Slot<'s, 'z, T, D>) -> Placed<'s>;
}

/// A [`Place`] for an empty container or option. Unlike `[]` or `None`, it needs no type annotation.
///
/// ```
/// use zonal::{Empty, Zone, zoned};
///
/// #[zoned]
/// struct Draft { title: Option<zonal::String>, tags: zonal::HashSet<zonal::String> }
///
/// let zone = Zone::<Draft>::new(NewDraft { title: Empty, tags: Empty });
/// assert!(zone.title.is_none() && zone.tags.is_empty());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Empty;

/// Room for one `T`, waiting to be filled. The lifetime `'s` is unique to this slot.
///
/// A [`Place`] is given one, and must fill it.
///
/// ```
/// use zonal::{Place, Placed, Slot, Zone};
///
/// struct Upper<'a>(&'a str);
///
/// impl<'z> Place<'z, zonal::String> for Upper<'_> {
///     fn place<'s>(self, slot: Slot<'s, 'z, zonal::String>) -> Placed<'s> {
///         slot.put(self.0.to_uppercase())
///     }
/// }
///
/// assert_eq!(*Zone::<zonal::String>::new(Upper("loud")), "LOUD");
/// ```
pub struct Slot<'s, 'z, T: ?Sized, D: Discipline = Relocatable> {
    /// As [`Scope::fill`] requires it.
    spot: Spot,
    scope: &'s Scope<'z, D>,
    brand: PhantomData<(*mut &'s (), *mut T)>,
}

/// Proof that the slot `'s` holds a value.
///
/// Only a call such as [`Slot::put`] makes one, so a place cannot report success and leave its slot empty. [`Slot`] has
/// an example.
pub struct Filled<'s>(PhantomData<*mut &'s ()>);

/// The outcome of filling the slot `'s`.
///
/// [`Slot`] has an example.
pub type Placed<'s> = Result<Filled<'s>, PlaceError>;

impl<'s, 'z, T: Zoned<D> + ?Sized, D: Discipline> Slot<'s, 'z, T, D> {
    /// # Safety
    ///
    /// As for [`Scope::fill`]. The slot goes only to code that is generic over `'s`.
    #[inline(always)]
    pub(super) unsafe fn new(spot: Spot, scope: &'s Scope<'z, D>) -> Self {
        Slot { spot, scope, brand: PhantomData }
    }

    /// Fills the slot from another place.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let is_long = true;
    /// let zone = Zone::<zonal::Vec<u8>>::build(|slot| if is_long { slot.put(0..100) } else { slot.put([1]) });
    /// assert_eq!(zone.len(), 100);
    /// ```
    #[inline(always)]
    pub fn put(self, place: impl Place<'z, T, D>) -> Placed<'s> {
        place.place(self)
    }

    /// Fills the slot with a value that holds no pointer.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// assert_eq!(*Zone::<[u8; 2]>::build(|slot| slot.write([1, 2])), [1, 2]);
    /// ```
    #[inline(always)]
    pub fn write(self, value: T) -> Placed<'s>
    where
        T: Copy,
    {
        // SAFETY: the spot is writable, and a zoned `Copy` value means the same anywhere.
        unsafe {
            self.spot.at.cast::<T>().write(value);
            Ok(self.assume_filled())
        }
    }

    /// The zone that the slot is in.
    ///
    /// ```
    /// use zonal::{Ref, Zone};
    ///
    /// let zone = Zone::<Ref<zonal::String>>::build(|slot| {
    ///     let shared = slot.scope().add("added first");
    ///     slot.put(shared)
    /// });
    /// assert_eq!(**zone, "added first");
    /// ```
    #[inline(always)]
    pub fn scope(&self) -> &'s Scope<'z, D> {
        self.scope.leave_order();
        self.scope
    }

    /// The zone, for a place that allocates just what its value holds, [in order](crate::raw::walks::order).
    #[inline(always)]
    pub(crate) fn ordered_scope(&self) -> &'s Scope<'z, D> {
        self.scope
    }

    /// Fills an inline part of the value: a field, an element, or what an option holds.
    ///
    /// # Safety
    ///
    /// `to` is the spot of an `F` within this slot.
    #[inline(always)]
    pub(crate) unsafe fn fill_part<F: Zoned<D>>(
        &self,
        to: Spot,
        place: impl Place<'z, F, D>,
    ) -> Result<(), PlaceError> {
        // SAFETY: a part of a slot is writable, unreachable and in reach of the zone, as the slot is.
        unsafe { self.scope.fill(to, place) }
    }

    /// Makes an object for the value to own, and tells where it is.
    #[inline(always)]
    pub(crate) fn new_object<O: Zoned<D> + ?Sized>(
        &self,
        place: impl Place<'z, O, D>,
    ) -> Result<NonNull<u8>, PlaceError> {
        self.scope.go_down::<O>();
        self.scope.new_object(place).inspect(|_| self.scope.come_up::<O>())
    }

    /// Where the value goes.
    #[inline(always)]
    pub fn spot(&self) -> Spot {
        self.spot
    }

    /// # Safety
    ///
    /// A valid `T` of this zone has been written at [`spot`](Self::spot).
    #[inline(always)]
    pub unsafe fn assume_filled(self) -> Filled<'s> {
        // SAFETY: the spot is writable, and holds a `T`.
        unsafe { self.scope.clear_padding::<T>(self.spot.at) };
        Filled(PhantomData)
    }

    /// Like [`assume_filled`](Self::assume_filled), but spares the value a walk that looks for its padding.
    ///
    /// # Safety
    ///
    /// As for that, and each byte is part of a tag, of a [filled part](Self::fill_part) or of a [gap](Self::clear_gap).
    #[inline(always)]
    pub(crate) unsafe fn assume_filled_in_parts(self) -> Filled<'s> {
        Filled(PhantomData)
    }

    /// Zeroes `len` bytes of the value's padding, if the zone is in order.
    ///
    /// # Safety
    ///
    /// They lie within this slot.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn clear_gap(&self, at: *mut u8, len: usize) {
        // Zeroing a few bytes costs less than asking whether it is needed.
        if T::PADDED && (len <= 32 || self.scope.is_in_order()) {
            // SAFETY: the slot is writable.
            unsafe { at.write_bytes(0, len) };
        }
    }
}

/// A place that calls a closure to fill its slot. Use it to choose between places of different types, as in the
/// arms of a `match`.
///
/// Outside an edit, use it inside [`Zone::build`](crate::Zone::build).
///
/// ```
/// let mut zone = zonal::Zone::<zonal::Vec<zonal::String>>::new(zonal::Empty);
/// zone.edit(|z| {
///     for n in 2..4 {
///         z.push(zonal::with(|slot| if n == 3 { slot.put("fizz") } else { slot.put(format_args!("{n}")) }));
///     }
/// });
/// assert_eq!(*zone, ["2", "fizz"]);
/// ```
pub fn with<'z, T: Zoned<D>, D: Discipline>(
    fill: impl for<'s> FnOnce(Slot<'s, 'z, T, D>) -> Placed<'s>,
) -> impl Place<'z, T, D> {
    struct With<F>(F);

    impl<'z, T, D: Discipline, F: for<'s> FnOnce(Slot<'s, 'z, T, D>) -> Placed<'s>> Place<'z, T, D> for With<F> {
        #[inline(always)]
        fn place<'s>(self, slot: Slot<'s, 'z, T, D>) -> Placed<'s> {
            self.0(slot)
        }
    }

    With(fill)
}
