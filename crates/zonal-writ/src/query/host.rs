//! What a running filter can reach besides its input.

use jaq_core::data::HasLut;
use jaq_core::{DataT, Lut};

use super::fault::check_stack;
use super::patterns::Patterns;
use super::value::Val;

pub(super) trait Host {
    /// For `input` and `inputs`.
    fn next_input(&self) -> Option<Val>;

    /// For `debug`, `stderr` and `halt_error`.
    fn say(&self, message: &str);
}

/// Tells jaq the types of our values and of our [`Context`].
pub(super) struct Types;

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub(super) terms: &'a Lut<Types>,
    pub(super) patterns: &'a Patterns,
    pub(super) host: &'a dyn Host,
}

impl DataT for Types {
    type V<'a> = Val;
    type Data<'a> = Context<'a>;
}

impl<'a> HasLut<'a, Types> for Context<'a> {
    /// jaq asks for this at each step of the filter.
    fn lut(&self) -> &'a Lut<Types> {
        check_stack();
        self.terms
    }
}
