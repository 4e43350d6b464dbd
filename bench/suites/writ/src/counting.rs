//! mimalloc, which can count the bytes that a value holds.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};

use mimalloc::MiMalloc;

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

static COUNTING: AtomicBool = AtomicBool::new(false);
static HELD: AtomicIsize = AtomicIsize::new(0);

#[inline(always)]
fn count(bytes: isize) {
    if COUNTING.load(Relaxed) {
        HELD.fetch_add(bytes, Relaxed);
    }
}

// SAFETY: every call is passed on as it is.
#[expect(unsafe_op_in_unsafe_fn, reason = "stated once, above")]
unsafe impl GlobalAlloc for Counting {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        MiMalloc.alloc(layout)
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        MiMalloc.alloc_zeroed(layout)
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        MiMalloc.realloc(block, layout, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        MiMalloc.dealloc(block, layout);
    }
}

/// The bytes that are still allocated when `make` returns, spare room included.
pub fn held<T>(make: impl FnOnce() -> T) -> f64 {
    HELD.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    let _value = make();
    COUNTING.store(false, Relaxed);
    HELD.load(Relaxed) as f64
}
