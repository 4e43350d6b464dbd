//! What can be told about a field's type from its spelling alone. A name may stand for anything, so these are
//! guesses: each wrong one costs a compile error, never safety.

use syn::{Error, GenericArgument, Ident, PathArguments, Result, Type};

use crate::attributes::ends_in;
use crate::tokens::mentions;

const SCALARS: [&str; 12] =
    ["bool", "char", "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64"];
const CONTAINERS: [&str; 9] =
    ["String", "Vec", "Box", "Ref", "HashMap", "HashSet", "BTreeMap", "BTreeSet", "Nested"];
pub const CAN_BE_EMPTY: [&str; 7] = ["String", "Vec", "HashMap", "HashSet", "BTreeMap", "BTreeSet", "Option"];

/// `ty` without the invisible group that a `macro_rules!` puts around it.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// Whether it is a scalar or an array of them, which a view exposes as a real field.
pub fn is_plain(ty: &Type) -> bool {
    match bare(ty) {
        Type::Array(array) => is_plain(&array.elem),
        Type::Path(path) => SCALARS.iter().any(|name| path.path.is_ident(name)),
        _ => false,
    }
}

/// The element of `str` or `[T]`.
pub fn tail_element(ty: &Type) -> Option<Type> {
    match bare(ty) {
        Type::Slice(slice) => Some((*slice.elem).clone()),
        Type::Path(path) if path.path.is_ident("str") => Some(syn::parse_quote!(::core::primitive::u8)),
        _ => None,
    }
}

/// Whether it is a container or an option, and so can be empty whatever it holds.
pub fn can_be_empty(ty: &Type) -> bool {
    matches!(bare(ty), Type::Path(path) if ends_in(&path.path, &CAN_BE_EMPTY))
}

/// Whether it probably holds a pointer: it names a container, or hands a type parameter to another struct.
/// A wrong guess costs a compile error that `#[zoned(in ..)]` mends, never safety.
pub fn suggests_pointers(ty: &Type, is_parameter: &impl Fn(&Ident) -> bool) -> bool {
    match bare(ty) {
        Type::Array(array) => suggests_pointers(&array.elem, is_parameter),
        Type::Path(path) if ends_in(&path.path, &CONTAINERS) => true,
        Type::Path(path) if ends_in(&path.path, &["PhantomData"]) => mentions(ty, is_parameter),
        Type::Path(path) if ends_in(&path.path, &["Option"]) => {
            arguments(ty).any(|ty| suggests_pointers(ty, is_parameter))
        }
        _ => arguments(ty).any(|ty| mentions(ty, is_parameter) || suggests_pointers(ty, is_parameter)),
    }
}

/// Whether `ty` mentions what `accept` picks: in this zone, and as the content of another.
pub fn mentions_by_zone(ty: &Type, accept: &impl Fn(&Ident) -> bool) -> (bool, bool) {
    let (mut here, mut elsewhere, mut inner) = (false, false, arguments(ty).peekable());
    match bare(ty) {
        Type::Array(array) => return mentions_by_zone(&array.elem, accept),
        Type::Path(path) if ends_in(&path.path, &["Nested", "Link", "PhantomData"]) => {
            elsewhere = inner.next().is_some_and(|content| mentions(content, accept));
        }
        _ if inner.peek().is_none() => here = mentions(ty, accept),
        _ => {}
    }
    inner.map(|ty| mentions_by_zone(ty, accept)).fold((here, elsewhere), |a, b| (a.0 | b.0, a.1 | b.1))
}

/// The types between its angle brackets.
pub fn arguments(ty: &Type) -> impl Iterator<Item = &Type> {
    let segments = if let Type::Path(path) = bare(ty) { Some(&path.path.segments) } else { None };
    let lists = segments.into_iter().flatten().filter_map(|segment| match &segment.arguments {
        PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    });
    lists
        .flatten()
        .filter_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
}

/// Refuses the types that can never be zoned, and says what to write instead.
pub fn check(ty: &Type) -> Result<()> {
    let remedy = match bare(ty) {
        Type::Array(array) => return check(&array.elem),
        Type::Slice(slice) => return check(&slice.elem),
        Type::Tuple(tuple) if !tuple.elems.is_empty() => {
            "std's tuples have no fixed layout: write a `#[zoned]` tuple struct, or `zonal::mirror::Tuple2` and so on"
        }
        Type::Reference(_) | Type::Ptr(_) => {
            "a zone cannot point outside itself: write `zonal::String`, `zonal::Box` or `zonal::Ref`"
        }
        Type::BareFn(_) | Type::TraitObject(_) => {
            "the address of code means nothing in another process: write a `#[zoned]` enum"
        }
        // The arguments of a trait say nothing of what its associated type holds.
        Type::Path(path) if path.qself.is_none() => {
            let path = &path.path;
            let from_std =
                path.segments.first().is_some_and(|first| first.ident == "std" || first.ident == "alloc");
            if ends_in(path, &["PhantomData"]) {
                return Ok(());
            } else if ends_in(path, &["usize", "isize"]) {
                "the size of `usize` and `isize` differs between platforms: write `u64`, `u32` or `i64`"
            } else if ends_in(path, &["u128", "i128"]) {
                "128-bit integers need more alignment than a zone's 8 bytes: write `zonal::U128` or `zonal::I128`"
            } else if from_std && ends_in(path, &CONTAINERS) {
                "std's containers point into the heap: write `zonal::String`, `zonal::Vec` and so on"
            } else {
                return arguments(ty).try_for_each(check);
            }
        }
        _ => return Ok(()),
    };
    Err(Error::new_spanned(ty, remedy))
}
