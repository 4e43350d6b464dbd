//! `from(Old => function)` and `try_from(..)`, and the hint that each becomes.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Error, Ident, LitInt, LitStr, Result, Token, Type, parenthesized};

/// The length of zonal's longest tuple.
const MOST_INPUTS: usize = 12;

pub struct Conversion {
    span: Span,
    can_fail: bool,
    /// The old fields that it reads, or none if it reads the value that it replaces.
    pub names: Vec<LitStr>,
    pub types: Vec<TokenStream>,
    /// An expression. For a mirror, no tokens stand for `From` or `TryFrom`.
    pub function: TokenStream,
    /// For a mirror, the ordinary type that it returns, and the way in which that is written.
    pub mirrored: Option<(TokenStream, TokenStream)>,
}

impl Conversion {
    /// Reads what follows `key`, which is `from` or `try_from`.
    pub fn parse(key: &Ident, input: ParseStream<'_>, is_on_field: bool) -> Result<Conversion> {
        let usage = |span: Span| Error::new(span, format!("write `{key}(OldType => function)`"));
        if !input.peek(syn::token::Paren) {
            return Err(usage(key.span()));
        }
        let content;
        parenthesized!(content in input);
        let (mut names, mut types) = (Vec::new(), Vec::new());
        loop {
            if (content.peek2(Token![:]) && !content.peek2(Token![::])) || content.peek(LitInt) {
                names.push(super::field_name(&content)?);
                content.parse::<Token![:]>()?;
            }
            types.push(content.parse::<Type>().map_err(|error| usage(error.span()))?.into_token_stream());
            if content.parse::<Option<Token![,]>>()?.is_none() {
                break;
            }
        }
        if !content.is_empty() {
            content.parse::<Token![=>]>().map_err(|error| usage(error.span()))?;
        }
        let mistake = match (names.len(), types.len()) {
            (0, 1) => None,
            _ if !is_on_field => Some(
                "a type converts from one old type: write `OldType => function`, or name old fields on a field",
            ),
            (named, all) if named != all => {
                Some("name each old field, as in `first: String, last: String => function`")
            }
            (_, all) => {
                (all > MOST_INPUTS).then_some("a conversion reads at most 12 fields: convert the whole type")
            }
        };
        if let Some(mistake) = mistake {
            return Err(Error::new(key.span(), mistake));
        }
        let (can_fail, function) = (key == "try_from", content.parse()?);
        Ok(Conversion { span: key.span(), can_fail, names, types, function, mirrored: None })
    }

    /// Refuses one that could never run. `field` and `spelling` are the name and the type of what it converts to.
    pub fn check(&self, field: &str, spelling: &impl ToTokens) -> Result<()> {
        let own = self
            .mirrored
            .as_ref()
            .map_or_else(|| spelling.to_token_stream(), |(ty, _)| ty.clone())
            .to_string();
        let is_own_type = matches!(&self.types[..], [old] if old.to_string() == own);
        if is_own_type && self.names.iter().all(|name| name.value() == field) {
            let message = "an image would not say whether its value needs this conversion: give the field a new name, and write `old_name: OldType => function` on it";
            return Err(Error::new(self.span, message));
        }
        if self.function.is_empty() && self.mirrored.is_none() {
            return Err(Error::new(
                self.span,
                "write `OldType => function`, where the function takes `&OldType` and returns a place",
            ));
        }
        Ok(())
    }

    /// The hint for `field`, or with `""` for the type. It converts to `new`, in a zone of the discipline `home`.
    pub fn hint(&self, field: &str, new: &impl ToTokens, home: &TokenStream) -> TokenStream {
        let Conversion { names, types, .. } = self;
        let indices = (0..types.len()).map(syn::Index::from);
        let (input, run) = if let Some((ty, way)) = &self.mirrored {
            let (old, arguments) = match &types[..] {
                [old] => (old.clone(), vec![quote!(__old)]),
                _ => (quote!((#(#types),*)), indices.map(|index| quote!(__old.#index)).collect()),
            };
            let value = self.call(&arguments, quote!(__old));
            let run = quote!(::zonal::mirror::__derived::convert_mirrored::<#old, #way, #ty>(__image, |__old| __Result::Ok(#value)));
            (quote!(::zonal::Mirrored<#old>), run)
        } else {
            let tuple = format_ident!("Tuple{}", types.len());
            let (old, arguments) = match &types[..] {
                [old] => (old.clone(), vec![quote!(__old)]),
                _ => (
                    quote!(::zonal::mirror::#tuple<#(#types),*>),
                    indices.map(|index| quote!(&__old.#index)).collect(),
                ),
            };
            let value = self.call(&arguments, quote!());
            let output = quote_spanned!(self.function.span()=> ::zonal::__generated::output::<#new, #home>(__scope, #value));
            (
                old.clone(),
                quote!(::zonal::__generated::convert_each::<#old, #new, #home>(__image, |__old, __scope| __Result::Ok(#output))),
            )
        };
        quote!(Converts(#field, ::zonal::__generated::conversion::<#input, #new, #home>(&[#(#names),*], |__image| #run)))
    }

    /// An expression for the new value. `whole` is all the arguments as one.
    fn call(&self, arguments: &[TokenStream], whole: TokenStream) -> TokenStream {
        let function = &self.function;
        let result = match (function.clone().into_iter().next(), &self.mirrored) {
            (None, Some((ty, _))) if self.can_fail => {
                quote_spanned!(self.span=> <#ty as ::core::convert::TryFrom<_>>::try_from(#whole))
            }
            (None, _) => quote_spanned!(self.span=> ::core::convert::From::from(#whole)),
            // A closure gets the types of its parameters only from a bound. Any other function is called as it is, so that
            // one of `&str` takes a string.
            (Some(TokenTree::Punct(bar)), _) if bar.as_char() == '|' => {
                let (types, names): (Vec<Ident>, Vec<Ident>) = (0..arguments.len())
                    .map(|index| (format_ident!("__A{index}"), format_ident!("__a{index}")))
                    .unzip();
                quote!({
                    #[allow(clippy::too_many_arguments)]
                    fn __apply<#(#types,)* __R>(#(#names: #types,)* __f: impl ::core::ops::FnOnce(#(#types),*) -> __R) -> __R { __f(#(#names),*) }
                    __apply(#(#arguments,)* #function)
                })
            }
            _ => quote!((#function)(#(#arguments),*)),
        };
        if self.can_fail {
            quote_spanned!(function.span()=> ::zonal::__generated::accepted(#result)?)
        } else {
            result
        }
    }
}
