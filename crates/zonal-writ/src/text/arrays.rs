//! The elements of an array after its first.

use super::numbers::starts_number;
use super::parse::Parser;
use crate::error::Error;
use crate::raw::{Kernel, Stack};

impl<'z, const WRIT: bool> Parser<'_, 'z, WRIT> {
    /// Goes on after an element, and takes the [scalars](Self::scalar) that follow. It stops at another value or past
    /// the closing bracket, and tells whether the array has ended.
    #[inline(always)]
    pub(super) fn elements(
        &mut self,
        kernel: impl Kernel,
        at: &mut usize,
        stack: &mut Stack<'_, 'z>,
    ) -> Result<bool, Error> {
        loop {
            let (mut byte, mut next) = self.token(kernel, *at)?;
            if byte == b',' {
                (byte, next) = self.token(kernel, next + 1)?;
                if let Some(end) = self.scalar::<true>(kernel, byte, next, stack)? {
                    *at = end;
                    self.report(end);
                    continue;
                } else if !WRIT || byte != b']' {
                    *at = next;
                    return Ok(false);
                }
            } else if byte != b']' {
                return Err(self.unexpected(next, "`,` or `]`"));
            }
            *at = next + 1;
            return Ok(true);
        }
    }

    /// After a row of what may become a matrix, takes the rows like it that follow, without opening a level for each.
    /// Returns the end of the last. Whatever else comes is left to the grammar, faults included.
    #[inline(always)]
    pub(super) fn more_rows(
        &mut self,
        kernel: impl Kernel,
        mut at: usize,
        stack: &mut Stack<'_, 'z>,
    ) -> Result<usize, Error> {
        let mut rows = self.level().rows;
        while at <= self.next_report
            && let Some(end) = self.row(kernel, at, rows.width(), stack)?
        {
            (at, rows) = (end, rows.with_another());
        }
        stack.remove(rows.end()..stack.len());
        self.level().rows = rows;
        Ok(at)
    }

    /// Pushes the numbers of a comma and an array of `width` plain ones, and returns its end. It may leave a few.
    #[inline(always)]
    fn row(
        &self,
        kernel: impl Kernel,
        at: usize,
        width: usize,
        stack: &mut Stack<'_, 'z>,
    ) -> Result<Option<usize>, Error> {
        let (b',', comma) = self.token(kernel, at)? else { return Ok(None) };
        let (b'[', mut at) = self.token(kernel, comma + 1)? else { return Ok(None) };
        for left in (0..width).rev() {
            let (first, start) = self.token(kernel, at + 1)?;
            if !starts_number(first) {
                return Ok(None);
            }
            let Some((number, end)) = self.plain_number(kernel, start) else { return Ok(None) };
            if !stack.push_inline(number)? {
                return Ok(None);
            }
            match self.token(kernel, end)? {
                (b',', comma) => at = comma,
                (b']', bracket) if left == 0 => return Ok(Some(bracket + 1)),
                _ => break,
            }
        }
        Ok(None)
    }
}
