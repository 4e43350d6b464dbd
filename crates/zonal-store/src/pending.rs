//! The writes of a transaction that the backend has not been given yet.
//!
//! Keys that arrive in no order would have a file rewrite each of its pages many times. So they wait here, and reach
//! it once, sorted. The keys stay in memory. The values can be [spilled](Pending::spill) to a file in *runs*, each in
//! order of key, so that handing them over reads every run once from its start to its end.
//!
//! A value's *position* counts through the runs and then through the values that are still held.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Bound;
use std::sync::{Mutex, PoisonError};

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::touch::touch;

/// How much is written to the file at once, and read from each run.
const BLOCK_BYTES: usize = 64 << 10;

/// How many values are [touched](crate::touch) together.
const GROUP: usize = 32;

/// The new value of a key. `None` removes the entry.
pub(crate) type NewValue<'a> = Option<Cow<'a, [u8]>>;

/// The latest write of one key. The backend's limits keep both lengths within 32 bits.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    key_start: usize,
    position: u64,
    key_len: u32,
    /// 0 for a removal, since a value has at least its checks.
    len: u32,
}

#[derive(Default)]
pub(crate) struct Pending {
    /// One for each key, in the order in which the keys came. A change's *number* is its place here.
    changes: Vec<Change>,
    keys: Vec<u8>,
    /// The number of each change, after the hash of its key, so that growing the table reads no key.
    by_hash: HashTable<(u32, u32)>,
    hasher: DefaultHashBuilder,
    /// The same for the first so many changes. Only scans need it, so they bring it up to date.
    by_key: Mutex<BTreeMap<Box<[u8]>, u32>>,
    held: Vec<u8>,
    /// The changes that were made since the last spill. One may be listed twice.
    holders: Vec<u32>,
    file: Option<Mutex<File>>,
    run_ends: Vec<u64>,
    /// The bytes of the values that no later write has replaced.
    live_bytes: u64,
}

/// The table uses both the highest and the lowest bits.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Pending {
    pub(crate) fn len(&self) -> usize {
        self.changes.len()
    }

    /// About the memory that a spill would give back.
    pub(crate) fn held_bytes(&self) -> usize {
        self.held.len()
    }

    /// Makes room to hold that many bytes, if there is memory for it.
    pub(crate) fn reserve_in_all(&mut self, bytes: usize) {
        let _ = self.held.try_reserve_exact(bytes.saturating_sub(self.held.len()));
    }

    /// About the memory that a spill would not give back.
    pub(crate) fn index_bytes(&self) -> usize {
        self.keys.len() + self.changes.len() * (size_of::<Change>() + 16)
    }

    /// Whether most of the bytes are of values that were replaced.
    pub(crate) fn is_mostly_stale(&self) -> bool {
        self.spilled_bytes() + self.held.len() as u64 > 2 * self.live_bytes
    }

    fn spilled_bytes(&self) -> u64 {
        self.run_ends.last().copied().unwrap_or(0)
    }

    pub(crate) fn key(&self, change: Change) -> &[u8] {
        &self.keys[change.key_start..][..change.key_len as usize]
    }

    fn number_of(&self, key: &[u8], hash: u32) -> Option<u32> {
        let is_it =
            |&(other, number): &(u32, u32)| other == hash && self.key(self.changes[number as usize]) == key;
        self.by_hash.find(widened(hash), is_it).map(|&(_, number)| number)
    }

    pub(crate) fn get(&self, key: &[u8]) -> Option<Change> {
        self.number_of(key, self.hasher.hash_one(key) as u32).map(|number| self.changes[number as usize])
    }

    /// The change with the least key in a range.
    pub(crate) fn first_in(&self, range: (Bound<&[u8]>, Bound<&[u8]>)) -> Option<Change> {
        let mut by_key = self.by_key.lock().unwrap_or_else(PoisonError::into_inner);
        for number in by_key.len()..self.len() {
            by_key.insert(self.key(self.changes[number]).into(), number as u32);
        }
        by_key.range::<[u8], _>(range).next().map(|(_, &number)| self.changes[number as usize])
    }

    /// Gives `key` the value that `write` appends to a buffer. Appending nothing removes the entry.
    pub(crate) fn set(&mut self, key: &[u8], write: impl FnOnce(&mut Vec<u8>)) {
        let (start, hash) = (self.held.len(), self.hasher.hash_one(key) as u32);
        write(&mut self.held);
        let number = self.number_of(key, hash).unwrap_or_else(|| {
            let (number, key_len) = (self.changes.len() as u32, key.len() as u32);
            self.changes.push(Change { key_start: self.keys.len(), key_len, position: 0, len: 0 });
            self.keys.extend_from_slice(key);
            self.by_hash.insert_unique(widened(hash), (hash, number), |&(hash, _)| widened(hash));
            number
        });
        let (position, len) = (self.spilled_bytes() + start as u64, (self.held.len() - start) as u32);
        let change = &mut self.changes[number as usize];
        self.live_bytes = self.live_bytes - u64::from(change.len) + u64::from(len);
        (change.position, change.len) = (position, len);
        self.holders.push(number);
    }

    pub(crate) fn value(&self, change: Change) -> io::Result<NewValue<'_>> {
        self.value_or_else(change, || self.read(change.position, change.len as usize))
    }

    fn value_or_else(
        &self,
        change: Change,
        read_spilled: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> io::Result<NewValue<'_>> {
        Ok(match self.held_value(change) {
            _ if change.len == 0 => None,
            Some(value) => Some(value.into()),
            None => Some(read_spilled()?.into()),
        })
    }

    fn held_value(&self, change: Change) -> Option<&[u8]> {
        let start = change.position.checked_sub(self.spilled_bytes())?;
        Some(&self.held[start as usize..][..change.len as usize])
    }

    fn read(&self, position: u64, len: usize) -> io::Result<Vec<u8>> {
        let file = self.file.as_ref().expect("a value has been spilled");
        let (mut file, mut bytes) = (file.lock().unwrap_or_else(PoisonError::into_inner), vec![0; len]);
        file.seek(SeekFrom::Start(position))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    }

    /// The numbers in the order of their keys, each once.
    fn sorted(&self, numbers: impl Iterator<Item = u32>) -> Vec<u32> {
        let key = |number: u32| self.key(self.changes[number as usize]);
        // Most comparisons are settled by the first bytes, with no look at the keys.
        let start_of = |number: u32| {
            let Change { key_start, key_len, .. } = self.changes[number as usize];
            let start = match self.keys[key_start..].first_chunk() {
                Some(&start) => start,
                None => std::array::from_fn(|at| self.keys.get(key_start + at).copied().unwrap_or(0)),
            };
            let start = u128::from_be_bytes(start) & !u128::MAX.unbounded_shr(8 * key_len);
            ((start >> 64) as u64, start as u64, number)
        };
        let mut starts: Vec<(u64, u64, u32)> = numbers.map(start_of).collect();
        starts.sort_unstable_by_key(|&(high, low, _)| u128::from(high) << 64 | u128::from(low));
        for alike in starts.chunk_by_mut(|a, b| (a.0, a.1) == (b.0, b.1)) {
            alike.sort_unstable_by_key(|&(.., number)| key(number));
        }
        starts.dedup();
        starts.into_iter().map(|(.., number)| number).collect()
    }

    /// The changes with these numbers, whose keys and values are about to be read.
    fn changes_of(&self, numbers: Vec<u32>) -> impl Iterator<Item = Change> {
        (0..numbers.len()).map(move |at| {
            if at % GROUP == 0 {
                let group = numbers[at..].iter().take(GROUP).map(|&number| self.changes[number as usize]);
                touch(group.clone().map(|change| self.key(change)));
                touch(group.filter_map(|change| self.held_value(change)));
            }
            self.changes[numbers[at] as usize]
        })
    }

    /// Moves the held values to the file, which `create` makes if there is none yet. Tells whether there is one. After
    /// an error they are all still held.
    pub(crate) fn spill(&mut self, create: impl FnOnce() -> Option<File>) -> io::Result<bool> {
        self.file = self.file.take().or_else(|| create().map(Mutex::new));
        let Some(file) = &self.file else { return Ok(false) };
        let numbers = self.sorted(self.holders.iter().copied());
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut position = file.seek(SeekFrom::Start(self.spilled_bytes()))?;
        let mut output = io::BufWriter::with_capacity(BLOCK_BYTES, &*file);
        for change in self.changes_of(numbers.clone()) {
            output.write_all(&self.value(change)?.unwrap_or_default())?;
        }
        output.flush()?;
        for number in numbers {
            let change = &mut self.changes[number as usize];
            change.position = position;
            position += u64::from(change.len);
        }
        self.run_ends.push(position);
        self.held.clear();
        self.holders.clear();
        Ok(true)
    }

    /// Every key with its new value, in order.
    pub(crate) fn in_order(&self) -> impl Iterator<Item = io::Result<(&[u8], NewValue<'_>)>> {
        // For each run, the position and the bytes of the block that was read last.
        let mut blocks = vec![(0, Vec::new()); self.run_ends.len()];
        self.changes_of(self.sorted(0..self.len() as u32)).map(move |change| {
            let read_spilled = || {
                let (position, len) = (change.position, change.len as usize);
                if len >= BLOCK_BYTES {
                    return self.read(position, len);
                }
                let run = self.run_ends.partition_point(|&end| end <= position);
                let (start, block) = &mut blocks[run];
                if position + len as u64 > *start + block.len() as u64 {
                    let rest = (self.run_ends[run] - position).min(BLOCK_BYTES as u64);
                    (*start, *block) = (position, self.read(position, rest as usize)?);
                }
                Ok(block[(position - *start) as usize..][..len].to_vec())
            };
            Ok((self.key(change), self.value_or_else(change, read_spilled)?))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_writes_and_spills_match_a_model() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut pending, mut model) = (Pending::default(), BTreeMap::<Vec<u8>, Option<Vec<u8>>>::new());
        let owned = |value: NewValue<'_>| value.map(Cow::into_owned);
        for step in 0..3000 {
            // Keys differ within their first 16 bytes, after them, or only by zeros at their end.
            let key = [vec![7; rng.usize(..3) * 9], vec![rng.u8(..60)], vec![0; rng.usize(..3)]].concat();
            let len = [0, rng.usize(1..3000), rng.usize(1..3000), rng.usize(1..2 * BLOCK_BYTES)];
            let value = vec![step as u8; len[rng.usize(..if step % 10 == 0 { 4 } else { 3 })]];
            let first = pending.first_in((Bound::Included(&key), Bound::Unbounded));
            let found =
                first.map(|change| (pending.key(change).to_vec(), owned(pending.value(change).unwrap())));
            assert!(
                found == model.range(key.clone()..).next().map(|(key, value)| (key.clone(), value.clone()))
            );
            assert_eq!(pending.get(&key).is_some(), model.contains_key(&key));

            pending.set(&key, |buffer| buffer.extend_from_slice(&value));
            model.insert(key, Some(value).filter(|value| !value.is_empty()));
            if step % 400 == 300 {
                assert!(pending.spill(|| tempfile::tempfile().ok()).unwrap());
            }
        }
        let all = pending.in_order().map(Result::unwrap).map(|(key, value)| (key.to_vec(), owned(value)));
        assert!(all.eq(model));
    }
}
