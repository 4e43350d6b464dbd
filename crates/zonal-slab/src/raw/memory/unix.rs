//! Linux and macOS.

use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};
use std::ptr::{self, NonNull};

pub(super) fn reserve(bytes: usize) -> Option<NonNull<u8>> {
    // SAFETY: a new mapping at an address of the system's choosing disturbs nothing.
    let start = unsafe { mm::mmap_anonymous(ptr::null_mut(), bytes, ProtFlags::empty(), MapFlags::PRIVATE) };
    NonNull::new(start.ok()?.cast())
}

pub(super) unsafe fn commit(start: *mut u8, bytes: usize) -> bool {
    // SAFETY: the caller owns the range.
    unsafe { mm::mprotect(start.cast(), bytes, MprotectFlags::READ | MprotectFlags::WRITE) }.is_ok()
}

pub(super) unsafe fn discard(start: *mut u8, bytes: usize) {
    #[cfg(target_os = "linux")]
    // SAFETY: the caller owns the range and gives up its contents. Failure would only keep the memory.
    let _ = unsafe { mm::madvise(start.cast(), bytes, mm::Advice::LinuxDontNeed) };
    #[cfg(target_os = "macos")]
    // Advice frees nothing at once on macOS, so fresh pages are mapped over the old.
    // SAFETY: the caller owns the range and gives up its contents, so the fixed mapping replaces nothing in use.
    unsafe {
        let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::FIXED);
        if mm::mmap_anonymous(start.cast(), bytes, access, flags).is_err() {
            // POSIX lets a failed call unmap the range, which the system could then give to someone else.
            std::process::abort();
        }
    }
}

#[cfg(target_os = "linux")]
pub(super) unsafe fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    // SAFETY: the caller owns the range, and this advice changes no contents. It may be refused.
    let _ = unsafe { mm::madvise(start.cast(), bytes, mm::Advice::LinuxHugepage) };
}

#[cfg(target_os = "linux")]
pub(super) unsafe fn avoid_huge_pages(start: *mut u8, bytes: usize) {
    // SAFETY: the caller owns the range, and this advice changes no contents. It may be refused.
    let _ = unsafe { mm::madvise(start.cast(), bytes, mm::Advice::LinuxNoHugepage) };
}

pub(super) unsafe fn release(start: *mut u8, bytes: usize) {
    // SAFETY: the caller owns the range and is done with it. Failure would only leak it.
    let _ = unsafe { mm::munmap(start.cast(), bytes) };
}
