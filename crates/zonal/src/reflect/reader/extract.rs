//! Copies a value and all that it reaches into an image of its own.
//!
//! Each block is appended to the copy when its pointer is met, in the [`Driver`]'s order. Its pointers are then read from the
//! copy, where they still hold their old values, and replaced. Nothing else is looked at: the result is checked as any image
//! is, by whatever opens it.
//!
//! A shared object is copied once. Any other block is copied as often as it is pointed at, which in a valid zone is once, or
//! twice if the value lies in a shared object that it also reaches. So a copy that grows past twice the zone comes from
//! forged pointers, and is refused.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;

use super::part::{Part, Role};
use super::words::Words;
use crate::format::codec::{Filling, text_header};
use crate::image::{BlockOrder, Header, VERSION, seal};
use crate::raw::{Descent, Driver, SHARED_HEADER, block_size, malformed, try_push};
use crate::reflect::{Body, Layouts, checked, tag_of};
use crate::schema::{Field, PointerForm, Shape, Type, TypeIndex};
use crate::{Error, Image, PlaceError};

/// Values of one type that lie in a row, from `from` on in the zone and from `to` on in the copy.
#[derive(Clone, Copy)]
struct Row {
    ty: TypeIndex,
    from: usize,
    to: usize,
    count: usize,
}

struct Extractor<'a> {
    words: &'a Words,
    types: &'a [Type],
    layouts: &'a Layouts,
    form: PointerForm,
    copy: Image,
    longest: usize,
    descent: Descent<Row>,
    /// Each shared object of the copy, by its number, of which the first `walked` are done.
    queue: Vec<Row>,
    walked: usize,
    /// The number of each shared object that has been copied, by its offset in the zone.
    numbers: hashbrown::HashMap<usize, usize>,
}

impl Part {
    /// A copy of this value and of all that it reaches, as an image of its own, for [`Zone::from_image`](crate::Zone::from_image)
    /// or [`Reflection`](crate::reflect::Reflection). What is shared stays shared, and cycles are kept. The time and the memory
    /// are in proportion to the copy.
    ///
    /// The root is of this value's type, before it is unwrapped. A value with a tail is put in a box, and the content of a
    /// variant becomes a struct. The image has no id and no exports, and its structure is checked when it is opened.
    ///
    /// ```
    /// use zonal::{String, Vec, Zone};
    ///
    /// let image = Zone::<Vec<Vec<String>>>::new([["a", "b"], ["second", "and the last"]]).to_bytes();
    /// let row = zonal::reflect::Reader::from_image(image)?.root().get("1")?.unwrap();
    /// assert_eq!(row.to_image()?, Zone::<Vec<String>>::new(["second", "and the last"]).to_bytes());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read. Also if memory runs out.
    pub fn to_image(&self) -> Result<Image, Error> {
        let (words, head) = (&self.words, self.head());
        let mut extractor = Extractor {
            words,
            types: &words.schema().types,
            layouts: words.layouts(),
            form: words.schema().pointer,
            copy: Image::new(),
            longest: words.len().saturating_mul(2).saturating_add(head.len() + 16),
            descent: Descent::new(),
            queue: Vec::new(),
            walked: 0,
            numbers: hashbrown::HashMap::new(),
        };
        extractor.copy.reserve(head.len() + 512)?;
        extractor.copy.append(&head);
        extractor.root(self)?;
        extractor.walk_the_rest()?;

        let Extractor { mut copy, queue, .. } = extractor;
        copy.complete(Header {
            version: VERSION,
            order: BlockOrder::Canonical,
            checksum: 0,
            len: copy.len() as u64,
            shared: queue.len() as u64,
            schema_len: (head.len() - Header::SIZE) as u32,
            exports: 0,
            id: None,
            next_export: 0,
        })?;
        seal(&mut copy);
        Ok(copy)
    }

    /// Room for a header, and the schema of this value's image.
    fn head(&self) -> Rc<[u8]> {
        let variant = if let Role::Content { variant } = self.role { Some(variant) } else { None };
        let mut heads = self.words.types().heads.borrow_mut();
        if let Some(known) = heads.iter().find(|known| known.0 == (self.ty, variant)) {
            return Rc::clone(&known.1);
        }
        let (schema, mut head) = (self.words.schema(), vec![0; Header::SIZE]);
        let own = &schema.types[self.ty];
        let subset = match (&own.shape, variant) {
            (Shape::Enum { variants, .. }, Some(variant)) => {
                let (name, fields) = (variants[variant].name.clone(), variants[variant].fields.clone());
                schema.with_root(Type { size: own.size, shape: Shape::Struct { name, fields } }, None)
            }
            _ if self.words.layouts()[self.ty].element != 0 => {
                schema.with_root(Type { size: schema.pointer.bytes, shape: Shape::Box(self.ty) }, None)
            }
            _ => schema.with_root(own.clone(), Some(self.ty)),
        };
        subset.encode(&mut head);
        heads.truncate(MOST_HEADS - 1);
        heads.insert(0, ((self.ty, variant), head.into()));
        Rc::clone(&heads[0].1)
    }
}

/// For how many types of a schema the start of an image is remembered.
const MOST_HEADS: usize = 16;

impl Driver for Extractor<'_> {
    type Block = Row;
    type Stop = Error;

    fn descent(&mut self) -> &mut Descent<Row> {
        &mut self.descent
    }

    fn walk(&mut self, Row { ty, from, to, count }: Row) -> Result<(), Error> {
        let layout = &self.layouts[ty];
        if layout.pointers {
            (0..count)
                .try_for_each(|index| self.value(ty, from + index * layout.size, to + index * layout.size))?;
        }
        Ok(())
    }

    fn next_shared(&mut self) -> Option<Row> {
        self.queue.get(self.walked).copied().inspect(|_| self.walked += 1)
    }

    fn out_of_memory(&mut self, error: PlaceError) -> Error {
        error.into()
    }
}

impl Extractor<'_> {
    fn root(&mut self, part: &Part) -> Result<(), Error> {
        let (ty, from, layout) = (part.ty, part.at, &self.layouts[part.ty]);
        if layout.element != 0 {
            let (root, size) = (self.append(&[], 0, 0)?, layout.size + layout.element * part.tail());
            let block = self.append(&(part.tail() as u64).to_le_bytes(), from, size - layout.start())?;
            self.point(root, block, 0);
            return self.descend(layout.pointers, Row { ty, from, to: block + layout.start(), count: 1 });
        }
        let to = self.append(&[], from, layout.size)?;
        match part.role {
            Role::Whole { .. } => self.walk(Row { ty, from, to, count: 1 }),
            Role::Content { .. } => self.fields(part.fields().unwrap_or_default(), from, to),
            Role::Pointer { .. } => self.pointer(ty, part.word()?, from, to, 0),
        }
    }

    /// Appends a block of `header` and then the zone's `len` bytes from `from` on, and tells where it starts.
    #[inline(always)]
    fn append(&mut self, header: &[u8], from: usize, len: usize) -> Result<usize, Error> {
        let (block, size) = (self.copy.len(), block_size(header.len() + len));
        self.words.ensure(size <= self.longest - block, from, "bytes that have two owners")?;
        self.copy.reserve(size)?;
        self.copy.append(header);
        self.words.pieces(from, len, |piece| self.copy.append(piece))?;
        if header.len() + len != size {
            self.copy.append(&[0; 8][..size - header.len() - len]);
        }
        Ok(block)
    }

    #[inline(always)]
    fn number(&self, at: usize, size: usize) -> u64 {
        checked(Body { bytes: &self.copy, form: self.form }.number(at, size))
    }

    #[inline(always)]
    fn word(&self, slot: usize) -> u64 {
        checked(Body { bytes: &self.copy, form: self.form }.word(slot))
    }

    #[inline(always)]
    fn point(&mut self, slot: usize, target: usize, tag: u64) {
        let word = self.form.word(target, slot).wrapping_add(tag).to_le_bytes();
        match self.form.bytes {
            8 => self.copy[slot..slot + 8].copy_from_slice(&word),
            _ => self.copy[slot..slot + 4].copy_from_slice(&word[..4]),
        }
    }

    fn fields(&mut self, fields: &[Field], from: usize, to: usize) -> Result<(), Error> {
        let layouts = self.layouts;
        let mut pointing = fields.iter().filter(|field| layouts[field.ty].pointers);
        pointing.try_for_each(|field| {
            self.value(field.ty, from + field.offset as usize, to + field.offset as usize)
        })
    }

    /// Copies the blocks of a value that can hold a pointer, and is itself copied already.
    fn value(&mut self, ty: TypeIndex, from: usize, to: usize) -> Result<(), Error> {
        let (types, layouts) = (self.types, self.layouts);
        match &types[ty].shape {
            Shape::Custom { parts, .. } => {
                let word = self.word(to);
                let Some((part, tag)) = tag_of(word) else { return Ok(()) };
                self.words.ensure(
                    part < parts.len() && word & 1 == 0,
                    from,
                    "a tagged word of no known form",
                )?;
                self.pointer(parts[part], word.wrapping_sub(tag), from, to, tag)
            }
            Shape::Struct { fields, .. } => self.fields(fields, from, to),
            &Shape::Array { element, len } => self.walk(Row { ty: element, from, to, count: len as usize }),
            Shape::Nullable(_) if self.word(to) == 0 => Ok(()),
            &Shape::Nullable(value) => self.value(value, from, to),
            Shape::Option(_) if self.number(to, 1) != 1 => Ok(()),
            &Shape::Option(value) => {
                let offset = layouts[ty].size - layouts[value].size;
                self.value(value, from + offset, to + offset)
            }
            Shape::Enum { tag_bytes, variants, .. } => {
                let variant = layouts[ty].variant(self.number(to, *tag_bytes as usize));
                let variant =
                    variant.ok_or_else(|| malformed(from, "an enum whose tag is that of no variant"))?;
                self.fields(&variants[variant].fields, from, to)
            }
            _ => self.pointer(ty, self.word(to), from, to, 0),
        }
    }

    /// Copies the block of the pointer whose `word` lies at `from`, and makes the word at `to` point at the copy.
    #[inline(always)]
    fn pointer(&mut self, ty: TypeIndex, word: u64, from: usize, to: usize, tag: u64) -> Result<(), Error> {
        match self.types[ty].shape {
            Shape::String if word & 1 != 0 => Ok(()),
            Shape::String => {
                let text = self.words.text_range(word, from)?;
                let (size, header) = text_header(text.len());
                let block = self.append(&header.to_le_bytes()[..size], text.start, text.len())?;
                self.point(to, block, tag);
                Ok(())
            }
            Shape::Vec(_) | Shape::Nested { .. } if word == 1 => Ok(()),
            Shape::Nested { .. } => self.list(1, word, from, to, tag).map(drop),
            Shape::Vec(ty) => match self.list(self.layouts[ty].size, word, from, to, tag)? {
                (_, _, 0) => Ok(()),
                (from, to, count) => self.descend(self.layouts[ty].pointers, Row { ty, from, to, count }),
            },
            Shape::Box(ty) => {
                let object = self.words.boxed(word, from)?;
                let block = self.append(&[], object, self.words.object_extent(ty, object)?.1)?;
                self.point(to, block, tag);
                self.descend(self.layouts[ty].pointers, self.object(ty, object, block))
            }
            Shape::Ref(ty) => {
                let copy = self.shared(ty, self.words.shared(word, from)?)?;
                self.point(to, copy - self.form.shared_offset as usize, tag);
                Ok(())
            }
            _ => unreachable!("only pointers are walked as pointers"),
        }
    }

    /// Copies a vector's block. Tells where its elements lie in the zone and in the copy, and how many there are.
    #[inline(always)]
    fn list(
        &mut self,
        element: usize,
        word: u64,
        from: usize,
        to: usize,
        tag: u64,
    ) -> Result<(usize, usize, usize), Error> {
        let (first, len) = self.words.list(word, from, element)?;
        let header = Filling::exactly(len).list_header().to_le_bytes();
        let block = self.append(&header, first, len * element)?;
        self.point(to, block, tag);
        Ok((first, block + header.len(), len))
    }

    #[inline(always)]
    fn object(&self, ty: TypeIndex, from: usize, to: usize) -> Row {
        let start = self.layouts[ty].start();
        Row { ty, from: from + start, to: to + start, count: 1 }
    }

    /// Where the copy of a shared object lies, which is made if this is the first `Ref` to it.
    fn shared(&mut self, ty: TypeIndex, object: usize) -> Result<usize, Error> {
        if let Some(&number) = self.numbers.get(&object) {
            let known = self.queue[number];
            self.words.ensure(known.ty == ty, object, "a shared object of two types")?;
            return Ok(known.to - self.layouts[ty].start());
        }
        let (number, (_, size)) = (self.queue.len(), self.words.object_extent(ty, object)?);
        self.append(&(number as u64).to_le_bytes()[..SHARED_HEADER], 0, 0)?;
        let copy = self.append(&[], object, size)?;
        self.numbers.try_reserve(1).map_err(|_| PlaceError::OutOfMemory)?;
        self.numbers.insert(object, number);
        let row = self.object(ty, object, copy);
        try_push(&mut self.queue, row)?;
        Ok(copy)
    }
}
