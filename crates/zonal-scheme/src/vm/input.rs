//! Reads a channel a byte or a character at a time.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::ir::text::Lacking;

const CTRL_Z: u8 = 0x1a;

pub struct Input {
    reader: BufReader<Box<dyn Read>>,
    is_text: bool,
    is_started: bool,
    is_finished: bool,
    lacking: Lacking,
}

impl Input {
    pub fn new(source: Box<dyn Read>, is_text: bool) -> Input {
        Input {
            reader: BufReader::new(source),
            is_text,
            is_started: false,
            is_finished: false,
            lacking: Lacking::default(),
        }
    }

    pub fn may_wait(&self) -> bool {
        self.reader.buffer().is_empty()
    }

    /// The next byte or character code, which has eight bits unless `is_unicode`. Text has no byte-order mark,
    /// CRLF or closing Ctrl-Z.
    pub fn get(&mut self, is_unicode: bool) -> io::Result<Option<u32>> {
        // The decoder waits for three bytes, which a person at a console may never type.
        if !std::mem::replace(&mut self.is_started, true)
            && self.is_text
            && matches!(self.peek()?, Some(0xef | 0xfe | 0xff))
        {
            let source = std::mem::replace(&mut self.reader, BufReader::new(Box::new(io::empty())));
            *self.reader.get_mut() =
                Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source));
        }
        let mut lacking = std::mem::take(&mut self.lacking);
        Ok(match self.next()? {
            byte if !self.is_text => byte.map(u32::from),
            Some(b'\r') if self.peek()? == Some(b'\n') => self.next()?.map(u32::from),
            Some(CTRL_Z) if self.peek()?.is_none_or(|byte| byte == CTRL_Z) => {
                self.is_finished = true;
                None
            }
            Some(lead @ 0x80..) if is_unicode => Some(self.character(lead)?.into()),
            Some(lead @ (0xc2 | 0xc3))
                if let Some(trail @ 0x80..=0xbf) = self.peek()?
                    && let code = u32::from(lead << 6 | trail & 0x3f)
                    && lacking.is_one_code(code) =>
            {
                self.next()?;
                self.lacking = lacking;
                Some(code)
            }
            byte => byte.map(u32::from),
        })
    }

    fn character(&mut self, lead: u8) -> io::Result<char> {
        let (mut bytes, length) = ([lead; 4], lead.leading_ones().min(4) as usize);
        for byte in &mut bytes[1..length] {
            *byte = self.next()?.unwrap_or(0);
        }
        let character = str::from_utf8(&bytes[..length]).ok().and_then(|text| text.chars().next());
        character.ok_or_else(|| io::Error::other("it is not UTF-8"))
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        while !self.is_finished {
            match self.reader.fill_buf() {
                Ok([byte, ..]) => return Ok(Some(*byte)),
                Ok([]) => self.is_finished = true,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(cause),
            }
        }
        Ok(None)
    }

    fn next(&mut self) -> io::Result<Option<u8>> {
        Ok(self.peek()?.inspect(|_| self.reader.consume(1)))
    }
}
