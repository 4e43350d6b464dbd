//! The fixed start of an image.

use core::ops::Range;

use super::ZoneId;
use super::checksums::{table_len, table_len_within};
use super::codec::Export;
use crate::{Error, ErrorKind};

/// The high first byte and the line end catch a file that was handled as text.
const MAGIC: [u8; 8] = *b"\x89ZONAL\r\n";

/// The version of the format in which this build saves images.
pub const VERSION: u32 = 2;

/// How the blocks (allocations) are arranged in an image's body.
///
/// ```
/// use zonal::image::{BlockOrder, Header};
///
/// let image = zonal::Zone::<u8>::new(7).to_bytes();
/// assert_eq!(Header::read(&image)?.order, BlockOrder::Canonical);
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockOrder {
    /// In one fixed order, with nothing between them, as in every saved image.
    Canonical = 0,
    /// Anywhere after the root, with gaps and spare room, as in a zone that lives in its file. Such an image can be
    /// opened, migrated and reflected on, but not read in place.
    Scattered = 1,
}

/// How many shared objects and exports the body of an image has.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub(crate) shared: usize,
    pub(crate) exports: usize,
}

/// The header of an image: its first [`SIZE`](Self::SIZE) bytes, decoded.
///
/// ```
/// use zonal::image::{Header, VERSION};
///
/// let image = zonal::Zone::<u8>::new(7).to_bytes();
/// let header = Header::read(&image[..Header::SIZE])?;
/// assert_eq!((header.version, header.len), (VERSION, image.len() as u64));
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The version of the format, 1 or 2. Version 2 has a checksum for each chunk of the body.
    pub version: u32,
    /// The order of the body's blocks. In version 1 it is canonical.
    pub order: BlockOrder,
    /// A checksum that depends on every byte of the header, the schema and the body.
    pub checksum: u32,
    /// The length of the whole image, a multiple of 8; or 0 in a live file.
    pub len: u64,
    /// The number of shared objects. In scattered order it is only an upper bound on their numbers.
    pub shared: u64,
    /// The length of the schema, which follows the header; a multiple of 8.
    pub schema_len: u32,
    /// The number of exports, which take 24 bytes each at the body's end.
    pub exports: u32,
    /// The zone's id.
    pub id: Option<ZoneId>,
    /// The number that the zone's next export will get.
    pub next_export: u64,
}

impl Header {
    /// The size of a header in bytes.
    pub const SIZE: usize = 56;

    /// The header that this build writes for a schema and a body of these lengths, in canonical order. Its checksum
    /// and its counts are 0, and it has no id.
    ///
    /// ```
    /// use zonal::image::{Checksum, Header, Parts};
    ///
    /// let image = zonal::Zone::<u8>::new(7).to_bytes();
    /// let Parts { schema, body, .. } = Parts::of(&image, Checksum::Verify)?;
    /// assert_eq!(Header::new(schema.len() as u32, body.len() as u64).len, image.len() as u64);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    #[inline]
    pub fn new(schema_len: u32, body_len: u64) -> Header {
        let len = Header::SIZE as u64 + u64::from(schema_len) + body_len + table_len(body_len);
        let (version, order) = (VERSION, BlockOrder::Canonical);
        Header {
            version,
            order,
            checksum: 0,
            len,
            shared: 0,
            schema_len,
            exports: 0,
            id: None,
            next_export: 0,
        }
    }

    /// Reads the header at the start of `bytes`, which may be less or more than the whole image.
    ///
    /// [`Header`] has an example.
    ///
    /// # Errors
    ///
    /// If the bytes are not an image, end within the header, or have a format version that this build does not
    /// read.
    pub fn read(bytes: &[u8]) -> Result<Header, Error> {
        if bytes.is_empty() {
            return Err(Error::new(ErrorKind::Truncated, "it is empty, so not a zonal image"));
        }
        if !bytes.starts_with(&MAGIC) && !MAGIC.starts_with(bytes) {
            return Err(Error::new(
                ErrorKind::NotAnImage,
                "not a zonal image: its first bytes are not the signature",
            ));
        }
        let Some(bytes) = bytes.first_chunk::<{ Header::SIZE }>() else {
            let message =
                format_args!("the image is cut short: it ends in its header, after {} bytes", bytes.len());
            return Err(Error::new(ErrorKind::Truncated, message));
        };
        let word = |index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
        let (version, order) = match (u32::from(word(1) as u16), (word(1) >> 16) as u16) {
            (version @ (1 | 2), 0) => (version, BlockOrder::Canonical),
            (2, 1) => (2, BlockOrder::Scattered),
            _ => {
                let version = word(1) as u32;
                let cause =
                    if version == 0 { "it is damaged" } else { "a newer zonal wrote it, or it is damaged" };
                let message = format_args!(
                    "the image has format version {version}, and this build reads 1 and 2: {cause}"
                );
                return Err(Error::new(ErrorKind::Version, message));
            }
        };
        Ok(Header {
            version,
            order,
            checksum: (word(1) >> 32) as u32,
            len: word(2),
            shared: word(3),
            schema_len: word(4) as u32,
            exports: (word(4) >> 32) as u32,
            id: ZoneId::new(word(5)),
            next_export: word(6),
        })
    }

    /// Whether this is the start of a zone that lives in its file, and not of an image.
    ///
    /// ```
    /// let image = zonal::Zone::<u8>::new(7).to_bytes();
    /// assert!(!zonal::image::Header::read(&image)?.is_live());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn is_live(&self) -> bool {
        self.order == BlockOrder::Scattered && self.len == 0
    }

    /// Where the body starts, in an image whose header is trusted.
    #[inline]
    pub(crate) fn body_start(image: &[u8]) -> usize {
        Header::SIZE + u64::from_le_bytes(image.as_chunks().0[4]) as u32 as usize
    }

    /// Checks that the image is `found` bytes long.
    pub(crate) fn expect_len(&self, found: u64) -> Result<(), Error> {
        if self.is_live() {
            let message =
                "it is a live file, not an image: open it by its path, with `ZoneFile` or `Zone::open`";
            return Err(Error::new(ErrorKind::Version, message));
        }
        let (kind, what) = match found.cmp(&self.len) {
            core::cmp::Ordering::Equal => return Ok(()),
            core::cmp::Ordering::Less => (ErrorKind::Truncated, "is cut short"),
            core::cmp::Ordering::Greater => (ErrorKind::Extended, "has extra bytes at its end"),
        };
        Err(Error::new(
            kind,
            format_args!("the image {what}: its header says {} bytes, and there are {found}", self.len),
        ))
    }

    /// Refuses a scattered body, where one is to be read in place or is nested.
    pub(crate) fn expect_canonical(&self) -> Result<(), Error> {
        if self.order == BlockOrder::Canonical {
            return Ok(());
        }
        let message =
            "the image is in scattered order, so it cannot be read in place: use `open` or `from_bytes`";
        Err(Error::new(ErrorKind::Version, message))
    }

    /// Checks that the parts fit in the whole.
    pub(crate) fn expect_parts(&self) -> Result<(), Error> {
        let exports = u64::from(self.exports) * size_of::<Export>() as u64;
        let fits = self.head_len() + exports + self.table_len() < self.len
            && (self.version == 1 || self.chunked_table_len().is_some())
            && self.shared <= self.len / 16;
        if fits && self.len.is_multiple_of(8) && self.schema_len.is_multiple_of(8) {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Malformed,
            "the image is malformed: the lengths in its header do not fit together",
        ))
    }

    /// The bytes of the header and the schema.
    #[inline]
    pub(crate) fn head_len(&self) -> u64 {
        Header::SIZE as u64 + u64::from(self.schema_len)
    }

    /// The bytes of the table of checksums, if the image has checksums by chunk and its lengths allow them.
    #[inline]
    pub(super) fn chunked_table_len(&self) -> Option<u64> {
        table_len_within(self.len.checked_sub(self.head_len()).filter(|_| self.version != 1)?)
    }

    /// The size in bytes of the table of checksums, which follows the body. Small images have none, nor do those of
    /// version 1.
    ///
    /// ```
    /// let image = zonal::Zone::<zonal::Vec<u8>>::new(&[0; 60_000][..]).to_bytes();
    /// assert_eq!(zonal::image::Header::read(&image)?.table_len(), 16);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    #[inline]
    pub fn table_len(&self) -> u64 {
        self.chunked_table_len().unwrap_or(0)
    }

    /// This header of an image that ends with its body, for the same image in today's version and with its table.
    pub(crate) fn with_table(self) -> Header {
        Header { version: VERSION, len: self.len + table_len(self.len - self.head_len()), ..self }
    }

    pub(super) fn schema(&self) -> Range<usize> {
        Header::SIZE..Header::SIZE + self.schema_len as usize
    }

    pub(crate) fn body(&self) -> Range<usize> {
        self.schema().end..(self.len - self.table_len()) as usize
    }

    pub(crate) fn counts(&self) -> Counts {
        Counts { shared: self.shared as usize, exports: self.exports as usize }
    }

    /// Writes the header at the start of `image`.
    ///
    /// ```
    /// use zonal::image::Header;
    ///
    /// let (header, mut bytes) = (Header::new(16, 8), [0; Header::SIZE]);
    /// header.write(&mut bytes);
    /// assert_eq!(Header::read(&bytes)?, header);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `image` is shorter than a header.
    pub fn write(&self, image: &mut [u8]) {
        let halves = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let words = [
            u64::from_le_bytes(MAGIC),
            halves(self.version | (self.order as u32) << 16, self.checksum),
            self.len,
            self.shared,
            halves(self.schema_len, self.exports),
            self.id.map_or(0, ZoneId::get),
            self.next_export,
        ];
        image[..Header::SIZE].copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
    }
}
