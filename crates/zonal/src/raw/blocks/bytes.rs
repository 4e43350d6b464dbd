//! Copying and comparing a few bytes, where a call to the C library would cost more than the work.

use core::hint::select_unpredictable;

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
/// ```
/// let mut to = [0_u8; 3];
/// // SAFETY: both have 3 bytes, and they do not overlap.
/// unsafe { zonal::raw::copy_bytes(b"abc".as_ptr(), to.as_mut_ptr(), 3) };
/// assert_eq!(&to, b"abc");
/// ```
///
/// # Safety
///
/// As for [`core::ptr::copy_nonoverlapping`].
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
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

/// Copies `N <= len < 4 * N` bytes in four pieces that may overlap, so that no branch depends on the length.
#[inline(always)]
unsafe fn copy_quarters<const N: usize>(from: *const u8, to: *mut u8, len: usize) {
    // This is 0 below `2 * N`, where the ends are enough, and otherwise `N`.
    let inner = (len / 2) & N;
    // SAFETY: each piece lies within the `len` bytes.
    unsafe {
        to.add(inner).copy_from_nonoverlapping(from.add(inner), N);
        to.add(len - N - inner).copy_from_nonoverlapping(from.add(len - N - inner), N);
        copy_ends::<N>(from, to, len);
    }
}

/// [`copy_varied`] makes no call for fewer bytes than this.
pub(crate) const VARIED: usize = 128;

/// Like [`copy_bytes`], for lengths that differ from one call to the next. It moves more, and tells fewer cases apart,
/// since a branch that the processor guesses wrong costs as much as dozens of moves.
///
/// # Safety
///
/// As for [`core::ptr::copy_nonoverlapping`].
#[cfg_attr(debug_assertions, inline)]
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn copy_varied(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: both ranges have `len` bytes and do not overlap, and each arm stays within them.
    unsafe {
        match len {
            8..32 => copy_quarters::<8>(from, to, len),
            32..=64 => copy_ends::<32>(from, to, len),
            65..VARIED => copy_ends::<64>(from, to, len),
            2..8 => copy_quarters::<2>(from, to, len),
            1 => to.copy_from_nonoverlapping(from, 1),
            0 => {}
            _ => to.copy_from_nonoverlapping(from, len),
        }
    }
}

/// Like [`little_endian`], for up to 7 bytes whose number differs from one call to the next.
#[inline(always)]
pub(crate) fn little_endian_varied(bytes: &[u8]) -> u64 {
    /// For each length: which bytes of `few` count, and the factor that moves the last four to their place.
    static PARTS: [[u64; 2]; 8] =
        [[0, 0], [0xff, 0], [0xffff, 0], [0xff_ffff, 0], [0, 1], [0, 1 << 8], [0, 1 << 16], [0, 1 << 24]];
    let (len, Some(&last)) = (bytes.len(), bytes.last()) else { return 0 };
    let [kept, factor] = PARTS[len];
    let few = u64::from(bytes[0]) | u64::from(bytes[len / 2]) << 8 | u64::from(last) << 16;
    let long = select_unpredictable(len >= 4, bytes.as_ptr(), PARTS.as_ptr().cast::<u8>().wrapping_add(4));
    // SAFETY: these are the first and last 4 bytes of the slice, or else lie within the zeros that start the table.
    let [low, high] = [long, long.wrapping_add(len).wrapping_sub(4)]
        .map(|half| unsafe { u64::from(u32::from_le_bytes(half.cast::<[u8; 4]>().read())) });
    (few & kept) | low | (high * factor)
}

/// Reads up to 8 bytes as a little-endian number.
///
/// ```
/// assert_eq!(zonal::raw::little_endian(&[0x01, 0x02, 0x03]), 0x03_02_01);
/// ```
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

/// Whether `a` and `b` are equal. It is fast for up to 32 bytes, where two overlapping reads cover each slice.
///
/// ```
/// assert!(zonal::raw::same_bytes(b"zone", b"zone"));
/// assert!(!zonal::raw::same_bytes(b"zone", b"zonal"));
/// ```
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
