//! Finds every block that some roots reach. It never recurses: a block that holds pointers waits on a stack.
//!
//! A block is marked when it is first reached, and walked once, later. So every marked block that holds pointers has
//! been walked or has a task, on the stack or in the queue, and when both are empty the marks are complete. The marker
//! stops when its fuel ends, and [`barrier`](super::barrier) tells how edits may then run.
//!
//! Marking mostly waits for memory, so the order depends on distance. In a tree that was built in one go a child lies
//! near its parent, and [`Marker::walk_objects`] goes from one to the next in a loop, with no task and no indirect
//! call. In a random graph each block is far from the last, and [`Marker::follow_pointers`] prefetches it and walks sixteen
//! others before it.

use std::any::TypeId;
use std::convert::Infallible;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::null_mut;

use zonal::raw::{LIST_HEADER, List, Visitor, follow, object_bytes, pointer, text_in, walk_elements};
use zonal::{PlaceError, Zoned};

use super::marks::Marks;
use super::weak_holders::Holder;
use super::work_stack::WorkStack;
use super::{GRANULE, Slab};
use crate::raw::memory::prefetch;

/// Blocks wait this many turns between being prefetched and being read.
const QUEUE: usize = 16;
/// Blocks within this many bytes of each other are near.
const NEAR: usize = 1024;
/// A long list is walked this many elements at a time, so that it does not fill the stack.
pub(super) const LIST_STEP: usize = 128;

/// The fuel that walking an object takes.
pub(super) const fn object_work<T: Zoned<Slab> + ?Sized>() -> isize {
    4 + (T::FIXED / 8) as isize
}

/// The fuel that walking an element of a list takes.
pub(super) const fn element_work<T>() -> isize {
    1 + (size_of::<T>() / 8) as isize
}

/// What is told about each block as it is first reached, besides its mark.
pub(super) trait Observer: Sized {
    /// The block at `offset` has been reached, and needs `size()` bytes. That call reads the block, which an edit may
    /// have reused. So only the observer of a marker that runs from start to end with no edit may make it.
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

#[derive(Clone)]
pub(super) struct Marker<O> {
    /// The address of the heap, to which every block given to the marker belongs.
    base: usize,
    pub(super) marks: Marks,
    stack: WorkStack<Task<O>>,
    /// Where it has met weak references to unmarked objects. When the marks are complete, those of the places that
    /// still have one move to `sifted`.
    pub(super) holders: WorkStack<Holder>,
    pub(super) sifted: WorkStack<Holder>,
    /// Whether the elements being walked have such a reference.
    met_weak: bool,
    /// What is left for the call of [`follow_pointers`](Self::follow_pointers) that is under way.
    fuel: isize,
    pub(super) observer: O,
    /// An error if a stack could not grow, so that the marks are not complete.
    pub(super) outcome: Result<(), PlaceError>,
}

impl<O> fmt::Debug for Marker<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Marker").finish_non_exhaustive()
    }
}

impl<O: Observer> Marker<O> {
    /// `marks` cover the heap at `base`, and are clear for the pages in use.
    pub(super) fn new(base: usize, marks: Marks, observer: O) -> Self {
        let (stack, holders, sifted) = (WorkStack::new(), WorkStack::new(), WorkStack::new());
        Self { base, marks, stack, holders, sifted, met_weak: false, fuel: 0, observer, outcome: Ok(()) }
    }

    /// Forgets all but the marks.
    pub(super) fn reset(&mut self) {
        self.stack.clear();
        self.holders.clear();
        self.sifted.clear();
        self.outcome = Ok(());
    }

    /// Whether it has run out of memory, so that its marks will never be complete.
    pub(super) fn has_failed(&self) -> bool {
        self.outcome.is_err()
    }

    #[inline(always)]
    pub(super) fn offset_of(&self, address: *mut u8) -> usize {
        address.addr().wrapping_sub(self.base)
    }

    /// Marks an object, and leaves what it reaches for [`follow_pointers`](Self::follow_pointers).
    ///
    /// # Safety
    ///
    /// `object` is a block of the heap that holds a valid `T` whenever the marker runs. A `T` without pointers need be
    /// valid only for an [`Observer`] that asks its size.
    #[inline(always)]
    pub(super) unsafe fn object<T: Zoned<Slab> + ?Sized>(&mut self, object: *mut u8) {
        // SAFETY: `object` holds a valid `T` if the observer asks its size.
        if unsafe { self.mark_object::<T>(object) } && T::POINTERS {
            self.push(object, 0, Self::walk_objects::<T>);
        }
    }

    /// # Safety
    ///
    /// `object` holds a valid `T`, if the observer asks its size.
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
        let mut fuel = self.fuel;
        loop {
            let mut fields =
                Fields::<T, O> { marker: self, newest: null_mut(), met_weak: false, object: PhantomData };
            // SAFETY: the first `object` holds a `T`. Each later one is a `T` that `Fields` reached, or comes from
            // a task whose function has this one's address, and so would run this very code on it.
            let Ok(()) = unsafe { T::walk(object, &mut fields) };
            let newest = fields.newest;
            if fields.met_weak {
                self.note_holder(Holder::object::<T>(object));
            }
            fuel -= object_work::<T>();
            if !newest.is_null() {
                if newest.addr().abs_diff(object.addr()) >= NEAR || fuel <= 0 {
                    break self.push(newest, 0, this);
                }
                object = newest;
                continue;
            }
            let offset = self.offset_of(object);
            let follows = |task: Task<O>| {
                fuel > 0
                    && std::ptr::fn_addr_eq(task.walk, this)
                    && (task.granule() * GRANULE).abs_diff(offset) < NEAR
            };
            let Some(task) = self.stack.pop_if(follows) else { break };
            object = self.block_of(task);
        }
        self.fuel = fuel;
    }

    fn note_holder(&mut self, holder: Holder) {
        self.outcome = self.outcome.and_then(|()| self.holders.push(holder));
    }

    /// # Safety
    ///
    /// `slot` is that of a `Weak` that is not empty.
    #[inline(always)]
    unsafe fn leads_to_unmarked(&self, slot: *mut u8) -> bool {
        // SAFETY: the slot holds a word.
        unsafe { follow::<Slab>(slot, 0) }.is_some_and(|object| !self.marks.get(self.offset_of(object)))
    }

    #[inline(always)]
    fn mark(&mut self, block: *mut u8, size: impl FnOnce() -> usize) -> bool {
        let offset = self.offset_of(block);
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
        if let Err(error) = self.stack.push(task) {
            self.outcome = Err(error);
        }
    }

    /// # Safety
    ///
    /// `block` is the block of a `Vec<T>`. An edit may have left it with fewer than `first` elements.
    unsafe fn walk_list<T: Zoned<Slab>>(&mut self, block: *mut u8, first: usize) {
        // SAFETY: `block` is a `Vec<T>`'s, and only elements below its count are walked.
        unsafe {
            let list = List::<T>::in_block(block);
            let affordable = (self.fuel / element_work::<T>()).max(1) as usize;
            let count = LIST_STEP.min(affordable).min(list.count().saturating_sub(first));
            if first + count < list.count() {
                self.push(block, first + count, Self::walk_list::<T>);
            }
            self.met_weak = false;
            let Ok(()) = walk_elements::<T, Slab, Self>(list.element(first), count, self);
            if self.met_weak {
                self.note_holder(Holder::elements::<T>(block, first));
            }
            self.fuel -= object_work::<()>() + count as isize * element_work::<T>();
        }
    }

    /// Follows pointers until the fuel ends, or no task is left. Tells whether none is.
    ///
    /// A block near the last one is probably in the cache, and is walked at once. Any other is prefetched, and
    /// takes the place of the oldest in the queue.
    ///
    /// # Safety
    ///
    /// No edit is open, and no block that can hold a pointer was reused since the marker began.
    pub(super) unsafe fn follow_pointers(&mut self, fuel: &mut isize) -> bool {
        self.fuel = *fuel;
        let mut queue: [Option<Task<O>>; QUEUE] = [None; QUEUE];
        let (mut oldest, mut waiting, mut last) = (0, 0, 0);
        while self.fuel > 0 {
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
                    let Some(task) = queue[oldest % QUEUE].take() else { break };
                    (oldest, waiting) = (oldest + 1, waiting - 1);
                    task
                }
            };
            last = task.granule();
            // SAFETY: the task was made for this block, which has kept its type.
            unsafe { (task.walk)(self, self.block_of(task), task.first_element()) };
        }
        for task in queue.into_iter().flatten() {
            self.push(self.block_of(task), task.first_element(), task.walk);
        }
        *fuel = self.fuel;
        self.stack.is_empty()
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
        // SAFETY: the slot is a string's. Its block is read only for an observer, under which no edit has reused it.
        unsafe {
            if let Some(block) = follow::<Slab>(slot, tag) {
                self.mark(block, || text_in(block).as_bytes().as_ptr_range().end.addr() - block.addr());
            }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn list<T: Zoned<Slab>>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: the slot is a `Vec<T>`'s. Its block is read only for an observer, or if it is of a type that is not reused.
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
        // SAFETY: the slot is that of a `Weak` that is not empty.
        self.met_weak |= unsafe { self.leads_to_unmarked(slot) };
        Ok(())
    }
}

/// Marks the fields of a `T`, and keeps the last new `T` off the stack: in a list or tree it is walked next.
struct Fields<'a, T: ?Sized, O> {
    marker: &'a mut Marker<O>,
    /// Null, or a marked `T` that is on no stack.
    newest: *mut u8,
    /// Whether the object has a weak reference to an unmarked one.
    met_weak: bool,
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
        self.met_weak |= unsafe { self.marker.leads_to_unmarked(slot) };
        Ok(())
    }
}
