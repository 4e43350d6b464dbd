//! Rewrites an image of older types as an image of the present ones. `docs/learn/migration.md` is the guide.
//!
//! The two schemas are compiled to a [plan](plan), which a [converter](convert) runs from one image to the other.
//! The user's own conversions run [beside it](calls). All of it is safe code: the result is opened like any other image, so it is validated, hooks included.

#![forbid(unsafe_code)]

mod calls;
mod convert;
mod defaults;
mod nested;
mod numbers;
mod old;
mod operations;
mod output;
mod partial;
mod plan;

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::image::{Checksum, Header, Parts};
use crate::raw::{Arrangement, Boxes, Keys, Target};
use crate::recent::recall;
use crate::reflect::{Reflection, Value};
use crate::schema::{Hint, Schema, TypeIndex};
use crate::{Discipline, Empty, Error, ErrorKind, Image, Region, Root, Zone, Zoned};
use calls::Run;
use defaults::{Defaults, reflections};
use nested::with_children;
use old::Old;
use operations::Plan;
pub use partial::Partial;
use plan::Goals;

/// What to do about a part of the image that the new types have no place for.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Refuse the image.
    Whole,
    /// Skip the part.
    Partial,
}

/// A plan, and all that it depends on.
struct Planned {
    /// Held, so that no other schema gets its address.
    stored: Arc<Schema>,
    /// The old type, the address of the target's head, the depth and the mode.
    ends: (TypeIndex, usize, usize, Mode),
    exported: BTreeSet<TypeIndex>,
    plan: Plan,
}

impl Target {
    /// Whether `image` is one, and has other types than these. Opening says what is wrong with one that is not.
    fn differs_from(&self, image: &[u8]) -> bool {
        Parts::of(image, Checksum::Skip).is_ok_and(|parts| *parts.schema != (self.head)()[Header::SIZE..])
    }

    /// Plans to convert values of the type of `old` to the one that is `depth` containers inside the new root, and
    /// exports of the old types `exported`.
    fn with_plan<R>(
        &self,
        old: Value<'_>,
        depth: usize,
        exported: &BTreeSet<TypeIndex>,
        mode: Mode,
        run: impl FnOnce(&Plan, &Defaults<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (stored, ends) = (&old.image.schema, (old.ty, (self.head)().as_ptr().addr(), depth, mode));
        let mut images: Vec<Option<Image>> = Vec::new();
        let is_sought = |known: &Planned| {
            Arc::ptr_eq(&known.stored, stored) && known.ends == ends && known.exported == *exported
        };
        let planned = recall(old.image.header().schema_len as usize, is_sought, || {
            let goals = Goals::of(*self)?;
            let make = |hint: &Hint| if let Hint::Added(_, make) = hint { Some(make()) } else { None };
            images = goals.hints.iter().map(|hint| make(hint).transpose()).collect::<Result<_, _>>()?;
            let defaults = reflections(&images)?;
            let plan = |mode: Mode| plan::make(old.image, (old.ty, depth), exported, &defaults, &goals, mode);
            // An image that can be read whole is, so that a partial read of an older one gives what migrating it would.
            let plan = plan(Mode::Whole)
                .or_else(|error| if mode == Mode::Whole { Err(error) } else { plan(mode) })?;
            Ok(Planned { stored: Arc::clone(stored), ends, exported: exported.clone(), plan })
        })?;
        // A default is any expression, such as the time, so it is not kept with the plan.
        for (&hint, make) in planned.plan.defaults.range(images.len()..) {
            images.resize(hint, None);
            images.push(Some(make()?));
        }
        run(&planned.plan, &reflections(&images)?)
    }

    /// The converted image, and what has been left out of it.
    fn convert(&self, image: &[u8], mode: Mode) -> Result<(Image, Vec<String>), Error> {
        let top = &Reflection::new(image)?;
        let exported = top.exports().map(|export| export.1.ty).collect();
        self.with_plan(top.root(), 0, &exported, mode, |plan, defaults| {
            let (image, mut skipped) = with_children(top, mode, |children| {
                Run { plan, defaults, top, stored: top, children }
                    .write(|context| convert::zone(context, (self.head)()))
            })?;
            skipped.extend(plan.skipped.iter().cloned());
            Ok((image, skipped.into_iter().collect()))
        })
    }

    /// Converts some values of one type and zone. `depth` is as for [`with_plan`](Self::with_plan), and is 0 to make
    /// the one value the root, or 2 to put each in a box of a vector.
    fn convert_values(&self, values: &[Value<'_>], depth: usize) -> Result<Image, Error> {
        let (top, head) = (values[0].image, (self.head)());
        self.with_plan(values[0], depth, &BTreeSet::new(), Mode::Whole, |plan, defaults| {
            let write = |context: convert::Context<'_, '_>| {
                let image = context.stored;
                let mut olds = values.iter().map(|&value| Old::from(value).within(image));
                match depth {
                    0 => convert::value(context, olds.next().expect("there is a value"), head),
                    _ => Ok(convert::boxes(context, olds.map(|old| (plan.root, old)), head, plan.form)?.0),
                }
            };
            let run = |children: &mut nested::Children| {
                Run { plan, defaults, top, stored: top, children }.write(write)
            };
            Ok(with_children(top, Mode::Whole, run)?.0)
        })
    }
}

#[cold]
fn refusal(why: impl core::fmt::Display) -> Error {
    Error::new(ErrorKind::Migration, format_args!("the image cannot be migrated:{why}"))
}

/// Explains an error in opening what the converter wrote. That is well formed, so only a type's own hook can object.
fn once_converted(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Malformed => refusal(format_args!(" once converted, {error}")),
        _ => error,
    }
}

fn open_converted<T: Root<Discipline: Region>>(image: Image) -> Result<Zone<T>, Error> {
    let zone = Zone::from_memory(image.into(), T::Discipline::context()?, Checksum::Skip);
    let mut zone = zone.map_err(once_converted)?;
    zone.was_migrated = true;
    Ok(zone)
}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// Like [`open`](Self::open), but the file may have been written with older types, which are matched by the
    /// names of their fields and variants, or converted as their annotations say. A change that would lose or
    /// reinterpret data is an error. The file is not changed, and one that is already current costs no more than
    /// `open`.
    ///
    /// ```
    /// use zonal::{Vec, Zone};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("sizes.zone");
    /// Zone::<Vec<u16>>::new([1, 2]).save(&path)?;
    /// assert_eq!(*Zone::<Vec<u64>>::migrate(&path)?, [1, 2]);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// [Changing your types](crate::manual::migration) lists the changes that it handles, and the annotations.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, and as for [`migrate_bytes`](Self::migrate_bytes).
    #[cfg(feature = "std")]
    pub fn migrate(path: impl AsRef<std::path::Path>) -> Result<Zone<T>, Error> {
        use crate::image::file::{open_with, read_open_file};

        open_with(path.as_ref(), |file, len| Zone::migrate_image(read_open_file(file, len)?))
    }

    /// Like [`from_bytes`](Self::from_bytes), but the image may have been written with older types.
    ///
    /// ```
    /// use zonal::{Zone, zoned};
    ///
    /// #[zoned]
    /// struct Before { title: zonal::String, pages: u16, isbn: u64 }
    ///
    /// #[zoned(removed(isbn))]
    /// struct Book {
    ///     pages: u32,
    ///     #[zoned(alias = "title")]
    ///     name: zonal::String,
    ///     #[zoned(default = 1)]
    ///     edition: u8,
    /// }
    ///
    /// let image = Zone::<Before>::new(NewBefore { title: "Zones", pages: 90, isbn: 0 }).to_bytes();
    /// let book = Zone::<Book>::migrate_bytes(&image)?;
    /// assert_eq!((book.name.as_str(), book.pages, book.edition), ("Zones", 90, 1));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the image is damaged. The kind is [`ErrorKind::Migration`] if a field would be lost or has no value, if a value
    /// does not fit its new type, or if a conversion or a `validate` hook refuses one.
    pub fn migrate_bytes(image: &[u8]) -> Result<Zone<T>, Error> {
        let target = Target::of::<T>();
        #[cfg(feature = "std")]
        if Header::read(image)?.is_live() {
            return Zone::migrate_image(crate::live::image_of_bytes(image)?);
        }
        if !target.differs_from(image) {
            return Zone::from_bytes(image);
        }
        open_converted(target.convert(image, Mode::Whole)?.0)
    }

    /// Like [`from_image`](Self::from_image), but the image may have been written with older types.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// assert_eq!(*Zone::<i64>::migrate_image(Zone::<i8>::new(-7).to_bytes())?, -7);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`migrate_bytes`](Self::migrate_bytes).
    pub fn migrate_image(image: Image) -> Result<Zone<T>, Error> {
        let target = Target::of::<T>();
        if !target.differs_from(&image) {
            return Zone::from_image(image);
        }
        let (converted, _) = target.convert(&image, Mode::Whole)?;
        drop(image);
        open_converted(converted)
    }

    /// Whether the zone was converted from an image of other types, in which case saving it avoids converting it
    /// again next time. Editing, cloning and saving the zone do not change the answer.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let image = Zone::<u8>::new(7).to_bytes();
    /// assert!(Zone::<u64>::migrate_bytes(&image)?.was_migrated());
    /// assert!(!Zone::<u8>::migrate_bytes(&image)?.was_migrated());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn was_migrated(&self) -> bool {
        self.was_migrated
    }
}

#[cfg(feature = "std")]
impl<T: Root<Discipline = crate::Relocatable>> crate::ZoneFile<T> {
    /// Rewrites a file of older types as a live file of the present ones, converted as by [`Zone::migrate`], and
    /// returns whether it did. It waits for other writers, so no commit is lost, and after a crash the file is the
    /// old one or the new.
    ///
    /// If the file already has the present types it reads only the header and the schema, and a missing file is not
    /// an error. So a program can call it each time before it opens the file.
    ///
    /// ```
    /// use zonal::{Vec, ZoneFile};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("sizes.zone");
    /// ZoneFile::<Vec<u16>>::open_or_create(&path, [1, 2])?;
    /// assert!(ZoneFile::<Vec<u64>>::migrate_file(&path)?);
    /// assert!(!ZoneFile::<Vec<u64>>::migrate_file(&path)?);
    /// assert_eq!(*ZoneFile::<Vec<u64>>::open(&path)?, [1, 2]);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// See [Migrating a live file](crate::manual::migration#migrating-a-live-file) in the manual.
    ///
    /// # Errors
    ///
    /// As for [`Zone::migrate`] and [`Zone::save`]. The file is then as it was, unless the kind is
    /// [`ErrorKind::OutcomeUnknown`].
    pub fn migrate_file(path: impl AsRef<std::path::Path>) -> Result<bool, Error> {
        let convert = |file: &std::fs::File| {
            Zone::<T>::migrate_image(crate::image::file::read_open_file(file, Some(file.metadata()?.len()))?)
        };
        crate::live::retype(path.as_ref(), convert).map_err(|error| error.in_file(path.as_ref()))
    }
}

#[cfg(feature = "std")]
impl crate::reflect::Part {
    /// A zone with a copy of this value and of all that it reaches, checked in full and converted as by
    /// [`Zone::migrate_image`].
    ///
    /// ```
    /// use zonal::{Vec, Zone};
    ///
    /// let image = Zone::<Vec<Vec<u16>>>::new([[1, 2], [3, 4]]).to_bytes();
    /// let row = zonal::reflect::Reader::from_image(image)?.root().get("1")?.unwrap();
    /// assert_eq!(*row.to_zone::<Vec<u16>>()?, [3, 4]);
    /// assert_eq!(*row.to_zone::<Vec<u64>>()?, [3, 4]);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If what it reads is damaged, or if the value does not convert to `T`.
    pub fn to_zone<T: Root<Discipline: Region>>(&self) -> Result<Zone<T>, Error> {
        Zone::migrate_image(self.to_image()?)
    }
}

impl Value<'_> {
    /// A zone with a copy of this value and of all that it reaches, converted as by [`Zone::migrate_bytes`].
    ///
    /// ```
    /// use zonal::{Vec, Zone};
    ///
    /// let image = Zone::<Vec<Vec<u16>>>::new([[1, 2], [3, 4]]).to_bytes();
    /// let reflection = zonal::reflect::Reflection::new(&image)?;
    /// assert_eq!(*reflection.root().get("1").unwrap().to_zone::<Vec<u64>>()?, [3, 4]);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the value does not convert to `T`.
    pub fn to_zone<T: Root<Discipline: Region>>(self) -> Result<Zone<T>, Error> {
        open_converted(Target::of::<T>().convert_values(&[self], 0)?)
    }

    /// Like [`to_zone`](Self::to_zone) for many values at once. What they share stays shared.
    ///
    /// ```
    /// use zonal::reflect::{Reflection, Value};
    /// use zonal::{Relocatable, Vec, Zone};
    ///
    /// let image = Zone::<Vec<u16>>::new([1, 2, 3]).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// let ends = ["0", "2"].map(|index| reflection.root().get(index).unwrap());
    /// let copies = Value::all_to_zone::<u64, Relocatable>(&ends)?;
    /// assert_eq!((*copies[0], *copies[1]), (1, 3));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If one of the values does not convert to `T`.
    ///
    /// # Panics
    ///
    /// If they are not all of one type and zone.
    pub fn all_to_zone<T: Zoned<D> + ?Sized, D: Region>(values: &[Self]) -> Result<Zone<Boxes<T, D>>, Error> {
        let Some(first) = values.first() else { return Ok(Zone::try_new(Empty)?) };
        let is_alike = |value: &Self| value.ty == first.ty && core::ptr::eq(value.image, first.image);
        assert!(values.iter().all(is_alike), "the values differ in their type or their zone");
        open_converted(Target::of::<Boxes<T, D>>().convert_values(values, 2)?)
    }
}
