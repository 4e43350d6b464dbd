//! Large arrays of numbers, beside the least that any checksummed format must do.

use std::hint::black_box;

use zonal::{Empty, Image, Zone};
use zonal_bench::Report;

type Numbers = zonal::Vec<f32>;

pub fn run(report: &mut Report) {
    for (label, count) in [("1 MB", 250_000), ("25 MB", 6_250_000)] {
        let numbers: Vec<f32> = (0..count).map(|index| index as f32).collect();
        let mut zone = Zone::<Numbers>::new(Empty);
        zone.edit(|z| z.extend_from_slice(&numbers));
        let (image, mut out) = (zone.to_bytes(), Image::new());
        assert_eq!(*Zone::<Numbers>::view(&image).unwrap(), numbers);

        let mut copy = image.clone();
        let write = || black_box(&zone).write_into(&mut out).unwrap();
        report.time("bulk", &format!("{label} image"), "memcpy+crc32", write, || {
            copy.copy_from_slice(black_box(&image));
            crc32fast::hash(&copy)
        });
        let open = || Zone::<Numbers>::from_bytes(black_box(&image)).unwrap();
        report.time("bulk", &format!("{label} open"), "memcpy+crc32", open, || {
            let copy = black_box(&image).to_vec();
            (crc32fast::hash(&copy), copy)
        });
    }
}
