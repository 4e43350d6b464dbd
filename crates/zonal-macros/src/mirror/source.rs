//! The user's type, as the derive sees it. A struct is a type with one variant.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Ident, Member, Result, Type};

use super::options::{self, FieldOptions, TypeOptions};
use crate::attributes::{ends_in, is_named};
use crate::field_types::{bare, is_plain};
use crate::tokens::{mentions, without_self};

pub struct Source<'a> {
    pub item: &'a DeriveInput,
    pub options: TypeOptions,
    /// The type with its parameters, as `Self` would spell it.
    pub ty: TokenStream,
    /// The name of its mirror.
    pub zoned: Ident,
    pub variants: Vec<Variant<'a>>,
}

pub struct Variant<'a> {
    /// Absent for a struct.
    pub declared: Option<&'a syn::Variant>,
    pub shape: &'a Fields,
    /// What follows the type's name in a pattern: nothing for a struct, `::Name` for a variant.
    pub path: TokenStream,
    pub passed_on: Vec<TokenStream>,
    pub stored: Vec<Field<'a>>,
    pub skipped: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub declared: &'a syn::Field,
    pub member: Member,
    /// Its name in the mirror. The fields of a tuple move up past a skipped one.
    pub zoned_member: Member,
    /// Its place among the stored fields of all the variants.
    pub number: usize,
    /// The variable that a pattern binds it to.
    pub binding: Ident,
    pub ty: Type,
    /// The way that `as_str` or `with` gives it.
    pub adapter: Option<TokenStream>,
    /// The [gate](super::gate) that its type in the mirror is reached through.
    pub gate: Option<Ident>,
    /// Its steps in the path of an error.
    pub step: String,
    pub options: FieldOptions,
}

impl<'a> Source<'a> {
    pub fn new(item: &'a DeriveInput, options: TypeOptions) -> Result<Source<'a>> {
        let (name, arguments) = (&item.ident, item.generics.split_for_impl().1);
        let ty = quote!(#name #arguments);
        let mut reprs = item.attrs.iter().filter(|attribute| is_named(attribute.path(), "repr"));
        if let Some(packed) = reprs.find(|repr| mentions(repr, &|ident| ident == "packed")) {
            let message = "the fields of a packed struct cannot be borrowed: write `#[mirror(with = Adapter)]` on the type";
            return Err(Error::new_spanned(packed, message));
        }
        let mut variants = match &item.data {
            Data::Struct(data) => vec![Variant::new(None, &data.fields, &ty)?],
            Data::Enum(data) => data
                .variants
                .iter()
                .map(|variant| Variant::new(Some(variant), &variant.fields, &ty))
                .collect::<Result<_>>()?,
            Data::Union(data) => {
                let message = "a union does not know which field it holds: write `#[mirror(with = Adapter)]` on the type";
                return Err(Error::new_spanned(data.union_token, message));
            }
        };
        for (number, field) in variants.iter_mut().flat_map(|variant| &mut variant.stored).enumerate() {
            field.number = number;
        }
        Ok(Source { item, options, ty, zoned: format_ident!("Zoned{}", item.ident), variants })
    }

    pub fn stored(&self) -> impl Iterator<Item = &Field<'a>> {
        self.variants.iter().flat_map(|variant| &variant.stored)
    }

    pub fn is_enum(&self) -> bool {
        matches!(self.item.data, Data::Enum(_))
    }

    /// Whether `tokens` name the type itself.
    pub fn is_in(&self, tokens: &impl ToTokens) -> bool {
        mentions(tokens, &|ident| *ident == self.item.ident)
    }

    /// Whether `#[mirror(derive(..))]` names one of these traits.
    pub fn derives(&self, names: &[&str]) -> bool {
        self.options.derives.iter().any(|path| ends_in(path, names))
    }
}

impl<'a> Variant<'a> {
    fn new(declared: Option<&'a syn::Variant>, shape: &'a Fields, this: &TokenStream) -> Result<Variant<'a>> {
        let name = declared.map(|variant| &variant.ident);
        let (mut stored, mut skipped) = (Vec::new(), Vec::new());
        for (index, (field, member)) in shape.iter().zip(shape.members()).enumerate() {
            let (options, ty) =
                (FieldOptions::of(&field.attrs)?, syn::parse2(without_self(&field.ty, this))?);
            // As in the paths of reflection, the one field of a wrapper is no step.
            let own_step = match &field.ident {
                Some(name) => Some(name.unraw().to_string()),
                None => (shape.len() > 1).then(|| stored.len().to_string()),
            };
            let field = Field {
                declared: field,
                zoned_member: if field.ident.is_some() { member.clone() } else { stored.len().into() },
                member,
                binding: format_ident!(
                    "__field{index}",
                    span = field.ty.span().resolved_at(proc_macro2::Span::call_site())
                ),
                adapter: options.way.as_ref().map(|way| way.of(&ty, field.ty.span())),
                gate: None,
                number: 0,
                step: name
                    .map(|name| name.unraw().to_string())
                    .into_iter()
                    .chain(own_step)
                    .collect::<Vec<_>>()
                    .join("/"),
                ty,
                options,
            };
            if field.options.is_skipped { skipped.push(field) } else { stored.push(field) }
        }
        let passed_on = options::of_variant(declared.map_or(&[], |variant| &variant.attrs))?;
        Ok(Variant {
            declared,
            shape,
            path: name.map(|name| quote!(::#name)).unwrap_or_default(),
            passed_on,
            stored,
            skipped,
        })
    }

    /// A pattern for the variant of the user's type, which binds the stored fields.
    pub fn pattern(&self) -> TokenStream {
        let (members, bindings) =
            (self.stored.iter().map(|field| &field.member), self.stored.iter().map(|field| &field.binding));
        let path = &self.path;
        quote!(Self #path { #(#members: #bindings,)* .. })
    }

    /// The same for the variant of the mirror `zoned`.
    pub fn zoned_pattern(&self, zoned: &Ident) -> TokenStream {
        let (members, bindings) = (
            self.stored.iter().map(|field| &field.zoned_member),
            self.stored.iter().map(|field| &field.binding),
        );
        let path = &self.path;
        quote!(#zoned #path { #(#members: #bindings),* })
    }

    /// The same for a second value that is compared with the first, and the variables that it binds.
    pub fn other_pattern(&self, zoned: &Ident) -> (TokenStream, Vec<Ident>) {
        let (path, members) = (&self.path, self.stored.iter().map(|field| &field.zoned_member));
        let others: Vec<_> = (0..self.stored.len()).map(|index| format_ident!("__other{index}")).collect();
        (quote!(#zoned #path { #(#members: #others),* }), others)
    }
}

impl Field<'_> {
    /// Whether it is spelled as a number or an array of them, and so is its own mirror.
    pub fn is_plain(&self) -> bool {
        self.adapter.is_none() && is_plain(&self.ty)
    }

    /// The type that converts it.
    pub fn way(&self) -> TokenStream {
        match &self.adapter {
            Some(way) => way.clone(),
            None => quote_spanned!(self.ty.span()=> ::zonal::mirror::__derived::Itself),
        }
    }

    /// Its own type, through the gate if it has one.
    pub fn gated_type(&self) -> TokenStream {
        let ty = &self.ty;
        match &self.gate {
            Some(gate) => quote_spanned!(ty.span()=> <#gate as ::zonal::mirror::__derived::Then<#ty>>::Type),
            None => ty.to_token_stream(),
        }
    }

    /// Its type in the mirror, which has no lifetimes.
    pub fn zoned_type(&self) -> TokenStream {
        let (ty, way) = (without_lifetimes(&self.gated_type()), self.way());
        // Errors point at the field, and lints do not blame the user for how long this type is.
        let span = self.ty.span().resolved_at(proc_macro2::Span::call_site());
        match bare(&self.ty) {
            _ if self.adapter.is_some() => {
                quote_spanned!(span=> <#way as ::zonal::mirror::__derived::Via<#ty>>::Zoned)
            }
            // Spelled out, these are fields of the view too, so that `z.size += 1` works.
            plain if is_plain(plain) => ty,
            Type::Path(path) if path.path.is_ident("usize") => quote!(u64),
            Type::Path(path) if path.path.is_ident("isize") => quote!(i64),
            Type::Path(path) if ends_in(&path.path, &["PhantomData"]) => {
                quote!(<::core::marker::PhantomData<()> as ::zonal::Mirror>::Zoned)
            }
            _ => quote_spanned!(span=> <#ty as ::zonal::Mirror>::Zoned),
        }
    }
}

/// `tokens` with `'static` for each lifetime.
pub fn without_lifetimes(tokens: &impl ToTokens) -> TokenStream {
    let mut is_lifetime = false;
    let one = |token: TokenTree| {
        let follows_quote = core::mem::replace(
            &mut is_lifetime,
            matches!(&token, TokenTree::Punct(sign) if sign.as_char() == '\''),
        );
        match token {
            TokenTree::Ident(name) if follows_quote => Ident::new("static", name.span()).into(),
            TokenTree::Group(group) => {
                let mut new = Group::new(group.delimiter(), without_lifetimes(&group.stream()));
                new.set_span(group.span());
                new.into()
            }
            other => other,
        }
    };
    tokens.to_token_stream().into_iter().map(one).collect::<TokenStream>()
}
