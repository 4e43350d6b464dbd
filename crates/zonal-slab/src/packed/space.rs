//! A packed heap's address space, read and written in the words of its geometry.

use std::marker::PhantomData;

use super::Geometry;
use crate::raw::{GrowingBytes, Window};

#[derive(Clone, Debug)]
pub(super) struct Space<G> {
    bytes: GrowingBytes,
    geometry: PhantomData<G>,
}

impl<G: Geometry> Space<G> {
    /// A 16-bit address wraps, as on a Z80. A wider one that lies outside the space panics.
    const WRAPS: bool = G::WORD == 2;

    /// `len` zeros that can grow to `capacity`; both are raised to 64K.
    pub(super) fn new(len: usize, capacity: usize) -> Option<Self> {
        Some(Self { bytes: GrowingBytes::new(len, capacity)?, geometry: PhantomData })
    }

    #[must_use]
    pub(super) fn grow(&mut self, len: usize) -> bool {
        self.bytes.grow(len)
    }

    #[inline(always)]
    pub(super) fn bytes(&self) -> &[u8] {
        self.bytes.all()
    }

    #[inline(always)]
    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes.all_mut()
    }

    #[inline(always)]
    pub(super) fn window(&self, address: usize) -> &Window {
        self.bytes.window(address, Self::WRAPS)
    }

    #[inline(always)]
    pub(super) fn window_mut(&mut self, address: usize) -> &mut Window {
        self.bytes.window_mut(address, Self::WRAPS)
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
