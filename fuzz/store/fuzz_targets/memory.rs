//! The store's backend as a map in memory. It stands in for redb, which is slow to open and has a fuzzer of its own.

use std::cell::RefCell;
use std::collections::{BTreeMap, btree_map};

use crate::backend::{Backend, Cursor, Fetch, Limits, Snapshot, Writer};
use crate::pending::Pending;
use crate::{Error, KeyRange};

pub type Map = BTreeMap<Vec<u8>, Vec<u8>>;

thread_local! {
    /// What has been committed.
    pub static FILE: RefCell<Map> = RefCell::default();
}

pub struct Memory;

impl Backend for Memory {
    fn read(&self) -> Result<Box<dyn Snapshot + '_>, Error> {
        Ok(Box::new(FILE.with_borrow(Map::clone)))
    }

    fn write(&self) -> Result<Box<dyn Writer + '_>, Error> {
        Ok(Box::new(FILE.with_borrow(Map::clone)))
    }

    fn names(&self) -> Vec<u64> {
        Vec::new()
    }

    fn limits(&self) -> Limits {
        Limits { key: usize::MAX, image: usize::MAX }
    }

    fn compact(&self) -> Result<(), Error> {
        Ok(())
    }
}

impl Snapshot for Map {
    fn get(&self, key: &[u8], found: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        self.get(key).into_iter().for_each(|value| found(value));
        Ok(())
    }

    fn scan(&self, range: &KeyRange, _: Fetch) -> Result<Box<dyn Cursor + '_>, Error> {
        Ok(Box::new(MapCursor { rest: self.range::<[u8], _>(range.bounds()), entry: None }))
    }
}

struct MapCursor<'a> {
    rest: btree_map::Range<'a, Vec<u8>, Vec<u8>>,
    entry: Option<(&'a [u8], &'a [u8])>,
}

impl Cursor for MapCursor<'_> {
    fn advance(&mut self) -> Result<(), Error> {
        self.entry = self.rest.next().map(|(key, value)| (&key[..], &value[..]));
        Ok(())
    }

    fn entry(&self) -> Option<(&[u8], &[u8])> {
        self.entry
    }
}

impl Writer for Map {
    fn apply(&mut self, batch: &Pending) -> Result<(), Error> {
        for change in batch.in_order() {
            match change? {
                (key, Some(value)) => self.insert(key.to_vec(), value.into_owned()),
                (key, None) => self.remove(key),
            };
        }
        Ok(())
    }

    fn commit(self: Box<Self>) -> Result<(), Error> {
        FILE.set(*self);
        Ok(())
    }
}
