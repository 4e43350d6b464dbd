//! `#[derive(Deserialize)]` for a type with pointers, whose values cannot exist outside a zone.
//!
//! serde's derive gets a twin of the type, with the same attributes, whose fields are built in the zone as they
//! are read. The twin is then placed field by field.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, ExprLit, ExprPath, GenericParam, Lit, Meta, Result, Token, parse_quote};

use super::place::New;
use super::usual_default;
use crate::generics::{Bounds, Home};
use crate::model::{Field, Model, Variant};
use crate::tokens::mentions;

pub fn is_serde(attribute: &Attribute) -> bool {
    attribute.path().is_ident("serde") || is_conditional(attribute)
}

/// Inside a type, `cfg_attr` reaches this macro unevaluated. The twin gets it as it is.
fn is_conditional(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg_attr") && mentions(attribute, &|ident| ident == "serde")
}

/// All that stands in `#[serde(..)]` attributes.
fn options(attributes: &[Attribute]) -> Result<Vec<Meta>> {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident("serde"));
    let lists = lists.map(|list| list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
    Ok(lists.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn is_any(option: &Meta, names: &[&str]) -> bool {
    names.iter().any(|name| option.path().is_ident(name))
}

/// Whether the type derives `Deserialize`, and serde cannot do that for the type itself.
pub fn needs_twin(model: &Model) -> Result<bool> {
    if !model.derives.has("Deserialize") || model.is_copy() || model.fields().all(|field| field.is_plain) {
        return Ok(false);
    }
    match options(&model.item.attrs)?.iter().find(|option| is_any(option, &["default", "from", "try_from"])) {
        Some(option) if matches!(model.home, Home::One(_)) => Err(Error::new_spanned(
            option,
            "this needs a value outside any zone: put `#[serde(default)]` on each field, or implement `zonal::serde::DeserializeIn`",
        )),
        by_value => Ok(by_value.is_none()),
    }
}

/// serde would ask the discipline to be serializable too.
pub fn serialize_bound(model: &Model) -> Result<Option<Attribute>> {
    let is_given = options(&model.item.attrs)?.iter().any(|option| is_any(option, &["bound"]));
    let names = model.data_parameters();
    let bound = quote!(#(#names: ::zonal::__generated::serde::Serialize),*).to_string();
    let is_needed = model.derives.has("Serialize") && model.has_discipline_parameter() && !is_given;
    Ok(is_needed.then(|| parse_quote!(#[serde(bound(serialize = #bound))])))
}

fn deserialize_in(model: &Model, bounds: &Bounds, body: TokenStream) -> TokenStream {
    let (ty, home) = (&model.ty, &model.home);
    let header = bounds.implement(quote!(), quote!(__serde::DeserializeIn<#home> for #ty));
    quote! {
        #header {
            #[inline]
            fn deserialize_in<'__de, '__z, __F: __serde::Deserializer<'__de>, __T: __serde::Target<'__z, Self, #home>>(
                __from: __F,
                __to: __T,
            ) -> __Result<__T::Output, __F::Error> {
                #body
            }
        }
    }
}

pub fn impls(model: &Model) -> Result<TokenStream> {
    let Some(derive) = model.derives.path_of("Deserialize") else { return Ok(quote!()) };
    let imports = quote!(
        use ::zonal::__generated::serde as __serde;
    );
    if !needs_twin(model)? {
        let bounds = model.bounds().require([quote!(for<'__a> Self: __serde::DeserializeOwned)]);
        let implementation = deserialize_in(model, &bounds, quote!(__serde::plain(__from, __to)));
        return Ok(quote!(::zonal::__with_serde!(if_enabled #imports #implementation);));
    }
    let twin = Twin::of(model);
    let (definition, body) = (twin.definition(derive)?, twin.placing());
    let implementation = deserialize_in(model, &twin.bounds, body);
    let on_heap = model.has_discipline_parameter().then(|| {
        let bounds = model.declared().require([quote!(Self: __serde::DeserializeIn<::zonal::Heap>)]);
        let ty = &model.ty;
        let header = bounds.implement(quote!('__de,), quote!(__serde::Deserialize<'__de> for #ty));
        quote!(#header {
            fn deserialize<__F: __serde::Deserializer<'__de>>(__from: __F) -> __Result<Self, __F::Error> {
                __serde::on_heap(__from)
            }
        })
    });
    Ok(quote!(::zonal::__with_serde!(required #imports #definition #implementation #on_heap);))
}

struct Twin<'a> {
    model: &'a Model,
    bounds: Bounds,
    /// The twin's type, as a path that also serves in an expression.
    ty: TokenStream,
}

impl Twin<'_> {
    fn of(model: &Model) -> Twin<'_> {
        let home = &model.home;
        let readable = |ty: &dyn ToTokens| quote!(#ty: __serde::DeserializeIn<#home>);
        let mut bounds = model.bounds().require(model.held_parameters().map(|name| readable(name)));
        if let Home::Any = home {
            let is_read = |field: &&Field| !field.is_plain && field.tail.is_none() && is_read_as_usual(field);
            bounds = bounds.require(model.fields().filter(is_read).map(|field| readable(&field.ty)));
        }
        let element = model.tail().and_then(|field| field.tail.as_ref());
        bounds = bounds.require(element.map(|element| quote!(#element: __serde::DeserializeOwned)));
        let names = model.item.generics.params.iter().map(|parameter| match parameter {
            GenericParam::Type(parameter) => parameter.ident.to_token_stream(),
            GenericParam::Const(parameter) => parameter.ident.to_token_stream(),
            GenericParam::Lifetime(parameter) => parameter.lifetime.to_token_stream(),
        });
        let discipline = matches!(home, Home::Any).then(|| quote!(__Home));
        Twin { model, bounds, ty: quote!(__Twin::<#(#names,)* #discipline>) }
    }

    fn definition(&self, derive: &syn::Path) -> Result<TokenStream> {
        let (model, mut helpers) = (self.model, Vec::new());
        let name = model.item.ident.unraw().to_string();
        let mut container = options(&model.item.attrs)?;
        container.retain(|option| !is_any(option, &["bound", "into"]));
        let (is_renamed, is_described) = (
            container.iter().any(|option| is_any(option, &["rename"])),
            container.iter().any(|option| is_any(option, &["expecting"])),
        );
        let is_untagged = container.iter().any(|option| is_any(option, &["untagged"]));
        let expecting = match (&model.tag, is_untagged) {
            (None, _) => format!("struct {name}"),
            (_, false) => format!("enum {name}"),
            (_, true) => format!("data did not match any variant of untagged enum {name}"),
        };
        container.extend((!is_renamed).then(|| parse_quote!(rename = #name)));
        container.extend((!is_described).then(|| parse_quote!(expecting = #expecting)));
        let bodies = model.variants.iter().map(|variant| self.fields(variant, &mut helpers));
        let bodies: Vec<TokenStream> = bodies.collect::<Result<_>>()?;
        let (parameters, clause) = self.bounds.split();
        let item = match &model.variants[0] {
            _ if model.tag.is_some() => {
                let attributes = model.variants.iter().map(|variant| &variant.serde);
                let names = model.variants.iter().map(|variant| &variant.name);
                quote!(enum __Twin #parameters #clause { #(#(#attributes)* #names #bodies),* })
            }
            record if record.is_tuple => quote!(struct __Twin #parameters #(#bodies)* #clause;),
            _ => quote!(struct __Twin #parameters #clause #(#bodies)*),
        };
        let header = self.bounds.implement(quote!(), self.ty.clone());
        Ok(quote!(#[derive(#derive)] #[serde(bound = "", #(#container),*)] #item #header { #(#helpers)* }))
    }

    fn fields(&self, variant: &Variant, helpers: &mut Vec<TokenStream>) -> Result<TokenStream> {
        let field = |field: &Field| {
            let (member, ty, home, mut options) =
                (&field.member, &field.ty, &self.model.home, options(&field.serde)?);
            let ty = match &field.tail {
                Some(_) if mentions(ty, &|ident| ident == "str") => {
                    quote!(__serde::Text<#home>)
                }
                Some(element) => quote!(__serde::Tail<#element, #home>),
                None if field.is_plain => quote!(#ty),
                None => {
                    self.redirect(field, &mut options, helpers)?;
                    quote!(__serde::Loose<#ty, #home>)
                }
            };
            let label = (!variant.is_tuple).then(|| quote!(#member:));
            let conditional = field.serde.iter().filter(|attribute| is_conditional(attribute));
            Ok(quote!(#[serde(#(#options),*)] #(#conditional)* #label #ty))
        };
        let fields: Vec<TokenStream> = variant.fields.iter().map(field).collect::<Result<_>>()?;
        Ok(match (variant.is_unit, variant.is_tuple) {
            (true, _) => quote!(),
            (_, true) => quote!((#(#fields),*)),
            _ => quote!({ #(#fields),* }),
        })
    }

    /// The functions that a field's options name may return any place, so each is called through one of the twin's.
    fn redirect(&self, field: &Field, options: &mut Vec<Meta>, helpers: &mut Vec<TokenStream>) -> Result<()> {
        let (ty, home, twin) = (&field.ty, &self.model.home, &self.ty);
        let loose = quote!(__serde::Loose<#ty, #home>);
        let is_skipped = options.iter().any(|option| is_any(option, &["skip", "skip_deserializing"]));
        if is_skipped && !options.iter().any(|option| is_any(option, &["default"])) {
            options.push(parse_quote!(default));
        }
        for option in
            options.iter_mut().filter(|option| is_any(option, &["default", "with", "deserialize_with"]))
        {
            let name = format_ident!("__helper{}", helpers.len());
            let (path, function) = (quote!(#twin::#name).to_string(), function_of(option)?);
            if is_any(option, &["default"]) {
                let place = function.map_or_else(|| usual_default(ty, home), |function| quote!(#function()));
                helpers.push(quote!(fn #name() -> #loose { __serde::Loose::new(#place) }));
                *option = parse_quote!(default = #path);
                continue;
            }
            let suffix = is_any(option, &["with"]).then(|| quote!(::deserialize));
            helpers.push(quote! {
                fn #name<'__de, __F: __serde::Deserializer<'__de>>(__from: __F) -> __Result<#loose, __F::Error> {
                    #function #suffix(__from).map(__serde::Loose::new)
                }
            });
            *option = parse_quote!(deserialize_with = #path);
        }
        Ok(())
    }

    fn placing(&self) -> TokenStream {
        let (model, ty, home) = (self.model, &self.ty, &self.model.home);
        let arms = model.variants.iter().map(|variant| {
            let (names, path) = (model.pattern(variant, "field").1, &variant.path);
            let members: Vec<_> = variant.fields.iter().map(|field| &field.member).collect();
            let places = variant.fields.iter().zip(&names).map(|(field, name)| match field.tail {
                Some(_) => quote!(#name.checked::<__F::Error>()?),
                None if field.is_plain => quote!(#name),
                None => quote!(__serde::Receipt::claim(&__receipt, #name)),
            });
            let new = New::name(model);
            let place = quote!(#new #path { #(#members: #places),* });
            let put = match &model.validate {
                None => quote!(__serde::Target::put(__to, #place)),
                Some(check) => {
                    let put = if model.tail().is_some() { quote!(put_valid_tailed) } else { quote!(put_valid) };
                    quote!(__serde::#put::<Self, #home, _, _>(__to, #place, |__value| ::zonal::__generated::verdict(#check, __value)))
                }
            };
            quote!(__Twin #path { #(#members: #names),* } => #put,)
        });
        quote! {
            let (__twin, __receipt) = __serde::twin::<#ty, #home, __F>(__from, __serde::Target::scope(&__to));
            match __twin? { #(#arms)* }
        }
    }
}

fn is_read_as_usual(field: &Field) -> bool {
    let unusual = ["skip", "skip_deserializing", "with", "deserialize_with"];
    !options(&field.serde).unwrap_or_default().iter().any(|option| is_any(option, &unusual))
}

/// The path in `option = "path"`.
fn function_of(option: &Meta) -> Result<Option<ExprPath>> {
    match option {
        Meta::NameValue(pair) => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) => path.parse().map(Some),
            other => Err(Error::new_spanned(other, "write the function's path in quotes")),
        },
        _ => Ok(None),
    }
}
