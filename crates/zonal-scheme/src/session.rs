//! A Scheme that lives on between evaluations.

use crate::front::{Compiler, Lowered};
use crate::ir::Fault;
use crate::vm::{self, Callee, Engine, Purpose, Then};
use crate::{Console, Error, ErrorKind, Options, Report, Source, Value};

/// A Scheme interpreter to embed in a Rust program. Definitions last from one evaluation to the next, and it stays
/// usable after any error.
///
/// ```
/// use zonal_scheme::{Options, Scheme, Value};
///
/// let mut scheme = Scheme::new(&Options::default())?;
/// scheme.eval("(define (cube x) (* x x x))")?;
/// assert_eq!(scheme.call("cube", &[3.into()])?, Value::Integer(27));
/// # Ok::<(), zonal_scheme::Error>(())
/// ```
pub struct Scheme {
    compiler: Compiler,
    engine: Box<dyn Engine>,
    /// Whether the last run may have left handlers, parameters or `dynamic-wind`s in force.
    needs_reset: bool,
}

impl Scheme {
    /// Makes an interpreter that uses the process's own console.
    ///
    /// # Errors
    ///
    /// If the options contradict each other, or the heap cannot be made.
    pub fn new(options: &Options) -> Result<Scheme, Error> {
        Scheme::with_console(options, Console::default())
    }

    /// Makes an interpreter that uses the given console.
    ///
    /// [`Console`] has an example.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn with_console(options: &Options, console: Console) -> Result<Scheme, Error> {
        let engine = vm::new(options, console, Purpose::Session)?;
        let mut scheme = Scheme { compiler: Compiler::open(options), engine, needs_reset: true };
        // This loads what recovery from an error needs, while there is surely room for it.
        scheme.eval("")?;
        Ok(scheme)
    }

    /// Evaluates forms, and returns the value of the last.
    ///
    /// ```
    /// use zonal_scheme::{Options, Scheme, Value};
    ///
    /// let mut scheme = Scheme::new(&Options::default())?;
    /// assert_eq!(scheme.eval("(define side 12) (* side side)")?, Value::Integer(144));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the text does not compile, raises an error that it does not catch, exits, or passes a limit. The Scheme can
    /// be used again afterwards.
    pub fn eval(&mut self, text: &str) -> Result<Value, Error> {
        self.load(&Source::new("eval", text))
    }

    /// Evaluates a source, and returns the value of its last form.
    ///
    /// ```
    /// use zonal_scheme::{Options, Scheme, Source};
    ///
    /// let mut scheme = Scheme::new(&Options::default())?;
    /// let error = scheme.load(&Source::new("rules.scm", "(vector-ref (vector) 0)")).unwrap_err();
    /// assert_eq!(error.location().unwrap().file, "rules.scm");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`eval`](Self::eval).
    pub fn load(&mut self, source: &Source) -> Result<Value, Error> {
        self.compiler.compile(source)?;
        self.run(Callee::Function(self.compiler.program.main), &[], Then::Export)
    }

    /// Evaluates a source as a REPL does, writing the values of its last form to the console.
    ///
    /// ```
    /// use zonal_scheme::{Console, Options, Scheme, Source};
    ///
    /// let (console, output) = Console::captured("");
    /// Scheme::with_console(&Options::default(), console)?.interact(&Source::new("typed", "(list 1 2)"))?;
    /// assert_eq!(output.text(), "(1 2)\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`eval`](Self::eval).
    pub fn interact(&mut self, source: &Source) -> Result<(), Error> {
        let print = self.compiler.library_function("%print-results")?;
        self.compiler.compile(source)?;
        self.run(Callee::Function(self.compiler.program.main), &[], Then::PassTo(print)).map(drop)
    }

    /// Calls the procedure in a top-level variable.
    ///
    /// [`Scheme`] has an example.
    ///
    /// # Errors
    ///
    /// If there is no such procedure, and as for [`eval`](Self::eval).
    pub fn call(&mut self, name: &str, arguments: &[Value]) -> Result<Value, Error> {
        let callee = match self.compiler.variable(name)? {
            Some(Lowered::Function(function)) => Callee::Function(function),
            Some(Lowered::Global(global)) => Callee::Global(global),
            _ => {
                let fault = Fault::Undefined;
                return Err(Error::new(ErrorKind::Fault(fault), format!("{}: {name}", fault.message())));
            }
        };
        self.run(callee, arguments, Then::Export)
    }

    /// Calls a procedure that an earlier evaluation returned.
    ///
    /// ```
    /// use zonal_scheme::{Options, Scheme, Value};
    ///
    /// let mut scheme = Scheme::new(&Options::default())?;
    /// let double = scheme.eval("(lambda (number) (* 2 number))")?;
    /// assert_eq!(scheme.apply(&double, &[21.into()])?, Value::Integer(42));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the value is not a procedure of this Scheme, and as for [`eval`](Self::eval).
    pub fn apply(&mut self, procedure: &Value, arguments: &[Value]) -> Result<Value, Error> {
        self.run(Callee::Value(procedure), arguments, Then::Export)
    }

    /// Defines a top-level variable.
    ///
    /// ```
    /// use zonal_scheme::{Options, Scheme, Value};
    ///
    /// let mut scheme = Scheme::new(&Options::default())?;
    /// scheme.define("limit", 10)?;
    /// assert_eq!(scheme.eval("(< 3 limit)")?, Value::Boolean(true));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the heap has no room for the value, or it is an [`Object`](crate::Object) of another Scheme.
    pub fn define(&mut self, name: &str, value: impl Into<Value>) -> Result<(), Error> {
        let global = self.compiler.define(name);
        self.engine.define(&self.compiler.program, global, &value.into())
    }

    /// Defines a procedure that calls a Rust function. An `Err` is raised as an error that Scheme can catch.
    ///
    /// ```
    /// use zonal_scheme::{Options, Scheme, Value};
    ///
    /// let mut scheme = Scheme::new(&Options::default())?;
    /// scheme.register("count", |arguments| Ok(Value::Integer(arguments.len() as i64)))?;
    /// assert_eq!(scheme.eval("(count 'a 'b)")?, Value::Integer(2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`define`](Self::define).
    pub fn register(
        &mut self,
        name: &str,
        function: impl FnMut(&[Value]) -> Result<Value, String> + 'static,
    ) -> Result<(), Error> {
        let index = Value::Integer(self.engine.register(name, Box::new(function)) as i64);
        let make = self.compiler.library_function("%foreign-procedure")?;
        let procedure = self.run(Callee::Function(make), &[index], Then::Export)?;
        self.define(name, procedure)
    }

    /// Where the heap's space goes now, and at the peak if [`Options::find_peak`] is set.
    ///
    /// ```
    /// use zonal_scheme::{Options, Scheme};
    ///
    /// let mut scheme = Scheme::new(&Options::default())?;
    /// scheme.eval("(define text (make-string 100000))")?;
    /// assert!(scheme.report().end.used.live >= 100_000);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn report(&mut self) -> Report {
        self.engine.report()
    }

    fn run(&mut self, callee: Callee<'_>, arguments: &[Value], then: Then) -> Result<Value, Error> {
        if self.needs_reset {
            let reset = self.compiler.library_function("%reset")?;
            self.engine.call(&mut self.compiler, Callee::Function(reset), &[], Then::Drop)?;
        }
        let result = self.engine.call(&mut self.compiler, callee, arguments, then);
        self.needs_reset = result.is_err();
        result
    }
}
