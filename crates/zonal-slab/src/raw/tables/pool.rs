//! The pool of pages: a bitmap of the free ones, and a table that says what each of the others holds.
//!
//! A page is in the bitmap exactly when its entry in the table is `NO_OBJECTS`.

use std::ops::Range;

/// Page table entry: the page is free, or no part of the heap.
pub const NO_OBJECTS: u8 = 0;
/// Page table entry: a large object starts at the start of this page.
pub const RUN_HEAD: u8 = 0x3E;
/// Page table entry: the large object of the page before goes on here.
pub const RUN_TAIL: u8 = 0x3F;

/// A view of a heap's two tables, which the heap may keep inside its own address space.
#[derive(Debug)]
pub(crate) struct Pool<Bytes> {
    /// Bit `page % 8` of byte `page / 8` is set if the page is free. The length is a multiple of 8.
    pub(crate) free: Bytes,
    /// A byte for each page: its class, or one of the constants above.
    pub(crate) kinds: Bytes,
}

impl<Bytes: AsRef<[u8]>> Pool<Bytes> {
    pub(crate) fn is_free(&self, page: usize) -> bool {
        self.free.as_ref()[page / 8] >> (page % 8) & 1 != 0
    }

    /// The first of `pages` that is free, or that is not; `pages.end` if there is none.
    pub(crate) fn next(&self, pages: Range<usize>, free: bool) -> usize {
        let (words, _) = self.free.as_ref().as_chunks::<8>();
        let mut page = pages.start;
        while page < pages.end {
            let word = u64::from_le_bytes(words[page / 64]);
            let wanted = if free { word } else { !word } >> (page % 64);
            if wanted != 0 {
                return pages.end.min(page + wanted.trailing_zeros() as usize);
            }
            page = (page | 63) + 1;
        }
        pages.end
    }

    /// The runs of free pages among `pages`, lowest first.
    pub(crate) fn free_runs(&self, mut pages: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = self.next(pages.clone(), true);
            pages.start = self.next(start..pages.end, false);
            (start < pages.end).then_some(start..pages.start)
        })
    }

    /// The lowest of `pages` that starts `count` free pages.
    pub(super) fn find(&self, mut pages: Range<usize>, count: usize) -> Option<usize> {
        loop {
            let start = self.next(pages.clone(), true);
            let end = start.checked_add(count).filter(|&end| end <= pages.end)?;
            pages.start = self.next(start..end, false);
            if pages.start == end {
                return Some(start);
            }
        }
    }

    /// How many pages the run that starts at `head` has.
    pub(crate) fn run_length(&self, head: usize) -> usize {
        1 + self.kinds.as_ref()[head + 1..].iter().take_while(|&&kind| kind == RUN_TAIL).count()
    }
}

impl<Bytes: AsMut<[u8]>> Pool<Bytes> {
    /// Gives free `pages` to `kind`: a class for a single page, or `RUN_HEAD`.
    pub(crate) fn claim(&mut self, pages: Range<usize>, kind: u8) {
        self.kinds.as_mut()[pages.clone()].fill(RUN_TAIL);
        self.kinds.as_mut()[pages.start] = kind;
        for page in pages {
            self.free.as_mut()[page / 8] &= !(1 << (page % 8));
        }
    }

    /// Returns `pages` to the pool, for any class.
    pub(crate) fn release(&mut self, pages: Range<usize>) {
        self.kinds.as_mut()[pages.clone()].fill(NO_OBJECTS);
        self.add(pages);
    }

    /// Puts `pages`, which hold no objects, in the pool.
    pub(crate) fn add(&mut self, pages: Range<usize>) {
        let free = self.free.as_mut();
        let mut page = pages.start;
        while page < pages.end {
            let bits = (8 - page % 8).min(pages.end - page);
            free[page / 8] |= (u8::MAX >> (8 - bits)) << (page % 8);
            page += bits;
        }
    }
}
