//! Both kinds of option as zoned types: std's around a word or a number, and ours around anything.
//!
//! ```text
//! Option<zonal::String>    | pointer, or 0 |
//! Option<u32>              | 0 or 1, as a u32 | value |
//! zonal::Option<u32>       | 0 or 1 | padding | value |
//! ```
//!
//! Padding is zero in an image, so the last two have the same bytes and the same schema there.

use core::option::Option as StdOption;

use crate::PlaceError;
use crate::format::schema::Shape;
use crate::raw::{
    Copier, CopyFrom, Describer, Discipline, Empty, Fat, Fields, Mut, Own, Place, Placed, Region, Root, Slot,
    Spot, Visitor, Zoned, read_only_view, read_word,
};

/// An optional value of any zoned type. You can use std's `Option` for numbers and for zonal's `String`, `Vec`,
/// `Box` and `Ref`. For other types its layout is unspecified, so use this one. To store a value in it, pass std's
/// `Some(..)`.
///
/// ```
/// let mut zone = zonal::Zone::<zonal::Option<[u8; 2]>>::new(Some([7, 8]));
/// assert_eq!(zone.get(), Some([7, 8]));
/// zone.edit(|pair| pair.set(zonal::Empty));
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

/// A zoned type around which std's `Option` has a known layout, so that it can live in a zone.
///
/// ```
/// use zonal::{Zone, zoned};
///
/// #[zoned]
/// struct File { size: Option<u64>, owner: Option<zonal::String> }
///
/// let file = Zone::<File>::new(NewFile { size: Some(12), owner: Some("root") });
/// assert!(matches!(file.size, Some(12)));
/// ```
///
/// # Safety
///
/// If `TAG` is 0, the type is a transparent wrapper of a non-zero `D::Word`, and std guarantees that `None` is zero.
/// Otherwise the option is an integer of `TAG` bytes, at most 8, which is 0 for `None` and 1 for `Some`, and then the value.
#[diagnostic::on_unimplemented(
    message = "std's `Option<{Self}>` has no known layout in a `{D}` zone",
    note = "write `zonal::Option<{Self}>`; std's `Option` works for numbers and for zonal's `String`, `Vec`, `Box` and `Ref`"
)]
pub unsafe trait StdOptional<D: Discipline>: Zoned<D> + Sized {
    /// How many bytes precede the value. It is the type's alignment if it is not 0.
    const TAG: usize = 0;
}

/// Rust does not promise the layout of an `Option` of a number. So the compiler is asked what it chose, and a layout
/// other than that of an image stops the build of a program that uses the type.
macro_rules! numbers {
    ($($number:ty),*) => {$(
        // SAFETY: `TAG` has a value only if the layout is the one described.
        unsafe impl<D: Discipline> StdOptional<D> for $number {
            const TAG: usize = {
                const TAG: usize = align_of::<$number>();
                const VALUE: [u8; size_of::<$number>()] = [0x42; size_of::<$number>()];
                let (some, none) = (Some(<$number>::from_ne_bytes(VALUE)), None::<$number>);
                assert!(size_of_val(&some) == TAG + VALUE.len() && align_of_val(&some) == TAG);
                let (some, none) = ((&raw const some).cast::<u8>(), (&raw const none).cast::<u8>());
                let mut at = 0;
                while at < TAG + VALUE.len() {
                    // SAFETY: the byte lies in the options. If it is padding, reading it is an error at compile time.
                    unsafe {
                        if at < TAG {
                            assert!(*some.add(at) == (at == 0) as u8 && *none.add(at) == 0);
                        } else {
                            assert!(*some.add(at) == VALUE[at - TAG]);
                        }
                    }
                    at += 1;
                }
                TAG
            };
        }
    )*};
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

const BAD_TAG: &str = "an option whose tag is neither 0 nor 1";

// SAFETY: the layout is the one that `StdOptional` describes.
unsafe impl<T: StdOptional<D>, D: Discipline> Optional<D> for StdOption<T> {
    type Value = T;

    #[inline(always)]
    unsafe fn mark(to: Spot, some: bool) -> Spot {
        // SAFETY: `to` has room for the option, which starts with its tag or is one word.
        unsafe {
            if T::TAG != 0 {
                to.at.copy_from_nonoverlapping(u64::from(some).to_le_bytes().as_ptr(), T::TAG);
            } else if !some {
                to.write_word::<D>(0);
            }
        }
        to.offset(T::TAG)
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

// SAFETY: one word, which is zero or a `T`; or the walk checks the whole tag, and covers the value or the room for it.
unsafe impl<T: StdOptional<D>, D: Discipline> Zoned<D> for StdOption<T> {
    const POINTERS: bool = T::POINTERS;
    const CHECKED: bool = T::TAG != 0;
    const PADDED: bool = T::TAG != 0;
    type Access = Fat;
    read_only_view!(D);

    #[inline(always)]
    unsafe fn walk<V: Visitor<D>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop> {
        if T::TAG == 0 {
            // SAFETY: the option is one word, and one that is not zero is a `T`.
            return unsafe { if read_word::<D>(at) == 0 { Ok(()) } else { T::walk(at, visitor) } };
        }
        let (mut tag, mut value) = ([0; 8], Fields::new(Spot::at(at).offset(T::TAG)));
        // SAFETY: the option is its tag and, if that is 1, a value.
        unsafe {
            at.copy_to_nonoverlapping(tag.as_mut_ptr(), T::TAG);
            match u64::from_le_bytes(tag) {
                0 => value.pad_to(size_of::<T>(), visitor),
                1 => value.walk::<T, D, V>(visitor)?,
                _ => return Err(visitor.reject(at, BAD_TAG)),
            }
        }
        Ok(())
    }

    fn describe(describer: &mut Describer) -> Shape
    where
        D: Region,
    {
        let value = describer.type_of::<T, D>();
        if T::TAG == 0 { Shape::Nullable(value) } else { Shape::Option(value) }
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
                _ => return Err(visitor.reject(at, BAD_TAG)),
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
    StdOption where T: StdOptional;
    Option where T: Zoned;
}

impl<'z, O: Optional<D>, D: Discipline> Mut<'z, O, D> {
    /// The value, if there is one, as a `&mut Mut` even if its type is `Copy`.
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
