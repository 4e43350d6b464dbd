//! Going through a whole store, to check it or to copy what is whole.
//!
//! Each zone's key is stored twice, with its record and in the index of ids. So when damage has taken one of the two,
//! the other still names the zone.

use std::collections::BTreeMap;

use zonal::reflect::Reflection;
use zonal::{Image, ZoneId};

use crate::backend::Fetch;
use crate::entries::{Entry, Lookup};
use crate::reader::at_key;
use crate::transaction::id_of;
use crate::{Error, ErrorKind, KeyRange, Reader, Store, checks, keys};

/// What [`Reader::check`] or [`Reader::copy_to`] found.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = zonal_store::Store::open(folder.path().join("store"))?;
/// store.put("a", &zonal::Zone::<u8>::new(1))?;
/// let zonal_store::Survey { whole, damage, .. } = store.read()?.check()?;
/// assert!(whole == 1 && damage.is_empty());
/// # Ok::<(), zonal_store::Error>(())
/// ```
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// The number of zones that are intact.
    pub whole: usize,
    /// An error for each damaged zone, which names its key, and one for any other damage.
    pub damage: Vec<Error>,
}

/// What a survey hands on.
enum Found<'a> {
    /// A zone whose record has passed its checks. The image lacks its checksum.
    Zone { key: &'a str, id: ZoneId, image: Image },
    /// The id of a zone that is gone or damaged, which links may still name.
    Retired(ZoneId),
}

impl Reader<'_> {
    /// Checks every record against its checksum and the index of ids, and validates its image by the schema that is
    /// stored with it. That needs none of your types, and so runs none of their `validate` hooks.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("a", &zonal::Zone::<u8>::new(1))?;
    /// let survey = store.read()?.check()?;
    /// assert_eq!((survey.whole, survey.damage.len()), (1, 0));
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file or the server fails. Damage is not an error here: the survey lists it.
    pub fn check(&self) -> Result<Survey, Error> {
        let mut invalid = Vec::new();
        let mut survey = self.survey(|found| {
            if let Found::Zone { key, mut image, .. } = found {
                zonal::image::seal(&mut image);
                invalid.extend(Reflection::new(&image).err().map(at_key(key)));
            }
            Ok(())
        })?;
        survey.whole -= invalid.len();
        survey.damage.extend(invalid);
        Ok(survey)
    }

    /// Copies every intact zone into `target`, which must be empty, in one transaction. Zones keep their ids, so
    /// links stay valid. To read past damaged pages of a file, open it with [`Store::open_damaged`].
    ///
    /// ```
    /// # use zonal_store::Store;
    /// # let folder = tempfile::tempdir().unwrap();
    /// let [store, backup] = ["store", "backup"].map(|name| Store::open(folder.path().join(name)).unwrap());
    /// let id = store.put("a", &zonal::Zone::<u8>::new(1))?;
    /// let survey = store.read()?.copy_to(&backup)?;
    /// assert!(survey.damage.is_empty());
    /// assert_eq!(backup.get::<u8>("a")?.unwrap().id(), Some(id));
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`KeyTaken`](ErrorKind::KeyTaken) if `target` has a zone, [`TooLarge`](ErrorKind::TooLarge) if a zone
    /// exceeds the target's limits, or a failure of either store. Damage is not an error here: the survey lists it.
    pub fn copy_to(&self, target: &Store) -> Result<Survey, Error> {
        target.transact(|copy| {
            if copy.keys(..).next().transpose()?.is_some() {
                return Err(Error::new(ErrorKind::KeyTaken, "the store that is to take the copy has zones"));
            }
            self.survey(|found| match found {
                Found::Zone { key, id, image } => copy.store_new(key, id, &image),
                Found::Retired(id) => {
                    copy.reader.changes().set(&keys::of_id(id), &[]);
                    copy.reader.changes().make_room()
                }
            })
        })
    }

    fn survey(&self, visit: impl FnMut(Found<'_>) -> Result<(), Error>) -> Result<Survey, Error> {
        let mut surveyor =
            Surveyor { reader: self, visit, unmet: BTreeMap::new(), survey: Survey::default() };
        let mut scan = self.entries.scan(&KeyRange::everything(), Fetch::Whole);
        while let Some(entry) = surveyor.note(scan.next())?.flatten() {
            surveyor.meet(entry)?;
        }
        // Damage can hide from a scan what a lookup still finds.
        for (key, id) in std::mem::take(&mut surveyor.unmet) {
            let lost = || Error::damaged("its record is lost").at_key(&key);
            let image = self.unsealed_image(&key, Lookup::Get).and_then(|image| image.ok_or_else(lost));
            surveyor.meet_zone(&key, Some(id), image)?;
        }
        Ok(surveyor.survey)
    }
}

struct Surveyor<'a, V> {
    reader: &'a Reader<'a>,
    visit: V,
    /// The zones that the index lists and whose records have not come yet. The index comes first in the map.
    unmet: BTreeMap<String, ZoneId>,
    survey: Survey,
}

impl<V: FnMut(Found<'_>) -> Result<(), Error>> Surveyor<'_, V> {
    /// Records damage. Any other error ends the survey, since it says nothing about the store.
    fn note<R>(&mut self, outcome: Result<R, Error>) -> Result<Option<R>, Error> {
        match outcome {
            Err(error) if error.kind() == ErrorKind::Damaged => {
                self.survey.damage.push(error);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    fn meet(&mut self, (key, value): Entry<'_>) -> Result<(), Error> {
        if let Ok(name) = keys::name_in(key)
            && checks::key_is_whole(key, value)
        {
            let (listed, image) = (self.unmet.remove(name), self.reader.image_in((key, value)));
            return self.meet_zone(name, listed, image.map(|(_, image)| image));
        }
        let content = checks::content(key, value).map_err(|error| match key {
            [] => Error::damaged("one of its pages is lost"),
            _ => error.about(format_args!("entry \"{}\"", key.escape_ascii())),
        });
        match (keys::id_in(key), self.note(content)?) {
            (Some(id), Some([])) => (self.visit)(Found::Retired(id)),
            (Some(id), Some(zone_key)) => {
                let name = self.note(keys::name_in(zone_key))?;
                self.unmet.extend(name.map(|name| (name.to_string(), id)));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// `listed` is the id that the index has for `key`.
    fn meet_zone(
        &mut self,
        key: &str,
        listed: Option<ZoneId>,
        image: Result<Image, Error>,
    ) -> Result<(), Error> {
        let Some((id, image)) = self.note(image.and_then(|image| Ok((id_of(&image)?, image))))? else {
            return listed.map_or(Ok(()), |id| (self.visit)(Found::Retired(id)));
        };
        if listed.is_none() {
            let message = format_args!("the index of ids lacks {key:?}, which is whole: a copy mends that");
            self.survey.damage.push(Error::damaged(message));
        }
        self.survey.whole += 1;
        (self.visit)(Found::Zone { key, id, image })
    }
}
