//! The visitor that copies all that a root reaches: into an image, or out of one into a live zone.
//!
//! A block is allocated when its pointer is met. An owned block is walked at once, or past the recursion limit
//! set aside on a stack; a shared object always waits in a queue until that stack is empty. This fixes the order
//! of an image, which [`validate`](super::validate) follows. Spare room is left behind and padding is zeroed.
//!
//! Inlining is forced only in optimized builds, since in others it would multiply the code for each type.

use alloc::vec::Vec;
use core::cell::LazyCell;
use core::slice;

use crate::PlaceError;
use crate::raw::Export;
use crate::raw::blocks::bytes::copy_bytes;
use crate::raw::blocks::text::{short_size, write_text};
use crate::raw::model::extent::clear_end;
use crate::raw::model::visitor::{Descent, try_push};
use crate::raw::model::word::EMPTY;
use crate::raw::walks::shared_type::shared_type;
use crate::raw::zones::memory::Allocation;
use crate::raw::zones::state::{State, header_number};
use crate::raw::{
    LIST_HEADER, List, Region, Root, SHARED_HEADER, Spot, Visitor, Zoned, block_size, concerns, follow,
    object_bytes, pointer, shared_offset, text_block, text_in, try_collect,
};

/// Where the copy goes. The packer asks only for the sizes of blocks: non-zero multiples of 8.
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
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn alloc(&mut self, size: usize) -> Result<*mut u8, PlaceError> {
        let block = self.cursor;
        if size > self.end - block {
            return Err(PlaceError::Full);
        }
        self.cursor = block + size;
        Ok(pointer(block))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn alloc_shared(&mut self, size: usize) -> Result<*mut u8, PlaceError> {
        let header = self.alloc(SHARED_HEADER + size)?;
        // SAFETY: the block has room for the header.
        unsafe { header.cast::<u64>().write(self.shared) };
        self.shared += 1;
        Ok(header.wrapping_add(SHARED_HEADER))
    }
}

impl<D: Region> Sink for &mut State<D> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn alloc(&mut self, size: usize) -> Result<*mut u8, PlaceError> {
        // SAFETY: that is a block's size.
        Ok(unsafe { D::alloc(&mut self.context, size)? }.as_ptr())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn alloc_shared(&mut self, size: usize) -> Result<*mut u8, PlaceError> {
        // SAFETY: that is a block's size.
        Ok(unsafe { State::alloc_shared(self, size)? }.as_ptr())
    }
}

/// How the source's shared objects are numbered.
pub(crate) enum Numbering<'a, D: Region> {
    /// By their headers, all below this count.
    Headers(usize),
    /// By [`Region::number`].
    Region(&'a D::Context),
}

impl<'a, D: Region> Numbering<'a, D> {
    fn context(&self) -> Option<&'a D::Context> {
        if let Numbering::Region(context) = self { Some(context) } else { None }
    }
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
    survivors: LazyCell<Survivors, &'a dyn Fn() -> Survivors>,
}

type Survivors = Result<Vec<u64>, PlaceError>;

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

type Copied = Result<*mut u8, PlaceError>;

/// How to copy a shared object whose type is known only at run time, for each sink.
pub(crate) struct SharedCopy<D: Region> {
    flat: unsafe fn(&mut Packer<'_, D, Flat>, *mut u8) -> Copied,
    live: unsafe fn(&mut Packer<'_, D, &mut State<D>>, *mut u8) -> Copied,
}

impl<D: Region> SharedCopy<D> {
    pub(crate) fn of<T: Zoned<D> + ?Sized>() -> SharedCopy<D> {
        SharedCopy {
            // SAFETY: whoever calls either vouches that the object is a shared `T`.
            flat: |packer, object| unsafe { packer.copy_of_shared::<T>(object) },
            live: |packer, object| {
                if const { D::ADOPTS } {
                    unreachable!("a region that adopts is copied as an image")
                } else {
                    // SAFETY: as above.
                    unsafe { packer.copy_of_shared::<T>(object) }
                }
            },
        }
    }
}

/// What is copied: a live zone, or the valid body of an image.
///
/// Each method requires that the root is a valid `T`, with these exports and its shared objects numbered as said.
pub(crate) struct Source<'a, D: Region> {
    pub(crate) root: *mut u8,
    pub(crate) numbering: Numbering<'a, D>,
    pub(crate) exports: &'a [Export],
}

impl<D: Region> Source<'_, D> {
    /// Writes a body, with its exports. `listed` receives the offset of each shared object in it.
    ///
    /// # Safety
    ///
    /// See the type; and the room of `flat` is unused and 8-aligned, with exposed provenance.
    pub(crate) unsafe fn pack_flat<T: Root<Discipline = D>>(
        self,
        flat: Flat,
        listed: Option<&mut Vec<usize>>,
    ) -> Result<Flat, PlaceError> {
        // SAFETY: by the contract.
        unsafe {
            let (_, exports, mut flat) = self.pack::<T, Flat>(
                flat,
                listed,
                |kind, packer, object| (kind.flat)(packer, object),
                |_| Ok(()),
            )?;
            flat.alloc(size_of_val(&*exports))?
                .cast::<Export>()
                .copy_from_nonoverlapping(exports.as_ptr(), exports.len());
            Ok(flat)
        }
    }

    /// Copies into a zone, and returns the root and the exports there. If the copy `replaces` a source whose
    /// region numbers its objects, it takes along what the region carries over.
    ///
    /// # Safety
    ///
    /// See the type.
    pub(crate) unsafe fn pack_live<T: Root<Discipline = D>>(
        self,
        state: &mut State<D>,
        replaces: bool,
    ) -> Result<(*mut u8, Vec<Export>), PlaceError> {
        let replaced = self.numbering.context().filter(|_| replaces);
        // SAFETY: by the contract, and a `Compactor` is a transparent wrapper of this packer.
        let packed = unsafe {
            self.pack::<T, _>(
                state,
                None,
                |kind, packer, object| (kind.live)(packer, object),
                |packer| {
                    replaced.map_or(Ok(()), |old| {
                        D::carry_over(old, &mut *core::ptr::from_mut(packer).cast::<Compactor<'_, '_, D>>())
                    })
                },
            )
        };
        packed.map(|(root, exports, _)| (root, exports))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn pack<T: Root<Discipline = D>, S: Sink>(
        self,
        sink: S,
        listed: Option<&mut Vec<usize>>,
        copy_shared: impl Fn(&SharedCopy<D>, &mut Packer<'_, D, S>, *mut u8) -> Result<*mut u8, PlaceError>,
        more_roots: impl FnOnce(&mut Packer<'_, D, S>) -> Result<(), PlaceError>,
    ) -> Result<(*mut u8, Vec<Export>, S), PlaceError> {
        let Source { root, numbering, exports } = self;
        let live = numbering.context();
        // SAFETY: a source that its region numbers is a live zone, and this is its root.
        let survivors = || live.map_or(Ok(Vec::new()), |context| unsafe { D::survivors::<T>(context, root) });
        let survivors = LazyCell::new(&survivors as &dyn Fn() -> Survivors);
        let mut queue = Vec::new();
        let numbers = match numbering {
            Numbering::Headers(count) => queue.try_reserve_exact(count).map(|()| count)?,
            Numbering::Region(context) => D::numbers(context),
        };
        let table = (numbers != 0)
            .then(|| Allocation::zeroed(numbers.saturating_mul(size_of::<usize>())))
            .transpose()?;
        // SAFETY: the table is zeroed, aligned and this long.
        let copies =
            table.as_ref().map(|table| unsafe { slice::from_raw_parts_mut(table.start().cast(), numbers) });
        let copies = copies.unwrap_or_default();
        let mut packer =
            Packer { sink, shift: 0, descent: Descent::new(), queue, numbering, copies, survivors };
        let copy = packer.sink.alloc(block_size(size_of::<T>()))?;
        // SAFETY: the copy was allocated for the root.
        unsafe { packer.fill_object::<T>(root, copy)? };
        let mut copied = Vec::new();
        for export in exports {
            let kind = &shared_type::<T>(export.ty).expect("an export has a shared type").packing;
            let offset =
                copy_shared(kind, &mut packer, export.object(root))?.addr().wrapping_sub(copy.addr());
            try_push(&mut copied, Export { offset: offset as u64, ..*export })?;
        }
        more_roots(&mut packer)?;
        packer.finish()?;
        if let Some(listed) = listed {
            *listed = try_collect(packer.queue.iter().map(|task| task.to.addr() - copy.addr()))?;
        }
        Ok((copy, copied, packer.sink))
    }
}

impl<D: Region, S: Sink> Packer<'_, D, S> {
    /// Fills every block that is set aside or queued.
    fn finish(&mut self) -> Result<(), PlaceError> {
        let mut next = 0;
        loop {
            let task = self.descent.resume().or_else(|| {
                next += 1;
                self.queue.get(next - 1).map(|&Task { from, to, fill }| Task { from, to, fill })
            });
            let Some(Task { from, to, fill }) = task else { return Ok(()) };
            // SAFETY: each task was made for blocks of its own type.
            unsafe { fill(self, from, to)? };
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn copy_of(&self, at: *mut u8) -> Spot {
        Spot::at(pointer(at.addr().wrapping_add(self.shift)))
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
            clear_end(to, bytes, T::FIXED | T::ELEMENT);
            if T::ELEMENT == 0 {
                to.copy_from_nonoverlapping(from, bytes)
            } else {
                copy_bytes(from, to, bytes)
            }
            self.shift = to.addr().wrapping_sub(from.addr());
            T::walk(from, self)
        }
    }

    unsafe fn fill_list<T: Zoned<D>>(&mut self, from: *mut u8, to: *mut u8) -> Result<(), PlaceError> {
        // SAFETY: `from` is a valid list, and `to` was allocated for its elements.
        unsafe {
            let list = List::<T>::in_block(from);
            let bytes = list.count() * size_of::<T>();
            clear_end(to, LIST_HEADER + bytes, size_of::<T>());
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

    #[cold]
    #[inline(never)]
    fn defer(&mut self, task: Task<Self>) -> Result<(), PlaceError> {
        self.descent.defer(task)
    }

    /// Fills a block now, or sets it aside if it can nest and the walk is already deep.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn descend(&mut self, nests: bool, task: Task<Self>) -> Result<(), PlaceError> {
        if nests && !self.descent.enter() {
            return self.defer(task);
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
    #[cfg_attr(not(debug_assertions), inline(always))]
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
    unsafe fn long_text(&mut self, from: *mut u8, slot: Spot, tag: u64) -> Result<(), PlaceError> {
        // SAFETY: `from` is a string's block, and `slot` the copy of its word.
        unsafe {
            if tag == 0 {
                return write_text::<D>(text_in(from), slot, |size| self.sink.alloc(size));
            }
            text_block(text_in(from), |size| self.sink.alloc(size)).map(|to| slot.point_tagged::<D>(to, tag))
        }
    }
}

impl<D: Region, S: Sink> Visitor<D> for Packer<'_, D, S> {
    type Stop = PlaceError;
    const CLEARS_PADDING: bool = true;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn text(&mut self, slot: *mut u8, tag: u64) -> Result<(), PlaceError> {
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
            slot.point_tagged::<D>(to, tag);
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn list<T: Zoned<D>>(&mut self, slot: *mut u8, tag: u64) -> Result<(), PlaceError> {
        // SAFETY: the slot is a `Vec<T>`'s, whose word is already copied.
        unsafe {
            let Some(from) = follow::<D>(slot, tag) else { return Ok(()) };
            let len = List::<T>::in_block(from).count();
            if len == 0 && tag == 0 {
                self.copy_of(slot).write_word::<D>(EMPTY);
                return Ok(());
            }
            let to = self.sink.alloc(block_size(LIST_HEADER + len * size_of::<T>()))?;
            self.copy_of(slot).point_tagged::<D>(to, tag);
            self.descend(T::POINTERS, Task { from, to, fill: Self::fill_list::<T> })
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn boxed<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), PlaceError> {
        // SAFETY: the slot is a `Box<T>`'s, which always points.
        unsafe {
            let from = follow::<D>(slot, tag).unwrap_unchecked();
            let to = self.sink.alloc(block_size(object_bytes::<T>(from)?))?;
            self.copy_of(slot).point_tagged::<D>(to, tag);
            self.descend(T::POINTERS, Task { from, to, fill: Self::fill_object::<T> })
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), PlaceError> {
        // SAFETY: the slot is a `Ref<T>`'s, which always points, at an object that is numbered as said.
        unsafe {
            let from = follow::<D>(slot, tag).unwrap_unchecked().add(shared_offset::<D>());
            let to = self.copy_of_shared::<T>(from)?;
            self.copy_of(slot).point_tagged::<D>(to.sub(shared_offset::<D>()), tag);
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
                && self
                    .survivors
                    .as_ref()
                    .map_err(|&error| error)?
                    .get(number / 64)
                    .is_some_and(|word| word >> (number % 64) & 1 == 0)
            {
                self.copy_of(slot).write_word::<D>(0);
                return Ok(());
            }
            self.shared::<T>(slot, 0)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn padding(&mut self, at: *mut u8, len: usize) {
        // SAFETY: the copy has these bytes.
        unsafe { self.copy_of(at).at.write_bytes(0, len) };
    }
}
