//! Collections that are built anew: one that becomes another kind, and a map whose keys hash or sort differently.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::moves::{OldField, fields_of};
use super::shapes::storage;
use super::{Owner, Planner, Request};
use crate::migrate::operations::{
    Collect, Collection, Detour, Id, NewKeys, NewNode, Object, Operation, Step, Storage,
};
use crate::schema::{Field, Hint, MapType, Schema, Shape, TypeIndex};

/// The entries of an old collection.
struct Entries<'a> {
    from: Option<(Storage, usize)>,
    ty: TypeIndex,
    /// The whole of an element, or the key of a set's entry. A map's entry has none.
    single: Option<OldField<'a>>,
    /// A key and its value. An element has them if it is a pair.
    pair: Option<[OldField<'a>; 2]>,
}

/// The fields of a struct that can stand for an entry of a map: a tuple of two, or a `key` and a `value`.
fn as_pair(schema: &Schema, ty: TypeIndex) -> Option<&[Field; 2]> {
    let pair: &[Field; 2] = fields_of(schema, ty)?.try_into().ok()?;
    matches!([&*pair[0].name, &*pair[1].name], ["0", "1"] | ["key", "value"]).then_some(pair)
}

impl<'a> Planner<'a> {
    fn entries(&self, request: Request) -> Option<Entries<'a>> {
        let (stored, layouts) = self.old_types(request.source);
        if let Some(map) = stored.map_type(request.old) {
            let pair = [map.key, map.value].map(|field| OldField::of(field, 0));
            let (single, pair) = if map.is_set { (Some(pair[0]), None) } else { (None, Some(pair)) };
            return Some(Entries { from: None, ty: map.pair, single, pair });
        }
        let shape = self.shapes(request).0;
        let (Shape::Vec(ty) | Shape::Slice(ty) | Shape::Array { element: ty, .. }) = *shape else {
            return None;
        };
        Some(Entries {
            from: Some((storage(shape), layouts[ty].size)),
            ty,
            single: Some(OldField { name: "", offset: 0, ty, view: None }),
            pair: as_pair(stored, ty).map(|pair| pair.each_ref().map(|field| OldField::of(field, 0))),
        })
    }

    /// `None` unless both types are collections with the same kind of entry.
    pub(super) fn collect(&mut self, request: Request) -> Option<Operation> {
        let (entries, schema) = (self.entries(request)?, self.schema(request.goal));
        let (ty, steps, key) = match (schema.map_type(request.new), self.shapes(request).1) {
            (Some(map), _) => {
                let old = if map.is_set { vec![entries.single?] } else { entries.pair?.into() };
                let step = |(old, new): (&OldField<'a>, &Field)| Step {
                    from: old.offset,
                    to: new.offset as usize,
                    operation: self.request(request.part(old.ty, new.ty)),
                };
                let steps: Vec<Step> = old.iter().zip([map.key, map.value]).map(step).collect();
                let key = steps[0];
                (map.pair, steps, Some((map, key)))
            }
            (None, &Shape::Vec(element)) => (element, vec![self.element(request, &entries, element)?], None),
            _ => return None,
        };
        let record = self.add(Operation::Record(steps), entries.ty);
        let gathered = self.add(Operation::Via(Detour::Gathered, record), entries.ty);
        let entry = self.object_of(gathered, request.goal, ty);
        let into = match key {
            Some((map, key)) => self.new_map(request, map, entry, key)?,
            None => Collection::Vector,
        };
        Some(Operation::Collect(Box::new(Collect { from: entries.from, entry, into })))
    }

    /// Makes an element of a vector from an entry of a set or a map.
    fn element(&mut self, request: Request, entries: &Entries<'a>, element: TypeIndex) -> Option<Step> {
        if let Some(key) = entries.single {
            return Some(Step {
                from: key.offset,
                to: 0,
                operation: self.request(request.part(key.ty, element)),
            });
        }
        let new = as_pair(self.schema(request.goal), element)?;
        let renamed =
            entries.pair?.into_iter().zip(new).map(|(old, new)| OldField { name: &new.name, ..old });
        let view = Some(self.view_of(renamed.collect()));
        Some(Step {
            from: 0,
            to: 0,
            operation: self.request(Request { view, ..request.part(entries.ty, element) }),
        })
    }

    fn new_map(&mut self, request: Request, map: MapType<'a>, pair: Object, key: Step) -> Option<Collection> {
        let Request { goal, new, .. } = request;
        let fields = |ty: TypeIndex| match &self.schema(goal).types[ty].shape {
            Shape::Struct { fields, .. } => &fields[..],
            _ => &[],
        };
        // A set is its map and nothing else, so both have the same offsets.
        let ty = if map.is_set { fields(new).first()?.ty } else { new };
        let [first, second] = fields(ty) else { return None };
        let (first, second) = (first.offset as usize, second.offset as usize);
        let code = self.hints(Owner { goal, ty, variant: "" }).find_map(|hint| match hint.1 {
            Hint::Keys(code) => Some(code),
            _ => None,
        })?;
        let keys = NewKeys { code, key: self.object_of(key.operation, goal, map.key.ty), from: key.from };
        let Some((node, children)) = map.children else {
            return Some(Collection::Hashed { keys, pairs: first, slots: second });
        };
        let size = self.layouts(goal)[node].size;
        let node = NewNode { size, pairs: map.pairs as usize, children: children as usize, pair };
        Some(Collection::Ordered {
            keys,
            count: first,
            root: second,
            node: self.add(Operation::Node(node), request.old),
        })
    }

    /// A map is copied as it is, index and all, unless its keys turn out to change.
    pub(super) fn rebuild_if_keys_alter(&mut self, request: Request) -> Option<()> {
        let operation = self.collect(request)?;
        let Operation::Collect(collect) = &operation else { return None };
        let (Collection::Hashed { keys, .. } | Collection::Ordered { keys, .. }) = collect.into else {
            return None;
        };
        let rebuilt: Id = self.add(operation, request.old);
        self.node().rebuilt = Some((keys.key.operation, rebuilt));
        Some(())
    }
}
