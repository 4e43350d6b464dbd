//! The small types that people read as one number or text, although a schema describes them by their fields.

use alloc::string::{String, ToString};
use core::fmt::{self, Display, Formatter};
use core::net::{Ipv4Addr, Ipv6Addr, SocketAddrV4, SocketAddrV6};

use super::containers::OWN_PREFIX;
use super::{Schema, TypeIndex};

/// A small value as people write it. A 128-bit number is text only if it does not fit in 64 bits.
pub(crate) enum Notation {
    Unsigned(u64),
    Signed(i64),
    Text(String),
}

/// Reads a value from as many bytes as its type has. It gives `None` for an enum's unknown tag.
type Read = fn(&[u8]) -> Option<Notation>;

impl Schema {
    /// How to read a value of `ty`, if it is one of those types.
    pub(crate) fn notation(&self, ty: TypeIndex) -> Option<Read> {
        let ty = &self.types[ty];
        Some(match (ty.shape.name()?.strip_prefix(OWN_PREFIX)?, ty.size) {
            ("U128", 16) => |bytes| {
                let number = u128::from_le_bytes(at(bytes, 0)?);
                u64::try_from(number).map(Notation::Unsigned).ok().or_else(|| text(number))
            },
            ("I128", 16) => |bytes| {
                let number = i128::from_le_bytes(at(bytes, 0)?);
                i64::try_from(number).map(Notation::Signed).ok().or_else(|| text(number))
            },
            ("Timestamp", 16) => {
                |bytes| text(Rfc3339(i64::from_le_bytes(at(bytes, 0)?), u32::from_le_bytes(at(bytes, 8)?)))
            }
            ("Uuid", 16) => |bytes| {
                let digits = alloc::format!("{:032x}", u128::from_be_bytes(at(bytes, 0)?));
                text([0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-"))
            },
            ("Ipv4Addr", 4) => ip_v4,
            ("Ipv6Addr", 16) => ip_v6,
            ("IpAddr", 17) => |bytes| [ip_v4, ip_v6].get(usize::from(bytes[0]))?(&bytes[1..]),
            ("SocketAddrV4", 6) => socket_v4,
            ("SocketAddrV6", 28) => socket_v6,
            ("SocketAddr", 32) => |bytes| match bytes[0] {
                0 => socket_v4(&bytes[2..]),
                1 => socket_v6(&bytes[4..]),
                _ => None,
            },
            _ => return None,
        })
    }
}

fn at<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

fn text(value: impl Display) -> Option<Notation> {
    Some(Notation::Text(value.to_string()))
}

fn ip_v4(bytes: &[u8]) -> Option<Notation> {
    text(Ipv4Addr::from_octets(at(bytes, 0)?))
}

fn ip_v6(bytes: &[u8]) -> Option<Notation> {
    text(Ipv6Addr::from_octets(at(bytes, 0)?))
}

fn socket_v4(bytes: &[u8]) -> Option<Notation> {
    text(SocketAddrV4::new(Ipv4Addr::from_octets(at(bytes, 0)?), u16::from_le_bytes(at(bytes, 4)?)))
}

fn socket_v6(bytes: &[u8]) -> Option<Notation> {
    let (ip, port) = (Ipv6Addr::from_octets(at(bytes, 0)?), u16::from_le_bytes(at(bytes, 16)?));
    text(SocketAddrV6::new(ip, port, 0, u32::from_le_bytes(at(bytes, 24)?)))
}

/// Seconds since 1970 and nanoseconds, shown as `2001-09-09T01:46:40.5Z`. A year outside 0 to 9999 has a sign and at least
/// six digits.
pub(crate) struct Rfc3339(pub(crate) i64, pub(crate) u32);

impl Display for Rfc3339 {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (second, (year, month, day)) = (self.0.rem_euclid(86_400), date_of(self.0.div_euclid(86_400)));
        if (0..10_000).contains(&year) { write!(f, "{year:04}") } else { write!(f, "{year:+07}") }?;
        write!(f, "-{month:02}-{day:02}T{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60)?;
        let fraction = alloc::format!(".{:09}", self.1);
        write!(f, "{}Z", fraction.trim_end_matches('0').trim_end_matches('.'))
    }
}

/// The year, month and day that is `days` after the first of January 1970.
///
/// It counts from the first of March 2000, so that each leap day is the last day of its year, of its four years, and of
/// its four centuries.
fn date_of(days: i64) -> (i64, usize, i64) {
    let days = days - 11_017;
    let (mut year, mut day) = (2000 + 400 * days.div_euclid(146_097), days.rem_euclid(146_097));
    for (years, length, most) in [(100, 36_524, 3), (4, 1_461, 24), (1, 365, 3)] {
        let whole = (day / length).min(most);
        (year, day) = (year + years * whole, day - length * whole);
    }
    let mut month = 0;
    for length in [31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31] {
        if day < length {
            break;
        }
        (month, day) = (month + 1, day - length);
    }
    (year + i64::from(month >= 10), (month + 2) % 12 + 1, day + 1)
}
