//! A compiled filter, and running it.

use std::cell::RefCell;
use std::fmt;

use jaq_core::{Ctx, Exn, Filter, Vars};

use super::builtins::environment;
use super::compile::compile;
use super::fault::{guarded, raise};
use super::host::{Context, Host, Types};
use super::patterns::Patterns;
use super::value::Val;
use crate::document::Document;
use crate::error::{Error, ErrorKind};
use crate::raw::Value;
use crate::reader::{Part, Reader};

/// A filter in jq's language. It needs the feature `query`, and
/// [the manual](crate::manual::query#differences-from-jq) lists how it differs from jq.
///
/// A filter is a program: it can loop for ever, use up memory and read the environment's variables, so run only those
/// that you trust. In a program that is built with `panic = "abort"`, a damaged image, a cycle and endless recursion
/// are a panic, where otherwise they are an error.
///
/// ```
/// use zonal_writ::{Query, writ};
///
/// let doc = writ!({ users: [{ name: "Ada", born: 1815 }, { name: "Alan", born: 1912 }] });
/// let names = Query::new(".users[] | select(.born < 1900) | .name")?.run(&doc)?;
/// assert_eq!(names, ["Ada"]);
/// # Ok::<(), zonal_writ::Error>(())
/// ```
pub struct Query {
    text: String,
    filter: Filter<Types>,
    variables: Vec<Document>,
}

/// What a filter runs on. If it is a [`Part`] of a file, only what the filter looks at is read. A [`Document`] or a
/// [`Value`] is first copied into an image, so to run many filters on a large one, give them a part of a
/// [`Reader`].
///
/// ```
/// use zonal_writ::{Input, Query, writ};
///
/// let both: Input = [&writ!(1), &writ!(2)].into_iter().map(Input::from).collect();
/// assert_eq!(Query::new("add")?.run(both)?, [3]);
/// # Ok::<(), zonal_writ::Error>(())
/// ```
pub struct Input(Result<Val, Error>);

/// What [`Query::stream`] runs its filter on. That call has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// Each input that the filter has not taken itself, by `input` or `inputs`.
    EachInput,
    /// Null, once, as `jq -n` does.
    Null,
}

/// What a running filter gives. [`Query::stream`] has an example.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly every event is the large one")]
pub enum Event<'a> {
    /// A result.
    Output(Document),
    /// An error that the filter did not catch. It has no more results for this input.
    Failed(Error),
    /// Text for standard error, from `debug`, `stderr` or `halt_error`.
    Message(&'a str),
    /// The filter has ended the run with this exit status, by `halt` or `halt_error`.
    Halted(i32),
}

impl Query {
    /// Compiles a filter.
    ///
    /// ```
    /// let error = zonal_writ::Query::new(".users | lenght").unwrap_err();
    /// assert_eq!(error.line_and_column(), Some((1, 10)));
    /// ```
    ///
    /// # Errors
    ///
    /// If the filter has a syntax error, names something that is not defined, or is longer than 256 KiB.
    pub fn new(filter: &str) -> Result<Query, Error> {
        Query::with_variables(filter, [])
    }

    /// Like [`new`](Self::new), for a filter that reads each of `variables` as `$name`.
    ///
    /// ```
    /// use zonal_writ::{Query, writ};
    ///
    /// let above = Query::with_variables("map(select(. > $least))", [("least", writ!(1))])?;
    /// assert_eq!(above.run(&writ!([1, 2, 3]))?, [writ!([2, 3])]);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn with_variables<'n>(
        filter: &str,
        variables: impl IntoIterator<Item = (&'n str, Document)>,
    ) -> Result<Query, Error> {
        let environment = filter.contains("$ENV").then(|| ("ENV", environment().to_document()));
        let (names, variables): (Vec<_>, _) =
            environment.into_iter().chain(variables).map(|(name, value)| (format!("${name}"), value)).unzip();
        Ok(Query { text: filter.into(), filter: compile(filter, &names)?, variables })
    }

    /// All the results for one input.
    ///
    /// ```
    /// use zonal_writ::{Query, writ};
    ///
    /// assert_eq!(Query::new(".[] * 2")?.run(&writ!([1, 2]))?, [2, 4]);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the input cannot be read, at the first error that the filter does not catch, and if the filter halts with a
    /// status other than 0.
    pub fn run(&self, input: impl Into<Input>) -> Result<Vec<Document>, Error> {
        let mut outputs = Vec::new();
        self.stream(Start::EachInput, [Ok(input.into())], |event| match event {
            Event::Output(output) => {
                outputs.push(output);
                Ok(())
            }
            Event::Failed(error) => Err(error),
            Event::Message(_) | Event::Halted(0) => Ok(()),
            Event::Halted(status) => {
                Err(Error::new(ErrorKind::Query, format_args!("the filter halted with the status {status}")))
            }
        })?;
        Ok(outputs)
    }

    /// Runs the filter as jq does on a stream of inputs, and passes on each result as soon as it is known.
    ///
    /// ```
    /// use zonal_writ::{Event, Query, Start, writ};
    ///
    /// let (inputs, mut seen) = ([writ!(4), writ!(0), writ!(2)], Vec::new());
    /// Query::new("8 / .")?.stream(Start::EachInput, inputs.iter().map(|input| Ok(input.into())), |event| {
    ///     seen.push(if let Event::Output(value) = event { value.as_i64() } else { None });
    ///     Ok(())
    /// })?;
    /// assert_eq!(seen, [Some(2), None, Some(4)]);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It stops at the first error of `inputs` or of `listen`, at damage in an image, and at endless recursion.
    pub fn stream(
        &self,
        start: Start,
        inputs: impl IntoIterator<Item = Result<Input, Error>>,
        mut listen: impl FnMut(Event<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut inputs = inputs.into_iter();
        let run = Run { inputs: RefCell::new(&mut inputs), listen: RefCell::new(&mut listen) };
        guarded(|| self.drive(start, &run))
    }

    fn drive(&self, start: Start, run: &Run<'_>) -> Result<(), Error> {
        let variables =
            self.variables.iter().map(|value| Input::from(value).0).collect::<Result<Vec<_>, _>>()?;
        let context = Context { terms: &self.filter.lut, patterns: &Patterns::default(), host: run };
        let context = Ctx::<Types>::new(context, Vars::new(variables));
        let mut null = Some(Val::Null);
        while let Some(input) = if start == Start::Null { null.take() } else { run.next_input() } {
            for outcome in self.filter.id.run((context.clone(), input)) {
                match outcome.map_err(Exn::get_err) {
                    Ok(output) => run.tell(Event::Output(output.to_document()))?,
                    Err(Ok(failure)) => {
                        run.tell(Event::Failed(uncaught(&failure.into_val())))?;
                        break;
                    }
                    Err(Err(halt)) => {
                        return run
                            .tell(Event::Halted(halt.get_halt().ok().expect("only a halt gets this far")));
                    }
                }
            }
        }
        Ok(())
    }
}

fn uncaught(thrown: &Val) -> Error {
    let note = if thrown.as_str().is_some() { "" } else { " (not a string)" };
    Error::new(ErrorKind::Query, thrown.to_text() + note)
}

impl fmt::Debug for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Query").field(&self.text).finish()
    }
}

type Listener<'a> = dyn FnMut(Event<'_>) -> Result<(), Error> + 'a;

struct Run<'a> {
    inputs: RefCell<&'a mut dyn Iterator<Item = Result<Input, Error>>>,
    listen: RefCell<&'a mut Listener<'a>>,
}

impl Run<'_> {
    fn tell(&self, event: Event<'_>) -> Result<(), Error> {
        self.listen.borrow_mut()(event)
    }
}

impl Host for Run<'_> {
    fn next_input(&self) -> Option<Val> {
        let input = self.inputs.borrow_mut().next()?;
        Some(input.and_then(|input| input.0).unwrap_or_else(|error| raise(error)))
    }

    fn say(&self, message: &str) {
        self.tell(Event::Message(message)).unwrap_or_else(|error| raise(error));
    }
}

impl From<Part> for Input {
    fn from(part: Part) -> Input {
        Input(Val::of_part(part))
    }
}

/// jaq keeps values that it must own, so it cannot borrow this one.
impl From<&Document> for Input {
    fn from(document: &Document) -> Input {
        Input(
            document
                .try_to_bytes()
                .and_then(Reader::from_image)
                .and_then(|image| Val::of_part(image.root()?)),
        )
    }
}

impl From<&Value> for Input {
    fn from(value: &Value) -> Input {
        Document::new(value).map_or_else(|error| Input(Err(error)), |document| Input::from(&document))
    }
}

/// An array of the inputs, as `jq -s` makes.
impl FromIterator<Input> for Input {
    fn from_iter<I: IntoIterator<Item = Input>>(inputs: I) -> Input {
        Input(inputs.into_iter().map(|input| input.0).collect())
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}
