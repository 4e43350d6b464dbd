//! Brings functions into the machine, with the functions, globals and literals that they need.
//!
//! Objects never move, so code holds a literal's address, and the literal is pinned for as long as the code can run.

use std::collections::hash_map;

use rustc_hash::FxHashMap;
use zonal_slab::packed::{Subtype, Tag};

use super::Vm;
use super::code::{Entry, REST, UNDERFLOW};
use super::generate::generate;
use super::trap::Trap;
use super::word::{self, BYTEVECTOR, Model, Word, immediate};
use crate::ir::{Constant, Fault, FunctionId, Literal, LiteralId, Program, SiteId, with_deep_stack};
use crate::{Error, ErrorKind};

/// The constants that are objects, so that each is made once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Object {
    Procedure(FunctionId),
    Literal(LiteralId),
}

pub struct Loader<'a, G: Model> {
    pub vm: &'a mut Vm<G>,
    pub program: &'a Program,
    pending: Vec<FunctionId>,
    compiled: Vec<FunctionId>,
    /// Instructions that jump to a function.
    links: Vec<(usize, FunctionId)>,
    made: Vec<Object>,
    /// Whether the literals being made belong to code that will run only once.
    is_passing: bool,
    failure: Option<Error>,
}

impl<G: Model> Vm<G> {
    /// Makes a constant's value, compiling whatever code it leads to. On failure the machine is as it was.
    pub(super) fn load(&mut self, program: &Program, constant: Constant) -> Result<Word<G>, Error> {
        self.is_wide = program.is_wide;
        let before = (self.code.ops.len(), self.pinned.len(), self.globals.len());
        self.code.entries.resize(program.functions.len(), Entry { pc: UNDERFLOW, arity: 0 });
        let (pending, compiled, links, made) = Default::default();
        let mut loader =
            Loader { vm: self, program, pending, compiled, links, made, is_passing: false, failure: None };
        let value = with_deep_stack(|| loader.load(constant));
        let Loader { failure: Some(failure), compiled, made, .. } = loader else { return Ok(value) };
        compiled.iter().for_each(|function| self.code.entries[function.0].pc = UNDERFLOW);
        made.iter().for_each(|object| _ = self.objects.remove(object));
        self.code.ops.truncate(before.0);
        self.code.notes.truncate(before.0);
        self.pinned.truncate(before.1);
        self.globals.truncate(before.2);
        Err(failure)
    }
}

impl<G: Model> Loader<'_, G> {
    fn load(&mut self, constant: Constant) -> Word<G> {
        let program = self.program;
        for global in &program.globals[self.vm.globals.len()..] {
            let initial = self.constant(global.initial);
            self.vm.globals.push(initial);
        }
        // The top level is entered once and never seen as a value, so its closure need not outlive that.
        self.is_passing = self.vm.is_open && constant == Constant::Procedure(program.main);
        let value = self.constant(constant);
        program.fault_handler.into_iter().for_each(|handler| self.need(handler));
        while let Some(id) = self.pending.pop() {
            if self.vm.code.entries[id.0].pc == UNDERFLOW {
                self.compile(id);
            }
        }
        let code = &mut self.vm.code;
        for &(jump, function) in &self.links {
            *code.ops[jump].target_mut().expect("it is a jump") = code.entries[function.0].pc;
        }
        if code.ops.len().max(program.functions.len()) > G::CODE {
            self.refuse(None, format!("the program is too large for machine {}", G::MACHINE.name()));
        }
        value
    }

    fn compile(&mut self, id: FunctionId) {
        let function = &self.program.functions[id.0];
        self.is_passing = self.vm.is_open && id == self.program.main;
        let (pc, slots) = generate(self, id, function);
        if slots > G::FRAME_SLOTS {
            let (name, most) = (&function.name, G::FRAME_SLOTS);
            let message =
                format!("{name} holds {slots} variables and operands at once, and the most is {most}");
            self.refuse(function.body.first_site(), message);
        }
        self.vm.code.entries[id.0] =
            Entry { pc, arity: function.required as u32 + if function.rest { REST } else { 0 } };
        self.compiled.push(id);
    }

    fn refuse(&mut self, site: Option<SiteId>, message: String) {
        self.failure.get_or_insert(match site {
            Some(site) => Error::at(self.program, site, message),
            None => Error::new(ErrorKind::Syntax, message),
        });
    }

    pub fn need(&mut self, function: FunctionId) {
        self.pending.push(function);
    }

    /// Points the jump at this instruction to a function, once that is compiled.
    pub fn link(&mut self, jump: usize, function: FunctionId) {
        self.need(function);
        self.links.push((jump, function));
    }

    pub fn constant(&mut self, constant: Constant) -> Word<G> {
        let object = match constant {
            Constant::Procedure(function) => Object::Procedure(function),
            Constant::Literal(literal) => Object::Literal(literal),
            _ => return plain(constant),
        };
        if let Some(&value) = self.vm.objects.get(&object) {
            return value;
        }
        let made = if self.failure.is_some() { Err(Fault::HeapFull.into()) } else { self.make(object) };
        self.vm.held.clear();
        let Ok(value) = made else {
            let message = "out of memory: the program's constants do not fit in the heap";
            self.failure.get_or_insert(Error::new(ErrorKind::Fault(Fault::HeapFull), message));
            return immediate(word::UNSPECIFIED);
        };
        if self.is_passing
            && (value.tag != Tag::Closure || constant == Constant::Procedure(self.program.main))
        {
            self.vm.passing.push(value);
        } else {
            self.vm.pinned.push(value);
            self.vm.objects.insert(object, value);
            self.made.push(object);
        }
        value
    }

    fn make(&mut self, object: Object) -> Result<Word<G>, Trap<G>> {
        match object {
            Object::Procedure(function) => {
                self.need(function);
                let (heap, roots) = self.vm.heap_and_roots();
                Ok(heap.closure(function.0, 0, roots)?)
            }
            Object::Literal(literal) => self.literal(literal),
        }
    }

    /// Makes every object of a datum, and then points them at each other.
    fn literal(&mut self, root: LiteralId) -> Result<Word<G>, Trap<G>> {
        let (literals, mut made, mut pending) = (&self.program.literals, FxHashMap::default(), vec![root]);
        while let Some(id) = pending.pop() {
            if let hash_map::Entry::Vacant(entry) = made.entry(id) {
                let object = self.vm.shell(&literals[id.0])?;
                self.vm.held.push(object);
                entry.insert(object);
                pending.extend(fields(&literals[id.0]).filter_map(|field| match field {
                    Constant::Literal(inner) => Some(inner),
                    _ => None,
                }));
            }
        }
        for (id, &object) in &made {
            for (index, field) in fields(&literals[id.0]).enumerate() {
                let value = if let Constant::Literal(inner) = field { made[&inner] } else { plain(field) };
                match (object.tag, index) {
                    (Tag::Pair, 0) => self.vm.heap.set_car(object, value),
                    (Tag::Pair, _) => self.vm.heap.set_cdr(object, value),
                    _ => self.vm.heap.set_element(object, index, value).expect("the vector has room"),
                }
            }
        }
        Ok(made[&root])
    }
}

impl<G: Model> Vm<G> {
    /// A literal's object, with no pointers in it yet.
    fn shell(&mut self, literal: &Literal) -> Result<Word<G>, Trap<G>> {
        let blank = immediate(word::UNSPECIFIED);
        match literal {
            Literal::Symbol(codes) => self.intern(word::pack::<G>(codes)),
            Literal::String(codes) => self.raw(Subtype::STRING, &word::pack::<G>(codes)),
            Literal::Bytevector(bytes) => self.raw(BYTEVECTOR, bytes),
            Literal::Value(value) => self.import(value).map(|()| self.held.pop().expect("it is held")),
            Literal::Pair(..) => self.cons(blank, blank),
            Literal::Vector(items) => self.vector(items.len(), blank),
        }
    }
}

fn fields(literal: &Literal) -> impl Iterator<Item = Constant> {
    let (pair, items) = match literal {
        Literal::Pair(car, cdr) => (Some([*car, *cdr]), &[][..]),
        Literal::Vector(items) => (None, &items[..]),
        _ => (None, &[][..]),
    };
    pair.into_iter().flatten().chain(items.iter().copied())
}

/// A constant that is no object.
fn plain<G: Model>(constant: Constant) -> Word<G> {
    match constant {
        Constant::Integer(value) => word::integer(value),
        Constant::Float(value) => word::float(value),
        Constant::Character(code) => word::character(code),
        Constant::Boolean(value) => word::boolean(value),
        Constant::Null => immediate(word::NULL),
        Constant::Unspecified => immediate(word::UNSPECIFIED),
        Constant::Eof => immediate(word::EOF),
        Constant::Undefined => immediate(word::UNDEFINED),
        Constant::Procedure(_) | Constant::Literal(_) => unreachable!("objects are made by the loader"),
    }
}
