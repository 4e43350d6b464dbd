//! Code that works on one value at a time waits for memory at each, if they are not in the processor's cache. Touching
//! a few of them together first lets those waits overlap.

const CACHE_LINE: usize = 64;

/// The processor fetches the rest of a longer value ahead by itself.
const MOST_BYTES: usize = 2048;

#[inline]
pub(crate) fn touch<'a>(values: impl Iterator<Item = &'a [u8]>) {
    let lines = values.flat_map(|value| value[..value.len().min(MOST_BYTES)].iter().step_by(CACHE_LINE));
    std::hint::black_box(lines.fold(0, |all, byte| all | byte));
}
