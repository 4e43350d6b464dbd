//! JSON Pointers (RFC 6901), and the messages for paths that lead nowhere.

use std::borrow::Cow;

use crate::error::{Error, ErrorKind};
use crate::raw::{Kind, Value};

/// How many keys a message lists.
const MOST_LISTED: usize = 40;

/// Where a value is: a JSON Pointer such as `"/users/0/name"`, or its steps, which need no escapes, such as
/// `["users", "0", "name"]`. The empty pointer is the root.
///
/// ```
/// use zonal_writ::writ;
///
/// let mut doc = writ!({ "a/b": [0] });
/// doc.set("/a~1b/0", 1)?;
/// doc.set(["a/b", "-"], 2)?;
/// assert_eq!(doc["a/b"].to_json()?, "[1,2]");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Path {
    /// The keys and indices from the root on.
    ///
    /// # Errors
    ///
    /// If a JSON Pointer is malformed.
    fn steps(&self) -> Result<Vec<Cow<'_, str>>, Error>;
}

impl Path for str {
    fn steps(&self) -> Result<Vec<Cow<'_, str>>, Error> {
        let malformed =
            |why: &str| Error::new(ErrorKind::Pointer, format_args!("{self:?} is no JSON Pointer: {why}"));
        let steps =
            split(self).ok_or_else(|| malformed("each step starts with a slash, as in /users/0/name"))?;
        steps
            .collect::<Option<_>>()
            .ok_or_else(|| malformed("write ~0 for a tilde in a key, and ~1 for a slash"))
    }
}

impl Path for String {
    fn steps(&self) -> Result<Vec<Cow<'_, str>>, Error> {
        self.as_str().steps()
    }
}

impl<S: AsRef<str>> Path for [S] {
    fn steps(&self) -> Result<Vec<Cow<'_, str>>, Error> {
        Ok(self.iter().map(|step| step.as_ref().into()).collect())
    }
}

impl<S: AsRef<str>, const N: usize> Path for [S; N] {
    fn steps(&self) -> Result<Vec<Cow<'_, str>>, Error> {
        self.as_slice().steps()
    }
}

impl<P: Path + ?Sized> Path for &P {
    fn steps(&self) -> Result<Vec<Cow<'_, str>>, Error> {
        P::steps(self)
    }
}

/// The steps of a pointer, of which a malformed one is `None`.
#[inline]
fn split(pointer: &str) -> Option<impl Iterator<Item = Option<Cow<'_, str>>>> {
    let mut rest = Some(pointer).filter(|pointer| pointer.is_empty() || pointer.starts_with('/'))?;
    Some(std::iter::from_fn(move || {
        let tail = rest.get(1..)?;
        let mut escapes = false;
        let end = tail.bytes().inspect(|&byte| escapes |= byte == b'~').position(|byte| byte == b'/');
        let step;
        (step, rest) = tail.split_at(end.unwrap_or(tail.len()));
        Some(if escapes { unescaped(step).map(Cow::Owned) } else { Some(step.into()) })
    }))
}

fn unescaped(step: &str) -> Option<String> {
    let valid = step.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
    valid.then(|| step.replace("~1", "/").replace("~0", "~"))
}

#[inline]
pub(crate) fn index(step: &str) -> Option<usize> {
    let canonical = step == "0" || step.starts_with(|first: char| ('1'..='9').contains(&first));
    step.parse().ok().filter(|_| canonical)
}

/// The position of the part of `value` that `step` names.
pub(crate) fn position(value: &Value, step: &str) -> Result<usize, Error> {
    let found = match value.kind() {
        Kind::Map(map) => map.position(step),
        Kind::Array(array) => index(step).filter(|&index| index < array.len()),
        _ => None,
    };
    found.ok_or_else(|| missing(value, step))
}

#[inline(always)]
pub(crate) fn part<'a>(value: &'a Value, step: &str) -> Option<&'a Value> {
    value.get(step).or_else(|| value.get(index(step)?))
}

/// What a message tells of a value in which a step leads nowhere.
pub(crate) enum Whole<'a> {
    /// Its keys or the first of them, and how many it has.
    Map(Vec<&'a str>, usize),
    Array(usize),
    /// The name of its kind.
    Other(&'static str),
}

#[cold]
pub(crate) fn missing(value: &Value, step: &str) -> Error {
    let whole = match value.kind() {
        Kind::Map(map) => Whole::Map(map.keys().collect(), map.len()),
        Kind::Array(array) => Whole::Array(array.len()),
        kind => Whole::Other(kind.name()),
    };
    missing_in(whole, step)
}

#[cold]
pub(crate) fn missing_in(whole: Whole<'_>, step: &str) -> Error {
    let message = match whole {
        Whole::Map(_, 0) => format!("no key {step:?}: the map is empty"),
        Whole::Map(keys, len) => format!("no key {step:?}; the keys are {}", listed(keys, len, step)),
        Whole::Array(0) => format!("no element {step:?}: the array is empty"),
        Whole::Array(len) => format!("no element {step:?}: the array's indices are 0 to {}", len - 1),
        Whole::Other(kind) => format!("no {step:?}: the value is {kind}, which has no parts"),
    };
    let advice = if step.is_empty() {
        " (a slash at the end names the key \"\"; the root is the empty pointer)"
    } else {
        ""
    };
    Error::new(ErrorKind::Missing, message).advising(advice)
}

/// The `keys` of a map that has `len`; of many, those that start most like `wanted`.
fn listed(mut keys: Vec<&str>, len: usize, wanted: &str) -> String {
    if keys.len() > MOST_LISTED {
        let alike = |key: &str| {
            key.bytes().zip(wanted.bytes()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
        };
        keys.sort_by_cached_key(|key| std::cmp::Reverse(alike(key)));
    }
    let shown = keys.iter().take(MOST_LISTED).map(|key| match key.char_indices().nth(100) {
        Some((end, _)) => format!("{:?}…", &key[..end]),
        None => format!("{key:?}"),
    });
    let shown = shown.collect::<Vec<_>>().join(", ");
    if len > MOST_LISTED { format!("{shown} and {} more", len - MOST_LISTED) } else { shown }
}

impl Value {
    /// The value at a JSON Pointer, if there is one.
    ///
    /// ```
    /// let doc = zonal_writ::writ!({ "a/b": [10, 20] });
    /// assert_eq!(doc.pointer("/a~1b/1").unwrap(), 20);
    /// assert!(doc.pointer("/c").is_none());
    /// ```
    pub fn pointer(&self, pointer: &str) -> Option<&Value> {
        split(pointer)?.try_fold(self, |value, step| part(value, &step?))
    }

    /// Like [`pointer`](Self::pointer), with an error that says where the path ends and what is there.
    ///
    /// ```
    /// let doc = zonal_writ::writ!({ user: { name: "Ada", id: 1 } });
    /// let error = doc.find("/user/mail").unwrap_err();
    /// assert_eq!(error.to_string(), r#"at /user: no key "mail"; the keys are "name", "id""#);
    /// ```
    ///
    /// # Errors
    ///
    /// If the path is malformed, or there is no value at it.
    pub fn find(&self, path: impl Path) -> Result<&Value, Error> {
        let steps = path.steps()?;
        steps.iter().enumerate().try_fold(self, |value, (depth, step)| {
            part(value, step).ok_or_else(|| missing(value, step).under_all(&steps[..depth]))
        })
    }
}
