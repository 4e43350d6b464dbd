//! Lengths of time, and moments.

use core::fmt::{self, Debug, Display, Formatter};
#[cfg(feature = "std")]
use std::time::{SystemTime, UNIX_EPOCH};

use super::stands_for;
use crate::format::schema::Rfc3339;
use crate::zoned;

const NANOS_PER_SECOND: u32 = 1_000_000_000;

fn check_nanos(nanos: u32) -> Result<(), &'static str> {
    if nanos < NANOS_PER_SECOND { Ok(()) } else { Err("its nanoseconds make a whole second or more") }
}

/// The zoned form of std's `Duration`, whose own layout is unspecified.
///
/// ```
/// use std::time::Duration;
///
/// let zone = zonal::Zone::<zonal::Duration>::new(Duration::from_millis(1500));
/// assert!(*zone > Duration::from_secs(1));
/// assert_eq!(zone.get().as_secs_f32(), 1.5);
/// ```
#[zoned(name = "zonal::Duration", invariant = Self::check)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration {
    secs: u64,
    nanos: u32,
}

impl Duration {
    /// Converts it to std's `Duration`.
    #[inline]
    pub const fn get(&self) -> core::time::Duration {
        core::time::Duration::new(self.secs, self.nanos)
    }

    #[inline]
    fn check(&self) -> Result<(), &'static str> {
        check_nanos(self.nanos)
    }
}

impl From<core::time::Duration> for Duration {
    #[inline]
    fn from(duration: core::time::Duration) -> Duration {
        Duration { secs: duration.as_secs(), nanos: duration.subsec_nanos() }
    }
}

stands_for!(Duration => core::time::Duration;);

/// A moment, counted from the start of 1970 in UTC without leap seconds. It is the mirror of std's `SystemTime` and
/// of jiff's `Timestamp`, and you store one by passing a `SystemTime`.
///
/// ```
/// use std::time::{Duration, UNIX_EPOCH};
///
/// let time = UNIX_EPOCH + Duration::from_secs(1_000_000_000);
/// let zone = zonal::Zone::<zonal::Timestamp>::new(time);
/// assert_eq!(zone.to_string(), "2001-09-09T01:46:40Z");
/// assert_eq!((zone.get(), zone.as_nanos()), (Some(time), 1_000_000_000_000_000_000));
/// ```
#[zoned(name = "zonal::Timestamp", invariant = Self::check)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp {
    /// Rounded down, so that `nanos` counts forwards before 1970 too.
    secs: i64,
    nanos: u32,
}

impl Timestamp {
    /// The moment that many nanoseconds after the start of 1970, or `None` if its seconds overflow an `i64`.
    ///
    /// ```
    /// assert_eq!(zonal::Timestamp::from_nanos(-1).unwrap().to_string(), "1969-12-31T23:59:59.999999999Z");
    /// ```
    #[inline]
    pub fn from_nanos(nanos: i128) -> Option<Timestamp> {
        let second = i128::from(NANOS_PER_SECOND);
        Some(Timestamp {
            secs: nanos.div_euclid(second).try_into().ok()?,
            nanos: nanos.rem_euclid(second) as u32,
        })
    }

    /// The nanoseconds since the start of 1970.
    #[inline]
    pub const fn as_nanos(&self) -> i128 {
        self.secs as i128 * NANOS_PER_SECOND as i128 + self.nanos as i128
    }

    /// Converts it to a `SystemTime`, if this platform's can represent it.
    #[cfg(feature = "std")]
    #[inline]
    pub fn get(&self) -> Option<SystemTime> {
        let whole = core::time::Duration::from_secs(self.secs.unsigned_abs());
        let second =
            if self.secs < 0 { UNIX_EPOCH.checked_sub(whole) } else { UNIX_EPOCH.checked_add(whole) };
        second?.checked_add(core::time::Duration::from_nanos(self.nanos.into()))
    }

    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn of(time: SystemTime) -> Result<Timestamp, &'static str> {
        let timestamp = match time.duration_since(UNIX_EPOCH) {
            Ok(since) => {
                since.as_secs().try_into().ok().map(|secs| Timestamp { secs, nanos: since.subsec_nanos() })
            }
            Err(until) => Timestamp::from_nanos(-(until.duration().as_nanos() as i128)),
        };
        timestamp.ok_or("its seconds since 1970 do not fit in an `i64`")
    }

    #[inline]
    fn check(&self) -> Result<(), &'static str> {
        check_nanos(self.nanos)
    }
}

#[cfg(feature = "std")]
impl<'z, D: crate::Discipline> crate::Place<'z, Timestamp, D> for SystemTime {
    #[inline]
    fn place<'s>(self, slot: crate::Slot<'s, 'z, Timestamp, D>) -> crate::Placed<'s> {
        slot.write(Timestamp::of(self).or(Err(crate::PlaceError::NoMirror))?)
    }
}

#[cfg(feature = "std")]
impl PartialEq<SystemTime> for Timestamp {
    #[inline]
    fn eq(&self, other: &SystemTime) -> bool {
        Timestamp::of(*other) == Ok(*self)
    }
}

impl Display for Timestamp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Rfc3339(self.secs, self.nanos).fmt(f)
    }
}

impl Debug for Timestamp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
