//! Shortens sequences that arise where the code of one expression meets that of the next.

use super::code::{Line, text};
use super::places::is_harmless;
use super::pushes::ignores_stack;

const EXCHANGE: &str = "ex de,hl";
/// The most lines that are searched for what a register holds.
const MEMORY: usize = 24;

pub(super) fn tighten(lines: Vec<Line>) -> Vec<Line> {
    let mut kept: Vec<Line> = Vec::new();
    for line in lines {
        match (text(kept.last()), text(Some(&line))) {
            (Some("push af"), Some("pop af")) | (Some("push hl"), Some("pop hl")) => drop(kept.pop()),
            (_, Some(load)) if is_loaded(&kept, load) => {}
            (_, Some(EXCHANGE)) if let Some(first) = exchange_to_undo(&kept) => {
                for line in kept.split_off(first).into_iter().skip(1) {
                    kept.push(match line {
                        Line::Instruction(text, site) if text.ends_with(" hl") => {
                            Line::Instruction(text.replace("hl", "de"), site)
                        }
                        _ => line,
                    });
                }
            }
            (Some(call), Some("ret"))
                if let Some(routine) = call.strip_prefix("call ")
                    && is_harmless(routine)
                    && kept.last().is_some_and(ignores_stack) =>
            {
                let jump = Line::Instruction(format!("jp {routine}"), None);
                kept.pop();
                kept.push(jump);
            }
            _ => kept.push(line),
        }
    }
    kept
}

/// Whether an instruction would load A or HL with what the lines have left there.
fn is_loaded(lines: &[Line], load: &str) -> bool {
    let Some((register @ ("a" | "hl"), source)) =
        load.strip_prefix("ld ").and_then(|rest| rest.split_once(','))
    else {
        return false;
    };
    let (store, is_in_memory) = (format!("ld {source},{register}"), source.starts_with('('));
    if source == "(hl)" || source == "(de)" {
        return false;
    }
    for line in lines.iter().rev().take(MEMORY) {
        match line {
            Line::Branch(Some(_), _) => {}
            Line::Instruction(text, _) if *text == load || is_in_memory && *text == store => return true,
            Line::Instruction(text, _) if text.starts_with("push ") || text.starts_with("cp ") => {}
            // A variable's tag lies beside its payload, so a store of the one leaves the other.
            Line::Instruction(text, _) if register == "hl" && text.ends_with("+2),a") => {}
            Line::Instruction(text, _)
                if register == "hl" && (text.starts_with("ld a,") || text == "xor a") => {}
            Line::Instruction(text, _)
                if register == "a" && !["h", "l"].contains(&source) && text.starts_with("ld hl,") => {}
            _ => return false,
        }
    }
    false
}

/// The last exchange of DE and HL, if what follows it could as well be done on the other register.
fn exchange_to_undo(lines: &[Line]) -> Option<usize> {
    let is_plain =
        |line: &Line| matches!(text(Some(line)), Some("push hl" | "pop hl" | "push af" | "pop af" | "xor a"));
    lines.iter().rposition(|line| !is_plain(line)).filter(|&at| text(lines.get(at)) == Some(EXCHANGE))
}
