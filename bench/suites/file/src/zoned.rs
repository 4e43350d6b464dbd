//! zonal: a map from names to shared records, whose edges are references.

use std::path::Path;

use zonal::{Editor, Empty, Handle, Ref, Zone, ZoneFile, zoned};

use crate::graph::{Change, Graph, Record};
use crate::side::{Database, Side, Walker, choose, walk_from};

#[zoned]
pub struct Package {
    name: zonal::String,
    version: zonal::String,
    maintainer: zonal::String,
    description: zonal::String,
    filename: zonal::String,
    sha256: zonal::String,
    size: u64,
    depends: zonal::Vec<Ref<Package>>,
}

pub type Index = zonal::HashMap<zonal::String, Ref<Package>>;

pub const SIDE: Side = Side {
    name: "zonal",
    create,
    // SAFETY: the suite made the file in a folder of its own, and changes it only through `ZoneFile`.
    open: |path, _| Box::new(unsafe { ZoneFile::<Index>::map_unchecked(path) }.unwrap()),
};

fn create(path: &Path, graph: &Graph<'_>) {
    let mut zone = Zone::<Index>::new(Empty);
    zone.edit(|z| {
        let handles: Vec<_> = (0..graph.len()).map(|id| add(z, &graph.record(id))).collect();
        for (id, &package) in (0..).zip(&handles) {
            z[package].depends_mut().set(graph.depends(id).map(|edge| handles[edge as usize]));
        }
    });
    zone.save_live(path).unwrap();
}

/// Adds a record, as yet without its edges.
fn add<'z>(z: &mut Editor<'z, Index>, Record { name, fields, .. }: &Record<'_>) -> Handle<'z, Package> {
    let package = z.add(NewPackage {
        name,
        version: fields.version,
        maintainer: fields.maintainer,
        description: fields.description,
        filename: fields.filename,
        sha256: fields.sha256,
        size: fields.size,
        depends: Empty,
    });
    z.insert(name.as_str(), package);
    package
}

pub fn apply(z: &mut Editor<'_, Index>, change: &Change<'_>) {
    match change {
        Change::Upgrade { name, version, size } => {
            let package = z[name.as_str()].handle();
            z[package].version_mut().set(version);
            z[package].size = *size;
        }
        Change::Add(record, names) => {
            let depends: Vec<_> = names.iter().map(|name| z[name.as_str()].handle()).collect();
            let package = add(z, record);
            z[package].depends_mut().set(depends.into_iter());
        }
        Change::Remove { name } => assert!(z.remove(name.as_str()).is_some()),
    }
}

impl Database for ZoneFile<Index> {
    fn look_up(&self, names: &[String]) -> u64 {
        names.iter().filter_map(|name| self.get(name.as_str())).map(|package| package.size).sum()
    }

    fn walker<'a>(&'a self, starts: &'a [String]) -> Walker<'a> {
        let starts: Vec<&Package> = starts.iter().map(|name| &*self[name.as_str()]).collect();
        let visit = |package: &'a Package, walk: usize| {
            (package.size, choose(&package.depends, walk).map(|next| &**next))
        };
        Box::new(move |range| walk_from(range, |walk| starts[walk], visit))
    }

    fn scan(&self) -> u64 {
        self.values().map(|package| package.size).sum()
    }

    fn commit(&mut self, changes: &[Change<'_>]) {
        let apply_all = |z: &mut Editor<'_, Index>| {
            changes.iter().for_each(|change| apply(z, change));
            Ok::<(), zonal::Error>(())
        };
        self.transact(apply_all).unwrap();
    }
}
