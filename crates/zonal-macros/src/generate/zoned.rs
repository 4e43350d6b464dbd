//! `Zoned`, with the walk and the schema, and `Root` and `Extent`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;

use super::{inlining, layout, offset_after, start_fields, tag_pointer, tried, view};
use crate::generics::Home;
use crate::model::{Model, Variant};

pub fn impls(model: &Model) -> syn::Result<TokenStream> {
    let (ty, home) = (&model.ty, &model.home);
    let header = model.bounds().implement(quote!(), quote!(::zonal::Zoned<#home> for #ty));
    let (constants, view, walk, describe) =
        (constants(model), view::items_of_zoned(model), walk(model), describe(model));
    let (hints, root, extent) = (hints(model)?, root(model), extent(model));
    let no_drop = layout::no_drop(model);
    let inline = inlining(model);
    Ok(quote! {
        unsafe #header {
            #constants
            #view

            #inline
            unsafe fn walk<__V: __raw::Visitor<#home>>(__at: *mut ::core::primitive::u8, __visitor: &mut __V) -> __Result<(), __V::Stop> {
                #walk
            }

            // The binder makes it legal to write this bound for a discipline that does not meet it.
            fn describe(__describer: &mut __schema::Describer) -> __schema::Shape where for<'__a> #home: ::zonal::Region {
                #hints
                #describe
            }
        }

        #root
        #extent
        #no_drop
    })
}

fn constants(model: &Model) -> TokenStream {
    let home = &model.home;
    let types: Vec<_> = model.fields().map(|field| &field.ty).collect();
    let is_checked = model.tag.is_some() || model.validate.is_some();
    let is_padded = match (&model.tag, model.tail()) {
        (None, None) => quote!((0 #(+ ::core::mem::size_of::<#types>())* != ::core::mem::size_of::<Self>())),
        _ => (!types.is_empty()).into_token_stream(),
    };
    let check = layout::check(model);
    quote! {
        const POINTERS: ::core::primitive::bool = { #check false #(|| <#types as ::zonal::Zoned<#home>>::POINTERS)* };
        const CHECKED: ::core::primitive::bool = #is_checked #(|| <#types as ::zonal::Zoned<#home>>::CHECKED)*;
        const PADDED: ::core::primitive::bool = #is_padded #(|| <#types as ::zonal::Zoned<#home>>::PADDED)*;
    }
}

fn walk(model: &Model) -> TokenStream {
    let home = &model.home;
    let walk_fields = |variant: &Variant| -> TokenStream {
        let steps = variant.fields.iter().map(|field| {
            let (ty, method) =
                (&field.ty, if field.tail.is_some() { quote!(walk_tail) } else { quote!(walk) });
            tried(quote!(__raw::Fields::#method::<#ty, #home, __V>(&mut __fields, __visitor)))
        });
        steps.collect()
    };
    let content = match tag_pointer(model) {
        None => walk_fields(&model.variants[0]),
        Some(tag) => {
            let (indices, arms) = (0..model.variants.len(), model.variants.iter().map(walk_fields));
            let unknown = format!("a `{}` whose tag is that of no variant", model.schema_name);
            quote! {
                match #tag.read() {
                    #(__tag if __tag == __TAGS[#indices] => { #arms })*
                    _ => return __Result::Err(__visitor.reject(__at, #unknown)),
                }
            }
        }
    };
    let start = start_fields(model, quote!(__raw::Spot::at(__at)));
    let end = model.tail().is_none().then(
        || quote!(__raw::Fields::pad_to::<#home, __V>(&__fields, ::core::mem::size_of::<Self>(), __visitor);),
    );
    let last = match &model.validate {
        Some(check) => {
            quote!(__visitor.hook::<Self>(__at, |__value| ::zonal::__generated::verdict(#check, __value)))
        }
        None => quote!(__Result::Ok(())),
    };
    quote!(unsafe { #start #content #end #last })
}

fn describe(model: &Model) -> TokenStream {
    let (home, name) = (&model.home, &model.schema_name);
    let members = |variant: &Variant| {
        let members = variant.fields.iter().map(|field| {
            let kind = if field.tail.is_some() { quote!(tail) } else { quote!(field) };
            let (ty, name) = (&field.ty, field.name());
            quote!(__schema::Member::#kind::<#ty, #home>(#name))
        });
        quote!(&[#(#members),*])
    };
    let Some(tag) = &model.tag else {
        let members = members(&model.variants[0]);
        return quote!(__schema::Describer::record(__describer, #name, const { #members }));
    };
    let variants = model.variants.iter().enumerate().map(|(index, variant)| {
        let (name, members) = (variant.name.unraw().to_string(), members(variant));
        quote!((#name, __TAGS[#index] as _, #members))
    });
    quote! {
        let __bytes = ::core::mem::size_of::<::core::primitive::#tag>();
        __schema::Describer::variants(__describer, #name, __bytes, const { &[#(#variants),*] })
    }
}

fn hints(model: &Model) -> syn::Result<TokenStream> {
    let add = |(variant, hint): (String, TokenStream)| quote!(__schema::Describer::hint(__describer, #variant, __schema::Hint::#hint););
    let mut hints: TokenStream = crate::migration::hints(model)?.into_iter().map(add).collect();
    hints.extend(model.has_user_hook.then(|| quote!(__schema::Describer::has_user_hook(__describer);)));
    hints.extend(model.hints.iter().map(|add| quote!(#add(__describer);)));
    Ok(hints)
}

fn root(model: &Model) -> TokenStream {
    let ty = &model.ty;
    let discipline = match &model.home {
        Home::One(discipline) => quote!(#discipline),
        Home::Any => quote!(::zonal::Relocatable),
    };
    // Without parameters nothing is left to a bound, so a field that fits nowhere is reported at the definition.
    let is_generic = !model.item.generics.params.is_empty();
    let fits =
        (is_generic && matches!(model.home, Home::Any)).then(|| quote!(Self: ::zonal::Zoned<#discipline>));
    let header = model.declared().require(fits).implement(quote!(), quote!(::zonal::Root for #ty));
    let evaluate = (!is_generic)
        .then(|| quote!(const _: ::core::primitive::bool = <#ty as ::zonal::Zoned<#discipline>>::POINTERS;));
    quote!(#header { type Discipline = #discipline; } #evaluate)
}

fn extent(model: &Model) -> Option<TokenStream> {
    let (ty, tail) = (&model.ty, model.tail()?);
    let (member, tail_type, element) = (&tail.member, &tail.ty, tail.tail.as_ref()?);
    let fixed = model.fields().filter(|field| field.tail.is_none()).map(|field| field.ty.to_token_stream());
    let offset = offset_after(fixed, element);
    let header = model.declared().implement(quote!(), quote!(__raw::Extent for #ty));
    Some(quote! {
        unsafe #header {
            const FIXED: ::core::primitive::usize = __raw::TAIL_HEADER + #offset;
            const ELEMENT: ::core::primitive::usize = <#tail_type as __raw::Extent>::ELEMENT;

            #[inline]
            unsafe fn value(__object: *mut ::core::primitive::u8) -> *mut Self {
                unsafe { __raw::tailed::<#element>(__object) as *mut Self }
            }

            #[inline]
            fn tail_len(&self) -> ::core::primitive::usize {
                __raw::Extent::tail_len(&self.#member)
            }
        }
    })
}
