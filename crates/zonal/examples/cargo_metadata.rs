//! A serde model of `cargo metadata`'s output, stored in a zone by adding `Mirror` to its derives.
//!
//! ```sh
//! cargo metadata --format-version 1 | cargo run --example cargo_metadata -- workspace.zone
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use zonal::{Mirror, Mirrored, Zone};

#[derive(Mirror, Deserialize, PartialEq)]
struct Metadata {
    packages: Vec<Package>,
    workspace_members: BTreeSet<PackageId>,
    resolve: Option<Resolve>,
    workspace_root: PathBuf,
    version: usize,
}

#[derive(Mirror, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct PackageId(String);

#[derive(Mirror, Deserialize, PartialEq)]
struct Package {
    id: PackageId,
    name: String,
    version: String,
    license: Option<String>,
    dependencies: Vec<Dependency>,
    targets: Vec<Target>,
    features: BTreeMap<String, Vec<String>>,
    manifest_path: PathBuf,
}

#[derive(Mirror, Deserialize, PartialEq)]
struct Dependency {
    name: String,
    req: String,
    kind: Option<DependencyKind>,
    optional: bool,
    features: Vec<String>,
    path: Option<PathBuf>,
}

#[derive(Mirror, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum DependencyKind {
    Dev,
    Build,
}

#[derive(Mirror, Deserialize, PartialEq)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    doctest: bool,
}

#[derive(Mirror, Deserialize, PartialEq)]
struct Resolve {
    nodes: Vec<Node>,
    root: Option<PackageId>,
}

#[derive(Mirror, Deserialize, PartialEq)]
struct Node {
    id: PackageId,
    dependencies: Vec<PackageId>,
    features: Vec<String>,
}

/// Saves the metadata to `file`, and lists the workspace's packages from there.
pub fn run(json: impl Read, file: &Path, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let metadata: Metadata = serde_json::from_reader(json)?;
    zonal::save(file, &metadata)?;
    assert!(zonal::load::<Metadata>(file)? == metadata);

    // This reads the file's bytes in place, and builds no `String` or `Vec`.
    let zone = Zone::<Mirrored<Metadata>>::open(file)?;
    for package in zone.packages.iter().filter(|package| zone.workspace_members.contains(&package.id)) {
        let needed = package.dependencies.iter().filter(|other| other.kind.is_none() && !other.optional);
        writeln!(out, "{} {} needs {} crates", package.name, package.version, needed.count())?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args_os().nth(1).ok_or("name the file to write, and pipe in `cargo metadata`")?;
    run(io::stdin().lock(), file.as_ref(), &mut io::stdout().lock())
}
