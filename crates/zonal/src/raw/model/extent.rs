//! The size of an object. One that ends in an inline tail starts with the tail's length, so pointers to it
//! stay one word.

use core::ptr;

use crate::PlaceError;
use crate::format::codec::{TAIL_HEADER, block_size, bytes_for, saturate};
use crate::format::schema::Shape;
use crate::raw::{
    Copier, CopyFrom, Describer, Discipline, Fields, ReadOnly, Region, Spot, Visitor, Zoned, walk_elements,
    with_scope,
};

/// The size of a type's values, including any tail (a last field of type `str` or `[T]`). Every sized type
/// implements it.
///
/// ```
/// use zonal::raw::Extent;
///
/// assert_eq!((<u32 as Extent>::FIXED, <u32 as Extent>::ELEMENT), (4, 0));
/// ```
///
/// # Safety
///
/// The items agree with the type's layout.
pub unsafe trait Extent {
    /// The bytes before the tail, its length included; the size of a type without one.
    const FIXED: usize;

    /// The size of one element of the tail, or 0 if there is no tail.
    const ELEMENT: usize;

    /// The value in the object at `object`.
    ///
    /// # Safety
    ///
    /// If the type has a tail, its length is readable at `object`.
    unsafe fn value(object: *mut u8) -> *mut Self;

    /// The number of elements in the tail.
    fn tail_len(&self) -> usize;
}

// SAFETY: a sized type has no tail.
unsafe impl<T> Extent for T {
    const FIXED: usize = size_of::<T>();
    const ELEMENT: usize = 0;

    #[inline(always)]
    unsafe fn value(object: *mut u8) -> *mut T {
        object.cast()
    }

    #[inline(always)]
    fn tail_len(&self) -> usize {
        0
    }
}

/// The length of the tail of the object at `object`; `usize::MAX` if it is more.
///
/// # Safety
///
/// Eight initialized, aligned bytes are readable at `object`.
#[inline(always)]
pub(crate) unsafe fn tail_len(object: *const u8) -> usize {
    // SAFETY: the caller vouches for these eight bytes.
    saturate(unsafe { object.cast::<u64>().read() })
}

/// The record with a tail at `object`, as a slice pointer to be cast to the record's type.
///
/// # Safety
///
/// As for `tail_len`.
#[inline(always)]
pub unsafe fn tailed<E>(object: *mut u8) -> *mut [E] {
    // SAFETY: the length is readable, and the record follows it in the same block.
    unsafe { ptr::slice_from_raw_parts_mut(object.add(TAIL_HEADER).cast(), tail_len(object)) }
}

/// The size in bytes of the object at `object`.
///
/// # Errors
///
/// If the length of its tail makes it too large for a block.
///
/// # Safety
///
/// As for [`Extent::value`].
#[inline(always)]
pub unsafe fn object_bytes<T: Extent + ?Sized>(object: *const u8) -> Result<usize, PlaceError> {
    // SAFETY: an object with a tail starts with its length, which the caller vouches for.
    if T::ELEMENT == 0 { Ok(T::FIXED) } else { bytes_for(T::FIXED, T::ELEMENT, unsafe { tail_len(object) }) }
}

/// Zeroes what `bytes` of content, a multiple of `unit`, will leave of a block.
///
/// # Safety
///
/// The block is for that many bytes, and is not yet written.
#[inline(always)]
pub(crate) unsafe fn clear_end(block: *mut u8, bytes: usize, unit: usize) {
    if !unit.is_multiple_of(8) || bytes == 0 {
        // SAFETY: the block has `block_size(bytes)` bytes, so this is its last word.
        unsafe { block.add(block_size(bytes) - 8).cast::<u64>().write(0) };
    }
}

/// What a record can end in: `str`, or a slice of `Copy` elements.
///
/// # Safety
///
/// The items agree with the type's layout, and it holds no pointer.
#[diagnostic::on_unimplemented(message = "a tail is `str` or a slice of zoned `Copy` elements, not `{Self}`")]
pub unsafe trait Tail<D: Discipline>: Zoned<D> {
    /// The alignment of an element.
    const ALIGN: usize;

    /// Walks `len` elements.
    ///
    /// # Errors
    ///
    /// If the visitor stops the walk.
    ///
    /// # Safety
    ///
    /// As for [`Zoned::walk`].
    unsafe fn walk_tail<V: Visitor<D>>(first: *mut u8, len: usize, visitor: &mut V) -> Result<(), V::Stop>;
}

// SAFETY: a `str` is bytes, and the walk checks that they are UTF-8.
unsafe impl<D: Discipline> Tail<D> for str {
    const ALIGN: usize = 1;

    #[inline]
    unsafe fn walk_tail<V: Visitor<D>>(first: *mut u8, len: usize, visitor: &mut V) -> Result<(), V::Stop> {
        // SAFETY: the caller vouches for `len` initialized bytes.
        let valid = || simdutf8::basic::from_utf8(unsafe { core::slice::from_raw_parts(first, len) }).is_ok();
        if !V::VALIDATES || valid() { Ok(()) } else { Err(visitor.reject(first, "text that is not UTF-8")) }
    }
}

// SAFETY: a zoned `Copy` type holds no pointer.
unsafe impl<T: Zoned<D> + Copy, D: Discipline> Tail<D> for [T] {
    const ALIGN: usize = align_of::<T>();

    #[inline]
    unsafe fn walk_tail<V: Visitor<D>>(first: *mut u8, len: usize, visitor: &mut V) -> Result<(), V::Stop> {
        // SAFETY: the caller vouches for `len` elements in a row.
        unsafe { walk_elements::<T, D, V>(first, len, visitor) }
    }
}

/// A tail on its own is a record with no other field.
macro_rules! bare_tail {
    ($tail:ty, $element:ty, [$($t:ident)?], $checked:expr, $shape:expr) => {
        // SAFETY: the elements follow the length at once.
        unsafe impl<$($t)?> Extent for $tail {
            const FIXED: usize = TAIL_HEADER;
            const ELEMENT: usize = super::super::blocks::list::element_size::<$element>();

            #[inline(always)]
            unsafe fn value(object: *mut u8) -> *mut Self {
                // SAFETY: this type has a tail, so the caller vouches that its length is readable.
                unsafe { tailed::<$element>(object) as *mut Self }
            }

            #[inline(always)]
            fn tail_len(&self) -> usize {
                self.len()
            }
        }

        // SAFETY: the walk is the tail's.
        unsafe impl<$($t: Zoned<D> + Copy,)? D: Discipline> Zoned<D> for $tail {
            const POINTERS: bool = false;
            const CHECKED: bool = $checked;
            const PADDED: bool = <$element as Zoned<D>>::PADDED;
            type View<'z> = ReadOnly<'z, Self, D>;

            #[inline(always)]
            fn view<'z>(at: *mut u8, scope: usize) -> *mut Self::View<'z> {
                with_scope(at, scope) as _
            }

            #[inline]
            unsafe fn walk<V: Visitor<D>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop> {
                // SAFETY: a bare tail is a record with no other field.
                unsafe { Fields::of_tailed(Spot::at(at)).walk_tail::<Self, D, V>(visitor) }
            }

            fn describe(describer: &mut Describer) -> Shape where D: Region {
                $shape(describer)
            }
        }

        // SAFETY: it writes the whole tail.
        unsafe impl<'z, $($t: Zoned<D> + Copy,)? D: Discipline> CopyFrom<'z, $tail, D> for $tail {
            #[inline]
            fn source_tail_len(source: &Self) -> usize {
                source.len()
            }

            #[inline]
            unsafe fn copy_from(source: &Self, to: Spot, _: &mut Copier<'_, 'z, D>) -> Result<(), PlaceError> {
                // SAFETY: a bare tail is a record with no other field, and `to` has its length in place.
                unsafe { Fields::of_tailed(to).write_tail::<Self, D>(source) };
                Ok(())
            }
        }
    };
}
bare_tail!(str, u8, [], true, |_| Shape::Str);
bare_tail!([T], T, [T], T::CHECKED, |describer: &mut Describer| Shape::Slice(describer.type_of::<T, D>()));
