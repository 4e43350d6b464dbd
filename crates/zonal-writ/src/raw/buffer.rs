//! Buffers for many short pieces of text, where a call to `memcpy` would cost more than the copy.

use zonal::PlaceError;
use zonal::raw::{copy_bytes, little_endian};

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

/// No UTF-8 has this byte.
const KEY_END: u8 = 0xff;

/// A stack of keys, each followed by [`KEY_END`], so that the keys of a map are hashed and compared as one slice.
#[derive(Default)]
pub(crate) struct KeyStack(Vec<u8>);

/// Whole keys from a [`KeyStack`], which identify the shape of a map.
#[derive(Clone, Copy)]
pub(crate) struct Signature<'a>(&'a [u8]);

impl KeyStack {
    #[inline(always)]
    pub(crate) fn push(&mut self, key: &str) -> Result<(), PlaceError> {
        make_room(&mut self.0, key.len() + 1)?;
        // SAFETY: there is room now for the key and its end.
        unsafe { append_within_capacity(&mut self.0, &[], key.as_bytes(), &[KEY_END]) };
        Ok(())
    }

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
        let (mut keys, mut start) = (Vec::new(), 0);
        keys.try_reserve_exact(expected)?;
        for (index, chunk) in self.0.chunks(8).enumerate() {
            // Of all bytes here, only the end of a key has its five high bits set.
            let word = little_endian(chunk);
            let mut ends = (1..5).fold(word & 0x8080_8080_8080_8080, |ends, bit| ends & word << bit);
            while ends != 0 {
                let end = 8 * index + ends.trailing_zeros() as usize / 8;
                // SAFETY: between two ends lies one whole key, which was pushed as a `str`.
                keys.push(unsafe { str::from_utf8_unchecked(&self.0[start..end]) });
                (start, ends) = (end + 1, ends & (ends - 1));
            }
        }
        Ok(keys)
    }
}
