//! Running a whole program, and finding the heap that it needs.

use std::cell::RefCell;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use zonal_slab::Census;

use crate::front::Compiler;
use crate::vm::{self, Callee, Purpose, Then};
use crate::{Access, Console, Error, ErrorKind, Machine, Options, Source};

/// How a program ended.
///
/// ```
/// use zonal_scheme::{Console, Options, Source};
///
/// let outcome = zonal_scheme::run(&Source::new("exit.scm", "(exit 2)"), &Options::default(), Console::default());
/// assert_eq!(outcome.status?, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Outcome {
    /// Its exit status, or the error that stopped it.
    pub status: Result<i32, Error>,
    /// Where the heap's space went, if [`Options::find_peak`] was set and the program started running.
    pub report: Option<Report>,
}

/// Where a heap's space goes. It prints as two tables.
///
/// [`Scheme::report`](crate::Scheme::report) has an example.
#[derive(Clone, Debug)]
pub struct Report {
    /// The heap when the live data was largest.
    pub peak: Census,
    /// The heap at the end.
    pub end: Census,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "At the peak\n\n{}\n\nAt the end\n\n{}", self.peak, self.end)
    }
}

/// The least heap that a program needs.
///
/// [`fit`] has an example.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The smallest heap in which it finishes, in bytes.
    pub heap: usize,
    /// Its peak, in that heap.
    pub peak: Census,
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (heap, live, page) = (self.heap, self.peak.used.live, self.peak.page_size);
        writeln!(f, "smallest heap {heap:>10} B  in {} pages of {page} B", heap / page)?;
        writeln!(f, "peak live     {live:>10} B")?;
        write!(f, "ratio         {:>10.2}", heap as f64 / live.max(1) as f64)
    }
}

fn execute(compiler: &mut Compiler, options: &Options, console: Console, purpose: Purpose) -> Outcome {
    let mut engine = match vm::new(options, console, purpose) {
        Ok(engine) => engine,
        Err(error) => return Outcome { status: Err(error), report: None },
    };
    let main = Callee::Function(compiler.program.main);
    let status = match engine.call(compiler, main, &[], Then::Drop) {
        Ok(_) => Ok(0),
        Err(error) if let ErrorKind::Exit(status) = error.kind() => Ok(status),
        Err(error) => Err(error),
    };
    Outcome { status, report: options.find_peak.then(|| engine.report()) }
}

/// Compiles and runs a whole program. The compiler sees all of the program, so this is faster than
/// [`Scheme::load`](crate::Scheme::load).
///
/// ```
/// use zonal_scheme::{Console, Options, Source, run};
///
/// let (console, output) = Console::captured("20 22");
/// let outcome = run(&Source::new("sum.scm", "(display (+ (read) (read)))"), &Options::default(), console);
/// assert_eq!((outcome.status?, output.text().as_str()), (0, "42"));
/// # Ok::<(), zonal_scheme::Error>(())
/// ```
pub fn run(source: &Source, options: &Options, console: Console) -> Outcome {
    execute_afresh(source, options, console, Purpose::Program)
}

fn execute_afresh(source: &Source, options: &Options, console: Console, purpose: Purpose) -> Outcome {
    match Compiler::whole(source, options) {
        Ok(mut compiler) => execute(&mut compiler, options, console, purpose),
        Err(error) => Outcome { status: Err(error), report: None },
    }
}

/// Finds the smallest heap in which a program finishes, by running it many times. On `host`, a heap of over 2 MiB is
/// found to within a 64th.
///
/// Every run reads the same input. Its output is dropped, and no file is written or deleted.
///
/// ```
/// use zonal_scheme::{Machine, Options, Source};
///
/// let source = Source::new("list.scm", "(length (make-list 1000 0))");
/// let options = Options { machine: Machine::Small, ..Options::default() };
/// let fit = zonal_scheme::fit(&source, &options, std::io::empty())?;
/// assert!(fit.heap >= 5000); // a pair takes five bytes
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the program does not compile, or fails even in the largest heap.
pub fn fit(source: &Source, options: &Options, input: impl BufRead + 'static) -> Result<Fit, Error> {
    let compiler = RefCell::new(Compiler::whole(source, options)?);
    let recording = Rc::new(RefCell::new(Recording { input: Box::new(input), bytes: Vec::new() }));
    let trial = |heap: Option<usize>, find_peak: bool| {
        let access = if options.access == Access::Full { Access::Rehearsal } else { options.access };
        let input = Box::new(BufReader::new(Replay { recording: recording.clone(), position: 0 }));
        let console = Console { input, output: Box::new(io::sink()), errors: Box::new(io::sink()) };
        let options = Options { heap, find_peak, access, ..options.clone() };
        // What one run evaluated must not be there for the next.
        if compiler.borrow().is_open() {
            return execute_afresh(source, &options, console, Purpose::Trial);
        }
        execute(&mut compiler.borrow_mut(), &options, console, Purpose::Trial)
    };
    let peak = |report: Option<Report>| report.expect("the machine was made, and watched").peak;
    let Outcome { status, report } = trial(options.heap, true);
    let (roomy, page) = (status.map(|_| peak(report))?, vm::page_size(options.machine));
    let fits = |pages: usize| match trial(Some(pages * page), false).status {
        Err(error) if matches!(error.kind(), ErrorKind::Fault(fault) if fault.is_exhaustion()) => Ok(false),
        status => status.map(|_| true),
    };
    // A larger heap can fail where a smaller one did not, so on `64k` every size is tried.
    let mut too_few = roomy.used.live.saturating_sub(1) / page;
    // With less to spare than this, a large heap would do little but collect.
    let finest = if options.machine == Machine::Host { (too_few / 64).max(1) } else { 1 };
    let mut stride = finest;
    while !fits(too_few + stride)? {
        too_few += stride;
        stride *= if options.machine == Machine::Host { 2 } else { 1 };
    }
    while stride > finest {
        stride /= 2;
        too_few += if fits(too_few + stride)? { 0 } else { stride };
    }
    let heap = (too_few + finest) * page;
    Ok(Fit { heap, peak: peak(trial(Some(heap), true).report) })
}

/// Input that is read only as far as some run has asked.
struct Recording {
    input: Box<dyn BufRead>,
    bytes: Vec<u8>,
}

struct Replay {
    recording: Rc<RefCell<Recording>>,
    position: usize,
}

impl Read for Replay {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Recording { input, bytes } = &mut *self.recording.borrow_mut();
        if self.position == bytes.len() && input.read_until(b'\n', bytes)? == 0 {
            *input = Box::new(io::empty());
        }
        let count = (&bytes[self.position..]).read(buffer)?;
        self.position += count;
        Ok(count)
    }
}
