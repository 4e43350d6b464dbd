//! The string: one word, in one of three forms.
//!
//! Text that fits the word beside its length is *inline*. Any other is in a block, which is *short* or *long*; only a
//! long one can have spare room. The [codec](crate::format::codec) has their bits.

use alloc::string::String as StdString;
use alloc::vec::Vec as StdVec;
use core::ptr;
use core::{slice, str};

use super::bytes::{VARIED, copy_bytes, copy_varied, little_endian_varied};
use super::owning_word;
use crate::PlaceError;
use crate::format::codec::{Filling, LONG_HEADER, SHORT_HEADER, ShortText, inline_len, inline_text};
use crate::format::schema::Shape;
use crate::raw::model::word::{EMPTY, Field};
use crate::raw::{
    Copier, CopyFrom, Discipline, Relocatable, Scope, Spot, Zoned, block_size, read_word, target,
};

/// Growable UTF-8 text. It dereferences to `str`, and the methods that change it are on [`Mut`](crate::Mut). Up to
/// 7 bytes (3 with 32-bit pointers) are held inline.
///
/// ```
/// let mut zone = zonal::Zone::<zonal::String>::new("zon");
/// zone.edit(|text| text.push_str("al memory"));
/// assert_eq!(*zone, "zonal memory");
/// ```
#[repr(transparent)]
pub struct String<D: Discipline = Relocatable>(Field<D, Self>);

owning_word!([] String<D>, text, |_| Shape::String);

pub(crate) const fn longest_inline<D: Discipline>() -> usize {
    size_of::<D::Word>() - 1
}

/// The size of the block at `block` if it is short, or 0 if it is long.
///
/// # Safety
///
/// The block's first byte is readable.
#[inline(always)]
pub(crate) unsafe fn short_size(block: *const u8) -> usize {
    // SAFETY: the caller vouches for this byte.
    ShortText::of([unsafe { block.read() }, 0]).size
}

/// The text in a string's block.
///
/// # Safety
///
/// `block` is the block of a string, which is unchanged during `'a`.
#[inline(always)]
pub unsafe fn text_in<'a>(block: *const u8) -> &'a str {
    // SAFETY: the header gives the extent of the text, which is UTF-8.
    unsafe {
        let (start, len) = match ShortText::of(block.cast::<[u8; 2]>().read()) {
            ShortText { size: 0, .. } => (LONG_HEADER, Filling::of_long_text(block.cast::<u64>().read()).len),
            short => (SHORT_HEADER, short.len()),
        };
        str::from_utf8_unchecked(slice::from_raw_parts(block.add(start), len))
    }
}

/// Writes the header of a short block for `len` bytes.
///
/// # Safety
///
/// The block is writable.
#[inline(always)]
pub(super) unsafe fn write_short_header(block: *mut u8, len: usize) {
    let size = block_size(SHORT_HEADER + len);
    // SAFETY: a block has at least 8 bytes.
    unsafe { block.cast::<[u8; 2]>().write(ShortText { size, slack: size - len }.header()) };
}

/// Writes `text` into a new block with no spare room, which it returns. `alloc` gets a multiple of 8.
///
/// # Errors
///
/// If `alloc` fails, or the text is too long for a block.
///
/// # Safety
///
/// `alloc` gives an unused, 8-aligned block of that size.
#[inline(always)]
pub unsafe fn text_block(
    text: &str,
    alloc: impl FnOnce(usize) -> Result<*mut u8, PlaceError>,
) -> Result<*mut u8, PlaceError> {
    let len = text.len();
    // SAFETY: `alloc` gives a block of the size asked for, which includes the header.
    unsafe {
        if ShortText::for_len(len).is_some() {
            fill_block(text, SHORT_HEADER, alloc).inspect(|&block| write_short_header(block, len))
        } else {
            core::hint::cold_path();
            fill_block(text, LONG_HEADER, alloc)
                .inspect(|block| block.cast::<u64>().write(Filling::exactly(len).long_text_header()))
        }
    }
}

/// A new block with `text` after room for a header, and zeros after that.
#[inline(always)]
unsafe fn fill_block(
    text: &str,
    header: usize,
    alloc: impl FnOnce(usize) -> Result<*mut u8, PlaceError>,
) -> Result<*mut u8, PlaceError> {
    let size = block_size(header + text.len());
    let block = alloc(size)?;
    // SAFETY: the block has room for header and text, and what they leave lies in its last word.
    unsafe {
        block.add(size - 8).cast::<u64>().write(0);
        copy_bytes(text.as_ptr(), block.add(header), text.len());
    }
    Ok(block)
}

/// The header for each of the usual lengths. Reading one takes fewer steps than computing it.
static USUAL_HEADERS: [[u8; SHORT_HEADER]; VARIED] = {
    let (mut headers, mut len) = ([[0; SHORT_HEADER]; VARIED], 0);
    while len < VARIED {
        headers[len] = ShortText::for_len(len).expect("the usual lengths are short").header();
        len += 1;
    }
    headers
};

/// Writes a string at `to`, in the smallest form.
///
/// # Safety
///
/// `to` is writable for a word within reach of the zone's blocks.
#[inline(always)]
unsafe fn write_text<D: Discipline>(text: &str, to: Spot, scope: &Scope<'_, D>) -> Result<(), PlaceError> {
    let len = text.len();
    // SAFETY: the word is writable. The block is new, within its reach, and has room for header and text, and what they
    // leave lies in its last word.
    unsafe {
        if len <= longest_inline::<D>() {
            to.write_word::<D>(inline_text(little_endian_varied(text.as_bytes()), len));
        } else if len < VARIED {
            let size = (SHORT_HEADER + len + 7) & !7;
            let block = D::alloc(&mut *scope.context(), size)?.as_ptr();
            to.point_at::<D>(block);
            block.add(size - 8).cast::<u64>().write(0);
            block.cast::<[u8; SHORT_HEADER]>().write(USUAL_HEADERS[len]);
            copy_varied(text.as_ptr(), block.add(SHORT_HEADER), len);
        } else {
            core::hint::cold_path();
            to.point_at::<D>(large_text_block(text, scope)?);
        }
    }
    Ok(())
}

/// One call for text of an unusual length keeps each type's place small.
#[inline(never)]
fn large_text_block<D: Discipline>(text: &str, scope: &Scope<'_, D>) -> Result<*mut u8, PlaceError> {
    // SAFETY: the scope gives a new block of the size asked for.
    unsafe { text_block(text, |size| Ok(scope.alloc(size)?.as_ptr())) }
}

impl<D: Discipline> String<D> {
    const VALID: bool = true;

    /// The text.
    #[inline(always)]
    pub fn as_str(&self) -> &str {
        let slot = ptr::from_ref(self).cast::<u8>();
        // SAFETY: the word is in one of the forms above, and its text is UTF-8.
        unsafe {
            let word = read_word::<D>(slot);
            if word & 1 == 0 {
                return text_in(target::<D>(word, slot, 0));
            }
            str::from_utf8_unchecked(slice::from_raw_parts(slot.add(1), inline_len(word)))
        }
    }

    /// The text as std's string, with no call for the copy. Inline text is copied as one word, into a capacity of 8.
    #[inline(always)]
    pub(crate) fn to_std(&self) -> StdString {
        let slot = ptr::from_ref(self).cast::<u8>();
        // SAFETY: the word is in one of the forms above. Each vector has room for what is written, which starts with as
        // many bytes of UTF-8 as are kept.
        unsafe {
            let word = read_word::<D>(slot);
            let mut bytes = StdVec::<u8>::new();
            if word & 1 == 0 {
                let text = text_in(target::<D>(word, slot, 0));
                bytes = StdVec::with_capacity(text.len());
                copy_varied(text.as_ptr(), bytes.as_mut_ptr(), text.len());
                bytes.set_len(text.len());
            } else if word != EMPTY {
                bytes = StdVec::with_capacity(8);
                bytes.as_mut_ptr().cast::<[u8; 8]>().write((word >> 8).to_le_bytes());
                bytes.set_len(inline_len(word));
            }
            StdString::from_utf8_unchecked(bytes)
        }
    }
}

/// Everything that can be seen as a `str` is copied as one.
macro_rules! copy_from_texts {
    ($([$($generics:tt)*] $source:ty;)*) => {$(
        // SAFETY: it writes the word and its block.
        unsafe impl<'z, D: Discipline, $($generics)*> CopyFrom<'z, $source, D> for String<D> {
            const DEFERS: bool = false;

            #[inline(always)]
            unsafe fn copy_from(source: &$source, to: Spot, copier: &mut Copier<'_, 'z, D>) -> Result<(), PlaceError> {
                // SAFETY: `to` is a word of the copier's zone, from which the block comes.
                unsafe { write_text::<D>(source, to, copier.ordered_scope()) }
            }
        }
    )*};
}

copy_from_texts! {
    [] str;
    [] StdString;
    [] alloc::boxed::Box<str>;
    [] alloc::borrow::Cow<'_, str>;
    [E: Discipline] String<E>;
}
