//! Tests through the public API.

mod front;
mod programs;
