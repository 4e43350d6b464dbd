//! Migration beside rkyv, and JSON in and out beside heap structs, all on mimalloc.

mod types;

use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;
use zonal::reflect::Reflection;
use zonal::{Image, Zone};
use zonal_bench::{Report, debian};

use crate::types::{Borrowed, owned, zoned};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type OldZone = Zone<zonal::Vec<zoned::Old>>;
type NewZone = Zone<zonal::Vec<zoned::New>>;

const SIZES: [(&str, usize); 3] = [("20 KB", 20_000), ("1 MB", 1_000_000), ("25 MB", 25_000_000)];
const BYTES_EACH: usize = 480;

fn main() {
    let mut report = Report::from_arguments();
    let list = debian::list();
    let packages = debian::parse(&list);
    let some = |bytes: usize| -> Vec<owned::Old> {
        packages.iter().take(bytes / BYTES_EACH).map(owned::Old::from).collect()
    };
    for (label, bytes) in SIZES {
        run(&mut report, &format!("packages {label}"), &some(bytes));
    }
    report.finish();
}

fn json_of(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

/// Stored bytes of the old type, checked, to stored bytes of the new one.
fn migrate_zone(old: &[u8], new: &mut Image) {
    NewZone::migrate_bytes(old).unwrap().write_into(new).unwrap();
}

/// rkyv's quickest way: the new records borrow their text from the old archive, so none is copied twice.
fn migrate_archive(old: &[u8], new: &mut AlignedVec) {
    let packages = rkyv::access::<rkyv::Archived<Vec<owned::Old>>, Failure>(old).unwrap();
    let packages: Vec<Borrowed<'_>> = packages.iter().map(Borrowed::from).collect();
    new.clear();
    rkyv::api::high::to_bytes_in::<_, Failure>(&packages, new).unwrap();
}

fn run(report: &mut Report, input: &str, packages: &Vec<owned::Old>) {
    let json = json_of(packages);
    let zone: OldZone = serde_json::from_str(&json).unwrap();
    assert!(json_of(&zone) == json);

    let (image, archive) = (zone.to_bytes(), rkyv::to_bytes::<Failure>(packages).unwrap());
    let (mut new_image, mut new_archive) = (Image::new(), AlignedVec::new());
    migrate_zone(&image, &mut new_image);
    migrate_archive(&archive, &mut new_archive);
    let expected = json_of(&rkyv::from_bytes::<Vec<owned::New>, Failure>(&new_archive).unwrap());
    assert!(json_of(&NewZone::from_bytes(&new_image).unwrap()) == expected);

    report.time(
        "migrate",
        input,
        "rkyv",
        || migrate_zone(&image, &mut new_image),
        || migrate_archive(&archive, &mut new_archive),
    );
    report.time(
        "json",
        input,
        "serde_json",
        || serde_json::from_str::<OldZone>(&json).unwrap(),
        || serde_json::from_str::<Vec<owned::Old>>(&json).unwrap(),
    );
    report.time("json-out", input, "serde_json", || json_of(&zone), || json_of(packages));
    report.time(
        "current",
        input,
        "from_bytes",
        || OldZone::migrate_bytes(&image).unwrap(),
        || OldZone::from_bytes(&image).unwrap(),
    );
    report.time(
        "reflect",
        input,
        "view",
        || Reflection::new(&image).unwrap(),
        || OldZone::view(&image).unwrap(),
    );
}
