//! A Writ value that is read by position: its word, and where the keys and values of an array or a map lie.

use std::cell::Cell;

use zonal::Zone;
use zonal::reflect::{self, Words};

use crate::document::Document;
use crate::error::Error;
use crate::number::{Element, Scalar};
use crate::page_index::{Slots, hash};
use crate::raw::{AFTER_OWN_KEYS, AFTER_SHARED_KEYS, Form, Pages, Writ, untagged};

/// The bytes of a value's word, and of a key's.
const WORD: usize = 8;

/// What this file's calls give. They are the core's errors, which are a word in size.
pub(super) type Read<T> = Result<T, zonal::Error>;

/// A value with a word, which is neither a shared node nor a dense block: those are resolved when they are met.
#[derive(Clone)]
pub(super) struct Stored {
    /// Where the word lies.
    slot: reflect::Part,
    word: u64,
    pub(super) form: Form,
    /// If it is the value of a shared node: the offset of the word that points at that.
    pub(super) shared_by: Option<usize>,
}

/// The parts of an array or a map that lie side by side.
#[derive(Clone, Copy)]
pub(super) struct Run {
    first: usize,
    pub(super) len: usize,
    /// The type of its numbers if it is packed, and the width of its rows or 0.
    packed: Option<(Element, usize)>,
    pub(super) keys: Option<Keys>,
}

/// Where the keys of a map lie.
#[derive(Clone, Copy)]
pub(super) enum Keys {
    Listed(usize),
    Indexed(usize),
}

/// What lies at a position of a [`Run`].
pub(super) enum Item {
    Word(usize),
    Number(Scalar),
    Row(Run),
}

impl Run {
    const EMPTY: Run = Run { first: 0, len: 0, packed: None, keys: None };

    /// `position` is below its length.
    #[inline]
    pub(super) fn item(&self, words: &Words, position: usize) -> Read<Item> {
        Ok(match self.packed {
            None => Item::Word(self.first + position * WORD),
            Some((element, 0)) => Item::Number(
                element.number(words.number(self.first + position * element.size(), element.size())?),
            ),
            Some((element, width)) => {
                let first = self.first + position * width * element.size();
                Item::Row(Run { first, len: width, packed: Some((element, 0)), keys: None })
            }
        })
    }

    /// The key at `position`, which is below its length, if it is a map.
    pub(super) fn key(&self, words: &Words, position: usize) -> Read<Option<String>> {
        let first = match self.keys {
            None => return Ok(None),
            Some(Keys::Listed(first)) => first,
            Some(Keys::Indexed(index)) => words.list(words.word(index)?, index, WORD)?.0,
        };
        let slot = first + position * WORD;
        words.text(words.word(slot)?, slot).map(Some)
    }

    #[inline]
    pub(super) fn position(&self, words: &Words, key: &str) -> Read<Option<usize>> {
        match self.keys {
            None => Ok(None),
            Some(Keys::Listed(first)) => words.position_among(first, self.len, key),
            Some(Keys::Indexed(index)) => words.position_in(index, key),
        }
    }
}

impl Stored {
    /// The value whose word is at `slot`.
    #[inline]
    pub(super) fn at(slot: reflect::Part) -> Result<Stored, Error> {
        let stored = Stored::unresolved(slot)?;
        if let Form::Shared | Form::Dense = stored.form { stored.resolved() } else { Ok(stored) }
    }

    #[inline]
    fn unresolved(slot: reflect::Part) -> Read<Stored> {
        let word = slot.words().word(slot.offset())?;
        let form = Form::of(word);
        slot.words().ensure(form.is_some(), slot.offset(), "a value of no known form")?;
        Ok(Stored { slot, word, form: form.unwrap_or(Form::Null), shared_by: None })
    }

    #[cold]
    fn resolved(mut self) -> Result<Stored, Error> {
        if let Form::Shared = self.form {
            let (words, at) = (self.words(), self.offset());
            let node = Stored::unresolved(self.slot.moved_to(words.shared(self.pointer(), at)?)?)?;
            words.ensure(!matches!(node.form, Form::Shared), at, "a shared node that holds only another")?;
            self = Stored { shared_by: Some(at), ..node };
        }
        if let Form::Dense = self.form {
            // A block has at most 8 KiB and no pointer, so it is read whole, and then from a copy in words.
            let in_words = Document::new(&*document_at(&self.slot)?)?;
            self = Stored::unresolved(reflect::Reader::from_image(in_words.try_to_bytes()?)?.root())?;
        }
        Ok(self)
    }

    #[inline]
    pub(super) fn slot(&self) -> &reflect::Part {
        &self.slot
    }

    #[inline]
    pub(super) fn words(&self) -> &Words {
        self.slot.words()
    }

    #[inline]
    pub(super) fn offset(&self) -> usize {
        self.slot.offset()
    }

    #[inline]
    fn pointer(&self) -> u64 {
        untagged(self.word)
    }

    /// The block of a form that points at a box.
    #[inline]
    pub(super) fn block(&self) -> Read<usize> {
        self.words().boxed(self.pointer(), self.offset())
    }

    /// The first element and the length of a form that points at a vector.
    #[inline]
    pub(super) fn list(&self, element: usize) -> Read<(usize, usize)> {
        self.words().list(self.pointer(), self.offset(), element)
    }

    /// The text of a form that points at a string.
    pub(super) fn text(&self) -> Read<String> {
        self.words().text(self.pointer(), self.offset())
    }

    pub(super) fn to_document(&self) -> Result<Document, Error> {
        document_at(&self.slot.moved_to(self.shared_by.unwrap_or(self.offset()))?)
    }

    /// Its parts, if it is an array or a map that is not paged.
    #[inline]
    pub(super) fn run(&self) -> Read<Option<Run>> {
        let words = self.words();
        let shared_keys = |block: usize| words.shared(words.word(block)?, block);
        let list = |slot: usize| words.list(words.word(slot)?, slot, WORD);
        let indexed = |index: usize, values: usize| {
            let (first, len) = list(values)?;
            words.ensure(list(index)?.1 == len, values, "a map whose keys and values differ in number")?;
            Ok::<_, zonal::Error>(Run { first, len, packed: None, keys: Some(Keys::Indexed(index)) })
        };
        Ok(Some(match self.form {
            Form::EmptyArray => Run::EMPTY,
            Form::EmptyMap => Run { keys: Some(Keys::Listed(0)), ..Run::EMPTY },
            Form::Array => self.list(WORD).map(|(first, len)| Run { first, len, ..Run::EMPTY })?,
            Form::Packed(element, width) => {
                let (first, len) = self.list(element.size())?;
                Run { first, len: len / width.max(1), packed: Some((element, width)), keys: None }
            }
            Form::Record(len) => {
                let block = self.block()?;
                let keys = Some(Keys::Listed(shared_keys(block)?));
                Run { first: block + AFTER_SHARED_KEYS, len, packed: None, keys }
            }
            Form::Table => {
                self.block().and_then(|block| indexed(shared_keys(block)?, block + AFTER_SHARED_KEYS))?
            }
            Form::Dictionary => self.block().and_then(|block| indexed(block, block + AFTER_OWN_KEYS))?,
            _ => return Ok(None),
        }))
    }

    /// Its list of pages, if it is paged.
    pub(super) fn pages(&self) -> Read<Option<PageList>> {
        let (Form::PagedArray | Form::PagedMap) = self.form else { return Ok(None) };
        let (first, len) = self.list(WORD)?;
        self.words().ensure(len > Pages::FIRST, self.offset(), BAD_PAGES)?;
        let mut pages = PageList { owner: self.clone(), first, count: len - Pages::FIRST, ends: 0, len: 0 };
        let (ends, count) = pages.numbers(Pages::ENDS, Element::U64)?;
        self.words().ensure(count == pages.count, self.offset(), BAD_PAGES)?;
        pages.ends = ends;
        pages.len = pages.start_of(count)?;
        // Each value takes a byte at least, so the last one lies that far into the zone at least.
        self.words().bytes(pages.len, 0)?;
        Ok(Some(pages))
    }
}

/// A checked copy of the value whose word is at `slot`.
fn document_at(slot: &reflect::Part) -> Result<Document, Error> {
    Ok(Zone::<Writ>::migrate_image(slot.to_image()?)?.into())
}

const BAD_PAGES: &str = "pages that are not what their list says";

/// The list of a paged array or map, as [`Pages`] describes it.
#[derive(Clone)]
pub(super) struct PageList {
    owner: Stored,
    /// Where the list's words start, and how many pages there are.
    first: usize,
    count: usize,
    /// Where the numbers of values up to the end of each page lie.
    ends: usize,
    /// The number of values in all pages.
    pub(super) len: usize,
}

/// One page, which holds the values from the position `start` on.
#[derive(Clone)]
pub(super) struct Page {
    pub(super) owner: Stored,
    pub(super) run: Run,
    pub(super) start: usize,
}

impl PageList {
    pub(super) fn is_map(&self) -> bool {
        matches!(self.owner.form, Form::PagedMap)
    }

    fn word(&self, position: usize) -> Read<reflect::Part> {
        self.owner.slot.moved_to(self.first + position * WORD)
    }

    /// The start and the length of the packed array at `position`, which is empty unless it is of `element`s.
    fn numbers(&self, position: usize, element: Element) -> Read<(usize, usize)> {
        let array = Stored::unresolved(self.word(position)?)?;
        match array.form {
            Form::Packed(found, 0) if found == element => array.list(element.size()),
            _ => Ok((0, 0)),
        }
    }

    /// How many values come before a page.
    fn start_of(&self, page: usize) -> Read<usize> {
        let Some(before) = page.checked_sub(1) else { return Ok(0) };
        Ok(usize::try_from(self.owner.words().number(self.ends + 8 * before, 8)?).unwrap_or(usize::MAX))
    }

    fn page(&self, number: usize) -> Result<Page, Error> {
        let (owner, start) = (Stored::at(self.word(Pages::FIRST + number)?)?, self.start_of(number)?);
        let end = self.start_of(number + 1)?;
        let agrees =
            |run: &Run| run.keys.is_some() == self.is_map() && end.checked_sub(start) == Some(run.len);
        let run = owner.run()?.filter(|run| owner.shared_by.is_none() && agrees(run));
        self.owner.words().ensure(run.is_some(), self.owner.offset(), BAD_PAGES)?;
        Ok(Page { owner, run: run.unwrap_or(Run::EMPTY), start })
    }

    /// The page that holds `position`, which is below the length.
    pub(super) fn page_of(&self, position: usize) -> Result<Page, Error> {
        // The page `low` starts at or before the position, and `high` after it, whether or not the ends are in order.
        let (mut low, mut high) = (0, self.count);
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            if self.start_of(middle)? <= position { low = middle } else { high = middle }
        }
        self.page(low)
    }

    /// The page that holds `key`, and the position in it.
    pub(super) fn find(&self, key: &str) -> Result<Option<(Page, usize)>, Error> {
        let ((index, size), failure) = (self.numbers(Pages::INDEX, Element::U8)?, Cell::new(None));
        // A window that cannot be read counts as empty, which ends the search.
        let window =
            |at: usize| self.owner.words().number(index + at, 8).map_err(|error| failure.set(Some(error)));
        let mut candidates: Vec<usize> =
            Slots::of(size, self.count).candidates(hash(key), |at| window(at).unwrap_or(0)).collect();
        failure.take().map_or(Ok(()), Err)?;
        candidates.push(self.count - 1);
        for number in candidates.into_iter().filter(|&number| number < self.count) {
            let page = self.page(number)?;
            if let Some(position) = page.run.position(page.owner.words(), key)? {
                return Ok(Some((page, position)));
            }
        }
        Ok(None)
    }
}
