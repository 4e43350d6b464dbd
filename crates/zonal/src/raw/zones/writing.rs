//! From a zone to a whole image: the header and the schema around a [packed](super::packing) body.

use super::exports::Exports;
use crate::format::{BlockOrder, Checksum, Counts, Header, VERSION, seal};
use crate::raw::{Image, Region, Root, Zone, described};
use crate::{Error, PlaceError};

/// The header, with no checksum and in canonical order, for an image that ends with its body of `body_len` bytes.
pub(super) fn header_for(head_len: usize, body_len: u64, counts: Counts, identity: &Exports) -> Header {
    Header {
        version: VERSION,
        order: BlockOrder::Canonical,
        checksum: 0,
        len: head_len as u64 + body_len,
        shared: counts.shared as u64,
        schema_len: (head_len - Header::SIZE) as u32,
        exports: counts.exports as u32,
        id: identity.id,
        next_export: identity.next,
    }
}

impl<T: Root<Discipline = D>, D: Region> Zone<T> {
    /// Makes `image` the zone's image, unless a hook of a user's would keep that from opening.
    pub(crate) fn write_checked(&self, image: &mut Image, checksum: Checksum) -> Result<(), Error> {
        self.run_users_hooks()?;
        Ok(self.write_unchecked(image, checksum)?)
    }

    /// Makes `image` the zone's image, and runs no hook.
    fn write_unchecked(&self, image: &mut Image, checksum: Checksum) -> Result<(), PlaceError> {
        let head = &described::<T>().head;
        let counts = self.pack_after(head, image, None)?;
        image.complete(header_for(
            head.len(),
            (image.len() - head.len()) as u64,
            counts,
            &self.state.exports,
        ))?;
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
        let header =
            Header { order, ..header_for(head.len(), len, counts, &self.state.exports) }.with_table();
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
