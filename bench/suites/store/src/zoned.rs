//! The package list as linked zones.

use std::path::Path;

use zonal::{Empty, Link, Ref, Zone, zoned};
use zonal_store::{Store, new_id};

use crate::store::List;

#[zoned]
pub struct Package {
    pub name: zonal::String,
    pub version: zonal::String,
    architecture: zonal::String,
    section: zonal::String,
    maintainer: zonal::String,
    description: zonal::String,
    homepage: Option<zonal::String>,
    filename: zonal::String,
    sha256: zonal::String,
    installed_size: u32,
    pub size: u64,
    pub depends: zonal::Vec<Link<Package>>,
}

/// The root of a zone: some packages, under the key of the first.
pub type Group = zonal::Vec<Ref<Package>>;

/// Writes the list with `per_zone` packages to a zone.
pub fn create(path: &Path, list: &List<'_>, per_zone: usize) {
    let mut store = Store::open(path).unwrap();
    let mut all = store.write().unwrap();
    for copy in 0..list.copies {
        let mut links = Vec::new();
        let mut zones: Vec<Zone<Group>> = list.packages.chunks(per_zone).map(|_| Zone::new(Empty)).collect();
        for (zone, packages) in zones.iter_mut().zip(list.packages.chunks(per_zone)) {
            zone.set_id(new_id());
            zone.edit(|z| {
                for package in packages {
                    let package = z.add(NewPackage {
                        name: package.name,
                        version: package.version,
                        architecture: package.architecture,
                        section: package.section,
                        maintainer: package.maintainer,
                        description: package.description,
                        homepage: package.homepage,
                        filename: package.filename,
                        sha256: package.sha256,
                        installed_size: package.installed_size,
                        size: package.size,
                        depends: Empty,
                    });
                    z.push(package);
                    links.push(z.export(package).unwrap());
                }
            });
        }
        for (first, mut zone) in (0..).step_by(per_zone).zip(zones) {
            zone.edit(|z| {
                for (index, edges) in list.edges[first..][..z.len()].iter().enumerate() {
                    let package = z[index].handle();
                    z[package].depends_mut().set(edges.iter().map(|&target| links[target as usize]));
                }
            });
            all.put(&list.key(copy, first), &zone).unwrap();
        }
    }
    all.commit().unwrap();
    store.compact().unwrap();
}

pub fn set_version(store: &Store, key: &str, index: usize, version: &str) {
    let edit = store.edit::<Group, _>(key, |z| {
        let package = z[index].handle();
        z[package].version_mut().set(version);
    });
    edit.unwrap();
}
