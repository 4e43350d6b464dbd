//! Running out of memory ends the command at once, with a message and the status 1.
//!
//! The libraries return an error where they can, but std's collections abort. Nothing here needs unwinding: a file is
//! replaced only by a save's last step.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::{panic, process};

/// The usual size of a main thread's stack on Unix.
const STACK: usize = 8 << 20;

/// The system's allocator, except that it never returns a failure.
struct EndOnFailure;

#[global_allocator]
static ALLOCATOR: EndOnFailure = EndOnFailure;

// SAFETY: each call passes its arguments to `System` and returns that one's block, and `end` does not unwind.
unsafe impl GlobalAlloc for EndOnFailure {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout is not empty.
        or_end(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout is not empty.
        or_end(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: `System` made the block with this layout, and the caller's size is a valid one.
        or_end(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `System` made the block with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

fn or_end(block: *mut u8) -> *mut u8 {
    if block.is_null() { end() } else { block }
}

/// Allocates nothing.
#[cold]
fn end() -> ! {
    let _ = io::stderr().write_all(b"error: out of memory\n");
    process::exit(1)
}

/// Runs `command` so that it ends in the same way if there is no memory for a stack.
pub fn guarding_stacks<R>(command: impl FnOnce() -> R) -> R {
    // Starting a thread and adding a stack for deep data both panic when the system refuses the mapping.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| match io::Error::last_os_error().kind() {
        io::ErrorKind::OutOfMemory => end(),
        _ => report(panic),
    }));
    // The main thread's own stack is mapped as it grows, and a refusal then is a crash. This one is mapped now.
    stacker::grow(STACK, command)
}
