//! The JSON Patch between two values.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};
use imara_diff::{Algorithm, Diff, Token};

use crate::build::{Builder, Copies};
use crate::depth::deeper;
use crate::document::Document;
use crate::error::{Error, escaped};
use crate::raw::{Array, Kind, Map, Value};

/// Arrays deeper than this are compared index by index. Aligning an array reads all that it holds, so doing that at
/// every level would take the square of the depth.
const DEEPEST_ALIGNED: usize = 32;

impl Value {
    /// The JSON Patch (RFC 6902) that turns this value into one that [equals](PartialEq) `other`, for
    /// [`Document::patch`]. Arrays are compared as `diff` compares the lines of a text, so an element that was
    /// inserted or removed is one operation. A shared node that differs is replaced whole, since an edit within it
    /// would show elsewhere.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let (mut old, new) = (writ!({ tags: ["b", "c"] }), writ!({ tags: ["a", "b", "c"] }));
    /// let patch = old.diff(&new)?;
    /// assert_eq!(patch, writ!([{ op: "add", path: "/tags/0", value: "a" }]));
    /// old.patch(&patch)?;
    /// assert_eq!(old, new);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If memory runs out, or if `other` is absent.
    pub fn diff(&self, other: &Value) -> Result<Document, Error> {
        Document::build(|builder| {
            builder.begin_array();
            Differ { builder, copies: Copies::default(), path: Vec::new() }.values(self, other)?;
            builder.end_array();
            Ok(())
        })
    }
}

#[derive(Clone, Copy)]
enum Step<'v> {
    Key(&'v str),
    Index(usize),
}

struct Differ<'v, 'b, 'a, 'z> {
    builder: &'b mut Builder<'a, 'z>,
    copies: Copies<'v>,
    /// Where the values that are being compared lie, once the operations so far have been applied.
    path: Vec<Step<'v>>,
}

impl<'v> Differ<'v, '_, '_, '_> {
    fn values(&mut self, old: &'v Value, new: &'v Value) -> Result<(), Error> {
        let is_editable = old.shared_id().is_none();
        match (old.kind(), new.kind()) {
            (Kind::Map(old), Kind::Map(new)) if is_editable => self.maps(old, new),
            (Kind::Array(old), Kind::Array(new)) if is_editable && takes_elements(old, new) => {
                self.arrays(old, new)
            }
            _ if old == new => Ok(()),
            _ => self.operation("replace", Some(new)),
        }
    }

    /// Compares what lies one step down, where either side may have nothing.
    fn parts(&mut self, step: Step<'v>, old: Option<&'v Value>, new: Option<&'v Value>) -> Result<(), Error> {
        self.path.push(step);
        match (old, new) {
            (Some(old), Some(new)) => deeper(self.path.len(), |_| self.values(old, new))?,
            (Some(_), None) => self.operation("remove", None)?,
            (None, new) => self.operation("add", new)?,
        }
        self.path.pop();
        Ok(())
    }

    fn maps(&mut self, old: Map<'v>, new: Map<'v>) -> Result<(), Error> {
        old.iter().try_for_each(|(key, value)| self.parts(Step::Key(key), Some(value), new.get(key)))?;
        let mut added = new.iter().filter(|(key, _)| !old.contains_key(key));
        added.try_for_each(|(key, value)| self.parts(Step::Key(key), None, Some(value)))
    }

    fn arrays(&mut self, old: Array<'v>, new: Array<'v>) -> Result<(), Error> {
        let hunks = if self.path.len() < DEEPEST_ALIGNED && old.len().max(new.len()) < i32::MAX as usize {
            hunks(old, new)
        } else {
            vec![[0..old.len(), 0..new.len()]]
        };
        for [removed, added] in hunks {
            // All before the hunk is as in `new` by now. Removing from the back moves the fewest elements.
            let paired = removed.len().min(added.len());
            for offset in (0..added.len()).chain((paired..removed.len()).rev()) {
                let (before, after) = (removed.clone().nth(offset), added.clone().nth(offset));
                let (before, after) = (before.and_then(|at| old.get(at)), after.and_then(|at| new.get(at)));
                self.parts(Step::Index(added.start + offset), before, after)?;
            }
        }
        Ok(())
    }

    fn operation(&mut self, name: &str, value: Option<&'v Value>) -> Result<(), Error> {
        let pointer: String = self.path.iter().map(Step::in_pointer).collect();
        self.builder.begin_map();
        for (key, text) in [("op", name), ("path", &pointer)] {
            self.builder.key(key);
            self.builder.str(text);
        }
        if let Some(value) = value {
            self.builder.key("value");
            self.builder.value_among(value, &mut self.copies)?;
        }
        self.builder.end_map();
        self.builder.check()
    }
}

impl Step<'_> {
    fn in_pointer(&self) -> String {
        match self {
            Step::Key(key) => escaped(key),
            Step::Index(index) => format!("/{index}"),
        }
    }
}

/// Whether `old` can be edited into `new`. A typed array would refuse or round what its type cannot hold.
fn takes_elements(old: Array<'_>, new: Array<'_>) -> bool {
    !old.is_typed() || new.is_typed() && old.element() == new.element()
}

/// The runs of `old` and of `new` that lie between the elements that they have in common.
fn hunks<'v>(old: Array<'v>, new: Array<'v>) -> Vec<[Range<usize>; 2]> {
    // Most changes are few, so most elements are settled here, without being hashed.
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (old, new) = (old.iter().skip(start), new.iter().skip(start));
    let end = old.clone().rev().zip(new.clone().rev()).take_while(|(old, new)| old == new).count();
    // Hashing an element reads all that it holds, so the table keeps each hash for when it grows.
    let (mut tokens, hasher) = (HashTable::<(u64, &'v Value, Token)>::new(), DefaultHashBuilder::default());
    let [old, new]: [Vec<Token>; 2] = [old, new].map(|elements| {
        let token = |element| {
            let (hash, next) = (hasher.hash_one(element), Token(tokens.len() as u32));
            let entry = tokens.entry(hash, |known| (known.0, known.1) == (hash, element), |known| known.0);
            entry.or_insert((hash, element, next)).get().2
        };
        let count = elements.len() - end;
        elements.take(count).map(token).collect()
    });
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &old, &new, tokens.len() as u32);
    let in_array = |run: Range<u32>| start + run.start as usize..start + run.end as usize;
    diff.hunks().map(|hunk| [hunk.before, hunk.after].map(in_array)).collect()
}
