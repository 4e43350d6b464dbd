//! The table from which a fault names its place, on a machine that has neither the source nor the emulator.
//!
//! It has an entry for each of the user's calls that may fault, by its return address. `print_place` in
//! `runtime/system.asm` looks for the first of those on the stack, so the program runs no slower for the table.

use std::collections::HashMap;

use zonal_scheme::ir::{FunctionId, SourceId};

use super::code::{Label, Line};
use super::data::{Data, string_object};

/// How the names of the routines start that only move or test values.
const HARMLESS: [&str; 13] = [
    "car",
    "cdr",
    "local_",
    "word_",
    "push_",
    "set_",
    "load_",
    "forget_",
    "boolean_",
    "is_",
    "slide_",
    "sure_",
    "captured_",
];
/// Above the numbers of a function's own labels.
const FIRST_LABEL: usize = 1 << 30;
const LONGEST_NAME: usize = 40;

pub(super) fn is_harmless(routine: &str) -> bool {
    HARMLESS.iter().any(|start| routine.starts_with(start))
}

#[derive(Default)]
pub(super) struct Places {
    entries: String,
    count: usize,
    /// Each string once, with its number.
    texts: HashMap<String, usize>,
    /// The offsets of each source's line ends.
    line_ends: HashMap<SourceId, Vec<usize>>,
}

impl Places {
    fn text(&mut self, text: String) -> String {
        let next = self.texts.len();
        format!("place_text_{}", self.texts.entry(text).or_insert(next))
    }

    /// A function's lines, with a label after each call that gets an entry.
    pub fn mark(&mut self, data: Data, function: FunctionId, lines: Vec<Line>) -> Vec<Line> {
        let short = |name: &str| {
            name.chars().filter(|letter| !letter.is_control()).take(LONGEST_NAME).collect::<String>()
        };
        let caller = short(&data.program.functions[function.0].name);
        let mut marked = Vec::new();
        for line in lines {
            marked.push(line.clone());
            let Line::Instruction(text, Some(site)) = line else { continue };
            if text.strip_prefix("call ").is_none_or(is_harmless) {
                continue;
            }
            let (site, label) = (&data.program.sites[site.0], FIRST_LABEL + self.count);
            let ends = self.line_ends.entry(site.source).or_insert_with(|| {
                data.program.sources[site.source.0].text().match_indices('\n').map(|(end, _)| end).collect()
            });
            let line = (ends.partition_point(|&end| end < site.offset) + 1).min(u16::MAX.into());
            let called =
                self.text(site.procedure.as_deref().map_or_else(|| "an expression".to_owned(), short));
            let caller = self.text(format!(" in {caller}, line "));
            self.entries += &format!("\tdw {}.l{label},{called},{caller},{line}\n", data.function(function));
            self.count += 1;
            marked.push(Line::Label(Label(label)));
        }
        marked
    }

    pub fn table(self) -> String {
        let mut texts: Vec<_> = self.texts.into_iter().map(|(text, number)| (number, text)).collect();
        texts.sort_unstable();
        let texts: String = texts
            .iter()
            .map(|(number, text)| format!("place_text_{number}:\n{}", string_object(text)))
            .collect();
        format!("places:\n{}\tdw 0\n{texts}", self.entries)
    }
}
