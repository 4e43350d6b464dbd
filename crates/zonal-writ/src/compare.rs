//! Equality and hashing, by content: two graphs are equal if they unfold to the same tree.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::LazyLock;

use foldhash::quality::RandomState;
use hashbrown::HashMap;
use zonal::__shared::UnionFind;
use zonal::raw::same_bytes;

use crate::depth::deeper;
use crate::document::Document;
use crate::raw::{Kind, Value, Writ};

#[derive(Default)]
struct Comparer {
    /// The values that are assumed equal, because comparing them has begun. If they are not, that comparison will
    /// fail. So each shared node is compared once, and a cycle ends where it closes.
    assumed: UnionFind<(usize, u32)>,
}

impl Comparer {
    fn equal(&mut self, a: &Value, b: &Value, depth: usize) -> bool {
        let is_shared = a.shared_id().is_some() || b.shared_id().is_some();
        if is_shared && !self.assumed.join(a.identity(), b.identity()) {
            return true;
        }
        match (a.kind(), b.kind()) {
            (Kind::Absent, Kind::Absent) | (Kind::Null, Kind::Null) => true,
            (Kind::Bool(a), Kind::Bool(b)) => a == b,
            (Kind::Int(a), Kind::Int(b)) => a == b,
            (Kind::Uint(a), Kind::Uint(b)) => a == b,
            (Kind::Float(a), Kind::Float(b)) => float_bits(a) == float_bits(b),
            (Kind::Decimal(a), Kind::Decimal(b)) | (Kind::Str(a), Kind::Str(b)) => {
                same_bytes(a.as_bytes(), b.as_bytes())
            }
            (Kind::Bytes(a), Kind::Bytes(b)) => a == b,
            (Kind::Array(_), Kind::Array(_)) => deeper(depth, |depth| self.equal_arrays(a, b, depth)),
            (Kind::Map(_), Kind::Map(_)) => deeper(depth, |depth| self.equal_maps(a, b, depth)),
            _ => false,
        }
    }

    #[inline(never)]
    fn equal_arrays(&mut self, a: &Value, b: &Value, depth: usize) -> bool {
        let (Some(a), Some(b)) = (a.as_array(), b.as_array()) else { return false };
        let mut others = b.iter();
        let is_copy =
            a.run.packed().is_some() && (a.run.width(), a.run.packed()) == (b.run.width(), b.run.packed());
        a.len() == b.len()
            && (is_copy || a.iter().all(|a| others.next().is_some_and(|b| self.equal(a, b, depth))))
    }

    #[inline(never)]
    fn equal_maps(&mut self, a: &Value, b: &Value, depth: usize) -> bool {
        let (Some(ours), Some(theirs)) = (a.as_map(), b.as_map()) else { return false };
        if ours.len() != theirs.len() {
            return false;
        }
        let mut others = theirs.iter();
        for (key, value) in ours {
            let in_step = others.next().filter(|(other, _)| same_bytes(key.as_bytes(), other.as_bytes()));
            let other = in_step.map(|(_, other)| other).or_else(|| b.get(key));
            if !other.is_some_and(|other| self.equal(value, other, depth)) {
                return false;
            }
        }
        true
    }
}

/// The same for both zeros, and for every NaN.
fn float_bits(float: f64) -> u64 {
    if float.is_nan() { u64::MAX } else { (float + 0.0).to_bits() }
}

/// Compares content, ignoring sharing, packing and the order of keys. An integer, a float and a decimal always
/// differ, decimals are equal if they are written alike, and NaN equals NaN.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        Comparer::default().equal(self, other, 0)
    }
}

impl Eq for Value {}

impl zonal::raw::EqualByParts for Writ {}

/// A hash looks this deep, which is how it ends in a cycle and yet agrees with equality.
const HASHED_DEPTH: u8 = 32;

static HASHERS: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// `known` holds the digests of shared nodes.
fn digest(value: &Value, levels: u8, known: &mut HashMap<(usize, u8), u64>) -> u64 {
    let node = value.shared_id().map(|id| (id, levels));
    if let Some(&digest) = node.and_then(|node| known.get(&node)) {
        return digest;
    }
    let (kind, mut hasher) = (value.kind(), HASHERS.build_hasher());
    std::mem::discriminant(&kind).hash(&mut hasher);
    match kind {
        Kind::Bool(value) => value.hash(&mut hasher),
        Kind::Int(int) => int.hash(&mut hasher),
        Kind::Uint(uint) => uint.hash(&mut hasher),
        Kind::Float(float) => float_bits(float).hash(&mut hasher),
        Kind::Decimal(text) | Kind::Str(text) => text.hash(&mut hasher),
        Kind::Bytes(bytes) => bytes.hash(&mut hasher),
        Kind::Array(array) if levels != 0 => {
            array.iter().for_each(|element| hasher.write_u64(digest(element, levels - 1, known)));
        }
        Kind::Map(map) if levels != 0 => {
            let entries =
                map.iter().map(|(key, value)| HASHERS.hash_one((key, digest(value, levels - 1, known))));
            hasher.write_u64(entries.fold(0, u64::wrapping_add));
        }
        Kind::Absent | Kind::Null | Kind::Array(_) | Kind::Map(_) => {}
    }
    known.extend(node.map(|node| (node, hasher.finish())));
    hasher.finish()
}

/// Agrees with equality. It differs between runs of a program.
impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(digest(self, HASHED_DEPTH, &mut HashMap::new()));
    }
}

/// `==` between each form of a value and another type.
macro_rules! equal_to {
    ($($($other:ty),+ => |$value:ident, $that:ident| $equal:expr;)*) => {$($(
        equal_to!(@pair Value, $other, |$value, $that| $equal);
        equal_to!(@pair Writ, $other, |$value, $that| $equal);
        equal_to!(@pair Document, $other, |$value, $that| $equal);
    )+)*};
    (@pair $this:ty, $other:ty, |$value:ident, $that:ident| $equal:expr) => {
        impl PartialEq<$other> for $this {
            fn eq(&self, $that: &$other) -> bool {
                let $value: &Value = self;
                $equal
            }
        }
    };
}

macro_rules! equal_to_plain {
    ($($($other:ty),+ => |$value:ident, $that:ident| $equal:expr;)*) => {$($(
        equal_to!($other => |$value, $that| $equal;);
        equal_to!(@pair &Value, $other, |$value, $that| $equal);

        impl PartialEq<Value> for $other {
            fn eq(&self, value: &Value) -> bool {
                value == self
            }
        }
    )+)*};
}

equal_to! {
    Writ, Document => |value, other| *value == **other;
    str, &str => |value, text| value.as_str() == Some(text);
}
equal_to!(@pair Writ, Value, |value, other| value == other);
equal_to!(@pair Document, Value, |value, other| value == other);
equal_to!(@pair &Value, Document, |value, other| *value == **other);

equal_to_plain! {
    String => |value, text| value.as_str() == Some(text);
    bool => |value, other| value.as_bool() == Some(*other);
    i32, i64 => |value, int| value.as_i64() == Some(*int as _);
    u32, u64, usize => |value, uint| value.as_u64() == Some(*uint as _);
    f64 => |value, float| value.as_f64() == Some(*float);
}

macro_rules! as_their_value {
    ($($ty:ty),*) => {$(
        impl Eq for $ty {}

        impl Hash for $ty {
            fn hash<H: Hasher>(&self, state: &mut H) {
                Value::hash(self, state);
            }
        }
    )*};
}
as_their_value!(Writ, Document);
