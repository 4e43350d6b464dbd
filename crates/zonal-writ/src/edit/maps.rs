//! Adding and removing the keys of one map, in whichever form it is stored.
//!
//! A dictionary changes in place. A record or a table shares its keys, so it is replaced: the new map is first made
//! with nulls, and once nothing can fail any more the values move across.

use zonal::{InScope, Mut};

use super::arrays::{change_page, expand_page};
use super::words::{mismatch, word};
use crate::error::Error;
use crate::page_index::{Index, empty_index, hash};
use crate::raw::{
    Constant, Item, Keys, LARGEST_RECORD, Pages, Stack, Value, Writ, dictionary, values_of, with_numbers,
};

/// Closing the gap in a map takes time in proportion to its size, so a map with more keys is cut into pages.
const MOST_SHIFTED: usize = 256;

/// Cutting a map costs about as much as this many removals from all of it.
const REMOVALS_PER_CUT: usize = 16;

/// Where a word lies below a value: in which of the value's own words if it is not one of them, and at which index.
type Route = (Option<usize>, usize);

fn follow<'a, 'z>(value: &'a mut Mut<'z, Writ>, (within, index): Route) -> &'a mut Mut<'z, Writ> {
    word(if let Some(within) = within { word(value, within) } else { value }, index)
}

/// Replaces `value` with `new`, and moves words from the old value over nulls in the new one.
pub(super) fn replace_keeping<'z>(
    value: &mut Mut<'z, Writ>,
    new: Item<'z>,
    moves: impl Iterator<Item = (Route, Route)>,
) {
    let mut old = value.replace(new);
    for (from, to) in moves {
        let moved = follow(old.open(value), from).replace(Item::constant(Constant::Null));
        follow(value, to).set(moved);
    }
}

/// Pushes a map of these keys to null. A large one owns its keys, so that more edits copy nothing.
fn push_blank_map(stack: &mut Stack<'_, '_>, keys: &[&str]) -> Result<(), Error> {
    let start = stack.len();
    keys.iter().try_for_each(|_| stack.push_constant(Constant::Null))?;
    if keys.is_empty() {
        return Ok(stack.push_constant(Constant::EmptyMap)?);
    } else if keys.len() > LARGEST_RECORD {
        if stack.fold_dictionary(start, keys)? {
            return Ok(());
        }
    } else if let Some(keys) = Keys::new(stack.scope(), keys)? {
        return Ok(stack.fold_map(start, keys)?);
    }
    Err(mismatch("the map holds a key twice, so its image is damaged"))
}

fn keys_of(map: &Value) -> impl ExactSizeIterator<Item = &str> {
    map.as_map().expect("the caller has seen a map").keys()
}

/// Makes the map anew, without the entry at `removed`, and with the key `added` to null.
fn rebuild(value: &mut Mut<'_, Writ>, removed: Option<usize>, added: Option<&str>) -> Result<(), Error> {
    let kept = (0..keys_of(value).len()).filter(|&position| Some(position) != removed);
    let mut keys: Vec<&str> = keys_of(value).chain(added).collect();
    if let Some(position) = removed {
        keys.remove(position);
    }
    let mut stack = Stack::new(value.scope());
    push_blank_map(&mut stack, &keys)?;
    let blank = stack.finish();
    replace_keeping(value, blank, kept.enumerate().map(|(to, from)| ((None, from), (None, to))));
    Ok(())
}

/// `value` is a map that is neither shared nor dense, and lacks `key`.
pub(super) fn add_entry<'z>(value: &mut Mut<'z, Writ>, key: &str, item: Item<'z>) -> Result<(), Error> {
    if let Some(last) = value.pages().map(|pages| pages.all().len() - 1) {
        return change_page(value, last, |page| add_entry(page, key, item));
    }
    let Some(map) = dictionary(value) else {
        let position = keys_of(value).len();
        rebuild(value, None, Some(key))?;
        return Ok(word(value, position).try_set(item)?);
    };
    // Once there is room for the value, the key cannot be left without one.
    map.values_mut().try_reserve(1)?;
    map.keys_mut().try_insert(key, ())?;
    Ok(map.values_mut().try_push(item)?)
}

/// The index of a map whose pages will have these sizes. `None` if too many keys collide.
fn index_of(map: &Value, sizes: &[usize]) -> Option<Vec<u8>> {
    let mut index = empty_index(keys_of(map).len(), sizes.len());
    let pages = sizes.iter().enumerate().flat_map(|(page, &size)| std::iter::repeat_n(page, size));
    for (key, page) in keys_of(map).zip(pages) {
        let (offset, bytes) = Index::over(&index, sizes.len()).inserting(hash(key), page)?;
        index[offset..][..bytes.len()].copy_from_slice(&bytes);
    }
    Some(index)
}

/// Cuts a map, or the last page of one, into pages, and adds an empty last one. Pages that are empty by now are
/// dropped.
fn cut(value: &mut Mut<'_, Writ>) -> Result<(), Error> {
    let last = value.pages().map(|pages| Pages::FIRST + pages.all().len() - 1);
    last.map_or(Ok(()), |last| expand_page(value, last - Pages::FIRST))?;
    let (uncut, earlier) =
        value.pages().and_then(|pages| pages.all().split_last()).unwrap_or((value.as_value(), &[]));
    let kept: Vec<usize> = (0..earlier.len()).filter(|&page| values_of(&earlier[page]).len() != 0).collect();
    let keys: Vec<&str> = keys_of(uncut).collect();
    // This balances the work of a removal within a page against that of moving the ends of all pages.
    let size = (keys_of(value).len().isqrt() / 8).max(32);
    let new_pages = || keys.chunks(size).chain([&[][..]]);
    let kept_sizes = kept.iter().map(|&page| values_of(&earlier[page]).len());
    let sizes: Vec<usize> = kept_sizes.chain(new_pages().map(<[&str]>::len)).collect();
    let Some(index) = index_of(value, &sizes) else { return Ok(()) };
    let ends = sizes.iter().scan(0, |end, &size| {
        *end += size as u64;
        Some(*end)
    });

    let mut stack = Stack::new(value.scope());
    stack.push_typed(&ends.collect::<Vec<u64>>())?;
    stack.push_typed(&index)?;
    kept.iter().try_for_each(|_| stack.push_constant(Constant::Null))?;
    new_pages().try_for_each(|keys| push_blank_map(&mut stack, keys))?;
    stack.fold_pages(0)?;
    let (blank, first_new) = (stack.finish(), Pages::FIRST + kept.len());

    let pages =
        kept.iter().enumerate().map(|(to, from)| ((None, Pages::FIRST + from), (None, Pages::FIRST + to)));
    let values = (0..keys.len()).map(|from| ((last, from), (Some(first_new + from / size), from % size)));
    replace_keeping(value, blank, pages.chain(values));
    Ok(())
}

/// `value` is a map that is neither shared nor dense, and has `key` at `position`.
pub(super) fn remove_entry(value: &mut Mut<'_, Writ>, position: usize, key: &str) -> Result<(), Error> {
    let (len, hash) = (keys_of(value).len(), hash(key));
    let uncut = value.pages().and_then(|pages| pages.all().last()).map_or(len, |last| values_of(last).len());
    // The hash picks one slow removal in so many, so that a cut has paid for itself and a single removal stays cheap.
    let is_slow = uncut > MOST_SHIFTED && (len - uncut..len - 1).contains(&position);
    if is_slow && hash.is_multiple_of((len / uncut * REMOVALS_PER_CUT) as u64) {
        cut(value)?;
    }
    let Some(pages) = value.pages() else { return close_gap(value, position, key) };
    let (page, _) = pages.page_of(position);
    let patch = pages.index().removing(hash, page);
    change_page(value, page, |page| match page.as_map().and_then(|map| map.position(key)) {
        Some(offset) => close_gap(page, offset, key),
        None => Ok(()),
    })?;
    if let Some((offset, bytes)) = patch {
        with_numbers::<u8, _>(word(value, Pages::INDEX), |index| {
            index.slice_mut(offset..offset + bytes.len()).copy_from_slice(&bytes);
        });
    }
    Ok(())
}

fn close_gap(value: &mut Mut<'_, Writ>, position: usize, key: &str) -> Result<(), Error> {
    let Some(map) = dictionary(value) else { return rebuild(value, Some(position), None) };
    if position + 1 == map.values.len() {
        map.keys_mut().remove(key);
    } else {
        let mut positions = 0..;
        map.keys_mut().retain(|_, ()| positions.next() != Some(position));
    }
    map.values_mut().remove(position);
    Ok(())
}
