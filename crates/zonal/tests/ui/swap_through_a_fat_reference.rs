//! Nor can two be swapped.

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
    node().edit(|a| {
        let mut own = a.name_mut().take();
        let mut other = a.name_mut().take();
        std::mem::swap(own.open(a), other.open(a));
    });
}
