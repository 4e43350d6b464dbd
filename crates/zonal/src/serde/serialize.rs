//! Serializes the containers as std's are. serde knows only trees, so a `Ref` is written as a copy of its target;
//! a cycle, or sharing that would multiply without bound, is an error.

use core::cell::{Cell, RefCell};

use ::serde::ser::{Error, Serialize, Serializer};

use super::DEEPEST;
use crate::{
    BTreeMap, BTreeSet, Box, Discipline, HashMap, HashSet, Key, Option, Ref, Region, Root, String, Vec, Zone,
    Zoned,
};

/// How many `Ref`s may be followed within objects that were already written: this many at first, and as many
/// again for each thousand that are followed elsewhere.
const REPEATS: u64 = 1 << 20;

/// The shared objects of the outermost container that is being serialized on this thread.
#[derive(Default)]
struct Sharing {
    /// Whether each object met is still being written.
    open: hashbrown::HashMap<usize, bool>,
    is_repeating: bool,
    firsts: u64,
    repeats: u64,
}

std::thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static SHARING: RefCell<Sharing> = RefCell::default();
}

/// Leaves a level, also after a panic.
struct Level;

impl Drop for Level {
    #[inline]
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            SHARING.take();
        }
    }
}

#[inline]
pub(super) fn nested<T, E: Error>(content: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let (depth, _level) = (DEPTH.replace(DEPTH.get() + 1), Level);
    if depth < DEEPEST {
        content()
    } else {
        Err(E::custom(format_args!("the value nests more than {DEEPEST} deep")))
    }
}

impl Sharing {
    /// Returns what [`leave`](Self::leave) needs.
    fn enter(&mut self, object: usize) -> Result<bool, &'static str> {
        let was_open = self.open.insert(object, true);
        *(if self.is_repeating { &mut self.repeats } else { &mut self.firsts }) += 1;
        if was_open == Some(true) {
            return Err("the value has a cycle of Refs, which serde cannot express");
        }
        if self.repeats > REPEATS + 1024 * self.firsts {
            return Err("the value shares so much that a copy for each Ref would multiply its size");
        }
        Ok(core::mem::replace(&mut self.is_repeating, was_open.is_some()))
    }

    fn leave(&mut self, object: usize, was_repeating: bool) {
        self.open.insert(object, false);
        self.is_repeating = was_repeating;
    }
}

fn shared<T, E: Error>(object: usize, content: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let was_repeating = SHARING.with_borrow_mut(|sharing| sharing.enter(object)).map_err(E::custom)?;
    let written = content();
    SHARING.with_borrow_mut(|sharing| sharing.leave(object, was_repeating));
    written
}

/// Writes a zone that exists only meanwhile, so that the next may have the same addresses.
pub(super) fn transient<R>(content: impl FnOnce() -> R) -> R {
    let outer = SHARING.with_borrow_mut(|sharing| core::mem::take(&mut sharing.open));
    let written = content();
    SHARING.with_borrow_mut(|sharing| sharing.open = outer);
    written
}

macro_rules! serialize {
    ($([$($generics:tt)*] $ty:ty, |$value:ident, $to:ident| $call:expr;)*) => {$(
        impl<$($generics)*> Serialize for $ty {
            #[inline]
            fn serialize<S: Serializer>(&self, $to: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                $call
            }
        }
    )*};
}

serialize! {
    [T: Root + Serialize] Zone<T>, |zone, to| T::serialize(zone, to);
    [D: Discipline] String<D>, |text, to| to.serialize_str(text);
    [T: Serialize] Option<T>, |option, to| option.as_ref().serialize(to);
    [T: Zoned<D> + Serialize, D: Discipline] Vec<T, D>, |vec, to| nested(|| to.collect_seq(vec.iter()));
    [T: Zoned<D> + Serialize + ?Sized, D: Discipline] Box<T, D>, |boxed, to| nested(|| T::serialize(boxed, to));
    [T: Zoned<D> + Serialize + ?Sized, D: Region] Ref<T, D>,
        |target, to| nested(|| shared(Ref::addr(target), || T::serialize(target, to)));
    [K: Zoned<D> + Key + Serialize, V: Zoned<D> + Serialize, D: Discipline] HashMap<K, V, D>,
        |map, to| nested(|| to.collect_map(map));
    [K: Zoned<D> + Ord + Serialize, V: Zoned<D> + Serialize, D: Discipline] BTreeMap<K, V, D>,
        |map, to| nested(|| to.collect_map(map));
    [K: Zoned<D> + Key + Serialize, D: Discipline] HashSet<K, D>, |set, to| nested(|| to.collect_seq(set));
    [K: Zoned<D> + Ord + Serialize, D: Discipline] BTreeSet<K, D>, |set, to| nested(|| to.collect_seq(set));
}
