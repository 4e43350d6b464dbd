//! The table through which links find a zone's objects.
//!
//! An export keeps its object alive, whether or not the root reaches it. So every walk of a whole zone visits the
//! exports after the root, by the [`SharedType`](crate::raw::SharedType) that the schema lists for each.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::ptr::NonNull;

use crate::link::Address;
use crate::raw::walks::shared_type::shared_type;
use crate::raw::{
    Editor, Export, Extent, Handle, InScope, Region, Root, Zone, Zoned, pointer, try_collect, try_push,
};
use crate::schema::described;
use crate::{Link, LinkError, PlaceError, ZoneId};

/// Keeps an object from being collected until it is dropped. See [`Region::hold`].
pub type Hold = Box<dyn Send + Sync>;

impl Export {
    pub(crate) fn object(&self, root: *const u8) -> *mut u8 {
        pointer(root.addr().wrapping_add(self.offset as usize))
    }

    /// Splits the body of an image into its blocks and its `count` exports.
    pub(crate) fn split_off(body: &[u8], count: usize) -> (&[u8], &[Export]) {
        let (blocks, table) = body.split_at(body.len() - count * size_of::<Export>());
        assert!(table.as_ptr().cast::<Export>().is_aligned());
        // SAFETY: the bytes are aligned, and any are an `Export`.
        (blocks, unsafe { core::slice::from_raw_parts(table.as_ptr().cast(), count) })
    }
}

/// A zone's identity and its exports.
#[derive(Default)]
pub(crate) struct Exports {
    pub(crate) id: Option<ZoneId>,
    /// Above every number ever given out.
    pub(crate) next: u64,
    /// Absent if there are none, and while the zone is packed: they are then read from its image.
    live: Option<Box<Live>>,
}

#[derive(Default)]
struct Live {
    /// In order of number. A withdrawn export stays, with the type [`WITHDRAWN`], until half of all are.
    entries: Vec<(Export, Option<Hold>)>,
    withdrawn: usize,
    /// The number for each offset. Only exporting needs it, so it is filled then.
    numbers: hashbrown::HashMap<u64, u64>,
}

const WITHDRAWN: u64 = u64::MAX;

/// Where the export with this number is. Numbers rise by one, so unless some were withdrawn it takes no search.
#[inline]
fn position<E>(entries: &[E], number: u64, number_of: impl Fn(&E) -> u64) -> Option<usize> {
    let guess = usize::try_from(number.wrapping_sub(number_of(entries.first()?))).ok();
    guess
        .filter(|&guess| entries.get(guess).is_some_and(|entry| number_of(entry) == number))
        .or_else(|| entries.binary_search_by_key(&number, number_of).ok())
}

impl Live {
    fn position(&self, number: u64) -> Option<usize> {
        position(&self.entries, number, |entry| entry.0.number)
            .filter(|&at| self.entries[at].0.ty != WITHDRAWN)
    }

    fn exports(entries: &[(Export, Option<Hold>)]) -> impl Iterator<Item = Export> {
        entries.iter().map(|entry| entry.0).filter(|export| export.ty != WITHDRAWN)
    }

    /// The number of the export at `offset`. If there is none, `numbers` has room for it.
    fn number_at(&mut self, offset: u64) -> Result<Option<u64>, PlaceError> {
        let unlisted = if self.numbers.is_empty() { &self.entries[..] } else { &[] };
        self.numbers.try_reserve(unlisted.len() + 1).map_err(|_| PlaceError::OutOfMemory)?;
        for export in Live::exports(unlisted) {
            self.numbers.insert(export.offset, export.number);
        }
        Ok(self.numbers.get(&offset).copied())
    }

    fn withdraw(&mut self, number: u64) {
        let Some(at) = self.position(number) else { return };
        let (export, hold) = &mut self.entries[at];
        (export.ty, *hold) = (WITHDRAWN, None);
        self.numbers.remove(&export.offset);
        self.withdrawn += 1;
        if 2 * self.withdrawn > self.entries.len() {
            self.entries.retain(|entry| entry.0.ty != WITHDRAWN);
            self.withdrawn = 0;
        }
    }
}

impl Exports {
    /// The same identity, for a copy of the zone that has yet to be given its exports.
    pub(crate) fn new(id: Option<ZoneId>, next: u64) -> Exports {
        Exports { id, next, live: None }
    }

    fn get(&self, number: u64) -> Option<Export> {
        let live = self.live.as_ref()?;
        live.position(number).map(|at| live.entries[at].0)
    }

    /// # Safety
    ///
    /// `export` names a live shared object, and its type, in the zone of `T` with this root and context.
    /// Its number is above all others.
    pub(super) unsafe fn insert<T: Root<Discipline = D>, D: Region>(
        &mut self,
        export: Export,
        root: *const u8,
        context: &mut D::Context,
    ) -> Result<(), PlaceError> {
        let ty = shared_type::<T>(export.ty).expect("an export has a shared type");
        // SAFETY: by the contract.
        let hold = unsafe { (ty.hold)(context, NonNull::new_unchecked(export.object(root)))? };
        try_push(&mut self.live.get_or_insert_default().entries, (export, hold))
    }

    fn check_zone(&self, address: Address) -> Result<(), LinkError> {
        if self.id.is_some_and(|id| id.get() == address.zone) {
            Ok(())
        } else {
            Err(LinkError::MissingZone(address.zone))
        }
    }
}

/// The object of `export`, if there is one and it is of the type `wanted`.
fn typed<T: Root<Discipline: Region>>(
    export: Option<Export>,
    root: *const u8,
    wanted: TypeId,
) -> Result<NonNull<u8>, LinkError> {
    let export = export.ok_or(LinkError::Withdrawn)?;
    shared_type::<T>(export.ty).filter(|ty| ty.id == wanted).ok_or(LinkError::WrongType)?;
    NonNull::new(export.object(root)).ok_or(LinkError::Withdrawn)
}

/// A zone of any type that links can point into, as a [`Zones`](crate::Zones) holds it.
pub(crate) trait Exporter: Sync {
    /// A live object of the type `wanted`, which lasts while the zone is borrowed.
    fn object_at(&self, address: Address, wanted: TypeId) -> Result<NonNull<u8>, LinkError>;
}

impl<T: Root<Discipline: Region>> Exporter for Zone<T> {
    #[inline]
    fn object_at(&self, address: Address, wanted: TypeId) -> Result<NonNull<u8>, LinkError> {
        self.state.exports.check_zone(address)?;
        let export = match self.packed_exports() {
            Some(table) => position(table, address.export, |export| export.number).map(|at| table[at]),
            None => self.state.exports.get(address.export),
        };
        typed::<T>(export, self.root_block().as_ptr(), wanted)
    }
}

/// The object that `link` names in `zone`.
#[inline]
pub(crate) fn resolve<U: Extent + ?Sized + 'static>(
    zone: &(impl Exporter + ?Sized),
    link: Link<U>,
) -> Result<&U, LinkError> {
    // SAFETY: the object is a live `U` for as long as the zone is borrowed.
    zone.object_at(link.address(), TypeId::of::<U>()).map(|object| unsafe { &*U::value(object.as_ptr()) })
}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// The id by which links name this zone, if it has one.
    pub fn id(&self) -> Option<ZoneId> {
        self.state.exports.id
    }

    /// Gives the zone the id by which links name it, which its images and clones keep. No other zone that a link
    /// may be resolved in should ever have had that id.
    pub fn set_id(&mut self, id: ZoneId) {
        self.state.exports.id = Some(id);
    }

    fn packed_exports(&self) -> Option<&[Export]> {
        self.packed_body().map(|(body, counts)| Export::split_off(body, counts.exports).1)
    }

    /// The exports in order of number.
    pub(super) fn export_table(&self) -> Result<Cow<'_, [Export]>, PlaceError> {
        Ok(match (self.packed_exports(), &self.state.exports.live) {
            (Some(table), _) => Cow::Borrowed(table),
            (None, Some(live)) => try_collect(Live::exports(&live.entries))?.into(),
            (None, None) => Cow::Borrowed(&[]),
        })
    }
}

impl<'z, T: Root<Discipline = D>, D: Region> Editor<'z, T> {
    /// Makes an object the target of a [`Link`], which other zones can store. It then stays in the zone until it
    /// is [withdrawn](Self::withdraw). Exporting it again gives the same link.
    ///
    /// The zone must have an [id](Zone::set_id), and a `Ref<U>` must occur somewhere in its root's type, since that
    /// is how an image knows `U`.
    pub fn export<U: Zoned<D> + ?Sized>(&mut self, object: Handle<'z, U, D>) -> Result<Link<U>, LinkError> {
        let root = self.raw_address();
        // SAFETY: nothing else borrows the state.
        let state = unsafe { &mut *self.scope().state() };
        let zone = state.exports.id.ok_or(LinkError::NoId)?.get();
        let offset = object.as_raw().addr().get().wrapping_sub(root.addr()) as u64;
        let known = state.exports.live.get_or_insert_default().number_at(offset);
        if let Some(export) = known.map_err(LinkError::Place)? {
            return Ok(Link::at(Address { zone, export }));
        }
        let is_of_object = |ty: &u64| shared_type::<T>(*ty).is_some_and(|ty| ty.id == TypeId::of::<U>());
        let mut types = described::<T>().shared_types.keys().map(|&(ty, _)| ty as u64);
        let ty = types.find(is_of_object).ok_or(LinkError::UnknownType)?;
        let number = state.exports.next;
        state.exports.next = number.checked_add(1).ok_or(LinkError::Place(PlaceError::Full))?;
        // SAFETY: the handle's brand shows that this is a shared `U` of this zone.
        unsafe { state.exports.insert::<T, D>(Export { number, ty, offset }, root, &mut state.context) }
            .map_err(LinkError::Place)?;
        state.exports.live.get_or_insert_default().numbers.insert(offset, number);
        Ok(Link::at(Address { zone, export: number }))
    }

    /// A handle to the object of this zone that `link` names, to edit it.
    pub fn follow<U: Zoned<D> + ?Sized>(&self, link: Link<U>) -> Result<Handle<'z, U, D>, LinkError> {
        // SAFETY: nothing borrows the state mutably, and an export is a live shared object of this zone.
        unsafe {
            let exports = &(*self.scope().state()).exports;
            exports.check_zone(link.address())?;
            let object =
                typed::<T>(exports.get(link.address().export), self.raw_address(), TypeId::of::<U>())?;
            Ok(Handle::from_raw(object))
        }
    }

    /// Ends an export: from now on the link, and every copy of it, gives [`LinkError::Withdrawn`].
    pub fn withdraw<U: Zoned<D> + ?Sized>(&mut self, link: Link<U>) -> Result<Handle<'z, U, D>, LinkError> {
        let object = self.follow(link)?;
        // SAFETY: nothing else borrows the state.
        if let Some(live) = unsafe { &mut (*self.scope().state()).exports.live } {
            live.withdraw(link.address().export);
        }
        Ok(object)
    }
}
