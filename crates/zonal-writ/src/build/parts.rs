//! The finished parts of the containers that are still open. Whoever adds to them keeps track of those containers:
//! the [`Builder`](super::Builder) for its callers, and the parser for itself.

use zonal::{PlaceError, Scope};

use super::shapes::Shapes;
use crate::raw::{KeyStack, Keys, Stack};

pub(crate) struct Parts<'a, 'z> {
    pub(crate) stack: Stack<'a, 'z>,
    /// The keys of the open maps.
    pub(crate) keys: KeyStack,
    shapes: Shapes<'z>,
}

impl<'a, 'z> Parts<'a, 'z> {
    pub(super) fn new(scope: &'a Scope<'z>) -> Parts<'a, 'z> {
        Parts { stack: Stack::new(scope), keys: KeyStack::default(), shapes: Shapes::default() }
    }

    /// Folds the values from `start` on and the keys from `first_key` on into a map. If an earlier map had the same
    /// keys, it returns their list. They are remembered only if more maps `may_follow`.
    #[inline(always)]
    pub(crate) fn end_map(
        &mut self,
        start: usize,
        first_key: usize,
        may_follow: bool,
    ) -> Result<Option<Keys<'z>>, PlaceError> {
        let Parts { stack, keys, shapes } = self;
        keys.pop_to(
            first_key,
            #[inline(always)]
            |keys| shapes.fold_map(stack, start, keys, may_follow),
        )
    }
}
