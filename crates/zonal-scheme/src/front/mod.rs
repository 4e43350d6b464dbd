//! The front end: source to the [intermediate form](crate::ir).
//!
//! Text is read into syntax and expanded into a tree; the linker expands the library definitions that the tree
//! reaches; closure analysis and lowering then write the program's tables.

mod ast;
mod body;
mod budget;
mod closures;
mod eval;
mod expand;
mod hoist;
mod imports;
mod library;
mod link;
mod literal;
mod lower;
mod quasiquote;
mod reader;
mod rules;
mod scope;
mod syntax;
mod top_level;
mod warnings;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Constant, FunctionId, GlobalId, MAX_NESTING, Program, with_deep_stack};
use crate::{Access, Error, ErrorKind, Location, Machine, Options, Source};
pub(crate) use ast::Lowered;
use ast::{Ast, Lambda, Top, TopId, Variable};
use budget::Budget;
use imports::Library;
pub(crate) use reader::{CHARACTER_NAMES, is_plain_symbol};
use scope::{Meaning, Scope, ScopeId};
use syntax::{Name, Names, Place, Syntax};

/// Compiles a whole program, with the part of the library that it uses.
///
/// ```
/// use zonal_scheme::{Machine, Source, compile};
///
/// let program = compile(&Source::new("hello.scm", "(display \"Hello\")"), Machine::Cpm)?;
/// assert!(program.functions.len() < 5 && program.fault_handler.is_none());
/// # Ok::<(), zonal_scheme::Error>(())
/// ```
///
/// # Errors
///
/// If the source has a syntax error, or uses a feature that the machine lacks.
pub fn compile(source: &Source, machine: Machine) -> Result<Program, Error> {
    compile_with(source, &Options { machine, ..Options::default() })
}

/// Like [`compile`], but takes the `machine`, `wide` and `access` settings from `options`.
///
/// ```
/// use zonal_scheme::{Machine, Options, Source, compile_with};
///
/// let options = Options { machine: Machine::Cpm, wide: true, ..Options::default() };
/// assert!(compile_with(&Source::new("square.scm", "(square (read))"), &options)?.is_wide);
/// # Ok::<(), zonal_scheme::Error>(())
/// ```
///
/// # Errors
///
/// As for [`compile`].
pub fn compile_with(source: &Source, options: &Options) -> Result<Program, Error> {
    Ok(Compiler::whole(source, options)?.program)
}

/// How many lists are open after a source that starts inside `open` of them.
pub(crate) fn skim(source: &Source, open: usize) -> Result<usize, Error> {
    with_deep_stack(|| reader::skim(source, open))
}

pub(crate) fn check(source: &Source) -> Result<(), Error> {
    with_deep_stack(|| reader::read(source, 0, false, &mut Names::default()).map(drop))
}

/// What a program needs that would slow down others, and that is known only once it has been linked. A whole
/// program starts with none of it, and is compiled again if it turns out to need some.
#[derive(Clone, Copy, Default, PartialEq)]
struct Dialect {
    /// More source may follow, and redefine the user's variables.
    is_open: bool,
    /// A continuation may return twice into the definition of a local variable.
    reenters: bool,
    /// A small machine has floats and 32-bit integers.
    is_wide: bool,
}

/// The front end's state. Its program only ever grows.
pub(crate) struct Compiler {
    pub program: Program,
    may_include: bool,
    machine: Machine,
    dialect: Dialect,
    /// What the source has been found to need.
    needed: Dialect,
    /// Whether a local variable of the user's is defined by something that could capture a continuation.
    has_computed_definition: bool,

    names: Names,
    scopes: Vec<Scope>,
    variables: Vec<Variable>,
    tops: Vec<Top>,
    lambdas: usize,
    /// How many of the program's sources are the standard library's.
    library_sources: usize,
    libraries: Vec<Library>,
    /// The top levels that `eval` knows by number.
    environments: Vec<ScopeId>,
    /// Top-level forms that wait for an `eval` or a `load` above them to run.
    deferred: Vec<(Vec<Syntax>, ScopeId)>,
    exported: FxHashSet<Name>,
    has_imports: bool,
    /// The user's names that the current source has bound, with what they meant before.
    rebound: Vec<(ScopeId, Name, Option<Meaning>)>,

    budget: Budget,
    depth: usize,
    lambda_depth: usize,
    includes: usize,
    /// For each included source, the one that included it.
    includers: FxHashMap<u32, u32>,
    last_macro: Option<Name>,

    flags: FxHashSet<Name>,
    symbols: FxHashMap<Name, Constant>,
    unlowered: Vec<(FunctionId, Rc<Ast>)>,
    refusal: Option<Error>,
}

impl Compiler {
    /// Compiles a program whose source is all here.
    pub fn whole(source: &Source, options: &Options) -> Result<Compiler, Error> {
        let mut dialect = Dialect { is_wide: options.wide, ..Dialect::default() };
        loop {
            let mut compiler = Compiler::new(options, dialect);
            let result = compiler.compile(source);
            if compiler.needed == dialect {
                return result.map(|()| compiler);
            }
            dialect = compiler.needed;
        }
    }

    /// A compiler for source that keeps coming.
    pub fn open(options: &Options) -> Compiler {
        Compiler::new(options, Dialect { is_open: true, reenters: true, is_wide: options.wide })
    }

    fn new(options: &Options, dialect: Dialect) -> Compiler {
        let (functions, globals, literals, sites, sources) = Default::default();
        let mut compiler = Compiler {
            program: Program {
                functions,
                globals,
                literals,
                sites,
                sources,
                main: FunctionId(0),
                fault_handler: None,
                is_wide: dialect.is_wide || options.machine == Machine::Host,
                warnings: Vec::new(),
            },
            may_include: options.access != Access::None,
            machine: options.machine,
            dialect,
            needed: dialect,
            has_computed_definition: false,
            names: Names::default(),
            scopes: vec![Scope::default(), Scope::default()],
            variables: Vec::new(),
            tops: Vec::new(),
            lambdas: 0,
            library_sources: 0,
            libraries: Vec::new(),
            environments: vec![ScopeId::USER],
            deferred: Vec::new(),
            exported: FxHashSet::default(),
            has_imports: false,
            rebound: Vec::new(),
            budget: Budget::default(),
            depth: 0,
            lambda_depth: 0,
            includes: 0,
            includers: FxHashMap::default(),
            last_macro: None,
            flags: FxHashSet::default(),
            symbols: FxHashMap::default(),
            unlowered: Vec::new(),
            refusal: None,
        };
        compiler.budget.renew();
        compiler.load_library().expect("the library is well formed");
        compiler
    }

    /// Adds a source to the program, and makes its forms the program's `main`.
    pub fn compile(&mut self, source: &Source) -> Result<(), Error> {
        self.program.main = self.compile_source(source, 0)?;
        Ok(())
    }

    pub fn is_open(&self) -> bool {
        self.dialect.is_open
    }

    /// Makes a function of top-level forms. On failure, names and libraries are as they were.
    fn compile_forms(
        &mut self,
        scope: ScopeId,
        place: Place,
        forms: impl FnOnce(&mut Self) -> Result<Vec<Syntax>, Error>,
    ) -> Result<FunctionId, Error> {
        let libraries = self.libraries.len();
        (self.includes, self.last_macro) = (0, None);
        self.budget.renew();
        self.rebound.clear();
        with_deep_stack(|| {
            let forms = forms(self)?;
            let forms = self.top_level(forms, scope, true)?;
            if self.machine == Machine::Cpm {
                self.program.warnings = self.warnings(&forms);
            }
            let body = Ast::sequence(self.hoist(forms, place));
            self.link(&body)?;
            let [continuations, eval, wide] =
                ["continuations", "eval", "wide"].map(|flag| self.names.intern(flag));
            self.needed.is_wide |= self.flags.contains(&wide);
            self.needed.is_open |= self.is_used(eval);
            self.needed.reenters |= self.needed.is_open;
            self.needed.reenters |=
                self.has_computed_definition && self.machine != Machine::Cpm && self.is_used(continuations);
            let handlers = self.names.intern("handlers");
            if self.is_used(handlers) {
                self.program.fault_handler = Some(self.library_function("%fault")?);
            }
            let (name, parameters) = (Some(self.names.intern("the top level")), Vec::new());
            let main = Lambda {
                id: 0,
                name,
                place,
                parameters,
                rest: false,
                in_library: false,
                is_wrapper: false,
                body,
            };
            let function = self.lower(&main);
            self.refusal.take().map_or(Ok(function), Err)
        })
        .inspect_err(|_| {
            self.undo_bindings();
            self.libraries.truncate(libraries);
        })
    }

    /// Links a procedure that the machine itself calls.
    pub fn library_function(&mut self, name: &str) -> Result<FunctionId, Error> {
        let name = self.names.intern(name);
        match self.lookup(name, ScopeId::LIBRARY) {
            Some(Meaning::Top(top)) if let Lowered::Function(function) = self.link_top(top)? => Ok(function),
            _ => unreachable!("the library defines the procedures that the machine calls"),
        }
    }

    /// The top-level variable that a name means to the user, if it has been defined.
    pub fn variable(&mut self, name: &str) -> Result<Option<Lowered>, Error> {
        let name = self.names.intern(name);
        match self.lookup(name, ScopeId::USER) {
            Some(Meaning::Top(top)) if self.tops[top.0].is_defined => self.link_top(top).map(Some),
            _ => Ok(None),
        }
    }

    /// Declares a variable of an open program, for the machine to store into.
    pub fn define(&mut self, name: &str) -> GlobalId {
        let name = self.names.intern(name);
        let top = self.declare_top(name, ScopeId::USER);
        self.note_definition(top);
        let Lowered::Global(global) = self.lower_top(top) else {
            unreachable!("an open program folds no variable")
        };
        global
    }

    fn link_top(&mut self, top: TopId) -> Result<Lowered, Error> {
        if let Some(lowered) = self.tops[top.0].lowered {
            return Ok(lowered);
        }
        self.budget.top_up();
        with_deep_stack(|| {
            self.link(&Ast::Top(top, Place { source: 0, offset: 0, procedure: None }))?;
            let lowered = self.lower_top(top);
            self.lower_reached();
            Ok(lowered)
        })
    }

    fn read(&mut self, source: Source, fold_case: bool) -> Result<Vec<Syntax>, Error> {
        let (forms, has_labels) =
            reader::read(&source, self.program.sources.len() as u32, fold_case, &mut self.names)?;
        if has_labels {
            self.flags.insert(self.names.intern("cycles"));
        }
        self.budget.add_text(source.text().len());
        self.program.sources.push(source);
        Ok(forms)
    }

    pub fn locate(&self, place: Place) -> Location {
        self.program.sources[place.source as usize].locate(place.offset as usize)
    }

    fn error(&self, place: Place, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Syntax, message).located(self.locate(place))
    }

    fn malformed(&self, form: &Syntax, expected: &str) -> Error {
        self.error(form.place, format!("expected {expected}, found {}", self.names.show(form)))
    }

    fn runaway(&self, place: Place) -> Error {
        let suspect =
            self.last_macro.map(|name| format!(": does the macro `{}` ever stop?", self.names.text(name)));
        self.error(
            place,
            format!("this form is too large or too deep to expand{}", suspect.unwrap_or_default()),
        )
    }

    fn spend(&self, work: usize, place: Place) -> Result<(), Error> {
        self.budget.count(work);
        if self.budget.left() == 0 { Err(self.runaway(place)) } else { Ok(()) }
    }

    /// Builds a tree that will stand this many levels deeper.
    fn nested<T>(
        &mut self,
        levels: usize,
        place: Place,
        build: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.depth += levels;
        let built = if self.depth > MAX_NESTING { Err(self.runaway(place)) } else { build(self) };
        self.depth -= levels;
        built
    }
}
