//! Maps and sets, read as their entries and not as the structs that they are made of.

use alloc::borrow::Cow;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::convert::Infallible;

use super::value::checked;
use super::{Body, Kind, Layouts, Value};
use crate::schema::{Field, MapType, Scalar, Schema, Shape, TypeIndex};

/// The keys of a map, each with its value.
///
/// ```
/// use zonal::reflect::{Kind, Reflection};
///
/// let image = zonal::Zone::<zonal::HashMap<zonal::String, u16>>::new([("http", 80), ("ssh", 22)]).to_bytes();
/// let reflection = Reflection::new(&image)?;
/// let Kind::Map(entries) = reflection.root().kind() else { unreachable!() };
/// assert!(entries.map(|(key, _)| key.as_name().unwrap()).eq(["http", "ssh"]));
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Entries<'a> {
    map: Value<'a>,
    ty: MapType<'a>,
    walk: NodeWalk,
}

/// The start and length of a node's two vectors. Its even steps go to a child, and its odd ones to a pair.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) pairs: (usize, usize),
    pub(super) children: (usize, usize),
    step: usize,
}

impl Node {
    pub(super) fn new(pairs: (usize, usize), children: (usize, usize)) -> Node {
        Node { pairs, children, step: 0 }
    }
}

/// The sizes of a map's pairs and of its nodes.
#[derive(Clone, Copy)]
pub(super) struct Strides {
    pub(super) pair: usize,
    pub(super) node: usize,
}

impl Strides {
    pub(super) fn of(ty: &MapType<'_>, layouts: &Layouts) -> Strides {
        Strides { pair: layouts[ty.pair].size, node: ty.children.map_or(0, |(node, _)| layouts[node].size) }
    }
}

/// A position among the pairs of a map, in the order of iteration.
#[derive(Clone, Debug)]
pub(super) struct NodeWalk {
    node: Node,
    above: Vec<Node>,
}

impl From<Node> for NodeWalk {
    fn from(root: Node) -> NodeWalk {
        NodeWalk { node: root, above: Vec::new() }
    }
}

impl NodeWalk {
    /// Skips some pairs, and tells where the next one lies. `node_at` reads the node at an offset and a depth.
    pub(super) fn nth_pair<E>(
        &mut self,
        mut skipped: usize,
        strides: Strides,
        mut node_at: impl FnMut(usize, usize) -> Result<Node, E>,
    ) -> Result<Option<usize>, E> {
        loop {
            let Node { pairs, children, step } = self.node;
            let index = step / 2;
            self.node.step += 1;
            if index >= pairs.1.max(children.1) {
                let Some(parent) = self.above.pop() else { return Ok(None) };
                self.node = parent;
            } else if step % 2 == 0 && index < children.1 {
                self.above.push(self.node);
                self.node = node_at(children.0 + index * strides.node, self.above.len())?;
            } else if step % 2 == 1 && index < pairs.1 {
                if skipped == 0 {
                    return Ok(Some(pairs.0 + index * strides.pair));
                }
                let passed = if children.1 == 0 { skipped.min(pairs.1 - index) } else { 1 };
                (skipped, self.node.step) = (skipped - passed, 2 * (index + passed));
            }
        }
    }
}

/// A type of key whose values have [names](Value::as_name).
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "std"), expect(dead_code))]
pub(super) struct NamedKey {
    /// The text, scalar or enum inside whatever is wrapped around it.
    pub(super) innermost: TypeIndex,
    /// Whether no type of a user's has a say in its hash and its order.
    pub(super) is_built_in: bool,
}

impl NamedKey {
    pub(super) fn of(schema: &Schema, layouts: &Layouts, mut ty: TypeIndex) -> Option<NamedKey> {
        let mut is_built_in = true;
        // A schema may wrap a type in itself.
        for _ in 0..8 {
            let named = |is_named: bool| is_named.then_some(NamedKey { innermost: ty, is_built_in });
            ty = match &schema.types[ty].shape {
                _ if schema.notation(ty).is_some() => {
                    return Some(NamedKey { innermost: ty, is_built_in: false });
                }
                Shape::Box(target) => *target,
                Shape::Ref(target) if schema.types[*target].shape == Shape::Str => *target,
                Shape::Struct { fields, .. } if fields.len() == 1 && Field::are_positional(fields) => {
                    is_built_in = false;
                    fields[0].ty
                }
                Shape::Scalar(scalar) => {
                    return named(!matches!(scalar, Scalar::Unit | Scalar::F32 | Scalar::F64));
                }
                Shape::Enum { .. } => {
                    return named(layouts[ty].depth == 0).map(|key| NamedKey { is_built_in: false, ..key });
                }
                shape => return named(matches!(shape, Shape::String | Shape::Str)),
            }
        }
        None
    }
}

fn node_at(body: Body<'_>, ty: &MapType<'_>, at: usize) -> Node {
    let list = |offset: u64| {
        checked(body.word(at + offset as usize).and_then(|word| body.list(word, at + offset as usize)))
    };
    Node::new(list(ty.pairs), ty.children.map_or((0, 0), |(_, offset)| list(offset)))
}

impl<'a> Entries<'a> {
    fn next_pair(&mut self) -> Option<Value<'a>> {
        let (image, ty) = (self.map.image, &self.ty);
        let read = |at: usize, _| Ok::<_, Infallible>(node_at(image.body, ty, at));
        let Ok(pair) = self.walk.nth_pair(0, Strides::of(ty, &image.layouts), read);
        Some(self.map.part(ty.pair, pair?))
    }

    /// Each entry as a struct with the fields `key` and `value`.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::Zone::<zonal::HashMap<zonal::String, u16>>::new([("http", 80)]).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// let Kind::Map(entries) = reflection.root().kind() else { unreachable!() };
    /// assert!(matches!(entries.pairs().next().unwrap().get("value").unwrap().kind(), Kind::Unsigned(80)));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn pairs(mut self) -> impl Iterator<Item = Value<'a>> {
        core::iter::from_fn(move || self.next_pair())
    }

    /// Whether every key has a [name](Value::as_name), as the keys of a JSON object must.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::Zone::<zonal::HashMap<zonal::String, u16>>::new([("http", 80)]).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// let Kind::Map(entries) = reflection.root().kind() else { unreachable!() };
    /// assert!(entries.has_named_keys());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn has_named_keys(&self) -> bool {
        NamedKey::of(&self.map.image.schema, &self.map.image.layouts, self.ty.key.ty).is_some()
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
        Some(Entries {
            map: self,
            ty,
            walk: node_at(self.image.body, &ty, self.at + ty.root as usize).into(),
        })
    }

    /// The value as the key of a JSON object, if it is text, an integer, a `bool`, a `char` or a variant without
    /// fields.
    ///
    /// ```
    /// use zonal::reflect::Reflection;
    ///
    /// let image = zonal::Zone::<zonal::Vec<u16>>::new([80]).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert_eq!(reflection.root().get("0").unwrap().as_name().as_deref(), Some("80"));
    /// assert_eq!(reflection.root().as_name(), None);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn as_name(self) -> Option<Cow<'a, str>> {
        match self.unwrapped().kind() {
            Kind::Text(text) => Some(text.into()),
            Kind::Formatted(text) => Some(text.into()),
            Kind::Variant { name, content: None } => Some(name.into()),
            Kind::Unsigned(number) => Some(number.to_string().into()),
            Kind::Signed(number) => Some(number.to_string().into()),
            Kind::Bool(truth) => Some(truth.to_string().into()),
            Kind::Char(character) => Some(character.to_string().into()),
            _ => None,
        }
    }
}
