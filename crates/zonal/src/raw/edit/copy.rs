//! Deep copies, field by field, so that source and copy may differ in discipline.

use core::any::TypeId;
use core::mem::ManuallyDrop;
use core::ptr::{self, NonNull};

use crate::PlaceError;
use crate::raw::model::visitor::Descent;
use crate::raw::{
    Discipline, Extent, Place, Placed, Region, Scope, Slot, Spot, Zoned, batch_len, copy_varied,
};

/// A zoned type that can be made as a deep copy of an `S`, which makes `&S` a [`Place`] for it.
///
/// # Safety
///
/// [`copy_from`](Self::copy_from) writes a valid `Self` of the copier's zone, once the copier has finished. It sets
/// no work aside unless `DEFERS` allows that.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied from `{S}` under `{D}`",
    note = "a reference places a copy of the same type, of any discipline, or of std's form of a container; convert anything else first"
)]
pub unsafe trait CopyFrom<'z, S: ?Sized, D: Discipline> {
    /// Whether `S` is `Self` and holds no pointer, so that copying the bytes does it.
    const BITWISE: bool = false;

    /// Whether the copy is another kind of value than its source, as a set made from an array is, and so may compare
    /// or hash differently. The same type under another discipline is not, nor is zonal's form of std's string, vector,
    /// box or option. A type that keeps an invariant of its own refuses such a copy of its parameters.
    const CONVERTS: bool = false;

    /// Whether the copy may leave something in the copier, such as work that is set aside.
    #[doc(hidden)]
    const DEFERS: bool = !Self::BITWISE;

    /// The length of the copy's tail, if `Self` ends in one.
    #[inline(always)]
    fn source_tail_len(_source: &S) -> usize {
        0
    }

    /// Writes the copy.
    ///
    /// # Errors
    ///
    /// If the zone has no room, or the source holds something that cannot be copied, such as a `Ref` of another
    /// zone.
    ///
    /// # Safety
    ///
    /// `to` is as [`Scope::fill`] requires it, and `source` stays borrowed until the copier has finished.
    unsafe fn copy_from(source: &S, to: Spot, copier: &mut Copier<'_, 'z, D>) -> Result<(), PlaceError>;
}

// SAFETY: what a borrowed reference refers to is borrowed as long.
unsafe impl<'z, T: CopyFrom<'z, S, D> + ?Sized, S: ?Sized, D: Discipline> CopyFrom<'z, &S, D> for T {
    const CONVERTS: bool = <T as CopyFrom<'z, S, D>>::CONVERTS;
    const DEFERS: bool = <T as CopyFrom<'z, S, D>>::DEFERS;

    #[inline(always)]
    fn source_tail_len(source: &&S) -> usize {
        <T as CopyFrom<'z, S, D>>::source_tail_len(source)
    }

    #[inline(always)]
    unsafe fn copy_from(source: &&S, to: Spot, copier: &mut Copier<'_, 'z, D>) -> Result<(), PlaceError> {
        // SAFETY: the spot is passed on unchanged, and the referent is borrowed for as long as the reference.
        unsafe { <T as CopyFrom<'z, S, D>>::copy_from(source, to, copier) }
    }
}

/// The copy of each shared object met so far, by its address and the copy's type: one object can be copied as two.
type Imported = hashbrown::HashMap<(usize, TypeId), NonNull<u8>>;

/// A block that is allocated and linked, but not yet filled.
struct Task<'z, D: Discipline> {
    source: *const u8,
    len: usize,
    to: *mut u8,
    run: unsafe fn(*const u8, usize, *mut u8, &mut Copier<'_, 'z, D>) -> Result<(), PlaceError>,
}

/// One deep copy in progress.
///
/// Each unsafe method requires what [`CopyFrom::copy_from`] requires, and fails as that does.
pub struct Copier<'a, 'z, D: Discipline> {
    scope: &'a Scope<'z, D>,
    descent: Descent<Task<'z, D>>,
    /// Present if the copy follows `Ref`s.
    imported: Option<&'a mut Imported>,
    /// The shared objects that the mirrored values of this copy have made so far.
    pub(crate) mirrored: Option<alloc::boxed::Box<dyn core::any::Any>>,
}

#[expect(clippy::missing_safety_doc, reason = "stated once, on the type")]
impl<'a, 'z, D: Discipline> Copier<'a, 'z, D> {
    #[inline(always)]
    pub(crate) fn new(scope: &'a Scope<'z, D>, imported: Option<&'a mut Imported>) -> Self {
        Copier { scope, descent: Descent::new(), imported, mirrored: None }
    }

    #[inline(always)]
    fn run<'s, T: Zoned<D> + CopyFrom<'z, S, D> + ?Sized, S: ?Sized>(
        source: &S,
        slot: Slot<'s, 'z, T, D>,
        imported: Option<&mut Imported>,
    ) -> Placed<'s> {
        let copier = Copier::new(slot.ordered_scope(), imported);
        // SAFETY: the source is borrowed throughout, and every block is filled before the slot counts as filled.
        unsafe {
            if const { <T as CopyFrom<'z, S, D>>::DEFERS } {
                let mut copier = copier;
                <T as CopyFrom<'z, S, D>>::copy_from(source, slot.spot(), &mut copier)?;
                if copier.descent.has_deferred() {
                    copier.finish()?;
                }
            } else {
                // It will own nothing, and with no destructor it needs no place in memory.
                <T as CopyFrom<'z, S, D>>::copy_from(source, slot.spot(), &mut ManuallyDrop::new(copier))?;
            }
            Ok(slot.assume_filled())
        }
    }

    /// Apart, and by value, so that a copy that cannot nest compiles to no copier at all.
    #[inline(never)]
    unsafe fn finish(mut self) -> Result<(), PlaceError> {
        while let Some(task) = self.descent.resume() {
            // SAFETY: each task's block is allocated and unfilled, and its source is borrowed until this call ends.
            unsafe { (task.run)(task.source, task.len, task.to, &mut self)? };
        }
        Ok(())
    }

    /// The zone that the copy goes to.
    #[inline(always)]
    pub fn scope(&self) -> &'a Scope<'z, D> {
        self.scope.leave_order();
        self.scope
    }

    /// The zone, for a copy that allocates just what its value holds, [in order](crate::raw::walks::order).
    #[inline(always)]
    pub(crate) fn ordered_scope(&self) -> &'a Scope<'z, D> {
        self.scope
    }

    /// Runs a task that fills a block of `T`s now, or later if the copy is already deep.
    #[inline(always)]
    unsafe fn descend<T: Zoned<D> + ?Sized>(&mut self, task: Task<'z, D>) -> Result<(), PlaceError> {
        if T::POINTERS && !self.descent.enter() {
            self.scope.leave_order();
            return self.descent.defer(task);
        }
        self.scope.go_down::<T>();
        // SAFETY: the task's block is allocated and unfilled, and its source stays borrowed.
        unsafe { (task.run)(task.source, task.len, task.to, self)? };
        self.scope.come_up::<T>();
        if T::POINTERS {
            self.descent.leave();
        }
        Ok(())
    }

    /// Copies elements to consecutive spots.
    #[inline(always)]
    pub unsafe fn copy_elements<T: CopyFrom<'z, S, D>, S>(
        &mut self,
        source: &[S],
        to: Spot,
    ) -> Result<(), PlaceError> {
        // SAFETY: the spot has room for as many elements as `source` has, and is unreachable, so they do not overlap.
        unsafe {
            if T::BITWISE {
                copy_varied(source.as_ptr().cast(), to.at, size_of_val(source));
                return Ok(());
            }
            for (index, element) in source.iter().enumerate() {
                T::copy_from(element, to.offset(index * size_of::<T>()), self)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn copy_list<T: Zoned<D> + CopyFrom<'z, S, D>, S>(
        &mut self,
        source: &[S],
        first: *mut u8,
    ) -> Result<(), PlaceError> {
        let mut done = 0;
        loop {
            let batch = done..source.len().min(done + const { batch_len::<T>() });
            done = batch.end;
            // SAFETY: the block has room for every element, and each is written before its padding is cleared. A copy
            // that has set work aside is no longer in order.
            unsafe {
                let element = |index: usize| first.add(index * size_of::<T>());
                self.copy_elements::<T, S>(&source[batch.clone()], Spot::at(element(batch.start)))?;
                if T::PADDED {
                    batch.for_each(|index| self.scope.clear_padding::<T>(element(index)));
                }
                if done == source.len() {
                    return Ok(());
                }
                core::hint::cold_path();
                self.scope.finished::<T>(first, done, source.len());
            }
        }
    }

    /// Copies elements into a new block, from `first` on.
    #[inline(always)]
    pub unsafe fn fill_list<T: Zoned<D> + CopyFrom<'z, S, D>, S>(
        &mut self,
        source: &[S],
        first: *mut u8,
    ) -> Result<(), PlaceError> {
        // SAFETY: the block has room for every element. The task gets the parts of `source` back, which stays borrowed.
        unsafe {
            if !T::POINTERS {
                return self.copy_list::<T, S>(source, first);
            }
            self.descend::<T>(Task {
                source: source.as_ptr().cast(),
                len: source.len(),
                to: first,
                run: |source, len, to, copier| {
                    copier.copy_list::<T, S>(core::slice::from_raw_parts(source.cast(), len), to)
                },
            })
        }
    }

    #[inline(always)]
    fn object_task<T: Zoned<D> + CopyFrom<'z, S, D> + ?Sized, S: Extent + ?Sized>(
        source: *const u8,
        to: *mut u8,
    ) -> Task<'z, D> {
        Task {
            source,
            len: 0,
            to,
            // SAFETY: whoever runs the task vouches for both objects.
            run: |source, _, to, copier| unsafe {
                <T as CopyFrom<'z, S, D>>::copy_from(&*S::value(source.cast_mut()), Spot::at(to), copier)?;
                copier.scope.clear_padding::<T>(to);
                Ok(())
            },
        }
    }

    /// Copies the object at `source` into a new one, which it returns.
    #[inline(always)]
    pub unsafe fn copy_object<T: Zoned<D> + CopyFrom<'z, S, D> + ?Sized, S: Extent + ?Sized>(
        &mut self,
        source: *const u8,
    ) -> Result<*mut u8, PlaceError> {
        // SAFETY: `source` is the object of an `S` that stays borrowed, and the new object has room for its tail.
        unsafe {
            let object = self
                .scope
                .alloc_object::<T>(<T as CopyFrom<'z, S, D>>::source_tail_len(&*S::value(source.cast_mut())))?
                .as_ptr();
            self.descend::<T>(Self::object_task::<T, S>(source, object))?;
            Ok(object)
        }
    }

    /// What a copy of a `Ref` to the shared object at `source` must point at: when importing, the object's one
    /// copy; otherwise the object itself, which must belong to this zone.
    pub unsafe fn copy_shared<T, S, E>(&mut self, source: NonNull<u8>) -> Result<NonNull<u8>, PlaceError>
    where
        T: Zoned<D> + CopyFrom<'z, S, D> + ?Sized,
        S: Extent + 'static + ?Sized,
        E: Region,
        D: Region,
    {
        let Some(imported) = &mut self.imported else {
            if TypeId::of::<(*const T, D)>() != TypeId::of::<(*const S, E)>() {
                return Err(PlaceError::ForeignRef);
            }
            // SAFETY: the object is a shared `T` of this discipline.
            return unsafe { self.scope.handle_at::<T>(source) }.map(|_| source);
        };
        let key = (source.addr().get(), TypeId::of::<T>());
        if let Some(&copy) = imported.get(&key) {
            return Ok(copy);
        }
        imported.try_reserve(1).map_err(|_| PlaceError::OutOfMemory)?;
        // SAFETY: the object is an `S`.
        let copy = self.scope.alloc_shared::<T>(<T as CopyFrom<'z, S, D>>::source_tail_len(unsafe {
            &*S::value(source.as_ptr())
        }))?;
        imported.insert(key, copy);
        self.descent.defer(Self::object_task::<T, S>(source.as_ptr(), copy.as_ptr()))?;
        Ok(copy)
    }
}

impl<'z, T: Zoned<D> + CopyFrom<'z, S, D> + ?Sized, S: ?Sized, D: Discipline> Place<'z, T, D> for &S {
    #[inline(always)]
    fn tail_len(&self) -> usize {
        <T as CopyFrom<'z, S, D>>::source_tail_len(self)
    }

    #[inline(always)]
    fn place<'s>(self, slot: Slot<'s, 'z, T, D>) -> Placed<'s> {
        Copier::run::<T, S>(self, slot, None)
    }
}

/// A [place](crate::Place) that copies a whole graph from any zone. Unlike `&value`, it also copies what each
/// [`Ref`](crate::Ref) points at, keeping sharing and cycles.
///
/// ```
/// use zonal::{Import, Ref, Zone};
///
/// let source = Zone::<[Ref<u32>; 2]>::build(|root| {
///     let number = root.scope().add(7);
///     root.put([number, number])
/// });
/// let copy = Zone::<[Ref<u32>; 2]>::new(Import(&*source));
/// assert!(Ref::ptr_eq(&copy[0], &copy[1]) && !Ref::ptr_eq(&copy[0], &source[0]));
/// ```
#[derive(Debug)]
pub struct Import<'a, S: ?Sized>(pub &'a S);

impl<'z, T: Zoned<D> + CopyFrom<'z, S, D> + ?Sized, S: ?Sized, D: Discipline> Place<'z, T, D>
    for Import<'_, S>
{
    fn tail_len(&self) -> usize {
        <T as CopyFrom<'z, S, D>>::source_tail_len(self.0)
    }

    fn place<'s>(self, slot: Slot<'s, 'z, T, D>) -> Placed<'s> {
        Copier::run::<T, S>(self.0, slot, Some(&mut Imported::new()))
    }
}

/// The address of a value, for a task that will make the reference again.
#[inline(always)]
pub(crate) fn address_of<S>(source: &S) -> *const u8 {
    ptr::from_ref(source).cast()
}
