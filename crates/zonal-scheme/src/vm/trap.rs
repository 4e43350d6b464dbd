//! What stops an instruction, and the error that the user sees if nothing catches it.

use zonal_slab::AllocError;
use zonal_slab::packed::Tag;

use super::Vm;
use super::stack::Overflow;
use super::word::{self, Model, UNDEFINED, Word, immediate};
use crate::ir::{Fault, Function, Program, SiteId};
use crate::{Error, ErrorKind, Frame, Value};

/// The most lines in a backtrace.
const BACKTRACE: usize = 8;

pub enum Trap<G: Model> {
    /// A fault and the offending value.
    Fault(Fault, Word<G>),
    /// A fault and its whole message.
    Told(Fault, String),
    /// The program raised this, and has no handler.
    Uncaught(Word<G>),
    Stop(ErrorKind),
}

impl<G: Model> From<Fault> for Trap<G> {
    fn from(fault: Fault) -> Trap<G> {
        Trap::Fault(fault, immediate(UNDEFINED))
    }
}

impl<G: Model> From<AllocError> for Trap<G> {
    fn from(error: AllocError) -> Trap<G> {
        if matches!(error, AllocError::Full { .. }) { Fault::HeapFull } else { Fault::HeapFragmented }.into()
    }
}

impl<G: Model> From<Overflow> for Trap<G> {
    fn from(_: Overflow) -> Trap<G> {
        Fault::StackFull.into()
    }
}

impl<G: Model> Vm<G> {
    fn calls<'a>(&'a self, program: &'a Program) -> impl Iterator<Item = (&'a Function, SiteId)> {
        self.waiting().filter_map(|note| Some((&program.functions[note.function.0], note.site?)))
    }

    /// The procedure to blame: a library procedure that was passed as a value, or else what the user called.
    fn culprit<'a>(&'a self, program: &'a Program) -> Option<&'a str> {
        let name = self.calls(program).take(1_000).find_map(|(function, site)| match function.in_library {
            true if !function.escapes || function.name.starts_with('%') || &*function.name == "lambda" => {
                None
            }
            true => Some(Some(&*function.name)),
            false => Some(program.sites[site.0].procedure.as_deref()),
        });
        name.flatten()
    }

    pub(super) fn fault_message(&self, program: &Program, fault: Fault) -> String {
        match self.culprit(program).filter(|_| !fault.is_exhaustion()) {
            Some(culprit) => format!("{culprit}: {}", program.message(fault)),
            None => program.message(fault).to_owned(),
        }
    }

    /// The error for a trap, at the place where the machine stands.
    pub(super) fn error(&self, program: &Program, trap: Trap<G>) -> Error {
        let (kind, message) = match trap {
            Trap::Fault(fault, value) if value == immediate(UNDEFINED) => {
                (ErrorKind::Fault(fault), self.fault_message(program, fault))
            }
            Trap::Fault(fault, value) => (
                ErrorKind::Fault(fault),
                format!("{}: {}", self.fault_message(program, fault), self.glimpse(value)),
            ),
            Trap::Told(fault, message) => (ErrorKind::Fault(fault), message),
            Trap::Uncaught(raised) => self.describe(raised),
            Trap::Stop(kind @ ErrorKind::Exit(status)) => {
                return Error::new(kind, format!("the program exited with status {status}"));
            }
            Trap::Stop(ErrorKind::StepLimit) => {
                (ErrorKind::StepLimit, "the program used up its steps".to_owned())
            }
            Trap::Stop(kind) => (kind, "interrupted".to_owned()),
        };
        Error::new(kind, message).traced(self.backtrace(program))
    }

    fn describe(&self, raised: Word<G>) -> (ErrorKind, String) {
        let field = |index| self.heap.element(raised, index);
        let Some((code, message, mut irritants)) = (self.type_name(raised).as_deref()
            == Some("error object"))
        .then(|| Some((field(1)?, field(2)?, field(3)?)))
        .flatten() else {
            return (ErrorKind::Raised, format!("uncaught exception: {}", self.glimpse(raised)));
        };
        let fault = Fault::ALL.get(code.address()).copied().filter(|_| code.tag == Tag::Integer);
        let mut text = if message.tag == Tag::String {
            word::text(&self.heap, message)
        } else {
            self.glimpse(message).to_string()
        };
        if fault.is_some() && irritants.tag == Tag::Pair {
            text.push(':');
        }
        for _ in 0..32 {
            if irritants.tag == Tag::Pair {
                match self.glimpse(self.heap.car(irritants)) {
                    // `(error 'who "message" ...)` is common, though not standard.
                    Value::String(words) if message.tag != Tag::String => text += &format!(" {words}"),
                    irritant => text += &format!(" {irritant}"),
                }
                irritants = self.heap.cdr(irritants);
            }
        }
        (fault.map_or(ErrorKind::Raised, ErrorKind::Fault), text)
    }

    fn backtrace(&self, program: &Program) -> Vec<Frame> {
        let mut runs = Vec::<(&Function, SiteId, usize)>::new();
        for (function, site) in self.calls(program).filter(|(function, _)| !function.in_library) {
            if let Some((_, _, times)) = runs.last_mut().filter(|(_, last, _)| *last == site) {
                *times += 1;
            } else if runs.len() == BACKTRACE {
                break;
            } else {
                runs.push((function, site, 1));
            }
        }
        let frame = |(function, site, times): (&Function, _, _)| Frame {
            procedure: function.name.to_string(),
            location: program.locate(site),
            times,
        };
        runs.into_iter().map(frame).collect()
    }
}
