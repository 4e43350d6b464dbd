//! Patches: changes to bytes that a live file already has. Each is an offset and a length as `u64`s, then the bytes,
//! then zeros up to a multiple of 8.

use alloc::vec::Vec;

use crate::PlaceError;

const HEADER: usize = 16;

/// The offset and the bytes of each patch. `None` stands for one that is cut short, and is the last.
pub(crate) fn patches_in(mut bytes: &[u8]) -> impl Iterator<Item = Option<(usize, &[u8])>> {
    core::iter::from_fn(move || {
        let all = Some(core::mem::take(&mut bytes)).filter(|all| !all.is_empty())?;
        let mut next = || {
            let (header, rest) = all.split_first_chunk::<HEADER>()?;
            let word = |index: usize| usize::try_from(u64::from_le_bytes(header.as_chunks().0[index])).ok();
            let (offset, len) = (word(0)?, word(1)?);
            bytes = rest.get(len.checked_next_multiple_of(8)?..)?;
            Some((offset, &rest[..len]))
        };
        Some(next())
    })
}

/// Appends to `patches` what turns `old`, which lies at `offset`, into `new`.
pub(super) fn push_differences(
    patches: &mut Vec<u8>,
    offset: usize,
    old: &[u8],
    new: &[u8],
) -> Result<(), PlaceError> {
    let words = old.chunks(8).zip(new.chunks(8)).enumerate();
    let mut differing = words.filter(|(_, (old, new))| old != new).map(|(index, _)| 8 * index).peekable();
    while let Some(start) = differing.next() {
        let mut end = start + 8;
        // Equal bytes between two differences are written too, unless another patch would be shorter.
        while let Some(next) = differing.next_if(|&next| next <= end + 2 * HEADER) {
            end = next + 8;
        }
        let bytes = &new[start..end.min(new.len())];
        patches.try_reserve(HEADER + end - start)?;
        patches.extend([offset + start, bytes.len()].map(|word| (word as u64).to_le_bytes()).as_flattened());
        patches.extend(bytes);
        patches.resize(patches.len().next_multiple_of(8), 0);
    }
    Ok(())
}
