//! Reading one state of a store.

use std::ops::ControlFlow;
use std::{fmt, iter};

use zonal::raw::Extent;
use zonal::{Held, Image, Link, LinkError, Region, Root, Zone, ZoneId};

use crate::backend::Session;
use crate::record::{self, Schemas};
use crate::{Error, KeyRange, keys};

/// A scan fetches about this many bytes at a time, so that it holds nothing of the backend's in between.
const BATCH_BYTES: usize = 64 << 10;

/// The store as it was at one commit, whatever is committed later. A [`Transaction`](crate::Transaction)
/// dereferences to one that also sees its writes.
pub struct Reader<'a> {
    pub(crate) session: Session,
    pub(crate) schemas: &'a Schemas,
}

impl Reader<'_> {
    /// The zone under `key`, validated. It is a copy, which lasts as long as you like.
    pub fn get<T: Root<Discipline: Region>>(&self, key: &str) -> Result<Option<Zone<T>>, Error> {
        self.image(key)?.map(|image| opened(key, Zone::from_image(image))).transpose()
    }

    /// Like [`get`](Self::get), but the zone may have been written with older types, as for [`Zone::migrate`].
    pub fn get_migrated<T: Root<Discipline: Region>>(&self, key: &str) -> Result<Option<Zone<T>>, Error> {
        self.image(key)?.map(|image| opened(key, Zone::migrate_image(image))).transpose()
    }

    /// The image of the zone under `key`, whatever its type. It has not been validated.
    pub fn image(&self, key: &str) -> Result<Option<Image>, Error> {
        let record = self.session.get(&keys::of_zone(key), record::read)?;
        let image = record.map(|record| record?.finish(self.schemas, &self.session));
        image.transpose().map_err(|error| error.at_key(key))
    }

    /// Whether there is a zone under `key`.
    pub fn contains(&self, key: &str) -> Result<bool, Error> {
        Ok(self.session.get(&keys::of_zone(key), |_| ())?.is_some())
    }

    /// The key of the zone with this id, if it is in the store.
    pub fn key_of(&self, id: ZoneId) -> Result<Option<String>, Error> {
        let name = |key: &[u8]| (!key.is_empty()).then(|| keys::name_in(key).map(String::from));
        self.session.get(&keys::of_id(id), name)?.flatten().transpose()
    }

    /// The object that `link` names, in a zone whose root is `T`: write `resolve::<Root, _>(link)`.
    pub fn resolve<T: Root<Discipline: Region>, U: Extent + ?Sized + 'static>(
        &self,
        link: Link<U>,
    ) -> Result<Held<U>, Error> {
        let id = link.zone()?;
        let key = self.key_of(id)?.ok_or(LinkError::MissingZone(id.get()))?;
        let zone = self.get::<T>(&key)?.ok_or_else(|| Error::damaged("an id leads to no zone"))?;
        Held::try_map(Held::new(zone), |zone| zone.resolve(link))
            .map_err(|error| Error::from(error).at_key(&key))
    }

    /// The keys in `range`, in order.
    pub fn keys(&self, range: impl Into<KeyRange>) -> impl Iterator<Item = Result<String, Error>> {
        self.entries(range.into(), |_| ()).map(|entry| Ok(entry?.0))
    }

    /// The zones in `range` with their keys, in order. One of another type gives an error, and the scan goes on.
    pub fn scan<T: Root<Discipline: Region>>(
        &self,
        range: impl Into<KeyRange>,
    ) -> impl Iterator<Item = Result<(String, Zone<T>), Error>> {
        self.entries(range.into(), record::read).map(|entry| {
            let (key, record) = entry?;
            let image = record.and_then(|record| record.finish(self.schemas, &self.session));
            let zone = opened(&key, Zone::from_image(image.map_err(|error| error.at_key(&key))?))?;
            Ok((key, zone))
        })
    }

    /// Each key in `range` with what `read` makes of its record. It ends after an error.
    fn entries<R>(
        &self,
        range: KeyRange,
        read: fn(&[u8]) -> R,
    ) -> impl Iterator<Item = Result<(String, R), Error>> {
        let mut rest = Some(range);
        let batches = iter::from_fn(move || {
            let (mut range, mut batch, mut bytes) = (rest.take()?, Vec::new(), 0);
            let outcome = self.session.scan(range.bounds(), |key, record| {
                batch.push(keys::name_in(key).map(|key| (key.to_string(), read(record))));
                bytes += key.len() + record.len();
                if bytes < BATCH_BYTES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            match (outcome, batch.last()) {
                (Err(error), _) => batch.push(Err(error)),
                (Ok(()), Some(Ok((last, _)))) if bytes >= BATCH_BYTES => match range.resume_after(last) {
                    Ok(()) => rest = Some(range),
                    Err(error) => batch.push(Err(error)),
                },
                _ => {}
            }
            Some(batch)
        });
        batches.flatten()
    }
}

/// Names the key in a failure to open its zone.
pub(crate) fn opened<T: Root>(key: &str, zone: Result<Zone<T>, zonal::Error>) -> Result<Zone<T>, Error> {
    zone.map_err(|error| Error::from(error).at_key(key))
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}
