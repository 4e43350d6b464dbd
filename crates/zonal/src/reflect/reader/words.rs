//! The words and blocks of one zone, by offset.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::cmp::Ordering;
use core::ops::Range;

use super::Reader;
use crate::collections::map::find_by_reading;
use crate::format::checksums::CHUNK;
use crate::format::codec::{Filling, inline_len, text_extent};
use crate::image::file::Chunks;
use crate::image::{BlockOrder, Header};
use crate::raw::{LIST_HEADER, SHARED_HEADER, malformed};
use crate::reflect::{Layouts, Types};
use crate::schema::{PointerForm, Schema};
use crate::{Error, Image, Key, PlaceError};

const PAST_THE_END: &str = "an object that runs past the end";

/// Bytes that are checked against their checksums before they are handed out.
pub(super) enum Source {
    Memory(Image),
    File(RefCell<Chunks>),
}

impl Source {
    /// Calls `read` with some bytes from `at` on, which lies within the source: at least one, and perhaps no more.
    #[inline(always)]
    fn with<R>(&self, at: usize, read: impl FnOnce(&[u8]) -> R) -> Result<R, Error> {
        let mut chunks;
        Ok(read(match self {
            Source::Memory(image) => &image[at..],
            Source::File(file) => {
                chunks = file.borrow_mut();
                &chunks.chunk(at / CHUNK)?[at % CHUNK..]
            }
        }))
    }
}

struct OpenZone {
    source: Rc<Source>,
    /// Where in the source its body lies.
    start: usize,
    len: usize,
    types: Rc<Types>,
    form: PointerForm,
    order: BlockOrder,
}

/// The zone that a [`Part`](super::Part) lies in, as the words and blocks that
/// [the image format](crate::manual::format#values) describes. It is for a crate that interprets a
/// [tagged word](crate::schema::Shape::Custom), as Writ does.
///
/// Offsets count from the start of the zone's body, and a word's *slot* is its offset. Any offset and any word are safe to
/// pass.
///
/// ```
/// use zonal::reflect::Reader;
///
/// let image = zonal::Zone::<zonal::Vec<zonal::String>>::new(["by", "its position"]).to_bytes();
/// let root = Reader::from_image(image)?.root();
/// let (words, slot) = (root.words(), root.offset());
/// let (first, len) = words.list(words.word(slot)?, slot, 8)?;
/// assert_eq!(len, 2);
/// assert_eq!(words.text(words.word(first + 8)?, first + 8)?, "its position");
/// assert_eq!(words.position_among(first, len, "by")?, Some(0));
///
/// // A short string lies in its word, after a byte for its length.
/// let mut start = [0; 3];
/// words.read(first, &mut start)?;
/// assert_eq!((&start, words.bytes(first + 1, 2)?), (b"\x05by", b"by".to_vec()));
/// assert_eq!((words.number(first, 1)?, words.utf8(first + 1, 2)?), (5, "by".into()));
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone)]
pub struct Words(Rc<OpenZone>);

impl Words {
    pub(super) fn new(
        source: Rc<Source>,
        body: Range<usize>,
        schema: &[u8],
        order: BlockOrder,
    ) -> Result<Words, Error> {
        let types = Types::of(schema)?;
        let (start, len, form) = (body.start, body.len(), types.schema.pointer);
        let words = Words(Rc::new(OpenZone { source, start, len, types, form, order }));
        words.extent(0, words.layouts()[0].size)?;
        Ok(words)
    }

    /// The nested zone whose image is the content of the list at `slot`.
    pub(super) fn nested(&self, slot: usize) -> Result<Reader, Error> {
        let (first, len) = self.list(self.word(slot)?, slot, 1)?;
        let start = self.bytes(first, len.min(Header::SIZE))?;
        let header = Header::read(&start).and_then(|header| {
            header.expect_len(len as u64)?;
            header.expect_parts()?;
            header.expect_canonical().map(|()| header)
        });
        let header = header.map_err(Error::in_nested_zone)?;
        // One byte too many is enough for a schema to be refused.
        let schema_len = (header.schema_len as usize).min(Schema::MAX_BYTES + 1);
        let schema = self.bytes(first + Header::SIZE, schema_len)?;
        let body = self.0.start + first + header.body().start;
        Reader::of_body(Rc::clone(&self.0.source), body, &header, &schema).map_err(Error::in_nested_zone)
    }

    #[inline]
    pub(super) fn types(&self) -> &Types {
        &self.0.types
    }

    #[inline]
    pub(super) fn schema(&self) -> &Schema {
        &self.0.types.schema
    }

    #[inline]
    pub(super) fn layouts(&self) -> &Layouts {
        &self.0.types.layouts
    }

    /// The bytes of the zone's body.
    pub(super) fn len(&self) -> usize {
        self.0.len
    }

    /// A number for the byte at `at` that no byte of another zone of the same image has.
    ///
    /// [`shared`](Self::shared) has an example.
    #[inline]
    pub fn id_of(&self, at: usize) -> usize {
        self.0.start.wrapping_add(at)
    }

    /// Returns an error unless `holds` is true. Its message is "at byte `at` of its zone the image has", followed
    /// by `otherwise`.
    ///
    /// ```
    /// let root = zonal::reflect::Reader::from_image(zonal::Zone::<u8>::new(3).to_bytes())?.root();
    /// let error = root.words().ensure(root.words().number(0, 1)? % 2 == 0, 0, "an odd number").unwrap_err();
    /// assert!(error.to_string().ends_with("an odd number"));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Malformed`](crate::ErrorKind::Malformed), if the condition does not hold.
    #[inline(always)]
    pub fn ensure(&self, holds: bool, at: usize, otherwise: &str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(malformed(at, otherwise)) }
    }

    /// These offsets, if they lie within the zone.
    #[inline(always)]
    pub(super) fn extent(&self, at: usize, len: usize) -> Result<Range<usize>, Error> {
        self.ensure(at <= self.0.len && len <= self.0.len - at, at, PAST_THE_END).map(|()| at..at + len)
    }

    /// Hands the `len` bytes from `at` on to `take`, a piece at a time.
    #[inline(always)]
    pub(super) fn pieces(&self, at: usize, len: usize, mut take: impl FnMut(&[u8])) -> Result<(), Error> {
        let Range { mut start, end } = self.extent(at, len)?;
        while start < end {
            start += self.0.source.with(self.0.start + start, |bytes| {
                let piece = &bytes[..bytes.len().min(end - start)];
                take(piece);
                piece.len()
            })?;
        }
        Ok(())
    }

    /// Fills `bytes` from `at` on.
    ///
    /// [`Words`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, lies outside the zone, or is not what it should be.
    pub fn read(&self, at: usize, bytes: &mut [u8]) -> Result<(), Error> {
        let mut filled = 0;
        self.pieces(at, bytes.len(), |piece| {
            bytes[filled..][..piece.len()].copy_from_slice(piece);
            filled += piece.len();
        })
    }

    /// A copy of `len` bytes from `at` on.
    ///
    /// [`Words`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, lies outside the zone, or is not what it should be.
    pub fn bytes(&self, at: usize, len: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.extent(at, len)?.len()).map_err(PlaceError::from)?;
        self.pieces(at, len, |piece| bytes.extend_from_slice(piece)).map(|()| bytes)
    }

    #[inline(always)]
    fn array<const N: usize>(&self, at: usize) -> Result<[u8; N], Error> {
        self.extent(at, N)?;
        if let Some(array) = self.0.source.with(self.0.start + at, |bytes| bytes.first_chunk().copied())? {
            return Ok(array);
        }
        let mut array = [0; N];
        self.read(at, &mut array).map(|()| array)
    }

    /// The unsigned number in `size` bytes, which are at most 8.
    ///
    /// [`Words`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, lies outside the zone, or is not what it should be.
    #[inline]
    pub fn number(&self, at: usize, size: usize) -> Result<u64, Error> {
        match size {
            8 => self.array(at).map(u64::from_le_bytes),
            4 => self.array(at).map(u32::from_le_bytes).map(u64::from),
            _ => {
                let mut bytes = [0; 8];
                self.read(at, &mut bytes[..size.min(8)]).map(|()| u64::from_le_bytes(bytes))
            }
        }
    }

    /// The word at `slot`.
    ///
    /// [`Words`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, lies outside the zone, or is not what it should be.
    #[inline]
    pub fn word(&self, slot: usize) -> Result<u64, Error> {
        if self.0.form.bytes == 8 { self.number(slot, 8) } else { self.number(slot, 4) }
    }

    #[inline(always)]
    fn target(&self, word: u64, slot: usize) -> Result<usize, Error> {
        let block = self.0.form.follow(word, slot).filter(|&block| block < self.0.len && block % 8 == 0);
        block.ok_or_else(|| malformed(slot, "a pointer that leads outside"))
    }

    /// The block that the box whose `word` is at `slot` owns. In a saved image that lies after its slot, so following
    /// owners never leads in a circle.
    ///
    /// ```
    /// let image = zonal::Zone::<zonal::Box<u32>>::new(zonal::Boxed(7)).to_bytes();
    /// let words = zonal::reflect::Reader::from_image(image)?.root().words().clone();
    /// assert_eq!(words.number(words.boxed(words.word(0)?, 0)?, 4)?, 7);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, lies outside the zone, or is not what it should be.
    #[inline]
    pub fn boxed(&self, word: u64, slot: usize) -> Result<usize, Error> {
        let block = self.target(word, slot)?;
        let is_in_order = block > slot || self.0.order == BlockOrder::Scattered;
        self.ensure(is_in_order, slot, "a pointer that leads back").map(|()| block)
    }

    /// The object that the `Ref` whose `word` is at `slot` points at.
    ///
    /// ```
    /// let mut zone = zonal::Zone::<Option<zonal::Ref<u32>>>::new(zonal::Empty);
    /// zone.edit(|z| {
    ///     let seven = z.add::<u32>(7);
    ///     z.set(Some(seven));
    /// });
    /// let root = zonal::reflect::Reader::from_image(zone.to_bytes())?.root();
    /// let words = root.words();
    /// let object = words.shared(words.word(0)?, 0)?;
    /// assert_eq!((words.number(object, 4)?, Some(words.id_of(object))), (7, root.shared_id()?));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, lies outside the zone, or is not what it should be.
    #[inline]
    pub fn shared(&self, word: u64, slot: usize) -> Result<usize, Error> {
        let object = self.target(word, slot)? + self.0.form.shared_offset as usize;
        self.ensure(object > SHARED_HEADER, slot, "a Ref that leads to no shared object").map(|()| object)
    }

    /// Where the elements of the vector whose `word` is at `slot` start, and how many there are. Each has `element` bytes.
    ///
    /// [`Words`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, lies outside the zone, or is not what it should be.
    #[inline]
    pub fn list(&self, word: u64, slot: usize, element: usize) -> Result<(usize, usize), Error> {
        if word == 1 {
            return Ok((0, 0));
        }
        let block = self.boxed(word, slot)?;
        let len = Filling::of_list(self.number(block, 8)?).len;
        self.extent(block + LIST_HEADER, len.saturating_mul(element)).map(|elements| (elements.start, len))
    }

    /// Where the text of the string whose `word` is at `slot` lies.
    #[inline]
    pub(super) fn text_range(&self, word: u64, slot: usize) -> Result<Range<usize>, Error> {
        if word & 1 != 0 {
            self.ensure(inline_len(word) < self.0.form.bytes as usize, slot, "inline text that is too long")?;
            return self.extent(slot.saturating_add(1), inline_len(word));
        }
        let block = self.boxed(word, slot)?;
        let (start, len) = text_extent(self.number(block, 8)?);
        self.extent(block + start, len)
    }

    /// The `len` bytes of text from `at` on.
    ///
    /// [`Words`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, lies outside the zone, or is not what it should be.
    pub fn utf8(&self, at: usize, len: usize) -> Result<String, Error> {
        String::from_utf8(self.bytes(at, len)?)
            .map_err(|error| malformed(at + error.utf8_error().valid_up_to(), "text that is not UTF-8"))
    }

    /// The text of the string whose `word` is at `slot`.
    ///
    /// [`Words`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, lies outside the zone, or is not what it should be.
    pub fn text(&self, word: u64, slot: usize) -> Result<String, Error> {
        let text = self.text_range(word, slot)?;
        self.utf8(text.start, text.len())
    }

    /// How the text in `stored` compares with `sought`. It reads no more bytes than that has.
    #[inline]
    pub(super) fn compare(&self, stored: Range<usize>, sought: &str) -> Result<Ordering, Error> {
        let (mut order, mut rest) = (Ordering::Equal, sought.as_bytes());
        self.pieces(stored.start, stored.len().min(sought.len()), |piece| {
            let (start, later) = rest.split_at(piece.len());
            (order, rest) = (order.then_with(|| piece.cmp(start)), later);
        })?;
        Ok(order.then(stored.len().cmp(&sought.len())))
    }

    #[inline(always)]
    fn has_text(&self, slot: usize, sought: &str) -> Result<bool, Error> {
        let stored = self.text_range(self.word(slot)?, slot)?;
        Ok(stored.len() == sought.len() && self.compare(stored, sought)?.is_eq())
    }

    /// The position of `key` among `len` strings that lie side by side from `first` on.
    ///
    /// [`Words`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, lies outside the zone, or is not what it should be.
    pub fn position_among(&self, first: usize, len: usize, key: &str) -> Result<Option<usize>, Error> {
        let size = self.0.form.bytes as usize;
        for (position, slot) in self.extent(first, len.saturating_mul(size))?.step_by(size).enumerate() {
            if self.has_text(slot, key)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// The position of `key` in the `HashMap<String, ()>` at `map`, found through its index.
    ///
    /// ```
    /// let image = zonal::Zone::<zonal::HashMap<zonal::String, ()>>::new([("a", ()), ("b", ())]).to_bytes();
    /// let root = zonal::reflect::Reader::from_image(image)?.root();
    /// assert_eq!(root.words().position_in(root.offset(), "b")?, Some(1));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, lies outside the zone, or is not what it should be.
    pub fn position_in(&self, map: usize, key: &str) -> Result<Option<usize>, Error> {
        let size = self.0.form.bytes as usize;
        let (first, len) = self.list(self.word(map)?, map, size)?;
        self.find_hashed(map + size, len, key, |position| self.has_text(first + position * size, key))
    }

    /// The position of the entry that `is_sought`, among the `len` of a hash map whose index has its word at `slot`.
    #[inline]
    pub(super) fn find_hashed(
        &self,
        slot: usize,
        len: usize,
        key: &(impl Key + ?Sized),
        is_sought: impl FnMut(usize) -> Result<bool, Error>,
    ) -> Result<Option<usize>, Error> {
        let (index, size) = self.list(self.word(slot)?, slot, 1)?;
        find_by_reading(size, len, key, |at, bytes| self.read(index + at, bytes), is_sought)
    }
}
