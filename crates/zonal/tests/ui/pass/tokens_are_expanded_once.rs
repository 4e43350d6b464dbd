//! A macro that expands differently each time is expanded once, so every use agrees with the first.

#![forbid(unsafe_code)]

use zonal::{Boxed, Zone, zoned};
use zonal_misuse::fickle;

#[zoned(in fickle!((zonal::Relocatable) (zonal::Heap)))]
#[derive(Debug, PartialEq)]
struct Record<T> {
    name: fickle!((zonal::String) (u64)),
    cells: [u8; fickle!((3) (4000))],
    inner: zonal::Vec<fickle!((T) (bool))>,
    tail: [fickle!((u16) (u64))],
}

#[zoned]
#[derive(Debug, PartialEq)]
enum Tagged {
    Number(u64) = fickle!((1) (2)),
    Text(zonal::String) = fickle!((2) (1)),
}

fn main() {
    let inner = [NewTagged::Number(0x4141_4141_4140)];
    let zone = Zone::<zonal::Box<Record<Tagged>>>::new(Boxed(NewRecord { name: "a name", cells: [1, 2, 3], inner, tail: &[4] }));
    let zone = Zone::<zonal::Box<Record<Tagged>>>::from_bytes(&zone.to_bytes()).unwrap();
    let printed = r#"Record { name: "a name", cells: [1, 2, 3], inner: [Number(71748523475264)], tail: [4] }"#;
    assert_eq!(format!("{zone:?}"), printed);
}
