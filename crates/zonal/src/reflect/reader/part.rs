//! One value of an image that is read by position.

use alloc::string::{String, ToString};
use core::fmt;
use core::ops::Range;

use super::children::{Arrangement, Children};
use super::words::Words;
use crate::Error;
use crate::format::codec::saturate;
use crate::format::schema::Notation;
use crate::raw::malformed;
use crate::reflect::path::{index_in, steps_of};
use crate::reflect::{Kind, tag_of};
use crate::schema::{Field, Scalar, Shape, TypeIndex, Variant};

/// A value of an image that a [`Reader`](super::Reader) has open. It is only a position, so it is cheap to clone, and it keeps
/// the file open.
///
/// It is structured as serde would write its type in JSON, and has the same paths as
/// [`Value::get`](crate::reflect::Value::get). So a `Some`, a box, a `Ref`, a nested zone and a struct of one
/// unnamed field stand for what they hold.
///
/// The time of each call is bounded by the file's size, even if the file is malformed.
///
/// ```
/// use zonal::reflect::{Outline, Reader};
/// use zonal::{Zone, zoned};
///
/// #[zoned]
/// struct Package { name: zonal::String, size: u32 }
///
/// let image = Zone::<zonal::Vec<Package>>::new([NewPackage { name: "libc6", size: 12 }]).to_bytes();
/// let packages = Reader::from_image(image)?.root();
/// assert_eq!(packages.pointer("/0/name")?.unwrap().outline()?, Outline::Text("libc6".into()));
/// assert_eq!(packages.get("0")?.unwrap().to_zone::<Package>()?.size, 12);
/// assert!(packages.get("1")?.is_none());
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone)]
pub struct Part {
    pub(super) words: Words,
    pub(super) ty: TypeIndex,
    /// Where it starts; with a tail, that is after the tail's length.
    pub(super) at: usize,
    pub(super) role: Role,
}

/// What a part's type and place do not say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// An ordinary value, with the length of its tail if it has one.
    Whole { tail: usize },
    /// The fields of this variant of an enum, and not the enum.
    Content { variant: usize },
    /// The pointer in a tagged word, which also holds this tag.
    Pointer { tag: u64 },
}

/// A summary of a [`Part`]: the value itself if it is a scalar or text, and otherwise how many children it has.
///
/// ```
/// use zonal::reflect::{Outline, Reader};
///
/// let root = Reader::from_image(zonal::Zone::<[bool; 3]>::new([true; 3]).to_bytes())?.root();
/// assert_eq!(root.outline()?, Outline::List(3));
/// assert_eq!(root.get("2")?.unwrap().outline()?, Outline::Bool(true));
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outline {
    /// `()`, an absent option, or a struct without fields.
    Null,
    /// A `bool`.
    Bool(bool),
    /// An unsigned integer of any type, whose value fits in 64 bits.
    Unsigned(u64),
    /// A signed integer of any type, whose value fits in 64 bits.
    Signed(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// Text, a `char`, the name of a variant without fields, or a [formatted](Kind::Formatted) value.
    Text(String),
    /// This many parts without names: a sequence, a tuple struct, a set, or the pairs of a map whose keys have no names.
    List(usize),
    /// This many parts with names: a struct, a map, or a variant with fields, whose one part has the variant's name.
    Map(usize),
    /// A [tagged word](Shape::Custom) that another crate interprets, such as a Writ value.
    Tagged(u64),
}

impl Part {
    /// The value in a slot that lies within the zone.
    #[inline]
    pub(super) fn at(words: Words, ty: TypeIndex, at: usize) -> Part {
        Part { words, ty, at, role: Role::Whole { tail: 0 } }
    }

    /// The value in the block at `object`.
    pub(super) fn object(words: Words, ty: TypeIndex, object: usize) -> Result<Part, Error> {
        let (tail, _) = words.object_extent(ty, object)?;
        Ok(Part { at: object + words.layouts()[ty].start(), words, ty, role: Role::Whole { tail } })
    }

    /// A value within this one.
    #[inline]
    pub(super) fn inner(&self, ty: TypeIndex, at: usize) -> Part {
        Part { words: self.words.clone(), ty, at, role: Role::Whole { tail: self.tail() } }
    }

    pub(super) fn field(&self, field: &Field) -> Part {
        self.inner(field.ty, self.at + field.offset as usize)
    }

    #[inline]
    pub(super) fn tail(&self) -> usize {
        if let Role::Whole { tail } = self.role { tail } else { 0 }
    }

    /// The shape of its type, before it is [unwrapped](Self::unwrapped).
    ///
    /// [`unwrapped`](Self::unwrapped) has an example.
    #[inline]
    pub fn shape(&self) -> &Shape {
        &self.words.schema().types[self.ty].shape
    }

    /// The zone that it lies in, for reading what a tagged word points at.
    ///
    /// [`Words`] has an example.
    #[inline]
    pub fn words(&self) -> &Words {
        &self.words
    }

    /// Where in [its zone](Self::words) it lies.
    ///
    /// [`Words`] has an example.
    #[inline]
    pub fn offset(&self) -> usize {
        self.at
    }

    /// The value of the same type at another offset of its zone, such as a tagged word within the block of this one.
    ///
    /// ```
    /// use zonal::reflect::{Outline, Reader};
    ///
    /// let first = Reader::from_image(zonal::Zone::<[u32; 2]>::new([5, 6]).to_bytes())?.root().get("0")?.unwrap();
    /// assert_eq!(first.moved_to(first.offset() + 4)?.outline()?, Outline::Unsigned(6));
    /// assert!(first.moved_to(8).is_err() && first.untagged()?.is_none());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the value would lie outside the zone.
    #[inline]
    pub fn moved_to(&self, offset: usize) -> Result<Part, Error> {
        self.words.extent(offset, self.words.layouts()[self.ty].size)?;
        Ok(Part::at(self.words.clone(), self.ty, offset))
    }

    /// If it is a tagged word that points: the string, vector, box or `Ref` that its tag stands for.
    ///
    /// [`moved_to`](Self::moved_to) has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn untagged(&self) -> Result<Option<Part>, Error> {
        let Shape::Custom { parts, .. } = self.shape() else { return Ok(None) };
        let Some((part, tag)) = tag_of(self.word()?) else { return Ok(None) };
        let ty = *parts.get(part).ok_or_else(|| malformed(self.at, "a tagged word of no known form"))?;
        Ok(Some(Part { ty, role: Role::Pointer { tag }, ..self.clone() }))
    }

    pub(super) fn word(&self) -> Result<u64, Error> {
        let tag = if let Role::Pointer { tag } = self.role { tag } else { 0 };
        Ok(self.words.word(self.at)?.wrapping_sub(tag))
    }

    /// Its fields, if it is a struct or the content of a variant.
    pub(super) fn fields(&self) -> Option<&[Field]> {
        match (self.shape(), self.role) {
            (Shape::Struct { fields, .. }, _) => Some(fields),
            (Shape::Enum { variants, .. }, Role::Content { variant }) => Some(&variants[variant].fields),
            _ => None,
        }
    }

    /// The index and the description of its variant, if it is an enum.
    pub(super) fn variant(&self) -> Result<Option<(usize, &Variant)>, Error> {
        let (Shape::Enum { tag_bytes, variants, .. }, Role::Whole { .. }) = (self.shape(), self.role) else {
            return Ok(None);
        };
        let index = self.words.layouts()[self.ty].variant(self.words.number(self.at, *tag_bytes as usize)?);
        let index = index.ok_or_else(|| malformed(self.at, "an enum whose tag is that of no variant"))?;
        Ok(Some((index, &variants[index])))
    }

    /// Where its text lies, if it is a string or a tail of text.
    pub(super) fn text_range(&self) -> Result<Option<Range<usize>>, Error> {
        match self.shape() {
            Shape::String => self.words.text_range(self.word()?, self.at).map(Some),
            Shape::Str => Ok(Some(self.at..self.at + self.tail())),
            _ => Ok(None),
        }
    }

    /// What it holds, if it only stands for that.
    fn wrapped(&self) -> Result<Option<Part>, Error> {
        let (words, at) = (&self.words, self.at);
        Ok(match *self.shape() {
            Shape::Box(ty) => Some(Part::object(words.clone(), ty, words.boxed(self.word()?, at)?)?),
            Shape::Ref(ty) => Some(Part::object(words.clone(), ty, words.shared(self.word()?, at)?)?),
            Shape::Nested { .. } => Some(words.nested(at)?.root()),
            Shape::Nullable(ty) => (self.word()? != 0).then(|| self.inner(ty, at)),
            Shape::Option(ty) => {
                let (tag, layouts) = (words.number(at, 1)?, words.layouts());
                words.ensure(tag <= 1, at, "an option whose tag is neither 0 nor 1")?;
                (tag == 1).then(|| self.inner(ty, at + layouts[self.ty].size - layouts[ty].size))
            }
            _ => match self.fields() {
                Some(fields @ [only]) if Field::are_positional(fields) => Some(self.field(only)),
                _ => None,
            },
        })
    }

    /// The value inside all that is wrapped around it, and the last shared object on the way there.
    ///
    /// Pointers may lead only to each other. Brent's method finds such a circle with no memory: it marks the value at each
    /// power of two of steps, and a circle comes back to a mark.
    fn innermost(&self) -> Result<(Part, Option<usize>), Error> {
        let place = |part: &Part| (part.words.id_of(part.at), part.ty, part.role);
        let (mut part, mut shared, mut mark, mut steps) = (self.clone(), None, None, 0_usize);
        while let Some(inner) = part.wrapped()? {
            if let Shape::Ref(_) = part.shape() {
                shared = Some(inner.words.id_of(inner.at));
            }
            if let Shape::Ref(_) | Shape::Box(_) = part.shape() {
                if mark == Some(place(&part)) {
                    break;
                }
                steps += 1;
                mark = if steps.is_power_of_two() { Some(place(&part)) } else { mark };
            }
            part = inner;
        }
        Ok((part, shared))
    }

    /// The value that is left after removing every wrapper, such as an option or a box. If pointers lead only to
    /// each other, it is one of them, and counts as a list whose one element is itself.
    ///
    /// ```
    /// use zonal::schema::Shape;
    /// use zonal::{Box, Boxed, Zone};
    ///
    /// let image = Zone::<Box<zonal::String>>::new(Boxed("inside")).to_bytes();
    /// let root = zonal::reflect::Reader::from_image(image)?.root();
    /// assert!(matches!(root.shape(), Shape::Box(_)) && *root.unwrapped()?.shape() == Shape::String);
    /// assert_eq!(root.shared_id()?, None);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn unwrapped(&self) -> Result<Part, Error> {
        Ok(self.innermost()?.0)
    }

    /// If a `Ref` leads to the [unwrapped](Self::unwrapped) value, a number that identifies the shared object in this image.
    /// Every cycle of a valid image passes through such a part, so this is the key for a visited set.
    ///
    /// [`unwrapped`](Self::unwrapped) has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn shared_id(&self) -> Result<Option<usize>, Error> {
        Ok(self.innermost()?.1)
    }

    /// The value of an unwrapped part that is a scalar.
    pub(super) fn scalar(&self, scalar: Scalar) -> Result<Kind<'static>, Error> {
        let bits = self.words.number(self.at, scalar.size())?;
        self.words.ensure(scalar != Scalar::Bool || bits <= 1, self.at, "a bool that is neither 0 nor 1")?;
        let is_valid = scalar != Scalar::Char || char::from_u32(bits as u32).is_some();
        self.words.ensure(is_valid, self.at, "a char that is no Unicode scalar value")?;
        Ok(scalar.kind(bits))
    }

    /// The number or text that an unwrapped part is written as, if it is one of the small types that have one.
    pub(super) fn notation(&self) -> Result<Option<Outline>, Error> {
        let Some(read) = self.words.schema().notation(self.ty) else { return Ok(None) };
        let bytes = self.words.bytes(self.at, self.words.layouts()[self.ty].size)?;
        Ok(Some(
            match read(&bytes).ok_or_else(|| malformed(self.at, "an enum whose tag is that of no variant"))? {
                Notation::Unsigned(number) => Outline::Unsigned(number),
                Notation::Signed(number) => Outline::Signed(number),
                Notation::Text(text) => Outline::Text(text),
            },
        ))
    }

    /// Reads the value if it is a scalar or text, and otherwise counts its children.
    ///
    /// [`Outline`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn outline(&self) -> Result<Outline, Error> {
        let part = self.unwrapped()?;
        if let Some(text) = part.text_range()? {
            return part.words.utf8(text.start, text.len()).map(Outline::Text);
        }
        if let Some(outline) = part.notation()? {
            return Ok(outline);
        }
        Ok(match *part.shape() {
            Shape::Scalar(scalar) => match part.scalar(scalar)? {
                Kind::Bool(truth) => Outline::Bool(truth),
                Kind::Char(character) => Outline::Text(character.to_string()),
                Kind::Unsigned(number) => Outline::Unsigned(number),
                Kind::Signed(number) => Outline::Signed(number),
                Kind::F32(float) => Outline::F32(float),
                Kind::F64(float) => Outline::F64(float),
                _ => Outline::Null,
            },
            Shape::Custom { .. } => Outline::Tagged(part.word()?),
            _ => match part.variant()? {
                Some((_, variant)) if variant.fields.is_empty() => Outline::Text(variant.name.clone()),
                _ => Children::of(part)?.outline(),
            },
        })
    }

    /// An iterator over its fields, elements or entries, in order. It is empty for a scalar or text.
    ///
    /// ```
    /// use zonal::reflect::{Outline, Reader};
    /// use zonal::{BTreeMap, Zone};
    ///
    /// let image = Zone::<BTreeMap<u8, char>>::new([(2, 'b'), (1, 'a')]).to_bytes();
    /// let (name, first) = Reader::from_image(image)?.root().children()?.next().unwrap()?;
    /// assert_eq!((name.as_deref(), first.outline()?), (Some("1"), Outline::Text("a".into())));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn children(&self) -> Result<Children, Error> {
        Children::of(self.unwrapped()?)
    }

    /// Looks up a field, a variant's content or a map's value by name, or an element by index.
    ///
    /// A key of text, an integer, a `bool` or a `char` is found through the map's index or order, without reading the map. A
    /// key of another type may have a hash or an order of its own, so the map is searched entry by entry if that fails.
    ///
    /// [`Part`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn get(&self, name: &str) -> Result<Option<Part>, Error> {
        let mut children = self.children()?;
        let position = match (&children.arrangement, children.owner.fields()) {
            (Arrangement::Entries(map, _), _) if map.is_named() => return children.value_of(name),
            (Arrangement::Fields, Some(fields)) => fields.iter().position(|field| field.name == name),
            (Arrangement::Variant, _) => children.owner.variant()?.filter(|it| it.1.name == name).map(|_| 0),
            _ => index_in(name),
        };
        position.and_then(|position| children.nth_value(position)).transpose()
    }

    /// The value that a JSON Pointer such as `/packages/3/name` names, by [`get`](Self::get) at each step.
    ///
    /// [`Part`] has an example.
    ///
    /// # Errors
    ///
    /// If what it reads is damaged or malformed, or the file has changed or cannot be read.
    pub fn pointer(&self, pointer: &str) -> Result<Option<Part>, Error> {
        let Some(mut steps) = steps_of(pointer) else { return Ok(None) };
        steps.try_fold(Some(self.clone()), |part, step| part.map_or(Ok(None), |part| part.get(&step)))
    }
}

impl Words {
    /// The length of the tail of the `ty` in the block at `object`, and the bytes of the whole object.
    #[inline]
    pub(super) fn object_extent(&self, ty: TypeIndex, object: usize) -> Result<(usize, usize), Error> {
        let layout = &self.layouts()[ty];
        let tail = if layout.element == 0 { 0 } else { saturate(self.number(object, 8)?) };
        let size = tail.saturating_mul(layout.element).saturating_add(layout.size);
        self.extent(object, size).map(|_| (tail, size))
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at byte {}", self.words.schema().name_of(self.ty), self.at)
    }
}
