//! The small types have the form that serde gives std's.

use core::marker::PhantomData;
use core::num::NonZero;
use std::time::SystemTime;

use ::serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::values::deserialize_in;
use super::{DeserializeIn, Target};
use crate::{Discipline, Duration, I128, Timestamp, U128, net};

macro_rules! whole {
    ($($ty:ty),*) => {
        deserialize_in!($([D: Discipline] $ty, |from, to| to.put(<$ty>::deserialize(from)?);)*);
    };
}

macro_rules! as_std {
    ($($zoned:ty => $std:ty),*) => {$(
        impl Serialize for $zoned {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                self.get().serialize(to)
            }
        }

        impl<'de> Deserialize<'de> for $zoned {
            fn deserialize<F: Deserializer<'de>>(from: F) -> Result<Self, F::Error> {
                <$std>::deserialize(from).map(Self::from)
            }
        }

        whole!($zoned);
    )*};
}

as_std!(U128 => u128, I128 => i128, Duration => core::time::Duration);
as_std!(net::IpAddr => core::net::IpAddr, net::Ipv4Addr => core::net::Ipv4Addr, net::Ipv6Addr => core::net::Ipv6Addr);
as_std!(net::SocketAddr => core::net::SocketAddr);
as_std!(net::SocketAddrV4 => core::net::SocketAddrV4, net::SocketAddrV6 => core::net::SocketAddrV6);

whole!(Timestamp, NonZero<u8>, NonZero<u16>, NonZero<u32>, NonZero<u64>);
whole!(NonZero<i8>, NonZero<i16>, NonZero<i32>, NonZero<i64>);
#[cfg(feature = "uuid")]
whole!(uuid::Uuid);

deserialize_in!([V: ?Sized + Send + Sync + 'static, D: Discipline] PhantomData<V>, |from, to| to.put(Self::deserialize(from)?););

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let out_of_reach =
            || ser::Error::custom(format_args!("this platform's `SystemTime` does not reach {self}"));
        self.get().ok_or_else(out_of_reach)?.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<F: Deserializer<'de>>(from: F) -> Result<Self, F::Error> {
        Timestamp::of(SystemTime::deserialize(from)?).map_err(de::Error::custom)
    }
}
