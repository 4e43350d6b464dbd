//! `Box` on mimalloc: no collector, and so no cyclic graph.

use std::hint::black_box;

use crate::workloads::{ARRAY_LENGTH, BinaryTrees, Churn, GcBench, array_element, digest};

#[derive(Default)]
struct Node<Data> {
    children: Option<[Box<Node<Data>>; 2]>,
    _data: Data,
}

fn bottom_up<Data: Default>(depth: u32) -> Box<Node<Data>> {
    let children = (depth > 0).then(|| [bottom_up(depth - 1), bottom_up(depth - 1)]);
    Box::new(Node { children, _data: Data::default() })
}

fn populate(node: &mut Node<[i32; 2]>, depth: u32) {
    if depth > 0 {
        for child in node.children.insert(Default::default()) {
            populate(child, depth - 1);
        }
    }
}

fn count<Data>(node: &Node<Data>) -> u64 {
    1 + node.children.as_ref().map_or(0, |[left, right]| count(left) + count(right))
}

#[derive(Default)]
pub struct Side {
    tree: Box<Node<()>>,
    wide_tree: Box<Node<[i32; 2]>>,
    array: Vec<f64>,
    table: Vec<Box<[u8]>>,
}

impl BinaryTrees for Side {
    fn temporary(&mut self, depth: u32) -> u64 {
        count(&bottom_up::<()>(depth))
    }

    fn keep(&mut self, depth: u32) {
        self.tree = bottom_up(depth);
    }

    fn count_kept(&mut self) -> u64 {
        count(&self.tree)
    }
}

impl GcBench for Side {
    fn bottom_up(&mut self, depth: u32) {
        black_box(bottom_up::<[i32; 2]>(depth));
    }

    fn top_down(&mut self, depth: u32) {
        let mut tree = Box::default();
        populate(&mut tree, depth);
        black_box::<Box<Node<_>>>(tree);
    }

    fn keep(&mut self, depth: u32) {
        populate(&mut self.wide_tree, depth);
        self.array = (0..ARRAY_LENGTH).map(array_element).collect();
    }

    fn inspect_kept(&mut self) -> (u64, f64) {
        (count(&self.wide_tree), self.array[1000])
    }
}

impl Churn for Side {
    fn build(&mut self, entries: usize) {
        self.table = vec![Box::new([0]); entries];
    }

    fn replace(&mut self, entries: &[(usize, &[u8])]) -> u64 {
        entries
            .iter()
            .map(|&(index, bytes)| digest(&std::mem::replace(&mut self.table[index], bytes.into())))
            .sum()
    }
}
