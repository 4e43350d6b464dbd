//! The slab zone, through its safe API and with default settings. One edit is one operation.

use std::hint::black_box;
use std::time::Duration;

use zonal::{Editor, Empty, InScope, Scope, zoned};
use zonal_slab::{Collected, Handle, Ref, Slab, Vec, Zone};

use crate::workloads::{
    ARRAY_LENGTH, BinaryTrees, Churn, GcBench, Graph, array_element, digest, mix, neighbours,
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
pub struct Root {
    tree: Option<Ref<Tree>>,
    wide_tree: Option<Ref<WideTree>>,
    array: Vec<f64>,
    nodes: Vec<Ref<Node>>,
    table: Vec<Vec<u8>>,
}

pub struct Side(pub Zone<Root>);

impl Side {
    pub fn new() -> Self {
        Self(Zone::new(NewRoot { tree: Empty, wide_tree: Empty, array: Empty, nodes: Empty, table: Empty }))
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
