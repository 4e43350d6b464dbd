//! Drops a push whose word is thrown away before anything can look at it.
//!
//! Reading the top of the stack is a pop and a push, and storing there is a `pop bc` and a push. So stepping a
//! variable, as in `pop hl; push hl; inc hl; pop bc; push hl`, has two instructions too many.

use super::code::{Line, text};

/// How the names of the routines start that neither look at their caller's stack nor collect. Some may fault, but a
/// fault never returns.
const BLIND: [&str; 14] = [
    "swap_operands",
    "car",
    "cdr",
    "checked_",
    "load_",
    "sure_",
    "field_",
    "need_",
    "boolean_",
    "add_integers",
    "subtract_",
    "increment",
    "decrement",
    "pe,overflow",
];

pub(super) fn ignores_stack(line: &Line) -> bool {
    text(Some(line)).is_some_and(|text| match text.strip_prefix("call ") {
        Some(routine) => {
            routine.starts_with("nz,raise_") || BLIND.iter().any(|start| routine.starts_with(start))
        }
        None => {
            !text.contains("sp") && !["push", "pop", "ret", "jp"].iter().any(|start| text.starts_with(start))
        }
    })
}

pub(super) fn drop_unused(lines: Vec<Line>) -> Vec<Line> {
    let (mut kept, mut lines) = (Vec::new(), lines.into_iter().peekable());
    while let Some(line) = lines.next() {
        // Before `pop de`, it loads a tag.
        let discards = text(Some(&line)) == Some("pop bc") && text(lines.peek()) != Some("pop de");
        let last = discards.then(|| kept.iter().rposition(|line| !ignores_stack(line))).flatten();
        match last.filter(|&at| matches!(text(kept.get(at)), Some("push hl" | "push af"))) {
            Some(push) => drop(kept.remove(push)),
            None => kept.push(line),
        }
    }
    kept
}
