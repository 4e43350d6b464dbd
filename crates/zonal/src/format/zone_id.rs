//! The name by which links know a zone.

use core::fmt;
use core::num::NonZero;

/// The number that identifies a zone in a [`Link`](crate::Link). You choose it, or a store assigns it.
///
/// ```
/// use zonal::ZoneId;
///
/// assert_eq!(ZoneId::new(7).map(ZoneId::get), Some(7));
/// assert_eq!(ZoneId::new(0), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ZoneId(NonZero<u64>);

impl ZoneId {
    /// The id with this number, or `None` if the number is 0.
    ///
    /// ```
    /// assert_eq!(zonal::ZoneId::new(5).map(|id| id.get()), Some(5));
    /// assert_eq!(zonal::ZoneId::new(0), None);
    /// ```
    pub const fn new(number: u64) -> Option<ZoneId> {
        match NonZero::new(number) {
            Some(number) => Some(ZoneId(number)),
            None => None,
        }
    }

    /// The id as a number.
    pub const fn get(self) -> u64 {
        self.0.get()
    }
}

impl fmt::Display for ZoneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
