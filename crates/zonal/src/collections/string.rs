//! The methods and traits of [`String`].

use alloc::borrow::Cow;
use alloc::string::String as StdString;
use core::fmt;
use core::ops::{Deref, RangeBounds};

use super::{as_target, heap_value, resolve};
use crate::error::or_panic;
use crate::{Discipline, Empty, Heap, Mut, Own, Place, PlaceError, Placed, Slot, String};

impl<'z, D: Discipline> Mut<'z, String<D>, D> {
    /// Makes room for `additional` more bytes.
    #[inline]
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) {
        or_panic(self.try_reserve(additional));
    }

    /// Like [`replace_range`](Self::replace_range), but returns an error if it cannot allocate, and then changes
    /// nothing.
    #[inline]
    #[track_caller]
    pub fn try_replace_range(
        &mut self,
        range: impl RangeBounds<usize>,
        text: &str,
    ) -> Result<(), PlaceError> {
        self.splice(resolve(range, self.len()), text)
    }

    /// Replaces the bytes in `range` with `text`.
    ///
    /// # Panics
    ///
    /// If the range does not lie on character boundaries. The same goes for every method that takes a position.
    #[inline]
    #[track_caller]
    pub fn replace_range(&mut self, range: impl RangeBounds<usize>, text: &str) {
        or_panic(self.try_replace_range(range, text));
    }

    /// Appends text.
    #[inline]
    #[track_caller]
    pub fn push_str(&mut self, text: &str) {
        or_panic(self.try_push_str(text));
    }

    /// Appends a character.
    #[inline]
    #[track_caller]
    pub fn push(&mut self, character: char) {
        self.push_str(character.encode_utf8(&mut [0; 4]));
    }

    /// Inserts text at a byte position.
    #[track_caller]
    pub fn insert_str(&mut self, position: usize, text: &str) {
        self.replace_range(position..position, text);
    }

    /// Inserts a character at a byte position.
    #[track_caller]
    pub fn insert(&mut self, position: usize, character: char) {
        self.insert_str(position, character.encode_utf8(&mut [0; 4]));
    }

    /// Removes the last character.
    #[inline]
    pub fn pop(&mut self) -> Option<char> {
        let (position, last) = self.char_indices().next_back()?;
        self.truncate(position);
        Some(last)
    }

    /// Removes the character at a byte position.
    #[track_caller]
    pub fn remove(&mut self, position: usize) -> char {
        let character =
            self.as_str()[position..].chars().next().expect("cannot remove past the end of a string");
        self.replace_range(position..position + character.len_utf8(), "");
        character
    }

    /// Removes all text.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Keeps the characters for which `keep` returns `true`.
    pub fn retain(&mut self, keep: impl FnMut(char) -> bool) {
        let mut kept = StdString::new();
        or_panic(kept.try_reserve_exact(self.len()).map_err(PlaceError::from));
        kept.push_str(self);
        kept.retain(keep);
        self.replace_range(.., &kept);
    }

    /// Moves the whole string out, leaving an empty one.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<zonal::String>>::new(["moved, not copied"]);
    /// zone.edit(|z| {
    ///     let text = z[0].take();
    ///     z.push(text);
    /// });
    /// assert_eq!(*zone, ["", "moved, not copied"]);
    /// ```
    #[inline]
    pub fn take(&mut self) -> Own<'z, String<D>, D> {
        self.replace(Empty)
    }
}

impl<D: Discipline> fmt::Write for Mut<'_, String<D>, D> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.try_push_str(text).map_err(|_| fmt::Error)
    }
}

impl<D: Discipline> Extend<char> for Mut<'_, String<D>, D> {
    fn extend<I: IntoIterator<Item = char>>(&mut self, characters: I) {
        characters.into_iter().for_each(|character| self.push(character));
    }
}

impl<'a, D: Discipline> Extend<&'a str> for Mut<'_, String<D>, D> {
    fn extend<I: IntoIterator<Item = &'a str>>(&mut self, texts: I) {
        texts.into_iter().for_each(|text| self.push_str(text));
    }
}

impl<D: Discipline> Deref for String<D> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl<D: Discipline> fmt::Debug for String<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl<D: Discipline> fmt::Display for String<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

as_target!([D: Discipline] String<D>, str);

impl<D: Discipline> AsRef<[u8]> for String<D> {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

#[cfg(feature = "std")]
impl<D: Discipline> AsRef<std::path::Path> for String<D> {
    fn as_ref(&self) -> &std::path::Path {
        self.as_str().as_ref()
    }
}

/// `==` with std's strings, from both sides.
macro_rules! equal_to {
    ($($other:ty),*) => {$(
        impl<D: Discipline> PartialEq<$other> for String<D> {
            #[inline]
            fn eq(&self, other: &$other) -> bool {
                self[..] == other[..]
            }
        }

        impl<D: Discipline> PartialEq<String<D>> for $other {
            #[inline]
            fn eq(&self, other: &String<D>) -> bool {
                self[..] == other[..]
            }
        }
    )*};
}
equal_to!(str, &str, StdString, Cow<'_, str>);

impl<D: Discipline, E: Discipline> PartialEq<String<E>> for String<D> {
    #[inline]
    fn eq(&self, other: &String<E>) -> bool {
        self[..] == other[..]
    }
}

/// Values that are placed as the text that they give.
macro_rules! text_places {
    ($($ty:ty, |$value:pat_param| $text:expr;)*) => {$(
        impl<'z, D: Discipline> Place<'z, String<D>, D> for $ty {
            #[inline]
            fn place<'s>(self, slot: Slot<'s, 'z, String<D>, D>) -> Placed<'s> {
                let $value = self;
                slot.put($text)
            }
        }
    )*};
}

text_places! {
    Empty, |_| "";
    char, |character| &*character.encode_utf8(&mut [0; 4]);
    StdString, |text| &text;
    Cow<'_, str>, |text| &text;
    String<Heap>, |text| &text;
    fmt::Arguments<'_>, |arguments| &formatted(arguments)?;
}

/// Like `format!`, but running out of memory is an error.
#[inline]
fn formatted(arguments: fmt::Arguments<'_>) -> Result<StdString, PlaceError> {
    struct Text(StdString, Result<(), PlaceError>);

    impl fmt::Write for Text {
        fn write_str(&mut self, part: &str) -> fmt::Result {
            if let Err(error) = self.0.try_reserve(part.len()) {
                self.1 = Err(error.into());
                return Err(fmt::Error);
            }
            self.0.write_str(part)
        }
    }

    // Most texts are short, and then need just this allocation.
    let mut text = Text(StdString::with_capacity(64), Ok(()));
    let written = fmt::write(&mut text, arguments);
    text.1?;
    written.expect("a formatting trait failed, though its writer did not");
    Ok(text.0)
}

heap_value!([] String<Heap>, Default);

impl From<&str> for String<Heap> {
    fn from(text: &str) -> String<Heap> {
        Heap::build(text)
    }
}

impl<D: Discipline> From<&String<D>> for StdString {
    fn from(text: &String<D>) -> StdString {
        text.as_str().into()
    }
}
