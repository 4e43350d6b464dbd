//! Finds every block that some roots reach. It never recurses: a block that holds pointers waits on a stack.
//!
//! A block is marked when it is first reached, and walked once, later. So every marked block that holds pointers has
//! been walked or has a task, on the stack or in the queue, and when both are empty the marks are complete.
//!
//! Marking mostly waits for memory, so the order depends on distance. In a tree that was built in one go a child lies
//! near its parent, and [`Marker::walk_objects`] goes from one to the next in a loop, with no task and no indirect
//! call. In a random graph each block is far from the last, and [`Marker::finish`] prefetches it and walks sixteen
//! others before it.

use std::any::TypeId;
use std::convert::Infallible;
use std::marker::PhantomData;
use std::ptr::null_mut;

use zonal::raw::{
    LIST_HEADER, List, Visitor, follow, object_bytes, pointer, text_in, try_push, walk_elements,
};
use zonal::{PlaceError, Zoned};

use super::marks::Marks;
use super::{GRANULE, Slab};
use crate::raw::memory::prefetch;

/// Blocks wait this many turns between being prefetched and being read.
const QUEUE: usize = 16;
/// Blocks within this many bytes of each other are near.
const NEAR: usize = 1024;
/// A long list is walked this many elements at a time, so that it does not fill the stack.
const LIST_STEP: usize = 128;

/// What is told about each block as it is first reached, besides its mark.
pub(super) trait Observer: Sized {
    /// The block at `offset` has been reached, and needs `size()` bytes.
    fn block(&mut self, offset: usize, size: impl FnOnce() -> usize);
}

impl Observer for () {
    #[inline(always)]
    fn block(&mut self, _: usize, _: impl FnOnce() -> usize) {}
}

/// Walks the block at an address from some element on.
type Walk<O> = unsafe fn(&mut Marker<O>, *mut u8, usize);

/// A marked block whose pointers have yet to be followed.
struct Task<O> {
    walk: Walk<O>,
    /// The block's granule, and above it the element to start from. A heap has at most 2³⁰ granules, and a list
    /// at most 2³¹ elements that can hold a pointer. One word, since reading two stores as one stalls.
    position: u64,
}

impl<O> Task<O> {
    #[inline(always)]
    fn granule(self) -> usize {
        self.position as u32 as usize
    }

    #[inline(always)]
    fn first_element(self) -> usize {
        (self.position >> 32) as usize
    }
}

impl<O> Clone for Task<O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O> Copy for Task<O> {}

pub(super) struct Marker<O> {
    /// The address of the heap, to which every block given to the marker belongs.
    base: usize,
    pub(super) marks: Marks,
    stack: Vec<Task<O>>,
    /// The words of the weak references met that are not empty.
    pub(super) weak_slots: Vec<*mut u8>,
    pub(super) observer: O,
    /// An error if either list could not grow, so that the marks are not complete.
    outcome: Result<(), PlaceError>,
}

impl<O: Observer> Marker<O> {
    /// `marks` cover the heap at `base`, and are clear for the pages in use.
    pub(super) fn new(base: usize, marks: Marks, observer: O) -> Self {
        Self { base, marks, stack: Vec::new(), weak_slots: Vec::new(), observer, outcome: Ok(()) }
    }

    /// Marks an object, and leaves what it reaches for [`finish`](Self::finish).
    ///
    /// # Safety
    ///
    /// `object` is a block of the heap that holds a valid `T`, and nothing changes until the marker is done.
    #[inline(always)]
    pub(super) unsafe fn object<T: Zoned<Slab> + ?Sized>(&mut self, object: *mut u8) {
        // SAFETY: `object` is a block of the heap that holds a valid `T`.
        if unsafe { self.mark_object::<T>(object) } && T::POINTERS {
            self.push(object, 0, Self::walk_objects::<T>);
        }
    }

    /// # Safety
    ///
    /// `object` holds a valid `T`.
    #[inline(always)]
    unsafe fn mark_object<T: Zoned<Slab> + ?Sized>(&mut self, object: *mut u8) -> bool {
        // SAFETY: `object` holds a valid `T`, whose size can therefore be read.
        self.mark(object, || unsafe { object_bytes::<T>(object) }.unwrap_or(usize::MAX))
    }

    /// Walks an object, and then the newest that wait, for as long as they are near and of the same type.
    ///
    /// # Safety
    ///
    /// `object` holds a valid `T`.
    unsafe fn walk_objects<T: Zoned<Slab> + ?Sized>(&mut self, mut object: *mut u8, _: usize) {
        let this: Walk<O> = Self::walk_objects::<T>;
        loop {
            let mut fields = Fields::<T, O> { marker: self, newest: null_mut(), object: PhantomData };
            // SAFETY: the first `object` holds a `T`. Each later one is a `T` that `Fields` reached, or comes from
            // a task whose function has this one's address, and so would run this very code on it.
            let Ok(()) = unsafe { T::walk(object, &mut fields) };
            let newest = fields.newest;
            if !newest.is_null() {
                if newest.addr().abs_diff(object.addr()) >= NEAR {
                    return self.push(newest, 0, this);
                }
                object = newest;
                continue;
            }
            let Some(&task) = self.stack.last() else { return };
            let next = self.block_of(task);
            if !std::ptr::fn_addr_eq(task.walk, this) || next.addr().abs_diff(object.addr()) >= NEAR {
                return;
            }
            self.stack.pop();
            object = next;
        }
    }

    #[inline(always)]
    fn mark(&mut self, block: *mut u8, size: impl FnOnce() -> usize) -> bool {
        let offset = block.addr().wrapping_sub(self.base);
        let new = self.marks.insert(offset);
        if new {
            self.observer.block(offset, size);
        }
        new
    }

    #[inline(always)]
    fn push(&mut self, block: *mut u8, first_element: usize, walk: Walk<O>) {
        let granule = (block.addr() - self.base) / GRANULE;
        let task = Task { walk, position: (first_element as u64) << 32 | granule as u64 };
        if let Err(error) = try_push(&mut self.stack, task) {
            self.outcome = Err(error);
        }
    }

    /// # Safety
    ///
    /// `block` is the block of a `Vec<T>` with at least `first` elements.
    unsafe fn walk_list<T: Zoned<Slab>>(&mut self, block: *mut u8, first: usize) {
        // SAFETY: `block` is a `Vec<T>`'s, and only elements below its count are walked.
        unsafe {
            let list = List::<T>::in_block(block);
            let count = LIST_STEP.min(list.count() - first);
            if first + count < list.count() {
                self.push(block, first + count, Self::walk_list::<T>);
            }
            let Ok(()) = walk_elements::<T, Slab, Self>(list.element(first), count, self);
        }
    }

    /// Follows pointers until all that is reachable is marked.
    ///
    /// A block near the last one is probably in the cache, and is walked at once. Any other is prefetched, and
    /// takes the place of the oldest in the queue.
    pub(super) fn finish(&mut self) -> Result<(), PlaceError> {
        let mut queue: [Option<Task<O>>; QUEUE] = [None; QUEUE];
        let (mut oldest, mut waiting, mut last) = (0, 0, 0);
        loop {
            let task = match self.stack.pop() {
                Some(task) if task.granule().abs_diff(last) < NEAR / GRANULE => task,
                Some(task) => {
                    prefetch(self.block_of(task));
                    let displaced = queue[(oldest + waiting) % QUEUE].replace(task);
                    let Some(displaced) = displaced else {
                        waiting += 1;
                        continue;
                    };
                    oldest += 1;
                    displaced
                }
                None => {
                    let Some(task) = queue[oldest % QUEUE].take() else { return self.outcome };
                    (oldest, waiting) = (oldest + 1, waiting - 1);
                    task
                }
            };
            last = task.granule();
            // SAFETY: the task was made for this block, which has not changed.
            unsafe { (task.walk)(self, self.block_of(task), task.first_element()) };
        }
    }

    #[inline(always)]
    fn block_of(&self, task: Task<O>) -> *mut u8 {
        pointer(self.base + task.granule() * GRANULE)
    }
}

impl<O: Observer> Visitor<Slab> for Marker<O> {
    type Stop = Infallible;

    #[inline(always)]
    unsafe fn text(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: the slot is a string's.
        unsafe {
            if let Some(block) = follow::<Slab>(slot, tag) {
                self.mark(block, || text_in(block).as_bytes().as_ptr_range().end.addr() - block.addr());
            }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn list<T: Zoned<Slab>>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: the slot is a `Vec<T>`'s.
        unsafe {
            if let Some(block) = follow::<Slab>(slot, tag)
                && self.mark(block, || LIST_HEADER + List::<T>::in_block(block).count() * size_of::<T>())
                && T::POINTERS
            {
                self.push(block, 0, Self::walk_list::<T>);
            }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn boxed<T: Zoned<Slab> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: the slot is a `Box<T>`'s, which always points.
        unsafe { self.object::<T>(follow::<Slab>(slot, tag).unwrap_unchecked()) };
        Ok(())
    }

    #[inline(always)]
    unsafe fn shared<T: Zoned<Slab> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: a shared object has no header here, so it is reached as a boxed one is.
        unsafe { self.boxed::<T>(slot, tag) }
    }

    #[inline(always)]
    unsafe fn weak<T: Zoned<Slab> + ?Sized>(&mut self, slot: *mut u8) -> Result<(), Infallible> {
        self.outcome = self.outcome.and_then(|()| try_push(&mut self.weak_slots, slot));
        Ok(())
    }
}

/// Marks the fields of a `T`, and keeps the last new `T` off the stack: in a list or tree it is walked next.
struct Fields<'a, T: ?Sized, O> {
    marker: &'a mut Marker<O>,
    /// Null, or a marked `T` that is on no stack.
    newest: *mut u8,
    object: PhantomData<T>,
}

impl<T: Zoned<Slab> + ?Sized, O: Observer> Visitor<Slab> for Fields<'_, T, O> {
    type Stop = Infallible;

    #[inline(always)]
    unsafe fn text(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: the walk gave this visitor a string's slot.
        unsafe { self.marker.text(slot, tag) }
    }

    #[inline(always)]
    unsafe fn list<E: Zoned<Slab>>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: the walk gave this visitor the slot of a `Vec<E>`.
        unsafe { self.marker.list::<E>(slot, tag) }
    }

    #[inline(always)]
    unsafe fn boxed<U: Zoned<Slab> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: the slot is a `Box<U>`'s, which always points.
        unsafe {
            let object = follow::<Slab>(slot, tag).unwrap_unchecked();
            if TypeId::of::<U>() != TypeId::of::<T>() {
                self.marker.object::<U>(object);
            } else if self.marker.mark_object::<T>(object) {
                if !self.newest.is_null() {
                    self.marker.push(self.newest, 0, Marker::walk_objects::<T>);
                }
                self.newest = object;
            }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn shared<U: Zoned<Slab> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: a shared object has no header here, so its slot is followed as a `Box<U>`'s is.
        unsafe { self.boxed::<U>(slot, tag) }
    }

    #[inline(always)]
    unsafe fn weak<U: Zoned<Slab> + ?Sized>(&mut self, slot: *mut u8) -> Result<(), Infallible> {
        // SAFETY: the walk gave this visitor the slot of a `Weak<U>` that is not empty.
        unsafe { self.marker.weak::<U>(slot) }
    }
}
