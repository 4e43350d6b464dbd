//! The allocator of a relocatable zone: it bumps through a segment, and appends another when that is full.
//! In a buffer of the caller's, that buffer is its only segment.

use alloc::vec::Vec;
use core::ops::Range;
use core::ptr::NonNull;
use core::{fmt, mem, slice};

use super::memory::Allocation;
use crate::PlaceError;
use crate::format::checksums::ChunkSums;
use crate::raw::{Image, Memory, pointer};

/// Small, since most zones are; each later segment is as large as all before it.
const FIRST_SEGMENT: usize = 4096;

/// A block that grows to this size, and past the room in its segment, gets an allocation of its own.
const LARGE: usize = 64 << 10;

/// The allocator of a [`Relocatable`](crate::Relocatable) zone. Pass one to [`Zone::new_in`](crate::Zone::new_in)
/// to set a zone's capacity, limit or buffer.
///
/// ```
/// use zonal::{Arena, PlaceError, Zone};
///
/// let arena = Arena::with_capacity(4096).with_limit(4096);
/// let zone = Zone::<zonal::Vec<u64>>::try_new_in(arena, 0..1000);
/// assert_eq!(zone.unwrap_err(), PlaceError::Full);
/// ```
///
/// See [Memory](crate::manual::memory) in the manual.
pub struct Arena {
    /// The addresses `start <= cursor <= end` lie in the last segment, or are all 0. Blocks lie below `cursor`.
    start: usize,
    cursor: usize,
    end: usize,
    /// The bytes handed out elsewhere than in the last segment.
    used_before: usize,
    limit: usize,
    /// The least size of the next segment.
    next_segment: usize,
    /// Apart from the earlier ones, so that a small zone takes one allocation.
    last_segment: Allocation,
    earlier_segments: Vec<Allocation>,
    /// By address, the blocks that have an allocation each, and so grow without leaving a copy behind.
    large: Vec<Allocation>,
    adopted: Option<Memory>,
    /// The size of the caller's buffer at `start`, if the arena is in one. It then has no memory of its own.
    lent: Option<usize>,
    /// Where it stood when the latest transaction began.
    mark: Mark,
    /// Present while the first segment may become an image: where its body starts in it, and the sums known so far.
    summing: Option<(usize, ChunkSums)>,
}

#[derive(Clone, Copy)]
struct Mark {
    cursor: usize,
    /// How many segments of its own the arena had.
    segments: usize,
    used_before: usize,
    next_segment: usize,
}

impl Arena {
    /// An arena that allocates as it needs, without limit.
    pub const fn new() -> Arena {
        Arena::with_capacity(FIRST_SEGMENT)
    }

    /// An arena whose first allocation from the system will have room for `bytes` bytes.
    ///
    /// ```
    /// use zonal::{Arena, Empty, Zone};
    ///
    /// let mut zone = Zone::<zonal::Vec<u8>>::new_in(Arena::with_capacity(1 << 20), Empty);
    /// zone.edit(|z| z.resize(100_000, 0)); // asks the system for no more memory
    /// assert_eq!(zone.len(), 100_000);
    /// ```
    pub const fn with_capacity(bytes: usize) -> Arena {
        Arena {
            start: 0,
            cursor: 0,
            end: 0,
            used_before: 0,
            limit: usize::MAX,
            next_segment: bytes,
            last_segment: Allocation::NONE,
            earlier_segments: Vec::new(),
            large: Vec::new(),
            adopted: None,
            lent: None,
            mark: Mark { cursor: 0, segments: 0, used_before: 0, next_segment: 0 },
            summing: None,
        }
    }

    /// An empty arena for a zone that already has `used` bytes elsewhere.
    #[cfg(feature = "std")]
    pub(super) fn after(used: usize) -> Arena {
        let mut arena = Arena::new();
        arena.used_before = used;
        arena
    }

    /// An arena in the aligned part of `buffer`.
    ///
    /// # Safety
    ///
    /// Nothing else uses the buffer until the arena has been dropped.
    pub(super) unsafe fn lent(buffer: &mut [u8]) -> Arena {
        let mut arena = Arena::new();
        let address = buffer.as_mut_ptr().expose_provenance();
        let skipped = address.wrapping_neg() % 8;
        arena.lent = Some(buffer.len().saturating_sub(skipped) & !7);
        arena.start = address.wrapping_add(skipped);
        arena.cursor = arena.start;
        arena.with_limit(usize::MAX)
    }

    /// Gives a new arena the memory of `image` as its first segment, and a copy of `head` as its first block. If it `sums`,
    /// it computes the checksums of what is [finished](Self::finished).
    pub(super) fn start_in(&mut self, image: Image, head: &[u8], sums: bool) -> Result<(), PlaceError> {
        assert!(self.start == 0 && self.lent.is_none());
        self.last_segment = image.into_allocation();
        self.rewind();
        // If the head does not fit, nothing has been used, and so the next segment counts as the sole one.
        let block = self.alloc(head.len())?;
        // SAFETY: the block is new, and as long as the head.
        unsafe { block.as_ptr().copy_from_nonoverlapping(head.as_ptr(), head.len()) };
        self.summing = sums.then(|| (head.len(), ChunkSums::default()));
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Discipline::finished`](crate::Discipline::finished).
    #[inline(never)]
    pub(super) unsafe fn finished(&mut self, elements: Range<usize>, block_end: usize) {
        let Some((head, sums)) = self.summing.as_mut().filter(|_| self.used_before == 0) else { return };
        for range in [elements, block_end..self.cursor] {
            // SAFETY: the arena sums only for types that are placed in order, so these elements and all later blocks are
            // initialized. Nothing was used before this segment, so they all lie in it.
            let bytes = unsafe { slice::from_raw_parts(pointer(range.start), range.len()) };
            sums.add_latest(range.start - self.start - *head, bytes);
        }
    }

    /// The blocks of the last segment as an image that is not yet complete, and the sums that are known of it.
    ///
    /// # Safety
    ///
    /// Every byte of those blocks is initialized, and from now on the arena is only dropped.
    pub(super) unsafe fn take_image(&mut self) -> (Image, ChunkSums) {
        let segment = mem::replace(&mut self.last_segment, Allocation::NONE);
        unpoison(self.start, segment.size());
        // SAFETY: the blocks reach from the segment's start to the cursor.
        let image = unsafe { Image::in_allocation(segment, self.cursor - self.start) };
        (image, self.summing.take().unwrap_or_default().1)
    }

    /// Zeroes the blocks in the caller's buffer, and forgets them. It does nothing in memory of the arena's own.
    fn wipe(&mut self) {
        if self.lent.is_some() && self.cursor != self.start {
            // SAFETY: these bytes lie in the buffer, and the callers give up every block.
            unsafe { pointer(self.start).write_bytes(0, self.cursor - self.start) };
            self.cursor = self.start;
            self.set_limit(self.limit);
        }
    }

    /// Limits the zone's [used bytes](crate::Zone::used_bytes). Past that, `try_` calls give
    /// [`PlaceError::Full`].
    ///
    /// ```
    /// use zonal::{Arena, Empty, PlaceError, Zone};
    ///
    /// let mut zone = Zone::<zonal::Vec<u8>>::new_in(Arena::new().with_limit(1024), Empty);
    /// assert_eq!(zone.edit(|z| z.try_resize(5000, 0)), Err(PlaceError::Full));
    /// ```
    pub fn with_limit(mut self, bytes: usize) -> Arena {
        self.set_limit(bytes);
        self
    }

    pub(super) fn set_limit(&mut self, bytes: usize) {
        self.limit = bytes;
        let segment = self.lent.unwrap_or(self.last_segment.size());
        self.end = self.cursor + (self.start + segment - self.cursor).min(self.allowance());
    }

    pub(super) fn like(&self) -> Arena {
        Arena::new().with_limit(self.limit)
    }

    #[inline]
    pub(super) fn used(&self) -> usize {
        self.used_before + (self.cursor - self.start)
    }

    #[inline]
    pub(super) fn sole_segment(&self) -> Option<NonNull<u8>> {
        NonNull::new(pointer(self.start)).filter(|_| self.used_before == 0)
    }

    /// The bytes that the limit still allows.
    fn allowance(&self) -> usize {
        self.limit.saturating_sub(self.used())
    }

    #[inline(always)]
    pub(super) fn alloc(&mut self, size: usize) -> Result<NonNull<u8>, PlaceError> {
        if size > self.end - self.cursor || size == 0 {
            self.append_segment(size)?;
        }
        let block = self.cursor;
        self.cursor += size;
        unpoison(block, size);
        // SAFETY: the block lies in a segment.
        Ok(unsafe { NonNull::new_unchecked(pointer(block)) })
    }

    /// Takes `size` bytes, which is at most `room`, if the last segment has that room.
    #[inline(always)]
    pub(super) fn alloc_within(&mut self, size: usize, room: usize) -> Option<*mut u8> {
        let block = self.cursor;
        (room <= self.end - block).then(|| {
            self.cursor += size;
            unpoison(block, room);
            pointer(block)
        })
    }

    /// # Safety
    ///
    /// As for [`Discipline::resize`](crate::Discipline::resize).
    #[inline]
    pub(super) unsafe fn resize(
        &mut self,
        block: NonNull<u8>,
        old: usize,
        new: usize,
    ) -> Result<NonNull<u8>, PlaceError> {
        let address = block.addr().get();
        if address >= self.start && address + old == self.cursor && new <= self.end - address {
            self.cursor = address + new;
            unpoison(address, new);
            return Ok(block);
        }
        if new >= LARGE
            && self.lent.is_none()
            && (new > self.end - self.cursor || self.find_large(address).is_ok())
        {
            // SAFETY: the block is live with `old` bytes, and the caller gives it up for the returned one.
            return unsafe { self.resize_large(block, old, new) };
        }
        // SAFETY: both blocks have `old` bytes, and blocks do not overlap.
        self.alloc(new).inspect(|grown| unsafe { grown.copy_from_nonoverlapping(block, old) })
    }

    #[cold]
    unsafe fn resize_large(
        &mut self,
        block: NonNull<u8>,
        old: usize,
        new: usize,
    ) -> Result<NonNull<u8>, PlaceError> {
        let found = self.find_large(block.addr().get());
        let more = new.saturating_sub(found.map_or(0, |index| self.large[index].size()));
        if more > self.allowance() {
            return Err(PlaceError::Full);
        }
        let own = if let Ok(index) = found {
            let size = self.large[index].size() + more;
            self.large[index].resize(size)?;
            self.large.remove(index)
        } else {
            self.large.try_reserve(1)?;
            let own = Allocation::new(new)?;
            // SAFETY: both blocks have `old` bytes, and the allocation is new.
            unsafe { own.start().copy_from_nonoverlapping(block.as_ptr(), old) };
            own
        };
        self.used_before += more;
        self.set_limit(self.limit);
        let grown = own.start();
        let (Ok(index) | Err(index)) = self.find_large(grown.addr());
        self.large.insert(index, own);
        // SAFETY: an allocation is not at null.
        Ok(unsafe { NonNull::new_unchecked(grown) })
    }

    fn find_large(&self, address: usize) -> Result<usize, usize> {
        self.large.binary_search_by_key(&address, |own| own.start().addr())
    }

    #[cold]
    fn append_segment(&mut self, needed: usize) -> Result<(), PlaceError> {
        if needed > self.allowance() || self.lent.is_some() {
            return Err(PlaceError::Full);
        }
        let is_first = self.last_segment.size() == 0;
        self.earlier_segments.try_reserve(usize::from(!is_first))?;
        let wanted = self.next_segment.max(needed.saturating_add(needed / 8)).min(self.allowance());
        // Short of memory it settles for less, but not for so little that every few blocks would ask the system again.
        let smaller = |shift: u32| Allocation::new((wanted >> shift).max(needed));
        let segment = smaller(0).or_else(|_| smaller(2)).or_else(|_| smaller(4))?;
        self.used_before = self.used();
        let earlier = mem::replace(&mut self.last_segment, segment);
        if !is_first {
            self.earlier_segments.push(earlier);
        }
        self.next_segment = self.reserved().max(FIRST_SEGMENT);
        self.rewind();
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.earlier_segments.iter().map(Allocation::size).sum::<usize>() + self.last_segment.size()
    }

    /// Starts allocating from the beginning of the last segment.
    fn rewind(&mut self) {
        self.start = if self.last_segment.size() == 0 { 0 } else { self.last_segment.start().addr() };
        self.cursor = self.start;
        self.set_limit(self.limit);
        poison(self.start, self.last_segment.size());
    }

    fn segments(&self) -> usize {
        self.earlier_segments.len() + usize::from(self.last_segment.size() != 0)
    }

    pub(super) fn set_mark(&mut self) {
        let Arena { cursor, used_before, next_segment, .. } = *self;
        self.mark = Mark { cursor, segments: self.segments(), used_before, next_segment };
    }

    /// Whether the block at `address` was allocated since the mark was set.
    pub(super) fn is_past_mark(&self, address: usize) -> bool {
        let Mark { cursor, segments, .. } = self.mark;
        if self.segments() == segments {
            return (cursor..self.cursor).contains(&address);
        }
        let end_of = |segment: &Allocation| segment.start().addr() + segment.size();
        let (until_mark, later) = self.earlier_segments.split_at(segments);
        (self.start..self.cursor).contains(&address)
            || later.iter().rev().any(|segment| (segment.start().addr()..end_of(segment)).contains(&address))
            || until_mark.last().is_some_and(|marked| (cursor..end_of(marked)).contains(&address))
    }

    /// Takes back every block that was allocated since the mark was set.
    ///
    /// # Safety
    ///
    /// None of them is used again, and no block has been resized since.
    pub(super) unsafe fn go_back_to_mark(&mut self) {
        let Mark { cursor, segments, used_before, next_segment } = self.mark;
        if self.lent.is_some() {
            // SAFETY: these bytes lie in the buffer, and no block that is still used does.
            unsafe { pointer(cursor).write_bytes(0, self.cursor - cursor) };
        } else {
            if self.segments() != segments {
                self.earlier_segments.truncate(segments);
                self.last_segment = self.earlier_segments.pop().unwrap_or(Allocation::NONE);
                self.start = if segments == 0 { 0 } else { self.last_segment.start().addr() };
            }
            poison(cursor, self.start + self.last_segment.size() - cursor);
        }
        (self.cursor, self.used_before, self.next_segment) = (cursor, used_before, next_segment);
        self.set_limit(self.limit);
    }

    /// Forgets every block, and keeps room for as much again in one segment.
    pub(super) fn reset(&mut self) {
        if self.lent.is_some() {
            return self.wipe();
        }
        if !self.earlier_segments.is_empty() || self.adopted.is_some() || !self.large.is_empty() {
            *self = Arena::with_capacity(self.used() + self.used() / 8).with_limit(self.limit);
        }
        self.used_before = 0;
        self.rewind();
    }

    pub(super) fn adopt(&mut self, memory: Memory) -> Result<NonNull<u8>, PlaceError> {
        let bytes = memory.bytes();
        if memory.used() > self.limit || self.lent.is_some_and(|buffer| bytes.len() > buffer.min(self.limit))
        {
            return Err(PlaceError::Full);
        }
        if self.lent.is_some() {
            self.wipe();
            let block = self.alloc(bytes.len()).expect("an empty buffer has room for its size");
            // SAFETY: the block is new, and as long as the memory.
            unsafe { block.copy_from_nonoverlapping(bytes.cast(), bytes.len()) };
            return Ok(block);
        }
        *self = self.like();
        self.used_before = memory.used();
        self.adopted = Some(memory);
        Ok(bytes.cast())
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        self.wipe();
    }
}

impl Default for Arena {
    fn default() -> Arena {
        Arena::new()
    }
}

impl fmt::Debug for Arena {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arena")
            .field("used", &self.used())
            .field("limit", &self.limit)
            .finish_non_exhaustive()
    }
}

/// Under `--cfg zonal_asan`, tells AddressSanitizer which bytes of a segment are in use.
macro_rules! sanitizer_calls {
    ($($name:ident calls $symbol:ident;)*) => {$(
        #[inline(always)]
        fn $name(_address: usize, _size: usize) {
            #[cfg(zonal_asan)]
            {
                unsafe extern "C" {
                    fn $symbol(address: *const u8, size: usize);
                }
                // SAFETY: the range lies in a segment of ours.
                unsafe { $symbol(pointer(_address), _size) }
            }
        }
    )*};
}

sanitizer_calls! {
    poison calls __asan_poison_memory_region;
    unpoison calls __asan_unpoison_memory_region;
}
