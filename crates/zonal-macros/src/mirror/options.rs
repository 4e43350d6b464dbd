//! What stands in `#[mirror(..)]`. The options of `#[zoned]` are passed on unread.

use proc_macro2::{Ident, Spacing, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Path, Result, Token, WherePredicate};

use super::ways::Way;
use crate::attributes::is_named;

/// One option: `key`, `key = value` or `key(values)`.
struct Entry {
    key: Ident,
    rest: Vec<TokenTree>,
}

impl Entry {
    fn flag(&self) -> Result<bool> {
        let message = format!("write `{}` alone", self.key);
        self.rest.first().map_or(Ok(true), |extra| Err(Error::new(extra.span(), message)))
    }

    fn value(&self, example: &str) -> Result<TokenStream> {
        match &self.rest[..] {
            [TokenTree::Punct(equals), value @ ..] if equals.as_char() == '=' && !value.is_empty() => {
                Ok(value.iter().cloned().collect())
            }
            _ => Err(self.error(&format!("write `{} = {example}`", self.key))),
        }
    }

    fn list<T: Parse>(&self, example: &str) -> Result<Punctuated<T, Token![,]>> {
        match &self.rest[..] {
            [TokenTree::Group(list)] => Punctuated::parse_terminated.parse2(list.stream()),
            _ => Err(self.error(&format!("write `{}({example})`", self.key))),
        }
    }

    /// Reads `as_str` or `with`.
    fn set_way(&self, way: &mut Option<Way>) -> Result<()> {
        let found = match self.key == "as_str" {
            true => self.flag().map(|_| Way::AsStr)?,
            false => Way::With(Box::new(syn::parse2(self.value("Adapter")?).map_err(|_| {
                self.error("write `with = Adapter`, naming a type that implements `zonal::mirror::Adapter`, without quotes")
            })?)),
        };
        way.replace(found).map_or(Ok(()), |_| Err(self.error("write only one of `as_str` and `with`")))
    }

    fn error(&self, message: &str) -> Error {
        Error::new(self.key.span(), message)
    }

    fn passed_on(&self) -> TokenStream {
        let Entry { key, rest } = self;
        quote!(#key #(#rest)*)
    }
}

/// Splits the attributes at their commas, but for those between angle brackets.
fn entries(attributes: &[Attribute]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for attribute in attributes {
        if is_named(attribute.path(), "zoned") {
            return Err(Error::new_spanned(
                attribute,
                "on a mirrored type, write these options in `#[mirror(..)]`",
            ));
        }
        if !is_named(attribute.path(), "mirror") {
            continue;
        }
        let mut tokens = attribute.meta.require_list()?.tokens.clone().into_iter();
        while let Some(first) = tokens.next() {
            let TokenTree::Ident(key) = first else {
                return Err(Error::new(first.span(), "write the name of an option here"));
            };
            // In an expression `<` is a comparison, unless it follows `::` or starts the expression.
            let (is_expression, mut open, mut before) = (key == "default", 0_u32, None);
            let mut rest = Vec::new();
            for token in tokens.by_ref() {
                let sign = if let TokenTree::Punct(sign) = &token {
                    Some((sign.as_char(), sign.spacing()))
                } else {
                    None
                };
                match (before, sign) {
                    (_, Some((',', _))) if open == 0 => break,
                    (Some(('-' | '=', Spacing::Joint)), Some(('>', _))) => {}
                    (_, Some(('>', _))) => open = open.saturating_sub(1),
                    (Some((':' | '=', _)), Some(('<', _))) => open += 1,
                    (_, Some(('<', _))) if open > 0 || !is_expression => open += 1,
                    _ => {}
                }
                before = sign;
                rest.push(token);
            }
            entries.push(Entry { key, rest });
        }
    }
    Ok(entries)
}

#[derive(Default)]
pub struct TypeOptions {
    pub way: Option<Way>,
    pub derives: Vec<Path>,
    /// What the type parameters need, in place of what the derive would infer.
    pub bounds: Option<Vec<WherePredicate>>,
    pub is_write_only: bool,
    /// Whether its lifetimes borrow nothing when it is restored.
    pub is_owned: bool,
    pub has_name: bool,
    pub passed_on: Vec<TokenStream>,
}

impl TypeOptions {
    pub fn of(attributes: &[Attribute]) -> Result<TypeOptions> {
        let (mut options, entries) = (TypeOptions::default(), entries(attributes)?);
        for entry in &entries {
            match entry.key.to_string().as_str() {
                "as_str" | "with" => entry.set_way(&mut options.way)?,
                "derive" => options.derives.extend(entry.list::<Path>("PartialEq, Eq")?),
                "bound" => {
                    options.bounds.get_or_insert_default().extend(entry.list::<WherePredicate>("T: zonal::Mirror")?)
                }
                "write_only" => options.is_write_only = entry.flag()?,
                "owned" => options.is_owned = entry.flag()?,
                "in" => return Err(entry.error("a mirror is always `Relocatable`: for another discipline, write the type with `#[zoned]`")),
                "skip" | "default" | "alias" => return Err(entry.error("write this on a field")),
                key => {
                    options.has_name |= key == "name";
                    options.passed_on.push(entry.passed_on());
                }
            }
        }
        let needs_mirror =
            |entry: &&Entry| !["as_str", "with", "bound", "write_only"].iter().any(|key| entry.key == key);
        match entries.iter().find(needs_mirror).filter(|_| options.way.is_some()) {
            Some(entry) => {
                Err(entry
                    .error("with `as_str` or `with`, the type gets no zoned type of its own: remove this"))
            }
            None => Ok(options),
        }
    }
}

#[derive(Default)]
pub struct FieldOptions {
    pub is_skipped: bool,
    pub way: Option<Way>,
    /// An expression of the field's type, or no tokens for `Default::default()`.
    pub default: Option<TokenStream>,
    pub passed_on: Vec<TokenStream>,
}

impl FieldOptions {
    pub fn of(attributes: &[Attribute]) -> Result<FieldOptions> {
        let (mut options, entries) = (FieldOptions::default(), entries(attributes)?);
        for entry in &entries {
            match entry.key.to_string().as_str() {
                "skip" => options.is_skipped = entry.flag()?,
                "as_str" | "with" => entry.set_way(&mut options.way)?,
                "default" if entry.rest.is_empty() => options.default = Some(TokenStream::new()),
                "default" => options.default = Some(entry.value("VALUE")?),
                _ => options.passed_on.push(entry.passed_on()),
            }
        }
        match entries.iter().find(|entry| options.is_skipped && entry.key != "skip" && entry.key != "default")
        {
            Some(entry) => Err(entry.error("a skipped field is not stored: remove this, or remove `skip`")),
            None => Ok(options),
        }
    }
}

/// The options of a variant, which are all those of `#[zoned]`.
pub fn of_variant(attributes: &[Attribute]) -> Result<Vec<TokenStream>> {
    let passed_on = |entry: &Entry| match entry.key.to_string().as_str() {
        "skip" | "as_str" | "with" => Err(entry.error("write this on a field of the variant")),
        _ => Ok(entry.passed_on()),
    };
    entries(attributes)?.iter().map(passed_on).collect()
}
