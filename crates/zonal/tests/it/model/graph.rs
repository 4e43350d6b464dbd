//! Shared objects, with cycles and garbage, beside adjacency lists.

use std::collections::HashMap;

use fastrand::Rng;
use zonal::{Editor, Empty, Ref, Region, Zone, zoned};

use super::{Model, random_text};

#[zoned]
pub struct Node<D: Region> {
    /// First, so that a node's edge to itself would be a distance of zero.
    first: Option<Ref<Node<D>, D>>,
    id: u32,
    label: zonal::String<D>,
    edges: zonal::Vec<Ref<Node<D>, D>, D>,
}

#[derive(Clone, Default)]
struct ModelNode {
    first: Option<usize>,
    label: String,
    edges: Vec<usize>,
}

#[derive(Clone, Default)]
pub struct Graph {
    nodes: Vec<ModelNode>,
    roots: Vec<usize>,
}

impl<D: Region> Model<D> for Graph {
    type Root = zonal::Vec<Ref<Node<D>, D>, D>;

    fn empty_zone() -> Zone<Self::Root> {
        Zone::new(Empty)
    }

    fn step(&mut self, z: &mut Editor<'_, Self::Root>, rng: &mut Rng) {
        if self.roots.is_empty() || rng.u8(..3) == 0 {
            let (id, label) = (self.nodes.len(), random_text(rng));
            let node = z.add(NewNode { first: Empty, id: id as u32, label: &label, edges: Empty });
            z.push(node);
            self.nodes.push(ModelNode { label, ..ModelNode::default() });
            return self.roots.push(id);
        }
        let (a, b) = (rng.usize(..self.roots.len()), rng.usize(..self.roots.len()));
        let (from, to, to_id) = (z[a].handle(), z[b].handle(), self.roots[b]);
        let model = &mut self.nodes[self.roots[a]];
        match rng.u8(..6) {
            0 => {
                z[from].first_mut().set(Some(to));
                model.first = Some(to_id);
            }
            1 => {
                assert_eq!(z.swap_remove(a), from);
                self.roots.swap_remove(a);
            }
            2 => {
                let popped = z[from].edges_mut().pop();
                z.extend(popped);
                self.roots.extend(model.edges.pop());
            }
            _ => {
                z[from].edges_mut().insert(0, to);
                model.edges.insert(0, to_id);
            }
        }
    }

    fn compare(&self, root: &Self::Root) {
        let id = |node: &Ref<Node<D>, D>| node.id as usize;
        assert!(root.iter().map(id).eq(self.roots.iter().copied()));
        let (mut addresses, mut pending): (HashMap<usize, usize>, Vec<_>) =
            (HashMap::new(), root.iter().collect());
        while let Some(node) = pending.pop() {
            if let Some(address) = addresses.insert(id(node), Ref::addr(node)) {
                assert_eq!(address, Ref::addr(node), "a shared node was copied twice");
                continue;
            }
            let model = &self.nodes[id(node)];
            assert_eq!(
                (node.label.as_str(), node.first.as_ref().map(id)),
                (model.label.as_str(), model.first)
            );
            assert!(node.edges.iter().map(id).eq(model.edges.iter().copied()));
            pending.extend(node.first.iter().chain(&node.edges));
        }
    }
}
