//! The count and the length of a heap's collections.

use std::time::Duration;

/// How often a heap has been collected, and for how long.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collections {
    /// How many times.
    pub count: u64,
    /// All pauses together.
    pub total_pause: Duration,
    /// The longest pause.
    pub longest_pause: Duration,
}

impl Collections {
    pub(crate) fn record(&mut self, pause: Duration) {
        self.count += 1;
        self.total_pause += pause;
        self.longest_pause = self.longest_pause.max(pause);
    }
}
