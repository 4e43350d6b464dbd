//! The schema of a part of a zone.

use alloc::vec;
use alloc::vec::Vec;

use super::{Schema, Shape, Type, TypeIndex};

impl Shape {
    /// Replaces every type that it names, in the order of [`parts`](Self::parts).
    fn renumber(&mut self, mut new: impl FnMut(TypeIndex) -> TypeIndex) {
        use Shape::{Array, Box, Nested, Nullable, Option, Ref, Slice, Vec};
        let mut replace = |ty: &mut TypeIndex| *ty = new(*ty);
        match self {
            Shape::Scalar(_) | Shape::String | Shape::Str => {}
            Slice(ty) | Vec(ty) | Box(ty) | Ref(ty) | Nullable(ty) | Option(ty) => replace(ty),
            Array { element: ty, .. } | Nested { root: ty, .. } => replace(ty),
            Shape::Struct { fields, .. } => fields.iter_mut().for_each(|field| replace(&mut field.ty)),
            Shape::Enum { variants, .. } => {
                let fields = variants.iter_mut().flat_map(|variant| &mut variant.fields);
                fields.for_each(|field| replace(&mut field.ty));
            }
            Shape::Custom { parts, .. } => parts.iter_mut().for_each(replace),
        }
    }
}

impl Schema {
    /// The schema of a zone whose root is of the type `root`. That is this schema's type `index`, or a new one that is made
    /// of this schema's. The types are listed as a writer lists them, so the result is the schema of the Rust type.
    pub(crate) fn with_root(&self, root: Type, index: Option<TypeIndex>) -> Schema {
        let (mut types, mut numbers) = (vec![root], vec![None; self.types.len()]);
        index.into_iter().for_each(|index| numbers[index] = Some(0));
        let mut next = 0;
        while next < types.len() {
            let (known, mut met) = (types.len(), Vec::new());
            types[next].shape.renumber(|ty| {
                *numbers[ty].get_or_insert_with(|| {
                    met.push(self.types[ty].clone());
                    known + met.len() - 1
                })
            });
            types.append(&mut met);
            next += 1;
        }
        Schema { discipline: self.discipline.clone(), pointer: self.pointer, types }
    }
}
