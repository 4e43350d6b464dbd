//! Writes out the definition and all that goes with it.
//!
//! Unsafe code calls by path whatever takes a reference, since a trait of the user's could capture a method call.

mod comparisons;
mod copy;
mod derives;
mod keys;
mod layout;
mod place;
mod serde;
mod view;
mod zoned;

use proc_macro2::TokenStream;
use quote::quote;

use crate::attributes::replace_derive;
use crate::model::Model;

pub fn all(model: &Model) -> syn::Result<TokenStream> {
    let mut item = model.item.clone();
    for name in derives::replaced(model) {
        replace_derive(&mut item.attrs, name, None)?;
    }
    let for_serde = serde::adapt(model, &mut item)?;
    if model.tag.is_some() {
        // The compiler does not see that placing `NewT::Variant` constructs the variant.
        item.attrs.push(syn::parse_quote!(#[allow(dead_code)]));
    }
    let (places, views) = (place::types(model), view::types(model));
    let impls = [
        zoned::impls(model)?,
        copy::impls(model),
        place::impls(model),
        view::impls(model),
        derives::impls(model),
        comparisons::impls(model),
        keys::impls(model),
        for_serde,
    ];
    let tags = tags(model);
    let expanded_once = &model.expanded_once;
    Ok(quote! {
        #expanded_once
        #item
        #places
        #views

        #[allow(dead_code, deprecated, private_bounds, private_interfaces, unused_parens)]
        const _: () = {
            use ::zonal::{raw as __raw, schema as __schema};
            use ::core::result::Result as __Result;
            #tags
            #(#impls)*
        };
    })
}

/// The place of a type's own default: `Default::default()` if it has that, or else `Empty`.
pub fn usual_default(ty: &syn::Type, home: &impl quote::ToTokens) -> TokenStream {
    quote::quote_spanned!(syn::spanned::Spanned::span(ty)=> {
        #[allow(unused_imports)]
        use ::zonal::__generated::{ByDefault as _, ByEmpty as _};
        (&&::zonal::__generated::Usual::<#ty, #home>(::core::marker::PhantomData)).usual_place()
    })
}

/// The statement `call?;`. Spelled out, it needs no traits, which is quicker to compile.
fn tried(call: TokenStream) -> TokenStream {
    quote!(if let __Result::Err(__error) = #call { return __Result::Err(__error); })
}

/// Starts `__fields` at the first field of the record at `spot`.
fn start_fields(model: &Model, spot: TokenStream) -> TokenStream {
    let start = if model.tail().is_some() { quote!(of_tailed) } else { quote!(new) };
    let rely = layout::rely_on_layout(model);
    quote!(#rely let mut __fields = __raw::Fields::#start(#spot);)
}

/// Steps `__fields` over an enum's tag, and gives a pointer to it.
fn tag_pointer(model: &Model) -> Option<TokenStream> {
    let tag = model.tag.as_ref()?;
    Some(
        quote!(__raw::Fields::skip::<::core::primitive::#tag>(&mut __fields).at.cast::<::core::primitive::#tag>()),
    )
}

/// The constant `__TAGS`, with the tag of each variant.
pub fn tags(model: &Model) -> Option<TokenStream> {
    model.tag.as_ref().map(|tag| {
        let (count, discriminants) =
            (model.variants.len(), model.variants.iter().map(|variant| &variant.discriminant));
        quote!(const __TAGS: [::core::primitive::#tag; #count] = [#(#discriminants),*];)
    })
}

/// A `match` on `value` that gives the tag of its variant.
pub fn tag_of(model: &Model, value: TokenStream) -> Option<TokenStream> {
    let (name, paths, indices) =
        (&model.item.ident, model.variants.iter().map(|variant| &variant.path), 0..model.variants.len());
    model.tag.as_ref().map(|_| quote!(match #value { #(#name #paths { .. } => __TAGS[#indices],)* }))
}

/// Writes the tag of the variant at `index`, if there is one.
fn write_tag(model: &Model, index: usize) -> Option<TokenStream> {
    tag_pointer(model).map(|tag| quote!(#tag.write(__TAGS[#index]);))
}

/// An expression for the offset of the field that follows `before` and is aligned as `next`.
fn offset_after(before: impl Iterator<Item = TokenStream>, next: &syn::Type) -> TokenStream {
    let layouts = before.map(|ty| quote!((::core::mem::size_of::<#ty>(), ::core::mem::align_of::<#ty>())));
    quote!(__raw::end_of(&[#(#layouts,)* (0, ::core::mem::align_of::<#next>())]))
}

fn inlining(model: &Model) -> TokenStream {
    crate::tokens::inline(model.tag.is_none(), model.fields().filter(|field| !field.is_plain).count())
}
