//! The keys of the backend's one map. The first byte says what the value is.

use std::ops::{Bound, RangeBounds};

use zonal::ZoneId;

use crate::Error;

const ZONES: u8 = b'z';
const IDS: u8 = b'i';
const SCHEMAS: u8 = b's';

/// Its value is a [record](crate::record).
pub(crate) fn of_zone(key: &str) -> Vec<u8> {
    [&[ZONES], key.as_bytes()].concat()
}

pub(crate) fn is_zone(key: &[u8]) -> bool {
    key.first() == Some(&ZONES)
}

/// The user's key within one made by [`of_zone`].
#[inline]
pub(crate) fn name_in(key: &[u8]) -> Result<&str, Error> {
    let name = key.strip_prefix(&[ZONES]).and_then(|name| str::from_utf8(name).ok());
    name.ok_or_else(|| Error::damaged("a key is invalid"))
}

/// Its value is the zone's key; or empty if the zone is gone, so that its id is never used again.
pub(crate) fn of_id(id: ZoneId) -> [u8; 9] {
    numbered(IDS, id.get())
}

/// The id in a key made by [`of_id`].
pub(crate) fn id_in(key: &[u8]) -> Option<ZoneId> {
    number_in(IDS, key).and_then(ZoneId::new)
}

/// Its value is the schema with this fingerprint, and so never changes.
pub(crate) fn of_schema(fingerprint: u64) -> [u8; 9] {
    numbered(SCHEMAS, fingerprint)
}

/// The fingerprint in a key made by [`of_schema`].
pub(crate) fn fingerprint_in(key: &[u8]) -> Option<u64> {
    number_in(SCHEMAS, key)
}

fn numbered(kind: u8, number: u64) -> [u8; 9] {
    let mut key = [kind; 9];
    key[1..].copy_from_slice(&number.to_be_bytes());
    key
}

fn number_in(kind: u8, key: &[u8]) -> Option<u64> {
    key.strip_prefix(&[kind])?.try_into().ok().map(u64::from_be_bytes)
}

/// The least key that is greater than `key`.
pub(crate) fn after(key: &[u8]) -> Vec<u8> {
    [key, &[0]].concat()
}

/// A range of keys: a [prefix](Self::prefix), or a range such as `"a".."b"` or `..`. Keys are ordered by their
/// bytes.
///
/// ```
/// # use zonal::Zone;
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = zonal_store::Store::open(folder.path().join("store"))?;
/// for key in ["c", "a", "b"] {
///     store.put(key, &Zone::<u8>::new(1))?;
/// }
/// let snapshot = store.read()?;
/// assert_eq!(snapshot.keys("a".."c").count(), 2);
/// assert_eq!(snapshot.keys("a"..="c").count(), 3);
/// # Ok::<(), zonal_store::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KeyRange {
    /// Included.
    pub(crate) start: Vec<u8>,
    /// Excluded, and not less than `start`.
    pub(crate) end: Vec<u8>,
}

impl KeyRange {
    /// The keys that start with `prefix`.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// for key in ["book/emma", "book/persuasion", "books"] {
    ///     store.put(key, &Zone::<u8>::new(1))?;
    /// }
    /// assert_eq!(store.read()?.keys(zonal_store::KeyRange::prefix("book/")).count(), 2);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    pub fn prefix(prefix: &str) -> KeyRange {
        // No UTF-8 text has the byte 0xff.
        KeyRange { start: of_zone(prefix), end: [of_zone(prefix), vec![0xff]].concat() }
    }

    /// The whole map, with the ids and the schemas.
    pub(crate) fn everything() -> KeyRange {
        KeyRange { start: Vec::new(), end: vec![0xff] }
    }

    pub(crate) fn bounds(&self) -> (Bound<&[u8]>, Bound<&[u8]>) {
        (Bound::Included(&self.start), Bound::Excluded(&self.end))
    }
}

impl<'a, R: RangeBounds<&'a str>> From<R> for KeyRange {
    fn from(range: R) -> KeyRange {
        let all = KeyRange::prefix("");
        let start = match range.start_bound() {
            Bound::Included(key) => of_zone(key),
            Bound::Excluded(key) => after(&of_zone(key)),
            Bound::Unbounded => all.start,
        };
        let end = match range.end_bound() {
            Bound::Included(key) => after(&of_zone(key)),
            Bound::Excluded(key) => of_zone(key),
            Bound::Unbounded => all.end,
        };
        KeyRange { end: end.max(start.clone()), start }
    }
}
