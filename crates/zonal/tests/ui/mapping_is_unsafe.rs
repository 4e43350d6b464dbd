//! A mapped file can change underneath.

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
    let _ = (node(), Zone::<Node>::map("file"), Zone::<Node>::map_unchecked("file"));
}
