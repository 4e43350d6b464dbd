//! `NewT`: a struct with a place for each field, or for an enum a module with one for each variant.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, Visibility, parse_quote};

use super::{inlining, start_fields, tried, write_tag};
use crate::model::{Field, Model, Variant};

/// The place of one variant.
pub struct New {
    /// Its type, with its parameters.
    pub ty: TokenStream,
    /// The lifetime for which it borrows a tail, with a comma.
    pub lifetime: TokenStream,
    /// A type parameter for each field but a tail.
    pub parameters: Vec<Ident>,
}

impl New {
    pub fn name(model: &Model) -> Ident {
        format_ident!("New{}", model.item.ident)
    }

    pub fn of(model: &Model, variant: &Variant) -> New {
        let lifetime = if model.tail().is_some() { quote!('__t,) } else { quote!() };
        let count = variant.fields.iter().filter(|field| field.tail.is_none()).count();
        let parameters: Vec<Ident> = (0..count).map(|index| format_ident!("__P{index}")).collect();
        let (name, path) = (New::name(model), &variant.path);
        let element = model.tail().filter(|_| is_tail_generic(model)).map(|tail| &tail.tail).into_iter();
        New { ty: quote!(#name #path <#lifetime #(#parameters,)* #(#element)*>), lifetime, parameters }
    }
}

/// A slice tail's element may be private or generic, so it is a parameter of the place too.
fn is_tail_generic(model: &Model) -> bool {
    model.tail().is_some_and(|tail| !tail.is_text_tail())
}

/// A value of an enum without fields is its own place.
fn needs_places(model: &Model) -> bool {
    model.tag.is_none() || model.fields().next().is_some()
}

pub fn types(model: &Model) -> Option<TokenStream> {
    let (name, visibility, owner) = (New::name(model), &model.item.vis, &model.item.ident);
    if model.tag.is_none() {
        return Some(definition(model, &model.variants[0], &name, visibility));
    }
    let variants =
        model.variants.iter().map(|variant| definition(model, variant, &variant.name, &parse_quote!(pub)));
    let docs = format!("A place for each variant of `{owner}`.");
    needs_places(model)
        .then(|| quote!(#[doc = #docs] #[allow(non_snake_case)] #visibility mod #name { #(#variants)* }))
}

fn definition(model: &Model, variant: &Variant, name: &Ident, visibility: &Visibility) -> TokenStream {
    let New { lifetime, parameters, .. } = New::of(model, variant);
    let element = is_tail_generic(model).then(|| quote!(__E));
    let tail = if element.is_some() { quote!(&'__t [__E]) } else { quote!(&'__t ::core::primitive::str) };
    let fields = variant.fields.iter().enumerate().map(|(index, field)| {
        let ty = parameters.get(index).map_or(tail.clone(), |parameter| quote!(#parameter));
        let (member, visibility, docs) =
            (&field.member, &field.visibility, format!("The place of `{}`.", field.name()));
        if variant.is_tuple {
            quote!(#[doc = #docs] #visibility #ty)
        } else {
            quote!(#[doc = #docs] #visibility #member: #ty)
        }
    });
    let body = match (variant.is_unit, variant.is_tuple) {
        (true, _) => quote!(;),
        (_, true) => quote!((#(#fields),*);),
        _ => quote!({ #(#fields),* }),
    };
    let docs = format!("A place for `{}`, with a place for each field.", variant.name);
    quote!(#[doc = #docs] #[allow(dead_code)] #visibility struct #name<#lifetime #(#parameters,)* #element> #body)
}

pub fn impls(model: &Model) -> TokenStream {
    let variants = model.variants.iter().enumerate().filter(|_| needs_places(model));
    variants.map(|(index, variant)| place(model, index, variant)).collect()
}

fn place(model: &Model, index: usize, variant: &Variant) -> TokenStream {
    let (ty, home) = (&model.ty, &model.home);
    let New { ty: new, lifetime, parameters } = New::of(model, variant);
    let bounds = variant.fields.iter().zip(&parameters).fold(model.bounds(), |bounds, (field, parameter)| {
        let ty = &field.ty;
        bounds.parameter(quote!(#parameter: ::zonal::Place<'__z, #ty, #home>))
    });
    let header = bounds.implement(quote!('__z, #lifetime), quote!(::zonal::Place<'__z, #ty, #home> for #new));
    let guard = |(index, field): (usize, &Field)| {
        (home.may_be_heap() && !field.is_plain && index + 1 < variant.fields.len())
            .then(|| format_ident!("__finished{index}"))
    };
    let guards: Vec<Option<Ident>> = variant.fields.iter().enumerate().map(guard).collect();
    let steps = variant.fields.iter().zip(&guards).map(|(field, guard)| {
        let (ty, member, guard) = (&field.ty, &field.member, guard.iter());
        match field.tail {
            Some(_) => quote!(__raw::Fields::write_tail::<#ty, #home>(&mut __fields, self.#member);),
            None => {
                let place = tried(
                    quote!(__raw::Fields::place::<#ty, #home, _>(&mut __fields, &__slot, self.#member)),
                );
                quote!(#place #(let #guard = __raw::Fields::finished::<#ty>(&__fields);)*)
            }
        }
    });
    let guards = guards.iter().flatten();
    let tail_len = model.tail().map(|tail| &tail.member).map(|member| {
        quote!(#[inline] fn tail_len(&self) -> ::core::primitive::usize { __raw::Extent::tail_len(self.#member) })
    });
    let filled = match model.tail() {
        Some(_) => quote!(__slot.assume_filled()),
        None => quote!(__raw::Fields::finish::<#ty, #home>(&__fields, __slot)),
    };
    let (start, tag) = (start_fields(model, quote!(::zonal::Slot::spot(&__slot))), write_tag(model, index));
    let inline = inlining(model);
    quote! {
        #header {
            #tail_len

            #inline
            fn place<'__s>(self, __slot: ::zonal::Slot<'__s, '__z, #ty, #home>) -> ::zonal::Placed<'__s> {
                #start
                unsafe {
                    #tag
                    #(#steps)*
                    #(::core::mem::forget(#guards);)*
                    __Result::Ok(#filled)
                }
            }
        }
    }
}
