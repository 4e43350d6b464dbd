//! The iterators of arrays and maps.
//!
//! Each goes through `run`, which for most containers is all that there is. For a paged one `run` is the rest of the
//! current page, and is refilled from the next page whenever it is empty.

use crate::raw::{EntryRun, Pages, Run, Value, entries_of, values_of};

macro_rules! iterator {
    ($(#[$doc:meta])* $name:ident gives $item:ty, from $run:ident by $first:expr, $of_page:ident) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name<'a> {
            run: $run<'a>,
            pages: Option<Pages<'a>>,
            /// How many values at the start and at the end of the pages are not due after the run.
            front: usize,
            back: usize,
        }

        impl<'a> $name<'a> {
            #[inline(always)]
            pub(crate) fn new(run: $run<'a>, pages: Option<Pages<'a>>) -> $name<'a> {
                $name { run, pages, front: 0, back: 0 }
            }

            #[inline(always)]
            fn due(&self) -> usize {
                self.pages.map_or(0, |pages| pages.len() - self.front - self.back)
            }

            /// What is due in the page that holds `front`.
            #[cold]
            #[inline(never)]
            fn run_at(pages: Pages<'a>, front: usize, back: usize) -> $run<'a> {
                let run = pages.locate(front).map(|(page, offset)| $of_page(page).without_first(offset));
                run.unwrap_or($run::EMPTY).truncated(pages.len() - front - back)
            }

            #[cold]
            #[inline(never)]
            fn fold_pages<B>(mut run: $run<'a>, pages: Pages<'a>, mut front: usize, back: usize, mut all: B, mut add: impl FnMut(B, $item) -> B) -> B {
                loop {
                    all = run.fold(all, &mut add);
                    run = $name::run_at(pages, front, back);
                    if run.len() == 0 {
                        return all;
                    }
                    front += run.len();
                }
            }
        }

        impl<'a> Iterator for $name<'a> {
            type Item = $item;

            #[inline(always)]
            fn next(&mut self) -> Option<$item> {
                if self.run.len() == 0 {
                    self.run = $name::run_at(self.pages?, self.front, self.back);
                    self.front += self.run.len();
                }
                let item = $first(self.run)?;
                self.run = self.run.without_first(1);
                Some(item)
            }

            #[inline]
            fn nth(&mut self, skipped: usize) -> Option<$item> {
                self.front += skipped.saturating_sub(self.run.len()).min(self.due());
                self.run = self.run.without_first(skipped);
                self.next()
            }

            #[inline(always)]
            fn fold<B, F: FnMut(B, $item) -> B>(self, all: B, add: F) -> B {
                match self.pages {
                    Some(pages) => $name::fold_pages(self.run, pages, self.front, self.back, all, add),
                    None => self.run.fold(all, add),
                }
            }

            #[inline(always)]
            fn size_hint(&self) -> (usize, Option<usize>) {
                let len = self.run.len() + self.due();
                (len, Some(len))
            }
        }

        impl<'a> DoubleEndedIterator for $name<'a> {
            #[inline]
            fn next_back(&mut self) -> Option<$item> {
                if let Some((pages, last)) = self.pages.zip(self.due().checked_sub(1)) {
                    self.back += 1;
                    return $first($name::run_at(pages, self.front + last, 0));
                }
                let (run, last) = (self.run, self.run.len().checked_sub(1)?);
                self.run = run.truncated(last);
                $first(run.without_first(last))
            }
        }

        impl ExactSizeIterator for $name<'_> {}
    };
}

iterator! {
    /// The elements of an [`Array`](crate::Array), or the values of a [`Map`](crate::Map).
    ///
    /// ```
    /// let doc = zonal_writ::writ!([1, 2, 3]);
    /// assert_eq!(doc.as_array().unwrap().iter().next_back().unwrap().as_i64(), Some(3));
    /// ```
    Elements gives &'a Value, from Run by |run: Run<'a>| run.get(0), values_of
}

iterator! {
    /// The keys and values of a [`Map`](crate::Map).
    ///
    /// ```
    /// let doc = zonal_writ::writ!({ a: 1, b: null });
    /// assert_eq!(doc.as_map().unwrap().iter().find(|(_, value)| value.is_null()).unwrap().0, "b");
    /// ```
    Entries gives (&'a str, &'a Value), from EntryRun by EntryRun::first, entries_of
}
