//! From the text of a filter to what jaq runs, or to an error that shows the fault in its place.

use std::fmt::Display;

use jaq_core::compile::Undefined;
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Filter};

use super::builtins;
use super::host::Types;
use crate::error::{Error, ErrorKind};

/// The longest filter. jaq's parser and compiler recurse, at worst once for each byte.
const LONGEST: usize = 256 << 10;
const STACK_FOR_A_BYTE: usize = if cfg!(debug_assertions) { 16 << 10 } else { 4 << 10 };

/// `variables` are names with their `$`, in the order in which a run will give their values.
pub(super) fn compile(text: &str, variables: &[String]) -> Result<Filter<Types>, Error> {
    if text.len() > LONGEST {
        return Err(Error::new(
            ErrorKind::Filter,
            format_args!("the filter is longer than {} KiB", LONGEST >> 10),
        ));
    }
    let stack = (1 << 20) + text.len() * STACK_FOR_A_BYTE;
    stacker::maybe_grow(stack, stack, || {
        let (arena, (definitions, natives)) = (Arena::default(), builtins::all());
        let modules = Loader::new(definitions).load(&arena, File { code: text, path: () });
        let modules = modules.map_err(|faults| syntax_error(text, &faults[0].1))?;
        let compiler =
            Compiler::default().with_funs(natives).with_global_vars(variables.iter().map(String::as_str));
        compiler.compile(modules).map_err(|faults| match &faults[0].1[0] {
            (name, Undefined::Filter(arity)) => {
                fault(text, name, format_args!("{name}/{arity} is not defined"))
            }
            (name, what) => fault(text, name, format_args!("the {} {name} is not defined", what.as_str())),
        })
    })
}

fn syntax_error(text: &str, error: &load::Error<&str>) -> Error {
    let (expected, found) = match error {
        load::Error::Io(modules) => return fault(text, modules[0].0, "a filter cannot import modules"),
        load::Error::Lex(faults) => (faults[0].0.as_str(), faults[0].1),
        load::Error::Parse(faults) => (faults[0].0.as_str(), faults[0].1),
    };
    match (expected, found) {
        (_, "") => {
            fault(text, &text[text.len()..], format_args!("the filter ends where it needs: {expected}"))
        }
        ("nothing" | "token", _) => fault(text, found, "this cannot stand here"),
        _ => fault(text, found, format_args!("expected: {expected}")),
    }
}

/// jaq names a place by a slice of the text.
fn fault(text: &str, place: &str, message: impl Display) -> Error {
    let offset = place.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
    Error::new(ErrorKind::Filter, message).at(text, offset.min(text.len()))
}
