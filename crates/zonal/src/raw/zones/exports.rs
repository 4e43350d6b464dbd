//! Exporting objects, and following links to them.
//!
//! An export keeps its object alive, whether or not the root reaches it. So every walk of a whole zone visits the
//! exports after the root, by the [`SharedType`](crate::raw::SharedType) that the schema lists for each.

use alloc::borrow::Cow;
use core::any::TypeId;
use core::ptr::NonNull;

pub(crate) use super::export_table::Exports;
use super::export_table::position;
use crate::raw::model::link::Address;
use crate::raw::walks::shared_type::shared_type;
use crate::raw::{
    Editor, Export, Extent, Handle, InScope, Region, Root, Zone, Zoned, described, try_collect,
};
use crate::{Link, LinkError, PlaceError, ZoneId};

impl Exports {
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
    ///
    /// [`set_id`](Self::set_id) has an example.
    pub fn id(&self) -> Option<ZoneId> {
        self.state.exports.id
    }

    /// Sets the id by which links name this zone. Its images and clones keep the id. Choose one that has never
    /// belonged to another zone in which the same links might be resolved.
    ///
    /// ```
    /// use zonal::{Zone, ZoneId};
    ///
    /// let mut zone = Zone::<u8>::new(0);
    /// zone.set_id(ZoneId::new(5).unwrap());
    /// assert_eq!(Zone::<u8>::from_bytes(&zone.to_bytes())?.id(), ZoneId::new(5));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_id(&mut self, id: ZoneId) {
        self.state.exports.id = Some(id);
    }

    fn packed_exports(&self) -> Option<&[Export]> {
        self.packed_body().map(|(body, counts)| Export::split_off(body, counts.exports).1)
    }

    /// The exports in order of number.
    pub(super) fn export_table(&self) -> Result<Cow<'_, [Export]>, PlaceError> {
        Ok(match self.packed_exports() {
            Some(table) => Cow::Borrowed(table),
            None => try_collect(self.state.exports.all())?.into(),
        })
    }
}

impl<'z, T: Root<Discipline = D>, D: Region> Editor<'z, T> {
    /// Makes an object the target of a [`Link`], which other zones can store. It then stays in the zone until it
    /// is [withdrawn](Self::withdraw). Exporting it again gives the same link.
    ///
    /// The zone must have an [id](Zone::set_id), and a `Ref<U>` must occur somewhere in its root's type, since that
    /// is how an image knows `U`.
    ///
    /// ```
    /// use zonal::{Empty, Ref, Zone, ZoneId};
    ///
    /// let mut zone = Zone::<zonal::Vec<Ref<u32>>>::new(Empty);
    /// zone.set_id(ZoneId::new(1).unwrap());
    /// let link = zone.edit(|z| z.export(z.add(42_u32)))?;
    /// zone.compact(); // the export keeps its object, though the root does not reach it
    /// assert_eq!(zone.resolve(link), Ok(&42));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the zone has no id, if no `Ref` to the object's type occurs in the root's type, or if the zone has no room.
    pub fn export<U: Zoned<D> + ?Sized>(&mut self, object: Handle<'z, U, D>) -> Result<Link<U>, LinkError> {
        let root = self.raw_address();
        // SAFETY: nothing else borrows the state.
        let state = unsafe { &mut *self.scope().state() };
        let zone = state.exports.id.ok_or(LinkError::NoId)?.get();
        let offset = object.as_raw().addr().get().wrapping_sub(root.addr()) as u64;
        let known = state.exports.number_at(offset, state.file_body.contains(&object.as_raw().addr().get()));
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
        Ok(Link::at(Address { zone, export: number }))
    }

    /// A handle to the object of this zone that `link` names, to edit it.
    ///
    /// ```
    /// use zonal::{Empty, Ref, Zone, ZoneId};
    ///
    /// let mut zone = Zone::<zonal::Vec<Ref<u32>>>::new(Empty);
    /// zone.set_id(ZoneId::new(1).unwrap());
    /// let link = zone.edit(|z| z.export(z.add(1_u32)))?;
    /// zone.edit(|z| z.follow(link).map(|number| z[number].set(2)))?;
    /// assert_eq!(zone.resolve(link), Ok(&2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the link leads into another zone, its export has been withdrawn, or the object has another type.
    pub fn follow<U: Zoned<D> + ?Sized>(&self, link: Link<U>) -> Result<Handle<'z, U, D>, LinkError> {
        // SAFETY: nothing borrows the state mutably, and an export is a live shared object of this zone.
        unsafe {
            let exports = &(*self.scope().state()).exports;
            exports.check_zone(link.address())?;
            let object =
                typed::<T>(exports.get(link.address().export), self.raw_address(), TypeId::of::<U>())?;
            self.scope().announce_handle::<U>(object);
            Ok(Handle::from_raw(object))
        }
    }

    /// Ends an export: from now on the link, and every copy of it, gives [`LinkError::Withdrawn`].
    ///
    /// ```
    /// use zonal::{Empty, LinkError, Ref, Zone, ZoneId};
    ///
    /// let mut zone = Zone::<zonal::Vec<Ref<u32>>>::new(Empty);
    /// zone.set_id(ZoneId::new(1).unwrap());
    /// let link = zone.edit(|z| z.export(z.add(1_u32)))?;
    /// zone.edit(|z| z.withdraw(link).map(drop))?;
    /// assert_eq!(zone.resolve(link), Err(LinkError::Withdrawn));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`follow`](Self::follow).
    pub fn withdraw<U: Zoned<D> + ?Sized>(&mut self, link: Link<U>) -> Result<Handle<'z, U, D>, LinkError> {
        let object = self.follow(link)?;
        // SAFETY: nothing else borrows the state.
        let exports = unsafe { &mut (*self.scope().state()).exports };
        let export = exports.get(link.address().export).ok_or(LinkError::Withdrawn)?;
        exports.withdraw(export).map_err(LinkError::Place)?;
        Ok(object)
    }
}
