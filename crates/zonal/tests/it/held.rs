//! Handles that keep a zone alive.

use std::sync::Arc;

use zonal::{ErrorKind, Held, Image, Zone};

use crate::types::{Index, Package, two_packages};

#[test]
fn a_part_outlives_its_function_and_crosses_threads() {
    let libc = || Held::map(two_packages().hold(), |index| &*index.by_name["libc6"]);
    let (first, second): (Held<Package>, Held<Package>) = (libc(), libc());
    let around = Held::map(first.clone(), |libc| &*libc.deps[0].deps[0]);
    assert!(Held::ptr_eq(&first, &around) && !Held::ptr_eq(&first, &second) && first == second);
    drop(first);
    let name = std::thread::spawn(|| Held::map(around, |libc| libc.name.as_str())).join().unwrap();
    assert_eq!(format!("{name} {name:?}"), r#"libc6 "libc6""#);
    assert_eq!(Held::filter_map(second, |libc| libc.deps.get(1)), None);
}

#[test]
fn the_last_handle_frees_the_memory() {
    let image = Arc::new(two_packages().to_bytes());
    let index = Held::try_map(Held::new(image.clone()), |image| Zone::<Index>::view(image)).unwrap();
    let size = Held::map(index.clone(), |index| &index.by_name["libc6"].size);
    drop(index);
    assert_eq!((*size, Arc::strong_count(&image)), (12_000, 2));
    drop(size);
    assert_eq!(Arc::strong_count(&image), 1);
    let refused = Held::try_map(Held::new(Image::new()), |image| Zone::<Index>::view(image));
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::Truncated);
}
