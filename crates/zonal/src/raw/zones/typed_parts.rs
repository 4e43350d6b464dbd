//! An image's parts, seen as those of a Rust type.

use crate::format::schema::Schema;
use crate::format::{BlockOrder, Checksum, Header, Parts};
use crate::raw::{Discipline, Export, Region, Root, described};
use crate::{Error, ErrorKind};

/// The schema of `T` as its images hold it. It is computed on first use, and cached.
///
/// ```
/// use zonal::image::{Checksum, Parts};
///
/// let image = zonal::Zone::<u8>::new(7).to_bytes();
/// assert_eq!(Parts::of(&image, Checksum::Verify)?.schema, zonal::raw::encoded_schema::<u8>());
/// # Ok::<(), zonal::Error>(())
/// ```
#[inline]
pub fn encoded_schema<T: Root<Discipline: Region>>() -> &'static [u8] {
    &described::<T>().head[Header::SIZE..]
}

impl<'a> Parts<'a> {
    /// Like [`of`](Self::of), and also checks that the schema is that of `T`.
    pub(crate) fn of_type<T: Root<Discipline: Region>>(
        image: &'a [u8],
        checksum: Checksum,
    ) -> Result<Parts<'a>, Error> {
        let parts = Parts::of(image, checksum)?;
        if parts.schema != encoded_schema::<T>() {
            return Err(Schema::of::<T>().refusal_of(&Schema::decode(parts.schema)?));
        }
        if image.len() as u64 > T::Discipline::REACH {
            return Err(Error::new(ErrorKind::Malformed, "the image is larger than its pointers can span"));
        }
        Ok(parts)
    }

    /// Whether `image` has the alignment, the order and the schema for being read in place as a `T`.
    pub(crate) fn can_be_viewed_as<T: Root<Discipline: Region>>(image: &[u8]) -> bool {
        image.as_ptr().addr().is_multiple_of(8)
            && Header::read(image).is_ok_and(|header| header.order == BlockOrder::Canonical)
            && image[Header::SIZE..].starts_with(&described::<T>().head[Header::SIZE..])
    }

    /// The exports of an image that starts at a multiple of 8.
    pub(crate) fn exports(&self) -> &'a [Export] {
        Export::split_off(self.body, self.header.exports as usize).1
    }
}
