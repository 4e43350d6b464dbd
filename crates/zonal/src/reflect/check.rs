//! Checks the body of an image by its schema. It follows the order of the typed validator, and like that one
//! claims each byte exactly once.
//!
//! Inlining is forced only in optimized builds, since in others it would multiply the stack that each level takes.

use alloc::vec::Vec;

use super::body::{Body, tag_of};
use super::layout::Layouts;
use super::{Child, Reflection, malformed};
use crate::Error;
use crate::raw::{Descent, LIST_HEADER, SHARED_HEADER, SHORT_HEADER, block_size, try_push};
use crate::schema::{Scalar, Shape, Type, TypeIndex};

/// Values of one type that lie in a row in a claimed block. `tail` is the length of the tail, if there is one.
#[derive(Clone, Copy)]
struct Run {
    ty: TypeIndex,
    at: usize,
    count: usize,
    tail: usize,
}

struct Checker<'a, 't> {
    types: &'t [Type],
    layouts: &'t Layouts,
    body: Body<'a>,
    /// The bytes below it are claimed.
    cursor: usize,
    /// From here to the cursor lie short strings. Their headers and padding are ASCII, so they are checked as one text.
    unchecked_text: usize,
    descent: Descent<Run>,
    /// Each shared object met so far, by its number.
    shared: Vec<Run>,
    children: Vec<Child<'a>>,
}

type Checked<T = ()> = Result<T, Error>;

/// Returns the slot and the image of each nested zone, which is not checked.
pub(super) fn check<'a>(reflection: &Reflection<'a>) -> Checked<Vec<Child<'a>>> {
    let Reflection { header, schema, layouts, body, .. } = reflection;
    let mut checker = Checker {
        types: &schema.types,
        layouts,
        body: *body,
        cursor: 0,
        unchecked_text: 0,
        descent: Descent::new(),
        shared: Vec::new(),
        children: Vec::new(),
    };
    let root = checker.claim_object(0)?;
    checker.run(root)?;
    let (end, numbers) = (body.bytes.len(), reflection.export_table().map(|export| export.number));
    ensure(
        numbers.chain([header.next_export]).is_sorted_by(|a, b| a < b),
        end,
        "exports whose numbers are out of order",
    )?;
    for export in reflection.export_table() {
        let [ty, object] =
            [export.ty, export.offset].map(|number| usize::try_from(number).unwrap_or(usize::MAX));
        ensure(layouts.is_shared(ty), end, "an export of an unknown type")?;
        checker.refer(ty, object, end)?;
    }
    let mut next = 0;
    loop {
        while let Some(run) = checker.descent.resume() {
            checker.run(run)?;
        }
        let Some(&object) = checker.shared.get(next) else { break };
        next += 1;
        checker.run(object)?;
    }
    checker.check_text()?;
    ensure(checker.cursor == body.bytes.len(), checker.cursor, "bytes that nothing points at")?;
    ensure(next as u64 == header.shared, 0, "another number of shared objects than its header says")?;
    Ok(checker.children)
}

#[cold]
fn fail(at: usize, what: &str) -> Error {
    malformed(format_args!("at byte {at} of its zone it has {what}"))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn ensure(holds: bool, at: usize, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(fail(at, otherwise)) }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn ensure_utf8(text: Option<&[u8]>, at: usize) -> Checked {
    let valid = text.is_some_and(|text| simdutf8::basic::from_utf8(text).is_ok());
    ensure(valid, at, "text that is not UTF-8")
}

const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

const NOT_NEXT: &str = "a pointer that does not lead to the next object";
const PAST_THE_END: &str = "an object that runs past the end";

impl Checker<'_, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&self, at: usize, size: usize) -> Checked<u64> {
        self.body.number(at, size).ok_or_else(|| fail(at, PAST_THE_END))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word(&self, slot: usize) -> Checked<u64> {
        self.body.word(slot).ok_or_else(|| fail(slot, PAST_THE_END))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_text(&self) -> Checked {
        let text = &self.body.bytes[self.unchecked_text..self.cursor];
        let bits = text.as_chunks().0.iter().fold(0, |all, &word| all | u64::from_le_bytes(word));
        if bits & HIGH_BITS == 0 { Ok(()) } else { ensure_utf8(Some(text), self.unchecked_text) }
    }

    /// Claims the next block, which is not a short string.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn claim(&mut self, bytes: Option<usize>) -> Checked<usize> {
        self.check_text()?;
        let (block, room) = (self.cursor, self.body.bytes.len() - self.cursor);
        let bytes =
            bytes.filter(|&bytes| bytes <= room && room != 0).ok_or_else(|| fail(block, PAST_THE_END))?;
        self.cursor += block_size(bytes);
        self.unchecked_text = self.cursor;
        Ok(block)
    }

    fn claim_object(&mut self, ty: TypeIndex) -> Checked<Run> {
        let layout = &self.layouts[ty];
        let tail = if layout.element == 0 { 0 } else { self.body.count(self.cursor).unwrap_or(usize::MAX) };
        Ok(Run { ty, at: self.claim(layout.bytes(tail))? + layout.start(), count: 1, tail })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn expect_next(&self, word: u64, slot: usize) -> Checked {
        let leads_next = self.body.follow(word, slot) == Some(self.cursor);
        ensure(leads_next, slot, NOT_NEXT)
    }

    fn run(&mut self, Run { ty, at, count, tail }: Run) -> Checked {
        let layout = &self.layouts[ty];
        if layout.checked {
            (0..count).try_for_each(|index| self.value(ty, at + index * layout.size, tail))?;
        }
        Ok(())
    }

    /// Walks a claimed block now, or sets it aside exactly when packing did.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn descend(&mut self, run: Run) -> Checked {
        if !self.layouts[run.ty].pointers {
            return self.run(run);
        }
        if !self.descent.enter() {
            return Ok(self.descent.defer(run)?);
        }
        self.run(run)?;
        self.descent.leave();
        Ok(())
    }

    /// Strings are most of most images, so they cost no call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, ty: TypeIndex, at: usize, tail: usize) -> Checked {
        match self.types[ty].shape {
            Shape::String => self.text(self.word(at)?, at),
            _ => self.other_value(ty, at, tail),
        }
    }

    fn other_value(&mut self, ty: TypeIndex, at: usize, tail: usize) -> Checked {
        let layout = &self.layouts[ty];
        match &self.types[ty].shape {
            Shape::Scalar(Scalar::Bool) => {
                ensure(self.number(at, 1)? <= 1, at, "a bool that is neither 0 nor 1")
            }
            Shape::Scalar(Scalar::Char) => {
                let valid = char::from_u32(self.number(at, 4)? as u32).is_some();
                ensure(valid, at, "a char that is no Unicode scalar value")
            }
            Shape::Scalar(_) => Ok(()),
            Shape::Str => ensure_utf8(self.body.bytes.get(at..at + tail), at),
            &Shape::Slice(ty) => self.run(Run { ty, at, count: tail, tail: 0 }),
            &Shape::Array { element, len } => self.run(Run { ty: element, at, count: len as usize, tail: 0 }),
            Shape::String | Shape::Vec(_) | Shape::Box(_) | Shape::Ref(_) => {
                self.pointer(ty, self.word(at)?, at)
            }
            &Shape::Nullable(value) => {
                if self.word(at)? == 0 {
                    Ok(())
                } else {
                    self.value(value, at, 0)
                }
            }
            &Shape::Option(value) => match self.number(at, 1)? {
                0 => Ok(()),
                1 => self.value(value, at + layout.size - self.layouts[value].size, 0),
                _ => Err(fail(at, "an option whose tag is neither 0 nor 1")),
            },
            Shape::Struct { .. } => {
                layout.checked_fields.iter().try_for_each(|&(offset, ty)| self.value(ty, at + offset, tail))
            }
            Shape::Enum { tag_bytes, variants, .. } => {
                let variant = layout.variant(self.number(at, *tag_bytes as usize)?);
                let variant = variant.ok_or_else(|| fail(at, "an enum whose tag is that of no variant"))?;
                variants[variant]
                    .fields
                    .iter()
                    .try_for_each(|field| self.value(field.ty, at + field.offset as usize, 0))
            }
            Shape::Nested { .. } => {
                let word = self.word(at)?;
                let (first, len) = self.claim_list(1, word, at)?;
                self.children.push((at, &self.body.bytes[first..first + len]));
                Ok(())
            }
            Shape::Custom { parts, .. } => {
                let word = self.word(at)?;
                let Some((part, tag)) = tag_of(word) else { return Ok(()) };
                ensure(part < parts.len() && word & 1 == 0, at, "a tagged word of no known form")?;
                self.pointer(parts[part], word.wrapping_sub(tag), at)
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pointer(&mut self, ty: TypeIndex, word: u64, slot: usize) -> Checked {
        match self.types[ty].shape {
            Shape::String => self.text(word, slot),
            Shape::Vec(element) => match self.claim_list(self.layouts[element].size, word, slot)? {
                (_, 0) => Ok(()),
                (at, count) => self.descend(Run { ty: element, at, count, tail: 0 }),
            },
            Shape::Box(target) => {
                self.expect_next(word, slot)?;
                let object = self.claim_object(target)?;
                self.descend(object)
            }
            Shape::Ref(target) => {
                let block =
                    self.body.follow(word, slot).ok_or_else(|| fail(slot, "a Ref that is no pointer"))?;
                self.refer(target, self.body.shared_object(block), slot)
            }
            _ => unreachable!("only pointers are walked as pointers"),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn text(&mut self, word: u64, slot: usize) -> Checked {
        if word & 1 != 0 {
            ensure(u64::from(word as u8 >> 1) < self.body.form.bytes, slot, "inline text that is too long")?;
            return if word & HIGH_BITS == 0 {
                Ok(())
            } else {
                ensure_utf8(self.body.text(word, slot), slot)
            };
        }
        // The block is found from the word, so that reading it need not wait for the length of the one before.
        let block = self.body.follow(word, slot).ok_or_else(|| fail(slot, NOT_NEXT))?;
        let (size, text) =
            self.body.text_block(block).ok_or_else(|| fail(block, "text with an impossible length"))?;
        ensure(block == self.cursor, slot, NOT_NEXT)?;
        if text.start == block + SHORT_HEADER {
            let padding = (block + size).wrapping_sub(text.end);
            ensure(size < 128 * 8 && padding < 8, block, "text with an impossible length")?;
            let last = self.number(block + size - 8, 8)?;
            ensure(last >> 1 >> (63 - 8 * padding) == 0, block, "text that is not padded with zeros")?;
            self.cursor = block + size;
            return Ok(());
        }
        ensure(self.number(block, 2)? == 0, block, "text with spare room")?;
        self.claim(Some(size))?;
        ensure_utf8(self.body.bytes.get(text), block)
    }

    /// Claims a vector's block. Tells where its elements start, and how many there are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn claim_list(&mut self, size: usize, word: u64, slot: usize) -> Checked<(usize, usize)> {
        if word == 1 {
            return Ok((0, 0));
        }
        self.expect_next(word, slot)?;
        let header = self.number(self.cursor, 8)?;
        ensure(header as u8 == 0, self.cursor, "a vector with spare room")?;
        let count = usize::try_from(header >> 8).unwrap_or(usize::MAX);
        Ok((
            self.claim(count.checked_mul(size).and_then(|bytes| bytes.checked_add(LIST_HEADER)))?
                + LIST_HEADER,
            count,
        ))
    }

    /// Checks that `object` is the next shared object, or one that was already met with the same type.
    fn refer(&mut self, ty: TypeIndex, object: usize, slot: usize) -> Checked {
        let header = object.wrapping_sub(SHARED_HEADER);
        let number = self.body.count(header);
        if header == self.cursor {
            ensure(number == Some(self.shared.len()), header, "a shared object with the wrong number")?;
            self.claim(Some(SHARED_HEADER))?;
            let object = self.claim_object(ty)?;
            return Ok(try_push(&mut self.shared, object)?);
        }
        let met = number.and_then(|number| self.shared.get(number));
        let matches = met.is_some_and(|met| met.ty == ty && met.at - self.layouts[ty].start() == object);
        ensure(matches, slot, "a Ref that leads to no shared object of its type")
    }
}
