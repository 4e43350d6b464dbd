//! Buffers for many short pieces of text, where a call to `memcpy` would cost more than the copy.

use zonal::PlaceError;
use zonal::raw::copy_bytes;

use super::kernel::{WINDOW, Window};
use super::snippet::{Snippet, TextSink};

/// Makes room for `more` elements, and fails rather than aborts if there is no memory.
#[inline]
pub(crate) fn make_room<T>(buffer: &mut Vec<T>, more: usize) -> Result<(), PlaceError> {
    /// Starting at a kilobyte spares a small document many small steps.
    #[cold]
    fn grow<T>(buffer: &mut Vec<T>, more: usize) -> Result<(), PlaceError> {
        Ok(buffer.try_reserve(more.max(1024 / size_of::<T>()))?)
    }
    if more <= buffer.capacity() - buffer.len() { Ok(()) } else { grow(buffer, more) }
}

/// # Safety
///
/// `to` has room for all three parts.
#[inline(always)]
unsafe fn append_within_capacity(to: &mut Vec<u8>, before: &[u8], bytes: &[u8], after: &[u8]) {
    // SAFETY: the parts go into spare room, which no slice can overlap, and are written before they are counted.
    unsafe {
        let (len, end) = (to.len(), to.as_mut_ptr().add(to.len()));
        end.copy_from_nonoverlapping(before.as_ptr(), before.len());
        copy_bytes(bytes.as_ptr(), end.add(before.len()), bytes.len());
        end.add(before.len() + bytes.len()).copy_from_nonoverlapping(after.as_ptr(), after.len());
        to.set_len(len + before.len() + bytes.len() + after.len());
    }
}

/// Appends the three parts. It is fastest if the outer two are constants.
#[inline(always)]
pub(crate) fn append(to: &mut String, before: &str, text: &str, after: &str) {
    to.reserve((before.len() + text.len()).saturating_add(after.len()));
    // SAFETY: there is room now, and whole strings keep a string UTF-8.
    unsafe { append_within_capacity(to.as_mut_vec(), before.as_bytes(), text.as_bytes(), after.as_bytes()) }
}

#[inline(always)]
pub(crate) fn append_snippet(to: &mut String, snippet: Snippet<'_>) {
    to.reserve(WINDOW);
    // SAFETY: the whole window goes into spare room. Only the snippet's text is counted, which keeps a string UTF-8.
    unsafe {
        let (len, to) = (to.len(), to.as_mut_vec());
        to.as_mut_ptr().add(len).cast::<Window>().write(*snippet.window());
        to.set_len(len + snippet.len());
    }
}

/// Appends the first `len` bytes of a little-endian number, without their high bits.
#[inline(always)]
pub(crate) fn append_ascii(to: &mut String, bytes: u64, len: usize) {
    to.reserve(size_of_val(&bytes));
    // SAFETY: all eight bytes go into spare room, and those that are counted are ASCII.
    unsafe {
        let (before, to) = (to.len(), to.as_mut_vec());
        to.as_mut_ptr().add(before).cast::<[u8; 8]>().write((bytes & 0x7f7f_7f7f_7f7f_7f7f).to_le_bytes());
        to.set_len(before + len.min(8));
    }
}

/// No UTF-8 has this byte.
const KEY_END: u8 = 0xff;

/// Stands for this length and all greater ones, so that no length looks like an end.
const LONG_KEY: u8 = KEY_END - 1;

/// A stack of keys, so that those of a map are hashed and compared as one slice. Each is a byte for its length, its
/// text, and [`KEY_END`].
#[derive(Default)]
pub(crate) struct KeyStack(Vec<u8>);

/// Whole keys from a [`KeyStack`], which identify the shape of a map.
#[derive(Clone, Copy)]
pub(crate) struct Signature<'a>(&'a [u8]);

impl TextSink for KeyStack {
    #[inline(always)]
    fn push_str(&mut self, key: &str) -> Result<(), PlaceError> {
        make_room(&mut self.0, key.len() + 2)?;
        // SAFETY: there is room now for all three parts.
        unsafe {
            append_within_capacity(
                &mut self.0,
                &[key.len().min(LONG_KEY.into()) as u8],
                key.as_bytes(),
                &[KEY_END],
            )
        };
        Ok(())
    }

    #[inline(always)]
    fn push_snippet(&mut self, key: Snippet<'_>) -> Result<(), PlaceError> {
        make_room(&mut self.0, 1 + WINDOW)?;
        // SAFETY: there is room now for the length and a window, which is longer than the key.
        unsafe {
            let (len, end) = (self.0.len(), self.0.as_mut_ptr().add(self.0.len()));
            end.write(key.len() as u8);
            end.add(1).cast::<Window>().write(*key.window());
            end.add(1 + key.len()).write(KEY_END);
            self.0.set_len(len + key.len() + 2);
        }
        Ok(())
    }
}

impl KeyStack {
    /// The height of the stack, as a mark to come back to.
    #[inline]
    pub(crate) fn mark(&self) -> usize {
        self.0.len()
    }

    /// Takes the keys above `mark` off the stack, once `read` has seen them.
    #[inline(always)]
    pub(crate) fn pop_to<R>(&mut self, mark: usize, read: impl FnOnce(Signature<'_>) -> R) -> R {
        assert!(mark == 0 || self.0[mark - 1] == KEY_END);
        let outcome = read(Signature(&self.0[mark..]));
        self.0.truncate(mark);
        outcome
    }
}

impl<'a> Signature<'a> {
    #[inline]
    pub(crate) fn bytes(self) -> &'a [u8] {
        self.0
    }

    /// The keys, of which there should be `expected`.
    pub(crate) fn keys(self, expected: usize) -> Result<Vec<&'a str>, PlaceError> {
        let (mut keys, mut rest) = (Vec::new(), self.0);
        keys.try_reserve_exact(expected)?;
        while let [len, after @ ..] = rest {
            let len = match *len {
                LONG_KEY => memchr::memchr(KEY_END, after).unwrap_or_default(),
                short => short.into(),
            };
            // SAFETY: between a length and its end lies one whole key, which was pushed as a `str`.
            keys.push(unsafe { str::from_utf8_unchecked(&after[..len]) });
            rest = &after[len + 1..];
        }
        Ok(keys)
    }
}
