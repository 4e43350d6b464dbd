//! The console and files, as numbered channels of bytes or characters.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};

use super::input::Input;
use super::trap::Trap;
use super::word::{Model, Word};
use crate::ir::{EightBitPrinter, Fault};
use crate::{Access, Capture, Console, ErrorKind};

const OUTPUT: usize = 1;
const ERRORS: usize = 2;

struct Channel<G: Model> {
    name: String,
    is_text: bool,
    stream: Stream,
    /// The port of an open file. It is no root.
    port: Option<Word<G>>,
}

enum Stream {
    Reading(Input),
    Writing(Box<dyn Write>, EightBitPrinter),
    Closed,
}

impl Stream {
    fn writing(output: Box<dyn Write>) -> Stream {
        Stream::Writing(output, EightBitPrinter::default())
    }
}

pub struct Channels<G: Model> {
    channels: Vec<Channel<G>>,
    /// The numbers of closed channels.
    free: Vec<usize>,
    access: Access,
    /// Under `Access::Rehearsal`, the files that were written or, as `None`, deleted.
    pretended: HashMap<String, Option<Capture>>,
}

fn failure<G: Model>(fault: Fault, name: &str, cause: &io::Error) -> Trap<G> {
    Trap::Told(fault, format!("{} {name}: {cause}", fault.message()))
}

impl<G: Model> Channels<G> {
    pub fn new(console: Console, access: Access) -> Channels<G> {
        let streams = [
            ("the input", Stream::Reading(Input::new(console.input, true))),
            ("the output", Stream::writing(console.output)),
            ("the error output", Stream::writing(console.errors)),
        ];
        let channels = streams
            .map(|(name, stream)| Channel { name: name.to_owned(), is_text: true, stream, port: None })
            .into();
        Channels { channels, free: Vec::new(), access, pretended: HashMap::new() }
    }

    pub fn open(&mut self, name: &str, mode: usize) -> Result<usize, Trap<G>> {
        let (is_text, is_output) = (mode < 2, mode % 2 == 1);
        let stream = match is_output {
            true => self.create(name).map(Stream::writing),
            false => self.reader(name).map(|source| Stream::Reading(Input::new(source, is_text))),
        };
        let name = format!("{name:?}");
        let channel = Channel {
            stream: stream.map_err(|cause| failure(Fault::CannotOpen, &name, &cause))?,
            name,
            is_text,
            port: None,
        };
        match self.free.pop() {
            Some(number) => {
                self.channels[number] = channel;
                Ok(number)
            }
            None => {
                self.channels.push(channel);
                Ok(self.channels.len() - 1)
            }
        }
    }

    pub fn set_port(&mut self, number: usize, port: Word<G>) {
        self.channels[number].port = Some(port);
    }

    /// The open files' numbers and ports.
    pub fn ports(&self) -> impl Iterator<Item = (usize, Word<G>)> {
        self.channels.iter().enumerate().filter_map(|(number, channel)| Some((number, channel.port?)))
    }

    fn permitted(&self) -> io::Result<()> {
        if self.access == Access::None {
            Err(io::Error::other("this program may not use files"))
        } else {
            Ok(())
        }
    }

    fn reader(&self, name: &str) -> io::Result<Box<dyn Read>> {
        self.permitted()?;
        match self.pretended.get(name) {
            Some(Some(contents)) => Ok(Box::new(io::Cursor::new(contents.bytes()))),
            Some(None) => Err(io::ErrorKind::NotFound.into()),
            None if fs::metadata(name)?.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            None => Ok(Box::new(File::open(name)?)),
        }
    }

    pub fn source_reader(&self, name: &str) -> Result<Box<dyn Read>, Trap<G>> {
        self.reader(name).map_err(|cause| failure(Fault::CannotOpen, &format!("{name:?}"), &cause))
    }

    fn create(&mut self, name: &str) -> io::Result<Box<dyn Write>> {
        self.permitted()?;
        if self.access == Access::Full {
            return Ok(Box::new(BufWriter::new(File::create(name)?)));
        }
        let contents = Capture::default();
        self.pretended.insert(name.to_owned(), Some(contents.clone()));
        Ok(Box::new(contents))
    }

    pub fn exists(&self, name: &str) -> bool {
        self.permitted().is_ok()
            && self.pretended.get(name).map_or_else(|| fs::metadata(name).is_ok(), Option::is_some)
    }

    pub fn delete(&mut self, name: &str) -> Result<(), Trap<G>> {
        let deleted = self.permitted().and_then(|()| match self.access {
            Access::Full => fs::remove_file(name),
            _ if self.exists(name) => {
                self.pretended.insert(name.to_owned(), None);
                Ok(())
            }
            _ => Err(io::ErrorKind::NotFound.into()),
        });
        deleted.map_err(|cause| failure(Fault::CannotDelete, &format!("{name:?}"), &cause))
    }

    pub fn environment(&self, index: usize) -> Option<String> {
        let (name, value) = std::env::vars_os().nth(index).filter(|_| self.permitted().is_ok())?;
        Some(format!("{}={}", name.display(), value.display()))
    }

    pub fn get(&mut self, number: usize) -> Result<Option<u32>, Trap<G>> {
        // A prompt must be seen before the program waits for its answer.
        if number == 0 && matches!(&self.channels[0].stream, Stream::Reading(input) if input.may_wait()) {
            self.write(OUTPUT, |output, _| output.flush())?;
        }
        let Channel { name, stream: Stream::Reading(input), .. } = &mut self.channels[number] else {
            return Ok(None);
        };
        input.get(G::CHARACTER > 1).map_err(|cause| failure(Fault::CannotRead, name, &cause))
    }

    pub fn put(&mut self, number: usize, mut codes: impl Iterator<Item = u32>) -> Result<(), Trap<G>> {
        if number == ERRORS {
            self.flush(OUTPUT)?;
        }
        let is_text = self.channels[number].is_text;
        self.write(number, |output, printer| {
            if is_text && G::CHARACTER == 1 {
                return codes.try_for_each(|code| printer.print(code as u8, output));
            }
            let (mut buffer, mut length) = ([0; 64], 0);
            for code in codes {
                if length + 4 > buffer.len() {
                    output.write_all(&buffer[..std::mem::take(&mut length)])?;
                }
                buffer[length] = code as u8;
                length += char::from_u32(code)
                    .filter(|_| is_text)
                    .map_or(1, |c| c.encode_utf8(&mut buffer[length..]).len());
            }
            output.write_all(&buffer[..length])
        })
    }

    pub fn flush(&mut self, number: usize) -> Result<(), Trap<G>> {
        self.write(number, |output, printer| printer.finish(output).and_then(|()| output.flush()))
    }

    /// Flushes every channel, even after one has failed.
    pub fn flush_all(&mut self) -> Result<(), Trap<G>> {
        (0..self.channels.len()).rev().map(|number| self.flush(number)).fold(Ok(()), Result::and)
    }

    pub fn close(&mut self, number: usize) -> Result<(), Trap<G>> {
        let flushed = self.flush(number);
        (self.channels[number].stream, self.channels[number].port) = (Stream::Closed, None);
        self.free.push(number);
        flushed
    }

    fn write(
        &mut self,
        number: usize,
        write: impl FnOnce(&mut dyn Write, &mut EightBitPrinter) -> io::Result<()>,
    ) -> Result<(), Trap<G>> {
        let Channel { name, stream: Stream::Writing(output, printer), .. } = &mut self.channels[number]
        else {
            return Ok(());
        };
        write(output, printer).map_err(|cause| match cause.kind() {
            // Whoever read the console has had enough.
            io::ErrorKind::BrokenPipe if number <= ERRORS => Trap::Stop(ErrorKind::Exit(0)),
            _ => failure(Fault::CannotWrite, name, &cause),
        })
    }
}
