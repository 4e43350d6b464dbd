//! The types that a plan writes: those of the new zone, and those of the worksheet of each conversion that they name.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::any::TypeId;

use crate::Error;
use crate::migrate::Target;
use crate::reflect::Layouts;
use crate::schema::{Hint, Hints, Schema, TypeIndex};

/// The types of one image.
pub(super) struct Goal {
    head: &'static [u8],
    pub(super) schema: Schema,
    pub(super) layouts: Layouts,
    own_hints: Hints,
    /// For each of those, its index in [`Goals::hints`].
    numbers: Vec<usize>,
}

/// The first is that of the new zone.
pub(in crate::migrate) struct Goals {
    pub(super) all: Vec<Goal>,
    /// A type that is part of several goals has its hints here once, so that each default and conversion runs once.
    pub(in crate::migrate) hints: Vec<Hint>,
}

impl Goals {
    pub(in crate::migrate) fn of(target: Target) -> Result<Goals, Error> {
        let mut goals = Goals { all: Vec::new(), hints: Vec::new() };
        let (mut pending, mut numbers) = (vec![target], BTreeMap::<(TypeId, usize), usize>::new());
        while let Some(target) = pending.pop() {
            if goals.index_of(target).is_some() {
                continue;
            }
            let (schema, own_hints) = (target.describe)();
            let number = |(identity, hint): ((TypeId, usize), Hint)| {
                *numbers.entry(identity).or_insert_with(|| {
                    if let Hint::Converts(_, conversion) = hint {
                        pending.push(conversion.worksheet);
                    }
                    goals.hints.push(hint);
                    goals.hints.len() - 1
                })
            };
            let (numbers, layouts) = (own_hints.identified().map(number).collect(), Layouts::of(&schema)?);
            goals.all.push(Goal { head: (target.head)(), schema, layouts, own_hints, numbers });
        }
        Ok(goals)
    }

    pub(super) fn index_of(&self, target: Target) -> Option<usize> {
        self.all.iter().position(|goal| core::ptr::eq(goal.head, (target.head)()))
    }

    /// The hints of one variant, or with `""` of the type itself, each with its number.
    pub(super) fn hints_of(
        &self,
        goal: usize,
        ty: TypeIndex,
        variant: &str,
    ) -> impl Iterator<Item = (usize, Hint)> {
        let goal = &self.all[goal];
        goal.own_hints
            .of(ty, variant)
            .map(|(index, _)| (goal.numbers[index], self.hints[goal.numbers[index]]))
    }

    /// The index that a type of `goal` has in the new zone, if it is part of that.
    pub(super) fn in_new_zone(&self, goal: usize, ty: TypeIndex) -> Option<TypeIndex> {
        let id = self.all[goal].own_hints.types[ty];
        self.all[0].own_hints.types.iter().position(|&other| other == id)
    }
}
