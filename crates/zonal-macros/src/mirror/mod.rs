//! `#[derive(Mirror)]`: an ordinary `#[zoned]` type beside the user's, and the conversions between the two.
//!
//! [`source`] reads the user's type, [`bounds`] works out what its parameters need, and the other modules write.

mod bounds;
mod conversions;
mod definition;
mod gate;
mod options;
mod queries;
pub mod source;
mod traits;
mod ways;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Result};

use options::TypeOptions;
use source::Source;

pub fn derive(item: &DeriveInput) -> Result<TokenStream> {
    let options = TypeOptions::of(&item.attrs)?;
    let (definition, impls) = match options.way.clone() {
        Some(way) => (quote!(), conversions::adapted(item, &options, &way)),
        None => {
            let mut source = Source::new(item, options)?;
            let gate = gate::install(&mut source);
            let bounds = bounds::Bounds::of(&source);
            let mut model = definition::zoned(&source, &bounds)?;
            crate::migration::convert_ordinary_types(&source, &mut model);
            let impls = [conversions::impls(&source, &bounds), traits::impls(&source, &bounds, &model)];
            let definition = crate::generate::all(&model)?;
            (quote!(#gate #definition), quote!(#(#impls)*))
        }
    };
    Ok(quote! {
        #definition

        #[allow(dead_code, deprecated, private_bounds, private_interfaces, unused_parens, unused_variables)]
        const _: () = {
            use ::zonal::mirror::__derived as __mirror;
            #impls
        };
    })
}
