//! What can be known of a zone's hooks from its root's type alone.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::any::TypeId;

use crate::format::schema::{Schema, Shape, TypeIndex};

pub(crate) struct HookFacts {
    /// The types with a hook of a user's, sorted.
    users: Vec<TypeId>,
    /// The types that reach none of those, sorted.
    barren: Vec<TypeId>,
    /// Whether some user's code that a hook runs can reach a value with a hook of its own, or a `Ref`. If none can, the
    /// hooks may run in any order, and on any copy of the zone.
    pub(crate) need_order: bool,
}

/// For each type, whether it is or reaches one that `is_goal` accepts.
fn reaching(schema: &Schema, is_goal: impl Fn(TypeIndex) -> bool) -> Vec<bool> {
    let mut owners = vec![Vec::new(); schema.types.len()];
    for (owner, ty) in schema.types.iter().enumerate() {
        ty.shape.parts().into_iter().for_each(|part| owners[part].push(owner));
    }
    let mut reaches = vec![false; owners.len()];
    let mut pending: Vec<TypeIndex> = (0..owners.len()).filter(|&ty| is_goal(ty)).collect();
    while let Some(ty) = pending.pop() {
        reaches[ty] = true;
        pending.append(&mut owners[ty]);
    }
    reaches
}

impl HookFacts {
    /// `ids` gives the index of each type of the schema, and `hooked` lists those with a hook of a user's, in order.
    pub(crate) fn of(schema: &Schema, ids: &BTreeMap<TypeId, TypeIndex>, hooked: &[TypeIndex]) -> HookFacts {
        let is_hooked = |ty: TypeIndex| hooked.binary_search(&ty).is_ok();
        let is_delicate = reaching(schema, |ty| {
            let is_opaque =
                matches!(schema.types[ty].shape, Shape::Ref(_) | Shape::Nested { .. } | Shape::Custom { .. });
            is_opaque || is_hooked(ty) || schema.map_type(ty).is_some()
        });
        // A user's hook may read all of its value, and that of an ordered map gives the keys to their `Ord`.
        let trees =
            (0..schema.types.len()).filter_map(|ty| schema.map_type(ty)).filter(|map| map.children.is_some());
        let mut read =
            hooked.iter().flat_map(|&ty| schema.types[ty].shape.parts()).chain(trees.map(|map| map.key.ty));
        let leads_to_hook = reaching(schema, is_hooked);
        HookFacts {
            users: ids.iter().filter(|&(_, &ty)| is_hooked(ty)).map(|(&id, _)| id).collect(),
            barren: ids.iter().filter(|&(_, &ty)| !leads_to_hook[ty]).map(|(&id, _)| id).collect(),
            need_order: read.any(|ty| is_delicate[ty]),
        }
    }

    #[inline]
    pub(crate) fn has_users(&self) -> bool {
        !self.users.is_empty()
    }

    pub(super) fn is_users(&self, ty: TypeId) -> bool {
        self.users.binary_search(&ty).is_ok()
    }

    pub(super) fn is_barren(&self, ty: TypeId) -> bool {
        self.barren.binary_search(&ty).is_ok()
    }
}
