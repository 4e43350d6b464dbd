//! Says how a stored schema differs from the one asked for.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::{Field, Schema, Shape, TypeIndex, Variant};
use crate::{Error, ErrorKind};

/// How deep a type's name is spelled out. A stored schema may nest without end.
const NAME_DEPTH: u32 = 16;

impl Schema {
    /// The name of a type as Rust writes it, with any control character escaped.
    pub fn name_of(&self, ty: TypeIndex) -> String {
        self.name_within(ty, NAME_DEPTH)
    }

    fn name_within(&self, ty: TypeIndex, depth: u32) -> String {
        let inner = |ty: &TypeIndex| if depth == 0 { "..".into() } else { self.name_within(*ty, depth - 1) };
        match &self.types[ty].shape {
            Shape::Scalar(scalar) => scalar.name().into(),
            Shape::String => "String".into(),
            Shape::Str => "str".into(),
            Shape::Slice(element) => format!("[{}]", inner(element)),
            Shape::Vec(element) => format!("Vec<{}>", inner(element)),
            Shape::Box(target) => format!("Box<{}>", inner(target)),
            Shape::Ref(target) => format!("Ref<{}>", inner(target)),
            Shape::Nullable(value) => format!("Option<{}>", inner(value)),
            Shape::Option(value) => format!("zonal::Option<{}>", inner(value)),
            Shape::Nested { discipline, root } => {
                format!("Nested<{} in {}>", inner(root), discipline.escape_debug())
            }
            Shape::Array { element, len } => format!("[{}; {len}]", inner(element)),
            Shape::Struct { name, .. } | Shape::Enum { name, .. } | Shape::Custom { name, .. } => {
                name.escape_debug().to_string()
            }
        }
    }

    /// The error for opening an image with the schema `stored` as this one.
    #[cold]
    pub(crate) fn refusal_of(&self, stored: &Schema) -> Error {
        let mut comparison = Comparison { stored, wanted: self, pending: Vec::new(), lines: Vec::new() };
        comparison.run();
        if comparison.lines.is_empty() {
            comparison.lines.push("its types have another layout".into());
        }
        let lines = comparison.lines.join("\n  ");
        Error::new(
            ErrorKind::WrongType,
            format_args!("the image does not hold a `{}`:\n  {lines}", self.name_of(0)),
        )
    }
}

struct Comparison<'a> {
    stored: &'a Schema,
    wanted: &'a Schema,
    /// Where a pair of types was met, the stored one, and the wanted one.
    pending: Vec<(String, TypeIndex, TypeIndex)>,
    lines: Vec<String>,
}

impl Comparison<'_> {
    fn run(&mut self) {
        let (stored, wanted) = (self.stored, self.wanted);
        if stored.discipline != wanted.discipline {
            let (found, asked) = (stored.discipline.escape_debug(), &wanted.discipline);
            self.lines.push(format!("it is a `{found}` zone, not a `{asked}` one"));
        } else if stored.pointer != wanted.pointer {
            self.lines.push("its pointers have another form".into());
        }
        let mut compared = BTreeSet::new();
        self.pending.push(("its root".into(), 0, 0));
        while let Some((place, old, new)) = self.pending.pop() {
            let (old_name, new_name) = (stored.name_of(old), wanted.name_of(new));
            if old_name != new_name {
                self.lines.push(format!("{place} is `{old_name}` in the image, and `{new_name}` here"));
            } else if compared.insert(new) {
                self.parts(&place, &new_name, &stored.types[old].shape, &wanted.types[new].shape);
            }
        }
    }

    fn parts(&mut self, place: &str, name: &str, old: &Shape, new: &Shape) {
        use Shape::{Array, Box, Custom, Enum, Nullable, Option, Ref, Slice, Struct, Vec};
        match (old, new) {
            (Struct { fields: old, .. }, Struct { fields: new, .. }) => self.fields(place, name, old, new),
            (Enum { variants: old, .. }, Enum { variants: new, .. }) => self.variants(place, name, old, new),
            (Custom { parts: old, .. }, Custom { parts: new, .. }) => {
                self.pending
                    .extend(old.iter().zip(new).map(|(old, new)| (format!("a part of {place}"), *old, *new)));
            }
            (
                Slice(old)
                | Vec(old)
                | Box(old)
                | Ref(old)
                | Nullable(old)
                | Option(old)
                | Array { element: old, .. }
                | Shape::Nested { root: old, .. },
                Slice(new)
                | Vec(new)
                | Box(new)
                | Ref(new)
                | Nullable(new)
                | Option(new)
                | Array { element: new, .. }
                | Shape::Nested { root: new, .. },
            ) => self.pending.push((place.into(), *old, *new)),
            _ if old != new => self.lines.push(format!("`{name}` is another kind of type in the image")),
            _ => {}
        }
    }

    /// Reports the names that only one side has, and returns the pairs that both have.
    fn matched<'t, T>(
        &mut self,
        prefix: &str,
        old: &'t [T],
        new: &'t [T],
        name: fn(&T) -> &str,
    ) -> Vec<(&'t T, &'t T)> {
        let mut pairs = Vec::new();
        for item in new {
            match old.iter().find(|old| name(old) == name(item)) {
                Some(old) => pairs.push((old, item)),
                None => self.lines.push(format!("`{prefix}{}` is not in the image", name(item))),
            }
        }
        for gone in old.iter().filter(|old| new.iter().all(|item| name(item) != name(old))) {
            self.lines.push(format!("`{prefix}{}` is only in the image", name(gone).escape_debug()));
        }
        pairs
    }

    fn fields(&mut self, place: &str, owner: &str, old: &[Field], new: &[Field]) {
        let pairs = self.matched(&format!("{owner}."), old, new, |field| &field.name);
        if !pairs.is_sorted_by_key(|(old, _)| old.offset) {
            self.lines.push(format!("the fields of `{owner}` are in another order in the image"));
        }
        for (old, new) in pairs.into_iter().rev() {
            // The fields of this crate's containers mean nothing to a user; the field that holds one does.
            let place =
                if owner.starts_with("zonal::") { place.into() } else { format!("`{owner}.{}`", new.name) };
            self.pending.push((place, old.ty, new.ty));
        }
    }

    fn variants(&mut self, place: &str, owner: &str, old: &[Variant], new: &[Variant]) {
        for (old, new) in self.matched(&format!("{owner}::"), old, new, |variant| &variant.name) {
            let name = format!("{owner}::{}", new.name);
            if old.tag != new.tag {
                self.lines
                    .push(format!("`{name}` has the tag {} in the image, and {} here", old.tag, new.tag));
            }
            self.fields(place, &name, &old.fields, &new.fields);
        }
    }
}
