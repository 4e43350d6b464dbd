//! A link is its two numbers, and a nested zone is its root.

use alloc::collections::BTreeMap;
use alloc::string::String;

use ::serde::de::{Deserialize, Deserializer, Error as _};
use ::serde::ser::{Error as _, Serialize, Serializer};

use super::serialize::{nested, transient};
use super::values::deserialize_in;
use super::{DeserializeIn, Target};
use crate::{Discipline, Link, Nested, Region, Root, Zone, ZoneId};

deserialize_in! {
    [V: ?Sized + 'static, D: Discipline] Link<V>, |from, to| to.put(Link::<V>::deserialize(from)?);
    [C: Root<Discipline: Region> + DeserializeIn<C::Discipline>, D: Discipline] Nested<C, D>,
        |from, to| to.put(Zone::<C>::deserialize(from)?);
}

impl<V: ?Sized> Serialize for Link<V> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map([("zone", self.address().zone), ("export", self.number())])
    }
}

impl<'de, V: ?Sized> Deserialize<'de> for Link<V> {
    fn deserialize<F: Deserializer<'de>>(from: F) -> Result<Link<V>, F::Error> {
        let numbers = BTreeMap::<String, u64>::deserialize(from)?;
        let number =
            |name: &'static str| numbers.get(name).copied().ok_or_else(|| F::Error::missing_field(name));
        let zone = ZoneId::new(number("zone")?).ok_or_else(|| F::Error::custom("no zone has the id 0"))?;
        Ok(Link::new(zone, number("export")?))
    }
}

impl<C: Root<Discipline: Region> + Serialize, D: Discipline> Serialize for Nested<C, D> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        nested(size_of::<C>(), || match self.in_place() {
            Some(root) => root.serialize(to),
            None => transient(|| self.to_zone().map_err(S::Error::custom)?.serialize(to)),
        })
    }
}
