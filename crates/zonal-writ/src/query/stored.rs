//! An array or an object that is still in its image. Each look inside reads one part, and a failure to is a fault.

use std::rc::Rc;

use super::fault::raise;
use super::number::Number;
use super::value::{Array, Object, Text, Val};
use crate::error::{Error, ErrorKind};
use crate::reader::{Outline, Part};

/// A path may go round a cycle until it is this long.
const LONGEST_IN_CYCLE: u32 = 1000;

/// No path is longer. Only a forged file has a cycle without a shared node, and this ends a walk in that too.
const LONGEST: u32 = 1_000_000;

#[derive(Clone)]
pub(super) struct Stored(Rc<Container>);

struct Container {
    part: Part,
    len: usize,
    trail: Trail,
}

/// Enough of the path from the input to tell that it goes round a cycle, by Brent's method: the path leaves a mark on
/// a shared node each time that its length has doubled, and a cycle leads back to the mark.
#[derive(Clone, Copy, Default)]
struct Trail {
    steps: u32,
    mark: Option<usize>,
}

impl Trail {
    fn onto(self, part: &Part) -> Result<Trail, Error> {
        let steps = self.steps + 1;
        let id = if steps > LONGEST_IN_CYCLE { part.shared_id()? } else { None };
        if id.is_some() && id == self.mark {
            Err(Error::new(ErrorKind::Query, "the filter goes round a cycle in the data without end"))
        } else if steps > LONGEST {
            Err(Error::new(
                ErrorKind::Query,
                format_args!("the filter follows a path of more than {LONGEST} steps"),
            ))
        } else {
            Ok(Trail { steps, mark: self.mark.filter(|_| !steps.is_power_of_two()).or(id) })
        }
    }

    /// The value of `part`, which lies one step on.
    fn read(self, part: Part) -> Result<Val, Error> {
        let outline = part.outline()?;
        let stored =
            |len: usize| self.onto(&part).map(|trail| Stored(Rc::new(Container { part, len, trail })));
        Ok(match outline {
            Outline::Null => Val::Null,
            Outline::Bool(truth) => Val::Bool(truth),
            Outline::Int(int) => Val::Number(Number::Int(int.into())),
            Outline::Uint(uint) => Val::Number(Number::Int(uint.into())),
            Outline::Float(float) => Val::Number(Number::Float(float)),
            Outline::Decimal(digits) => Val::Number(Number::Decimal(digits.into())),
            Outline::Str(text) => text.into(),
            Outline::Bytes(bytes) => Val::Array(Array::Bytes(bytes.into())),
            Outline::Array(len) => Val::Array(Array::Stored(stored(len)?)),
            Outline::Map(len) => Val::Object(Object::Stored(stored(len)?)),
        })
    }

    fn step(self, part: Result<Part, Error>) -> Val {
        or_raise(part.and_then(|part| self.read(part)))
    }
}

fn or_raise<T>(outcome: Result<T, Error>) -> T {
    outcome.unwrap_or_else(|error| raise(error))
}

impl Val {
    pub(super) fn of_part(part: Part) -> Result<Val, Error> {
        Trail::default().read(part)
    }
}

impl Stored {
    pub(super) fn part(&self) -> &Part {
        &self.0.part
    }

    pub(super) fn len(&self) -> usize {
        self.0.len
    }

    pub(super) fn get(&self, key: &str) -> Option<Val> {
        self.0.part.get(key).transpose().map(|part| self.0.trail.step(part))
    }

    pub(super) fn element(&self, index: usize) -> Option<Val> {
        self.0.part.at(index).transpose().map(|part| self.0.trail.step(part))
    }

    /// The elements, or the values without their keys, from a position on.
    pub(super) fn values_from(&self, mut skipped: usize) -> impl Iterator<Item = Val> + use<> {
        let (mut children, trail) = (or_raise(self.0.part.children()), self.0.trail);
        std::iter::from_fn(move || {
            children.nth_value(std::mem::take(&mut skipped)).map(|part| trail.step(part))
        })
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (Text, Val)> + use<> {
        let trail = self.0.trail;
        let children = or_raise(self.0.part.children()).map(or_raise);
        children.map(move |(key, part)| (key.unwrap_or_default().into(), trail.step(Ok(part))))
    }
}
