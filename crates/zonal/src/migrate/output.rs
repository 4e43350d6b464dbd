//! The image that a migration writes, by offset. Bytes that nothing writes are zero.

use crate::format::codec::{Filling, inline_text, text_header};
use crate::image::{BlockOrder, Header};
use crate::raw::{Export, LIST_HEADER, block_size, little_endian};
use crate::schema::PointerForm;
use crate::{Error, Image, PlaceError};

pub(super) struct Output<'a> {
    image: Image,
    head: usize,
    /// The bytes below it are allocated.
    len: usize,
    pub(super) form: PointerForm,
    pending: PendingCopy<'a>,
}

/// Blocks that follow each other in both images, as strings mostly do, are copied in one go.
#[derive(Default)]
struct PendingCopy<'a> {
    /// From the first of them to the end of their image.
    from: &'a [u8],
    to: usize,
    len: usize,
}

impl<'a> Output<'a> {
    /// Starts with `head`, and room for a body of `expected` bytes.
    pub(super) fn new(head: &[u8], form: PointerForm, expected: usize) -> Result<Output<'a>, Error> {
        let mut image = Image::zeroed(head.len() + block_size(expected))?;
        image[..head.len()].copy_from_slice(head);
        Ok(Output { image, head: head.len(), len: head.len(), form, pending: PendingCopy::default() })
    }

    /// Where the root is.
    pub(super) fn root(&self) -> usize {
        self.head
    }

    /// The image, without a checksum. It has the identity of the zone that `old` is the header of.
    pub(super) fn finish(
        mut self,
        shared: u64,
        exports: &[Export],
        old: Option<&Header>,
    ) -> Result<Image, Error> {
        for word in exports.iter().flat_map(|export| export.words()) {
            let at = self.alloc(Some(8))?;
            self.number(at, 8, word);
        }
        self.copy_pending();
        self.image.truncate(self.len);
        let header = Header {
            // It is opened at once or nested, so it needs no table of checksums.
            version: 1,
            order: BlockOrder::Canonical,
            checksum: 0,
            len: self.len as u64,
            shared,
            schema_len: (self.head - Header::SIZE) as u32,
            exports: exports.len() as u32,
            id: old.and_then(|old| old.id),
            next_export: old.map_or(0, |old| old.next_export),
        };
        header.write(&mut self.image);
        Ok(self.image)
    }

    /// A block for `bytes` bytes; `None` stands for more than can be counted.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn alloc(&mut self, bytes: Option<usize>) -> Result<usize, Error> {
        let (block, bytes) = (self.len, bytes.unwrap_or(usize::MAX));
        if bytes >= self.image.len() - block {
            self.grow(bytes)?;
        }
        self.len += block_size(bytes);
        Ok(block)
    }

    #[cold]
    fn grow(&mut self, bytes: usize) -> Result<(), Error> {
        let size = self.len.checked_add(bytes).and_then(|size| size.checked_add(size / 2 + 8));
        let mut grown = Image::zeroed(size.ok_or(PlaceError::OutOfMemory)? & !7)?;
        grown[..self.len].copy_from_slice(&self.image[..self.len]);
        self.image = grown;
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn bytes(&mut self, at: usize, bytes: &[u8]) {
        self.image[at..at + bytes.len()].copy_from_slice(bytes);
    }

    /// Writes the low `size` bytes of `number`: 0, 1, 2, 4 or 8.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn number(&mut self, at: usize, size: usize, number: u64) {
        match size {
            8 => self.bytes(at, &number.to_le_bytes()),
            4 => self.bytes(at, &(number as u32).to_le_bytes()),
            2 => self.bytes(at, &(number as u16).to_le_bytes()),
            1 => self.bytes(at, &[number as u8]),
            _ => {}
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn word(&mut self, slot: usize, word: u64) {
        if self.form.bytes == 8 { self.number(slot, 8, word) } else { self.number(slot, 4, word) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn point(&mut self, slot: usize, target: usize, tag: u64) {
        self.word(slot, self.form.word(target, slot).wrapping_add(tag));
    }

    /// Points `slot` at a copy of the block of `size` bytes that `from` starts with, which holds no pointer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn block(&mut self, slot: usize, tag: u64, from: &'a [u8], size: usize) -> Result<(), Error> {
        let to = self.alloc(Some(size))?;
        let PendingCopy { from: start, to: first, len } = self.pending;
        if to != first + len || from.as_ptr() != start.as_ptr().wrapping_add(len) || size > start.len() - len
        {
            self.copy_pending();
            self.pending = PendingCopy { from, to, len: 0 };
        }
        self.pending.len += size;
        self.point(slot, to, tag);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn copy_pending(&mut self) {
        let PendingCopy { from, to, len } = self.pending;
        self.bytes(to, &from[..len]);
    }

    /// Writes a string in its smallest form.
    pub(super) fn text(&mut self, slot: usize, text: &[u8]) -> Result<(), Error> {
        let len = text.len();
        if (len as u64) < self.form.bytes {
            self.word(slot, inline_text(little_endian(text), len));
            return Ok(());
        }
        self.text_block(slot, 0, text)
    }

    /// Points `slot` at a new block with `text`.
    pub(super) fn text_block(&mut self, slot: usize, tag: u64, text: &[u8]) -> Result<(), Error> {
        let (start, header) = text_header(text.len());
        let block = self.alloc(Some(start + text.len()))?;
        self.number(block, start, header);
        self.bytes(block + start, text);
        self.point(slot, block, tag);
        Ok(())
    }

    pub(super) fn byte_list(&mut self, slot: usize, bytes: &[u8]) -> Result<(), Error> {
        let first = self.list(slot, 0, bytes.len(), 1)?;
        self.bytes(first, bytes);
        Ok(())
    }

    /// Points `slot` at a list of `len` elements of `size` bytes, and tells where they go.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn list(&mut self, slot: usize, tag: u64, len: usize, size: usize) -> Result<usize, Error> {
        // A word with a tag must point, to keep the tag.
        if len == 0 && tag == 0 {
            self.word(slot, 1);
            return Ok(slot);
        }
        let block = self.alloc(len.checked_mul(size).and_then(|bytes| bytes.checked_add(LIST_HEADER)))?;
        self.number(block, 8, Filling::exactly(len).list_header());
        self.point(slot, block, tag);
        Ok(block + LIST_HEADER)
    }
}
