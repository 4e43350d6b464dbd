//! The traits that a mirror gets unasked: `Debug`, and if it is simple enough, those of a key.
//!
//! A derive cannot see which other derives a type has, so it cannot tell a key by them. A type that cannot be recursive
//! gets comparisons that apply wherever its fields have them, and a model's keys then need no attribute.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Fields, Type};

use super::bounds::{Bounds, parts};
use super::conversions::{implement, is_flat};
use super::source::{Field, Source, Variant};
use crate::attributes::ends_in;
use crate::field_types::bare;
use crate::model::Model;

pub fn impls(source: &Source, bounds: &Bounds, model: &Model) -> TokenStream {
    let mut impls = debug(source, bounds);
    if source.derives(&["Eq"]) && !bounds.zoned.params.is_empty() {
        let needs = bounds.varying.iter().map(|ty| quote!(#ty: ::core::cmp::Eq));
        let header = header(source, bounds, quote!(::core::cmp::Eq), needs);
        impls.extend(quote!(#header {}));
    }
    let is_simple = source
        .stored()
        .all(|field| field.adapter.is_some() || may_be_key(&field.ty) && !source.is_in(&field.ty));
    if is_simple && !source.derives(&["PartialEq", "Eq", "PartialOrd", "Ord", "Hash"]) {
        impls.extend(key(source, bounds, model));
        impls.extend(super::queries::impls(source, bounds, model));
    }
    if source.is_enum() && source.variants.iter().all(|variant| variant.shape.is_empty()) {
        impls.extend(equal_to_source(source, bounds));
    }
    impls
}

/// `impl<..> name for Mirror where ..`, with `needs` besides the mirror's own bounds.
fn header(
    source: &Source,
    bounds: &Bounds,
    name: TokenStream,
    needs: impl Iterator<Item = TokenStream>,
) -> TokenStream {
    let (zoned, (parameters, arguments, clause)) = (&source.zoned, bounds.zoned.split_for_impl());
    let own = clause.iter().flat_map(|clause| &clause.predicates);
    quote!(#[automatically_derived] impl #parameters #name for #zoned #arguments where #(#own,)* #(#needs),*)
}

fn debug(source: &Source, bounds: &Bounds) -> TokenStream {
    let arms = source.variants.iter().map(|variant| {
        let name = variant.declared.map_or(&source.item.ident, |variant| &variant.ident).unraw().to_string();
        let (pattern, values) =
            (variant.zoned_pattern(&source.zoned), variant.stored.iter().map(|field| &field.binding));
        let names = variant
            .stored
            .iter()
            .filter_map(|field| Some(field.declared.ident.as_ref()?.unraw().to_string()));
        match variant.shape {
            Fields::Named(_) => {
                quote!(#pattern => __mirror::debug_named(__f, #name, &[#(#names),*], &[#(#values),*]),)
            }
            _ => quote!(#pattern => __mirror::debug_unnamed(__f, #name, &[#(#values),*]),),
        }
    });
    let header = header(source, bounds, quote!(::core::fmt::Debug), [].into_iter());
    quote!(#header { #[inline] fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result { match self { #(#arms)* } } })
}

/// Whether `ty` is spelled without floats, and without a pointer or collection through which it could hold itself.
fn may_be_key(ty: &Type) -> bool {
    const HOLDERS: [&str; 14] = [
        "Box",
        "Rc",
        "Arc",
        "Vec",
        "VecDeque",
        "LinkedList",
        "BinaryHeap",
        "SmallVec",
        "HashMap",
        "HashSet",
        "BTreeMap",
        "BTreeSet",
        "IndexMap",
        "IndexSet",
    ];
    let is_fit = match bare(ty) {
        Type::Path(path) if ends_in(&path.path, &HOLDERS) => is_flat(ty),
        Type::Path(path) => !ends_in(&path.path, &["f32", "f64"]),
        Type::Slice(slice) => is_flat(&slice.elem),
        _ => true,
    };
    is_fit && parts(ty).into_iter().all(may_be_key)
}

/// The order and the hash that `#[zoned]` would derive, so that a map stays valid when the type is written by hand.
fn key(source: &Source, bounds: &Bounds, model: &Model) -> TokenStream {
    let zoned = &source.zoned;
    // The binder makes it legal to write a bound that can never hold.
    let fields = source.stored().filter(|field| !field.is_plain());
    let need = |field: &Field| {
        let (ty, number) = (field.zoned_type(), field.number);
        quote!(for<'__a> #ty: __mirror::KeyPart<'__a, #number>)
    };
    let needs: Vec<TokenStream> = fields.map(need).collect();
    let header = |name: TokenStream| header(source, bounds, name, needs.iter().cloned());
    let tag = |value: TokenStream| crate::generate::tag_of(model, value);
    let tags = crate::generate::tags(model);
    let orders = source
        .variants
        .iter()
        .filter(|variant| !variant.stored.is_empty())
        .map(|variant| order(source, variant));
    let by_tags = tag(quote!(self)).zip(tag(quote!(__other)));
    let otherwise = by_tags.map_or(
        quote!(::core::cmp::Ordering::Equal),
        |(own, other)| quote!(::core::cmp::Ord::cmp(&#own, &#other)),
    );
    let feeds = source.variants.iter().map(|variant| {
        let (pattern, bindings) =
            (variant.zoned_pattern(zoned), variant.stored.iter().map(|field| &field.binding));
        let numbers = variant.stored.iter().map(|field| field.number);
        quote!(#pattern => { #(__mirror::KeyPart::<#numbers>::feed(#bindings, __digest);)* })
    });
    let feed_tag = tag(quote!(self)).map(|tag| quote!(::zonal::Digest::number(__digest, (#tag) as _);));
    let [ord, partial_ord, eq, partial_eq, key, query] = [
        quote!(::core::cmp::Ord),
        quote!(::core::cmp::PartialOrd),
        quote!(::core::cmp::Eq),
        quote!(::core::cmp::PartialEq),
        quote!(::zonal::Key),
        quote!(::zonal::Query<Self>),
    ]
    .map(header);
    quote! {
        #tags
        #ord {
            #[inline]
            fn cmp(&self, __other: &Self) -> ::core::cmp::Ordering {
                #[allow(unreachable_patterns)]
                match (self, __other) { #(#orders)* _ => #otherwise }
            }
        }
        #partial_ord {
            #[inline]
            fn partial_cmp(&self, __other: &Self) -> ::core::option::Option<::core::cmp::Ordering> {
                ::core::option::Option::Some(::core::cmp::Ord::cmp(self, __other))
            }
        }
        #eq {}
        #partial_eq {
            #[inline]
            fn eq(&self, __other: &Self) -> ::core::primitive::bool { ::core::cmp::Ord::cmp(self, __other).is_eq() }
        }
        #key {
            #[inline]
            fn feed<'__k, __M: ::zonal::Mix>(&'__k self, __digest: &mut ::zonal::Digest<'__k, __M>) {
                #feed_tag
                match self { #(#feeds)* }
            }
        }
        #query {
            #[inline]
            fn matches(&self, __key: &Self) -> ::core::primitive::bool { ::core::cmp::Ord::cmp(self, __key).is_eq() }
        }
    }
}

/// The arm that orders two values of one variant.
fn order(source: &Source, variant: &Variant) -> TokenStream {
    let (own, (other, others)) = (variant.zoned_pattern(&source.zoned), variant.other_pattern(&source.zoned));
    let owns = variant.stored.iter().map(|field| &field.binding);
    let numbers = variant.stored.iter().map(|field| field.number);
    quote! {
        (#own, #other) => {
            #(match __mirror::KeyPart::<#numbers>::order(#owns, #others) { ::core::cmp::Ordering::Equal => {} __order => return __order })*
            ::core::cmp::Ordering::Equal
        }
    }
}

/// `view.kind == Kind::Normal`, for an enum without fields.
fn equal_to_source(source: &Source, bounds: &Bounds) -> TokenStream {
    let (ty, name, zoned) = (&source.ty, &source.item.ident, &source.zoned);
    let header =
        implement(source.item, None, quote!(::core::cmp::PartialEq<#ty> for #zoned), &[&bounds.write]);
    let paths = source.variants.iter().map(|variant| &variant.path);
    quote! {
        #header {
            #[inline]
            fn eq(&self, __other: &#ty) -> ::core::primitive::bool {
                ::core::matches!((self, __other), #((#zoned #paths { .. }, #name #paths { .. }))|*)
            }
        }
    }
}
