//! The ways to open a file that are `unsafe`: mapping it, and leaving out its hooks. They only pass their callers'
//! promises on to the core.

use std::path::Path;

use super::{open_with, read_open_file};
use crate::{Error, Region, Root, Viewable, Zone};

impl<T: Root<Discipline: Region>> Zone<T> {
    /// Like [`open`](Self::open), but your types' `validate` hooks do not run, so that you can mend the values that they
    /// refuse and [`save`](Self::save) the file again.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), except that your own hooks do not run.
    ///
    /// # Safety
    ///
    /// As for [`from_image_for_repair`](Self::from_image_for_repair).
    ///
    /// ```
    /// use zonal::{Zone, zoned};
    ///
    /// #[zoned(validate = Self::check)]
    /// struct Percent { value: u8 }
    ///
    /// impl Percent {
    ///     fn check(&self) -> Result<(), &'static str> {
    ///         if self.value <= 100 { Ok(()) } else { Err("it is over 100") }
    ///     }
    /// }
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("share.zone");
    /// std::fs::write(&path, Zone::<Percent>::new(NewPercent { value: 150 }).to_bytes())?;
    /// assert!(Zone::<Percent>::open(&path).is_err());
    ///
    /// // SAFETY: no `unsafe` code relies on the bound.
    /// let mut zone = unsafe { Zone::<Percent>::open_for_repair(&path)? };
    /// zone.edit(|share| share.value = 100);
    /// zone.save(&path)?;
    /// assert_eq!(Zone::<Percent>::open(&path)?.value, 100);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub unsafe fn open_for_repair(path: impl AsRef<Path>) -> Result<Zone<T>, Error> {
        // SAFETY: the caller vouches that no `unsafe` code relies on the hooks.
        open_with(path.as_ref(), |file, len| unsafe {
            Zone::from_image_for_repair(read_open_file(file, len)?)
        })
    }
}

impl<T: Root<Discipline: Viewable>> Zone<T> {
    /// Memory-maps a file and validates it. The zone can be edited and grown, which never changes the file.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("data.zone");
    /// Zone::<zonal::Vec<u32>>::new(0..1000).save(&path)?;
    /// // SAFETY: nothing writes to this file.
    /// let numbers = unsafe { Zone::<zonal::Vec<u32>>::map(&path)? };
    /// assert_eq!(numbers[500], 500);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and if it is a [live file](crate::ZoneFile).
    ///
    /// # Safety
    ///
    /// Nothing writes to the file or truncates it while the zone lives. Replacing it, as [`save`](Self::save)
    /// does, is fine.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Zone<T>, Error> {
        // SAFETY: the caller keeps the file unchanged while the zone lives.
        open_with(path.as_ref(), |file, _| unsafe { Zone::map_open_file(file, true) })
    }

    /// Memory-maps a file and checks only its header and schema, in a time that does not depend on its size. If the
    /// zone has shared objects, its first edit walks it once to list them.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("data.zone");
    /// Zone::<zonal::Vec<u32>>::new(0..1000).save(&path)?;
    /// // SAFETY: the file was saved just now, and nothing writes to it.
    /// let numbers = unsafe { Zone::<zonal::Vec<u32>>::map_unchecked(&path)? };
    /// assert_eq!(numbers[500], 500);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file cannot be mapped, is not an image, is a live file, or holds another type.
    ///
    /// # Safety
    ///
    /// As for [`map`](Self::map). Also, the contents are trusted: if the header and the schema pass their checks,
    /// the rest of the file must be such that `map` would accept it.
    pub unsafe fn map_unchecked(path: impl AsRef<Path>) -> Result<Zone<T>, Error> {
        // SAFETY: the caller vouches for the file's body, and keeps the file unchanged while the zone lives.
        open_with(path.as_ref(), |file, _| unsafe { Zone::map_open_file(file, false) })
    }
}
