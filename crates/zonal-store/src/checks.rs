//! The eight bytes that start every stored value, and tie its content to its key.
//!
//! The first four are from a hash of the key alone, so a list of keys is checked without reading the values. The
//! other four are from the hashes of both, so content that turns up under another key is damaged.

use rapidhash::v3::rapidhash_v3;

use crate::{Error, ErrorKind};

pub(crate) const SIZE: usize = 8;

#[inline]
fn checks_of(key: &[u8], content: &[u8]) -> [u8; SIZE] {
    (rapidhash_v3(key) ^ (rapidhash_v3(content) << 32)).to_le_bytes()
}

/// Appends the value to store under `key`, whose content is `parts`, joined.
pub(crate) fn append_value(buffer: &mut Vec<u8>, key: &[u8], parts: &[&[u8]]) {
    let start = buffer.len();
    buffer.reserve(SIZE + parts.iter().map(|part| part.len()).sum::<usize>());
    buffer.extend_from_slice(&[0; SIZE]);
    parts.iter().for_each(|part| buffer.extend_from_slice(part));
    let (checks, content) = buffer[start..].split_at_mut(SIZE);
    checks.copy_from_slice(&checks_of(key, content));
}

/// Whether `value`, or the start of it, was stored under this key.
pub(crate) fn key_is_whole(key: &[u8], value: &[u8]) -> bool {
    value.starts_with(&rapidhash_v3(key).to_le_bytes()[..4])
}

/// The content of the value that was found under `key`.
#[inline]
pub(crate) fn content<'a>(key: &[u8], value: &'a [u8]) -> Result<&'a [u8], Error> {
    match value.split_first_chunk() {
        Some((checks, content)) if *checks == checks_of(key, content) => Ok(content),
        _ if key_is_whole(key, value) && crate::keys::is_zone(key) => {
            Err(Error::new(ErrorKind::Damaged, "the image is damaged: its checksum does not match"))
        }
        _ => Err(Error::damaged("an entry does not match its checksum")),
    }
}
