//! From an image to a zone, or to a reference into the image.

use alloc::vec::Vec;
use core::ptr::NonNull;

use super::exports::Exports;
use super::state::State;
use super::zone::Packed;
use crate::format::{BlockOrder, Blocks, Checksum, Counts, Header, Parts};
use crate::raw::walks::landing::land;
use crate::raw::walks::pack::{Numbering, Source};
use crate::raw::walks::validate::{runs_hooks_itself, validate};
use crate::raw::{
    Context, Discipline, Export, Hooks, Image, Memory, Region, Root, Viewable, Zone, pointer, try_collect,
};
use crate::{Error, ErrorKind, PlaceError};

impl<T: Root<Discipline = D>, D: Region> Zone<T> {
    /// A zone in `context` that takes over the body of an image.
    ///
    /// # Safety
    ///
    /// The region adopts, and `image` is a valid image of `T` in canonical order with this header. `table`, if given,
    /// lists its shared objects' offsets.
    unsafe fn adopting_image(
        image: Memory,
        header: &Header,
        table: Option<Vec<usize>>,
        context: Context<T>,
    ) -> Result<Zone<T>, PlaceError> {
        let (counts, identity) = (header.counts(), Exports::new(header.id, header.next_export));
        // SAFETY: the body of a valid image is valid, and has the counts in its header.
        unsafe { Zone::adopting(image.into_body(header.body(), counts), counts, table, identity, context) }
    }

    /// A zone in `context` with a compacted copy of an image.
    ///
    /// # Safety
    ///
    /// The image is a valid one of `T`, in any order, and is aligned.
    unsafe fn copy_of_image(parts: Parts<'_>, context: Context<T>) -> Result<Zone<T>, PlaceError> {
        let (header, root) = (parts.header, pointer(parts.body.as_ptr().expose_provenance()));
        let source =
            Source { root, numbering: Numbering::Headers(header.counts().shared), exports: parts.exports() };
        let identity = Exports::new(header.id, header.next_export);
        // SAFETY: the image is a valid source, and a body that was just packed from one is valid.
        unsafe {
            if const { D::ADOPTS } {
                let (mut body, mut table) = (Image::new(), Vec::new());
                let counts = source.pack_after::<T>(&[], parts.body.len(), &mut body, Some(&mut table))?;
                Zone::adopting(body.into_body(counts), counts, Some(table), identity, context)
            } else {
                Zone::copied(source, identity, context, false)
            }
        }
    }

    /// # Safety
    ///
    /// `body` is a valid body of `T` with these counts, in canonical order. `table`, if given, lists its shared
    /// objects' offsets.
    pub(super) unsafe fn adopting(
        body: Memory,
        counts: Counts,
        table: Option<Vec<usize>>,
        identity: Exports,
        mut context: Context<T>,
    ) -> Result<Zone<T>, PlaceError> {
        let len = body.bytes().len();
        // SAFETY: the context is new, so it has no other block, and what it adopts starts with a valid root.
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
        // SAFETY: a valid body starts with a valid root.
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
        let (bytes, exports) = Export::split_off(body, counts.exports);
        let exports = try_collect(exports.iter().copied())?;
        if self.state.shared.len() != counts.shared {
            let (order, next_export) = (BlockOrder::Canonical, self.state.exports.next);
            let blocks = Blocks { bytes, order, shared: counts.shared, next_export, reserved: 0..0 };
            self.list_shared(validate::<T, D>(&blocks, &exports, None)?);
        }
        let root = self.root_block().as_ptr();
        self.state.exports = self.identity();
        for export in exports {
            // SAFETY: the export is one of this zone's.
            unsafe { self.state.exports.insert::<T, D>(export, root, &mut self.state.context)? };
        }
        Ok(())
    }

    /// Validates an image in canonical order and makes a zone of it.
    pub(crate) fn from_memory(
        memory: Memory,
        context: Context<T>,
        checksum: Checksum,
    ) -> Result<Zone<T>, Error> {
        Zone::from_canonical(memory, context, checksum, Hooks::All)
    }

    /// Validates an image in either order and makes a zone of it.
    pub(crate) fn from_any_image(
        image: Image,
        context: Context<T>,
        checksum: Checksum,
        hooks: Hooks,
    ) -> Result<Zone<T>, Error> {
        match Header::read(&image)?.order {
            BlockOrder::Canonical => Zone::from_canonical(image.into(), context, checksum, hooks),
            BlockOrder::Scattered => {
                Zone::copied_from(Parts::of_type::<T>(&image, checksum)?, context, hooks)
            }
        }
    }

    fn from_canonical(
        memory: Memory,
        context: Context<T>,
        checksum: Checksum,
        hooks: Hooks,
    ) -> Result<Zone<T>, Error> {
        // SAFETY: the bytes of a `Memory` are initialized, and nothing else uses them.
        let parts = Parts::of_type::<T>(unsafe { memory.bytes().as_ref() }, checksum)?.canonical()?;
        if const { !D::ADOPTS || D::NUMBERS_OBJECTS } {
            return Zone::copied_from(parts, context, hooks);
        }
        let table = validate::<T, D>(&parts.blocks(), parts.exports(), Some(hooks))?;
        // SAFETY: the image was just validated.
        Ok(unsafe { Zone::adopting_image(memory, &parts.header, Some(table), context)? })
    }

    /// Validates an aligned image in either order, and copies it.
    pub(crate) fn copied_from(parts: Parts<'_>, context: Context<T>, hooks: Hooks) -> Result<Zone<T>, Error> {
        // A hook that can see a `Ref` sees the copy. The image may lie in a live zone, which would take it for its own.
        let on_image = runs_hooks_itself::<T>(hooks);
        let (blocks, exports, early) = (parts.blocks(), parts.exports(), on_image.then_some(hooks));
        let zone = if const { D::NUMBERS_OBJECTS } && blocks.order == BlockOrder::Canonical {
            let (context, root, exports) = land::<T, D>(&blocks, exports, early, context)?;
            let mut state = State::new(context);
            state.exports = Exports::new(parts.header.id, parts.header.next_export);
            // SAFETY: the image has passed, so its copy is a valid zone with these exports.
            unsafe { Self::with_exports(root, state, exports)? }
        } else {
            validate::<T, D>(&blocks, exports, early)?;
            // SAFETY: the image was just validated.
            unsafe { Self::copy_of_image(parts, context)? }
        };
        if !on_image {
            zone.run_hooks(hooks)?;
        }
        Ok(zone)
    }

    /// Makes a zone of an image after checking only its header and schema.
    ///
    /// # Safety
    ///
    /// The rest of the image is valid.
    #[cfg(feature = "std")]
    pub(super) unsafe fn from_trusted_memory(memory: Memory) -> Result<Zone<T>, Error> {
        // SAFETY: the bytes of a `Memory` are initialized and aligned, and the caller vouches for the body.
        unsafe {
            let parts = Parts::of_type::<T>(memory.bytes().as_ref(), Checksum::Skip)?.canonical()?;
            if const { D::ADOPTS } {
                Ok(Zone::adopting_image(memory, &parts.header, None, D::context()?)?)
            } else {
                Ok(Zone::copy_of_image(parts, D::context()?)?)
            }
        }
    }

    /// Like [`from_image`](Self::from_image), but your types' `validate` hooks do not run, so that you can mend the values
    /// that they refuse. Everything else is checked. The zone cannot be saved until the hooks accept it.
    ///
    /// # Errors
    ///
    /// As for [`from_image`](Self::from_image), except that your own hooks do not run.
    ///
    /// # Safety
    ///
    /// No `unsafe` code that the zone's values reach relies on what those hooks check. That holds for all of zonal's
    /// types, and for any type of a crate without `unsafe`.
    ///
    /// ```
    /// use zonal::{Zone, zoned};
    ///
    /// #[zoned(validate = Self::check)]
    /// struct Span { start: u32, end: u32 }
    ///
    /// impl Span {
    ///     fn check(&self) -> Result<(), &'static str> {
    ///         if self.start <= self.end { Ok(()) } else { Err("it ends before it starts") }
    ///     }
    /// }
    ///
    /// let broken = Zone::<Span>::new(NewSpan { start: 5, end: 1 }).to_bytes();
    /// assert!(Zone::<Span>::from_bytes(&broken).is_err());
    ///
    /// // SAFETY: no `unsafe` code relies on the order of a span's ends.
    /// let mut zone = unsafe { Zone::<Span>::from_image_for_repair(broken)? };
    /// zone.edit(|span| span.end = 5);
    /// assert_eq!(Zone::<Span>::from_bytes(&zone.try_to_bytes()?)?.end, 5);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub unsafe fn from_image_for_repair(image: Image) -> Result<Zone<T>, Error> {
        Zone::from_any_image(image, D::context()?, Checksum::Verify, Hooks::BuiltIn)
    }
}

/// Validates an image and reads it in place, as [`Zone::view`] does, with or without its checksum. Skipping that
/// is safe; it only lets through damage that leaves the structure whole.
///
/// ```
/// use zonal::image::Checksum;
///
/// let image = zonal::Zone::<u32>::new(7).to_bytes();
/// assert_eq!(*zonal::raw::view::<u32>(&image, Checksum::Skip)?, 7);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Zone::view`].
pub fn view<T: Root<Discipline: Viewable>>(image: &[u8], checksum: Checksum) -> Result<&T, Error> {
    let Parts { header, body, .. } = aligned_parts::<T>(image, checksum)?;
    let Counts { shared, exports } = header.counts();
    view_body(body, shared, exports, header.next_export)
}

/// Like [`view`], for storage that keeps the body of an image apart from its schema and from the numbers in its header.
/// It fails unless the body starts at a multiple of 8 and is a valid `T`. A body of another type may pass for one,
/// which is safe, but gives values that mean nothing.
///
/// ```
/// use zonal::image::{Checksum, Parts};
///
/// let image = zonal::Zone::<zonal::String>::new("only the body").to_bytes();
/// let body = Parts::of(&image, Checksum::Verify)?.body;
/// assert_eq!(zonal::raw::view_body::<zonal::String>(body, 0, 0, 0)?, "only the body");
/// assert!(zonal::raw::view_body::<zonal::String>(&body[..16], 0, 0, 0).is_err());
/// # Ok::<(), zonal::Error>(())
/// ```
#[inline]
pub fn view_body<T: Root<Discipline: Viewable>>(
    body: &[u8],
    shared: usize,
    exports: usize,
    next_export: u64,
) -> Result<&T, Error> {
    let fits = exports <= body.len() / size_of::<Export>()
        && shared <= body.len() / 16
        && body.len() as u64 <= T::Discipline::REACH;
    if !fits || !(body.as_ptr().addr() | body.len()).is_multiple_of(8) {
        let message = "the image is malformed: its body is not aligned, or does not fit its counts";
        return Err(Error::new(ErrorKind::Malformed, message));
    }
    let (bytes, exports) = Export::split_off(body, exports);
    let blocks = Blocks { bytes, order: BlockOrder::Canonical, shared, next_export, reserved: 0..0 };
    drop(validate::<T, T::Discipline>(&blocks, exports, Some(Hooks::All))?);
    // SAFETY: the body starts with a valid `T`, and all that it reaches is borrowed with it.
    Ok(unsafe { &*pointer(body.as_ptr().addr()).cast() })
}

/// The root of an image, with no check at all.
///
/// ```
/// let image = zonal::Zone::<u32>::new(7).to_bytes();
/// // SAFETY: the image was just made from a `u32`.
/// assert_eq!(unsafe { *zonal::raw::root_of::<u32>(&image) }, 7);
/// ```
///
/// # Safety
///
/// The image is one that [`view`] would accept.
#[inline]
pub unsafe fn root_of<T: Root<Discipline: Viewable>>(image: &[u8]) -> &T {
    // SAFETY: an image that `view` accepts is aligned, and its body starts with a valid `T`.
    unsafe { &*pointer(image.as_ptr().expose_provenance() + crate::format::Header::body_start(image)).cast() }
}

fn aligned_parts<T: Root<Discipline: Region>>(image: &[u8], checksum: Checksum) -> Result<Parts<'_>, Error> {
    let parts = Parts::of_type::<T>(image, checksum)?.canonical()?;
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
    /// ```
    /// use zonal::Zone;
    ///
    /// let image = Zone::<zonal::Vec<u32>>::new(0..1000).to_bytes();
    /// // SAFETY: the image was made just now, and nothing has changed it.
    /// let numbers = unsafe { Zone::<zonal::Vec<u32>>::view_unchecked(&image)? };
    /// assert_eq!(numbers[999], 999);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the header is not an image's, the image holds another type, or the bytes are not aligned.
    ///
    /// # Safety
    ///
    /// The contents are trusted: if the header and the schema pass their checks, the rest of the image must be such
    /// that [`view`](Self::view) would accept it.
    pub unsafe fn view_unchecked(image: &[u8]) -> Result<&T, Error> {
        let body = aligned_parts::<T>(image, Checksum::Skip)?.body;
        // SAFETY: the body is aligned, and the caller vouches that it starts with a valid `T`.
        Ok(unsafe { &*pointer(body.as_ptr().expose_provenance()).cast() })
    }
}
