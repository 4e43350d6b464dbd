//! The name by which links know a zone.

use core::fmt;
use core::num::NonZero;

/// The name of a zone in a [`Link`](crate::Link). It comes from the caller, or from a store.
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
    /// The id with this number; there is none for 0.
    pub const fn new(number: u64) -> Option<ZoneId> {
        match NonZero::new(number) {
            Some(number) => Some(ZoneId(number)),
            None => None,
        }
    }

    /// Its number.
    pub const fn get(self) -> u64 {
        self.0.get()
    }
}

impl fmt::Display for ZoneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
