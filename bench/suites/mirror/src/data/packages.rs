//! Debian's packages: real text of every length.

use zonal_bench::debian;

use super::model;

model! {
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

pub fn owned(package: &debian::Package<'_>) -> Package {
    Package {
        name: package.name.into(),
        version: package.version.into(),
        architecture: package.architecture.into(),
        section: package.section.into(),
        maintainer: package.maintainer.into(),
        description: package.description.into(),
        homepage: package.homepage.map(String::from),
        filename: package.filename.into(),
        sha256: package.sha256.into(),
        size: package.size,
        installed_size: package.installed_size,
        depends: package.depends.iter().map(|&name| name.into()).collect(),
    }
}
