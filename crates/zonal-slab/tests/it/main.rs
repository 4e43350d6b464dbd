//! The crate's tests, in one binary.

#[path = "../../../zonal/tests/it/links.rs"]
mod links;
mod migration;
#[path = "../../../zonal/tests/it/model/mod.rs"]
mod model;
mod packed;
mod packed_model;
mod panics;
mod together;
mod zone;
mod zone_model;

#[test]
fn ordered_maps_match_stds_while_the_zone_is_collected() {
    model::trees::edits_match_std::<zonal_slab::Slab>(|zone, _| {
        zonal_slab::Collected::collect(zone);
    });
    model::trees::edits_match_std_through_images::<zonal_slab::Slab>();
}

#[test]
fn containers_match_stds_through_transactions() {
    model::check_transactions::<zonal_slab::Slab>();
}
