//! Comparing a key with stored ones, with no call to `memcmp` for the usual lengths.

use std::ptr;

use zonal::raw::{little_endian, same_bytes};
use zonal::{Digest, Key, Mix, Query, String};

/// A key that is being looked for. A short one is compared as the word that it would be stored as.
pub(super) struct Sought<'a> {
    text: &'a str,
    inline: Option<u64>,
}

impl Sought<'_> {
    #[inline(always)]
    pub(super) fn new(text: &str) -> Sought<'_> {
        let inline =
            (text.len() < 8).then(|| little_endian(text.as_bytes()) << 8 | (text.len() as u64) << 1 | 1);
        Sought { text, inline }
    }
}

impl Key for Sought<'_> {
    #[inline(always)]
    fn feed<'a, M: Mix>(&'a self, digest: &mut Digest<'a, M>) {
        self.text.feed(digest);
    }
}

impl Query<String> for Sought<'_> {
    #[inline(always)]
    fn matches(&self, key: &String) -> bool {
        // SAFETY: a string is one initialized word.
        let word = unsafe { ptr::from_ref(key).cast::<u64>().read() };
        match self.inline {
            Some(inline) => word == inline,
            None => word & 1 == 0 && same_bytes(key.as_bytes(), self.text.as_bytes()),
        }
    }
}
