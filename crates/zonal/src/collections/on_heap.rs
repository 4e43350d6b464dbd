//! The most common changes to a heap value, without [`Heap::edit`] around them.

use crate::{Heap, Place, String, Vec, Zoned};

impl<T: Zoned<Heap>> Vec<T, Heap> {
    /// Appends an element to a vector on the heap. [`Heap::edit`] gives all the other methods that change one.
    ///
    /// ```
    /// use zonal::Heap;
    ///
    /// let mut words = zonal::Vec::<zonal::String<Heap>, Heap>::default();
    /// words.push("one");
    /// words.extend(["two", "three"]);
    /// assert_eq!(words, ["one", "two", "three"]);
    /// ```
    #[track_caller]
    pub fn push(&mut self, value: impl for<'z> Place<'z, T, Heap>) {
        Heap::edit(self, |vector| vector.push(value));
    }
}

impl<T: Zoned<Heap>, P: for<'z> Place<'z, T, Heap>> Extend<P> for Vec<T, Heap> {
    #[track_caller]
    fn extend<I: IntoIterator<Item = P>>(&mut self, values: I) {
        Heap::edit(self, |vector| vector.extend(values));
    }
}

impl String<Heap> {
    /// Appends a character to a string on the heap.
    #[track_caller]
    pub fn push(&mut self, character: char) {
        Heap::edit(self, |string| string.push(character));
    }

    /// Appends text to a string on the heap. [`Heap::edit`] gives all the other methods that change one.
    ///
    /// ```
    /// let mut greeting = zonal::String::<zonal::Heap>::default();
    /// greeting.push_str("hello");
    /// greeting.push('!');
    /// assert_eq!(greeting, "hello!");
    /// ```
    #[track_caller]
    pub fn push_str(&mut self, text: &str) {
        Heap::edit(self, |string| string.push_str(text));
    }
}
