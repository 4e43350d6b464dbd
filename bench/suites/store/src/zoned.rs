//! The package list as linked zones.

use zonal::{Empty, Link, Ref, Zone, ZoneId, zoned};
use zonal_store::{Error, Store, new_id};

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

/// Writes the list in one transaction, with `per_zone` packages to a zone.
pub fn load(store: &Store, list: &List<'_>, per_zone: usize) {
    let (first_id, mut all) = (new_id().get() / 2 + 1, store.write().unwrap());
    let id_of = |at: usize| ZoneId::new(first_id + (at / per_zone) as u64).unwrap();
    // A new zone numbers its exports from 0, so a link can be made before its target.
    let link_to = |at: usize| Link::<Package>::new(id_of(at), (at % per_zone) as u64);
    for first in (0..list.keys.len()).step_by(per_zone) {
        let mut zone = Zone::<Group>::new(Empty);
        zone.set_id(id_of(first));
        zone.edit(|z| {
            for at in first..list.keys.len().min(first + per_zone) {
                let package = list.package(at);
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
                    depends: list.dependencies(at).map(link_to),
                });
                z.push(package);
                assert_eq!(z.export(package), Ok(link_to(at)));
            }
        });
        all.put(&list.keys[first], &zone).unwrap();
    }
    all.commit().unwrap();
}

pub fn set_version(store: &Store, key: &str, index: usize, version: &str) {
    let edit = store.edit::<Group, _, Error>(key, |z| {
        let package = z[index].handle();
        z[package].version_mut().set(version);
        Ok(())
    });
    edit.unwrap();
}
