//! The values of the fields that an image lacks. Each is an image of its own, made once for a migration.

use alloc::vec::Vec;

use super::old::Old;
use crate::reflect::{Reflection, checked};
use crate::{Error, Image};

/// By the number of their hint.
pub(super) type Defaults<'a> = [Option<Reflection<'a>>];

/// Checks the images that there are.
pub(super) fn reflections(images: &[Option<Image>]) -> Result<Vec<Option<Reflection<'_>>>, Error> {
    images.iter().map(|image| image.as_deref().map(Reflection::new).transpose()).collect()
}

pub(super) fn value<'a>(defaults: &'a Defaults<'a>, hint: usize) -> Old<'a> {
    let root = defaults[hint].as_ref().expect("each default that a plan uses is made").root();
    Old::from(root).unboxed(checked(root.shape().inner()))
}
