//! The calls that only a slab zone has. Its allocator and collector are in `raw::zone`.

mod census;
mod verify;

use zonal::{Root, Zone};

use crate::raw::{self, Reachable};
use crate::{Census, Collections, Corruption, Slab};

mod sealed {
    pub trait Sealed {}
}

/// What a [`Zone`] can do under [`Slab`] besides what every zone can.
pub trait Collected: sealed::Sealed {
    /// Frees all that neither the root nor a [`Rooted`](crate::Rooted) reaches, and gives the system every free
    /// page. An edit also starts with a collection whenever one is due. None can happen inside an edit:
    ///
    /// ```compile_fail,E0499
    /// # use zonal_slab::{Collected, Zone};
    /// let mut zone = Zone::<zonal_slab::String>::new("the root");
    /// zone.edit(|_| zone.collect());
    /// ```
    fn collect(&mut self);

    /// Keeps the heap's pages within `bytes`, which cannot raise [`SlabHeap::with_limit`] or pass 8 GiB. Past
    /// that, `try_` calls give [`PlaceError::Full`](zonal::PlaceError::Full), and the next edit collects first.
    fn set_limit(&mut self, bytes: usize);

    /// Collects after every `bytes` of allocation: `Some(0)` collects before every edit. The default, `None`,
    /// allows 8 MiB, or more in proportion to the last collection's work.
    fn set_headroom(&mut self, bytes: Option<usize>);

    /// The collections so far.
    fn collections(&self) -> Collections;

    /// Where the heap's space would go after a collection. Spare capacity counts as rounding.
    fn census(&self) -> Census;

    /// Checks the page tables, and that each reachable block fills a slot that the allocator knows to be taken.
    fn verify(&self) -> Result<(), Corruption>;
}

impl<T: Root<Discipline = Slab>> sealed::Sealed for Zone<T> {}

impl<T: Root<Discipline = Slab>> Collected for Zone<T> {
    fn collect(&mut self) {
        raw::collect(self);
    }

    fn set_limit(&mut self, bytes: usize) {
        raw::set_limit(self, bytes);
    }

    fn set_headroom(&mut self, bytes: Option<usize>) {
        raw::pacing_mut(self).set_headroom(bytes);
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
