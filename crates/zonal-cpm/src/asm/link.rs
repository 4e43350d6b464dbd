//! Keeps the routines that `start` reaches, by name or by running into them.

use std::collections::HashMap;

use super::AsmError;
use super::parse::{Line, Need, Routine, Statement};

pub(super) fn link(routines: Vec<Routine>) -> Result<Vec<Routine>, AsmError> {
    let mut numbers = HashMap::new();
    for (number, routine) in routines.iter().enumerate() {
        if numbers.insert(routine.name.clone(), number).is_some() {
            return Err(AsmError::Invalid { line: routine.name.clone(), problem: "defined twice".into() });
        }
    }
    let missing = || AsmError::Invalid { line: "start".into(), problem: "it is not defined".into() };
    let entry = *numbers.get("start").ok_or_else(missing)?;
    let is_assembled = |line: &Line, linked: &[bool]| {
        line.needs.iter().all(|need| match need {
            Need::Linked(name) => numbers.get(name).is_some_and(|&number| linked[number]),
            Need::Defined(name) => numbers.contains_key(name),
        })
    };

    // Linking a routine can switch on `iflinked` lines, which link more: repeat until nothing is added.
    let mut linked = vec![false; routines.len()];
    loop {
        let mut reached = vec![false; routines.len()];
        let mut pending = vec![entry];
        while let Some(number) = pending.pop() {
            if reached.get_mut(number).is_none_or(|seen| std::mem::replace(seen, true)) {
                continue;
            }
            let mut runs_on = true;
            for line in routines[number].lines.iter().filter(|line| is_assembled(line, &linked)) {
                let owners = line.statement.symbols().into_iter().filter_map(|name| name.split('.').next());
                pending.extend(owners.filter_map(|owner| numbers.get(owner)));
                runs_on = match line.statement {
                    Statement::Comment => runs_on,
                    Statement::Label(_) => true,
                    Statement::Equate(..) | Statement::Skip(_) => false,
                    Statement::Bytes { continues, .. } | Statement::Branch { continues, .. } => continues,
                };
            }
            pending.extend(runs_on.then_some(number + 1));
        }
        if reached.iter().zip(&linked).all(|(&now, &before)| before || !now) {
            break;
        }
        linked.iter_mut().zip(reached).for_each(|(before, now)| *before |= now);
    }

    let mut kept: Vec<Routine> =
        routines.into_iter().zip(&linked).filter_map(|(routine, &keep)| keep.then_some(routine)).collect();
    kept.iter_mut().for_each(|routine| routine.lines.retain(|line| is_assembled(line, &linked)));
    Ok(kept)
}
