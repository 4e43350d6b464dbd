//! Builds the schema of a Rust type.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::any::TypeId;

use super::{PointerForm, Schema, Shape, Type, TypeIndex};
use crate::raw::{Word, shared_offset};
use crate::{Discipline, Region, Root, Zoned};

type Describe = fn(&mut Describer) -> Shape;

/// Collects the types of a [`Schema`].
pub struct Describer {
    indices: BTreeMap<TypeId, TypeIndex>,
    /// Each type met, with its size. They are described in turn, so recursive types need no special case.
    met: Vec<(u64, Describe)>,
}

impl Describer {
    /// The index of `T`, which is added if it is new.
    pub fn type_of<T: Zoned<D> + ?Sized, D: Discipline>(&mut self) -> TypeIndex {
        self.index(TypeId::of::<T>(), T::FIXED, T::describe)
    }

    fn index(&mut self, id: TypeId, size: usize, describe: Describe) -> TypeIndex {
        *self.indices.entry(id).or_insert_with(|| {
            self.met.push((size as u64, describe));
            self.met.len() - 1
        })
    }

    fn finish(mut self) -> Vec<Type> {
        let mut types = Vec::new();
        while let Some(&(size, describe)) = self.met.get(types.len()) {
            types.push(Type { size, shape: describe(&mut self) });
        }
        types
    }
}

impl Schema {
    /// The schema of a zone whose root is `T`.
    pub fn of<T: Root<Discipline: Region>>() -> Schema {
        let mut describer = Describer { indices: BTreeMap::new(), met: Vec::new() };
        describer.type_of::<T, T::Discipline>();
        Schema {
            discipline: T::Discipline::NAME.into(),
            pointer: PointerForm::of::<T::Discipline>(),
            types: describer.finish(),
        }
    }
}

impl PointerForm {
    /// Found by lowering a few pointers, so that a discipline need not state it a second time.
    fn of<D: Region>() -> PointerForm {
        let bytes = size_of::<D::Word>() as u64;
        let word = |distance: usize, slot: usize| D::lower(4096 + distance, 4096 + slot).bits();
        let minus = |a: u64, b: u64| D::Word::from_bits(a.wrapping_sub(b)).bits();
        let step = minus(word(16, 0), word(8, 0));
        PointerForm {
            bytes,
            bias: minus(word(8, 0), step),
            step,
            second_half: if bytes == 4 { minus(word(8, 4), word(8, 0)) } else { 0 },
            shared_offset: shared_offset::<D>() as u64,
        }
    }
}
