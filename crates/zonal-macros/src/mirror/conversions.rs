//! `Mirror` and `Restore`, and the `CopyFrom` that makes a reference a place.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, GenericParam, Type, parse_quote};

use super::bounds::{Bounds, parts, restore_bound};
use super::options::TypeOptions;
use super::source::{Field, Source, Variant};
use super::ways::Way;
use crate::attributes::ends_in;
use crate::field_types::{bare, is_plain};
use crate::tokens::{inline, without_self};

/// `impl<..> header where ..`, with the parameters and bounds of the user's type and these besides.
pub fn implement(
    item: &DeriveInput,
    lifetime: Option<syn::Lifetime>,
    header: TokenStream,
    bounds: &[&[TokenStream]],
) -> TokenStream {
    let mut generics = item.generics.clone();
    generics
        .params
        .extend(lifetime.map(|lifetime| GenericParam::Lifetime(syn::LifetimeParam::new(lifetime))));
    let (parameters, ..) = generics.split_for_impl();
    let (own, added) = (
        generics.where_clause.iter().flat_map(|clause| &clause.predicates),
        bounds.iter().copied().flatten(),
    );
    let (name, arguments) = (&item.ident, item.generics.split_for_impl().1);
    // Not every impl is for the user's type.
    without_self(&quote!(impl #parameters #header where #(#own,)* #(#added),*), &quote!(#name #arguments))
}

pub fn impls(source: &Source, bounds: &Bounds) -> TokenStream {
    let (ty, zoned, arguments) = (&source.ty, &source.zoned, bounds.zoned.split_for_impl().1);
    let mirror = implement(source.item, None, quote!(::zonal::Mirror for #ty), &[&bounds.write]);
    let (plain, writes) = (plain(source), source.variants.iter().map(|variant| write(source, variant)));
    let list = list(source, Variant::pattern, |field| {
        let (way, binding, ty) = (field.way(), &field.binding, field.gated_type());
        quote!(<#way as __mirror::Via<#ty>>::list_to_write(#binding, __blocks);)
    });
    let list = list.map(|arms| {
        quote!(#[inline] fn list_to_write<'__l>(&'__l self, __blocks: &mut __mirror::ToWrite<'__l>) { match self { #arms } })
    });
    let (restore, place) =
        ((!source.options.is_write_only).then(|| restore(source, bounds)), place(source, bounds));
    let inline = inlining(source);
    quote! {
        #mirror {
            type Zoned = #zoned #arguments;
            type Optional = ::zonal::Option<Self::Zoned>;
            #plain
            #list

            #inline
            fn write<'__s, '__z>(
                &self,
                __slot: ::zonal::Slot<'__s, '__z, Self::Zoned>,
                __writer: &__mirror::Writer<'__z>,
            ) -> ::zonal::Placed<'__s> {
                match self { #(#writes)* }
            }
        }

        #restore
        #place
    }
}

fn inlining(source: &Source) -> TokenStream {
    inline(!source.is_enum(), source.stored().filter(|field| !field.is_plain()).count())
}

fn write(source: &Source, variant: &Variant) -> TokenStream {
    // An enum without fields is its own place.
    let has_places = !source.is_enum() || source.stored().next().is_some();
    let new = if has_places { format_ident!("New{}", source.zoned) } else { source.zoned.clone() };
    let places = variant.stored.iter().map(|field| {
        let (member, binding, way, step) = (&field.zoned_member, &field.binding, field.way(), &field.step);
        let (writer, ty) = (quote!(__writer), field.gated_type());
        match bare(&field.ty) {
            Type::Path(_) if field.is_plain() => quote!(#member: *#binding),
            _ => quote_spanned!(field.ty.span()=> #member: #writer.field::<#way, #ty>(#step, #binding)),
        }
    });
    let (pattern, path) = (variant.pattern(), &variant.path);
    quote!(#pattern => ::zonal::Slot::put(__slot, #new #path { #(#places),* }),)
}

/// The arms of a `match` that lists the blocks of each field, if any field may have one.
fn list<'a>(
    source: &Source<'a>,
    pattern: impl Fn(&Variant<'a>) -> TokenStream,
    step: impl Fn(&Field) -> TokenStream,
) -> Option<TokenStream> {
    let may_recurse = |field: &&Field| field.adapter.is_some() || !is_flat(&field.ty);
    let arms = source.variants.iter().map(|variant| {
        let (pattern, steps) = (pattern(variant), variant.stored.iter().filter(may_recurse).map(&step));
        quote!(#pattern => { #(#steps)* })
    });
    source.stored().find(may_recurse).map(|_| arms.collect())
}

/// Whether `ty` is spelled with numbers and text alone. A wrong guess makes deep data fail at the limit for adapters.
pub fn is_flat(ty: &Type) -> bool {
    match bare(ty) {
        Type::Path(path) if ends_in(&path.path, &["usize", "isize", "str", "String", "PathBuf"]) => true,
        Type::Path(path) if !ends_in(&path.path, &["Option", "Vec", "Box", "Cow", "Rc", "Arc"]) => {
            is_plain(ty)
        }
        _ => !parts(ty).is_empty() && parts(ty).into_iter().all(is_flat),
    }
}

/// `PLAIN`, for a struct that may have the same bytes as its mirror. The compiler then finds out whether it does.
fn plain(source: &Source) -> Option<TokenStream> {
    let may_be_plain = |field: &Field| match bare(&field.ty) {
        _ if field.adapter.is_some() => false,
        Type::Path(path) => {
            !ends_in(&path.path, &["String", "Option", "Vec", "Box", "Rc", "Arc", "HashMap", "BTreeMap"])
        }
        other => !matches!(other, Type::Reference(_)),
    };
    let [only] = &source.variants[..] else { return None };
    let is_candidate = !source.is_enum() && only.skipped.is_empty() && only.stored.iter().all(may_be_plain);
    let fields = only.stored.iter().map(|field| {
        let (member, ty) = (&field.member, field.gated_type());
        quote! {
            __mirror::PlainField::new::<_, _, #ty>(
                |__value: &Self| &raw const __value.#member,
                |__zoned: &Self::Zoned| &raw const __zoned.#member,
                ::core::mem::offset_of!(Self, #member),
                ::core::mem::offset_of!(Self::Zoned, #member),
            )
        }
    });
    // Outside `unsafe`, the fields cannot be those of a union.
    is_candidate.then(|| {
        quote! {
            const PLAIN: ::core::option::Option<__mirror::Plain<Self, Self::Zoned>> = {
                let __fields = [#(#fields),*];
                unsafe { __mirror::Plain::record(&__fields) }
            };
        }
    })
}

fn restore(source: &Source, bounds: &Bounds) -> TokenStream {
    let (ty, zoned) = (&source.ty, &source.zoned);
    let header = quote!(::zonal::Restore<'__d> for #ty);
    let header = implement(source.item, Some(parse_quote!('__d)), header, &[&bounds.write, &bounds.restore]);
    let arms = source.variants.iter().map(|variant| {
        // Numbers are read last. Otherwise each is saved on the stack while the other fields allocate.
        let (numbers, others): (Vec<_>, Vec<_>) = variant.stored.iter().partition(|field| field.is_plain());
        let stored = others.into_iter().chain(numbers).map(|field| {
            let (member, binding, way, step, ty) =
                (&field.member, &field.binding, field.way(), &field.step, field.gated_type());
            if field.is_plain() {
                return quote!(#member: *#binding);
            }
            let restorer = quote!(__restorer);
            let restored = quote_spanned!(field.ty.span()=> #restorer.field::<#way, #ty>(#step, #binding));
            // Spelled out, `?` needs no traits, which is quicker to compile.
            quote!(#member: match #restored {
                ::core::result::Result::Ok(__value) => __value,
                ::core::result::Result::Err(__refused) => return ::core::result::Result::Err(__refused),
            })
        });
        let skipped = variant.skipped.iter().map(|Field { member, ty, options, .. }| {
            let usual = quote_spanned!(ty.span()=> ::zonal::mirror::__derived::Skipped::make());
            let value = options.default.as_ref().filter(|value| !value.is_empty()).unwrap_or(&usual);
            quote!(#member: #value)
        });
        let (pattern, path) = (variant.zoned_pattern(zoned), &variant.path);
        quote!(#pattern => Self #path { #(#stored,)* #(#skipped),* },)
    });
    let list = list(
        source,
        |variant| variant.zoned_pattern(zoned),
        |field| {
            let (way, binding, ty) = (field.way(), &field.binding, field.gated_type());
            quote!(<#way as __mirror::RestoreVia<'__d, #ty>>::list_to_restore(#binding, __blocks);)
        },
    );
    let list = list.map(|arms| {
        quote!(#[inline] fn list_to_restore(__zoned: &'__d Self::Zoned, __blocks: &mut __mirror::ToRestore<'__d>) { match __zoned { #arms } })
    });
    let inline = inlining(source);
    quote! {
        #header {
            #list

            #inline
            fn restore(__zoned: &'__d Self::Zoned, __restorer: &__mirror::Restorer<'__d>) -> __mirror::Restored<Self> {
                ::core::result::Result::Ok(match __zoned { #(#arms)* })
            }
        }
    }
}

fn place(source: &Source, bounds: &Bounds) -> TokenStream {
    let (ty, zoned, arguments) = (&source.ty, &source.zoned, bounds.zoned.split_for_impl().1);
    let header = quote!(::zonal::raw::CopyFrom<'__z, #ty, ::zonal::Relocatable> for #zoned #arguments);
    let header = implement(source.item, Some(parse_quote!('__z)), header, &[&bounds.write]);
    quote! {
        unsafe #header {
            const CONVERTS: ::core::primitive::bool = true;

            #[inline]
            unsafe fn copy_from(
                __source: &#ty,
                __to: ::zonal::raw::Spot,
                __copier: &mut ::zonal::raw::Copier<'_, '__z, ::zonal::Relocatable>,
            ) -> ::core::result::Result<(), ::zonal::PlaceError> {
                unsafe { __mirror::copy::<_, Self>(__source, __to, __copier) }
            }
        }
    }
}

/// The impls of a type that is stored as another, by `as_str` or `with`.
pub fn adapted(item: &DeriveInput, options: &TypeOptions, way: &Way) -> TokenStream {
    let (name, arguments) = (&item.ident, item.generics.split_for_impl().1);
    let (ty, way) = (quote!(#name #arguments), way.of(&parse_quote!(Self), name.span()));
    let (via, back) = (quote!(__mirror::Via<#ty>), quote!(__mirror::RestoreVia<'__d, #ty>));
    let (writes, restores): (Vec<TokenStream>, Vec<TokenStream>) = match &options.bounds {
        Some(stated) => (
            stated.iter().map(ToTokens::to_token_stream).collect(),
            stated.iter().filter_map(restore_bound).collect(),
        ),
        None if item.generics.type_params().next().is_some() => {
            (vec![quote!(#way: #via)], vec![quote!(#way: #back)])
        }
        None => (Vec::new(), Vec::new()),
    };
    let mirror = implement(item, None, quote!(::zonal::Mirror for #ty), &[&writes]);
    let restore = implement(
        item,
        Some(parse_quote!('__d)),
        quote!(::zonal::Restore<'__d> for #ty),
        &[&writes, &restores],
    );
    let restore = (!options.is_write_only).then(|| {
        quote! {
            #restore {
                #[inline]
                fn restore(__zoned: &'__d Self::Zoned, __restorer: &__mirror::Restorer<'__d>) -> __mirror::Restored<Self> {
                    <#way as #back>::restore(__zoned, __restorer)
                }

                fn list_to_restore(__zoned: &'__d Self::Zoned, __blocks: &mut __mirror::ToRestore<'__d>) {
                    <#way as #back>::list_to_restore(__zoned, __blocks)
                }
            }
        }
    });
    quote! {
        #mirror {
            type Zoned = <#way as #via>::Zoned;
            type Optional = <#way as #via>::Optional;
            const RECURSES: ::core::primitive::bool = <#way as #via>::RECURSES;

            #[inline]
            fn write<'__s, '__z>(
                &self,
                __slot: ::zonal::Slot<'__s, '__z, Self::Zoned>,
                __writer: &__mirror::Writer<'__z>,
            ) -> ::zonal::Placed<'__s> {
                <#way as #via>::write(self, __slot, __writer)
            }
        }

        #restore
    }
}
