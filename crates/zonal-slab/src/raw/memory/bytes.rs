//! Bytes that grow without moving, with accesses that are cheaper than a slice's.

use super::Reservation;

/// Bytes in a window, enough for a pair of the widest packed heap.
const WINDOW: usize = 24;
/// The addresses that a `u16` spans.
const LEAST: usize = 1 << 16;

/// The bytes from some address on. One check of the address covers every constant offset into it.
pub(crate) type Window = [u8; WINDOW];

/// At least 64K of bytes, which start as zeros.
#[derive(Debug)]
pub(crate) struct GrowingBytes {
    /// At least `len + WINDOW` bytes are committed, and none is ever discarded.
    memory: Reservation,
    /// At least `LEAST`.
    len: usize,
}

impl GrowingBytes {
    /// `len` zeros that can grow to `capacity`; both are raised to 64K.
    pub(crate) fn new(len: usize, capacity: usize) -> Option<Self> {
        let memory = Reservation::new(capacity.max(LEAST).checked_add(WINDOW)?)?;
        let mut bytes = Self { memory, len: 0 };
        bytes.grow(len.max(LEAST)).then_some(bytes)
    }

    /// False if `len` passes the capacity, or the system refuses.
    #[must_use]
    pub(crate) fn grow(&mut self, len: usize) -> bool {
        let granted = self.memory.commit(len.saturating_add(WINDOW));
        if granted {
            self.len = self.len.max(len);
        }
        granted
    }

    #[inline(always)]
    pub(crate) fn all(&self) -> &[u8] {
        // SAFETY: `len` bytes are committed, and committed bytes are initialized.
        unsafe { std::slice::from_raw_parts(self.memory.start(), self.len) }
    }

    #[inline(always)]
    pub(crate) fn all_mut(&mut self) -> &mut [u8] {
        // SAFETY: `len` bytes are committed and initialized, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.memory.start(), self.len) }
    }

    /// Panics if the address is past the end. With `wraps` it is cut to 16 bits instead, which needs no test.
    #[inline(always)]
    pub(crate) fn window(&self, address: usize, wraps: bool) -> &Window {
        // SAFETY: `inside` is below `len`, and `WINDOW` bytes beyond `len` are committed.
        unsafe { &*self.memory.start().add(self.inside(address, wraps)).cast() }
    }

    /// Like [`window`](Self::window), for writing.
    #[inline(always)]
    pub(crate) fn window_mut(&mut self, address: usize, wraps: bool) -> &mut Window {
        // SAFETY: `inside` is below `len`, `WINDOW` more bytes are committed, and `self` is borrowed exclusively.
        unsafe { &mut *self.memory.start().add(self.inside(address, wraps)).cast() }
    }

    /// An address below `len`.
    #[inline(always)]
    fn inside(&self, address: usize, wraps: bool) -> usize {
        if wraps {
            return address % LEAST;
        }
        if address >= self.len {
            outside();
        }
        address
    }
}

impl Clone for GrowingBytes {
    fn clone(&self) -> Self {
        let mut copy =
            Self::new(self.len, self.memory.reserved() - WINDOW).expect("no memory to copy the heap");
        copy.all_mut().copy_from_slice(self.all());
        copy
    }
}

#[cold]
#[inline(never)]
fn outside() -> ! {
    panic!("a value points outside the heap's address space: it is forged, or has the wrong tag")
}
