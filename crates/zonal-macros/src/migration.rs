//! The annotations for migration: `default` and `alias` on fields, `alias` and `removed` on variants.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, LitInt, LitStr, Result, Token, parenthesized};

/// Where a `#[zoned(..)]` attribute stands, inside the type.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    Field,
    Variant,
}

/// What those attributes say.
#[derive(Default)]
pub struct History {
    pub aliases: Vec<LitStr>,
    /// The place of the default, or no tokens for the type's own.
    pub default: Option<TokenStream>,
    pub removed: Vec<LitStr>,
}

impl History {
    pub fn of(attributes: &[Attribute], position: Position) -> Result<History> {
        let mut history = History::default();
        for attribute in attributes.iter().filter(|attribute| is_ours(attribute)) {
            attribute.parse_nested_meta(|meta| {
                match (meta.path.require_ident()?.to_string().as_str(), position) {
                    ("alias", _) => history.aliases.push(meta.value()?.parse()?),
                    ("default", Position::Field) if meta.input.peek(Token![=]) => {
                        history.default = Some(place(meta.value()?)?)
                    }
                    ("default", Position::Field) => history.default = Some(TokenStream::new()),
                    ("removed", Position::Variant) => history.removed.extend(removed_names(meta.input)?),
                    (_, Position::Field) => {
                        return Err(
                            meta.error("on a field, write `default`, `default = PLACE` or `alias = \"..\"`")
                        );
                    }
                    _ => return Err(meta.error("on a variant, write `alias = \"..\"` or `removed(field)`")),
                }
                Ok(())
            })?;
        }
        Ok(history)
    }
}

/// An expression. It is left for the compiler to parse, so it ends where the next option starts.
fn place(input: ParseStream<'_>) -> Result<TokenStream> {
    let is_at_end = || {
        let rest = input.fork();
        let follows = |name: syn::Ident| name == "alias" || name == "default";
        rest.is_empty()
            || (rest.parse::<Token![,]>().is_ok() && (rest.is_empty() || rest.parse().is_ok_and(follows)))
    };
    if is_at_end() {
        return Err(input.error("write a place for the field after `=`"));
    }
    core::iter::from_fn(|| (!is_at_end()).then(|| input.parse::<TokenTree>())).collect()
}

pub fn is_ours(attribute: &Attribute) -> bool {
    crate::attributes::is_named(attribute.path(), "zoned")
}

/// The `(a, b, 2)` that follows `removed`.
pub fn removed_names(input: ParseStream<'_>) -> Result<Punctuated<LitStr, Token![,]>> {
    let names;
    parenthesized!(names in input);
    Punctuated::parse_terminated_with(&names, |name| {
        if name.peek(LitInt) {
            name.parse().map(|index: LitInt| LitStr::new(index.base10_digits(), index.span()))
        } else {
            syn::Ident::parse_any(name).map(|name| LitStr::new(&name.unraw().to_string(), name.span()))
        }
    })
}

/// Refuses an old name that could mean two things, since an image does not say which version wrote it.
pub fn check_names<'a>(
    present: impl Iterator<Item = String>,
    former: impl Iterator<Item = &'a LitStr>,
) -> Result<()> {
    let mut taken: Vec<String> = present.collect();
    for name in former {
        if taken.contains(&name.value()) {
            let message = "this name is already in use here, and an image would not say which is meant: choose another name for the present one";
            return Err(Error::new(name.span(), message));
        }
        taken.push(name.value());
    }
    Ok(())
}
