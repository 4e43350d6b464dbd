//! Opening an image, validated, beside building the same graph through edits.

use fastrand::Rng;
use zonal::{Empty, Root, zoned};
use zonal_bench::Report;
use zonal_slab::{HashMap, Ref, Slab, Zone};

use crate::slab::Side;
use crate::workloads::Graph;

#[zoned(in Slab)]
struct Package {
    name: zonal_slab::String,
    size: u64,
    needs: zonal_slab::Vec<Ref<Package>>,
}

type Index = HashMap<zonal_slab::String, Ref<Package>>;

/// Each package's name, and the names of up to eight others.
fn records(count: usize) -> Vec<(String, Vec<String>)> {
    let mut rng = Rng::with_seed(3);
    let name = |number: usize| format!("lib-package-{number}");
    (0..count).map(|n| (name(n), (0..rng.usize(..=8)).map(|_| name(rng.usize(..count))).collect())).collect()
}

fn index(records: &[(String, Vec<String>)]) -> Zone<Index> {
    let mut zone = Zone::<Index>::new(Empty);
    zone.edit(|z| {
        let mut packages = Vec::with_capacity(records.len());
        for (name, _) in records {
            let package = z.add(NewPackage { name: name.as_str(), size: 1, needs: Empty });
            z.insert(name.as_str(), package);
            packages.push(package);
        }
        for (package, (_, needs)) in packages.into_iter().zip(records) {
            let needs = z.own(needs.iter().map(|name| z.get(name.as_str()).unwrap()));
            z[package].needs_mut().set(needs);
        }
    });
    zone
}

fn ring(nodes: usize) -> Zone<crate::slab::Root> {
    let mut side = Side::new();
    side.build(nodes);
    side.0
}

fn compare<T: Root<Discipline = Slab>>(report: &mut Report, input: &str, build: impl Fn() -> Zone<T>) {
    if report.wants("open", input) {
        let image = build().to_bytes();
        let open = || Zone::<T>::from_bytes(&image).unwrap();
        assert!(*open().to_bytes() == *image);
        report.time("open", input, "building", open, build);
    }
}

pub fn run(report: &mut Report) {
    for count in [200, 200_000] {
        let records = records(count);
        compare(report, &format!("{count} named packages"), || index(&records));
    }
    for nodes in [1_000, 1_000_000] {
        compare(report, &format!("ring of {nodes}"), || ring(nodes));
    }
}
