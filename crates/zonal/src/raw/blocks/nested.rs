//! A zone inside a zone: a vector of bytes that holds the child's image. The parent's checksums cover it, so it is
//! written in version 1, which has no table of them, and its own checksum is left at 0.

use core::marker::PhantomData;

use crate::format::schema::Shape;
use crate::format::{Checksum, Header};
use crate::raw::{
    Copier, CopyFrom, Describer, Discipline, Fat, Hint, Image, Mut, Region, Relocatable, Root, Spot,
    StdOptional, Target, Vec, Visitor, Zone, Zoned, pointer, read_only_view,
};
use crate::{Error, ErrorKind, PlaceError};

/// A child zone whose root is `C`, as a value in a zone of the discipline `D`. The two disciplines may differ.
///
/// The child is one position-independent image, so no pointer crosses its border. You store one by passing a
/// [`Zone`]. It dereferences to its root if its discipline is [`Viewable`](crate::Viewable), and is edited as a
/// whole.
///
/// ```
/// use zonal::{Nested, Zone};
///
/// let page = Zone::<zonal::String>::new("first");
/// let mut book = Zone::<zonal::Vec<Nested<zonal::String>>>::new([&page, &page]);
/// book.edit(|z| z[1].edit(|page| page.try_set("second").map_err(zonal::Error::from)))?;
/// assert_eq!(*book[1], "second");
/// assert_eq!(book[0].to_bytes(), page.to_bytes());
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// See [Zones inside zones](crate::manual::links#zones-inside-zones) in the manual.
#[repr(transparent)]
pub struct Nested<C, D: Discipline = Relocatable>(
    /// A valid image of `C`.
    Vec<u8, D>,
    PhantomData<fn() -> C>,
);

impl<C: Root<Discipline: Region>, D: Discipline> Nested<C, D> {
    pub(crate) fn unsealed(&self) -> &[u8] {
        &self.0
    }

    /// The child's root where it lies, unless its discipline would take it for part of the parent.
    #[inline]
    pub(crate) fn in_place(&self) -> Option<&C> {
        let body = &self.0[Header::body_start(&self.0)..];
        // SAFETY: the image is valid, and aligned as the content of every block is.
        (!C::Discipline::NUMBERS_OBJECTS).then(|| unsafe { &*pointer(body.as_ptr().addr()).cast() })
    }
}

fn unsealed_image<C: Root<Discipline: Region>>(child: &Zone<C>) -> Result<Image, Error> {
    let mut bytes = Image::new();
    child.write_checked(&mut bytes, Checksum::Skip)?;
    let header = Header::read(&bytes)?;
    bytes.truncate(header.body().end);
    Header { version: 1, len: bytes.len() as u64, ..header }.write(&mut bytes);
    Ok(bytes)
}

impl<C: Root<Discipline: Region>, D: Discipline> Mut<'_, Nested<C, D>, D> {
    /// Replaces the child, in the room that it has if that is enough. After an error it is as it was.
    pub(crate) fn store(&mut self, child: &Zone<C>) -> Result<(), Error> {
        let image = unsealed_image(child)?;
        // SAFETY: this is the vector. Each step may fail, in a transaction by a panic that the caller can catch, but
        // only before it writes. So the vector always starts with a whole image, the old one or the new.
        let bytes = unsafe { &mut *self.raw_part::<Vec<u8, D>>(self.raw_address().addr()) };
        bytes.try_extend_from_slice(image.get(bytes.len()..).unwrap_or_default())?;
        bytes.slice_mut(0..image.len()).copy_from_slice(&image);
        bytes.truncate(image.len());
        Ok(())
    }

    /// Marks as used the export numbers that `copy`, an edited copy of the child, has given out.
    pub(crate) fn spend_export_numbers(&mut self, copy: &Zone<C>) {
        let header = Header::read(self.unsealed()).expect("a child is a valid image");
        let next_export = copy.identity().next;
        if next_export > header.next_export {
            // SAFETY: this is the vector, and an image stays valid when the bound on its exports' numbers rises.
            let bytes = unsafe { &mut *self.raw_part::<Vec<u8, D>>(self.raw_address().addr()) };
            Header { next_export, ..header }.write(bytes.slice_mut(0..Header::SIZE));
        }
    }
}

// SAFETY: one word, which the walk reports as what it is.
unsafe impl<C: Root<Discipline: Region>, D: Discipline> Zoned<D> for Nested<C, D> {
    const POINTERS: bool = true;
    const CHECKED: bool = false;
    const PADDED: bool = false;
    type Access = Fat;
    read_only_view!(D);

    #[inline(always)]
    unsafe fn walk<V: Visitor<D>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop> {
        // SAFETY: `at` is the word of a nested zone of `C`.
        unsafe { visitor.nested::<C>(at) }
    }

    fn describe(describer: &mut Describer) -> Shape {
        describer.hint("", Hint::Child(Target::of::<C>()));
        Shape::Nested {
            discipline: C::Discipline::NAME.into(),
            root: describer.type_of::<C, C::Discipline>(),
        }
    }
}

// SAFETY: it is a transparent wrapper of a vector.
unsafe impl<C: Root<Discipline: Region>, D: Discipline> StdOptional<D> for Nested<C, D> {}

impl<C: Root<Discipline: Region>, D: Discipline> Root for Nested<C, D> {
    type Discipline = D;
}

// SAFETY: it copies a valid image of `C`.
unsafe impl<'z, C, D: Discipline, E: Discipline> CopyFrom<'z, Nested<C, E>, D> for Nested<C, D> {
    unsafe fn copy_from(
        source: &Nested<C, E>,
        to: Spot,
        copier: &mut Copier<'_, 'z, D>,
    ) -> Result<(), PlaceError> {
        // SAFETY: `to` is the word of a nested zone, which is a vector of bytes.
        unsafe { copier.scope().fill::<Vec<u8, D>>(to, &source.0) }
    }
}

// SAFETY: it writes a valid image of `C`.
unsafe impl<'z, C: Root<Discipline: Region>, D: Discipline> CopyFrom<'z, Zone<C>, D> for Nested<C, D> {
    unsafe fn copy_from(
        source: &Zone<C>,
        to: Spot,
        copier: &mut Copier<'_, 'z, D>,
    ) -> Result<(), PlaceError> {
        let image = unsealed_image(source).map_err(|error| match error.kind() {
            ErrorKind::Place(error) => error,
            _ => PlaceError::InvalidChild,
        })?;
        // SAFETY: `to` is the word of a nested zone, which is a vector of bytes.
        unsafe { copier.scope().fill::<Vec<u8, D>>(to, &*image) }
    }
}
