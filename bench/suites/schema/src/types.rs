//! Two versions of a package, for each side. The second adds `tags` and widens `installed_size`.

use zonal_bench::debian;

macro_rules! package {
    ($(#[$attribute:meta])* $name:ident, $installed_size:ty $(, $(#[$added:meta])* tags: $tags:ty)?) => {
        $(#[$attribute])*
        pub struct $name {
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
            pub installed_size: $installed_size,
            pub depends: Vec<String>,
            $($(#[$added])* pub tags: $tags,)?
        }
    };
}

pub mod zoned {
    use zonal::{String, Vec, zoned};

    package!(
        #[zoned]
        #[derive(serde::Serialize, serde::Deserialize)]
        Old,
        u32
    );
    package!(#[zoned] #[derive(serde::Serialize)] New, u64, #[zoned(default)] tags: Vec<String>);
}

pub mod owned {
    use rkyv::{Archive, Deserialize, Serialize};

    package!(
        #[derive(Archive, Serialize, Deserialize, serde::Serialize, serde::Deserialize)]
        Old,
        u32
    );
    package!(#[derive(Archive, Serialize, Deserialize, serde::Serialize)] New, u64, tags: Vec<String>);
}

impl From<&debian::Package<'_>> for owned::Old {
    fn from(package: &debian::Package<'_>) -> owned::Old {
        owned::Old {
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
}

impl From<owned::Old> for owned::New {
    fn from(old: owned::Old) -> owned::New {
        owned::New {
            name: old.name,
            version: old.version,
            architecture: old.architecture,
            section: old.section,
            maintainer: old.maintainer,
            description: old.description,
            homepage: old.homepage,
            filename: old.filename,
            sha256: old.sha256,
            size: old.size,
            installed_size: old.installed_size.into(),
            depends: old.depends,
            tags: Vec::new(),
        }
    }
}
