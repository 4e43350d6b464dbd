//! A zone as it is stored: its image, with an 8-byte fingerprint in place of the schema, which is stored once.
//!
//! The entry's [checks](crate::checks) cover the record and its key, so the image's own checksum is not kept up.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use zonal::Image;
use zonal::image::{Checksum, Header, Parts};
use zonal::schema::Schema;

use crate::entries::{Entries, Lookup};
use crate::{Error, keys};

/// The parts of a record, whose lengths agree with its header.
pub(crate) struct Record<'a> {
    pub(crate) header: Header,
    header_bytes: &'a [u8],
    pub(crate) fingerprint: [u8; 8],
    /// All that follows the schema: the body, and in a large image the room for its checksums.
    body: &'a [u8],
}

impl<'a> Record<'a> {
    pub(crate) fn read(content: &'a [u8]) -> Result<Record<'a>, Error> {
        let header = Header::read(content)?;
        let (header_bytes, rest) = content.split_at(Header::SIZE);
        match rest.split_first_chunk() {
            Some((&fingerprint, body))
                if header.schema_len as usize <= Schema::MAX_BYTES
                    && header.len == (Header::SIZE + body.len()) as u64 + u64::from(header.schema_len) =>
            {
                Ok(Record { header, header_bytes, fingerprint, body })
            }
            _ => Err(Error::damaged("a record has the wrong length")),
        }
    }

    /// The record that stands for `image`, and the schema that it leaves out.
    pub(crate) fn of(image: &'a [u8]) -> Result<(Record<'a>, &'a [u8]), Error> {
        let Parts { header, schema, .. } = Parts::of(image, Checksum::Skip)?;
        let body = &image[Header::SIZE + schema.len()..];
        let fingerprint = fingerprint_of(schema).to_le_bytes();
        Ok((Record { header, header_bytes: &image[..Header::SIZE], fingerprint, body }, schema))
    }

    /// The pieces of its content, in order.
    pub(crate) fn parts(&self) -> [&[u8]; 3] {
        [self.header_bytes, &self.fingerprint, self.body]
    }

    pub(crate) fn schema_key(&self) -> [u8; 9] {
        keys::of_schema(u64::from_le_bytes(self.fingerprint))
    }

    pub(crate) fn image_len(&self) -> usize {
        self.header.len as usize
    }

    /// Copies the image into `image`, which is [`image_len`](Self::image_len) bytes long.
    pub(crate) fn fill(&self, schema: &[u8], image: &mut [u8]) -> Result<(), Error> {
        if schema.len() != self.header.schema_len as usize {
            return Err(Error::damaged("a record's schema has the wrong length"));
        }
        let (head, body) = image.split_at_mut(Header::SIZE + schema.len());
        head[..Header::SIZE].copy_from_slice(self.header_bytes);
        head[Header::SIZE..].copy_from_slice(schema);
        body.copy_from_slice(self.body);
        Ok(())
    }
}

pub(crate) fn fingerprint_of(schema: &[u8]) -> u64 {
    rapidhash::v3::rapidhash_v3(schema)
}

/// The schemas that have been met, by fingerprint. One fingerprint means the same in every snapshot.
#[derive(Default)]
pub(crate) struct Schemas(RwLock<BTreeMap<u64, Vec<u8>>>);

impl Schemas {
    pub(crate) fn remember(&self, record: &Record<'_>, schema: Vec<u8>) {
        let fingerprint = u64::from_le_bytes(record.fingerprint);
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(fingerprint, schema);
    }

    /// Like [`Record::fill`], with the schema from here or from `entries`.
    pub(crate) fn fill(
        &self,
        record: &Record<'_>,
        entries: &Entries<'_>,
        image: &mut [u8],
    ) -> Result<(), Error> {
        let fingerprint = u64::from_le_bytes(record.fingerprint);
        if let Some(schema) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&fingerprint) {
            return record.fill(schema, image);
        }
        let schema = entries.content(&record.schema_key(), Lookup::Get, |schema| Ok(schema.to_vec()))?;
        let schema = schema.ok_or_else(|| Error::damaged("a record's schema is missing"))?;
        record.fill(&schema, image)?;
        self.remember(record, schema);
        Ok(())
    }

    /// The image that the content of a zone's entry stands for, without its checksum.
    pub(crate) fn image(&self, content: &[u8], entries: &Entries<'_>) -> Result<Image, Error> {
        let record = Record::read(content)?;
        let mut image = Image::zeroed(record.image_len())?;
        self.fill(&record, entries, &mut image)?;
        Ok(image)
    }
}

/// Changes the header of an image.
pub(crate) fn amend(image: &mut [u8], change: impl FnOnce(&mut Header)) -> Result<(), Error> {
    let mut header = Header::read(image)?;
    change(&mut header);
    header.write(image);
    Ok(())
}
