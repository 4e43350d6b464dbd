//! Searching and renaming identifiers.

use proc_macro2::{Group, Ident, Spacing, TokenStream, TokenTree};
use quote::ToTokens;

/// Whether `accept` holds for any identifier in `tokens`.
pub fn mentions(tokens: &impl ToTokens, accept: &impl Fn(&Ident) -> bool) -> bool {
    tokens.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => accept(&ident),
        TokenTree::Group(group) => mentions(&group.stream(), accept),
        _ => false,
    })
}

/// `tokens`, with each identifier for which `replace` gives something replaced by that. One that follows `::` names
/// something in another scope, and is left alone.
pub fn replaced(tokens: &impl ToTokens, replace: &impl Fn(&Ident) -> Option<TokenStream>) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.to_token_stream().into_iter().collect();
    let one = |(index, token): (usize, &TokenTree)| match token {
        TokenTree::Ident(ident) if !ends_in_separator(&tokens[..index]) => {
            replace(ident).unwrap_or_else(|| ident.to_token_stream())
        }
        TokenTree::Group(group) => regrouped(group, replaced(&group.stream(), replace)),
        other => other.to_token_stream(),
    };
    tokens.iter().enumerate().map(one).collect()
}

/// Whether the last of `tokens` are `::`.
pub fn ends_in_separator(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [.., TokenTree::Punct(first), TokenTree::Punct(second)]
        if first.as_char() == ':' && first.spacing() == Spacing::Joint && second.as_char() == ':')
}

/// `group` with other content.
pub fn regrouped(group: &Group, content: TokenStream) -> TokenStream {
    let mut new = Group::new(group.delimiter(), content);
    new.set_span(group.span());
    new.into_token_stream()
}

/// `tokens`, with `ty` in place of `Self`, which in the impls of other types would mean those.
pub fn without_self(tokens: &impl ToTokens, ty: &impl ToTokens) -> TokenStream {
    replaced(tokens, &|ident| (ident == "Self").then(|| ty.to_token_stream()))
}

/// The attribute of a function that works through a type's fields, of which `busy` are more than a number. A struct with
/// one such field costs no more to inline than that field does, and a call for each small element of a list would show.
pub fn inline(is_struct: bool, busy: usize) -> TokenStream {
    if is_struct && busy <= 1 {
        quote::quote!(#[cfg_attr(debug_assertions, inline)] #[cfg_attr(not(debug_assertions), inline(always))])
    } else {
        quote::quote!(#[inline])
    }
}
