//! What a migration does with each pair of an old type and a new one.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use super::numbers::Numeric;
use super::{Keys, Target};
use crate::raw::describe::Conversion;
use crate::schema::{PointerForm, Scalar, TypeIndex};
use crate::{Error, Image};

/// An index into [`Plan::operations`].
pub(super) type Id = usize;

pub(super) type MakeDefault = fn() -> Result<Image, Error>;

/// It depends on types alone, so it serves for every image that has them.
pub(super) struct Plan {
    pub(super) operations: Vec<Operation>,
    /// The old type of each operation.
    pub(super) old_types: Vec<TypeIndex>,
    pub(super) root: Object,
    /// What becomes of the exported objects of each old type. Those of any other type are skipped.
    pub(super) exports: BTreeMap<TypeIndex, Shared>,
    /// The form of pointer in the new image.
    pub(super) form: PointerForm,
    /// How to make each default that is used, by the number of its hint.
    pub(super) defaults: BTreeMap<usize, MakeDefault>,
    pub(super) calls: Vec<Call>,
    /// The conversions that those call, by the number of their hint.
    pub(super) worksheets: BTreeMap<usize, Worksheet>,
    /// What a partial read leaves out.
    pub(super) skipped: Vec<String>,
}

/// A user's conversion, applied to one old type.
pub(super) struct Call {
    /// The number of its hint.
    pub(super) conversion: usize,
    /// Writes a row of the worksheet, with its input.
    pub(super) row: Object,
    /// The old type and the offset of the value that an error names.
    pub(super) subject: (TypeIndex, usize),
}

/// How to write the [worksheet](crate::schema::conversions) of a conversion, and to read it once it is filled in.
pub(super) struct Worksheet {
    pub(super) conversion: Conversion,
    pub(super) form: PointerForm,
    /// Copies the input of a row that has been filled in.
    pub(super) retrace: Object,
    /// Where in a row its output's box is, and the type of the output.
    pub(super) output: (usize, TypeIndex),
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

#[derive(Clone)]
pub(super) struct NewVariant {
    pub(super) tag_size: usize,
    pub(super) tag: u64,
    pub(super) steps: Vec<Step>,
}

/// The size of an old enum's tag, and the new variant for each old one that still has one.
#[derive(Clone)]
pub(super) struct Variants {
    pub(super) old_tag: usize,
    pub(super) new: Vec<Option<NewVariant>>,
}

#[derive(Clone, Copy)]
pub(super) struct Sequence {
    pub(super) from: Storage,
    pub(super) to: Storage,
    pub(super) old_size: usize,
    pub(super) element: Object,
}

/// Which image an old value lies in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// The one that is migrated.
    Stored,
    /// That of the default whose hint has this number.
    Default(usize),
    /// A worksheet that has been filled in, with the index of its types in the planner.
    Worksheet(usize),
}

/// The shared objects of one old type.
#[derive(Clone, Copy)]
pub(super) struct Shared {
    pub(super) old: TypeIndex,
    pub(super) source: Source,
    pub(super) target: Object,
}

/// Builds a collection anew from the entries of an old one.
#[derive(Clone, Copy)]
pub(super) struct Collect {
    /// The storage of an old sequence and the size of its elements, or none for an old map or set.
    pub(super) from: Option<(Storage, usize)>,
    /// The new element or pair. Its operation starts with [`Detour::Gathered`].
    pub(super) entry: Object,
    pub(super) into: Collection,
}

#[derive(Clone, Copy)]
pub(super) enum Collection {
    Vector,
    /// With the offsets of its pairs and its index.
    Hashed {
        keys: NewKeys,
        pairs: usize,
        slots: usize,
    },
    /// With the offsets of its count and its root, and the [`Operation::Node`] that writes the root.
    Ordered {
        keys: NewKeys,
        count: usize,
        root: usize,
        node: Id,
    },
}

/// The keys of a map that is built anew.
#[derive(Clone, Copy)]
pub(super) struct NewKeys {
    pub(super) code: Keys,
    pub(super) key: Object,
    /// Where in an old entry its key lies.
    pub(super) from: usize,
}

/// A node of an ordered map that is built anew: its size, and the offsets of its two vectors.
#[derive(Clone, Copy)]
pub(super) struct NewNode {
    pub(super) size: usize,
    pub(super) pairs: usize,
    pub(super) children: usize,
    pub(super) pair: Object,
}

#[derive(Clone)]
pub(super) enum Operation {
    /// This many bytes stay as they are.
    Copy(usize),
    Number {
        from: Scalar,
        to: Scalar,
    },
    /// The same where one of the two has 128 bits or cannot be zero.
    OtherNumber {
        from: Numeric,
        to: Numeric,
    },
    /// A string whose word keeps its size.
    String,
    Text {
        from: Storage,
        to: Storage,
    },
    Sequence(Sequence),
    Option {
        from: Absence,
        to: Absence,
        value: Id,
    },
    Box(Object),
    Ref(Shared),
    /// Makes a shared object of a value that was not one.
    Share(Object),
    Record(Vec<Step>),
    Enum(Variants),
    /// Makes one variant of a value that was no enum.
    Variant(NewVariant),
    /// A tagged word, with the operation for each tag.
    Tagged(Vec<Id>),
    Nested(Target),
    /// Runs an operation on another old value than this.
    Via(Detour, Id),
    Collect(alloc::boxed::Box<Collect>),
    /// In the place of an old value's offset it gets the number of a node that [`Collect`] has laid out.
    Node(NewNode),
}

/// How one old value leads to another.
#[derive(Clone, Copy)]
pub(super) enum Detour {
    /// To the field at this offset.
    Field(usize),
    /// To the object of a box, which has this type.
    Unbox(TypeIndex),
    /// To the value of an option, which must have one.
    Unwrap(Absence),
    /// To the default of the hint with this number.
    Default(usize),
    /// From the number of an entry that [`Collect`] has gathered, which stands in the place of an offset, to the entry.
    Gathered,
    /// To what the call with this index has made of it.
    Converted(usize),
}
