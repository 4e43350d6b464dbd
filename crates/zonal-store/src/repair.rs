//! Editing a stored zone that its own `validate` hook refuses. This is the crate's only `unsafe`.

use zonal::{Editor, Image, Region, Root, Zone};

use crate::reader::at_key;
use crate::{Error, Transaction};

impl Transaction<'_> {
    /// Like [`edit`](Self::edit), for a zone that a `validate` hook refuses, for example one that has become
    /// stricter. The hooks run only on the result.
    ///
    /// # Safety
    ///
    /// As for [`Zone::from_image_for_repair`]: the closure uses no `unsafe` code that relies on a hook having passed.
    ///
    /// ```
    /// use zonal::{Zone, zoned};
    /// use zonal_store::Error;
    ///
    /// mod before {
    ///     #[zonal::zoned]
    ///     pub struct Percent { pub value: u8 }
    /// }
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
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("load", &Zone::<before::Percent>::new(before::NewPercent { value: 150 }))?;
    /// assert!(store.get::<Percent>("load").is_err());
    ///
    /// let mut changes = store.write()?;
    /// // SAFETY: no `unsafe` code relies on a percentage being in range.
    /// unsafe { changes.repair::<Percent, _, Error>("load", |percent| Ok(percent.value = 100))? };
    /// changes.commit()?;
    /// assert_eq!(store.get::<Percent>("load")?.unwrap().value, 100);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`edit`](Self::edit), so also if a hook still refuses the result.
    pub unsafe fn repair<T: Root<Discipline: Region>, R, E: From<Error>>(
        &mut self,
        key: &str,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        let open = |mut image: Image| {
            zonal::image::seal(&mut image);
            // SAFETY: only `edit` sees the zone before its hooks pass, and the caller says that it relies on none.
            unsafe { Zone::from_image_for_repair(image) }.map_err(at_key(key))
        };
        self.change(key, open, edit)
    }
}
