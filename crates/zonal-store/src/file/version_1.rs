//! Stores of format 1, whose values have the same content as today's and no [checks](crate::checks).
//!
//! Such a store is read as it is, through [`Converted`], and its first write converts it in one commit. A value gets
//! valid checks only if format 1's own evidence says that it is whole, so converting hides no damage.

use std::sync::Arc;

use zonal::Image;
use zonal::image::{Checksum, Parts};

use super::database::Database;
use super::tables::{self, FileSnapshot, FileWriter};
use crate::backend::{Cursor, Fetch, Snapshot};
use crate::record::{Record, fingerprint_of};
use crate::{Error, KeyRange, checks, keys};

pub(super) fn convert(database: &Arc<Database>, mut writer: FileWriter) -> Result<(), Error> {
    writer
        .append(&mut *tables::snapshot(database)?.scan(&KeyRange::everything(), Fetch::Whole)?, |_, _| {
            true
        })?;
    writer.delete_version_1()?;
    writer.finish()
}

/// A snapshot in format 1 that gives values of the current format.
pub(super) struct Converted(pub(super) FileSnapshot);

impl Converted {
    fn value(&self, key: &[u8], content: &[u8]) -> Result<Vec<u8>, Error> {
        let is_whole = match keys::fingerprint_in(key) {
            Some(fingerprint) => fingerprint == fingerprint_of(content),
            None if keys::is_zone(key) => self.record_is_whole(key, content)?,
            // Following a link compares the id with the record's.
            None => keys::id_in(key).is_some(),
        };
        let mut value = checks::value_of(key, &[content]);
        value[checks::SIZE - 1] ^= u8::from(!is_whole);
        Ok(value)
    }

    /// The image's checksum covers all but the key, which is also in the index of ids.
    fn record_is_whole(&self, key: &[u8], content: &[u8]) -> Result<bool, Error> {
        let Ok(record) = Record::read(content) else { return Ok(false) };
        let (mut image, mut is_whole) = (Image::zeroed(record.image_len())?, false);
        self.0.get(&record.schema_key(), &mut |schema| {
            is_whole = record.fill(schema, &mut image).is_ok() && Parts::of(&image, Checksum::Verify).is_ok();
        })?;
        if let Some(id) = record.header.id {
            self.0.get(&keys::of_id(id), &mut |listed| is_whole &= listed == key)?;
        }
        Ok(is_whole)
    }
}

impl Snapshot for Converted {
    fn get(&self, key: &[u8], found: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        let mut outcome = Ok(());
        self.0.get(key, &mut |content| outcome = self.value(key, content).map(|value| found(&value)))?;
        outcome
    }

    fn scan(&self, range: &KeyRange, fetch: Fetch) -> Result<Box<dyn Cursor + '_>, Error> {
        Ok(Box::new(ConvertedCursor { snapshot: self, old: self.0.scan(range, fetch)?, value: Vec::new() }))
    }
}

struct ConvertedCursor<'a> {
    snapshot: &'a Converted,
    old: Box<dyn Cursor + 'a>,
    /// The converted value of the entry that `old` is at.
    value: Vec<u8>,
}

impl Cursor for ConvertedCursor<'_> {
    fn advance(&mut self) -> Result<(), Error> {
        self.old.advance()?;
        if let Some((key, content)) = self.old.entry() {
            self.value = self.snapshot.value(key, content)?;
        }
        Ok(())
    }

    fn entry(&self) -> Option<(&[u8], &[u8])> {
        self.old.entry().map(|(key, _)| (key, self.value.as_slice()))
    }
}
