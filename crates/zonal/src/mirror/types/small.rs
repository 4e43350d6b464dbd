//! Wide and non-zero numbers, times, addresses and `PhantomData`.

use core::marker::PhantomData;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use core::num::NonZero;
use core::time::Duration;

use super::scalars::TOO_WIDE;
use super::{always, leaves};
use crate::{I128, U128, net};

macro_rules! by_get {
    ($($ty:ty => $zoned:ty),*) => {
        leaves!($([] $ty => Inline<$zoned>, |&value| always(value), |stored| always(stored.get());)*);
    };
}

by_get!(u128 => U128, i128 => I128, Duration => crate::Duration);
by_get!(IpAddr => net::IpAddr, Ipv4Addr => net::Ipv4Addr, Ipv6Addr => net::Ipv6Addr);
by_get!(SocketAddr => net::SocketAddr, SocketAddrV4 => net::SocketAddrV4, SocketAddrV6 => net::SocketAddrV6);

macro_rules! non_zero {
    ($($ty:ty),*) => {
        leaves!($([] NonZero<$ty> => Inline<NonZero<$ty>>, |&value| always(value), |&stored| always(stored);)*);
    };
}

non_zero!(u8, u16, u32, u64, i8, i16, i32, i64);

leaves! {
    [] NonZero<usize> => Inline<NonZero<u64>>,
        |&value| NonZero::<u64>::try_from(value), |&stored| Self::try_from(stored).or(Err(TOO_WIDE));
    [] NonZero<isize> => Inline<NonZero<i64>>,
        |&value| NonZero::<i64>::try_from(value), |&stored| Self::try_from(stored).or(Err(TOO_WIDE));
    [] NonZero<u128> => Inline<U128>, |value| always(value.get()), |stored| Self::new(stored.get()).ok_or("it is zero");
    [] NonZero<i128> => Inline<I128>, |value| always(value.get()), |stored| Self::new(stored.get()).ok_or("it is zero");
    [T: ?Sized] PhantomData<T> => Inline<PhantomData<()>>, |_| always(PhantomData::<()>), |_| always(PhantomData);
    #[cfg(feature = "std")]
    [] std::time::SystemTime => Inline<crate::Timestamp>, |&time| crate::Timestamp::of(time),
        |stored| stored.get().ok_or("this platform's `SystemTime` does not reach it");
}
