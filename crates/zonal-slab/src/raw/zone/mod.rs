//! The `Slab` discipline: a zone whose garbage is collected.
//!
//! Blocks have no headers. A collection walks the root and each `Rooted` object by its type, and sets a side
//! bit for the first 8 bytes of every block that it reaches. Allocation then takes the slots whose bits are clear.
//! The collector's steps need `&mut Zone`, so no reference, `Handle` or `Own` can outlive the block that it points at.
//! Edits run between the steps, and [`barrier`] keeps them from hiding a block.
//!
//! The invariant: a block that the root, a `Rooted` or the edit under way can reach is never handed out again. A
//! transaction neither marks nor recycles, so its rollback finds every old block as it was.

mod barrier;
mod collect;
mod discipline;
mod forecast;
mod heap;
mod host;
mod host_table;
mod inspect;
mod mark;
mod marks;
mod pages;
mod recycle;
mod root_table;
mod rooted;
mod sweep;
mod weak;
mod weak_holders;
mod work_stack;

pub(crate) use collect::{collect, collect_by, collect_for, pacing_mut, set_limit};
pub use discipline::Slab;
pub(crate) use forecast::Forecast;
pub use heap::SlabHeap;
pub use host::{Host, Hosted};
pub(crate) use inspect::{Reachable, inspect};
pub use rooted::Rooted;
pub use weak::Weak;

/// The four pointer methods of a visitor that cares only for weak references.
macro_rules! skip_strong_pointers {
    () => {
        super::skip_strong_pointers!(text []; list [T: Zoned<Slab>]; boxed [T: Zoned<Slab> + ?Sized];
            shared [T: Zoned<Slab> + ?Sized]);
    };
    ($($name:ident [$($generics:tt)*]);*) => {$(
        #[inline(always)]
        unsafe fn $name<$($generics)*>(&mut self, _: *mut u8, _: u64) -> Result<(), Self::Stop> {
            Ok(())
        }
    )*};
}
use skip_strong_pointers;

/// Bytes in a page.
pub(crate) const PAGE: usize = 16 << 10;
/// Every block starts at a multiple of this, and has a mark bit for it.
pub(crate) const GRANULE: usize = 8;
