#![allow(missing_docs, dead_code)]
#[path = "it/files/mod.rs"]
mod files;
#[path = "it/types.rs"]
mod types;
