//! Nor into a zone that is being made, also from inside a slice.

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
    node().edit(|z| {
        let handles = [z.add(NewNode { name: "new", size: 2, next: Empty })];
        Zone::<zonal::Vec<Ref<Node>>>::new(&handles[..]);
    });
}
