//! From `as_str` and `with` to the type that converts a field, which is called its *way*.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote_spanned};
use syn::Type;

use super::bounds::parts;
use crate::attributes::ends_in;
use crate::field_types::bare;

/// How a value without a mirror of its own is stored.
#[derive(Clone)]
pub enum Way {
    AsStr,
    With(Box<Type>),
}

/// Each way of a container, with how many other ways it takes and the containers that go by it.
const CONTAINERS: [(&str, usize, &[&str]); 6] = [
    ("Optional", 1, &["Option"]),
    ("Pointer", 1, &["Box", "Rc", "Arc"]),
    ("Upgraded", 1, &["Weak"]),
    ("Elements", 1, &["Vec", "VecDeque", "LinkedList", "BinaryHeap"]),
    ("Keys", 1, &["HashSet", "BTreeSet", "IndexSet"]),
    ("Entries", 2, &["HashMap", "BTreeMap", "IndexMap"]),
];

impl Way {
    /// The way of a value of type `ty`, for which errors are reported at `span`.
    pub fn of(&self, ty: &Type, span: Span) -> TokenStream {
        match self {
            Way::AsStr => as_str(ty, span),
            Way::With(adapter) => with(adapter, span),
        }
    }
}

/// Reaches through each container that holds one type. In a map it could mean the keys or the values.
fn as_str(ty: &Type, span: Span) -> TokenStream {
    match container(ty) {
        Some((way, held)) if held.len() == 1 => named(way, [as_str(held[0], span)], span),
        _ => named("By", [quote_spanned!(span=> ::zonal::mirror::AsStr)], span),
    }
}

/// `HashMap<_, Vec<A>>` gives `Entries<Itself, Elements<By<A>>>`.
fn with(adapter: &Type, span: Span) -> TokenStream {
    match (bare(adapter), container(adapter)) {
        (Type::Infer(_), _) => named("Itself", [], span),
        (_, Some((way, held))) => named(way, held.into_iter().map(|adapter| with(adapter, span)), span),
        (_, None) => named("By", [adapter.to_token_stream()], span),
    }
}

/// The name of the way of a container, and the types that it holds, which leave out a hasher.
fn container(ty: &Type) -> Option<(&'static str, Vec<&Type>)> {
    let (way, count) = match bare(ty) {
        Type::Array(_) => ("Elements", 1),
        Type::Path(path) => {
            let (way, count, _) = CONTAINERS.into_iter().find(|(.., names)| ends_in(&path.path, names))?;
            (way, count)
        }
        _ => return None,
    };
    Some((way, parts(ty).get(..count)?.to_vec()))
}

fn named(way: &str, arguments: impl IntoIterator<Item = TokenStream>, span: Span) -> TokenStream {
    let (way, arguments) = (format_ident!("{way}", span = span), arguments.into_iter());
    quote_spanned!(span=> ::zonal::mirror::__derived::#way<#(#arguments),*>)
}
