//! Patches the body of a slab zone's image and mends its checksum. If it still opens, it must be a sound heap.

#![no_main]

use libfuzzer_sys::fuzz_target;
use std::sync::LazyLock;
use zonal::{Boxed, Empty, zoned};
use zonal_slab::{Box, Collected, Ref, Slab, String, Vec, Weak, Zone};

#[zoned(in Slab)]
struct Node {
    name: String,
    flag: bool,
    numbers: Option<Box<[u16]>>,
    edges: Vec<Ref<Node>>,
    watched: Weak<Node>,
}

type Nodes = Vec<Ref<Node>>;

static IMAGE: LazyLock<std::vec::Vec<u8>> = LazyLock::new(|| {
    let mut zone = Zone::<Nodes>::new(Empty);
    zone.edit(|z| {
        for name in ["a", "a longer name", "café"] {
            let numbers = Some(Boxed(&[1_u16, 2, 3][..]));
            let node = z.add(NewNode { name, flag: true, numbers, edges: Empty, watched: Empty });
            z.push(node);
            let first = z.handle(&z[0]);
            z[node].edges_mut().extend([first, node]);
            z[first].watched_mut().set(node);
        }
    });
    zone.to_bytes().to_vec()
});

fuzz_target!(|data: &[u8]| {
    let mut image = IMAGE.clone();
    let last = image.len() - 1;
    for &[from_end, byte] in data.as_chunks().0 {
        image[last - usize::from(from_end)] = byte;
    }
    zonal::image::seal(&mut image);
    let Ok(mut zone) = Zone::<Nodes>::from_bytes(&image) else { return };
    zone.set_headroom(Some(0));
    while let Some(index) = zone.len().checked_sub(1) {
        zone.edit(|z| {
            let node = z.handle(&z[index]);
            z[node].name_mut().push_str(" and more");
            z[node].edges_mut().pop();
            z.pop();
        });
        zone.verify().unwrap();
        Zone::<Nodes>::from_bytes(&zone.to_bytes()).unwrap();
    }
});
