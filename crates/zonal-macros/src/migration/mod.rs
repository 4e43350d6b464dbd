//! The annotations for migration on fields and variants, and the hints that they and those of the type become.

mod conversions;
mod mirrors;

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, LitInt, LitStr, Result, Token, parenthesized};

pub use conversions::Conversion;
pub use mirrors::convert_ordinary_types;

use crate::model::{Field, Model, Variant};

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
    pub moved: Vec<LitStr>,
    pub wraps: bool,
    pub conversions: Vec<Conversion>,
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
                    ("moved", Position::Field) => history.moved.extend(removed_names(meta.input)?),
                    ("wraps", Position::Field) => history.wraps = true,
                    ("from" | "try_from", Position::Field) => {
                        history.conversions.push(Conversion::parse(meta.path.require_ident()?, meta.input, true)?)
                    }
                    ("removed", Position::Variant) => history.removed.extend(removed_names(meta.input)?),
                    (_, Position::Field) => {
                        return Err(
                            meta.error("on a field, write `default`, `default = PLACE`, `alias = \"..\"`, `from(Old => function)`, `try_from(..)`, `moved(field)` or `wraps`")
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
        let follows = |name: syn::Ident| {
            ["alias", "default", "from", "try_from", "moved", "wraps"].iter().any(|option| name == option)
        };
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
    Punctuated::parse_terminated_with(&names, field_name)
}

fn field_name(name: ParseStream<'_>) -> Result<LitStr> {
    if name.peek(LitInt) {
        name.parse().map(|index: LitInt| LitStr::new(index.base10_digits(), index.span()))
    } else {
        syn::Ident::parse_any(name).map(|name| LitStr::new(&name.unraw().to_string(), name.span()))
    }
}

/// Refuses annotations that contradict each other. `removed` are the fields that the type itself removes.
pub fn check_history(variants: &[Variant], removed: &[LitStr]) -> Result<()> {
    let names = variants.iter().map(|variant| variant.name.unraw().to_string());
    check_names(names, variants.iter().flat_map(|variant| &variant.history.aliases))?;
    variants.iter().try_for_each(|variant| {
        let histories = || variant.fields.iter().map(|field| &field.history);
        let former = histories().flat_map(|history| history.aliases.iter().chain(&history.moved));
        // What an enum removes from all its variants, one of them may still have.
        let own = if variant.path.is_empty() { removed } else { &variant.history.removed };
        check_names(variant.fields.iter().map(Field::name), former.chain(own))?;
        let mut read =
            histories().flat_map(|history| &history.conversions).flat_map(|conversion| &conversion.names);
        let dropped = read.find(|name| own.iter().any(|removed| removed.value() == name.value()));
        let message = "a conversion reads this field, so it is not dropped: take it out of `removed`";
        dropped.map_or(Ok(()), |name| Err(Error::new(name.span(), message)))
    })
}

/// The hints for migration, each with the name of its variant, or `""` for the type itself.
pub fn hints(model: &Model) -> Result<Vec<(String, TokenStream)>> {
    let mut hints: Vec<(String, TokenStream)> = Vec::new();
    let mut add = |variant: &str, hint: TokenStream| hints.push((variant.into(), hint));
    model.removed.iter().for_each(|name| add("", quote!(Removed(#name))));
    for conversion in &model.conversions {
        conversion.check("", &quote!(Self))?;
        add("", conversion.hint("", &model.ty, &model.home_of_own_places()));
    }
    for variant in &model.variants {
        let owner = if model.tag.is_some() { variant.name.unraw().to_string() } else { String::new() };
        variant.history.aliases.iter().for_each(|alias| add("", quote!(Alias(#owner, #alias))));
        variant.history.removed.iter().for_each(|name| add(&owner, quote!(Removed(#name))));
        for field in &variant.fields {
            let (name, ty, home, history) =
                (field.name(), &field.ty, model.home_of_places(field), &field.history);
            history.aliases.iter().for_each(|alias| add(&owner, quote!(Alias(#name, #alias))));
            history.moved.iter().for_each(|old| add(&owner, quote!(Moved(#name, #old))));
            if history.wraps {
                add(&owner, quote!(Wraps(#name)));
            }
            if let Some(place) = &history.default {
                let place = if place.is_empty() { &crate::generate::usual_default(ty, &home) } else { place };
                add(&owner, quote!(Added(#name, || __schema::default_image::<#ty, #home>(#place))));
            }
            for conversion in &history.conversions {
                conversion.check(&name, &field.spelling)?;
                add(&owner, conversion.hint(&name, ty, &home));
            }
        }
    }
    Ok(hints)
}

/// Refuses an old name that could mean two things, since an image does not say which version wrote it.
fn check_names<'a>(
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
