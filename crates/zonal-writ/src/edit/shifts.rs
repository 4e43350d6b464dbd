//! Keeps a patch from moving a long array's elements over and over.
//!
//! Each insertion or removal moves the elements after it, so a patch that removes every fifth of a million would move
//! a hundred billion. An array that a patch has moved often is therefore cut into [`Pages`], of which an operation moves
//! only one, and it is joined again at the end. If later operations give the array another path it stays in pages,
//! which reads the same.

use std::borrow::Cow;
use std::collections::BTreeMap;

use zonal::{InScope, Mut};

use super::maps::replace_keeping;
use super::paths::{Steps, cursor_at, open_container};
use crate::error::Error;
use crate::pointer::index;
use crate::raw::{Constant, Pages, Stack, Value, Writ, values_of};

/// Moving no more elements than this costs about what an operation on pages does.
const FEW: usize = 256;

/// Cutting an array and joining it cost about as much as moving all its elements this many times.
const MOVES_PER_CUT: usize = 64;

/// For the path of each array, how many of its elements have been moved.
#[derive(Default)]
pub(super) struct Shifts<'p>(BTreeMap<Vec<Cow<'p, str>>, usize>);

impl<'p> Shifts<'p> {
    /// Notes that a value was inserted or removed at `path`.
    pub(super) fn note(&mut self, root: &mut Mut<'_, Writ>, path: &Steps<'p>) -> Result<(), Error> {
        let Some((Some(at), above)) = path.split_last().map(|(last, above)| (index(last), above)) else {
            return Ok(());
        };
        let array = root.find(above).ok().and_then(Value::as_array);
        let array = array.filter(|array| array.element().is_none() && array.pages().is_none());
        let Some(len) = array.map(|array| array.len()).filter(|len| len.saturating_sub(at) > FEW) else {
            return Ok(());
        };
        let moved = self.0.entry(above.to_vec()).or_default();
        *moved = moved.saturating_add(len - at);
        if *moved / MOVES_PER_CUT > len { cut(open_container(cursor_at(root, above)?)?) } else { Ok(()) }
    }

    /// Joins the arrays that were cut.
    pub(super) fn finish(self, root: &mut Mut<'_, Writ>) -> Result<(), Error> {
        for path in self.0.keys() {
            let pages = root.find(&path[..]).ok().and_then(|value| value.as_array()?.pages());
            // An image of format version 1 can have pages whose elements have no words to move.
            let has_words = |page: &Writ| {
                !page.is_dense() && page.as_array().is_some_and(|page| page.element().is_none())
            };
            if pages.is_some_and(|pages| pages.all().iter().all(has_words)) {
                join(open_container(cursor_at(root, path)?)?)?;
            }
        }
        Ok(())
    }
}

fn push_nulls(stack: &mut Stack<'_, '_>, count: usize) -> Result<(), Error> {
    let start = stack.len();
    (0..count).try_for_each(|_| stack.push_constant(Constant::Null))?;
    Ok(stack.fold_array(start)?)
}

/// `array` is stored as words.
fn cut(array: &mut Mut<'_, Writ>) -> Result<(), Error> {
    let len = values_of(array).len();
    // This balances the work within a page against that of moving the ends of all pages.
    let size = len.isqrt() / 2;
    let starts = (0..len).step_by(size);
    let ends: Vec<u64> = starts.clone().map(|start| len.min(start + size) as u64).collect();
    let mut stack = Stack::new(array.scope());
    stack.push_typed(&ends)?;
    stack.push_constant(Constant::Null)?;
    starts.into_iter().try_for_each(|start| push_nulls(&mut stack, size.min(len - start)))?;
    stack.fold_array_pages(0)?;
    let blank = stack.finish();
    replace_keeping(
        array,
        blank,
        (0..len).map(|at| ((None, at), (Some(Pages::FIRST + at / size), at % size))),
    );
    Ok(())
}

/// The pages of `array` are stored as words.
fn join(array: &mut Mut<'_, Writ>) -> Result<(), Error> {
    let sizes: Vec<usize> =
        array.pages().into_iter().flat_map(Pages::all).map(|page| values_of(page).len()).collect();
    let mut stack = Stack::new(array.scope());
    push_nulls(&mut stack, sizes.iter().sum())?;
    let blank = stack.finish();
    let routes =
        (Pages::FIRST..).zip(sizes).flat_map(|(page, size)| (0..size).map(move |at| (Some(page), at)));
    replace_keeping(array, blank, routes.enumerate().map(|(to, from)| (from, (None, to))));
    Ok(())
}
