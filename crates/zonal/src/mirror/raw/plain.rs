//! Copies many values at once, where they have the same bytes as their mirrors.

use alloc::vec::Vec;
use core::marker::PhantomData;

use crate::Mirror;
use crate::raw::copy_varied;

/// Proof that `T` and `Z` have one size and alignment and no padding, and that the bytes of each value of one are a
/// value of the other, which owns nothing.
pub struct Plain<T: ?Sized, Z>(PhantomData<fn(*mut T, *mut Z)>);

impl<T: ?Sized, Z> Clone for Plain<T, Z> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized, Z> Copy for Plain<T, Z> {}

/// The size of a field, if it is plain and lies at the same offset in the record and in its mirror.
pub struct PlainField(Option<usize>);

impl PlainField {
    /// Two functions that point at the field give its types, since a macro knows only how those are spelled.
    pub const fn new<T, Z, F: Mirror>(
        _: fn(&T) -> *const F,
        _: fn(&Z) -> *const F::Zoned,
        offset: usize,
        zoned_offset: usize,
    ) -> PlainField {
        PlainField(if F::PLAIN.is_some() && offset == zoned_offset { Some(size_of::<F>()) } else { None })
    }
}

impl<T, Z> Plain<T, Z> {
    /// The proof for a record whose fields fill it.
    ///
    /// # Safety
    ///
    /// `T` is a struct or tuple and `Z` a struct, and these are different fields of both, with their true offsets.
    pub const unsafe fn record(fields: &[PlainField]) -> Option<Plain<T, Z>> {
        let (mut filled, mut index) = (0, 0);
        while index < fields.len() {
            let Some(size) = fields[index].0 else { return None };
            (filled, index) = (filled + size, index + 1);
        }
        if filled == size_of::<T>() { Plain::if_alike() } else { None }
    }

    const fn if_alike() -> Option<Plain<T, Z>> {
        let alike = size_of::<T>() == size_of::<Z>() && align_of::<T>() == align_of::<Z>();
        if alike { Some(Plain(PhantomData)) } else { None }
    }

    pub(crate) const fn array<const N: usize>(element: Option<Self>) -> Option<Plain<[T; N], [Z; N]>> {
        if element.is_some() { Plain::if_alike() } else { None }
    }

    #[inline(always)]
    pub(crate) fn as_zoned(self, values: &[T]) -> &[Z] {
        // SAFETY: the types are laid out alike, and each `T` is a `Z`.
        unsafe { core::slice::from_raw_parts(values.as_ptr().cast(), values.len()) }
    }

    #[inline(always)]
    pub(crate) fn to_value(self, zoned: &Z) -> T {
        // SAFETY: each `Z` is a `T`, and owns nothing.
        unsafe { core::mem::transmute_copy(zoned) }
    }

    #[inline(always)]
    pub(crate) fn to_values(self, zoned: &[Z]) -> Vec<T> {
        let mut values = Vec::<T>::with_capacity(zoned.len());
        // SAFETY: the new vector has room for them all. Each `Z` is a `T`, and owns nothing.
        unsafe {
            copy_varied(zoned.as_ptr().cast(), values.as_mut_ptr().cast(), size_of_val(zoned));
            values.set_len(zoned.len());
        }
        values
    }
}

macro_rules! scalars {
    ($($ty:ty => $zoned:ty),*) => {$(
        impl Plain<$ty, $zoned> {
            /// The two are one type, or integers of one sign, which are alike if their sizes are.
            pub(crate) const SCALAR: Option<Self> = Plain::if_alike();
        }
    )*};
}

scalars!(() => (), bool => bool, char => char, f32 => f32, f64 => f64, usize => u64, isize => i64);
scalars!(u8 => u8, u16 => u16, u32 => u32, u64 => u64, i8 => i8, i16 => i16, i32 => i32, i64 => i64);

/// The proof for a tuple and the struct that mirrors it.
macro_rules! plain_tuple {
    ($($index:tt)*) => {{
        let fields = [$($crate::mirror::raw::PlainField::new(
            |tuple: &Self| &raw const tuple.$index,
            |zoned: &Self::Zoned| &raw const zoned.$index,
            core::mem::offset_of!(Self, $index),
            core::mem::offset_of!(Self::Zoned, $index),
        )),*];
        #[allow(unsafe_code)]
        // SAFETY: each is a field of both, with its offsets, and a tuple's indices differ.
        unsafe { $crate::mirror::raw::Plain::record(&fields) }
    }};
}
pub(crate) use plain_tuple;
