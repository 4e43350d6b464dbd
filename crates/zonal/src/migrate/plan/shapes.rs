//! What each kind of old type becomes, where no conversion is involved.

use core::mem::discriminant;

use super::moves::{fields_of, peeled};
use super::{MOST_STALLS, Owner, Planner, Request};
use crate::migrate::numbers::{Numeric, is_number};
use crate::migrate::operations::{
    Absence, Detour, Operation, Sequence, Shared, Source, Step, Storage, Variants,
};
use crate::reflect::Layouts;
use crate::schema::{Field, Hint, Schema, Shape, TypeIndex};

pub(super) fn storage(shape: &Shape) -> Storage {
    match *shape {
        Shape::Array { len, .. } => Storage::Array(len as usize),
        Shape::Str | Shape::Slice(_) => Storage::Tail,
        _ => Storage::Block,
    }
}

/// How `ty` says that there is no value, and the type of the value.
fn absence(ty: TypeIndex, shape: &Shape, layouts: &Layouts) -> (Absence, TypeIndex) {
    match *shape {
        Shape::Nullable(value) => (Absence::ZeroWord, value),
        Shape::Option(value) => (Absence::Tag(layouts[ty].size - layouts[value].size), value),
        _ => (Absence::Never, ty),
    }
}

pub(super) fn is_box_or_option(shape: &Shape) -> bool {
    matches!(shape, Shape::Box(_) | Shape::Option(_) | Shape::Nullable(_))
}

/// The type inside every box, option and `Ref`.
pub(super) fn core_of(schema: &Schema, ty: TypeIndex) -> TypeIndex {
    peeled(schema, ty, |shape| is_box_or_option(shape) || matches!(shape, Shape::Ref(_)))
}

/// Which of two types is a struct of one field around the other.
enum Wrapper<'a> {
    Old(&'a Field),
    New(&'a Field),
}

impl<'a> Planner<'a> {
    /// `None` if the old type does not convert to the new one.
    pub(super) fn operation(&mut self, request: Request) -> Option<Operation> {
        if request.stalls > MOST_STALLS {
            return None;
        }
        if self.choose_for_type(request) {
            return Some(Operation::Copy(0));
        }
        if request.view.is_some() {
            return self.of_view(request);
        }
        let (stored, schema) = (self.old_types(request.source).0, self.schema(request.goal));
        let cores = (core_of(stored, request.old), core_of(schema, request.new));
        match self.wrapper(request, cores.0, cores.1) {
            Some(Wrapper::New(field)) if request.new == cores.1 => Some(self.wrap(request, "", &field.name)),
            Some(Wrapper::Old(field)) if request.old == cores.0 => {
                self.alter(true);
                let value = self.request(request.part(field.ty, request.new));
                Some(Operation::Via(Detour::Field(field.offset as usize), value))
            }
            _ => self.by_shape(request),
        }
    }

    /// Two structs are matched field by field, unless one is a newtype that plainly holds the other.
    fn wrapper(&self, request: Request, old: TypeIndex, new: TypeIndex) -> Option<Wrapper<'a>> {
        let (stored, schema) = (self.old_types(request.source).0, self.schema(request.goal));
        let owner = Owner { goal: request.goal, ty: new, variant: "" };
        // Such a wrapping is a route of its own.
        if self.hints(owner).any(|hint| matches!(hint.1, Hint::Wraps(_))) {
            return None;
        }
        let (old_fields, new_fields) = match (fields_of(stored, old), fields_of(schema, new)) {
            (None, Some([field])) => return Some(Wrapper::New(field)),
            (Some([field]), None) => return Some(Wrapper::Old(field)),
            (old, new) => (old?, new?),
        };
        let (old_name, new_name) = (stored.types[old].shape.name(), schema.types[new].shape.name());
        let are_strangers = !old_fields.is_empty()
            && !new_fields.is_empty()
            && !old_fields.iter().any(|field| self.knows(owner, new_fields, &field.name));
        let newtype = |schema: &Schema, fields: &'a [Field], other: &[Field], other_name: Option<&str>| {
            let [field] = fields else { return None };
            let inner = core_of(schema, field.ty);
            let holds_by_name = old_name != new_name && schema.types[inner].shape.name() == other_name;
            let could_hold = other.len() == 1 || fields_of(schema, inner).is_some();
            (Field::are_positional(fields) && (holds_by_name || (are_strangers && could_hold)))
                .then_some(field)
        };
        let in_new = newtype(schema, new_fields, old_fields, old_name).map(Wrapper::New);
        in_new.or_else(|| newtype(stored, old_fields, new_fields, new_name).map(Wrapper::Old))
    }

    /// Some old fields become a struct, which may lie in a box, an option or a shared object.
    fn of_view(&mut self, request: Request) -> Option<Operation> {
        let (schema, inner) = (self.schema(request.goal), |new| request.part(request.old, new));
        let shape = &schema.types[request.new].shape;
        Some(match *shape {
            Shape::Box(new) => Operation::Box(self.object(inner(new))),
            Shape::Ref(new) => Operation::Share(self.object(inner(new))),
            Shape::Nullable(_) | Shape::Option(_) => {
                let (to, new) = absence(request.new, shape, self.layouts(request.goal));
                Operation::Option { from: Absence::Never, to, value: self.request(inner(new)) }
            }
            _ => {
                let old = self.views[request.view?].clone();
                Operation::Record(self.fields(request, "", &old, fields_of(schema, request.new)?))
            }
        })
    }

    fn by_shape(&mut self, request: Request) -> Option<Operation> {
        use Shape::{
            Array, Box, Custom, Enum, Nullable, Option, Ref, Scalar, Slice, Str, String, Struct, Vec,
        };
        let Request { source, old, goal, new, .. } = request;
        let ((stored, old_layouts), schema) = (self.old_types(source), self.schema(goal));
        let (old_shape, new_shape) = self.shapes(request);
        let pair = |old: TypeIndex, new: TypeIndex| request.part(old, new);
        let same_words = stored.pointer.bytes == schema.pointer.bytes;
        Some(match (old_shape, new_shape) {
            (&Box(old), &Box(target)) => {
                let target = self.object(pair(old, target));
                Operation::Via(Detour::Unbox(old), self.add(Operation::Box(target), old))
            }
            (&Box(old), _) => Operation::Via(Detour::Unbox(old), self.request(pair(old, new))),
            (_, &Box(new)) => Operation::Box(self.object(pair(old, new))),
            (_, Nullable(_) | Option(_)) => {
                let ((from, old), (to, new)) =
                    (absence(old, old_shape, old_layouts), absence(new, new_shape, self.layouts(goal)));
                Operation::Option { from, to, value: self.request(pair(old, new)) }
            }
            (_, &Ref(new))
                if !matches!(stored.types[peeled(stored, old, is_box_or_option)].shape, Ref(_)) =>
            {
                Operation::Share(self.object(pair(old, new)))
            }
            (Nullable(_) | Option(_), _) => {
                let (from, old) = absence(old, old_shape, old_layouts);
                Operation::Via(Detour::Unwrap(from), self.request(pair(old, new)))
            }
            (Scalar(from), Scalar(to)) if from == to => Operation::Copy(to.size()),
            (&Scalar(from), &Scalar(to)) if is_number(from) && is_number(to) => {
                self.alter(true);
                Operation::Number { from, to }
            }
            _ if let (Some(from), Some(to)) = (Numeric::of(stored, old), Numeric::of(schema, new))
                && from != to =>
            {
                self.alter(true);
                Operation::OtherNumber { from, to }
            }
            (String, String) if same_words => Operation::String,
            (String | Str, String | Str) => {
                Operation::Text { from: storage(old_shape), to: storage(new_shape) }
            }
            (Array { len: old, .. }, Array { len: new, .. }) if old != new => return None,
            (
                &(Vec(old) | Slice(old) | Array { element: old, .. }),
                &(Vec(new) | Slice(new) | Array { element: new, .. }),
            ) => Operation::Sequence(Sequence {
                from: storage(old_shape),
                to: storage(new_shape),
                old_size: old_layouts[old].size,
                element: self.object(pair(old, new)),
            }),
            (&Ref(old), &Ref(new)) => {
                self.node().ref_targets = (source == Source::Stored).then_some((old, goal, new));
                Operation::Ref(Shared { old, source, target: self.object(pair(old, new)) })
            }
            (Shape::Nested { .. }, Shape::Nested { .. }) => {
                self.hints(Owner { goal, ty: new, variant: "" }).find_map(|hint| match hint.1 {
                    Hint::Child(target) => Some(Operation::Nested(target)),
                    _ => None,
                })?
            }
            (Struct { .. }, Struct { .. })
                if old_shape.name() == new_shape.name() || !self.has_map(request) =>
            {
                self.record(request)?
            }
            (Enum { tag_bytes, variants: old, .. }, Enum { .. }) => {
                Operation::Enum(Variants { old_tag: *tag_bytes as usize, new: self.variants(request, old) })
            }
            (Custom { name: old_name, parts: old }, Custom { name, parts: new })
                if same_words && old_name == name && old.len() == new.len() =>
            {
                let kind = |schema: &Schema, &ty: &TypeIndex| discriminant(&schema.types[ty].shape);
                old.iter().zip(new).all(|(old, new)| kind(stored, old) == kind(schema, new)).then_some(())?;
                Operation::Tagged(
                    old.iter().zip(new).map(|(&old, &new)| self.request(pair(old, new))).collect(),
                )
            }
            _ => {
                self.alter(true);
                self.collect(request)?
            }
        })
    }

    fn has_map(&self, Request { source, old, goal, new, .. }: Request) -> bool {
        self.old_types(source).0.map_type(old).is_some() || self.schema(goal).map_type(new).is_some()
    }

    fn record(&mut self, request: Request) -> Option<Operation> {
        let (stored, schema) = (self.old_types(request.source).0, self.schema(request.goal));
        if let Some(new) = fields_of(schema, request.new) {
            let old = Self::old_fields(fields_of(stored, request.old)?, 0);
            return Some(Operation::Record(self.fields(request, "", &old, new)));
        }
        // This crate's own structs never change. What they hold is reported as part of the user's field.
        let (Shape::Struct { name: old_name, fields: old }, Shape::Struct { name, fields: new }) =
            self.shapes(request)
        else {
            return None;
        };
        (old_name == name && old.iter().map(|field| &field.name).eq(new.iter().map(|field| &field.name)))
            .then_some(())?;
        let step = |(old, new): (&Field, &Field)| Step {
            from: old.offset as usize,
            to: new.offset as usize,
            operation: self.request(request.part(old.ty, new.ty)),
        };
        let steps = old.iter().zip(new).map(step).collect();
        if schema.map_type(request.new).is_some_and(|map| !map.is_set) {
            self.rebuild_if_keys_alter(request)?;
        }
        Some(Operation::Record(steps))
    }
}
