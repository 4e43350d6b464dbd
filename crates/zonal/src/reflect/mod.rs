//! Reads any image without its Rust types, using only the schema that it carries, and no `unsafe` code.
//! [Looking inside an image](crate::manual::reflection) is the guide.
//!
//! [`Reflection`] checks a whole image in memory. `Reader` reads parts of a file, and checks only those.
//!
//! ```
//! use zonal::reflect::{Kind, Reflection};
//! use zonal::{Zone, zoned};
//!
//! #[zoned]
//! struct Package { name: zonal::String, size: u32 }
//!
//! let image = Zone::<zonal::Vec<Package>>::new([NewPackage { name: "libc6", size: 12 }]).to_bytes();
//!
//! let reflection = Reflection::new(&image)?;
//! let name = reflection.root().pointer("/0/name").unwrap();
//! assert!(matches!(name.kind(), Kind::Text("libc6")));
//! # Ok::<(), zonal::Error>(())
//! ```

#![forbid(unsafe_code)]

mod body;
mod check;
mod containers;
mod layout;
mod path;
#[cfg(feature = "std")]
mod reader;
mod usage;
mod value;

use alloc::collections::btree_map::{BTreeMap, Entry};
use alloc::rc::Rc;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

pub(crate) use body::{Body, tag_of};
pub use containers::Entries;
pub(crate) use layout::Layouts;
#[cfg(feature = "std")]
pub use reader::{Children, Outline, Part, Reader, Words};
pub use usage::{FieldUsage, TypeUsage};
pub(crate) use value::checked;
pub use value::{Elements, Fields, Kind, Value};

use crate::image::{Checksum, Header, Parts};
use crate::raw::Export;
use crate::recent::recall;
use crate::schema::Schema;
use crate::{Error, ErrorKind};

/// An image that has been checked against its own schema.
///
/// ```
/// use zonal::reflect::{Kind, Reflection};
///
/// let image = zonal::Zone::<zonal::Vec<u16>>::new([7, 8]).to_bytes();
/// let reflection = Reflection::new(&image)?;
/// assert!(matches!(reflection.root().get("1").unwrap().kind(), Kind::Unsigned(8)));
/// # Ok::<(), zonal::Error>(())
/// ```
pub struct Reflection<'a> {
    pub(crate) image: &'a [u8],
    header: Header,
    /// Nested zones of one type share these.
    pub(crate) schema: Arc<Schema>,
    pub(crate) layouts: Layouts,
    pub(crate) body: Body<'a>,
    /// The number that its first shared object has among those of the outermost image.
    first_shared: usize,
    /// Each nested zone, in order of its slot.
    pub(crate) children: Vec<(usize, Reflection<'a>)>,
}

/// The slot and the image of a nested zone.
type Child<'a> = (usize, &'a [u8]);

/// A stored schema, and what comes of it.
struct Types {
    encoded: Vec<u8>,
    schema: Arc<Schema>,
    layouts: Layouts,
    /// The start of an image whose root is of one of these types, for the last few that were copied out.
    #[cfg(feature = "std")]
    heads: core::cell::RefCell<Vec<(PartType, Rc<[u8]>)>>,
}

/// A type, or the content of one of its variants.
#[cfg(feature = "std")]
type PartType = (crate::schema::TypeIndex, Option<usize>);

impl Types {
    fn of(encoded: &[u8]) -> Result<Rc<Types>, Error> {
        let decode = || {
            let schema = Schema::decode(encoded)?;
            Ok(Types {
                layouts: Layouts::of(&schema)?,
                schema: Arc::new(schema),
                encoded: encoded.into(),
                #[cfg(feature = "std")]
                heads: Default::default(),
            })
        };
        recall(encoded.len(), |types: &Types| types.encoded == encoded, decode)
    }
}

/// What the zones of one image have in common while it is checked.
#[derive(Default)]
struct Family<'a> {
    types: BTreeMap<&'a [u8], Rc<Types>>,
    shared: usize,
}

impl<'a> Family<'a> {
    /// Checks one zone. Returns it without its children, and their slots and images, the first last.
    fn check(
        &mut self,
        image: &'a [u8],
        parts: Parts<'a>,
    ) -> Result<(Reflection<'a>, Vec<Child<'a>>), Error> {
        let Parts { header, schema: encoded, .. } = parts;
        let types = match self.types.entry(encoded) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Types::of(encoded)?),
        };
        let (schema, layouts) = (Arc::clone(&types.schema), types.layouts.clone());
        let blocks = parts.blocks();
        let body = Body { bytes: blocks.bytes, form: schema.pointer };
        let zone = Reflection {
            image,
            header,
            schema,
            layouts,
            body,
            first_shared: self.shared,
            children: Vec::new(),
        };
        self.shared += header.shared as usize;
        let mut children = check::check(&zone, &blocks)?;
        children.sort_unstable_by_key(|child| core::cmp::Reverse(child.0));
        Ok((zone, children))
    }
}

impl<'a> Reflection<'a> {
    /// Checks an image of any type and discipline, at any alignment, in time linear in its size. It applies the
    /// rules of [`Zone::open`](crate::Zone::open), except the `validate` hooks of types, which are code.
    ///
    /// ```
    /// use zonal::reflect::Reflection;
    ///
    /// let image = zonal::Zone::<u64>::new(7).to_bytes();
    /// assert!(Reflection::new(&image).is_ok());
    /// assert_eq!(Reflection::new(&image[..image.len() - 1]).unwrap_err().kind(), zonal::ErrorKind::Truncated);
    /// ```
    ///
    /// # Errors
    ///
    /// If the bytes are no image, or it is cut short, damaged or malformed.
    pub fn new(image: &'a [u8]) -> Result<Reflection<'a>, Error> {
        let mut family = Family::default();
        let (mut zone, mut waiting) = family.check(image, Parts::of(image, Checksum::Verify)?)?;
        let mut ancestors = Vec::new();
        loop {
            if let Some((slot, image)) = waiting.pop() {
                let parts = Parts::of(image, Checksum::Skip).and_then(Parts::canonical);
                let child =
                    parts.and_then(|parts| family.check(image, parts)).map_err(Error::in_nested_zone)?;
                ancestors.push((zone, waiting, slot));
                (zone, waiting) = child;
            } else if let Some((mut parent, siblings, slot)) = ancestors.pop() {
                parent.children.push((slot, zone));
                (zone, waiting) = (parent, siblings);
            } else {
                return Ok(zone);
            }
        }
    }

    /// The image's header.
    ///
    /// ```
    /// use zonal::reflect::Reflection;
    ///
    /// let image = zonal::Zone::<u8>::new(7).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert_eq!(reflection.header().len, image.len() as u64);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The image's types. It displays as Rust-like source.
    ///
    /// ```
    /// use zonal::reflect::Reflection;
    ///
    /// let image = zonal::Zone::<zonal::Vec<u16>>::new([7, 8]).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert_eq!(reflection.schema().name_of(0), "Vec<u16>");
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The zone's root.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    ///
    /// let image = zonal::Zone::<bool>::new(true).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert!(matches!(reflection.root().kind(), Kind::Bool(true)));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn root(&self) -> Value<'_> {
        Value::object(self, 0, 0)
    }

    /// The number and the object of each export, which the root need not reach.
    ///
    /// ```
    /// use zonal::reflect::{Kind, Reflection};
    /// use zonal::{Empty, Ref, Zone, ZoneId};
    ///
    /// let mut zone = Zone::<zonal::Vec<Ref<u32>>>::new(Empty);
    /// zone.set_id(ZoneId::new(1).unwrap());
    /// let link = zone.edit(|z| z.export(z.add(42_u32)))?;
    ///
    /// let image = zone.to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// let (number, object) = reflection.exports().next().unwrap();
    /// assert!(number == link.number() && matches!(object.kind(), Kind::Unsigned(42)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn exports(&self) -> impl ExactSizeIterator<Item = (u64, Value<'_>)> {
        let object = |export: Export| Value::object(self, export.ty as usize, export.offset as usize);
        self.export_table().map(move |export| (export.number, object(export)))
    }

    /// This zone and every zone that is nested in it, at any depth.
    ///
    /// ```
    /// use zonal::reflect::Reflection;
    ///
    /// let child = zonal::Zone::<u8>::new(7);
    /// let image = zonal::Zone::<zonal::Nested<u8>>::new(&child).to_bytes();
    /// let reflection = Reflection::new(&image)?;
    /// assert_eq!(reflection.zones().nth(1).unwrap().schema().name_of(0), "u8");
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn zones(&self) -> impl Iterator<Item = &Reflection<'a>> {
        let mut pending = vec![self];
        core::iter::from_fn(move || {
            pending.pop().inspect(|zone| pending.extend(zone.children.iter().rev().map(|child| &child.1)))
        })
    }

    pub(crate) fn export_table(&self) -> impl ExactSizeIterator<Item = Export> {
        Export::read_all(&self.image[self.header.body()][self.body.bytes.len()..])
    }

    /// The nested zone whose word is at `slot`.
    pub(crate) fn child(&self, slot: usize) -> Option<&Reflection<'a>> {
        self.children.binary_search_by_key(&slot, |child| child.0).ok().map(|index| &self.children[index].1)
    }
}

/// Zones nest to any depth, so they are not dropped by recursion.
impl Drop for Reflection<'_> {
    fn drop(&mut self) {
        while let Some((_, mut child)) = self.children.pop() {
            self.children.append(&mut child.children);
        }
    }
}

impl fmt::Debug for Reflection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reflection({}, {} bytes)", self.schema.name_of(0), self.header.len)
    }
}

#[cold]
fn malformed(what: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Malformed, format_args!("the image is malformed: {what}"))
}
