//! CP/M's console on a pair of host streams, whose lines end in LF and whose terminal does its own echoing.

use std::io::{self, BufRead, Write};

use zonal_scheme::ir::EightBitPrinter;

use super::END_OF_TEXT;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What a program's console is connected to.
pub struct Streams<'io> {
    /// What is typed.
    pub input: &'io mut dyn BufRead,
    /// What is printed.
    pub output: &'io mut dyn Write,
    /// What a compiled Scheme program prints as an error. CP/M itself has only the one console.
    pub errors: &'io mut dyn Write,
}

pub(super) struct Console<'io> {
    streams: Streams<'io>,
    is_printing_errors: bool,
    bytes_read: usize,
    has_read_return: bool,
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

impl<'io> Console<'io> {
    pub fn new(streams: Streams<'io>) -> Console<'io> {
        Console {
            streams,
            is_printing_errors: false,
            bytes_read: 0,
            has_read_return: false,
            state: State::Plain,
            printer: EightBitPrinter::default(),
        }
    }

    fn show(&mut self, byte: u8) -> io::Result<()> {
        self.printer
            .print(byte, if self.is_printing_errors { self.streams.errors } else { self.streams.output })
    }

    pub fn write(&mut self, byte: u8, is_error: bool) -> io::Result<()> {
        if is_error != self.is_printing_errors {
            self.flush()?;
            self.is_printing_errors = is_error;
        }
        let before = std::mem::replace(&mut self.state, State::Plain);
        if before == State::AfterReturn && byte != b'\n' {
            self.show(b'\r')?;
        }
        match byte {
            b'\r' => self.state = State::AfterReturn,
            b'\n' if before == State::AfterInput => {}
            _ => self.show(byte)?,
        }
        Ok(())
    }

    /// Up to `limit` bytes of a line, without its end: CR, LF or both. The end of the input reads as Ctrl-Z.
    pub fn read_line(&mut self, limit: usize) -> io::Result<Vec<u8>> {
        self.flush()?;
        self.state = State::AfterInput;
        let mut line = Vec::new();
        while line.len() < limit {
            let Some(&byte) = self.streams.input.fill_buf()?.first() else {
                line.push(END_OF_TEXT);
                break;
            };
            self.streams.input.consume(1);
            self.bytes_read += 1;
            let follows_return = std::mem::replace(&mut self.has_read_return, byte == b'\r');
            match byte {
                b'\n' if follows_return => {}
                b'\r' | b'\n' => break,
                _ => line.push(byte),
            }
            if self.bytes_read == BYTE_ORDER_MARK.len() && line == BYTE_ORDER_MARK {
                line.clear();
            }
        }
        Ok(line)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.state, State::Plain) == State::AfterReturn {
            self.show(b'\r')?;
        }
        let output: &mut dyn Write =
            if self.is_printing_errors { self.streams.errors } else { self.streams.output };
        self.printer.finish(output)?;
        output.flush()
    }
}
