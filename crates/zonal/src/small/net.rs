//! Std's network addresses in a zone. Each is `Copy`, is placed from and compared with std's type of the same name, and
//! gives that back from `get`.

use core::net;

pub use stored::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};

/// Each type's definition and an example of it, with its conversions to and from std's.
macro_rules! addresses {
    ($($schema_name:literal $example:literal $kind:ident $name:ident $body:tt
        |$zoned:ident| $get:expr, |$std:ident| $from:expr;)*) => {
        /// Keeps what `#[zoned]` generates out of the public API.
        mod stored {$(
            #[doc = concat!("Std's `", stringify!($name), "` in a zone.\n\n```")]
            #[doc = concat!("let address: std::net::", stringify!($name), " = \"", $example, "\".parse().unwrap();")]
            #[doc = concat!("let zone = zonal::Zone::<zonal::net::", stringify!($name), ">::new(address);")]
            #[doc = concat!("assert_eq!((zone.get(), zone.to_string()), (address, \"", $example, "\".into()));\n```")]
            #[crate::zoned(name = $schema_name)]
            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub $kind $name $body
        )*}

        $(
            impl $name {
                /// Converts it to std's address type.
                #[inline]
                pub const fn get(&self) -> net::$name {
                    let $zoned = self;
                    $get
                }
            }

            impl From<net::$name> for $name {
                #[inline]
                fn from($std: net::$name) -> $name {
                    $from
                }
            }

            super::stands_for!($name => net::$name: Display;);
        )*
    };
}

addresses! {
    "zonal::Ipv4Addr" "192.0.2.1" struct Ipv4Addr { pub(super) octets: [u8; 4] }
    |ip| net::Ipv4Addr::from_octets(ip.octets), |ip| Ipv4Addr { octets: ip.octets() };

    "zonal::Ipv6Addr" "2001:db8::1" struct Ipv6Addr { pub(super) octets: [u8; 16] }
    |ip| net::Ipv6Addr::from_octets(ip.octets), |ip| Ipv6Addr { octets: ip.octets() };

    "zonal::IpAddr" "2001:db8::1" enum IpAddr {
        /// An address of IPv4.
        V4(#[zoned(wraps)] Ipv4Addr),
        /// An address of IPv6.
        V6(#[zoned(wraps)] Ipv6Addr),
    }
    |ip| match ip {
        IpAddr::V4(ip) => net::IpAddr::V4(ip.get()),
        IpAddr::V6(ip) => net::IpAddr::V6(ip.get()),
    },
    |ip| match ip {
        net::IpAddr::V4(ip) => IpAddr::V4(ip.into()),
        net::IpAddr::V6(ip) => IpAddr::V6(ip.into()),
    };

    "zonal::SocketAddrV4" "192.0.2.1:80" struct SocketAddrV4 { pub(super) ip: Ipv4Addr, pub(super) port: u16 }
    |socket| net::SocketAddrV4::new(socket.ip.get(), socket.port),
    |socket| SocketAddrV4 { ip: (*socket.ip()).into(), port: socket.port() };

    "zonal::SocketAddrV6" "[2001:db8::1%2]:80" struct SocketAddrV6 {
        pub(super) ip: Ipv6Addr,
        pub(super) port: u16,
        pub(super) flowinfo: u32,
        pub(super) scope_id: u32,
    }
    |socket| net::SocketAddrV6::new(socket.ip.get(), socket.port, socket.flowinfo, socket.scope_id),
    |socket| SocketAddrV6 {
        ip: (*socket.ip()).into(),
        port: socket.port(),
        flowinfo: socket.flowinfo(),
        scope_id: socket.scope_id(),
    };

    "zonal::SocketAddr" "192.0.2.1:80" enum SocketAddr {
        /// An address of IPv4, and a port.
        V4(#[zoned(wraps)] SocketAddrV4),
        /// An address of IPv6, and a port.
        V6(#[zoned(wraps)] SocketAddrV6),
    }
    |socket| match socket {
        SocketAddr::V4(socket) => net::SocketAddr::V4(socket.get()),
        SocketAddr::V6(socket) => net::SocketAddr::V6(socket.get()),
    },
    |socket| match socket {
        net::SocketAddr::V4(socket) => SocketAddr::V4(socket.into()),
        net::SocketAddr::V6(socket) => SocketAddr::V6(socket.into()),
    };
}
