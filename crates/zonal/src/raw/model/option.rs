//! Both kinds of option as zoned types: std's around a word, where zero means none, and ours around anything.

use core::option::Option as StdOption;

use crate::PlaceError;
use crate::format::schema::Shape;
use crate::raw::{
    Copier, CopyFrom, Describer, Discipline, Empty, Fat, Fields, Mut, NonZeroWord, Own, Place, Placed,
    Region, Root, Slot, Spot, Visitor, Zoned, read_only_view, read_word,
};

/// An optional value of any zoned type. Std's `Option` has a fixed layout only around one pointer, so it serves
/// for zonal's `String`, `Vec`, `Box` and `Ref`, and this serves for the rest. It is placed from std's.
///
/// ```
/// let mut zone = zonal::Zone::<zonal::Option<u32>>::new(Some(7));
/// assert_eq!(zone.get(), Some(7));
/// assert_eq!(zone.edit(|number| number.take()), Some(7));
/// assert!(zone.is_none());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Option<T> {
    /// No value.
    #[default]
    None = 0,
    /// A value.
    Some(T) = 1,
}

impl<T> Option<T> {
    /// The value as std's option, with all its methods.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let zone = Zone::<zonal::Option<u32>>::new(Some(3));
    /// assert_eq!(zone.as_ref().map(|number| number * 2), Some(6));
    /// ```
    #[inline(always)]
    pub const fn as_ref(&self) -> StdOption<&T> {
        match self {
            Option::None => None,
            Option::Some(value) => Some(value),
        }
    }

    /// Whether there is a value.
    #[inline(always)]
    pub const fn is_some(&self) -> bool {
        self.as_ref().is_some()
    }
}

/// The layout of one kind of option.
///
/// # Safety
///
/// The items agree with the type's layout.
pub unsafe trait Optional<D: Discipline>: Zoned<D> + Sized {
    /// What it holds.
    type Value: Zoned<D>;

    /// Marks the option at `to` as holding a value or not, and tells where the value goes.
    ///
    /// # Safety
    ///
    /// `to` is writable for `Self`. If `some`, the caller goes on to write the value.
    unsafe fn mark(to: Spot, some: bool) -> Spot;

    /// The value, if there is one.
    fn get(&self) -> StdOption<&Self::Value>;
}

// SAFETY: std guarantees this layout for a transparent wrapper of a non-zero integer.
unsafe impl<T: NonZeroWord<D>, D: Discipline> Optional<D> for StdOption<T> {
    type Value = T;

    #[inline(always)]
    unsafe fn mark(to: Spot, some: bool) -> Spot {
        if !some {
            // SAFETY: this option is one word, which `to` has room for.
            unsafe { to.write_word::<D>(0) };
        }
        to
    }

    #[inline(always)]
    fn get(&self) -> StdOption<&T> {
        self.as_ref()
    }
}

// SAFETY: a `repr(u8)` enum is laid out as a `repr(C)` struct of its tag and fields.
unsafe impl<T: Zoned<D>, D: Discipline> Optional<D> for Option<T> {
    type Value = T;

    #[inline(always)]
    unsafe fn mark(to: Spot, some: bool) -> Spot {
        // SAFETY: the tag is the first byte of the option, which `to` has room for.
        unsafe { to.at.write(some.into()) };
        to.offset(align_of::<T>())
    }

    #[inline(always)]
    fn get(&self) -> StdOption<&T> {
        self.as_ref()
    }
}

// SAFETY: one word, which is zero or a `T`.
unsafe impl<T: NonZeroWord<D>, D: Discipline> Zoned<D> for StdOption<T> {
    const POINTERS: bool = T::POINTERS;
    const CHECKED: bool = false;
    const PADDED: bool = false;
    type Access = Fat;
    read_only_view!(D);

    #[inline(always)]
    unsafe fn walk<V: Visitor<D>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop> {
        // SAFETY: the option is one word, and one that is not zero is a `T`.
        unsafe { if read_word::<D>(at) == 0 { Ok(()) } else { T::walk(at, visitor) } }
    }

    fn describe(describer: &mut Describer) -> Shape
    where
        D: Region,
    {
        Shape::Nullable(describer.type_of::<T, D>())
    }
}

// SAFETY: the walk checks the tag, and covers the value or the room for it.
unsafe impl<T: Zoned<D>, D: Discipline> Zoned<D> for Option<T> {
    const POINTERS: bool = T::POINTERS;
    const CHECKED: bool = true;
    const PADDED: bool = true;
    type Access = Fat;
    read_only_view!(D);

    #[inline(always)]
    unsafe fn walk<V: Visitor<D>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop> {
        let mut fields = Fields::new(Spot::at(at));
        // SAFETY: the option's fields are its tag and, if that is 1, a value.
        unsafe {
            match fields.skip::<u8>().at.read() {
                0 => fields.pad_to(size_of::<Self>(), visitor),
                1 => fields.walk::<T, D, V>(visitor)?,
                _ => return Err(visitor.reject(at, "an option whose tag is neither 0 nor 1")),
            }
        }
        Ok(())
    }

    fn describe(describer: &mut Describer) -> Shape
    where
        D: Region,
    {
        Shape::Option(describer.type_of::<T, D>())
    }
}

/// Each kind of option can be filled from either kind.
macro_rules! options {
    ($($option:ident where T: $bound:ident;)*) => {$(
        impl<T: Root + $bound<T::Discipline>> Root for $option<T> {
            type Discipline = T::Discipline;
        }

        options!(@copy $option, $bound, StdOption);
        options!(@copy $option, $bound, Option);

        impl<'z, T: $bound<D>, P: Place<'z, T, D>, D: Discipline> Place<'z, $option<T>, D> for StdOption<P> {
            #[inline(always)]
            fn place<'s>(self, slot: Slot<'s, 'z, $option<T>, D>) -> Placed<'s> {
                // SAFETY: the value is written exactly if the option is marked as holding one. The bytes before the value,
                // or all if there is none, are cleared before the mark is written among them.
                unsafe {
                    let (spot, size) = (slot.spot(), size_of::<$option<T>>());
                    if let Some(value) = self {
                        slot.clear_gap(spot.at, size - size_of::<T>());
                        slot.fill_part::<T>(<$option<T> as Optional<D>>::mark(spot, true), value)?;
                    } else {
                        slot.clear_gap(spot.at, size);
                        <$option<T> as Optional<D>>::mark(spot, false);
                    }
                    Ok(slot.assume_filled_in_parts())
                }
            }
        }

        impl<'z, T: $bound<D>, D: Discipline> Place<'z, $option<T>, D> for Empty {
            #[inline(always)]
            fn place<'s>(self, slot: Slot<'s, 'z, $option<T>, D>) -> Placed<'s> {
                slot.put(None::<Own<'z, T, D>>)
            }
        }
    )*};
    (@copy $option:ident, $bound:ident, $source:ident) => {
        // SAFETY: the value is written exactly if the option is marked as holding one.
        unsafe impl<'z, T, S, D: Discipline> CopyFrom<'z, $source<S>, D> for $option<T>
        where
            T: $bound<D> + CopyFrom<'z, S, D>,
        {
            const CONVERTS: bool = <T as CopyFrom<'z, S, D>>::CONVERTS;
            const DEFERS: bool = <T as CopyFrom<'z, S, D>>::DEFERS;

            #[inline(always)]
            unsafe fn copy_from(
                source: &$source<S>,
                to: Spot,
                copier: &mut Copier<'_, 'z, D>,
            ) -> Result<(), PlaceError> {
                // SAFETY: `to` has room for the option, and the value is written if it is marked as present.
                unsafe {
                    let to = <Self as Optional<D>>::mark(to, source.is_some());
                    match source.as_ref() {
                        Some(value) => <T as CopyFrom<'z, S, D>>::copy_from(value, to, copier),
                        None => Ok(()),
                    }
                }
            }
        }
    };
}

options! {
    StdOption where T: NonZeroWord;
    Option where T: Zoned;
}

impl<'z, O: Optional<D>, D: Discipline> Mut<'z, O, D> {
    /// The value, if there is one, as a fat reference whatever its type.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Option<u32>>::new(Some(1));
    /// zone.edit(|z| z.inner().unwrap().set(2));
    /// assert_eq!(zone.get(), Some(2));
    /// ```
    #[inline(always)]
    pub fn inner(&mut self) -> StdOption<&mut Mut<'z, O::Value, D>> {
        let value = core::ptr::from_ref(self.as_value().get()?);
        // SAFETY: the value is part of this option, which stays borrowed.
        Some(unsafe { &mut *self.raw_part(value.addr()) })
    }

    #[inline(always)]
    pub(crate) fn take_inner(&mut self) -> StdOption<Own<'z, O::Value, D>> {
        let value = self.inner()?.raw_address();
        // SAFETY: the option is marked empty as soon as its value is moved out.
        unsafe {
            let value = Own::read(value);
            O::mark(Spot::at(self.raw_address()), false);
            Some(value)
        }
    }
}
