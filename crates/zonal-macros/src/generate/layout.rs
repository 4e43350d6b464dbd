//! Has the compiler check that the finished type is laid out as the `unsafe` code assumes.
//!
//! An attribute macro below `#[zoned]` runs after it, and may change anything. So the check looks only at the type:
//!
//! | Assumed | Otherwise |
//! |---|---|
//! | it has just these variants and fields | the `match` below is not exhaustive, or names what is missing |
//! | each field has its type | `Found::field` gets a pointer of another type, and those do not coerce |
//! | the tags, offsets, size and alignment | `zonal::raw::LayoutCheck` panics, in a constant |
//! | it has no `Drop` | two impls of one trait overlap |
//!
//! The constant is `Zoned::POINTERS`. A type without parameters evaluates it at once. A generic type has a layout only
//! for given arguments, so each function that relies on the layout [names](rely_on_layout) it.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::{Model, Variant};

/// Statements for a constant of the type's `Zoned` impl.
pub fn check(model: &Model) -> TokenStream {
    let arms = model.variants.iter().enumerate().map(|(index, variant)| arm(model, index, variant));
    let each_variant = quote!(match __value { #(#arms)* });
    let (room, value) = match model.tail().and_then(|tail| tail.tail.as_ref()) {
        None => (quote!(Self), quote!(__room.as_mut_ptr())),
        // A record with an empty tail fits in its fields and a word of padding after each.
        Some(element) => {
            let fixed = model.fields().filter(|field| field.tail.is_none()).map(|field| &field.ty);
            let empty =
                quote!(::core::ptr::slice_from_raw_parts_mut(__room.as_mut_ptr().cast::<#element>(), 0));
            (
                quote!(([::core::primitive::u64; 1], #(#fixed, ::core::primitive::u64,)*)),
                quote!(#empty as *mut Self),
            )
        }
    };
    let variants = match model.tag {
        None => quote!(let __value = unsafe { __raw::LayoutCheck::record(&__check) }; #each_variant),
        Some(_) => quote! {
            while let ::core::option::Option::Some(__value) = unsafe { __raw::LayoutCheck::next_variant(&mut __check, &__TAGS) } {
                #each_variant
            }
        },
    };
    quote! {
        let mut __room = ::core::mem::MaybeUninit::<#room>::uninit();
        let mut __check = __raw::LayoutCheck::<Self>::new(#value);
        #variants
        unsafe { __raw::LayoutCheck::finish(&__check) };
    }
}

/// The pattern stays outside `unsafe`, where it could also match a union.
fn arm(model: &Model, index: usize, variant: &Variant) -> TokenStream {
    let (pattern, names) = model.pattern(variant, "field");
    let found = variant.fields.iter().zip(names).map(|(field, name)| match (&field.ty, &field.tail) {
        (ty, None) => quote!(__raw::Found::field::<#ty>(#name)),
        (_, Some(_)) if field.is_text_tail() => quote!(__raw::Found::text(#name)),
        (_, Some(element)) => quote!(__raw::Found::elements::<#element>(#name)),
    });
    quote!(#pattern => unsafe { __raw::LayoutCheck::fields(&mut __check, #index, &[#(#found),*]) },)
}

/// A statement that makes the function or constant around it compile only if the check passes.
pub fn rely_on_layout(model: &Model) -> Option<TokenStream> {
    let (ty, home) = (&model.ty, &model.home);
    (!model.item.generics.params.is_empty())
        .then(|| quote!(let _ = <#ty as ::zonal::Zoned<#home>>::POINTERS;))
}

/// The trait's name is what the error shows.
pub fn no_drop(model: &Model) -> TokenStream {
    let ty = &model.ty;
    let header = model.declared().implement(quote!(), quote!(__ZonedTypesCannotImplementDrop for #ty));
    quote! {
        trait __ZonedTypesCannotImplementDrop {}
        #[allow(drop_bounds)]
        impl<__T: ::core::ops::Drop + ?::core::marker::Sized> __ZonedTypesCannotImplementDrop for __T {}
        #header {}
    }
}
