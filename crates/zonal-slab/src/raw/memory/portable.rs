//! Any other system, where the whole range comes from the global allocator at once.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

pub(super) fn reserve(bytes: usize) -> Option<NonNull<u8>> {
    let layout = Layout::from_size_align(bytes, 16).ok()?;
    // SAFETY: a reservation is never empty.
    NonNull::new(unsafe { alloc::alloc_zeroed(layout) })
}

pub(super) unsafe fn commit(_start: *mut u8, _bytes: usize) -> bool {
    true
}

pub(super) unsafe fn discard(_start: *mut u8, _bytes: usize) {}

pub(super) unsafe fn release(start: *mut u8, bytes: usize) {
    // SAFETY: `reserve` allocated the range with this layout.
    unsafe { alloc::dealloc(start, Layout::from_size_align_unchecked(bytes, 16)) }
}
