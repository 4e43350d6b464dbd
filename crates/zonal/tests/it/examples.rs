//! The examples, which assert what they print.

#[allow(dead_code)]
#[path = "../../examples/cargo_metadata.rs"]
mod cargo_metadata;
#[allow(unsafe_code)]
#[path = "../../examples/custom_zone.rs"]
pub mod custom_zone;

#[test]
fn this_workspaces_metadata_is_stored_by_derives_alone() {
    let arguments = ["metadata", "--format-version", "1", "--no-deps", "--offline"];
    let json = std::process::Command::new(env!("CARGO")).args(arguments).output().unwrap().stdout;
    let (folder, mut listing) = (tempfile::tempdir().unwrap(), Vec::new());
    cargo_metadata::run(&json[..], &folder.path().join("workspace.zone"), &mut listing).unwrap();
    let line = format!("zonal-macros {} needs 4 crates", env!("CARGO_PKG_VERSION"));
    assert!(String::from_utf8(listing).unwrap().lines().any(|listed| listed == line));
}

#[test]
fn a_users_discipline_gets_graphs_compaction_and_images() {
    custom_zone::main().unwrap();
}
