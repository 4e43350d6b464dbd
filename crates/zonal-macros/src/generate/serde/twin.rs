//! Reads a type with pointers through a *twin*: a type with the same name, fields and attributes, for which serde
//! derives `Deserialize`. Each of its fields is built in the zone as it is read, and the twin is then placed field by
//! field. So serde's own code reads the input, and gives the same errors as for std's types.
//!
//! ```text
//! struct Package { size: u64, #[serde(default = "unnamed")] name: zonal::String }
//!
//! struct Package { size: u64, #[serde(default = "Package::__call0")] name: Loose<zonal::String> }
//! impl Package { fn __call0() -> Loose<zonal::String> { Loose::new(unnamed()) } }
//! ```
//!
//! The twin is defined in a block, where its name hides the real type's. There the real type is `__Real`, and the twin
//! is also `__Twin`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{ExprPath, GenericParam, Ident, Path, Result, Token, Type, WherePredicate, parse_quote};

use super::deserialize_in;
use super::functions::{in_std_containers, is_of_container};
use crate::generate::place::New;
use crate::generate::usual_default;
use crate::generics::{Bounds, Home, name_of};
use crate::model::{Field, Model, Variant};
use crate::serde_options::{SerdeOption, any_holds, has_any};
use crate::tokens::{mentions, replaced, without_self};

const SKIPS: &[&str] = &["skip", "skip_deserializing"];
const READERS: &[&str] = &["with", "deserialize_with"];

struct Twin<'a> {
    model: &'a Model,
    /// The options on the type itself.
    options: &'a [SerdeOption],
    /// Its parameters' names.
    arguments: TokenStream,
    /// Its associated functions so far.
    calls: Vec<TokenStream>,
}

/// The twin, and the `DeserializeIn` that reads it.
pub fn items(model: &Model, options: &[SerdeOption], derive: &Path) -> Result<TokenStream> {
    let names = model.item.generics.params.iter().map(name_of);
    let discipline = matches!(model.home, Home::Any).then(|| quote!(__Home));
    let mut twin = Twin { model, options, arguments: quote!(#(#names,)* #discipline), calls: Vec::new() };
    let bounds = twin.bounds()?;
    let definition = twin.definition(&bounds)?;
    let Twin { arguments, calls, .. } = &twin;
    let calls_header = twin.real(&bounds.implement(quote!(), quote!(__Twin<#arguments>)));
    let ((header, method), body) = (deserialize_in(model, &bounds), twin.placing());
    let (header, method) = (twin.real(&header), twin.real(&method));
    let (name, ty, parameters) = (&model.item.ident, &model.ty, model.alias_parameters());
    let without_defaults = model.item.generics.params.iter().map(|parameter| match parameter {
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
        other => name_of(other).to_token_stream(),
    });
    let options = options.iter().filter(|option| !option.is(&["bound", "default", "into"]));
    Ok(quote! {
        type __Real<#(#parameters),*> = #ty;
        const _: () = {
            #[derive(#derive)]
            #[serde(bound = "")]
            #(#options)*
            #[allow(nonstandard_style, clippy::all, clippy::pedantic)]
            #definition
            type __Twin<#(#without_defaults,)* #discipline> = #name<#arguments>;
            #calls_header { #(#calls)* }
            #header { #method { #body } }
        };
    })
}

impl Twin<'_> {
    /// `tokens` for use within the block.
    fn real(&self, tokens: &impl ToTokens) -> TokenStream {
        let name = &self.model.item.ident;
        replaced(tokens, &|ident| {
            (ident == name).then(|| Ident::new("__Real", ident.span()).into_token_stream())
        })
    }

    fn has_default(&self, field: &Field) -> bool {
        has_any(self.options, &["default"])
            || has_any(&field.serde, &["default"])
            || has_any(&field.serde, SKIPS)
    }

    /// What serde would infer, with `DeserializeIn` for `Deserialize`, and the user's own bounds.
    fn bounds(&self) -> Result<Bounds> {
        let (model, home) = (self.model, &self.model.home);
        let is_usual = |options: &[SerdeOption]| !has_any(options, SKIPS) && !has_any(options, READERS);
        let variants = model.variants.iter().filter(|variant| is_usual(&variant.serde));
        let read: Vec<&Field> =
            variants.flat_map(|variant| &variant.fields).filter(|field| is_usual(&field.serde)).collect();
        let is_read =
            |name: &&Ident| read.iter().any(|field| mentions(&field.spelling, &|ident| ident == *name));
        let mut predicates: Vec<TokenStream> = model
            .held_parameters()
            .filter(is_read)
            .map(|name| quote!(#name: __serde::DeserializeIn<#home>))
            .collect();
        for Field { ty, tail, is_plain, .. } in &read {
            match (tail, home) {
                (Some(element), _) => predicates.push(quote!(#element: __serde::DeserializeOwned)),
                (None, Home::Any) if !is_plain => predicates.push(quote!(#ty: __serde::DeserializeIn<#home>)),
                _ => {}
            }
        }
        let names_default = |field: &Field| {
            field.serde.iter().any(|option| option.is(&["default"]) && matches!(option.text(), Ok(Some(_))))
        };
        let defaulted = model.fields().filter(|field| self.has_default(field) && !names_default(field));
        predicates.extend(defaulted.flat_map(|field| model.default_bounds(field)));

        // For a field of a parameter's type, a function has nothing to return but a value of that type.
        let is_parameter =
            |ty: &Type| model.data_parameters().any(|name| *name == ty.to_token_stream().to_string());
        let made = model.fields().filter(|field| has_any(&field.serde, READERS) || names_default(field));
        let made = made.map(|field| &field.ty).filter(|ty| is_parameter(ty));
        predicates.extend(made.map(|ty| quote!(#ty: for<'__a> ::zonal::Place<'__a, #ty, #home>)));

        let inner = model.variants.iter().flat_map(|variant| &variant.serde);
        let all = self.options.iter().chain(inner).chain(model.fields().flat_map(|field| &field.serde));
        for option in all.filter(|option| option.is(&["bound"])) {
            let Some(text) = option.text()? else { continue };
            let written = text.parse_with(Punctuated::<WherePredicate, Token![,]>::parse_terminated)?;
            // A type in a zone is not `Deserialize`, and `bound` often says `Serialize` for the other direction.
            let is_serdes = |ident: &Ident| {
                ["de", "Deserialize", "DeserializeOwned", "Serialize"].iter().any(|name| ident == name)
            };
            let kept = written.iter().filter(|predicate| !mentions(predicate, &is_serdes));
            predicates.extend(kept.map(|predicate| without_self(predicate, &model.ty)));
        }
        Ok(model.bounds().require(predicates))
    }

    fn definition(&mut self, bounds: &Bounds) -> Result<TokenStream> {
        let (model, (parameters, clause)) = (self.model, bounds.split());
        let (name, parameters, clause) = (&model.item.ident, self.real(&parameters), self.real(&clause));
        if model.tag.is_none() {
            let fields = self.fields(&model.variants[0])?;
            return Ok(match model.variants[0].is_tuple {
                true => quote!(struct #name #parameters #fields #clause;),
                false => quote!(struct #name #parameters #clause #fields),
            });
        }
        let mut variants = Vec::new();
        for variant in &model.variants {
            let options = self.redirected(&variant.serde, &variant.fields)?;
            let (name, fields) = (&variant.name, self.fields(variant)?);
            variants.push(quote!(#(#options)* #name #fields));
        }
        Ok(quote!(enum #name #parameters #clause { #(#variants),* }))
    }

    fn fields(&mut self, variant: &Variant) -> Result<TokenStream> {
        let mut fields = Vec::new();
        for field in &variant.fields {
            let mut options = field.serde.clone();
            if self.has_default(field) {
                // serde would ask for `Default` of the twin's field, or of the twin.
                let (of_type, skipped) = (any_holds(self.options, &["default"]), any_holds(&options, SKIPS));
                let own = any_holds(&options, &["default"]);
                let condition = quote!(all(any(#of_type, #skipped), not(#own)));
                options.push(SerdeOption { condition, meta: parse_quote!(default) });
            }
            let options = self.redirected(&options, core::slice::from_ref(field))?;
            let (member, ty) = (&field.member, self.type_of(field));
            let label = (!variant.is_tuple).then(|| quote!(#member:));
            fields.push(quote!(#(#options)* #label #ty));
        }
        Ok(match (variant.is_unit, variant.is_tuple) {
            (true, _) => quote!(),
            (_, true) => quote!((#(#fields),*)),
            _ => quote!({ #(#fields),* }),
        })
    }

    fn type_of(&self, field: &Field) -> TokenStream {
        let (ty, home) = (&field.ty, &self.model.home);
        self.real(&match &field.tail {
            Some(_) if field.is_text_tail() => quote!(__serde::Text<#home>),
            Some(element) => quote!(__serde::Tail<#element, #home>),
            None if field.is_plain => quote!(#ty),
            None => quote!(__serde::Loose<#ty, #home>),
        })
    }

    /// An expression that makes the twin's field from the variable `name`, which holds a place for it.
    fn made_from(&self, field: &Field, name: &Ident) -> TokenStream {
        if field.is_plain {
            return quote!(#name);
        }
        if field.tail.is_some() {
            return quote!(__serde::Waiting::new(#name));
        }
        let (on_std, loose) = (self.real(&in_std_containers(&field.ty)), self.loose(field, name));
        quote!({
            use __serde::AnyReturned as _;
            __serde::Returned::<#on_std, _>::of(&#name).prefer_std();
            #loose
        })
    }

    fn loose(&self, field: &Field, place: &impl ToTokens) -> TokenStream {
        let (ty, home) = (self.real(&field.ty), self.real(&self.model.home));
        match self.model.converts_places(field) {
            true => quote!(__serde::from_relocatable::<#ty, #home>(#place)),
            false => quote!(__serde::Loose::<#ty, #home>::new(#place)),
        }
    }

    /// The options of a field, or of a variant with these fields. A function that one of them names may return any
    /// place, so it is called through a function of the twin's.
    fn redirected(&mut self, options: &[SerdeOption], fields: &[Field]) -> Result<Vec<SerdeOption>> {
        let mut options: Vec<SerdeOption> =
            options.iter().filter(|option| !option.is(&["bound"])).cloned().collect();
        for option in options.iter_mut().filter(|option| option.is(&["default"]) || option.is(READERS)) {
            let (name, arguments) = (format_ident!("__call{}", self.calls.len()), &self.arguments);
            let path = quote!(__Twin::<#arguments>::#name).to_string();
            let function: Option<ExprPath> = option.text()?.map(|path| path.parse()).transpose()?;
            let call = if let ([field], true) = (fields, option.is(&["default"])) {
                option.meta = parse_quote!(default = #path);
                self.default_call(&name, field, function)
            } else {
                let suffix = option.is(&["with"]).then(|| quote!(::deserialize));
                option.meta = parse_quote!(deserialize_with = #path);
                self.reading_call(&name, fields, &quote!(#function #suffix))
            };
            let condition = &option.condition;
            self.calls.push(quote!(#[cfg(#condition)] #[allow(unused_imports)] #call));
        }
        Ok(options)
    }

    /// A path of the user's, for use in a function of the twin.
    fn path(&self, function: &impl ToTokens) -> TokenStream {
        let ty = &self.model.ty;
        self.real(&without_self(function, &quote!(<#ty>)))
    }

    fn default_call(&self, name: &Ident, field: &Field, function: Option<ExprPath>) -> TokenStream {
        let (ty, place) = (self.type_of(field), format_ident!("__place"));
        let body = match function.filter(|function| !is_of_container(function, &["new", "default"])) {
            Some(function) => {
                let (function, made) = (self.path(&function), self.made_from(field, &place));
                quote!(let #place = #function(); #made)
            }
            None if field.is_plain || field.tail.is_some() => quote!(::core::default::Default::default()),
            None => {
                self.loose(field, &self.real(&usual_default(&field.ty, &self.model.home_of_places(field))))
            }
        };
        quote!(fn #name() -> #ty { #body })
    }

    /// A variant's function returns a tuple, unless it has one field.
    fn reading_call(&self, name: &Ident, fields: &[Field], function: &TokenStream) -> TokenStream {
        let places: Vec<Ident> = (0..fields.len()).map(|index| format_ident!("__place{index}")).collect();
        let made = fields.iter().zip(&places).map(|(field, place)| self.made_from(field, place));
        let (types, function) = (fields.iter().map(|field| self.type_of(field)), self.path(function));
        quote! {
            fn #name<'__de, __F: __serde::Deserializer<'__de>>(__from: __F) -> __Result<(#(#types),*), __F::Error> {
                let (#(#places),*) = #function(__from)?;
                __Result::Ok((#(#made),*))
            }
        }
    }

    /// The body of `deserialize_in`.
    fn placing(&self) -> TokenStream {
        let (model, arguments, home) = (self.model, &self.arguments, self.real(&self.model.home));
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
                    let check = self.real(check);
                    let put = if model.tail().is_some() { quote!(put_valid_tailed) } else { quote!(put_valid) };
                    quote!(__serde::#put::<Self, #home, _, _>(__to, #place, |__value| ::zonal::__generated::verdict(#check, __value)))
                }
            };
            quote!(__Twin #path { #(#members: #names),* } => #put,)
        });
        quote! {
            let (__twin, __receipt) = __serde::twin::<__Twin<#arguments>, #home, __F>(__from, __serde::Target::scope(&__to));
            match __twin? { #(#arms)* }
        }
    }
}
