//! The count and the length of a heap's collections.

use std::time::Duration;

/// How often a heap has been collected, and for how long. A *pause* is one stretch of the collector's work: a step, a
/// call of `collect_for`, or a whole collection.
///
/// ```
/// use zonal_slab::{Collected, Collections, String, Zone};
///
/// let mut zone = Zone::<String>::new("text");
/// assert_eq!(zone.collections(), Collections::default());
/// zone.collect();
/// assert_eq!(zone.collections().count, 1);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collections {
    /// How many collections have ended.
    pub count: u64,
    /// All pauses together.
    pub total_pause: Duration,
    /// The longest pause.
    pub longest_pause: Duration,
}

impl Collections {
    /// Counts a whole collection in one pause.
    pub(crate) fn record(&mut self, pause: Duration) {
        self.count += 1;
        self.record_pause(pause);
    }

    pub(crate) fn record_pause(&mut self, pause: Duration) {
        self.total_pause += pause;
        self.longest_pause = self.longest_pause.max(pause);
    }
}
