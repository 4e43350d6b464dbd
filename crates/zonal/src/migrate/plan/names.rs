//! Matches fields and variants by their names and annotations.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use super::moves::OldField;
use super::routes::Route;
use super::{Owner, Place, Planner, Request};
use crate::migrate::Mode;
use crate::migrate::operations::{Detour, MakeDefault, NewVariant, Operation, Source, Step};
use crate::reflect::checked;
use crate::schema::{Field, Hint, Shape, Variant};

/// Where the new fields of one record come from.
pub(super) struct Origins<'a> {
    /// For each new field, the old one that it stands for.
    pub(super) matched: Vec<Option<OldField<'a>>>,
    /// For each new field, the conversions that name their old fields and find them all, each with the number of its hint.
    named: Vec<Vec<(usize, Vec<OldField<'a>>)>>,
    /// The old structs that a field has been taken out of.
    pub(super) opened: BTreeSet<OldField<'a>>,
    /// The old structs that a view stands for.
    pub(super) regrouped: Vec<OldField<'a>>,
}

impl<'a> Origins<'a> {
    pub(super) fn has_none(&self, index: usize) -> bool {
        self.matched[index].is_none() && self.named[index].is_empty()
    }

    /// The old fields that some new one may be made of.
    pub(super) fn read(&self, planner: &Planner<'a>) -> BTreeSet<OldField<'a>> {
        let inputs = self.named.iter().flatten().flat_map(|conversion| &conversion.1);
        let mut read: BTreeSet<OldField<'a>> =
            self.matched.iter().flatten().chain(inputs).chain(&self.regrouped).copied().collect();
        read.extend(self.matched.iter().filter_map(|old| (*old)?.view).flat_map(|view| &planner.views[view]));
        read
    }

    /// The old fields that each route to a new field reads.
    fn readings(&self, index: usize) -> impl Iterator<Item = &[OldField<'a>]> {
        let own = self.matched[index].as_ref().map(core::slice::from_ref);
        own.into_iter().chain(self.named[index].iter().map(|conversion| &conversion.1[..]))
    }

    /// Whether a new field reads `old` whichever route it takes.
    fn is_sure(&self, old: &OldField<'a>) -> bool {
        (0..self.matched.len())
            .any(|index| !self.has_none(index) && self.readings(index).all(|fields| fields.contains(old)))
    }
}

impl<'a> Planner<'a> {
    /// The name of a field or variant, and then its aliases.
    pub(super) fn names_of(
        &self,
        owner: Owner<'a>,
        name: &'a str,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        let aliases = self.hints(owner).filter_map(move |hint| match hint.1 {
            Hint::Alias(present, alias) if present == name => Some(alias),
            _ => None,
        });
        core::iter::once(name).chain(aliases)
    }

    /// Whether a new record with these fields says what becomes of an old field of this name.
    pub(super) fn knows(&self, owner: Owner<'a>, fields: &[Field], name: &str) -> bool {
        fields.iter().any(|field| field.name == name)
            || self.hints(owner).any(|hint| match hint.1 {
                Hint::Alias(_, old) | Hint::Removed(old) | Hint::Moved(_, old) => old == name,
                Hint::Converts(_, conversion) => conversion.fields.contains(&name),
                _ => false,
            })
    }

    pub(super) fn is_removed(&self, owner: Owner<'a>, field: &str) -> bool {
        let mut hints = self.hints(owner).chain(self.hints(Owner { variant: "", ..owner }));
        hints.any(|hint| matches!(hint.1, Hint::Removed(name) if name == field))
    }

    /// The number of the hint that gives a field its default, and how to make that.
    pub(super) fn default_of(&self, owner: Owner<'a>, field: &str) -> Option<(usize, MakeDefault)> {
        self.hints(owner).find_map(|(number, hint)| match hint {
            Hint::Added(name, make) if name == field => Some((number, make)),
            _ => None,
        })
    }

    pub(super) fn variants(&mut self, request: Request, old: &'a [Variant]) -> Vec<Option<NewVariant>> {
        let Shape::Enum { tag_bytes, variants: new, .. } = self.shapes(request).1 else { return Vec::new() };
        let owner = Owner { goal: request.goal, ty: request.new, variant: "" };
        let indices: BTreeMap<&str, usize> = old.iter().map(|variant| &*variant.name).zip(0..).collect();
        let find =
            |variant: &'a Variant| self.names_of(owner, &variant.name).find_map(|name| indices.get(name));
        let matched: Vec<Option<usize>> = new.iter().map(|variant| find(variant).copied()).collect();
        self.alter(!matched.iter().flatten().is_sorted());
        self.node().differs |=
            !old.iter().map(|variant| &variant.name).eq(new.iter().map(|variant| &variant.name));
        let mut variants: Vec<Option<NewVariant>> = vec![None; old.len()];
        for (Variant { name, tag, fields }, index) in new.iter().zip(matched) {
            let Some(index) = index else { continue };
            self.alter(old[index].tag != *tag);
            let steps = self.fields(request, name, &Self::old_fields(&old[index].fields, 0), fields);
            variants[index] = Some(NewVariant { tag_size: *tag_bytes as usize, tag: *tag, steps });
        }
        self.node().loses_variant = variants.iter().any(Option::is_none);
        variants
    }

    /// Makes the whole old value one field of the new struct, or of this variant of the new enum.
    pub(super) fn wrap(&mut self, request: Request, variant: &'a str, field: &'a str) -> Operation {
        let whole = [OldField { name: field, offset: 0, ty: request.old, view: request.view }];
        self.alter(true);
        match self.shapes(request).1 {
            Shape::Struct { fields, .. } => Operation::Record(self.fields(request, "", &whole, fields)),
            Shape::Enum { tag_bytes, variants, .. } => {
                let new = variants.iter().find(|new| new.name == variant).expect("a hint names a variant");
                let steps = self.fields(request, variant, &whole, &new.fields);
                Operation::Variant(NewVariant { tag_size: *tag_bytes as usize, tag: new.tag, steps })
            }
            _ => unreachable!("only a struct or an enum has fields"),
        }
    }

    pub(super) fn fields(
        &mut self,
        request: Request,
        variant: &'a str,
        old: &[OldField<'a>],
        new: &'a [Field],
    ) -> Vec<Step> {
        let owner = Owner { goal: request.goal, ty: request.new, variant };
        let mut origins = self.origins(request, owner, old, new);
        self.find_moves(request, owner, (old, new), &mut origins);
        self.alter(!origins.matched.iter().copied().eq(old.iter().copied().map(Some)));
        self.node().differs |= !old.iter().map(|field| field.name).eq(new.iter().map(|field| &*field.name));
        self.report_unread(request, owner, old, &origins);
        (0..new.len()).filter_map(|index| self.step(request, owner, &new[index], index, &origins)).collect()
    }

    fn origins(
        &self,
        request: Request,
        owner: Owner<'a>,
        old: &[OldField<'a>],
        new: &'a [Field],
    ) -> Origins<'a> {
        let (mut opened, mut matched, mut named) = (BTreeSet::new(), Vec::new(), Vec::new());
        for field in new {
            let found = self.names_of(owner, &field.name).find_map(|path| self.follow(request, old, path));
            let mut trail = found.unwrap_or_default();
            matched.push(trail.pop());
            opened.extend(trail);
            let find = |name: &&str| old.iter().copied().find(|old| old.name == *name);
            let conversions =
                self.conversions(request, owner, &field.name).filter(|(_, fields)| !fields.is_empty());
            let found = conversions
                .filter_map(|(hint, fields)| Some((hint, fields.iter().map(find).collect::<Option<_>>()?)));
            named.push(found.collect());
        }
        Origins { matched, named, opened, regrouped: Vec::new() }
    }

    /// Each old field along a path such as `server.port`.
    fn follow(&self, request: Request, old: &[OldField<'a>], path: &str) -> Option<Vec<OldField<'a>>> {
        let mut trail: Vec<OldField<'a>> = Vec::new();
        for name in path.split('.') {
            let find = |fields: &[OldField<'a>]| fields.iter().copied().find(|field| field.name == name);
            trail.push(match trail.last() {
                None => find(old)?,
                Some(&outer) => find(&self.inside(request, outer)?)?,
            });
        }
        Some(trail)
    }

    fn report_unread(
        &mut self,
        request: Request,
        owner: Owner<'a>,
        old: &[OldField<'a>],
        origins: &Origins<'a>,
    ) {
        let read = origins.read(self);
        let mut pending: Vec<(String, OldField<'a>)> =
            old.iter().rev().map(|&field| (String::new(), field)).collect();
        while let Some((outer, field)) = pending.pop() {
            if read.contains(&field) || self.is_removed(owner, field.name) {
                continue;
            }
            let path = format!("{outer}{}", field.name.escape_debug());
            match origins.opened.contains(&field).then(|| self.inside(request, field)).flatten() {
                Some(inside) => {
                    pending.extend(inside.into_iter().rev().map(|inner| (format!("{path}."), inner)))
                }
                None if self.mode == Mode::Partial && request.goal == 0 => {
                    let skipped = format!("{}.{path}", self.owner_name(owner));
                    self.node().skipped.push(skipped);
                }
                None => self.report_lost(owner, &path),
            }
        }
    }

    fn report_lost(&mut self, owner: Owner<'a>, path: &str) {
        let (owner, first) = (self.owner_name(owner), path.split('.').next().unwrap_or(path));
        self.node().problems.push(format!(
            "`{owner}.{path}` would be lost: put `removed({first})` on `{owner}` to drop it, or `alias = \"{path}\"`, \
             `moved(..)` or `from(..)` on the field that takes it"
        ));
    }

    /// The request for an old field of the record that `request` is for.
    pub(super) fn of_field(request: Request, old: OldField<'a>, new: usize) -> Request {
        Request { view: old.view, is_direct: false, ..request.part(old.ty, new) }
    }

    fn step(
        &mut self,
        request: Request,
        owner: Owner<'a>,
        field: &'a Field,
        index: usize,
        origins: &Origins<'a>,
    ) -> Option<Step> {
        let (to, matched) = (field.offset as usize, origins.matched[index]);
        let Some(&first) = origins.readings(index).flatten().next() else {
            return self.default(request, owner, field);
        };
        let mut own = Self::of_field(request, first, field.ty);
        // A wrapper's field was no field in the image, so a message names the one that holds the wrapper.
        if first.ty != request.old || first.view != request.view {
            own = self.at_site(Place::Field(owner, &field.name), own);
        }
        let unnamed = self.conversions(request, owner, &field.name).filter(|(_, fields)| fields.is_empty());
        let unnamed = unnamed.filter_map(|(hint, _)| Some((hint, vec![matched?])));
        let conversions: Vec<_> = unnamed.chain(origins.named[index].iter().cloned()).collect();
        if conversions.is_empty() {
            return Some(Step { from: first.offset, to, operation: self.request(own) });
        }
        let at_stake: BTreeSet<OldField<'a>> =
            origins.readings(index).flatten().copied().filter(|old| !origins.is_sure(old)).collect();
        let forgo_all_but = |planner: &mut Self, read: &[OldField<'a>]| {
            for lost in at_stake.iter().filter(|old| !read.contains(old)) {
                planner.report_lost(owner, &format!("{}", lost.name.escape_debug()));
            }
        };
        let operation = self.add_with(request.old, |planner| {
            let mut routes: Vec<Route> = Vec::new();
            routes.extend(matched.map(|old| {
                planner.direct_route(request.old, old.offset, own, |planner| forgo_all_but(planner, &[old]))
            }));
            for (hint, inputs) in &conversions {
                routes.push(
                    planner.converting_route(request, own, *hint, inputs, |planner| {
                        forgo_all_but(planner, inputs)
                    }),
                );
            }
            planner.choose(own.site, routes);
            Operation::Copy(0)
        });
        Some(Step { from: 0, to, operation })
    }

    fn default(&mut self, request: Request, owner: Owner<'a>, field: &Field) -> Option<Step> {
        let Some((number, _)) = self.default_of(owner, &field.name) else {
            let (owner, field) = (self.owner_name(owner), &field.name);
            let problem =
                format!("`{owner}.{field}` is not in the image: put `default`, `alias` or `from(..)` on it");
            self.node().problems.push(problem);
            return None;
        };
        let source = Source::Default(number);
        let old = checked(self.old_types(source).0.types[0].shape.inner());
        let value = self.request(request.anew(source, old, field.ty));
        let operation = self.add(Operation::Via(Detour::Default(number), value), old);
        self.nodes[operation].default = Some(number);
        Some(Step { from: 0, to: field.offset as usize, operation })
    }
}
