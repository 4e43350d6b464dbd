//! The virtual machine, for `host` and `64k` alike.

mod channels;
mod code;
mod control;
mod convert;
mod eval;
mod fast;
mod generate;
mod input;
mod liveness;
mod load;
mod memory;
mod numbers;
mod primitives;
mod select;
mod stack;
mod trap;
mod unicode;
mod visits;
mod word;

use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use zonal_slab::packed::{Config, ConfigError, Geometry, Heap, Narrow, NoCollect, Wide};

use crate::front::Compiler;
use crate::ir::{Constant, Fault, FunctionId, GlobalId, Program};
use crate::value::Handle;
use crate::{Console, Error, ErrorKind, Machine, Options, Report, Value};
use channels::Channels;
use code::{Action, Code, Note, Op};
use control::Exhaustion;
use load::Object;
use memory::Watch;
use stack::Stack;
use word::{Model, NULL, Word, immediate};

/// A Rust function that Scheme can call.
pub type Foreigner = Box<dyn FnMut(&[Value]) -> Result<Value, String>>;

/// What a run is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// One whole program.
    Program,
    /// Source that keeps coming.
    Session,
    /// Finding whether a program fits, so it may not catch running out of memory.
    Trial,
}

/// A procedure to call.
pub enum Callee<'a> {
    Function(FunctionId),
    Global(GlobalId),
    Value(&'a Value),
}

/// A machine of either geometry.
pub trait Engine {
    /// Calls a procedure, and flushes what it wrote.
    fn call(
        &mut self,
        compiler: &mut Compiler,
        callee: Callee<'_>,
        arguments: &[Value],
        then: Then,
    ) -> Result<Value, Error>;
    fn define(&mut self, program: &Program, global: GlobalId, value: &Value) -> Result<(), Error>;
    /// Returns the function's index.
    fn register(&mut self, name: &str, function: Foreigner) -> usize;
    fn report(&mut self) -> Report;
}

/// What to do with a call's result.
#[derive(Clone, Copy)]
pub enum Then {
    Drop,
    Export,
    PassTo(FunctionId),
}

pub fn new(options: &Options, console: Console, purpose: Purpose) -> Result<Box<dyn Engine>, Error> {
    Ok(match options.machine {
        Machine::Host => Box::new(Vm::<Wide>::new(options, console, purpose)?),
        Machine::Small => Box::new(Vm::<Narrow>::new(options, console, purpose)?),
        Machine::Cpm => {
            return Err(Error::new(
                ErrorKind::Options,
                "cpm runs only whole programs, which zonal-cpm compiles",
            ));
        }
    })
}

/// The bytes in a page of a machine's heap.
pub fn page_size(machine: Machine) -> usize {
    if machine == Machine::Host { Wide::PAGE } else { Narrow::PAGE }
}

struct Vm<G: Model> {
    heap: Heap<G>,
    code: Code,
    stack: Stack,
    /// The newest segment of frames in the heap, or the empty list.
    saved: Word<G>,
    globals: Vec<Word<G>>,
    /// The objects whose addresses are in the code.
    pinned: Vec<Word<G>>,
    /// Those that only a session's latest top level needs.
    passing: Vec<Word<G>>,
    /// Values on their way into a call or an object.
    held: Vec<Word<G>>,
    /// The bitmap of `%visit!`, or the empty list while `visited` has the objects whose bits are set.
    scratch: Word<G>,
    visited: FxHashSet<Word<G>>,
    objects: FxHashMap<Object, Word<G>>,
    symbols: HashMap<Vec<u8>, Word<G>>,

    /// Rust's references into the heap.
    handles: Vec<Weak<Handle>>,
    identity: Rc<()>,
    foreigners: Vec<(String, Foreigner)>,
    channels: Channels<G>,
    arguments: Vec<String>,
    started: Instant,

    is_open: bool,
    /// Whether `64k` has floats and 32-bit integers.
    is_wide: bool,
    counts_steps: bool,
    step_limit: Option<u64>,
    /// The steps left beyond the inner loop's fuel.
    steps_left: Option<u64>,
    fuel: u64,
    interrupt: Option<Arc<AtomicBool>>,

    /// Whether the inner loop must leave all allocation to the notes.
    sees_every_allocation: bool,
    watch: Option<Watch>,
    catches_exhaustion: bool,
    exhaustion: Option<Exhaustion>,
    /// The first reserve is part of the stack's share. Later ones are these objects, a page each.
    reserve: Vec<Word<G>>,
    /// While there is no reserve, the last collection that found no room for one.
    reserve_spent_at: Option<u64>,
}

fn new_heap<G: Model>(options: &Options) -> Result<Heap<G>, Error> {
    let set_aside = G::STACK_BYTES + G::RESERVE_BYTES;
    let config = Config {
        size: options.heap.map(|bytes| bytes.saturating_add(set_aside)),
        classes: options.classes.clone(),
        pace: options.pace.unwrap_or(G::PACE),
        collect_every: options.collect_always.then_some(1),
        ..Config::default()
    };
    let heap = match options.heap {
        Some(bytes) if bytes < G::PAGE => Err(ConfigError::TooSmall { least: G::PAGE }),
        _ => Heap::new(config),
    };
    let out_of_memory =
        || Error::new(ErrorKind::Fault(Fault::HeapFull), "out of memory: there is no room for a heap");
    let mut heap = heap.map_err(|mut cause| {
        if options.heap.is_none() && matches!(cause, ConfigError::NoAddressSpace { .. }) {
            return out_of_memory();
        }
        if let ConfigError::TooLarge { most } = &mut cause {
            *most -= set_aside;
        }
        Error::new(ErrorKind::Options, cause.to_string())
    })?;
    heap.set_stack(set_aside, NoCollect).map_err(|_| out_of_memory())?;
    Ok(heap)
}

impl<G: Model> Vm<G> {
    fn new(options: &Options, console: Console, purpose: Purpose) -> Result<Vm<G>, Error> {
        let underflow = Note::new(Action::Underflow, FunctionId(0), None, 0);
        Ok(Vm {
            heap: new_heap(options)?,
            code: Code { ops: vec![Op::Slow], notes: vec![underflow], entries: Vec::new() },
            stack: Stack::new::<G>(),
            saved: immediate(NULL),
            globals: Vec::new(),
            pinned: Vec::new(),
            passing: Vec::new(),
            held: Vec::new(),
            scratch: immediate(NULL),
            visited: FxHashSet::default(),
            objects: FxHashMap::default(),
            symbols: HashMap::new(),
            handles: Vec::new(),
            identity: Rc::new(()),
            foreigners: Vec::new(),
            channels: Channels::new(console, options.access),
            arguments: options.arguments.clone(),
            started: Instant::now(),
            is_open: purpose == Purpose::Session,
            is_wide: false,
            counts_steps: options.steps.is_some() || options.interrupt.is_some(),
            step_limit: options.steps,
            steps_left: None,
            fuel: 0,
            interrupt: options.interrupt.clone(),
            sees_every_allocation: options.collect_always || options.find_peak,
            watch: options.find_peak.then(Watch::default),
            catches_exhaustion: purpose != Purpose::Trial,
            exhaustion: None,
            reserve: Vec::new(),
            reserve_spent_at: None,
        })
    }

    /// Copies values in, and holds them.
    fn receive(&mut self, program: &Program, values: &[Value]) -> Result<(), Error> {
        self.import_all(values).map_err(|trap| {
            self.held.clear();
            self.error(program, trap)
        })
    }

    fn run(
        &mut self,
        compiler: &mut Compiler,
        callee: Callee<'_>,
        arguments: &[Value],
        then: Then,
    ) -> Result<Value, Error> {
        let program = &compiler.program;
        let next = if let Then::PassTo(next) = then {
            Some(self.load(program, Constant::Procedure(next))?)
        } else {
            None
        };
        match callee {
            Callee::Value(value) => self.receive(program, std::slice::from_ref(value))?,
            Callee::Function(function) => {
                let procedure = self.load(program, Constant::Procedure(function))?;
                self.held.push(procedure);
            }
            Callee::Global(global) => {
                self.load_globals(program)?;
                self.held.push(self.globals[global.0]);
            }
        }
        self.receive(program, arguments)?;
        let result = self.execute(compiler)?;
        if let Some(next) = next {
            self.held.extend([next, result]);
            self.execute(compiler)?;
        }
        Ok(if let Then::Export = then { self.export(result) } else { Value::Unspecified })
    }

    fn load_globals(&mut self, program: &Program) -> Result<(), Error> {
        if self.globals.len() < program.globals.len() {
            self.load(program, Constant::Null)?;
        }
        Ok(())
    }
}

impl<G: Model> Engine for Vm<G> {
    fn call(
        &mut self,
        compiler: &mut Compiler,
        callee: Callee<'_>,
        arguments: &[Value],
        then: Then,
    ) -> Result<Value, Error> {
        let result = self.run(compiler, callee, arguments, then);
        self.passing.clear();
        let flushed = self.channels.flush_all().map_err(|trap| self.error(&compiler.program, trap));
        match (result, flushed) {
            // Output that was lost matters more than a wish to exit.
            (Err(error), Err(lost))
                if matches!((error.kind(), lost.kind()), (ErrorKind::Exit(_), ErrorKind::Fault(_))) =>
            {
                Err(lost)
            }
            (result, flushed) => result.and_then(|value| flushed.map(|()| value)),
        }
    }

    fn define(&mut self, program: &Program, global: GlobalId, value: &Value) -> Result<(), Error> {
        self.load_globals(program)?;
        self.receive(program, std::slice::from_ref(value))?;
        self.globals[global.0] = self.held.remove(0);
        Ok(())
    }

    fn register(&mut self, name: &str, function: Foreigner) -> usize {
        self.foreigners.push((name.to_owned(), function));
        self.foreigners.len() - 1
    }

    fn report(&mut self) -> Report {
        let end = self.look(immediate(NULL));
        Report {
            peak: self.watch.as_ref().and_then(|watch| watch.peak.clone()).unwrap_or_else(|| end.clone()),
            end,
        }
    }
}
