//! Under `--cfg zonal_asan`, tells AddressSanitizer which bytes of a heap have been freed. Otherwise it does nothing.

use std::ops::Range;

#[cfg(zonal_asan)]
unsafe extern "C" {
    fn __asan_poison_memory_region(start: usize, size: usize);
    fn __asan_unpoison_memory_region(start: usize, size: usize);
}

/// Any use of these addresses is reported from now on. They must be unpoisoned before they are unmapped.
#[inline(always)]
pub(in crate::raw) fn poison(_addresses: Range<usize>) {
    #[cfg(zonal_asan)]
    // SAFETY: it changes only the sanitizer's own tables.
    unsafe {
        __asan_poison_memory_region(_addresses.start, _addresses.len());
    }
}

#[inline(always)]
pub(in crate::raw) fn unpoison(_addresses: Range<usize>) {
    #[cfg(zonal_asan)]
    // SAFETY: it changes only the sanitizer's own tables.
    unsafe {
        __asan_unpoison_memory_region(_addresses.start, _addresses.len());
    }
}
