//! Compiles two schemas to operations, or lists all that stands between them.
//!
//! Each pair of an old type and a new one becomes a [`Node`] of a graph, without recursion. Where a type or a field names
//! conversions there are several [routes](routes) from the old type, and all are planned. A problem then only rules out
//! the routes that lead to it, and the [verdict](verdict) picks among the rest.
//!
//! | Module | Job |
//! |---|---|
//! | [`goals`] | describes the new types |
//! | [`shapes`], [`collections`] | what each kind of type becomes |
//! | [`names`], [`moves`] | which old field or variant each new one stands for |

mod collections;
mod goals;
mod moves;
mod names;
mod routes;
mod shapes;
mod verdict;

use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::mem::discriminant;

pub(super) use goals::Goals;
use moves::OldField;
use routes::Choice;

use super::defaults::Defaults;
use super::operations::{Id, Object, Operation, Plan, Shared, Source};
use super::{Mode, refusal};
use crate::Error;
use crate::reflect::{Layouts, Reflection};
use crate::schema::{Hint, Schema, Shape, TypeIndex};

/// A stored schema can be made to pair with every type in every way; no real one comes near this.
const MOST_OPERATIONS: usize = 200_000;

/// How many wrappers and conversions one old value may pass through. A type that wraps itself would never end.
const MOST_STALLS: u8 = 64;

/// A new struct, or a variant of a new enum.
#[derive(Clone, Copy)]
struct Owner<'a> {
    goal: usize,
    ty: TypeIndex,
    /// Empty for a struct.
    variant: &'a str,
}

/// A field, the root or an export, for messages.
#[derive(Clone, Copy)]
struct Site<'a> {
    place: Place<'a>,
    source: Source,
    old: TypeIndex,
    goal: usize,
    new: TypeIndex,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Root,
    Export,
    Field(Owner<'a>, &'a str),
}

/// What an operation is to convert.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Request {
    source: Source,
    old: TypeIndex,
    /// If only some fields of `old` are meant, as a struct of their own: an index into [`Planner::views`].
    view: Option<usize>,
    /// An index into [`Goals::all`].
    goal: usize,
    new: TypeIndex,
    /// An index into [`Planner::sites`].
    site: usize,
    /// Whether the conversions of `new` are left out, because they are other routes of the same choice.
    is_direct: bool,
    /// How many requests in a row before it were for the same old value.
    stalls: u8,
}

impl Request {
    /// The request for a part of the old value, or of the new one, or of both.
    fn part(self, old: TypeIndex, new: TypeIndex) -> Request {
        let is_same_value = old == self.old;
        Request {
            old,
            new,
            view: self.view.filter(|_| is_same_value),
            is_direct: self.is_direct && new == self.new,
            stalls: if is_same_value { self.stalls + 1 } else { 0 },
            ..self
        }
    }

    /// The request for a value that lies in another image.
    fn anew(self, source: Source, old: TypeIndex, new: TypeIndex) -> Request {
        Request { source, old, view: None, new, is_direct: false, stalls: 0, ..self }
    }
}

/// What is known of an operation while planning. Its flags are for itself alone, without its parts.
#[derive(Default)]
struct Node {
    parts: Vec<Id>,
    problems: Vec<String>,
    /// What it leaves out, in a partial read.
    skipped: Vec<String>,
    /// Whether its value may hash or sort differently from the old one.
    alters: bool,
    /// Whether the two types differ in any other way than that and their names.
    differs: bool,
    /// Whether the old type has a variant that the new one lacks.
    loses_variant: bool,
    /// If it is set, the parts are routes, of which one is taken.
    choice: Option<Choice>,
    /// For a map that keeps its kind: the operation for its keys, and the one to run instead if that alters them.
    rebuilt: Option<(Id, Id)>,
    /// For a `Ref` of the stored image: its old target, the goal, and its new target.
    ref_targets: Option<(TypeIndex, usize, TypeIndex)>,
    /// The default that it uses.
    default: Option<usize>,
}

struct Planner<'a> {
    stored: &'a Reflection<'a>,
    defaults: &'a Defaults<'a>,
    goals: &'a Goals,
    mode: Mode,
    known: BTreeMap<Request, Id>,
    pending: VecDeque<(Id, Request)>,
    sites: Vec<Site<'a>>,
    views: Vec<Vec<OldField<'a>>>,
    /// The index of each call in the plan, by its conversion, old type, inputs and stalls.
    calls: BTreeMap<(usize, TypeIndex, Vec<OldField<'a>>, u8), usize>,
    plan: Plan,
    /// One for each operation.
    nodes: Vec<Node>,
    /// The operation being made. The first one has the root and the exports as its parts.
    current: Id,
}

/// Plans to convert values of the type `old` to the one that is `depth` containers inside the new root, and exports of the
/// old types `exported`.
pub(super) fn make<'a>(
    stored: &'a Reflection<'a>,
    (old, depth): (TypeIndex, usize),
    exported: &BTreeSet<TypeIndex>,
    defaults: &'a Defaults<'a>,
    goals: &'a Goals,
    mode: Mode,
) -> Result<Plan, Error> {
    let schema = &goals.all[0].schema;
    let new = (0..depth).fold(0, |ty, _| schema.types[ty].shape.inner().expect("it is a container"));
    let mut planner = Planner {
        stored,
        defaults,
        goals,
        mode,
        known: BTreeMap::new(),
        pending: VecDeque::new(),
        sites: Vec::new(),
        views: Vec::new(),
        calls: BTreeMap::new(),
        plan: Plan {
            operations: vec![Operation::Copy(0)],
            old_types: vec![old],
            root: Object::default(),
            exports: BTreeMap::new(),
            form: schema.pointer,
            defaults: BTreeMap::new(),
            calls: Vec::new(),
            worksheets: BTreeMap::new(),
            skipped: Vec::new(),
        },
        nodes: vec![Node::default()],
        current: 0,
    };
    planner.plan.root = planner.start(Place::Root, old, new);
    planner.make_pending()?;
    if !exported.is_empty() {
        let ref_targets = planner.ref_targets();
        exported.iter().for_each(|&old| planner.export(old, &ref_targets));
        planner.make_pending()?;
    }
    planner.finish()
}

impl<'a> Planner<'a> {
    fn start(&mut self, place: Place<'a>, old: TypeIndex, new: TypeIndex) -> Object {
        let request = Request {
            source: Source::Stored,
            old,
            view: None,
            goal: 0,
            new,
            site: 0,
            is_direct: false,
            stalls: 0,
        };
        let request = self.at_site(place, request);
        self.object(request)
    }

    fn make_pending(&mut self) -> Result<(), Error> {
        while let Some((id, request)) = self.pending.pop_front() {
            if self.nodes.len() > MOST_OPERATIONS {
                return Err(refusal(format_args!(
                    " its types take more than {MOST_OPERATIONS} steps to match"
                )));
            }
            self.current = id;
            match self.operation(request) {
                Some(operation) => self.plan.operations[id] = operation,
                None => self.report_mismatch(request),
            }
        }
        self.current = 0;
        Ok(())
    }

    /// The old target of each `Ref` that is converted, with what that becomes in the new zone.
    fn ref_targets(&self) -> BTreeSet<(TypeIndex, TypeIndex)> {
        let targets = self.verdict().used().into_iter().filter_map(|id| self.nodes[id].ref_targets);
        let in_new_zone = |(old, goal, new)| Some((old, self.goals.in_new_zone(goal, new)?));
        targets.filter_map(in_new_zone).filter(|&(_, new)| self.layouts(0).is_shared(new)).collect()
    }

    /// An exported object becomes what the `Ref`s to its type now point at, or else the shared type of its name.
    fn export(&mut self, old: TypeIndex, ref_targets: &BTreeSet<(TypeIndex, TypeIndex)>) {
        let (schema, name) = (self.schema(0), self.stored.schema().name_of(old));
        let mut candidates: Vec<TypeIndex> =
            ref_targets.range((old, 0)..(old + 1, 0)).map(|targets| targets.1).collect();
        if candidates.len() != 1 {
            if candidates.is_empty() {
                candidates.extend((0..schema.types.len()).filter(|&ty| self.layouts(0).is_shared(ty)));
            }
            candidates.retain(|&ty| schema.name_of(ty) == name);
        }
        match candidates[..] {
            [new] => {
                let target = self.start(Place::Export, old, new);
                self.plan.exports.insert(old, Shared { old, source: Source::Stored, target });
            }
            _ if self.mode == Mode::Partial => self.node().skipped.push(format!("exports of {name}")),
            _ => self.node().problems.push(format!(
                "its exports of `{name}` would be lost: keep a `Ref` to that type, or withdraw them"
            )),
        }
    }

    fn schema(&self, goal: usize) -> &'a Schema {
        &self.goals.all[goal].schema
    }

    fn layouts(&self, goal: usize) -> &'a Layouts {
        &self.goals.all[goal].layouts
    }

    fn old_types(&self, source: Source) -> (&'a Schema, &'a Layouts) {
        let image = match source {
            Source::Stored => self.stored,
            Source::Default(hint) => self.defaults[hint].as_ref().expect("each default is made for planning"),
            Source::Worksheet(goal) => return (self.schema(goal), self.layouts(goal)),
        };
        (image.schema(), &image.layouts)
    }

    fn shapes(&self, request: Request) -> (&'a Shape, &'a Shape) {
        let old = &self.old_types(request.source).0.types[request.old].shape;
        (old, &self.schema(request.goal).types[request.new].shape)
    }

    fn hints(&self, owner: Owner<'a>) -> impl Iterator<Item = (usize, Hint)> + use<'a> {
        self.goals.hints_of(owner.goal, owner.ty, owner.variant)
    }

    fn owner_name(&self, Owner { goal, ty, variant }: Owner<'a>) -> String {
        let name = self.schema(goal).name_of(ty);
        if variant.is_empty() { name } else { format!("{name}::{variant}") }
    }

    /// The same request, with messages about it and its parts naming this place.
    fn at_site(&mut self, place: Place<'a>, request: Request) -> Request {
        let Request { source, old, goal, new, .. } = request;
        self.sites.push(Site { place, source, old, goal, new });
        Request { site: self.sites.len() - 1, ..request }
    }

    /// The place, its old type and its new one.
    fn describe_site(&self, site: usize) -> (String, String, String) {
        let Site { place, source, old, goal, new } = self.sites[site];
        let place = match place {
            Place::Field(owner, field) => format!("`{}.{field}`", self.owner_name(owner)),
            Place::Root => "the root".into(),
            Place::Export => "an export".into(),
        };
        (place, self.old_types(source).0.name_of(old), self.schema(goal).name_of(new))
    }

    fn report_mismatch(&mut self, request: Request) {
        let (place, old, new) = self.describe_site(request.site);
        let is_field = matches!(self.sites[request.site].place, Place::Field(..));
        let remedy = if is_field { ": put `from(..)` on the field, or on the type that changed" } else { "" };
        self.node().problems.push(if old == new {
            format!("{place} holds another kind of `{new}` in the image{remedy}")
        } else {
            format!("{place} is `{old}` in the image, which does not convert to `{new}`{remedy}")
        });
    }

    fn node(&mut self) -> &mut Node {
        &mut self.nodes[self.current]
    }

    fn alter(&mut self, alters: bool) {
        self.node().alters |= alters;
    }

    /// Adds an operation that is a part of the current one.
    fn add(&mut self, operation: Operation, old: TypeIndex) -> Id {
        let id = self.nodes.len();
        self.plan.operations.push(operation);
        self.plan.old_types.push(old);
        self.nodes.push(Node::default());
        self.node().parts.push(id);
        id
    }

    /// Like [`add`](Self::add), for an operation that has parts and problems of its own.
    fn add_with(&mut self, old: TypeIndex, make: impl FnOnce(&mut Self) -> Operation) -> Id {
        let id = self.add(Operation::Copy(0), old);
        let outer = core::mem::replace(&mut self.current, id);
        self.plan.operations[id] = make(self);
        self.current = outer;
        id
    }

    /// The number of the operation for a pair of types. One that can only be a mismatch is reported for each site.
    fn request(&mut self, request: Request) -> Id {
        let (old_shape, new_shape) = self.shapes(request);
        let is_same_kind = discriminant(old_shape) == discriminant(new_shape);
        let key =
            if is_same_kind && new_shape.name().is_some() { Request { site: 0, ..request } } else { request };
        if let Some(&id) = self.known.get(&key) {
            self.node().parts.push(id);
            return id;
        }
        let id = self.add(Operation::Copy(0), request.old);
        self.nodes[id].alters = !is_same_kind && request.view.is_none();
        self.known.insert(key, id);
        self.pending.push_back((id, request));
        id
    }

    fn object(&mut self, request: Request) -> Object {
        let operation = self.request(request);
        self.object_of(operation, request.goal, request.new)
    }

    fn object_of(&self, operation: Id, goal: usize, ty: TypeIndex) -> Object {
        let layout = &self.layouts(goal)[ty];
        Object { operation, ty, size: layout.size, element: layout.element, pointers: layout.pointers }
    }
}
