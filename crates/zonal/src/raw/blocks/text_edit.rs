//! The one edit of a string that touches memory: replacing a range.

use core::ops::Range;
use core::ptr::NonNull;
use core::slice;

use super::bytes::{copy_bytes, little_endian};
use super::text::{String, longest_inline, short_size, write_short_header};
use crate::PlaceError;
use crate::format::codec::{Filling, LONG_HEADER, SHORT_HEADER, class_for, inline_text};
use crate::raw::{Discipline, InScope, Mut, Spot, block_size, follow};

/// Where a string's text is.
#[derive(Clone, Copy)]
enum Form {
    Inline,
    Short(*mut u8),
    Long(*mut u8),
}

/// A string's form, the start of its text, and how many bytes fit there.
struct Room {
    form: Form,
    text: *mut u8,
    capacity: usize,
}

/// # Safety
///
/// `block` is a long string's, may be written, and holds `len` bytes of UTF-8.
#[inline(always)]
unsafe fn set_long_len(block: *mut u8, len: usize) {
    let header = block.cast::<u64>();
    // SAFETY: a long string's block starts with its header, and this one may be written.
    unsafe { header.write(Filling { len, ..Filling::of_long_text(header.read()) }.long_text_header()) };
}

impl<D: Discipline> Mut<'_, String<D>, D> {
    #[inline(always)]
    fn room(&self) -> Room {
        // SAFETY: this is the string's word, and a block starts with its header.
        unsafe {
            let Some(block) = follow::<D>(self.raw_address(), 0) else {
                return Room {
                    form: Form::Inline,
                    text: self.raw_address().add(1),
                    capacity: longest_inline::<D>(),
                };
            };
            match short_size(block) {
                0 => {
                    let capacity = Filling::of_long_text(block.cast::<u64>().read()).capacity();
                    Room { form: Form::Long(block), text: block.add(LONG_HEADER), capacity }
                }
                size => Room {
                    form: Form::Short(block),
                    text: block.add(SHORT_HEADER),
                    capacity: size - SHORT_HEADER,
                },
            }
        }
    }

    /// Announces a change to the length, and to the bytes of the text in `changed`.
    ///
    /// # Safety
    ///
    /// `form` is this string's, there is room for those bytes, and the caller writes them all.
    #[inline(always)]
    unsafe fn announce(&self, form: Form, changed: Range<usize>) {
        // SAFETY: these bytes lie in the block. All of a short block is always initialized.
        unsafe {
            match form {
                Form::Inline => {}
                Form::Short(block) => self.scope().announce_text(block, 0..short_size(block)),
                Form::Long(block) => {
                    self.scope().announce_text(block, 0..LONG_HEADER);
                    self.scope().announce_text(block, LONG_HEADER + changed.start..LONG_HEADER + changed.end);
                }
            }
        }
    }

    /// Moves the text to a long block with room for `needed` bytes, which is more than it has.
    #[cold]
    fn grow(&mut self, needed: usize) -> Result<Room, PlaceError> {
        let (room, len) = (self.room(), self.len());
        let (class, size) = class_for(needed.max(2 * len).max(24), 1)?;
        // SAFETY: the text is copied to the larger block, and the string is pointed at it at once.
        unsafe {
            let block = if let Form::Long(old) = room.form {
                let old_size = block_size(LONG_HEADER + room.capacity);
                self.scope().resize(NonNull::new_unchecked(old), old_size, size)?.as_ptr()
            } else {
                let block = self.scope().alloc(size)?.as_ptr();
                copy_bytes(room.text, block.add(LONG_HEADER), len);
                if let Form::Short(old) = room.form {
                    D::free(NonNull::new_unchecked(old));
                }
                block
            };
            block.cast::<u64>().write(Filling { len, class }.long_text_header());
            Spot::at(self.raw_address()).point_at::<D>(block);
        }
        Ok(self.room())
    }

    /// Like [`reserve`](Self::reserve), but returns an error instead of panicking.
    #[inline]
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), PlaceError> {
        let needed = self.len().saturating_add(additional);
        if needed > self.room().capacity {
            self.grow(needed)?;
        }
        Ok(())
    }

    /// Like [`push_str`](Self::push_str), but returns an error instead of panicking, and then changes nothing.
    #[inline]
    pub fn try_push_str(&mut self, text: &str) -> Result<(), PlaceError> {
        let Room { form: Form::Long(block), text: start, capacity } = self.room() else {
            return self.append_by_splicing(text);
        };
        // SAFETY: the block starts with its header, and the text is copied only into spare room. No transaction
        // needs to hear of it.
        unsafe {
            let header = block.cast::<u64>();
            let len = Filling::of_long_text(header.read()).len;
            if text.len() > capacity - len || self.scope().is_watched() {
                return self.append_by_splicing(text);
            }
            header.write(header.read() + ((text.len() as u64) << 16));
            copy_bytes(text.as_ptr(), start.add(len), text.len());
        }
        Ok(())
    }

    #[inline(never)]
    fn append_by_splicing(&mut self, text: &str) -> Result<(), PlaceError> {
        self.splice(self.len()..self.len(), text)
    }

    /// Shortens the text to `len` bytes, if it is longer.
    #[inline]
    #[track_caller]
    pub fn truncate(&mut self, len: usize) {
        match self.room().form {
            Form::Long(block) if self.is_char_boundary(len) => {
                // SAFETY: the block starts with its header, and that much of its text is UTF-8.
                unsafe {
                    self.announce(Form::Long(block), len..len);
                    set_long_len(block, len);
                }
            }
            _ => self.replace_range(len.min(self.len()).., ""),
        }
    }

    /// Replaces the bytes in `range` with `text`. After an error the string is as it was.
    ///
    /// # Panics
    ///
    /// If the range does not lie on character boundaries.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn splice(&mut self, range: Range<usize>, text: &str) -> Result<(), PlaceError> {
        let (len, removed) = (self.len(), self.as_str()[range.clone()].len());
        let new_len = len - removed + text.len();
        let mut room = self.room();
        if new_len > room.capacity {
            room = self.grow(new_len)?;
        }
        // SAFETY: there is room for the result, which joins UTF-8 at character boundaries. `text` lies
        // elsewhere, since the string is borrowed exclusively. A block is freed only once the word no longer points at it.
        unsafe {
            self.announce(room.form, range.start..if removed == text.len() { range.end } else { new_len });
            if range.end < len && removed != text.len() {
                room.text.add(range.start + text.len()).copy_from(room.text.add(range.end), len - range.end);
            }
            copy_bytes(text.as_ptr(), room.text.add(range.start), text.len());
            match room.form {
                Form::Long(block) => {
                    set_long_len(block, new_len);
                    return Ok(());
                }
                // A short block is copied to an image as it is. Text that fits the word must not stay in one, or the
                // image would depend on whether the zone had been reopened before this edit.
                Form::Short(block) if new_len <= longest_inline::<D>() => {
                    let word = inline_text(little_endian(slice::from_raw_parts(room.text, new_len)), new_len);
                    Spot::at(self.raw_address()).write_word::<D>(word);
                    D::free(NonNull::new_unchecked(block));
                    return Ok(());
                }
                Form::Short(block) => write_short_header(block, new_len),
                Form::Inline => self.raw_address().write((new_len as u8) << 1 | 1),
            }
            // These two forms are copied to images whole, so removed text must not stay behind.
            room.text.add(new_len).write_bytes(0, len.saturating_sub(new_len));
        }
        Ok(())
    }
}
