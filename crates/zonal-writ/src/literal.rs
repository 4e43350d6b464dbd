//! The `writ!` macro.

use serde::Serialize;

use crate::build::{Builder, ToWrit, write_map};
use crate::document::Document;
use crate::error::Error;
use crate::serde::Serde;

/// Builds a [`Document`] from a JSON-like literal.
///
/// A key is a bare word, a string literal, or any string in parentheses. A value is `null`, an array, a map, or a
/// Rust expression that is [`ToWrit`] or else `Serialize`; it is borrowed, not moved.
///
/// ```
/// use zonal_writ::writ;
///
/// let (name, sizes) = ("zonal", vec![1, 2]);
/// let doc = writ!({ name: name, "content-type": null, (name.to_uppercase()): [sizes, -0.5, { ok: 1 < 2 }] });
/// assert_eq!(doc.to_json()?, r#"{"name":"zonal","content-type":null,"ZONAL":[[1,2],-0.5,{"ok":true}]}"#);
/// # Ok::<(), zonal_writ::Error>(())
/// ```
///
/// # Panics
///
/// If a captured value is absent, or fails to serialize.
#[macro_export]
macro_rules! writ {
    ({ $($entries:tt)* }) => { $crate::__writ!(@document { $($entries)* }) };
    ($key:tt : $($rest:tt)+) => { $crate::__writ!(@document { $key : $($rest)+ }) };
    () => { $crate::__writ!(@document {}) };
    ($($value:tt)+) => { $crate::__writ!(@document $($value)+) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __writ {
    // Expressions are evaluated outside any closure, so that `?` and `.await` in them work as anywhere else.
    (@document $($value:tt)+) => {{
        #[allow(unused_imports)]
        use $crate::__literal::{Part, ViaSerde as _, ViaWrit as _};
        let document = $crate::__literal::document(&$crate::__writ!(@value $($value)+));
        document
    }};

    (@value null) => { Part::Value(&()) };
    (@value [ $($elements:tt)* ]) => { Part::Array(&$crate::__writ!(@array [] $($elements)*)) };
    (@value { $($entries:tt)* }) => { Part::Map(&$crate::__writ!(@map [] $($entries)*)) };
    (@value $value:expr) => { Part::Value(&(&$crate::__literal::Capture(&$value)).source()) };

    // Where each remaining value is one token, all are taken in one step, which keeps long literals shallow.
    (@array [$($done:expr,)*] $($value:tt),* $(,)?) => { [$($done,)* $($crate::__writ!(@value $value),)*] };
    (@array [$($done:expr,)*] $value:tt, $($rest:tt)*) => {
        $crate::__writ!(@array [$($done,)* $crate::__writ!(@value $value),] $($rest)*)
    };
    (@array [$($done:expr,)*] $value:expr $(, $($rest:tt)*)?) => {
        $crate::__writ!(@array [$($done,)* $crate::__writ!(@value $value),] $($($rest)*)?)
    };

    (@map [$($done:expr,)*] $($key:tt : $value:tt),* $(,)?) => {
        [$($done,)* $(($crate::__writ!(@key $key), $crate::__writ!(@value $value)),)*]
    };
    (@map [$($done:expr,)*] $key:tt : $value:tt, $($rest:tt)*) => {
        $crate::__writ!(@map [$($done,)* ($crate::__writ!(@key $key), $crate::__writ!(@value $value)),] $($rest)*)
    };
    (@map [$($done:expr,)*] $key:tt : $value:expr $(, $($rest:tt)*)?) => {
        $crate::__writ!(@map [$($done,)* ($crate::__writ!(@key $key), $crate::__writ!(@value $value)),] $($($rest)*)?)
    };

    (@key $key:ident) => { ::core::stringify!($key).trim_start_matches("r#") };
    (@key $key:expr) => { ::core::convert::AsRef::<str>::as_ref(&$key) };
}

/// A literal, as a tree of borrowed parts.
pub enum Part<'a> {
    /// Anything that is no bracket.
    Value(&'a dyn ToWrit),
    /// `[..]`
    Array(&'a [Part<'a>]),
    /// `{..}`
    Map(&'a [(&'a str, Part<'a>)]),
}

impl ToWrit for Part<'_> {
    fn write_to(&self, builder: &mut Builder<'_, '_>) -> Result<(), Error> {
        match self {
            Part::Value(value) => value.write_to(builder),
            Part::Array(elements) => elements.write_to(builder),
            Part::Map(entries) => write_map(builder, entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

/// The document of a literal.
#[track_caller]
pub fn document(root: &Part<'_>) -> Document {
    match Document::new(root) {
        Ok(document) => document,
        Err(error) => panic!("{error}"),
    }
}

/// A captured value. `(&Capture(..)).source()` picks [`ToWrit`] where the type has it, and serde otherwise.
pub struct Capture<'a, T: ?Sized>(pub &'a T);

/// The first choice for a [`Capture`].
pub trait ViaWrit<'a, T: ?Sized> {
    /// The value.
    fn source(&self) -> &'a T;
}

impl<'a, T: ToWrit + ?Sized> ViaWrit<'a, T> for Capture<'a, T> {
    fn source(&self) -> &'a T {
        self.0
    }
}

/// The second choice for a [`Capture`].
pub trait ViaSerde<'a, T: ?Sized> {
    /// The value.
    fn source(&self) -> Serde<&'a T>;
}

impl<'a, T: Serialize + ?Sized> ViaSerde<'a, T> for &Capture<'a, T> {
    fn source(&self) -> Serde<&'a T> {
        Serde(self.0)
    }
}
