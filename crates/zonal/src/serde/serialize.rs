//! Serializes the containers as std's are. serde knows only trees, so a `Ref` is written as a copy of its target;
//! a cycle, or sharing that would multiply without bound, is an error.
//!
//! `Serialize` has no room for a context, so the state of the outermost container's walk is kept in thread-locals.

use core::cell::{Cell, RefCell};

use ::serde::ser::{Error, Serialize, Serializer};

use super::{DEEPEST, Expansion, NotATree};
use crate::{
    BTreeMap, BTreeSet, Box, Discipline, HashMap, HashSet, Key, Option, Ref, Region, Root, String, Vec, Zone,
    Zoned,
};

std::thread_local! {
    /// How many containers the walk is within.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    /// The words written since the walk last entered or left a `Ref`. A value without `Ref`s needs only this counter.
    static UNCOUNTED: Cell<u64> = const { Cell::new(0) };
    static EXPANSION: RefCell<Expansion> = RefCell::default();
}

/// Leaves a level, also after a panic.
struct Level;

impl Drop for Level {
    #[inline]
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            UNCOUNTED.take();
            EXPANSION.take();
        }
    }
}

#[inline]
pub(super) fn count(words: u64) {
    if DEPTH.get() != 0 {
        UNCOUNTED.set(UNCOUNTED.get() + words);
    }
}

/// Writes the content of a container, which fills `bytes` bytes.
#[inline]
pub(super) fn nested<T, E: Error>(bytes: usize, content: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let (depth, _level) = (DEPTH.replace(DEPTH.get() + 1), Level);
    if depth >= DEEPEST {
        return Err(E::custom(format_args!("the value nests more than {DEEPEST} deep")));
    }
    count(1 + bytes as u64 / 8);
    content()
}

/// Writes the shared object at `address`, which fills `bytes` bytes.
fn shared<T, E: Error>(address: usize, bytes: usize, content: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let refused = |why: NotATree| E::custom(format_args!("a `Ref` cannot be serialized: {why}"));
    let entered = EXPANSION.with_borrow_mut(|expansion| {
        expansion.count(UNCOUNTED.replace(bytes as u64 / 8))?;
        expansion.enter(address)
    });
    let entered = entered.map_err(refused)?;
    let written = content();
    let counted = EXPANSION.with_borrow_mut(|expansion| {
        let counted = expansion.count(UNCOUNTED.take());
        expansion.leave(entered);
        counted
    });
    written.and_then(|written| counted.map(|()| written).map_err(refused))
}

/// Writes a zone that exists only meanwhile, so that the next may have the same addresses.
pub(super) fn transient<R>(content: impl FnOnce() -> R) -> R {
    let outer = EXPANSION.with_borrow_mut(|expansion| core::mem::take(&mut expansion.objects));
    let written = content();
    EXPANSION.with_borrow_mut(|expansion| expansion.objects = outer);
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
    [D: Discipline] String<D>, |text, to| {
        let text = text.as_str();
        count(text.len() as u64 / 8);
        to.serialize_str(text)
    };
    [T: Serialize] Option<T>, |option, to| option.as_ref().serialize(to);
    [T: Zoned<D> + Serialize, D: Discipline] Vec<T, D>,
        |vec, to| nested(size_of_val::<[T]>(vec), || to.collect_seq(vec.iter()));
    [T: Zoned<D> + Serialize + ?Sized, D: Discipline] Box<T, D>,
        |boxed, to| nested(size_of_val::<T>(boxed), || T::serialize(boxed, to));
    [T: Zoned<D> + Serialize + ?Sized, D: Region] Ref<T, D>,
        |target, to| nested(0, || shared(Ref::addr(target), size_of_val::<T>(target), || T::serialize(target, to)));
    [K: Zoned<D> + Key + Serialize, V: Zoned<D> + Serialize, D: Discipline] HashMap<K, V, D>,
        |map, to| nested(map.len() * size_of::<(K, V)>(), || to.collect_map(map));
    [K: Zoned<D> + Ord + Serialize, V: Zoned<D> + Serialize, D: Discipline] BTreeMap<K, V, D>,
        |map, to| nested(map.len() * size_of::<(K, V)>(), || to.collect_map(map));
    [K: Zoned<D> + Key + Serialize, D: Discipline] HashSet<K, D>,
        |set, to| nested(set.len() * size_of::<K>(), || to.collect_seq(set));
    [K: Zoned<D> + Ord + Serialize, D: Discipline] BTreeSet<K, D>,
        |set, to| nested(set.len() * size_of::<K>(), || to.collect_seq(set));
}

// These let `#[serde(with = "serde_bytes")]` stay on a field. For reading, it is given std's type.

impl<D: Discipline> serde_bytes::Serialize for Vec<u8, D> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        nested(self.len(), || to.serialize_bytes(self))
    }
}

impl<T: Zoned<D> + serde_bytes::Serialize + ?Sized, D: Discipline> serde_bytes::Serialize for Box<T, D> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        nested(size_of_val::<T>(self), || serde_bytes::serialize::<T, S>(self, to))
    }
}

impl<T: serde_bytes::Serialize> serde_bytes::Serialize for Option<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        serde_bytes::serialize(&self.as_ref(), to)
    }
}
