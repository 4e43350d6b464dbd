//! Moves runs of instructions that many places have in common into stubs.
//!
//! A run ends in a call or leaves its function, so the stub ends in a jump, and sharing costs one `jp` of time. For
//! example `ld b,a; ex de,hl; ld hl,NULL; ld a,1; call cons` becomes a call to those loads and a `jp cons`. The
//! routine finds the same stack and the same return address as before.

use std::collections::{BTreeMap, HashMap};

use super::Stubs;
use super::code::{Line, text};
use super::places::is_harmless;
use super::pushes::ignores_stack;
use crate::asm::size_of;

/// The bytes of a `call` or a `jp`.
const TRANSFER: usize = 3;
/// In instructions. Longer runs seldom repeat.
const LONGEST_RUN: usize = 14;
/// In instructions. A hot function shares only exits so long that the jump adds little to them.
const SHORTEST_HOT_RUN: usize = 7;

/// A function's lines, and what may be done to them.
pub(super) struct Body {
    pub lines: Vec<Line>,
    /// Whether a backtrace can name its calls, which must then stay where they are.
    pub has_sites: bool,
    pub is_hot: bool,
}

/// Where a run ends: a body's index and a line's.
type End = (usize, usize);

/// Whether each line lies between a label and a jump back to it.
fn in_loops(lines: &[Line]) -> Vec<bool> {
    let (mut labels, mut changes) = (HashMap::new(), vec![0; lines.len()]);
    for (at, line) in lines.iter().enumerate() {
        match line {
            Line::Label(label) => drop(labels.insert(*label, at)),
            Line::Branch(_, label) if let Some(&head) = labels.get(label) => {
                changes[head] += 1;
                changes[at] -= 1;
            }
            _ => {}
        }
    }
    let depths = changes.into_iter().scan(0, |depth: &mut i32, change| {
        *depth += change;
        Some(*depth)
    });
    depths.map(|depth| depth > 0).collect()
}

fn leaves(instruction: &str) -> bool {
    instruction == "ret" || instruction.starts_with("jp ") && !instruction.contains(',')
}

/// The routine that an instruction calls whatever the flags are.
fn callee(instruction: &str) -> Option<&str> {
    instruction.strip_prefix("call ").filter(|routine| !routine.contains(','))
}

/// Every run that could be shared, with the places where it ends.
fn runs(bodies: &[Body]) -> BTreeMap<Vec<&str>, Vec<End>> {
    let mut runs: BTreeMap<Vec<&str>, Vec<End>> = BTreeMap::new();
    for (number, body) in bodies.iter().enumerate() {
        for (end, is_in_loop) in in_loops(&body.lines).into_iter().enumerate() {
            let Some(last) = text(body.lines.get(end)) else { continue };
            if !leaves(last) && (body.is_hot || is_in_loop || callee(last).is_none()) {
                continue;
            }
            let can_move = |line: &&Line| {
                let is_named = |instruction: &str| {
                    instruction.strip_prefix("call ").is_some_and(|routine| !is_harmless(routine))
                };
                text(Some(line)).is_some_and(|instruction| !(body.has_sites && is_named(instruction)))
                    && (leaves(last) || ignores_stack(line))
            };
            let mut run = vec![last];
            for line in body.lines[..end].iter().rev().take(LONGEST_RUN - 1).take_while(can_move) {
                run.splice(..0, text(Some(line)));
                if !body.is_hot || run.len() >= SHORTEST_HOT_RUN {
                    runs.entry(run.clone()).or_default().push((number, end));
                }
            }
        }
    }
    runs.retain(|_, ends| ends.len() > 1);
    runs
}

/// The bytes saved by sharing a run of this size among some places.
fn saving(bytes: usize, places: usize) -> usize {
    (bytes.saturating_sub(TRANSFER) * places).saturating_sub(bytes)
}

/// Shares the runs that save most first. A line that one of them has taken is of no use to the others.
pub(super) fn share(bodies: &mut [Body], stubs: &mut Stubs) {
    let sized = |(run, ends): (Vec<&str>, Vec<End>)| {
        let bytes = run.iter().map(|instruction| size_of(instruction)).sum();
        (run.into_iter().map(String::from).collect(), bytes, ends)
    };
    let mut candidates: Vec<(Vec<String>, usize, Vec<End>)> = runs(bodies).into_iter().map(sized).collect();
    candidates.sort_by_key(|(_, bytes, ends)| std::cmp::Reverse(saving(*bytes, ends.len())));
    let mut fates: Vec<Vec<Fate>> = bodies.iter().map(|body| vec![Fate::Stays; body.lines.len()]).collect();
    for (number, (mut run, bytes, ends)) in candidates.into_iter().enumerate() {
        let (earlier, mut taken) = (run.len() - 1, Vec::<End>::new());
        for (body, end) in ends {
            let overlaps = taken.last().is_some_and(|&last| last >= (body, end - earlier));
            if !overlaps && fates[body][end - earlier..=end].iter().all(|&fate| fate == Fate::Stays) {
                taken.push((body, end));
            }
        }
        if saving(bytes, taken.len()) == 0 {
            continue;
        }
        let jump = callee(&run[earlier]).map(|routine| format!("jp {routine}"));
        let mnemonic = if jump.is_some() { "call" } else { "jp" };
        run.splice(run.len() - usize::from(jump.is_some()).., jump);
        let stub = stubs.add(&format!("shared_{number}"), &run.join("; "));
        for (body, end) in taken {
            fates[body][end - earlier..end].fill(Fate::Goes);
            fates[body][end] = Fate::IsReplaced;
            if let Line::Instruction(instruction, _) = &mut bodies[body].lines[end] {
                *instruction = format!("{mnemonic} {stub}");
            }
        }
    }
    for (body, fates) in bodies.iter_mut().zip(fates) {
        let mut fates = fates.into_iter();
        body.lines.retain(|_| fates.next() != Some(Fate::Goes));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Stays,
    Goes,
    IsReplaced,
}
