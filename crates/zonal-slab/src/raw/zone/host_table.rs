//! The host values of a zone, which lie outside its pages.
//!
//! Each has a *cell*: a shared object in the heap that holds its number. The collector marks a cell as it does any
//! object, and an entry is dropped if its cell is unmarked. That happens before the sweep, so an entry's cell is never
//! a freed block.

use std::any::Any;
use std::sync::Arc;

use zonal::PlaceError;
use zonal::raw::try_collect;

use super::marks::Marks;

/// The fuel that dropping a value is taken to use.
const WORK_PER_DROP: isize = 100;
/// What every host value adds to its stated cost, in bytes. It earns the collector more work than the drop takes.
const LEAST_COST: usize = 512;

pub(super) type Shared = Arc<dyn Any + Send + Sync>;

#[derive(Clone, Debug)]
struct Entry {
    /// The cell's offset in the heap.
    cell: usize,
    value: Shared,
    cost: usize,
}

#[derive(Debug, Default)]
pub(super) struct HostTable {
    entries: Vec<Option<Entry>>,
    /// The numbers of the entries that are `None`. It has room for all entries, so that dropping needs no memory.
    vacant: Vec<usize>,
    /// The sum of the entries' costs.
    cost: u128,
}

impl HostTable {
    /// The number that the next value will get.
    pub(super) fn vacancy(&mut self) -> Result<usize, PlaceError> {
        if self.vacant.is_empty() {
            self.entries.try_reserve(1)?;
            self.vacant.try_reserve(self.entries.len() + 1)?;
            self.vacant.push(self.entries.len());
            self.entries.push(None);
        }
        Ok(self.vacant[self.vacant.len() - 1])
    }

    /// Fills the [vacancy](Self::vacancy), and returns the bytes that the value counts as.
    pub(super) fn insert(&mut self, cell: usize, value: Shared, cost: usize) -> usize {
        let (number, cost) =
            (self.vacant.pop().expect("a vacancy was made"), cost.saturating_add(LEAST_COST));
        self.entries[number] = Some(Entry { cell, value, cost });
        self.cost += cost as u128;
        cost
    }

    /// The value of this number, if it is that of the cell at this offset.
    pub(super) fn get(&self, number: usize, cell: usize) -> Option<&Shared> {
        let entry = self.entries.get(number)?.as_ref()?;
        (entry.cell == cell).then_some(&entry.value)
    }

    /// The entries that a collection must look at, in use or not.
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn cost(&self) -> usize {
        usize::try_from(self.cost).unwrap_or(usize::MAX)
    }

    /// Goes down through the entries below `left` until the fuel ends. The table is whole whenever a destructor runs.
    pub(super) fn drop_unmarked(&mut self, left: &mut usize, marks: &Marks, fuel: &mut isize) {
        while *left > 0 && *fuel > 0 {
            *left -= 1;
            *fuel -= 1;
            if let Some(dead) = self.entries[*left].take_if(|entry| !marks.get(entry.cell)) {
                self.vacant.push(*left);
                self.cost -= dead.cost as u128;
                *fuel -= WORK_PER_DROP;
            }
        }
    }

    /// A table that shares the values whose cells have been copied, under the same numbers. `copy_of` turns the offset
    /// of a cell into that of its copy.
    pub(super) fn shared(&self, copy_of: impl Fn(usize) -> Option<usize>) -> Result<HostTable, PlaceError> {
        let copy = |entry: &Entry| copy_of(entry.cell).map(|cell| Entry { cell, ..entry.clone() });
        let entries = try_collect(self.entries.iter().map(|entry| entry.as_ref().and_then(copy)))?;
        let mut vacant = Vec::new();
        vacant.try_reserve_exact(entries.len())?;
        vacant.extend((0..entries.len()).filter(|&number| entries[number].is_none()));
        let cost = entries.iter().flatten().map(|entry| entry.cost as u128).sum();
        Ok(HostTable { entries, vacant, cost })
    }
}
