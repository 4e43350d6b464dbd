//! A packed heap's address space: bytes that grow in place. All of the packed heap's `unsafe` is here.

use super::Geometry;
use crate::memory::Reservation;
use std::marker::PhantomData;

/// Bytes in a window, enough for a pair of the widest geometry.
const WINDOW: usize = 24;
/// The size of an address space that a 16-bit word spans.
const SMALL: usize = 1 << 16;

/// The bytes from some address on. Constant offsets into it need no check.
pub(super) type Window = [u8; WINDOW];

#[derive(Debug)]
pub(super) struct Space<G> {
    /// At least `len + WINDOW` bytes are committed.
    memory: Reservation,
    /// At least `SMALL`.
    len: usize,
    geometry: PhantomData<G>,
}

impl<G: Geometry> Space<G> {
    /// `len` zeros that can grow to `capacity`; both are raised to 64K.
    pub(super) fn new(len: usize, capacity: usize) -> Option<Self> {
        let memory = Reservation::new(capacity.max(SMALL).checked_add(WINDOW)?)?;
        let mut space = Self { memory, len: 0, geometry: PhantomData };
        space.grow(len.max(SMALL)).then_some(space)
    }

    #[must_use]
    pub(super) fn grow(&mut self, len: usize) -> bool {
        let granted = self.memory.commit(len.saturating_add(WINDOW));
        if granted {
            self.len = self.len.max(len);
        }
        granted
    }

    #[inline(always)]
    pub(super) fn bytes(&self) -> &[u8] {
        // SAFETY: `len` bytes are committed, and committed bytes are initialised.
        unsafe { std::slice::from_raw_parts(self.memory.start(), self.len) }
    }

    #[inline(always)]
    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`, and the space is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.memory.start(), self.len) }
    }

    /// An address below `len`. A 16-bit one wraps, as on a Z80, and so needs no test.
    #[inline(always)]
    fn checked(&self, address: usize) -> usize {
        if G::WORD == 2 {
            return address % SMALL;
        }
        if address >= self.len {
            outside();
        }
        address
    }

    #[inline(always)]
    pub(super) fn window(&self, address: usize) -> &Window {
        // SAFETY: the address is below `len`, and `WINDOW` bytes beyond `len` are committed.
        unsafe { &*self.memory.start().add(self.checked(address)).cast() }
    }

    #[inline(always)]
    pub(super) fn window_mut(&mut self, address: usize) -> &mut Window {
        // SAFETY: as in `window`, and the space is borrowed exclusively.
        unsafe { &mut *self.memory.start().add(self.checked(address)).cast() }
    }

    #[inline(always)]
    pub(super) fn word(&self, address: usize) -> usize {
        load::<G>(self.window(address), 0) as usize
    }

    #[inline(always)]
    pub(super) fn set_word(&mut self, address: usize, word: usize) {
        store::<G>(self.window_mut(address), 0, word as u64);
    }
}

impl<G: Geometry> Clone for Space<G> {
    fn clone(&self) -> Self {
        let mut copy =
            Self::new(self.len, self.memory.reserved() - WINDOW).expect("no memory to copy the heap");
        copy.bytes_mut().copy_from_slice(self.bytes());
        copy
    }
}

#[cold]
#[inline(never)]
fn outside() -> ! {
    panic!("a value points outside the heap's address space: it is forged, or has the wrong tag")
}

#[inline(always)]
pub(super) fn load<G: Geometry>(bytes: &[u8], at: usize) -> u64 {
    let mut word = [0; 8];
    word[..G::WORD].copy_from_slice(&bytes[at..at + G::WORD]);
    u64::from_le_bytes(word)
}

#[inline(always)]
pub(super) fn store<G: Geometry>(bytes: &mut [u8], at: usize, word: u64) {
    bytes[at..at + G::WORD].copy_from_slice(&word.to_le_bytes()[..G::WORD]);
}
