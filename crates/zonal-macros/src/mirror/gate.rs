//! Keeps a field that has no mirror from causing fifty errors.
//!
//! A mirror's field is spelled `<T as Mirror>::Zoned`, and the compiler would complain wherever the generated code uses
//! that. But it says nothing of a type that depends on a constant which has already failed to compile. So one constant,
//! the *gate*, asks for the mirrors, and the fields reach `T` through it:
//!
//! ```text
//! type zoned_gate_of_Job = [(); { let _ = has_way::<Itself, Instant>; 0 }];
//! struct ZonedJob { started: <<zoned_gate_of_Job as Then<Instant>>::Type as Mirror>::Zoned }
//! ```

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::bounds::is_generic;
use super::conversions::is_flat;
use super::source::{Field, Source, without_lifetimes};

/// Leads the fields that may lack a mirror through a gate, and gives its definition.
pub fn install(source: &mut Source) -> Option<TokenStream> {
    // A key may hold a set of itself, and to check that, the gate would need the fields that wait for the gate.
    if source.derives(&["Ord", "Hash"]) {
        return None;
    }
    // A constant cannot name a parameter.
    let is_gated =
        |field: &Field| (field.adapter.is_some() || !is_flat(&field.ty)) && !is_generic(source, &field.ty);
    let gated: Vec<bool> = source.stored().map(is_gated).collect();
    let name = format_ident!("zoned_gate_of_{}", source.item.ident, span = proc_macro2::Span::call_site());
    let fields = source.variants.iter_mut().flat_map(|variant| &mut variant.stored);
    let mut checks = Vec::new();
    for (field, _) in fields.zip(gated).filter(|(_, is_gated)| *is_gated) {
        let (way, ty) = (field.way(), without_lifetimes(&field.ty));
        checks.push(
            quote_spanned!(field.ty.span()=> let _ = ::zonal::mirror::__derived::has_way::<#way, #ty>;),
        );
        field.gate = Some(name.clone());
    }
    (!checks.is_empty())
        .then(|| quote!(#[allow(deprecated, non_camel_case_types)] type #name = [(); { #(#checks)* 0 }];))
}
