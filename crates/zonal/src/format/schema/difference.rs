//! Says how a stored schema differs from the one asked for.

use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::mem::discriminant;

use super::{Field, Schema, Shape, TypeIndex, Variant};
use crate::{Error, ErrorKind};

/// A stored schema can be made to differ from every type in every way; no real one comes near this.
const MOST_LINES: usize = 10_000;

impl Schema {
    /// Each way in which the types of an image differ from these, by type and field name. There are none if and
    /// only if the two schemas are equal.
    ///
    /// ```
    /// use zonal::schema::Schema;
    ///
    /// let (present, stored) = (Schema::of::<u64>(), Schema::of::<u8>());
    /// assert_eq!(present.differences_from(&stored), ["the root is `u8` in the image, and `u64` here"]);
    /// assert!(present.differences_from(&present).is_empty());
    /// ```
    pub fn differences_from(&self, stored: &Schema) -> Vec<String> {
        let mut comparison = Comparison {
            stored,
            wanted: self,
            met: BTreeSet::new(),
            pending: VecDeque::new(),
            lines: Vec::new(),
        };
        comparison.run();
        let (mut lines, mut said) = (comparison.lines, BTreeSet::new());
        // Each instance of a generic type has the same name, and so the same lines.
        lines.retain(|line| said.insert(line.clone()));
        if lines.is_empty() && self != stored {
            lines.push("its types have the same names, but another layout".into());
        }
        lines
    }

    /// The error for opening an image with the schema `stored` as this one.
    #[cold]
    pub(crate) fn refusal_of(&self, stored: &Schema) -> Error {
        let lines: String = self.differences_from(stored).iter().flat_map(|line| ["\n  ", line]).collect();
        let name = self.name_of(0);
        Error::new(
            ErrorKind::WrongType,
            format_args!(
                "the image holds other types than this `{name}` (`migrate` converts older ones):{lines}"
            ),
        )
    }
}

struct Comparison<'a> {
    stored: &'a Schema,
    wanted: &'a Schema,
    /// Pairs of a stored type and a wanted one.
    met: BTreeSet<(TypeIndex, TypeIndex)>,
    pending: VecDeque<(TypeIndex, TypeIndex)>,
    lines: Vec<String>,
}

impl Comparison<'_> {
    fn run(&mut self) {
        let (stored, wanted) = (self.stored, self.wanted);
        if stored.discipline != wanted.discipline {
            let (found, asked) = (stored.discipline.escape_debug(), &wanted.discipline);
            self.lines.push(format!("it is a `{found}` zone, not a `{asked}` one"));
        } else if stored.pointer != wanted.pointer {
            self.lines.push("its pointers have another form".into());
        }
        self.place("the root", 0, 0);
        while let Some((old, new)) = self.pending.pop_front().filter(|_| self.lines.len() < MOST_LINES) {
            self.parts(old, new);
        }
    }

    fn meet(&mut self, old: TypeIndex, new: TypeIndex) {
        if self.met.insert((old, new)) {
            self.pending.push_back((old, new));
        }
    }

    fn place(&mut self, place: &str, old: TypeIndex, new: TypeIndex) {
        let (old_name, new_name) = (self.stored.name_of(old), self.wanted.name_of(new));
        if old_name != new_name {
            self.lines.push(format!("{place} is `{old_name}` in the image, and `{new_name}` here"));
        }
        self.meet(old, new);
    }

    /// Compares what two types are made of, also if one was renamed or put in a container.
    fn parts(&mut self, old: TypeIndex, new: TypeIndex) {
        let (stored, wanted) = (self.stored, self.wanted);
        match (stored.map_type(old), wanted.map_type(new)) {
            (Some(old), Some(new)) => {
                self.meet(old.key.ty, new.key.ty);
                return self.meet(old.value.ty, new.value.ty);
            }
            (None, None) => {}
            _ => return,
        }
        let (old_shape, new_shape, name) =
            (&stored.types[old].shape, &wanted.types[new].shape, wanted.name_of(new));
        match (old_shape, new_shape) {
            (Shape::Struct { fields: old, .. }, Shape::Struct { fields: new, .. }) => {
                self.fields(&name, old, new)
            }
            (
                Shape::Enum { tag_bytes: old_bytes, variants: old, .. },
                Shape::Enum { tag_bytes: new_bytes, variants: new, .. },
            ) => {
                if old_bytes != new_bytes {
                    let (old, new) = (old_bytes.saturating_mul(8), new_bytes * 8);
                    self.lines
                        .push(format!("`{name}` has a tag of {old} bits in the image, and of {new} here"));
                }
                self.variants(&name, old, new);
            }
            _ => match (old_shape.inner(), new_shape.inner()) {
                (None, None)
                    if discriminant(old_shape) != discriminant(new_shape)
                        && old_shape.name() == Some(&name) =>
                {
                    self.lines.push(format!("`{name}` is another kind of type in the image"));
                }
                (None, None) => {}
                (Some(old), Some(new)) if discriminant(old_shape) == discriminant(new_shape) => {
                    self.meet(old, new)
                }
                (old_inner, new_inner) => self.meet(old_inner.unwrap_or(old), new_inner.unwrap_or(new)),
            },
        }
    }

    /// Reports the names that only one side has, and returns the pairs that both have.
    fn matched<'t, T>(
        &mut self,
        prefix: &str,
        old: &'t [T],
        new: &'t [T],
        name: fn(&T) -> &str,
    ) -> Vec<(&'t T, &'t T)> {
        let mut unmatched: BTreeMap<&str, &T> = old.iter().map(|old| (name(old), old)).collect();
        let mut pairs = Vec::new();
        for item in new {
            match unmatched.remove(name(item)) {
                Some(old) => pairs.push((old, item)),
                None => self.lines.push(format!("`{prefix}{}` is not in the image", name(item))),
            }
        }
        for gone in old.iter().map(name).filter(|name| unmatched.contains_key(name)) {
            self.lines.push(format!("`{prefix}{}` is only in the image", gone.escape_debug()));
        }
        pairs
    }

    fn fields(&mut self, owner: &str, old: &[Field], new: &[Field]) {
        let pairs = self.matched(&format!("{owner}."), old, new, |field| &field.name);
        if !pairs.is_sorted_by_key(|&(field, _)| core::ptr::from_ref(field)) {
            self.lines.push(format!("the fields of `{owner}` are in another order in the image"));
        }
        for (old, new) in pairs {
            self.place(&format!("`{owner}.{}`", new.name), old.ty, new.ty);
        }
    }

    fn variants(&mut self, owner: &str, old: &[Variant], new: &[Variant]) {
        let pairs = self.matched(&format!("{owner}::"), old, new, |variant| &variant.name);
        if !pairs.is_sorted_by_key(|&(variant, _)| core::ptr::from_ref(variant)) {
            self.lines.push(format!("the variants of `{owner}` are in another order in the image"));
        }
        for (old, new) in pairs {
            let name = format!("{owner}::{}", new.name);
            if old.tag != new.tag {
                self.lines
                    .push(format!("`{name}` has the tag {} in the image, and {} here", old.tag, new.tag));
            }
            self.fields(&name, &old.fields, &new.fields);
        }
    }
}
