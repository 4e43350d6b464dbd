//! JSON Merge Patch (RFC 7396).

use std::collections::VecDeque;

use zonal::Mut;

use super::paths::{Putting, Steps, cursor_at, put, remove};
use super::words::built;
use crate::depth::deeper;
use crate::error::Error;
use crate::graph::Expansion;
use crate::raw::{Constant, Cursor, Item, Map, SharedNode, Value, Writ};

/// Shared nodes and their patches. Each is merged once the walk that met it has ended, since it may hold the words
/// that the walk is within.
type Later<'z, 'p> = VecDeque<(SharedNode<'z>, Map<'p>)>;

pub(super) fn merge(root: &mut Mut<'_, Writ>, steps: &Steps<'_>, patch: &Value) -> Result<(), Error> {
    check(patch, &mut Expansion::default(), 0).map_err(|error| error.advising(" in the patch"))?;
    let target = cursor_at(root, steps)?.into_open();
    let Some(patch) = patch.as_map() else {
        let item = built(target, patch)?;
        return Ok(target.try_set(item)?);
    };
    let mut later = Later::new();
    merge_map(target, patch, &mut later, 0)?;
    while let Some((node, patch)) = later.pop_front() {
        let mut cursor = Cursor::new(root);
        cursor.jump_to(node)?;
        merge_map(cursor.open(), patch, &mut later, 0)?;
    }
    Ok(())
}

/// Fails if following the maps of `patch` would never end, so that a merge is not left half done.
fn check(patch: &Value, expansion: &mut Expansion, depth: usize) -> Result<(), Error> {
    let entered = expansion.enter(patch)?;
    for (key, value) in patch.as_map().into_iter().flatten() {
        deeper(depth, |depth| check(value, expansion, depth)).map_err(|error| error.under(key))?;
    }
    expansion.leave(entered);
    Ok(())
}

fn merge_map<'z, 'p>(
    target: &mut Mut<'z, Writ>,
    patch: Map<'p>,
    later: &mut Later<'z, 'p>,
    depth: usize,
) -> Result<(), Error> {
    if target.as_map().is_none() {
        target.try_set(Item::constant(Constant::EmptyMap))?;
    } else if target.shared_id().is_some() {
        later.push_back((SharedNode::of(target)?, patch));
        return Ok(());
    }
    for (key, value) in patch {
        let (step, is_there) = ([key.into()], target.get(key).is_some());
        if let Some(patch) = value.as_map() {
            if !is_there {
                put(target, &step, Item::constant(Constant::EmptyMap), Putting::Over)?;
            }
            let part = cursor_at(target, &step)?.into_open();
            deeper(depth, |depth| merge_map(part, patch, later, depth))?;
        } else if !value.is_null() {
            let item = built(target, value)?;
            put(target, &step, item, Putting::Over)?;
        } else if is_there {
            remove(target, &step)?;
        }
    }
    Ok(())
}
