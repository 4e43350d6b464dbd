//! The two sizes of packed heap. A geometry fixes the width of a word and of a page, and every offset follows.

use std::fmt::Debug;
use std::hash::Hash;

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Narrow {}
    impl Sealed for super::Wide {}
}

/// The size of a packed heap's words and pages, and the byte offsets that follow from them.
///
/// Words are little-endian and need no alignment. [`layout`](super::layout) has what every geometry shares.
///
/// ```
/// use zonal_slab::packed::{Geometry, Narrow, Wide};
///
/// assert_eq!((Narrow::PAGE, <Wide as Geometry>::PAGE), (256, 16 << 10));
/// ```
pub trait Geometry: sealed::Sealed + Copy + Debug + Eq + Hash + Send + Sync + 'static {
    /// A payload: an address, an integer or any other bits.
    type Word: Copy + Debug + Default + Eq + Hash + Into<u64> + Send + Sync + 'static;

    /// Bytes in a word.
    const WORD: usize = size_of::<Self::Word>();
    /// Bytes in a page.
    const PAGE: usize;
    /// Pages in the address space.
    const PAGES: usize;
    /// How many classes the class table has room for, pairs and bindings included.
    const MAX_CLASSES: usize;
    /// Entries in the mark stack, a word each.
    const MARK_STACK_DEPTH: usize;
    /// The slot sizes of the classes after pairs and bindings, unless [`Config`](super::Config) gives others.
    const DEFAULT_CLASSES: &'static [usize];

    /// Where a pair's cdr is. Its car is at 0.
    const PAIR_CDR: usize = Self::WORD;
    /// Where a pair's flags are.
    const PAIR_FLAGS: usize = 2 * Self::WORD;
    /// Bytes in a pair.
    const PAIR_SIZE: usize = 2 * Self::WORD + 1;
    /// Where the flags of everything but a pair are. The word at 0 is a payload, a descriptor or a length.
    const FLAGS: usize = Self::WORD;
    /// Where a closure's pointers, a raw object's bytes and a traced object's elements start.
    const BODY: usize = Self::WORD + 1;
    /// Bytes in a binding, and in an element of a traced object: a payload, then a byte with its tag.
    const CELL: usize = Self::WORD + 1;

    /// From the base: a word, the number of the heap's first page.
    const FIRST_PAGE: usize = 0;
    /// From the base: a word, the number of the first page lent to the stack.
    const CEILING_PAGE: usize = Self::WORD;
    /// From the base: a word, the number of the page after the last that heap and stack share.
    const END_PAGE: usize = 2 * Self::WORD;
    /// From the base: a word that counts collections, and wraps.
    const COLLECTIONS: usize = 3 * Self::WORD;
    /// From the base: a word, the address below which the next constant goes; 0 if there is no room.
    const CONSTANTS: usize = 4 * Self::WORD;
    /// From the base: the class table, which starts with the record of class 1.
    const CLASS_TABLE: usize = 8 * Self::WORD;
    /// Bytes in a class's record: the address of its first free slot or 0, then its slot size or 0 if unused.
    const CLASS_RECORD: usize = 2 * Self::WORD;
    /// From the base: the mark stack.
    const MARK_STACK: usize = Self::CLASS_TABLE + Self::MAX_CLASSES * Self::CLASS_RECORD;
    /// From the base: the bitmap of free pages.
    const FREE_BITMAP: usize = Self::MARK_STACK + Self::MARK_STACK_DEPTH * Self::WORD;
    /// From the base: the page table, a byte for each page of the address space.
    const PAGE_TABLE: usize = (Self::FREE_BITMAP + Self::PAGES / 8).next_multiple_of(Self::PAGE);
    /// Bytes of bookkeeping from the base on, a whole number of pages.
    const BOOKKEEPING: usize = Self::PAGE_TABLE + Self::PAGES;
    /// A scratch bitmap has a bit for every this many bytes of the address space.
    const SCRATCH_GRAIN: usize = 2 * Self::WORD;

    /// The low bits of `bits`.
    fn word(bits: u64) -> Self::Word;
}

/// 16-bit payloads and 256-byte pages in a 64K address space.
///
/// ```
/// use zonal_slab::packed::{Narrow, Value};
///
/// assert!(Value::<Narrow>::integer(32_767).is_some() && Value::<Narrow>::integer(32_768).is_none());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Narrow {}

impl Geometry for Narrow {
    type Word = u16;
    const PAGE: usize = 256;
    const PAGES: usize = 256;
    const MAX_CLASSES: usize = 20;
    const MARK_STACK_DEPTH: usize = 64;
    const DEFAULT_CLASSES: &'static [usize] = &[7, 9, 12, 15, 18, 28, 42, 64, 85, 128];

    #[inline(always)]
    fn word(bits: u64) -> u16 {
        bits as u16
    }
}

/// 64-bit payloads and 16 KiB pages, in an address space of 32 GiB (1 GiB on a 32-bit host).
///
/// ```
/// use zonal_slab::packed::{Value, Wide};
///
/// assert_eq!(Value::<Wide>::integer(i64::MIN).unwrap().signed(), i64::MIN);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wide {}

impl Geometry for Wide {
    type Word = u64;
    const PAGE: usize = 16 << 10;
    const PAGES: usize = if usize::BITS < 64 { 1 << 16 } else { 1 << 21 };
    const MAX_CLASSES: usize = 60;
    const MARK_STACK_DEPTH: usize = 4096;
    const DEFAULT_CLASSES: &'static [usize] = &[
        18, 27, 36, 45, 54, 63, 81, 99, 126, 162, 207, 256, 321, 409, 512, 655, 819, 1024, 1260, 1638, 2048,
        2730, 3276, 4096, 5461, 8192,
    ];

    #[inline(always)]
    fn word(bits: u64) -> u64 {
        bits
    }
}
