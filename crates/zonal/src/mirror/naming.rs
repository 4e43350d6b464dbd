//! Names the path of a value that an image's check has refused, which knows only its offset.

use crate::Error;
use crate::reflect::Reflection;

/// Adds a path to an error in opening `image`, if reflection reads the image. That does not know the rules of Rust's
/// types, so it does if the fault is a `NonZero` that is zero, or a value that its hook refuses.
#[cold]
pub(super) fn with_path(error: Error, image: &[u8]) -> Error {
    let path = error.offset().and_then(|offset| {
        let image = Reflection::new(image).ok()?;
        // A record starts where its first field does, and the innermost is the likeliest to be meant.
        let here = image.values().filter(|value| core::ptr::eq(value.image, &image) && value.at == offset);
        let named = here.filter(|value| value.shape().name().is_some()).last()?;
        Some(image.path_to(&image, named.ty, offset))
    });
    match path {
        Some(path) => Error::new(error.kind(), format_args!("{error} (at {path})")),
        None => error,
    }
}
