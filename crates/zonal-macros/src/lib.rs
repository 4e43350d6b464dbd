//! The `#[zoned]` attribute and `#[derive(Mirror)]`. Use them through the `zonal` crate, which documents them.
//!
//! `model` reads a definition, and `generate` writes it out with its impls. Those are `unsafe`, and all that a macro
//! knows is how things are spelled, so two rules keep them sound:
//!
//! - The user's tokens mean the same wherever they are pasted. See `once.rs`.
//! - The compiler checks all that is assumed of the finished type, which an attribute below `#[zoned]` may still change.
//!   See `generate/layout.rs`.

#![forbid(unsafe_code)]

mod attributes;
mod field_types;
mod generate;
mod generics;
mod manual;
mod migration;
mod mirror;
mod model;
mod once;
mod serde_options;
mod tokens;

use proc_macro::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, LitStr, Token, parse_macro_input};

/// It is implemented in the `zonal-macros` crate.
#[proc_macro_attribute]
pub fn zoned(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut item = parse_macro_input!(item as DeriveInput);
    let model = syn::parse(arguments).and_then(|options| model::Model::new(options, item.clone()));
    match model.and_then(|model| generate::all(&model)) {
        Ok(tokens) => tokens.into(),
        Err(error) => {
            // The item stays, so that its uses add no errors of their own.
            attributes::strip(&mut item, migration::is_ours);
            let error = error.into_compile_error();
            quote!(#error #item).into()
        }
    }
}

/// It is implemented in the `zonal-macros` crate.
#[proc_macro_derive(Mirror, attributes(mirror))]
pub fn mirror(item: TokenStream) -> TokenStream {
    mirror::derive(&parse_macro_input!(item as DeriveInput))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Generates nothing. It keeps `#[serde(..)]` legal on a type whose `Deserialize` `#[zoned]` has taken over.
#[doc(hidden)]
#[proc_macro_derive(SerdeAttributes, attributes(serde))]
pub fn serde_attributes(_: TokenStream) -> TokenStream {
    TokenStream::new()
}

/// Makes a module of each page of the manual that is named, for rustdoc to show.
#[doc(hidden)]
#[proc_macro]
pub fn manual(pages: TokenStream) -> TokenStream {
    let pages = parse_macro_input!(pages with Punctuated::<LitStr, Token![,]>::parse_terminated);
    manual::modules(&Vec::from_iter(pages)).unwrap_or_else(syn::Error::into_compile_error).into()
}
