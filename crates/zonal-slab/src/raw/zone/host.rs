//! Ordinary Rust values that objects of a slab zone own.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use zonal::raw::{Copier, CopyFrom, EqualByParts, Fat, Spot, StdOptional, Visitor, read_only_view};
use zonal::schema::{Describer, Member, Shape};
use zonal::{InScope, Place, PlaceError, Placed, Root, Slot, Zone, Zoned};

use super::host_table::Shared;
use super::{Slab, SlabHeap};
use crate::Ref;

/// A field that owns a *host value*: any `Send + Sync + 'static` value, such as a file or a boxed closure. To store
/// one, pass a [`Hosted`].
///
/// The value is dropped exactly once: by a collection that finds no field holding it, or with the zone. That never
/// happens within an edit's closure.
///
/// ```
/// use std::sync::mpsc::{Sender, TryRecvError, channel};
/// use zonal::{Empty, zoned};
/// use zonal_slab::{Collected, Host, Hosted, Slab, Vec, Zone};
///
/// #[zoned(in Slab)]
/// struct Client { id: u32, outbox: Host<Sender<u32>> }
///
/// let (sender, receiver) = channel();
/// let mut zone = Zone::<Vec<Client>>::new(Empty);
/// zone.edit(|z| z.push(NewClient { id: 7, outbox: Hosted::new(sender) }));
/// zone[0].outbox.get(&zone).send(zone[0].id).unwrap();
/// assert_eq!(receiver.try_recv(), Ok(7));
///
/// zone.edit(|z| z.clear());
/// zone.collect();
/// assert_eq!(receiver.try_recv(), Err(TryRecvError::Disconnected));
/// ```
///
/// The zone holds only a number, so reading the value takes the zone too. A copy of the field within its zone shares
/// the value, and so does a clone of the zone. For that reason the value is only lent as `&V`: to change it, put it in
/// a `Mutex`. Saving, nesting or importing one fails with [`PlaceError::HostValue`].
///
/// See [Host values](crate::manual::slab#host-values) in the manual.
#[repr(transparent)]
pub struct Host<V: Send + Sync + 'static>(Ref<Cell>, PhantomData<fn() -> V>);

impl<V: Send + Sync + 'static> Host<V> {
    /// The value, outside an edit. Panics if the field belongs to another zone.
    ///
    /// ```
    /// use zonal_slab::{Host, Hosted, Zone};
    ///
    /// let zone = Zone::<Host<Vec<u8>>>::new(Hosted::new(vec![1, 2]));
    /// assert_eq!(*zone.get(&zone), [1, 2]);
    /// ```
    #[track_caller]
    pub fn get<'a>(&self, zone: &'a Zone<impl Root<Discipline = Slab>>) -> &'a V {
        self.entry_in(zone.context()).downcast_ref().expect("a host value keeps its type")
    }

    /// The value, within an edit. Panics if the field belongs to another zone.
    ///
    /// ```
    /// use zonal_slab::{Host, Hosted, Zone};
    ///
    /// let mut zone = Zone::<Host<fn(u32) -> u32>>::new(Hosted::new(u32::isqrt as fn(u32) -> u32));
    /// assert_eq!(zone.edit(|z| z.get_in(z)(49)), 7);
    /// ```
    #[track_caller]
    pub fn get_in<'a, 'z>(&self, zone: &'a (impl InScope<'z, Slab> + ?Sized)) -> &'a V {
        // SAFETY: nothing changes the heap during this call. The value lies in an allocation of its own, which the
        // table keeps until the edit has ended.
        let value = unsafe { &*Arc::as_ptr(self.entry_in(&*zone.scope().context())) };
        value.downcast_ref().expect("a host value keeps its type")
    }

    /// A reference-counted pointer to the value. It does not borrow the zone, so you can go on to edit that. The
    /// value lasts at least as long as the pointer. Panics if the field belongs to another zone.
    ///
    /// ```
    /// use zonal_slab::{Host, Hosted, Zone};
    ///
    /// let zone = Zone::<Host<String>>::new(Hosted::new("kept".to_owned()));
    /// let share = zone.share(&zone);
    /// drop(zone);
    /// assert_eq!(*share, "kept");
    /// ```
    #[track_caller]
    pub fn share(&self, zone: &Zone<impl Root<Discipline = Slab>>) -> Arc<V> {
        Arc::clone(self.entry_in(zone.context())).downcast().expect("a host value keeps its type")
    }

    #[track_caller]
    fn entry_in<'a>(&self, heap: &'a SlabHeap) -> &'a Shared {
        let cell = Ref::addr(&self.0).wrapping_sub(heap.pages.base());
        heap.hosts.get(self.0.number as usize, cell).expect("this `Host` belongs to another zone")
    }
}

impl<V: Send + Sync + 'static> fmt::Debug for Host<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Host<{}>", type_name::<V>())
    }
}

/// What you pass to store a [`Host`]: the value, and what it costs.
///
/// The collector sees only the value's own size, and not the memory or the descriptor behind it. State those as
/// [a cost](Self::costing), or dead values may pile up between collections.
///
/// ```
/// use zonal_slab::{Host, Hosted, Zone};
///
/// let zone = Zone::<Host<char>>::new(Hosted::new('a'));
/// assert_eq!(*zone.get(&zone), 'a');
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Hosted<V> {
    value: V,
    cost: usize,
}

impl<V> Hosted<V> {
    /// A value that costs no more than its own size.
    ///
    /// ```
    /// use zonal_slab::{Host, Hosted, Zone};
    ///
    /// type Callback = Box<dyn Fn(u32) -> u32 + Send + Sync>;
    /// let zone = Zone::<Host<Callback>>::new(Hosted::<Callback>::new(Box::new(|n| n + 1)));
    /// assert_eq!(zone.get(&zone)(1), 2);
    /// ```
    pub fn new(value: V) -> Self {
        Self { value, cost: 0 }
    }

    /// Counts the value as `bytes` more of allocation, which brings the next collection nearer. It does not count
    /// against the zone's limit.
    ///
    /// ```
    /// use zonal::Empty;
    /// use zonal_slab::{Collected, Host, Hosted, Zone};
    ///
    /// let mut zone = Zone::<Option<Host<Vec<u8>>>>::new(Empty);
    /// for _ in 0..100 {
    ///     zone.edit(|z| z.set(Some(Hosted::new(vec![0; 1 << 20]).costing(1 << 20))));
    /// }
    /// assert!(zone.collections().count >= 10);
    /// ```
    pub fn costing(self, bytes: usize) -> Self {
        Self { cost: bytes, ..self }
    }
}

impl<'z, V: Send + Sync + 'static> Place<'z, Host<V>, Slab> for Hosted<V> {
    fn place<'s>(self, slot: Slot<'s, 'z, Host<V>, Slab>) -> Placed<'s> {
        let cell = slot.scope().alloc_shared::<Cell>(0)?;
        // SAFETY: nothing else borrows the heap, and no code of the user's runs meanwhile. The new block has room for
        // a cell, and a `Host` is a `Ref` to one.
        unsafe {
            let heap = &mut *slot.scope().context();
            cell.cast().write(Cell { number: heap.hosts.vacancy()? as u64 });
            let offset = cell.addr().get() - heap.pages.base();
            let cost =
                heap.hosts.insert(offset, Arc::new(self.value), self.cost.saturating_add(size_of::<V>()));
            heap.pacing.charge(cost, heap.pages.used);
            slot.spot().point_at::<Slab>(cell.as_ptr());
            Ok(slot.assume_filled())
        }
    }
}

impl<V: Send + Sync + 'static> EqualByParts for Host<V> {}

// SAFETY: it is a transparent wrapper of a `Ref`, and is walked as one.
unsafe impl<V: Send + Sync + 'static> Zoned<Slab> for Host<V> {
    const POINTERS: bool = true;
    const CHECKED: bool = false;
    const PADDED: bool = false;
    type Access = Fat;
    read_only_view!(Slab);

    #[inline(always)]
    unsafe fn walk<W: Visitor<Slab>>(at: *mut u8, visitor: &mut W) -> Result<(), W::Stop> {
        // SAFETY: `at` holds a `Host`, which is a `Ref` to a cell.
        unsafe { Ref::<Cell>::walk(at, visitor) }
    }

    fn describe(describer: &mut Describer) -> Shape {
        Ref::<Cell>::describe(describer)
    }
}

// SAFETY: it is a transparent wrapper of a `Ref`, which is a word that is never zero.
unsafe impl<V: Send + Sync + 'static> StdOptional<Slab> for Host<V> {}

impl<V: Send + Sync + 'static> Root for Host<V> {
    type Discipline = Slab;
}

// SAFETY: it is a transparent wrapper of the `Ref` that is written.
unsafe impl<'z, V: Send + Sync + 'static> CopyFrom<'z, Self, Slab> for Host<V> {
    unsafe fn copy_from(
        source: &Self,
        to: Spot,
        copier: &mut Copier<'_, 'z, Slab>,
    ) -> Result<(), PlaceError> {
        // SAFETY: `to` has room for a `Host`, which has the layout of the `Ref`.
        let copied =
            unsafe { <Ref<Cell> as CopyFrom<'z, Ref<Cell>, Slab>>::copy_from(&source.0, to, copier) };
        // The advice for a foreign `Ref`, to import it, would not help.
        copied.map_err(|error| if error == PlaceError::ForeignRef { PlaceError::HostValue } else { error })
    }
}

/// The shared object that stands for a host value. No image may hold one, and only a copy of the whole zone copies it.
#[repr(transparent)]
struct Cell {
    /// The value's place in the [table](super::host_table).
    number: u64,
}

impl EqualByParts for Cell {}

// SAFETY: it is one integer. It has no pointer, but claims one so that every walk comes to it.
unsafe impl Zoned<Slab> for Cell {
    const POINTERS: bool = true;
    const CHECKED: bool = true;
    const PADDED: bool = false;
    type Access = Fat;
    read_only_view!(Slab);

    #[inline(always)]
    unsafe fn walk<V: Visitor<Slab>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop> {
        if V::VALIDATES { Err(visitor.reject(at, "a host value")) } else { visitor.host() }
    }

    fn describe(describer: &mut Describer) -> Shape {
        describer.record("zonal_slab::Host", &[Member::field::<u64, Slab>("number")])
    }
}

// SAFETY: it never succeeds.
unsafe impl<'z> CopyFrom<'z, Self, Slab> for Cell {
    unsafe fn copy_from(_: &Self, _: Spot, _: &mut Copier<'_, 'z, Slab>) -> Result<(), PlaceError> {
        Err(PlaceError::HostValue)
    }
}
