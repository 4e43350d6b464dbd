//! Makes new values. Parts are pushed, and a *fold* replaces the topmost ones with the container that holds them:
//!
//! | Call | Stack afterwards |
//! |---|---|
//! | `push_str("a")` | `"a"` |
//! | `push_constant(Null)` | `"a"`, `null` |
//! | `fold_array(0)` | `["a", null]` |
//!
//! So each block is allocated once, at its final size. Every write here goes to a block that nothing else can reach,
//! since no word leaves the stack before [`Stack::finish`] consumes it.

use std::hint::cold_path;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::slice;

use zonal::raw::{List, SHARED_HEADER, SHORT_HEADER, Spot, little_endian, pointer, text_block, try_push};
use zonal::{Handle, Items, Own, Place, PlaceError, Placed, Relocatable, Scope, Slot, String, Zoned};

use super::buffer::make_room;
use super::item::{Brand, Item, in_reach, pointing, stored_at};
use super::kernel::WINDOW;
use super::nodes::{Dictionary, KeyIndex, NewDictionary, NewTable, Table};
use super::snippet::{Snippet, TextSink};
use super::value::Writ;
use super::word::*;
use crate::number::{Element, Number, Scalar, Spread, write_numbers};

pub(crate) struct Stack<'a, 'z> {
    scope: &'a Scope<'z>,
    /// Invariant: valid loose words of the zone, each the only owner of its block unless that is a shared node.
    words: Vec<u64>,
    /// Invariant: the loose words of shared nodes that this stack has made.
    labels: Vec<u64>,
}

impl<'a, 'z> Stack<'a, 'z> {
    pub(crate) fn new(scope: &'a Scope<'z>) -> Stack<'a, 'z> {
        Stack { scope, words: Vec::new(), labels: Vec::new() }
    }

    pub(crate) fn scope(&self) -> &'a Scope<'z> {
        self.scope
    }

    /// # Panics
    ///
    /// Unless there is exactly one value.
    pub(crate) fn finish(self) -> Item<'z> {
        assert!(self.words.len() == 1, "a builder makes exactly one value");
        // SAFETY: the stack's words are valid, and the stack is dropped.
        unsafe { Item::new(self.words[0]) }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.words.len()
    }

    /// For each value in `range`, its number if its word holds one itself.
    #[inline]
    pub(crate) fn scalars(&self, range: Range<usize>) -> impl Iterator<Item = Option<Scalar>> {
        self.words[range].iter().map(|&word| to_scalar(word))
    }

    /// What the values from `start` on need of a type, if their words all hold numbers.
    #[inline]
    pub(crate) fn spread(&self, start: usize) -> Option<Spread> {
        let words = &self.words[start..];
        // Integers are told apart from the rest in a loop with no branch, which compiles to vector instructions.
        if words.first().is_some_and(|&word| form(word) == SMALL_INT) {
            let (mut others, mut signs, mut magnitudes) = (0, 0, 0);
            for &word in words {
                let shifted = word << 8;
                others |= word ^ bare(SMALL_INT);
                signs |= shifted;
                magnitudes |= shifted ^ (shifted >> 63).wrapping_neg();
            }
            if form(others) == 0 {
                return Some(Spread::of_integers((magnitudes >> 8) as i64, signs >> 63 == 1));
            }
        }
        words.iter().try_fold(Spread::NONE, |spread, &word| spread.with(to_scalar(word)?))
    }

    pub(crate) fn swap(&mut self, a: usize, b: usize) {
        self.words.swap(a, b);
    }

    pub(crate) fn remove(&mut self, range: Range<usize>) {
        self.words.drain(range);
    }

    /// # Safety
    ///
    /// `loose` keeps the invariant of `words`, once those from `start` on are gone.
    #[inline(always)]
    unsafe fn replace_from(&mut self, start: usize, loose: u64) -> Result<(), PlaceError> {
        if let Some(first) = self.words.get_mut(start) {
            *first = loose;
            self.words.truncate(start + 1);
            return Ok(());
        }
        make_room(&mut self.words, 1).map(|()| self.words.push(loose))
    }

    #[inline(always)]
    pub(crate) fn push_constant(&mut self, constant: Constant) -> Result<(), PlaceError> {
        // SAFETY: a constant's word is valid, and has no block.
        unsafe { self.replace_from(self.len(), bare(constant as u8)) }
    }

    #[inline(always)]
    pub(crate) fn push_number(&mut self, number: Scalar) -> Result<(), PlaceError> {
        if self.push_inline(number)? { Ok(()) } else { self.push_boxed(number) }
    }

    #[inline(never)]
    fn push_boxed(&mut self, number: Scalar) -> Result<(), PlaceError> {
        let (form, bits) = match number {
            Scalar::Int(int) => (INT, int as u64),
            Scalar::Uint(uint) => (UINT, uint),
            Scalar::Float(float) => (FLOAT, float.to_bits()),
        };
        // SAFETY: the word points at a new block of 8 bytes, as each of these forms does.
        unsafe { self.replace_from(self.len(), pointing(form, 0, self.boxed::<u64>(bits)?)?) }
    }

    /// Pushes `number` if its word holds it itself, and tells whether it has.
    #[inline(always)]
    pub(crate) fn push_inline(&mut self, number: Scalar) -> Result<bool, PlaceError> {
        let Some(word) = from_scalar(number) else { return Ok(false) };
        // SAFETY: the word holds the number.
        unsafe { self.replace_from(self.len(), word) }.map(|()| true)
    }

    pub(crate) fn push_decimal(&mut self, digits: &str) -> Result<(), PlaceError> {
        let word = pointing(DECIMAL, 0, self.text(digits)?)?;
        // SAFETY: that form points at a string's block, and this one is new.
        unsafe { self.replace_from(self.len(), word) }
    }

    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) -> Result<(), PlaceError> {
        let block = self.numbers(Element::U8, bytes.len(), |to| to.copy_from_slice(bytes))?;
        // SAFETY: that form points at a list of bytes, and this one is new.
        unsafe { self.replace_from(self.len(), pointing(BYTES, 0, block)?) }
    }

    /// Pushes a packed array of the numbers in `bytes`.
    pub(crate) fn push_packed(
        &mut self,
        element: Element,
        detail: u8,
        bytes: &[u8],
    ) -> Result<(), PlaceError> {
        let block = self.numbers(element, bytes.len() / element.size(), |to| to.copy_from_slice(bytes))?;
        // SAFETY: the form is that of the new list's element, and every detail is valid.
        unsafe { self.replace_from(self.len(), pointing(PACKED + element as u8, detail, block)?) }
    }

    pub(crate) fn push_typed<T: Number>(&mut self, numbers: &[T]) -> Result<(), PlaceError> {
        let block = self.numbers(T::ELEMENT, numbers.len(), |to| write_numbers(numbers, to))?;
        // SAFETY: the form is that of the new list's element.
        unsafe { self.replace_from(self.len(), pointing(PACKED + T::ELEMENT as u8, TYPED, block)?) }
    }

    /// Folds [numbers](Self::scalars) into a packed array, or into a matrix if `width` is not 0.
    #[inline]
    pub(crate) fn fold_packed(
        &mut self,
        start: usize,
        element: Element,
        width: u8,
    ) -> Result<(), PlaceError> {
        let words = self.words[start..].iter();
        let block = self.numbers(element, words.len(), |to| {
            if element.is_integer() {
                element.encode(words.map(|&word| to_int(word) as u64), to);
            } else {
                element
                    .encode(words.map(|&word| to_scalar(word).map_or(0, |number| element.bits(number))), to);
            }
        })?;
        // SAFETY: the form is that of the new list's element, and every detail is valid.
        unsafe { self.replace_from(start, pointing(PACKED + element as u8, width, block)?) }
    }

    /// Folds into an array of words, which has a block even if it is empty.
    #[inline(always)]
    pub(crate) fn fold_array(&mut self, start: usize) -> Result<(), PlaceError> {
        self.fold_list(start, 0)
    }

    /// Folds the list of a paged map.
    pub(crate) fn fold_pages(&mut self, start: usize) -> Result<(), PlaceError> {
        self.fold_list(start, PAGED_MAP)
    }

    /// Folds the list of a paged array.
    pub(crate) fn fold_array_pages(&mut self, start: usize) -> Result<(), PlaceError> {
        self.fold_list(start, PAGED_ARRAY)
    }

    #[inline(always)]
    fn fold_list(&mut self, start: usize, detail: u8) -> Result<(), PlaceError> {
        let list = List::<Writ>::allocate(self.scope, self.words[start..].len())?;
        // SAFETY: the new list has room for the words, and takes their place as the owner of their blocks.
        unsafe {
            store_all(&self.words[start..], list.element(0))?;
            self.replace_from(start, pointing(ARRAY, detail, list.block())?)
        }
    }

    /// Folds into a map that shares its keys.
    ///
    /// # Panics
    ///
    /// Unless there is one value for each key.
    #[inline(always)]
    pub(crate) fn fold_map(&mut self, start: usize, keys: Keys<'z>) -> Result<(), PlaceError> {
        let values = &self.words[start..];
        assert!(keys.len == values.len(), "a map needs one value for each key");
        // SAFETY: the keys are of the type that their number says. A record is the `Ref` to them, which points at
        // their header, and then the values. The new block takes the values' place as the owner of their blocks.
        unsafe {
            let word = if keys.len > LARGEST_RECORD {
                let (keys, values) = (Handle::<KeyIndex>::from_raw(keys.object), Words::new(values));
                pointing(TABLE, 0, self.boxed::<Table>(NewTable { keys, values })?)?
            } else {
                let block = self.scope.alloc((1 + keys.len) * size_of::<Writ>())?.as_ptr();
                Spot::at(block).point_at::<Relocatable>(keys.object.as_ptr().wrapping_sub(SHARED_HEADER));
                store_all(values, block.add(size_of::<Writ>()))?;
                pointing(RECORD + keys.len as u8 - 1, 0, block)?
            };
            self.replace_from(start, word)
        }
    }

    /// Folds into a map that owns its keys. If one is repeated, it changes nothing and returns `false`.
    pub(crate) fn fold_dictionary(&mut self, start: usize, keys: &[&str]) -> Result<bool, PlaceError> {
        let mut keys = index_of(self.scope, keys)?;
        if start == self.len() || keys.try_open(self.scope)?.len() != self.len() - start {
            return Ok(false);
        }
        // SAFETY: the block is of the form's type, and takes the values' place as the owner of their blocks.
        unsafe {
            let block =
                self.boxed::<Dictionary>(NewDictionary { keys, values: Words::new(&self.words[start..]) })?;
            self.replace_from(start, pointing(DICTIONARY, 0, block)?).map(|()| true)
        }
    }

    /// A new label, for the node of the label `same_as` or else for a new shared node that holds null.
    pub(crate) fn add_label(&mut self, same_as: Option<usize>) -> Result<usize, PlaceError> {
        let node = match same_as {
            Some(label) => self.labels[label],
            None => Item::constant(Constant::Null).into_node(self.scope)?,
        };
        try_push(&mut self.labels, node).map(|()| self.labels.len() - 1)
    }

    pub(crate) fn push_label(&mut self, label: usize) -> Result<(), PlaceError> {
        // SAFETY: any number of words may point at a shared node.
        unsafe { self.replace_from(self.len(), self.labels[label]) }
    }

    /// Folds the topmost value into the node of `label`. A node never holds only another, so if the value is a node
    /// itself, the label names that one from now on.
    pub(crate) fn fold_node(&mut self, label: usize) -> Result<(), PlaceError> {
        let (top, node) = (self.len() - 1, self.labels[label]);
        if form(self.words[top]) == SHARED {
            self.labels[label] = self.words[top];
            return Ok(());
        }
        // SAFETY: a node is one word behind its header, and nothing outside this stack can reach this one yet. It
        // takes the value's place as the owner of its block.
        unsafe {
            store_all(&self.words[top..], pointer((node & DISTANCE) as usize + SHARED_HEADER))?;
            self.replace_from(top, node)
        }
    }

    /// A new block that holds a `T`.
    #[inline(always)]
    fn boxed<T: Zoned<Relocatable>>(&self, place: impl Place<'z, T>) -> Result<*mut u8, PlaceError> {
        let block = self.scope.alloc(size_of::<T>())?.as_ptr();
        // SAFETY: the block is new, and has room for a `T`.
        unsafe { self.scope.fill::<T>(Spot::at(block), place) }.map(|()| block)
    }

    /// A new string's block.
    #[inline(always)]
    fn text(&self, text: &str) -> Result<*mut u8, PlaceError> {
        // SAFETY: `alloc` gives an unused, aligned block of the size asked for.
        unsafe {
            text_block(
                text,
                #[inline(always)]
                |size| Ok(self.scope.alloc(size)?.as_ptr()),
            )
        }
    }

    /// The new block of a list of `len` numbers, whose bytes `fill` writes.
    #[inline]
    fn numbers(
        &self,
        element: Element,
        len: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<*mut u8, PlaceError> {
        let block = match element.size() {
            1 => List::<u8>::allocate(self.scope, len)?.block(),
            2 => List::<u16>::allocate(self.scope, len)?.block(),
            4 => List::<u32>::allocate(self.scope, len)?.block(),
            _ => List::<u64>::allocate(self.scope, len)?.block(),
        };
        // SAFETY: the list is new and has room for these bytes, which are initialized before they are lent.
        unsafe {
            let (first, bytes) = (List::<u8>::in_block(block).element(0), len * element.size());
            first.write_bytes(0, bytes);
            fill(slice::from_raw_parts_mut(first, bytes));
        }
        Ok(block)
    }
}

impl TextSink for Stack<'_, '_> {
    #[inline(always)]
    fn push_str(&mut self, text: &str) -> Result<(), PlaceError> {
        let word = match text.len() {
            len @ ..8 => bare(SHORT_TEXT + len as u8) | little_endian(text.as_bytes()),
            _ => pointing(TEXT, 0, self.text(text)?)?,
        };
        // SAFETY: the word holds a whole `str`, or points at a new string's block.
        unsafe { self.replace_from(self.len(), word) }
    }

    /// No processor can guess whether the next word of a dictionary fits in seven bytes. So this takes the same steps
    /// for both forms, as its recipe says. Text that is inline gets a block of no bytes.
    #[inline(always)]
    fn push_snippet(&mut self, snippet: Snippet<'_>) -> Result<(), PlaceError> {
        let (recipe, window) = (snippet.recipe(), snippet.window());
        // SAFETY: a recipe's size is 0 or that of a block, and at most a window.
        let Some(block) = (unsafe { self.scope.alloc_within(recipe.size.into(), 2 * WINDOW) }) else {
            cold_path();
            return self.push_str(snippet.as_str());
        };
        let start = u64::from_le_bytes(window.as_chunks().0[0]);
        let word = recipe.head | start & recipe.inline_bits | in_reach(block.addr())? & recipe.pointer_bits;
        // SAFETY: there is room for two windows, and the text ends within the first. Only zeros are left after it. So
        // the word holds a whole `str`, or points at a new string's block.
        unsafe {
            block.cast::<[u8; SHORT_HEADER]>().write(recipe.header);
            block.add(SHORT_HEADER).copy_from_nonoverlapping(window.as_ptr(), WINDOW);
            block.add(recipe.text_end.into()).write_bytes(0, WINDOW);
            self.replace_from(self.len(), word)
        }
    }
}

/// An index of the distinct ones among `keys`.
fn index_of<'z>(scope: &Scope<'z>, keys: &[&str]) -> Result<Own<'z, KeyIndex>, PlaceError> {
    let entries = keys.iter().map(|&key| (key, ()));
    KeyIndex::try_own_distinct(scope, keys)?.map_or_else(|| scope.try_own(Items(entries)), Ok)
}

/// The place of a vector of loose words. Invariant: as for an [`Item`], for each.
struct Words<'a, 'z>(&'a [u64], Brand<'z>);

impl<'a, 'z> Words<'a, 'z> {
    /// # Safety
    ///
    /// As for [`Item::new`], for each. There is at least one.
    #[inline]
    unsafe fn new(words: &'a [u64]) -> Words<'a, 'z> {
        Words(words, PhantomData)
    }
}

impl<'z> Place<'z, zonal::Vec<Writ>> for Words<'_, 'z> {
    #[inline(always)]
    fn place<'s>(self, slot: Slot<'s, 'z, zonal::Vec<Writ>>) -> Placed<'s> {
        let list = List::<Writ>::allocate(slot.scope(), self.0.len())?;
        // SAFETY: the new list has room for the words, which are of the slot's zone. A vector is the word that points
        // at its list.
        unsafe {
            store_all(self.0, list.element(0))?;
            slot.spot().point_at::<Relocatable>(list.block());
            Ok(slot.assume_filled())
        }
    }
}

/// Stores loose words side by side.
///
/// # Safety
///
/// As many words are writable from `first` on.
#[inline(always)]
unsafe fn store_all(words: &[u64], first: *mut u8) -> Result<(), PlaceError> {
    let start = in_reach(first.addr() + size_of_val(words))? - size_of_val(words) as u64;
    for (index, &word) in words.iter().enumerate() {
        // SAFETY: the index is below the number of writable words.
        unsafe { first.cast::<u64>().add(index).write(stored_at(start + 8 * index as u64, word)) };
    }
    Ok(())
}

/// A list of keys that maps can share, and that therefore never changes.
#[derive(Clone, Copy)]
pub(crate) struct Keys<'z> {
    /// Invariant: a shared `[String; len]`, or a shared [`KeyIndex`] if `len` is too many for a record. `len` is
    /// not 0.
    object: NonNull<u8>,
    len: usize,
    brand: Brand<'z>,
}

impl<'z> Keys<'z> {
    /// `None` if there is no key, or one is repeated.
    pub(crate) fn new(scope: &Scope<'z>, keys: &[&str]) -> Result<Option<Keys<'z>>, PlaceError> {
        let len = keys.len();
        let (object, distinct) = if len > LARGEST_RECORD {
            let index = scope.try_add::<KeyIndex>(index_of(scope, keys)?)?;
            (index.as_raw(), scope[index].len() == len)
        } else {
            // The tail's length would take the first word, so this is room for `len` words.
            let object = scope.alloc_shared::<[u64]>(len.saturating_sub(1))?;
            for (index, &key) in keys.iter().enumerate() {
                // SAFETY: the object is new, and has a word for each key.
                unsafe { scope.fill::<String>(Spot::at(object.as_ptr().add(8 * index)), key)? };
            }
            (object, len != 0 && (1..len).all(|index| !keys[..index].contains(&keys[index])))
        };
        Ok(distinct.then_some(Keys { object, len, brand: PhantomData }))
    }
}
