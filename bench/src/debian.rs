//! Debian's package list, as real input.

use std::collections::HashMap;
use std::process::Command;

/// The fields of one package that the suites use, borrowed from the list's text.
#[derive(Default)]
pub struct Package<'a> {
    pub name: &'a str,
    pub version: &'a str,
    pub architecture: &'a str,
    pub section: &'a str,
    pub maintainer: &'a str,
    pub description: &'a str,
    pub homepage: Option<&'a str>,
    pub filename: &'a str,
    pub sha256: &'a str,
    pub installed_size: u32,
    pub size: u64,
    /// The first alternative of each dependency, without its version.
    pub depends: Vec<&'a str>,
}

/// The output of `apt-cache dumpavail`, reordered: each package once, followed at once by those of its
/// dependencies that have not come yet. So any prefix is a graph with about as many edges to a node as the whole.
///
/// # Panics
///
/// If there is none, with the remedy.
pub fn list() -> String {
    let output =
        Command::new("apt-cache").arg("dumpavail").output().expect("this suite needs Debian's apt-cache");
    assert!(output.stdout.len() > 1_000_000, "the package list is missing: run `apt-get update` first");
    let list = String::from_utf8(output.stdout).expect("the package list is UTF-8");
    let packages: Vec<(&str, Package<'_>)> =
        list.split_terminator("\n\n").map(|text| (text, record(text))).collect();
    let mut pending: Vec<&str> = packages.iter().rev().map(|(_, package)| package.name).collect();
    let mut by_name: HashMap<&str, _> = packages.into_iter().map(|entry| (entry.1.name, entry)).collect();
    let mut ordered = String::new();
    while let Some(name) = pending.pop() {
        if let Some((text, package)) = by_name.remove(name) {
            pending.extend(package.depends.iter().rev());
            ordered.extend([text, "\n\n"]);
        }
    }
    ordered
}

/// The packages of a [`list`].
pub fn parse(list: &str) -> Vec<Package<'_>> {
    list.split_terminator("\n\n").map(record).collect()
}

/// For each package, the positions of those of its dependencies that are among `packages`.
pub fn edges(packages: &[Package<'_>]) -> Vec<Vec<u32>> {
    let positions: HashMap<&str, u32> = packages.iter().map(|package| package.name).zip(0..).collect();
    let of = |package: &Package<'_>| {
        package.depends.iter().filter_map(|name| positions.get(name).copied()).collect()
    };
    packages.iter().map(of).collect()
}

fn record(text: &str) -> Package<'_> {
    let mut package = Package::default();
    for (key, value) in text.lines().filter_map(|line| line.split_once(": ")) {
        match key {
            "Package" => package.name = value,
            "Version" => package.version = value,
            "Architecture" => package.architecture = value,
            "Section" => package.section = value,
            "Maintainer" => package.maintainer = value,
            "Description" => package.description = value,
            "Homepage" => package.homepage = Some(value),
            "Filename" => package.filename = value,
            "SHA256" => package.sha256 = value,
            "Installed-Size" => package.installed_size = value.parse().expect("a size is a number"),
            "Size" => package.size = value.parse().expect("a size is a number"),
            "Depends" => {
                package.depends = value.split(", ").filter_map(|name| name.split([' ', ':']).next()).collect()
            }
            _ => {}
        }
    }
    package
}
