//! How a machine is set up, and what it is connected to.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, BufWriter, IsTerminal, Write};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::Machine;

/// How to set up a machine. Name the fields that matter, then `..Options::default()`.
///
/// ```
/// use zonal_scheme::{ErrorKind, Options, Scheme};
///
/// let mut scheme = Scheme::new(&Options { steps: Some(1000), ..Options::default() })?;
/// assert_eq!(scheme.eval("(let loop () (loop))").unwrap_err().kind(), ErrorKind::StepLimit);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The machine to run on: `host` or `64k`.
    pub machine: Machine,
    /// On a machine other than `host`, include floats and 32-bit integers even if the source does not appear to
    /// need them.
    pub wide: bool,
    /// The most bytes of heap, rounded down to whole pages. By default 4 GiB on `host`, taken only as needed, and
    /// on `64k` all that the stack leaves.
    pub heap: Option<usize>,
    /// The most steps that one evaluation or call may take. A step is a procedure call or a turn of a loop.
    pub steps: Option<u64>,
    /// Setting this flag, from any thread, stops the program with [`ErrorKind::Interrupted`](crate::ErrorKind).
    pub interrupt: Option<Arc<AtomicBool>>,
    /// What the program may do with files and environment variables.
    pub access: Access,
    /// What `(command-line)` gives, the program's name first.
    pub arguments: Vec<String>,
    /// Watch for the moment when the live data is largest, for [`Report::peak`](crate::Report::peak). It is much
    /// slower.
    pub find_peak: bool,
    /// Collect before every allocation, to test the collector.
    pub collect_always: bool,
    /// Size classes for the heap, in place of its default ones.
    pub classes: Option<Vec<usize>>,
    /// A [pace](zonal_slab::packed::Config::pace) of collection, in place of the machine's default one.
    pub pace: Option<usize>,
}

/// What a program may do outside its heap and console.
///
/// ```
/// use zonal_scheme::{Access, Options, Scheme};
///
/// let mut scheme = Scheme::new(&Options { access: Access::None, ..Options::default() })?;
/// assert!(scheme.eval(r#"(open-input-file "Cargo.toml")"#).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// Everything that the process is allowed to do.
    #[default]
    Full,
    /// It may read files. Writing and deleting them is only simulated, in memory.
    Rehearsal,
    /// No files, no `include` and no environment variables.
    None,
}

/// What the three standard ports are connected to. By default, the process's own.
///
/// ```
/// use zonal_scheme::{Console, Options, Scheme};
///
/// let (console, output) = Console::captured("20 22");
/// Scheme::with_console(&Options::default(), console)?.eval("(display (+ (read) (read)))")?;
/// assert_eq!(output.text(), "42");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Console {
    /// `(current-input-port)`
    pub input: Box<dyn BufRead>,
    /// `(current-output-port)`
    pub output: Box<dyn Write>,
    /// `(current-error-port)`
    pub errors: Box<dyn Write>,
}

impl Default for Console {
    fn default() -> Console {
        let output = io::stdout();
        let output: Box<dyn Write> =
            if output.is_terminal() { Box::new(output) } else { Box::new(BufWriter::new(output)) };
        Console { input: Box::new(BufReader::new(io::stdin())), output, errors: Box::new(io::stderr()) }
    }
}

impl Console {
    /// A console that reads the given input, and keeps all that is written to either output.
    pub fn captured(input: impl Into<Vec<u8>>) -> (Console, Capture) {
        let (input, capture) = (Box::new(io::Cursor::new(input.into())), Capture::default());
        (Console { input, output: Box::new(capture.clone()), errors: Box::new(capture.clone()) }, capture)
    }
}

/// Output kept in memory. Clones share it.
///
/// [`Console`] has an example.
#[derive(Clone, Debug, Default)]
pub struct Capture(pub(crate) Rc<RefCell<Vec<u8>>>);

impl Capture {
    /// All that has been written.
    pub fn bytes(&self) -> Vec<u8> {
        self.0.borrow().clone()
    }

    /// All that has been written, as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0.borrow()).into_owned()
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
