//! Reads `#[serde(..)]` attributes. Inside a type, `cfg_attr` reaches this macro unevaluated, so each option comes with
//! the condition under which it holds, and what is generated for it is put under the same condition.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, ExprLit, Lit, LitStr, Meta, Result, Token};

use crate::attributes::is_named;
use crate::tokens::mentions;

/// One option, such as `default` or `rename = "id"`.
#[derive(Clone)]
pub struct SerdeOption {
    /// A predicate for `cfg`.
    pub condition: TokenStream,
    pub meta: Meta,
}

type List = Punctuated<Meta, Token![,]>;

pub fn serde_options(attributes: &[Attribute]) -> Result<Vec<SerdeOption>> {
    let mut options = Vec::new();
    attributes.iter().try_for_each(|attribute| collect(&attribute.meta, &quote!(all()), &mut options))?;
    Ok(options)
}

fn collect(attribute: &Meta, condition: &TokenStream, options: &mut Vec<SerdeOption>) -> Result<()> {
    if is_named(attribute.path(), "serde") {
        let list = attribute.require_list()?.parse_args_with(List::parse_terminated)?;
        options.extend(list.into_iter().map(|meta| SerdeOption { condition: condition.clone(), meta }));
    } else if is_named(attribute.path(), "cfg_attr") && mentions(attribute, &|ident| ident == "serde") {
        let (inner, list) = attribute.require_list()?.parse_args_with(predicate_and_attributes)?;
        list.iter()
            .try_for_each(|attribute| collect(attribute, &quote!(all(#condition, #inner)), options))?;
    }
    Ok(())
}

fn predicate_and_attributes(input: ParseStream<'_>) -> Result<(TokenStream, List)> {
    let tokens = core::iter::from_fn(|| (!input.peek(Token![,])).then(|| input.parse::<TokenTree>()));
    let predicate = tokens.collect::<Result<_>>()?;
    input.parse::<Token![,]>()?;
    Ok((predicate, List::parse_terminated(input)?))
}

impl SerdeOption {
    pub fn is(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.meta.path().is_ident(name))
    }

    /// The string in `option = ".."`, or in `option(deserialize = "..")`.
    pub fn text(&self) -> Result<Option<LitStr>> {
        match &self.meta {
            Meta::Path(_) => Ok(None),
            Meta::NameValue(pair) => string_in(&pair.value).map(Some),
            Meta::List(list) => {
                let ways = list.parse_args_with(List::parse_terminated)?;
                let way = ways.iter().find(|way| way.path().is_ident("deserialize"));
                way.map(|way| string_in(&way.require_name_value()?.value)).transpose()
            }
        }
    }
}

fn string_in(value: &Expr) -> Result<LitStr> {
    match value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Ok(text.clone()),
        Expr::Group(group) => string_in(&group.expr),
        other => Err(Error::new_spanned(other, "write this in quotes")),
    }
}

/// The predicate that holds where any of these options does.
pub fn any_holds(options: &[SerdeOption], names: &[&str]) -> TokenStream {
    let conditions = options.iter().filter(|option| option.is(names)).map(|option| &option.condition);
    quote!(any(#(#conditions),*))
}

pub fn has_any(options: &[SerdeOption], names: &[&str]) -> bool {
    options.iter().any(|option| option.is(names))
}

impl ToTokens for SerdeOption {
    /// An attribute of its own.
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let SerdeOption { condition, meta } = self;
        tokens.extend(quote!(#[cfg_attr(#condition, serde(#meta))]));
    }
}
