//! Pages of the manual as modules, so that rustdoc shows them.
//!
//! The pages link to each other's files, which rustdoc does not have. So `[a zone](guide.md#types)` becomes
//! `[a zone](super::guide#types)` if that page is among the modules, and the plain text `a zone` if it is not.

use std::path::Path;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, LitStr, Result};

/// A module for each of these files, whose paths start at the calling crate's folder.
pub fn modules(pages: &[LitStr]) -> Result<TokenStream> {
    let folder = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let names: Vec<String> = pages.iter().map(|page| module_name(&page.value())).collect();
    let modules = pages.iter().zip(&names).map(|(page, name)| {
        let text = std::fs::read_to_string(Path::new(&folder).join(page.value()))
            .map_err(|error| Error::new(page.span(), error))?;
        let (text, name) = (relinked(&text, &names), format_ident!("{name}"));
        Ok(quote!(#[doc = #text] pub mod #name {}))
    });
    modules.collect()
}

fn module_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).trim_end_matches(".md").replace('-', "_")
}

fn relinked(mut text: &str, modules: &[String]) -> String {
    let mut done = String::new();
    while let Some((before, target, after)) = next_link(text) {
        let (file, anchor) = target.split_at(target.find('#').unwrap_or(target.len()));
        done += before;
        if target.contains("://") || ![".md", ".rs", ".svg"].iter().any(|ending| file.ends_with(ending)) {
            done += &format!("]({target})");
        } else if modules.contains(&module_name(file)) && !file.contains("benchmarks/") {
            done += &format!("](super::{}{anchor})", module_name(file));
        } else if let Some(start) = done.rfind('[') {
            done.replace_range(start - usize::from(done[..start].ends_with('!'))..=start, "");
        }
        text = after;
    }
    done + text
}

/// The text up to the `]` of the next link, the link's target, and the text after it.
fn next_link(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("](")?;
    rest.split_once(')').map(|(target, after)| (before, target, after))
}

#[test]
fn a_link_leads_to_a_module_or_becomes_text() {
    let page = "[a](../learn/zone-file.md#sharing-it), [b](store.md), ![c](c.svg), [d](#here), calls[0](x)";
    assert_eq!(
        relinked(page, &["zone_file".into()]),
        "[a](super::zone_file#sharing-it), b, c, [d](#here), calls[0](x)"
    );
}
