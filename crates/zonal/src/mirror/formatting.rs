//! `Debug` for a mirror, which prints as the type that it mirrors does. One call for each type is quick to compile.

use core::fmt::{self, Debug, Formatter};

/// Prints a struct or variant with named fields.
pub fn debug_named(f: &mut Formatter<'_>, name: &str, names: &[&str], values: &[&dyn Debug]) -> fmt::Result {
    let mut record = f.debug_struct(name);
    names.iter().zip(values).fold(&mut record, |record, (name, value)| record.field(name, value)).finish()
}

/// Prints a struct or variant whose fields have no names.
pub fn debug_unnamed(f: &mut Formatter<'_>, name: &str, values: &[&dyn Debug]) -> fmt::Result {
    values.iter().fold(&mut f.debug_tuple(name), |record, value| record.field(value)).finish()
}
