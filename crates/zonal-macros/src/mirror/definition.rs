//! The mirror: the `#[zoned]` type that one would write by hand.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, ExprLit, Fields, Lit, Result};

use super::bounds::{Bounds, is_generic};
use super::source::{Field, Source, Variant, without_lifetimes};
use crate::attributes::{Options, ends_in, is_named};
use crate::model::Model;
use crate::tokens::{mentions, without_self};

pub fn zoned(source: &Source, bounds: &Bounds) -> Result<Model> {
    let (item, zoned, generics) = (source.item, &source.zoned, &bounds.zoned);
    let (visibility, clause, lints) = (&item.vis, &generics.where_clause, named(&item.attrs, "allow"));
    let repr = tag(source);
    let body = match &source.variants[..] {
        [only] if !source.is_enum() => match (only.shape, fields(source, only)) {
            (Fields::Named(_), fields) => quote!(struct #zoned #generics #clause #fields),
            (_, fields) => quote!(struct #zoned #generics #fields #clause;),
        },
        all => {
            let keeps_tags = repr.is_some() || all.iter().filter_map(discriminant).all(is_byte);
            let variants = all.iter().map(|one| variant(source, one, keeps_tags));
            quote!(enum #zoned #generics #clause { #(#variants),* })
        }
    };
    // `traits` writes these. For a generic type, std's `Eq` would bound the user's types and not their mirrors.
    let written: &[&str] = if generics.params.is_empty() { &["Debug"] } else { &["Debug", "Eq"] };
    let derives = source.options.derives.iter().filter(|path| !ends_in(path, written));
    let is_copy = generics.type_params().next().is_none() && source.stored().all(is_number);
    let copy = (is_copy && !source.derives(&["Clone", "Copy"]))
        .then(|| quote!(::core::clone::Clone, ::core::marker::Copy,));
    let docs = format!("The zoned form of `{}`.", item.ident);
    let definition = quote! {
        #[doc = #docs]
        #[derive(#copy #(#derives),*)]
        #[allow(dead_code, missing_docs, private_bounds, private_interfaces)]
        #(#lints)*
        #repr
        #visibility #body
    };
    let (name, passed_on) = (item.ident.unraw().to_string(), &source.options.passed_on);
    let name = (!source.options.has_name).then(|| quote!(name = #name,));
    let mut options: Options =
        syn::parse2(quote!(in ::zonal::Relocatable, #name #(#passed_on),*)).map_err(|error| {
            also(&error, "`derive(..)`, `bound(..)`, `owned`, `write_only`, `as_str` or `with = Adapter`")
        })?;
    options.mirrored = Some(bounds.varying.clone());
    Model::new(options, syn::parse2(definition)?).map_err(|error| {
        match error.to_string().starts_with("on a field") {
            true => also(&error, "`skip`, `as_str` or `with = Adapter`"),
            false => error,
        }
    })
}

/// Adds the derive's own options to a message that lists those of `#[zoned]`.
fn also(error: &syn::Error, options: &str) -> syn::Error {
    let message = error.to_string().replace("`in Discipline`, ", "").replace("PLACE", "VALUE");
    let more = if message.contains("write `") { format!("; or else {options}") } else { String::new() };
    syn::Error::new(error.span(), message + &more)
}

fn is_number(field: &Field) -> bool {
    syn::parse2(field.zoned_type()).is_ok_and(|ty| crate::field_types::is_plain(&ty))
}

fn named<'a>(attributes: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |attribute| is_named(attribute.path(), name))
}

/// The `repr` of an enum, if a zoned one can have it.
fn tag(source: &Source) -> Option<TokenStream> {
    let has =
        |tag: &&str| named(&source.item.attrs, "repr").any(|repr| mentions(repr, &|ident| ident == tag));
    let tag = quote::format_ident!("{}", ["u8", "u16", "u32", "i8", "i16", "i32"].into_iter().find(has)?);
    Some(quote!(#[repr(#tag)]))
}

fn discriminant<'a>(variant: &Variant<'a>) -> Option<&'a Expr> {
    variant.declared?.discriminant.as_ref().map(|(_, value)| value)
}

/// Whether a discriminant leaves room in the default tag for the variants that may follow it.
fn is_byte(discriminant: &Expr) -> bool {
    matches!(discriminant, Expr::Lit(ExprLit { lit: Lit::Int(value), .. }) if value.suffix().is_empty() && value.base10_parse::<i8>().is_ok())
}

fn variant(source: &Source, variant: &Variant, keeps_tags: bool) -> TokenStream {
    let declared = variant.declared.expect("an enum's variant is declared");
    let (name, lints, fields) = (&declared.ident, named(&declared.attrs, "allow"), fields(source, variant));
    let tag =
        discriminant(variant).filter(|_| keeps_tags).map(|tag| without_self(tag, &source.ty)).into_iter();
    let options = &variant.passed_on;
    quote!(#(#lints)* #(#[zoned(#options)])* #name #fields #(= #tag)*)
}

fn fields(source: &Source, variant: &Variant) -> TokenStream {
    let fields = variant.stored.iter().map(|field| {
        let syn::Field { attrs, vis, ident, colon_token, .. } = field.declared;
        let (lints, options, ty) = (named(attrs, "allow"), &field.options.passed_on, field.zoned_type());
        let default = default(source, field).into_iter();
        quote!(#(#lints)* #(#[zoned(#options)])* #(#[zoned(#default)])* #vis #ident #colon_token #ty)
    });
    match variant.shape {
        Fields::Named(_) => quote!({ #(#fields),* }),
        Fields::Unnamed(_) => quote!((#(#fields),*)),
        Fields::Unit => quote!(),
    }
}

/// The option that gives a field the mirror of its Rust default.
fn default(source: &Source, field: &Field) -> Option<TokenStream> {
    let (stated, ty, way) = (field.options.default.as_ref()?, without_lifetimes(&field.ty), field.way());
    let value = match stated.is_empty() {
        // The Rust type's `Default` would need a bound on the parameter, and an empty container needs none.
        true if is_generic(source, &ty) && crate::field_types::can_be_empty(&field.ty) => {
            return Some(quote!(default = ::zonal::Empty));
        }
        true => quote_spanned!(ty.span()=> <#ty as ::core::default::Default>::default()),
        false => without_self(stated, &source.item.ident),
    };
    Some(quote!(default = ::zonal::mirror::__derived::owned::<#way, #ty>(#value)))
}
