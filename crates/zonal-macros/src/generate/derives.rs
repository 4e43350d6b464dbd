//! Which of std's derives are replaced, and the replacements for `Clone` and `Default`.
//!
//! Invariant: a replacement gives what std's derive would. It exists only where that would overflow the stack on deep
//! data, or would not compile because a field is an ordinary value only on the heap.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Ident;

use super::place::New;
use super::usual_default;
use crate::generics::Home;
use crate::model::Model;

/// Whether the type derives `name`, and that derive is written here in place of std's.
pub fn is_replaced(model: &Model, name: &str) -> bool {
    let may_hold_pointers = model.fields().any(|field| !field.is_plain) && !model.is_copy();
    let is_needed = match name {
        "Clone" => model.has_discipline_parameter(),
        "Default" => may_hold_pointers && model.tag.is_none() && model.tail().is_none(),
        _ => may_hold_pointers,
    };
    is_needed && model.derives.has(name)
}

pub fn replaced(model: &Model) -> impl Iterator<Item = &'static str> {
    let names = ["PartialEq", "PartialOrd", "Ord", "Hash", "Clone", "Default"];
    names.into_iter().filter(|name| is_replaced(model, name))
}

pub fn impls(model: &Model) -> TokenStream {
    let mut impls = TokenStream::from_iter(refuse_shadowed(model));
    if is_replaced(model, "Clone") {
        impls.extend(clone(model));
    }
    if is_replaced(model, "Default") {
        impls.extend([default(model), empty_place(model)]);
    }
    impls
}

/// After `use other::PartialEq`, that name is not std's derive, and replacing it would be wrong in silence. The compiler
/// calls a name ambiguous if a glob import and an outer scope give it two meanings, which makes that an error. Written
/// as `other::PartialEq`, the derive is left alone. The structs keep a user's type of that name out of it.
fn refuse_shadowed(model: &Model) -> Option<TokenStream> {
    let bare = replaced(model).filter_map(|name| model.derives.path_of(name)?.get_ident());
    let ours = |name: &Ident| {
        Ident::new(&name.to_string().replace("r#", ""), Span::call_site().located_at(name.span()))
    };
    let names: Vec<Ident> = bare.map(ours).collect();
    (!names.is_empty()).then(|| {
        quote!(#[allow(unused_imports)] { use ::zonal::__generated::std_derives::*; #(struct #names;)* use {#(#names as _),*}; })
    })
}

/// The header of an impl that applies wherever all the fields have the trait.
fn where_fields_have(model: &Model, name: TokenStream) -> TokenStream {
    // The binder makes it legal to write a bound that can never hold.
    let fields = model.fields().filter(|field| !field.is_plain).map(|field| &field.ty);
    let bounds = model.declared().require(fields.map(|ty| quote!(for<'__a> #ty: #name)));
    let ty = &model.ty;
    let header = bounds.implement(quote!(), quote!(#name for #ty));
    quote!(#[automatically_derived] #header)
}

fn clone(model: &Model) -> TokenStream {
    let (header, name) = (where_fields_have(model, quote!(::core::clone::Clone)), &model.item.ident);
    let arms = model.variants.iter().map(|variant| {
        let ((pattern, names), path) = (model.pattern(variant, "field"), &variant.path);
        let members = variant.fields.iter().map(|field| &field.member);
        quote!(#pattern => #name #path { #(#members: ::core::clone::Clone::clone(#names)),* },)
    });
    quote!(#header { #[inline] fn clone(&self) -> Self { match self { #(#arms)* } } })
}

fn default(model: &Model) -> TokenStream {
    let header = where_fields_have(model, quote!(::core::default::Default));
    let members = model.fields().map(|field| &field.member);
    quote!(#header { #[inline] fn default() -> Self { Self { #(#members: ::core::default::Default::default()),* } } })
}

/// A value with pointers cannot exist outside a zone, so its default is a place: `Empty`, as for a container.
fn empty_place(model: &Model) -> TokenStream {
    let (home, fits) = match &model.home {
        Home::One(discipline) => (discipline.to_token_stream(), Vec::new()),
        Home::Any => (quote!(::zonal::Relocatable), model.fits(&quote!(::zonal::Relocatable))),
    };
    let bounds =
        model.declared().require(fits).require(model.fields().flat_map(|field| model.default_bounds(field)));
    let (ty, new) = (&model.ty, New::name(model));
    let header = bounds.implement(quote!('__z,), quote!(::zonal::Place<'__z, #ty, #home> for ::zonal::Empty));
    let members = model.fields().map(|field| &field.member);
    let places = model.fields().map(|field| usual_default(&field.ty, &home));
    quote! {
        #header {
            #[inline]
            fn place<'__s>(self, __slot: ::zonal::Slot<'__s, '__z, #ty, #home>) -> ::zonal::Placed<'__s> {
                __slot.put(#new { #(#members: #places),* })
            }
        }
    }
}
