//! Setting a value whose parents may be missing.

use zonal::{InScope, Mut};

use super::paths::{Putting, Steps, put};
use crate::build::{Builder, ToWrit};
use crate::error::Error;
use crate::pointer::part;
use crate::raw::{Value, Writ};

/// Builds the missing parents around the value and puts the outermost, so that a failure leaves none of them.
pub(super) fn set_with_parents(
    root: &mut Mut<'_, Writ>,
    steps: &Steps<'_>,
    value: &impl ToWrit,
) -> Result<(), Error> {
    let (there, missing) = steps.split_at(steps_to_first_gap(root, steps));
    let item = Builder::run(root.scope(), |builder| {
        for step in missing {
            if step == "-" {
                builder.begin_array();
            } else {
                builder.begin_map();
                builder.key(step);
            }
        }
        value.write_to(builder)?;
        for step in missing.iter().rev() {
            if step == "-" { builder.end_array() } else { builder.end_map() }
        }
        Ok(())
    })?;
    put(root, there, item, Putting::Over)
}

/// How many steps lead to the first place that holds nothing or null.
fn steps_to_first_gap(root: &Value, steps: &Steps<'_>) -> usize {
    let mut value = Some(root);
    for (taken, step) in steps.iter().enumerate() {
        let Some(parent) = value.filter(|value| !value.is_null()) else { return taken };
        value = part(parent, step);
    }
    steps.len()
}
