//! Recursion that cannot overflow the stack, however deep a document is.

/// Runs `walk` one level down, on a new piece of stack if this one is nearly used up.
///
/// What `walk` captures goes through memory, so it is fastest with a `&Value` that it looks at anew.
#[inline(always)]
pub(crate) fn deeper<R>(depth: usize, walk: impl FnOnce(usize) -> R) -> R {
    if depth % 16 == 15 { with_room(|| walk(depth + 1)) } else { walk(depth + 1) }
}

/// Enough for 16 levels of unoptimized code, serde's derived code included. AddressSanitizer's frames are many times
/// as large.
const ROOM: usize = if cfg!(zonal_asan) { 1 << 20 } else { 256 << 10 };

#[cold]
#[inline(never)]
fn with_room<R>(walk: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(ROOM, 4 << 20, walk)
}
