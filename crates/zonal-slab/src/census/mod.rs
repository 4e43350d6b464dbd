//! Where a heap's space goes, to the byte.

mod map;
mod table;

use crate::Collections;
use crate::raw::{Classes, NO_OBJECTS, RUN_HEAD};
use std::ops::AddAssign;

/// An account of every byte in a heap's pages.
///
/// `used.total() + free_bytes + stack_bytes == heap_bytes`, exactly. A slab zone is counted as a
/// collection would leave it. In a packed heap, garbage counts as live until it is collected.
/// `Display` prints it as a table,
/// and [`svg`](Self::svg) draws it.
///
/// ```
/// use zonal_slab::packed::{Config, Heap, Narrow};
///
/// let mut heap = Heap::<Narrow>::new(Config::default())?;
/// heap.string(b"seventeen letters", ())?;
/// let census = heap.census();
/// assert_eq!(census.used.total() + census.free_bytes + census.stack_bytes, census.heap_bytes);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// See [Where the space goes](crate::manual::slab#where-the-space-goes) in the manual.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// Bytes in a page.
    pub page_size: usize,
    /// Bytes in all the heap's pages.
    pub heap_bytes: usize,
    /// The pages that hold objects, all classes together.
    pub used: Usage,
    /// Bytes in free pages.
    pub free_bytes: usize,
    /// Bytes in the longest run of free pages.
    pub longest_free_run: usize,
    /// Bytes in pages lent to a runtime's stack.
    pub stack_bytes: usize,
    /// Bytes of tables that describe the pages; not part of `heap_bytes`.
    pub bookkeeping_bytes: usize,
    /// Each size class that holds a page, and then the *runs*: consecutive pages that hold one large object each.
    pub classes: Vec<ClassCensus>,
    /// Every page, lowest first.
    pub pages: Vec<PageCensus>,
    /// The collections so far.
    pub collections: Collections,
}

/// How the bytes of some pages that hold objects are used.
///
/// ```
/// use zonal_slab::packed::{Config, Heap, Narrow};
///
/// let mut heap = Heap::<Narrow>::new(Config::default())?;
/// heap.string(b"alone in its page", ())?;
/// let used = heap.census().used;
/// assert!(used.total() == 256 && used.free_slots > used.live);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// What the objects themselves need.
    pub live: usize,
    /// Lost by rounding objects up to a slot or to whole pages.
    pub rounding: usize,
    /// Lost at the ends of pages, where no whole slot fits.
    pub tails: usize,
    /// Free slots, which only their own class can use while an object pins their page.
    pub free_slots: usize,
}

impl Usage {
    /// The size of the pages.
    ///
    /// ```
    /// use zonal_slab::{Collected, Vec, Zone};
    ///
    /// let used = Zone::<Vec<u64>>::new(zonal::Empty).census().used;
    /// assert_eq!((used.live, used.total()), (4, 16 << 10));
    /// ```
    pub fn total(&self) -> usize {
        self.live + self.rounding + self.tails + self.free_slots
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.live += other.live;
        self.rounding += other.rounding;
        self.tails += other.tails;
        self.free_slots += other.free_slots;
    }
}

/// The pages of one size class, or all the runs.
///
/// ```
/// use zonal_slab::packed::{Config, Heap, Narrow, Value};
///
/// let mut heap = Heap::<Narrow>::new(Config::default())?;
/// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
/// heap.cons(one, two, ())?;
/// let pairs = &heap.census().classes[0];
/// assert_eq!((pairs.name, pairs.objects), ("pairs", 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassCensus {
    /// What the class is for: `"pairs"`, `"bindings"`, `"objects"` or `"runs"`.
    pub name: &'static str,
    /// Bytes in a slot; `None` for runs.
    pub slot_size: Option<usize>,
    /// How many pages it holds.
    pub pages: usize,
    /// How many objects are in them.
    pub objects: usize,
    /// How the pages are spent.
    pub usage: Usage,
}

impl ClassCensus {
    fn label(&self) -> String {
        self.slot_size.map_or_else(|| self.name.to_owned(), |size| format!("{} of {size} B", self.name))
    }
}

/// One page.
///
/// ```
/// use zonal_slab::packed::{Config, Heap, Narrow};
///
/// let mut heap = Heap::<Narrow>::new(Config::default())?;
/// heap.string(b"text", ())?;
/// assert_eq!(heap.census().pages.iter().filter(|page| page.usage.live > 0).count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageCensus {
    /// What the page is used for.
    pub owner: PageUse,
    /// How it is spent; all zeros unless it holds objects.
    pub usage: Usage,
}

/// What a page is used for.
///
/// ```
/// use zonal_slab::PageUse;
/// use zonal_slab::packed::{Config, Heap, Narrow};
///
/// let mut heap = Heap::<Narrow>::new(Config::default())?;
/// heap.set_stack(256, ())?;
/// assert_eq!(heap.census().pages.last().unwrap().owner, PageUse::Stack);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageUse {
    /// Nothing: it is in the pool of free pages.
    Free,
    /// A runtime's stack.
    Stack,
    /// The class at this index of [`Census::classes`].
    Class(usize),
}

/// What a heap must tell the census about itself.
pub(crate) struct Survey<'a> {
    pub(crate) page_size: usize,
    /// The page table's entries for the heap's pages, without those lent to a stack.
    pub(crate) kinds: &'a [u8],
    pub(crate) stack_pages: usize,
    pub(crate) classes: &'a Classes,
    /// Names of the first classes; the rest are "objects".
    pub(crate) names: &'a [&'static str],
    pub(crate) bookkeeping_bytes: usize,
    pub(crate) collections: Collections,
}

/// The objects that start in one page.
#[derive(Clone, Copy, Default)]
pub(crate) struct Occupancy {
    pub(crate) objects: usize,
    /// Their sizes before rounding.
    pub(crate) bytes: usize,
}

impl Survey<'_> {
    /// Counts the heap. `occupancy` is asked about each slab page and run head, by its index in `kinds`.
    pub(crate) fn count(&self, mut occupancy: impl FnMut(usize) -> Occupancy) -> Census {
        let (mut classes, row_of) = self.rows();
        let mut pages = Vec::with_capacity(self.kinds.len() + self.stack_pages);
        let mut used = Usage::default();
        let mut left_of_run = 0;
        for (page, &kind) in self.kinds.iter().enumerate() {
            if kind == NO_OBJECTS {
                pages.push(PageCensus { owner: PageUse::Free, usage: Usage::default() });
                continue;
            }
            let found = if kind <= RUN_HEAD { occupancy(page) } else { Occupancy::default() };
            let usage = if kind < RUN_HEAD {
                self.slab_usage(self.classes.size(kind), found)
            } else {
                left_of_run += found.bytes;
                let live = left_of_run.min(self.page_size);
                left_of_run -= live;
                Usage { live, rounding: self.page_size - live, ..Usage::default() }
            };
            let row = row_of[usize::from(kind.min(RUN_HEAD))];
            classes[row].pages += 1;
            classes[row].objects += found.objects;
            classes[row].usage += usage;
            used += usage;
            pages.push(PageCensus { owner: PageUse::Class(row), usage });
        }
        let stack = PageCensus { owner: PageUse::Stack, usage: Usage::default() };
        pages.extend(std::iter::repeat_n(stack, self.stack_pages));
        let free_runs = || self.kinds.split(|&kind| kind != NO_OBJECTS).map(|run| run.len() * self.page_size);
        Census {
            page_size: self.page_size,
            heap_bytes: pages.len() * self.page_size,
            used,
            free_bytes: free_runs().sum(),
            longest_free_run: free_runs().max().unwrap_or(0),
            stack_bytes: self.stack_pages * self.page_size,
            bookkeeping_bytes: self.bookkeeping_bytes,
            classes,
            pages,
            collections: self.collections,
        }
    }

    /// An empty row for each kind of page that occurs, and where each kind's row is.
    fn rows(&self) -> (Vec<ClassCensus>, [usize; 256]) {
        let (mut rows, mut row_of) = (Vec::new(), [0; 256]);
        for kind in self.classes.all().chain([RUN_HEAD]).filter(|kind| self.kinds.contains(kind)) {
            let slot_size = (kind != RUN_HEAD).then(|| self.classes.size(kind));
            let plain = if kind == RUN_HEAD { "runs" } else { "objects" };
            let name = self.names.get(usize::from(kind) - 1).copied().unwrap_or(plain);
            row_of[usize::from(kind)] = rows.len();
            rows.push(ClassCensus { name, slot_size, pages: 0, objects: 0, usage: Usage::default() });
        }
        (rows, row_of)
    }

    fn slab_usage(&self, slot: usize, found: Occupancy) -> Usage {
        Usage {
            live: found.bytes,
            rounding: found.objects * slot - found.bytes,
            tails: self.page_size % slot,
            free_slots: (self.page_size / slot - found.objects) * slot,
        }
    }
}
