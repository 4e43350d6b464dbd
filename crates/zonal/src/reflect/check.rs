//! Checks the body of an image by its schema.
//!
//! It is the typed validator with the schema in place of Rust's types: it finds each pointer, and leaves the blocks to
//! the same [`Claims`] and their order to the same [`Driver`]. Only values in claimed blocks are walked, so each lies
//! within the body.
//!
//! Inlining is forced only in optimized builds, since in others it would multiply the stack that each level takes.

use alloc::vec::Vec;

use super::body::{Body, tag_of};
use super::layout::Layouts;
use super::{Child, Reflection, checked};
use crate::format::Blocks;
use crate::format::codec::saturate;
use crate::raw::{Claimed, Claims, Descent, Driver, LIST_HEADER, ObjectSize, Rejected, try_push};
use crate::schema::{Scalar, Shape, Type, TypeIndex};
use crate::{Error, PlaceError};

/// Values of one type that lie in a row in a claimed block. `tail` is the length of the tail, if there is one.
#[derive(Clone, Copy)]
struct Row {
    ty: TypeIndex,
    at: usize,
    count: usize,
    tail: usize,
}

struct Checker<'a, 't> {
    types: &'t [Type],
    layouts: &'t Layouts,
    body: Body<'a>,
    claims: Claims<'a, TypeIndex>,
    descent: Descent<Row>,
    children: Vec<Child<'a>>,
}

/// Returns the slot and the image of each nested zone, which is not checked.
pub(super) fn check<'a>(reflection: &Reflection<'a>, blocks: &Blocks<'a>) -> Result<Vec<Child<'a>>, Error> {
    let Reflection { schema, layouts, body, .. } = reflection;
    let mut claims = Claims::new(blocks);
    if claims.start(blocks, layouts[0].size, layouts.shared_types, reflection.export_table()).is_err() {
        return claims.finish(Err(Rejected)).map(|_| Vec::new());
    }
    let (types, descent) = (&schema.types, Descent::new());
    let mut checker = Checker { types, layouts, body: *body, claims, descent, children: Vec::new() };
    let walked = checker.walk_zone(checker.object(0, 0), |checker| {
        let end = body.bytes.len();
        reflection.export_table().try_for_each(|export| {
            let ty = saturate(export.ty);
            checker.claims.ensure(layouts.is_shared(ty), end, "an export of an unknown type")?;
            checker.claims.shared(saturate(export.offset), end, ty, checker.size_of(ty))
        })
    });
    checker.claims.finish(walked).map(|_| checker.children)
}

impl Driver for Checker<'_, '_> {
    type Block = Row;
    type Stop = Rejected;

    fn descent(&mut self) -> &mut Descent<Row> {
        &mut self.descent
    }

    fn walk(&mut self, Row { ty, at, count, tail }: Row) -> Claimed {
        let layout = &self.layouts[ty];
        if layout.checked {
            (0..count).try_for_each(|index| self.value(ty, at + index * layout.size, tail))?;
        }
        Ok(())
    }

    fn next_shared(&mut self) -> Option<Row> {
        self.claims.next_shared().map(|(object, ty)| self.object(ty, object))
    }

    fn out_of_memory(&mut self, error: PlaceError) -> Rejected {
        self.claims.stop(error)
    }
}

impl Checker<'_, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&self, at: usize, size: usize) -> u64 {
        checked(self.body.number(at, size))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word(&self, slot: usize) -> u64 {
        checked(self.body.word(slot))
    }

    /// The offset that a word leads to. It may lie anywhere.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow(&mut self, word: u64, slot: usize) -> Claimed<usize> {
        self.body.follow(word, slot).ok_or_else(|| self.claims.fail(slot, "a word that is no pointer"))
    }

    fn size_of(&self, ty: TypeIndex) -> ObjectSize {
        ObjectSize { fixed: self.layouts[ty].size, element: self.layouts[ty].element }
    }

    /// The value in a claimed object.
    fn object(&self, ty: TypeIndex, object: usize) -> Row {
        let layout = &self.layouts[ty];
        let tail = if layout.element == 0 { 0 } else { checked(self.body.count(object)) };
        Row { ty, at: object + layout.start(), count: 1, tail }
    }

    /// Strings are most of most images, so they cost no call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, ty: TypeIndex, at: usize, tail: usize) -> Claimed {
        match self.types[ty].shape {
            Shape::String => self.text(self.word(at), at),
            _ => self.other_value(ty, at, tail),
        }
    }

    fn other_value(&mut self, ty: TypeIndex, at: usize, tail: usize) -> Claimed {
        let layout = &self.layouts[ty];
        match &self.types[ty].shape {
            Shape::Scalar(Scalar::Bool) => {
                self.claims.ensure(self.number(at, 1) <= 1, at, "a bool that is neither 0 nor 1")
            }
            Shape::Scalar(Scalar::Char) => {
                let valid = char::from_u32(self.number(at, 4) as u32).is_some();
                self.claims.ensure(valid, at, "a char that is no Unicode scalar value")
            }
            Shape::Scalar(_) => Ok(()),
            Shape::Str => self.claims.utf8(at, tail),
            &Shape::Slice(ty) => self.walk(Row { ty, at, count: tail, tail: 0 }),
            &Shape::Array { element, len } => {
                self.walk(Row { ty: element, at, count: len as usize, tail: 0 })
            }
            Shape::String | Shape::Vec(_) | Shape::Box(_) | Shape::Ref(_) => {
                self.pointer(ty, self.word(at), at)
            }
            Shape::Nullable(_) if self.word(at) == 0 => Ok(()),
            &Shape::Nullable(value) => self.value(value, at, 0),
            &Shape::Option(value) => match self.number(at, 1) {
                0 => Ok(()),
                1 => self.value(value, at + layout.size - self.layouts[value].size, 0),
                _ => Err(self.claims.fail(at, "an option whose tag is neither 0 nor 1")),
            },
            Shape::Struct { .. } => {
                layout.checked_fields.iter().try_for_each(|&(offset, ty)| self.value(ty, at + offset, tail))
            }
            Shape::Enum { tag_bytes, variants, .. } => {
                let Some(variant) = layout.variant(self.number(at, *tag_bytes as usize)) else {
                    return Err(self.claims.fail(at, "an enum whose tag is that of no variant"));
                };
                let mut fields = variants[variant].fields.iter();
                fields.try_for_each(|field| self.value(field.ty, at + field.offset as usize, 0))
            }
            Shape::Nested { .. } => {
                let (first, len) = self.list(1, self.word(at), at)?;
                let child = (at, &self.body.bytes[first..first + len]);
                try_push(&mut self.children, child).map_err(|error| self.claims.stop(error))
            }
            Shape::Custom { parts, .. } => {
                let word = self.word(at);
                let Some((part, tag)) = tag_of(word) else { return Ok(()) };
                self.claims.ensure(
                    part < parts.len() && word & 1 == 0,
                    at,
                    "a tagged word of no known form",
                )?;
                self.pointer(parts[part], word.wrapping_sub(tag), at)
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pointer(&mut self, ty: TypeIndex, word: u64, slot: usize) -> Claimed {
        match self.types[ty].shape {
            Shape::String => self.text(word, slot),
            Shape::Vec(ty) => match self.list(self.layouts[ty].size, word, slot)? {
                (_, 0) => Ok(()),
                (at, count) => self.descend(self.layouts[ty].pointers, Row { ty, at, count, tail: 0 }),
            },
            Shape::Box(ty) => {
                let object = self.follow(word, slot)?;
                self.claims.object(object, slot, self.size_of(ty))?;
                self.descend(self.layouts[ty].pointers, self.object(ty, object))
            }
            Shape::Ref(ty) => {
                let block = self.follow(word, slot)?;
                self.claims.shared(self.body.shared_object(block), slot, ty, self.size_of(ty))
            }
            _ => unreachable!("only pointers are walked as pointers"),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn text(&mut self, word: u64, slot: usize) -> Claimed {
        if word & 1 != 0 {
            return self.claims.inline_text(word, slot, self.body.form.bytes as usize);
        }
        let block = self.follow(word, slot)?;
        self.claims.text(block, slot)
    }

    /// Claims a vector's block. Tells where its elements start, and how many there are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn list(&mut self, element: usize, word: u64, slot: usize) -> Claimed<(usize, usize)> {
        if word == 1 {
            return Ok((0, 0));
        }
        let block = self.follow(word, slot)?;
        self.claims.list(block, slot, element).map(|len| (block + LIST_HEADER, len))
    }
}
