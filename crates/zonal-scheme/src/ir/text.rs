//! Text on the machines whose characters have eight bits.
//!
//! The codes 0 to 255 are Unicode's, so `é` is one character, as on the host. Any other character is held as the
//! bytes of its UTF-8, so that it can still be printed: `é→` is E9 E2 86 92. On the way out, codes that spell UTF-8
//! stay as they are, and every other code is a character of its own.
//!
//! Text always comes out as it went in. That takes one more rule, since `É»` as C9 BB would spell `ɻ`: a character
//! that would complete such a spelling is held as its UTF-8 too.

use std::io::{self, Write};

use super::Machine;

/// How many more codes would make the latest characters spell one in UTF-8, or 0 if none could.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lacking(u8);

impl Lacking {
    /// Goes on to the next character, and says whether that takes one code.
    pub fn is_one_code(&mut self, code: u32) -> bool {
        let completes = (0x80..=0xbf).contains(&code) && self.0 == 1;
        self.0 = match code {
            0x80..=0xbf => self.0.saturating_sub(1),
            0xc2..=0xdf => 1,
            0xe0..=0xef => 2,
            0xf0..=0xff => 3,
            _ => 0,
        };
        code <= 0xff && !completes
    }
}

impl Machine {
    /// The character codes of a text on this machine.
    ///
    /// ```
    /// assert_eq!(zonal_scheme::Machine::Cpm.encode("é→"), [0xe9, 0xe2, 0x86, 0x92]);
    /// ```
    pub fn encode(self, text: &str) -> Vec<u32> {
        let (mut codes, mut lacking) = (Vec::new(), Lacking::default());
        for character in text.chars() {
            let code = u32::from(character);
            if self == Machine::Host || lacking.is_one_code(code) {
                codes.push(code);
            } else {
                codes.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from));
            }
        }
        codes
    }
}

/// The text that 8-bit codes stand for.
pub(crate) fn decode(codes: &[u8]) -> String {
    let chunks = codes.utf8_chunks();
    chunks
        .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|&code| char::from(code))))
        .collect()
}

/// Turns the character codes of `64k` or `cpm` into UTF-8 as they are printed.
///
/// ```
/// let (mut printer, mut output) = (zonal_scheme::ir::EightBitPrinter::default(), Vec::new());
/// for code in [0xe9, 0xe2, 0x86, 0x92, 0xe9] {
///     printer.print(code, &mut output)?;
/// }
/// printer.finish(&mut output)?;
/// assert_eq!(output, "é→é".as_bytes());
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct EightBitPrinter {
    /// The start of what may yet spell one character in UTF-8.
    pending: Vec<u8>,
}

impl EightBitPrinter {
    /// Prints a code, or holds it back until the next shows what it means.
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn print(&mut self, code: u8, output: &mut dyn Write) -> io::Result<()> {
        if !(0x80..=0xbf).contains(&code) {
            self.finish(output)?;
        }
        if code.is_ascii() {
            return output.write_all(&[code]);
        }
        self.pending.push(code);
        match str::from_utf8(&self.pending) {
            Err(problem) if problem.error_len().is_none() => Ok(()),
            _ => self.finish(output),
        }
    }

    /// Prints what was held back.
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn finish(&mut self, output: &mut dyn Write) -> io::Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        output.write_all(decode(&std::mem::take(&mut self.pending)).as_bytes())
    }
}
