//! What the library asks the host about characters beyond ASCII.

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};
use zonal_slab::packed::Tag;

use super::Vm;
use super::trap::Trap;
use super::word::{self, Model, Word, boolean, character, integer};

/// A mapping that gives several characters leaves one character alone.
fn single(c: char, mut mapped: impl Iterator<Item = char>) -> char {
    mapped.next().filter(|_| mapped.next().is_none()).unwrap_or(c)
}

/// Through upper case, so that `ß` and `ς` meet `ss` and `σ`.
fn folded(c: char) -> impl Iterator<Item = char> {
    c.to_uppercase().flat_map(char::to_lowercase)
}

/// Unicode keeps decimal digits in runs of ten that start with zero.
fn digit_value(c: char) -> Option<usize> {
    let run = ('\0'..=c).rev().take_while(|digit| digit.general_category() == GeneralCategory::DecimalNumber);
    run.count().checked_sub(1).map(|offset| offset % 10)
}

impl<G: Model> Vm<G> {
    pub(super) fn unicode(&mut self, question: Word<G>, subject: Word<G>) -> Result<Word<G>, Trap<G>> {
        let question = word::text(&self.heap, question);
        if subject.tag == Tag::String {
            let text = word::text(&self.heap, subject);
            return self.string(&match question.as_str() {
                "upcase" => text.to_uppercase(),
                "downcase" => text.to_lowercase(),
                _ => text.chars().flat_map(folded).collect(),
            });
        }
        let c = word::code_of(subject).and_then(char::from_u32).expect("the library passes a character");
        Ok(match question.as_str() {
            "upper-case?" => boolean(c.is_uppercase()),
            "lower-case?" => boolean(c.is_lowercase()),
            "alphabetic?" => boolean(c.is_alphabetic()),
            "whitespace?" => boolean(c.is_whitespace()),
            "digit-value" => digit_value(c).map_or(boolean(false), |value| integer(value as i64)),
            "upcase" => character(single(c, c.to_uppercase()).into()),
            "downcase" => character(single(c, c.to_lowercase()).into()),
            _ => character(single(c, folded(c)).into()),
        })
    }
}
