//! The intermediate form: what the front end makes of a program and the part of the library that it uses.
//!
//! Macros, derived forms, closure analysis and tree shaking are done. A back end has only [`Expr`] and
//! [`Primitive`] to implement, by these rules:
//!
//! - Operands are evaluated left to right, an operator before its arguments. Only `#f` is false.
//! - A call in tail position must not grow the stack.
//! - A *binding* is the heap cell that a closure points at. Bindings are explicit here: locals hold them and
//!   known calls pass them, so the collector must find them there, but no other object ever holds one.
//! - A failed check is a [`Fault`], and never returns.

mod fault;
mod primitive;
pub(crate) mod text;

use std::rc::Rc;

use crate::Source;
pub use fault::Fault;
pub use primitive::Primitive;
pub use text::EightBitPrinter;

/// No [`Expr`] is nested deeper than a small multiple of this.
pub const MAX_NESTING: usize = 10_000;
/// Enough for `MAX_NESTING` levels of any pass. Pages that are not touched cost only addresses.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 512 << 20 } else { 128 << 20 };

/// Runs a pass that recurses as deep as the source nests.
///
/// ```
/// assert_eq!(zonal_scheme::ir::with_deep_stack(|| 6 * 7), 42);
/// ```
pub fn with_deep_stack<T>(pass: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, pass)
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub usize);
    )*};
}

ids! {
    /// An index into [`Program::functions`].
    FunctionId,
    /// An index into [`Program::globals`].
    GlobalId,
    /// An index into [`Program::literals`].
    LiteralId,
    /// An index into [`Program::sites`].
    SiteId,
    /// An index into [`Program::sources`].
    SourceId,
    /// A variable of one function, bound in one place. The parameters come first, counted from 0.
    LocalId,
    /// A loop of one function.
    LoopId,
}

/// The machine that a program is compiled for. Each is also a `cond-expand` feature.
///
/// ```
/// use zonal_scheme::{Machine, Options, Scheme};
///
/// let mut scheme = Scheme::new(&Options { machine: Machine::Small, ..Options::default() })?;
/// assert!(scheme.eval("(* 200 200)").is_err()); // its integers have 16 bits
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Machine {
    /// `host`: integers of any size, fractions, floats, Unicode and a heap that grows.
    #[default]
    Host,
    /// `64k`: 16-bit integers and 8-bit characters, with heap and stack inside 64K.
    Small,
    /// `cpm`: the language of `64k` on a Z80, where continuations only escape.
    Cpm,
}

impl Machine {
    /// The machine's name in `cond-expand` and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Machine::Host => "host",
            Machine::Small => "64k",
            Machine::Cpm => "cpm",
        }
    }
}

/// A compiled program. [`compile`](crate::compile) has an example. Its tables hold only what
/// [`main`](Program::main) can reach.
#[derive(Debug)]
pub struct Program {
    /// Every function, lifted to the top level.
    pub functions: Vec<Function>,
    /// The top-level variables that were not folded into constants or known functions.
    pub globals: Vec<Global>,
    /// Quoted data.
    pub literals: Vec<Literal>,
    /// The places that expressions came from.
    pub sites: Vec<Site>,
    /// The text that sites point into.
    pub sources: Vec<Source>,
    /// The top-level forms, as a function of no arguments. When it returns, the program exits with 0.
    pub main: FunctionId,
    /// Present if the program can catch errors. The machine then answers a fault by calling this function with
    /// the fault's [code](Fault::code), its message as a string, and the offending value or
    /// [`Constant::Undefined`]. The call never returns. Without it, the machine reports the fault and stops.
    pub fault_handler: Option<FunctionId>,
    /// Whether it has floats and more than 16-bit integers, as on `host` it always does.
    pub is_wide: bool,
    /// For `cpm`, what is sure to fail if it runs.
    pub warnings: Vec<crate::Error>,
}

/// The code of a procedure.
#[derive(Debug)]
pub struct Function {
    /// The name that it was defined with, for messages. Any text; not unique.
    pub name: Rc<str>,
    /// The number of required parameters.
    pub required: usize,
    /// Whether one more parameter receives a fresh list of the other arguments.
    pub rest: bool,
    /// The number of locals, parameters included.
    pub locals: usize,
    /// The number of bindings in each of its closures.
    pub captures: usize,
    /// Whether it is used as a value. If not, only [`Expr::CallKnown`] reaches it.
    pub escapes: bool,
    /// Whether it belongs to the library rather than to the user.
    pub in_library: bool,
    /// What it evaluates.
    pub body: Expr,
}

/// A top-level variable.
#[derive(Debug)]
pub struct Global {
    /// Its name, for messages. Any text; not unique.
    pub name: Rc<str>,
    /// Its value before the program starts. Reading [`Constant::Undefined`] is [`Fault::Undefined`].
    pub initial: Constant,
}

/// A value known at compile time. It fits the machine: off `host` an integer is an `i16`, a character is a
/// `u8`, and other numbers are literals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// An exact integer.
    Integer(i64),
    /// An inexact number.
    Float(f64),
    /// A character's code.
    Character(u32),
    /// `#t` or `#f`.
    Boolean(bool),
    /// The empty list.
    Null,
    /// The result of a side effect.
    Unspecified,
    /// The end-of-file object.
    Eof,
    /// What a variable holds before its definition has run.
    Undefined,
    /// A function that captures nothing, as a procedure. It is the same object every time.
    Procedure(FunctionId),
    /// Quoted data. It is the same object every time.
    Literal(LiteralId),
}

/// One object of quoted data. Literals may point at each other in any order, and in cycles. A machine may
/// refuse to change one, with [`Fault::Immutable`].
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// The character codes of a symbol's name. No two literals are the same symbol.
    Symbol(Vec<u32>),
    /// Character codes, as [`Machine::encode`] gives them.
    String(Vec<u32>),
    /// A bytevector.
    Bytevector(Vec<u8>),
    /// A car and a cdr.
    Pair(Constant, Constant),
    /// A vector.
    Vector(Vec<Constant>),
    /// A number that does not fit a payload, or an object that was in an expression given to `eval`.
    Value(crate::Value),
}

/// An expression. Those that are run for their effect yield [`Constant::Unspecified`].
#[derive(Clone, Debug)]
pub enum Expr {
    /// A constant.
    Constant(Constant),
    /// What a local holds: a value or a binding.
    Local(LocalId),
    /// Stores into a local that no closure shares.
    SetLocal(LocalId, Box<Expr>),
    /// The binding at this index in the running closure: the binding itself, not its value.
    Captured(usize),
    /// A global's value, checked unless the global has an initial value.
    Global(GlobalId, SiteId),
    /// Defines or assigns a global, unchecked.
    SetGlobal(GlobalId, Box<Expr>),
    /// A test, a consequent and an alternative. `and`, `or` and `not` in a test arrive as nested `If`s with
    /// constant arms, so compile a test for its jumps rather than for its value.
    If(Box<[Expr; 3]>),
    /// Two or more expressions; the last gives the value.
    Sequence(Vec<Expr>),
    /// Binds each local in turn, then evaluates the body.
    Let(Vec<(LocalId, Expr)>, Box<Expr>),
    /// Like `Let`, and the body may start again through `Continue`. The loop need not be in tail position.
    Loop(LoopId, Vec<(LocalId, Expr)>, Box<Expr>),
    /// Evaluates all the operands, stores them in an enclosing loop's locals and starts its body again. It is
    /// always in tail position within that body, perhaps inside inner loops.
    Continue(LoopId, Vec<Expr>),
    /// Allocates a closure over one or more bindings, which the operands yield.
    Closure(FunctionId, Vec<Expr>, SiteId),
    /// Calls any value. May fault with [`Fault::NotProcedure`] or [`Fault::ArgumentCount`].
    Call(Box<Expr>, Vec<Expr>, SiteId),
    /// Calls a function that captures nothing, with exactly one operand for each parameter: a rest list is
    /// already built. Nothing needs checking. A function's call to itself in tail position is a loop.
    CallKnown(FunctionId, Vec<Expr>, SiteId),
    /// Applies a primitive to the right number of operands.
    Primitive(Primitive, Vec<Expr>, SiteId),
    /// Faults, with the offending value.
    Fail(Fault, Box<Expr>, SiteId),
}

impl Expr {
    /// The site of the first expression in it that has one.
    pub fn first_site(&self) -> Option<SiteId> {
        self.descendants().find_map(|expr| match expr {
            Expr::Global(_, site)
            | Expr::Closure(.., site)
            | Expr::Call(.., site)
            | Expr::CallKnown(.., site)
            | Expr::Primitive(.., site)
            | Expr::Fail(.., site) => Some(*site),
            _ => None,
        })
    }

    /// This expression and every one inside it, each before its parts, and those in order.
    pub fn descendants(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|expr| pending.extend(expr.parts().rev())))
    }

    fn parts(&self) -> impl DoubleEndedIterator<Item = &Expr> {
        let (bindings, one, many): (&[_], Option<&Expr>, &[Expr]) = match self {
            Expr::Constant(_) | Expr::Local(_) | Expr::Captured(_) | Expr::Global(..) => (&[], None, &[]),
            Expr::SetLocal(_, value) | Expr::SetGlobal(_, value) | Expr::Fail(_, value, _) => {
                (&[], Some(value), &[])
            }
            Expr::If(parts) => (&[], None, &parts[..]),
            Expr::Let(bindings, body) | Expr::Loop(_, bindings, body) => (bindings, Some(body), &[]),
            Expr::Call(operator, operands, _) => (&[], Some(operator), operands),
            Expr::Sequence(operands)
            | Expr::Continue(_, operands)
            | Expr::Closure(_, operands, _)
            | Expr::CallKnown(_, operands, _)
            | Expr::Primitive(_, operands, _) => (&[], None, operands),
        };
        bindings.iter().map(|(_, value)| value).chain(one).chain(many)
    }
}

/// The place that an expression came from.
#[derive(Clone, Debug)]
pub struct Site {
    /// The file.
    pub source: SourceId,
    /// The byte offset in its text.
    pub offset: usize,
    /// The procedure that the source calls here, if it has a name: `cadr` for the `Car` that it became.
    pub procedure: Option<Rc<str>>,
}

impl Program {
    /// What a fault says in this program, which may be how to avoid it.
    ///
    /// ```
    /// use zonal_scheme::{Machine, Source, compile, ir::Fault};
    ///
    /// let program = compile(&Source::new("sum.scm", "(+ 1 2)"), Machine::Cpm)?;
    /// assert_eq!(program.message(Fault::Overflow), "integer overflow (try --wide)");
    /// # Ok::<(), zonal_scheme::Error>(())
    /// ```
    pub fn message(&self, fault: Fault) -> &'static str {
        if fault == Fault::Overflow && !self.is_wide {
            "integer overflow (try --wide)"
        } else {
            fault.message()
        }
    }

    /// The file, line and column of a site.
    pub fn locate(&self, site: SiteId) -> crate::Location {
        let site = &self.sites[site.0];
        self.sources[site.source.0].locate(site.offset)
    }
}
