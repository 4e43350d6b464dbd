//! Makes serde's derives and attributes work below `#[zoned]`.
//!
//! `Serialize` is serde's own. So is `Deserialize` for a type without pointers. A type with pointers cannot exist outside
//! a zone, and is read through its [`twin`].

mod functions;
mod twin;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, Result, parse_quote};

use crate::attributes::replace_derive;
use crate::generics::{Bounds, Home};
use crate::model::Model;
use crate::serde_options::{SerdeOption, has_any, serde_options};

/// Adapts `item` to the serde derives that it has, and returns the items that go with them.
pub fn adapt(model: &Model, item: &mut DeriveInput) -> Result<TokenStream> {
    let (options, mut items) = (serde_options(&item.attrs)?, TokenStream::new());
    if model.derives.has("Serialize") {
        items.extend(functions::redirect_emptiness_tests(model, item));
        if model.has_discipline_parameter() && !has_any(&options, &["bound"]) {
            // serde would ask the discipline to be serializable too.
            let names = model.data_parameters();
            let bound = quote!(#(#names: ::zonal::__generated::serde::Serialize),*).to_string();
            item.attrs.push(parse_quote!(#[serde(bound(serialize = #bound))]));
        }
    }
    let Some(derive) = model.derives.path_of("Deserialize") else { return Ok(items) };
    let imports = quote!(
        use ::zonal::__generated::serde as __serde;
    );
    if needs_twin(model, &options)? {
        let stand_in = parse_quote!(::zonal::__generated::SerdeAttributes);
        replace_derive(&mut item.attrs, "Deserialize", Some(&stand_in))?;
        let (twin, on_heap) = (twin::items(model, &options, derive)?, on_heap(model));
        items.extend(quote!(::zonal::__with_serde!(required #imports #twin #on_heap);));
    } else {
        let bounds = model.bounds().require([quote!(for<'__a> Self: __serde::DeserializeOwned)]);
        let (header, method) = deserialize_in(model, &bounds);
        let by_value = quote!(#header { #method { __serde::plain(__from, __to) } });
        items.extend(quote!(::zonal::__with_serde!(if_enabled #imports #by_value);));
    }
    Ok(items)
}

/// Whether serde cannot derive `Deserialize` for the type itself.
fn needs_twin(model: &Model, options: &[SerdeOption]) -> Result<bool> {
    if model.is_copy() || model.fields().all(|field| field.is_plain) {
        return Ok(false);
    }
    // A derived default is that of each field, which the twin can make.
    let needs_value = |option: &&SerdeOption| {
        option.is(&["from", "try_from"])
            || (option.is(&["default"])
                && !(model.derives.has("Default") && matches!(option.text(), Ok(None))))
    };
    match options.iter().find(needs_value) {
        Some(option) if matches!(model.home, Home::One(_)) => Err(Error::new_spanned(
            &option.meta,
            "this needs a value outside any zone: derive `Default`, put `#[serde(default)]` on each field, or implement `zonal::serde::DeserializeIn`",
        )),
        by_value => Ok(by_value.is_none()),
    }
}

/// The header of an impl of `DeserializeIn`, and the signature of its method.
fn deserialize_in(model: &Model, bounds: &Bounds) -> (TokenStream, TokenStream) {
    let (ty, home) = (&model.ty, &model.home);
    let method = quote! {
        #[inline]
        fn deserialize_in<'__de, '__z, __F: __serde::Deserializer<'__de>, __T: __serde::Target<'__z, Self, #home>>(
            __from: __F,
            __to: __T,
        ) -> __Result<__T::Output, __F::Error>
    };
    (bounds.implement(quote!(), quote!(__serde::DeserializeIn<#home> for #ty)), method)
}

/// A type that is generic over the discipline is an ordinary value on the heap.
fn on_heap(model: &Model) -> Option<TokenStream> {
    let (bounds, ty) =
        (model.declared().require([quote!(Self: __serde::DeserializeIn<::zonal::Heap>)]), &model.ty);
    let header = bounds.implement(quote!('__de,), quote!(__serde::Deserialize<'__de> for #ty));
    model.has_discipline_parameter().then_some(quote!(#header {
        fn deserialize<__F: __serde::Deserializer<'__de>>(__from: __F) -> __Result<Self, __F::Error> {
            __serde::on_heap(__from)
        }
    }))
}
