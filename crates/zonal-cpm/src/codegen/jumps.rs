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

/// Sends a jump to a jump straight on, and makes a jump to a `ret` a `ret`.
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

/// Drops jumps to the next line, and turns a jump over a jump or a `ret` into one instruction.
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
                _ => (0, None),
            };
            kept.splice(end - replaced..end, replacement);
        }
        kept.push(line);
    }
    kept
}
