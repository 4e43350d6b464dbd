//! Reads an array or a map whose parts lie in several *pages*, each an array or a map of its own.
//!
//! Removing a key closes the gap that it leaves, so a large map that loses many keys is cut into pages, and a removal
//! then shifts only one. A patch does the same to a long array while it runs, and images of format version 1 have
//! paged arrays too.
//!
//! The word points at a list of words. For a map of five keys that list could be:
//!
//! | Position | Word | Meaning |
//! |---|---|---|
//! | [`Pages::ENDS`] | `<u64>[2, 4, 5]` | for each page, the number of values in it and before it |
//! | [`Pages::INDEX`] | `<u8>[..]` | the [`Index`] of the keys of all pages but the last |
//! | from [`Pages::FIRST`] on | `{a: 1, b: 2}`, `{c: 3, d: 4}`, `{e: 5}` | the pages; new keys go into the last |
//!
//! Nothing here relies on that for safety: a list that says otherwise gives wrong answers, and fails [`Pages::check`].

use super::kind::{Array, Kind};
use super::map::{EntryRun, Map};
use super::run::Run;
use super::stored::Stored;
use super::value::{Value, Writ};
use super::word::{ARRAY, detail};
use crate::number::Number;
use crate::page_index::{Index, hash};

/// The word of a paged array or map.
#[derive(Clone, Copy)]
pub(crate) struct Pages<'a>(&'a Writ);

impl<'a> Array<'a> {
    #[inline]
    pub(crate) fn pages(self) -> Option<Pages<'a>> {
        self.paged.map(Pages)
    }
}

impl<'a> Map<'a> {
    #[inline]
    pub(crate) fn pages(self) -> Option<Pages<'a>> {
        self.paged().map(Pages)
    }
}

impl Value {
    /// Its pages, if its own word is that of a paged array or map.
    #[inline]
    pub(crate) fn pages(&self) -> Option<Pages<'_>> {
        let paged = self.stored().filter(|stored| stored.form() == ARRAY && detail(stored.word()) != 0)?;
        // SAFETY: a word of that form is not zero.
        Some(Pages(unsafe { paged.as_writ() }))
    }
}

/// A page's kind. One that is shared or paged itself has none, so no search goes round in a circle.
#[inline]
fn kind_of(page: &Value) -> Kind<'_> {
    if page.shared_id().is_some() || page.pages().is_some() { Kind::Absent } else { page.kind() }
}

fn map_of(page: &Value) -> Map<'_> {
    if let Kind::Map(map) = kind_of(page) { map } else { Map::EMPTY }
}

pub(crate) fn values_of(page: &Value) -> Run<'_> {
    match kind_of(page) {
        Kind::Array(array) => array.run,
        Kind::Map(map) => map.value_run(),
        _ => Run::EMPTY,
    }
}

pub(crate) fn entries_of(page: &Value) -> EntryRun<'_> {
    map_of(page).entry_run()
}

impl<'a> Pages<'a> {
    pub(crate) const ENDS: usize = 0;
    pub(crate) const INDEX: usize = 1;
    pub(crate) const FIRST: usize = 2;

    fn numbers<T: Number>(self, position: usize) -> &'a [T] {
        Stored::of(self.0).words().get(position).and_then(|word| word.as_run()?.numbers()).unwrap_or(&[])
    }

    fn ends(self) -> &'a [u64] {
        self.numbers(Pages::ENDS)
    }

    fn start_of(self, page: usize) -> usize {
        self.ends().get(page.wrapping_sub(1)).map_or(0, |&end| end as usize)
    }

    pub(crate) fn all(self) -> &'a [Writ] {
        Stored::of(self.0).words().get(Pages::FIRST..).unwrap_or(&[])
    }

    pub(crate) fn index(self) -> Index<'a> {
        Index::over(self.numbers(Pages::INDEX), self.all().len())
    }

    /// The number of values in all pages.
    #[inline(never)]
    pub(crate) fn len(self) -> usize {
        self.ends().last().map_or(0, |&end| end as usize)
    }

    /// The number of the page that holds `position`, or else of the last, and the position within it.
    pub(crate) fn page_of(self, position: usize) -> (usize, usize) {
        let earlier = self.ends().split_last().map_or(&[][..], |(_, earlier)| earlier);
        let page = earlier.partition_point(|&end| end <= position as u64);
        (page, position.wrapping_sub(self.start_of(page)))
    }

    pub(crate) fn locate(self, position: usize) -> Option<(&'a Value, usize)> {
        let (page, offset) = self.page_of(position);
        Some((self.all().get(page)?, offset))
    }

    #[inline(never)]
    pub(crate) fn get(self, position: usize) -> Option<&'a Value> {
        self.locate(position).and_then(|(page, offset)| values_of(page).get(offset))
    }

    /// The position of `key` in a map, and its value.
    #[inline(never)]
    pub(crate) fn find(self, key: &str) -> Option<(usize, &'a Value)> {
        let pages = self.all();
        self.index().candidates(hash(key)).chain(pages.len().checked_sub(1)).find_map(|page| {
            let (offset, value) = map_of(pages.get(page)?).find_in_run(key)?;
            Some((self.start_of(page).wrapping_add(offset), value))
        })
    }

    /// The `validate` hook of a paged word.
    pub(super) fn check(word: &Writ) -> Result<(), String> {
        let (pages, is_map, mut total) = (Pages(word), matches!(word.kind(), Kind::Map(_)), 0);
        let agrees = |(page, &end): (&Writ, &u64)| {
            total += values_of(page).len() as u64;
            end == total
                && match kind_of(page) {
                    Kind::Array(array) => !is_map && !array.run.is_typed(),
                    kind => is_map && matches!(kind, Kind::Map(_)),
                }
        };
        let counted = !pages.ends().is_empty() && pages.ends().len() == pages.all().len();
        let sound = counted && pages.all().iter().zip(pages.ends()).all(agrees);
        if sound { Ok(()) } else { Err("its pages are not what its list says".into()) }
    }
}
