//! Checks and reads dense blocks. Nothing writes them, but images of format version 1 can hold them.
//!
//! A dense block is a whole tree of values in at most 8 KiB of plain bytes, with a 16-bit *slot* in place of each
//! word. It has no pointer, so the core sees only bytes. A block is *sound* if [`is_sound`] accepts it, and every
//! block of a zone is. An edit never changes a block: it replaces the block with a copy in words.

use zonal::raw::little_endian;

use super::value::{at, slice_at};
use crate::depth::deeper;
use crate::number::{POWERS_OF_TEN, is_json_number};

const LARGEST_BLOCK: usize = 1 << (16 - TAG_BITS);
const SLOT_SIZE: usize = 2;
const MOST_KEYS: usize = 128;

/// A slot's low bits are its tag. The others are a value, or the distance forward to its content.
const TAG_BITS: u32 = 3;
const TAG: u16 = (1 << TAG_BITS) - 1;
const CONSTANT: u16 = 0;
const INTEGER: u16 = 1;
const NUMBER: u16 = 2;
const STRING: u16 = 3;
const DIGITS: u16 = 4;
const ELEMENTS: u16 = 5;
const ENTRIES: u16 = 6;

/// A number's first byte is its scale times 8, plus the count of its other bytes less one. A scale up to
/// `MOST_PLACES` is the decimal places of a float.
const MOST_PLACES: u8 = 19;
const SIGNED: u8 = 29;
const UNSIGNED: u8 = 30;
const FLOAT_BITS: u8 = 31;

/// A length of this or more is this byte, then 16 bits.
const LONG: u8 = 255;

/// The value of a slot. The slots of a container's parts lie from `first` on.
pub(super) enum Slot<'a> {
    /// The form of a word, from null to the empty map.
    Constant(u8),
    Int(i64),
    Uint(u64),
    Float(f64),
    Str(&'a str),
    Decimal(&'a str),
    Array {
        first: usize,
        len: usize,
    },
    /// `keys` is the address of its list of keys.
    Map {
        first: usize,
        keys: usize,
    },
}

/// # Safety
///
/// A slot of a sound block lies at `address` for all of `'a`.
// Out of line it would return through memory, which slows every walk over words by a tenth.
#[inline(always)]
pub(super) unsafe fn slot_at<'a>(address: usize) -> Slot<'a> {
    // SAFETY: the block is sound, so the tag says what the content is, and text is UTF-8.
    unsafe {
        let slot = u16::from_le_bytes(*at(address));
        let content = address + usize::from(slot >> TAG_BITS);
        let counted = || match *at::<u8>(content) {
            LONG => (content + 3, u16::from_le_bytes(*at(content + 1)).into()),
            short => (content + 1, usize::from(short)),
        };
        let text = |(first, len)| str::from_utf8_unchecked(slice_at(first, len));
        match slot & TAG {
            CONSTANT => Slot::Constant((slot >> TAG_BITS) as u8),
            INTEGER => Slot::Int((slot as i16 >> TAG_BITS).into()),
            NUMBER => match number_at(content) {
                (SIGNED, int) => Slot::Int(int),
                (UNSIGNED, bits) => Slot::Uint(bits as u64),
                (FLOAT_BITS, bits) => Slot::Float(f64::from_bits(bits as u64)),
                (places, int) => {
                    Slot::Float(int as f64 / POWERS_OF_TEN[usize::from(places.min(MOST_PLACES))] as f64)
                }
            },
            STRING => Slot::Str(text(counted())),
            DIGITS => Slot::Decimal(text(counted())),
            ELEMENTS => Slot::Array { first: counted().0, len: counted().1 },
            _ => {
                let keys = content.wrapping_add_signed(i16::from_le_bytes(*at(content)).into());
                Slot::Map { first: content + 2, keys }
            }
        }
    }
}

/// A number's scale and its integer.
///
/// # Safety
///
/// A number of a sound block lies at `address`.
#[cold]
unsafe fn number_at(address: usize) -> (u8, i64) {
    // SAFETY: its first byte counts the others.
    let (head, bytes) =
        unsafe { (*at::<u8>(address), slice_at(address + 1, usize::from(*at::<u8>(address) % 8) + 1)) };
    let spare = 64 - 8 * bytes.len() as u32;
    (head / 8, (little_endian(bytes) << spare) as i64 >> spare)
}

/// The keys of a map, in order.
///
/// # Safety
///
/// A list of keys of a sound block lies at `list` for all of `'a`.
#[inline]
pub(super) unsafe fn keys_at<'a>(list: usize) -> impl ExactSizeIterator<Item = &'a str> {
    // SAFETY: the list is a count, then that many lengths.
    let lengths = unsafe { slice_at::<u8>(list + 1, (*at::<u8>(list)).into()) };
    let mut end = list + 1 + lengths.len();
    lengths.iter().map(move |&len| {
        end += usize::from(len);
        // SAFETY: the keys follow their lengths in order, and each is UTF-8.
        unsafe { str::from_utf8_unchecked(slice_at(end - usize::from(len), len.into())) }
    })
}

/// # Safety
///
/// As for [`keys_at`].
#[cold]
pub(super) unsafe fn key_at<'a>(list: usize, position: usize) -> &'a str {
    // SAFETY: the caller knows of a list of keys there.
    unsafe { keys_at(list) }.nth(position).unwrap_or_default()
}

pub(super) fn is_sound(bytes: &[u8]) -> bool {
    let mut checker = Checker { bytes, cursor: 0, key_lists: [0; LARGEST_BLOCK / 64] };
    bytes.len() <= LARGEST_BLOCK && checker.slots(1, 0).is_some() && checker.cursor == bytes.len()
}

/// Contents lie in the order in which a walk meets them, so each is checked once, at the cursor.
struct Checker<'a> {
    bytes: &'a [u8],
    cursor: usize,
    /// A bit for each offset at which a list of keys has been checked.
    key_lists: [u64; LARGEST_BLOCK / 64],
}

impl<'a> Checker<'a> {
    fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        let taken = self.bytes.get(self.cursor..self.cursor + len)?;
        self.cursor += len;
        Some(taken)
    }

    fn length(&mut self) -> Option<usize> {
        match self.take(1)?[0] {
            LONG => Some(little_endian(self.take(2)?) as usize),
            short => Some(short.into()),
        }
    }

    fn text(&mut self) -> Option<&'a str> {
        self.length().and_then(|len| str::from_utf8(self.take(len)?).ok())
    }

    fn slots(&mut self, count: usize, depth: usize) -> Option<()> {
        let first = self.cursor;
        let slots = self.take(SLOT_SIZE * count)?;
        self.contents(first, slots, depth)
    }

    fn contents(&mut self, first: usize, slots: &[u8], depth: usize) -> Option<()> {
        for (index, &slot) in slots.as_chunks().0.iter().enumerate() {
            let slot = u16::from_le_bytes(slot);
            let value = usize::from(slot >> TAG_BITS);
            match slot & TAG {
                INTEGER => {}
                CONSTANT => (1..=5).contains(&value).then_some(())?,
                _ if first + SLOT_SIZE * index + value != self.cursor => return None,
                NUMBER => self.number()?,
                STRING => self.text().map(drop)?,
                DIGITS => is_json_number(self.text()?).then_some(())?,
                ELEMENTS => self.length().and_then(|len| deeper(depth, |depth| self.slots(len, depth)))?,
                ENTRIES => deeper(depth, |depth| self.entries(depth))?,
                _ => return None,
            }
        }
        Some(())
    }

    fn number(&mut self) -> Option<()> {
        let head = self.take(1)?[0];
        self.take(usize::from(head % 8) + 1)?;
        matches!(head / 8, 0..=MOST_PLACES | SIGNED..).then_some(())
    }

    fn entries(&mut self, depth: usize) -> Option<()> {
        let distance = little_endian(self.take(2)?) as i16;
        let (first, list) = (self.cursor, (self.cursor - 2).checked_add_signed(distance.into())?);
        let count = usize::from(*self.bytes.get(list)?);
        let slots = self.take(SLOT_SIZE * count)?;
        if list == self.cursor && count <= MOST_KEYS {
            for &len in &self.take(1 + count)?[1..] {
                str::from_utf8(self.take(len.into())?).ok()?;
            }
            self.key_lists[list / 64] |= 1 << (list % 64);
        } else if self.key_lists[list / 64] >> (list % 64) & 1 == 0 {
            return None;
        }
        self.contents(first, slots, depth)
    }
}
