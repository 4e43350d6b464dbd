//! Builds a vector, a map or a set anew from the entries of an old collection.
//!
//! The entries are *gathered*: their offsets are listed in their new order. The new blocks are then filled from rows of
//! that list, just as others are from rows of old values.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::{Batch, Context, Converted, Converter, boxes};
use crate::PlaceError;
use crate::collections::btree::CAPACITY;
use crate::migrate::old::Old;
use crate::migrate::operations::{Collect, Collection, Id, NewKeys, NewNode, Object};
use crate::migrate::{Arrangement, once_converted};
use crate::raw::{Driver, try_collect, try_push};
use crate::reflect::{Value, checked};

/// A node of a new tree: its pairs among the gathered entries, and its children among the nodes.
#[derive(Clone)]
pub(super) struct TreeNode {
    pairs: Range<usize>,
    children: Range<usize>,
}

impl<'a> Converter<'a, '_> {
    #[inline(never)]
    pub(super) fn collect(&mut self, id: Id, collect: &Collect, old: Old<'a>, at: usize) -> Converted {
        let (numbers, index) = self.prepare(id, collect, old, at)?;
        match collect.into {
            Collection::Vector => self.list_of(collect.entry, old, numbers, at),
            Collection::Hashed { pairs, slots, .. } => {
                self.list_of(collect.entry, old, numbers, at + pairs)?;
                self.output.byte_list(at + slots, &index)
            }
            Collection::Ordered { root, node, .. } => {
                self.other_value(node, Old { at: numbers.start, ..old }, at + root, 0)
            }
        }
    }

    /// All that does not recurse, apart so that deep data needs little stack. Returns the numbers of the gathered entries,
    /// or that of a tree's root, and a hash map's index.
    #[inline(never)]
    fn prepare(
        &mut self,
        id: Id,
        collect: &Collect,
        old: Old<'a>,
        at: usize,
    ) -> Converted<(Range<usize>, Vec<u8>)> {
        let mut entries = match collect.from {
            Some((storage, size)) => {
                let (first, count) = old.elements(storage);
                try_collect((0..count).map(|index| first.at + index * size))?
            }
            None => {
                let map = Value::object(old.image, self.plan.old_types[id], old.at);
                try_collect(checked(map.entries()).pairs().map(|pair| pair.at))?
            }
        };
        let mut index = Vec::new();
        if let Collection::Hashed { keys, .. } | Collection::Ordered { keys, .. } = collect.into {
            match self.arrange(keys, old, &entries)? {
                Some(Arrangement::Index(bytes)) => index = bytes,
                Some(Arrangement::Order(order)) => {
                    entries = try_collect(order.into_iter().map(|from| entries[from]))?
                }
                Some(Arrangement::Duplicate(position)) => {
                    let key = Old { at: entries[position] + keys.from, ..old };
                    return Err(self.refuse(
                        keys.key.operation,
                        key,
                        "the key would become equal to another",
                    ));
                }
                None => {}
            }
        }
        let Collection::Ordered { count, .. } = collect.into else {
            return Ok((self.gather(&entries)?, index));
        };
        self.output.number(at + count, 8, entries.len() as u64);
        let root = self.lay_out_tree(entries)?;
        Ok((root..root + 1, index))
    }

    fn gather(&mut self, entries: &[usize]) -> Result<Range<usize>, PlaceError> {
        self.gathered.try_reserve(entries.len())?;
        self.gathered.extend(entries);
        Ok(self.gathered.len() - entries.len()..self.gathered.len())
    }

    /// Writes a vector with an `element` for each of these numbers of entries or nodes.
    fn list_of(&mut self, element: Object, old: Old<'a>, numbers: Range<usize>, at: usize) -> Converted {
        let (count, from) = (numbers.len(), Old { at: numbers.start, ..old });
        let to = self.output.list(at, 0, count, element.size)?;
        let batch =
            Batch { operation: element.operation, from, to, count, old_size: 1, new_size: element.size };
        if count == 0 { Ok(()) } else { self.descend(element.pointers, batch) }
    }

    /// Has the map's own code arrange its converted keys. There is nothing to arrange for fewer than two, or while some
    /// still wait for a conversion.
    fn arrange(&mut self, keys: NewKeys, old: Old<'a>, entries: &[usize]) -> Converted<Option<Arrangement>> {
        if entries.len() < 2 {
            return Ok(None);
        }
        let waiting = self.wanted.len();
        let Converter { plan, defaults, top, stored, results, .. } = *self;
        let context =
            Context { plan, defaults, top, stored, results, wanted: self.wanted, children: self.children };
        let rows = entries.iter().map(|&entry| (keys.key, Old { at: entry + keys.from, ..old }));
        let (image, _) = boxes(context, rows, (keys.code.head)(), self.output.form)?;
        if self.wanted.len() != waiting {
            return Ok(None);
        }
        (keys.code.arrange)(image).map(Some).map_err(once_converted)
    }

    /// Spreads sorted entries evenly over as few nodes as hold them, from the leaves up. Returns the number of the root.
    ///
    /// 70 entries make three leaves of 22, 23 and 23. The two entries between those are the next level, which is the root.
    fn lay_out_tree(&mut self, mut level: Vec<usize>) -> Result<usize, PlaceError> {
        let mut next_child: Option<usize> = None;
        loop {
            let (first, count) = (self.tree_nodes.len(), (level.len() + 1).div_ceil(CAPACITY + 1));
            let (mut rest, mut between) = (&level[..], vec![]);
            for nodes_left in (1..=count).rev() {
                let (pairs, after) = rest.split_at((rest.len() + 1) / nodes_left - 1);
                let children = next_child.map_or(0..0, |child| child..child + pairs.len() + 1);
                next_child = next_child.map(|_| children.end);
                let node = TreeNode { pairs: self.gather(pairs)?, children };
                try_push(&mut self.tree_nodes, node)?;
                let Some((&separator, after)) = after.split_first() else { break };
                try_push(&mut between, separator)?;
                rest = after;
            }
            if count == 1 {
                return Ok(first);
            }
            (level, next_child) = (between, Some(first));
        }
    }

    /// Writes the node whose number stands in the place of the offset of `old`.
    pub(super) fn node(&mut self, id: Id, node: &NewNode, old: Old<'a>, at: usize) -> Converted {
        let TreeNode { pairs, children } = self.tree_nodes[old.at].clone();
        self.list_of(node.pair, old, pairs, at + node.pairs)?;
        let child = Object { operation: id, size: node.size, pointers: true, ..Object::default() };
        self.list_of(child, old, children, at + node.children)
    }
}
