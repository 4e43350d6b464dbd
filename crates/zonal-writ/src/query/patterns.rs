//! The matching under jaq's `match`, `capture`, `sub` and `splits`. jaq's own compiles a pattern at each use, leaves
//! out a group that took no part, which renumbers the others, and panics if groups match out of order.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use regex_bites::{Captures, Match, Regex, RegexBuilder};

use super::value::{Entries, Failure, Text, Val};

/// A filter that makes more patterns than this makes them from its data, and they will not come again.
const MOST_KEPT: usize = 64;

/// The patterns that a run has compiled, by their text and flags.
#[derive(Default)]
pub(super) struct Patterns(RefCell<HashMap<(Text, Text), Rc<Regex>>>);

/// What a search lists, in the order of the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    /// For each match an array: the whole of it, and then its groups.
    Matches,
    /// The strings before, between and after the matches.
    Gaps,
    Both,
}

/// A pattern and the text to look for it in.
pub(super) struct Search {
    regex: Rc<Regex>,
    flags: Text,
    text: Text,
}

impl Patterns {
    pub(super) fn search(&self, text: Val, pattern: Val, flags: Val) -> Result<Search, Failure> {
        let string = |value: Val| {
            if let Val::Text(text) = value { Ok(text) } else { Err(Failure::typ(value, "string")) }
        };
        let flags = if let Val::Null = flags { "".into() } else { string(flags)? };
        let (text, key) = (string(text)?, (string(pattern)?, flags));
        let mut known = self.0.borrow_mut();
        if !known.contains_key(&key) {
            if known.len() == MOST_KEPT {
                known.clear();
            }
            known.insert(key.clone(), compiled(&key.0, &key.1)?.into());
        }
        Ok(Search { regex: known[&key].clone(), flags: key.1, text })
    }
}

/// The flags mean what they do in jq, where `m` and `p` let a dot match a line end, and `s` is the default.
fn compiled(pattern: &str, flags: &str) -> Result<Regex, Failure> {
    if let Some(flag) = flags.chars().find(|&flag| !"gimnpsx".contains(flag)) {
        return Err(Failure::str(format_args!("{flag:?} is not a flag of a regular expression")));
    }
    RegexBuilder::new(pattern)
        .case_insensitive(flags.contains('i'))
        .ignore_whitespace(flags.contains('x'))
        .dot_matches_new_line(flags.contains(['m', 'p']))
        .build()
        .map_err(|error| Failure::str(format_args!("{pattern:?} is not a valid regular expression: {error}")))
}

impl Search {
    fn counts(&self, found: Match<'_>) -> bool {
        !(found.is_empty() && self.flags.contains('n'))
    }

    pub(super) fn finds_any(&self) -> bool {
        self.regex.find_iter(&self.text).any(|found| self.counts(found))
    }

    pub(super) fn list(&self, listing: Listing) -> Val {
        let whole = |captures: &Captures<'_>| captures.get(0).map_or(0..0, |found| found.range());
        let all = self
            .regex
            .captures_iter(&self.text)
            .filter(|all| all.get(0).is_some_and(|found| self.counts(found)));
        // The end of the last match, in bytes and in characters.
        let (mut listed, mut end, mut offset) = (Vec::new(), 0, 0);
        for captures in all.take(if self.flags.contains('g') { usize::MAX } else { 1 }) {
            let found = whole(&captures);
            if listing != Listing::Matches {
                listed.push(self.text[end..found.start].into());
            }
            if listing != Listing::Gaps {
                let groups = captures.iter().zip(self.regex.capture_names()).enumerate();
                let offset_of = |group: Match<'_>| offset + self.text[end..group.start()].chars().count();
                let described = groups.map(|(number, (group, name))| {
                    let mut entries = described(group.map(|group| (offset_of(group), group.as_str())));
                    entries.extend((number != 0).then(|| ("name".into(), name.map_or(Val::Null, Val::from))));
                    Val::from(entries)
                });
                listed.push(described.collect());
            }
            (end, offset) = (found.end, offset + self.text[end..found.end].chars().count());
        }
        listed.extend((listing != Listing::Matches).then(|| self.text[end..].into()));
        listed.into()
    }
}

/// A group's offset and text as jq gives them, also if it took no part in the match.
fn described(group: Option<(usize, &str)>) -> Entries {
    let values = match group {
        Some((offset, text)) => [offset.into(), text.chars().count().into(), text.into()],
        None => [(-1_isize).into(), 0_isize.into(), Val::Null],
    };
    ["offset", "length", "string"].map(Text::from).into_iter().zip(values).collect()
}
