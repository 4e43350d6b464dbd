//! A Z80 with 64K of memory, under an imitation of CP/M 2.2.

mod bdos;
mod bus;
mod console;
mod disk;
mod fcb;

use std::io;
use std::path::PathBuf;

use rustzx_z80::Z80;

use crate::asm::ORIGIN;
use bus::Bus;
use console::Console;
pub use console::Streams;
use disk::Disk;
use fcb::Fcb;

const END_OF_TEXT: u8 = 0x1a;
const COMMAND_TAIL: u16 = 0x80;
/// Where the command processor puts the first two arguments, parsed as the names of files.
const DEFAULT_FCB: u16 = 0x5c;
const ERROR_CHANNEL: u8 = 2;
const JUMP: u8 = 0xc3;
/// What memory and the registers that a BDOS call may change are filled with, so that no program relies on them.
const JUNK: u8 = 0xe5;

/// The settings of the emulated computer that a program runs on.
///
/// ```
/// use zonal_cpm::{Executable, Streams, System, Watch};
/// use zonal_scheme::Source;
///
/// let executable = Executable::build(&Source::new("echo.scm", "(display (cadr (command-line)))"))?;
/// let (mut output, mut errors) = (Vec::new(), Vec::new());
/// let streams = Streams { input: &mut std::io::empty(), output: &mut output, errors: &mut errors };
/// let system = System { arguments: vec!["notes.txt".into()], ..System::default() };
/// executable.run(&system, streams, Watch::default())?;
/// assert_eq!(output, b"NOTES.TXT");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct System {
    /// The address of the BDOS (CP/M's kernel), where a program's memory ends. The default is that of a 62K CP/M
    /// 2.2.
    pub memory_top: u16,
    /// The folder whose files are drive A. The default is the current one.
    pub folder: PathBuf,
    /// The bytes that can be written before the disk is full.
    pub disk_room: u64,
    /// Whether files are written and deleted only in memory, leaving the folder as it is.
    pub is_rehearsal: bool,
    /// What follows the program's name on the command line. CP/M turns it into upper case.
    pub arguments: Vec<String>,
    /// Whether the streams are a terminal in raw mode, so that CP/M must echo what is typed and end lines with CR LF.
    pub is_terminal: bool,
    /// The most T-states (Z80 clock cycles) that the program may take before it is stopped.
    pub t_state_limit: u64,
}

impl Default for System {
    fn default() -> System {
        System {
            memory_top: 0xd811,
            folder: ".".into(),
            disk_room: u64::MAX,
            is_rehearsal: false,
            arguments: Vec::new(),
            is_terminal: false,
            t_state_limit: u64::MAX,
        }
    }
}

/// Why the emulator could not run a program to its end.
///
/// ```
/// use zonal_cpm::{Emulator, RunError, Streams, System};
///
/// let jump_to_itself = [0x18, 0xfe];
/// let (mut output, mut errors) = (Vec::new(), Vec::new());
/// let streams = Streams { input: &mut std::io::empty(), output: &mut output, errors: &mut errors };
/// let system = System { t_state_limit: 1000, ..System::default() };
/// assert!(matches!(Emulator::load(&jump_to_itself, &system, streams)?.run(), Err(RunError::Timeout(_))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The program's bytes do not fit below the BDOS.
    #[error("the program is too large for memory: it has {bytes} bytes, and there is room for {room}")]
    TooLarge {
        /// The program's size.
        bytes: usize,
        /// The size of the transient program area.
        room: usize,
    },
    /// The arguments do not fit in CP/M's command tail.
    #[error("the arguments take {0} characters, and CP/M has room for 126")]
    LongCommand(usize),
    /// The program made a BDOS call that the emulator does not have.
    #[error("BDOS function {0} is not emulated")]
    UnknownCall(u8),
    /// CP/M ended the program, as it does for a drive that does not exist and for a change to a read-only file.
    #[error("Bdos Err On {drive}: {cause}")]
    Bdos {
        /// The drive's letter.
        drive: char,
        /// CP/M's own word for it.
        cause: &'static str,
    },
    /// The program halted, or jumped into the system.
    #[error("the program crashed at {0:04X}h")]
    Crash(u16),
    /// [`System::t_state_limit`] was reached.
    #[error("the program was still running after {0} T-states")]
    Timeout(u64),
    /// There is no smallest heap, since the program fails even in the largest. The text is what it printed.
    #[error("the program fails even with all of memory\n{0}")]
    NeverFits(String),
    /// A heap that was being watched broke one of its invariants.
    #[error(transparent)]
    Heap(#[from] zonal_slab::packed::Corruption),
    /// The host's input or output failed.
    #[error("the console failed: {0}")]
    Console(#[from] io::Error),
}

/// A CP/M program, loaded and ready to run.
///
/// ```
/// use zonal_cpm::{Emulator, Streams, System};
///
/// let print_a_star = [0x0e, 0x02, 0x1e, b'*', 0xc3, 0x05, 0x00];
/// let mut output = Vec::new();
/// let streams = Streams { input: &mut std::io::empty(), output: &mut output, errors: &mut std::io::sink() };
/// Emulator::load(&print_a_star, &System::default(), streams)?.run()?;
/// assert_eq!(output, b"*");
/// # Ok::<(), zonal_cpm::RunError>(())
/// ```
pub struct Emulator<'io> {
    cpu: Z80,
    bus: Bus,
    console: Console<'io>,
    /// Where the program notes the channel that it is printing to, if it does.
    pub(crate) channel_address: Option<u16>,
    disk: Disk,
    /// The files that a search has yet to give.
    found: std::vec::IntoIter<String>,
    transfer_address: u16,
    memory_top: u16,
    t_state_limit: u64,
}

impl<'io> Emulator<'io> {
    /// Sets up memory as CP/M's command processor does for the `.COM` file `program`.
    ///
    /// # Errors
    ///
    /// If the program or its arguments are too large.
    pub fn load(program: &[u8], system: &System, streams: Streams<'io>) -> Result<Emulator<'io>, RunError> {
        let stack = system.memory_top.saturating_sub(2);
        let room = usize::from(stack.saturating_sub(ORIGIN));
        if program.len() > room {
            return Err(RunError::TooLarge { bytes: program.len(), room });
        }
        let tail: String =
            system.arguments.iter().map(|word| format!(" {}", word.to_ascii_uppercase())).collect();
        if tail.len() > 127 {
            return Err(RunError::LongCommand(tail.len() - 1));
        }
        let mut bus = Bus { memory: Box::new([JUNK; 0x10000]), t_states: 0, halted: false };
        let [low, high] = system.memory_top.to_le_bytes();
        bus.write_block(0, &[JUMP, 0x03, 0xff, 0, 0, JUMP, low, high]);
        let mut words = tail.split_whitespace();
        let [first, second] = [(); 2].map(|()| Fcb::parse(words.next().unwrap_or_default()));
        bus.write_block(DEFAULT_FCB, &[&first.0[..16], &second.0[..20]].concat());
        bus.write_block(
            COMMAND_TAIL,
            &[&[tail.len() as u8], tail.as_bytes(), &[0][..usize::from(tail.len() < 127)]].concat(),
        );
        bus.write_block(ORIGIN, program);
        bus.write_block(stack, &[0, 0]);
        let mut cpu = Z80::default();
        cpu.regs.set_sp(stack);
        cpu.regs.set_pc(ORIGIN);
        Ok(Emulator {
            cpu,
            bus,
            console: Console::new(streams, system.is_terminal),
            channel_address: None,
            disk: Disk::new(system),
            found: Default::default(),
            transfer_address: COMMAND_TAIL,
            memory_top: system.memory_top,
            t_state_limit: system.t_state_limit,
        })
    }

    /// Runs until the program returns to CP/M.
    ///
    /// # Errors
    ///
    /// If the program crashes, passes the limit of T-states or makes a call that is not emulated, or the console fails.
    pub fn run(&mut self) -> Result<(), RunError> {
        self.run_to(&[]).map(drop)
    }

    /// Runs on until one of the addresses is reached, and returns it, or until the program ends.
    pub(crate) fn run_to(&mut self, breakpoints: &[u16]) -> Result<Option<u16>, RunError> {
        let stop = self.execute(breakpoints);
        if !matches!(stop, Ok(Some(_))) {
            self.console.flush()?;
        }
        stop
    }

    /// The T-states (Z80 clock cycles) that the program has taken so far. Calls to the BDOS count as none.
    pub fn t_states(&self) -> u64 {
        self.bus.t_states
    }

    /// The whole address space.
    pub(crate) fn memory(&self) -> &[u8; 0x10000] {
        &self.bus.memory
    }

    pub(crate) fn memory_mut(&mut self) -> &mut [u8; 0x10000] {
        &mut self.bus.memory
    }

    pub(crate) fn stack_pointer(&self) -> u16 {
        self.cpu.regs.get_sp()
    }

    pub(crate) fn hl(&self) -> u16 {
        self.cpu.regs.get_hl()
    }

    pub(crate) fn is_printing_errors(&self) -> bool {
        self.channel_address.is_some_and(|address| self.bus.read_block(address) == [ERROR_CHANNEL])
    }

    fn execute(&mut self, breakpoints: &[u16]) -> Result<Option<u16>, RunError> {
        let mut address = self.cpu.regs.get_pc();
        while address != 0 {
            if address == self.memory_top {
                self.call_bdos()?;
            } else if address > self.memory_top || self.bus.halted {
                return Err(RunError::Crash(address));
            } else if self.bus.t_states > self.t_state_limit {
                return Err(RunError::Timeout(self.t_state_limit));
            } else {
                self.cpu.emulate(&mut self.bus);
            }
            address = self.cpu.regs.get_pc();
            if breakpoints.contains(&address) {
                return Ok(Some(address));
            }
        }
        Ok(None)
    }
}
