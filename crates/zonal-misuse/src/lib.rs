//! Macros that behave as badly as a macro can, for the programs in `crates/zonal/tests/ui`.

use std::sync::Mutex;

use proc_macro::{TokenStream, TokenTree};

/// Puts its arguments in the place of the item, which stands for any change that an attribute could make.
#[proc_macro_attribute]
pub fn becomes(replacement: TokenStream, _item: TokenStream) -> TokenStream {
    replacement
}

/// `fickle!((a) (b))` expands to `a` the first time, and to `b` ever after.
#[proc_macro]
pub fn fickle(choices: TokenStream) -> TokenStream {
    static EXPANDED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let (mut expanded, call) = (EXPANDED.lock().unwrap(), choices.to_string());
    let choice = choices.into_iter().nth(expanded.contains(&call).into());
    expanded.push(call);
    let Some(TokenTree::Group(choice)) = choice else { panic!("write each of two choices in parentheses") };
    choice.stream()
}
