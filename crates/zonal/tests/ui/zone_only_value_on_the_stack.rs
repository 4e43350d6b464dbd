//! A self-relative pointer cannot leave its place.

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
    let zone = node();
    let _moved: zonal::String = zone.name;
    let _root: Node = *zone;
}
