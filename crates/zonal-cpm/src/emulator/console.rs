//! CP/M 2.2's console, on a pair of host streams.
//!
//! It edits lines, drops the top bit of what is typed and expands tabs as the BDOS does. What it adds is the host's
//! side: LF or CR LF is the Enter key, the end of the input is Ctrl-Z, and printed characters become UTF-8. Unless
//! the streams are a raw terminal, it also leaves out the echo, and ends printed lines with LF alone.

use std::io::{self, BufRead, Write};
use std::time::Duration;

use zonal_scheme::ir::EightBitPrinter;

use super::END_OF_TEXT;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const BACKSPACE: u8 = 8;
const DELETE: u8 = 0x7f;
/// After the input has ended, a program finds no key this many times for each Ctrl-Z. So one that only looks for
/// a key carries on, and one that waits for a key does not wait for ever.
const IDLE_POLLS: u32 = 10_000;

const fn control(letter: u8) -> u8 {
    letter & 0x1f
}

/// What a program's console is connected to.
///
/// [`System`](crate::System) has an example.
pub struct Streams<'io> {
    /// What is typed. It may fail with `WouldBlock` to say that no key has been pressed yet.
    pub input: &'io mut dyn BufRead,
    /// What is printed.
    pub output: &'io mut dyn Write,
    /// What a compiled Scheme program prints as an error. CP/M itself has only the one console.
    pub errors: &'io mut dyn Write,
}

pub(super) struct Console<'io> {
    streams: Streams<'io>,
    is_terminal: bool,
    is_printing_errors: bool,
    has_read: bool,
    has_read_return: bool,
    idle_polls: u32,
    /// The BDOS's idea of the cursor's column.
    column: u8,
    state: State,
    printer: EightBitPrinter,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Plain,
    /// A CR is held back, to be dropped if an LF follows.
    AfterReturn,
    /// CP/M echoes only the CR of a typed line, so programs add the LF. The host has shown both.
    AfterInput,
}

#[derive(PartialEq)]
enum Keyboard {
    Pressed(u8),
    Idle,
    Ended,
}

impl<'io> Console<'io> {
    pub fn new(streams: Streams<'io>, is_terminal: bool) -> Console<'io> {
        Console {
            streams,
            is_terminal,
            is_printing_errors: false,
            has_read: false,
            has_read_return: false,
            idle_polls: 0,
            column: 0,
            state: State::Plain,
            printer: EightBitPrinter::default(),
        }
    }

    fn output(&mut self) -> (&mut EightBitPrinter, &mut dyn Write) {
        (&mut self.printer, if self.is_printing_errors { self.streams.errors } else { self.streams.output })
    }

    fn show(&mut self, byte: u8) -> io::Result<()> {
        let (printer, output) = self.output();
        printer.print(byte, output)
    }

    /// Chooses the stream for what is printed next.
    pub fn select(&mut self, is_error: bool) -> io::Result<()> {
        if is_error != self.is_printing_errors {
            self.flush()?;
            self.is_printing_errors = is_error;
        }
        Ok(())
    }

    /// Prints a byte as function 6 does.
    pub fn write_directly(&mut self, byte: u8) -> io::Result<()> {
        let before = std::mem::replace(&mut self.state, State::Plain);
        if before == State::AfterReturn && byte != b'\n' {
            self.show(b'\r')?;
        }
        match byte {
            _ if self.is_terminal => self.show(byte)?,
            b'\r' => self.state = State::AfterReturn,
            b'\n' if before == State::AfterInput => {}
            _ => self.show(byte)?,
        }
        Ok(())
    }

    /// Prints a byte as function 2 does.
    pub fn write(&mut self, byte: u8) -> io::Result<()> {
        self.write_counting(byte, true)
    }

    fn echo(&mut self, bytes: &[u8]) -> io::Result<()> {
        bytes.iter().try_for_each(|&byte| self.write_counting(byte, self.is_terminal))
    }

    fn write_counting(&mut self, byte: u8, is_shown: bool) -> io::Result<()> {
        self.column = match byte {
            b'\t' => return (self.column % 8..8).try_for_each(|_| self.write_counting(b' ', is_shown)),
            b'\n' => 0,
            BACKSPACE => self.column.saturating_sub(1),
            ..b' ' | DELETE => self.column,
            _ => self.column.wrapping_add(1),
        };
        if is_shown { self.write_directly(byte) } else { Ok(()) }
    }

    /// Echoes a character of a line, a control character as `^` and a letter.
    fn echo_typed(&mut self, byte: u8) -> io::Result<()> {
        if byte < b' ' && byte != b'\t' { self.echo(&[b'^', byte | 0x40]) } else { self.echo(&[byte]) }
    }

    /// The next key, which stays to be read.
    fn peek(&mut self) -> io::Result<Keyboard> {
        loop {
            let bytes = match self.streams.input.fill_buf() {
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => return Ok(Keyboard::Idle),
                bytes => bytes?,
            };
            let skipped = match *bytes {
                [] => return Ok(Keyboard::Ended),
                _ if !self.has_read && bytes.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len(),
                [b'\n', ..] if self.has_read_return && !self.is_terminal => 1,
                [byte, ..] => return Ok(Keyboard::Pressed(byte)),
            };
            self.streams.input.consume(skipped);
            (self.has_read, self.has_read_return) = (true, false);
        }
    }

    fn take(&mut self, byte: u8) -> u8 {
        self.streams.input.consume(1);
        (self.has_read, self.has_read_return) = (true, byte == b'\r');
        if byte == b'\n' && !self.is_terminal { b'\r' } else { byte }
    }

    /// Function 11.
    pub fn is_key_ready(&mut self) -> io::Result<bool> {
        self.output().1.flush()?;
        Ok(matches!(self.peek()?, Keyboard::Pressed(_)))
    }

    /// Function 6: a key, or 0.
    pub fn poll(&mut self) -> io::Result<u8> {
        self.output().1.flush()?;
        Ok(match self.peek()? {
            Keyboard::Pressed(byte) => self.take(byte),
            Keyboard::Idle => 0,
            Keyboard::Ended => {
                self.idle_polls = (self.idle_polls + 1) % IDLE_POLLS;
                if self.idle_polls == 0 { END_OF_TEXT } else { 0 }
            }
        })
    }

    /// `None` at the end of the input.
    fn wait(&mut self) -> io::Result<Option<u8>> {
        loop {
            self.output().1.flush()?;
            match self.peek()? {
                Keyboard::Pressed(byte) => return Ok(Some(self.take(byte))),
                Keyboard::Idle => std::thread::sleep(Duration::from_millis(1)),
                Keyboard::Ended => return Ok(None),
            }
        }
    }

    /// Function 1.
    pub fn read_key(&mut self) -> io::Result<u8> {
        let key = self.wait()?.unwrap_or(END_OF_TEXT);
        if key >= b' ' || matches!(key, b'\r' | b'\n' | b'\t' | BACKSPACE) {
            self.echo(&[key])?;
        }
        Ok(key)
    }

    /// Function 10: up to `limit` characters of a line, without its end. `None` for Ctrl-C at its start, which ends
    /// the program.
    pub fn read_line(&mut self, limit: usize) -> io::Result<Option<Vec<u8>>> {
        self.flush()?;
        // Each character, with the column at which its echo started.
        let (mut line, margin) = (Vec::<(u8, u8)>::new(), self.column);
        while line.len() < limit.max(1) {
            let Some(key) = self.wait()? else {
                line.push((END_OF_TEXT, self.column));
                break;
            };
            match key & 0x7f {
                b'\r' | b'\n' => break,
                key if key == control(b'C') && line.is_empty() => return Ok(None),
                BACKSPACE => self.erase_to(line.pop().map_or(self.column, |(_, column)| column))?,
                DELETE => self.echo(line.pop().map(|(byte, _)| byte).as_slice())?,
                key if key == control(b'X') => {
                    line.clear();
                    self.erase_to(margin)?;
                }
                key if key == control(b'U') || key == control(b'R') => {
                    line.retain(|_| key == control(b'R'));
                    self.echo(&[&b"#\r\n"[..], &vec![b' '; margin.into()]].concat())?;
                    line.iter().try_for_each(|&(byte, _)| self.echo_typed(byte))?;
                }
                key if key == control(b'E') => self.echo(b"\r\n")?,
                // It switches the printer on or off, and there is none.
                key if key == control(b'P') => {}
                key => {
                    line.push((key, self.column));
                    self.echo_typed(key)?;
                }
            }
        }
        self.echo(b"\r")?;
        self.state = State::AfterInput;
        Ok(Some(line.into_iter().map(|(byte, _)| byte).collect()))
    }

    fn erase_to(&mut self, column: u8) -> io::Result<()> {
        (column..self.column).try_for_each(|_| self.echo(&[BACKSPACE, b' ', BACKSPACE]))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.state, State::Plain) == State::AfterReturn {
            self.show(b'\r')?;
        }
        let (printer, output) = self.output();
        printer.finish(output)?;
        output.flush()
    }
}
