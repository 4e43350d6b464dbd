//! Follows a path to the container that an edit changes, and says there what is wrong with a path that leads nowhere.

use std::borrow::Cow;
use std::ops::Range;

use zonal::Mut;

use super::arrays::{Change, change_array, change_numbers, expand_page};
use super::maps::{add_entry, remove_entry};
use super::words::{expand, mismatch, unpack};
use crate::error::Error;
use crate::number::Element;
use crate::pointer::{index, missing, position};
use crate::raw::{Cursor, Item, Kind, Pages, Value, Writ};

pub(super) type Steps<'s> = [Cow<'s, str>];

/// Where a value goes in an array that has an element at that index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Putting {
    Over,
    Before,
}

/// Moves to the part at `position` of an array or a map, and gives that part a word if it has none.
fn enter_position(cursor: &mut Cursor<'_, '_>, mut position: usize) -> Result<(), Error> {
    cursor.enter_node()?;
    if let Some((page, offset)) = cursor.value().pages().map(|pages| pages.page_of(position)) {
        if cursor.value().pages().is_some_and(|pages| pages.all()[page].is_dense()) {
            expand_page(cursor.open(), page)?;
        }
        cursor.enter(Pages::FIRST + page);
        position = offset;
    }
    if cursor.enter(position) {
        return Ok(());
    } else if cursor.value().as_array().is_some_and(|array| array.is_typed()) {
        return Err(mismatch("the numbers of a typed array can only be set, inserted or removed"));
    }
    expand(cursor.open())?;
    unpack(cursor.open())?;
    if cursor.enter(position) {
        Ok(())
    } else {
        Err(mismatch("the map holds a key twice, so its image is damaged"))
    }
}

/// Takes some of the steps.
fn advance(cursor: &mut Cursor<'_, '_>, steps: &Steps<'_>, taken: Range<usize>) -> Result<(), Error> {
    taken.into_iter().try_for_each(|depth| {
        position(cursor.value(), &steps[depth])
            .and_then(|position| enter_position(cursor, position))
            .map_err(|error| error.under_all(&steps[..depth]))
    })
}

pub(super) fn cursor_at<'a, 'z>(
    root: &'a mut Mut<'z, Writ>,
    steps: &Steps<'_>,
) -> Result<Cursor<'a, 'z>, Error> {
    let mut cursor = Cursor::new(root);
    advance(&mut cursor, steps, 0..steps.len()).map(|()| cursor)
}

/// Opens the value in the form in which its parts can be added or removed: neither shared nor dense.
pub(super) fn open_container<'a, 'z>(mut cursor: Cursor<'a, 'z>) -> Result<&'a mut Mut<'z, Writ>, Error> {
    cursor.enter_node()?;
    let container = cursor.into_open();
    expand(container).map(|()| container)
}

/// If `value` is a matrix that can hold `item` at that row and column: its type, and the number's index and bits.
fn cell(value: &Value, row: &str, column: &str, item: &Item<'_>) -> Option<(Element, usize, u64)> {
    let (matrix, row, column) = (value.as_array()?.run, index(row)?, index(column)?);
    let element = matrix.element().filter(|_| row < matrix.len() && column < matrix.width())?;
    let number = item.scalar().filter(|&number| element.holds(number))?;
    Some((element, row * matrix.width() + column, element.bits(number)))
}

/// Puts `item` at the end of `steps`.
pub(super) fn put<'z>(
    root: &mut Mut<'z, Writ>,
    steps: &Steps<'_>,
    item: Item<'z>,
    putting: Putting,
) -> Result<(), Error> {
    let Some((last, above)) = steps.split_last() else { return Ok(root.try_set(item)?) };
    // Going into a row would unpack the whole matrix, so one of its numbers is set from two steps above.
    let outer = above.len().saturating_sub(1);
    let mut cursor = cursor_at(root, &above[..outer])?;
    if let Some(row) = above.last().filter(|_| putting == Putting::Over)
        && let Some((element, index, bits)) = cell(cursor.value(), row, last, &item)
    {
        return change_numbers(open_container(cursor)?, element, index, Change::Set(bits));
    }
    advance(&mut cursor, above, outer..above.len())?;
    put_in(cursor, last, item, putting).map_err(|error| error.under_all(above))
}

fn put_in<'z>(mut parent: Cursor<'_, 'z>, step: &str, item: Item<'z>, putting: Putting) -> Result<(), Error> {
    let (index, change) = match parent.value().kind() {
        Kind::Map(map) => {
            let Some(position) = map.position(step) else {
                return add_entry(open_container(parent)?, step, item);
            };
            enter_position(&mut parent, position)?;
            return Ok(parent.open().try_set(item)?);
        }
        Kind::Array(array) => match if step == "-" { Some(array.len()) } else { index(step) } {
            Some(index) if index < array.len() && putting == Putting::Over => (index, Change::Set(item)),
            Some(index) if index <= array.len() => (index, Change::Insert(item)),
            _ => return Err(missing(parent.value(), step).advising(", and \"-\" appends")),
        },
        _ => return Err(missing(parent.value(), step)),
    };
    change_array(open_container(parent)?, index, change)
}

pub(super) fn expect_array(value: &Value) -> Result<(), Error> {
    match value.kind() {
        Kind::Array(_) => Ok(()),
        kind => {
            Err(mismatch(format_args!("the value is {}, and only an array can be pushed to", kind.name())))
        }
    }
}

pub(super) fn push<'z>(root: &mut Mut<'z, Writ>, steps: &Steps<'_>, item: Item<'z>) -> Result<(), Error> {
    let array = cursor_at(root, steps)?;
    let pushed = expect_array(array.value()).and_then(|()| put_in(array, "-", item, Putting::Before));
    pushed.map_err(|error| error.under_all(steps))
}

pub(super) fn remove(root: &mut Mut<'_, Writ>, steps: &Steps<'_>) -> Result<(), Error> {
    let Some((last, above)) = steps.split_last() else {
        return Err(mismatch("the root cannot be removed, only set"));
    };
    let parent = open_container(cursor_at(root, above)?)?;
    let removed = position(parent, last).and_then(|position| match parent.as_map() {
        Some(_) => remove_entry(parent, position, last),
        None => change_array(parent, position, Change::Remove),
    });
    removed.map_err(|error| error.under_all(above))
}
