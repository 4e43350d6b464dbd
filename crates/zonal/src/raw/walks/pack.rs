//! The visitor that copies all that a root reaches: into an image, or out of one into a live zone.
//!
//! A block is allocated when its pointer is met. An owned block is walked at once, or past the recursion limit
//! set aside on a stack; a shared object always waits in a queue until that stack is empty. This fixes the order
//! of an image, which [`validate`](super::validate) follows. Spare room is left behind and padding is zeroed.

use alloc::vec::Vec;
use core::cell::LazyCell;
use core::slice;

use crate::PlaceError;
use crate::raw::blocks::bytes::copy_bytes;
use crate::raw::blocks::text::{short_size, write_text};
use crate::raw::model::visitor::{Descent, try_push};
use crate::raw::model::word::EMPTY;
use crate::raw::zones::memory::Allocation;
use crate::raw::zones::state::{State, header_number};
use crate::raw::{
    LIST_HEADER, List, Region, SHARED_HEADER, Spot, Visitor, Zoned, block_size, concerns, follow,
    object_bytes, pointer, shared_offset, text_block, text_in,
};

/// Where the copy goes. Sizes are multiples of 8.
pub(crate) trait Sink {
    fn alloc(&mut self, size: usize) -> Result<*mut u8, PlaceError>;
    fn alloc_shared(&mut self, size: usize) -> Result<*mut u8, PlaceError>;
}

/// The body of an image. It is [`PlaceError::Full`] when the room runs out.
pub(crate) struct Flat {
    pub(crate) cursor: usize,
    pub(crate) end: usize,
    pub(crate) shared: u64,
}

impl Sink for Flat {
    #[inline(always)]
    fn alloc(&mut self, size: usize) -> Result<*mut u8, PlaceError> {
        let block = self.cursor;
        if size > self.end - block {
            return Err(PlaceError::Full);
        }
        self.cursor = block + size;
        Ok(pointer(block))
    }

    #[inline(always)]
    fn alloc_shared(&mut self, size: usize) -> Result<*mut u8, PlaceError> {
        let header = self.alloc(SHARED_HEADER + size)?;
        // SAFETY: the block has room for the header.
        unsafe { header.cast::<u64>().write(self.shared) };
        self.shared += 1;
        Ok(header.wrapping_add(SHARED_HEADER))
    }
}

impl<D: Region> Sink for &mut State<D> {
    #[inline(always)]
    fn alloc(&mut self, size: usize) -> Result<*mut u8, PlaceError> {
        Ok(D::alloc(&mut self.context, size)?.as_ptr())
    }

    #[inline(always)]
    fn alloc_shared(&mut self, size: usize) -> Result<*mut u8, PlaceError> {
        Ok(State::alloc_shared(self, size)?.as_ptr())
    }
}

/// How the source's shared objects are numbered.
pub(crate) enum Numbering<'a, D: Region> {
    /// By their headers, all below this count.
    Headers(usize),
    /// By [`Region::number`].
    Region(&'a D::Context),
}

/// A block that is allocated and linked, and waits for `fill` to copy and walk it.
struct Task<P> {
    from: *mut u8,
    to: *mut u8,
    fill: unsafe fn(&mut P, *mut u8, *mut u8) -> Result<(), PlaceError>,
}

struct Packer<'a, D: Region, S> {
    sink: S,
    /// The distance from the block being walked to its copy.
    shift: usize,
    descent: Descent<Task<Self>>,
    queue: Vec<Task<Self>>,
    numbering: Numbering<'a, D>,
    /// The address of each shared object's copy, by its number, or 0.
    copies: &'a mut [usize],
    /// [`Region::survivors`] of the source, which is asked for only when a weak reference is met.
    survivors: LazyCell<Vec<u64>, &'a dyn Fn() -> Vec<u64>>,
}

/// A compaction in progress, for [`Region::carry_over`].
#[repr(transparent)]
pub struct Compactor<'a, 's, D: Region>(Packer<'a, D, &'s mut State<D>>);

impl<D: Region> Compactor<'_, '_, D> {
    /// Where the copy of a shared object will be. It is whole only once the compaction has succeeded.
    ///
    /// # Safety
    ///
    /// `object` is a live shared `T` of the zone being compacted.
    pub unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, object: *mut u8) -> Result<*mut u8, PlaceError> {
        // SAFETY: by the contract.
        unsafe { self.0.copy_of_shared::<T>(object) }
    }

    /// The allocator of the copy.
    ///
    /// # Safety
    ///
    /// Its blocks stay live and unchanged.
    pub unsafe fn context(&mut self) -> &mut D::Context {
        &mut self.0.sink.context
    }
}

/// Copies the object at `root` and all that it reaches. Returns the root's copy, and the sink. `listed`
/// receives the offset of each shared object's copy from the root's.
///
/// # Safety
///
/// `root` is a valid `T` whose shared objects are numbered as said, and the sink gives unused, 8-aligned blocks
/// with exposed provenance.
pub(crate) unsafe fn pack<T: Zoned<D>, D: Region, S: Sink>(
    root: *mut u8,
    numbering: Numbering<'_, D>,
    sink: S,
    listed: Option<&mut Vec<usize>>,
) -> Result<(*mut u8, S), PlaceError> {
    // SAFETY: by the contract.
    unsafe { pack_with::<T, D, S>(root, numbering, sink, listed, |_| Ok(())) }
}

/// Like [`pack`], from the live zone of `old` into `state`, along with what the region carries over.
///
/// # Safety
///
/// `root` is the valid `T` at the root of the zone of `old`, and the region numbers its objects.
pub(crate) unsafe fn compact<T: Zoned<D>, D: Region>(
    root: *mut u8,
    old: &D::Context,
    state: &mut State<D>,
) -> Result<*mut u8, PlaceError> {
    // SAFETY: by the contract, and a `Compactor` is a transparent wrapper of this packer.
    let packed = unsafe {
        pack_with::<T, D, _>(root, Numbering::Region(old), state, None, |packer| {
            D::carry_over(old, &mut *core::ptr::from_mut(packer).cast::<Compactor<'_, '_, D>>())
        })
    };
    packed.map(|(root, _)| root)
}

#[inline(always)]
unsafe fn pack_with<T: Zoned<D>, D: Region, S: Sink>(
    root: *mut u8,
    numbering: Numbering<'_, D>,
    sink: S,
    listed: Option<&mut Vec<usize>>,
    more_roots: impl FnOnce(&mut Packer<'_, D, S>) -> Result<(), PlaceError>,
) -> Result<(*mut u8, S), PlaceError> {
    let source = if let Numbering::Region(context) = numbering { Some(context) } else { None };
    // SAFETY: a source that its region numbers is a live zone, and this is its root.
    let survivors = || source.map_or(Vec::new(), |context| unsafe { D::survivors::<T>(context, root) });
    let survivors = LazyCell::new(&survivors as &dyn Fn() -> Vec<u64>);
    let numbers = match numbering {
        Numbering::Headers(count) => count,
        Numbering::Region(context) => D::numbers(context),
    };
    let table =
        (numbers != 0).then(|| Allocation::zeroed(numbers.saturating_mul(size_of::<usize>()))).transpose()?;
    // SAFETY: the table is zeroed, aligned and this long.
    let copies =
        table.as_ref().map(|table| unsafe { slice::from_raw_parts_mut(table.start().cast(), numbers) });
    let copies = copies.unwrap_or_default();
    let mut packer =
        Packer { sink, shift: 0, descent: Descent::new(), queue: Vec::new(), numbering, copies, survivors };
    let copy = packer.sink.alloc(block_size(size_of::<T>()))?;
    // SAFETY: each task was made for blocks of its own type.
    unsafe {
        packer.fill_object::<T>(root, copy)?;
        more_roots(&mut packer)?;
        let mut next = 0;
        loop {
            while let Some(Task { from, to, fill }) = packer.descent.resume() {
                fill(&mut packer, from, to)?;
            }
            let Some(&Task { from, to, fill }) = packer.queue.get(next) else { break };
            next += 1;
            fill(&mut packer, from, to)?;
        }
    }
    if let Some(listed) = listed {
        listed.try_reserve_exact(packer.queue.len())?;
        listed.extend(packer.queue.iter().map(|task| task.to.addr() - copy.addr()));
    }
    Ok((copy, packer.sink))
}

impl<D: Region, S: Sink> Packer<'_, D, S> {
    #[inline(always)]
    fn copy_of(&self, at: *mut u8) -> Spot {
        Spot::at(pointer(at.addr().wrapping_add(self.shift)))
    }

    /// Zeroes what `bytes` of content will leave of the block at `to`.
    #[inline(always)]
    unsafe fn clear_end(to: *mut u8, bytes: usize, unit: usize) {
        if !unit.is_multiple_of(8) || bytes == 0 {
            // SAFETY: the block has this size.
            unsafe { to.add(block_size(bytes) - 8).cast::<u64>().write(0) };
        }
    }

    #[inline]
    unsafe fn fill_object<T: Zoned<D> + ?Sized>(
        &mut self,
        from: *mut u8,
        to: *mut u8,
    ) -> Result<(), PlaceError> {
        // SAFETY: `from` is a valid `T`, and `to` was allocated for it.
        unsafe {
            let bytes = object_bytes::<T>(from)?;
            Self::clear_end(to, bytes, T::FIXED | T::ELEMENT);
            if T::ELEMENT == 0 {
                to.copy_from_nonoverlapping(from, bytes)
            } else {
                copy_bytes(from, to, bytes)
            }
            self.shift = to.addr().wrapping_sub(from.addr());
            T::walk(from, self)
        }
    }

    #[inline]
    unsafe fn fill_list<T: Zoned<D>>(&mut self, from: *mut u8, to: *mut u8) -> Result<(), PlaceError> {
        // SAFETY: `from` is a valid list, and `to` was allocated for its elements.
        unsafe {
            let list = List::<T>::in_block(from);
            let bytes = list.count() * size_of::<T>();
            Self::clear_end(to, LIST_HEADER + bytes, size_of::<T>());
            to.cast::<u64>().write((list.count() as u64) << 8);
            if const { !concerns::<T, D, Self>() } {
                copy_bytes(list.element(0), to.add(LIST_HEADER), bytes);
                return Ok(());
            }
            self.shift = to.addr().wrapping_sub(from.addr());
            for index in 0..list.count() {
                let element = list.element(index);
                self.copy_of(element).at.copy_from_nonoverlapping(element, size_of::<T>());
                T::walk(element, self)?;
            }
        }
        Ok(())
    }

    /// Fills a block now, or sets it aside if it can nest and the walk is already deep.
    #[inline(always)]
    unsafe fn descend(&mut self, nests: bool, task: Task<Self>) -> Result<(), PlaceError> {
        if nests && !self.descent.enter() {
            return self.descent.defer(task);
        }
        let shift = self.shift;
        // SAFETY: the task was made for these blocks.
        unsafe { (task.fill)(self, task.from, task.to)? };
        self.shift = shift;
        if nests {
            self.descent.leave();
        }
        Ok(())
    }

    /// The one copy of a shared object, which is queued if it is new.
    #[inline(always)]
    unsafe fn copy_of_shared<T: Zoned<D> + ?Sized>(&mut self, from: *mut u8) -> Result<*mut u8, PlaceError> {
        // SAFETY: `from` is a shared `T` that is numbered as said.
        unsafe {
            let number = match self.numbering {
                Numbering::Region(context) if D::NUMBERS_OBJECTS => {
                    D::number(context, from.addr()).unwrap_or(usize::MAX)
                }
                _ => header_number(from) as usize,
            };
            let mut to = pointer(self.copies[number]);
            if to.is_null() {
                to = self.sink.alloc_shared(block_size(object_bytes::<T>(from)?))?;
                self.copies[number] = to.addr();
                try_push(&mut self.queue, Task { from, to, fill: Self::fill_object::<T> })?;
            }
            Ok(to)
        }
    }

    /// Long text may have spare room, and may by now fit a smaller form.
    #[inline(never)]
    unsafe fn long_text(&mut self, from: *mut u8, slot: Spot, tag: usize) -> Result<(), PlaceError> {
        // SAFETY: `from` is a string's block, and `slot` the copy of its word.
        unsafe {
            if tag == 0 {
                return write_text::<D>(text_in(from), slot, |size| self.sink.alloc(size));
            }
            text_block(text_in(from), |size| self.sink.alloc(size))
                .map(|to| slot.point_at::<D>(to.wrapping_add(tag)))
        }
    }
}

impl<D: Region, S: Sink> Visitor<D> for Packer<'_, D, S> {
    type Stop = PlaceError;
    const CLEARS_PADDING: bool = true;

    #[inline(always)]
    unsafe fn text(&mut self, slot: *mut u8, tag: usize) -> Result<(), PlaceError> {
        // SAFETY: the slot is a string's, whose word is already copied.
        unsafe {
            let Some(from) = follow::<D>(slot, tag) else { return Ok(()) };
            let (size, slot) = (short_size(from), self.copy_of(slot));
            if size == 0 {
                return self.long_text(from, slot, tag);
            }
            let to = self.sink.alloc(size)?;
            core::hint::assert_unchecked(size >= 8);
            copy_bytes(from, to, size);
            slot.point_at::<D>(to.wrapping_add(tag));
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn list<T: Zoned<D>>(&mut self, slot: *mut u8, tag: usize) -> Result<(), PlaceError> {
        // SAFETY: the slot is a `Vec<T>`'s, whose word is already copied.
        unsafe {
            let Some(from) = follow::<D>(slot, tag) else { return Ok(()) };
            let len = List::<T>::in_block(from).count();
            if len == 0 && tag == 0 {
                self.copy_of(slot).write_word::<D>(EMPTY);
                return Ok(());
            }
            let to = self.sink.alloc(block_size(LIST_HEADER + len * size_of::<T>()))?;
            self.copy_of(slot).point_at::<D>(to.wrapping_add(tag));
            self.descend(T::POINTERS, Task { from, to, fill: Self::fill_list::<T> })
        }
    }

    #[inline(always)]
    unsafe fn boxed<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: usize) -> Result<(), PlaceError> {
        // SAFETY: the slot is a `Box<T>`'s, which always points.
        unsafe {
            let from = follow::<D>(slot, tag).unwrap_unchecked();
            let to = self.sink.alloc(block_size(object_bytes::<T>(from)?))?;
            self.copy_of(slot).point_at::<D>(to.wrapping_add(tag));
            self.descend(T::POINTERS, Task { from, to, fill: Self::fill_object::<T> })
        }
    }

    #[inline(always)]
    unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: usize) -> Result<(), PlaceError> {
        // SAFETY: the slot is a `Ref<T>`'s, which always points, at an object that is numbered as said.
        unsafe {
            let from = follow::<D>(slot, tag).unwrap_unchecked().add(shared_offset::<D>());
            let to = self.copy_of_shared::<T>(from)?;
            self.copy_of(slot).point_at::<D>(to.sub(shared_offset::<D>()).wrapping_add(tag));
        }
        Ok(())
    }

    /// Copied as a `Ref` if a collection would keep its object, and otherwise as none.
    unsafe fn weak<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8) -> Result<(), PlaceError> {
        // SAFETY: the slot is a weak reference's that points, and zero is its empty form.
        unsafe {
            if let Numbering::Region(context) = self.numbering
                && let Some(number) =
                    follow::<D>(slot, 0).and_then(|object| D::number(context, object.addr()))
                && self.survivors.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 == 0)
            {
                self.copy_of(slot).write_word::<D>(0);
                return Ok(());
            }
            self.shared::<T>(slot, 0)
        }
    }

    #[inline(always)]
    unsafe fn padding(&mut self, at: *mut u8, len: usize) {
        // SAFETY: the copy has these bytes.
        unsafe { self.copy_of(at).at.write_bytes(0, len) };
    }
}
