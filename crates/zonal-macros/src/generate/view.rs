//! `TMut`: what a fat reference dereferences to.
//!
//! A view has the layout of its record up to the last plain field, which it exposes as real fields. The others
//! must not be reachable, or they could be swapped, so a view is defined in a module of its own, where they are
//! private. That module cannot name a type that is local to a function, so it gets them through a trait.

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Ident, Visibility};

use super::offset_after;
use crate::generics::Home;
use crate::model::{Field, Model, Variant};

fn module_of(model: &Model) -> Ident {
    format_ident!("__zoned_{}", model.item.ident)
}

/// The view of the whole type is number 0; that of an enum's variant is one more than its index.
fn view_type(model: &Model, number: usize) -> TokenStream {
    let (module, name, ty, home) = (module_of(model), format_ident!("View{number}"), &model.ty, &model.home);
    quote!(#module::#name<'__z, #ty, #home>)
}

/// Each view by number, with the variant whose fields it has. A variant with one unnamed field needs none.
fn views(model: &Model) -> Vec<(usize, Option<&Variant>)> {
    if model.tag.is_none() {
        return vec![(0, model.variants.first())];
    }
    let variants = model.variants.iter().enumerate().filter(|(_, variant)| has_view(variant));
    [(0, None)].into_iter().chain(variants.map(|(index, variant)| (index + 1, Some(variant)))).collect()
}

fn has_view(variant: &Variant) -> bool {
    variant.fields.len() > usize::from(variant.is_tuple)
}

/// The fields that a view lays out, each with its name in the module's trait.
fn laid_out(number: usize, variant: Option<&Variant>) -> impl Iterator<Item = (&Field, Ident)> {
    let fields = variant.map_or(&[][..], |variant| &variant.fields);
    let count = fields.iter().rposition(|field| field.is_plain).map_or(0, |last| last + 1);
    fields[..count]
        .iter()
        .enumerate()
        .map(move |(index, field)| (field, format_ident!("View{number}Field{index}")))
}

/// The same visibility, written one module further in.
fn from_child(visibility: &Visibility) -> TokenStream {
    let Visibility::Restricted(restricted) = visibility else {
        return if matches!(visibility, Visibility::Inherited) { quote!(pub(super)) } else { quote!(pub) };
    };
    let segments = restricted.path.segments.iter().filter(|segment| segment.ident != "self");
    if restricted.path.segments[0].ident == "crate" {
        quote!(#visibility)
    } else {
        quote!(pub(in super #(::#segments)*))
    }
}

pub fn types(model: &Model) -> Option<TokenStream> {
    if model.is_copy() {
        return None;
    }
    let views = views(model);
    let field_types =
        views.iter().flat_map(|&(number, variant)| laid_out(number, variant)).map(|(field, name)| {
            if field.is_plain { quote!(type #name: ::core::marker::Copy;) } else { quote!(type #name;) }
        });
    let definitions = views.iter().map(|&(number, variant)| definition(model, number, variant));
    let (module, alias) = (module_of(model), alias(model));
    Some(quote! {
        #[doc(hidden)]
        #[allow(dead_code, non_snake_case, private_bounds, private_interfaces)]
        mod #module {
            pub(super) trait Fields { #(#field_types)* }
            #(#definitions)*
        }

        #alias
    })
}

fn definition(model: &Model, number: usize, variant: Option<&Variant>) -> TokenStream {
    let name = format_ident!("View{number}");
    let prefix = model.tag.clone().or_else(|| model.tail().map(|_| format_ident!("u64")));
    // A tag or a tail's length would shift the numbers of a tuple's fields, so those get names: `_0`, `_1`.
    let is_tuple = prefix.is_none() && variant.is_some_and(|variant| variant.is_tuple);
    let label = |name: TokenStream| (!is_tuple).then(|| quote!(#name:));
    let prefix = prefix.map(|prefix| quote!(__prefix: ::core::primitive::#prefix,));
    let fields = laid_out(number, variant).map(|(field, ty)| {
        let visibility = field.is_plain.then(|| from_child(&field.visibility));
        let label = label(if variant.is_some_and(|variant| variant.is_tuple) {
            format_ident!("_{}", field.name()).into_token_stream()
        } else {
            field.member.to_token_stream()
        });
        quote!(#[doc = "A plain field."] #visibility #label T::#ty)
    });
    let (marker, scope) = (label(quote!(__marker)), label(quote!(__scope)));
    let fields = quote!(#prefix #(#fields,)* #marker ::zonal::raw::Marker<'z, T, D>, #scope [()]);
    let body = if is_tuple { quote!((#fields);) } else { quote!({ #fields }) };
    quote! {
        /// A value open for editing.
        #[repr(C)]
        pub struct #name<'z, T: Fields + ?Sized, D> #body

        impl<'z, T: Fields + ::zonal::Zoned<D> + ?Sized, D: ::zonal::Discipline> ::core::ops::Deref for #name<'z, T, D> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                unsafe { &*(self as *const Self as *const ::zonal::Mut<'z, T, D>) }.as_value()
            }
        }

        impl<'z, T: Fields + ?Sized, D: ::zonal::Discipline> ::zonal::InScope<'z, D> for #name<'z, T, D> {
            #[inline(always)]
            fn scope(&self) -> &::zonal::Scope<'z, D> {
                ::zonal::InScope::scope(unsafe { &*(self as *const Self as *const ::zonal::Mut<'z, T, D>) })
            }
        }
    }
}

fn alias(model: &Model) -> TokenStream {
    let (name, visibility, view) =
        (format_ident!("{}Mut", model.item.ident), &model.item.vis, view_type(model, 0));
    let parameters = model.alias_parameters();
    let discipline = matches!(model.home, Home::Any).then(|| quote!(__Home = ::zonal::Relocatable));
    let docs =
        format!("A `{}` open for editing. Its mutating methods go in `impl {name}<'_>`.", model.item.ident);
    quote!(#[doc = #docs] #[allow(dead_code)] #visibility type #name<'__z, #(#parameters,)* #discipline> = #view;)
}

/// The items of `Zoned` that name the view.
pub fn items_of_zoned(model: &Model) -> TokenStream {
    let (access, view, pointer) = if model.is_copy() {
        (quote!(Direct), quote!(Self), quote!(__at.cast()))
    } else {
        (quote!(Fat), view_type(model, 0), quote!(__raw::with_scope(__at, __scope) as _))
    };
    let access = model.tail().is_none().then(|| quote!(type Access = __raw::#access;));
    quote! {
        #access
        type View<'__z> = #view;

        #[inline(always)]
        fn view<'__z>(__at: *mut ::core::primitive::u8, __scope: ::core::primitive::usize) -> *mut Self::View<'__z> {
            #pointer
        }
    }
}

pub fn impls(model: &Model) -> TokenStream {
    if model.is_copy() {
        return quote!();
    }
    let (ty, module, views) = (&model.ty, module_of(model), views(model));
    let field_types =
        views.iter().flat_map(|&(number, variant)| laid_out(number, variant)).map(|(field, name)| {
            let ty = &field.ty;
            quote!(type #name = #ty;)
        });
    let fields = model.declared().implement(quote!(), quote!(#module::Fields for #ty));
    let accessors = views.iter().map(|&(number, variant)| {
        let methods: TokenStream = match variant {
            Some(variant) => {
                (0..variant.fields.len()).filter_map(|index| field_accessor(model, variant, index)).collect()
            }
            None => (0..model.variants.len()).filter_map(|index| variant_accessor(model, index)).collect(),
        };
        let header = model.bounds().implement(quote!('__z,), view_type(model, number));
        quote!(#header { #methods })
    });
    quote!(#fields { #(#field_types)* } #(#accessors)*)
}

/// The fat reference to a field, from the view `self`.
fn field_mut(model: &Model, variant: &Variant, index: usize) -> TokenStream {
    let (field, owner, home) = (&variant.fields[index], &model.ty, &model.home);
    let (ty, member) = (&field.ty, &field.member);
    let offset = match (&model.tag, model.tail()) {
        (None, None) => quote!(::core::mem::offset_of!(#owner, #member)),
        (None, Some(_)) => quote!(__raw::TAIL_HEADER + ::core::mem::offset_of!(#owner, #member)),
        (Some(tag), _) => {
            let before = variant.fields[..index].iter().map(|field| field.ty.to_token_stream());
            let offset = offset_after([quote!(::core::primitive::#tag)].into_iter().chain(before), ty);
            quote!(const { #offset })
        }
    };
    quote!(unsafe { __raw::field_mut::<#ty, #home>(self as *mut Self as *mut [()], #offset) })
}

fn field_accessor(model: &Model, variant: &Variant, index: usize) -> Option<TokenStream> {
    let field = Some(&variant.fields[index]).filter(|field| !field.is_plain)?;
    let (ty, member, visibility, owner, home) =
        (&field.ty, &field.member, &field.visibility, &model.ty, &model.home);
    let name = format_ident!("{}{}_mut", if variant.is_tuple { "_" } else { "" }, field.name());
    let docs = format!("`{}`, open for editing.", field.name());
    let (result, body) = match field.tail {
        Some(_) => (
            quote!(#ty),
            quote!(unsafe { &mut (*__raw::record_of::<#owner>(self as *mut Self as *mut [()])).#member }),
        ),
        None => (quote!(::zonal::Mut<'__z, #ty, #home>), field_mut(model, variant, index)),
    };
    Some(quote!(#[doc = #docs] #[inline(always)] #visibility fn #name(&mut self) -> &mut #result { #body }))
}

fn variant_accessor(model: &Model, index: usize) -> Option<TokenStream> {
    let (variant, home, owner) = (&model.variants[index], &model.home, &model.item.ident);
    let (first, path) = (variant.fields.first()?, &variant.path);
    let (ty, field) = (&first.ty, field_mut(model, variant, 0));
    let (result, body) = match (has_view(variant), first.is_plain) {
        (true, _) => (view_type(model, index + 1), quote!(unsafe { &mut *(self as *mut Self as *mut _) })),
        (false, true) => (quote!(#ty), quote!(::zonal::Mut::as_plain_mut(#field))),
        (false, false) => (quote!(::zonal::Mut<'__z, #ty, #home>), field),
    };
    let snake_case = |variant: &Variant| variant.name.unraw().to_string().to_snake_case();
    // After `Url` has taken `url_mut`, `URL` gets `URL_mut`.
    let (usual, mut earlier) =
        (snake_case(variant), model.variants.iter().take_while(|other| other.name != variant.name));
    let is_taken = earlier.any(|other| !other.fields.is_empty() && snake_case(other) == usual);
    let name = if is_taken { format_ident!("{}_mut", variant.name) } else { format_ident!("{usual}_mut") };
    let lint = is_taken.then(|| quote!(#[allow(non_snake_case)]));
    let docs = format!("The content of `{}`, open for editing, if it is that variant.", variant.name);
    Some(quote! {
        #[doc = #docs]
        #[inline]
        #lint
        pub fn #name(&mut self) -> ::core::option::Option<&mut #result> {
            match **self {
                #owner #path { .. } => ::core::option::Option::Some(#body),
                #[allow(unreachable_patterns)]
                _ => ::core::option::Option::None,
            }
        }
    })
}
