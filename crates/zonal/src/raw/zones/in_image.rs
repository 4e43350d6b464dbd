//! Building a zone inside the memory of its image, which spares it a copy.
//!
//! The image's allocation is the arena's first segment, and its first block is the room for header and schema. If the
//! zone is built [in order](crate::raw::walks::order) and fits there, that segment is the image. If not, it is an
//! ordinary zone, and is packed like any other.

use core::mem;

use super::exports::Exports;
use super::state::State;
use super::writing::header_for;
use crate::format::{Checksum, Counts};
use crate::raw::walks::hooks::{Hooks, run_hooks};
use crate::raw::{Arena, Image, Place, Placed, Relocatable, Root, Slot, Zone, described};
use crate::{Error, PlaceError};

impl<T: Root<Discipline = Relocatable>> Zone<T> {
    /// Makes `image` the image that `Zone::new(root)` would have. The value is written straight into the memory of
    /// `image` if that is large enough from an earlier use, and if the value has no map and no shared object.
    ///
    /// It fails if memory runs out or a `validate` hook refuses a value, and then leaves `image` empty.
    ///
    /// ```
    /// use zonal::{Image, Zone};
    ///
    /// type Words = zonal::Vec<zonal::String>;
    ///
    /// let mut image = Image::new();
    /// for line in ["the first message", "the second"] {
    ///     Zone::<Words>::write_new(line.split(' '), &mut image)?;
    /// }
    /// assert_eq!(*Zone::<Words>::view(&image)?, ["the", "second"]);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn write_new(root: impl for<'z> Place<'z, T, Relocatable>, image: &mut Image) -> Result<(), Error> {
        Zone::write_built(|slot| slot.put(root), image)
    }

    /// Like [`write_new`](Self::write_new), for a root that is made by a closure.
    pub(crate) fn write_built(
        root: impl for<'s, 'z> FnOnce(Slot<'s, 'z, T>) -> Placed<'s>,
        image: &mut Image,
    ) -> Result<(), Error> {
        let described = described::<T>();
        let mut state = State::<Relocatable>::new(Arena::new());
        state.context.start_in(mem::take(image), &described.head, described.is_placed_in_order)?;
        let root = state.build_root(root)?;
        if !(state.in_order && described.is_placed_in_order && state.context.sole_segment().is_some()) {
            // SAFETY: the root was just built in this state.
            let zone = unsafe { Zone::<T>::from_parts(root, state) };
            return zone.write_checked(image, Checksum::Verify).inspect_err(|_| image.truncate(0));
        }
        // SAFETY: the root is that of a valid zone, which has no exports. Building in order has initialized every block.
        unsafe {
            run_hooks::<T>(root.as_ptr(), &[], Hooks::Users)?;
            *image = sealed(&mut state.context, described.head.len())?;
        }
        Ok(())
    }
}

/// The image that an arena was started in, complete and with its checksums.
///
/// # Safety
///
/// As for [`Arena::take_image`].
unsafe fn sealed(arena: &mut Arena, head_len: usize) -> Result<Image, PlaceError> {
    // SAFETY: every byte of the blocks is initialized, and from now on the arena is only dropped.
    let (mut image, sums) = unsafe { arena.take_image() };
    image.complete(header_for(
        head_len,
        (image.len() - head_len) as u64,
        Counts::default(),
        &Exports::default(),
    ))?;
    sums.seal(&mut image);
    Ok(image)
}
