//! `eval` and `load`: compiling while the program runs.
//!
//! Each primitive here only makes a procedure of no arguments, which the library then calls. So evaluated code runs
//! on the same stack, with the same handlers and continuations, and in tail position.

use std::path::{Path, PathBuf};

use super::Vm;
use super::primitives::string;
use super::trap::Trap;
use super::word::{self, Model, Word};
use crate::front::Compiler;
use crate::ir::{Constant, Fault, MAX_NESTING, Primitive, Program, SiteId, with_deep_stack};
use crate::{Error, ErrorKind, Source, Value};

/// Compiling takes about as long as this many steps.
const STEPS_TO_COMPILE: u64 = 1_000;

/// An error in what was compiled, as one that the program can catch.
fn refusal<G: Model>(error: &Error, caller: &crate::Location) -> Trap<G> {
    let fault = match error.kind() {
        ErrorKind::Fault(fault) => fault,
        ErrorKind::Unreadable => Fault::CannotRead,
        ErrorKind::Incomplete => Fault::BadDatum,
        _ => Fault::BadSyntax,
    };
    Trap::Told(
        fault,
        match error.location().filter(|location| *location != caller) {
            Some(location) => format!("{location}: {}", error.message()),
            None => error.message().to_owned(),
        },
    )
}

impl<G: Model> Vm<G> {
    pub(super) fn compile(
        &mut self,
        compiler: &mut Compiler,
        primitive: Primitive,
        subject: Word<G>,
        environment: Word<G>,
    ) -> Result<Word<G>, Trap<G>> {
        self.take_steps(STEPS_TO_COMPILE)?;
        let (site, environment) = (self.users_site(&compiler.program), environment.address());
        let place = compiler.place_of(site);
        let function = match primitive {
            Primitive::CompileRest => compiler.compile_rest(subject.address()),
            Primitive::CompileFile => {
                let name = word::text(&self.heap, string(subject)?);
                let path = self.find_source(&name, &compiler.locate(place).file).display().to_string();
                let reader = self.channels.source_reader(&path)?;
                Source::from_reader(&path, reader)
                    .and_then(|source| compiler.compile_source(&source, environment))
            }
            _ => with_deep_stack(|| match self.export_to_depth(subject, MAX_NESTING) {
                Value::Object(_) if subject.tag == zonal_slab::packed::Tag::Pair => {
                    Err(Error::new(ErrorKind::Syntax, "eval: the expression is cyclic, or nested too deep"))
                }
                expression => compiler.compile_value(&expression, environment, place),
            }),
        };
        let procedure =
            function.and_then(|function| self.load(&compiler.program, Constant::Procedure(function)));
        procedure.map_err(|error| refusal(&error, &compiler.locate(place)))
    }

    /// The innermost of the user's calls.
    fn users_site(&self, program: &Program) -> Option<SiteId> {
        self.waiting()
            .filter(|note| !program.functions[note.function.0].in_library)
            .find_map(|note| note.site)
    }

    /// A file to load is found as any other is, or else beside the source that loads it.
    fn find_source(&self, name: &str, loader: &str) -> PathBuf {
        let beside = Path::new(loader).with_file_name("").join(name);
        if !self.channels.exists(name) && self.channels.exists(&beside.display().to_string()) {
            beside
        } else {
            name.into()
        }
    }
}
