//! An image taken apart, whatever its type.

use core::ops::Range;

use super::checksums;
use super::codec::Export;
use super::header::{BlockOrder, Counts, Header};
use crate::Error;

/// Whether a call computes the image's checksum.
///
/// ```
/// use zonal::image::{Checksum, Parts};
///
/// let mut image = zonal::Zone::<u64>::new(7).to_bytes().to_vec();
/// *image.last_mut().unwrap() ^= 1;
/// assert!(Parts::of(&image, Checksum::Verify).is_err());
/// assert!(Parts::of(&image, Checksum::Skip).is_ok());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checksum {
    /// Compute the checksum, as every safe method of [`Zone`](crate::Zone) does.
    Verify,
    /// Skip the checksum. This is for storage that has a checksum of its own.
    Skip,
}

/// An image split into its parts, whatever its type. Only the header has been checked.
///
/// ```
/// use zonal::image::{Checksum, Parts};
///
/// let image = zonal::Zone::<u64>::new(7).to_bytes();
/// assert_eq!(Parts::of(&image, Checksum::Verify)?.body, 7_u64.to_le_bytes());
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Parts<'a> {
    /// The header.
    pub header: Header,
    /// The encoded [`Schema`](crate::schema::Schema).
    pub schema: &'a [u8],
    /// The zone's bytes, starting with the root and ending with the exports.
    pub body: &'a [u8],
}

impl<'a> Parts<'a> {
    /// Splits `image` into its parts. [`Parts`] has an example.
    ///
    /// # Errors
    ///
    /// If its signature, version, length or checksum is wrong, or the parts that its header describes do not fit in
    /// it.
    pub fn of(image: &'a [u8], checksum: Checksum) -> Result<Parts<'a>, Error> {
        let header = Header::read(image)?;
        header.expect_len(image.len() as u64)?;
        if checksum == Checksum::Verify {
            checksums::verify(image, &header)?;
        }
        header.expect_parts()?;
        Ok(Parts { header, schema: &image[header.schema()], body: &image[header.body()] })
    }

    /// Refuses a scattered body. A reference into one must never be handed out: a zone that lives in its file would take
    /// the objects of such an image, in one of its vectors, for its own.
    pub(crate) fn canonical(self) -> Result<Parts<'a>, Error> {
        self.header.expect_canonical().map(|()| self)
    }

    /// The body without its exports, for a check.
    pub(crate) fn blocks(&self) -> Blocks<'a> {
        let Header { order, next_export, .. } = self.header;
        let Counts { shared, exports } = self.header.counts();
        let bytes = &self.body[..self.body.len() - exports * size_of::<Export>()];
        Blocks { bytes, order, shared, next_export, reserved: 0..0 }
    }
}

/// Foreign bytes that are said to be the blocks of a zone, and what else is said of them.
#[derive(Clone)]
pub(crate) struct Blocks<'a> {
    /// The root comes first. The length is a multiple of 8.
    pub(crate) bytes: &'a [u8],
    pub(crate) order: BlockOrder,
    /// How many shared objects there are. In scattered order it is only a bound above their numbers.
    pub(crate) shared: usize,
    /// A bound above the numbers of the exports.
    pub(crate) next_export: u64,
    /// Offsets that no block may cover, in scattered order.
    pub(crate) reserved: Range<usize>,
}
