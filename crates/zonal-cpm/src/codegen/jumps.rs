//! Straightens a function's jumps.

use std::collections::{HashMap, HashSet};

use super::code::{Label, Line};

pub(super) fn straighten(mut lines: Vec<Line>) -> Vec<Line> {
    loop {
        let before = lines.len();
        thread(&mut lines);
        lines = shorten(reachable(lines));
        if lines.len() == before {
            return lines;
        }
    }
}

/// Lets the assembler use the shorter and slower `jr` for a jump to another routine that is near.
pub(super) fn make_exits_short(lines: &mut [Line]) {
    for line in lines {
        if let Line::Instruction(text, _) = line
            && text.starts_with("jp ")
        {
            text.replace_range(..2, "br");
        }
    }
}

/// Sends a jump to a jump straight on, and puts a `ret` or a fault in the place of a jump to it.
fn thread(lines: &mut [Line]) {
    let mut targets: HashMap<Label, Line> = HashMap::new();
    let mut next = Line::Stop;
    for line in lines.iter().rev() {
        match line {
            Line::Label(label) => drop(targets.insert(*label, next.clone())),
            // Going backward, a forward jump's own target is known already.
            Line::Branch(None, target) if let Some(onward @ Line::Branch(None, _)) = targets.get(target) => {
                next = onward.clone()
            }
            _ => next = line.clone(),
        }
    }
    for line in lines {
        let Line::Branch(flag, label) = *line else { continue };
        match &targets[&label] {
            Line::Branch(None, onward) => *line = Line::Branch(flag, *onward),
            Line::Instruction(text, _) if text == "ret" && flag.is_none() => {
                *line = Line::Instruction("ret".into(), None)
            }
            Line::Instruction(text, site)
                if let (Some(flag), Some(fault)) = (flag, text.strip_prefix("call raise_")) =>
            {
                *line = Line::Instruction(format!("call {},raise_{fault}", flag.name()), *site)
            }
            _ => {}
        }
    }
}

/// Drops the labels that nothing jumps to, and the code that only they led to.
fn reachable(mut lines: Vec<Line>) -> Vec<Line> {
    let used: HashSet<Label> = lines
        .iter()
        .filter_map(|line| if let Line::Branch(_, label) = line { Some(*label) } else { None })
        .collect();
    let mut is_live = true;
    lines.retain(|line| match line {
        Line::Label(label) => {
            is_live |= used.contains(label);
            used.contains(label)
        }
        Line::Stop => std::mem::replace(&mut is_live, false),
        _ => is_live,
    });
    lines
}

/// Drops jumps to the next line, and turns a jump over a jump, a fault or a `ret` into one instruction.
fn shorten(lines: Vec<Line>) -> Vec<Line> {
    let mut kept: Vec<Line> = Vec::new();
    for line in lines {
        if let Line::Label(here) = line {
            let end =
                kept.iter().rposition(|line| !matches!(line, Line::Label(_))).map_or(0, |last| last + 1);
            let (replaced, replacement) = match &kept[..end] {
                [.., Line::Branch(None, to), Line::Stop] if *to == here => (2, None),
                [.., Line::Branch(Some(_), to)] if *to == here => (1, None),
                [.., Line::Branch(Some(flag), over), Line::Branch(None, to), Line::Stop] if *over == here => {
                    (3, Some(Line::Branch(Some(flag.opposite()), *to)))
                }
                [.., Line::Branch(Some(flag), over), Line::Instruction(text, _), Line::Stop]
                    if *over == here && text == "ret" =>
                {
                    (3, Some(Line::Instruction(format!("ret {}", flag.opposite().name()), None)))
                }
                [.., Line::Branch(Some(flag), over), Line::Instruction(text, site), Line::Stop]
                    if *over == here
                        && let Some((mnemonic @ ("jp" | "call"), routine)) = text.split_once(' ')
                        && (mnemonic == "jp" || routine.starts_with("raise_"))
                        && !routine.contains(',') =>
                {
                    let flag = flag.opposite().name();
                    (3, Some(Line::Instruction(format!("{mnemonic} {flag},{routine}"), *site)))
                }
                _ => (0, None),
            };
            kept.splice(end - replaced..end, replacement);
        }
        kept.push(line);
    }
    kept
}
