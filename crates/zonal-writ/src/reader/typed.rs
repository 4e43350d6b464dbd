//! Turns a value of any image into a document, so that one printer serves all. It takes the form that serde
//! gives a type in JSON, and each shared object becomes a shared node.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use zonal::reflect::{Kind, Reflection, Value};
use zonal::schema::Shape;
use zonal::{Relocatable, Zone};

use crate::build::{Builder, Copies, Label};
use crate::document::Document;
use crate::error::Error;
use crate::raw::{NAME_IN_SCHEMA, Writ};

type Validated = Zone<zonal::Vec<zonal::Box<Writ>>>;

#[inline]
pub(super) fn is_writ(shape: &Shape) -> bool {
    matches!(shape, Shape::Custom { name, .. } if name == NAME_IN_SCHEMA)
}

/// The nearest `f64` to its shortest digits, so that 0.1 prints as it was written.
pub(super) fn widened(float: f32) -> f64 {
    float.to_string().parse().unwrap_or(float.into())
}

/// Checks every Writ value in an image of any type. Reflection alone checks only that their blocks are whole. It fails if one is
/// malformed.
///
/// ```
/// use zonal_writ::{Writ, check_embedded, writ};
///
/// let image = zonal::Zone::<zonal::Vec<Writ>>::new([writ!({ a: 1 })]).to_bytes();
/// assert!(check_embedded(&zonal::reflect::Reflection::new(&image)?).is_ok());
/// # Ok::<(), zonal_writ::Error>(())
/// ```
pub fn check_embedded(image: &Reflection<'_>) -> Result<(), Error> {
    Embedded::among(image.values()).map(drop)
}

/// The Writ values within a typed image, each copied out and validated.
struct Embedded<'a> {
    groups: Vec<(Vec<Value<'a>>, Validated)>,
}

impl<'a> Embedded<'a> {
    /// Those among `values`.
    fn among(values: impl Iterator<Item = Value<'a>>) -> Result<Embedded<'a>, Error> {
        let mut groups: BTreeMap<_, Vec<Value<'a>>> = BTreeMap::new();
        for value in values.filter(|value| is_writ(value.shape())) {
            groups.entry((std::ptr::from_ref(value.zone()), value.ty())).or_default().push(value);
        }
        let copy = |values: Vec<Value<'a>>| {
            Value::all_to_zone::<Writ, Relocatable>(&values).map(|zone| (values, zone))
        };
        Ok(Embedded { groups: groups.into_values().map(copy).collect::<Result<_, _>>()? })
    }
}

/// What is left to do for a value that was begun.
enum Open<'a> {
    Array(Box<dyn Iterator<Item = Value<'a>> + 'a>),
    Map(Box<dyn Iterator<Item = (Cow<'a, str>, Value<'a>)> + 'a>),
    Shared(usize),
}

struct Writer<'a, 'w> {
    embedded: HashMap<Value<'a>, &'w Writ>,
    copies: Copies<'w>,
    labels: HashMap<usize, Label>,
    open: Vec<Open<'a>>,
}

/// A document with `value` and all that it reaches.
pub(super) fn document_of(value: Value<'_>) -> Result<Document, Error> {
    let Embedded { groups } = Embedded::among(value.reached())?;
    let embedded =
        groups.iter().flat_map(|(values, zone)| values.iter().copied().zip(zone.iter().map(|writ| &**writ)));
    let mut writer = Writer {
        embedded: embedded.collect(),
        copies: Copies::default(),
        labels: HashMap::new(),
        open: Vec::new(),
    };
    Document::build(|builder| {
        let mut next = Some(value);
        while let Some(value) = next {
            next = writer.begin(value, builder)?.or_else(|| writer.advance(builder));
        }
        Ok(())
    })
}

impl<'a> Writer<'a, '_> {
    /// Ends what is complete, and returns the next part of what is not.
    fn advance(&mut self, builder: &mut Builder<'_, '_>) -> Option<Value<'a>> {
        loop {
            match self.open.last_mut()? {
                Open::Array(elements) => match elements.next() {
                    None => builder.end_array(),
                    element => return element,
                },
                Open::Map(entries) => match entries.next() {
                    None => builder.end_map(),
                    Some((key, value)) => {
                        builder.key(&key);
                        return Some(value);
                    }
                },
                Open::Shared(_) => builder.end_shared(),
            }
            self.open.pop();
        }
    }

    fn array(&mut self, builder: &mut Builder<'_, '_>, elements: impl Iterator<Item = Value<'a>> + 'a) {
        builder.begin_array();
        self.open.push(Open::Array(Box::new(elements)));
    }

    fn map<K: Into<Cow<'a, str>>>(
        &mut self,
        builder: &mut Builder<'_, '_>,
        entries: impl Iterator<Item = (K, Value<'a>)> + 'a,
    ) {
        builder.begin_map();
        self.open.push(Open::Map(Box::new(entries.map(|(key, value)| (key.into(), value)))));
    }

    /// Adds a value or its beginning, or returns the value that stands for it.
    fn begin(&mut self, value: Value<'a>, builder: &mut Builder<'_, '_>) -> Result<Option<Value<'a>>, Error> {
        let kind = value.kind();
        match (kind.wrapped(), kind) {
            (_, Kind::Ref { number, target }) => return Ok(self.is_new(number, builder).then_some(target)),
            (Some(inner), _) => return Ok(Some(inner)),
            (_, Kind::Bool(truth)) => builder.bool(truth),
            (_, Kind::Char(character)) => builder.value(&character)?,
            (_, Kind::Unsigned(number)) => builder.uint(number),
            (_, Kind::Signed(number)) => builder.int(number),
            (_, Kind::F32(float)) => builder.float(widened(float)),
            (_, Kind::F64(float)) => builder.float(float),
            (_, Kind::Text(text) | Kind::Variant { name: text, content: None }) => builder.str(text),
            (_, Kind::Formatted(text)) => builder.str(&text),
            (_, Kind::Variant { name, content: Some(content) }) => {
                self.map(builder, [(name, content)].into_iter())
            }
            (_, Kind::Sequence(elements)) => self.array(builder, elements),
            (_, Kind::Struct(fields)) if fields.is_tuple() => {
                self.array(builder, fields.map(|field| field.1))
            }
            (_, Kind::Struct(fields)) if fields.len() != 0 => self.map(builder, fields),
            (_, Kind::Set(entries)) => self.array(builder, entries.map(|entry| entry.0)),
            (_, Kind::Map(entries)) if entries.has_named_keys() => {
                self.map(builder, entries.map(|(key, value)| (key.as_name().unwrap_or_default(), value)));
            }
            (_, Kind::Map(entries)) => self.array(builder, entries.pairs()),
            (_, Kind::Custom { word, pointer, .. }) => match (self.embedded.get(&value), pointer) {
                (Some(writ), _) => builder.value_among(writ, &mut self.copies)?,
                (None, None) => builder.uint(word),
                (None, pointer) => return Ok(pointer),
            },
            _ => builder.null(),
        }
        Ok(None)
    }

    /// Begins the node of a shared object that is met for the first time, and otherwise refers to it.
    fn is_new(&mut self, number: usize, builder: &mut Builder<'_, '_>) -> bool {
        let Some(&label) = self.labels.get(&number) else {
            self.labels.insert(number, builder.begin_shared());
            self.open.push(Open::Shared(number));
            return true;
        };
        // A node cannot be only itself, as it would be for `Ref`s that lead to nothing but each other.
        let mut bare = self
            .open
            .iter()
            .rev()
            .map_while(|open| if let Open::Shared(number) = open { Some(*number) } else { None });
        if bare.any(|open| open == number) {
            self.array(builder, std::iter::empty());
        }
        builder.reference(label);
        false
    }
}
