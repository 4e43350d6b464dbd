//! The entries of a map or a set, and finding a key among them without reading them all.

use alloc::string::{String, ToString};
use core::cmp::Ordering;

use super::bisect;
use super::part::{Outline, Part};
use super::words::Words;
use crate::Error;
use crate::collections::btree::LEVELS;
use crate::format::codec::saturate;
use crate::reflect::Kind;
use crate::reflect::containers::{NamedKey, Node, NodeWalk, Strides};
use crate::schema::{Scalar, Shape, TypeIndex};

/// A map or a set, with all that its type says about it.
#[derive(Clone, Copy)]
pub(super) struct Map {
    /// Where its first node lies, and the word of a hash map's index or the count of a tree.
    root: usize,
    index: usize,
    /// Where in a node its vectors lie. Only a tree has children.
    pairs: usize,
    children: Option<usize>,
    pub(super) strides: Strides,
    /// The type of a pair's key and where in the pair it lies; and the same for what counts as the map's part.
    key: (TypeIndex, usize),
    child: (TypeIndex, usize),
    /// Absent in a set, and if the keys have no names.
    named: Option<NamedKey>,
}

/// A name, as the key that has it.
#[derive(Clone, Copy)]
enum Sought<'a> {
    Text(&'a str),
    Number(i128),
}

impl Sought<'_> {
    /// The key that is called `name` among those of this shape, if there can be one.
    fn named<'a>(name: &'a str, shape: &Shape) -> Option<Sought<'a>> {
        Some(match shape {
            Shape::Scalar(Scalar::Bool) => Sought::Number(name.parse::<bool>().ok()?.into()),
            Shape::Scalar(Scalar::Char) => Sought::Number(u32::from(name.parse::<char>().ok()?).into()),
            Shape::Scalar(_) => {
                Sought::Number(name.parse().ok().filter(|number: &i128| number.to_string() == name)?)
            }
            _ => Sought::Text(name),
        })
    }
}

impl Map {
    pub(super) fn of(part: &Part) -> Option<Map> {
        let (schema, layouts) = (part.words.schema(), part.words.layouts());
        let ty = schema.map_type(part.ty)?;
        let (key, named) = ((ty.key.ty, ty.key.offset as usize), NamedKey::of(schema, layouts, ty.key.ty));
        Some(Map {
            root: part.at + ty.root as usize,
            index: part.at + ty.index as usize,
            pairs: ty.pairs as usize,
            children: ty.children.map(|(_, offset)| offset as usize),
            strides: Strides::of(&ty, layouts),
            key,
            child: match named {
                _ if ty.is_set => key,
                Some(_) => (ty.value.ty, ty.value.offset as usize),
                None => (ty.pair, 0),
            },
            named: named.filter(|_| !ty.is_set),
        })
    }

    pub(super) fn is_named(&self) -> bool {
        self.named.is_some()
    }

    /// The node at `at`, which has `depth` nodes above it. With these checks a walk passes few nodes between two pairs.
    pub(super) fn node(&self, words: &Words, at: usize, depth: usize) -> Result<Node, Error> {
        let list = |offset: usize, element: usize| words.list(words.word(at + offset)?, at + offset, element);
        let pairs = list(self.pairs, self.strides.pair)?;
        let children = self.children.map_or(Ok((0, 0)), |offset| list(offset, self.strides.node))?;
        let is_possible = children.1 == 0 || (children.1 - 1 == pairs.1 && depth + 1 < LEVELS as usize);
        words.ensure(is_possible, at, "an impossible node of a tree").map(|()| Node::new(pairs, children))
    }

    /// A walk over its pairs, and how many there are.
    pub(super) fn start(&self, words: &Words) -> Result<(NodeWalk, usize), Error> {
        let root = self.node(words, self.root, 0)?;
        let len = if self.children.is_some() { saturate(words.number(self.index, 8)?) } else { root.pairs.1 };
        words.ensure(len <= words.len() / self.strides.pair, self.index, "a map with too many entries")?;
        Ok((NodeWalk::from(root), len))
    }

    pub(super) fn child_in(&self, words: &Words, pair: usize) -> Part {
        Part::at(words.clone(), self.child.0, pair + self.child.1)
    }

    fn key_in(&self, words: &Words, pair: usize) -> Part {
        Part::at(words.clone(), self.key.0, pair + self.key.1)
    }

    pub(super) fn name_in(&self, words: &Words, pair: usize) -> Result<String, Error> {
        Ok(match self.key_in(words, pair).outline()? {
            Outline::Text(text) => text,
            Outline::Unsigned(number) => number.to_string(),
            Outline::Signed(number) => number.to_string(),
            Outline::Bool(truth) => truth.to_string(),
            _ => String::new(),
        })
    }

    /// How the key of the pair at `pair` compares with the one that is sought.
    fn order(&self, words: &Words, pair: usize, sought: Sought<'_>) -> Result<Ordering, Error> {
        let key = self.key_in(words, pair).unwrapped()?;
        Ok(match (sought, key.shape()) {
            (Sought::Number(number), &Shape::Scalar(scalar)) => match key.scalar(scalar)? {
                Kind::Bool(truth) => i128::from(truth).cmp(&number),
                Kind::Char(character) => i128::from(u32::from(character)).cmp(&number),
                Kind::Unsigned(stored) => i128::from(stored).cmp(&number),
                Kind::Signed(stored) => i128::from(stored).cmp(&number),
                _ => Ordering::Less,
            },
            (Sought::Number(_), _) => Ordering::Less,
            (Sought::Text(name), _) => match key.text_range()? {
                Some(text) => words.compare(text, name)?,
                None => self.name_in(words, pair)?.as_str().cmp(name),
            },
        })
    }

    /// The pair whose key has this name. `walk` is at the start of all `len` pairs.
    pub(super) fn find(
        &self,
        words: &Words,
        mut walk: NodeWalk,
        len: usize,
        name: &str,
    ) -> Result<Option<usize>, Error> {
        let Some(key) = self.named else { return Ok(None) };
        let Some(sought) = Sought::named(name, &words.schema().types[key.innermost].shape) else {
            return Ok(None);
        };
        let found = match self.children {
            None => self.find_hashed(words, sought)?,
            Some(_) => self.find_ordered(words, sought)?,
        };
        if found.is_some() || key.is_built_in {
            return Ok(found);
        }
        for _ in 0..len {
            let Some(pair) = walk.nth_pair(0, self.strides, |node, depth| self.node(words, node, depth))?
            else {
                break;
            };
            if self.order(words, pair, sought)?.is_eq() {
                return Ok(Some(pair));
            }
        }
        Ok(None)
    }

    fn find_hashed(&self, words: &Words, sought: Sought<'_>) -> Result<Option<usize>, Error> {
        let (first, len) = self.node(words, self.root, 0)?.pairs;
        let pair = |position: usize| first + position * self.strides.pair;
        let is_sought = |position: usize| Ok(self.order(words, pair(position), sought)?.is_eq());
        let position = match sought {
            Sought::Text(text) => words.find_hashed(self.index, len, text, is_sought)?,
            Sought::Number(number) => words.find_hashed(self.index, len, &(number as u64), is_sought)?,
        };
        Ok(position.map(pair))
    }

    fn find_ordered(&self, words: &Words, sought: Sought<'_>) -> Result<Option<usize>, Error> {
        let (mut at, mut depth) = (self.root, 0);
        loop {
            let Node { pairs, children, .. } = self.node(words, at, depth)?;
            let pair = |index: usize| pairs.0 + index * self.strides.pair;
            match bisect(pairs.1, |index| self.order(words, pair(index), sought))? {
                Ok(index) => return Ok(Some(pair(index))),
                Err(_) if children.1 == 0 => return Ok(None),
                Err(index) => (at, depth) = (children.0 + index * self.strides.node, depth + 1),
            }
        }
    }
}
