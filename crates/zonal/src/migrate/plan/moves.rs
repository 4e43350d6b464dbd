//! Fields that have moved into a struct beside them, or out of one.
//!
//! Say that `{ name, host, port }` became `{ name, server: Server { host, port } }`. The old `host` and `port` would be
//! lost, and the new `server` has nothing to come from. So `server` is converted from a *view*: those two old fields,
//! seen as a struct of their own.
//!
//! A move needs no annotation only if it settles two conflicts at once in this way, and only one move does. A field with
//! a default is no conflict, so nothing moves there unasked: it might be a new field that merely has the same name.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;

use super::names::Origins;
use super::shapes::core_of;
use super::{Owner, Planner, Request};
use crate::migrate::Mode;
use crate::schema::{Field, Hint, Schema, Shape, TypeIndex};

/// An old field, with its offset in the record that is being converted, though it may lie in a struct inside that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OldField<'a> {
    pub(super) name: &'a str,
    pub(super) offset: usize,
    pub(super) ty: TypeIndex,
    /// If it is set, `ty` is the record's own type and `offset` is 0.
    pub(super) view: Option<usize>,
}

impl<'a> OldField<'a> {
    /// The field of a struct that lies at `start`.
    pub(super) fn of(field: &'a Field, start: usize) -> OldField<'a> {
        OldField { name: &field.name, offset: start + field.offset as usize, ty: field.ty, view: None }
    }
}

/// The fields of a struct that is not one of this crate's.
pub(super) fn fields_of(schema: &Schema, ty: TypeIndex) -> Option<&[Field]> {
    match &schema.types[ty].shape {
        Shape::Struct { name, fields } if !Schema::is_own(name) => Some(fields),
        _ => None,
    }
}

/// The type inside the containers that `is_peel` accepts. A stored one may contain itself, so this gives up in the end.
pub(super) fn peeled(schema: &Schema, ty: TypeIndex, is_peel: impl Fn(&Shape) -> bool) -> TypeIndex {
    let inner = |&ty: &TypeIndex| Some(&schema.types[ty].shape).filter(|shape| is_peel(shape))?.inner();
    core::iter::successors(Some(ty), inner).take(16).last().unwrap_or(ty)
}

impl<'a> Planner<'a> {
    pub(super) fn old_fields(fields: &'a [Field], start: usize) -> Vec<OldField<'a>> {
        fields.iter().map(|field| OldField::of(field, start)).collect()
    }

    /// The fields of an old field, if it is a struct.
    pub(super) fn inside(&self, request: Request, field: OldField<'a>) -> Option<Vec<OldField<'a>>> {
        if let Some(view) = field.view {
            return Some(self.views[view].clone());
        }
        Some(Self::old_fields(fields_of(self.old_types(request.source).0, field.ty)?, field.offset))
    }

    pub(super) fn view_of(&mut self, fields: Vec<OldField<'a>>) -> usize {
        self.views.push(fields);
        self.views.len() - 1
    }

    /// The new struct that is `ty`, or is in a box of that type.
    fn new_struct(&self, goal: usize, ty: TypeIndex) -> Option<(Owner<'a>, &'a [Field])> {
        let ty = peeled(self.schema(goal), ty, |shape| matches!(shape, Shape::Box(_)));
        Some((Owner { goal, ty, variant: "" }, fields_of(self.schema(goal), ty)?))
    }

    /// Gives origins to the new fields whose values have moved.
    pub(super) fn find_moves(
        &mut self,
        request: Request,
        owner: Owner<'a>,
        (old, new): (&[OldField<'a>], &'a [Field]),
        origins: &mut Origins<'a>,
    ) {
        // No one has yet looked at how a newer file's types differ, so equal names are too little to go on. So are equal
        // positions in two tuples.
        let mode = self.mode;
        let is_automatic = |name: &str| mode == Mode::Whole && name.parse::<usize>().is_err();
        for (index, field) in new.iter().enumerate() {
            if is_automatic(&field.name)
                && origins.has_none(index)
                && self.default_of(owner, &field.name).is_none()
            {
                self.move_out(request, owner, (old, new), index, origins);
            }
        }
        let read = origins.read(self);
        let is_left = |field: &&OldField<'a>| {
            !read.contains(field) && !origins.opened.contains(field) && !self.is_removed(owner, field.name)
        };
        let left: Vec<OldField<'a>> = old.iter().filter(is_left).copied().collect();
        if left.is_empty() && origins.opened.is_empty() {
            return;
        }
        let mut arrivals = vec![Vec::new(); new.len()];
        for &field in &left {
            let takers = |test: &dyn Fn(usize) -> bool| (0..new.len()).filter(|&index| test(index)).collect();
            let mut found: Vec<usize> = takers(&|index| {
                let is_named = |hint| matches!(hint, Hint::Moved(into, name) if into == new[index].name && name == field.name);
                self.hints(owner).any(|hint| is_named(hint.1))
            });
            if found.is_empty() && is_automatic(field.name) {
                found = takers(&|index| self.needs(request, owner, &new[index], origins, index, field.name));
            }
            if let [index] = found[..] {
                arrivals[index].push(field);
            }
        }
        for (index, arrivals) in arrivals.into_iter().enumerate() {
            self.regroup(request, &new[index], arrivals, &read, index, origins);
        }
    }

    /// Looks for a new field in the old structs that are gone, or that have no place for it any more.
    fn move_out(
        &self,
        request: Request,
        owner: Owner<'a>,
        (old, new): (&[OldField<'a>], &'a [Field]),
        index: usize,
        origins: &mut Origins<'a>,
    ) {
        let mut found = Vec::new();
        for &outer in old.iter().filter(|outer| !self.is_removed(owner, outer.name)) {
            let heir = origins.matched.iter().position(|matched| *matched == Some(outer));
            let is_given_up = |name: &str| {
                let heir = heir.map(|heir| self.new_struct(owner.goal, new[heir].ty));
                heir.is_none_or(|heir| heir.is_some_and(|(heir, fields)| !self.knows(heir, fields, name)))
            };
            let is_sought = |inner: &OldField<'a>| {
                self.names_of(owner, &new[index].name).any(|name| name == inner.name)
                    && is_given_up(inner.name)
            };
            let inside = self.inside(request, outer).unwrap_or_default();
            found.extend(inside.into_iter().filter(is_sought).map(|inner| (outer, inner)));
        }
        if let [(outer, inner)] = found[..] {
            origins.opened.insert(outer);
            origins.matched[index] = Some(inner);
        }
    }

    /// Whether the new `field` is a struct that cannot be made without the old field `name`.
    fn needs(
        &self,
        request: Request,
        owner: Owner<'a>,
        field: &Field,
        origins: &Origins<'a>,
        index: usize,
        name: &str,
    ) -> bool {
        let Some((inner, fields)) = self.new_struct(owner.goal, field.ty) else { return false };
        if origins.has_none(index) {
            return self.default_of(owner, &field.name).is_none() && self.has_room_for(inner, fields, name);
        }
        let Some(had) = origins.matched[index].and_then(|old| self.inside(request, old)) else {
            return false;
        };
        fields.iter().any(|field| {
            let names = || self.names_of(inner, &field.name);
            names().any(|known| known == name)
                && !names().any(|known| had.iter().any(|old| old.name == known))
                && self.default_of(inner, &field.name).is_none()
        })
    }

    /// Whether a new struct, or one without a default inside it, has a place for the old field `name`.
    fn has_room_for(&self, owner: Owner<'a>, fields: &'a [Field], name: &str) -> bool {
        let (mut pending, mut met) = (vec![(owner, fields)], BTreeSet::from([owner.ty]));
        while let Some((owner, fields)) = pending.pop() {
            if self.knows(owner, fields, name) && !self.is_removed(owner, name) {
                return true;
            }
            let required = fields.iter().filter(|field| self.default_of(owner, &field.name).is_none());
            let structs = required.filter_map(|field| self.new_struct(owner.goal, field.ty));
            pending.extend(structs.filter(|inner| met.insert(inner.0.ty)));
        }
        false
    }

    /// Makes a view the origin of a new struct that fields have moved into or out of. `read` has those that moved out.
    fn regroup(
        &mut self,
        request: Request,
        field: &'a Field,
        arrivals: Vec<OldField<'a>>,
        read: &BTreeSet<OldField<'a>>,
        index: usize,
        origins: &mut Origins<'a>,
    ) {
        let (goal, matched) = (request.goal, origins.matched[index]);
        if arrivals.is_empty() && !matched.is_some_and(|old| origins.opened.contains(&old)) {
            return;
        }
        let inner = Owner { goal, ty: core_of(self.schema(goal), field.ty), variant: "" };
        let Some(fields) = fields_of(self.schema(goal), inner.ty) else { return };
        let Some(mut view) = matched.map_or(Some(Vec::new()), |old| self.inside(request, old)) else {
            return;
        };
        view.retain(|old| !read.contains(old) || self.knows(inner, fields, old.name));
        let had: BTreeSet<&str> = view.iter().map(|old| old.name).collect();
        view.extend(arrivals.into_iter().filter(|arrival| !had.contains(arrival.name)));
        origins.regrouped.extend(matched);
        let view = Some(self.view_of(view));
        origins.matched[index] = Some(OldField { name: &field.name, offset: 0, ty: request.old, view });
    }
}
