//! `zonal::BTreeMap` beside std's, with random numbers and with package names as keys.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::ops::Bound::{Included, Unbounded};

use zonal::{Empty, Zone};
use zonal_bench::{Report, debian};

/// Races two sides once their answers agree.
fn row(report: &mut Report, input: String, mut ours: impl FnMut() -> u64, mut theirs: impl FnMut() -> u64) {
    if report.wants("btree", &input) {
        assert_eq!(ours(), theirs(), "{input}");
        report.time("btree", &input, "std", ours, theirs);
    }
}

/// The rows for one type of key. Both sides look up `$sought`, a `&$query`.
macro_rules! rows {
    ($name:ident, $item:ty, $ours:ty, $theirs:ty, $query:ty, |$key:ident| $sought:expr) => {
        fn $name(report: &mut Report, label: &str, keys: &[$item]) {
            type Ours = Zone<zonal::BTreeMap<$ours, u64>>;
            type Theirs = BTreeMap<$theirs, u64>;
            let (mut sorted, mut probes) = (keys.to_vec(), keys.to_vec());
            sorted.sort();
            // Small maps get many different probes, so that no branch predictor learns them.
            probes = probes.repeat(50_000usize.div_ceil(keys.len()));
            fastrand::Rng::with_seed(2).shuffle(&mut probes);
            let probes = &probes[..50_000];
            let ours = |keys: &[$item]| {
                let mut zone = Ours::new(Empty);
                zone.edit(|z| keys.iter().zip(0..).for_each(|(&key, value)| _ = z.insert(key, value)));
                zone
            };
            let theirs = |keys: &[$item]| {
                let mut map = Theirs::new();
                keys.iter().zip(0..).for_each(|(&key, value)| _ = map.insert(key.into(), value));
                map
            };
            let name = |operation: &str| format!("{operation}, {label}");
            let orders: Vec<Vec<$item>> = (0..20_000usize.div_ceil(keys.len()))
                .map(|seed| {
                    let mut order = keys.to_vec();
                    fastrand::Rng::with_seed(seed as u64).shuffle(&mut order);
                    order
                })
                .collect();

            row(
                report,
                name("insert"),
                || orders.iter().map(|keys| ours(keys).len() as u64).sum(),
                || orders.iter().map(|keys| theirs(keys).len() as u64).sum(),
            );
            row(report, name("ascending"), || ours(&sorted).len() as u64, || theirs(&sorted).len() as u64);
            for (operation, keys) in [("collect", &orders[..]), ("collect sorted", &[sorted.clone()])] {
                row(
                    report,
                    name(operation),
                    || keys.iter().map(|keys| Ours::new(keys.iter().copied().zip(0..)).len() as u64).sum(),
                    || {
                        let collect =
                            |keys: &Vec<$item>| keys.iter().map(|&key| key.into()).zip(0..).collect();
                        keys.iter().map(collect).map(|map: Theirs| map.len() as u64).sum()
                    },
                );
            }

            let (mut zone, mut map) = (ours(keys), theirs(keys));
            macro_rules! reads {
                ($operation:literal, |$map:ident| $read:expr) => {
                    row(
                        report,
                        name($operation),
                        || {
                            let $map = black_box(&*zone);
                            $read
                        },
                        || {
                            let $map = black_box(&map);
                            $read
                        },
                    )
                };
            }
            reads!("get", |map| probes.iter().map(|$key| map[$sought]).sum());
            reads!("range of 20", |map| {
                let scans = probes.iter().map(|$key| map.range::<$query, _>((Included($sought), Unbounded)));
                scans.map(|scan| scan.take(20).map(|(_, value)| value).sum::<u64>()).sum()
            });
            reads!("iterate", |map| {
                let mut sum = 0;
                for (_, value) in map {
                    sum ^= value;
                }
                sum
            });

            // Each of these puts back what it takes, so every round starts from the same entries.
            let some = &orders[0][..keys.len().min(50_000) / 2];
            row(
                report,
                name("remove, insert"),
                || {
                    zone.edit(|z| {
                        let sum = some.iter().filter_map(|$key| z.remove($sought)).sum();
                        some.iter().for_each(|&key| _ = z.insert(key, 1));
                        sum
                    })
                },
                || {
                    let sum = some.iter().filter_map(|$key| map.remove($sought)).sum();
                    some.iter().for_each(|&key| _ = map.insert(key.into(), 1));
                    sum
                },
            );
            row(
                report,
                name("fill, pop_first"),
                || ours(&sorted).edit(|z| std::iter::from_fn(|| z.pop_first()).map(|(_, value)| value).sum()),
                || {
                    let mut map = theirs(&sorted);
                    std::iter::from_fn(|| map.pop_first()).map(|(_, value)| value).sum()
                },
            );
        }
    };
}

rows!(numbers, u64, u64, u64, u64, |key| key);
rows!(names, &str, zonal::String, String, str, |key| *key);

pub fn run(report: &mut Report, packages: &[debian::Package<'_>]) {
    let mut rng = fastrand::Rng::with_seed(1);
    for (label, len) in [("100 u64", 100), ("10k u64", 10_000), ("1M u64", 1_000_000)] {
        numbers(report, label, &(0..len).map(|_| rng.u64(..)).collect::<Vec<_>>());
    }
    let mut all: Vec<&str> = packages.iter().map(|package| package.name).collect();
    rng.shuffle(&mut all);
    names(report, "100 names", &all[..100]);
    names(report, "all names", &all);
}
