//! Searching and renaming identifiers.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;

/// Whether `accept` holds for any identifier in `tokens`.
pub fn mentions(tokens: &impl ToTokens, accept: &impl Fn(&Ident) -> bool) -> bool {
    tokens.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => accept(&ident),
        TokenTree::Group(group) => mentions(&group.stream(), accept),
        _ => false,
    })
}

/// `tokens`, with each identifier for which `replace` gives something replaced by that.
pub fn replaced(tokens: &impl ToTokens, replace: &impl Fn(&Ident) -> Option<TokenStream>) -> TokenStream {
    let one = |token: TokenTree| match token {
        TokenTree::Ident(ident) => replace(&ident).unwrap_or_else(|| ident.into_token_stream()),
        TokenTree::Group(group) => {
            let mut new = Group::new(group.delimiter(), replaced(&group.stream(), replace));
            new.set_span(group.span());
            new.into_token_stream()
        }
        other => other.into_token_stream(),
    };
    tokens.to_token_stream().into_iter().map(one).collect()
}
