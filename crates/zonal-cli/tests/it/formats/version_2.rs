//! Version 2, with its table of checksums, its live files and the types that mirror std's.

#![allow(clippy::type_complexity, reason = "one struct holds every small type")]

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZero;
use std::ops::{Bound, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use zonal::{Editor, Link, Mirror, Mirrored, Mut, Relocatable, Zone, ZoneId};
use zonal_slab::Slab;
use zonal_writ::{Document, Edit, Writ};

use super::{
    Catalog, NewPackage, NewState, Package, catalog, check_catalog, check_document, document, opened, shelf,
};

const TYPED: &[u8] = include_bytes!("../../images/v2/typed.zone");
const SLAB: &[u8] = include_bytes!("../../images/v2/slab.zone");
const NESTED: &[u8] = include_bytes!("../../images/v2/nested.zone");
const WRIT: &[u8] = include_bytes!("../../images/v2/writ.zone");
const CHUNKED: &[u8] = include_bytes!("../../images/v2/chunked.zone");
const MIRRORED: &[u8] = include_bytes!("../../images/v2/mirrored.zone");
const LIVE: &[u8] = include_bytes!("../../images/v2/live.zone");
const LIVE_WRIT: &[u8] = include_bytes!("../../images/v2/live-writ.zone");

/// Three chunks, so that the table is padded, and no two alike.
fn chunked() -> Zone<zonal::Vec<u8>> {
    Zone::new((0..33_000_u32).map(|n| (n % 251) as u8))
}

#[derive(Mirror, Debug, PartialEq)]
struct Lease {
    wide: (u128, i128),
    sizes: (usize, isize),
    counts: (NonZero<u16>, Option<NonZero<u32>>, NonZero<u128>),
    length: Duration,
    start: SystemTime,
    hosts: BTreeMap<IpAddr, SocketAddr>,
    ranges: (Range<u8>, RangeInclusive<u8>, RangeFrom<u8>, RangeTo<u8>, RangeToInclusive<u8>),
    bounds: [Bound<i8>; 3],
    renewals: Vec<Result<Renewal, String>>,
    owners: [Arc<str>; 2],
    note: Option<Box<str>>,
    ports: BTreeSet<u16>,
    kind: PhantomData<u8>,
}

#[derive(Mirror, Debug, PartialEq)]
enum Renewal {
    Never,
    After(Duration),
    At { hour: u8 },
}

fn lease() -> Lease {
    let hosts = [("192.0.2.1", "[2001:db8::1%7]:443"), ("2001:db8::2", "192.0.2.2:80")];
    let (length, owner) = (Duration::new(90, 5), Arc::<str>::from("the release team"));
    Lease {
        wide: (1 << 100, -(1 << 70)),
        sizes: (7, -7),
        counts: (NonZero::<u16>::MAX, NonZero::new(3), NonZero::<u128>::MAX),
        length,
        start: UNIX_EPOCH + Duration::from_millis(1_000_000_000_500),
        hosts: hosts.map(|(host, socket)| (host.parse().unwrap(), socket.parse().unwrap())).into(),
        ranges: (1..2, 3..=4, 5.., ..6, ..=7),
        bounds: [Bound::Included(-1), Bound::Excluded(1), Bound::Unbounded],
        renewals: vec![
            Ok(Renewal::Never),
            Ok(Renewal::After(length)),
            Ok(Renewal::At { hour: 4 }),
            Err("refused".into()),
        ],
        owners: [Arc::clone(&owner), owner],
        note: Some("a note".into()),
        ports: [443, 80].into(),
        kind: PhantomData,
    }
}

#[cfg_attr(test, test)]
pub fn version_2_still_opens() {
    check_catalog::<Relocatable>(TYPED);
    check_catalog::<Slab>(SLAB);
    opened(NESTED, shelf());
    check_document(WRIT);
    assert!(Zone::<zonal::Vec<u8>>::from_bytes(CHUNKED).unwrap() == chunked());

    // This does not migrate, so the schema is pinned too.
    let restored = Lease::from_zoned(&Zone::<Mirrored<Lease>>::from_bytes(MIRRORED).unwrap()).unwrap();
    assert_eq!(restored, lease());
    assert!(Arc::ptr_eq(&restored.owners[0], &restored.owners[1]));
}

/// The commits of the live files. In `live.zone` a checkpoint has applied all but the last two.
const COMMITS: u8 = 10;

/// It leaves spare room in a vector and in a string, patches earlier commits, and fills the table of exports until it moves.
fn edit_catalog(z: &mut Editor<'_, Catalog>, commit: u8) {
    let name = format!("package {commit}");
    let libc = z.handle(&z.by_name["c"]);
    let package = z.add(NewPackage { name: &name, state: NewState::Broken(u32::from(commit)), deps: [libc] });
    z.by_name_mut().insert(&name, package);
    z.texts_mut().push(&name);
    z.texts_mut()[6].push_str(&name);
    z.ordered_mut().remove(&i16::from(commit));
    let link: Link<Package> = z.export(package).unwrap();
    if commit % 2 == 1 {
        z.withdraw(Link::<Package>::new(link.zone().unwrap(), link.number() - 1)).unwrap();
    }
}

fn edit_document(root: &mut Mut<'_, Writ>, commit: u8) -> Result<(), zonal_writ::Error> {
    root.set_at("/packed/flat/-", commit)?;
    root.set_at(format!("/tables/0/key {commit}"), "a value in a block")?;
    root.copy_at("/texts/1", "/records/-")
}

#[cfg_attr(test, test)]
pub fn live_files_of_version_2_still_open() {
    let mut expected = catalog::<Relocatable>();
    (0..COMMITS).for_each(|commit| expected.edit(|z| edit_catalog(z, commit)));
    let zone = opened(LIVE, expected);
    for commit in 0..COMMITS {
        let found = zone.resolve(Link::<Package>::new(ZoneId::new(7).unwrap(), 3 + u64::from(commit)));
        let name = (commit % 2 == 1).then(|| format!("package {commit}"));
        assert_eq!(found.ok().map(|package| package.name.to_string()), name);
    }

    // Without the later mark, the last commit is found by its own checksums.
    for mark in [512, 1024] {
        let mut torn = LIVE.to_vec();
        torn[mark..mark + 512].fill(0);
        assert!(Zone::<Catalog>::from_bytes(&torn).unwrap() == zone);
    }

    let mut expected = document();
    (0..COMMITS).for_each(|commit| expected.edit(|root| edit_document(root, commit)).unwrap());
    assert_eq!(Document::from_bytes(LIVE_WRIT).unwrap().to_string(), expected.to_string());
}
