//! Changing and deleting parts, and jaq's traits for all that a value can do. A change copies one level of each
//! container on its path, and what lies beside the path stays in the image.

use jaq_core::box_iter::{BoxIter, box_once};
use jaq_core::path::Opt;
use jaq_core::val::Range;
use jaq_core::{ValT, ValX};

use super::fault::{check_stack, with_stack};
use super::number::Number;
use super::parts::{Bounds, cannot_index, cannot_iterate, position};
use super::value::{Array, Entries, Failure, Object, Text, Val};

/// The most nulls that an assignment past the end of an array may add.
const MOST_PADDING: usize = 1 << 24;

/// An update takes the first output of its filter, and deletes the part if there is none.
type Update<'f, 'a> = &'f dyn Fn(Val) -> Option<ValX<'a, Val>>;

fn with_key<'a>(mut entries: Entries, key: &Text, update: Update<'_, 'a>) -> ValX<'a, Val> {
    match update(entries.get_mut(key).map(std::mem::take).unwrap_or_default()).transpose()? {
        Some(value) => entries.insert(key.clone(), value),
        None => entries.shift_remove(key),
    };
    Ok(entries.into())
}

fn with_index<'a>(mut elements: Vec<Val>, index: &Number, update: Update<'_, 'a>) -> ValX<'a, Val> {
    let at =
        position(index, elements.len()).ok_or_else(|| Failure::str("Out of bounds negative array index"))?;
    match update(elements.get_mut(at).map(std::mem::take).unwrap_or_default()).transpose()? {
        Some(_) if at > elements.len() + MOST_PADDING => {
            return Err(Failure::str("Array index too large").into());
        }
        Some(value) => {
            elements.resize(elements.len().max(at + 1), Val::Null);
            elements[at] = value;
        }
        None if at < elements.len() => drop(elements.remove(at)),
        None => {}
    }
    Ok(elements.into())
}

fn with_slice<'a>(value: Val, bounds: &Bounds, opt: Opt, update: Update<'_, 'a>) -> ValX<'a, Val> {
    let (old, mut elements) = match value {
        Val::Null => (Val::Null, Vec::new()),
        Val::Array(array) => (Val::Array(array.clone()).slice(bounds)?, array.into_vec()),
        _ => {
            return opt.fail(value, |value| {
                Failure::str(format_args!("Cannot update a slice of {}", value.described())).into()
            });
        }
    };
    let new = match update(old).transpose()? {
        None => Vec::new(),
        Some(Val::Array(array)) => array.into_vec(),
        Some(_) => return Err(Failure::str("A slice of an array can only be assigned another array").into()),
    };
    elements.splice(bounds.among(elements.len())?, new);
    Ok(elements.into())
}

impl Val {
    /// The value without what `paths` lead to. All of them are read before anything moves, so that `del(.[0], .[1])`
    /// deletes the first two elements.
    pub(super) fn without(self, paths: &Val) -> Result<Val, Failure> {
        let steps = |path: &Val| match path {
            Val::Array(steps) => Ok(Array::into_vec(steps.clone())),
            _ => Err(Failure::str(format_args!("A path must be an array, not {}", path.described()))),
        };
        let mut paths = steps(paths)?.iter().map(steps).collect::<Result<Vec<_>, _>>()?;
        paths.sort();
        if paths.first().is_some_and(Vec::is_empty) { Ok(Val::Null) } else { self.pruned(&paths, 0) }
    }

    /// `paths` are sorted, longer than `depth`, and all lead to this value in that many steps.
    fn pruned(mut self, paths: &[Vec<Val>], depth: usize) -> Result<Val, Failure> {
        let mut doomed = Vec::new();
        for group in paths.chunk_by(|a, b| a[depth] == b[depth]) {
            let step = &group[0][depth];
            if group[0].len() == depth + 1 {
                doomed.push(step);
            } else if let part @ (Val::Bool(_)
            | Val::Number(_)
            | Val::Text(_)
            | Val::Array(_)
            | Val::Object(_)) = self.part(step)?
            {
                let part = with_stack(|| part.pruned(group, depth + 1))?;
                let replaced = self.map_index(step, Opt::Essential, |_| std::iter::once(Ok(part.clone())));
                self =
                    replaced.map_err(|thrown| thrown.get_err().ok().expect("only an error can be thrown"))?;
            }
        }
        match self {
            _ if doomed.is_empty() => Ok(self),
            Val::Null => Ok(self),
            Val::Object(object) => without_keys(object, &doomed),
            Val::Array(array) => without_elements(&array, &doomed),
            _ => Err(cannot_delete(self.type_name(), doomed[0])),
        }
    }
}

fn cannot_delete(container: &str, step: &Val) -> Failure {
    Failure::str(format_args!("Cannot delete {} from {container}", step.described()))
}

/// `keys` are sorted.
fn without_keys(object: Object, keys: &[&Val]) -> Result<Val, Failure> {
    if let Some(step) = keys.iter().find(|key| key.as_str().is_none()) {
        return Err(cannot_delete("object", step));
    }
    let mut entries = object.into_entries();
    entries.retain(|key, _| keys.binary_search_by(|doomed| doomed.as_str().cmp(&Some(key))).is_err());
    Ok(entries.into())
}

fn without_elements(array: &Array, steps: &[&Val]) -> Result<Val, Failure> {
    let mut stays = vec![true; array.len()];
    for step in steps {
        match step {
            Val::Number(index) => {
                if let Some(stays) = position(index, array.len()).and_then(|at| stays.get_mut(at)) {
                    *stays = false;
                }
            }
            Val::Object(slice) => stays[Bounds::in_path(slice)?.among(array.len())?].fill(false),
            _ => return Err(cannot_delete("array", step)),
        }
    }
    Ok(array.iter().zip(stays).filter_map(|(element, stays)| stays.then_some(element)).collect())
}

fn bounds(range: Range<&Val>) -> Bounds {
    Bounds(range.start.cloned().unwrap_or_default(), range.end.cloned().unwrap_or_default())
}

impl ValT for Val {
    fn from_num(text: &str) -> Result<Val, Failure> {
        Number::parse(text)
            .map(Val::Number)
            .ok_or_else(|| Failure::str(format_args!("Cannot parse {text:?} as a number")))
    }

    fn from_map<I: IntoIterator<Item = (Val, Val)>>(entries: I) -> Result<Val, Failure> {
        let entry = |(key, value): (Val, Val)| match key {
            Val::Text(key) => Ok((key, value)),
            _ => Err(Failure::str(format_args!("Cannot use {} as object key", key.described()))),
        };
        entries.into_iter().map(entry).collect::<Result<Entries, _>>().map(Val::from)
    }

    fn key_values(self) -> BoxIter<'static, Result<(Val, Val), Failure>> {
        check_stack();
        match self {
            Val::Array(array) => {
                Box::new(array.iter().enumerate().map(|(index, value)| Ok((index.into(), value))))
            }
            Val::Object(object) => Box::new(object.iter().map(|(key, value)| Ok((Val::Text(key), value)))),
            _ => box_once(Err(cannot_iterate(self))),
        }
    }

    fn values(self) -> BoxIter<'static, Result<Val, Failure>> {
        check_stack();
        match self {
            Val::Array(array) => Box::new(array.iter().map(Ok)),
            Val::Object(object) => Box::new(object.values().map(Ok)),
            _ => box_once(Err(cannot_iterate(self))),
        }
    }

    fn index(self, index: &Val) -> Result<Val, Failure> {
        self.part(index)
    }

    fn range(self, range: Range<&Val>) -> Result<Val, Failure> {
        self.slice(&bounds(range))
    }

    fn map_values<'a, I: Iterator<Item = ValX<'a, Val>>>(
        self,
        opt: Opt,
        f: impl Fn(Val) -> I,
    ) -> ValX<'a, Val> {
        check_stack();
        match self {
            Val::Array(array) => {
                array.into_vec().into_iter().filter_map(|element| f(element).next()).collect()
            }
            Val::Object(object) => {
                let update = |(key, value)| Some(f(value).next()?.map(|value| (key, value)));
                object
                    .into_entries()
                    .into_iter()
                    .filter_map(update)
                    .collect::<Result<Entries, _>>()
                    .map(Val::from)
            }
            _ => opt.fail(self, |value| cannot_iterate(value).into()),
        }
    }

    fn map_index<'a, I: Iterator<Item = ValX<'a, Val>>>(
        self,
        index: &Val,
        opt: Opt,
        f: impl Fn(Val) -> I,
    ) -> ValX<'a, Val> {
        let update = &|part: Val| f(part).next();
        match (self, index) {
            (Val::Object(object), Val::Text(key)) => with_key(object.into_entries(), key, update),
            (Val::Null, Val::Text(key)) => with_key(Entries::default(), key, update),
            (Val::Array(array), Val::Number(index)) => with_index(array.into_vec(), index, update),
            (Val::Null, Val::Number(index)) => with_index(Vec::new(), index, update),
            (value @ (Val::Null | Val::Array(_)), Val::Object(slice)) => {
                with_slice(value, &Bounds::in_path(slice)?, opt, update)
            }
            (value, _) => opt.fail(value, |value| cannot_index(&value, index).into()),
        }
    }

    fn map_range<'a, I: Iterator<Item = ValX<'a, Val>>>(
        self,
        range: Range<&Val>,
        opt: Opt,
        f: impl Fn(Val) -> I,
    ) -> ValX<'a, Val> {
        with_slice(self, &bounds(range), opt, &|part| f(part).next())
    }

    fn as_bool(&self) -> bool {
        !matches!(self, Val::Null | Val::Bool(false))
    }

    fn into_string(self) -> Val {
        if let Val::Text(_) = self { self } else { self.to_text().into() }
    }
}

impl jaq_std::ValT for Val {
    fn into_seq<S: FromIterator<Val>>(self) -> Result<S, Val> {
        if let Val::Array(array) = self { Ok(array.into_vec().into_iter().collect()) } else { Err(self) }
    }

    fn is_int(&self) -> bool {
        match self {
            Val::Number(Number::Decimal(digits)) => !digits.contains(['.', 'e', 'E']),
            _ => matches!(self, Val::Number(Number::Int(_))),
        }
    }

    fn as_isize(&self) -> Option<isize> {
        if let Val::Number(number) = self { number.as_int()?.try_into().ok() } else { None }
    }

    fn as_f64(&self) -> Option<f64> {
        if let Val::Number(number) = self { Some(number.to_f64()) } else { None }
    }

    fn is_utf8_str(&self) -> bool {
        self.as_str().is_some()
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        self.as_str().map(str::as_bytes)
    }

    fn as_sub_str(&self, piece: &[u8]) -> Val {
        String::from_utf8_lossy(piece).into_owned().into()
    }

    fn from_utf8_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Val {
        String::from_utf8_lossy(bytes.as_ref()).into_owned().into()
    }
}
