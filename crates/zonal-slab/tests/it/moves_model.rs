//! Pointers of every kind move between containers, with a small step of the collector before every edit.
//!
//! Each value is held in one place, and most objects by one pointer, so a move that the barrier missed loses one.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use zonal::{Boxed, Editor, Empty, Own, zoned};
use zonal_slab::{Collected, Handle, Host, Hosted, Ref, Rooted, Slab, Weak, Zone};

#[zoned(in Slab)]
enum Value {
    Number(u32),
    Text(zonal_slab::String),
    Strong(Ref<Node>),
    Weak(Weak<Node>),
    List(zonal_slab::Vec<Value>),
    Host(Host<Resource>),
}

/// Enough values to make an object that the barrier walks only once in a cycle.
const WIDE: usize = 64;

#[zoned(in Slab)]
struct Node {
    id: u32,
    inline: Value,
    boxed: Option<zonal_slab::Box<Value>>,
    list: zonal_slab::Vec<Value>,
    hashed: zonal_slab::HashMap<u8, Value>,
    ordered: zonal::BTreeMap<u8, Value, Slab>,
    wide: Option<zonal_slab::Box<[Value; WIDE]>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
enum Twin {
    #[default]
    Zero,
    Text(String),
    Strong(u32),
    Weak(Option<u32>),
    List(Vec<Twin>),
    Host(u32),
}

#[derive(Clone, Debug, Default, PartialEq)]
struct NodeTwin {
    inline: Twin,
    boxed: Option<Twin>,
    list: Vec<Twin>,
    hashed: BTreeMap<u8, Twin>,
    ordered: BTreeMap<u8, Twin>,
    wide: Vec<Twin>,
}

impl NodeTwin {
    /// Each value that is not a list.
    fn leaves(&mut self) -> Vec<&mut Twin> {
        let mut work: Vec<&mut Twin> = vec![&mut self.inline];
        work.extend(self.boxed.iter_mut().chain(&mut self.list).chain(&mut self.wide));
        work.extend(self.hashed.values_mut().chain(self.ordered.values_mut()));
        let mut leaves = Vec::new();
        while let Some(twin) = work.pop() {
            match twin {
                Twin::List(inner) => work.extend(inner),
                leaf => leaves.push(leaf),
            }
        }
        leaves
    }
}

thread_local!(static IS_EDITING: Cell<bool> = const { Cell::new(false) });

/// How often each host value has been dropped.
type Drops = Arc<Mutex<Vec<u32>>>;

struct Resource(u32, Drops);

impl Drop for Resource {
    fn drop(&mut self) {
        assert!(!IS_EDITING.get(), "a host value was dropped during an edit");
        self.1.lock().unwrap()[self.0 as usize] += 1;
    }
}

type Edit<'z> = Editor<'z, Node>;
type Moving<'z> = (Own<'z, Value>, Twin);

/// A node that an edit has open: the root, whose id is 0, or a shared one.
type Site<'z> = (Option<Handle<'z, Node>>, u32);

fn open<'a, 'z>(z: &'a mut Edit<'z>, site: Site<'z>) -> &'a mut zonal::Mut<'z, Node> {
    match site.0 {
        Some(node) => &mut z[node],
        None => z,
    }
}

fn read<'a, 'z>(z: &'a Edit<'z>, site: Site<'z>) -> &'a Node {
    site.0.map_or(z.as_value(), |node| z[node].as_value())
}

fn empty_node(id: u32) -> impl for<'z> zonal::Place<'z, Node, Slab> {
    let inline = NewValue::Number(0);
    NewNode { id, inline, boxed: Empty, list: Empty, hashed: Empty, ordered: Empty, wide: Empty }
}

#[derive(Clone)]
struct Model {
    rng: Rng,
    /// The nodes that any pointer still leads to, weak ones included.
    nodes: BTreeMap<u32, NodeTwin>,
    rooted: Vec<(Rooted<Node>, u32)>,
    next_id: u32,
    drops: Drops,
}

impl Model {
    fn twin(&mut self, site: Site<'_>) -> &mut NodeTwin {
        self.nodes.get_mut(&site.1).unwrap()
    }

    /// Walks a few pointers, weak ones too, from the root or a `Rooted`. Only the last node gets a handle.
    fn pick<'z>(&mut self, z: &Edit<'z>) -> Site<'z> {
        let start = self.rng.choice(&self.rooted).filter(|_| self.rng.u8(..4) == 0);
        let start: Site<'z> = start.map_or((None, 0), |(root, id)| (Some(root.handle(z)), *id));
        let (mut node, mut last) = (read(z, start), None);
        for _ in 0..self.rng.u8(..5) {
            let values = node
                .list
                .iter()
                .chain([&node.inline])
                .chain(node.hashed.values())
                .chain(node.ordered.values());
            let edges = values.filter_map(|value| match value {
                Value::Strong(edge) => Some(edge),
                Value::Weak(edge) => edge.get(),
                _ => None,
            });
            let Some(edge) = self.rng.choice(edges.collect::<Vec<_>>()) else { break };
            (node, last) = (edge, Some(edge));
        }
        last.map_or(start, |edge| (Some(z.handle(edge)), edge.id))
    }

    fn make<'z>(&mut self, z: &mut Edit<'z>) -> Moving<'z> {
        match (self.rng.u8(..10), self.pick(z)) {
            (0, _) => {
                let text = "x".repeat(if self.rng.u8(..8) == 0 { 20_000 } else { self.rng.usize(..40) });
                (z.own(NewValue::Text(&*text)), Twin::Text(text))
            }
            (1, _) => {
                let number = self.drops.lock().unwrap().len() as u32;
                self.drops.lock().unwrap().push(0);
                (z.own(NewValue::Host(Hosted::new(Resource(number, self.drops.clone())))), Twin::Host(number))
            }
            (2, (Some(node), id)) => (z.own(NewValue::Strong(node)), Twin::Strong(id)),
            (3 | 4, (Some(node), id)) => (z.own(NewValue::Weak(node)), Twin::Weak(Some(id))),
            (kind, _) => {
                let (node, id) = (z.add(empty_node(self.next_id)), self.next_id);
                self.next_id += 1;
                self.nodes.insert(id, NodeTwin::default());
                match kind {
                    5 | 6 => (z.own(NewValue::Weak(node)), Twin::Weak(Some(id))),
                    _ => (z.own(NewValue::Strong(node)), Twin::Strong(id)),
                }
            }
        }
    }

    fn take<'z>(&mut self, z: &mut Edit<'z>) -> Option<Moving<'z>> {
        let (site, way, random) = (self.pick(z), self.rng.u8(..40), self.rng.usize(..));
        let (twin, node) = (self.twin(site), read(z, site));
        let index = random.checked_rem(twin.list.len());
        let key = |map: &BTreeMap<u8, Twin>| map.keys().nth(random.checked_rem(map.len())?).copied();
        Some(match way {
            0..4 => {
                (open(z, site).inline_mut().replace(NewValue::Number(0)), std::mem::take(&mut twin.inline))
            }
            4..9 => (open(z, site).boxed_mut().take()?.unbox(), twin.boxed.take()?),
            9..13 => (open(z, site).list_mut().pop()?, twin.list.pop()?),
            13..16 => (open(z, site).list_mut().remove(index?), twin.list.remove(index?)),
            16..20 => (open(z, site).list_mut().swap_remove(index?), twin.list.swap_remove(index?)),
            20..24 => {
                let key = key(&twin.hashed)?;
                (open(z, site).hashed_mut().remove(&key)?, twin.hashed.remove(&key)?)
            }
            24..28 => {
                let key = key(&twin.ordered)?;
                (open(z, site).ordered_mut().remove(&key)?, twin.ordered.remove(&key)?)
            }
            28..33 => {
                let value =
                    open(z, site).wide_mut().as_mut()?.as_mut().at(random % 3).replace(NewValue::Number(0));
                (value, std::mem::take(&mut twin.wide[random % 3]))
            }
            33..37 => (z.own(&node.list[index?]), twin.list[index?].clone()),
            37 => {
                let rest = open(z, site).list_mut().split_off(index?);
                (z.own(NewValue::List(rest)), Twin::List(twin.list.split_off(index?)))
            }
            38 => {
                let some: Vec<_> = open(z, site).list_mut().drain(index?..index? + 1).collect();
                (z.own(NewValue::List(zonal::Items(some))), Twin::List(vec![twin.list.remove(index?)]))
            }
            _ if site.0.is_none() => return None,
            _ => {
                let all = open(z, site).list_mut().take();
                (z.own(NewValue::List(all)), Twin::List(std::mem::take(&mut twin.list)))
            }
        })
    }

    fn put<'z>(&mut self, z: &mut Edit<'z>, (value, moved): Moving<'z>) {
        let (site, way, random) = (self.pick(z), self.rng.u8(..12), self.rng.usize(..));
        let (twin, node) = (self.twin(site), open(z, site));
        match way {
            0 => {
                node.inline_mut().set(value);
                twin.inline = moved;
            }
            1 | 2 => {
                node.boxed_mut().set(Some(Boxed(value)));
                twin.boxed = Some(moved);
            }
            3 | 4 => {
                node.hashed_mut().insert(random as u8, value);
                twin.hashed.insert(random as u8, moved);
            }
            5 | 6 => {
                node.ordered_mut().insert(random as u8, value);
                twin.ordered.insert(random as u8, moved);
            }
            7 => {
                let wide = node.wide_mut().get_or_insert(Boxed([(); WIDE].map(|()| NewValue::Number(0))));
                wide.as_mut().at(random % 3).set(value);
                twin.wide.resize(WIDE, Twin::Zero);
                twin.wide[random % 3] = moved;
            }
            8 => {
                let index = random % (twin.list.len() + 1);
                node.list_mut().insert(index, value);
                twin.list.insert(index, moved);
            }
            _ => {
                node.list_mut().push(value);
                twin.list.push(moved);
            }
        }
    }

    fn rearrange<'z>(&mut self, z: &mut Edit<'z>) {
        let (site, other, way) = (self.pick(z), self.pick(z), self.rng.u8(..9));
        let len = self.twin(site).list.len();
        let (Some(a), Some(b)) = (self.rng.choice(0..len), self.rng.choice(0..len)) else { return };
        let (twin, list) = (&mut self.twin(site).list, open(z, site).list_mut());
        match way {
            0 | 1 => (list.swap(a, b), twin.swap(a, b)).0,
            2 => (list.rotate_left(a), twin.rotate_left(a)).0,
            3 => (list.reverse(), twin.reverse()).0,
            4 => {
                list.sort_by_key(|value| matches!(value, Value::Strong(_)));
                twin.sort_by_key(|value| matches!(value, Twin::Strong(_)));
            }
            5 => {
                list.retain(|value| !matches!(value, Value::Text(_) | Value::List(_)));
                twin.retain(|value| !matches!(value, Twin::Text(_) | Twin::List(_)));
            }
            6 => (list.truncate(a.max(b)), twin.truncate(a.max(b))).0,
            7 => {
                list[a].set(NewValue::Number(0));
                twin[a] = Twin::Zero;
            }
            _ => {
                let (mut rest, mut moved) = (list.split_off(a), twin.split_off(a));
                open(z, other).list_mut().append(&mut rest);
                self.twin(other).list.append(&mut moved);
            }
        }
    }

    fn edit(&mut self, z: &mut Edit<'_>) {
        IS_EDITING.set(true);
        match self.rng.u8(..20) {
            0..6 if self.nodes.len() < 30 => {
                let value = self.make(z);
                self.put(z, value);
            }
            0..15 => self.take(z).into_iter().for_each(|value| self.put(z, value)),
            15 if self.rooted.len() < 4 => {
                if let (Some(node), id) = self.pick(z) {
                    self.rooted.push((Rooted::new(z, node), id));
                }
            }
            15 | 16 if !self.rooted.is_empty() => {
                let (root, id) = self.rooted.swap_remove(self.rng.usize(..self.rooted.len()));
                self.put(z, (z.own(NewValue::Strong(root.handle(z))), Twin::Strong(id)));
            }
            _ => self.rearrange(z),
        }
        IS_EDITING.set(false);
    }

    fn transact(&mut self, zone: &mut Zone<Node>) {
        let (mut trial, ending) = (Model { rng: self.rng.fork(), ..self.clone() }, self.rng.u8(..3));
        let edits = |z: &mut Edit<'_>| {
            (0..trial.rng.u8(1..5)).for_each(|_| trial.edit(z));
            if ending == 2 { resume_unwind(Box::new(())) } else { (ending == 0).then_some(()).ok_or(()) }
        };
        match catch_unwind(AssertUnwindSafe(|| zone.transact(edits))) {
            Ok(Ok(())) => *self = trial,
            Ok(Err(())) => assert_eq!(ending, 1),
            Err(panic) => assert!(panic.is::<()>()),
        }
    }

    fn strongly_reachable(&mut self) -> BTreeSet<u32> {
        let mut work: Vec<u32> = self.rooted.iter().map(|root| root.1).chain([0]).collect();
        let mut reached = BTreeSet::new();
        while let Some(id) = work.pop() {
            if reached.insert(id) {
                let leaves = self.nodes.get_mut(&id).unwrap().leaves();
                work.extend(
                    leaves
                        .iter()
                        .filter_map(|leaf| if let Twin::Strong(id) = leaf { Some(id) } else { None }),
                );
            }
        }
        reached
    }

    /// The zone must be as the model is, except that all weak references to an unreachable node may be empty. The
    /// model then follows. Returns how many nodes have lost their weak references.
    fn compare(&mut self, zone: &Zone<Node>) -> usize {
        zone.verify().unwrap();
        let (alive, mut found) = (self.strongly_reachable(), copy_out(zone, &self.rooted));
        let mut lost = BTreeSet::new();
        for (id, node) in &mut found {
            let expected = self.nodes.get_mut(id).unwrap();
            for (leaf, twin) in node.leaves().into_iter().zip(expected.leaves()) {
                if let (Twin::Weak(None), Twin::Weak(target)) = (leaf, twin) {
                    lost.extend(target.take());
                }
            }
            assert_eq!(node, expected);
        }
        assert!(lost.iter().all(|id| !alive.contains(id) && !found.contains_key(id)), "{lost:?}");
        self.nodes = found;
        lost.len()
    }
}

/// Every node that any pointer leads to.
fn copy_out(zone: &Zone<Node>, rooted: &[(Rooted<Node>, u32)]) -> BTreeMap<u32, NodeTwin> {
    fn twin_of<'a>(value: &'a Value, zone: &Zone<Node>, work: &mut Vec<&'a Node>) -> Twin {
        let mut meet = |node: &'a Ref<Node>| (work.push(node), node.id).1;
        match value {
            Value::Number(number) => (assert_eq!(*number, 0), Twin::Zero).1,
            Value::Text(text) => Twin::Text(text.to_string()),
            Value::Strong(node) => Twin::Strong(meet(node)),
            Value::Weak(node) => Twin::Weak(node.get().map(meet)),
            Value::List(values) => {
                Twin::List(values.iter().map(|value| twin_of(value, zone, work)).collect())
            }
            Value::Host(host) => Twin::Host(host.get(zone).0),
        }
    }
    let mut work: Vec<&Node> = rooted.iter().map(|root| root.0.get(zone)).chain([&**zone]).collect();
    let mut found = BTreeMap::new();
    while let Some(node) = work.pop() {
        found.entry(node.id).or_insert_with(|| {
            let mut twin = |value| twin_of(value, zone, &mut work);
            NodeTwin {
                inline: twin(&node.inline),
                boxed: node.boxed.as_deref().map(&mut twin),
                list: node.list.iter().map(&mut twin).collect(),
                hashed: node.hashed.iter().map(|(key, value)| (*key, twin(value))).collect(),
                ordered: node.ordered.iter().map(|(key, value)| (*key, twin(value))).collect(),
                wide: node.wide.iter().flat_map(|wide| wide.iter()).map(twin).collect(),
            }
        });
    }
    found
}

/// Returns the cycles that ended, and the nodes that lost their weak references.
fn run(seed: u64, rounds: usize) -> (usize, usize) {
    let (mut zone, drops) = (Zone::<Node>::new(empty_node(0)), Drops::default());
    let nodes = BTreeMap::from([(0, NodeTwin::default())]);
    let mut model =
        Model { rng: Rng::with_seed(seed), nodes, rooted: Vec::new(), next_id: 1, drops: drops.clone() };
    let (mut cycles, mut lost) = (0, 0);
    for _ in 0..rounds {
        let most = if model.rng.u8(..4) == 0 { 400 } else { 12 };
        cycles += usize::from(zone.collect_by(model.rng.usize(..most)));
        lost += model.compare(&zone);
        match model.rng.u8(..200) {
            0 => zone.collect(),
            1 => zone.compact(),
            2 => {
                let clone = zone.clone();
                Model { rooted: Vec::new(), ..model.clone() }.compare(&clone);
            }
            3..60 => model.transact(&mut zone),
            _ => zone.edit(|z| model.edit(z)),
        }
    }
    zone.collect();
    model.compare(&zone);
    assert!(model.strongly_reachable().iter().eq(model.nodes.keys()), "a whole collection left garbage");
    let leaves = model.nodes.values_mut().flat_map(NodeTwin::leaves);
    let held: BTreeSet<u32> =
        leaves.filter_map(|leaf| if let Twin::Host(number) = leaf { Some(*number) } else { None }).collect();
    assert!(
        (0..)
            .zip(drops.lock().unwrap().iter())
            .all(|(number, &count)| count == u32::from(!held.contains(&number)))
    );
    drop(zone);
    assert!(drops.lock().unwrap().iter().all(|&count| count == 1));
    (cycles, lost)
}

#[test]
fn nothing_is_lost_with_a_step_before_every_edit() {
    let (cycles, lost) = run(0, 700);
    assert!(cycles > 15 && lost > 5, "{cycles} cycles, {lost} nodes lost");
}

#[test]
#[ignore = "takes a minute"]
fn nothing_is_lost_with_many_seeds() {
    (1..60).for_each(|seed| _ = run(seed, 1500));
}
