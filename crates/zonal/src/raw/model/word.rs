//! Stored pointers. A word is never zero; an odd one holds a value inline, an even one points.

use core::marker::PhantomData;
use core::num::NonZero;
use core::ptr;

use crate::raw::Discipline;

mod sealed {
    pub trait Sealed {}
    impl Sealed for u32 {}
    impl Sealed for u64 {}
    impl Sealed for super::Absolute {}
}

/// The integer in which a [`Discipline`] stores a pointer: `u32` or `u64`.
///
/// ```
/// use zonal::raw::Word;
///
/// assert_eq!(<u32 as Word>::from_bits((1 << 32) + 7).bits(), 7);
/// ```
pub trait Word: sealed::Sealed + Copy + Send + Sync + 'static {
    /// The word as a field of the container `K`: never zero, and with a destructor only on the heap.
    #[doc(hidden)]
    type Field<K: Release>: Send + Sync;

    /// The word's bits.
    fn bits(self) -> u64;

    /// The word with the low bits of `bits`.
    fn from_bits(bits: u64) -> Self;
}

macro_rules! integer_words {
    ($($integer:ty),*) => {$(
        impl Word for $integer {
            type Field<K: Release> = NonZero<$integer>;

            #[inline(always)]
            fn bits(self) -> u64 {
                self.into()
            }

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                bits as $integer
            }
        }
    )*};
}
integer_words!(u32, u64);

/// The heap's word. No other crate can name it, so no other discipline has destructors.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Absolute(pub(crate) usize);

impl Word for Absolute {
    type Field<K: Release> = Owning<K>;

    #[inline(always)]
    fn bits(self) -> u64 {
        self.0 as u64
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Absolute {
        Absolute(bits as usize)
    }
}

/// A container that can free all that it owns.
pub trait Release {
    /// # Safety
    ///
    /// `at` holds a valid `Self` that is never used again.
    unsafe fn release(at: *mut u8);
}

/// The word of a heap container `K`.
#[repr(transparent)]
pub struct Owning<K: Release>(NonZero<usize>, PhantomData<fn() -> K>);

impl<K: Release> Drop for Owning<K> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `K` is a transparent wrapper of this word, and is being dropped.
        unsafe { K::release(ptr::from_mut(self).cast()) }
    }
}

pub(crate) type Field<D, K> = <<D as Discipline>::Word as Word>::Field<K>;

/// The word of an empty string or vector.
pub(crate) const EMPTY: u64 = 1;

/// The pointer for an address inside a zone, whose provenance was exposed when the zone got the memory.
///
/// ```
/// let mut byte = 7_u8;
/// let address = (&raw mut byte).expose_provenance();
/// // SAFETY: the byte is live, and its provenance was exposed.
/// assert_eq!(unsafe { zonal::raw::pointer(address).read() }, 7);
/// ```
#[inline(always)]
pub fn pointer(address: usize) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address)
}

/// The bits of the word at `slot`.
///
/// # Safety
///
/// `slot` is aligned and holds an initialized `D::Word`.
#[inline(always)]
pub unsafe fn read_word<D: Discipline>(slot: *const u8) -> u64 {
    // SAFETY: the caller vouches that the slot is an aligned, initialized word.
    unsafe { slot.cast::<D::Word>().read() }.bits()
}

/// What the word at `slot` points at, less its `tag`; `None` if it is inline.
///
/// [`Spot`] has an example.
///
/// # Safety
///
/// As for [`read_word`].
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn follow<D: Discipline>(slot: *const u8, tag: u64) -> Option<*mut u8> {
    // SAFETY: the caller vouches that the slot is an aligned, initialized word.
    let word = unsafe { read_word::<D>(slot) };
    (word & 1 == 0).then(|| target::<D>(word, slot, tag))
}

/// What the even `word` points at when it is stored at `slot`, less its `tag`.
#[inline(always)]
pub fn target<D: Discipline>(word: u64, slot: *const u8, tag: u64) -> *mut u8 {
    pointer(D::materialize(D::Word::from_bits(word.wrapping_sub(tag)), slot.addr()))
}

/// Where a value is being written: its bytes go to `at`, and its pointers are lowered as if they lay at
/// `anchor`. The two differ while a value is built aside, to be committed by a plain copy.
///
/// ```
/// use zonal::Relocatable;
/// use zonal::raw::{Spot, follow};
///
/// let mut words = [0_u64; 2];
/// let first = Spot::at(words.as_mut_ptr().cast());
/// let second = first.offset(8);
/// // SAFETY: the first word is aligned, writable and initialized.
/// let found = unsafe {
///     first.point_at::<Relocatable>(second.at);
///     follow::<Relocatable>(first.at, 0)
/// };
/// assert_eq!(found, Some(second.at));
/// ```
#[derive(Clone, Copy)]
pub struct Spot {
    /// Where the bytes go.
    pub at: *mut u8,
    /// The address that the value will have.
    pub anchor: usize,
}

impl Spot {
    /// The spot of a value that stays where it is written.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at(at: *mut u8) -> Spot {
        Spot { at, anchor: at.addr() }
    }

    /// The spot `bytes` further on.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn offset(self, bytes: usize) -> Spot {
        Spot { at: self.at.wrapping_add(bytes), anchor: self.anchor.wrapping_add(bytes) }
    }

    /// Stores a word as it is.
    ///
    /// # Safety
    ///
    /// The spot is aligned and writable for a `D::Word`.
    #[inline(always)]
    pub unsafe fn write_word<D: Discipline>(self, bits: u64) {
        // SAFETY: the caller vouches that the spot is aligned and writable for a word.
        unsafe { self.at.cast::<D::Word>().write(D::Word::from_bits(bits)) }
    }

    /// Stores a pointer to `target`.
    ///
    /// # Safety
    ///
    /// As for [`write_word`](Self::write_word).
    #[inline(always)]
    pub unsafe fn point_at<D: Discipline>(self, target: *const u8) {
        // SAFETY: the caller vouches that the spot is aligned and writable for a word.
        unsafe { self.point_tagged::<D>(target, 0) }
    }

    /// Stores a pointer to `target`, plus a [tag](crate::raw::Visitor).
    ///
    /// # Safety
    ///
    /// As for [`write_word`](Self::write_word).
    #[inline(always)]
    pub(crate) unsafe fn point_tagged<D: Discipline>(self, target: *const u8, tag: u64) {
        // SAFETY: the caller vouches that the spot is aligned and writable for a word.
        unsafe { self.write_word::<D>(D::lower(target.addr(), self.anchor).bits().wrapping_add(tag)) }
    }
}
