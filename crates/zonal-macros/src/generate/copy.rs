//! `CopyFrom`, which makes `&value` a place, and the value itself as a place.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Visibility;

use super::layout::rely_on_layout;
use super::{start_fields, tried, write_tag};
use crate::generics::Home;
use crate::model::Model;

/// Whether some values that its fields could hold are not values of the type: it has a hook, or a field that those
/// who can name the type cannot set.
fn keeps_invariant(model: &Model) -> bool {
    let is_hidden = |visibility: &Visibility| {
        !matches!(visibility, Visibility::Public(_))
            && visibility.to_token_stream().to_string() != model.item.vis.to_token_stream().to_string()
    };
    model.validate.is_some() || model.fields().any(|field| is_hidden(&field.visibility))
}

pub fn impls(model: &Model) -> TokenStream {
    let (ty, home) = (&model.ty, &model.home);
    let (bounds, source) = model.with_source();
    let copies = |ty: TokenStream| {
        let from = source.of(&ty);
        quote!(__raw::CopyFrom<'__z, #from, #home>)
    };
    let copied: Vec<TokenStream> = match home {
        Home::One(_) => model.data_parameters().map(|name| quote!(#name)).collect(),
        Home::Any => model
            .fields()
            .filter(|field| !field.is_plain)
            .map(|field| &field.ty)
            .map(|ty| quote!(#ty))
            .collect(),
    };
    // A zoned type is known to copy from itself, and saying so twice would be ambiguous.
    let changing: Vec<TokenStream> = copied.into_iter().filter(|ty| source.differs(ty)).collect();
    let predicates = changing.iter().map(|ty| {
        let copies = copies(ty.clone());
        quote!(#ty: #copies)
    });
    let bounds = model.under_home(bounds).require(predicates);
    let from = source.of(ty);
    let converts = |ty: &TokenStream| {
        let copies = copies(ty.clone());
        quote!(<#ty as #copies>::CONVERTS)
    };
    let any_converts = changing.iter().map(converts);
    let refusal = keeps_invariant(model).then(|| {
        let guarded = changing.iter().filter(|ty| model.converts.as_ref().is_none_or(|free| *free != ty.to_string()));
        let message = format!(
            "this copy would convert the content of `{}` to another type, and could break its invariant: convert the content first, and make a new one from that",
            model.item.ident
        );
        let guarded = guarded.map(converts);
        quote!(const { ::core::assert!(!(false #(| #guarded)*), #message) };)
    });

    let arms = model.variants.iter().enumerate().map(|(index, variant)| {
        let ((pattern, names), tag) = (model.pattern(variant, "field"), write_tag(model, index));
        let steps = variant.fields.iter().zip(names).map(|(field, name)| {
            let (ty, from) = (&field.ty, source.of(&field.ty));
            match field.tail {
                Some(_) => quote!(__raw::Fields::write_tail::<#ty, #home>(&mut __fields, #name);),
                None => {
                    tried(quote!(__raw::Fields::copy::<#ty, #from, #home>(&mut __fields, __copier, #name)))
                }
            }
        });
        quote!(#pattern => { #tag #(#steps)* })
    });
    let bitwise = model.fields().map(|field| {
        let (ty, copies) = (&field.ty, copies(field.ty.to_token_stream()));
        quote!(<#ty as #copies>::BITWISE)
    });
    let tail_len = model.tail().map(|_| {
        quote!(#[inline] fn source_tail_len(__source: &#from) -> ::core::primitive::usize { __raw::Extent::tail_len(__source) })
    });
    let start = start_fields(model, quote!(__to));
    let header = bounds.implement(quote!('__z,), quote!(__raw::CopyFrom<'__z, #from, #home> for #ty));
    let rely = rely_on_layout(model);
    let by_value = model.tail().is_none().then(|| {
        let header = bounds.implement(quote!('__z,), quote!(::zonal::Place<'__z, #ty, #home> for #from));
        let place =
            if model.is_copy() { quote!(#rely __slot.write(self)) } else { quote!(__slot.put(&self)) };
        quote! {
            #header {
                #[inline]
                fn place<'__s>(self, __slot: ::zonal::Slot<'__s, '__z, #ty, #home>) -> ::zonal::Placed<'__s> {
                    #place
                }
            }
        }
    });
    quote! {
        unsafe #header {
            const BITWISE: ::core::primitive::bool = { #rely true #(&& #bitwise)* };
            const CONVERTS: ::core::primitive::bool = false #(| #any_converts)*;
            #tail_len

            #[inline]
            unsafe fn copy_from(
                __source: &#from,
                __to: __raw::Spot,
                __copier: &mut __raw::Copier<'_, '__z, #home>,
            ) -> __Result<(), ::zonal::PlaceError> {
                #refusal
                #start
                unsafe { match __source { #(#arms)* } }
                __Result::Ok(())
            }
        }

        #by_value
    }
}
