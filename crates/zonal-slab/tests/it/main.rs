//! The crate's tests, in one binary.

mod hosts;
#[path = "../../../zonal/tests/it/links.rs"]
mod links;
mod migration;
#[path = "../../../zonal/tests/it/model/mod.rs"]
mod model;
mod moves_model;
mod packed;
mod packed_model;
mod panics;
mod steps;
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
fn containers_match_stds_through_transactions_with_a_step_before_each() {
    struct Step;

    impl model::Interlude<zonal_slab::Slab> for Step {
        fn run<T: zonal::Root<Discipline = zonal_slab::Slab>>(
            zone: &mut zonal::Zone<T>,
            rng: &mut fastrand::Rng,
        ) {
            use zonal_slab::Collected;
            zone.verify().unwrap();
            zone.collect_by(rng.usize(..100));
        }
    }

    model::check_transactions_with::<zonal_slab::Slab, Step>();
}
