//! Runs a user's conversion, which is typed code, for migration, which knows only schemas.
//!
//! The two meet in a *worksheet*: a zone with a row for each value to convert. Migration writes its image with the inputs
//! filled in. The conversion opens that like any other image, so its function sees only valid values, and fills in the
//! outputs. Both lie in one zone, so an output can keep a `Ref` of its input.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Display;

use crate::format::Checksum;
use crate::raw::describe::{Conversion, Stopped};
use crate::raw::{Boxes, Pair, Target, try_push};
use crate::{Box, Boxed, Image, InScope, Own, Place, PlaceError, Region, Scope, Zone, Zoned};

type Row<I, N, D> = Pair<I, Option<Box<N, D>>>;

/// The new value of one row.
pub type Output<'z, N, D> = Own<'z, Option<Box<N, D>>, D>;

/// The conversion from `I` to `N` that `run` does. If it names several old `fields`, `I` is a tuple of them.
pub fn conversion<I: Zoned<D>, N: Zoned<D> + ?Sized, D: Region>(
    fields: &'static [&'static str],
    run: fn(Image) -> Result<Image, Stopped>,
) -> Conversion {
    Conversion { fields, worksheet: Target::of::<Boxes<Row<I, N, D>, D>>(), run }
}

/// Fills in a worksheet with the outputs that `convert` makes of all its inputs.
pub(crate) fn convert_all<I: Zoned<D>, N: Zoned<D> + ?Sized, D: Region>(
    image: Image,
    convert: impl for<'a, 'z> FnOnce(
        &mut dyn Iterator<Item = &'a I>,
        &'a Scope<'z, D>,
    ) -> Result<Vec<Output<'z, N, D>>, Stopped>,
) -> Result<Image, Stopped> {
    let opened = Zone::<Boxes<Row<I, N, D>, D>>::from_memory(image.into(), D::context()?, Checksum::Skip);
    let mut worksheet = opened.map_err(Stopped::Other)?;
    worksheet.edit(|rows| {
        let outputs = convert(&mut rows.as_value().iter().map(|row| &row.key), rows.scope())?;
        let mut outputs = outputs.into_iter().enumerate();
        Ok::<_, Stopped>(
            outputs.try_for_each(|(row, output)| rows.at(row).as_mut().value_mut().try_set(output))?,
        )
    })?;
    Ok(worksheet.unchecked_image()?)
}

/// Fills in a worksheet, one row at a time.
pub fn convert_each<I: Zoned<D>, N: Zoned<D> + ?Sized, D: Region>(
    image: Image,
    convert: impl for<'z> Fn(&I, &Scope<'z, D>) -> Result<Result<Output<'z, N, D>, PlaceError>, String>,
) -> Result<Image, Stopped> {
    convert_all::<I, N, D>(image, |inputs, scope| {
        let mut outputs = Vec::new();
        for (row, input) in inputs.enumerate() {
            let placed = convert(input, scope).map_err(|why| Stopped::AtRow(row, why))?;
            let output = placed.map_err(|error| match error {
                PlaceError::OutOfMemory | PlaceError::Full => error.into(),
                _ => Stopped::AtRow(row, error.to_string()),
            });
            try_push(&mut outputs, output?)?;
        }
        Ok(outputs)
    })
}

/// Places what a conversion returned.
pub fn output<'z, N: Zoned<D> + ?Sized, D: Region>(
    scope: &Scope<'z, D>,
    value: impl Place<'z, N, D>,
) -> Result<Output<'z, N, D>, PlaceError> {
    scope.try_own(Some(Boxed(value)))
}

/// What a `try_from` conversion returned, with its error as text.
pub fn accepted<P, E: Display>(result: Result<P, E>) -> Result<P, String> {
    result.map_err(|error| error.to_string())
}
