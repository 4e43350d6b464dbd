//! The heap itself, and its bookkeeping.
//!
//! The bytes of the address space are the whole truth. The other fields are settings, statistics, and copies
//! that [`Heap::open`] works out again.

use super::config::check_classes;
use super::layout::{PAIR_CLASS, RUN_HEAD};
use super::space::Space;
use super::{Config, ConfigError, Geometry};
use crate::raw::{Classes, Finder, Pool, share_of};
use crate::{Census, Collections};
use std::ops::Range;

/// A garbage-collected heap of tagged values. Objects never move.
///
/// A call that takes `roots` may collect. It keeps its own arguments alive; every other value that the runtime
/// will use again must be reachable from `roots`.
///
/// ```
/// use zonal_slab::packed::{Config, Heap, Narrow, Value};
///
/// let mut heap = Heap::<Narrow>::new(Config::default())?;
/// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
/// let kept = heap.cons(one, two, ())?;
/// let lost = heap.cons(two, one, [kept])?;
/// heap.collect([kept]);
/// assert_eq!(heap.cdr(kept), two);
/// assert!(!heap.is_valid(lost));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Heap<G: Geometry> {
    pub(super) space: Space<G>,
    /// The address of the bookkeeping.
    pub(super) base: usize,
    /// The fast paths take a slot only if its address is above this: 0, or the most under `collect_every`.
    pub(super) gate: usize,
    pub(super) classes: Classes,
    pub(super) finder: Finder,
    pub(super) used_pages: usize,
    /// A collection is due when `used_pages` would pass this.
    pub(super) budget: usize,
    pub(super) allocations_since_collection: usize,
    /// Whether the runtime has just called `collect` itself.
    pub(super) expects_retry: bool,
    pub(super) config: Config,
    pub(super) collections: Collections,
    pub(super) peak: Option<Census>,
}

impl<G: Geometry> Heap<G> {
    /// An empty heap.
    ///
    /// [`Heap`] has an example.
    ///
    /// # Errors
    ///
    /// If the settings describe a heap that the geometry cannot hold, or the system refuses the addresses.
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        let (base, mut pages) = config.extent::<G>()?;
        let sizes = config.classes.as_deref().unwrap_or(G::DEFAULT_CLASSES);
        check_classes::<G>(sizes)?;
        let classes = Self::classes_with(sizes);
        let bytes = pages.end * G::PAGE;
        let mut space = Space::new(pages.start * G::PAGE, bytes);
        if space.is_none() && config.size.is_none() {
            pages.end = (share_of(bytes) / G::PAGE).max(pages.start + 1);
            space = Space::new(pages.start * G::PAGE, pages.end * G::PAGE);
        }
        let space = space.ok_or(ConfigError::NoAddressSpace { bytes })?;
        let mut heap = Self::over(space, base, classes, config);
        heap.set_field(G::FIRST_PAGE, pages.start);
        heap.set_field(G::CEILING_PAGE, pages.end);
        heap.set_field(G::END_PAGE, pages.end);
        heap.set_field(G::CONSTANTS, base);
        for class in heap.classes.all() {
            heap.space.set_word(heap.chain(class) + G::WORD, heap.classes.size(class));
        }
        heap.pool_mut().add(pages);
        heap.set_budget(0);
        Ok(heap)
    }

    pub(super) fn over(space: Space<G>, base: usize, classes: Classes, config: Config) -> Self {
        Self {
            space,
            base,
            gate: if config.collect_every.is_some() { usize::MAX } else { 0 },
            classes,
            finder: Finder::default(),
            used_pages: 0,
            budget: 0,
            allocations_since_collection: 0,
            expects_retry: false,
            config,
            collections: Collections::default(),
            peak: None,
        }
    }

    pub(super) fn classes_with(sizes: &[usize]) -> Classes {
        Classes::new(&[G::PAIR_SIZE], &[&[G::CELL], sizes].concat()).expect("no memory for the size classes")
    }

    /// The address space from address 0, bookkeeping included: what [`open`](Self::open) reads.
    ///
    /// [`open`](Self::open) has an example.
    pub fn memory(&self) -> &[u8] {
        self.space.bytes()
    }

    /// The address of the bookkeeping.
    pub fn base(&self) -> usize {
        self.base
    }

    /// The collections so far.
    pub fn collections(&self) -> Collections {
        self.collections
    }

    /// The bytes at the top of the heap that are lent to the stack.
    #[inline]
    pub fn stack_bytes(&self) -> usize {
        (self.field(G::END_PAGE) - self.field(G::CEILING_PAGE)) * G::PAGE
    }

    #[inline(always)]
    pub(super) fn field(&self, offset: usize) -> usize {
        self.space.word(self.base + offset)
    }

    pub(super) fn set_field(&mut self, offset: usize, word: usize) {
        self.space.set_word(self.base + offset, word);
    }

    /// The address of the word that starts a class's chain of free slots.
    #[inline(always)]
    pub(super) fn chain(&self, class: u8) -> usize {
        self.base + G::CLASS_TABLE + usize::from(class - 1) * G::CLASS_RECORD
    }

    /// The pages that objects may take.
    pub(super) fn pages(&self) -> Range<usize> {
        self.field(G::FIRST_PAGE)..self.field(G::CEILING_PAGE)
    }

    /// Those of `pages` that have memory behind them. The rest are free.
    pub(super) fn backed_pages(&self) -> Range<usize> {
        let pages = self.pages();
        pages.start..pages.end.min(self.memory().len() / G::PAGE)
    }

    pub(super) fn pool(&self) -> Pool<&[u8]> {
        Self::pool_in(&self.space, self.base)
    }

    pub(super) fn pool_in(space: &Space<G>, base: usize) -> Pool<&[u8]> {
        let tables = &space.bytes()[base..];
        Pool { free: &tables[G::FREE_BITMAP..][..G::PAGES / 8], kinds: &tables[G::PAGE_TABLE..][..G::PAGES] }
    }

    pub(super) fn pool_mut(&mut self) -> Pool<&mut [u8]> {
        let (header, table) = self.space.bytes_mut()[self.base..].split_at_mut(G::PAGE_TABLE);
        Pool { free: &mut header[G::FREE_BITMAP..][..G::PAGES / 8], kinds: &mut table[..G::PAGES] }
    }

    /// The page table's entry for a page.
    #[inline(always)]
    pub(super) fn kind(&self, page: usize) -> u8 {
        self.space.window(self.base + G::PAGE_TABLE + page % G::PAGES)[0]
    }

    #[inline(always)]
    pub(super) fn kind_mut(&mut self, page: usize) -> &mut u8 {
        &mut self.space.window_mut(self.base + G::PAGE_TABLE + page % G::PAGES)[0]
    }

    /// The size of the slots of `page`, which is of `kind`: a run is one slot.
    #[inline]
    pub(super) fn slot_size(&self, page: usize, kind: u8) -> usize {
        if kind == RUN_HEAD { self.pool().run_length(page) * G::PAGE } else { self.classes.size(kind) }
    }

    /// The addresses of the slots that start in `page`, which is of `kind`.
    pub(super) fn slots(&self, page: usize, kind: u8) -> impl Iterator<Item = usize> + use<G> {
        let size = if kind == RUN_HEAD { G::PAGE } else { self.classes.size(kind) };
        (0..G::PAGE / size).map(move |slot| page * G::PAGE + slot * size)
    }

    /// Where the slots of a page of `kind` keep their flags.
    #[inline(always)]
    pub(super) fn flags_offset(kind: u8) -> usize {
        if kind == PAIR_CLASS { G::PAIR_FLAGS } else { G::FLAGS }
    }
}
