//! Low-level access to *images*. An image is a zone as bytes: a header, a schema, then the zone's bytes as they are
//! in memory.
//!
//! Most programs need only the methods of [`Zone`], which [Images and files](crate::manual::images) explains.
//! [The image format](crate::manual::format) specifies the bytes.

#[cfg(feature = "std")]
pub(crate) mod file;
#[cfg(all(test, feature = "std"))]
mod scattered_tests;

#[cfg(feature = "std")]
pub use file::{Update, create_file, read_file, read_image, replace_file, write_file};

#[cfg(feature = "std")]
pub use crate::format::origin::Origin;
pub use crate::format::{BlockOrder, Checksum, Header, Parts, VERSION, seal};
use crate::raw::{Context, Hooks};
use crate::{Discipline, Error, Image, Region, Root, Viewable, Zone};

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
///
/// # Errors
///
/// As for [`Zone::from_image`].
pub fn read<T: Root<Discipline: Region>>(image: Image, checksum: Checksum) -> Result<Zone<T>, Error> {
    Zone::from_any_image(image, T::Discipline::context()?, checksum, Hooks::All)
}

/// Writes the image of `zone` into `image`, as [`Zone::write_into`] does, with or without its checksum. [`read`]
/// has an example.
///
/// # Errors
///
/// As for [`Zone::write_into`].
pub fn write<T: Root<Discipline: Region>>(
    zone: &Zone<T>,
    image: &mut Image,
    checksum: Checksum,
) -> Result<(), Error> {
    zone.write_checked(image, checksum)
}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// The zone as bytes, which we call its *image*. It does not run your `validate` hooks, so it may give an image
    /// that they refuse to open.
    ///
    /// The same edits give the same bytes, and only what the root reaches is in them. To store an image, use a call
    /// that can fail, and so runs the hooks first: [`try_to_bytes`](Self::try_to_bytes) or `save`.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<u8>>::new([1, 2, 3]);
    /// zone.edit(|z| z.truncate(2));
    /// assert_eq!(zone.to_bytes(), Zone::<zonal::Vec<u8>>::new([1, 2]).to_bytes());
    /// ```
    ///
    /// # Panics
    ///
    /// If there is no memory for it.
    #[track_caller]
    pub fn to_bytes(&self) -> Image {
        crate::error::or_panic(self.unchecked_image())
    }

    /// Like [`to_bytes`](Self::to_bytes), but runs your `validate` hooks first, and does not panic.
    ///
    /// ```
    /// use zonal::{ErrorKind, Zone, zoned};
    ///
    /// #[zoned(validate = Self::check)]
    /// struct Percent(u8);
    ///
    /// impl Percent {
    ///     fn check(&self) -> Result<(), &'static str> {
    ///         if self.0 <= 100 { Ok(()) } else { Err("it is above 100") }
    ///     }
    /// }
    ///
    /// let error = Zone::<Percent>::new(NewPercent(120)).try_to_bytes().unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Invalid);
    /// ```
    ///
    /// # Errors
    ///
    /// If a hook refuses a value, or memory runs out.
    pub fn try_to_bytes(&self) -> Result<Image, Error> {
        self.run_users_hooks()?;
        Ok(self.unchecked_image()?)
    }

    /// Replaces the content of `image` with the zone's image, reusing its memory. If a `validate` hook refuses a
    /// value, `image` stays as it was.
    ///
    /// ```
    /// use zonal::{Image, Zone};
    ///
    /// let mut buffer = Image::new();
    /// for number in 0..3 {
    ///     Zone::<u32>::new(number).write_into(&mut buffer)?;
    ///     assert_eq!(Zone::<u32>::view(&buffer)?, &number);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a hook refuses a value, or memory runs out.
    pub fn write_into(&self, image: &mut Image) -> Result<(), Error> {
        write(self, image, Checksum::Verify)
    }

    /// Makes a zone from the bytes of an image, by copying and validating them. They need not be aligned.
    ///
    /// ```
    /// use zonal::{ErrorKind, Zone};
    ///
    /// let mut bytes = Zone::<zonal::String>::new("over the wire").to_bytes().to_vec();
    /// assert_eq!(*Zone::<zonal::String>::from_bytes(&bytes)?, "over the wire");
    ///
    /// *bytes.last_mut().unwrap() ^= 1;
    /// assert_eq!(Zone::<zonal::String>::from_bytes(&bytes).unwrap_err().kind(), ErrorKind::Checksum);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the bytes are not one whole image, are damaged or hold another type, if a `validate` hook refuses a value, or
    /// if memory runs out.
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

    /// Validates an image and uses its buffer as the zone's memory, without copying it.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let image = Zone::<zonal::Vec<u8>>::new([1]).to_bytes();
    /// let mut zone = Zone::<zonal::Vec<u8>>::from_image(image)?;
    /// zone.edit(|z| z.push(2));
    /// assert_eq!(*zone, [1, 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`from_bytes`](Self::from_bytes).
    pub fn from_image(image: Image) -> Result<Zone<T>, Error> {
        Zone::from_image_in(T::Discipline::context()?, image)
    }

    /// Like [`from_image`](Self::from_image), with an allocator that the caller has set up.
    ///
    /// ```
    /// use zonal::{Arena, PlaceError, Zone};
    ///
    /// let image = Zone::<zonal::Vec<u8>>::new([1]).to_bytes();
    /// let mut zone = Zone::<zonal::Vec<u8>>::from_image_in(Arena::new().with_limit(1024), image)?;
    /// assert_eq!(zone.edit(|z| z.try_resize(5000, 0)), Err(PlaceError::Full));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`from_bytes`](Self::from_bytes), and if the allocator cannot take the image.
    pub fn from_image_in(context: Context<T>, image: Image) -> Result<Zone<T>, Error> {
        Zone::from_any_image(image, context, Checksum::Verify, Hooks::All)
    }
}

impl<T: Root<Discipline: Viewable>> Zone<T> {
    /// Validates an image and returns a reference to its root, without copying it. The bytes must be aligned to 8.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let image = Zone::<zonal::Vec<zonal::String>>::new(["no", "copy"]).to_bytes();
    /// let words = Zone::<zonal::Vec<zonal::String>>::view(&image)?;
    /// assert_eq!(words[1], "copy");
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`from_bytes`](Self::from_bytes), and if the bytes do not start at a multiple of 8 or come from a live
    /// file.
    pub fn view(image: &[u8]) -> Result<&T, Error> {
        crate::raw::view(image, Checksum::Verify)
    }
}
