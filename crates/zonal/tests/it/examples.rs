//! The examples, which assert what they print.

#[allow(unsafe_code)]
#[path = "../../examples/custom_zone.rs"]
pub mod custom_zone;

#[test]
fn a_users_discipline_gets_graphs_compaction_and_images() {
    custom_zone::main().unwrap();
}
