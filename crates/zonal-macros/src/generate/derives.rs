//! The derives that std's would get wrong: comparing and hashing without recursion, keys, and cloning on the heap.

use proc_macro2::TokenStream;
use quote::quote;

use super::place::New;
use crate::generics::Bounds;
use crate::model::{Model, Variant};

/// Whether a comparison could nest. If not, std's derives serve.
fn nests(model: &Model) -> bool {
    model.fields().any(|field| !field.is_plain) && !model.is_copy()
}

/// The derives that are written here in place of std's.
pub fn replaced(model: &Model) -> Vec<&'static str> {
    let comparisons = ["PartialEq", "PartialOrd", "Ord", "Hash"].into_iter().filter(|_| nests(model));
    comparisons.chain(model.has_discipline_parameter().then_some("Clone")).collect()
}

/// `EqualByParts`, which names the derived `==` if it can. A generic type has that only for some of its arguments.
fn equal_by_parts(model: &Model) -> TokenStream {
    let is_known = model.derives.has("PartialEq") && nests(model) && model.data_parameters().next().is_none();
    let by_parts = quote!(::zonal::__generated::CompareParts<_, ::zonal::__generated::ParametersByParts>);
    let item = is_known.then_some(quote! {
        const EQUAL_PARTS: ::core::option::Option<::zonal::__generated::EqualParts<Self>> =
            ::core::option::Option::Some(<Self as #by_parts>::compare_parts);
    });
    let ty = &model.ty;
    let header = model.declared().implement(quote!(), quote!(::zonal::raw::EqualByParts for #ty));
    quote!(#header { #item })
}

/// The definition's bounds, with `bound` on each data parameter.
fn bounded(model: &Model, bound: TokenStream) -> Bounds {
    model.declared().require(model.data_parameters().map(|name| quote!(#name: #bound)))
}

pub fn impls(model: &Model) -> TokenStream {
    let (ty, replaced) = (&model.ty, replaced(model));
    let writes = |name: &str| model.derives.has(name) && replaced.contains(&name);
    let std_impl = |name: TokenStream, bound: TokenStream, items: TokenStream| {
        let header = bounded(model, bound).implement(quote!(), quote!(#name for #ty));
        quote!(#[automatically_derived] #header { #[inline] #items })
    };
    let order = |mode: TokenStream| quote!(::zonal::__generated::compare::<Self, ::zonal::__generated::#mode>(self, __other));
    let mut impls = equal_by_parts(model);
    if writes("PartialEq") {
        let name = quote!(::core::cmp::PartialEq);
        impls.extend(compare_parts(model, quote!(Equality), name.clone()));
        impls.extend(std_impl(
            name.clone(),
            name,
            quote! {
                fn eq(&self, __other: &Self) -> ::core::primitive::bool {
                    ::zonal::__generated::compare::<Self, ::zonal::__generated::Equality>(self, __other)
                        == ::core::option::Option::Some(::core::cmp::Ordering::Equal)
                }
            },
        ));
    }
    if writes("PartialOrd") {
        let (name, order) = (quote!(::core::cmp::PartialOrd), order(quote!(PartialOrder)));
        impls.extend(compare_parts(model, quote!(PartialOrder), name.clone()));
        impls.extend(std_impl(name.clone(), name, quote! {
            fn partial_cmp(&self, __other: &Self) -> ::core::option::Option<::core::cmp::Ordering> { #order }
        }));
    }
    if writes("Ord") {
        let (name, types) = (quote!(::core::cmp::Ord), model.fields().map(|field| &field.ty));
        let order = order(quote!(TotalOrder));
        impls.extend(compare_parts(model, quote!(TotalOrder), name.clone()));
        impls.extend(std_impl(
            name.clone(),
            name,
            quote! {
                fn cmp(&self, __other: &Self) -> ::core::cmp::Ordering {
                    #(let _ = <#types as ::core::cmp::Ord>::cmp;)*
                    #order.expect("fields that are `Ord` are always ordered")
                }
            },
        ));
    }
    if writes("Hash") {
        impls.extend(std_impl(quote!(::core::hash::Hash), quote!(::zonal::Key), quote! {
            fn hash<__H: ::core::hash::Hasher>(&self, __state: &mut __H) { ::zonal::__generated::std_hash(self, __state) }
        }));
    }
    if writes("Clone") {
        let header = model.declared().require([quote!(Self: ::zonal::Zoned<::zonal::Heap>)]);
        let header = header.implement(quote!(), quote!(::core::clone::Clone for #ty));
        impls.extend(quote!(#header { fn clone(&self) -> Self { ::zonal::Heap::build(self) } }));
    }
    if model.derives.has("Hash") {
        impls.extend([key(model), query(model), query_by_place(model).unwrap_or_default()]);
    }
    if model.derives.has("Ord") {
        impls.extend(order_by_place(model));
    }
    impls
}

/// A `match` on `self` that gives the tag of its variant.
fn tag_of(model: &Model, value: TokenStream) -> Option<TokenStream> {
    let (name, paths, indices) =
        (&model.item.ident, model.variants.iter().map(|variant| &variant.path), 0..model.variants.len());
    model.tag.as_ref().map(|_| quote!(match #value { #(#name #paths { .. } => __TAGS[#indices],)* }))
}

fn compare_parts(model: &Model, mode: TokenStream, bound: TokenStream) -> TokenStream {
    let (ty, mode) = (&model.ty, quote!(::zonal::__generated::#mode));
    let arms = model.variants.iter().map(|variant| {
        let ((left, lefts), (right, rights)) =
            (model.pattern(variant, "left"), model.pattern(variant, "right"));
        quote!((#left, #right) => {
            #((&&&::zonal::__generated::FieldPair(#lefts, #rights, __mode)).compare_field(__comparer)?;)*
            __Result::Ok(())
        })
    });
    let others =
        tag_of(model, quote!(self)).zip(tag_of(model, quote!(__other))).filter(|_| model.variants.len() > 1);
    let others =
        others.map(|(left, right)| quote!(_ => __comparer.numbers((#left).into(), (#right).into()),));
    let in_way = |way: TokenStream| quote!(::zonal::__generated::CompareParts<#mode, #way>);
    let ways = if model.data_parameters().next().is_none() {
        vec![(model.declared().parameter(quote!(__Way)), in_way(quote!(__Way)))]
    } else {
        let through = in_way(quote!(::zonal::__generated::ParametersByParts));
        vec![
            (bounded(model, quote!(#bound + #through)), through),
            (bounded(model, bound), in_way(quote!(::zonal::__generated::WholeParameters))),
        ]
    };
    let headers = ways.iter().map(|(bounds, deep)| bounds.implement(quote!(), quote!(#deep for #ty)));
    let items = quote! {
        {
            #[inline]
            fn compare_parts<'__a>(
                &'__a self,
                __other: &'__a Self,
                __comparer: &mut ::zonal::__generated::Comparer<'__a, #mode>,
            ) -> ::zonal::__generated::Compared {
                use ::zonal::__generated::{FirstChoice as _, LastChoice as _, SecondChoice as _};
                let __mode = ::core::marker::PhantomData::<#mode>;
                match (self, __other) { #(#arms)* #others }
            }
        }
    };
    quote!(#(#headers #items)*)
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
    let header = bounded(model, quote!(::zonal::Key)).implement(quote!(), quote!(::zonal::Key for #ty));
    key_impl(header, quote!(#tag match self { #(#arms)* }))
}

/// A key is found by `==`; a generic one that derives that, also by the same type with other arguments.
fn query(model: &Model) -> TokenStream {
    let ty = &model.ty;
    if model.item.generics.type_params().next().is_none() || !model.derives.has("PartialEq") {
        let bounds =
            bounded(model, quote!(::zonal::Key)).require([quote!(for<'__a> Self: ::core::cmp::PartialEq)]);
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
