//! The rows beside rkyv, for any data set.

use std::hint::black_box;

use rkyv::api::high::{HighValidator, to_bytes_in_with_alloc};
use rkyv::bytecheck::CheckBytes;
use rkyv::de::Pool;
use rkyv::rancor::{Failure, Strategy};
use rkyv::ser::allocator::{Arena, ArenaHandle};
use rkyv::util::AlignedVec;
use rkyv::{Archive, Archived, Deserialize, Serialize};
use zonal::image::{self, Checksum};
use zonal::{Image, Relocatable, Root, Zone};
use zonal_bench::{Report, Unit};

const METRICS: [&str; 11] = [
    "build",
    "build-no-reuse",
    "build-vs-serialize",
    "image",
    "image-checksum",
    "image-unedited",
    "validate",
    "validate-checksum",
    "edit",
    "read",
    "size",
];

type Serializer<'a> = rkyv::api::high::HighSerializer<AlignedVec, ArenaHandle<'a>, Failure>;

/// Source records, and what each side does with them. A read returns a digest of what it saw.
pub trait Data {
    type Zoned: Root<Discipline = Relocatable>;
    type Owned: for<'a> Serialize<Serializer<'a>>
        + Archive<
            Archived: for<'a> CheckBytes<HighValidator<'a, Failure>>
                          + Deserialize<Self::Owned, Strategy<Pool, Failure>>,
        >;

    fn build_zone(&self, arena: zonal::Arena) -> Zone<Self::Zoned>;
    fn build_owned(&self) -> Self::Owned;
    fn grow_zone(&self, zone: &mut Zone<Self::Zoned>);
    fn grow_owned(&self, owned: &mut Self::Owned);
    fn scan_zoned(root: &Self::Zoned) -> u64;
    fn scan_archived(root: &Archived<Self::Owned>) -> u64;

    fn look_up_zoned(&self, _root: &Self::Zoned) -> Option<u64> {
        None
    }

    fn look_up_archived(&self, _root: &Archived<Self::Owned>) -> Option<u64> {
        None
    }
}

/// rkyv at its best: one output buffer and one scratch arena, reused, and an error type that costs nothing.
#[derive(Default)]
struct Archiver {
    bytes: AlignedVec,
    scratch: Arena,
}

impl Archiver {
    fn write(&mut self, value: &impl for<'a> Serialize<Serializer<'a>>) {
        let mut bytes = std::mem::take(&mut self.bytes);
        bytes.clear();
        self.bytes = to_bytes_in_with_alloc(value, bytes, self.scratch.acquire()).unwrap();
    }
}

fn access<D: Data>(bytes: &[u8]) -> &Archived<D::Owned> {
    rkyv::access::<_, Failure>(black_box(bytes)).unwrap()
}

fn view<D: Data>(bytes: &[u8], checksum: Checksum) -> &D::Zoned {
    zonal::raw::view(black_box(bytes), checksum).unwrap()
}

pub fn run<D: Data>(report: &mut Report, input: &str, data: impl FnOnce() -> D) {
    if !METRICS.iter().any(|metric| report.wants(metric, input)) {
        return;
    }
    let data = &data();
    let (mut out, mut archiver) = (Image::new(), Archiver::default());
    let (mut zone, owned) = (data.build_zone(zonal::Arena::new()), data.build_owned());
    // Live data is data that has been edited, so that each image takes a walk and not just a copy.
    zone.edit(|_| ());
    archiver.write(&owned);
    let (ours, theirs) = (zone.to_bytes(), archiver.bytes.clone());
    let (root, archived) = (view::<D>(&ours, Checksum::Verify), access::<D>(&theirs));
    assert_eq!(D::scan_zoned(root), D::scan_archived(archived), "{input}: the scans disagree");
    assert_eq!(data.look_up_zoned(root), data.look_up_archived(archived), "{input}: the lookups disagree");

    let mut arena = zonal::Arena::new();
    let mut build = || {
        let zone = data.build_zone(std::mem::take(&mut arena));
        zone.write_into(&mut out).unwrap();
        arena = zone.into_arena();
    };
    report.time("build", input, "rkyv", &mut build, || archiver.write(&data.build_owned()));
    report.time("build-vs-serialize", input, "rkyv", &mut build, || archiver.write(black_box(&owned)));

    let fresh = || data.build_zone(zonal::Arena::new()).to_bytes();
    report.time("build-no-reuse", input, "rkyv", fresh, || {
        rkyv::to_bytes::<Failure>(&data.build_owned()).unwrap()
    });

    let unedited = Zone::<D::Zoned>::from_bytes(&ours).unwrap();
    for (metric, zone, checksum) in [
        ("image", &zone, Checksum::Skip),
        ("image-checksum", &zone, Checksum::Verify),
        ("image-unedited", &unedited, Checksum::Verify),
    ] {
        let write = || image::write(black_box(zone), &mut out, checksum).unwrap();
        report.time(metric, input, "rkyv", write, || archiver.write(black_box(&owned)));
    }
    for (metric, checksum) in [("validate", Checksum::Skip), ("validate-checksum", Checksum::Verify)] {
        report.time(metric, input, "rkyv", || view::<D>(&ours, checksum), || access::<D>(&theirs));
    }

    let edit_zone = |out: &mut Image| {
        let mut zone = Zone::<D::Zoned>::from_bytes(black_box(&ours)).unwrap();
        data.grow_zone(&mut zone);
        zone.write_into(out).unwrap();
    };
    let edit_owned = |archiver: &mut Archiver| {
        let mut owned = rkyv::deserialize::<D::Owned, Failure>(access::<D>(&theirs)).unwrap();
        data.grow_owned(&mut owned);
        archiver.write(&owned);
    };
    edit_zone(&mut out);
    edit_owned(&mut archiver);
    let edited = D::scan_zoned(view::<D>(&out, Checksum::Verify));
    assert_eq!(edited, D::scan_archived(access::<D>(&archiver.bytes)), "{input}: the edits disagree");
    assert_ne!(edited, D::scan_zoned(root), "{input}: the edit changed nothing");
    report.time("edit", input, "rkyv", || edit_zone(&mut out), || edit_owned(&mut archiver));

    let scan = format!("{input} scan");
    report.time(
        "read",
        &scan,
        "rkyv",
        || D::scan_zoned(black_box(root)),
        || D::scan_archived(black_box(archived)),
    );
    if data.look_up_zoned(root).is_some() {
        let (ours, theirs) =
            (|| data.look_up_zoned(black_box(root)), || data.look_up_archived(black_box(archived)));
        report.time("read", &format!("{input} lookup"), "rkyv", ours, theirs);
    }
    report.row("size", input, "rkyv", Unit::Bytes, (ours.len() as f64, theirs.len() as f64));
}
