//! Which disciplines a type lives under, and the parameters and bounds of its impls.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{GenericParam, Generics, Ident, Type, TypeParamBound, TypePath, WherePredicate, parse_quote};

use crate::attributes::ends_in;
use crate::field_types::{bare, can_be_empty, mentions_by_zone, suggests_pointers};
use crate::model::{Field, Model, Variant};
use crate::tokens::{mentions, replaced};

/// Where a type can live.
pub enum Home {
    /// Under one discipline, which may be a parameter of the type. Its type parameters are bound, not its
    /// fields, whose bounds would never be proved for a recursive type.
    One(Box<Type>),
    /// Wherever all its fields can. No container is among them, so no bound on them leads back to the type.
    Any,
}

impl Home {
    pub fn of(named: Option<Type>, generics: &Generics, variants: &[Variant]) -> Home {
        let is_parameter = |ident: &Ident| generics.type_params().any(|parameter| parameter.ident == *ident);
        let mut fields = variants.iter().flat_map(|variant| &variant.fields);
        named
            .or_else(|| discipline_parameter(generics))
            .or_else(|| {
                fields
                    .any(|field| suggests_pointers(&field.spelling, &is_parameter))
                    .then(|| parse_quote!(::zonal::Relocatable))
            })
            .map_or(Home::Any, |discipline| Home::One(Box::new(discipline)))
    }

    /// Whether values may have something to drop.
    pub fn may_be_heap(&self) -> bool {
        self.to_token_stream().to_string() != quote!(::zonal::Relocatable).to_string()
    }

    fn is(&self, parameter: &Ident) -> bool {
        matches!(self, Home::One(discipline) if matches!(&**discipline, Type::Path(path) if path.path.is_ident(parameter)))
    }
}

impl ToTokens for Home {
    /// The discipline, inside an impl made by [`Model::bounds`].
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Home::One(discipline) => discipline.to_tokens(tokens),
            Home::Any => tokens.extend(quote!(__Home)),
        }
    }
}

pub fn name_of(parameter: &GenericParam) -> &Ident {
    match parameter {
        GenericParam::Type(parameter) => &parameter.ident,
        GenericParam::Const(parameter) => &parameter.ident,
        GenericParam::Lifetime(parameter) => &parameter.lifetime.ident,
    }
}

fn discipline_parameter(generics: &Generics) -> Option<Type> {
    let is_discipline = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(bound) if ends_in(&bound.path, &["Discipline", "Region", "Viewable"]));
    let declared = generics.type_params().find(|parameter| parameter.bounds.iter().any(is_discipline));
    let mut clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    declared.map(|parameter| &parameter.ident).map(|name| parse_quote!(#name)).or_else(|| {
        clauses.find_map(|predicate| match predicate {
            WherePredicate::Type(clause) if clause.bounds.iter().any(is_discipline) => {
                Some(clause.bounded_ty.clone())
            }
            _ => None,
        })
    })
}

/// Whether the fields use a parameter in their own zone, and whether for another, through `Nested` or `Link`.
fn uses(variants: &[Variant], name: &Ident) -> (bool, bool) {
    let fields = variants.iter().flat_map(|variant| &variant.fields);
    fields
        .map(|field| mentions_by_zone(&field.spelling, &|ident| ident == name))
        .fold((false, false), |a, b| (a.0 | b.0, a.1 | b.1))
}

/// Adds to a definition the bounds that its containers ask of their elements.
pub fn bind_parameters(generics: &mut Generics, home: &Home, variants: &[Variant]) {
    if let Home::One(discipline) = home {
        for parameter in generics.type_params_mut().filter(|parameter| !home.is(&parameter.ident)) {
            parameter.bounds.push(match uses(variants, &parameter.ident) {
                (false, true) => parse_quote!('static),
                _ => parse_quote!(::zonal::Zoned<#discipline>),
            });
        }
    }
}

/// The parameters and the `where` clause of an impl.
#[derive(Clone, Default)]
pub struct Bounds {
    parameters: Vec<TokenStream>,
    predicates: Vec<TokenStream>,
}

impl Bounds {
    pub fn parameter(mut self, parameter: TokenStream) -> Bounds {
        self.parameters.push(parameter);
        self
    }

    pub fn require(mut self, predicates: impl IntoIterator<Item = TokenStream>) -> Bounds {
        self.predicates.extend(predicates);
        self
    }

    /// The parameters in their brackets, and the `where` clause.
    pub fn split(&self) -> (TokenStream, TokenStream) {
        let Bounds { parameters, predicates } = self;
        (quote!(<#(#parameters),*>), quote!(where #(#predicates),*))
    }

    /// `impl<..> header where ..`, with `lifetimes` as the first parameters.
    pub fn implement(&self, lifetimes: TokenStream, header: TokenStream) -> TokenStream {
        let Bounds { parameters, predicates } = self;
        quote!(impl<#lifetimes #(#parameters),*> #header where #(#predicates),*)
    }
}

/// The type with other arguments: what a copy or a lookup starts from.
pub struct Source {
    renamed: Vec<Ident>,
}

impl Source {
    pub fn differs(&self, tokens: &impl ToTokens) -> bool {
        mentions(tokens, &|ident| self.renamed.contains(ident))
    }

    /// `tokens` in terms of the source's parameters.
    pub fn of(&self, tokens: &impl ToTokens) -> TokenStream {
        replaced(tokens, &|ident| {
            self.renamed.contains(ident).then(|| format_ident!("__Source{ident}").into_token_stream())
        })
    }
}

impl Model {
    /// The type parameters that stand for data, not for the discipline.
    pub fn data_parameters(&self) -> impl Iterator<Item = &Ident> {
        let names = self.item.generics.type_params().map(|parameter| &parameter.ident);
        names.filter(|name| self.mirrored.is_none() && !self.home.is(name))
    }

    /// Those of them whose values lie in the type's own zone.
    pub fn held_parameters(&self) -> impl Iterator<Item = &Ident> {
        self.data_parameters().filter(|name| uses(&self.variants, name) != (false, true))
    }

    pub fn has_discipline_parameter(&self) -> bool {
        self.item.generics.type_params().any(|parameter| self.home.is(&parameter.ident))
    }

    /// The parameters and bounds of the definition.
    pub fn declared(&self) -> Bounds {
        let generics = &self.item.generics;
        let parameters = generics.params.iter().cloned().map(|mut parameter| {
            match &mut parameter {
                GenericParam::Type(parameter) => (parameter.eq_token, parameter.default) = (None, None),
                GenericParam::Const(parameter) => (parameter.eq_token, parameter.default) = (None, None),
                GenericParam::Lifetime(_) => {}
            }
            parameter.into_token_stream()
        });
        let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        Bounds {
            parameters: parameters.collect(),
            predicates: predicates.map(ToTokens::to_token_stream).collect(),
        }
    }

    /// Those, and what it takes for the type to be zoned under [`home`](Self::home).
    pub fn bounds(&self) -> Bounds {
        self.under_home(self.declared())
    }

    pub fn under_home(&self, bounds: Bounds) -> Bounds {
        let Home::Any = self.home else { return bounds };
        bounds.parameter(quote!(__Home: ::zonal::Discipline)).require(self.fits(&self.home))
    }

    /// What it takes for a type of [`Home::Any`] to be zoned under `discipline`.
    pub fn fits(&self, discipline: &impl ToTokens) -> Vec<TokenStream> {
        let fields = self.fields().filter(|field| !field.is_plain).map(|field| {
            let (ty, bound) =
                (&field.ty, if field.tail.is_some() { quote!(raw::Tail) } else { quote!(Zoned) });
            quote!(#ty: ::zonal::#bound<#discipline>)
        });
        fields.chain(self.data_parameters().map(|name| quote!(#name: ::zonal::Zoned<#discipline>))).collect()
    }

    /// The definition's bounds, with `bound` where std's derives put it: on each parameter, and on a field `T::Name`.
    pub fn bounded(&self, bound: &TokenStream) -> Bounds {
        let is_associated = |ty: &&Type| {
            matches!(bare(ty), Type::Path(TypePath { path, .. }) if path.segments.len() > 1
                && self.data_parameters().any(|name| path.segments[0].ident == *name))
        };
        let associated =
            self.fields().map(|field| &field.ty).filter(is_associated).map(|ty| quote!(#ty: #bound));
        let associated = associated.chain(self.mirrored.iter().flatten().map(|ty| quote!(#ty: #bound)));
        self.declared().require(self.data_parameters().map(|name| quote!(#name: #bound)).chain(associated))
    }

    /// What it takes for `field` to have a default: `Default` of each parameter in it, unless it can be empty.
    pub fn default_bounds(&self, field: &Field) -> impl Iterator<Item = TokenStream> {
        let is_needed = |name: &&Ident| {
            !can_be_empty(&field.spelling) && mentions(&field.spelling, &|ident| ident == *name)
        };
        self.data_parameters().filter(is_needed).map(|name| quote!(#name: ::core::default::Default))
    }

    /// Whether the user's places for `field` are taken to be of the default discipline, and converted to the one at hand.
    /// A type that fits any discipline may still have a field that does not, whose places fit only the default one.
    pub fn converts_places(&self, field: &Field) -> bool {
        let is_generic = mentions(&field.spelling, &|ident| self.data_parameters().any(|name| name == ident));
        matches!(self.home, Home::Any) && !is_generic
    }

    /// The discipline of those places.
    pub fn home_of_places(&self, field: &Field) -> TokenStream {
        if self.converts_places(field) { quote!(::zonal::Relocatable) } else { self.home.to_token_stream() }
    }

    /// The same for places of the type itself.
    pub fn home_of_own_places(&self) -> TokenStream {
        let converts = matches!(self.home, Home::Any) && self.data_parameters().next().is_none();
        if converts { quote!(::zonal::Relocatable) } else { self.home.to_token_stream() }
    }

    /// The parameters as a type alias declares them: with their defaults, and without bounds.
    pub fn alias_parameters(&self) -> impl Iterator<Item = TokenStream> {
        self.item.generics.params.iter().map(|parameter| match parameter {
            GenericParam::Type(parameter) => {
                let (name, default) = (&parameter.ident, parameter.default.iter());
                quote!(#name #(= #default)*)
            }
            other => quote!(#other),
        })
    }

    /// The definition's parameters and bounds with the source's beside them.
    pub fn with_source(&self) -> (Bounds, Source) {
        // A tail, a nested zone and a link are copied as bytes, so what they hold cannot differ.
        let is_fixed = |name: &Ident| {
            self.mirrored.is_some()
                || uses(&self.variants, name).1
                || self.tail().is_some_and(|tail| mentions(&tail.spelling, &|ident| ident == name))
        };
        let names = self.item.generics.type_params().map(|parameter| &parameter.ident);
        let source = Source { renamed: names.filter(|name| !is_fixed(name)).cloned().collect() };
        let (own, mut both) = (self.declared(), self.declared());
        for (parameter, tokens) in self.item.generics.params.iter().zip(&own.parameters) {
            if matches!(parameter, GenericParam::Type(parameter) if source.renamed.contains(&parameter.ident))
            {
                both.parameters.push(source.of(tokens));
            }
        }
        (both.require(own.predicates.iter().map(|predicate| source.of(predicate))), source)
    }
}
