//! From a zone to the body of an image, and back.

use alloc::vec::Vec;
use core::ptr::NonNull;
use core::slice;

use super::state::State;
use super::zone::Packed;
use crate::image::{Checksum, Parts};
use crate::raw::walks::pack::{Flat, Numbering, Sink, compact, pack};
use crate::raw::walks::validate::validate;
use crate::raw::{Context, Image, Memory, Region, Root, SHARED_HEADER, Viewable, Zone, pointer};
use crate::{Error, ErrorKind, PlaceError};

impl<T: Root<Discipline = D>, D: Region> Zone<T> {
    fn numbering(&self) -> Numbering<'_, D> {
        match &self.packed {
            Some(packed) => Numbering::Headers(packed.shared),
            None if D::NUMBERS_OBJECTS => Numbering::Region(&self.state.context),
            None => Numbering::Headers(self.state.shared.len()),
        }
    }

    /// The zone's bytes, while they are still those of its image.
    fn packed_body(&self) -> Option<(&[u8], usize)> {
        let Packed { len, shared, .. } = *self.packed.as_ref()?;
        // SAFETY: that many bytes were adopted from the root on, and nothing has changed them.
        Some((unsafe { slice::from_raw_parts(self.root_block().as_ptr(), len) }, shared))
    }

    /// Makes `image` a copy of `head` followed by the zone's body, and returns the number of shared objects.
    /// Unless the zone is already packed, `listed` receives their offsets.
    pub(crate) fn pack_after(
        &self,
        head: &[u8],
        image: &mut Image,
        mut listed: Option<&mut Vec<usize>>,
    ) -> Result<u64, PlaceError> {
        assert!(head.len().is_multiple_of(8));
        // Live data is no more than the used bytes, but for the headers that shared objects may gain.
        let mut body = D::used(&self.state.context).saturating_add(SHARED_HEADER);
        loop {
            let room = image.clear_for(head.len().saturating_add(body))?;
            let mut flat = Flat { cursor: room.start.addr() + head.len(), end: room.end.addr(), shared: 0 };
            // SAFETY: the room is unused and large enough for the head, and packing initializes every byte that
            // it allocates.
            unsafe {
                room.start.copy_from_nonoverlapping(head.as_ptr(), head.len());
                let packed = match self.packed_body() {
                    Some((bytes, shared)) => flat.alloc(bytes.len()).map(|to| {
                        to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                        Flat { shared: shared as u64, ..flat }
                    }),
                    None => pack::<T, D, Flat>(
                        self.root_block().as_ptr(),
                        self.numbering(),
                        flat,
                        listed.as_deref_mut(),
                    )
                    .map(|(_, flat)| flat),
                };
                match packed {
                    Ok(flat) if (flat.cursor - room.start.addr()) as u64 > D::REACH => {
                        return Err(PlaceError::Full);
                    }
                    Ok(flat) => {
                        image.set_len(flat.cursor - room.start.addr());
                        return Ok(flat.shared);
                    }
                    Err(PlaceError::Full) => body = (room.end.addr() - room.start.addr()).saturating_mul(2),
                    Err(error) => return Err(error),
                }
            }
        }
    }

    /// A zone in `context` with a copy of all that the object at `root` reaches.
    ///
    /// # Safety
    ///
    /// `root` is a valid `T` whose shared objects are numbered as said.
    unsafe fn copied(
        root: *mut u8,
        numbering: Numbering<'_, D>,
        context: Context<T>,
    ) -> Result<Zone<T>, PlaceError> {
        let mut state = State::<D>::new(context);
        // SAFETY: by the contract; the copy is a block of this state.
        unsafe {
            let root = pack::<T, D, _>(root, numbering, &mut state, None)?.0;
            Ok(Zone::from_parts(NonNull::new_unchecked(root), state))
        }
    }

    /// A zone in `context` made of `body`, which it adopts if it can.
    ///
    /// # Safety
    ///
    /// `body` is the valid body of an image of `T` with `shared` shared objects. `table`, if given, lists their
    /// offsets.
    unsafe fn settled(
        body: Memory,
        shared: usize,
        table: Option<Vec<usize>>,
        mut context: Context<T>,
    ) -> Result<Zone<T>, PlaceError> {
        let bytes = body.bytes();
        let adopted = if D::NUMBERS_OBJECTS { Err(body) } else { D::adopt(&mut context, body) };
        // SAFETY: by the contract; a body that was declined lives until the copy is made.
        unsafe {
            match adopted {
                Ok(root) => {
                    let mut zone = Self::from_parts(root, State::new(context));
                    zone.mark_packed(bytes.len(), shared, table);
                    Ok(zone)
                }
                Err(_body) => Zone::copied(bytes.as_ptr().cast(), Numbering::Headers(shared), context),
            }
        }
    }

    fn mark_packed(&mut self, len: usize, shared: usize, table: Option<Vec<usize>>) {
        let list_shared: fn(&mut Zone<T>) = |zone| {
            let (body, shared) = zone.packed_body().expect("the zone is packed");
            match validate::<T, D>(body, shared as u64) {
                Ok(offsets) => zone.list_shared(offsets.collect()),
                Err(error) => panic!("{error}"),
            }
        };
        self.packed = Some(Packed {
            len,
            shared,
            list_shared: (table.is_none() && shared != 0).then_some(list_shared),
        });
        self.list_shared(table.unwrap_or_default());
    }

    fn list_shared(&mut self, mut offsets: Vec<usize>) {
        let root = self.root_block().addr().get();
        offsets.iter_mut().for_each(|offset| *offset += root);
        self.state.shared = offsets;
    }

    /// A compacted copy, in an allocator with the same settings.
    pub fn try_clone(&self) -> Result<Zone<T>, PlaceError> {
        // SAFETY: the root is valid, and numbered as the zone says.
        unsafe {
            Zone::copied(self.root_block().as_ptr(), self.numbering(), D::context_like(&self.state.context)?)
        }
    }

    /// Like [`compact`](Self::compact), but a failure is an error and leaves the zone as it was.
    pub fn try_compact(&mut self) -> Result<(), PlaceError> {
        if self.packed.is_some() {
            return Ok(());
        }
        if D::NUMBERS_OBJECTS {
            let mut state = State::new(D::context_like(&self.state.context)?);
            // SAFETY: this is the zone's root, and its copy is a block of the new state.
            unsafe {
                let root = compact::<T, D>(self.root_block().as_ptr(), &self.state.context, &mut state)?;
                *self = Zone::from_parts(NonNull::new_unchecked(root), state);
            }
            return Ok(());
        }
        let (mut image, mut table) = (Image::new(), Vec::new());
        let shared = self.pack_after(&[], &mut image, Some(&mut table))? as usize;
        image.trim();
        let len = image.len();
        // SAFETY: the body was just packed from this zone. Once it is adopted the old root is gone.
        unsafe {
            match D::adopt(&mut self.state.context, image.into()) {
                Ok(root) => {
                    self.set_root(root);
                    self.mark_packed(len, shared, Some(table));
                }
                Err(body) => {
                    let context = D::context_like(&self.state.context)?;
                    *self = Zone::copied(body.bytes().as_ptr().cast(), Numbering::Headers(shared), context)?;
                }
            }
        }
        Ok(())
    }

    /// Validates an image and makes a zone of it.
    pub(crate) fn from_memory(memory: Memory, context: Context<T>) -> Result<Zone<T>, Error> {
        // SAFETY: the bytes of a `Memory` are initialized, and nothing else uses them.
        let bytes = unsafe { memory.bytes().as_ref() };
        let Parts { header, body, .. } = Parts::of_type::<T>(bytes, Checksum::Verify)?;
        let table = validate::<T, D>(body, header.shared)?.collect();
        // SAFETY: the body was just validated.
        Ok(unsafe {
            Zone::settled(memory.narrow(header.body()), header.shared as usize, Some(table), context)?
        })
    }

    /// Makes a zone of an image after checking only its header and schema.
    ///
    /// # Safety
    ///
    /// The rest of the image is valid.
    #[cfg(feature = "std")]
    pub(super) unsafe fn from_trusted_memory(memory: Memory) -> Result<Zone<T>, Error> {
        // SAFETY: by the contract.
        unsafe {
            let header = Parts::of_type::<T>(memory.bytes().as_ref(), Checksum::Skip)?.header;
            Ok(Zone::settled(memory.narrow(header.body()), header.shared as usize, None, D::context()?)?)
        }
    }
}

/// Validates an image and reads it in place, as [`Zone::view`] does, with or without its checksum. Skipping that
/// is safe; it only lets through damage that leaves the structure whole.
pub fn view<T: Root<Discipline: Viewable>>(image: &[u8], checksum: Checksum) -> Result<&T, Error> {
    let Parts { header, body, .. } = aligned_parts::<T>(image, checksum)?;
    drop(validate::<T, T::Discipline>(body, header.shared)?);
    // SAFETY: the body starts with a valid `T`, and all that it reaches is borrowed with it.
    Ok(unsafe { &*pointer(body.as_ptr().addr()).cast() })
}

fn aligned_parts<T: Root<Discipline: Region>>(image: &[u8], checksum: Checksum) -> Result<Parts<'_>, Error> {
    let parts = Parts::of_type::<T>(image, checksum)?;
    if !image.as_ptr().addr().is_multiple_of(8) {
        let message = "an image that is read in place must start at a multiple of 8: use `from_bytes`";
        return Err(Error::new(ErrorKind::Misaligned, message));
    }
    Ok(parts)
}

impl<T: Root<Discipline: Viewable>> Zone<T> {
    /// Reads an image in place after checking only its header and schema, in a time that does not depend on its
    /// size.
    ///
    /// # Safety
    ///
    /// The image is one that [`view`](Self::view) would accept, if its header and schema are.
    pub unsafe fn view_unchecked(image: &[u8]) -> Result<&T, Error> {
        let body = aligned_parts::<T>(image, Checksum::Skip)?.body;
        // SAFETY: by the contract.
        Ok(unsafe { &*pointer(body.as_ptr().expose_provenance()).cast() })
    }
}
