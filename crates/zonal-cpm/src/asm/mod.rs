//! A small Z80 assembler that links only the routines in use.
//!
//! The syntax is Zilog's, in lower case, with `db`, `dw`, `equ` and `org`, and a few additions that the listing
//! resolves, so that other assemblers accept it:
//!
//! - A label in the first column starts a routine. A label such as `.loop` is local to it.
//! - `br` is `jr` where that reaches, and otherwise `jp`.
//! - `noreturn` says that execution does not run on into the next routine.
//! - Lines between `iflinked NAME` and `endif` are assembled only if something links the routine `NAME`.
//!   `ifdefined NAME` asks only that the source has it.

mod encode;
mod expr;
mod link;
mod parse;

use std::collections::HashMap;

use encode::Field;
use parse::{Line, Routine, Statement};

/// Where CP/M loads a program.
pub(crate) const ORIGIN: u16 = 0x100;

/// Source text, and the heading under which its space is counted.
pub(crate) struct Section {
    pub name: &'static str,
    pub source: String,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum AsmError {
    #[error("`{line}`: {problem}")]
    Invalid { line: String, problem: String },
    #[error("{bytes} bytes do not fit in the address space")]
    TooLarge { bytes: usize },
}

/// A linked program.
pub(crate) struct Assembly {
    pub bytes: Vec<u8>,
    pub listing: String,
    pub symbols: HashMap<String, i32>,
    /// Each routine's section, name and size.
    pub sizes: Vec<(&'static str, String, usize)>,
    /// The address after each line, by its section's name and its index there.
    pub line_ends: HashMap<(&'static str, usize), u16>,
}

/// A line at its address.
struct Placed<'r> {
    routine: usize,
    line: &'r Line,
    address: i32,
    is_far: bool,
}

impl Placed<'_> {
    fn fields(&self) -> &[Field] {
        match &self.line.statement {
            Statement::Bytes { fields, .. } => fields,
            Statement::Branch { far, .. } if self.is_far => far,
            Statement::Branch { near, .. } => near,
            _ => &[],
        }
    }

    fn bytes(&self, symbols: &HashMap<String, i32>) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        for field in self.fields() {
            let value = field.value(self.address + bytes.len() as i32, &|name| symbols.get(name).copied())?;
            bytes.extend(&value[..field.size() as usize]);
        }
        Ok(bytes)
    }

    fn text(&self) -> String {
        match self.line.statement {
            Statement::Branch { .. } => {
                self.line.text.replacen("br", if self.is_far { "jp" } else { "jr" }, 1)
            }
            _ => self.line.text.replace("\tnoreturn", "\t; noreturn"),
        }
    }

    fn invalid(&self, problem: String) -> AsmError {
        AsmError::Invalid { line: self.line.text.trim().into(), problem }
    }
}

/// Assembles `start`, which must come first, and all that it needs. An `equ` may use only what stands above it.
pub(crate) fn assemble(sections: &[Section]) -> Result<Assembly, AsmError> {
    let routines = link::link(parse::parse(sections)?)?;
    let mut lines = Vec::new();
    for (routine, Routine { lines: own, .. }) in routines.iter().enumerate() {
        lines.extend(own.iter().map(|line| Placed { routine, line, address: 0, is_far: false }));
    }
    let mut symbols = place(&mut lines)?;
    while widen_branches(&mut lines, &symbols) {
        symbols = place(&mut lines)?;
    }

    let sizes = routines.iter().map(|routine| (sections[routine.section].name, routine.name.clone(), 0));
    let listing = format!("\torg {ORIGIN:04x}h\n");
    let mut assembly =
        Assembly { bytes: Vec::new(), listing, symbols, sizes: sizes.collect(), line_ends: HashMap::new() };
    for line in &lines {
        let bytes = line.bytes(&assembly.symbols).map_err(|problem| line.invalid(problem))?;
        if !bytes.is_empty() && line.address as usize != usize::from(ORIGIN) + assembly.bytes.len() {
            return Err(line.invalid("it follows an `org`".into()));
        }
        if std::ptr::eq(line.line, &routines[line.routine].lines[0]) && routines[line.routine].lines.len() > 1
        {
            assembly.listing.push('\n');
        }
        assembly.sizes[line.routine].2 += bytes.len();
        assembly.listing += &match &line.line.statement {
            Statement::Label(name) if !name.contains('.') => {
                format!("{}\t; at {:04x}h\n", line.text(), line.address)
            }
            _ => line.text() + "\n",
        };
        assembly.bytes.extend(bytes);
        let key = (assembly.sizes[line.routine].0, line.line.number);
        assembly.line_ends.insert(key, ORIGIN + assembly.bytes.len() as u16);
    }
    Ok(assembly)
}

/// The bytes of one instruction.
pub(crate) fn size_of(instruction: &str) -> usize {
    match parse::statement(instruction) {
        Ok(Statement::Bytes { fields, .. }) => fields.iter().map(|field| field.size() as usize).sum(),
        _ => panic!("the compiler wrote `{instruction}`"),
    }
}

/// Gives each line its address, and returns the symbols.
fn place(lines: &mut [Placed]) -> Result<HashMap<String, i32>, AsmError> {
    let mut symbols = HashMap::new();
    let mut address = i32::from(ORIGIN);
    for line in lines {
        line.address = address;
        address += line.fields().iter().map(Field::size).sum::<i32>();
        let (name, value) = match &line.line.statement {
            Statement::Label(name) => (name, Ok(address)),
            Statement::Equate(name, value) => (name, value.evaluate(&|name| symbols.get(name).copied())),
            Statement::Skip(to) => {
                address = to
                    .evaluate(&|name| symbols.get(name).copied())
                    .map_err(|problem| line.invalid(problem))?;
                continue;
            }
            _ => continue,
        };
        if symbols.insert(name.clone(), value.map_err(|problem| line.invalid(problem))?).is_some() {
            return Err(line.invalid("defined twice".into()));
        }
    }
    if symbols.values().any(|&value| value > 0xffff) || address > 0xffff {
        return Err(AsmError::TooLarge { bytes: address as usize - usize::from(ORIGIN) });
    }
    Ok(symbols)
}

/// Whether any `br` had to become a `jp`.
fn widen_branches(lines: &mut [Placed], symbols: &HashMap<String, i32>) -> bool {
    let mut widened = false;
    for line in lines.iter_mut().filter(|line| matches!(line.line.statement, Statement::Branch { .. })) {
        if !line.is_far && line.bytes(symbols).is_err() {
            (line.is_far, widened) = (true, true);
        }
    }
    widened
}

#[cfg(test)]
mod tests;
