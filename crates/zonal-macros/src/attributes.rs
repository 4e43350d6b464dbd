//! The attribute's own options, and the `repr` and `derive` attributes below it.

use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Error, Ident, LitStr, Path, Result, Token, Type, parse_quote};

/// What stands in `#[zoned(..)]` on a type.
#[derive(Default)]
pub struct Options {
    pub discipline: Option<Type>,
    pub name: Option<LitStr>,
    pub validate: Option<Path>,
    pub removed: Vec<LitStr>,
    /// A function that adds hints of its own to the schema. Only zonal's containers need one.
    pub hints: Option<Path>,
    /// A parameter that no invariant concerns, so that a copy may convert it. Only zonal's maps name one.
    pub converts: Option<Ident>,
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> Result<Options> {
        let mut options = Options::default();
        while !input.is_empty() {
            if input.parse::<Option<Token![in]>>()?.is_some() {
                options.discipline = Some(input.parse()?);
            } else {
                let key: Ident = input.parse()?;
                let equals = || input.parse::<Token![=]>();
                match key.to_string().as_str() {
                    "name" => options.name = Some(equals().and_then(|_| input.parse())?),
                    "validate" => options.validate = Some(equals().and_then(|_| input.parse())?),
                    "removed" => options.removed.extend(crate::migration::removed_names(input)?),
                    "converts" => options.converts = Some(equals().and_then(|_| input.parse())?),
                    "hints" => options.hints = Some(equals().and_then(|_| input.parse())?),
                    _ => {
                        return Err(Error::new(
                            key.span(),
                            "write `in Discipline`, `name = \"..\"`, `removed(field)` or `validate = function`",
                        ));
                    }
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(options)
    }
}

/// Removes the `repr` attributes, and returns the integer type that one of them names.
pub fn take_repr(attributes: &mut Vec<Attribute>, is_enum: bool) -> Result<Option<Ident>> {
    const TAGS: [&str; 6] = ["u8", "u16", "u32", "i8", "i16", "i32"];
    let mut tag = None;
    for attribute in attributes.extract_if(.., |attribute| attribute.path().is_ident("repr")) {
        attribute.parse_nested_meta(|meta| {
            let name = meta.path.require_ident()?;
            match name.to_string().as_str() {
                "C" if !is_enum => Ok(()),
                integer if is_enum && TAGS.contains(&integer) => { tag = Some(name.clone()); Ok(()) }
                "packed" => Err(meta.error("a zoned type is read in place, so cannot be packed: remove this, and put the widest fields first")),
                "align" => Err(meta.error("a zone aligns objects to 8 bytes and no more: remove this")),
                _ if is_enum => Err(meta.error("a zoned enum needs a fixed tag: remove this, or write `#[repr(u8)]`, `u16` or `u32`")),
                _ => Err(meta.error("a zoned struct is `repr(C)`: remove this")),
            }
        })?;
    }
    Ok(tag)
}

/// The traits that a type derives.
pub struct Derives(Vec<Path>);

impl Derives {
    /// Removes the `derive` attributes.
    pub fn take(attributes: &mut Vec<Attribute>) -> Result<Derives> {
        let mut paths = Vec::new();
        for attribute in attributes.extract_if(.., |attribute| attribute.path().is_ident("derive")) {
            paths.extend(attribute.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?);
        }
        Ok(Derives(paths))
    }

    pub fn has(&self, name: &str) -> bool {
        self.path_of(name).is_some()
    }

    /// The derive as the user wrote it.
    pub fn path_of(&self, name: &str) -> Option<&Path> {
        self.0.iter().find(|path| ends_in(path, &[name]))
    }

    /// One `derive` attribute for all but the named traits.
    pub fn without(&self, names: &[&str]) -> Attribute {
        let kept = self.0.iter().filter(|path| !ends_in(path, names));
        parse_quote!(#[derive(#(#kept),*)])
    }
}

/// Whether the last segment of `path` is one of `names`.
pub fn ends_in(path: &Path, names: &[&str]) -> bool {
    path.segments.last().is_some_and(|segment| names.iter().any(|name| segment.ident == name))
}

/// Removes the attributes that `unwanted` picks from a type, its variants and its fields.
pub fn strip(item: &mut DeriveInput, unwanted: fn(&Attribute) -> bool) {
    let strip = |attributes: &mut Vec<Attribute>| attributes.retain(|attribute| !unwanted(attribute));
    strip(&mut item.attrs);
    match &mut item.data {
        Data::Struct(data) => data.fields.iter_mut().for_each(|field| strip(&mut field.attrs)),
        Data::Enum(data) => {
            for variant in &mut data.variants {
                strip(&mut variant.attrs);
                variant.fields.iter_mut().for_each(|field| strip(&mut field.attrs));
            }
        }
        Data::Union(_) => {}
    }
}
