//! Replaces a file of other types, in a writer's turn.

use std::fs::File;
use std::io;
use std::path::Path;
use std::vec;

use super::format::Head;
use super::schema_of;
use super::writer::{note_durable_name, write_new};
use crate::image::Header;
use crate::image::file::{Turn, open_for_reading, positioned, read_header};
use crate::{Error, Relocatable, Root, Zone};

/// Whether a live file or an image has this schema. It reads no more than that.
fn has_schema(file: &File, schema: &[u8]) -> Result<bool, Error> {
    if let Some(head) = Head::read_if_live(file)? {
        return Ok(head.schema == schema);
    }
    let mut stored = vec![0; schema.len()];
    let len = positioned::read_up_to(file, Header::SIZE as u64, &mut stored)?;
    Ok(read_header(file)?.schema_len as usize == len && stored == schema)
}

/// If there is a file and it has other types than `T`, replaces it by what `convert` makes of it. Tells whether it did.
pub(crate) fn retype<T: Root<Discipline = Relocatable>>(
    path: &Path,
    convert: impl FnOnce(&File) -> Result<Zone<T>, Error>,
) -> Result<bool, Error> {
    // A current file is the usual case. It needs neither a turn nor the right to write.
    let is_settled = match open_for_reading(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => true,
        opened => has_schema(&opened?.0, schema_of::<T>())?,
    };
    if is_settled {
        return Ok(false);
    }
    let Some(mut turn) = Turn::take_if_present(path)? else { return Ok(false) };
    // The writer that had the turn before may have done it.
    let (file, _) = open_for_reading(path)?;
    if has_schema(&file, schema_of::<T>())? {
        return Ok(false);
    }
    let zone = convert(&file)?;
    drop(file);
    note_durable_name(&*turn.replace(|file| write_new(&zone, zone.id(), file))?);
    Ok(true)
}
