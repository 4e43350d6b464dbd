//! Ends a map, giving it the key list of an earlier map with the same keys. Most JSON repeats a few such *shapes*
//! many times, so most maps take one hash of their keys and one small block.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};
use zonal::PlaceError;
use zonal::raw::same_bytes;

use crate::raw::{Constant, KeyStack, Keys, Signature, Stack, TextSink, make_room};

/// A map with more keys is taken to be the only one with those keys.
const MOST_SHARED_KEYS: usize = 4096;

/// Past this many bytes the known shapes are forgotten, so that maps which all differ cost no memory here.
const MOST_REMEMBERED: usize = 16 << 20;

/// The key lists made so far, by signature.
#[derive(Default)]
pub(super) struct Shapes<'z> {
    table: HashTable<Shape<'z>>,
    signatures: Vec<u8>,
    hasher: RandomState,
}

struct Shape<'z> {
    hash: u64,
    signature: Range<usize>,
    keys: Keys<'z>,
}

impl<'z> Shapes<'z> {
    /// Folds the values from `start` on into a map, and returns its keys if the shape was known. A new one is
    /// remembered only if more maps `may_follow`.
    #[inline(always)]
    pub(super) fn fold_map(
        &mut self,
        stack: &mut Stack<'_, 'z>,
        start: usize,
        signature: Signature<'_>,
        may_follow: bool,
    ) -> Result<Option<Keys<'z>>, PlaceError> {
        if stack.len() - start > MOST_SHARED_KEYS {
            return self.fold_new_shape(stack, start, signature, None).map(|()| None);
        }
        let hash = self.hasher.hash_one(signature.bytes());
        let is_same =
            |shape: &Shape<'z>| same_bytes(&self.signatures[shape.signature.clone()], signature.bytes());
        match self.table.find(hash, is_same) {
            Some(shape) => stack.fold_map(start, shape.keys).map(|()| Some(shape.keys)),
            None => self.fold_new_shape(stack, start, signature, may_follow.then_some(hash)).map(|()| None),
        }
    }

    #[inline(never)]
    fn fold_new_shape(
        &mut self,
        stack: &mut Stack<'_, 'z>,
        start: usize,
        signature: Signature<'_>,
        remembered_under: Option<u64>,
    ) -> Result<(), PlaceError> {
        let keys = signature.keys(stack.len() - start)?;
        assert!(keys.len() == stack.len() - start, "a map needs one value for each key");
        if keys.is_empty() {
            return stack.push_constant(Constant::EmptyMap);
        } else if keys.len() > MOST_SHARED_KEYS {
            if stack.fold_dictionary(start, &keys)? {
                return Ok(());
            }
        } else if let Some(list) = Keys::new(stack.scope(), &keys)? {
            remembered_under.map_or(Ok(()), |hash| self.remember(hash, signature, list))?;
            return stack.fold_map(start, list);
        }
        without_repeats(stack, start, &keys)?
            .pop_to(0, |distinct| self.fold_map(stack, start, distinct, true).map(drop))
    }

    fn remember(&mut self, hash: u64, signature: Signature<'_>, keys: Keys<'z>) -> Result<(), PlaceError> {
        if self.signatures.len() + self.table.len() * size_of::<Shape<'z>>() > MOST_REMEMBERED {
            self.table.clear();
            self.signatures.clear();
        }
        // Starting with room for a few spares a small document the first steps of growth.
        let more = if self.table.is_empty() { 28 } else { 1 };
        self.table.try_reserve(more, |shape| shape.hash).map_err(|_| PlaceError::OutOfMemory)?;
        make_room(&mut self.signatures, signature.bytes().len())?;
        let start = self.signatures.len();
        self.signatures.extend_from_slice(signature.bytes());
        let shape = Shape { hash, signature: start..self.signatures.len(), keys };
        self.table.insert_unique(hash, shape, |shape| shape.hash);
        Ok(())
    }
}

/// Leaves each key's last value at the key's first position, and returns the distinct keys.
#[cold]
fn without_repeats(stack: &mut Stack<'_, '_>, start: usize, keys: &[&str]) -> Result<KeyStack, PlaceError> {
    let (mut positions, mut distinct) = (HashMap::new(), KeyStack::default());
    positions.try_reserve(keys.len()).map_err(|_| PlaceError::OutOfMemory)?;
    for (index, key) in keys.iter().enumerate() {
        let next = positions.len();
        let position = *positions.entry(key).or_insert(next);
        if position == next {
            distinct.push_str(key)?;
        }
        stack.swap(start + position, start + index);
    }
    stack.remove(start + positions.len()..stack.len());
    Ok(distinct)
}
