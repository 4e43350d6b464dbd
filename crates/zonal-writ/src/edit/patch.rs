//! JSON Patch (RFC 6902).

use zonal::Mut;

use super::paths::{Putting, Steps, put, remove};
use super::shifts::Shifts;
use super::words::{built, mismatch};
use crate::depth::deeper;
use crate::error::{Error, ErrorKind};
use crate::graph::Expansion;
use crate::numeric::Numeric;
use crate::pointer::Path;
use crate::raw::{Kind, Value, Writ};

pub(super) fn patch(root: &mut Mut<'_, Writ>, patch: &Value) -> Result<(), Error> {
    let operations = patch.as_array().ok_or_else(|| {
        malformed(format_args!("a JSON Patch is an array of operations, and this is {}", patch.kind().name()))
    })?;
    let mut shifts = Shifts::default();
    operations.iter().enumerate().try_for_each(|(index, operation)| {
        apply(root, operation, &mut shifts)
            .map_err(|error| error.advising(&format!(" (operation {} of the patch)", index + 1)))
    })?;
    shifts.finish(root)
}

fn malformed(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Patch, message)
}

fn apply<'p>(root: &mut Mut<'_, Writ>, operation: &'p Value, shifts: &mut Shifts<'p>) -> Result<(), Error> {
    let text = |name: &str| {
        operation[name]
            .as_str()
            .ok_or_else(|| malformed(format_args!("it needs the key {name:?}, with a string")))
    };
    let value = || operation.get("value").ok_or_else(|| malformed("it needs the key \"value\""));
    let (name, path) = (text("op")?, text("path")?.steps()?);
    match name {
        "add" => put(root, &path, built(root, value()?)?, Putting::Before),
        "remove" => remove(root, &path),
        "replace" => {
            root.find(&path[..])?;
            put(root, &path, built(root, value()?)?, Putting::Over)
        }
        "copy" => put(root, &path, built(root, root.find(text("from")?)?)?, Putting::Before),
        "move" => move_value(root, &text("from")?.steps()?, &path),
        "test" if is_same(root.find(&path[..])?, value()?, &mut Expansion::default(), 0)? => Ok(()),
        "test" => Err(mismatch("the value is not the one that is tested for").under_all(&path)),
        _ => Err(malformed(format_args!("{name:?} is none of add, remove, replace, move, copy and test"))),
    }?;
    if matches!(name, "replace" | "test") { Ok(()) } else { shifts.note(root, &path) }
}

fn move_value(root: &mut Mut<'_, Writ>, from: &Steps<'_>, to: &Steps<'_>) -> Result<(), Error> {
    let value = root.find(from)?;
    if from == to {
        return Ok(());
    } else if to.starts_with(from) {
        return Err(mismatch("a value cannot be moved into itself").under_all(from));
    }
    let item = built(root, value)?;
    remove(root, from)?;
    put(root, to, item, Putting::Before)
}

/// Equality as the RFC has it, with numbers by their value. The walk follows `wanted`, which must be a tree.
fn is_same(found: &Value, wanted: &Value, expansion: &mut Expansion, depth: usize) -> Result<bool, Error> {
    let entered = expansion.enter(wanted)?;
    let mut all_same = |pairs: &mut dyn Iterator<Item = (&Value, &Value)>| {
        let outcomes =
            pairs.map(|(found, wanted)| deeper(depth, |depth| is_same(found, wanted, expansion, depth)));
        outcomes.into_iter().find(|outcome| !matches!(outcome, Ok(true))).unwrap_or(Ok(true))
    };
    let same = match (found.kind(), wanted.kind()) {
        (Kind::Array(ours), Kind::Array(theirs)) => {
            ours.len() == theirs.len() && all_same(&mut ours.iter().zip(theirs))?
        }
        (Kind::Map(ours), Kind::Map(theirs)) => {
            ours.len() == theirs.len()
                && all_same(&mut theirs.iter().map(|(key, value)| (&found[key], value)))?
        }
        (ours, theirs) => match Numeric::of(ours).zip(Numeric::of(theirs)) {
            Some((ours, theirs)) => ours.compare(theirs).is_eq(),
            None => found == wanted,
        },
    };
    expansion.leave(entered);
    Ok(same)
}
