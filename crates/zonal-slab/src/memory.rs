//! Every call that asks the operating system for memory.
//!
//! A heap reserves its whole address range once, so that nothing moves as it grows, and commits a prefix.

use std::ops::Range;
use std::ptr::NonNull;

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

/// A range of addresses whose first `committed` bytes can be read and written, and start as zeros.
#[derive(Debug)]
pub(crate) struct Reservation {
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
    pub(crate) fn new(bytes: usize) -> Option<Self> {
        let reserved = bytes.max(1).checked_next_multiple_of(GRAIN)?;
        isize::try_from(reserved).ok()?;
        let start = system::reserve(reserved)?;
        #[cfg(target_os = "linux")]
        if reserved > HUGE_FROM {
            // SAFETY: the range is inside the reservation.
            unsafe { system::prefer_huge_pages(start.as_ptr().add(HUGE_FROM), reserved - HUGE_FROM) };
        }
        Some(Self { start, reserved, committed: 0 })
    }

    #[inline(always)]
    pub(crate) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub(crate) fn reserved(&self) -> usize {
        self.reserved
    }

    /// Makes the first `bytes` usable. False if they pass the reservation or the system refuses.
    #[must_use]
    pub(crate) fn commit(&mut self, bytes: usize) -> bool {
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
    pub(crate) fn discard(&mut self, range: Range<usize>) {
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

#[cfg(any(target_os = "linux", target_os = "macos"))]
mod system {
    use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};
    use std::ptr::{self, NonNull};

    pub(super) fn reserve(bytes: usize) -> Option<NonNull<u8>> {
        // SAFETY: a new mapping at an address of the system's choosing disturbs nothing.
        let start =
            unsafe { mm::mmap_anonymous(ptr::null_mut(), bytes, ProtFlags::empty(), MapFlags::PRIVATE) };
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
        // SAFETY: as above. There, advice frees nothing at once, so fresh pages are mapped over the old.
        let _ = unsafe {
            let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::FIXED);
            mm::mmap_anonymous(start.cast(), bytes, access, flags)
        };
    }

    #[cfg(target_os = "linux")]
    pub(super) unsafe fn prefer_huge_pages(start: *mut u8, bytes: usize) {
        // SAFETY: the caller owns the range, and this advice changes no contents. It may be refused.
        let _ = unsafe { mm::madvise(start.cast(), bytes, mm::Advice::LinuxHugepage) };
    }

    pub(super) unsafe fn release(start: *mut u8, bytes: usize) {
        // SAFETY: the caller owns the range and is done with it. Failure would only leak it.
        let _ = unsafe { mm::munmap(start.cast(), bytes) };
    }
}

#[cfg(windows)]
mod system {
    use std::ptr::{self, NonNull};
    use windows_sys::Win32::System::Memory::{
        DiscardVirtualMemory, MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_NOACCESS, PAGE_READWRITE,
        VirtualAlloc, VirtualFree,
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
}

/// Takes the whole range from the global allocator at once.
#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
mod system {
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
}
