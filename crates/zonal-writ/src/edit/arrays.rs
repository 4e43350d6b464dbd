//! Changing one array, in whichever form it is stored.
//!
//! | Form | Told by | Changed through |
//! |---|---|---|
//! | words | none of the below | [`with_words`] |
//! | packed numbers | a run that has an `element`, and a `width` of 0 | [`change_numbers`] |
//! | matrix | such a run with a `width`, which is that of a row | one number by [`change_numbers`]; rows after [`unpack`] |
//! | paged | `pages` | [`change_page`], which keeps the pages' ends right |
//! | dense | `is_dense` | the others, after [`expand`] |
//!
//! [`unpack`] turns numbers into words, and gives an empty array the block that [`with_words`] needs. It must not be used
//! on a *typed* array, whose element the user chose: that would lose its type.

use zonal::{Mut, Place, PlaceError, Relocatable, Vec, Zoned};

use super::words::{expand, mismatch, unpack, word};
use crate::error::Error;
use crate::number::Element;
use crate::raw::{Item, Pages, Writ, values_of, with_numbers, with_words};

/// A change to an array, at an index that is in range.
pub(super) enum Change<T> {
    Set(T),
    Insert(T),
    Remove,
}

impl<T> Change<T> {
    fn apply<'z, E: Zoned<Relocatable>, P: Place<'z, E>>(
        self,
        list: &mut Mut<'z, Vec<E>>,
        index: usize,
        place: impl FnOnce(T) -> P,
    ) -> Result<(), PlaceError> {
        match self {
            Change::Set(value) => list.at(index).try_set(place(value)),
            Change::Insert(value) => list.try_insert(index, place(value)),
            Change::Remove => {
                list.remove(index);
                Ok(())
            }
        }
    }
}

/// Changes the numbers of a packed array or of a matrix. A number is given by its bits.
pub(super) fn change_numbers(
    array: &mut Mut<'_, Writ>,
    element: Element,
    index: usize,
    change: Change<u64>,
) -> Result<(), Error> {
    Ok(match element.size() {
        1 => with_numbers::<u8, _>(array, |list| change.apply(list, index, |bits| bits as u8)),
        2 => with_numbers::<u16, _>(array, |list| change.apply(list, index, |bits| bits as u16)),
        4 => with_numbers::<u32, _>(array, |list| change.apply(list, index, |bits| bits as u32)),
        _ => with_numbers::<u64, _>(array, |list| change.apply(list, index, |bits| bits)),
    }?)
}

/// Changes one page of an array or a map, and moves the ends of the pages by what it has gained or lost.
pub(super) fn change_page<'z>(
    paged: &mut Mut<'z, Writ>,
    number: usize,
    change: impl FnOnce(&mut Mut<'z, Writ>) -> Result<(), Error>,
) -> Result<(), Error> {
    let page = word(paged, Pages::FIRST + number);
    let before = values_of(page).len() as u64;
    let outcome = expand(page).and_then(|()| change(page));
    let gain = (values_of(page).len() as u64).wrapping_sub(before);
    if gain != 0 {
        with_numbers::<u64, _>(word(paged, Pages::ENDS), |ends| {
            let pages = ends.len();
            ends.slice_mut(number..pages).iter_mut().for_each(|end| *end = end.wrapping_add(gain));
        });
    }
    outcome
}

pub(super) fn expand_page(paged: &mut Mut<'_, Writ>, number: usize) -> Result<(), Error> {
    change_page(paged, number, |_| Ok(()))
}

/// `value` is an array that is neither shared nor dense.
pub(super) fn change_array<'z>(
    value: &mut Mut<'z, Writ>,
    index: usize,
    change: Change<Item<'z>>,
) -> Result<(), Error> {
    if let Some((page, offset)) = value.pages().map(|pages| pages.page_of(index)) {
        return change_page(value, page, |page| change_array(page, offset, change));
    }
    if let Some(run) = value.as_run().filter(|run| run.width() == 0)
        && let Some(element) = run.element()
    {
        let is_typed = run.is_typed();
        let fits = |number: &_| if is_typed { element.accepts(*number) } else { element.holds(*number) };
        let bits = |item: &Item<'z>| item.scalar().filter(fits).map(|number| element.bits(number));
        let packed = match &change {
            Change::Set(item) => bits(item).map(Change::Set),
            Change::Insert(item) => bits(item).map(Change::Insert),
            Change::Remove => Some(Change::Remove),
        };
        if let Some(change) = packed {
            return change_numbers(value, element, index, change);
        } else if is_typed {
            return Err(mismatch(format_args!("the value does not fit in an array of {}", element.name())));
        }
    }
    unpack(value)?;
    Ok(with_words(value, |list| change.apply(list, index, |item| item))?)
}
