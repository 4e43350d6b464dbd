//! A user who skips releases gets the same data as one who installs them all.

use std::num::ParseIntError;

use zonal::{Mirror, Mirrored, Zone, ZoneFile, zoned};

use super::migrated;

fn numbers(version: &str) -> Result<Vec<u32>, ParseIntError> {
    version.split('.').map(str::parse).collect()
}

#[test]
fn a_skipped_release_loses_nothing() {
    #[zoned]
    struct First {
        version: zonal::String,
    }

    // It had both fields, and filled the new one in an edit.
    #[zoned]
    struct Second {
        version: zonal::String,
        #[zoned(default)]
        release: zonal::Vec<u32>,
    }

    #[zoned]
    struct Third {
        #[zoned(try_from(version: zonal::String => numbers))]
        #[zoned(from(version: zonal::String, release: zonal::Vec<u32> => |_, release| release))]
        release: zonal::Vec<u32>,
    }

    let first = Zone::<First>::new(NewFirst { version: "5.2.15" });
    assert_eq!(migrated::<Third>(&first).release, [5, 2, 15]);
    let mut second = migrated::<Second>(&first);
    second.edit(|z| z.release_mut().extend([5, 2, 16]));
    assert_eq!(migrated::<Third>(&second).release, [5, 2, 16]);
}

#[derive(Mirror)]
struct First {
    version: String,
    deps: Vec<String>,
    is_held: bool,
    host: String,
    port: u16,
}

#[derive(Mirror)]
struct Second {
    #[mirror(try_from(version: String => |text| numbers(&text)))]
    release: Vec<u32>,
    deps: Vec<Dep>,
    is_held: bool,
    server: Server,
}

#[derive(Mirror, Debug, PartialEq)]
struct Third {
    #[mirror(alias = "version")]
    release: Release,
    deps: std::collections::BTreeSet<Dep>,
    #[mirror(alias = "is_held")]
    state: State,
    server: Server,
}

#[derive(Mirror, Debug, PartialEq)]
#[mirror(try_from(Numbers => |Numbers(all)| all.try_into().map(Release::of).map_err(|_| "it needs three numbers")))]
struct Release {
    major: u32,
    rest: (u32, u32),
}

impl Release {
    fn of([major, minor, patch]: [u32; 3]) -> Release {
        Release { major, rest: (minor, patch) }
    }
}

#[derive(Mirror)]
#[mirror(try_from(String => |text| numbers(&text).map(Numbers)))]
struct Numbers(Vec<u32>);

#[derive(Mirror, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Dep {
    #[mirror(wraps)]
    name: String,
    #[mirror(default)]
    is_optional: bool,
}

#[derive(Mirror, Debug, PartialEq)]
#[mirror(from(bool => |is_held| if is_held { State::Held } else { State::Free }))]
enum State {
    Free,
    Held,
}

#[derive(Mirror, Debug, PartialEq)]
struct Server {
    host: String,
    port: u32,
}

#[test]
fn a_derived_type_comes_out_the_same_by_every_way() -> Result<(), zonal::Error> {
    let deps = vec!["zlib".into(), "libc".into()];
    let first = First { version: "5.2.15".into(), deps, is_held: true, host: "deb".into(), port: 80 };
    let third = Third {
        release: Release::of([5, 2, 15]),
        deps: ["libc", "zlib"].map(|name| Dep { name: name.into(), is_optional: false }).into(),
        state: State::Held,
        server: Server { host: "deb".into(), port: 80 },
    };
    assert_eq!(zonal::from_bytes::<Third>(&zonal::to_bytes(&first)?)?, third);

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("package.zone");
    zonal::save(&path, &first)?;
    zonal::save(&path, &zonal::load::<Second>(&path)?)?;
    let loaded = zonal::migrate::<Third>(&path)?;
    assert_eq!((&loaded.value, loaded.was_migrated), (&third, true));

    zonal::to_zone(&first)?.save_live(&path)?;
    assert_eq!(zonal::load::<Third>(&path)?, third);
    Zone::<Mirrored<Third>>::migrate(&path)?.save_live(&path)?;
    assert_eq!(Third::from_zoned(&*ZoneFile::<Mirrored<Third>>::open(&path)?)?, third);
    assert!(!zonal::migrate::<Third>(&path)?.was_migrated);
    Ok(())
}

#[test]
fn an_old_release_reads_a_derived_type_in_part() -> Result<(), zonal::Error> {
    #[derive(Mirror, Debug)]
    struct Host {
        host: String,
    }

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("servers.zone");
    zonal::to_zone(&vec![Server { host: "deb".into(), port: 80 }])?.save_live(&path)?;
    assert!(zonal::load::<Vec<Host>>(&path).unwrap_err().to_string().contains("`Host.port` would be lost"));
    let hosts = zonal::load_partial::<Vec<Host>>(&path)?;
    assert_eq!((&*hosts.read_only()[0].host, hosts.skipped()), ("deb", &["Host.port".to_string()][..]));
    let error = zonal::load_partial::<Vec<First>>(&path).err().unwrap().to_string();
    assert_eq!(error.matches("servers.zone").count(), 1, "{error}");
    Ok(())
}
