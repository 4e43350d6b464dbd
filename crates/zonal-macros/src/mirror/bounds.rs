//! What the parameters of a generic type need.
//!
//! A bound on each field's type would be exact, but the compiler cannot prove one that leads back to the type itself. So,
//! as with std's derives, the bounds are on the parameters, and are guessed from how the fields are spelled.
//!
//! The mirror has the same type parameters, and they stand for the user's types, so those must be `'static`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{GenericParam, Generics, Ident, Lifetime, Type, WherePredicate};

use super::source::{Field, Source, without_lifetimes};
use crate::attributes::ends_in;
use crate::field_types::{arguments, bare};
use crate::generics::name_of;
use crate::tokens::{mentions, without_self};

const HASHED: [&str; 4] = ["HashMap", "HashSet", "IndexMap", "IndexSet"];

#[derive(Default)]
pub struct Bounds {
    /// The parameters and `where` clause of the mirror.
    pub zoned: Generics,
    /// For writing, besides the type's own.
    pub write: Vec<TokenStream>,
    /// For restoring from data of the lifetime `'__d`, besides those.
    pub restore: Vec<TokenStream>,
    /// The types of the mirror that depend on its parameters, and do not hold the mirror itself.
    pub varying: Vec<TokenStream>,
}

impl Bounds {
    pub fn of(source: &Source) -> Bounds {
        let mut inference = Inference { source, bounds: Bounds::default() };
        for field in source.stored() {
            inference.field(field);
        }
        let mut bounds = inference.bounds;
        if let Some(stated) = &source.options.bounds {
            bounds.write = stated.iter().map(|bound| without_self(bound, &source.ty)).collect();
            bounds.restore = stated.iter().filter_map(restore_bound).collect();
            bounds.varying.clear();
        }
        let generics = &source.item.generics;
        for field in source.variants.iter().flat_map(|variant| &variant.skipped) {
            let ty = &field.ty;
            if is_generic(source, ty) && field.options.default.as_ref().is_none_or(TokenStream::is_empty) {
                bounds.restore.push(quote!(#ty: ::core::default::Default));
            }
        }
        if !source.options.is_owned {
            let statics = Lifetime::new("'static", proc_macro2::Span::call_site());
            let lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime).chain([&statics]);
            let is_borrowed = |lifetime: &&Lifetime| {
                source.stored().any(|field| field.adapter.is_none() && borrows(source, &field.ty, lifetime))
            };
            bounds.restore.extend(lifetimes.filter(is_borrowed).map(|lifetime| quote!('__d: #lifetime)));
        }
        let fields: Vec<TokenStream> = source.stored().map(Field::zoned_type).collect();
        let is_kept = |name: &Ident| fields.iter().any(|field| mentions(field, &|ident| ident == name));
        let kept = generics.type_params().map(|parameter| &parameter.ident).filter(|name| is_kept(name));
        bounds.write.extend(kept.map(|name| quote!(#name: ::core::marker::Sized + 'static)));
        bounds
            .varying
            .extend(fields.iter().filter(|ty| is_generic(source, ty) && !source.is_in(ty)).cloned());
        bounds.zoned = zoned_generics(source, &bounds.write, is_kept);
        bounds
    }
}

/// Whether `tokens` name a type or const parameter.
pub fn is_generic(source: &Source, tokens: &impl ToTokens) -> bool {
    let parameters = source
        .item
        .generics
        .params
        .iter()
        .filter(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
    mentions(tokens, &|ident| parameters.clone().any(|parameter| name_of(parameter) == ident))
}

/// `T: Restore` for a stated `T: Mirror`.
pub fn restore_bound(stated: &WherePredicate) -> Option<TokenStream> {
    let WherePredicate::Type(stated) = stated else { return None };
    let ty = &stated.bounded_ty;
    mentions(&stated.bounds, &|ident| ident == "Mirror").then(|| quote!(#ty: ::zonal::Restore<'__d>))
}

/// The parameters that the mirror's fields use, with those of the bounds that concern no other.
fn zoned_generics(source: &Source, added: &[TokenStream], is_kept: impl Fn(&Ident) -> bool) -> Generics {
    let generics = &source.item.generics;
    let (mut parameters, mut dropped, mut bounds) = (Vec::new(), Vec::new(), added.to_vec());
    for parameter in &generics.params {
        match parameter {
            GenericParam::Lifetime(_) => {}
            _ if !is_kept(name_of(parameter)) => dropped.push(name_of(parameter)),
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                parameters.push(quote!(const #ident: #ty))
            }
            GenericParam::Type(syn::TypeParam { ident, bounds: own, .. }) => {
                parameters.push(quote!(#ident));
                bounds.extend(own.iter().map(|bound| quote!(#ident: #bound)));
            }
        }
    }
    let stated = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    bounds.extend(
        stated.filter(|bound| matches!(bound, WherePredicate::Type(_))).map(ToTokens::to_token_stream),
    );
    let bounds = bounds.iter().map(|bound| without_relaxed(without_self(bound, &source.ty)));
    let bounds = bounds.filter(|bound| !mentions(bound, &|ident| dropped.contains(&ident))).map(|bound| {
        let is_own = |ident: &Ident| generics.lifetimes().any(|parameter| parameter.lifetime.ident == *ident);
        if mentions(&bound, &is_own) { without_lifetimes(&bound) } else { bound }
    });
    if parameters.is_empty() {
        return Generics::default();
    }
    let mut zoned: Generics = syn::parse_quote!(<#(#parameters),*>);
    zoned.where_clause = Some(syn::parse_quote!(where #(#bounds),*));
    zoned
}

/// A bound without its `?Sized`, since what a mirror holds has a size.
fn without_relaxed(bound: TokenStream) -> TokenStream {
    let Ok(WherePredicate::Type(mut typed)) = syn::parse2(bound.clone()) else { return bound };
    let is_relaxed = |bound: &syn::TypeParamBound| bound.to_token_stream().to_string().starts_with('?');
    typed.bounds = typed.bounds.into_iter().filter(|bound| !is_relaxed(bound)).collect();
    typed.into_token_stream()
}

/// Whether a restored `ty` may borrow from the zone for `lifetime`.
fn borrows(source: &Source, ty: &Type, lifetime: &Lifetime) -> bool {
    let within = |ty: &Type| borrows(source, ty, lifetime);
    match bare(ty) {
        Type::Reference(reference) => {
            reference.lifetime.as_ref() == Some(lifetime) || within(&reference.elem)
        }
        Type::Path(path) if ends_in(&path.path, &["PhantomData"]) => false,
        Type::Path(path) => {
            let last = path.path.segments.last().expect("a path has a segment");
            let lends = matches!(&last.arguments, syn::PathArguments::AngleBracketed(list) if list.args.iter().any(
                |argument| matches!(argument, syn::GenericArgument::Lifetime(lent) if lent == lifetime && lent.ident != "static")));
            (lends && last.ident != "Cow" && last.ident != source.item.ident) || arguments(ty).any(within)
        }
        _ => parts(ty).into_iter().any(within),
    }
}

/// The types that `ty` is made of.
pub fn parts(ty: &Type) -> Vec<&Type> {
    match bare(ty) {
        Type::Array(array) => vec![&array.elem],
        Type::Slice(slice) => vec![&slice.elem],
        Type::Reference(reference) => vec![&reference.elem],
        Type::Tuple(tuple) => tuple.elems.iter().collect(),
        _ => arguments(ty).collect(),
    }
}

struct Inference<'a> {
    source: &'a Source<'a>,
    bounds: Bounds,
}

impl Inference<'_> {
    fn field(&mut self, field: &Field) {
        let (ty, way) = (&field.ty, field.way());
        if field.adapter.is_some() && is_generic(self.source, ty) && !self.source.is_in(ty) {
            self.bounds.write.push(quote!(#way: ::zonal::mirror::__derived::Via<#ty>));
            self.bounds.restore.push(quote!(#way: ::zonal::mirror::__derived::RestoreVia<'__d, #ty>));
        } else {
            self.mirrored(ty);
        }
    }

    /// Adds what it takes for `ty` to have a mirror.
    fn mirrored(&mut self, ty: &Type) {
        if !is_generic(self.source, ty) {
            return;
        }
        let mut parts = parts(ty);
        if let Type::Path(path) = bare(ty) {
            let is = |names: &[&str]| ends_in(&path.path, names);
            if self.is_parameter(ty) {
                self.bounds.write.push(quote!(#ty: ::zonal::Mirror));
                self.bounds.restore.push(quote!(#ty: ::zonal::Restore<'__d>));
                return self.bounds.varying.push(quote!(<#ty as ::zonal::Mirror>::Zoned));
            } else if is(&["PhantomData"]) || path.path.segments[0].ident == self.source.item.ident {
                return;
            } else if is(&HASHED) {
                let held = if is(&["HashMap", "IndexMap"]) { 2 } else { 1 };
                let hashers = parts.split_off(held.min(parts.len()));
                self.bounds.restore.extend(
                    hashers
                        .iter()
                        .map(|hasher| quote!(#hasher: ::core::hash::BuildHasher + ::core::default::Default)),
                );
                self.key(parts[0], quote!(HashKey), quote!(::core::hash::Hash + ::core::cmp::Eq));
            } else if is(&["BTreeMap", "BTreeSet"]) {
                self.key(parts[0], quote!(OrderedKey), quote!(::core::cmp::Ord));
            } else if is(&["BinaryHeap"]) {
                self.bounds.write.extend(parts.iter().map(|element| quote!(#element: ::core::cmp::Ord)));
            }
        }
        parts.into_iter().for_each(|part| self.mirrored(part));
    }

    fn key(&mut self, key: &Type, zoned_needs: TokenStream, own_needs: TokenStream) {
        if is_generic(self.source, key) && !self.source.is_in(key) {
            self.parts_of_key(key, &quote!(::zonal::mirror::#zoned_needs));
            self.bounds.restore.push(quote!(#key: #own_needs));
        }
    }

    /// The compiler does not apply a bound on the mirror of a whole tuple, so the bounds go on the parameters in it.
    fn parts_of_key(&mut self, ty: &Type, needs: &TokenStream) {
        match bare(ty) {
            _ if self.is_parameter(ty) => {
                self.bounds.write.push(quote!(<#ty as ::zonal::Mirror>::Zoned: #needs))
            }
            Type::Path(path) if ends_in(&path.path, &["PhantomData"]) => {}
            // A derived type is a key of either kind if its fields are keys of both.
            Type::Path(path) if !ends_in(&path.path, &["Option", "Vec", "Box"]) => {
                let both = quote!(::zonal::mirror::HashKey + ::zonal::mirror::OrderedKey);
                parts(ty).into_iter().for_each(|part| self.parts_of_key(part, &both));
            }
            _ => parts(ty).into_iter().for_each(|part| self.parts_of_key(part, needs)),
        }
    }

    /// Whether `ty` is a type parameter, or an associated type of one.
    fn is_parameter(&self, ty: &Type) -> bool {
        let Type::Path(path) = bare(ty) else { return false };
        let is_named = |parameter: &syn::TypeParam| parameter.ident == path.path.segments[0].ident;
        self.source.item.generics.type_params().any(is_named)
            || (path.qself.is_some() && is_generic(self.source, ty))
    }
}
