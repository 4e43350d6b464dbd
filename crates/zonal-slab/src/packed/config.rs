//! A packed heap's settings, and the checks that they describe a heap which its geometry can hold.

use super::Geometry;
use crate::raw::ROOMY;
use std::fmt;

/// The most that a heap takes unless it is told a size.
const DEFAULT_SIZE: u64 = 4 << 30;

/// How to lay out and run a packed heap. Name the fields that matter, then `..Config::default()`.
///
/// ```
/// use zonal_slab::packed::{Config, Heap, Narrow};
///
/// let heap = Heap::<Narrow>::new(Config { size: Some(16 << 10), ..Config::default() })?;
/// assert_eq!(heap.census().heap_bytes, 16 << 10);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// Where the bookkeeping starts, rounded up to a page and never page 0. The heap's pages follow it, and
    /// the addresses below it are for constants.
    pub base: usize,
    /// The most bytes of pages that heap and stack may share, rounded down to whole pages. By default the rest
    /// of the address space, up to 4 GiB, or under a cap such as `ulimit -v` a quarter to a half of the addresses that
    /// are left. Memory is taken from the system only as it is needed.
    pub size: Option<usize>,
    /// The slot sizes after the binding's, rising, up to half a page. By default
    /// [`Geometry::DEFAULT_CLASSES`].
    pub classes: Option<Vec<usize>>,
    /// The fewest bytes of fresh pages to use between collections, while `size` allows; 4 MiB by default. A
    /// heap with more than this alive may double between collections.
    pub headroom: usize,
    /// Also collect once `1 / pace` of the pages that were free after the last collection are taken. With a value
    /// above the default of 1, a nearly full heap collects that many times as often, and its survivors pin fewer
    /// pages.
    pub pace: usize,
    /// With `Some(n)`, also collect before every `n`th allocation. `Some(1)` finds a missing root, or the exact
    /// peak.
    pub collect_every: Option<usize>,
    /// Take a census after each collection, and keep the fullest for [`Heap::peak`](super::Heap::peak).
    pub track_peak: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            base: 0,
            size: None,
            classes: None,
            headroom: 4 << 20,
            pace: 1,
            collect_every: None,
            track_peak: false,
        }
    }
}

impl Config {
    /// The base's address and the heap's pages.
    pub(super) fn extent<G: Geometry>(&self) -> Result<(usize, std::ops::Range<usize>), ConfigError> {
        let base_page = self.base.div_ceil(G::PAGE).max(1);
        let first = base_page + G::BOOKKEEPING / G::PAGE;
        let room = G::PAGES.saturating_sub(first);
        let default = room.min((DEFAULT_SIZE / G::PAGE as u64) as usize).min(ROOMY / G::PAGE);
        match self.size.map_or(default, |size| size / G::PAGE) {
            pages if room == 0 || pages > room => Err(ConfigError::TooLarge { most: room * G::PAGE }),
            0 => Err(ConfigError::TooSmall { least: G::PAGE }),
            pages => Ok((base_page * G::PAGE, first..first + pages)),
        }
    }
}

/// Checks the slot sizes that follow the binding's.
pub(super) fn check_classes<G: Geometry>(sizes: &[usize]) -> Result<(), ConfigError> {
    let (most, least_size, most_size) = (G::MAX_CLASSES - 2, G::CELL + 1, G::PAGE / 2);
    let in_range = sizes.iter().all(|size| (least_size..=most_size).contains(size));
    if sizes.len() <= most && in_range && sizes.is_sorted_by(|a, b| a < b) {
        Ok(())
    } else {
        Err(ConfigError::Classes { most, least_size, most_size })
    }
}

/// Why a heap could not be made.
///
/// ```
/// use zonal_slab::packed::{Config, ConfigError, Heap, Narrow};
///
/// let refused = Heap::<Narrow>::new(Config { size: Some(1 << 20), ..Config::default() });
/// assert!(matches!(refused, Err(ConfigError::TooLarge { .. })));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConfigError {
    /// The size is less than a page.
    TooSmall {
        /// The least size, in bytes.
        least: usize,
    },
    /// The heap does not fit in the address space above its base.
    TooLarge {
        /// The greatest size that fits, in bytes.
        most: usize,
    },
    /// The size classes are too many, out of order or out of range.
    Classes {
        /// How many there may be.
        most: usize,
        /// The least slot size.
        least_size: usize,
        /// The greatest slot size.
        most_size: usize,
    },
    /// The system would not reserve the address space.
    NoAddressSpace {
        /// What was asked for.
        bytes: usize,
    },
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooSmall { least } => write!(f, "the heap is too small: it needs at least {least} bytes"),
            Self::TooLarge { most } => write!(f, "the heap does not fit: there is room for {most} bytes"),
            Self::Classes { most, least_size, most_size } => {
                write!(f, "size classes must be at most {most} rising sizes from {least_size} to {most_size}")
            }
            Self::NoAddressSpace { bytes } => {
                write!(f, "the system would not reserve {bytes} bytes of addresses: ask for a smaller heap")
            }
        }
    }
}

impl std::error::Error for ConfigError {}
