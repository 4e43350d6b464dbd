//! The functions that serde's attributes name. They were written for std's types, and are made to serve zonal's.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{DeriveInput, ExprPath, LitStr, Meta, Type};

use crate::attributes::ends_in;
use crate::field_types::{CAN_BE_EMPTY, arguments, bare};
use crate::model::Model;
use crate::tokens::regrouped;

/// Whether `function` is one of `names` of a container or an option, as in `Vec::is_empty`.
pub fn is_of_container(function: &ExprPath, names: &[&str]) -> bool {
    let owner = function.path.segments.iter().rev().nth(1);
    ends_in(&function.path, names)
        && owner.is_some_and(|owner| CAN_BE_EMPTY.iter().any(|name| owner.ident == name))
}

/// `skip_serializing_if = "Vec::is_empty"` names std's type or zonal's, as the imports have it. Each such path becomes
/// that of a function which calls the field's own method. This returns those functions.
pub fn redirect_emptiness_tests(model: &Model, item: &mut DeriveInput) -> Option<TokenStream> {
    let (name, arguments) = (&model.item.ident, model.item.generics.split_for_impl().1);
    let (arguments, mut functions) = (arguments.as_turbofish(), Vec::new());
    for (field, in_item) in model.fields().zip(crate::attributes::fields_mut(item)) {
        let mut redirect = |path: LitStr| {
            let function: ExprPath = path.parse().ok()?;
            is_of_container(&function, &["is_empty", "is_none", "is_some"]).then(|| {
                let (ty, method) = (&field.ty, function.path.segments.last());
                let ours = format_ident!("__skips{}", functions.len());
                functions.push(quote!(#[inline] fn #ours(__field: &#ty) -> ::core::primitive::bool { __field.#method() }));
                LitStr::new(&quote!(#name #arguments::#ours).to_string(), path.span())
            })
        };
        for attribute in &mut in_item.attrs {
            if let Meta::List(list) = &mut attribute.meta {
                list.tokens = with_tests_redirected(&list.tokens, &mut redirect);
            }
        }
    }
    let header = model.declared().implement(quote!(), model.ty.clone());
    (!functions.is_empty()).then(|| quote!(#header { #(#functions)* }))
}

/// Goes through the tokens, since the option may lie within `cfg_attr`.
fn with_tests_redirected(
    tokens: &TokenStream,
    redirect: &mut impl FnMut(LitStr) -> Option<LitStr>,
) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.clone().into_iter().collect();
    let one = |(index, token): (usize, &TokenTree)| match (&tokens[..index], token) {
        ([.., TokenTree::Ident(option), _equals], path) if option == "skip_serializing_if" => {
            let ours = syn::parse2(path.to_token_stream()).ok().and_then(&mut *redirect);
            ours.map_or_else(|| path.to_token_stream(), ToTokens::into_token_stream)
        }
        (_, TokenTree::Group(group)) => regrouped(group, with_tests_redirected(&group.stream(), redirect)),
        _ => token.to_token_stream(),
    };
    tokens.iter().enumerate().map(one).collect()
}

/// A field's type in std's containers: what a function that could return many types is to return.
pub fn in_std_containers(ty: &Type) -> TokenStream {
    let last = match bare(ty) {
        Type::Array(array) => {
            let (element, len) = (in_std_containers(&array.elem), &array.len);
            return quote!([#element; #len]);
        }
        Type::Path(path) if path.qself.is_none() => path.path.segments.last(),
        _ => None,
    };
    // zonal's containers have the discipline as one more argument.
    let count = match last.map(|last| last.ident.to_string()).as_deref() {
        Some("String") => 0,
        Some("Vec" | "Box" | "Option" | "HashSet" | "BTreeSet") => 1,
        Some("HashMap" | "BTreeMap") => 2,
        _ => return quote!(#ty),
    };
    let (name, arguments): (_, Vec<_>) =
        (last.map(|last| &last.ident), arguments(ty).take(count).map(in_std_containers).collect());
    if arguments.len() < count {
        return quote!(#ty);
    }
    quote!(__serde::on_std::#name<#(#arguments),*>)
}
