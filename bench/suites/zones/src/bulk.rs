//! Large arrays of numbers, beside rkyv, which has nothing to check in them, and beside the least that any
//! checksummed format must do.

use std::hint::black_box;

use rkyv::Archived;
use rkyv::rancor::Failure;
use zonal::{Empty, Image, Zone};
use zonal_bench::Report;

use crate::images::Archiver;

type Numbers = zonal::Vec<f32>;

pub fn run(report: &mut Report) {
    for (label, count) in [("1 MB", 250_000), ("25 MB", 6_250_000)] {
        let numbers: Vec<f32> = (0..count).map(|index| index as f32).collect();
        let mut zone = Zone::<Numbers>::new(Empty);
        zone.edit(|z| z.extend_from_slice(&numbers));
        let (image, mut out) = (zone.to_bytes(), Image::new());
        assert_eq!(*Zone::<Numbers>::view(&image).unwrap(), numbers);

        let (mut archiver, mut copy) = (Archiver::default(), image.clone());
        let input = format!("{label} image");
        let mut write = || black_box(&zone).write_into(&mut out).unwrap();
        report.time("bulk", &input, "rkyv", &mut write, || archiver.write(black_box(&numbers)));
        report.time("bulk", &input, "memcpy+crc32", &mut write, || {
            copy.copy_from_slice(black_box(&image));
            crc32fast::hash(&copy)
        });

        let (input, archive) = (format!("{label} open"), rkyv::to_bytes::<Failure>(&numbers).unwrap());
        let open = || Zone::<Numbers>::from_bytes(black_box(&image)).unwrap();
        let deserialize = || rkyv::from_bytes::<Vec<f32>, Failure>(black_box(&archive)).unwrap();
        report.time("bulk", &input, "rkyv", open, deserialize);
        report.time("bulk", &input, "memcpy+crc32", open, || {
            let copy = black_box(&image).to_vec();
            (crc32fast::hash(&copy), copy)
        });

        let view = || Zone::<Numbers>::view(black_box(&image)).unwrap();
        let access = || rkyv::access::<Archived<Vec<f32>>, Failure>(black_box(&archive)).unwrap();
        report.time("bulk-validate", &format!("{label} view"), "rkyv", view, access);
    }
}
