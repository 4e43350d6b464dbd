//! The slab zone, through its safe API and with default settings. One edit is one operation.

use std::hint::black_box;
use std::time::Duration;

use zonal::{Editor, Empty, InScope, Scope, zoned};
use zonal_slab::{Collected, Handle, Ref, Slab, String, Vec, Zone};

use crate::workloads::{
    ARRAY_LENGTH, BinaryTrees, Churn, Frame, Game, GcBench, Graph, NAME, WEIGHTS, array_element, digest, mix,
    moved, neighbours,
};

#[zoned(in Slab)]
struct Tree {
    left: Option<Ref<Tree>>,
    right: Option<Ref<Tree>>,
}

#[zoned(in Slab)]
struct WideTree {
    left: Option<Ref<WideTree>>,
    right: Option<Ref<WideTree>>,
    data: [i32; 2],
}

#[zoned(in Slab)]
struct Node {
    value: u64,
    next: Option<Ref<Node>>,
    previous: Option<Ref<Node>>,
    peer: Option<Ref<Node>>,
}

#[zoned(in Slab)]
struct Item {
    weight: u32,
    next: Option<Ref<Item>>,
}

#[zoned(in Slab)]
struct Entity {
    position: u64,
    name: String,
    items: Option<Ref<Item>>,
    target: Option<Ref<Entity>>,
}

#[zoned(in Slab)]
pub struct Root {
    tree: Option<Ref<Tree>>,
    wide_tree: Option<Ref<WideTree>>,
    array: Vec<f64>,
    nodes: Vec<Ref<Node>>,
    table: Vec<Vec<u8>>,
    entities: Vec<Ref<Entity>>,
}

pub struct Side(pub Zone<Root>);

impl Side {
    pub fn new() -> Self {
        Self(Zone::new(NewRoot {
            tree: Empty,
            wide_tree: Empty,
            array: Empty,
            nodes: Empty,
            table: Empty,
            entities: Empty,
        }))
    }

    pub fn longest_pause(&self) -> Duration {
        self.0.collections().longest_pause
    }
}

fn tree<'z>(z: &Scope<'z, Slab>, depth: u32) -> Handle<'z, Tree> {
    let child = || (depth > 0).then(|| tree(z, depth - 1));
    z.add(NewTree { left: child(), right: child() })
}

fn count(tree: &Tree) -> u64 {
    match (&tree.left, &tree.right) {
        (Some(left), Some(right)) => 1 + count(left) + count(right),
        _ => 1,
    }
}

impl BinaryTrees for Side {
    fn temporary(&mut self, depth: u32) -> u64 {
        self.0.edit(|z| count(&z.scope()[tree(z.scope(), depth)]))
    }

    fn keep(&mut self, depth: u32) {
        self.0.edit(|z| {
            let tree = tree(z.scope(), depth);
            z.tree_mut().set(Some(tree));
        });
    }

    fn count_kept(&mut self) -> u64 {
        count(self.0.tree.as_ref().unwrap())
    }
}

fn bottom_up<'z>(z: &Scope<'z, Slab>, depth: u32) -> Handle<'z, WideTree> {
    let child = || (depth > 0).then(|| bottom_up(z, depth - 1));
    z.add(NewWideTree { left: child(), right: child(), data: [0; 2] })
}

#[inline(always)]
fn leaf<'z>(z: &Editor<'z, Root>) -> Handle<'z, WideTree> {
    z.add(NewWideTree { left: Empty, right: Empty, data: [0; 2] })
}

fn populate<'z>(z: &mut Editor<'z, Root>, node: Handle<'z, WideTree>, depth: u32) {
    if depth > 0 {
        let (left, right) = (leaf(z), leaf(z));
        z[node].left_mut().set(Some(left));
        z[node].right_mut().set(Some(right));
        populate(z, left, depth - 1);
        populate(z, right, depth - 1);
    }
}

fn top_down<'z>(z: &mut Editor<'z, Root>, depth: u32) -> Handle<'z, WideTree> {
    let tree = leaf(z);
    populate(z, tree, depth);
    tree
}

fn count_wide(tree: &Option<Ref<WideTree>>) -> u64 {
    tree.as_ref().map_or(0, |tree| 1 + count_wide(&tree.left) + count_wide(&tree.right))
}

impl GcBench for Side {
    fn bottom_up(&mut self, depth: u32) {
        self.0.edit(|z| _ = black_box(bottom_up(z.scope(), depth)));
    }

    fn top_down(&mut self, depth: u32) {
        self.0.edit(|z| _ = black_box(top_down(z, depth)));
    }

    fn keep(&mut self, depth: u32) {
        self.0.edit(|z| {
            let tree = top_down(z, depth);
            z.wide_tree_mut().set(Some(tree));
            z.array_mut().extend((0..ARRAY_LENGTH).map(array_element));
        });
    }

    fn inspect_kept(&mut self) -> (u64, f64) {
        (count_wide(&self.0.wide_tree), self.0.array[1000])
    }
}

/// Points a node's three neighbours at it.
#[inline]
fn link<'z>(z: &mut Editor<'z, Root>, node: Handle<'z, Node>, [next, previous, peer]: [Handle<'z, Node>; 3]) {
    z[next].previous_mut().set(Some(node));
    z[previous].next_mut().set(Some(node));
    z[peer].peer_mut().set(Some(node));
}

impl Graph for Side {
    fn build(&mut self, nodes: usize) {
        self.0.edit(|z| {
            z.nodes_mut().reserve(nodes);
            for value in 0..nodes as u64 {
                let node = z.add(NewNode { value, next: Empty, previous: Empty, peer: Empty });
                z.nodes_mut().push(node);
            }
            for index in 0..nodes {
                let edges = neighbours(index, nodes).map(|neighbour| z.handle(&z.nodes[neighbour]));
                link(z, z.handle(&z.nodes[index]), edges);
            }
        });
    }

    fn replace(&mut self, indices: &[usize]) -> u64 {
        self.0.edit(|z| {
            indices.iter().fold(0, |sum: u64, &index| {
                let old = &z.nodes[index];
                let edges =
                    [&old.next, &old.previous, &old.peer].map(|edge| z.handle(edge.as_ref().unwrap()));
                let value = mix(z[edges[0]].value, z[edges[2]].value);
                let [next, previous, peer] = edges.map(Some);
                let node = z.add(NewNode { value, next, previous, peer });
                z.nodes_mut()[index].set(node);
                link(z, node, edges);
                sum.wrapping_add(value)
            })
        })
    }
}

impl Churn for Side {
    fn build(&mut self, entries: usize) {
        self.0.edit(|z| z.table_mut().resize(entries, [0]));
    }

    fn replace(&mut self, entries: &[(usize, &[u8])]) -> u64 {
        self.0.edit(|z| {
            let replace = |&(index, bytes): &(usize, &[u8])| {
                let old = digest(&z.table[index]);
                z.table_mut()[index].set(bytes);
                old
            };
            entries.iter().map(replace).sum()
        })
    }
}

fn spawn<'z>(z: &Editor<'z, Root>, index: usize, target: Option<Handle<'z, Entity>>) -> Handle<'z, Entity> {
    let items = WEIGHTS.into_iter().fold(None, |next, weight| Some(z.add(NewItem { weight, next })));
    z.add(NewEntity { position: index as u64, name: NAME, items, target })
}

#[inline(always)]
fn entity<'z>(z: &Editor<'z, Root>, index: usize) -> Handle<'z, Entity> {
    z.handle(&z.entities[index])
}

impl Game for Side {
    fn populate(&mut self, entities: usize) {
        self.0.edit(|z| {
            z.entities_mut().reserve(entities);
            for index in 0..entities {
                let new = spawn(z, index, (index > 0).then(|| entity(z, index / 2)));
                z.entities_mut().push(new);
            }
        });
    }

    fn frame(&mut self, frame: &Frame) -> u64 {
        self.0.edit(|z| {
            for [index, target] in frame.spawns {
                let (old, new) = (entity(z, index), spawn(z, index, Some(entity(z, target))));
                z[old].target_mut().set(Empty);
                z.entities_mut()[index].set(new);
            }
            for pair in frame.trades {
                let [giver, taker] = pair.map(|index| entity(z, index));
                let Some(item) = z[giver].items.as_ref().map(|item| z.handle(item)) else { continue };
                let rest = z[item].next.as_ref().map(|rest| z.handle(rest));
                z[giver].items_mut().set(rest);
                let owned = z[taker].items.as_ref().map(|owned| z.handle(owned));
                z[item].next_mut().set(owned);
                z[taker].items_mut().set(Some(item));
            }
            frame.moves.clone().fold(0, |sum: u64, index| {
                let mover = entity(z, index);
                let Entity { position, name, items, target } = z[mover].as_value();
                let (target, weight) =
                    (target.as_ref().map(|it| it.position), items.as_ref().map(|it| it.weight));
                let position = moved(*position, target.unwrap_or(0), weight.unwrap_or(0), name.len());
                z[mover].position = position;
                sum.wrapping_add(position)
            })
        })
    }
}
