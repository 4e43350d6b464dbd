//! A word together with its address, from which its pointer is measured.

use std::marker::PhantomData;

use zonal::raw::SHARED_HEADER;

use super::value::{Value, WORD, Writ, at, list_at};
use super::word::*;

/// Invariant: the valid word `word` lies at `address` for all of `'a`.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    word: u64,
    address: usize,
    borrow: PhantomData<&'a Writ>,
}

impl<'a> Stored<'a> {
    /// # Safety
    ///
    /// A valid word lies at `address` for all of `'a`.
    #[inline]
    pub(super) unsafe fn at(address: usize) -> Stored<'a> {
        // SAFETY: a word is an aligned `u64`.
        Stored { word: unsafe { *at(address) }, address, borrow: PhantomData }
    }

    #[inline]
    pub(super) fn of(word: &'a Writ) -> Stored<'a> {
        // SAFETY: a `Writ` exists only as a valid word of a zone, and it stays borrowed.
        unsafe { Stored::at(std::ptr::from_ref(word).addr()) }
    }

    #[inline]
    pub(super) fn word(self) -> u64 {
        self.word
    }

    #[inline]
    pub(super) fn form(self) -> u8 {
        form(self.word)
    }

    #[inline]
    pub(super) fn address(self) -> usize {
        self.address
    }

    /// # Safety
    ///
    /// The word is not that of [`Value::absent`], which is zero.
    #[inline]
    pub(super) unsafe fn as_writ(self) -> &'a Writ {
        // SAFETY: every other valid word is a `Writ`.
        unsafe { at(self.address) }
    }

    /// The address of its block. Meaningful only if the word points.
    #[inline]
    pub(super) fn target(self) -> usize {
        self.address.wrapping_add((self.word & DISTANCE).wrapping_sub(BIAS) as usize)
    }

    /// The word in the shared node that this points at, or else this.
    #[inline]
    pub(super) fn resolved(self) -> Stored<'a> {
        if self.form() != SHARED {
            return self;
        }
        std::hint::cold_path();
        // SAFETY: a node is one word, behind its header.
        unsafe { Stored::at(self.target() + SHARED_HEADER) }
    }

    /// The bytes of its block, if that is a dense one.
    #[inline]
    pub(super) fn dense(self) -> Option<&'a [u8]> {
        // SAFETY: that form points at a list of bytes.
        (self.form() == BYTES && detail(self.word) != 0).then(|| unsafe { list_at(self.target()) })
    }
}

impl Value {
    /// Its word, unless it is part of a packed array or of a dense block.
    #[inline]
    pub(super) fn stored(&self) -> Option<Stored<'_>> {
        let (address, code) = self.address_and_code();
        // SAFETY: the code says that a word lies there.
        (code == WORD).then(|| unsafe { Stored::at(address) })
    }

    /// Whether its own word points at a dense block.
    pub(crate) fn is_dense(&self) -> bool {
        self.stored().and_then(Stored::dense).is_some()
    }

    /// If the value is a shared node, a number that identifies the node until the document is next edited, compacted
    /// or opened. Every cycle passes through such a node, so this is the key for a visited set.
    ///
    /// ```
    /// use zonal_writ::Document;
    ///
    /// let doc = Document::from_text("[&node [1], *node, [1]]")?;
    /// assert!(doc[0].shared_id().is_some() && doc[0].shared_id() == doc[1].shared_id());
    /// assert_eq!(doc[2].shared_id(), None);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn shared_id(&self) -> Option<usize> {
        self.stored().filter(|stored| stored.form() == SHARED).map(Stored::target)
    }

    /// The same for two values only if they are the same in memory.
    pub(crate) fn identity(&self) -> (usize, u32) {
        self.stored().map_or(self.address_and_code(), |stored| (stored.resolved().address, WORD))
    }
}
