//! Makes the user's tokens mean the same wherever they are pasted.
//!
//! A field's type is pasted into a dozen impls, and `unsafe` code trusts that it is the same type in each. That holds for
//! plain names. It does not for a macro, which may use `Self` or expand differently each time, nor for a name that the
//! generated code also uses. Such tokens are written once, in an item of their own, and all else refers to that:
//!
//! ```text
//! struct Row { cells: [u8; width!()] }
//!
//! impl __zoned_Row_types for Row { type Type0 = [u8; width!()]; }
//! struct Row { cells: <Row as __zoned_Row_types>::Type0 }
//! ```

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, GenericParam, Ident, Result, Type, parse_quote};

use crate::attributes::fields_mut;
use crate::generics::{Home, name_of};
use crate::model::Model;
use crate::tokens::{ends_in_separator, without_self};

/// Every name that the generated code brings into scope starts with two underscores.
fn is_reserved(name: &Ident) -> bool {
    name.unraw().to_string().starts_with("__")
}

/// Whether `tokens` may hold a macro call, an attribute or a reserved name.
fn may_change_meaning(tokens: &impl ToTokens) -> bool {
    let tokens: Vec<TokenTree> = tokens.to_token_stream().into_iter().collect();
    tokens.iter().enumerate().any(|(index, token)| match token {
        TokenTree::Punct(punct) => matches!(punct.as_char(), '!' | '#'),
        TokenTree::Ident(name) => is_reserved(name) && !ends_in_separator(&tokens[..index]),
        TokenTree::Group(group) => may_change_meaning(&group.stream()),
        TokenTree::Literal(_) => false,
    })
}

/// Settles the type's name and bounds. Every impl repeats the bounds, so they cannot be moved to an item of their own.
pub fn settle_header(item: &mut DeriveInput, ty: &TokenStream) -> Result<()> {
    let generics = &mut item.generics;
    if let Some(name) =
        generics.params.iter().map(name_of).chain([&item.ident]).find(|name| is_reserved(name))
    {
        return Err(Error::new_spanned(
            name,
            "`#[zoned]` keeps names that start with `__` for itself: rename this",
        ));
    }
    let bounds = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(parameter) => parameter.bounds.to_token_stream(),
        GenericParam::Const(parameter) => parameter.ty.to_token_stream(),
        GenericParam::Lifetime(_) => TokenStream::new(),
    });
    if let Some(bound) = bounds.chain([generics.where_clause.to_token_stream()]).find(may_change_meaning) {
        let message = "a macro or a name that starts with `__` could mean something else in each impl that repeats this bound: give it a name with `type` or `const`";
        return Err(Error::new_spanned(bound, message));
    }
    let clause = syn::parse2(without_self(&generics.where_clause, ty))?;
    *generics = syn::parse2(without_self(generics, ty))?;
    generics.where_clause = clause;
    Ok(())
}

/// Gives a discipline that may change its meaning a name, and returns the item that does so.
pub fn name_discipline(home: &mut Home, owner: &Ident) -> Option<TokenStream> {
    let Home::One(discipline) = home else { return None };
    may_change_meaning(discipline).then(|| {
        let name = format_ident!("__zoned_{owner}_discipline");
        let written = core::mem::replace(&mut **discipline, parse_quote!(#name));
        quote!(#[allow(non_camel_case_types)] type #name = #written;)
    })
}

/// The same for an enum's discriminants, which have the type `tag`.
pub fn name_discriminants(item: &mut DeriveInput, tag: &Ident) -> TokenStream {
    let (Data::Enum(data), owner) = (&mut item.data, &item.ident) else { return quote!() };
    let explicit = data.variants.iter_mut().filter_map(|variant| variant.discriminant.as_mut());
    let changing = explicit.map(|(_, value)| value).filter(may_change_meaning);
    let constants = changing.enumerate().map(|(index, value)| {
        let name = format_ident!("__zoned_{owner}_tag{index}");
        let written = without_self(&core::mem::replace(value, parse_quote!(#name)), owner);
        quote!(#[allow(non_upper_case_globals)] const #name: ::core::primitive::#tag = #written;)
    });
    constants.collect()
}

/// The same for the fields' types. They are named in an impl, where the type's parameters and `Self` are in scope.
pub fn name_field_types(model: &mut Model) -> Option<TokenStream> {
    let (owner, names) = (model.ty.clone(), format_ident!("__zoned_{}_types", model.item.ident));
    let header = model.declared().implement(quote!(), quote!(#names for #owner));
    let in_item = fields_mut(&mut model.item);
    let fields = model.variants.iter_mut().flat_map(|variant| &mut variant.fields).zip(in_item);
    let (mut declared, mut defined) = (Vec::new(), Vec::new());
    for (field, in_item) in fields.filter(|(field, _)| may_change_meaning(&field.ty)) {
        let name = format_ident!("Type{}", declared.len());
        let named: Type = parse_quote!(<#owner as #names>::#name);
        let written = match &mut field.tail {
            Some(element) => {
                field.ty = parse_quote!([#named]);
                core::mem::replace(element, named)
            }
            None => core::mem::replace(&mut field.ty, named),
        };
        in_item.ty = field.ty.clone();
        declared.push(quote!(type #name;));
        defined.push(quote!(type #name = #written;));
    }
    (!declared.is_empty()).then(|| {
        model.item.attrs.push(parse_quote!(#[allow(private_interfaces)]));
        quote!(#[allow(non_camel_case_types)] trait #names { #(#declared)* } #header { #(#defined)* })
    })
}
