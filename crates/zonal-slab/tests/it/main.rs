//! The crate's tests, in one binary.

#[path = "../../../zonal/tests/it/links.rs"]
mod links;
#[path = "../../../zonal/tests/it/model/mod.rs"]
mod model;
mod packed;
mod packed_model;
mod together;
mod zone;
mod zone_model;
