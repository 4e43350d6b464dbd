//! What both directions of a conversion keep: the depth, the shared objects, and why it failed.
//!
//! A conversion recurses, as a derive's code naturally does. Past [`RECURSION_LIMIT`] blocks it starts a *run*, which
//! converts all that lies below from the inside out, with a stack of its own. A *block* here is what a box, a collection
//! or an `Rc` holds. Take a chain `a -> b -> c`, where `a` is at the limit:
//!
//! | Step | The run's stack afterwards, top last | Converted |
//! |---|---|---|
//! | list `a` | convert `a`, list `b` | |
//! | list `b`, then `c` | convert `a`, convert `b`, convert `c` | |
//! | convert `c` | convert `a`, convert `b` | `c` |
//! | convert `b`, which meets `c` at the limit and takes it | convert `a` | `b` |
//!
//! So each value is converted once, by its usual code, and no value is ever half made.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::cell::{Cell, RefCell, RefMut};
use core::fmt::Display;
use core::mem;

use hashbrown::{HashMap, HashSet};

use super::raw::Converted;
use crate::raw::RECURSION_LIMIT;
use crate::{Error, ErrorKind, PlaceError};

/// How many runs can be open at once. A run cannot list what an adapter will make, so that starts another.
const MOST_RUNS: u32 = 96;

/// The most steps of a path that a message shows from each end.
const SHOWN: usize = 20;

/// The sign that a conversion has failed. It has no size, so that success costs nothing: the walk has the reason.
pub struct Refused(());

/// The outcome of making an ordinary value.
pub type Restored<T> = Result<T, Refused>;

impl From<Refused> for PlaceError {
    #[inline(always)]
    fn from(_: Refused) -> PlaceError {
        PlaceError::NoMirror
    }
}

/// A shared object: its address, and the type that it is converted by.
pub(super) type Object = (usize, TypeId);

#[derive(Default)]
pub(super) struct Walk {
    depth: Cell<u32>,
    /// Absent until a conversion shares, goes deep or fails.
    tables: RefCell<Option<Box<Tables>>>,
}

#[derive(Default)]
pub(super) struct Tables {
    /// What each shared object has become, or `None` while it is being converted.
    shared: HashMap<Object, Option<Box<dyn Any>>>,
    /// The blocks that the innermost run has converted, until their owners take them.
    pub(super) converted: Converted,
    runs: u32,
    refusal: Option<String>,
    /// The path of the refused value, from the inside out.
    path: Vec<String>,
}

type List<'a, C> = Box<dyn FnOnce(&mut Blocks<'a, C>) + 'a>;

enum Step<'a, C> {
    List(Option<Object>, List<'a, C>),
    Convert(C),
}

/// The stack of a run. A `C` converts one block.
pub struct Blocks<'a, C>(Vec<Step<'a, C>>);

impl<'a, C> Blocks<'a, C> {
    /// Adds a block, to be converted after those that `list` adds.
    pub(super) fn add(&mut self, object: Option<Object>, list: List<'a, C>, convert: C) {
        self.0.extend([Step::Convert(convert), Step::List(object, list)]);
    }
}

impl Walk {
    pub(super) fn tables(&self) -> RefMut<'_, Tables> {
        RefMut::map(self.tables.borrow_mut(), |tables| &mut **tables.get_or_insert_default())
    }

    /// A walk that goes on with the shared objects of an earlier one.
    #[inline(always)]
    pub(super) fn resume(tables: Option<Box<Tables>>) -> Walk {
        Walk { depth: Cell::new(0), tables: RefCell::new(tables) }
    }

    #[inline(always)]
    pub(super) fn into_tables(self) -> Option<Box<Tables>> {
        self.tables.into_inner()
    }

    /// Goes one block down, if the limit allows. A caller that gets `true` calls [`leave`](Self::leave).
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn enter(&self) -> bool {
        let allowed = self.depth.get() < RECURSION_LIMIT;
        self.depth.set(self.depth.get() + u32::from(allowed));
        allowed
    }

    #[inline(always)]
    pub(super) fn leave(&self) {
        self.depth.set(self.depth.get() - 1);
    }

    /// Converts the block that `first` adds, and before it all that it holds. The result has that one block.
    pub(super) fn run<'a, C, E: From<Refused>>(
        &self,
        first: &dyn Fn(&mut Blocks<'a, C>),
        convert: &dyn Fn(C) -> Result<(), E>,
    ) -> Result<Converted, E> {
        if self.tables().runs == MOST_RUNS {
            let limit = RECURSION_LIMIT + MOST_RUNS;
            return Err(self
                .refuse(&format_args!("it nests over {limit} levels deep through adapters"))
                .into());
        }
        self.tables().runs += 1;
        let outer = mem::take(&mut self.tables().converted);
        let (mut blocks, mut listed, mut outcome) = (Blocks(Vec::new()), HashSet::new(), Ok(()));
        first(&mut blocks);
        // Each conversion can enter its own block, and meets all others at the limit.
        self.leave();
        while outcome.is_ok()
            && let Some(step) = blocks.0.pop()
        {
            match step {
                Step::List(Some(object), _)
                    if self.tables().shared.contains_key(&object) || !listed.insert(object) => {}
                Step::List(_, list) => list(&mut blocks),
                Step::Convert(block) => outcome = convert(block),
            }
        }
        self.enter();
        self.tables().runs -= 1;
        let converted = mem::replace(&mut self.tables().converted, outer);
        if outcome.is_err() && !blocks.0.is_empty() {
            self.add_step(&"...");
        }
        outcome.map(|()| converted)
    }

    /// What a shared object has become, as `read` sees that. If this is its first meeting, the caller converts it and
    /// calls [`finish_shared`](Self::finish_shared).
    pub(super) fn meet_shared<K: Any, R>(
        &self,
        object: Object,
        read: impl FnOnce(&K) -> R,
    ) -> Result<Option<R>, Refused> {
        let known = match self.tables().shared.entry(object) {
            hashbrown::hash_map::Entry::Occupied(entry) => {
                entry.get().as_deref().and_then(<dyn Any>::downcast_ref).map(read)
            }
            hashbrown::hash_map::Entry::Vacant(entry) => {
                entry.insert(None);
                return Ok(None);
            }
        };
        known.map(Some).ok_or_else(|| {
            self.refuse(
                &"it is a shared object that holds itself, and `Rc` and `Arc` cannot be built in a cycle: skip the field that leads back",
            )
        })
    }

    pub(super) fn finish_shared(&self, object: Object, converted: Box<dyn Any>) {
        self.tables().shared.insert(object, Some(converted));
    }

    /// Fails the conversion at the value at hand.
    #[cold]
    pub(super) fn refuse(&self, why: &dyn Display) -> Refused {
        let why = why.to_string();
        let mut tables = self.tables();
        (tables.refusal, tables.path) = (Some(why), Vec::new());
        Refused(())
    }

    /// Notes that the failure lies within this field, element or entry. It takes the step by value, so that the caller
    /// need not keep it in memory.
    #[cold]
    #[inline(never)]
    pub(super) fn failed_within(&self, step: impl Display) {
        self.add_step(&step);
    }

    fn add_step(&self, step: &dyn Display) {
        // Without a refusal the zone has run out of memory, and there may be none for a path.
        if self.tables.borrow().as_ref().is_some_and(|tables| tables.refusal.is_some()) {
            let step = step.to_string();
            self.tables().path.extend((!step.is_empty()).then_some(step));
        }
    }

    /// The refusal, if there was one, with its path as a JSON Pointer.
    #[cold]
    pub(super) fn into_error(self, kind: ErrorKind, verb: &str) -> Option<Error> {
        let Tables { refusal, mut path, .. } = *self.into_tables()?;
        let why = refusal?;
        if path.len() > 2 * SHOWN {
            path.splice(SHOWN..path.len() - SHOWN, ["...".into()]);
        }
        let at = if path.is_empty() { "" } else { " at " };
        let path: String = path.iter().rev().flat_map(|step| ["/", step]).collect();
        Some(Error::new(kind, format_args!("the value{at}{path} cannot be {verb}: {why}")))
    }
}
