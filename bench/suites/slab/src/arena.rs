//! gc-arena on mimalloc.

use std::cell::Cell;
use std::hint::black_box;
use std::time::{Duration, Instant};

use gc_arena::barrier::{Write, unlock};
use gc_arena::lock::Lock;
use gc_arena::metrics::Pacing;
use gc_arena::{Arena, Collect, Gc, Mutation, Rootable};

use crate::workloads::{
    ARRAY_LENGTH, BinaryTrees, Churn, Frame, Game, GcBench, Graph, NAME, WEIGHTS, array_element, digest, mix,
    moved, neighbours,
};

/// The suite tries each of these on each workload, and keeps the best for each metric.
pub const PACINGS: [Pacing; 4] = [
    Pacing::DEFAULT,
    Pacing { sleep_factor: 0.5, ..Pacing::STOP_THE_WORLD },
    Pacing { sleep_factor: 2.0, ..Pacing::STOP_THE_WORLD },
    Pacing { sleep_factor: 4.0, ..Pacing::STOP_THE_WORLD },
];

/// For short pauses: the collector goes as slowly as gc-arena allows, with factors that add up to nearly 1 both for an
/// object that lives and for one that dies.
pub const SLOW_PACINGS: [Pacing; 2] = [
    Pacing {
        mark_factor: 0.3,
        trace_factor: 0.45,
        keep_factor: 0.2,
        drop_factor: 0.4,
        free_factor: 0.55,
        ..Pacing::DEFAULT
    },
    Pacing {
        mark_factor: 0.15,
        trace_factor: 0.55,
        keep_factor: 0.1,
        drop_factor: 0.35,
        free_factor: 0.45,
        ..Pacing::DEFAULT
    },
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

#[derive(Collect)]
#[collect(no_drop)]
struct Item<'gc> {
    weight: u32,
    next: Link<'gc, Item<'gc>>,
}

#[derive(Collect)]
#[collect(no_drop)]
struct Entity<'gc> {
    position: Cell<u64>,
    name: Box<str>,
    items: Link<'gc, Item<'gc>>,
    target: Link<'gc, Entity<'gc>>,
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
    entities: Vec<Gc<'gc, Entity<'gc>>>,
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

    /// Builds a workload's data in one operation. A program that wanted short pauses would use many, so the debt for
    /// this one counts as time but not as a pause.
    fn set_up(&mut self, operation: impl for<'gc> FnOnce(&'gc Mutation<'gc>, &'gc mut Root<'gc>)) {
        self.arena.mutate_root(operation);
        self.arena.collect_debt();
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
        self.set_up(|mc, root| {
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

fn spawn<'gc>(
    mc: &Mutation<'gc>,
    index: usize,
    target: Option<Gc<'gc, Entity<'gc>>>,
) -> Gc<'gc, Entity<'gc>> {
    let items = WEIGHTS
        .into_iter()
        .fold(None, |next, weight| Some(Gc::new(mc, Item { weight, next: Lock::new(next) })));
    let (items, target) = (Lock::new(items), Lock::new(target));
    Gc::new(mc, Entity { position: Cell::new(index as u64), name: NAME.into(), items, target })
}

impl Game for Side {
    fn populate(&mut self, entities: usize) {
        self.set_up(|mc, root| {
            root.entities.reserve(entities);
            for index in 0..entities {
                root.entities.push(spawn(mc, index, root.entities.get(index / 2).copied()));
            }
        });
    }

    fn frame(&mut self, frame: &Frame) -> u64 {
        self.run_mut(|mc, Root { entities, .. }| {
            for [index, target] in frame.spawns {
                let new = spawn(mc, index, Some(entities[target]));
                unlock!(Gc::write(mc, entities[index]), Entity, target).set(None);
                entities[index] = new;
            }
            for pair in frame.trades {
                let [giver, taker] = pair.map(|index| entities[index]);
                let Some(item) = giver.items.get() else { continue };
                unlock!(Gc::write(mc, giver), Entity, items).set(item.next.get());
                unlock!(Gc::write(mc, item), Item, next).set(taker.items.get());
                unlock!(Gc::write(mc, taker), Entity, items).set(Some(item));
            }
            entities[frame.moves.clone()].iter().fold(0, |sum: u64, mover| {
                let target = mover.target.get().map_or(0, |target| target.position.get());
                let weight = mover.items.get().map_or(0, |item| item.weight);
                mover.position.update(|position| moved(position, target, weight, mover.name.len()));
                sum.wrapping_add(mover.position.get())
            })
        })
    }
}
