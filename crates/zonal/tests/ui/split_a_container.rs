//! Elements that hold pointers are never open side by side.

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
        z.next_mut().iter_mut();
        z.next_mut().split_at_mut(1);
    });
}
