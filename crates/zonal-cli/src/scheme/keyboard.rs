//! The standard input, for a CP/M program that may ask whether a key has been pressed.

use std::io::{self, BufRead, Cursor, IsTerminal, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};

const CTRL_C: u8 = 3;
/// The status of a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;
/// How long a look for a key waits: about as long as a loop that only looks takes on a real Z80.
const GLANCE: Duration = Duration::from_micros(100);
/// How long the first look after some input waits, so that input from a file or a quick pipe is always there.
const PATIENCE: Duration = Duration::from_millis(100);

/// Fails with `WouldBlock` while no key has been pressed. A terminal is in raw mode for as long as this lives.
pub struct Keyboard {
    typed: Receiver<io::Result<Vec<u8>>>,
    buffer: Cursor<Vec<u8>>,
    is_idle: bool,
    pub is_raw: bool,
}

impl Keyboard {
    pub fn open() -> io::Result<Keyboard> {
        let is_raw = io::stdin().is_terminal() && io::stdout().is_terminal();
        if is_raw {
            enable_raw_mode()?;
        }
        // A terminal's keys are taken as they come, so that Ctrl-C is seen even if the program reads none.
        let (sender, typed) = sync_channel(if is_raw { 4096 } else { 1 });
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Some(chunk) = io::stdin()
                .read(&mut bytes)
                .map(|count| (count > 0).then(|| bytes[..count].to_vec()))
                .transpose()
            {
                if is_raw && chunk.as_ref().is_ok_and(|keys| keys.contains(&CTRL_C)) {
                    let _ = disable_raw_mode();
                    std::process::exit(INTERRUPTED);
                } else if sender.send(chunk).is_err() {
                    break;
                }
            }
        });
        Ok(Keyboard { typed, buffer: Cursor::default(), is_idle: false, is_raw })
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        if self.is_raw {
            // If the terminal has gone, there is nothing to restore.
            let _ = disable_raw_mode();
        }
    }
}

impl Read for Keyboard {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.buffer.read(bytes)
    }
}

impl BufRead for Keyboard {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.buffer.fill_buf()?.is_empty() {
            let received =
                self.typed.recv_timeout(if self.is_idle || self.is_raw { GLANCE } else { PATIENCE });
            self.is_idle = received.is_err();
            match received {
                Ok(chunk) => self.buffer = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => return Err(io::ErrorKind::WouldBlock.into()),
                Err(RecvTimeoutError::Disconnected) => {}
            }
        }
        self.buffer.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.buffer.consume(count);
    }
}
