//! The latest commit of a live file as an image, for the readers that take any file: `Zone::open`, migration,
//! reflection and the command. Its blocks stay where they are, so its order is scattered.

use std::fs::File;

use super::format::Head;
use super::log::{Backlog, Log, Source};
use super::signals::{BEFORE_ALL, pin, unpin};
use crate::format::checksums::table_len;
use crate::image::{BlockOrder, Header, VERSION, seal};
use crate::raw::Export;
use crate::{Error, Image, PlaceError, ZoneId};

pub(crate) fn image_of_file(file: &File) -> Result<Image, Error> {
    pin(file, BEFORE_ALL)?;
    let image = image_of(file);
    unpin(file, BEFORE_ALL)?;
    image
}

pub(crate) fn image_of_bytes(bytes: &[u8]) -> Result<Image, Error> {
    image_of(bytes)
}

/// What names a live file's latest commit.
pub(crate) fn latest_commit(file: &File) -> Result<u64, Error> {
    Ok(Backlog::read(&mut Log::new(&Head::read(file)?, file))?.latest.at)
}

fn image_of(source: impl Source) -> Result<Image, Error> {
    let head = Head::read(source)?;
    let mut log = Log::new(&head, source);
    let backlog = Backlog::read(&mut log)?;
    let (tally, body_len) = (backlog.latest.tally, backlog.body_len()?);
    let table = tally.table(body_len)?;
    let body_start = Header::SIZE + head.schema.len();
    let most = body_len.saturating_add(table.len());
    let mut image = Image::zeroed(most.saturating_add(body_start + table_len(most as u64) as usize))?;
    image[Header::SIZE..body_start].copy_from_slice(&head.schema);
    let (body, room) = image[body_start..].split_at_mut(body_len);
    backlog.load(&mut log, body)?;

    let current = Export::read_all(&body[table]).filter(|export| !export.is_withdrawn());
    let mut exports = 0;
    for (export, entry) in current.zip(room.chunks_mut(size_of::<Export>())) {
        entry.copy_from_slice(export.words().map(u64::to_le_bytes).as_flattened());
        exports += 1;
    }
    image.truncate(body_start + body_len + exports * size_of::<Export>());
    let header = Header {
        version: VERSION,
        order: BlockOrder::Scattered,
        checksum: 0,
        len: image.len() as u64,
        shared: tally.shared,
        schema_len: head.schema.len() as u32,
        exports: u32::try_from(exports).map_err(|_| PlaceError::Full)?,
        id: ZoneId::new(tally.id),
        next_export: tally.next_export,
    };
    image.complete(header)?;
    seal(&mut image);
    Ok(image)
}
