//! JSON and Writ text, in and out. One parser and one printer serve both.

mod arrays;
mod gaps;
mod maps;
mod numbers;
mod parse;
mod print;
mod read;
mod scan;
mod strings;
mod writ_syntax;

pub use parse::MAX_DEPTH;
pub use print::Format;
pub use read::Syntax;
