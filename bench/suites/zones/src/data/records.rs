//! Debian's packages as a list of records.

use rkyv::Archived;
use zonal::{Arena, Zone};
use zonal_bench::debian;

use super::{both_sides, weigh};
use crate::images::Data;

pub const BYTES_EACH: usize = 480;

both_sides! {
    pub struct Package {
        pub name: String,
        pub version: String,
        pub architecture: String,
        pub section: String,
        pub maintainer: String,
        pub description: String,
        pub homepage: Option<String>,
        pub filename: String,
        pub sha256: String,
        pub size: u64,
        pub installed_size: u32,
        pub depends: Vec<String>,
    }
}

pub struct Records(Vec<owned::Package>);

impl Records {
    pub fn new(packages: &[debian::Package<'_>]) -> Records {
        let packages = packages.iter().map(|p| owned::Package {
            name: p.name.into(),
            version: p.version.into(),
            architecture: p.architecture.into(),
            section: p.section.into(),
            maintainer: p.maintainer.into(),
            description: p.description.into(),
            homepage: p.homepage.map(String::from),
            filename: p.filename.into(),
            sha256: p.sha256.into(),
            size: p.size,
            installed_size: p.installed_size,
            depends: p.depends.iter().map(|&name| name.into()).collect(),
        });
        Records(packages.collect())
    }
}

macro_rules! scan {
    ($packages:expr) => {
        $packages.iter().fold(0, |sum, p| {
            sum + weigh(&p.name)
                + weigh(&p.version)
                + weigh(&p.architecture)
                + weigh(&p.section)
                + weigh(&p.maintainer)
                + weigh(&p.description)
                + weigh(&p.filename)
                + weigh(&p.sha256)
                + p.homepage.as_deref().map_or(0, weigh)
                + u64::from(p.size)
                + u64::from(u32::from(p.installed_size))
                + p.depends.iter().map(|name| weigh(name)).sum::<u64>()
        })
    };
}

impl Data for Records {
    type Zoned = zonal::Vec<zoned::Package>;
    type Owned = Vec<owned::Package>;

    fn build_zone(&self, arena: Arena) -> Zone<Self::Zoned> {
        let packages = self.0.iter().map(|p| zoned::NewPackage {
            name: &p.name,
            version: &p.version,
            architecture: &p.architecture,
            section: &p.section,
            maintainer: &p.maintainer,
            description: &p.description,
            homepage: p.homepage.as_deref(),
            filename: &p.filename,
            sha256: &p.sha256,
            size: p.size,
            installed_size: p.installed_size,
            depends: &p.depends,
        });
        Zone::new_in(arena, packages)
    }

    fn owned(&self) -> &Self::Owned {
        &self.0
    }

    fn records(&self) -> usize {
        self.0.len()
    }

    fn grow_zone(&self, zone: &mut Zone<Self::Zoned>, record: usize) {
        zone.edit(|z| z[record].depends_mut().push("a-new-dependency"));
    }

    fn grow_owned(&self, owned: &mut Self::Owned, record: usize) {
        owned[record].depends.push("a-new-dependency".into());
    }

    fn scan_zoned(root: &Self::Zoned) -> u64 {
        scan!(root)
    }

    fn scan_archived(root: &Archived<Self::Owned>) -> u64 {
        scan!(root)
    }
}
