//! Deserializes sequences, maps and sets. Each is built in the zone as its elements arrive, and gives the errors
//! that serde gives for std's.

use core::fmt::{self, Formatter};

use ::serde::de::value::SeqDeserializer;
use ::serde::de::{Deserialize, DeserializeOwned, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::derived::Tail;
use super::reading::unplaced;
use super::values::{deserialize_in, deserialize_on_heap};
use super::{DeserializeIn, Seed, Target, on_heap};
use crate::{
    BTreeMap, BTreeSet, Discipline, Empty, HashMap, HashSet, Heap, InScope, Key, Mut, Own, Place, PlaceError,
    Query, Scope, Vec, Zoned,
};

/// The most bytes that are set aside on the word of the input.
const MOST_RESERVED: usize = 1 << 20;

deserialize_in! {
    [V: DeserializeIn<D>, D: Discipline] Vec<V, D>, |from, to| from.deserialize_seq(Seed::<Self, D, T>::new(to));
    [V: DeserializeIn<D>, D: Discipline, const N: usize] [V; N],
        |from, to| from.deserialize_tuple(N, Seed::<Self, D, T>::new(to));
    [V: Zoned<D> + Copy + DeserializeOwned, D: Discipline] [V], |from, to| to.put(Tail::<V, D>::deserialize(from)?.checked()?);
    [K: DeserializeIn<D> + Query<K>, V: DeserializeIn<D>, D: Discipline] HashMap<K, V, D>,
        |from, to| from.deserialize_map(Seed::<Self, D, T>::new(to));
    [K: DeserializeIn<D> + Ord, V: DeserializeIn<D>, D: Discipline] BTreeMap<K, V, D>,
        |from, to| from.deserialize_map(Seed::<Self, D, T>::new(to));
    [K: DeserializeIn<D> + Query<K>, D: Discipline] HashSet<K, D>, |from, to| from.deserialize_seq(Seed::<Self, D, T>::new(to));
    [K: DeserializeIn<D> + Ord, D: Discipline] BTreeSet<K, D>, |from, to| from.deserialize_seq(Seed::<Self, D, T>::new(to));
}

deserialize_on_heap! {
    [V: Zoned<Heap>] Vec<V, Heap>;
    [K: Zoned<Heap> + Key, V: Zoned<Heap>] HashMap<K, V, Heap>;
    [K: Zoned<Heap> + Ord, V: Zoned<Heap>] BTreeMap<K, V, Heap>;
    [K: Zoned<Heap> + Key] HashSet<K, Heap>;
    [K: Zoned<Heap> + Ord] BTreeSet<K, Heap>;
}

/// The end of a vector.
impl<'z, V: Zoned<D>, D: Discipline> Target<'z, V, D> for &mut Mut<'z, Vec<V, D>, D> {
    type Output = ();

    #[inline]
    fn scope(&self) -> &Scope<'z, D> {
        InScope::scope(&**self)
    }

    #[inline]
    fn try_put(self, value: impl Place<'z, V, D>) -> Result<(), PlaceError> {
        self.try_push(value)
    }
}

/// Fills a collection that starts empty, and gives it to `to`.
#[inline]
fn collect<'z, C: Zoned<D>, D: Discipline, T: Target<'z, C, D>, E: Error>(
    to: T,
    fill: impl FnOnce(&mut Mut<'z, C, D>, &Scope<'z, D>) -> Result<(), E>,
) -> Result<T::Output, E>
where
    Empty: Place<'z, C, D>,
{
    let mut collection = to.scope().try_own::<C>(Empty).map_err(unplaced)?;
    fill(collection.try_open(to.scope()).map_err(unplaced)?, to.scope())?;
    to.put(collection)
}

impl<'de, 'z, V: DeserializeIn<D>, D: Discipline, T: Target<'z, Vec<V, D>, D>> Visitor<'de>
    for Seed<'z, Vec<V, D>, D, T>
{
    type Value = T::Output;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<T::Output, A::Error> {
        collect(self.0, |vec, _| {
            if let Some(len) = elements.size_hint() {
                vec.try_reserve(len.min(MOST_RESERVED / size_of::<V>())).map_err(unplaced)?;
            }
            while elements.next_element_seed(Seed::<V, D, _>::new(&mut *vec))?.is_some() {}
            Ok(())
        })
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<T::Output, E> {
        self.visit_seq(SeqDeserializer::new(bytes.iter().copied()))
    }
}

impl<'de, 'z, V: DeserializeIn<D>, D: Discipline, T: Target<'z, [V; N], D>, const N: usize> Visitor<'de>
    for Seed<'z, [V; N], D, T>
{
    type Value = T::Output;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if N == 0 { f.write_str("an empty array") } else { write!(f, "an array of length {N}") }
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<T::Output, A::Error> {
        let mut array: [Option<Own<'z, V, D>>; N] = [const { None }; N];
        for (index, element) in array.iter_mut().enumerate() {
            let next = elements.next_element_seed(Seed::<V, D, _>::new(self.0.scope()))?;
            *element = Some(next.ok_or_else(|| Error::invalid_length(index, &self))?);
        }
        self.0.put(array.map(|element| element.expect("every element was read")))
    }
}

/// As with std's collections, the last of equal keys wins.
macro_rules! keyed_visitors {
    ($($map:ident and $set:ident where K: $bound:path;)*) => {$(
        impl<'de, 'z, K, V: DeserializeIn<D>, D: Discipline, T> Visitor<'de> for Seed<'z, $map<K, V, D>, D, T>
        where
            K: DeserializeIn<D> + $bound,
            T: Target<'z, $map<K, V, D>, D>,
        {
            type Value = T::Output;

            fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.write_str("a map")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<T::Output, A::Error> {
                collect(self.0, |map, scope| {
                    while let Some(mut key) = entries.next_key_seed(Seed::<K, D, _>::new(scope))? {
                        let value = entries.next_value_seed(Seed::<V, D, _>::new(scope))?;
                        let key: &K = key.try_open(scope).map_err(unplaced)?.as_value();
                        map.try_insert(key, value).map_err(unplaced)?;
                    }
                    Ok(())
                })
            }
        }

        impl<'de, 'z, K, D: Discipline, T> Visitor<'de> for Seed<'z, $set<K, D>, D, T>
        where
            K: DeserializeIn<D> + $bound,
            T: Target<'z, $set<K, D>, D>,
        {
            type Value = T::Output;

            fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.write_str("a sequence")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut keys: A) -> Result<T::Output, A::Error> {
                collect(self.0, |set, scope| {
                    while let Some(mut key) = keys.next_element_seed(Seed::<K, D, _>::new(scope))? {
                        let key: &K = key.try_open(scope).map_err(unplaced)?.as_value();
                        set.try_insert(key).map_err(unplaced)?;
                    }
                    Ok(())
                })
            }
        }
    )*};
}

keyed_visitors! {
    HashMap and HashSet where K: Query<K>;
    BTreeMap and BTreeSet where K: Ord;
}
