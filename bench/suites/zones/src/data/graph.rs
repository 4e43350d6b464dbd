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
    #[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
    OwnedPackage,
    String,
    Vec<u32>
);

#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
pub struct OwnedIndex {
    packages: Vec<OwnedPackage>,
    by_name: foldhash::HashMap<String, u32>,
}

pub struct Graph {
    owned: OwnedIndex,
    /// Every name and one in ten that is absent, shuffled, and laid out in that order.
    queries: Vec<String>,
}

impl Graph {
    pub fn new(packages: &[debian::Package<'_>]) -> Graph {
        let absent = packages.iter().step_by(10).map(|package| format!("{}-absent", package.name));
        let mut queries: Vec<String> =
            packages.iter().map(|package| package.name.into()).chain(absent).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut queries);
        let owned = packages.iter().zip(debian::edges(packages)).map(|(p, edges)| OwnedPackage {
            name: p.name.into(),
            version: p.version.into(),
            maintainer: p.maintainer.into(),
            description: p.description.into(),
            filename: p.filename.into(),
            sha256: p.sha256.into(),
            size: p.size,
            depends: edges,
        });
        let by_name = packages.iter().map(|package| package.name.into()).zip(0..).collect();
        Graph { owned: OwnedIndex { packages: owned.collect(), by_name }, queries: queries.to_vec() }
    }

    /// The names at the two ends of the edge that an edit adds.
    fn new_edge(&self, record: usize) -> (&str, &str) {
        (&self.owned.packages[record].name, &self.owned.packages[0].name)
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

impl Data for Graph {
    type Zoned = zonal::HashMap<zonal::String, Ref<Package>>;
    type Owned = OwnedIndex;

    fn build_zone(&self, arena: Arena) -> Zone<Self::Zoned> {
        let mut zone = Zone::<Self::Zoned>::new_in(arena, Empty);
        zone.edit(|z| {
            let packages = &self.owned.packages;
            let add = |p: &OwnedPackage| {
                z.add(NewPackage {
                    name: &p.name,
                    version: &p.version,
                    maintainer: &p.maintainer,
                    description: &p.description,
                    filename: &p.filename,
                    sha256: &p.sha256,
                    size: p.size,
                    depends: Empty,
                })
            };
            let handles: Vec<_> = packages.iter().map(add).collect();
            for (&handle, package) in handles.iter().zip(packages) {
                z[handle].depends_mut().set(package.depends.iter().map(|&edge| handles[edge as usize]));
            }
            z.extend(packages.iter().map(|package| package.name.as_str()).zip(handles));
        });
        zone
    }

    fn owned(&self) -> &Self::Owned {
        &self.owned
    }

    fn records(&self) -> usize {
        self.owned.packages.len()
    }

    fn grow_zone(&self, zone: &mut Zone<Self::Zoned>, record: usize) {
        let (from, to) = self.new_edge(record);
        zone.edit(|z| {
            let (from, to) = (z[from].handle(), z[to].handle());
            z[from].depends_mut().push(to);
        });
    }

    fn grow_owned(&self, owned: &mut OwnedIndex, record: usize) {
        let (from, to) = self.new_edge(record);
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
