//! The values that a filter works on, and their order.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::ops::Deref;
use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::fault::with_stack;
use super::number::Number;
use super::stored::Stored;

/// The variants are in jq's order of types. A clone shares all that the value holds.
#[derive(Clone, Default)]
pub(super) enum Val {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    Text(Text),
    Array(Array),
    Object(Object),
}

pub(super) type Values = Box<dyn Iterator<Item = Val>>;

pub(super) type Failure = jaq_core::Error<Val>;

/// A `String`, so that its only owner can append to it in place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Text(pub(super) Rc<String>);

#[derive(Clone)]
pub(super) enum Array {
    Made(Rc<Parts<Vec<Val>>>),
    Stored(Stored),
    /// jq has no bytes, so a filter sees numbers. They are bytes again in its output, unless it has changed them.
    Bytes(Rc<[u8]>),
}

#[derive(Clone)]
pub(super) enum Object {
    Made(Rc<Parts<Entries>>),
    Stored(Stored),
}

pub(super) type Entries = IndexMap<Text, Val, RandomState>;

/// The parts of a container, which are dropped without overflowing the stack.
#[derive(Clone)]
pub(super) struct Parts<T: Default>(T);

impl<T: Default> Parts<T> {
    fn into_inner(mut self: Rc<Self>) -> T
    where
        T: Clone,
    {
        std::mem::take(&mut Rc::make_mut(&mut self).0)
    }
}

impl<T: Default> Drop for Parts<T> {
    fn drop(&mut self) {
        with_stack(|| drop(std::mem::take(&mut self.0)));
    }
}

impl Array {
    pub(super) fn len(&self) -> usize {
        match self {
            Array::Made(elements) => elements.0.len(),
            Array::Stored(stored) => stored.len(),
            Array::Bytes(bytes) => bytes.len(),
        }
    }

    pub(super) fn get(&self, index: usize) -> Option<Val> {
        match self {
            Array::Made(elements) => elements.0.get(index).cloned(),
            Array::Stored(stored) => stored.element(index),
            Array::Bytes(bytes) => bytes.get(index).map(|&byte| usize::from(byte).into()),
        }
    }

    pub(super) fn iter(&self) -> Values {
        self.iter_from(0)
    }

    pub(super) fn iter_from(&self, start: usize) -> Values {
        match self.clone() {
            Array::Stored(stored) => Box::new(stored.values_from(start)),
            array => Box::new((start..array.len()).map(move |index| array.get(index).unwrap_or_default())),
        }
    }

    /// The elements, to change. Those that are containers stay where they are.
    pub(super) fn into_vec(self) -> Vec<Val> {
        match self {
            Array::Made(elements) => elements.into_inner(),
            _ => self.iter().collect(),
        }
    }
}

impl Object {
    pub(super) fn len(&self) -> usize {
        match self {
            Object::Made(entries) => entries.0.len(),
            Object::Stored(stored) => stored.len(),
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<Val> {
        match self {
            Object::Made(entries) => entries.0.get(key).cloned(),
            Object::Stored(stored) => stored.get(key),
        }
    }

    pub(super) fn iter(&self) -> Box<dyn Iterator<Item = (Text, Val)>> {
        match self.clone() {
            Object::Made(entries) => Box::new((0..self.len()).map_while(move |index| {
                entries.0.get_index(index).map(|(key, value)| (key.clone(), value.clone()))
            })),
            Object::Stored(stored) => Box::new(stored.entries()),
        }
    }

    pub(super) fn values(&self) -> Values {
        match self {
            Object::Made(_) => Box::new(self.iter().map(|(_, value)| value)),
            Object::Stored(stored) => Box::new(stored.values_from(0)),
        }
    }

    /// The entries, to change. The values that are containers stay where they are.
    pub(super) fn into_entries(self) -> Entries {
        match self {
            Object::Made(entries) => entries.into_inner(),
            Object::Stored(_) => self.iter().collect(),
        }
    }

    /// jq compares the sorted keys first, and then the values in that order.
    fn compare(&self, other: &Object) -> Ordering {
        if self.len() == 0 || other.len() == 0 {
            return self.len().cmp(&other.len());
        }
        let [ours, theirs] = [self, other].map(|object| {
            let mut entries: Vec<(Text, Val)> = object.iter().collect();
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            entries.into_iter().unzip::<_, _, Vec<Text>, Vec<Val>>()
        });
        ours.cmp(&theirs)
    }
}

impl Val {
    pub(super) fn type_name(&self) -> &'static str {
        ["null", "boolean", "number", "string", "array", "object"][self.rank()]
    }

    fn rank(&self) -> usize {
        match self {
            Val::Null => 0,
            Val::Bool(_) => 1,
            Val::Number(_) => 2,
            Val::Text(_) => 3,
            Val::Array(_) => 4,
            Val::Object(_) => 5,
        }
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        if let Val::Text(text) = self { Some(text) } else { None }
    }

    pub(super) fn is_nan(&self) -> bool {
        matches!(self, Val::Number(Number::Float(float)) if float.is_nan())
    }
}

impl Ord for Val {
    fn cmp(&self, other: &Val) -> Ordering {
        match (self, other) {
            (Val::Bool(a), Val::Bool(b)) => a.cmp(b),
            (Val::Number(a), Val::Number(b)) => a.numeric().compare(b.numeric()),
            (Val::Text(a), Val::Text(b)) => a.cmp(b),
            // jaq tells an array by comparing it with `[]`, which must not read it.
            (Val::Array(a), Val::Array(b)) if a.len() == 0 || b.len() == 0 => a.len().cmp(&b.len()),
            (Val::Array(a), Val::Array(b)) => with_stack(|| a.iter().cmp(b.iter())),
            (Val::Object(a), Val::Object(b)) => with_stack(|| a.compare(b)),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Val {
    fn partial_cmp(&self, other: &Val) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// NaN equals nothing, as in jq, although it has its place in the order.
impl PartialEq for Val {
    fn eq(&self, other: &Val) -> bool {
        match (self, other) {
            (Val::Array(a), Val::Array(b)) => a.len() == b.len() && with_stack(|| a.iter().eq(b.iter())),
            (Val::Object(a), Val::Object(b)) => {
                a.len() == b.len() && with_stack(|| a.iter().all(|(key, value)| b.get(&key) == Some(value)))
            }
            _ => self.cmp(other).is_eq() && !self.is_nan(),
        }
    }
}

impl Eq for Val {}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl<S: Into<String>> From<S> for Text {
    fn from(text: S) -> Text {
        Text(Rc::new(text.into()))
    }
}

macro_rules! conversions {
    ($($ty:ty: |$value:ident| $val:expr;)*) => {$(
        impl From<$ty> for Val {
            fn from($value: $ty) -> Val {
                $val
            }
        }
    )*};
}

conversions! {
    bool: |truth| Val::Bool(truth);
    isize: |int| Val::Number(Number::Int(int as i128));
    usize: |int| Val::Number(Number::Int(int as i128));
    f64: |float| Val::Number(Number::computed(float));
    String: |text| Val::Text(text.into());
    &str: |text| Val::Text(text.into());
    Vec<Val>: |elements| Val::Array(Array::Made(Rc::new(Parts(elements))));
    Entries: |entries| Val::Object(Object::Made(Rc::new(Parts(entries))));
    // A slice, as a step of a path.
    jaq_core::val::Range<Val>: |range| {
        let bounds = [("start", range.start), ("end", range.end)];
        bounds.into_iter().map(|(name, bound)| (name.into(), bound.unwrap_or_default())).collect::<Entries>().into()
    };
}

impl FromIterator<Val> for Val {
    fn from_iter<I: IntoIterator<Item = Val>>(elements: I) -> Val {
        Vec::from_iter(elements).into()
    }
}
