//! gc-arena on mimalloc.

use std::hint::black_box;
use std::time::{Duration, Instant};

use gc_arena::barrier::{Write, unlock};
use gc_arena::lock::Lock;
use gc_arena::metrics::Pacing;
use gc_arena::{Arena, Collect, Gc, Mutation, Rootable};

use crate::workloads::{
    ARRAY_LENGTH, BinaryTrees, Churn, GcBench, Graph, array_element, digest, mix, neighbours,
};

/// The suite tries each of these on each workload, and keeps the best for each metric.
pub const PACINGS: [Pacing; 4] = [
    Pacing::DEFAULT,
    Pacing { sleep_factor: 0.5, ..Pacing::STOP_THE_WORLD },
    Pacing { sleep_factor: 2.0, ..Pacing::STOP_THE_WORLD },
    Pacing { sleep_factor: 4.0, ..Pacing::STOP_THE_WORLD },
];

type Link<'gc, T> = Lock<Option<Gc<'gc, T>>>;

#[derive(Collect)]
#[collect(no_drop)]
struct Tree<'gc> {
    children: Option<[Gc<'gc, Tree<'gc>>; 2]>,
}

#[derive(Collect, Default)]
#[collect(no_drop)]
struct WideTree<'gc> {
    left: Link<'gc, WideTree<'gc>>,
    right: Link<'gc, WideTree<'gc>>,
    data: [i32; 2],
}

#[derive(Collect, Default)]
#[collect(no_drop)]
struct Node<'gc> {
    value: u64,
    next: Link<'gc, Node<'gc>>,
    previous: Link<'gc, Node<'gc>>,
    peer: Link<'gc, Node<'gc>>,
}

#[derive(Collect, Default)]
#[collect(no_drop)]
struct Root<'gc> {
    tree: Option<Gc<'gc, Tree<'gc>>>,
    wide_tree: Option<Gc<'gc, WideTree<'gc>>>,
    array: Option<Gc<'gc, Vec<f64>>>,
    nodes: Vec<Gc<'gc, Node<'gc>>>,
    /// The table owns its strings, as it does in the slab zone, so they need no `Gc`.
    table: Vec<Box<[u8]>>,
}

pub struct Side {
    arena: Arena<Rootable![Root<'_>]>,
    pub longest_pause: Duration,
}

impl Side {
    pub fn new(pacing: Pacing) -> Self {
        let arena = Arena::<Rootable![Root<'_>]>::new(|_| Root::default());
        arena.metrics().set_pacing(pacing);
        Self { arena, longest_pause: Duration::ZERO }
    }

    fn run<T>(&mut self, operation: impl for<'gc> FnOnce(&'gc Mutation<'gc>, &'gc Root<'gc>) -> T) -> T {
        self.pay_debt();
        self.arena.mutate(operation)
    }

    fn run_mut<T>(
        &mut self,
        operation: impl for<'gc> FnOnce(&'gc Mutation<'gc>, &'gc mut Root<'gc>) -> T,
    ) -> T {
        self.pay_debt();
        self.arena.mutate_root(operation)
    }

    fn pay_debt(&mut self) {
        if self.arena.metrics().allocation_debt() > 0.0 {
            let start = Instant::now();
            self.arena.collect_debt();
            self.longest_pause = self.longest_pause.max(start.elapsed());
        }
    }
}

fn tree<'gc>(mc: &Mutation<'gc>, depth: u32) -> Gc<'gc, Tree<'gc>> {
    Gc::new(mc, Tree { children: (depth > 0).then(|| [tree(mc, depth - 1), tree(mc, depth - 1)]) })
}

fn count(tree: &Tree<'_>) -> u64 {
    1 + tree.children.as_ref().map_or(0, |[left, right]| count(left) + count(right))
}

impl BinaryTrees for Side {
    fn temporary(&mut self, depth: u32) -> u64 {
        self.run(|mc, _| count(&tree(mc, depth)))
    }

    fn keep(&mut self, depth: u32) {
        self.run_mut(|mc, root| root.tree = Some(tree(mc, depth)));
    }

    fn count_kept(&mut self) -> u64 {
        self.run(|_, root| count(&root.tree.unwrap()))
    }
}

fn bottom_up<'gc>(mc: &Mutation<'gc>, depth: u32) -> Gc<'gc, WideTree<'gc>> {
    let child = || Lock::new((depth > 0).then(|| bottom_up(mc, depth - 1)));
    Gc::new(mc, WideTree { left: child(), right: child(), data: [0; 2] })
}

fn populate<'gc>(mc: &Mutation<'gc>, node: Gc<'gc, WideTree<'gc>>, depth: u32) {
    if depth > 0 {
        let (left, right) = (Gc::new(mc, WideTree::default()), Gc::new(mc, WideTree::default()));
        let node: &Write<WideTree<'gc>> = Gc::write(mc, node);
        unlock!(node, WideTree, left).set(Some(left));
        unlock!(node, WideTree, right).set(Some(right));
        populate(mc, left, depth - 1);
        populate(mc, right, depth - 1);
    }
}

fn top_down<'gc>(mc: &Mutation<'gc>, depth: u32) -> Gc<'gc, WideTree<'gc>> {
    let tree = Gc::new(mc, WideTree::default());
    populate(mc, tree, depth);
    tree
}

fn count_wide(tree: Option<Gc<'_, WideTree<'_>>>) -> u64 {
    tree.map_or(0, |tree| 1 + count_wide(tree.left.get()) + count_wide(tree.right.get()))
}

impl GcBench for Side {
    fn bottom_up(&mut self, depth: u32) {
        self.run(|mc, _| _ = black_box(bottom_up(mc, depth)));
    }

    fn top_down(&mut self, depth: u32) {
        self.run(|mc, _| _ = black_box(top_down(mc, depth)));
    }

    fn keep(&mut self, depth: u32) {
        self.run_mut(|mc, root| {
            root.wide_tree = Some(top_down(mc, depth));
            root.array = Some(Gc::new(mc, (0..ARRAY_LENGTH).map(array_element).collect()));
        });
    }

    fn inspect_kept(&mut self) -> (u64, f64) {
        self.run(|_, root| (count_wide(root.wide_tree), root.array.unwrap()[1000]))
    }
}

/// Points a node's three neighbours at it.
fn link<'gc>(mc: &Mutation<'gc>, node: Gc<'gc, Node<'gc>>, [next, previous, peer]: [Gc<'gc, Node<'gc>>; 3]) {
    unlock!(Gc::write(mc, next), Node, previous).set(Some(node));
    unlock!(Gc::write(mc, previous), Node, next).set(Some(node));
    unlock!(Gc::write(mc, peer), Node, peer).set(Some(node));
}

impl Graph for Side {
    fn build(&mut self, nodes: usize) {
        self.run_mut(|mc, root| {
            root.nodes =
                (0..nodes as u64).map(|value| Gc::new(mc, Node { value, ..Node::default() })).collect();
            for (index, &node) in root.nodes.iter().enumerate() {
                link(mc, node, neighbours(index, nodes).map(|neighbour| root.nodes[neighbour]));
            }
        });
    }

    fn replace(&mut self, indices: &[usize]) -> u64 {
        self.run_mut(|mc, root| {
            indices.iter().fold(0, |sum: u64, &index| {
                let old = root.nodes[index];
                let edges = [&old.next, &old.previous, &old.peer].map(|edge| edge.get().unwrap());
                let value = mix(edges[0].value, edges[2].value);
                let [next, previous, peer] = edges.map(|edge| Lock::new(Some(edge)));
                root.nodes[index] = Gc::new(mc, Node { value, next, previous, peer });
                link(mc, root.nodes[index], edges);
                sum.wrapping_add(value)
            })
        })
    }
}

impl Churn for Side {
    fn build(&mut self, entries: usize) {
        self.run_mut(|_, root| root.table = vec![Box::new([0]); entries]);
    }

    fn replace(&mut self, entries: &[(usize, &[u8])]) -> u64 {
        self.run_mut(|_, root| {
            let replace = |&(index, bytes): &(usize, &[u8])| {
                digest(&std::mem::replace(&mut root.table[index], bytes.into()))
            };
            entries.iter().map(replace).sum()
        })
    }
}
