//! Debian's packages as a graph with cycles and a map by name. rkyv cannot store a cycle of pointers, so it gets
//! what its users write: 32-bit positions in a vector, which it does not check.

use rkyv::Archived;
use zonal::{Arena, Empty, Ref, Zone, zoned};
use zonal_bench::debian;

use super::weigh;
use crate::images::Data;

pub const BYTES_EACH: usize = 390;

/// The fields that both sides have, and each side's own edges.
macro_rules! package {
    ($(#[$attribute:meta])* $name:ident, $text:ty, $depends:ty) => {
        $(#[$attribute])*
        pub struct $name {
            name: $text,
            version: $text,
            maintainer: $text,
            description: $text,
            filename: $text,
            sha256: $text,
            size: u64,
            depends: $depends,
        }
    };
}

package!(
    #[zoned]
    Package,
    zonal::String,
    zonal::Vec<Ref<Package>>
);
package!(
    #[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
    OwnedPackage,
    String,
    Vec<u32>
);

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct OwnedIndex {
    packages: Vec<OwnedPackage>,
    by_name: foldhash::HashMap<String, u32>,
}

pub struct Graph<'a> {
    packages: &'a [debian::Package<'a>],
    edges: Vec<Vec<u32>>,
    /// Every name and one in ten that is absent, shuffled, and laid out in that order.
    queries: Vec<String>,
}

impl<'a> Graph<'a> {
    pub fn new(packages: &'a [debian::Package<'a>]) -> Graph<'a> {
        let absent = packages.iter().step_by(10).map(|package| format!("{}-absent", package.name));
        let mut queries: Vec<String> =
            packages.iter().map(|package| package.name.into()).chain(absent).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut queries);
        Graph { packages, edges: debian::edges(packages), queries: queries.to_vec() }
    }

    fn edited(&self) -> (&str, &str) {
        (self.packages[self.packages.len() / 2].name, self.packages[0].name)
    }
}

macro_rules! own_weight {
    ($p:expr) => {
        weigh(&$p.name)
            + weigh(&$p.version)
            + weigh(&$p.maintainer)
            + weigh(&$p.description)
            + weigh(&$p.filename)
            + weigh(&$p.sha256)
    };
}

impl Data for Graph<'_> {
    type Zoned = zonal::HashMap<zonal::String, Ref<Package>>;
    type Owned = OwnedIndex;

    fn build_zone(&self, arena: Arena) -> Zone<Self::Zoned> {
        let mut zone = Zone::<Self::Zoned>::new_in(arena, Empty);
        zone.edit(|z| {
            let add = |p: &debian::Package<'_>| {
                z.add(NewPackage {
                    name: p.name,
                    version: p.version,
                    maintainer: p.maintainer,
                    description: p.description,
                    filename: p.filename,
                    sha256: p.sha256,
                    size: p.size,
                    depends: Empty,
                })
            };
            let handles: Vec<_> = self.packages.iter().map(add).collect();
            for (&package, edges) in handles.iter().zip(&self.edges) {
                z[package].depends_mut().set(edges.iter().map(|&edge| handles[edge as usize]));
            }
            z.extend(self.packages.iter().map(|package| package.name).zip(handles));
        });
        zone
    }

    fn build_owned(&self) -> OwnedIndex {
        let packages = self.packages.iter().zip(&self.edges).map(|(p, edges)| OwnedPackage {
            name: p.name.into(),
            version: p.version.into(),
            maintainer: p.maintainer.into(),
            description: p.description.into(),
            filename: p.filename.into(),
            sha256: p.sha256.into(),
            size: p.size,
            depends: edges.clone(),
        });
        let by_name = self.packages.iter().map(|package| package.name.into()).zip(0..).collect();
        OwnedIndex { packages: packages.collect(), by_name }
    }

    fn grow_zone(&self, zone: &mut Zone<Self::Zoned>) {
        let (from, to) = self.edited();
        zone.edit(|z| {
            let (from, to) = (z[from].handle(), z[to].handle());
            z[from].depends_mut().push(to);
        });
    }

    fn grow_owned(&self, owned: &mut OwnedIndex) {
        let (from, to) = self.edited();
        owned.packages[owned.by_name[from] as usize].depends.push(owned.by_name[to]);
    }

    fn scan_zoned(root: &Self::Zoned) -> u64 {
        root.values()
            .map(|p| own_weight!(p) + p.depends.iter().map(|dependency| dependency.size).sum::<u64>())
            .sum()
    }

    fn scan_archived(root: &Archived<OwnedIndex>) -> u64 {
        let packages = root.packages.as_slice();
        let size_at = |position: &Archived<u32>| packages[position.to_native() as usize].size.to_native();
        packages.iter().map(|p| own_weight!(p) + p.depends.iter().map(size_at).sum::<u64>()).sum()
    }

    fn look_up_zoned(&self, root: &Self::Zoned) -> Option<u64> {
        Some(self.queries.iter().filter_map(|name| root.get(name.as_str())).map(|package| package.size).sum())
    }

    fn look_up_archived(&self, root: &Archived<OwnedIndex>) -> Option<u64> {
        let positions = self.queries.iter().filter_map(|name| root.by_name.get(name.as_str()));
        Some(positions.map(|position| root.packages[position.to_native() as usize].size.to_native()).sum())
    }
}
