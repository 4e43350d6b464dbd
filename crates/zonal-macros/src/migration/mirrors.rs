//! The conversions of a mirror, which the user writes in terms of the ordinary types.

use proc_macro2::TokenStream;
use quote::quote;

use super::Conversion;
use crate::mirror::source::{Source, without_lifetimes};
use crate::model::Model;
use crate::tokens::without_self;

/// Makes each conversion of the mirror `model` return the ordinary type of its field, or `source` itself.
pub fn convert_ordinary_types(source: &Source, model: &mut Model) {
    let this = without_lifetimes(&source.ty);
    let adapt = |conversions: &mut [Conversion], ty: TokenStream, way: TokenStream| {
        for conversion in conversions {
            conversion.types.iter_mut().for_each(|old| *old = without_self(old, &this));
            conversion.function = without_self(&conversion.function, &source.item.ident);
            conversion.mirrored = Some((ty.clone(), way.clone()));
        }
    };
    adapt(&mut model.conversions, this.clone(), quote!(::zonal::mirror::__derived::Itself));
    let fields = model.variants.iter_mut().flat_map(|variant| &mut variant.fields);
    for (field, ordinary) in fields.zip(source.stored()) {
        adapt(&mut field.history.conversions, without_lifetimes(&ordinary.ty), ordinary.way());
    }
}
