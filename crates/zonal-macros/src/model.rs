//! A zoned type, as the generators see it. A struct is a type with one variant and no tag.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Attribute, Data, DeriveInput, Error, Fields, Ident, LitStr, Member, Path, Result, Type, Visibility,
    parse_quote,
};

use crate::attributes::{Derives, Options, is_named, strip, take_repr};
use crate::field_types;
use crate::generics::{Home, bind_parameters};
use crate::migration::{self, Conversion, History, Position, check_history};
use crate::once;
use crate::serde_options::{SerdeOption, serde_options};
use crate::tokens::{mentions, without_self};

pub struct Model {
    /// The definition, with its layout fixed and its parameters bound.
    pub item: DeriveInput,
    /// The items that hold the tokens which must be expanded only [`once`].
    pub expanded_once: TokenStream,
    /// The type with its parameters, as `Self` would spell it.
    pub ty: TokenStream,
    pub schema_name: String,
    pub validate: Option<Path>,
    /// Whether that hook is one that safe code can make fail.
    pub has_user_hook: bool,
    pub hints: Option<Path>,
    pub converts: Option<Ident>,
    /// Present for a mirror, whose type parameters stand for ordinary types, and so are neither bound nor converted. It
    /// lists the zoned types that depend on them, which get the bounds that the parameters would.
    pub mirrored: Option<Vec<TokenStream>>,
    /// The fields that may be dropped, from any variant.
    pub removed: Vec<LitStr>,
    pub conversions: Vec<Conversion>,
    pub home: Home,
    pub derives: Derives,
    /// The type of an enum's tag.
    pub tag: Option<Ident>,
    pub variants: Vec<Variant>,
}

pub struct Variant {
    pub name: Ident,
    /// What follows the type's name in a pattern: nothing for a struct, `::Name` for a variant.
    pub path: TokenStream,
    pub discriminant: TokenStream,
    pub is_tuple: bool,
    pub is_unit: bool,
    pub fields: Vec<Field>,
    pub history: History,
    pub serde: Vec<SerdeOption>,
}

pub struct Field {
    pub member: Member,
    pub visibility: Visibility,
    /// The type, to be pasted anywhere.
    pub ty: Type,
    /// The type as the user wrote it, to be guessed from.
    pub spelling: Type,
    /// The element, if this is the tail.
    pub tail: Option<Type>,
    pub is_plain: bool,
    pub history: History,
    pub serde: Vec<SerdeOption>,
}

impl Model {
    pub fn new(options: Options, mut item: DeriveInput) -> Result<Model> {
        if let Some(lifetime) = item.generics.lifetimes().next() {
            let message = "a zoned type borrows nothing: remove the lifetime, and write `zonal::String` or `zonal::Ref`";
            return Err(Error::new_spanned(lifetime, message));
        }
        let (name, arguments) = (&item.ident, item.generics.split_for_impl().1);
        let ty = quote!(#name #arguments);
        once::settle_header(&mut item, &ty)?;
        let least_tag = match &item.data {
            Data::Enum(data) => {
                Some(format_ident!("{}", if data.variants.len() <= 256 { "u8" } else { "u16" }))
            }
            _ => None,
        };
        let tag = take_repr(&mut item.attrs, least_tag.is_some())?.or(least_tag);
        let repr = tag.clone().unwrap_or_else(|| format_ident!("C"));
        item.attrs.push(parse_quote!(#[repr(#repr)]));
        let mut expanded_once = once::name_discriminants(&mut item, &repr);
        let variants = variants_of(&item, &ty)?;
        check_history(&variants, &options.removed)?;
        strip(&mut item, migration::is_ours);
        let named = options.discipline.map(|named| syn::parse2(without_self(&named, &ty))).transpose()?;
        let mut home = Home::of(named, &item.generics, &variants);
        expanded_once.extend(once::name_discipline(&mut home, &item.ident));
        if options.mirrored.is_none() {
            bind_parameters(&mut item.generics, &home, &variants);
        }
        let mut model = Model {
            schema_name: options.name.map_or_else(|| item.ident.unraw().to_string(), |name| name.value()),
            derives: Derives::of(&item.attrs)?,
            has_user_hook: options.validate.is_some() && !options.is_invariant,
            validate: options.validate,
            hints: options.hints,
            converts: options.converts,
            mirrored: options.mirrored,
            removed: options.removed,
            conversions: options.conversions,
            item,
            ty,
            home,
            tag,
            variants,
            expanded_once,
        };
        let field_types = once::name_field_types(&mut model);
        model.expanded_once.extend(field_types);
        Ok(model)
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }

    /// The field in which the record ends, if that is `str` or a slice.
    pub fn tail(&self) -> Option<&Field> {
        self.fields().find(|field| field.tail.is_some())
    }

    /// Whether it is always `Copy`, and so holds no pointer and needs no view.
    pub fn is_copy(&self) -> bool {
        self.derives.has("Copy") && self.item.generics.type_params().next().is_none()
    }

    /// A pattern for `variant` that binds its fields to `{prefix}0`, `{prefix}1` and so on, and those names.
    pub fn pattern(&self, variant: &Variant, prefix: &str) -> (TokenStream, Vec<Ident>) {
        let names: Vec<Ident> =
            (0..variant.fields.len()).map(|index| format_ident!("__{prefix}{index}")).collect();
        let (name, path, members) =
            (&self.item.ident, &variant.path, variant.fields.iter().map(|field| &field.member));
        (quote!(#name #path { #(#members: #names),* }), names)
    }
}

impl Field {
    pub fn is_text_tail(&self) -> bool {
        self.tail.is_some() && matches!(field_types::bare(&self.spelling), Type::Path(_))
    }

    pub fn name(&self) -> String {
        match &self.member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        }
    }
}

fn variants_of(item: &DeriveInput, ty: &TokenStream) -> Result<Vec<Variant>> {
    match &item.data {
        Data::Struct(data) => Ok(vec![variant(&item.ident, &[], None, &data.fields, ty)?]),
        Data::Enum(data) if data.variants.is_empty() => {
            Err(Error::new_spanned(&item.ident, "a zoned enum needs a variant"))
        }
        Data::Enum(data) => {
            let (mut base, mut step) = (quote!(0), 0);
            let mut variants = Vec::new();
            for source in &data.variants {
                refuse_cfg(&source.attrs)?;
                if let Some((_, explicit)) = &source.discriminant {
                    (base, step) = (without_self(explicit, &item.ident), 0);
                }
                let offset = proc_macro2::Literal::usize_unsuffixed(step);
                variants.push(variant(
                    &source.ident,
                    &source.attrs,
                    Some(quote!((#base) + #offset)),
                    &source.fields,
                    ty,
                )?);
                step += 1;
            }
            Ok(variants)
        }
        Data::Union(data) => {
            Err(Error::new_spanned(data.union_token, "a union cannot be validated: write an enum"))
        }
    }
}

fn variant(
    name: &Ident,
    attributes: &[Attribute],
    discriminant: Option<TokenStream>,
    source: &Fields,
    this: &TokenStream,
) -> Result<Variant> {
    let mut fields = Vec::new();
    for (field, member) in source.iter().zip(source.members()) {
        refuse_cfg(&field.attrs)?;
        field_types::check(&field.ty)?;
        let ty: Type = syn::parse2(without_self(&field.ty, this))?;
        let tail = field_types::tail_element(&ty);
        if tail.is_some() && (discriminant.is_some() || fields.len() + 1 != source.len()) {
            let message =
                "only the last field of a struct can be a tail: write `zonal::String` or `zonal::Vec`";
            return Err(Error::new_spanned(&field.ty, message));
        }
        let visibility = if discriminant.is_some() { parse_quote!(pub) } else { field.vis.clone() };
        let (history, serde) = (History::of(&field.attrs, Position::Field)?, serde_options(&field.attrs)?);
        fields.push(Field {
            member,
            visibility,
            is_plain: field_types::is_plain(&ty),
            spelling: ty.clone(),
            ty,
            tail,
            history,
            serde,
        });
    }
    Ok(Variant {
        name: name.clone(),
        path: if discriminant.is_some() { quote!(::#name) } else { quote!() },
        discriminant: discriminant.unwrap_or_default(),
        is_tuple: matches!(source, Fields::Unnamed(_)),
        is_unit: matches!(source, Fields::Unit),
        fields,
        history: History::of(attributes, Position::Variant)?,
        serde: serde_options(attributes)?,
    })
}

fn refuse_cfg(attributes: &[syn::Attribute]) -> Result<()> {
    let conditional = attributes.iter().find(|attribute| {
        is_named(attribute.path(), "cfg")
            || (is_named(attribute.path(), "cfg_attr")
                && mentions(attribute, &|ident| ident.unraw() == "cfg"))
    });
    let message = "`cfg` would change the stored layout from build to build: make the field an option, or put `cfg` on the whole type";
    conditional.map_or(Ok(()), |attribute| Err(Error::new_spanned(attribute, message)))
}
