//! Zones in memory that the caller owns.
//!
//! A live zone holds uninitialized padding and values that were removed. So a borrowed buffer is lent only for
//! the length of a closure, after which the arena wipes it: a guard that the caller held could be forgotten.

use crate::format::checksums::table_len;
use crate::format::{Checksum, Header};
use crate::raw::{Arena, Editor, Place, Relocatable, Root, Viewable, Zone, view};
use crate::{Error, PlaceError};

impl Arena {
    /// An arena that allocates only from `buffer`, and gives [`PlaceError::Full`] when that is used up. Compacting
    /// or resetting the zone makes room again. Whatever it no longer uses is zeroed.
    ///
    /// ```
    /// use zonal::{Arena, Empty, PlaceError, Zone};
    ///
    /// let buffer: &'static mut [u8] = vec![0; 1024].leak();
    /// let mut zone = Zone::<zonal::Vec<u64>>::new_in(Arena::in_buffer(buffer), Empty);
    /// assert_eq!(zone.edit(|z| z.try_extend(0..100)), Ok(()));
    /// assert_eq!(zone.edit(|z| z.try_extend(0..100)), Err(PlaceError::Full));
    /// ```
    pub fn in_buffer(buffer: &'static mut [u8]) -> Arena {
        // SAFETY: the buffer is given up for good.
        unsafe { Arena::lent(buffer) }
    }
}

impl<T: Root<Discipline = Relocatable>> Zone<T> {
    /// Builds a zone in `buffer` from a root and an edit, then turns it into an image in the same buffer. Returns
    /// the image, which is the start of the buffer. Within the edit, `try_` calls give [`PlaceError::Full`] when
    /// the buffer is full.
    ///
    /// Every other byte that was used is zeroed; after an error or a panic, all of them are.
    ///
    /// ```
    /// use zonal::{Empty, Zone};
    ///
    /// let mut buffer = [0; 512];
    /// let image = Zone::<zonal::Vec<u32>>::build_in_buffer(&mut buffer, Empty, |z| Ok(z.try_extend(1..=3)?))?;
    /// assert_eq!(*Zone::<zonal::Vec<u32>>::from_bytes(image)?, [1, 2, 3]);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The closure's own. It also fails if the buffer is too small, memory runs out, or a `validate` hook refuses a
    /// value.
    pub fn build_in_buffer(
        buffer: &mut [u8],
        root: impl for<'z> Place<'z, T, Relocatable>,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> Result<(), Error>,
    ) -> Result<&[u8], Error> {
        // The zone leaves room for header, schema and checksums, so that whatever fits in it fits in the image.
        let head = crate::raw::described::<T>().head.len();
        let head = head + table_len(buffer.len().saturating_sub(head) as u64) as usize;
        let (head, body) = buffer.split_at_mut_checked(head).ok_or(PlaceError::Full)?;
        head.fill(0);
        let image = {
            // SAFETY: the zone is dropped at the end of this block, and an editor gives no way to take its arena.
            let mut zone = Zone::try_build_in(unsafe { Arena::lent(body) }, |slot| slot.put(root))?;
            zone.edit(edit)?;
            zone.run_users_hooks()?;
            zone.unchecked_image()?
        };
        let start = buffer.get_mut(..image.len()).ok_or(PlaceError::Full)?;
        start.copy_from_slice(&image);
        Ok(start)
    }
}

impl<T: Root<Discipline: Viewable>> Zone<T> {
    /// Like [`view`](Self::view), for a buffer that may go on after the image.
    ///
    /// ```
    /// use zonal::{Image, Zone};
    ///
    /// let mut buffer = Image::zeroed(1024)?;
    /// Zone::<zonal::Vec<u8>>::build_in_buffer(&mut buffer, [1, 2], |z| Ok(z.try_push(3)?))?;
    /// assert_eq!(Zone::<zonal::Vec<u8>>::view_in_buffer(&buffer)?, &[1, 2, 3]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`view`](Self::view), except that bytes may follow the image.
    pub fn view_in_buffer(buffer: &[u8]) -> Result<&T, Error> {
        let len = usize::try_from(Header::read(buffer)?.len).unwrap_or(usize::MAX);
        view(buffer.get(..len.max(Header::SIZE)).unwrap_or(buffer), Checksum::Verify)
    }
}
