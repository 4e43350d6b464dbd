//! From an image to a zone, or to a reference into the image.

use alloc::vec::Vec;
use core::ptr::NonNull;

use super::exports::Exports;
use super::state::State;
use super::zone::{Counts, Packed};
use crate::image::{Checksum, Header, Parts};
use crate::raw::walks::landing::Landing;
use crate::raw::walks::pack::{Numbering, Source};
use crate::raw::walks::validate::validate;
use crate::raw::{Context, Export, Memory, Region, Root, Viewable, Zone, pointer, try_collect};
use crate::{Error, ErrorKind, PlaceError};

impl<T: Root<Discipline = D>, D: Region> Zone<T> {
    /// A zone in `context` made of an image, whose body it adopts if it can.
    ///
    /// # Safety
    ///
    /// `image` is a valid image of `T` with this header. `table`, if given, lists its shared objects' offsets.
    unsafe fn settled(
        image: Memory,
        header: &Header,
        table: Option<Vec<usize>>,
        context: Context<T>,
    ) -> Result<Zone<T>, PlaceError> {
        let (counts, identity) = (header.counts(), Exports::new(header.id, header.next_export));
        let body = image.into_body(header.body(), counts);
        // SAFETY: by the contract; a body that is not adopted lives until the copy is made.
        unsafe {
            if const { D::ADOPTS } {
                Zone::adopting(body, counts, table, identity, context)
            } else {
                let exports = Export::split_off(body.bytes().as_ref(), counts.exports).1;
                let (root, numbering) = (body.bytes().as_ptr().cast(), Numbering::Headers(counts.shared));
                Zone::copied(Source { root, numbering, exports }, identity, context, false)
            }
        }
    }

    /// # Safety
    ///
    /// `body` is a valid body of `T` with these counts, and `table` is as for [`settled`](Self::settled).
    pub(super) unsafe fn adopting(
        body: Memory,
        counts: Counts,
        table: Option<Vec<usize>>,
        identity: Exports,
        mut context: Context<T>,
    ) -> Result<Zone<T>, PlaceError> {
        let len = body.bytes().len();
        // SAFETY: by the contract, and the context is new.
        unsafe {
            let root = D::adopt(&mut context, body)?;
            let mut zone = Self::from_parts(root, State::new(context));
            zone.state.exports = identity;
            zone.start_over_at(root, len, counts, table);
            Ok(zone)
        }
    }

    /// Makes an adopted body the zone's whole content.
    ///
    /// # Safety
    ///
    /// `root` starts a block of the zone's context that is a valid body of `T` of `len` bytes, with these counts.
    /// `table`, if given, lists its shared objects' offsets.
    pub(super) unsafe fn start_over_at(
        &mut self,
        root: NonNull<u8>,
        len: usize,
        counts: Counts,
        table: Option<Vec<usize>>,
    ) {
        // SAFETY: by the contract.
        unsafe { self.set_root(root) };
        self.state.exports = self.identity();
        self.state.compacted = len;
        self.packed = Some(Packed { len, counts, unpack: Self::list_objects });
        self.list_shared(table.unwrap_or_default());
    }

    fn list_shared(&mut self, mut offsets: Vec<usize>) {
        let root = self.root_block().addr().get();
        offsets.iter_mut().for_each(|offset| *offset += root);
        self.state.shared = offsets;
    }

    /// Fills the tables that editing needs and reading does not.
    fn list_objects(&mut self) -> Result<(), Error> {
        let (body, counts) = self.packed_body().expect("the zone is packed");
        let exports = try_collect(Export::split_off(body, counts.exports).1.iter().copied())?;
        if self.state.shared.len() != counts.shared {
            self.list_shared(try_collect(validate::<T, D>(body, counts, self.state.exports.next, None)?)?);
        }
        let root = self.root_block().as_ptr();
        self.state.exports = self.identity();
        for export in exports {
            // SAFETY: the export is one of this zone's.
            unsafe { self.state.exports.insert::<T, D>(export, root, &mut self.state.context)? };
        }
        Ok(())
    }

    /// Validates an image and makes a zone of it.
    pub(crate) fn from_memory(
        memory: Memory,
        context: Context<T>,
        checksum: Checksum,
    ) -> Result<Zone<T>, Error> {
        // SAFETY: the bytes of a `Memory` are initialized, and nothing else uses them.
        let bytes = unsafe { memory.bytes().as_ref() };
        if const { D::NUMBERS_OBJECTS } {
            return Zone::landed(bytes, context, checksum);
        }
        let Parts { header, body, .. } = Parts::of_type::<T>(bytes, checksum)?;
        let table = try_collect(validate::<T, D>(body, header.counts(), header.next_export, None)?)?;
        // SAFETY: the image was just validated.
        Ok(unsafe { Zone::settled(memory, &header, Some(table), context)? })
    }

    /// Validates an aligned image and copies it in one walk, for a region that numbers its objects.
    pub(crate) fn landed(image: &[u8], context: Context<T>, checksum: Checksum) -> Result<Zone<T>, Error> {
        let Parts { header, body, .. } = Parts::of_type::<T>(image, checksum)?;
        let counts = header.counts();
        let mut landing = Landing::new(context, counts.shared)?;
        drop(validate::<T, D>(body, counts, header.next_export, Some(&mut landing))?);
        // SAFETY: the body has passed, so the copy is a valid zone with these exports.
        unsafe {
            let (context, root, exports) =
                landing.finish(body.as_ptr(), Export::split_off(body, counts.exports).1)?;
            let mut state = State::new(context);
            state.exports = Exports::new(header.id, header.next_export);
            Ok(Zone::with_exports(root, state, exports)?)
        }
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
            Ok(Zone::settled(memory, &header, None, D::context()?)?)
        }
    }
}

/// Validates an image and reads it in place, as [`Zone::view`] does, with or without its checksum. Skipping that
/// is safe; it only lets through damage that leaves the structure whole.
pub fn view<T: Root<Discipline: Viewable>>(image: &[u8], checksum: Checksum) -> Result<&T, Error> {
    let Parts { header, body, .. } = aligned_parts::<T>(image, checksum)?;
    drop(validate::<T, T::Discipline>(body, header.counts(), header.next_export, None)?);
    // SAFETY: the body starts with a valid `T`, and all that it reaches is borrowed with it.
    Ok(unsafe { &*pointer(body.as_ptr().addr()).cast() })
}

/// The root of an image, with no check at all.
///
/// # Safety
///
/// The image is one that [`view`] would accept.
#[inline]
pub unsafe fn root_of<T: Root<Discipline: Viewable>>(image: &[u8]) -> &T {
    // SAFETY: by the contract.
    unsafe { &*pointer(image.as_ptr().expose_provenance() + crate::image::Header::body_start(image)).cast() }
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
