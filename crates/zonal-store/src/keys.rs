//! The keys of the backend's one map. The first byte says what the value is.

use std::ops::{Bound, RangeBounds};

use zonal::ZoneId;

use crate::Error;

const ZONES: u8 = b'z';

/// Its value is a [record](crate::record).
pub(crate) fn of_zone(key: &str) -> Vec<u8> {
    [&[ZONES], key.as_bytes()].concat()
}

/// The user's key within one made by [`of_zone`].
pub(crate) fn name_in(key: &[u8]) -> Result<&str, Error> {
    let name = key.strip_prefix(&[ZONES]).and_then(|name| str::from_utf8(name).ok());
    name.ok_or_else(|| Error::damaged("a key is invalid"))
}

/// Its value is the zone's key; or empty if the zone is gone, so that its id is never used again.
pub(crate) fn of_id(id: ZoneId) -> [u8; 9] {
    numbered(b'i', id.get())
}

/// Its value is the schema with this fingerprint.
pub(crate) fn of_schema(fingerprint: u64) -> [u8; 9] {
    numbered(b's', fingerprint)
}

fn numbered(kind: u8, number: u64) -> [u8; 9] {
    let mut key = [kind; 9];
    key[1..].copy_from_slice(&number.to_be_bytes());
    key
}

/// Some neighbouring keys: a [prefix](Self::prefix), or a range such as `"a".."b"` or `..`. Keys are ordered by
/// their bytes.
#[derive(Clone, Debug)]
pub struct KeyRange {
    start: Bound<Vec<u8>>,
    end: Bound<Vec<u8>>,
}

impl KeyRange {
    /// The keys that start with `prefix`.
    pub fn prefix(prefix: &str) -> KeyRange {
        // No UTF-8 text has the byte 0xff.
        let end = [of_zone(prefix), vec![0xff]].concat();
        KeyRange { start: Bound::Included(of_zone(prefix)), end: Bound::Excluded(end) }
    }

    pub(crate) fn bounds(&self) -> (Bound<&[u8]>, Bound<&[u8]>) {
        (self.start.as_ref().map(Vec::as_slice), self.end.as_ref().map(Vec::as_slice))
    }

    /// Leaves out the keys up to `key`, and that one. A scan that went backwards would never end.
    pub(crate) fn resume_after(&mut self, key: &str) -> Result<(), Error> {
        let key = of_zone(key);
        if !RangeBounds::<[u8]>::contains(&self.bounds(), key.as_slice()) {
            return Err(Error::damaged("its keys are out of order"));
        }
        self.start = Bound::Excluded(key);
        Ok(())
    }
}

impl<'a, R: RangeBounds<&'a str>> From<R> for KeyRange {
    fn from(range: R) -> KeyRange {
        let narrowed = |bound: Bound<&&str>, widest: Bound<Vec<u8>>| match bound {
            Bound::Unbounded => widest,
            bound => bound.map(|key| of_zone(key)),
        };
        let all = KeyRange::prefix("");
        KeyRange {
            start: narrowed(range.start_bound(), all.start),
            end: narrowed(range.end_bound(), all.end),
        }
    }
}
