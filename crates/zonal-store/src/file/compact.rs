//! Compaction: the entries are written in order to a new file, which takes the old one's place.
//!
//! So the time is in proportion to the data, and the new file has never held anything else. Moving pages within the
//! file would leave removed bytes in free pages, and removed keys in the tree's inner pages.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::database::{Access, Database};
use super::tables::{self, FileWriter};
use crate::backend::{Fetch, Writer};
use crate::pending::Pending;
use crate::record::Record;
use crate::{Error, KeyRange, checks, keys};

/// The caller has the turn to write to `old`.
pub(super) fn replace(old: &Arc<Database>, path: &Path) -> Result<(), Error> {
    fill_new(
        |fill| zonal::image::replace_file(path, fill),
        |file| {
            copy(old, &Arc::new(Database::on(file, Access::Write)?))?;
            old.warn_of_replacement()
        },
    )
}

/// Leaves out the schemas that no record uses.
fn copy(old: &Arc<Database>, new: &Arc<Database>) -> Result<(), Error> {
    let (snapshot, mut writer) = (tables::snapshot(old)?, FileWriter::begin(new)?.0);
    let (mut unused, mut used) = (BTreeMap::new(), Pending::default());
    writer.append(&mut *snapshot.scan(&KeyRange::everything(), Fetch::Whole)?, |key, value| {
        // Schemas come before the records in the map.
        if let Some(fingerprint) = keys::fingerprint_in(key) {
            unused.insert(fingerprint, value.to_vec());
            return false;
        }
        if keys::is_zone(key)
            && let Some(Ok(record)) = value.get(checks::SIZE..).map(Record::read)
            && let Some(schema) = unused.remove(&record.fingerprint)
        {
            used.set(&keys::of_schema(record.fingerprint), |buffer| buffer.extend(schema));
        }
        true
    })?;
    writer.apply(&used)?;
    writer.finish()
}

/// Has one of zonal's calls for making a file run `fill`, whose error it could not pass on.
pub(super) fn fill_new(
    make: impl FnOnce(&mut dyn FnMut(&File) -> Result<(), zonal::Error>) -> Result<(), zonal::Error>,
    fill: impl Fn(File) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut failure = None;
    let made = make(&mut |file| {
        failure = fill(file.try_clone()?).err();
        if failure.is_some() { Err(io::Error::other("it was not filled").into()) } else { Ok(()) }
    });
    failure.map_or(made.map_err(Error::from), Err)
}
