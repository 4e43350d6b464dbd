//! The machine code of the documented Z80 instructions that a CP/M program can use: no ports, no interrupts.

use super::expr::Expr;

const REGISTERS: [&str; 8] = ["b", "c", "d", "e", "h", "l", "(hl)", "a"];
const PAIRS: [&str; 4] = ["bc", "de", "hl", "sp"];
const PUSHED_PAIRS: [&str; 4] = ["bc", "de", "hl", "af"];
const CONDITIONS: [&str; 8] = ["nz", "z", "nc", "c", "po", "pe", "p", "m"];
const ARITHMETIC: [&str; 8] = ["add", "adc", "sub", "sbc", "and", "xor", "or", "cp"];
/// The seventh is undocumented.
const SHIFTS: [&str; 8] = ["rlc", "rrc", "rl", "rr", "sla", "sra", "", "srl"];
const BIT_OPERATIONS: [&str; 3] = ["bit", "res", "set"];

/// Instructions with nothing variable in them.
const FIXED: [(&str, &[u8]); 31] = [
    ("nop", &[0x00]),
    ("rlca", &[0x07]),
    ("rrca", &[0x0f]),
    ("rla", &[0x17]),
    ("rra", &[0x1f]),
    ("daa", &[0x27]),
    ("cpl", &[0x2f]),
    ("scf", &[0x37]),
    ("ccf", &[0x3f]),
    ("ret", &[0xc9]),
    ("exx", &[0xd9]),
    ("ex de,hl", &[0xeb]),
    ("ex af,af'", &[0x08]),
    ("ld (bc),a", &[0x02]),
    ("ld (de),a", &[0x12]),
    ("ld a,(bc)", &[0x0a]),
    ("ld a,(de)", &[0x1a]),
    ("jp (ix)", &[0xdd, 0xe9]),
    ("jp (iy)", &[0xfd, 0xe9]),
    ("jp (hl)", &[0xe9]),
    ("ld a,r", &[0xed, 0x5f]),
    ("in l,(c)", &[0xed, 0x68]),
    ("out (c),l", &[0xed, 0x69]),
    ("neg", &[0xed, 0x44]),
    ("ldi", &[0xed, 0xa0]),
    ("ldd", &[0xed, 0xa8]),
    ("ldir", &[0xed, 0xb0]),
    ("lddr", &[0xed, 0xb8]),
    ("cpi", &[0xed, 0xa1]),
    ("cpir", &[0xed, 0xb1]),
    ("cpdr", &[0xed, 0xb9]),
];

/// A part of an instruction or of data. Its size is known before any symbol is.
#[derive(Clone, Debug)]
pub(super) enum Field {
    Code(u8),
    Byte(Expr),
    Word(Expr),
    /// An index register's displacement.
    Signed(Expr),
    /// The distance from the end of the instruction to an address.
    Relative(Expr),
    /// An opcode that takes a bit's number.
    BitNumber(u8, Expr),
}

impl Field {
    pub fn size(&self) -> i32 {
        if matches!(self, Field::Word(_)) { 2 } else { 1 }
    }

    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Field::Code(_) => None,
            Field::Byte(expr) | Field::Word(expr) | Field::Signed(expr) => Some(expr),
            Field::Relative(expr) | Field::BitNumber(_, expr) => Some(expr),
        }
    }

    /// The field's bytes, low one first, when it stands at `address`.
    pub fn value(&self, address: i32, lookup: &dyn Fn(&str) -> Option<i32>) -> Result<[u8; 2], String> {
        let value = self.expr().map_or(Ok(0), |expr| expr.evaluate(lookup))?;
        let (value, range) = match self {
            Field::Code(code) => (i32::from(*code), 0..=255),
            Field::Byte(_) => (value, -128..=255),
            Field::Word(_) => (value, -32768..=65535),
            Field::Signed(_) => (value, -128..=127),
            Field::Relative(_) => (value - address - 1, -128..=127),
            Field::BitNumber(..) => (value, 0..=7),
        };
        if !range.contains(&value) {
            return Err(format!("{value} is outside {range:?}"));
        }
        let value = if let Field::BitNumber(code, _) = self { i32::from(*code) | value << 3 } else { value };
        Ok((value as u16).to_le_bytes())
    }
}

/// The fields of one instruction, or `None` if the Z80 has no such instruction.
pub(super) fn encode(mnemonic: &str, operands: &[&str]) -> Option<Vec<Field>> {
    let text = format!("{mnemonic} {}", operands.join(","));
    if let Some((_, code)) = FIXED.iter().find(|(fixed, _)| *fixed == text.trim_end()) {
        return Some(code.iter().map(|&byte| Field::Code(byte)).collect());
    }
    match operands.iter().find_map(|operand| index_register(operand)) {
        Some(index) => indexed(mnemonic, operands, index),
        None => plain(mnemonic, operands),
    }
}

fn index_register(operand: &str) -> Option<&str> {
    let inner = operand.strip_prefix('(').unwrap_or(operand);
    let name = inner.split(['+', '-', ')']).next()?;
    matches!(name, "ix" | "iy").then_some(name)
}

/// An instruction on IX or IY is a prefix, then the instruction on HL with a displacement as its second byte.
fn indexed(mnemonic: &str, operands: &[&str], index: &str) -> Option<Vec<Field>> {
    let mut displacement = None;
    let mut on_hl = Vec::new();
    for &operand in operands {
        on_hl.push(match index_register(operand) {
            None if matches!(operand, "hl" | "(hl)") => return None,
            None => operand,
            Some(_) if operand == index => "hl",
            Some(_) => {
                displacement =
                    Some(Expr::parse(&format!("0{}", inside(operand)?.strip_prefix(index)?)).ok()?);
                "(hl)"
            }
        });
    }
    let mut fields = plain(mnemonic, &on_hl).filter(|fields| !matches!(fields[0], Field::Code(0xed)))?;
    fields.splice(1..1, displacement.map(Field::Signed));
    fields.insert(0, Field::Code(if index == "ix" { 0xdd } else { 0xfd }));
    Some(fields)
}

fn plain(mnemonic: &str, operands: &[&str]) -> Option<Vec<Field>> {
    use Field::{BitNumber, Code, Relative, Word};
    let pair = |name: &str| Some(position(&PAIRS, name)? << 4);
    let condition = |name: &str| Some(position(&CONDITIONS, name)? << 3);
    Some(match (mnemonic, operands) {
        ("ld", [to, from]) => return load(to, from),
        ("ex", ["(sp)", "hl"]) => vec![Code(0xe3)],
        ("push", [name]) => vec![Code(0xc5 | position(&PUSHED_PAIRS, name)? << 4)],
        ("pop", [name]) => vec![Code(0xc1 | position(&PUSHED_PAIRS, name)? << 4)],
        ("inc", [name]) => {
            vec![Code(pair(name).map(|p| 0x03 | p).or(register(name).map(|r| 0x04 | r << 3))?)]
        }
        ("dec", [name]) => {
            vec![Code(pair(name).map(|p| 0x0b | p).or(register(name).map(|r| 0x05 | r << 3))?)]
        }
        ("add", ["hl", name]) => vec![Code(0x09 | pair(name)?)],
        ("adc", ["hl", name]) => vec![Code(0xed), Code(0x4a | pair(name)?)],
        ("sbc", ["hl", name]) => vec![Code(0xed), Code(0x42 | pair(name)?)],
        ("add" | "adc" | "sbc", ["a", from]) | ("sub" | "and" | "xor" | "or" | "cp", [from]) => {
            let operation = position(&ARITHMETIC, mnemonic)? << 3;
            match register(from) {
                Some(from) => vec![Code(0x80 | operation | from)],
                None => vec![Code(0xc6 | operation), Field::Byte(immediate(from)?)],
            }
        }
        ("jp", [target]) => vec![Code(0xc3), Word(immediate(target)?)],
        ("jp", [test, target]) => vec![Code(0xc2 | condition(test)?), Word(immediate(target)?)],
        ("call", [target]) => vec![Code(0xcd), Word(immediate(target)?)],
        ("call", [test, target]) => vec![Code(0xc4 | condition(test)?), Word(immediate(target)?)],
        ("ret", [test]) => vec![Code(0xc0 | condition(test)?)],
        ("djnz", [target]) => vec![Code(0x10), Relative(immediate(target)?)],
        ("jr", [target]) => vec![Code(0x18), Relative(immediate(target)?)],
        ("jr", [test, target]) => {
            vec![Code(0x20 | position(&CONDITIONS[..4], test)? << 3), Relative(immediate(target)?)]
        }
        (_, [name]) => vec![Code(0xcb), Code(position(&SHIFTS, mnemonic)? << 3 | register(name)?)],
        (_, [bit, name]) => {
            let code = (position(&BIT_OPERATIONS, mnemonic)? + 1) << 6 | register(name)?;
            vec![Code(0xcb), BitNumber(code, immediate(bit)?)]
        }
        _ => return None,
    })
}

fn load(to: &str, from: &str) -> Option<Vec<Field>> {
    use Field::{Byte, Code, Word};
    let pair = |name: &str| Some(position(&PAIRS, name)? << 4);
    Some(match (to, from, register(to), register(from)) {
        ("(hl)", "(hl)", ..) => return None,
        ("sp", "hl", ..) => vec![Code(0xf9)],
        (_, _, Some(to), Some(from)) => vec![Code(0x40 | to << 3 | from)],
        _ if let Some(address) = address(from) => match to {
            "a" => vec![Code(0x3a), Word(address)],
            "hl" => vec![Code(0x2a), Word(address)],
            _ => vec![Code(0xed), Code(0x4b | pair(to)?), Word(address)],
        },
        _ if let Some(address) = address(to) => match from {
            "a" => vec![Code(0x32), Word(address)],
            "hl" => vec![Code(0x22), Word(address)],
            _ => vec![Code(0xed), Code(0x43 | pair(from)?), Word(address)],
        },
        (_, _, Some(to), None) => vec![Code(0x06 | to << 3), Byte(immediate(from)?)],
        _ => vec![Code(0x01 | pair(to)?), Word(immediate(from)?)],
    })
}

fn position(names: &[&str], name: &str) -> Option<u8> {
    names.iter().position(|&known| known == name).map(|index| index as u8)
}

fn register(name: &str) -> Option<u8> {
    position(&REGISTERS, name)
}

fn inside(operand: &str) -> Option<&str> {
    operand.strip_prefix('(')?.strip_suffix(')')
}

fn address(operand: &str) -> Option<Expr> {
    immediate(inside(operand)?)
}

fn immediate(operand: &str) -> Option<Expr> {
    let is_register = [&REGISTERS[..], &PAIRS, &PUSHED_PAIRS].iter().any(|names| names.contains(&operand));
    if is_register || operand.starts_with('(') { None } else { Expr::parse(operand).ok() }
}
