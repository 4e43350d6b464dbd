//! The rows for one value. All sides start from it or end with it, and zonal's always computes or verifies its checksums.

use std::hint::black_box;

use rkyv::api::high::{HighSerializer, HighValidator, to_bytes_in_with_alloc};
use rkyv::bytecheck::CheckBytes;
use rkyv::de::Pool;
use rkyv::rancor::{Failure, Strategy};
use rkyv::ser::allocator::{Arena, ArenaHandle};
use rkyv::util::AlignedVec;
use rkyv::{Archive, Archived, Deserialize, Serialize};
use zonal::{Image, Mirrored, Restore, Zone};
use zonal_bench::{Report, Unit};

/// A type that all three libraries write and read. rkyv gets an error type that costs nothing.
pub trait Model:
    PartialEq
    + for<'a> Restore<'a>
    + bitcode::Encode
    + bitcode::DecodeOwned
    + for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Failure>>
    + Archive<
        Archived: for<'a> CheckBytes<HighValidator<'a, Failure>> + Deserialize<Self, Strategy<Pool, Failure>>,
    >
{
}

impl Model for Vec<crate::data::logs::Line> {}
impl Model for Vec<crate::data::saves::Save> {}
impl Model for Vec<crate::data::updates::Update> {}
impl Model for Vec<crate::data::packages::Package> {}
impl Model for Vec<crate::data::mesh::Triangle> {}

/// What the rows are called. Bulk data has names of its own, so that it is no part of the records' means.
#[derive(Clone, Copy)]
pub struct Metrics {
    serialize: &'static str,
    deserialize: &'static str,
    /// Whether the rows that mean something only for records are measured too.
    has_records: bool,
}

pub const RECORDS: Metrics =
    Metrics { serialize: "serialize", deserialize: "deserialize", has_records: true };
pub const BULK: Metrics = Metrics { serialize: "bulk", deserialize: "bulk-deserialize", has_records: false };

impl Metrics {
    pub fn all(self) -> impl Iterator<Item = &'static str> {
        let more = ["serialize-no-reuse", "validate", "size"].into_iter().filter(move |_| self.has_records);
        [self.serialize, self.deserialize].into_iter().chain(more)
    }
}

pub fn run<T: Model>(report: &mut Report, metrics: Metrics, input: &str, value: &T) {
    let image = zonal::to_bytes(value).unwrap();
    let (archive, encoded) = (rkyv::to_bytes::<Failure>(value).unwrap(), bitcode::encode(value));
    serialize(report, metrics.serialize, input, value, &image);

    let mut buffer = bitcode::Buffer::new();
    let ours = || zonal::from_bytes::<T>(black_box(&image)).unwrap();
    let with_rkyv = || rkyv::from_bytes::<T, Failure>(black_box(&archive)).unwrap();
    let mut with_bitcode = || buffer.decode::<T>(black_box(&encoded)).unwrap();
    assert!(
        [ours(), with_rkyv(), with_bitcode()].iter().all(|back| back == value),
        "{input}: a side changed it"
    );
    report.time(metrics.deserialize, input, "rkyv", ours, with_rkyv);
    report.time(metrics.deserialize, input, "bitcode", ours, with_bitcode);

    if metrics.has_records {
        let view = || Zone::<Mirrored<T>>::view(black_box(&image)).unwrap();
        let access = || rkyv::access::<Archived<T>, Failure>(black_box(&archive)).unwrap();
        report.time("validate", input, "rkyv", view, access);

        let ours = || zonal::to_bytes(black_box(value)).unwrap();
        let with_rkyv = || rkyv::to_bytes::<Failure>(black_box(value)).unwrap();
        report.time("serialize-no-reuse", input, "rkyv", ours, with_rkyv);

        for (peer, len) in [("rkyv", archive.len()), ("bitcode", encoded.len())] {
            report.row("size", input, peer, Unit::Bytes, (image.len() as f64, len as f64));
        }
    }
}

/// Each side keeps its output buffer and its scratch memory from one round to the next.
fn serialize<T: Model>(report: &mut Report, metric: &str, input: &str, value: &T, image: &Image) {
    let (mut out, mut bytes, mut scratch) = (Image::new(), AlignedVec::new(), Arena::new());
    let mut ours = || zonal::write_into(black_box(value), &mut out).unwrap();
    report.time(metric, input, "rkyv", &mut ours, || {
        bytes.clear();
        let buffer = std::mem::take(&mut bytes);
        bytes = to_bytes_in_with_alloc::<_, _, Failure>(black_box(value), buffer, scratch.acquire()).unwrap();
    });
    let mut buffer = bitcode::Buffer::new();
    report.time(metric, input, "bitcode", &mut ours, || _ = black_box(buffer.encode(black_box(value))));
    ours();
    assert!(out == *image, "{input}: a reused buffer gave other bytes");
}
