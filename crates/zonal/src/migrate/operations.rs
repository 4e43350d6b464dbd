//! What a migration does with each pair of an old type and a new one.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::{Keys, Target};
use crate::reflect::{Reflection, Value};
use crate::schema::{PointerForm, Scalar, TypeIndex};

/// An index into [`Plan::operations`].
pub(super) type Id = usize;

pub(super) struct Plan<'a> {
    pub(super) operations: Vec<Operation<'a>>,
    /// The old type of each operation.
    pub(super) old_types: Vec<TypeIndex>,
    /// Whether an operation, or one that it leads to, makes a value that hashes or sorts differently.
    pub(super) alters: Vec<bool>,
    pub(super) root: Object,
    /// What becomes of the exported objects of each old type.
    pub(super) exports: BTreeMap<TypeIndex, Object>,
    /// The number of shared objects in the images of defaults, after which those of the old image are numbered.
    pub(super) first_shared: usize,
    pub(super) form: PointerForm,
}

/// An old value: in the image that is migrated, or in that of a default.
#[derive(Clone, Copy)]
pub(super) struct Old<'a> {
    pub(super) image: &'a Reflection<'a>,
    /// Where it starts; with a tail, that is after the tail's length.
    pub(super) at: usize,
    pub(super) tail: usize,
    /// What its word holds besides the pointer, if it is part of a tagged one.
    pub(super) tag: u64,
}

impl<'a> From<Value<'a>> for Old<'a> {
    fn from(value: Value<'a>) -> Old<'a> {
        Old { image: value.image, at: value.at, tail: value.tail, tag: value.tag() }
    }
}

/// A new value that gets a block, or is an element of one.
#[derive(Clone, Copy, Default)]
pub(super) struct Object {
    pub(super) operation: Id,
    pub(super) ty: TypeIndex,
    pub(super) size: usize,
    /// The size of an element of its tail, or 0.
    pub(super) element: usize,
    pub(super) pointers: bool,
}

/// One field, with its offsets in the old record and the new one.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) operation: Id,
}

/// Where text or a sequence is kept.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Storage {
    Block,
    Tail,
    Array(usize),
}

/// How a type says that there is no value.
#[derive(Clone, Copy)]
pub(super) enum Absence {
    /// It is no option.
    Never,
    ZeroWord,
    /// With a tag byte; a value lies at this offset.
    Tag(usize),
}

pub(super) struct NewVariant {
    pub(super) tag: u64,
    pub(super) steps: Vec<Step>,
}

pub(super) enum Operation<'a> {
    /// This many bytes stay as they are.
    Copy(usize),
    Number {
        from: Scalar,
        to: Scalar,
    },
    /// A string whose word keeps its size.
    String,
    Text {
        from: Storage,
        to: Storage,
    },
    Sequence {
        from: Storage,
        to: Storage,
        old_size: usize,
        element: Object,
    },
    Option {
        from: Absence,
        to: Absence,
        value: Id,
    },
    Box(Object),
    /// `first` tells the shared objects of each image apart.
    Ref {
        old: TypeIndex,
        first: usize,
        target: Object,
    },
    Record(Vec<Step>),
    /// The new variant for each old one that still has one.
    Enum {
        old_tag: usize,
        new_tag: usize,
        variants: Vec<Option<NewVariant>>,
    },
    /// A tagged word, with the operation for each tag.
    Tagged(Vec<Id>),
    Nested(Target),
    /// Runs an operation on another old value than this.
    Via(Detour<'a>, Id),
    /// Arranges the keys of a map, if `key` alters them. A hash map's index is otherwise copied by `index`.
    Arrange {
        keys: Keys,
        key: Object,
        index: Option<Step>,
    },
}

/// How one old value leads to another.
#[derive(Clone, Copy)]
pub(super) enum Detour<'a> {
    /// To the object of a box, which has this type.
    Unbox(TypeIndex),
    /// To the value of an option, which must have one.
    Unwrap(Absence),
    /// To a default.
    Default(Old<'a>),
    /// From a pair of an ordered map to the pair that takes its place, if any does.
    Reorder,
}
