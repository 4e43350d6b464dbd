//! Two versions of a package, for each side. The second adds `tags` and widens `installed_size`.

use rkyv::with::{AsString, Map};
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

/// Archives as `owned::New` does.
#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct Borrowed<'a> {
    #[rkyv(with = AsString)]
    name: &'a str,
    #[rkyv(with = AsString)]
    version: &'a str,
    #[rkyv(with = AsString)]
    architecture: &'a str,
    #[rkyv(with = AsString)]
    section: &'a str,
    #[rkyv(with = AsString)]
    maintainer: &'a str,
    #[rkyv(with = AsString)]
    description: &'a str,
    #[rkyv(with = Map<AsString>)]
    homepage: Option<&'a str>,
    #[rkyv(with = AsString)]
    filename: &'a str,
    #[rkyv(with = AsString)]
    sha256: &'a str,
    size: u64,
    installed_size: u64,
    #[rkyv(with = Map<AsString>)]
    depends: Vec<&'a str>,
    tags: Vec<String>,
}

impl<'a> From<&'a owned::ArchivedOld> for Borrowed<'a> {
    fn from(old: &'a owned::ArchivedOld) -> Borrowed<'a> {
        Borrowed {
            name: &old.name,
            version: &old.version,
            architecture: &old.architecture,
            section: &old.section,
            maintainer: &old.maintainer,
            description: &old.description,
            homepage: old.homepage.as_deref(),
            filename: &old.filename,
            sha256: &old.sha256,
            size: old.size.to_native(),
            installed_size: old.installed_size.to_native().into(),
            depends: old.depends.iter().map(|name| name.as_str()).collect(),
            tags: Vec::new(),
        }
    }
}
