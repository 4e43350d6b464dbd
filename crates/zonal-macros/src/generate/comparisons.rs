//! `PartialEq`, `PartialOrd`, `Ord` and `Hash` that give what std's derives give, without recursing on data.
//!
//! Each is a call into `zonal::compare` or `zonal::hash`, and an impl that hands them the type's parts.

use proc_macro2::TokenStream;
use quote::quote;

use super::derives::is_replaced;
use super::{tag_of, tried};
use crate::model::Model;

pub fn impls(model: &Model) -> TokenStream {
    let (ty, library) = (&model.ty, quote!(::zonal::__generated));
    let std_impl = |name: &TokenStream, method: TokenStream| {
        let header = model.bounded(name).implement(quote!(), quote!(#name for #ty));
        quote!(#[automatically_derived] #header { #[inline] #method })
    };
    let compared = |mode: &TokenStream| quote!(#library::compare::<Self, #library::#mode>(self, __other));
    let mut impls = equal_by_parts(model);
    if is_replaced(model, "PartialEq") {
        let (name, mode) = (quote!(::core::cmp::PartialEq), quote!(Equality));
        let answer = compared(&mode);
        let method = quote! {
            fn eq(&self, __other: &Self) -> ::core::primitive::bool {
                #answer == ::core::option::Option::Some(::core::cmp::Ordering::Equal)
            }
        };
        impls.extend([std_impl(&name, method), compare_parts(model, &mode, &name)]);
    }
    if is_replaced(model, "PartialOrd") {
        let (name, mode) = (quote!(::core::cmp::PartialOrd), quote!(PartialOrder));
        let answer = compared(&mode);
        let method = quote! {
            fn partial_cmp(&self, __other: &Self) -> ::core::option::Option<::core::cmp::Ordering> { #answer }
        };
        impls.extend([std_impl(&name, method), compare_parts(model, &mode, &name)]);
    }
    if is_replaced(model, "Ord") {
        let (name, mode) = (quote!(::core::cmp::Ord), quote!(TotalOrder));
        let (answer, types) = (compared(&mode), model.fields().map(|field| &field.ty));
        let method = quote! {
            fn cmp(&self, __other: &Self) -> ::core::cmp::Ordering {
                #(let _ = <#types as ::core::cmp::Ord>::cmp;)*
                #answer.expect("fields that are `Ord` are always ordered")
            }
        };
        impls.extend([std_impl(&name, method), compare_parts(model, &mode, &name)]);
    }
    if is_replaced(model, "Hash") {
        let method = quote! {
            fn hash<__H: ::core::hash::Hasher>(&self, __state: &mut __H) { #library::hash(self, __state) }
        };
        impls.extend(std_impl(&quote!(::core::hash::Hash), method));
    }
    if model.derives.has("Hash") {
        impls.extend(hash_parts(model));
    }
    impls
}

/// `EqualByParts`, which names the derived `==` if it can. A generic type has that only for some of its arguments.
fn equal_by_parts(model: &Model) -> TokenStream {
    let is_known = is_replaced(model, "PartialEq")
        && model.data_parameters().next().is_none()
        && model.mirrored.as_ref().is_none_or(Vec::is_empty);
    let by_parts = quote!(::zonal::__generated::CompareParts<_, ::zonal::__generated::ParametersByParts>);
    let item = is_known.then_some(quote! {
        const EQUAL_PARTS: ::core::option::Option<::zonal::__generated::EqualParts<Self>> =
            ::core::option::Option::Some(<Self as #by_parts>::compare_parts);
    });
    let ty = &model.ty;
    let header = model.declared().implement(quote!(), quote!(::zonal::raw::EqualByParts for #ty));
    quote!(#header { #item })
}

/// Implements a trait of parts, which `parts` names given how it treats the values of type parameters. A generic type
/// gets both ways: whole, by the std trait `whole`, and part by part.
fn in_each_way(
    model: &Model,
    parts: impl Fn(TokenStream) -> TokenStream,
    whole: &TokenStream,
    method: TokenStream,
) -> TokenStream {
    let ty = &model.ty;
    let ways = if model.data_parameters().next().is_none() {
        vec![(model.bounded(whole).parameter(quote!(__Way)), parts(quote!(__Way)))]
    } else {
        let by_parts = parts(quote!(::zonal::__generated::ParametersByParts));
        vec![
            (model.bounded(&quote!(#whole + #by_parts)), by_parts),
            (model.bounded(whole), parts(quote!(::zonal::__generated::WholeParameters))),
        ]
    };
    let headers = ways.iter().map(|(bounds, parts)| bounds.implement(quote!(), quote!(#parts for #ty)));
    quote!(#(#headers { #[inline] #method })*)
}

fn compare_parts(model: &Model, mode: &TokenStream, whole: &TokenStream) -> TokenStream {
    let mode = quote!(::zonal::__generated::#mode);
    let arms = model.variants.iter().map(|variant| {
        let ((left, lefts), (right, rights)) =
            (model.pattern(variant, "left"), model.pattern(variant, "right"));
        let steps = lefts.iter().zip(rights).map(|(left, right)| {
            tried(
                quote!((&&&::zonal::__generated::FieldPair(#left, #right, __mode)).compare_field(__comparer)),
            )
        });
        quote!((#left, #right) => { #(#steps)* __Result::Ok(()) })
    });
    let others =
        tag_of(model, quote!(self)).zip(tag_of(model, quote!(__other))).filter(|_| model.variants.len() > 1);
    let others =
        others.map(|(left, right)| quote!(_ => __comparer.numbers((#left).into(), (#right).into()),));
    let method = quote! {
        fn compare_parts<'__a>(
            &'__a self,
            __other: &'__a Self,
            __comparer: &mut ::zonal::__generated::Comparer<'__a, #mode>,
        ) -> ::zonal::__generated::Compared {
            use ::zonal::__generated::{FirstChoice as _, LastChoice as _, SecondChoice as _};
            let __mode = ::core::marker::PhantomData::<#mode>;
            match (self, __other) { #(#arms)* #others }
        }
    };
    in_each_way(model, |way| quote!(::zonal::__generated::CompareParts<#mode, #way>), whole, method)
}

/// A type that std's derive hashes gets this too, so that it does not stop a generic type from going part by part.
fn hash_parts(model: &Model) -> TokenStream {
    let body = if is_replaced(model, "Hash") {
        // std's derive hashes no tag for an enum with one variant.
        let tag = tag_of(model, quote!(self)).filter(|_| model.variants.len() > 1);
        let tag = tag.map(|tag| quote!(__hashing.value(#tag);));
        let arms = model.variants.iter().map(|variant| {
            let (pattern, names) = model.pattern(variant, "field");
            let steps = variant.fields.iter().zip(names).map(|(field, name)| match field.is_plain {
                true => quote!(__hashing.whole(#name);),
                false => quote!((&&&::zonal::__generated::HashedField(#name)).hash_field(__hashing);),
            });
            quote!(#pattern => { #(#steps)* })
        });
        quote! {
            use ::zonal::__generated::{HashFirstChoice as _, HashLastChoice as _, HashSecondChoice as _};
            #tag
            match self { #(#arms)* }
        }
    } else {
        quote!(__hashing.whole(self))
    };
    let method = quote! {
        fn hash_parts<'__a, __H: ::core::hash::Hasher>(&'__a self, __hashing: &mut ::zonal::__generated::Hashing<'__a, __H>) {
            #body
        }
    };
    in_each_way(
        model,
        |way| quote!(::zonal::__generated::HashParts<#way>),
        &quote!(::core::hash::Hash),
        method,
    )
}
