//! Recognizes this crate's maps and sets, which a schema describes as the structs that they are made of.

use super::{Field, Schema, Shape, TypeIndex};

/// What the name of each struct of this crate starts with.
pub(super) const OWN_PREFIX: &str = "zonal::";

/// A map or set. Its entries lie in nodes, of which a hash map is the only one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MapType<'a> {
    pub(crate) name: &'a str,
    pub(crate) is_set: bool,
    /// Where in the map its first node lies.
    pub(crate) root: u64,
    /// Where in the map the index of a hash map lies, or the count of a tree.
    #[cfg_attr(not(feature = "std"), expect(dead_code))]
    pub(crate) index: u64,
    /// Where in a node its vector of pairs lies.
    pub(crate) pairs: u64,
    /// In a tree, the node's type and where in it the vector of its children lies.
    pub(crate) children: Option<(TypeIndex, u64)>,
    pub(crate) pair: TypeIndex,
    pub(crate) key: &'a Field,
    pub(crate) value: &'a Field,
}

impl Schema {
    /// Whether a struct of this name is one of this crate's.
    pub(crate) fn is_own(name: &str) -> bool {
        name.starts_with(OWN_PREFIX)
    }

    /// The fields of `ty`, if it is the struct `name` of this crate and has exactly these.
    pub(crate) fn own_struct<const N: usize>(
        &self,
        ty: TypeIndex,
        name: &str,
        names: [&str; N],
    ) -> Option<&[Field; N]> {
        let Shape::Struct { name: found, fields } = &self.types[ty].shape else { return None };
        let matches =
            found.strip_prefix(OWN_PREFIX)? == name && fields.iter().map(|field| &field.name).eq(names);
        fields.first_chunk().filter(|_| matches)
    }

    fn element_of(&self, field: &Field) -> Option<TypeIndex> {
        if let Shape::Vec(element) = self.types[field.ty].shape { Some(element) } else { None }
    }

    pub(crate) fn map_type(&self, ty: TypeIndex) -> Option<MapType<'_>> {
        let name = self.types[ty].shape.name()?.strip_prefix(OWN_PREFIX)?;
        let is_set = matches!(name, "HashSet" | "BTreeSet");
        let (map, start) = match is_set {
            true => self.own_struct(ty, name, ["map"]).map(|[map]| (map.ty, map.offset))?,
            false => (ty, 0),
        };
        let (root, index, pairs, children) = match self.own_struct(map, "HashMap", ["pairs", "slots"]) {
            Some([pairs, slots]) => (0, slots.offset, pairs, None),
            None => {
                let [count, root] = self.own_struct(map, "BTreeMap", ["count", "root"])?;
                let [pairs, children] = self.own_struct(root.ty, "BTreeNode", ["pairs", "children"])?;
                let node = self.element_of(children).filter(|&node| node == root.ty)?;
                (root.offset, count.offset, pairs, Some((node, children.offset)))
            }
        };
        let pair = self.element_of(pairs)?;
        let [key, value] = self.own_struct(pair, "Pair", ["key", "value"])?;
        Some(MapType {
            name,
            is_set,
            root: start.checked_add(root)?,
            index: start.checked_add(index)?,
            pairs: pairs.offset,
            children,
            pair,
            key,
            value,
        })
    }
}
