//! What a heap reports when it has no room, or is damaged.

use std::fmt;

/// Why a heap had no room. The heap is intact and usable afterwards.
///
/// ```
/// use zonal_slab::AllocError;
/// use zonal_slab::packed::{Config, Heap, Narrow};
///
/// let mut heap = Heap::<Narrow>::new(Config { size: Some(1024), ..Config::default() })?;
/// assert!(matches!(heap.string(&[0; 2000], ()), Err(AllocError::Full { .. })));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllocError {
    /// Too few pages are free.
    Full {
        /// The size asked for, in bytes.
        requested: usize,
    },
    /// Enough pages are free, but they are not consecutive.
    Fragmented {
        /// The size asked for, in bytes.
        requested: usize,
        /// Bytes in free pages.
        free: usize,
        /// Bytes in the longest run of free pages.
        longest_run: usize,
    },
}

impl fmt::Display for AllocError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full { requested } => write!(f, "the heap is full: no room for {requested} bytes"),
            Self::Fragmented { requested, free, longest_run } => write!(
                f,
                "the heap is fragmented: {requested} bytes are needed in one piece and {free} are free, \
                 but the longest run of free pages holds {longest_run}"
            ),
        }
    }
}

impl std::error::Error for AllocError {}

/// The first thing found wrong with a heap.
///
/// ```
/// use zonal_slab::packed::{Heap, Narrow};
///
/// let corruption = Heap::<Narrow>::open(&[0xff; 4096], 256).err().unwrap();
/// assert!(!corruption.problem.is_empty());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Corruption {
    /// The address of the object, page or table entry at fault; in a slab zone, from the start of the heap.
    pub address: usize,
    /// What is wrong with it.
    pub problem: &'static str,
}

impl fmt::Display for Corruption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the heap is damaged at address {:#06x}: {}", self.address, self.problem)
    }
}

impl std::error::Error for Corruption {}

pub(crate) fn require(holds: bool, address: usize, problem: &'static str) -> Result<(), Corruption> {
    if holds { Ok(()) } else { Err(Corruption { address, problem }) }
}
