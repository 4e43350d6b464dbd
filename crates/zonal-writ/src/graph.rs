//! Guards a walk that treats a document as a tree, though shared nodes can make it a graph. The rules and limits are
//! zonal's. This module says what each value weighs.

use zonal::serde::{Entered, NotATree};

use crate::error::{Error, ErrorKind};
use crate::raw::{Kind, Value};

/// Guards one walk against cycles and against growth without bound.
#[derive(Default)]
pub(crate) struct Expansion(pub(crate) zonal::serde::Expansion);

#[cold]
pub(crate) fn not_a_tree(why: NotATree) -> Error {
    Error::new(ErrorKind::NotATree, why)
}

impl Expansion {
    /// Counts `value`. The caller then walks it, and passes the result to [`leave`](Self::leave).
    #[inline(always)]
    pub(crate) fn enter(&mut self, value: &Value) -> Result<Option<Entered>, Error> {
        // What lies in no shared node is never repeated, so it is not worth weighing.
        if !self.0.is_within_shared() && value.shared_id().is_none() {
            return self.0.count(1).map(|()| None).map_err(not_a_tree);
        }
        self.weigh(value).map_err(not_a_tree)
    }

    #[cold]
    #[inline(never)]
    fn weigh(&mut self, value: &Value) -> Result<Option<Entered>, NotATree> {
        let entered = value.shared_id().map(|id| self.0.enter(id)).transpose()?;
        let weight = 1 + match value.kind() {
            Kind::Str(text) | Kind::Decimal(text) => text.len() / 8,
            Kind::Bytes(bytes) => bytes.len() / 8,
            Kind::Array(array) => array.run.packed().map_or(0, |(_, bytes)| bytes.len() / 8),
            Kind::Map(map) if self.0.is_repeating() => map.keys().map(|key| key.len() / 8).sum(),
            _ => 0,
        } as u64;
        self.0.count(weight).map(|()| entered)
    }

    #[inline(always)]
    pub(crate) fn leave(&mut self, entered: Option<Entered>) {
        if let Some(entered) = entered {
            self.0.leave(entered);
        }
    }
}
