//! The parts of a sequence, a struct or a map, in order.

use alloc::string::String;
use core::ops::Range;

use super::keys::Map;
use super::part::{Outline, Part, Role};
use crate::Error;
use crate::raw::malformed;
use crate::reflect::containers::NodeWalk;
use crate::schema::{Field, Shape, TypeIndex};

/// The parts of a [`Part`], each with its name if the whole is an [`Outline::Map`].
///
/// It holds only its position, and ends after its first error. Skipping with `nth` costs nothing, except in an ordered map or
/// set, where it takes time in proportion to the entries skipped.
///
/// ```
/// use zonal::reflect::{Outline, Reader};
///
/// let image = zonal::Zone::<zonal::Vec<u32>>::new(0..1000).to_bytes();
/// let mut numbers = Reader::from_image(image)?.root().children()?;
/// assert_eq!(numbers.nth(998).unwrap()?.1.outline()?, Outline::Unsigned(998));
/// assert_eq!(numbers.count(), 1);
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone)]
pub struct Children {
    /// It is unwrapped.
    pub(super) owner: Part,
    pub(super) arrangement: Arrangement,
    /// The positions of the parts that remain.
    positions: Range<usize>,
}

#[derive(Clone)]
pub(super) enum Arrangement {
    None,
    Row {
        ty: TypeIndex,
        first: usize,
    },
    Fields,
    /// The content of a variant.
    Variant,
    Entries(Map, NodeWalk),
    /// The owner, which is a circle of pointers.
    Itself,
}

impl Children {
    /// The parts of an unwrapped value.
    pub(super) fn of(owner: Part) -> Result<Children, Error> {
        let (words, at) = (&owner.words, owner.at);
        let (arrangement, len) = match *owner.shape() {
            Shape::Slice(ty) => (Arrangement::Row { ty, first: at }, owner.tail()),
            Shape::Array { element: ty, len } => (Arrangement::Row { ty, first: at }, len as usize),
            Shape::Vec(ty) => {
                let (first, len) = words.list(owner.word()?, at, words.layouts()[ty].size)?;
                (Arrangement::Row { ty, first }, len)
            }
            Shape::Ref(_) | Shape::Box(_) => (Arrangement::Itself, 1),
            _ if words.schema().notation(owner.ty).is_some() => (Arrangement::None, 0),
            _ => match (Map::of(&owner), owner.fields(), owner.variant()?) {
                (Some(map), ..) => {
                    let (walk, len) = map.start(words)?;
                    (Arrangement::Entries(map, walk), len)
                }
                (_, Some(fields @ [_, ..]), _) => (Arrangement::Fields, fields.len()),
                (_, _, Some((_, variant))) if !variant.fields.is_empty() => (Arrangement::Variant, 1),
                _ => (Arrangement::None, 0),
            },
        };
        Ok(Children { owner, arrangement, positions: 0..len })
    }

    fn have_names(&self) -> bool {
        match &self.arrangement {
            Arrangement::Fields => !self.owner.fields().is_some_and(Field::are_positional),
            Arrangement::Variant => true,
            Arrangement::Entries(map, _) => map.is_named(),
            _ => false,
        }
    }

    pub(super) fn outline(&self) -> Outline {
        match self.arrangement {
            Arrangement::None => Outline::Null,
            _ if self.have_names() => Outline::Map(self.positions.len()),
            _ => Outline::List(self.positions.len()),
        }
    }

    /// Like `nth`, but returns only the value, and does not read its name.
    ///
    /// ```
    /// use zonal::reflect::{Outline, Reader};
    ///
    /// let image = zonal::Zone::<zonal::HashMap<char, u8>>::new([('a', 1), ('b', 2)]).to_bytes();
    /// let second = Reader::from_image(image)?.root().children()?.nth_value(1).unwrap()?;
    /// assert_eq!(second.outline()?, Outline::Unsigned(2));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn nth_value(&mut self, n: usize) -> Option<Result<Part, Error>> {
        self.advance(n, false).map(|child| child.map(|child| child.1))
    }

    fn advance(&mut self, skipped: usize, with_name: bool) -> Option<Result<(Option<String>, Part), Error>> {
        let position = self.positions.nth(skipped)?;
        let child = self.child(position, skipped, with_name && self.have_names());
        Some(child.inspect_err(|_| self.positions = 0..0))
    }

    /// The part at `position`, which is `skipped` after the one that would have been next.
    fn child(
        &mut self,
        position: usize,
        skipped: usize,
        with_name: bool,
    ) -> Result<(Option<String>, Part), Error> {
        let owner = &self.owner;
        let named = |name: &String, part: Part| (with_name.then(|| name.clone()), part);
        Ok(match &mut self.arrangement {
            &mut Arrangement::Row { ty, first } => {
                (None, Part::at(owner.words.clone(), ty, first + position * owner.words.layouts()[ty].size))
            }
            Arrangement::Fields => {
                let field = &owner.fields().unwrap_or_default()[position];
                named(&field.name, owner.field(field))
            }
            Arrangement::Variant => {
                let (variant, description) = owner.variant()?.expect("it was an enum before");
                named(&description.name, Part { role: Role::Content { variant }, ..owner.clone() })
            }
            Arrangement::Entries(map, walk) => {
                let pair =
                    walk.nth_pair(skipped, map.strides, |node, depth| map.node(&owner.words, node, depth))?;
                let pair =
                    pair.ok_or_else(|| malformed(owner.at, "a map with fewer entries than it says"))?;
                let name = with_name.then(|| map.name_in(&owner.words, pair)).transpose()?;
                (name, map.child_in(&owner.words, pair))
            }
            Arrangement::None | Arrangement::Itself => (None, owner.clone()),
        })
    }

    /// The value of the key with this name, in a map with named keys of which nothing has been taken.
    pub(super) fn value_of(self, name: &str) -> Result<Option<Part>, Error> {
        let Arrangement::Entries(map, walk) = self.arrangement else { return Ok(None) };
        let pair = map.find(&self.owner.words, walk, self.positions.len(), name)?;
        Ok(pair.map(|pair| map.child_in(&self.owner.words, pair)))
    }
}

impl Iterator for Children {
    type Item = Result<(Option<String>, Part), Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance(0, true)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.advance(n, true)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.positions.len()))
    }
}
