//! The description of its types that every image carries.

mod containers;
mod difference;
mod encoding;
mod notation;
mod source;
#[cfg(feature = "std")]
mod subset;

use alloc::string::String;
use alloc::vec::Vec;

pub(crate) use containers::MapType;
pub(crate) use notation::{Notation, Rfc3339};

/// A description of the types in an image, and of its discipline. It does not depend on module paths or on the
/// compiler.
///
/// ```
/// use zonal::schema::Schema;
///
/// let schema = Schema::of::<zonal::Vec<u32>>();
/// assert_eq!((schema.name_of(0), schema.types.len()), ("Vec<u32>".into(), 2));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schema {
    /// The discipline's [name](crate::Region::NAME).
    pub discipline: String,
    /// How it stores a pointer.
    pub pointer: PointerForm,
    /// Every type that the root can reach, in the order first met. The root is the first.
    pub types: Vec<Type>,
}

/// How a discipline stores a pointer. With `d` the distance from the 8-byte word that holds the slot to the
/// target, the stored word is `bias + step * d / 8`, plus `second_half` if the slot is 4 bytes into that word.
///
/// ```
/// assert_eq!(zonal::schema::Schema::of::<u8>().pointer.bytes, 8);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerForm {
    /// The size of the word: 4 or 8.
    pub bytes: u64,
    /// The word for a distance of 0.
    pub bias: u64,
    /// What 8 more bytes of distance add.
    pub step: u64,
    /// What a slot at an odd multiple of 4 adds.
    pub second_half: u64,
    /// How far past the target of a `Ref` its object lies: 0 or 8.
    pub shared_offset: u64,
}

/// An index into [`Schema::types`].
///
/// ```
/// use zonal::schema::{Schema, TypeIndex};
///
/// let schema = Schema::of::<zonal::Vec<char>>();
/// let element: TypeIndex = schema.types[0].shape.inner().unwrap();
/// assert_eq!(schema.name_of(element), "char");
/// ```
pub type TypeIndex = usize;

/// One type.
///
/// ```
/// use zonal::schema::{Schema, Shape, Type};
///
/// assert_eq!(Schema::of::<[u16; 3]>().types[0], Type { size: 6, shape: Shape::Array { element: 1, len: 3 } });
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    /// Its size in bytes. For a type that ends in a tail, this counts what precedes the tail, including 8 bytes for
    /// the tail's length.
    pub size: u64,
    /// What kind of type it is.
    pub shape: Shape,
}

/// The kinds of type.
///
/// ```
/// use zonal::schema::{Schema, Shape};
///
/// let types = Schema::of::<zonal::Vec<zonal::String>>().types;
/// assert_eq!([&types[0].shape, &types[1].shape], [&Shape::Vec(1), &Shape::String]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A number, `bool`, `char` or `()`.
    Scalar(Scalar),
    /// [`String`](crate::String).
    String,
    /// `str`, as a tail.
    Str,
    /// `[T]`, as a tail.
    Slice(TypeIndex),
    /// [`Vec<T>`](crate::Vec).
    Vec(TypeIndex),
    /// [`Box<T>`](crate::Box).
    Box(TypeIndex),
    /// [`Ref<T>`](crate::Ref).
    Ref(TypeIndex),
    /// Std's `Option<T>` of one word, where zero is `None`.
    Nullable(TypeIndex),
    /// [`zonal::Option<T>`](crate::Option): a tag byte, and the value at the end.
    Option(TypeIndex),
    /// `[T; N]`.
    Array {
        /// `T`.
        element: TypeIndex,
        /// `N`.
        len: u64,
    },
    /// A struct. The fields of a tuple struct are named `0`, `1` and so on.
    Struct {
        /// Its name. Those that start with `zonal::` are this crate's containers.
        name: String,
        /// Its fields, in order of offset.
        fields: Vec<Field>,
    },
    /// An enum, which starts with its tag.
    Enum {
        /// Its name.
        name: String,
        /// The size of the tag.
        tag_bytes: u64,
        /// Its variants.
        variants: Vec<Variant>,
    },
    /// [`Nested<C>`](crate::Nested): a `Vec<u8>` that holds a whole image, with its checksum left at 0.
    Nested {
        /// The name of the child's discipline.
        discipline: String,
        /// `C`. Only the child's own schema says how to read it.
        root: TypeIndex,
    },
    /// A tagged word of 8 bytes, which another crate interprets. It points if its top two bits are `01`. Then
    /// the next six choose a part, the six after them are the crate's own, and the low 50 hold the stored
    /// pointer plus 2⁴⁹.
    Custom {
        /// A name that changes whenever its layout does.
        name: String,
        /// What a pointing word can be: each is a `String`, `Vec`, `Box` or `Ref`.
        parts: Vec<TypeIndex>,
    },
}

impl Shape {
    /// The name of a struct, enum or tagged word.
    ///
    /// ```
    /// #[zonal::zoned]
    /// struct Point { x: u8, y: u32 }
    ///
    /// let types = zonal::schema::Schema::of::<Point>().types;
    /// assert_eq!((types[0].shape.name(), types[1].shape.name()), (Some("Point"), None));
    /// ```
    pub fn name(&self) -> Option<&str> {
        match self {
            Shape::Struct { name, .. } | Shape::Enum { name, .. } | Shape::Custom { name, .. } => Some(name),
            _ => None,
        }
    }

    /// Every type that this one refers to directly.
    ///
    /// ```
    /// #[zonal::zoned]
    /// struct Point { x: u8, y: u32 }
    ///
    /// let schema = zonal::schema::Schema::of::<Point>();
    /// assert!(schema.types[0].shape.parts().into_iter().map(|ty| schema.name_of(ty)).eq(["u8", "u32"]));
    /// ```
    pub fn parts(&self) -> Vec<TypeIndex> {
        match self {
            Shape::Struct { fields, .. } => fields.iter().map(|field| field.ty).collect(),
            Shape::Enum { variants, .. } => {
                variants.iter().flat_map(|variant| &variant.fields).map(|field| field.ty).collect()
            }
            Shape::Custom { parts, .. } => parts.clone(),
            _ => self.inner().into_iter().collect(),
        }
    }

    /// The element of a sequence, the target of a pointer, the value of an option or the root of a nested zone.
    ///
    /// ```
    /// use zonal::schema::Shape;
    ///
    /// assert_eq!((Shape::Vec(3).inner(), Shape::String.inner()), (Some(3), None));
    /// ```
    pub fn inner(&self) -> Option<TypeIndex> {
        use Shape::{Array, Box, Nullable, Option, Ref, Slice, Vec};
        match *self {
            Slice(ty)
            | Vec(ty)
            | Box(ty)
            | Ref(ty)
            | Nullable(ty)
            | Option(ty)
            | Array { element: ty, .. }
            | Shape::Nested { root: ty, .. } => Some(ty),
            _ => None,
        }
    }
}

/// A field of a struct or variant.
///
/// ```
/// use zonal::schema::{Schema, Shape};
///
/// #[zonal::zoned]
/// struct Point { x: u8, y: u32 }
///
/// let Shape::Struct { fields, .. } = &Schema::of::<Point>().types[0].shape else { unreachable!() };
/// assert_eq!((fields[1].name.as_str(), fields[1].offset), ("y", 4));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its distance from the start of the value; in a record with a tail, from the end of the tail's length.
    pub offset: u64,
    /// Its type.
    pub ty: TypeIndex,
}

impl Field {
    /// Whether there are fields, and they are those of a tuple.
    pub(crate) fn are_positional(fields: &[Field]) -> bool {
        !fields.is_empty() && fields.iter().enumerate().all(|(index, field)| field.name.parse() == Ok(index))
    }
}

/// A variant of an enum.
///
/// ```
/// use zonal::schema::{Schema, Shape};
///
/// #[zonal::zoned]
/// enum Event { Tick, Key(char) }
///
/// let Shape::Enum { variants, .. } = &Schema::of::<Event>().types[0].shape else { unreachable!() };
/// assert_eq!((variants[1].name.as_str(), variants[1].tag, variants[1].fields.len()), ("Key", 1, 1));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    /// Its name.
    pub name: String,
    /// The bits of its tag.
    pub tag: u64,
    /// Its fields, in order of offset.
    pub fields: Vec<Field>,
}

macro_rules! scalars {
    ($($variant:ident $name:literal $size:literal,)*) => {
        /// A type without parts. Its position in this list is its code in an image.
        ///
        /// ```
        /// use zonal::schema::{Scalar, Schema, Shape};
        ///
        /// assert_eq!(Schema::of::<f32>().types[0].shape, Shape::Scalar(Scalar::F32));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Scalar {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl Scalar {
            const ALL: &[Scalar] = &[$(Scalar::$variant),*];

            /// Its size in bytes.
            ///
            /// ```
            /// assert_eq!(zonal::schema::Scalar::Char.size(), 4);
            /// ```
            pub fn size(self) -> usize {
                [$($size),*][self as usize]
            }

            /// Its name in Rust.
            ///
            /// ```
            /// assert_eq!(zonal::schema::Scalar::U16.name(), "u16");
            /// ```
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

scalars! {
    Unit "()" 0, Bool "bool" 1, Char "char" 4, U8 "u8" 1, U16 "u16" 2, U32 "u32" 4, U64 "u64" 8,
    I8 "i8" 1, I16 "i16" 2, I32 "i32" 4, I64 "i64" 8, F32 "f32" 4, F64 "f64" 8,
}
