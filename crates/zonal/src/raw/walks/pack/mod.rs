//! The visitor that copies all that a root reaches: into an image, a file or another zone.
//!
//! A block is allocated and linked when its pointer is met, and filled when the [driver](super::driver) says. Filling
//! copies a value's bytes, then walks the *source*, and for each word mends the one at the same place in the copy.
//! Spare room is left behind and padding is zeroed, so equal data gives equal bytes.
//!
//! Inlining is forced only in optimized builds, since in others it would multiply the code for each type.

#[cfg(feature = "std")]
mod outlet;
mod queue;
mod sink;
mod source;

use alloc::vec::Vec;
use core::ptr;

#[cfg(feature = "std")]
pub(crate) use outlet::{Outlet, Staged};
pub(crate) use sink::{Flat, Sink, SpareRoom};
pub use source::Compactor;
pub(crate) use source::{SharedCopy, Source};

use super::driver::Driver;
use crate::PlaceError;
use crate::format::codec::{Filling, LONG_HEADER, class_for, inline_text, shared_number, text_header};
use crate::raw::blocks::text::{longest_inline, short_size};
use crate::raw::model::extent::clear_end;
use crate::raw::model::word::EMPTY;
use crate::raw::zones::memory::Allocation;
use crate::raw::{
    Descent, LIST_HEADER, List, Region, SHARED_HEADER, Spot, Visitor, Zoned, block_size, concerns,
    copy_bytes, follow, little_endian, object_bytes, pointer, shared_offset, text_in,
};
use queue::Queue;

type Packed<T = ()> = Result<T, PlaceError>;

/// A sink that leaves room does so for vectors and long strings of this many bytes. Moving a smaller one when it grows
/// costs less than room for all of them would.
const LEAST_WITH_ROOM: usize = 256;

/// About how many bytes of a list are put together at once, for a sink that is not written in place.
const STAGED_BYTES: usize = 4096;

/// How the source's shared objects are numbered.
pub(crate) enum Numbering<'a, D: Region> {
    /// By their headers, less the bit of a scattered body. All are below this count.
    Headers(usize),
    /// By [`Region::number`].
    Region(&'a D::Context),
}

impl<D: Region> Clone for Numbering<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: Region> Copy for Numbering<'_, D> {}

/// A block of the source, and one of the copy that was allocated for it and waits for `fill`, which is of their type.
pub(crate) struct Unfilled<P> {
    from: *mut u8,
    to: usize,
    fill: Fill<P>,
}

type Fill<P> = unsafe fn(&mut P, *mut u8, usize) -> Packed;

pub(crate) struct Packer<'a, D: Region, S> {
    sink: S,
    /// The distances from the value being walked to the bytes of its copy, and to the address that those will have. A
    /// sink that is written in place needs only the first.
    to_bytes: usize,
    to_address: usize,
    descent: Descent<Unfilled<Self>>,
    queue: Queue<Self>,
    numbering: Numbering<'a, D>,
    /// For each of the source's `numbers`, the address of that shared object's copy, or 0.
    copies: Allocation,
    numbers: usize,
    /// What the header of the shared object that is counted as number 0 says.
    first_number: usize,
    /// [`Region::survivors`] of the source, which is asked for only when a weak reference is met.
    survivors: Option<Vec<u64>>,
    find_survivors: unsafe fn(&D::Context, *mut u8) -> Packed<Vec<u64>>,
    root: *mut u8,
}

impl<'a, D: Region, S: Sink> Packer<'a, D, S> {
    /// A packer that has copied nothing yet. Give it [values](Self::value), and then [finish](Driver::walk_the_rest).
    ///
    /// # Safety
    ///
    /// `root` is that of a valid zone of `T`, which is numbered as said and does not change while the packer lives.
    #[inline]
    pub(crate) unsafe fn new<T: Zoned<D>>(
        sink: S,
        root: *mut u8,
        numbering: Numbering<'a, D>,
    ) -> Packed<Self> {
        let (queue, numbers) = match numbering {
            Numbering::Headers(count) => (Queue::with_capacity(count)?, count),
            Numbering::Region(context) => (Queue::with_capacity(0)?, D::numbers(context)),
        };
        let copies = match numbers {
            0 => Allocation::NONE,
            _ => Allocation::zeroed(numbers.saturating_mul(size_of::<usize>()))?,
        };
        Ok(Packer {
            sink,
            to_bytes: 0,
            to_address: 0,
            descent: Descent::new(),
            queue,
            numbering,
            copies,
            numbers,
            first_number: 0,
            survivors: None,
            find_survivors: D::survivors::<T>,
            root,
        })
    }

    /// For a sink that [keeps](Outlet::kept) every shared object numbered below `first`, so that the numbering need
    /// count only the others.
    #[cfg(feature = "std")]
    pub(crate) fn counting_from(self, first: usize) -> Self {
        Packer { first_number: first, ..self }
    }

    /// Writes bytes that are already as the copy will have them.
    ///
    /// # Safety
    ///
    /// The sink has room for them at `to`.
    #[cfg(feature = "std")]
    pub(crate) unsafe fn bytes(&mut self, to: usize, bytes: &[u8]) -> Packed {
        // SAFETY: a slice of bytes is initialized, and the caller vouches for the room.
        unsafe { self.sink.write(to, bytes.as_ptr(), bytes.len()) }
    }

    /// The work of filling the block at `to`, which was allocated for the `T` at `from`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn object<T: Zoned<D> + ?Sized>(from: *mut u8, to: usize) -> Unfilled<Self> {
        Unfilled { from, to, fill: Self::fill_object::<T> }
    }

    /// Copies the `bytes` inline bytes of a value to `to`, and meets the blocks that it points at.
    ///
    /// # Safety
    ///
    /// `from` is a valid `T` of the source with that many bytes, and the sink has room for them at `to`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn value<T: Zoned<D> + ?Sized>(
        &mut self,
        from: *mut u8,
        to: usize,
        bytes: usize,
    ) -> Packed {
        // SAFETY: the caller vouches for the one value.
        unsafe { self.values::<T>(from, to, bytes, 1) }
    }

    /// Like [`value`](Self::value), for `count` of them in a row.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn values<T: Zoned<D> + ?Sized>(
        &mut self,
        from: *mut u8,
        to: usize,
        each: usize,
        count: usize,
    ) -> Packed {
        // SAFETY: a value with no padding is initialized throughout. In any other, the walk zeroes the padding.
        unsafe {
            if const { !concerns::<T, D, Self>() } {
                return self.sink.write(to, from, each * count);
            }
            let first = self.sink.open(to, each * count)?;
            self.aim(from, first, to);
            for index in 0..count {
                let (value, at) = (from.add(index * each), first.add(index * each));
                if T::ELEMENT == 0 {
                    at.copy_from_nonoverlapping(value, each);
                } else {
                    copy_bytes(value, at, each);
                }
                T::walk(value, self)?;
            }
            self.sink.close(to, each * count)
        }
    }

    /// Notes that the copy of the value at `from` is put together at `at`, and will have the address `to`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn aim(&mut self, from: *mut u8, at: *mut u8, to: usize) {
        self.to_bytes = at.addr().wrapping_sub(from.addr());
        if !S::IN_PLACE {
            self.to_address = to.wrapping_sub(from.addr());
        }
    }

    /// The copy of a part of the value being walked.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn copy_of(&self, part: *mut u8) -> Spot {
        let at = pointer(part.addr().wrapping_add(self.to_bytes));
        if S::IN_PLACE {
            Spot::at(at)
        } else {
            Spot { at, anchor: part.addr().wrapping_add(self.to_address) }
        }
    }

    /// Points the copy of `slot` at an address of the copy.
    ///
    /// # Safety
    ///
    /// `slot` is a word of the value being walked.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn link(&self, slot: *mut u8, to: usize, tag: u64) {
        // SAFETY: the copy of the value has this word too.
        unsafe { self.copy_of(slot).point_tagged::<D>(ptr::without_provenance(to), tag) }
    }

    /// The block of `slot`, if it has one that must be copied. A word that is inline is already copied with its value.
    ///
    /// # Safety
    ///
    /// `slot` is an owning word of the value being walked.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn block_to_copy(&self, slot: *mut u8, tag: u64) -> Option<*mut u8> {
        // SAFETY: the slot holds a word of the value being walked.
        unsafe {
            let from = follow::<D>(slot, tag)?;
            self.sink.kept(from.addr()).map(|to| self.link(slot, to, tag)).is_none().then_some(from)
        }
    }

    /// Zeroes the end of a new block for `bytes` bytes, which are a multiple of `unit`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn clear_end(to: usize, bytes: usize, unit: usize) {
        if S::IN_PLACE {
            // SAFETY: the caller has allocated the block for these bytes, in memory, and has not yet written it.
            unsafe { clear_end(pointer(to), bytes, unit) };
        }
    }

    /// Writes the first `len` bytes of `header` at the start of the block `to`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn write_header(&mut self, to: usize, header: u64, len: usize) -> Packed {
        // SAFETY: a header has at most 8 bytes, and a block at least as many.
        unsafe { self.sink.write(to, header.to_le_bytes().as_ptr(), len) }
    }

    /// The filling and the block size for the copy of a list or a long text with elements of `element` bytes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn room_for(&self, source: Filling, element: usize) -> Packed<(Filling, usize)> {
        let (len, room) = (source.len, self.sink.spare_room());
        if room == SpareRoom::Kept && source.capacity() > len {
            return Ok((source, block_size(LIST_HEADER + source.capacity() * element)));
        }
        if room == SpareRoom::None || len * element < LEAST_WITH_ROOM {
            return Ok((Filling::exactly(len), block_size(LIST_HEADER + len * element)));
        }
        class_for(len + len.div_ceil(8), element).map(|(class, size)| (Filling { len, class }, size))
    }

    #[inline]
    unsafe fn fill_object<T: Zoned<D> + ?Sized>(&mut self, from: *mut u8, to: usize) -> Packed {
        // SAFETY: `from` is a valid `T`, and `to` was allocated for it.
        unsafe {
            let bytes = object_bytes::<T>(from)?;
            Self::clear_end(to, bytes, T::FIXED | T::ELEMENT);
            self.value::<T>(from, to, bytes)
        }
    }

    unsafe fn fill_list<T: Zoned<D>>(&mut self, from: *mut u8, to: usize) -> Packed {
        // SAFETY: `from` is a valid list, and `to` was allocated for its elements.
        unsafe {
            let (list, size) = (List::<T>::in_block(from), size_of::<T>());
            let (filling, first) = (self.room_for(list.filling(), size)?.0, to + LIST_HEADER);
            Self::clear_end(to, LIST_HEADER + list.count() * size, size);
            self.write_header(to, filling.list_header(), LIST_HEADER)?;
            if S::IN_PLACE || !concerns::<T, D, Self>() {
                return self.values::<T>(list.element(0), first, size, list.count());
            }
            let most = STAGED_BYTES.div_ceil(size);
            for index in (0..list.count()).step_by(most) {
                self.values::<T>(
                    list.element(index),
                    first + index * size,
                    size,
                    most.min(list.count() - index),
                )?;
            }
        }
        Ok(())
    }

    /// Where the address of a shared object's copy is kept.
    ///
    /// # Safety
    ///
    /// `object` is a shared object of the source.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn entry_of(&self, object: *mut u8) -> *mut usize {
        let number = match self.numbering {
            Numbering::Region(context) if D::NUMBERS_OBJECTS => {
                D::number(context, object.addr()).unwrap_or(usize::MAX)
            }
            _ => {
                // SAFETY: the shared objects of a source that its region does not number have headers.
                let header = unsafe { pointer(object.addr() - SHARED_HEADER).cast::<u64>().read() };
                shared_number(header) - self.first_number
            }
        };
        assert!(number < self.numbers);
        self.copies.start().cast::<usize>().wrapping_add(number)
    }

    /// The address of the copy of each shared object, in the order in which they were met.
    fn shared_copies(&self) -> impl Iterator<Item = usize> {
        // SAFETY: the queue holds shared objects of the source, and the table is zeroed, aligned and long enough.
        self.queue.all().iter().map(|&object| unsafe { self.entry_of(object).read() })
    }

    /// The address of the one copy of a shared object, which is queued if it is new.
    ///
    /// # Safety
    ///
    /// `from` is a shared `T` of the source.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn copy_of_shared<T: Zoned<D> + ?Sized>(&mut self, from: *mut u8) -> Packed<usize> {
        if let Some(to) = self.sink.kept(from.addr()) {
            return Ok(to);
        }
        // SAFETY: `from` is a shared `T`, and the table is zeroed, aligned and long enough.
        unsafe {
            let entry = self.entry_of(from);
            let mut to = entry.read();
            if to == 0 {
                to = self.sink.alloc_shared(block_size(object_bytes::<T>(from)?))?;
                entry.write(to);
                self.queue.push(from, Self::fill_object::<T>)?;
            }
            Ok(to)
        }
    }

    /// Long text may have spare room, and may by now fit a smaller form.
    #[inline(never)]
    unsafe fn long_text(&mut self, from: *mut u8, slot: *mut u8, tag: u64) -> Packed {
        // SAFETY: `from` is the block of the string at `slot`, and the new block has room for header and text.
        unsafe {
            let text = text_in(from).as_bytes();
            // A word with a tag must point, to keep the tag.
            if tag == 0 && text.len() <= longest_inline::<D>() {
                self.copy_of(slot).write_word::<D>(inline_text(little_endian(text), text.len()));
                return Ok(());
            }
            let ((start, header), room) =
                match self.room_for(Filling::of_long_text(from.cast::<u64>().read()), 1)? {
                    (Filling { class: 0, len }, _) => (text_header(len), 0),
                    (filling, size) => ((LONG_HEADER, filling.long_text_header()), size),
                };
            let to = self.sink.alloc(block_size(start + text.len()).max(room))?;
            self.link(slot, to, tag);
            Self::clear_end(to, start + text.len(), 1);
            self.write_header(to, header, start)?;
            self.sink.write(to + start, text.as_ptr(), text.len())
        }
    }

    /// Whether a collection of the source would free `object`.
    fn is_doomed(&mut self, object: *mut u8) -> Packed<bool> {
        let Numbering::Region(context) = self.numbering else { return Ok(false) };
        let Some(number) = D::number(context, object.addr()) else { return Ok(false) };
        let survivors = match &mut self.survivors {
            Some(known) => known,
            // SAFETY: a source that its region numbers is a live zone, and `new` chose the function for its root.
            unknown => unknown.insert(unsafe { (self.find_survivors)(context, self.root)? }),
        };
        Ok(survivors.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 == 0))
    }
}

impl<D: Region, S: Sink> Driver for Packer<'_, D, S> {
    type Block = Unfilled<Self>;
    type Stop = PlaceError;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn descent(&mut self) -> &mut Descent<Unfilled<Self>> {
        &mut self.descent
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn walk(&mut self, block: Unfilled<Self>) -> Packed {
        let outer = (self.to_bytes, self.to_address);
        // SAFETY: an `Unfilled` is only made for two blocks of the type that it fills.
        unsafe { (block.fill)(self, block.from, block.to)? };
        self.to_bytes = outer.0;
        if !S::IN_PLACE {
            self.to_address = outer.1;
        }
        Ok(())
    }

    #[inline]
    fn next_shared(&mut self) -> Option<Unfilled<Self>> {
        let (from, fill) = self.queue.next()?;
        // SAFETY: the queue holds shared objects of the source, and the table is zeroed, aligned and long enough.
        let to = unsafe { self.entry_of(from).read() };
        Some(Unfilled { from, to, fill })
    }

    fn out_of_memory(&mut self, error: PlaceError) -> PlaceError {
        error
    }
}

impl<D: Region, S: Sink> Visitor<D> for Packer<'_, D, S> {
    type Stop = PlaceError;
    const CLEARS_PADDING: bool = true;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn text(&mut self, slot: *mut u8, tag: u64) -> Packed {
        // SAFETY: the slot is a string's. A short block has no spare room, so its copy is the same bytes.
        unsafe {
            let Some(from) = self.block_to_copy(slot, tag) else { return Ok(()) };
            let (size, copy) = (short_size(from), self.copy_of(slot));
            if size == 0 {
                return self.long_text(from, slot, tag);
            }
            let to = self.sink.alloc(size)?;
            core::hint::assert_unchecked(size >= 8);
            self.sink.write(to, from, size)?;
            copy.point_tagged::<D>(ptr::without_provenance(to), tag);
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn list<T: Zoned<D>>(&mut self, slot: *mut u8, tag: u64) -> Packed {
        // SAFETY: the slot is a `Vec<T>`'s.
        unsafe {
            let Some(from) = self.block_to_copy(slot, tag) else { return Ok(()) };
            let (filling, size) = self.room_for(List::<T>::in_block(from).filling(), size_of::<T>())?;
            if filling.len == 0 && filling.class == 0 && tag == 0 {
                self.copy_of(slot).write_word::<D>(EMPTY);
                return Ok(());
            }
            let to = self.sink.alloc(size)?;
            self.link(slot, to, tag);
            self.descend(T::POINTERS, Unfilled { from, to, fill: Self::fill_list::<T> })
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn boxed<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Packed {
        // SAFETY: the slot is a `Box<T>`'s.
        unsafe {
            let Some(from) = self.block_to_copy(slot, tag) else { return Ok(()) };
            let to = self.sink.alloc(block_size(object_bytes::<T>(from)?))?;
            self.link(slot, to, tag);
            self.descend(T::POINTERS, Self::object::<T>(from, to))
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Packed {
        // SAFETY: the slot is a `Ref<T>`'s, which always points, at a shared `T` of the source.
        unsafe {
            let from = follow::<D>(slot, tag).unwrap_unchecked().add(shared_offset::<D>());
            let to = self.copy_of_shared::<T>(from)?;
            self.link(slot, to.wrapping_sub(shared_offset::<D>()), tag);
        }
        Ok(())
    }

    /// Copied as a `Ref` if a collection would keep its object, and otherwise as none.
    unsafe fn weak<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8) -> Packed {
        // SAFETY: the slot is a weak reference's that points, and zero is its empty form.
        unsafe {
            if !self.is_doomed(follow::<D>(slot, 0).unwrap_unchecked())? {
                return self.shared::<T>(slot, 0);
            }
            self.copy_of(slot).write_word::<D>(0);
        }
        Ok(())
    }

    fn host(&mut self) -> Packed {
        if S::IS_ZONE { Ok(()) } else { Err(PlaceError::HostValue) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn padding(&mut self, at: *mut u8, len: usize) {
        // SAFETY: the copy of the value being walked has these bytes.
        unsafe { self.copy_of(at).at.write_bytes(0, len) };
    }
}
