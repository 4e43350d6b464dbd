//! Windows.

use std::ptr::{self, NonNull};
use windows_sys::Win32::System::Memory::{
    DiscardVirtualMemory, MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_NOACCESS, PAGE_READWRITE, VirtualAlloc,
    VirtualFree,
};

pub(super) fn reserve(bytes: usize) -> Option<NonNull<u8>> {
    // SAFETY: a new reservation at an address of the system's choosing disturbs nothing.
    NonNull::new(unsafe { VirtualAlloc(ptr::null(), bytes, MEM_RESERVE, PAGE_NOACCESS) }.cast())
}

pub(super) unsafe fn commit(start: *mut u8, bytes: usize) -> bool {
    // SAFETY: the caller owns the range.
    !unsafe { VirtualAlloc(start.cast(), bytes, MEM_COMMIT, PAGE_READWRITE) }.is_null()
}

pub(super) unsafe fn discard(start: *mut u8, bytes: usize) {
    // SAFETY: the caller owns the range and gives up its contents. Failure would only keep the memory.
    unsafe { DiscardVirtualMemory(start.cast(), bytes) };
}

pub(super) unsafe fn release(start: *mut u8, _bytes: usize) {
    // SAFETY: the caller owns the reservation and is done with it. `MEM_RELEASE` takes a size of 0.
    unsafe { VirtualFree(start.cast(), 0, MEM_RELEASE) };
}
