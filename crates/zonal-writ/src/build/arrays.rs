//! Ends an array: as words, as packed numbers, or as one matrix of its rows.
//!
//! A short array of numbers might be a row of a matrix, which is known only when the array around it ends. Until
//! then its numbers stay on the stack. After `[[1, 2], [3, 4],` the stack holds 1, 2, 3 and 4, and the outer array
//! notes that they are rows of width 2. If `]` comes next they become a matrix. If anything else does, each row gets
//! its own block after all.

use zonal::PlaceError;

use crate::number::Element;
use crate::raw::{Constant, FLAT, Stack, WIDEST_ROW};

/// An open array's values up to `end` are the numbers of rows this wide. It has no rows if `width` is 0.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    width: usize,
    end: usize,
}

/// The narrowest type for the values from `start` on, if they can be packed.
#[inline(always)]
fn element_for(stack: &Stack<'_, '_>, start: usize) -> Option<Element> {
    stack.spread(start)?.narrowest()
}

#[inline(never)]
fn fold_flat(stack: &mut Stack<'_, '_>, start: usize) -> Result<(), PlaceError> {
    if start == stack.len() {
        return stack.push_constant(Constant::EmptyArray);
    }
    match element_for(stack, start) {
        Some(element) => stack.fold_packed(start, element, FLAT),
        None => stack.fold_array(start),
    }
}

impl Rows {
    /// Those of a container that is no array, and so takes none.
    pub(crate) const NEVER: Rows = Rows { width: 0, end: usize::MAX };

    #[inline]
    pub(crate) fn none_at(start: usize) -> Rows {
        Rows { width: 0, end: start }
    }

    #[inline]
    pub(crate) fn width(self) -> usize {
        self.width
    }

    #[inline]
    pub(crate) fn end(self) -> usize {
        self.end
    }

    /// These rows, and one more whose numbers have been pushed.
    #[inline]
    pub(crate) fn with_another(self) -> Rows {
        Rows { end: self.end + self.width, ..self }
    }

    /// Ends the array that has these rows and the values from `start` on. `outer` belongs to the container around it.
    /// Tells whether the array has become a row of that.
    #[inline(always)]
    pub(crate) fn end_array(
        self,
        stack: &mut Stack<'_, '_>,
        start: usize,
        outer: &mut Rows,
    ) -> Result<bool, PlaceError> {
        let (end, len) = (stack.len(), stack.len() - start);
        if self.width != 0 {
            self.fold(stack, start).map(|()| false)
        } else if stack.scalars(start..end).next().is_some_and(|first| first.is_none()) {
            stack.fold_array(start).map(|()| false)
        } else if outer.end == start
            && (1..=WIDEST_ROW).contains(&len)
            && (outer.width == 0 || outer.width == len)
            && stack.scalars(start..end).all(|number| number.is_some())
        {
            *outer = Rows { width: len, end };
            Ok(true)
        } else {
            fold_flat(stack, start).map(|()| false)
        }
    }

    fn fold(self, stack: &mut Stack<'_, '_>, start: usize) -> Result<(), PlaceError> {
        let (top, width) = (stack.len(), self.width);
        if self.end == top
            && let Some(element) = element_for(stack, start)
        {
            return stack.fold_packed(start, element, width as u8);
        }
        // Each row in turn moves to the top of the stack, is folded there, and goes to its final position.
        let count = (self.end - start) / width;
        for row in 0..count {
            for column in 0..width {
                stack.push_constant(Constant::Null)?;
                stack.swap(start + row * width + column, top + column);
            }
            fold_flat(stack, top)?;
            stack.swap(start + row, top);
            stack.remove(top..top + 1);
        }
        stack.remove(start + count..self.end);
        stack.fold_array(start)
    }
}
