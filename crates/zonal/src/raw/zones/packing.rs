//! From a zone to the body of an image, or to another zone.

use alloc::vec::Vec;
use core::ptr::NonNull;
use core::slice;

use super::exports::Exports;
use super::state::State;
use crate::format::Counts;
use crate::raw::walks::hooks::{Hooks, run_hooks};
use crate::raw::walks::pack::{Flat, Numbering, Source};
use crate::raw::{Context, Export, Image, Memory, Region, Root, SHARED_HEADER, Zone, described, try_collect};
use crate::{Error, PlaceError};

impl<D: Region> Source<'_, D> {
    /// Makes `image` a copy of `head` followed by the packed body. `used` is about how many bytes the source has.
    /// `listed` receives the offsets of the shared objects.
    ///
    /// # Safety
    ///
    /// The source is a valid zone of `T`.
    pub(super) unsafe fn pack_after<T: Root<Discipline = D>>(
        self,
        head: &[u8],
        used: usize,
        image: &mut Image,
        mut listed: Option<&mut Vec<usize>>,
    ) -> Result<Counts, PlaceError> {
        assert!(head.len().is_multiple_of(8));
        // This is enough, unless shared objects gain headers.
        let mut body = used.saturating_add(SHARED_HEADER + size_of_val(self.exports));
        loop {
            let room = image.clear_for(head.len().saturating_add(body))?;
            let flat = Flat { cursor: room.start.addr() + head.len(), end: room.end.addr(), shared: 0 };
            // SAFETY: the room is unused and large enough for the head, and packing initializes every byte that
            // it allocates.
            unsafe {
                room.start.copy_from_nonoverlapping(head.as_ptr(), head.len());
                match self.pack_flat::<T>(flat, listed.as_deref_mut()) {
                    Ok(flat) => {
                        image.set_len(flat.cursor - room.start.addr());
                        return Ok(Counts { shared: flat.shared as usize, exports: self.exports.len() });
                    }
                    Err(PlaceError::Full) => body = (room.end.addr() - room.start.addr()).saturating_mul(2),
                    Err(error) => return Err(error),
                }
            }
        }
    }
}

impl<T: Root<Discipline = D>, D: Region> Zone<T> {
    pub(super) fn source<'a>(&'a self, exports: &'a [Export]) -> Source<'a, D> {
        let numbering = match &self.packed {
            Some(packed) => Numbering::Headers(packed.counts.shared),
            None if D::NUMBERS_OBJECTS => Numbering::Region(&self.state.context),
            None => Numbering::Headers(self.state.first_shared + self.state.shared.len()),
        };
        Source { root: self.root_block().as_ptr(), numbering, exports }
    }

    /// The zone's bytes, while they are still the body that it adopted.
    #[inline]
    pub(super) fn packed_body(&self) -> Option<(&[u8], Counts)> {
        let packed = self.packed.as_ref()?;
        // SAFETY: that many bytes were adopted from the root on, and nothing has changed them.
        Some((unsafe { slice::from_raw_parts(self.root_block().as_ptr(), packed.len) }, packed.counts))
    }

    /// The zone's bytes, if it was [built in order](crate::raw::walks::order).
    fn body_as_built(&self) -> Option<(&[u8], Counts)> {
        let (root, context) = (self.root_block(), &self.state.context);
        let is_body = self.state.in_order
            && D::sole_segment(context) == Some(root)
            && described::<T>().is_placed_in_order;
        // SAFETY: the used bytes start at the root, and building in order has initialized them all.
        is_body
            .then(|| (unsafe { slice::from_raw_parts(root.as_ptr(), D::used(context)) }, Counts::default()))
    }

    /// Makes `image` a copy of `head` followed by the zone's body. If that takes packing, `listed` receives the
    /// offsets of the shared objects.
    pub(crate) fn pack_after(
        &self,
        head: &[u8],
        image: &mut Image,
        listed: Option<&mut Vec<usize>>,
    ) -> Result<Counts, PlaceError> {
        let counts = match self.packed_body().or_else(|| self.body_as_built()) {
            Some((body, counts)) => image.set_to(head, body).map(|()| counts)?,
            None => {
                let (exports, used) = (self.export_table()?, D::used(&self.state.context));
                // SAFETY: the source is this zone.
                unsafe { self.source(&exports).pack_after::<T>(head, used, image, listed)? }
            }
        };
        let fits = image.len() as u64 <= D::REACH && counts.exports <= u32::MAX as usize;
        if fits { Ok(counts) } else { Err(PlaceError::Full) }
    }

    /// Writes the zone's body to `file` from `offset` on. Returns its length, the CRCs of its chunks and its counts.
    #[cfg(feature = "std")]
    pub(crate) fn stream_body(
        &self,
        file: &mut dyn super::stream::Medium,
        offset: u64,
        order: crate::format::BlockOrder,
    ) -> Result<(u64, crate::format::checksums::ChunkSums, Counts), Error> {
        let is_canonical = order == crate::format::BlockOrder::Canonical;
        if let Some((body, counts)) =
            self.packed_body().or_else(|| self.body_as_built()).filter(|_| is_canonical)
        {
            let mut sums = crate::format::checksums::ChunkSums::default();
            sums.add(0, body)?;
            file.seek(std::io::SeekFrom::Start(offset))?;
            file.write_all(body)?;
            return Ok((body.len() as u64, sums, counts));
        }
        let exports = self.export_table()?;
        u32::try_from(exports.len()).map_err(|_| PlaceError::Full)?;
        // SAFETY: the source is this zone.
        let body = unsafe { self.source(&exports).stream::<T>(file, offset, order)? };
        Ok((body.len, body.sums, Counts { shared: body.shared as usize, exports: exports.len() }))
    }

    /// Runs hooks on all that the zone's image would hold.
    pub(super) fn run_hooks(&self, hooks: Hooks) -> Result<(), Error> {
        // SAFETY: these are the zone's own root and exports, and it is borrowed.
        unsafe { run_hooks::<T>(self.root_block().as_ptr(), &self.export_table()?, hooks) }
    }

    /// Fails if a hook of a user's would keep the zone's image from opening. It costs nothing if there is no such hook.
    #[inline]
    pub(crate) fn run_users_hooks(&self) -> Result<(), Error> {
        if described::<T>().hooks.has_users() { self.run_hooks(Hooks::Users) } else { Ok(()) }
    }

    /// This zone's id and its count of exports, for a copy or an image.
    pub(crate) fn identity(&self) -> Exports {
        Exports::new(self.state.exports.id, self.state.exports.next)
    }

    /// A zone in `context` with a copy of `source`. If it `replaces` the source, it takes along what the region
    /// carries over.
    ///
    /// # Safety
    ///
    /// `source` is a valid zone of `T`.
    pub(super) unsafe fn copied(
        source: Source<'_, D>,
        identity: Exports,
        context: Context<T>,
        replaces: bool,
    ) -> Result<Zone<T>, PlaceError> {
        let mut state = State::<D>::new(context);
        state.exports = identity;
        // SAFETY: the source is a valid zone, so the copy is one, and its blocks are this state's.
        unsafe {
            let (root, exports) = source.pack_live::<T>(&mut state, replaces)?;
            Zone::with_exports(root, state, exports)
        }
    }

    /// # Safety
    ///
    /// `root` is a block of the state's context that holds a valid `T`, and the exports are that zone's.
    pub(super) unsafe fn with_exports(
        root: *mut u8,
        mut state: State<D>,
        exports: Vec<Export>,
    ) -> Result<Zone<T>, PlaceError> {
        // SAFETY: each export names a live object of this zone, and their numbers ascend.
        unsafe {
            for export in exports {
                state.exports.insert::<T, D>(export, root, &mut state.context)?;
            }
            state.compacted = D::used(&state.context);
            Ok(Zone::from_parts(NonNull::new_unchecked(root), state))
        }
    }

    /// For a region that does not adopt: a copy made object by object.
    fn copy(&self, replaces: bool) -> Result<Zone<T>, PlaceError> {
        let context = D::context_like(&self.state.context)?;
        // SAFETY: the source is this zone.
        unsafe { Zone::copied(self.source(&self.export_table()?), self.identity(), context, replaces) }
    }

    /// The zone's body in memory of its own, with the offsets of its shared objects if they are known.
    fn to_body(&self) -> Result<(Memory, Counts, Vec<usize>), PlaceError> {
        let (mut image, mut table) = (Image::new(), Vec::new());
        let counts = self.pack_after(&[], &mut image, Some(&mut table))?;
        if self.packed.is_some() {
            table =
                try_collect(self.state.shared.iter().map(|object| object - self.root_block().addr().get()))?;
        }
        Ok((image.into_body(counts), counts, table))
    }

    /// A compacted copy, in an allocator with the same settings.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let zone = Zone::<zonal::Vec<u8>>::new([1, 2]);
    /// let mut copy = zone.try_clone()?;
    /// copy.edit(|z| z.push(3));
    /// assert_eq!((zone.len(), copy.len()), (2, 3));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no memory for the copy.
    pub fn try_clone(&self) -> Result<Zone<T>, PlaceError> {
        let clone = if const { D::ADOPTS } {
            let ((body, counts, table), context) = (self.to_body()?, D::context_like(&self.state.context)?);
            // SAFETY: the body was just packed from this zone.
            unsafe { Zone::adopting(body, counts, Some(table), self.identity(), context) }
        } else {
            self.copy(false)
        };
        Ok(clone?.with_origin_of(self))
    }

    /// Like [`compact`](Self::compact), but returns an error instead of panicking, and then leaves the zone as it
    /// was.
    pub fn try_compact(&mut self) -> Result<(), PlaceError> {
        if const { !D::ADOPTS } {
            *self = self.copy(true)?.with_origin_of(self);
        } else if self.packed.is_none() {
            let (body, counts, table) = self.to_body()?;
            let len = body.bytes().len();
            // SAFETY: the body was just packed from this zone, and the old root is gone with the old blocks.
            unsafe {
                let root = D::adopt(&mut self.state.context, body)?;
                self.start_over_at(root, len, counts, Some(table));
            }
        }
        Ok(())
    }

    /// Compacts the zone if it has grown to four times its size since it was last opened or compacted, and returns
    /// whether it did. Call it after each edit of a long-lived zone: that bounds its garbage, at a constant cost
    /// for each byte allocated. A zone that was built counts as having grown from 1 KiB.
    ///
    /// ```
    /// use zonal::{Empty, Zone};
    ///
    /// let mut latest = Zone::<zonal::String>::new(Empty);
    /// for number in 0..10_000 {
    ///     latest.edit(|z| z.set(format!("message number {number}")));
    ///     latest.compact_if_grown()?;
    /// }
    /// assert!(latest.used_bytes() < 5000);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no memory for the compacted copy. The zone then stays as it was.
    #[inline]
    pub fn compact_if_grown(&mut self) -> Result<bool, PlaceError> {
        // Less than four would let the first push after a compaction, which doubles its vector, cause the next.
        let has_grown = D::used(&self.state.context) / 4 > self.state.compacted.max(1024);
        if has_grown {
            self.try_compact()?;
        }
        Ok(has_grown)
    }
}
