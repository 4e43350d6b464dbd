//! Images: a header, a schema, then the zone's bytes as they are in memory. `docs/format.md` specifies them.

#[cfg(feature = "std")]
pub(crate) mod file;
pub(crate) mod header;

#[cfg(feature = "std")]
pub use file::{Origin, Update, create_file, read_file, read_image, replace_file, write_file};
pub use header::{Header, VERSION, seal};

use crate::raw::Context;
use crate::schema::{Schema, described};
use crate::{Discipline, Error, ErrorKind, Image, Region, Root, Viewable, Zone};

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
}

/// Makes `image` the image of `zone`, as [`Zone::write_into`] does, with or without its checksum.
pub fn write<T: Root<Discipline: Region>>(
    zone: &Zone<T>,
    image: &mut Image,
    checksum: Checksum,
) -> Result<(), Error> {
    let head = &described::<T>().head;
    let (counts, identity) = (zone.pack_after(head, image, None)?, zone.identity());
    let header = Header {
        checksum: 0,
        len: image.len() as u64,
        shared: counts.shared as u64,
        schema_len: (head.len() - Header::SIZE) as u32,
        exports: counts.exports as u32,
        id: identity.id,
        next_export: identity.next,
    };
    header.write(image);
    if checksum == Checksum::Verify {
        seal(image);
    }
    Ok(())
}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// The zone's image. The same edits give the same bytes, and only what the root reaches is in them.
    ///
    /// # Panics
    ///
    /// If there is no memory for it.
    #[track_caller]
    pub fn to_bytes(&self) -> Image {
        self.try_to_bytes().unwrap_or_else(|error| panic!("{error}"))
    }

    /// Like [`to_bytes`](Self::to_bytes), but a failure is an error.
    pub fn try_to_bytes(&self) -> Result<Image, Error> {
        let mut image = Image::new();
        self.write_into(&mut image)?;
        image.trim();
        Ok(image)
    }

    /// Replaces the content of `image` with the zone's image, reusing its memory.
    pub fn write_into(&self, image: &mut Image) -> Result<(), Error> {
        write(self, image, Checksum::Verify)
    }

    /// Copies and validates an image at any alignment.
    pub fn from_bytes(image: &[u8]) -> Result<Zone<T>, Error> {
        Header::read(image)?.expect_len(image.len() as u64)?;
        if const { T::Discipline::NUMBERS_OBJECTS } && image.as_ptr().addr().is_multiple_of(8) {
            return Zone::landed(image, T::Discipline::context()?, Checksum::Verify);
        }
        Zone::from_image(Image::copy_of(image)?)
    }

    /// Validates an image and takes it over, with no copy.
    pub fn from_image(image: Image) -> Result<Zone<T>, Error> {
        Zone::from_image_in(T::Discipline::context()?, image)
    }

    /// Like [`from_image`](Self::from_image), with an allocator that the caller has set up.
    pub fn from_image_in(context: Context<T>, image: Image) -> Result<Zone<T>, Error> {
        Zone::from_memory(image.into(), context, Checksum::Verify)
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
