//! Lets a value of the user's type find its mirror in a map, wherever each field finds its own.
//!
//! Invariant: the value feeds and orders the same parts as its mirror does: the tag, and then each stored field.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Type;

use super::bounds::Bounds;
use super::conversions::implement;
use super::source::{Field, Source, Variant};
use crate::field_types::bare;
use crate::generate::tag_of;
use crate::model::Model;

/// Needs `__TAGS` in scope. What an adapter stores is not known until it runs, so a type with one gets nothing.
pub fn impls(source: &Source, bounds: &Bounds, model: &Model) -> Option<TokenStream> {
    if source.stored().any(|field| field.adapter.is_some()) {
        return None;
    }
    let (ty, zoned, arguments) = (&source.ty, &source.zoned, bounds.zoned.split_for_impl().1);
    let key = quote!(#zoned #arguments);
    let header = |header: TokenStream, part: TokenStream| {
        let need = |field: &Field| {
            let (ty, zoned, number) = (&field.ty, field.zoned_type(), field.number);
            quote!(for<'__a> #ty: __mirror::#part<'__a, #zoned, #number>)
        };
        let needs: Vec<_> = source.stored().filter(|field| !is_size(field)).map(need).collect();
        let header = implement(source.item, None, header, &[&bounds.write, &needs]);
        quote!(#[automatically_derived] #header)
    };
    let hashed = header(quote!(::zonal::Key for #ty), quote!(QueryPart));
    let query = header(quote!(::zonal::Query<#key> for #ty), quote!(QueryPart));
    let ordered = header(quote!(::zonal::OrdQuery<#key> for #ty), quote!(OrdQueryPart));
    let by_reference = header(quote!(::zonal::OrdQuery<#key> for &#ty), quote!(OrdQueryPart));
    let variants = || source.variants.iter().enumerate();
    let feeds = variants().map(|(index, variant)| feed(model, index, variant));
    let matches = source.variants.iter().map(|variant| matches(source, variant));
    let orders = variants().map(|(index, variant)| order(source, model, index, variant));
    let stored_tag = tag_of(model, quote!(__key)).map(|tag| quote!(let __tag = #tag;));
    Some(quote! {
        #hashed {
            #[inline]
            fn feed<'__k, __M: ::zonal::Mix>(&'__k self, __digest: &mut ::zonal::Digest<'__k, __M>) {
                match self { #(#feeds)* }
            }
        }
        #query {
            #[inline]
            fn matches(&self, __key: &#key) -> ::core::primitive::bool {
                #[allow(unreachable_patterns)]
                match (self, __key) { #(#matches)* _ => false }
            }
        }
        #ordered {
            #[inline]
            fn order(&self, __key: &#key) -> ::core::cmp::Ordering {
                #stored_tag
                #[allow(unreachable_patterns)]
                match (self, __key) { #(#orders)* }
            }
        }
        #by_reference {
            #[inline]
            fn order(&self, __key: &#key) -> ::core::cmp::Ordering {
                <#ty as ::zonal::OrdQuery<#key>>::order(self, __key)
            }
        }
    })
}

/// Whether the field is spelled `usize` or `isize`. Those are no queries, or `map[&7]` would be ambiguous, so they are cast.
fn is_size(field: &Field) -> bool {
    matches!(bare(&field.ty), Type::Path(path) if path.path.is_ident("usize") || path.path.is_ident("isize"))
}

/// The call of a method of the trait `part` on the field.
fn call(field: &Field, part: TokenStream, method: TokenStream, argument: TokenStream) -> TokenStream {
    let (binding, ty, zoned, number) = (&field.binding, &field.ty, field.zoned_type(), field.number);
    quote!(<#ty as __mirror::#part<'_, #zoned, #number>>::#method(#binding, #argument))
}

/// The field, which [`is_size`], as its mirror has it.
fn widened(field: &Field) -> TokenStream {
    let (binding, zoned) = (&field.binding, field.zoned_type());
    quote!((*#binding as #zoned))
}

fn feed(model: &Model, index: usize, variant: &Variant) -> TokenStream {
    let tag = model.tag.as_ref().map(|_| quote!(::zonal::Digest::number(__digest, __TAGS[#index] as _);));
    let parts = variant.stored.iter().map(|field| {
        if is_size(field) {
            let number = widened(field);
            return quote!(::zonal::Digest::number(__digest, #number as _));
        }
        call(field, quote!(QueryPart), quote!(feed), quote!(__digest))
    });
    let pattern = variant.pattern();
    quote!(#pattern => { #tag #(#parts;)* })
}

fn matches(source: &Source, variant: &Variant) -> TokenStream {
    let (stored, others) = variant.other_pattern(&source.zoned);
    let parts = variant.stored.iter().zip(&others).map(|(field, other)| {
        if is_size(field) {
            let number = widened(field);
            return quote!(#number == *#other);
        }
        call(field, quote!(QueryPart), quote!(matches), quote!(#other))
    });
    let pattern = variant.pattern();
    quote!((#pattern, #stored) => true #(&& #parts)*,)
}

fn order(source: &Source, model: &Model, index: usize, variant: &Variant) -> TokenStream {
    let (stored, others) = variant.other_pattern(&source.zoned);
    let parts = variant.stored.iter().zip(&others).map(|(field, other)| {
        if is_size(field) {
            let number = widened(field);
            return quote!(::core::cmp::Ord::cmp(&#number, #other));
        }
        call(field, quote!(OrdQueryPart), quote!(order), quote!(#other))
    });
    let pattern = variant.pattern();
    let by_tags =
        model.tag.as_ref().map(|_| quote!((#pattern, _) => ::core::cmp::Ord::cmp(&__TAGS[#index], &__tag),));
    quote! {
        (#pattern, #stored) => {
            #(match #parts { ::core::cmp::Ordering::Equal => {} __order => return __order })*
            ::core::cmp::Ordering::Equal
        }
        #by_tags
    }
}
