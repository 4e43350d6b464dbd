//! The store's rows. The files lie in the system's temporary folder, which `TMPDIR` chooses.

use std::fs;
use std::path::Path;
use std::time::Instant;

use redb::CompactionMode;
use rkyv::util::AlignedVec;
use zonal::Image;
use zonal_bench::{Report, Unit, debian};
use zonal_store::{Reader, Store};

use crate::peers::{self, PEER};
use crate::server;
use crate::zoned::{self, Group};

/// The largest input, in copies of the list. They make 2.5 million zones, and need 5 GB of disk.
const MOST_COPIES: usize = 40;

/// The package list, one or more times over. A position counts through all the copies.
#[derive(Clone, Copy)]
pub struct List<'a> {
    packages: &'a [debian::Package<'a>],
    edges: &'a [Vec<u32>],
    pub keys: &'a [String],
}

impl<'a> List<'a> {
    pub fn package(&self, at: usize) -> &'a debian::Package<'a> {
        &self.packages[at % self.packages.len()]
    }

    pub fn dependencies(&self, at: usize) -> impl ExactSizeIterator<Item = usize> + use<'a> {
        let index = at % self.packages.len();
        self.edges[index].iter().map(move |&target| at - index + target as usize)
    }

    /// An endless series of changes: a random position, and a version that is new.
    pub fn changes(self, seed: u64) -> impl FnMut() -> (usize, String) {
        let mut rng = fastrand::Rng::with_seed(seed);
        move || (rng.usize(..self.keys.len()), format!("2:{}+deb13u1", rng.u32(..)))
    }

    fn random_positions(self) -> impl Iterator<Item = usize> {
        let mut next = self.changes(1);
        (0..20_000).map(move |_| next().0)
    }

    fn name(&self) -> String {
        format!("{} packages", self.keys.len())
    }
}

/// The keys of each copy fall between those of the others, so a load in this order is scattered.
fn keys_of(packages: &[debian::Package<'_>], copies: usize) -> Vec<String> {
    let key = |copy: usize, name: &str| if copy == 0 { name.into() } else { format!("{name}/{copy}") };
    (0..copies).flat_map(|copy| packages.iter().map(move |package| key(copy, package.name))).collect()
}

pub fn run(report: &mut Report, packages: &[debian::Package<'_>]) {
    // A part takes long to set up, so it is skipped unless `--only` starts as one of its metrics does.
    let only = report.options.only.clone().unwrap_or_default();
    let wanted = only.split(' ').next().unwrap_or_default();
    let wants = |metrics: &[&str]| metrics.iter().any(|metric| metric.starts_with(wanted));
    let (edges, keys) = (debian::edges(packages), keys_of(packages, MOST_COPIES));
    let list = |copies: usize| List { packages, edges: &edges, keys: &keys[..copies * packages.len()] };
    let mut part = |metrics: &[&str], measure: &dyn Fn(&mut Report, &Path)| {
        if wants(metrics) {
            measure(report, tempfile::tempdir().unwrap().path());
        }
    };
    part(&["load"], &|report, folder| loads(report, list(1), folder));
    for copies in [1, 10] {
        part(&["update", "update-open"], &|report, folder| updates(report, list(copies), folder));
    }
    part(&["read", "read-owned", "link", "scan", "scan-owned", "size"], &|report, folder| {
        reads(report, list(1), folder)
    });
    part(&["grain-update", "grain-read", "grain-size", "grain-zone"], &|report, folder| {
        grains(report, list(1), folder)
    });
    part(&["growth"], &|report, folder| growth(report, [list(MOST_COPIES), list(MOST_COPIES / 10)], folder));
    part(&["postgres-1", "postgres-8"], &|report, _| server::run(report, list(1)));
}

fn file_size(path: &Path) -> f64 {
    path.metadata().unwrap().len() as f64
}

/// A compacted store, closed.
fn create(path: &Path, list: List<'_>, per_zone: usize) {
    let mut store = Store::open(path).unwrap();
    zoned::load(&store, &list, per_zone);
    store.compact().unwrap();
}

fn create_peer(path: &Path, list: List<'_>) {
    peers::load(path, &list).compact(CompactionMode::Maximum).unwrap();
}

fn loads(report: &mut Report, list: List<'_>, folder: &Path) {
    let path = folder.join("loaded");
    let load = |load: &dyn Fn()| {
        load();
        fs::remove_file(&path).unwrap();
    };
    report.time(
        "load",
        &list.name(),
        PEER,
        || load(&|| zoned::load(&Store::open(&path).unwrap(), &list, 1)),
        || load(&|| drop(peers::load(&path, &list))),
    );
}

/// Each call changes one package in a store that it opens and closes, or in one that stays open.
fn updater<'a>(list: List<'a>, path: &'a Path, per_zone: usize, stays_open: bool) -> impl FnMut() + 'a {
    let (mut next, kept) = (list.changes(1), stays_open.then(|| Store::open(path).unwrap()));
    move || {
        let (at, version) = next();
        let update = |store: &Store| {
            zoned::set_version(store, &list.keys[at - at % per_zone], at % per_zone, &version)
        };
        kept.as_ref().map_or_else(|| update(&Store::open(path).unwrap()), update);
    }
}

fn peer_updater<'a>(list: List<'a>, path: &'a Path, stays_open: bool) -> impl FnMut() + 'a {
    let (mut next, kept, mut buffer) =
        (list.changes(1), stays_open.then(|| peers::open(path)), AlignedVec::new());
    move || {
        let (at, version) = next();
        match &kept {
            Some(database) => peers::set_version(database, &list.keys[at], &version, &mut buffer),
            None => peers::set_version(&peers::open(path), &list.keys[at], &version, &mut buffer),
        }
    }
}

fn updates(report: &mut Report, list: List<'_>, folder: &Path) {
    let (ours, theirs) = (folder.join("zones"), folder.join("redb"));
    create(&ours, list, 1);
    create_peer(&theirs, list);

    // Both sides make the first change, and read it back.
    let (at, version) = list.changes(1)();
    updater(list, &ours, 1, false)();
    peer_updater(list, &theirs, false)();
    assert_eq!(
        Store::open(&ours).unwrap().get::<Group>(&list.keys[at]).unwrap().unwrap()[0].version,
        version
    );
    let database = peers::open(&theirs);
    assert_eq!(
        peers::view(&peers::snapshot(&database), &list.keys[at], &mut AlignedVec::new()).version,
        *version
    );
    drop(database);

    for (metric, stays_open) in [("update", false), ("update-open", true)] {
        let (ours, theirs) = (updater(list, &ours, 1, stays_open), peer_updater(list, &theirs, stays_open));
        report.time(metric, &list.name(), PEER, ours, theirs);
    }
}

/// Times one lookup of each side, in the same random order, once their answers agree.
fn lookups<T>(
    report: &mut Report,
    [metric, input, peer]: [&str; 3],
    sought: &[T],
    mut ours: impl FnMut(&T) -> u64,
    mut theirs: impl FnMut(&T) -> u64,
) {
    assert!(sought.iter().all(|item| ours(item) == theirs(item)));
    let (mut first, mut second) = (sought.iter().cycle(), sought.iter().cycle());
    report.time(metric, input, peer, || first.next().map(&mut ours), || second.next().map(&mut theirs));
}

fn reads(report: &mut Report, list: List<'_>, folder: &Path) {
    let (ours, theirs) = (folder.join("zones"), folder.join("redb"));
    create(&ours, list, 1);
    create_peer(&theirs, list);
    report.row("size", &list.name(), PEER, Unit::Bytes, (file_size(&ours), file_size(&theirs)));

    let (store, database) = (Store::open(&ours).unwrap(), peers::open(&theirs));
    let (reader, table) = (store.read().unwrap(), peers::snapshot(&database));
    let (mut image, mut buffer) = (Image::new(), AlignedVec::new());
    let keys: Vec<String> = list.random_positions().map(|at| list.keys[at].clone()).collect();
    lookups(
        report,
        ["read", "in an open snapshot", PEER],
        &keys,
        |key| reader.view::<Group>(key, &mut image).unwrap().unwrap()[0].size,
        |key| peers::view(&table, key, &mut buffer).size.into(),
    );
    lookups(
        report,
        ["read", "in a new snapshot", PEER],
        &keys,
        |key| store.read().unwrap().view::<Group>(key, &mut image).unwrap().unwrap()[0].size,
        |key| peers::view(&peers::snapshot(&database), key, &mut buffer).size.into(),
    );
    lookups(
        report,
        ["read-owned", "in an open snapshot", PEER],
        &keys,
        |key| reader.get::<Group>(key).unwrap().unwrap()[0].size,
        |key| std::hint::black_box(peers::owned(peers::view(&table, key, &mut buffer))).size,
    );
    lookups(
        report,
        ["read-owned", "in a new snapshot", PEER],
        &keys,
        |key| store.get::<Group>(key).unwrap().unwrap()[0].size,
        |key| {
            std::hint::black_box(peers::owned(peers::view(&peers::snapshot(&database), key, &mut buffer)))
                .size
        },
    );

    let first_dependency = |key: &String| {
        let link = *reader.get::<Group>(key).unwrap().unwrap()[0].depends.first()?;
        Some((link, peers::view(&table, key, &mut buffer).depends[0].to_string()))
    };
    let links: Vec<_> = keys.iter().filter_map(first_dependency).collect();
    lookups(
        report,
        ["link", "all, in one new snapshot", PEER],
        &[()],
        |()| {
            let reader = store.read().unwrap();
            links.iter().map(|(link, _)| reader.resolve::<Group, _>(*link).unwrap().size).sum()
        },
        |()| {
            let table = peers::snapshot(&database);
            links.iter().map(|(_, key)| u64::from(peers::view(&table, key, &mut buffer).size)).sum()
        },
    );
    lookups(
        report,
        ["link", "in a new snapshot", PEER],
        &links,
        |(link, _)| store.resolve::<Group, _>(*link).unwrap().size,
        |(_, key)| peers::view(&peers::snapshot(&database), key, &mut buffer).size.into(),
    );
    lookups(
        report,
        ["scan", &list.name(), PEER],
        &[()],
        |()| total_size(&reader),
        |()| peers::scan(&table, &mut buffer, |package| package.size.into()),
    );
    lookups(
        report,
        ["scan-owned", &list.name(), PEER],
        &[()],
        |()| reader.scan::<Group>(..).map(|entry| entry.unwrap().1[0].size).sum(),
        |()| peers::scan(&table, &mut buffer, |package| std::hint::black_box(peers::owned(package)).size),
    );
}

pub fn total_size(reader: &Reader<'_>) -> u64 {
    let (mut views, mut total) = (reader.views::<Group>(..), 0);
    while let Some((_, group)) = views.try_next().unwrap() {
        total += group[0].size;
    }
    total
}

fn mean_zone(reader: &Reader<'_>) -> f64 {
    let sizes: Vec<usize> = reader.scan::<Group>(..).map(|entry| entry.unwrap().1.used_bytes()).collect();
    sizes.iter().sum::<usize>() as f64 / sizes.len() as f64
}

/// Zones of more packages, each beside zones of one.
fn grains(report: &mut Report, list: List<'_>, folder: &Path) {
    const PEER: &str = "1 a zone";
    let finest = folder.join("grain 1");
    create(&finest, list, 1);
    let finest_size = file_size(&finest);
    for per_zone in [10, 100, 1000] {
        let path = folder.join(format!("grain {per_zone}"));
        create(&path, list, per_zone);
        let input = format!("{per_zone} a zone");
        report.row("grain-size", &input, PEER, Unit::Bytes, (file_size(&path), finest_size));
        let (coarse, fine) = (updater(list, &path, per_zone, true), updater(list, &finest, 1, true));
        report.time("grain-update", &input, PEER, coarse, fine);

        let stores = [&path, &finest].map(|path| Store::open(path).unwrap());
        let [coarse, fine] = stores.each_ref().map(|store| store.read().unwrap());
        report.row("grain-zone", &input, PEER, Unit::Bytes, (mean_zone(&coarse), mean_zone(&fine)));
        lookups(
            report,
            ["grain-read", &input, PEER],
            &list.random_positions().collect::<Vec<_>>(),
            |&at| coarse.get::<Group>(&list.keys[at - at % per_zone]).unwrap().unwrap()[at % per_zone].size,
            |&at| fine.get::<Group>(&list.keys[at]).unwrap().unwrap()[0].size,
        );
    }
}

/// The bytes that this process has asked Linux to write.
fn bytes_written() -> f64 {
    let counts = fs::read_to_string("/proc/self/io").unwrap();
    counts.lines().find_map(|line| line.strip_prefix("wchar: ")).unwrap().parse().unwrap()
}

/// One run on a large list, beside ten times the figures for a tenth of it.
fn growth(report: &mut Report, lists: [List<'_>; 2], folder: &Path) {
    let [large, small] = lists.map(|list| {
        let path = folder.join("growth");
        let (mut store, start, written_before) =
            (Store::open(&path).unwrap(), Instant::now(), bytes_written());
        zoned::load(&store, &list, 1);
        let (loading, written, size) = (start.elapsed(), bytes_written() - written_before, file_size(&path));
        store.compact().unwrap();
        let (compacting, compacted) = (start.elapsed() - loading, file_size(&path));
        fs::remove_file(path).unwrap();
        [loading.as_secs_f64(), written, size, compacting.as_secs_f64(), compacted]
    });
    let rows = [
        ("loading", Unit::Seconds),
        ("written by loading", Unit::Bytes),
        ("the file", Unit::Bytes),
        ("compacting", Unit::Seconds),
        ("the compacted file", Unit::Bytes),
    ];
    for (row, (input, unit)) in rows.into_iter().enumerate() {
        report.row("growth", input, "ten times a tenth", unit, (large[row], 10.0 * small[row]));
    }
}
