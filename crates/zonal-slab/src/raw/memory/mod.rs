//! Every call that asks the operating system for memory.
//!
//! A heap reserves its whole address range once, so that nothing moves as it grows, and commits a prefix.
//!
//! `system` is one file for each platform. Its `unsafe` functions all ask the same of their caller: the range lies in
//! one that `reserve` gave and that the caller owns, and it is aligned to `GRAIN`. For `discard` and `release` nothing
//! relies on its contents any more, and `release` takes the whole of it.

mod bytes;
mod reusable;
mod sanitizer;
#[cfg_attr(any(target_os = "linux", target_os = "macos"), path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "linux", target_os = "macos", windows)), path = "portable.rs")]
mod system;

use std::ops::Range;
use std::ptr::NonNull;

pub(crate) use bytes::{GrowingBytes, Window};
pub(super) use reusable::Reusable;
pub(super) use sanitizer::{poison, unpoison};

/// The most that a heap reserves unless it is told a size. The portable fallback takes it all at once.
pub(crate) const ROOMY: usize =
    if usize::BITS == 64 && cfg!(any(target_os = "linux", target_os = "macos", windows)) {
        usize::MAX
    } else {
        256 << 20
    };

/// Commits are rounded to this, a multiple of the page size of every supported system.
const GRAIN: usize = 64 << 10;
/// Past this, a range asks for huge pages. They save faults and TLB misses, but would swell a small heap.
const HUGE_FROM: usize = 4 << 20;
const HUGE_PAGE: usize = 2 << 20;

/// A range of addresses whose first `committed` bytes can be read and written. They start as zeros, but
/// Windows leaves discarded ones undefined.
#[derive(Debug)]
pub(super) struct Reservation {
    /// Came from `system::reserve(reserved)`.
    start: NonNull<u8>,
    /// A non-zero multiple of `GRAIN`.
    reserved: usize,
    /// A multiple of `GRAIN`, at most `reserved`.
    committed: usize,
}

// SAFETY: a reservation owns its range, as a `Box<[u8]>` does, and has no tie to a thread.
unsafe impl Send for Reservation {}
// SAFETY: nothing is changed through `&Reservation`.
unsafe impl Sync for Reservation {}

impl Reservation {
    pub(in crate::raw) fn new(bytes: usize) -> Option<Self> {
        let reserved = bytes.max(1).checked_next_multiple_of(GRAIN)?;
        isize::try_from(reserved).ok()?;
        let start = system::reserve(reserved)?;
        #[cfg(target_os = "linux")]
        // SAFETY: both ranges are inside the reservation.
        unsafe {
            if reserved > HUGE_FROM {
                system::prefer_huge_pages(start.as_ptr().add(HUGE_FROM), reserved - HUGE_FROM);
            } else {
                system::avoid_huge_pages(start.as_ptr(), reserved);
            }
        }
        let mut reservation = Self { start, reserved, committed: 0 };
        // Linux allows a process about 65,000 mappings. A range that is partly committed is two of them, while
        // neighbours that are wholly committed merge into one. They still take no memory until they are written.
        let at_once = if cfg!(target_os = "linux") && reserved <= HUGE_FROM { reserved } else { 0 };
        reservation.commit(at_once).then_some(reservation)
    }

    #[inline(always)]
    pub(in crate::raw) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub(in crate::raw) fn reserved(&self) -> usize {
        self.reserved
    }

    /// Makes the first `bytes` usable. False if they pass the reservation or the system refuses.
    #[must_use]
    pub(in crate::raw) fn commit(&mut self, bytes: usize) -> bool {
        if bytes <= self.committed {
            return true;
        }
        if bytes > self.reserved {
            return false;
        }
        // The system gives a huge page only where all of it is committed.
        let to_boundary =
            if bytes > HUGE_FROM { (self.start().addr() + bytes).wrapping_neg() % HUGE_PAGE } else { 0 };
        let end = (bytes + to_boundary).next_multiple_of(GRAIN).min(self.reserved);
        // SAFETY: `committed..end` is aligned, inside the reservation and not yet in use.
        let granted = unsafe { system::commit(self.start().add(self.committed), end - self.committed) };
        if granted {
            self.committed = end;
        }
        granted
    }

    /// Gives the memory behind `range` back to the system. It stays usable, but its contents are lost.
    pub(in crate::raw) fn discard(&mut self, range: Range<usize>) {
        let (start, end) =
            (range.start.next_multiple_of(GRAIN), range.end.min(self.committed) / GRAIN * GRAIN);
        if start < end {
            // SAFETY: the range is aligned and committed, and its owner has given up the contents.
            unsafe { system::discard(self.start().add(start), end - start) }
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: this is the range that `system::reserve` gave, and its owner is going away.
        unsafe { system::release(self.start(), self.reserved) }
    }
}

/// What to reserve once `bytes` have been refused: half of the first halving that the system would grant, so that
/// the rest of the process has room too.
pub(crate) fn share_of(bytes: usize) -> usize {
    let mut halves = std::iter::successors(Some(bytes / 2), |&bytes| (bytes > GRAIN).then_some(bytes / 2));
    halves.find(|&bytes| Reservation::new(bytes).is_some()).unwrap_or(bytes) / 2
}

/// Starts to bring the bytes at any address into the cache, on processors where Rust can ask for that.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes no register, flag or memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
