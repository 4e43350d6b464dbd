//! What makes a type a key: `Key` and `Query` if it derives `Hash`, and `OrdQuery` if it derives `Ord`.
//!
//! Invariant: whatever finds a key, be it `NewT` or the type with other arguments, feeds and orders the same parts as
//! the key does: the tag, and then each field.

use proc_macro2::TokenStream;
use quote::quote;

use super::place::New;
use super::tag_of;
use crate::generics::Bounds;
use crate::model::{Model, Variant};

pub fn impls(model: &Model) -> TokenStream {
    let mut impls = TokenStream::new();
    if model.derives.has("Hash") {
        impls.extend([key(model), query(model), query_by_place(model).unwrap_or_default()]);
    }
    if model.derives.has("Ord") {
        impls.extend(order_by_place(model));
    }
    impls
}

fn key_impl(header: TokenStream, body: TokenStream) -> TokenStream {
    quote! {
        #header {
            #[inline]
            fn feed<'__a, __M: ::zonal::Mix>(&'__a self, __digest: &mut ::zonal::Digest<'__a, __M>) { #body }
        }
    }
}

fn query_impl(header: TokenStream, key: &TokenStream, body: TokenStream) -> TokenStream {
    quote!(#header { #[inline] fn matches(&self, __key: &#key) -> ::core::primitive::bool { #body } })
}

fn key(model: &Model) -> TokenStream {
    let ty = &model.ty;
    let tag = tag_of(model, quote!(self)).map(|tag| quote!(::zonal::Digest::number(__digest, (#tag) as _);));
    let arms = model.variants.iter().map(|variant| {
        let (pattern, names) = model.pattern(variant, "field");
        quote!(#pattern => { #(::zonal::Key::feed(#names, __digest);)* })
    });
    let header = model.bounded(&quote!(::zonal::Key)).implement(quote!(), quote!(::zonal::Key for #ty));
    key_impl(header, quote!(#tag match self { #(#arms)* }))
}

/// A key is found by `==`; a generic one that derives that, also by the same type with other arguments.
fn query(model: &Model) -> TokenStream {
    let ty = &model.ty;
    if model.item.generics.type_params().next().is_none()
        || model.mirrored.is_some()
        || !model.derives.has("PartialEq")
    {
        let bounds =
            model.bounded(&quote!(::zonal::Key)).require([quote!(for<'__a> Self: ::core::cmp::PartialEq)]);
        return query_impl(
            bounds.implement(quote!(), quote!(::zonal::Query<#ty> for #ty)),
            ty,
            quote!(self == __key),
        );
    }
    let (bounds, source) = model.with_source();
    let bounds = bounds.require(model.data_parameters().map(|name| {
        let query = source.of(name);
        quote!(#query: ::zonal::Query<#name>, #name: ::zonal::Key)
    }));
    let arms = model.variants.iter().map(|variant| {
        let ((left, lefts), (right, rights)) =
            (model.pattern(variant, "left"), model.pattern(variant, "right"));
        quote!((#left, #right) => true #(&& ::zonal::Query::matches(#lefts, #rights))*,)
    });
    let (others, query) = ((model.variants.len() > 1).then(|| quote!(_ => false,)), source.of(ty));
    let header = bounds.implement(quote!(), quote!(::zonal::Query<#ty> for #query));
    query_impl(header, ty, quote!(match (self, __key) { #(#arms)* #others }))
}

/// `NewT` of queries finds a `T`, so that a key with pointers can be looked up and inserted without making one.
fn query_by_place(model: &Model) -> Option<TokenStream> {
    if !model.derives.has("PartialEq") || model.tail().is_some() || model.fields().next().is_none() {
        return None;
    }
    let ty = &model.ty;
    let impls = model.variants.iter().enumerate().map(|(index, variant)| {
        let New { ty: new, parameters, .. } = New::of(model, variant);
        let members: Vec<_> = variant.fields.iter().map(|field| &field.member).collect();
        let tag = model.tag.as_ref().map(|_| quote!(::zonal::Digest::number(__digest, __TAGS[#index] as _);));
        let key = key_impl(
            quote!(impl<#(#parameters: ::zonal::Key),*> ::zonal::Key for #new),
            quote!(#tag #(::zonal::Key::feed(&self.#members, __digest);)*),
        );
        let bounds = queries_for(model, variant, &parameters, quote!(Query));
        let (pattern, names) = model.pattern(variant, "field");
        let matches = quote!(
            ::core::matches!(__key, #pattern if true #(&& ::zonal::Query::matches(&self.#members, #names))*)
        );
        let query = query_impl(bounds.implement(quote!(), quote!(::zonal::Query<#ty> for #new)), ty, matches);
        quote!(#key #query)
    });
    Some(impls.collect())
}

/// The same for an ordered map.
fn order_by_place(model: &Model) -> Option<TokenStream> {
    if model.tail().is_some() || model.fields().next().is_none() {
        return None;
    }
    let ty = &model.ty;
    let impls = model.variants.iter().enumerate().map(|(index, variant)| {
        let New { ty: new, parameters, .. } = New::of(model, variant);
        let header = queries_for(model, variant, &parameters, quote!(OrdQuery)).implement(quote!(), quote!(::zonal::OrdQuery<#ty> for #new));
        let ((pattern, names), members) = (model.pattern(variant, "field"), variant.fields.iter().map(|field| &field.member));
        let others = tag_of(model, quote!(__key)).filter(|_| model.variants.len() > 1);
        let others = others.map(|tag| quote!(_ => ::core::cmp::Ord::cmp(&__TAGS[#index], &#tag),));
        quote! {
            #header {
                #[inline]
                fn order(&self, __key: &#ty) -> ::core::cmp::Ordering {
                    match __key {
                        #pattern => ::core::cmp::Ordering::Equal #(.then_with(|| ::zonal::OrdQuery::order(&self.#members, #names)))*,
                        #others
                    }
                }
            }
        }
    });
    Some(impls.collect())
}

/// The definition's bounds, and a parameter for each field that is a query of this kind for it.
fn queries_for(model: &Model, variant: &Variant, parameters: &[syn::Ident], kind: TokenStream) -> Bounds {
    variant.fields.iter().zip(parameters).fold(model.declared(), |bounds, (field, parameter)| {
        let ty = &field.ty;
        bounds.parameter(quote!(#parameter: ::zonal::#kind<#ty>))
    })
}
