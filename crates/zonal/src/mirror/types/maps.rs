//! Maps and sets. A mirror goes by the order and hash of its zoned keys, which may differ from those of the Rust type. So
//! the keys are written first, and the entries are then arranged by what was written.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::fmt::{self, Debug, Display};
#[cfg(feature = "std")]
use core::hash::{BuildHasher, Hash};
use core::marker::PhantomData;
#[cfg(feature = "std")]
use std::collections::{HashMap, HashSet};

use crate::collections::btree::Borrowed;
use crate::mirror::restorer::{Restorer, ToRestore};
use crate::mirror::via::{Itself, RestoreVia, Via, pass_on};
use crate::mirror::walk::Restored;
use crate::mirror::writer::{ToWrite, Writer};
use crate::raw::try_collect;
use crate::{Items, Mirror, PlaceError, Placed, Query, Relocatable, Restore, Scope, Slot};

/// A mirror that can be the key of a hashed map or set. Generic code names it in a bound:
///
/// ```
/// use std::collections::HashSet;
/// use zonal::{Mirror, mirror::HashKey};
///
/// fn count<K: Mirror<Zoned: HashKey>>(keys: &HashSet<K>) -> usize {
///     zonal::to_zone(keys).unwrap().len()
/// }
/// assert_eq!(count(&HashSet::from(["a", "b"])), 2);
/// ```
#[diagnostic::on_unimplemented(
    message = "the mirror `{Self}` has no hash, so it cannot be a key",
    note = "put `#[mirror(derive(PartialEq, Eq, Hash))]` on the key's type; a key holds no float, and no `Rc` or `Arc` but one of `str`"
)]
pub trait HashKey: Query<Self> {}

#[diagnostic::do_not_recommend]
impl<K: Query<K>> HashKey for K {}

/// A mirror that can be the key of an ordered map or set. Generic code names it in a bound:
///
/// ```
/// use std::collections::BTreeSet;
/// use zonal::{Mirror, mirror::OrderedKey};
///
/// fn count<K: Mirror<Zoned: OrderedKey>>(keys: &BTreeSet<K>) -> usize {
///     zonal::to_zone(keys).unwrap().len()
/// }
/// assert_eq!(count(&BTreeSet::from(["a", "b"])), 2);
/// ```
#[diagnostic::on_unimplemented(
    message = "the mirror `{Self}` has no order, so it cannot be a key",
    note = "put `#[mirror(derive(PartialEq, Eq, PartialOrd, Ord))]` on the key's type; a key holds no float, and no `Rc` or `Arc` but one of `str`"
)]
pub trait OrderedKey: Ord {}

#[diagnostic::do_not_recommend]
impl<K: Ord> OrderedKey for K {}

/// A key as a step of a path: text without its quotes.
struct Name<'a>(&'a dyn Debug);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = alloc::format!("{:?}", self.0);
        let bare = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(&name);
        f.write_str(&bare.replace('~', "~0").replace('/', "~1"))
    }
}

/// The way of a map whose keys go the way `KW`, and whose values go the way `VW`.
pub struct Entries<KW, VW>(PhantomData<(KW, VW)>);

/// The way of a set whose keys go the way `KW`.
pub struct Keys<KW>(PhantomData<KW>);

/// Writes the keys aside, and has `fill` copy them into the map.
fn with_keys<'e, 's, 'z, KW: Via<K>, K: 'e, V: 'e>(
    entries: impl Iterator<Item = (&'e K, &'e V)> + Clone,
    (scope, writer): (&Scope<'z>, &Writer<'z>),
    fill: impl FnOnce(Vec<(&KW::Zoned, &'e V)>) -> Placed<'s>,
) -> Placed<'s> {
    let places = entries.clone().map(|(key, _)| writer.field::<KW, K>("(a key)", key));
    let mut keys = scope.try_own::<crate::Vec<KW::Zoned, Relocatable>>(Items(places))?;
    let keys = keys.try_open(scope)?.as_value();
    fill(try_collect(keys.iter().zip(entries).map(|(key, (_, value))| (key, value)))?)
}

/// Refuses a map in which two neighbours are stored alike.
fn refuse_repeats<K: Debug, V>(
    sorted: &[(&K, V)],
    are_alike: impl Fn(&K, &K) -> bool,
    writer: &Writer<'_>,
) -> Result<(), PlaceError> {
    match sorted.windows(2).find(|pair| are_alike(pair[0].0, pair[1].0)) {
        Some(pair) => Err(writer.refuse(format_args!("two of its keys are both stored as {:?}", pair[0].0))),
        None => Ok(()),
    }
}

/// The entries in the order of their keys.
fn ordered<'e, K: Ord + Debug, V>(
    mut entries: Vec<(&'e K, V)>,
    writer: &Writer<'_>,
) -> Result<impl Iterator<Item = (Borrowed<'e, K>, V)> + use<'e, K, V>, PlaceError> {
    entries.sort_unstable_by_key(|entry| entry.0);
    refuse_repeats(&entries, K::eq, writer)?;
    Ok(entries.into_iter().map(|(key, value)| (Borrowed(key), value)))
}

/// The entries in an order that depends only on their keys.
#[cfg(feature = "std")]
fn hashed<'e, K: HashKey + Debug, V>(
    entries: Vec<(&'e K, V)>,
    writer: &Writer<'_>,
) -> Result<impl Iterator<Item = (&'e K, V)> + use<'e, K, V>, PlaceError> {
    let entries = crate::collections::in_fixed_order(entries, |entry| entry.0)?;
    refuse_repeats(&entries, K::matches, writer)?;
    Ok(entries.into_iter())
}

/// The entries as they are.
#[cfg(feature = "indexmap")]
fn as_inserted<'e, K: HashKey + Debug, V: Copy>(
    entries: Vec<(&'e K, V)>,
    writer: &Writer<'_>,
) -> Result<impl Iterator<Item = (&'e K, V)> + use<'e, K, V>, PlaceError> {
    hashed(try_collect(entries.iter().copied())?, writer).map(|_| entries.into_iter())
}

/// Restores each entry and gives it to `add`, which tells whether its key is new.
fn restore_each<'a, KW: RestoreVia<'a, K>, VW: RestoreVia<'a, V>, K, V>(
    entries: impl Iterator<Item = (&'a KW::Zoned, &'a VW::Zoned)>,
    restorer: &Restorer<'a>,
    mut add: impl FnMut(K, V) -> bool,
) -> Restored<()> {
    for (key, value) in entries {
        if !add(restorer.part::<KW, K>(Name(key), key)?, restorer.part::<VW, V>(Name(key), value)?) {
            return Err(
                restorer.refuse(format_args!("its key {key:?} equals another, as the Rust type sees them"))
            );
        }
    }
    Ok(())
}

/// A key as [`ordered`] and its like give it.
trait Arranged<'e, K> {
    fn key(&self) -> &'e K;
}

impl<'e, K> Arranged<'e, K> for &'e K {
    fn key(&self) -> &'e K {
        self
    }
}

impl<'e, K> Arranged<'e, K> for Borrowed<'e, K> {
    fn key(&self) -> &'e K {
        self.0
    }
}

/// A map and its set, with what the zoned keys need, how to arrange them, and what it takes to make an empty one.
macro_rules! maps {
    ($map:ident, $set:ident, [$($hasher:ident)?] => $zoned_map:ident, $zoned_set:ident, $key:ident, $arrange:ident,
        restore[$($bounds:tt)*] |$len:pat_param| $new:ident($($arguments:tt)*)) => {
        impl<KW: Via<K, Zoned: $key>, VW: Via<V>, K, V, $($hasher)?> Via<$map<K, V, $($hasher)?>> for Entries<KW, VW> {
            type Zoned = crate::$zoned_map<KW::Zoned, VW::Zoned>;
            type Optional = crate::Option<Self::Zoned>;
            const RECURSES: bool = KW::RECURSES || VW::RECURSES;

            fn write<'s, 'z>(map: &$map<K, V, $($hasher)?>, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
                if map.is_empty() {
                    return slot.put(crate::Empty);
                }
                writer.block::<Self, _>(map, slot, |slot| {
                    with_keys::<KW, K, V>(map.iter(), (slot.scope(), writer), |entries| {
                        slot.put(Items($arrange(entries, writer)?.map(|(key, value)| {
                            let name = Name(Arranged::<KW::Zoned>::key(&key));
                            (key, writer.part::<VW, V, _>(name, value))
                        })))
                    })
                })
            }

            fn list_to_write<'a>(map: &'a $map<K, V, $($hasher)?>, blocks: &mut ToWrite<'a>) {
                blocks.block::<Self, _>(map, None, |map, blocks| {
                    for (key, value) in map {
                        KW::list_to_write(key, blocks);
                        VW::list_to_write(value, blocks);
                    }
                });
            }
        }

        impl<'a, KW: RestoreVia<'a, K, Zoned: $key>, VW: RestoreVia<'a, V>, K, V, $($hasher)?>
            RestoreVia<'a, $map<K, V, $($hasher)?>> for Entries<KW, VW>
        where
            $($bounds)*
        {
            fn restore(zoned: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<$map<K, V, $($hasher)?>> {
                restorer.block::<Self, _>(zoned, || {
                    let $len = zoned.len();
                    let mut map = $map::$new($($arguments)*);
                    restore_each::<KW, VW, K, V>(zoned.iter(), restorer, |key, value| map.insert(key, value).is_none())?;
                    Ok(map)
                })
            }

            fn list_to_restore(zoned: &'a Self::Zoned, blocks: &mut ToRestore<'a>) {
                blocks.block::<Self, $map<K, V, $($hasher)?>>(zoned, None, |zoned, blocks| {
                    for (key, value) in zoned.iter() {
                        KW::list_to_restore(key, blocks);
                        VW::list_to_restore(value, blocks);
                    }
                });
            }
        }

        impl<KW: Via<K, Zoned: $key>, K, $($hasher)?> Via<$set<K, $($hasher)?>> for Keys<KW> {
            type Zoned = crate::$zoned_set<KW::Zoned>;
            type Optional = crate::Option<Self::Zoned>;
            const RECURSES: bool = KW::RECURSES;

            fn write<'s, 'z>(set: &$set<K, $($hasher)?>, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
                if set.is_empty() {
                    return slot.put(crate::Empty);
                }
                writer.block::<Self, _>(set, slot, |slot| {
                    with_keys::<KW, K, ()>(set.iter().map(|key| (key, &())), (slot.scope(), writer), |entries| {
                        slot.put(Items($arrange(entries, writer)?.map(|(key, ())| key)))
                    })
                })
            }

            fn list_to_write<'a>(set: &'a $set<K, $($hasher)?>, blocks: &mut ToWrite<'a>) {
                blocks.block::<Self, _>(set, None, |set, blocks| set.iter().for_each(|key| KW::list_to_write(key, blocks)));
            }
        }

        impl<'a, KW: RestoreVia<'a, K, Zoned: $key>, K, $($hasher)?> RestoreVia<'a, $set<K, $($hasher)?>> for Keys<KW>
        where
            $($bounds)*
        {
            fn restore(zoned: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<$set<K, $($hasher)?>> {
                restorer.block::<Self, _>(zoned, || {
                    let $len = zoned.len();
                    let (entries, mut set) = (zoned.iter().map(|key| (key, &())), $set::$new($($arguments)*));
                    restore_each::<KW, Itself, K, ()>(entries, restorer, |key, ()| set.insert(key))?;
                    Ok(set)
                })
            }

            fn list_to_restore(zoned: &'a Self::Zoned, blocks: &mut ToRestore<'a>) {
                blocks.block::<Self, $set<K, $($hasher)?>>(zoned, None, |zoned, blocks| {
                    zoned.iter().for_each(|key| KW::list_to_restore(key, blocks))
                });
            }
        }

        pass_on!([K: Mirror<Zoned: $key>, V: Mirror, $($hasher)?] $map<K, V, $($hasher)?> => Entries<Itself, Itself>: Self,
            |map| map, restore[K: Restore<'a>, V: Restore<'a>, $($bounds)*] as Self, |map| map);
        pass_on!([K: Mirror<Zoned: $key>, $($hasher)?] $set<K, $($hasher)?> => Keys<Itself>: Self,
            |set| set, restore[K: Restore<'a>, $($bounds)*] as Self, |set| set);
    };
}

maps!(BTreeMap, BTreeSet, [] => BTreeMap, BTreeSet, OrderedKey, ordered, restore[K: Ord] |_| new());

#[cfg(feature = "std")]
maps!(HashMap, HashSet, [S] => HashMap, HashSet, HashKey, hashed,
    restore[K: Hash + Eq, S: BuildHasher + Default] |len| with_capacity_and_hasher(len, S::default()));

#[cfg(feature = "indexmap")]
use indexmap::{IndexMap, IndexSet};
#[cfg(feature = "indexmap")]
maps!(IndexMap, IndexSet, [S] => HashMap, HashSet, HashKey, as_inserted,
    restore[K: Hash + Eq, S: BuildHasher + Default] |len| with_capacity_and_hasher(len, S::default()));
