//! The Boehm-Demers-Weiser collector, with no interior pointers and with small nodes allocated in batches.
//!
//! Every pointer here is to the start of a collected object, and is held on the stack, where `Side` lives, or
//! in another such object. So the collector sees it, and it stays valid.

use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::ptr::{self, null_mut};
use std::slice;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::workloads::{
    ARRAY_LENGTH, BinaryTrees, Churn, Frame, Game, GcBench, Graph, NAME, WEIGHTS, array_element, digest, mix,
    moved, neighbours,
};

const EVENT_START: c_int = 0;
const EVENT_END: c_int = 5;

#[link(name = "gc")]
unsafe extern "C" {
    safe fn GC_set_all_interior_pointers(on: c_int);
    safe fn GC_set_on_collection_event(callback: extern "C" fn(c_int));
    safe fn GC_init();
    safe fn GC_malloc(bytes: usize) -> *mut c_void;
    safe fn GC_malloc_atomic(bytes: usize) -> *mut c_void;
    safe fn GC_malloc_many(bytes: usize) -> *mut c_void;
    fn GC_free(object: *mut c_void);
}

/// When the current collection began, and the longest so far.
static PAUSES: Mutex<(Option<Instant>, Duration)> = Mutex::new((None, Duration::ZERO));

extern "C" fn time_collection(event: c_int) {
    let (start, longest) = &mut *PAUSES.lock().unwrap();
    match (event, *start) {
        (EVENT_START, _) => *start = Some(Instant::now()),
        (EVENT_END, Some(start)) => *longest = start.elapsed().max(*longest),
        _ => {}
    }
}

struct Tree<Data> {
    left: *mut Tree<Data>,
    right: *mut Tree<Data>,
    _data: Data,
}

struct Node {
    value: u64,
    next: *mut Node,
    previous: *mut Node,
    peer: *mut Node,
}

struct Item {
    weight: u32,
    next: *mut Item,
}

struct Entity {
    position: u64,
    name: *mut u32,
    items: *mut Item,
    target: *mut Entity,
}

/// A run uses one workload, and so one of these tables.
pub struct Side {
    /// Free nodes of 16 and of 32 bytes, chained through their first words.
    batches: [*mut c_void; 2],
    tree: *mut Tree<()>,
    wide_tree: *mut Tree<[i32; 2]>,
    array: *mut f64,
    nodes: *mut *mut Node,
    /// Each entry is a 32-bit length and then the bytes.
    table: *mut *mut u32,
    entities: *mut *mut Entity,
    /// Whether a replaced string is freed at once, as it is on the other sides, or left to the collector.
    frees: bool,
}

impl Side {
    pub fn new(frees: bool) -> Self {
        GC_set_all_interior_pointers(0);
        GC_init();
        GC_set_on_collection_event(time_collection);
        let (batches, tree, wide_tree, entities) = ([null_mut(); 2], null_mut(), null_mut(), null_mut());
        Self {
            batches,
            tree,
            wide_tree,
            entities,
            array: null_mut(),
            nodes: null_mut(),
            table: null_mut(),
            frees,
        }
    }

    pub fn longest_pause(&self) -> Duration {
        PAUSES.lock().unwrap().1
    }

    #[inline(always)]
    fn node<T>(&mut self, value: T) -> *mut T {
        let batch = &mut self.batches[size_of::<T>().div_ceil(16) - 1];
        if batch.is_null() {
            *batch = GC_malloc_many(size_of::<T>());
            assert!(!batch.is_null());
        }
        let node = *batch;
        // SAFETY: the batch holds free objects of this size, which the collector rounds up to a multiple of 16.
        unsafe {
            *batch = *node.cast();
            node.cast::<T>().write(value);
        }
        node.cast()
    }

    fn build_up<Data: Default>(&mut self, depth: u32) -> *mut Tree<Data> {
        let mut child = || if depth > 0 { self.build_up(depth - 1) } else { null_mut() };
        let (left, right) = (child(), child());
        self.node(Tree { left, right, _data: Data::default() })
    }

    fn populate(&mut self, node: *mut Tree<[i32; 2]>, depth: u32) {
        if depth > 0 {
            let (left, right) = (self.leaf(), self.leaf());
            // SAFETY: see the module's comment.
            unsafe { ((*node).left, (*node).right) = (left, right) };
            self.populate(left, depth - 1);
            self.populate(right, depth - 1);
        }
    }

    #[inline(always)]
    fn leaf(&mut self) -> *mut Tree<[i32; 2]> {
        self.node(Tree { left: null_mut(), right: null_mut(), _data: [0; 2] })
    }

    fn build_down(&mut self, depth: u32) -> *mut Tree<[i32; 2]> {
        let tree = self.leaf();
        self.populate(tree, depth);
        black_box(tree)
    }
}

fn count<Data>(tree: *mut Tree<Data>) -> u64 {
    // SAFETY: see the module's comment.
    let tree = unsafe { &*tree };
    if tree.left.is_null() { 1 } else { 1 + count(tree.left) + count(tree.right) }
}

impl BinaryTrees for Side {
    fn temporary(&mut self, depth: u32) -> u64 {
        count(self.build_up::<()>(depth))
    }

    fn keep(&mut self, depth: u32) {
        self.tree = self.build_up(depth);
    }

    fn count_kept(&mut self) -> u64 {
        count(self.tree)
    }
}

impl GcBench for Side {
    fn bottom_up(&mut self, depth: u32) {
        black_box(self.build_up::<[i32; 2]>(depth));
    }

    fn top_down(&mut self, depth: u32) {
        self.build_down(depth);
    }

    fn keep(&mut self, depth: u32) {
        self.wide_tree = self.build_down(depth);
        self.array = GC_malloc_atomic(ARRAY_LENGTH * size_of::<f64>()).cast();
        // SAFETY: the array has just been allocated with this length.
        (0..ARRAY_LENGTH).for_each(|index| unsafe { self.array.add(index).write(array_element(index)) });
    }

    fn inspect_kept(&mut self) -> (u64, f64) {
        // SAFETY: `keep` has filled the array.
        (count(self.wide_tree), unsafe { *self.array.add(1000) })
    }
}

/// Points a node's three neighbours at it.
fn link(node: *mut Node, [next, previous, peer]: [*mut Node; 3]) {
    // SAFETY: see the module's comment.
    unsafe { ((*next).previous, (*previous).next, (*peer).peer) = (node, node, node) };
}

impl Graph for Side {
    fn build(&mut self, nodes: usize) {
        self.nodes = GC_malloc(nodes * size_of::<*mut Node>()).cast();
        // SAFETY: the table has just been allocated with this length, and cleared.
        let table = unsafe { slice::from_raw_parts_mut(self.nodes, nodes) };
        for (value, entry) in (0..).zip(table.iter_mut()) {
            *entry = self.node(Node { value, next: null_mut(), previous: null_mut(), peer: null_mut() });
        }
        for (index, &node) in table.iter().enumerate() {
            link(node, neighbours(index, nodes).map(|neighbour| table[neighbour]));
        }
    }

    fn replace(&mut self, indices: &[usize]) -> u64 {
        // SAFETY: the indices are inside the table; and see the module's comment.
        indices.iter().fold(0, |sum: u64, &index| unsafe {
            let Node { next, previous, peer, .. } = **self.nodes.add(index);
            let value = mix((*next).value, (*peer).value);
            let node = self.node(Node { value, next, previous, peer });
            *self.nodes.add(index) = node;
            link(node, [next, previous, peer]);
            sum.wrapping_add(value)
        })
    }
}

/// A pointer-free object, which the collector takes from a per-thread batch of its own.
fn byte_string(bytes: &[u8]) -> *mut u32 {
    let string = GC_malloc_atomic(size_of::<u32>() + bytes.len()).cast::<u32>();
    // SAFETY: the object has just been allocated with room for the length and the bytes.
    unsafe {
        string.write(bytes.len() as u32);
        ptr::copy_nonoverlapping(bytes.as_ptr(), string.add(1).cast(), bytes.len());
    }
    string
}

impl Churn for Side {
    fn build(&mut self, entries: usize) {
        self.table = GC_malloc(entries * size_of::<*mut u32>()).cast();
        // SAFETY: the table has just been allocated with this length.
        (0..entries).for_each(|index| unsafe { *self.table.add(index) = byte_string(&[0]) });
    }

    fn replace(&mut self, entries: &[(usize, &[u8])]) -> u64 {
        // SAFETY: the indices are inside the table, whose entries came from `byte_string`. Only the table
        // points at one, so it can be freed once it is replaced.
        let replace = |&(index, bytes): &(usize, &[u8])| unsafe {
            let old = self.table.add(index).replace(byte_string(bytes));
            let digest = digest(slice::from_raw_parts(old.add(1).cast(), *old as usize));
            if self.frees {
                GC_free(old.cast());
            }
            digest
        };
        entries.iter().map(replace).sum()
    }
}

impl Side {
    fn spawn(&mut self, index: usize, target: *mut Entity) -> *mut Entity {
        let items = WEIGHTS.into_iter().fold(null_mut(), |next, weight| self.node(Item { weight, next }));
        self.node(Entity { position: index as u64, name: byte_string(NAME.as_bytes()), items, target })
    }
}

impl Game for Side {
    fn populate(&mut self, entities: usize) {
        self.entities = GC_malloc(entities * size_of::<*mut Entity>()).cast();
        for index in 0..entities {
            // SAFETY: the table has just been allocated with this length, and cleared.
            unsafe { *self.entities.add(index) = self.spawn(index, *self.entities.add(index / 2)) };
        }
    }

    fn frame(&mut self, frame: &Frame) -> u64 {
        let table = self.entities;
        // SAFETY: the indices are inside the table, and a name came from `byte_string`; and see the module's comment.
        unsafe {
            for [index, target] in frame.spawns {
                let old = table.add(index).replace(self.spawn(index, *table.add(target)));
                (*old).target = null_mut();
            }
            for pair in frame.trades {
                let [giver, taker] = pair.map(|index| *table.add(index));
                let item = (*giver).items;
                if !item.is_null() {
                    (*giver).items = (*item).next;
                    (*item).next = (*taker).items;
                    (*taker).items = item;
                }
            }
            frame.moves.clone().fold(0, |sum: u64, index| {
                let mover = *table.add(index);
                let target = (*mover).target.as_ref().map_or(0, |target| target.position);
                let weight = (*mover).items.as_ref().map_or(0, |item| item.weight);
                (*mover).position = moved((*mover).position, target, weight, *(*mover).name as usize);
                sum.wrapping_add((*mover).position)
            })
        }
    }
}
