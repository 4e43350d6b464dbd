//! Two things that the containers need and that no function can give them, since one is an impl and the other names a
//! field. Like `#[zoned]`, each macro is sound whatever it is given: none of its arguments runs in an `unsafe` block.

/// Implements `CopyFrom<$source>` for `$target` by placing `$place`, which reads the source as `$value`.
macro_rules! copy_by_placing {
    ($($(#[$cfg:meta])? [$($generics:tt)*] $source:ty => $target:ty $(where D: $bound:path)?, |$value:ident| $place:expr;)*) => {$(
        $(#[$cfg])?
        #[allow(unsafe_code)]
        // SAFETY: a place that succeeds has filled its spot with a valid value of the zone.
        unsafe impl<'z, D: $crate::raw::Discipline $(+ $bound)?, $($generics)*> $crate::raw::CopyFrom<'z, $source, D> for $target {
            const CONVERTS: bool = true;

            #[deny(unsafe_op_in_unsafe_fn)]
            unsafe fn copy_from(
                $value: &$source,
                to: $crate::raw::Spot,
                copier: &mut $crate::raw::Copier<'_, 'z, D>,
            ) -> Result<(), $crate::PlaceError> {
                let place = $place;
                // SAFETY: `copy_from` requires of `to` just what `fill` does.
                unsafe { copier.scope().fill::<Self>(to, place) }
            }
        }
    )*};
}
pub(crate) use copy_by_placing;

/// Defines the method `$name` of a `Mut<$record>`, which gives one field as a shared fat reference. The generated
/// accessors give only exclusive ones, but `Index` has only `&self`.
macro_rules! field_reader {
    ($visibility:vis fn $name:ident($record:ty, $field:ident) -> $ty:ty) => {
        #[inline]
        #[allow(unsafe_code)]
        $visibility fn $name(&self) -> &$crate::raw::Mut<'z, $ty, D> {
            let record: &$crate::raw::Mut<'z, $record, D> = self;
            // This compiles only for a field of the record itself, and not for one reached through `Deref`.
            let _ = core::mem::offset_of!($record, $field);
            let field: *const $ty = &raw const record.as_value().$field;
            // SAFETY: the field is part of the record, so it is of the same zone and stays borrowed as long.
            unsafe { &*record.raw_part(field.addr()) }
        }
    };
}
pub(crate) use field_reader;
