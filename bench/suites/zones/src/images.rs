//! The rows beside rkyv, for any data set. Both sides start from the same value of std's types, and zonal's side
//! always computes or verifies its checksum.

use std::hint::black_box;

use rkyv::api::high::{HighValidator, to_bytes_in_with_alloc};
use rkyv::bytecheck::CheckBytes;
use rkyv::de::Pool;
use rkyv::rancor::{Failure, Strategy};
use rkyv::ser::allocator::{Arena, ArenaHandle};
use rkyv::util::AlignedVec;
use rkyv::{Archive, Archived, Deserialize, Serialize};
use zonal::{Image, Relocatable, Root, Zone};
use zonal_bench::{Report, Unit};

const METRICS: [&str; 8] =
    ["build", "build-no-reuse", "image", "image-unedited", "validate", "edit", "read", "size"];

type Serializer<'a> = rkyv::api::high::HighSerializer<AlignedVec, ArenaHandle<'a>, Failure>;

/// A list of records in std's types, and what each side does with them. A read returns a digest of what it saw.
pub trait Data {
    type Zoned: Root<Discipline = Relocatable>;
    type Owned: Clone
        + bitcode::Encode
        + bitcode::DecodeOwned
        + for<'a> Serialize<Serializer<'a>>
        + Archive<
            Archived: for<'a> CheckBytes<HighValidator<'a, Failure>>
                          + Deserialize<Self::Owned, Strategy<Pool, Failure>>,
        >;

    fn owned(&self) -> &Self::Owned;
    fn records(&self) -> usize;
    /// A zone with the contents of `owned`.
    fn build_zone(&self, arena: zonal::Arena) -> Zone<Self::Zoned>;
    /// Adds something to one record, which makes it move or reallocate.
    fn grow_zone(&self, zone: &mut Zone<Self::Zoned>, record: usize);
    fn grow_owned(&self, owned: &mut Self::Owned, record: usize);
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
pub struct Archiver {
    pub bytes: AlignedVec,
    scratch: Arena,
}

impl Archiver {
    pub fn write(&mut self, value: &impl for<'a> Serialize<Serializer<'a>>) {
        let mut bytes = std::mem::take(&mut self.bytes);
        bytes.clear();
        self.bytes = to_bytes_in_with_alloc(value, bytes, self.scratch.acquire()).unwrap();
    }
}

fn access<D: Data>(bytes: &[u8]) -> &Archived<D::Owned> {
    rkyv::access::<_, Failure>(black_box(bytes)).unwrap()
}

fn view<D: Data>(bytes: &[u8]) -> &D::Zoned {
    Zone::<D::Zoned>::view(black_box(bytes)).unwrap()
}

pub fn run<D: Data>(report: &mut Report, input: &str, data: impl FnOnce() -> D) {
    let wanted = |input: &str| METRICS.iter().any(|metric| report.wants(metric, input));
    if !["", " scan", " lookup"].iter().any(|suffix| wanted(&format!("{input}{suffix}"))) {
        return;
    }
    let data = &data();
    let ours = data.build_zone(zonal::Arena::new()).to_bytes();
    let theirs = rkyv::to_bytes::<Failure>(data.owned()).unwrap();
    write(report, input, data, &ours);
    report.time("validate", input, "rkyv", || view::<D>(&ours), || access::<D>(&theirs));
    edit(report, input, data, &ours, &theirs);
    read(report, input, data, view::<D>(&ours), access::<D>(&theirs));
    report.row("size", input, "rkyv", Unit::Bytes, (ours.len() as f64, theirs.len() as f64));
}

fn write<D: Data>(report: &mut Report, input: &str, data: &D, image: &[u8]) {
    let (mut out, mut archiver, mut arena) = (Image::new(), Archiver::default(), zonal::Arena::new());
    let build = || {
        let zone = data.build_zone(std::mem::take(&mut arena));
        zone.write_into(&mut out).unwrap();
        arena = zone.into_arena();
    };
    report.time("build", input, "rkyv", build, || archiver.write(black_box(data.owned())));

    let fresh = || data.build_zone(zonal::Arena::new()).to_bytes();
    report.time("build-no-reuse", input, "rkyv", fresh, || {
        rkyv::to_bytes::<Failure>(black_box(data.owned())).unwrap()
    });

    let (mut zone, mut owned) = (Zone::<D::Zoned>::from_bytes(image).unwrap(), data.owned().clone());
    let mut race = |metric: &str, zone: &Zone<D::Zoned>, owned: &D::Owned| {
        let ours = || black_box(zone).write_into(&mut out).unwrap();
        report.time(metric, input, "rkyv", ours, || archiver.write(black_box(owned)));
    };
    race("image-unedited", &zone, &owned);

    // Data that a program has worked on no longer lies in the order in which it is written.
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..data.records().div_ceil(10) {
        let record = rng.usize(..data.records());
        data.grow_zone(&mut zone, record);
        data.grow_owned(&mut owned, record);
    }
    race("image", &zone, &owned);
    archiver.write(&owned);
    assert_eq!(
        D::scan_zoned(&zone),
        D::scan_archived(access::<D>(&archiver.bytes)),
        "{input}: the edits disagree"
    );
}

/// From stored bytes, checked, to stored bytes in which one record has grown. Nothing here needs reading in place,
/// so bitcode races too.
fn edit<D: Data>(report: &mut Report, input: &str, data: &D, image: &[u8], archive: &[u8]) {
    let (record, encoded) = (data.records() / 2, bitcode::encode(data.owned()));
    let (mut out, mut archiver, mut buffer) = (Image::new(), Archiver::default(), bitcode::Buffer::new());
    let in_zone = |out: &mut Image| {
        let mut zone = Zone::<D::Zoned>::from_bytes(black_box(image)).unwrap();
        data.grow_zone(&mut zone, record);
        zone.write_into(out).unwrap();
    };
    let with_rkyv = |archiver: &mut Archiver| {
        let mut owned = rkyv::deserialize::<D::Owned, Failure>(access::<D>(archive)).unwrap();
        data.grow_owned(&mut owned, record);
        archiver.write(&owned);
    };
    let mut with_bitcode = |written: &mut dyn FnMut(&[u8])| {
        let mut owned: D::Owned = buffer.decode(black_box(&encoded)).unwrap();
        data.grow_owned(&mut owned, record);
        written(buffer.encode(&owned));
    };

    in_zone(&mut out);
    let edited = D::scan_zoned(view::<D>(&out));
    assert_ne!(edited, D::scan_zoned(view::<D>(image)), "{input}: the edit changed nothing");
    with_rkyv(&mut archiver);
    assert_eq!(edited, D::scan_archived(access::<D>(&archiver.bytes)), "{input}: rkyv's edit disagrees");
    with_bitcode(&mut |bytes| archiver.write(&bitcode::decode::<D::Owned>(bytes).unwrap()));
    assert_eq!(edited, D::scan_archived(access::<D>(&archiver.bytes)), "{input}: bitcode's edit disagrees");

    report.time("edit", input, "rkyv", || in_zone(&mut out), || with_rkyv(&mut archiver));
    report.time(
        "edit",
        input,
        "bitcode",
        || in_zone(&mut out),
        || with_bitcode(&mut |bytes| _ = black_box(bytes)),
    );
}

fn read<D: Data>(report: &mut Report, input: &str, data: &D, root: &D::Zoned, archived: &Archived<D::Owned>) {
    let (ours, theirs) = (|| D::scan_zoned(black_box(root)), || D::scan_archived(black_box(archived)));
    assert_eq!(ours(), theirs(), "{input}: the scans disagree");
    report.time("read", &format!("{input} scan"), "rkyv", ours, theirs);

    let (ours, theirs) =
        (|| data.look_up_zoned(black_box(root)), || data.look_up_archived(black_box(archived)));
    assert_eq!(ours(), theirs(), "{input}: the lookups disagree");
    if ours().is_some() {
        report.time("read", &format!("{input} lookup"), "rkyv", ours, theirs);
    }
}
