//! Short text that is followed by more. It can be copied as one whole window, which takes no branch on its length.

use zonal::PlaceError;
use zonal::raw::{SHORT_HEADER, block_size};

use super::kernel::{WINDOW, Window};
use super::word::{SHORT_TEXT, TEXT, bare};

/// With its header, a string's block for this many bytes is as long as a window.
const LONGEST: usize = WINDOW - SHORT_HEADER;

/// Invariant: `len` is at most [`LONGEST`], and that many bytes of the window are UTF-8.
#[derive(Clone, Copy)]
pub(crate) struct Snippet<'a> {
    window: &'a Window,
    len: usize,
}

impl<'a> Snippet<'a> {
    /// The `len` bytes of `text` that follow the byte at `before`, if they are few and lie between ASCII characters,
    /// and a window fits there.
    #[inline(always)]
    pub(crate) fn after(text: &'a str, before: usize, len: usize) -> Option<Snippet<'a>> {
        let [before, window @ ..] = text.as_bytes()[before..].first_chunk::<{ WINDOW + 1 }>()?;
        (len <= LONGEST && before.is_ascii() && window[len].is_ascii()).then_some(Snippet { window, len })
    }

    #[inline(always)]
    pub(super) fn len(self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn as_str(self) -> &'a str {
        // SAFETY: these bytes are UTF-8, by the invariant.
        unsafe { str::from_utf8_unchecked(&self.window[..self.len]) }
    }

    #[inline(always)]
    pub(super) fn recipe(self) -> &'static Recipe {
        &RECIPES[self.len]
    }

    /// The text, and whatever follows it.
    #[inline(always)]
    pub(super) fn window(self) -> &'a Window {
        self.window
    }
}

/// How a string of one length is stored.
#[derive(Clone, Copy)]
pub(super) struct Recipe {
    /// Its word is `head`, with these bits of its first eight bytes and these of its block's address.
    pub(super) head: u64,
    pub(super) inline_bits: u64,
    pub(super) pointer_bits: u64,
    /// Its block. If it needs none, the size and the header are zeros, and no text follows that.
    pub(super) size: u8,
    pub(super) header: [u8; SHORT_HEADER],
    pub(super) text_end: u8,
}

static RECIPES: [Recipe; LONGEST + 1] = {
    let blank = Recipe {
        head: 0,
        inline_bits: 0,
        pointer_bits: 0,
        size: 0,
        header: [0; _],
        text_end: SHORT_HEADER as u8,
    };
    let (mut recipes, mut len) = ([blank; _], 0);
    while len <= LONGEST {
        let size = block_size(SHORT_HEADER + len) as u8;
        recipes[len] = match len as u8 {
            len @ ..8 => Recipe { head: bare(SHORT_TEXT + len), inline_bits: (1 << (8 * len)) - 1, ..blank },
            len => {
                let (header, text_end) = ([size / 8, size - len], SHORT_HEADER as u8 + len);
                Recipe { head: bare(TEXT), pointer_bits: u64::MAX, size, header, text_end, ..blank }
            }
        };
        len += 1;
    }
    recipes
};

/// Where the parser puts a string that it has read: among the values, among the keys, or nowhere.
pub(crate) trait TextSink {
    fn push_str(&mut self, text: &str) -> Result<(), PlaceError>;

    /// The same as `push_str`, but faster.
    fn push_snippet(&mut self, snippet: Snippet<'_>) -> Result<(), PlaceError>;
}

impl TextSink for () {
    fn push_str(&mut self, _: &str) -> Result<(), PlaceError> {
        Ok(())
    }

    fn push_snippet(&mut self, _: Snippet<'_>) -> Result<(), PlaceError> {
        Ok(())
    }
}
