//! Appending a few bytes to a vector, where a call to `memcpy` would cost more than the copy.

use zonal::raw::copy_bytes;

/// Appends the three parts. The outer two have a constant length.
#[inline(always)]
pub(crate) fn append<const A: usize, const B: usize>(
    to: &mut Vec<u8>,
    before: [u8; A],
    bytes: &[u8],
    after: [u8; B],
) {
    let (len, added) = (to.len(), A + bytes.len() + B);
    to.reserve(added);
    // SAFETY: there is room for all three, and they are written before they are counted.
    unsafe {
        let end = to.as_mut_ptr().add(len);
        end.cast::<[u8; A]>().write(before);
        copy_bytes(bytes.as_ptr(), end.add(A), bytes.len());
        end.add(A + bytes.len()).cast::<[u8; B]>().write(after);
        to.set_len(len + added);
    }
}
