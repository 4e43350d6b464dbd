//! From a zone to a whole image: the header and the schema around a [packed](super::packing) body.

use crate::format::{BlockOrder, Checksum, Counts, Header, VERSION, seal};
use crate::raw::{Image, Region, Root, Zone, described};
use crate::{Error, PlaceError};

impl<T: Root<Discipline = D>, D: Region> Zone<T> {
    /// Makes `image` the zone's image, unless a hook of a user's would keep that from opening.
    pub(crate) fn write_checked(&self, image: &mut Image, checksum: Checksum) -> Result<(), Error> {
        self.run_users_hooks()?;
        Ok(self.write_unchecked(image, checksum)?)
    }

    /// The header, with no checksum, for an image that ends with its body of `body_len` bytes.
    pub(super) fn header_for(&self, order: BlockOrder, body_len: u64, counts: Counts) -> Header {
        let (head, identity) = (&described::<T>().head, self.identity());
        Header {
            version: VERSION,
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

    /// Makes `image` the zone's image, and runs no hook.
    fn write_unchecked(&self, image: &mut Image, checksum: Checksum) -> Result<(), PlaceError> {
        let head = &described::<T>().head;
        let counts = self.pack_after(head, image, None)?;
        image.complete(self.header_for(BlockOrder::Canonical, (image.len() - head.len()) as u64, counts))?;
        if image.len() as u64 > D::REACH {
            return Err(PlaceError::Full);
        }
        if checksum == Checksum::Verify {
            seal(image);
        }
        Ok(())
    }

    /// The zone's image, whatever its hooks would say.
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
        file: &mut dyn super::stream::Medium,
        order: BlockOrder,
    ) -> Result<(), Error> {
        self.run_users_hooks()?;
        let mut head = described::<T>().head.to_vec();
        let (len, sums, counts) = self.stream_body(file, head.len() as u64, order)?;
        let header = self.header_for(order, len, counts).with_table();
        if header.len > D::REACH {
            return Err(PlaceError::Full.into());
        }
        header.write(&mut head);
        let mut table = Image::zeroed(header.table_len() as usize)?;
        crate::format::checksums::seal_around(&mut head, sums.all(), &mut table);
        file.write_all(&table)?;
        file.rewind()?;
        Ok(file.write_all(&head)?)
    }
}
