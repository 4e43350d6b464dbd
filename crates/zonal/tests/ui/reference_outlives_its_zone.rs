//! No reference outlives its zone or image, or lasts across a change.

use zonal::{Empty, Ref, Zone, zoned};

#[zoned]
struct Node {
    name: zonal::String,
    size: u64,
    next: zonal::Vec<Ref<Node>>,
}

fn node() -> Zone<Node> {
    Zone::new(NewNode { name: "a node", size: 1, next: Empty })
}

fn main() {
    let name = {
        let zone = node();
        zone.name.as_str()
    };
    let viewed = {
        let image = node().to_bytes();
        Zone::<Node>::view(&image).unwrap()
    };
    let mut zone = node();
    let size = &zone.size;
    zone.compact();
    println!("{name} {} {size}", viewed.size);
}
