//! Copying and comparing a few bytes, where a call to the C library would cost more than the work.

/// Copies the first and the last `N` of `len` bytes, which is all of them for `N <= len <= 2 * N`.
#[inline(always)]
unsafe fn copy_ends<const N: usize>(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: both ends lie within the `len` bytes.
    unsafe {
        to.copy_from_nonoverlapping(from, N);
        to.add(len - N).copy_from_nonoverlapping(from.add(len - N), N);
    }
}

/// Copies `len` bytes.
///
/// # Safety
///
/// As for [`core::ptr::copy_nonoverlapping`].
#[inline(always)]
pub unsafe fn copy_bytes(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: both ranges have `len` bytes and do not overlap, and each arm stays within them.
    unsafe {
        if len <= 32 {
            if len >= 16 {
                copy_ends::<16>(from, to, len);
            } else if len >= 8 {
                copy_ends::<8>(from, to, len);
            } else if len >= 4 {
                copy_ends::<4>(from, to, len);
            } else if len > 0 {
                copy_ends::<1>(from, to, len);
                to.add(len / 2).copy_from_nonoverlapping(from.add(len / 2), 1);
            }
        } else if len <= 64 {
            copy_ends::<32>(from, to, len);
        } else if len <= 128 {
            copy_ends::<64>(from, to, len);
        } else {
            to.copy_from_nonoverlapping(from, len);
        }
    }
}

/// Up to 8 bytes as a little-endian number.
#[inline(always)]
pub fn little_endian(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    if let (Some(low), Some(high)) = (bytes.first_chunk::<4>(), bytes.last_chunk::<4>()) {
        u64::from(u32::from_le_bytes(*low)) | u64::from(u32::from_le_bytes(*high)) << (8 * (len - 4))
    } else if len > 0 {
        let byte = |index: usize| u64::from(bytes[index]) << (8 * index);
        byte(0) | byte(len / 2) | byte(len - 1)
    } else {
        0
    }
}

/// Whether `a` and `b` are equal. Up to 32 bytes, two overlapping reads cover each.
#[inline(always)]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            4..8 => same_ends::<4>(a, b),
            8..=16 => same_ends::<8>(a, b),
            17..=32 => same_ends::<16>(a, b),
            _ => a == b,
        }
}
