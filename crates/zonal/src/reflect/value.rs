//! A value of a checked image.

use alloc::string::String;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::Range;

use super::body::{Body, tag_of};
use super::{Entries, Reflection};
use crate::format::schema::Notation;
use crate::schema::{Field, Scalar, Shape, TypeIndex};

/// A value in an image. It is cheap to copy, and nothing is read until [`kind`](Self::kind) asks.
///
/// ```
/// use zonal::reflect::Reflection;
///
/// let image = zonal::Zone::<zonal::Vec<u16>>::new([7, 8]).to_bytes();
/// let reflection = Reflection::new(&image)?;
/// let (first, second) = (reflection.root().get("0").unwrap(), reflection.root().get("1").unwrap());
/// assert!(first != second && first.ty() == second.ty());
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(crate) image: &'a Reflection<'a>,
    pub(crate) ty: TypeIndex,
    /// Where it starts; with a tail, that is after the tail's length.
    pub(crate) at: usize,
    pub(crate) tail: usize,
    /// Whether it stands for the fields of an enum's variant, and not for the enum.
    is_content: bool,
    /// Whether it is the pointer in a tagged word.
    is_tagged: bool,
}

/// The content of a [`Value`], by its kind of type.
///
/// ```
/// use zonal::reflect::{Kind, Reflection};
///
/// let image = zonal::Zone::<zonal::Option<i8>>::new(Some(-7)).to_bytes();
/// let reflection = Reflection::new(&image)?;
/// let Kind::Option(Some(number)) = reflection.root().kind() else { unreachable!() };
/// assert!(matches!(number.kind(), Kind::Signed(-7)));
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Kind<'a> {
    /// `()`.
    Unit,
    /// A `bool`.
    Bool(bool),
    /// A `char`.
    Char(char),
    /// An unsigned integer of any type, whose value fits in 64 bits.
    Unsigned(u64),
    /// A signed integer of any type, whose value fits in 64 bits.
    Signed(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A string, or a tail of text.
    Text(&'a str),
    /// A small value that people read as text: a timestamp, a UUID, a network address, or an integer that does not fit in
    /// 64 bits.
    Formatted(String),
    /// A vector, an array or a tail of elements.
    Sequence(Elements<'a>),
    /// Either kind of option.
    Option(Option<Value<'a>>),
    /// A box.
    Box(Value<'a>),
    /// A `Ref`. Following these can lead in a circle.
    Ref {
        /// Identifies the shared object. Those of an image and of its nested zones are numbered from 0.
        number: usize,
        /// The object.
        target: Value<'a>,
    },
    /// A struct.
    Struct(Fields<'a>),
    /// A value of an enum.
    Variant {
        /// The variant's name.
        name: &'a str,
        /// Its fields as a [`Struct`](Kind::Struct), if it has any.
        content: Option<Value<'a>>,
    },
    /// A map, in its order of iteration.
    Map(Entries<'a>),
    /// A set: a map whose values are `()`.
    Set(Entries<'a>),
    /// The root of a nested zone.
    Nested(Value<'a>),
    /// A [tagged word](Shape::Custom) that another crate interprets, such as a Writ value.
    Custom {
        /// The name of its type.
        name: &'a str,
        /// Its bits.
        word: u64,
        /// If it points: the same word, as the string, vector, box or `Ref` that its tag stands for.
        pointer: Option<Value<'a>>,
    },
}

/// Reading cannot fail once an image is checked.
#[inline(always)]
#[track_caller]
pub(crate) fn checked<T>(read: Option<T>) -> T {
    read.expect("the image was checked")
}

impl Scalar {
    /// The value that these bits stand for.
    #[inline(always)]
    pub(crate) fn kind(self, bits: u64) -> Kind<'static> {
        match self {
            Scalar::Unit => Kind::Unit,
            Scalar::Bool => Kind::Bool(bits != 0),
            Scalar::Char => Kind::Char(checked(char::from_u32(bits as u32))),
            Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => Kind::Unsigned(bits),
            Scalar::I8 => Kind::Signed((bits as i8).into()),
            Scalar::I16 => Kind::Signed((bits as i16).into()),
            Scalar::I32 => Kind::Signed((bits as i32).into()),
            Scalar::I64 => Kind::Signed(bits as i64),
            Scalar::F32 => Kind::F32(f32::from_bits(bits as u32)),
            Scalar::F64 => Kind::F64(f64::from_bits(bits)),
        }
    }
}

impl<'a> Value<'a> {
    /// The value in the block or slot at `object`.
    pub(crate) fn object(image: &'a Reflection<'a>, ty: TypeIndex, object: usize) -> Value<'a> {
        let start = image.layouts[ty].start();
        let tail = if start == 0 { 0 } else { checked(image.body.count(object)) };
        Value { image, ty, at: object + start, tail, is_content: false, is_tagged: false }
    }

    /// The zone that it lies in, which may be a nested one.
    ///
    /// ```
    /// use zonal::reflect::Reflection;
    ///
    /// let child = zonal::Zone::<u8>::new(7);
    /// let image = zonal::Zone::<zonal::Nested<u8>>::new(&child).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert_eq!(reflection.root().unwrapped().zone().schema().name_of(0), "u8");
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn zone(self) -> &'a Reflection<'a> {
        self.image
    }

    /// Its type, in the [schema](Reflection::schema) of its zone.
    ///
    /// ```
    /// use zonal::reflect::Reflection;
    ///
    /// let image = zonal::Zone::<zonal::Vec<u16>>::new([7]).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert_eq!(reflection.schema().name_of(reflection.root().get("0").unwrap().ty()), "u16");
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn ty(self) -> TypeIndex {
        self.ty
    }

    /// The shape of its type.
    ///
    /// ```
    /// use zonal::reflect::Reflection;
    ///
    /// let image = zonal::Zone::<zonal::String>::new("text").to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert_eq!(*reflection.root().shape(), zonal::schema::Shape::String);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn shape(self) -> &'a Shape {
        &self.image.schema.types[self.ty].shape
    }

    /// Reads the value, as an enum to match on.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::Zone::<zonal::String>::new("text").to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert!(matches!(reflection.root().kind(), Kind::Text("text")));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn kind(self) -> Kind<'a> {
        let stored = self.stored_kind();
        match stored {
            Kind::Struct(_) | Kind::Variant { .. } => {
                self.as_container().or_else(|| self.as_notation()).unwrap_or(stored)
            }
            _ => stored,
        }
    }

    fn as_notation(self) -> Option<Kind<'a>> {
        let read = self.image.schema.notation(self.ty)?;
        Some(match read(self.body().bytes.get(self.at..)?.get(..self.image.layouts[self.ty].size)?)? {
            Notation::Unsigned(number) => Kind::Unsigned(number),
            Notation::Signed(number) => Kind::Signed(number),
            Notation::Text(text) => Kind::Formatted(text),
        })
    }

    fn identity(self) -> (*const Reflection<'a>, TypeIndex, usize, bool) {
        (self.image, self.ty, self.at, self.is_content)
    }

    fn body(self) -> Body<'a> {
        self.image.body
    }

    pub(super) fn part(self, ty: TypeIndex, at: usize) -> Value<'a> {
        Value { ty, at, is_content: false, is_tagged: false, ..self }
    }

    pub(super) fn field(self, field: &Field) -> Value<'a> {
        self.part(field.ty, self.at + field.offset as usize)
    }

    /// The bytes from its start to its end.
    pub(super) fn inline_bytes(self) -> usize {
        let layout = &self.image.layouts[self.ty];
        layout.size + layout.element * self.tail - layout.start()
    }

    fn word(self) -> u64 {
        checked(self.body().word(self.at)).wrapping_sub(self.tag())
    }

    /// What its word holds besides the pointer.
    pub(crate) fn tag(self) -> u64 {
        if self.is_tagged { checked(self.body().word(self.at).and_then(tag_of)).1 } else { 0 }
    }

    /// The block that the word points at.
    pub(super) fn target(self) -> Option<usize> {
        self.body().follow(self.word(), self.at)
    }

    fn elements(self, ty: TypeIndex, first: usize, len: usize) -> Kind<'a> {
        Kind::Sequence(Elements { first: self.part(ty, first), indices: 0..len })
    }

    /// Like [`kind`](Self::kind), but a container is the struct that it is made of.
    pub(super) fn stored_kind(self) -> Kind<'a> {
        let (Value { image, at, tail, .. }, body) = (self, self.body());
        let layout = &image.layouts[self.ty];
        let text = |bytes: &'a [u8]| Kind::Text(checked(simdutf8::basic::from_utf8(bytes).ok()));
        match *self.shape() {
            Shape::Scalar(scalar) => scalar.kind(checked(body.number(at, layout.size))),
            Shape::String => text(checked(body.text(self.word(), at))),
            Shape::Str => text(&body.bytes[at..at + tail]),
            Shape::Slice(element) => self.elements(element, at, tail),
            Shape::Array { element, len } => self.elements(element, at, len as usize),
            Shape::Vec(element) => {
                let (first, len) = checked(body.list(self.word(), at));
                self.elements(element, first, len)
            }
            Shape::Box(ty) => Kind::Box(Value::object(image, ty, checked(self.target()))),
            Shape::Ref(ty) => {
                let object = body.shared_object(checked(self.target()));
                let number = image.first_shared + checked(body.shared_number(object));
                Kind::Ref { number, target: Value::object(image, ty, object) }
            }
            Shape::Nested { .. } => Kind::Nested(checked(image.child(at)).root()),
            Shape::Nullable(ty) => Kind::Option((self.word() != 0).then(|| self.part(ty, at))),
            Shape::Option(ty) => {
                let value = self.part(ty, at + layout.size - image.layouts[ty].size);
                Kind::Option((body.bytes[at] != 0).then_some(value))
            }
            Shape::Struct { ref fields, .. } => Kind::Struct(Fields { record: self, fields: fields.iter() }),
            Shape::Enum { tag_bytes, ref variants, .. } => {
                let variant =
                    &variants[checked(layout.variant(checked(body.number(at, tag_bytes as usize))))];
                if self.is_content {
                    return Kind::Struct(Fields { record: self, fields: variant.fields.iter() });
                }
                let content = (!variant.fields.is_empty()).then_some(Value { is_content: true, ..self });
                Kind::Variant { name: &variant.name, content }
            }
            Shape::Custom { ref name, ref parts } => {
                let pointer = tag_of(self.word())
                    .map(|(part, _)| Value { is_tagged: true, ..self.part(parts[part], at) });
                Kind::Custom { name, word: self.word(), pointer }
            }
        }
    }
}

/// Values are equal if they are the same one: of one type, at one place in one image.
impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at byte {}", self.image.schema.name_of(self.ty), self.at)
    }
}

/// The elements of a sequence. Skipping with `nth` costs nothing.
///
/// ```
/// use zonal::reflect::{Kind, Reflection};
///
/// let image = zonal::Zone::<zonal::Vec<u16>>::new(0..1000).to_bytes();
/// let reflection = Reflection::new(&image)?;
/// let Kind::Sequence(mut elements) = reflection.root().kind() else { unreachable!() };
/// assert!(matches!(elements.nth(998).unwrap().kind(), Kind::Unsigned(998)));
/// assert_eq!(elements.len(), 1);
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Elements<'a> {
    first: Value<'a>,
    indices: Range<usize>,
}

impl<'a> Elements<'a> {
    pub(super) fn size(&self) -> usize {
        self.first.image.layouts[self.first.ty].size
    }

    /// If the elements are numbers, `bool`s or `char`s, returns their type and the little-endian bytes of those
    /// that remain.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::Zone::<zonal::Vec<u16>>::new([1, 258]).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// let Kind::Sequence(elements) = reflection.root().kind() else { unreachable!() };
    /// assert_eq!(elements.scalars(), Some((zonal::schema::Scalar::U16, &[1, 0, 2, 1][..])));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn scalars(&self) -> Option<(Scalar, &'a [u8])> {
        let Shape::Scalar(scalar) = *self.first.shape() else { return None };
        let start = self.first.at + self.indices.start * self.size();
        Some((scalar, &self.first.body().bytes[start..start + self.len() * self.size()]))
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = Value<'a>;

    fn next(&mut self) -> Option<Value<'a>> {
        self.nth(0)
    }

    fn nth(&mut self, n: usize) -> Option<Value<'a>> {
        self.indices.nth(n).map(|index| Value { at: self.first.at + index * self.size(), ..self.first })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl ExactSizeIterator for Elements<'_> {}

/// The fields of a struct or variant, each with its name.
///
/// ```
/// use zonal::reflect::{Kind, Reflection};
///
/// #[zonal::zoned]
/// struct Point { x: u8, y: u32 }
///
/// let image = zonal::Zone::<Point>::new(Point { x: 1, y: 2 }).to_bytes();
/// let reflection = Reflection::new(&image)?;
/// let Kind::Struct(fields) = reflection.root().kind() else { unreachable!() };
/// assert!(fields.map(|(name, _)| name).eq(["x", "y"]));
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    record: Value<'a>,
    fields: core::slice::Iter<'a, Field>,
}

impl<'a> Fields<'a> {
    /// The field with this name, among those that remain.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::to_bytes(&(3_u8..9))?;
    /// let reflection = Reflection::new(&image)?;
    /// let Kind::Struct(fields) = reflection.root().kind() else { unreachable!() };
    /// assert!(matches!(fields.get("end").unwrap().kind(), Kind::Unsigned(9)));
    /// assert!(fields.get("step").is_none());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn get(&self, name: &str) -> Option<Value<'a>> {
        self.clone().find(|field| field.0 == name).map(|field| field.1)
    }

    /// Whether fields remain and are named `0`, `1` and so on.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::to_bytes(&(1_u8, true))?;
    /// let reflection = Reflection::new(&image)?;
    /// let Kind::Struct(fields) = reflection.root().kind() else { unreachable!() };
    /// assert!(fields.is_tuple());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn is_tuple(&self) -> bool {
        Field::are_positional(self.fields.as_slice())
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a str, Value<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let field = self.fields.next()?;
        Some((&field.name, self.record.field(field)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.fields.size_hint()
    }
}

impl ExactSizeIterator for Fields<'_> {}
