//! Reading the parts of a value: by key, by index and by slice.

use std::ops::Range;

use super::fault::with_stack;
use super::number::Number;
use super::value::{Array, Failure, Object, Val};

/// The bounds of a slice, each a number or null.
pub(super) struct Bounds(pub(super) Val, pub(super) Val);

impl Bounds {
    /// A path says a slice as `{"start": 1, "end": null}`.
    pub(super) fn in_path(step: &Object) -> Result<Bounds, Failure> {
        let bounds = step.get("start").zip(step.get("end")).map(|(start, end)| Bounds(start, end));
        bounds.ok_or_else(|| Failure::str("A slice needs the keys \"start\" and \"end\""))
    }

    /// The positions that the slice covers among `len`.
    pub(super) fn among(&self, len: usize) -> Result<Range<usize>, Failure> {
        let position = |bound: &Val, default: usize, round: fn(f64) -> f64| match bound {
            Val::Null => Ok(default),
            Val::Number(number) => {
                let bound = number.to_f64();
                Ok((round(if bound < 0.0 { bound + len as f64 } else { bound }) as usize).min(len))
            }
            _ => Err(Failure::str("Start and end indices of an array slice must be numbers")),
        };
        let start = position(&self.0, 0, f64::floor)?;
        Ok(start..position(&self.1, len, f64::ceil)?.max(start))
    }
}

/// The position that an index names, counting from the end if it is negative. It may be past the end.
pub(super) fn position(index: &Number, len: usize) -> Option<usize> {
    let index = index.to_f64().floor();
    let position = if index < 0.0 { index + len as f64 } else { index };
    (position >= 0.0).then_some(position as usize)
}

pub(super) fn cannot_index(value: &Val, index: &Val) -> Failure {
    let index = if let Val::Text(_) = index { format!("string {index}") } else { index.type_name().into() };
    Failure::str(format_args!("Cannot index {} with {index}", value.type_name()))
}

/// `..` tries every scalar, so this message is put together only if it is read.
pub(super) fn cannot_iterate(value: Val) -> Failure {
    Failure::typ(value, "an array or an object")
}

impl Val {
    /// `.[index]`
    pub(super) fn part(&self, index: &Val) -> Result<Val, Failure> {
        Ok(match (self, index) {
            (Val::Object(object), Val::Text(key)) => object.get(key).unwrap_or_default(),
            (Val::Array(array), Val::Number(index)) => {
                position(index, array.len()).and_then(|at| array.get(at)).unwrap_or_default()
            }
            (Val::Array(array), Val::Array(run)) => starts_of(&run.clone().into_vec(), array),
            (Val::Array(_) | Val::Text(_), Val::Object(step)) => self.slice(&Bounds::in_path(step)?)?,
            (Val::Null, Val::Text(_) | Val::Number(_) | Val::Object(_)) => Val::Null,
            _ => return Err(cannot_index(self, index)),
        })
    }

    /// `.[start:end]`
    pub(super) fn slice(&self, bounds: &Bounds) -> Result<Val, Failure> {
        match self {
            Val::Null => Ok(Val::Null),
            Val::Array(array) => {
                let range = bounds.among(array.len())?;
                Ok(array.iter_from(range.start).take(range.len()).collect())
            }
            Val::Text(text) => {
                let range = bounds.among(text.chars().count())?;
                Ok(text.chars().take(range.end).skip(range.start).collect::<String>().into())
            }
            _ => Err(Failure::str(format_args!("Cannot slice {}", self.described()))),
        }
    }

    pub(super) fn length(&self) -> Result<Val, Failure> {
        Ok(match self {
            Val::Null => 0_usize.into(),
            Val::Bool(_) => return Err(Failure::str(format_args!("{} has no length", self.described()))),
            Val::Number(number) if number.to_f64().is_sign_negative() => Val::Number(number.negated()),
            Val::Number(_) => self.clone(),
            Val::Text(text) => text.chars().count().into(),
            Val::Array(array) => array.len().into(),
            Val::Object(object) => object.len().into(),
        })
    }

    pub(super) fn has(&self, step: &Val) -> Result<bool, Failure> {
        match (self, step) {
            (Val::Null, _) => Ok(false),
            (Val::Object(object), Val::Text(key)) => Ok(object.get(key).is_some()),
            (Val::Array(array), Val::Number(index)) => {
                Ok((0.0..array.len() as f64).contains(&index.to_f64()))
            }
            _ => Err(Failure::str(format_args!(
                "Cannot check whether {} has a {} key",
                self.type_name(),
                step.type_name()
            ))),
        }
    }

    pub(super) fn contains(&self, other: &Val) -> bool {
        with_stack(|| match (self, other) {
            (Val::Text(text), Val::Text(piece)) => text.contains(&**piece),
            (Val::Array(ours), Val::Array(theirs)) => {
                theirs.iter().all(|wanted| ours.iter().any(|element| element.contains(&wanted)))
            }
            (Val::Object(ours), Val::Object(theirs)) => {
                theirs.iter().all(|(key, wanted)| ours.get(&key).is_some_and(|value| value.contains(&wanted)))
            }
            _ => self == other,
        })
    }

    /// Where `wanted` starts in a string, counted in characters, or in an array.
    pub(super) fn indices(&self, wanted: &Val) -> Result<Val, Failure> {
        match (self, wanted) {
            (Val::Text(text), Val::Text(piece)) => {
                let starts = text.char_indices().enumerate();
                let found =
                    starts.filter(|(_, (at, _))| !piece.is_empty() && text[*at..].starts_with(&**piece));
                Ok(found.map(|(index, _)| index.into()).collect())
            }
            (Val::Array(_), Val::Array(_)) | (Val::Null, _) => self.part(wanted),
            (Val::Array(array), _) => Ok(starts_of(std::slice::from_ref(wanted), array)),
            _ => Err(cannot_index(self, wanted)),
        }
    }
}

fn starts_of(run: &[Val], array: &Array) -> Val {
    let elements = if run.is_empty() { Vec::new() } else { array.clone().into_vec() };
    let windows = elements.windows(run.len().max(1)).enumerate();
    windows.filter(|(_, window)| *window == run).map(|(start, _)| start.into()).collect()
}
