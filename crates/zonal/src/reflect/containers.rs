//! Maps and sets, read as their entries and not as the structs that they are made of.

use alloc::borrow::Cow;
use alloc::string::ToString;
use alloc::vec::Vec;

use super::value::checked;
use super::{Kind, Value};
use crate::schema::{Field, MapType, Scalar, Shape};

/// The keys of a map, each with its value.
#[derive(Clone, Debug)]
pub struct Entries<'a> {
    map: Value<'a>,
    ty: MapType<'a>,
    node: Node,
    above: Vec<Node>,
}

/// The start and length of a node's two vectors. Its even steps go to a child, and its odd ones to a pair.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    pairs: (usize, usize),
    children: (usize, usize),
    step: usize,
}

impl<'a> Entries<'a> {
    fn node_at(&self, at: usize) -> Node {
        let body = self.map.image.body;
        let list = |offset: u64| {
            checked(body.word(at + offset as usize).and_then(|word| body.list(word, at + offset as usize)))
        };
        let children = self.ty.children.map_or((0, 0), |(_, offset)| list(offset));
        Node { pairs: list(self.ty.pairs), children, step: 0 }
    }

    fn next_pair(&mut self) -> Option<Value<'a>> {
        let layouts = &self.map.image.layouts;
        loop {
            let Node { pairs, children, step } = self.node;
            let index = step / 2;
            self.node.step += 1;
            match self.ty.children {
                _ if index >= pairs.1.max(children.1) => self.node = self.above.pop()?,
                _ if step % 2 == 1 && index < pairs.1 => {
                    return Some(self.map.part(self.ty.pair, pairs.0 + index * layouts[self.ty.pair].size));
                }
                Some((node, _)) if step % 2 == 0 && index < children.1 => {
                    self.above.push(self.node);
                    self.node = self.node_at(children.0 + index * layouts[node].size);
                }
                _ => {}
            }
        }
    }

    /// Each entry as a struct with the fields `key` and `value`.
    pub fn pairs(mut self) -> impl Iterator<Item = Value<'a>> {
        core::iter::from_fn(move || self.next_pair())
    }

    /// Whether every key has a [name](Value::as_name), as the keys of a JSON object must.
    pub fn has_named_keys(&self) -> bool {
        let (image, mut ty) = (self.map.image, self.ty.key.ty);
        // A schema may wrap a type in itself.
        for _ in 0..8 {
            ty = match &image.schema.types[ty].shape {
                Shape::Box(target) => *target,
                Shape::Ref(target) => return image.schema.types[*target].shape == Shape::Str,
                Shape::Struct { fields, .. } if fields.len() == 1 && Field::are_positional(fields) => {
                    fields[0].ty
                }
                Shape::Scalar(scalar) => return !matches!(scalar, Scalar::Unit | Scalar::F32 | Scalar::F64),
                Shape::Enum { .. } => return image.layouts[ty].depth == 0,
                shape => return matches!(shape, Shape::String | Shape::Str),
            }
        }
        false
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = (Value<'a>, Value<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let pair = self.next_pair()?;
        Some((pair.field(self.ty.key), pair.field(self.ty.value)))
    }
}

impl<'a> Value<'a> {
    pub(super) fn as_container(self) -> Option<Kind<'a>> {
        let entries = self.entries()?;
        Some(if entries.ty.is_set { Kind::Set(entries) } else { Kind::Map(entries) })
    }

    pub(crate) fn entries(self) -> Option<Entries<'a>> {
        let ty = self.image.schema.map_type(self.ty)?;
        let mut entries = Entries { map: self, ty, node: Node::default(), above: Vec::new() };
        entries.node = entries.node_at(self.at + ty.root as usize);
        Some(entries)
    }

    /// The value as the key of a JSON object: text, an integer, a `bool`, a `char` or a variant without fields.
    pub fn as_name(self) -> Option<Cow<'a, str>> {
        match self.unwrapped().kind() {
            Kind::Text(text) => Some(text.into()),
            Kind::Variant { name, content: None } => Some(name.into()),
            Kind::Unsigned(number) => Some(number.to_string().into()),
            Kind::Signed(number) => Some(number.to_string().into()),
            Kind::Bool(truth) => Some(truth.to_string().into()),
            Kind::Char(character) => Some(character.to_string().into()),
            _ => None,
        }
    }
}
