//! Images: a header, a schema, then the zone's bytes as they are in memory. `docs/format.md` specifies them.

#[cfg(feature = "std")]
pub(crate) mod file;
pub(crate) mod header;
#[cfg(all(test, feature = "std"))]
mod scattered_tests;

#[cfg(feature = "std")]
pub use file::{Origin, Update, create_file, read_file, read_image, replace_file, write_file};
pub use header::{BlockOrder, Header, VERSION, seal};

use crate::raw::{Blocks, Context, Counts, Export, Hooks};
use crate::schema::{Schema, described};
use crate::{Discipline, Error, ErrorKind, Image, PlaceError, Region, Root, Viewable, Zone};

/// Whether a call computes the image's checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checksum {
    /// It does, as every call of [`Zone`] does that is not `unsafe`.
    Verify,
    /// It does not: for storage that has a checksum of its own.
    Skip,
}

/// An image split into its parts, whatever its type. Only the header has been checked.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Parts<'a> {
    /// The header.
    pub header: Header,
    /// The encoded [`Schema`].
    pub schema: &'a [u8],
    /// The zone's bytes, starting with the root and ending with the exports.
    pub body: &'a [u8],
}

impl<'a> Parts<'a> {
    /// Checks the signature, version, length and checksum of `image`.
    pub fn of(image: &'a [u8], checksum: Checksum) -> Result<Parts<'a>, Error> {
        let header = Header::read(image)?;
        header.expect_len(image.len() as u64)?;
        if checksum == Checksum::Verify && header::checksum_of(image) != header.checksum {
            return Err(Error::new(ErrorKind::Checksum, "the image is damaged: its checksum does not match"));
        }
        header.expect_parts()?;
        Ok(Parts { header, schema: &image[header.schema()], body: &image[header.body()] })
    }

    /// Also checks that the schema is that of `T`.
    pub(crate) fn of_type<T: Root<Discipline: Region>>(
        image: &'a [u8],
        checksum: Checksum,
    ) -> Result<Parts<'a>, Error> {
        let parts = Parts::of(image, checksum)?;
        if *parts.schema != described::<T>().head[Header::SIZE..] {
            return Err(Schema::of::<T>().refusal_of(&Schema::decode(parts.schema)?));
        }
        if image.len() as u64 > T::Discipline::REACH {
            return Err(Error::new(ErrorKind::Malformed, "the image is larger than its pointers can span"));
        }
        Ok(parts)
    }

    /// Refuses a scattered body. A reference into one must never be handed out: a zone that lives in its file would take
    /// the objects of such an image, in one of its vectors, for its own.
    pub(crate) fn canonical(self) -> Result<Parts<'a>, Error> {
        if self.header.order == BlockOrder::Canonical {
            return Ok(self);
        }
        let message =
            "the image has format version 2, which cannot be read in place: use `open` or `from_bytes`";
        Err(Error::new(ErrorKind::Version, message))
    }

    /// The body without its exports, for a check.
    pub(crate) fn blocks(&self) -> Blocks<'a> {
        let Header { order, next_export, .. } = self.header;
        let Counts { shared, exports } = self.header.counts();
        let bytes = &self.body[..self.body.len() - exports * size_of::<Export>()];
        Blocks { bytes, order, shared, next_export, reserved: 0..0 }
    }

    /// The exports of an image that starts at a multiple of 8.
    pub(crate) fn exports(&self) -> &'a [Export] {
        Export::split_off(self.body, self.header.exports as usize).1
    }
}

/// Validates an image and makes a zone of it, as [`Zone::from_image`] does, with or without its checksum.
///
/// ```
/// use zonal::image::{self, Checksum};
///
/// let mut bytes = zonal::Image::new();
/// image::write(&zonal::Zone::<u32>::new(7), &mut bytes, Checksum::Skip)?;
/// assert_eq!(*image::read::<u32>(bytes, Checksum::Skip)?, 7);
/// # Ok::<(), zonal::Error>(())
/// ```
pub fn read<T: Root<Discipline: Region>>(image: Image, checksum: Checksum) -> Result<Zone<T>, Error> {
    Zone::from_any_image(image, T::Discipline::context()?, checksum, Hooks::All)
}

/// Makes `image` the image of `zone`, as [`Zone::write_into`] does, with or without its checksum.
pub fn write<T: Root<Discipline: Region>>(
    zone: &Zone<T>,
    image: &mut Image,
    checksum: Checksum,
) -> Result<(), Error> {
    zone.run_users_hooks()?;
    Ok(zone.write_unchecked(image, checksum)?)
}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// The header, with no checksum, for a body of `body_len` bytes.
    fn header_for(&self, order: BlockOrder, body_len: u64, counts: Counts) -> Header {
        let (head, identity) = (&described::<T>().head, self.identity());
        Header {
            order,
            checksum: 0,
            len: head.len() as u64 + body_len,
            shared: counts.shared as u64,
            schema_len: (head.len() - Header::SIZE) as u32,
            exports: counts.exports as u32,
            id: identity.id,
            next_export: identity.next,
        }
    }

    /// Like [`write`], but it runs no hook.
    fn write_unchecked(&self, image: &mut Image, checksum: Checksum) -> Result<(), PlaceError> {
        let head = &described::<T>().head;
        let counts = self.pack_after(head, image, None)?;
        self.header_for(BlockOrder::Canonical, (image.len() - head.len()) as u64, counts).write(image);
        if checksum == Checksum::Verify {
            seal(image);
        }
        Ok(())
    }

    pub(crate) fn unchecked_image(&self) -> Result<Image, PlaceError> {
        let mut image = Image::new();
        self.write_unchecked(&mut image, Checksum::Verify)?;
        image.trim();
        Ok(image)
    }

    /// Fills an empty file with the zone's image, without a second copy of the zone in memory.
    #[cfg(feature = "std")]
    pub(crate) fn stream_image(
        &self,
        file: &mut dyn crate::raw::Medium,
        order: BlockOrder,
    ) -> Result<(), Error> {
        self.run_users_hooks()?;
        let mut head = described::<T>().head.to_vec();
        let (len, crc, counts) = self.stream_body(file, head.len() as u64, order)?;
        let mut header = self.header_for(order, len, counts);
        if header.len > T::Discipline::REACH {
            return Err(PlaceError::Full.into());
        }
        header.write(&mut head);
        let mut checksum = header::start_checksum(&head);
        checksum.combine(&crc);
        header.checksum = checksum.finalize();
        header.write(&mut head);
        file.rewind()?;
        Ok(file.write_all(&head)?)
    }

    /// The zone's image as it is, even if a `validate` hook would refuse to open it. The same edits give the same bytes,
    /// and only what the root reaches is in them. To store an image, use a call that can fail, and so runs the hooks
    /// first: [`try_to_bytes`](Self::try_to_bytes) or `save`.
    ///
    /// # Panics
    ///
    /// If there is no memory for it.
    #[track_caller]
    pub fn to_bytes(&self) -> Image {
        crate::error::or_panic(self.unchecked_image())
    }

    /// Like [`to_bytes`](Self::to_bytes), but a failure is an error, and so is a value that its `validate` hook refuses.
    pub fn try_to_bytes(&self) -> Result<Image, Error> {
        self.run_users_hooks()?;
        Ok(self.unchecked_image()?)
    }

    /// Replaces the content of `image` with the zone's image, reusing its memory. If a `validate` hook refuses a
    /// value, `image` stays as it was.
    pub fn write_into(&self, image: &mut Image) -> Result<(), Error> {
        write(self, image, Checksum::Verify)
    }

    /// Copies and validates an image at any alignment.
    pub fn from_bytes(image: &[u8]) -> Result<Zone<T>, Error> {
        let header = Header::read(image)?;
        #[cfg(feature = "std")]
        if header.is_live() {
            return Zone::from_image(crate::live::image_of_bytes(image)?);
        }
        header.expect_len(image.len() as u64)?;
        if const { T::Discipline::NUMBERS_OBJECTS } && image.as_ptr().addr().is_multiple_of(8) {
            return Zone::copied_from(
                Parts::of_type::<T>(image, Checksum::Verify)?,
                T::Discipline::context()?,
                Hooks::All,
            );
        }
        Zone::from_image(Image::copy_of(image)?)
    }

    /// Validates an image and takes it over, with no copy.
    pub fn from_image(image: Image) -> Result<Zone<T>, Error> {
        Zone::from_image_in(T::Discipline::context()?, image)
    }

    /// Like [`from_image`](Self::from_image), with an allocator that the caller has set up.
    pub fn from_image_in(context: Context<T>, image: Image) -> Result<Zone<T>, Error> {
        Zone::from_any_image(image, context, Checksum::Verify, Hooks::All)
    }
}

impl<T: Root<Discipline: Viewable>> Zone<T> {
    /// Validates an image and reads it where it lies, which must be at a multiple of 8.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let image = Zone::<zonal::Vec<zonal::String>>::new(["no", "copy"]).to_bytes();
    /// let words = Zone::<zonal::Vec<zonal::String>>::view(&image)?;
    /// assert_eq!(words[1], "copy");
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn view(image: &[u8]) -> Result<&T, Error> {
        crate::raw::view(image, Checksum::Verify)
    }
}
