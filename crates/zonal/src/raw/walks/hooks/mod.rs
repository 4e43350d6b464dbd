//! Runs the hooks of a valid zone so that none is handed a value whose own hook has yet to pass.
//!
//! The walk is depth first, through `Ref`s and nested zones, and a value's hook runs when all that it reaches is done.
//! In a cycle that cannot be. So a hook whose value leads back to a shared object that is still *open* waits until the
//! whole cycle has been walked, which is Tarjan's search for strongly connected components. The waiting hooks then run
//! from the innermost values outward.
//!
//! # Example
//!
//! Two shared nodes `a` and `b` each have a `next` that points at the other, and then a `span`. Nodes and spans have
//! hooks.
//!
//! | Step | Hook | Because |
//! |---|---|---|
//! | open `a`, follow `next`, open `b`, meet `a` again | | |
//! | leave `b.span` | runs | it reaches nothing open |
//! | leave `b` | waits | it reaches `a`, and so `a.span`, which has not passed |
//! | leave `a.span` | runs | it reaches nothing open |
//! | leave `a` | waits, and then both nodes' hooks run | nothing in the cycle leads further back than `a` |

mod call;
mod facts;
#[cfg(feature = "serde")]
pub(crate) mod inline;

use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;
use core::{mem, ptr};

pub(super) use call::HookCall;
pub(crate) use facts::HookFacts;

use super::shared_type::shared_type;
use crate::format::{Checksum, Parts};
use crate::raw::{
    Discipline, Export, Hook, Image, List, Region, Root, Visitor, Zoned, concerns, described, follow,
    pointer, shared_offset, try_push,
};
use crate::{Error, ErrorKind, PlaceError};

/// Which hooks to run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hooks {
    /// To open an image.
    All,
    /// Those of the library's own types, which no safe code can break: to open an image for repair.
    BuiltIn,
    /// All others: before a zone is written.
    Users,
}

/// Runs hooks on all that the root and the exports reach. For [`Hooks::Users`] it walks only the types that lead to
/// one, so without any it returns at once.
///
/// # Safety
///
/// `root` is that of a valid zone of `T` with these exports, in any order of blocks, and nothing changes it meanwhile.
#[inline]
pub(crate) unsafe fn run_hooks<T: Root<Discipline: Region>>(
    root: *mut u8,
    exports: &[Export],
    hooks: Hooks,
) -> Result<(), Error> {
    let facts = &described::<T>().hooks;
    if hooks == Hooks::Users && !facts.has_users() {
        return Ok(());
    }
    let mut pass = HookPass::new(hooks, facts);
    // SAFETY: the steps are those of the zone that the caller vouches for.
    pass.push_zone::<T>(root, exports).and_then(|()| unsafe { pass.run() })
}

type Passed = Result<(), Error>;

/// Walks the inline parts of a value, which adds a step for each pointer and hook.
pub(super) type Expand = unsafe fn(*mut u8, &mut HookPass) -> Passed;

enum Step {
    /// Values in a row, of which the first is next.
    Values {
        first: *mut u8,
        count: usize,
        stride: usize,
        expand: Expand,
    },
    Shared {
        object: *mut u8,
        expand: Expand,
    },
    /// All that the object at this position among the open ones reaches has been walked.
    LeaveShared {
        position: usize,
        first_waiting: usize,
    },
    Child {
        image: *const [u8],
        push: fn(&mut HookPass, &[u8]) -> Passed,
    },
    /// A value with a hook begins, and ends with the matching `LeaveHooked`.
    EnterHooked,
    LeaveHooked(HookCall),
}

/// What the steps since the last open value began have found.
#[derive(Clone, Copy)]
struct Reach {
    /// The first open object that they lead to, by position, or [`CLOSED`].
    earliest: usize,
    /// How deep the values with waiting hooks nest in them, without going through a `Ref`.
    height: usize,
}

const CLOSED: usize = usize::MAX;
const NOTHING: Reach = Reach { earliest: CLOSED, height: 0 };

pub(super) struct HookPass {
    hooks: Hooks,
    facts: &'static HookFacts,
    /// What is left to do, the next last.
    steps: Vec<Step>,
    /// The steps of the value being expanded, in order, each with the address of the part that it is for.
    found: Vec<(usize, Step)>,
    reach: Reach,
    /// The reach of each value that was open when another began.
    outer: Vec<Reach>,
    /// The position in `open` of each shared object met so far, by its address, or [`CLOSED`].
    positions: hashbrown::HashMap<usize, usize>,
    open: Vec<usize>,
    /// Each with its height and its turn.
    waiting: Vec<((usize, usize), HookCall)>,
    /// Nested zones that could not be read where they lie.
    copies: Vec<Image>,
}

impl HookPass {
    fn new(hooks: Hooks, facts: &'static HookFacts) -> HookPass {
        HookPass {
            hooks,
            facts,
            steps: Vec::new(),
            found: Vec::new(),
            reach: NOTHING,
            outer: Vec::new(),
            positions: hashbrown::HashMap::new(),
            open: Vec::new(),
            waiting: Vec::new(),
            copies: Vec::new(),
        }
    }

    fn push(&mut self, step: Step) -> Passed {
        Ok(try_push(&mut self.steps, step)?)
    }

    fn push_zone<T: Root<Discipline: Region>>(&mut self, root: *mut u8, exports: &[Export]) -> Passed {
        for export in exports {
            let ty = shared_type::<T>(export.ty).expect("an export has a shared type");
            if !self.skips(ty.id) {
                self.push(Step::Shared { object: export.object(root), expand: ty.hooks })?;
            }
        }
        self.push(Step::Values { first: root, count: 1, stride: 0, expand: T::walk })
    }

    fn push_child<C: Root<Discipline: Region>>(&mut self, image: &[u8]) -> Passed {
        // The bytes may lie in a live zone of the child's region, which would take a `Ref` that a hook sees for its own.
        let is_copied = self.copies.last().is_some_and(|copy| copy.as_ptr_range().contains(&image.as_ptr()));
        let mut image = ptr::from_ref(image);
        if C::Discipline::NUMBERS_OBJECTS && !is_copied {
            // SAFETY: the pointer was just made from a reference.
            try_push(&mut self.copies, Image::copy_of(unsafe { &*image })?)?;
            image = &raw const *self.copies[self.copies.len() - 1];
        }
        // SAFETY: the image lies in the zone or in a copy, and both outlast the pass.
        let parts = Parts::of(unsafe { &*image }, Checksum::Skip)?;
        self.push_zone::<C>(pointer(parts.body.as_ptr().expose_provenance()), parts.exports())
    }

    /// # Safety
    ///
    /// Each step is for a valid value of its type.
    unsafe fn run(&mut self) -> Passed {
        while let Some(step) = self.steps.pop() {
            // SAFETY: the steps that a valid value gives are for valid values too.
            unsafe {
                match step {
                    Step::Values { first, count, stride, expand } => {
                        if count > 1 {
                            self.push(Step::Values {
                                first: first.add(stride),
                                count: count - 1,
                                stride,
                                expand,
                            })?;
                        }
                        self.expand(first, expand)?;
                    }
                    Step::Shared { object, expand } => self.meet_shared(object, expand)?,
                    Step::LeaveShared { position, first_waiting } => {
                        self.leave_shared(position, first_waiting)?
                    }
                    Step::Child { image, push } => push(self, &*image)?,
                    Step::EnterHooked => self.enter()?,
                    Step::LeaveHooked(call) => self.leave_hooked(call)?,
                }
            }
        }
        Ok(())
    }

    unsafe fn expand(&mut self, value: *mut u8, expand: Expand) -> Passed {
        // SAFETY: the caller has both from one step.
        unsafe { expand(value, self)? };
        self.steps.try_reserve(self.found.len()).map_err(PlaceError::from)?;
        self.steps.extend(self.found.drain(..).rev().map(|(_, step)| step));
        Ok(())
    }

    fn enter(&mut self) -> Passed {
        Ok(try_push(&mut self.outer, mem::replace(&mut self.reach, NOTHING))?)
    }

    /// Returns the reach of the value that ends.
    fn leave(&mut self) -> Reach {
        mem::replace(&mut self.reach, self.outer.pop().expect("each value that ends has begun"))
    }

    unsafe fn meet_shared(&mut self, object: *mut u8, expand: Expand) -> Passed {
        if let Some(&position) = self.positions.get(&object.addr()) {
            self.reach.earliest = self.reach.earliest.min(position);
            return Ok(());
        }
        let position = self.open.len();
        self.positions.try_reserve(1).map_err(|_| PlaceError::OutOfMemory)?;
        self.positions.insert(object.addr(), position);
        try_push(&mut self.open, object.addr())?;
        self.enter()?;
        self.push(Step::LeaveShared { position, first_waiting: self.waiting.len() })?;
        // SAFETY: the caller has both from one step.
        unsafe { self.expand(object, expand) }
    }

    unsafe fn leave_shared(&mut self, position: usize, first_waiting: usize) -> Passed {
        let inner = self.leave();
        if inner.earliest < position {
            self.reach.earliest = self.reach.earliest.min(inner.earliest);
            return Ok(());
        }
        for object in self.open.drain(position..) {
            self.positions.entry(object).insert(CLOSED);
        }
        self.waiting[first_waiting..].sort_unstable_by_key(|waiting| waiting.0);
        // SAFETY: each call is for a value of the zone, which is valid.
        self.waiting[first_waiting..].iter().try_for_each(|(_, call)| unsafe { self.call(call) })?;
        self.waiting.truncate(first_waiting);
        Ok(())
    }

    unsafe fn leave_hooked(&mut self, call: HookCall) -> Passed {
        let inner = self.leave();
        if inner.earliest == CLOSED {
            // SAFETY: the call is for a value of the zone, which is valid.
            return unsafe { self.call(&call) };
        }
        self.reach.earliest = self.reach.earliest.min(inner.earliest);
        self.reach.height = self.reach.height.max(inner.height + 1);
        let turn = self.waiting.len();
        Ok(try_push(&mut self.waiting, ((inner.height, turn), call))?)
    }

    unsafe fn call(&self, call: &HookCall) -> Passed {
        // SAFETY: the caller vouches for the value.
        unsafe { call.run() }.map_err(|what: String| match self.hooks {
            Hooks::Users => {
                Error::new(ErrorKind::Invalid, format_args!("the zone would not open again: it has {what}"))
            }
            _ => Error::new(ErrorKind::Malformed, format_args!("the image is malformed: it has {what}")),
        })
    }

    /// Whether values of this type need no walk.
    fn skips(&self, ty: TypeId) -> bool {
        self.hooks == Hooks::Users && self.facts.is_barren(ty)
    }

    /// Adds the step for the word at `slot`, which leads to values of the type `ty`.
    fn find(&mut self, slot: *mut u8, ty: TypeId, step: Step) -> Passed {
        if self.skips(ty) { Ok(()) } else { Ok(try_push(&mut self.found, (slot.addr(), step))?) }
    }

    /// Puts the hook of a value that was just walked around the steps of its parts.
    unsafe fn find_hook(&mut self, ty: TypeId, call: HookCall) -> Passed {
        if self.hooks != Hooks::All && self.facts.is_users(ty) != (self.hooks == Hooks::Users) {
            return Ok(());
        }
        // A walk goes by address and reports a hook after the value's parts, so theirs are the last steps.
        let start = call.at.addr();
        let parts = self.found.iter().rev().take_while(|(part, _)| *part >= start).count();
        if parts == 0 {
            // SAFETY: the caller has just walked this valid value.
            return unsafe { self.call(&call) };
        }
        self.found.try_reserve(2).map_err(PlaceError::from)?;
        self.found.insert(self.found.len() - parts, (start, Step::EnterHooked));
        self.found.push((start, Step::LeaveHooked(call)));
        Ok(())
    }
}

impl<D: Discipline> Visitor<D> for HookPass {
    type Stop = Error;
    /// Only a visitor that validates is told of hooks.
    const VALIDATES: bool = true;

    unsafe fn text(&mut self, _: *mut u8, _: u64) -> Passed {
        Ok(())
    }

    unsafe fn list<T: Zoned<D>>(&mut self, slot: *mut u8, tag: u64) -> Passed {
        // SAFETY: the slot is a valid `Vec<T>`'s.
        match unsafe { follow::<D>(slot, tag).map(|block| List::<T>::in_block(block)) } {
            Some(list) if list.count() != 0 && concerns::<T, D, Self>() => {
                let (first, count, stride) = (list.element(0), list.count(), size_of::<T>());
                self.find(slot, TypeId::of::<T>(), Step::Values { first, count, stride, expand: T::walk })
            }
            _ => Ok(()),
        }
    }

    unsafe fn boxed<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Passed {
        // SAFETY: the slot is a valid `Box<T>`'s, which always points.
        let first = unsafe { follow::<D>(slot, tag).unwrap_unchecked() };
        self.find(slot, TypeId::of::<T>(), Step::Values { first, count: 1, stride: 0, expand: T::walk })
    }

    unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Passed
    where
        D: Region,
    {
        // SAFETY: the slot is a valid `Ref<T>`'s, which always points.
        let object = unsafe { follow::<D>(slot, tag).unwrap_unchecked().add(shared_offset::<D>()) };
        self.find(slot, TypeId::of::<T>(), Step::Shared { object, expand: T::walk })
    }

    unsafe fn nested<C: Root<Discipline: Region>>(&mut self, slot: *mut u8) -> Passed {
        // SAFETY: the word of a nested zone is that of a vector of bytes.
        let image = ptr::from_ref(unsafe { &*slot.cast::<crate::raw::Vec<u8, D>>() }.as_slice());
        self.find(slot, TypeId::of::<C>(), Step::Child { image, push: HookPass::push_child::<C> })
    }

    unsafe fn hook<T: Zoned<D> + ?Sized>(&mut self, at: *mut u8, hook: Hook<T>) -> Passed {
        // SAFETY: a valid `T` lies there.
        unsafe { self.find_hook(TypeId::of::<T>(), HookCall::new(at, hook)) }
    }
}
