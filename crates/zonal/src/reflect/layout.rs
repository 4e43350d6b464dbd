//! Checks that a schema describes types that could exist, and works out what a walk needs to know of each.
//!
//! After this no part of a value lies outside it or overlaps another, and a walk over a value's inline parts is
//! shallow and takes time proportional to its size.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use super::malformed;
use crate::Error;
use crate::raw::TAIL_HEADER;
use crate::schema::{Field, Scalar, Schema, Shape, TypeIndex, Variant};

/// How deep structs, enums, arrays and options may nest with no pointer between them.
const DEEPEST: u32 = 64;

/// How many parts a value may have for each of its bytes. Only types without a size come near it.
const DENSEST: u64 = 256;

#[derive(Clone, Default)]
pub(crate) struct Layout {
    /// For a type with a tail, the bytes before it.
    pub(crate) size: usize,
    /// The size of an element of its tail, or 0 if it has none.
    pub(crate) element: usize,
    /// Whether its inline bytes can hold a pointer.
    pub(crate) pointers: bool,
    /// Whether some of its bytes could be invalid.
    pub(crate) checked: bool,
    /// Whether a `Ref` points at it.
    pub(crate) is_shared: bool,
    /// The offset and type of each field of a struct that could be invalid.
    pub(crate) checked_fields: Vec<(usize, TypeIndex)>,
    /// The tag and index of each variant of an enum, by tag.
    tags: Vec<(u64, usize)>,
    /// How deep its inline parts nest.
    pub(super) depth: u32,
    parts: u64,
}

impl Layout {
    /// The index of the variant with this tag.
    #[inline]
    pub(crate) fn variant(&self, tag: u64) -> Option<usize> {
        let usual = self.tags.get(tag as usize).filter(|entry| entry.0 == tag);
        let sought = || Some(&self.tags[self.tags.binary_search_by_key(&tag, |entry| entry.0).ok()?]);
        usual.or_else(sought).map(|entry| entry.1)
    }

    /// How far into an object its fields start.
    #[inline]
    pub(crate) fn start(&self) -> usize {
        if self.element == 0 { 0 } else { TAIL_HEADER }
    }

    fn include(&mut self, part: &Layout, count: u64) {
        self.pointers |= part.pointers;
        self.checked |= part.checked;
        self.depth = self.depth.max(part.depth + 1);
        self.parts = self.parts.saturating_add(part.parts.saturating_mul(count));
    }
}

/// The layout of each type of a schema, but for those of another discipline, which only nested zones have.
#[derive(Clone)]
pub(crate) struct Layouts {
    all: Arc<[Layout]>,
    /// How many types a `Ref` points at.
    pub(super) shared_types: usize,
}

impl core::ops::Index<TypeIndex> for Layouts {
    type Output = Layout;

    #[inline(always)]
    fn index(&self, ty: TypeIndex) -> &Layout {
        &self.all[ty]
    }
}

/// A type, and what is wrong with it.
type Fault = (TypeIndex, &'static str);

impl Layouts {
    /// Whether `ty` is a type that a `Ref` points at.
    pub(crate) fn is_shared(&self, ty: TypeIndex) -> bool {
        self.all.get(ty).is_some_and(|layout| layout.is_shared)
    }

    pub(crate) fn of(schema: &Schema) -> Result<Layouts, Error> {
        let form = schema.pointer;
        if !matches!(form.bytes, 4 | 8) || !matches!(form.shared_offset, 0 | 8) || form.step == 0 {
            return Err(malformed("its schema has an impossible form of pointer"));
        }
        let mut solver = Solver { schema, layouts: vec![Layout::default(); schema.types.len()] };
        match solver.run() {
            Ok(()) => {
                let shared_types = solver.layouts.iter().filter(|layout| layout.is_shared).count();
                Ok(Layouts { all: solver.layouts.into(), shared_types })
            }
            Err((ty, fault)) => Err(malformed(format_args!("its type `{}` {fault}", schema.name_of(ty)))),
        }
    }
}

struct Solver<'a> {
    schema: &'a Schema,
    /// One that has no `parts` has not been worked out yet.
    layouts: Vec<Layout>,
}

fn ensure(holds: bool, ty: TypeIndex, fault: &'static str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err((ty, fault)) }
}

fn are_distinct<'a>(names: impl Iterator<Item = &'a str>) -> bool {
    let mut names: Vec<&str> = names.collect();
    names.sort_unstable();
    names.is_sorted_by(|a, b| a < b)
}

impl Solver<'_> {
    fn run(&mut self) -> Result<(), Fault> {
        let types = self.own_types();
        types.iter().try_for_each(|&ty| self.work_out(ty, 0))?;
        for ty in types {
            match self.schema.types[ty].shape {
                Shape::Vec(element) => {
                    let element = &self.layouts[element];
                    ensure(element.size != 0 && element.element == 0, ty, "has elements of no fixed size")?;
                }
                Shape::Ref(target) => self.layouts[target].is_shared = true,
                _ => {}
            }
        }
        ensure(self.layouts[0].element == 0, 0, "has a tail, and so cannot be the root")
    }

    /// The types that the root reaches under its own discipline.
    fn own_types(&self) -> Vec<TypeIndex> {
        let (mut met, mut pending) = (vec![[false; 2]; self.layouts.len()], vec![(0, true)]);
        while let Some((ty, mut is_own)) = pending.pop() {
            if !core::mem::replace(&mut met[ty][usize::from(is_own)], true) {
                let shape = &self.schema.types[ty].shape;
                if let Shape::Nested { discipline, .. } = shape {
                    is_own = *discipline == self.schema.discipline;
                }
                pending.extend(shape.parts().into_iter().map(|part| (part, is_own)));
            }
        }
        (0..met.len()).filter(|&ty| met[ty][1]).collect()
    }

    /// The layout of a type that lies inline in `owner`.
    fn sized(&mut self, ty: TypeIndex, owner: TypeIndex, depth: u32) -> Result<&Layout, Fault> {
        self.work_out(ty, depth + 1)?;
        ensure(self.layouts[ty].element == 0, owner, "has a tail where none can be")?;
        Ok(&self.layouts[ty])
    }

    fn work_out(&mut self, ty: TypeIndex, depth: u32) -> Result<(), Fault> {
        const TOO_DEEP: &str = "contains itself, or nests more than 64 deep without a pointer";
        if self.layouts[ty].parts != 0 {
            return Ok(());
        }
        ensure(depth <= DEEPEST, ty, TOO_DEEP)?;
        let size = self.schema.types[ty].size;
        ensure(size <= isize::MAX as u64 / 2, ty, "is too large")?;
        let mut layout = Layout { size: size as usize, parts: 1, ..Layout::default() };
        let fits = self.add_parts(&mut layout, ty, depth)?;
        ensure(fits, ty, "has the wrong size")?;
        ensure(layout.depth <= DEEPEST, ty, TOO_DEEP)?;
        ensure(layout.parts / DENSEST <= size, ty, "has more than 256 parts to a byte")?;
        layout.checked |= layout.pointers;
        self.layouts[ty] = layout;
        Ok(())
    }

    /// Tells whether the parts agree with the type's size.
    fn add_parts(&mut self, layout: &mut Layout, ty: TypeIndex, depth: u32) -> Result<bool, Fault> {
        let (types, size) = (&self.schema.types, layout.size);
        let is_word = size as u64 == self.schema.pointer.bytes;
        let points = |ty: TypeIndex| {
            matches!(types[ty].shape, Shape::String | Shape::Vec(_) | Shape::Box(_) | Shape::Ref(_))
        };
        Ok(match &types[ty].shape {
            Shape::Scalar(scalar) => {
                layout.checked = matches!(scalar, Scalar::Bool | Scalar::Char);
                size == scalar.size()
            }
            Shape::String | Shape::Vec(_) | Shape::Box(_) | Shape::Ref(_) | Shape::Nested { .. } => {
                layout.pointers = true;
                is_word
            }
            Shape::Custom { parts, .. } => {
                ensure(
                    parts.len() <= 64 && parts.iter().all(|&part| points(part)),
                    ty,
                    "has a tag for what is no pointer",
                )?;
                layout.pointers = true;
                is_word && size == 8
            }
            &Shape::Nullable(value) => {
                let is_other_word = matches!(types[value].shape, Shape::Custom { .. } | Shape::Nested { .. });
                ensure(points(value) || is_other_word, ty, "holds what is no pointer")?;
                layout.include(self.sized(value, ty, depth)?, 1);
                is_word
            }
            Shape::Str => {
                (layout.element, layout.checked) = (1, true);
                size == TAIL_HEADER
            }
            &Shape::Slice(element) => {
                let element = self.sized(element, ty, depth)?;
                ensure(element.size != 0 && !element.pointers, ty, "has elements that a tail cannot have")?;
                layout.include(element, 0);
                layout.element = element.size;
                size == TAIL_HEADER
            }
            &Shape::Option(value) => {
                let value = self.sized(value, ty, depth)?;
                layout.include(value, 1);
                layout.checked = true;
                value.size < size
            }
            &Shape::Array { element, len } => {
                let element = self.sized(element, ty, depth)?;
                layout.include(element, len);
                (element.size as u64).checked_mul(len) == Some(size as u64)
            }
            Shape::Struct { fields, .. } => self.add_record(layout, ty, fields, depth)?,
            Shape::Enum { tag_bytes, variants, .. } => {
                ensure(matches!(tag_bytes, 1 | 2 | 4), ty, "has a tag of an impossible size")?;
                self.add_variants(layout, ty, *tag_bytes as usize, variants, depth)?
            }
        })
    }

    /// Tells where the fields end.
    fn add_fields(
        &mut self,
        layout: &mut Layout,
        ty: TypeIndex,
        fields: &[Field],
        mut end: u64,
        depth: u32,
    ) -> Result<u64, Fault> {
        for field in fields {
            ensure(field.offset >= end, ty, "has fields that overlap")?;
            let part = self.sized(field.ty, ty, depth)?;
            layout.include(part, 1);
            end = field.offset.saturating_add(part.size as u64);
        }
        Ok(end)
    }

    fn add_record(
        &mut self,
        layout: &mut Layout,
        ty: TypeIndex,
        fields: &[Field],
        depth: u32,
    ) -> Result<bool, Fault> {
        ensure(are_distinct(fields.iter().map(|field| &*field.name)), ty, NAMES)?;
        let tail = fields
            .last()
            .filter(|last| matches!(self.schema.types[last.ty].shape, Shape::Str | Shape::Slice(_)));
        let end =
            self.add_fields(layout, ty, &fields[..fields.len() - usize::from(tail.is_some())], 0, depth)?;
        let mut fits = end <= layout.size as u64;
        if let Some(tail) = tail {
            self.work_out(tail.ty, depth + 1)?;
            layout.include(&self.layouts[tail.ty], 1);
            layout.element = self.layouts[tail.ty].element;
            fits =
                end <= tail.offset && tail.offset.checked_add(TAIL_HEADER as u64) == Some(layout.size as u64);
        }
        let checked = fields.iter().filter(|field| self.layouts[field.ty].checked);
        layout.checked_fields = checked.map(|field| (field.offset as usize, field.ty)).collect();
        Ok(fits)
    }

    fn add_variants(
        &mut self,
        layout: &mut Layout,
        ty: TypeIndex,
        tag_bytes: usize,
        variants: &[Variant],
        depth: u32,
    ) -> Result<bool, Fault> {
        ensure(are_distinct(variants.iter().map(|variant| &*variant.name)), ty, NAMES)?;
        let (mut end, mut most_parts) = (tag_bytes as u64, 1);
        for (index, variant) in variants.iter().enumerate() {
            ensure(are_distinct(variant.fields.iter().map(|field| &*field.name)), ty, NAMES)?;
            layout.parts = 1;
            end = end.max(self.add_fields(layout, ty, &variant.fields, tag_bytes as u64, depth)?);
            most_parts = most_parts.max(layout.parts);
            layout.tags.push((variant.tag, index));
        }
        (layout.parts, layout.checked) = (most_parts, true);
        layout.tags.sort_unstable();
        ensure(layout.tags.is_sorted_by(|a, b| a.0 < b.0), ty, "has two variants with one tag")?;
        Ok(end <= layout.size as u64)
    }
}

const NAMES: &str = "has a name twice";
