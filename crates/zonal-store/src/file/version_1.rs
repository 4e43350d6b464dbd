//! Stores of format 1, whose values have no [checks](crate::checks), and whose records are whole images with the
//! schema replaced by its fingerprint.
//!
//! Such a store is read as it is, through [`Converted`], and its first write converts it in one commit. A value gets
//! valid checks only if format 1's own evidence says that it is whole, so converting hides no damage.

use std::sync::Arc;

use zonal::image::{Checksum, Header, Parts};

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
        let value_of = |parts: &[&[u8]], is_whole: bool| {
            let mut value = Vec::new();
            checks::append_value(&mut value, key, parts);
            value[checks::SIZE - 1] ^= u8::from(!is_whole);
            value
        };
        if let Some(fingerprint) = keys::fingerprint_in(key) {
            return Ok(value_of(&[content], fingerprint == fingerprint_of(content)));
        }
        match record_in(content).filter(|_| keys::is_zone(key)) {
            Some(record) => {
                Ok(value_of(&[&record.head(), record.body], self.is_whole(key, content, record)?))
            }
            // Following a link compares the id with the record's.
            None => Ok(value_of(&[content], keys::id_in(key).is_some())),
        }
    }

    /// The image's checksum covers all but the key, which is also in the index of ids.
    fn is_whole(&self, key: &[u8], content: &[u8], record: Record<'_>) -> Result<bool, Error> {
        let mut is_whole = false;
        self.0.get(&keys::of_schema(record.fingerprint), &mut |schema| {
            is_whole = Parts::of(&[&content[..Header::SIZE], schema, record.body].concat(), Checksum::Verify)
                .is_ok();
        })?;
        if let Some(id) = record.id {
            self.0.get(&keys::of_id(id), &mut |listed| is_whole &= listed == key)?;
        }
        Ok(is_whole)
    }
}

fn record_in(content: &[u8]) -> Option<Record<'_>> {
    let Header { id, next_export, shared, exports, .. } = Header::read(content).ok()?;
    let (&fingerprint, body) = content[Header::SIZE..].split_first_chunk()?;
    Some(Record {
        fingerprint: u64::from_le_bytes(fingerprint),
        id,
        next_export,
        shared: shared as u32,
        exports,
        body,
    })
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
