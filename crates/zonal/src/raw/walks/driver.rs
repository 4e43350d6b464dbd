//! The order of an image's blocks: the one place that knows it.
//!
//! Packing and migration allocate a block when they *meet* its pointer, and the two checks claim it then. They agree
//! on the order only because all four leave it to [`Driver`] when a block's *content* is walked:
//!
//! - An owned block is walked at once. Past [`RECURSION_LIMIT`](crate::raw::RECURSION_LIMIT) levels it goes on a stack
//!   instead, so that no data can overflow the machine's.
//! - A shared object waits in a queue, until the root, the exports and that stack are done.
//!
//! # Example
//!
//! Take a root `{ first: Ref<Node>, tags: Vec<String> }`, with one long tag, and a node that has a long name.
//!
//! | Walking | Meets | Which is | And is walked |
//! |---|---|---|---|
//! | | the root | block 0 | at once |
//! | the root | the node | block 1 | later, from the queue |
//! | the root | the list of tags | block 2 | at once, one level down |
//! | the list | the tag | block 3 | never: text has no pointers |
//! | the node | its name | block 4 | never |
//!
//! Stored images depend on every detail of this, so `docs/internals/format.md` specifies it.

use crate::PlaceError;
use crate::raw::Descent;

/// A walk of a whole zone in the order of its image.
pub(crate) trait Driver: Sized {
    /// A block that has been met, and whatever it takes to walk its content.
    type Block;
    /// Why the walk ends early.
    type Stop;

    fn descent(&mut self) -> &mut Descent<Self::Block>;

    /// Walks the content of a block.
    fn walk(&mut self, block: Self::Block) -> Result<(), Self::Stop>;

    /// Takes the shared object that was met first among those not yet walked.
    fn next_shared(&mut self) -> Option<Self::Block>;

    fn out_of_memory(&mut self, error: PlaceError) -> Self::Stop;

    /// Walks the root, meets the objects that `exports` names, and then walks all that is left.
    #[inline]
    fn walk_zone(
        &mut self,
        root: Self::Block,
        exports: impl FnOnce(&mut Self) -> Result<(), Self::Stop>,
    ) -> Result<(), Self::Stop> {
        self.walk(root)?;
        exports(self)?;
        self.walk_the_rest()
    }

    /// Walks an owned block that was just met, now or later. It `nests` if its content can hold a pointer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn descend(&mut self, nests: bool, block: Self::Block) -> Result<(), Self::Stop> {
        if nests && !self.descent().enter() {
            return self.set_aside(block);
        }
        self.walk(block)?;
        if nests {
            self.descent().leave();
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn set_aside(&mut self, block: Self::Block) -> Result<(), Self::Stop> {
        self.descent().defer(block).map_err(|error| self.out_of_memory(error))
    }

    /// Walks every block that was set aside or queued, and all that those lead to.
    fn walk_the_rest(&mut self) -> Result<(), Self::Stop> {
        while let Some(block) = self.descent().resume().or_else(|| self.next_shared()) {
            self.walk(block)?;
        }
        Ok(())
    }
}
