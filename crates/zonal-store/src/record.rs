//! A zone as it is stored: the body of its image, after the few numbers that the image's header says of it. An 8-byte
//! fingerprint stands for the schema, which is stored once.
//!
//! The entry's [checks](crate::checks) cover the record and its key, so the image's own checksums are left out.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use zonal::image::{Checksum, Header, Parts};
use zonal::{Image, ZoneId};

use crate::entries::{Entries, Lookup};
use crate::{Error, keys};

/// The bytes before the body. They keep it at a multiple of 8.
const HEAD_SIZE: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub(crate) fingerprint: u64,
    pub(crate) id: Option<ZoneId>,
    pub(crate) next_export: u64,
    /// A body within the store's limits has fewer than 2³² shared objects.
    pub(crate) shared: u32,
    pub(crate) exports: u32,
    pub(crate) body: &'a [u8],
}

impl<'a> Record<'a> {
    #[inline]
    pub(crate) fn read(content: &'a [u8]) -> Result<Record<'a>, Error> {
        let Some((head, body)) = content.split_first_chunk::<HEAD_SIZE>() else {
            return Err(Error::damaged("a record has the wrong length"));
        };
        let word = |index: usize| u64::from_le_bytes(head.as_chunks().0[index]);
        let (shared, exports) = (word(3) as u32, (word(3) >> 32) as u32);
        Ok(Record {
            fingerprint: word(0),
            id: ZoneId::new(word(1)),
            next_export: word(2),
            shared,
            exports,
            body,
        })
    }

    /// The record that stands for `image`, and the schema that it leaves out.
    pub(crate) fn of(image: &'a [u8]) -> Result<(Record<'a>, &'a [u8]), Error> {
        let Parts { header, schema, body, .. } = Parts::of(image, Checksum::Skip)?;
        let (Header { id, next_export, exports, .. }, shared) = (header, header.shared as u32);
        Ok((Record { fingerprint: fingerprint_of(schema), id, next_export, shared, exports, body }, schema))
    }

    /// Its content is this, then the body.
    pub(crate) fn head(&self) -> [u8; HEAD_SIZE] {
        let counts = u64::from(self.shared) | u64::from(self.exports) << 32;
        let words = [self.fingerprint, self.id.map_or(0, ZoneId::get), self.next_export, counts];
        words.map(u64::to_le_bytes).as_flattened().try_into().expect("they are four words")
    }

    /// The image, without its checksums.
    fn image(&self, schema: &[u8]) -> Result<Image, Error> {
        let mut header = Header::new(schema.len() as u32, self.body.len() as u64);
        (header.id, header.next_export) = (self.id, self.next_export);
        (header.shared, header.exports) = (self.shared.into(), self.exports);
        let mut image = Image::zeroed(header.len as usize)?;
        header.write(&mut image);
        image[Header::SIZE..][..schema.len()].copy_from_slice(schema);
        image[Header::SIZE + schema.len()..][..self.body.len()].copy_from_slice(self.body);
        Ok(image)
    }
}

pub(crate) fn fingerprint_of(schema: &[u8]) -> u64 {
    rapidhash::v3::rapidhash_v3(schema)
}

/// The schemas that have been met, by fingerprint. One fingerprint means the same in every snapshot.
#[derive(Default)]
pub(crate) struct Schemas(RwLock<BTreeMap<u64, Vec<u8>>>);

impl Schemas {
    pub(crate) fn remember(&self, fingerprint: u64, schema: Vec<u8>) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(fingerprint, schema);
    }

    /// The image that a record stands for, without its checksums, and with the schema from here or from `entries`.
    pub(crate) fn image(&self, record: Record<'_>, entries: &Entries<'_>) -> Result<Image, Error> {
        if let Some(schema) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&record.fingerprint) {
            return record.image(schema);
        }
        let key = keys::of_schema(record.fingerprint);
        let schema = entries.content(&key, Lookup::Get, |schema| Ok(schema.to_vec()))?;
        let schema = schema.ok_or_else(|| Error::damaged("a record's schema is missing"))?;
        let image = record.image(&schema);
        self.remember(record.fingerprint, schema);
        image
    }
}

/// Changes the header of an image.
pub(crate) fn amend(image: &mut [u8], change: impl FnOnce(&mut Header)) -> Result<(), Error> {
    let mut header = Header::read(image)?;
    change(&mut header);
    header.write(image);
    Ok(())
}
