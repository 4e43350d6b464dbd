//! How each kind of block is encoded: the one place that knows the bits of a header.
//!
//! Everything here is arithmetic on integers, so it serves trusted memory and foreign bytes alike. Decoding never
//! fails; whether a header fits its block is for the checks of an image to decide.
//!
//! | Block | Header | Then |
//! |---|---|---|
//! | list | `len << 8 \| class` | the elements, and the spare room that the class gives |
//! | short text | a byte for the block's size in words, and one for that size less the text's length | the text, zeros |
//! | long text | `len << 16 \| class << 8`, so its first byte is 0 | the text, and spare room |
//! | object | the length of its tail, if its type has one | the fields, and the tail |
//! | shared object | its number | an object |

use core::ops::RangeInclusive;

use crate::PlaceError;

/// The size in bytes of the header of a vector's block.
pub const LIST_HEADER: usize = 8;

/// The size in bytes of the length that precedes a record with a tail.
pub const TAIL_HEADER: usize = 8;

/// The size in bytes of the number that precedes a shared object. An image always has this number. A zone in memory
/// has it unless its region numbers objects itself.
pub const SHARED_HEADER: usize = 8;

/// The size in bytes of the header of a short string's block.
pub const SHORT_HEADER: usize = 2;
pub(crate) const LONG_HEADER: usize = 8;
const LONGEST_SHORT: usize = 127 * 8 - SHORT_HEADER;

/// Set in the header of each shared object of a scattered body, and in no image's. By this bit a zone that lives in
/// its file tells its own objects from those of an image that lies in one of its vectors.
pub(crate) const SCATTERED_BIT: u64 = 1 << 63;

/// The classes that [`class_for`] gives.
pub(crate) const CLASSES: RangeInclusive<u8> = 4..=192;

/// The size of the block for `bytes` bytes of content.
///
/// ```
/// assert_eq!([0, 8, 9].map(zonal::raw::block_size), [8, 8, 16]);
/// ```
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub const fn block_size(bytes: usize) -> usize {
    if bytes == 0 { 8 } else { (bytes + 7) & !7 }
}

/// The bytes of `count` elements after `fixed` bytes, if a block can be that large.
#[inline(always)]
pub(crate) fn bytes_for(fixed: usize, element: usize, count: usize) -> Result<usize, PlaceError> {
    let most = (isize::MAX as usize - 16 - fixed).checked_div(element).unwrap_or(usize::MAX);
    if count <= most { Ok(fixed + element * count) } else { Err(PlaceError::OutOfMemory) }
}

/// A stored count. One that this machine cannot hold becomes the largest, which no block fits.
#[inline(always)]
pub(crate) fn saturate(count: u64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

/// How many elements a class has room for. There are four capacities to each doubling: 4, 5, 6, 7, 8, 10, 12, and so
/// on. Class 0 has none, and so means "no spare room".
#[inline(always)]
pub(crate) fn capacity_of(class: u8) -> usize {
    saturate((u64::from(4 | class & 3) << (class >> 2)) >> 3)
}

/// The least class that holds `count`, for blocks of `element`-byte elements after an 8-byte header; and the
/// size of such a block.
#[inline]
pub(crate) fn class_for(count: usize, element: usize) -> Result<(u8, usize), PlaceError> {
    // A string's header has 48 bits for its length.
    if count as u64 >= 1 << 47 || count > isize::MAX as usize {
        return Err(PlaceError::OutOfMemory);
    }
    let class = if count <= 4 {
        [4, 4, 8, 10, 12][count]
    } else {
        let bits = (count - 1).ilog2();
        (4 * bits + 1) as u8 + ((count - 1) >> (bits - 2)) as u8
    };
    Ok((class, block_size(bytes_for(LIST_HEADER, element, capacity_of(class))?)))
}

/// How full a list or a long text is. Its block has room for `max(len, capacity_of(class))` elements.
#[derive(Clone, Copy)]
pub(crate) struct Filling {
    pub(crate) len: usize,
    pub(crate) class: u8,
}

impl Filling {
    /// With no spare room, as in an image.
    #[inline(always)]
    pub(crate) fn exactly(len: usize) -> Filling {
        Filling { len, class: 0 }
    }

    #[inline(always)]
    pub(crate) fn of_list(header: u64) -> Filling {
        Filling { len: saturate(header >> 8), class: header as u8 }
    }

    #[inline(always)]
    pub(crate) fn list_header(self) -> u64 {
        (self.len as u64) << 8 | u64::from(self.class)
    }

    #[inline(always)]
    pub(crate) fn of_long_text(header: u64) -> Filling {
        Filling::of_list(header >> 8)
    }

    #[inline(always)]
    pub(crate) fn long_text_header(self) -> u64 {
        self.list_header() << 8
    }

    #[inline(always)]
    pub(crate) fn capacity(self) -> usize {
        self.len.max(capacity_of(self.class))
    }
}

/// The header of a short text's block. Both bytes are ASCII, so neighbouring blocks validate as one run of UTF-8.
#[derive(Clone, Copy)]
pub(crate) struct ShortText {
    /// The size of the block, or 0 if the header is a long text's.
    pub(crate) size: usize,
    /// The bytes of the block that are not text: the header, and the zeros at the end.
    pub(crate) slack: usize,
}

impl ShortText {
    /// The header for `len` bytes, if they are few enough.
    #[inline(always)]
    pub(crate) const fn for_len(len: usize) -> Option<ShortText> {
        let size = block_size(SHORT_HEADER + len);
        if len <= LONGEST_SHORT { Some(ShortText { size, slack: size - len }) } else { None }
    }

    #[inline(always)]
    pub(crate) fn of(header: [u8; SHORT_HEADER]) -> ShortText {
        ShortText { size: usize::from(header[0]) * 8, slack: header[1].into() }
    }

    #[inline(always)]
    pub(crate) const fn header(self) -> [u8; SHORT_HEADER] {
        [(self.size / 8) as u8, self.slack as u8]
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.size.wrapping_sub(self.slack)
    }

    /// How many more words a block has whose header starts with `byte`, if that header is short and ASCII.
    #[inline(always)]
    pub(crate) fn words_after_first(byte: u8) -> Option<usize> {
        Some(usize::from(byte).wrapping_sub(1)).filter(|&words| words < 127)
    }

    /// Whether a block with this `slack`, whose last word is `last`, has only zeros after its text. A block of one word that
    /// claims 7 of them fails too, on its own header.
    #[inline(always)]
    pub(crate) fn is_padded(slack: u8, last: u64) -> bool {
        /// For each slack, the bits that must be clear. An impossible one has the lowest, which is never padding.
        static PADDING: [u64; 256] = {
            let (mut bits, mut zeros) = ([1; 256], 0);
            while zeros < 8 {
                bits[SHORT_HEADER + zeros] = !(u64::MAX >> (8 * zeros));
                zeros += 1;
            }
            bits
        };
        (last | 1) & PADDING[usize::from(slack)] == 0
    }
}

/// The header for a text of `len` bytes with no spare room: how many bytes it has, and those as a number.
#[inline]
pub(crate) fn text_header(len: usize) -> (usize, u64) {
    match ShortText::for_len(len) {
        Some(short) => (SHORT_HEADER, u16::from_le_bytes(short.header()).into()),
        None => (LONG_HEADER, Filling::exactly(len).long_text_header()),
    }
}

/// Where the text starts in the block whose first word is `header`, and how long it is.
#[inline(always)]
pub(crate) fn text_extent(header: u64) -> (usize, usize) {
    match ShortText::of((header as u16).to_le_bytes()) {
        ShortText { size: 0, .. } => (LONG_HEADER, Filling::of_long_text(header).len),
        short => (SHORT_HEADER, short.len()),
    }
}

/// The word of a text that is held inline: a byte of `len << 1 | 1`, then the text, given as a little-endian number.
#[inline(always)]
pub(crate) fn inline_text(text: u64, len: usize) -> u64 {
    text << 8 | (len as u64) << 1 | 1
}

/// The length of the text that an odd word holds.
#[inline(always)]
pub(crate) fn inline_len(word: u64) -> usize {
    usize::from(word as u8 >> 1)
}

/// The number in a shared object's header.
#[inline(always)]
pub(crate) fn shared_number(header: u64) -> usize {
    saturate(header & !SCATTERED_BIT)
}

/// An export as an image stores it, after the zone's last block.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Export {
    pub(crate) number: u64,
    /// The index of the object's type in the schema.
    pub(crate) ty: u64,
    /// The object's distance from the root.
    pub(crate) offset: u64,
}

impl Export {
    /// The exports in the bytes of a table, at any alignment.
    pub(crate) fn read_all(table: &[u8]) -> impl ExactSizeIterator<Item = Export> + Clone {
        table.as_chunks::<8>().0.as_chunks::<3>().0.iter().map(|words| {
            let [number, ty, offset] = words.map(u64::from_le_bytes);
            Export { number, ty, offset }
        })
    }

    pub(crate) fn words(self) -> [u64; 3] {
        [self.number, self.ty, self.offset]
    }
}
