//! Copies each shared object once, whether it is met in the stored image or through what a conversion returned.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::{Converted, Converter};
use crate::PlaceError;
use crate::migrate::calls::Identity;
use crate::migrate::old::Old;
use crate::migrate::operations::{Object, Shared, Source};
use crate::raw::{SHARED_HEADER, try_push};
use crate::reflect::{Reflection, Value, checked};
use crate::schema::TypeIndex;

/// Where the copy of an old shared object is, or 0, and its type.
type Copy = (usize, TypeIndex);

#[derive(Default)]
pub(super) struct Copies {
    /// If a whole zone is converted: the address of its image, and the copies of its objects by number. A table of that size
    /// for the keys of each map would take quadratic time.
    whole: Option<(usize, Vec<Copy>)>,
    others: hashbrown::HashMap<Identity, Copy>,
    /// Otherwise, the original of each new object that has one, by the new number.
    pub(super) originals: Vec<Option<Identity>>,
    /// The objects that conversions have passed on from their inputs, and the new types of those that they have made.
    passed_on: hashbrown::HashSet<Identity>,
    made: BTreeSet<TypeIndex>,
}

fn identity(image: &Reflection<'_>, object: usize) -> Identity {
    (image.image.as_ptr().addr(), checked(image.body.shared_number(object)))
}

impl Copies {
    pub(super) fn of_whole(zone: &Reflection<'_>) -> Copies {
        Copies { whole: Some((zone.image.as_ptr().addr(), Vec::new())), ..Copies::default() }
    }

    #[inline]
    fn of(&mut self, (image, number): Identity) -> Result<&mut Copy, PlaceError> {
        let Some((_, table)) = self.whole.as_mut().filter(|whole| whole.0 == image) else {
            self.others.try_reserve(1).map_err(|_| PlaceError::OutOfMemory)?;
            return Ok(self.others.entry((image, number)).or_default());
        };
        if number >= table.len() {
            table.try_reserve(number + 1 - table.len())?;
            table.resize(number + 1, (0, 0));
        }
        Ok(&mut table[number])
    }
}

impl<'a> Converter<'a, '_> {
    /// Where a new shared object for `old` lies. It is filled in its turn.
    pub(super) fn share(
        &mut self,
        target: Object,
        old: Old<'a>,
        original: Option<Identity>,
    ) -> Converted<usize> {
        let (block, batch) = self.allocate(target, old, SHARED_HEADER)?;
        self.output.number(block, 8, self.queue.len() as u64);
        try_push(&mut self.queue, batch)?;
        if self.copies.whole.is_none() {
            try_push(&mut self.copies.originals, original)?;
        }
        Ok(block + SHARED_HEADER)
    }

    /// Where the copy of a shared object lies.
    pub(super) fn shared(
        &mut self,
        image: &'a Reflection<'a>,
        object: usize,
        shared: Shared,
    ) -> Converted<usize> {
        let Shared { old: ty, source, target } = shared;
        let (mut identity, old) = (identity(image, object), || Old::from(Value::object(image, ty, object)));
        if let Source::Worksheet(_) = source {
            if let Some(original) = self.results.original_of(identity) {
                identity = original;
                self.copies.passed_on.insert(original);
            } else {
                self.copies.made.insert(target.ty);
            }
        }
        match *self.copies.of(identity)? {
            (0, _) => {
                let copy = self.share(target, old(), Some(identity))?;
                *self.copies.of(identity)? = (copy, target.ty);
                Ok(copy)
            }
            (copy, ty) if ty == target.ty => Ok(copy),
            _ => Err(self.refuse(target.operation, old(), "one shared object would have two types")),
        }
    }

    /// Refuses an export that a conversion may have replaced by an object of its own making. Links would lead to the
    /// replaced one, which is no longer part of the graph.
    pub(super) fn check_export(&self, image: &'a Reflection<'a>, object: usize, shared: Shared) -> Converted {
        let identity = identity(image, object);
        let is_in_doubt = self.copies.made.contains(&shared.target.ty)
            && self.results.was_lent(identity)
            && !self.copies.passed_on.contains(&identity);
        if !is_in_doubt {
            return Ok(());
        }
        let why = "the object is exported, and a conversion that reads it makes new ones of its type, which links would \
                   not lead to: pass its `Ref` on, or convert its fields";
        Err(self.refuse(shared.target.operation, Value::object(image, shared.old, object).into(), why))
    }
}
