//! Building a zone inside the memory of its image, which spares it a copy.
//!
//! The image's allocation is the arena's first segment, and its first block is the room for header and schema. If the
//! zone is built [in order](crate::raw::walks::order) and fits there, that segment is the image. If not, it is an
//! ordinary zone, and is packed like any other.

use core::mem;

use crate::Error;
use crate::format::{BlockOrder, Checksum, Counts};
use crate::raw::describe::Described;
use crate::raw::{Arena, Image, Place, Placed, Relocatable, Root, Slot, Zone, described};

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
        let Described { head, is_placed_in_order, .. } = described::<T>();
        let zone = Zone::try_build_in(Arena::in_image(mem::take(image), head, *is_placed_in_order)?, root)?;
        if !zone.is_in_order() || zone.context().sole_segment().is_none() {
            return zone.write_checked(image, Checksum::Verify);
        }
        zone.run_users_hooks()?;
        let header = zone.header_for(
            BlockOrder::Canonical,
            (zone.context().used() - head.len()) as u64,
            Counts::default(),
        );
        // SAFETY: a zone that was built in order has initialized all of its blocks.
        let (mut written, sums) = unsafe { zone.into_context().into_image() };
        written.complete(header)?;
        sums.seal(&mut written);
        *image = written;
        Ok(())
    }
}
