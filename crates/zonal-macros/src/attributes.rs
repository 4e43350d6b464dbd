//! The attribute's own options, and the `repr` and `derive` attributes below it.

use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Data, DeriveInput, Error, Field, Ident, LitStr, Path, Result, Token, Type, parse_quote,
};

/// What stands in `#[zoned(..)]` on a type.
#[derive(Default)]
pub struct Options {
    pub discipline: Option<Type>,
    pub name: Option<LitStr>,
    pub validate: Option<Path>,
    /// Whether the hook was given as `invariant`: safe code cannot break it, so only opening runs it, and not saving.
    /// This spelling is for zonal's own types.
    pub is_invariant: bool,
    pub removed: Vec<LitStr>,
    pub conversions: Vec<crate::migration::Conversion>,
    /// A function that adds hints of its own to the schema. Only zonal's containers need one.
    pub hints: Option<Path>,
    /// A parameter that no invariant concerns, so that a copy may convert it. Only zonal's maps name one.
    pub converts: Option<Ident>,
    /// Present for the type that `#[derive(Mirror)]` writes. See [`Model::mirrored`](crate::model::Model::mirrored).
    pub mirrored: Option<Vec<proc_macro2::TokenStream>>,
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
                    "validate" | "invariant" => {
                        options.validate = Some(equals().and_then(|_| input.parse())?);
                        options.is_invariant = key == "invariant";
                    }
                    "removed" => options.removed.extend(crate::migration::removed_names(input)?),
                    "from" | "try_from" => {
                        options.conversions.push(crate::migration::Conversion::parse(&key, input, false)?)
                    }
                    "converts" => options.converts = Some(equals().and_then(|_| input.parse())?),
                    "hints" => options.hints = Some(equals().and_then(|_| input.parse())?),
                    _ => {
                        return Err(Error::new(
                            key.span(),
                            "write `in Discipline`, `name = \"..\"`, `removed(field)`, `from(Old => function)`, `try_from(..)` or `validate = function`",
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
    for attribute in attributes.extract_if(.., |attribute| is_named(attribute.path(), "repr")) {
        attribute.parse_nested_meta(|meta| {
            let name = meta.path.require_ident()?.unraw();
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

fn derived_by(attribute: &Attribute) -> Result<Punctuated<Path, Token![,]>> {
    attribute.parse_args_with(Punctuated::parse_terminated)
}

fn is_derive(attribute: &Attribute) -> bool {
    is_named(attribute.path(), "derive")
        || (is_in_std(attribute.path()) && ends_in(attribute.path(), &["derive"]))
}

fn is_in_std(path: &Path) -> bool {
    const MODULES: [&str; 7] = ["core", "std", "clone", "cmp", "default", "hash", "marker"];
    path.segments.len() > 1 && MODULES.iter().any(|module| path.segments[0].ident == module)
}

/// Whether `path` is the derive `name` of std or serde. Another crate's `PartialEq` means what that crate says.
fn is_derive_of(path: &Path, name: &str) -> bool {
    let is_serdes = matches!(name, "Serialize" | "Deserialize");
    is_named(path, name) || (ends_in(path, &[name]) && (is_serdes || is_in_std(path)))
}

impl Derives {
    pub fn of(attributes: &[Attribute]) -> Result<Derives> {
        let lists = attributes.iter().filter(|attribute| is_derive(attribute)).map(derived_by);
        Ok(Derives(lists.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()))
    }

    pub fn has(&self, name: &str) -> bool {
        self.path_of(name).is_some()
    }

    /// The derive as the user wrote it.
    pub fn path_of(&self, name: &str) -> Option<&Path> {
        self.0.iter().find(|path| is_derive_of(path, name))
    }
}

/// Puts `other` in the place of the derive `name`. The rest stay where they are, since an attribute macro above them
/// is meant to run first.
pub fn replace_derive(attributes: &mut [Attribute], name: &str, other: Option<&Path>) -> Result<()> {
    for attribute in attributes.iter_mut().filter(|attribute| is_derive(attribute)) {
        let (derive, paths) = (attribute.path(), derived_by(attribute)?);
        let kept = paths.iter().filter_map(|path| if is_derive_of(path, name) { other } else { Some(path) });
        *attribute = parse_quote!(#[#derive(#(#kept),*)]);
    }
    Ok(())
}

/// Whether `path` is the single identifier `name`, which the compiler also reads in `r#name`.
pub fn is_named(path: &Path, name: &str) -> bool {
    path.get_ident().is_some_and(|ident| ident.unraw() == name)
}

/// Whether the last segment of `path` is one of `names`.
pub fn ends_in(path: &Path, names: &[&str]) -> bool {
    path.segments.last().is_some_and(|segment| names.iter().any(|name| segment.ident.unraw() == name))
}

/// Removes the attributes that `unwanted` picks from a type, its variants and its fields.
pub fn strip(item: &mut DeriveInput, unwanted: fn(&Attribute) -> bool) {
    let strip = |attributes: &mut Vec<Attribute>| attributes.retain(|attribute| !unwanted(attribute));
    strip(&mut item.attrs);
    if let Data::Enum(data) = &mut item.data {
        data.variants.iter_mut().for_each(|variant| strip(&mut variant.attrs));
    }
    fields_mut(item).into_iter().for_each(|field| strip(&mut field.attrs));
}

/// The fields of all its variants, in order.
pub fn fields_mut(item: &mut DeriveInput) -> Vec<&mut Field> {
    match &mut item.data {
        Data::Struct(data) => data.fields.iter_mut().collect(),
        Data::Enum(data) => data.variants.iter_mut().flat_map(|variant| &mut variant.fields).collect(),
        Data::Union(_) => Vec::new(),
    }
}
