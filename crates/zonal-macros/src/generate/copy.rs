//! `CopyFrom`, which makes `&value` a place, and the value itself as a place.

use proc_macro2::TokenStream;
use quote::quote;

use super::{start_fields, write_tag};
use crate::generics::Home;
use crate::model::Model;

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
    let predicates = copied.into_iter().filter(|ty| source.differs(ty)).map(|ty| {
        let copies = copies(ty.clone());
        quote!(#ty: #copies)
    });
    let bounds = model.under_home(bounds).require(predicates);
    let from = source.of(ty);

    let arms = model.variants.iter().enumerate().map(|(index, variant)| {
        let ((pattern, names), tag) = (model.pattern(variant, "field"), write_tag(model, index));
        let steps = variant.fields.iter().zip(names).map(|(field, name)| {
            let (ty, from) = (&field.ty, source.of(&field.ty));
            match field.tail {
                Some(_) => quote!(__raw::Fields::write_tail::<#ty, #home>(&mut __fields, #name);),
                None => quote!(__raw::Fields::copy::<#ty, #from, #home>(&mut __fields, __copier, #name)?;),
            }
        });
        quote!(#pattern => { #tag #(#steps)* })
    });
    let bitwise = model.fields().map(|field| {
        let (ty, copies) = (&field.ty, copies(quote::ToTokens::to_token_stream(&field.ty)));
        quote!(<#ty as #copies>::BITWISE)
    });
    let tail_len = model.tail().map(|_| {
        quote!(#[inline] fn source_tail_len(__source: &#from) -> ::core::primitive::usize { __raw::Extent::tail_len(__source) })
    });
    let start = start_fields(model, quote!(__to));
    let header = bounds.implement(quote!('__z,), quote!(__raw::CopyFrom<'__z, #from, #home> for #ty));
    let by_value = model.tail().is_none().then(|| {
        let header = bounds.implement(quote!('__z,), quote!(::zonal::Place<'__z, #ty, #home> for #from));
        let place = if model.is_copy() { quote!(__slot.write(self)) } else { quote!(__slot.put(&self)) };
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
            const BITWISE: ::core::primitive::bool = true #(& #bitwise)*;
            #tail_len

            #[inline]
            unsafe fn copy_from(
                __source: &#from,
                __to: __raw::Spot,
                __copier: &mut __raw::Copier<'_, '__z, #home>,
            ) -> __Result<(), ::zonal::PlaceError> {
                #start
                unsafe { match __source { #(#arms)* } }
                __Result::Ok(())
            }
        }

        #by_value
    }
}
