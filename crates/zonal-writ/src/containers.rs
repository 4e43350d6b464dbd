//! Reading arrays and maps. Their parts lie either in one run or in pages, which only this file and `iter` see.

use crate::iter::{Elements, Entries};
use crate::number::{Element, Number};
use crate::raw::{Array, Map, Pages, Value};

impl<'a> Array<'a> {
    /// The number of elements.
    #[inline]
    pub fn len(self) -> usize {
        self.pages().map_or(self.run.len(), Pages::len)
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The element at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<&'a Value> {
        self.run.get(index).or_else(|| self.pages()?.get(index))
    }

    /// The elements.
    #[inline]
    pub fn iter(self) -> Elements<'a> {
        Elements::new(self.run, self.pages())
    }

    /// The type of its numbers, if it is *packed* (stored as a plain slice of one number type) or a matrix (packed
    /// rows of one width).
    ///
    /// ```
    /// use zonal_writ::{Element, writ};
    ///
    /// let doc = writ!({ small: [1, 200], mixed: [1, "two"] });
    /// assert_eq!(doc["small"].as_array().unwrap().element(), Some(Element::U8));
    /// assert_eq!(doc["mixed"].as_array().unwrap().element(), None);
    /// ```
    #[inline]
    pub fn element(self) -> Option<Element> {
        self.run.element()
    }

    /// Whether its number type was chosen explicitly, as in `<i32>[1, 2]`. Edits and Writ text then keep that type.
    ///
    /// ```
    /// use zonal_writ::Document;
    ///
    /// let doc = Document::from_text("[[1, 2], <i32>[1, 2]]")?;
    /// assert!(!doc[0].as_array().unwrap().is_typed() && doc[1].as_array().unwrap().is_typed());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn is_typed(self) -> bool {
        self.run.is_typed()
    }

    /// The numbers, if it is packed as `T`. An empty array is packed as any type.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let doc = writ!([1, 300]);
    /// let array = doc.as_array().unwrap();
    /// assert_eq!((array.as_slice::<u16>(), array.as_slice::<u32>()), (Some(&[1, 300][..]), None));
    /// ```
    #[inline]
    pub fn as_slice<T: Number>(self) -> Option<&'a [T]> {
        if self.is_empty() { Some(&[]) } else { self.run.numbers().filter(|_| self.run.width() == 0) }
    }

    /// All the numbers, row after row, and the width of a row, if it is a matrix of `T`.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let doc = writ!([[1, 2, 3], [4, 5, 6]]);
    /// let (numbers, width) = doc.as_array().unwrap().as_matrix::<u8>().unwrap();
    /// assert_eq!((numbers[width + 1], width), (5, 3));
    /// ```
    #[inline]
    pub fn as_matrix<T: Number>(self) -> Option<(&'a [T], usize)> {
        self.run.numbers().zip(Some(self.run.width()).filter(|&width| width != 0))
    }
}

impl<'a> Map<'a> {
    /// The position of `key`, and its value.
    #[inline(always)]
    fn find(self, key: &str) -> Option<(usize, &'a Value)> {
        match self.pages() {
            Some(pages) => pages.find(key),
            None => self.find_in_run(key),
        }
    }

    /// The number of entries.
    #[inline]
    pub fn len(self) -> usize {
        self.pages().map_or(self.value_run().len(), Pages::len)
    }

    /// Whether it is empty.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The value of `key`, if the map has that key.
    #[inline(always)]
    pub fn get(self, key: &str) -> Option<&'a Value> {
        self.find(key).map(|(_, value)| value)
    }

    /// The position of `key` in the order of insertion.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let doc = writ!({ z: 1, a: 2 });
    /// assert_eq!(doc.as_map().unwrap().position("a"), Some(1));
    /// ```
    #[inline]
    pub fn position(self, key: &str) -> Option<usize> {
        self.find(key).map(|(position, _)| position)
    }

    /// Whether the map has `key`.
    #[inline]
    pub fn contains_key(self, key: &str) -> bool {
        self.find(key).is_some()
    }

    /// The keys and their values.
    #[inline]
    pub fn iter(self) -> Entries<'a> {
        Entries::new(self.entry_run(), self.pages())
    }

    /// The keys.
    #[inline]
    pub fn keys(self) -> impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator + Clone {
        self.iter().map(|(key, _)| key)
    }

    /// The values.
    #[inline]
    pub fn values(self) -> Elements<'a> {
        Elements::new(self.value_run(), self.pages())
    }
}

impl<'a> IntoIterator for Array<'a> {
    type Item = &'a Value;
    type IntoIter = Elements<'a>;

    #[inline]
    fn into_iter(self) -> Elements<'a> {
        self.iter()
    }
}

impl<'a> IntoIterator for Map<'a> {
    type Item = (&'a str, &'a Value);
    type IntoIter = Entries<'a>;

    #[inline]
    fn into_iter(self) -> Entries<'a> {
        self.iter()
    }
}
