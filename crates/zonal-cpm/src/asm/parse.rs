//! Splits source into routines and lines, and gives local labels their full names.

use super::encode::{Field, encode};
use super::expr::{Expr, is_word_part};
use super::{AsmError, Section};

/// A global label and what follows it, up to the next one. It is linked whole or not at all.
pub(super) struct Routine {
    pub name: String,
    pub section: usize,
    pub lines: Vec<Line>,
}

pub(super) struct Line {
    /// As the listing shows it.
    pub text: String,
    /// Its index in its section.
    pub number: usize,
    /// The line is assembled only if all of these hold.
    pub needs: Vec<Need>,
    pub statement: Statement,
}

#[derive(Clone)]
pub(super) enum Need {
    Linked(String),
    Defined(String),
}

pub(super) enum Statement {
    Comment,
    Label(String),
    Equate(String, Expr),
    /// `org`: skips to an address. No bytes may follow.
    Skip(Expr),
    /// An instruction or data, and whether execution can run on past it.
    Bytes {
        fields: Vec<Field>,
        continues: bool,
    },
    /// `br`: a `jr` where that reaches, otherwise a `jp`.
    Branch {
        near: Vec<Field>,
        far: Vec<Field>,
        continues: bool,
    },
}

impl Statement {
    pub fn symbols(&self) -> Vec<&str> {
        let mut symbols = Vec::new();
        match self {
            Statement::Comment | Statement::Label(_) => {}
            Statement::Equate(_, value) | Statement::Skip(value) => value.collect_symbols(&mut symbols),
            Statement::Bytes { fields, .. } | Statement::Branch { far: fields, .. } => {
                fields.iter().filter_map(Field::expr).for_each(|expr| expr.collect_symbols(&mut symbols));
            }
        }
        symbols
    }
}

pub(super) fn parse(sections: &[Section]) -> Result<Vec<Routine>, AsmError> {
    let mut routines: Vec<Routine> = Vec::new();
    for (section, Section { source, .. }) in sections.iter().enumerate() {
        let mut needs = Vec::new();
        // Comments in the first column belong to the routine below them, up to a blank line.
        let mut heading = Vec::new();
        for (number, text) in source.lines().enumerate() {
            let invalid = |problem: String| AsmError::Invalid { line: text.trim().into(), problem };
            let (code, comment) = text.split_at(outside_quotes(text, ';').next().unwrap_or(text.len()));
            match code.split_whitespace().collect::<Vec<_>>()[..] {
                [] if comment.is_empty() => heading.clear(),
                [] if code.is_empty() => {
                    heading.push(Line {
                        text: text.into(),
                        number,
                        needs: Vec::new(),
                        statement: Statement::Comment,
                    });
                }
                ["iflinked", name] => needs.push(Need::Linked(name.into())),
                ["ifdefined", name] => needs.push(Need::Defined(name.into())),
                ["endif"] => drop(needs.pop().ok_or_else(|| invalid("no condition is open".into()))?),
                _ => {
                    if code.starts_with(|first: char| first.is_ascii_alphabetic()) {
                        let name = code.split(|part| !is_word_part(part)).next().unwrap_or(code).into();
                        routines.push(Routine { name, section, lines: Vec::new() });
                    }
                    let routine =
                        routines.last_mut().ok_or_else(|| invalid("no label precedes it".into()))?;
                    let code = qualify(code, &routine.name);
                    let statement = statement(code.trim()).map_err(invalid)?;
                    routine.lines.append(&mut heading);
                    routine.lines.push(Line {
                        text: code + comment,
                        number,
                        needs: needs.clone(),
                        statement,
                    });
                }
            }
        }
    }
    Ok(routines)
}

/// The offsets of `wanted` outside strings and character constants.
fn outside_quotes(text: &str, wanted: char) -> impl Iterator<Item = usize> {
    let mut open = None;
    text.char_indices().filter_map(move |(offset, character)| {
        match open {
            Some(quote) if quote == character => open = None,
            None if character == '"' || character == '\'' && !text[..offset].ends_with("af") => {
                open = Some(character);
            }
            None if character == wanted => return Some(offset),
            _ => {}
        }
        None
    })
}

/// Turns each `.local` into `routine.local`.
fn qualify(code: &str, routine: &str) -> String {
    let mut qualified = code.to_owned();
    let dots: Vec<usize> = outside_quotes(code, '.').collect();
    for dot in dots.into_iter().rev().filter(|&dot| !code[..dot].ends_with(is_word_part)) {
        qualified.insert_str(dot, routine);
    }
    qualified
}

pub(super) fn statement(code: &str) -> Result<Statement, String> {
    if code.is_empty() {
        return Ok(Statement::Comment);
    }
    if let Some(label) = code.strip_suffix(':') {
        return Ok(Statement::Label(label.into()));
    }
    let (mnemonic, rest) = code.split_once(char::is_whitespace).unwrap_or((code, ""));
    if let Some(value) = rest.trim_start().strip_prefix("equ ") {
        return Ok(Statement::Equate(mnemonic.into(), Expr::parse(value)?));
    }
    let operands = operands(rest);
    let instruction = |mnemonic: &str| encode(mnemonic, &operands).ok_or("the Z80 has no such instruction");
    let continues =
        !matches!((mnemonic, operands.len()), ("jp" | "jr" | "br", 1) | ("ret", 0) | ("db" | "dw", _));
    let fields = match mnemonic {
        "br" => {
            return Ok(Statement::Branch { near: instruction("jr")?, far: instruction("jp")?, continues });
        }
        "noreturn" => return Ok(Statement::Bytes { fields: Vec::new(), continues: false }),
        "org" => return Ok(Statement::Skip(Expr::parse(rest)?)),
        "db" => operands.iter().map(|operand| bytes(operand)).collect::<Result<Vec<_>, _>>()?.concat(),
        "dw" => {
            operands.iter().map(|operand| Expr::parse(operand).map(Field::Word)).collect::<Result<_, _>>()?
        }
        _ => instruction(mnemonic)?,
    };
    Ok(Statement::Bytes { fields, continues })
}

fn operands(text: &str) -> Vec<&str> {
    let mut start = 0;
    let ends = outside_quotes(text, ',').chain((!text.is_empty()).then_some(text.len()));
    ends.map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim()).collect()
}

fn bytes(operand: &str) -> Result<Vec<Field>, String> {
    match operand.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(text) => Ok(text.bytes().map(Field::Code).collect()),
        None => Ok(vec![Field::Byte(Expr::parse(operand)?)]),
    }
}
