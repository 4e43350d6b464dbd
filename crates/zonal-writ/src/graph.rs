//! Guards a walk that treats a document as a tree, though shared nodes can make it a graph.

use hashbrown::HashMap;

use crate::error::{Error, ErrorKind};
use crate::raw::{Kind, Value};

/// A walk that repeats shared nodes may repeat this much, plus [`REPEATS_PER_FIRST`] for all that it sees first.
const FREE_REPEATS: u64 = 1 << 24;
const REPEATS_PER_FIRST: u64 = 1000;

/// Guards a walk that treats a graph as a tree, against cycles and against growth without bound.
#[derive(Default)]
pub(crate) struct Expansion {
    /// Each shared node met, and whether the walk is still within it.
    nodes: HashMap<usize, bool>,
    /// How many nodes the walk is within, and how many of those were met before.
    within: usize,
    repeating: usize,
    first: u64,
    repeated: u64,
}

/// What [`Expansion::leave`] needs to know of a shared node.
pub(crate) struct Entered {
    id: usize,
    again: bool,
}

impl Expansion {
    /// Counts `value`. The caller then walks it, and passes the result to [`leave`](Self::leave).
    #[inline(always)]
    pub(crate) fn enter(&mut self, value: &Value) -> Result<Option<Entered>, Error> {
        // What lies in no shared node is never repeated, so it is not worth weighing.
        if self.within == 0 && value.shared_id().is_none() {
            self.first += 1;
            return Ok(None);
        }
        self.weigh(value)
    }

    #[cold]
    #[inline(never)]
    fn weigh(&mut self, value: &Value) -> Result<Option<Entered>, Error> {
        let entered = value.shared_id().map(|id| self.enter_node(id)).transpose()?;
        let weight = 1 + match value.kind() {
            Kind::Str(text) | Kind::Decimal(text) => text.len() / 8,
            Kind::Bytes(bytes) => bytes.len() / 8,
            Kind::Array(array) => array.run.packed().map_or(0, |(_, bytes)| bytes.len() / 8),
            Kind::Map(map) if self.repeating != 0 => map.keys().map(|key| key.len() / 8).sum(),
            _ => 0,
        } as u64;
        *if self.repeating == 0 { &mut self.first } else { &mut self.repeated } += weight;
        if self.repeating != 0 && self.repeated > FREE_REPEATS + REPEATS_PER_FIRST * self.first {
            let message = "repeating its shared nodes would make it over 1,000 times as large";
            return Err(Error::new(ErrorKind::NotATree, message));
        }
        Ok(entered)
    }

    fn enter_node(&mut self, id: usize) -> Result<Entered, Error> {
        let within = self.nodes.insert(id, true);
        if within == Some(true) {
            return Err(Error::new(ErrorKind::NotATree, "it closes a cycle"));
        }
        self.within += 1;
        self.repeating += usize::from(within.is_some());
        Ok(Entered { id, again: within.is_some() })
    }

    #[inline(always)]
    pub(crate) fn leave(&mut self, entered: Option<Entered>) {
        if let Some(entered) = entered {
            self.leave_node(entered);
        }
    }

    #[cold]
    fn leave_node(&mut self, Entered { id, again }: Entered) {
        self.nodes.insert(id, false);
        self.within -= 1;
        self.repeating -= usize::from(again);
    }
}
