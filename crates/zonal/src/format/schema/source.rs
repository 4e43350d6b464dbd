//! A schema as Rust-like source. Names come from the image, so they are escaped.

use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};
use core::fmt::{self, Formatter, Write};

use super::{Field, Schema, Shape, TypeIndex, Variant};

/// How many types one name spells out. A stored schema may nest without end.
const LONGEST: u32 = 32;

impl Schema {
    /// The name of a type as Rust writes it, with any control character escaped.
    ///
    /// ```
    /// let schema = zonal::schema::Schema::of::<zonal::HashMap<zonal::String, u8>>();
    /// assert_eq!(schema.name_of(0), "HashMap<String, u8>");
    /// ```
    pub fn name_of(&self, ty: TypeIndex) -> String {
        fmt::from_fn(|f| self.write_name(f, ty, &mut { LONGEST })).to_string()
    }

    fn write_name(&self, f: &mut Formatter<'_>, ty: TypeIndex, budget: &mut u32) -> fmt::Result {
        let Some(rest) = budget.checked_sub(1) else { return f.write_str("..") };
        *budget = rest;
        let mut around = |before: fmt::Arguments<'_>, parts: &[TypeIndex], after: fmt::Arguments<'_>| {
            f.write_fmt(before)?;
            for (index, &part) in parts.iter().enumerate() {
                f.write_str(if index == 0 { "" } else { ", " })?;
                self.write_name(f, part, budget)?;
            }
            f.write_fmt(after)
        };
        let mut generic =
            |name: &str, parts: &[TypeIndex]| around(format_args!("{name}<"), parts, format_args!(">"));
        if let Some(map) = self.map_type(ty) {
            return generic(map.name, &[map.key.ty, map.value.ty][..2 - usize::from(map.is_set)]);
        }
        match self.types[ty].shape {
            Shape::Scalar(scalar) => f.write_str(scalar.name()),
            Shape::String => f.write_str("String"),
            Shape::Str => f.write_str("str"),
            Shape::Slice(element) => around(format_args!("["), &[element], format_args!("]")),
            Shape::Array { element, len } => around(format_args!("["), &[element], format_args!("; {len}]")),
            Shape::Vec(element) => generic("Vec", &[element]),
            Shape::Box(target) => generic("Box", &[target]),
            Shape::Ref(target) => generic("Ref", &[target]),
            Shape::Nullable(value) => generic("Option", &[value]),
            Shape::Option(value) => generic("zonal::Option", &[value]),
            Shape::Nested { root, ref discipline } => {
                around(format_args!("Nested<"), &[root], format_args!(" in {}>", discipline.escape_debug()))
            }
            Shape::Struct { ref name, .. }
            | Shape::Enum { ref name, .. }
            | Shape::Custom { ref name, .. } => {
                write!(f, "{}", name.escape_debug())
            }
        }
    }

    /// The types that a user would name as the parts of this one.
    fn parts_of(&self, ty: TypeIndex) -> alloc::vec::Vec<TypeIndex> {
        match (&self.types[ty].shape, self.map_type(ty)) {
            (_, Some(map)) => [map.key.ty, map.value.ty].into(),
            (Shape::Custom { .. }, _) => [].into(),
            (shape, _) => shape.parts(),
        }
    }

    fn write_tuple(&self, f: &mut Formatter<'_>, fields: &[Field]) -> fmt::Result {
        for (index, field) in fields.iter().enumerate() {
            write!(f, "{}{}", if index == 0 { "(" } else { ", " }, self.name_of(field.ty))?;
        }
        f.write_char(')')
    }

    fn write_struct(&self, f: &mut Formatter<'_>, name: &str, fields: &[Field]) -> fmt::Result {
        write!(f, "\nstruct {}", name.escape_debug())?;
        if Field::are_positional(fields) {
            self.write_tuple(f, fields)?;
        } else if !fields.is_empty() {
            f.write_str(" {\n")?;
            for field in fields {
                writeln!(f, "    {}: {},", field.name.escape_debug(), self.name_of(field.ty))?;
            }
            return f.write_str("}\n");
        }
        f.write_str(";\n")
    }

    fn write_enum(
        &self,
        f: &mut Formatter<'_>,
        name: &str,
        tag_bytes: u64,
        variants: &[Variant],
    ) -> fmt::Result {
        if tag_bytes != 1 {
            write!(f, "\n#[repr(u{})]", tag_bytes.saturating_mul(8))?;
        }
        writeln!(f, "\nenum {} {{", name.escape_debug())?;
        let mut implied = 0;
        for Variant { name, tag, fields } in variants {
            write!(f, "    {}", name.escape_debug())?;
            if Field::are_positional(fields) {
                self.write_tuple(f, fields)?;
            } else if !fields.is_empty() {
                for (index, field) in fields.iter().enumerate() {
                    let before = if index == 0 { " { " } else { ", " };
                    write!(f, "{before}{}: {}", field.name.escape_debug(), self.name_of(field.ty))?;
                }
                f.write_str(" }")?;
            }
            if *tag != implied {
                write!(f, " = {tag}")?;
            }
            f.write_str(",\n")?;
            implied = tag.wrapping_add(1);
        }
        f.write_str("}\n")
    }
}

/// The root's type, then each struct and enum that it reaches.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "type Root = {}; // in a {} zone", self.name_of(0), self.discipline.escape_debug())?;
        let (mut reached, mut pending) = (BTreeSet::from([0]), alloc::vec![0]);
        while let Some(ty) = pending.pop() {
            pending.extend(self.parts_of(ty).into_iter().filter(|&part| reached.insert(part)));
        }
        reached.into_iter().try_for_each(|ty| match &self.types[ty].shape {
            Shape::Struct { name, .. } if Schema::is_own(name) => Ok(()),
            Shape::Struct { name, fields } => self.write_struct(f, name, fields),
            Shape::Enum { name, tag_bytes, variants } => self.write_enum(f, name, *tag_bytes, variants),
            _ => Ok(()),
        })
    }
}
