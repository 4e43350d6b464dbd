//! Running out of memory while parsing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use zonal::PlaceError;
use zonal_writ::{Document, ErrorKind, Syntax};

use crate::EVERY_FORM;

thread_local! {
    /// How many more allocations of this thread succeed. It goes on counting down as they fail.
    static LEFT: Cell<isize> = const { Cell::new(isize::MAX) };
}

struct Rationed;

#[global_allocator]
static ALLOCATOR: Rationed = Rationed;

// SAFETY: every block comes from the system's allocator, and goes back to it.
unsafe impl GlobalAlloc for Rationed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout is not empty.
        if LEFT.replace(LEFT.get() - 1) > 0 { unsafe { System.alloc(layout) } } else { std::ptr::null_mut() }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got the block from the system, with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn parsing_ends_with_an_error_at_the_first_allocation_that_fails() {
    let keys = |count: usize| (0..count).map(|key| format!(r#""key {key}":"a\nb","#)).collect::<String>();
    let json = format!(
        r#"[{{{}"key 3":0}},{{{}"":0}},[[1,2],[3,4],5],{}1e999{},"\t{}"]"#,
        keys(40),
        keys(4200),
        "[".repeat(300),
        "]".repeat(300),
        "x".repeat(2000),
    );
    let utf16: Vec<u8> = "\u{feff}[\"é\"]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let lines = "{\"a\":\"more than a word\"}\n".repeat(2000);
    for (bytes, syntax) in [
        (json.as_bytes(), Syntax::Json),
        (&utf16, Syntax::Json),
        (lines.as_bytes(), Syntax::JsonLines),
        (EVERY_FORM.as_bytes(), Syntax::Writ),
    ] {
        let whole = Document::parse(bytes, syntax).unwrap();
        for allowed in 0.. {
            LEFT.set(allowed);
            let outcome = Document::parse(bytes, syntax);
            let refused = -LEFT.replace(isize::MAX);
            let Err(error) = outcome.inspect(|doc| assert!(*doc == whole && allowed > 2)) else { break };
            assert_eq!(error.kind(), ErrorKind::Zone(zonal::ErrorKind::Place(PlaceError::OutOfMemory)));
            assert!(error.in_file("a.json").to_string().contains("memory"));
            // An arena may ask again for a smaller segment before it gives up.
            assert!((1..40).contains(&refused), "{refused} refused after {allowed}");
        }
    }
}
