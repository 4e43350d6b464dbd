//! The calls that only a slab zone has. Its allocator and collector are in `raw::zone`.

mod census;
mod verify;

use std::time::Duration;

use zonal::{Root, Zone};

use crate::raw::{self, Reachable};
use crate::{Census, Collections, Corruption, Slab};

mod sealed {
    pub trait Sealed {}
}

/// The extra methods of a [`Zone`] whose discipline is [`Slab`]: collecting, limits and statistics.
///
/// ```
/// use zonal_slab::{Collected, String, Vec, Zone};
///
/// let mut zone = Zone::<Vec<String>>::new(["some text"; 100]);
/// zone.collect();
/// assert_eq!(zone.collections().count, 1);
/// ```
///
/// See [When it collects](crate::manual::slab#when-it-collects) in the manual.
pub trait Collected: sealed::Sealed {
    /// Frees all that neither the root nor a [`Rooted`](crate::Rooted) reaches, and returns every free page to the
    /// operating system.
    ///
    /// ```
    /// use zonal_slab::{Collected, String, Vec, Zone};
    ///
    /// let mut zone = Zone::<Vec<String>>::new(["some text"; 100]);
    /// let before = zone.used_bytes();
    /// zone.edit(|z| z.truncate(1));
    /// zone.collect();
    /// assert!(zone.used_bytes() < before / 2);
    /// ```
    ///
    /// Edits also collect, in a short step as each one begins. No step can happen inside an edit:
    ///
    /// ```compile_fail,E0499
    /// # use zonal_slab::{Collected, Zone};
    /// let mut zone = Zone::<zonal_slab::String>::new("the root");
    /// zone.edit(|_| zone.collect());
    /// ```
    fn collect(&mut self);

    /// Spends about `time` on the collection that is under way, or on a new one, and returns whether that
    /// collection has ended. It stops early if so, and does a little work even if `time` is zero. Later edits have
    /// that much less to do.
    ///
    /// ```
    /// use std::time::Duration;
    /// use zonal_slab::{Collected, String, Vec, Zone};
    ///
    /// let mut zone = Zone::<Vec<String>>::new(vec!["a text that has a block of its own"; 10_000]);
    /// zone.edit(|z| z.truncate(10));
    /// while zone.collections().count == 0 {
    ///     // Draw a frame and edit as usual. Then spend what is left of its time:
    ///     zone.collect_for(Duration::from_micros(200));
    /// }
    /// assert!(zone.used_bytes() < 100_000);
    /// ```
    fn collect_for(&mut self, time: Duration) -> bool;

    /// Like [`collect_for`](Self::collect_for), but is given an amount of work and not a time, so that each run of
    /// a program collects at the same points. A small object is about 5 units, and an element of a vector of `Ref`s
    /// is 1.
    ///
    /// ```
    /// use zonal_slab::{Collected, String, Vec, Zone};
    ///
    /// let mut zone = Zone::<Vec<String>>::new(vec!["text"; 10_000]);
    /// assert!(!zone.collect_by(1_000));
    /// assert!(zone.collect_by(100_000));
    /// ```
    fn collect_by(&mut self, work: usize) -> bool;

    /// Whether a collection has begun and not yet ended.
    ///
    /// ```
    /// use zonal_slab::{Collected, String, Vec, Zone};
    ///
    /// let mut zone = Zone::<Vec<String>>::new(vec!["text"; 10_000]);
    /// assert!(!zone.is_collecting());
    /// zone.collect_by(1);
    /// assert!(zone.is_collecting());
    /// ```
    fn is_collecting(&self) -> bool;

    /// Chooses between short steps, which are the default, and stopping the world: with `false`, each collection that
    /// falls due runs whole at the start of one edit. That takes less time in all, and less memory.
    ///
    /// ```
    /// use zonal_slab::{Collected, String, Vec, Zone};
    ///
    /// let mut zone = Zone::<Vec<String>>::new(vec!["a text that has a block of its own"; 300_000]);
    /// zone.set_incremental(false);
    /// zone.edit(|z| z.pop().is_some());
    /// assert_eq!((zone.collections().count, zone.is_collecting()), (1, false));
    /// ```
    fn set_incremental(&mut self, is_incremental: bool);

    /// Keeps the heap's pages within `bytes`. The limit cannot exceed that of
    /// [`SlabHeap::with_limit`](crate::SlabHeap::with_limit), or 8 GiB. At the limit, `try_` calls give
    /// [`PlaceError::Full`](zonal::PlaceError::Full), and the next edit starts with a whole collection. So does the
    /// first edit after this call.
    ///
    /// ```
    /// use zonal::{Empty, PlaceError};
    /// use zonal_slab::{Collected, Vec, Zone};
    ///
    /// let mut zone = Zone::<Vec<u8>>::new(Empty);
    /// zone.set_limit(1 << 20);
    /// assert_eq!(zone.edit(|z| z.try_reserve(2 << 20)), Err(PlaceError::Full));
    /// ```
    fn set_limit(&mut self, bytes: usize);

    /// Starts a collection after every `bytes` of allocation: `Some(0)` runs a whole one before every edit. The default, `None`,
    /// allows 8 MiB, or more in proportion to the last collection's work.
    ///
    /// ```
    /// use zonal_slab::{Collected, String, Zone};
    ///
    /// let mut zone = Zone::<String>::new("a");
    /// zone.set_headroom(Some(0));
    /// (0..3).for_each(|_| zone.edit(|z| z.push('a')));
    /// assert_eq!(zone.collections().count, 3);
    /// ```
    fn set_headroom(&mut self, bytes: Option<usize>);

    /// The collections so far.
    ///
    /// ```
    /// use zonal_slab::{Collected, String, Zone};
    ///
    /// let mut zone = Zone::<String>::new("text");
    /// zone.collect();
    /// let collections = zone.collections();
    /// assert_eq!((collections.count, collections.longest_pause), (1, collections.total_pause));
    /// ```
    fn collections(&self) -> Collections;

    /// Where the heap's space would go after a collection. Spare capacity counts as rounding.
    ///
    /// ```
    /// use zonal_slab::{Collected, String, Vec, Zone};
    ///
    /// let census = Zone::<Vec<String>>::new(["some text"; 1000]).census();
    /// assert_eq!(census.used.total() + census.free_bytes, census.heap_bytes);
    /// ```
    fn census(&self) -> Census;

    /// Checks the page tables, and that each reachable block fills a slot that the allocator knows to be taken.
    /// In the middle of a collection it also checks that this will keep each such block, and will empty each
    /// [`Weak`](crate::Weak) whose object it frees.
    ///
    /// # Errors
    ///
    /// The first invariant that does not hold. Only a fault in `unsafe` code can cause one.
    ///
    /// ```
    /// use zonal_slab::{Collected, String, Vec, Zone};
    ///
    /// let mut zone = Zone::<Vec<String>>::new(["some text"; 100]);
    /// zone.collect_by(10);
    /// zone.edit(|z| z.reverse());
    /// assert!(zone.is_collecting() && zone.verify().is_ok());
    /// ```
    fn verify(&self) -> Result<(), Corruption>;
}

impl<T: Root<Discipline = Slab>> sealed::Sealed for Zone<T> {}

impl<T: Root<Discipline = Slab>> Collected for Zone<T> {
    fn collect(&mut self) {
        raw::collect(self);
    }

    fn collect_for(&mut self, time: Duration) -> bool {
        raw::collect_for(self, time)
    }

    fn collect_by(&mut self, work: usize) -> bool {
        raw::collect_by(self, work)
    }

    fn is_collecting(&self) -> bool {
        self.context().is_collecting()
    }

    fn set_incremental(&mut self, is_incremental: bool) {
        raw::pacing_mut(self).change_settings(|settings| settings.is_incremental = is_incremental);
    }

    fn set_limit(&mut self, bytes: usize) {
        raw::set_limit(self, bytes);
    }

    fn set_headroom(&mut self, bytes: Option<usize>) {
        raw::pacing_mut(self).change_settings(|settings| settings.headroom = bytes);
    }

    fn collections(&self) -> Collections {
        self.context().collections()
    }

    fn census(&self) -> Census {
        census::take(self.context(), &reachable(self))
    }

    fn verify(&self) -> Result<(), Corruption> {
        verify::check(self.context(), &reachable(self))
    }
}

fn reachable<T: Root<Discipline = Slab>>(zone: &Zone<T>) -> Reachable {
    raw::inspect(zone).expect("no memory to inspect the heap")
}
