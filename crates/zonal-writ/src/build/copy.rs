//! Deep copies, which keep sharing and cycles.

use std::marker::PhantomData;

use hashbrown::HashMap;
use zonal::PlaceError;

use super::builder::{Builder, Label};
use crate::depth::deeper;
use crate::error::Error;
use crate::raw::{Kind, TYPED, Value, WIDEST_ROW};

/// Remembers which shared nodes a [`Builder`] has copied, so that [`Builder::value_among`] copies each only once.
/// The source values live for `'v`.
///
/// ```
/// use zonal_writ::{Copies, Document, writ};
///
/// let mut source = writ!({ a: [1] });
/// source.link("/a", "/b")?;
/// let pair = Document::build(|builder| {
///     let mut copies = Copies::default();
///     builder.begin_array();
///     builder.value_among(&source["a"], &mut copies)?;
///     builder.value_among(&source["b"], &mut copies)?;
///     builder.end_array();
///     Ok(())
/// })?;
/// assert!(pair[0].shared_id().is_some() && pair[0].shared_id() == pair[1].shared_id());
/// # Ok::<(), zonal_writ::Error>(())
/// ```
#[derive(Default)]
pub struct Copies<'v>(HashMap<usize, Label>, PhantomData<fn(&'v Value) -> &'v Value>);

impl Builder<'_, '_> {
    /// Adds a deep copy of `value`. Nodes that it shares with values that were copied earlier with the same
    /// `copies` stay shared. [`Copies`] has an example.
    ///
    /// # Errors
    ///
    /// If `value` is absent, or memory runs out.
    pub fn value_among<'v>(&mut self, value: &'v Value, copies: &mut Copies<'v>) -> Result<(), Error> {
        copies.copy(value, self, 0)
    }
}

impl<'v> Copies<'v> {
    fn copy(&mut self, value: &'v Value, builder: &mut Builder<'_, '_>, depth: usize) -> Result<(), Error> {
        let Some(id) = value.shared_id() else { return self.content(value, builder, depth) };
        if let Some(&label) = self.0.get(&id) {
            builder.reference(label);
        } else {
            self.0.try_reserve(1).map_err(|_| PlaceError::OutOfMemory)?;
            self.0.insert(id, builder.begin_shared());
            self.content(value, builder, depth)?;
            builder.end_shared();
        }
        Ok(())
    }

    fn content(
        &mut self,
        value: &'v Value,
        builder: &mut Builder<'_, '_>,
        depth: usize,
    ) -> Result<(), Error> {
        match value.kind() {
            Kind::Absent => return Err(Error::absent()),
            Kind::Null => builder.null(),
            Kind::Bool(value) => builder.bool(value),
            Kind::Int(int) => builder.int(int),
            Kind::Uint(uint) => builder.uint(uint),
            Kind::Float(float) => builder.float(float),
            Kind::Decimal(digits) => builder.decimal(digits)?,
            Kind::Str(text) => builder.str(text),
            Kind::Bytes(bytes) => builder.bytes(bytes),
            Kind::Array(_) => deeper(depth, |depth| self.array(value, builder, depth))?,
            Kind::Map(_) => deeper(depth, |depth| self.map(value, builder, depth))?,
        }
        builder.check()
    }

    #[inline(never)]
    fn map(&mut self, map: &'v Value, builder: &mut Builder<'_, '_>, depth: usize) -> Result<(), Error> {
        builder.begin_map();
        for (key, value) in map.as_map().ok_or_else(Error::absent)? {
            builder.key(key);
            self.copy(value, builder, depth)?;
        }
        builder.end_map();
        Ok(())
    }

    #[inline(never)]
    fn array(&mut self, array: &'v Value, builder: &mut Builder<'_, '_>, depth: usize) -> Result<(), Error> {
        let array = array.as_array().ok_or_else(Error::absent)?;
        match array.run.packed() {
            Some((element, bytes)) if array.is_typed() => builder.packed(element, TYPED, bytes),
            // A shorter one goes number by number, since it may become a row of a matrix.
            Some((element, bytes)) if array.len() > WIDEST_ROW => {
                builder.packed(element, array.run.width() as u8, bytes);
            }
            _ => {
                builder.begin_array();
                array.iter().try_for_each(|element| self.copy(element, builder, depth))?;
                builder.end_array();
            }
        }
        Ok(())
    }
}
