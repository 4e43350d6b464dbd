//! No pointer leads from one zone into another.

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
    let (mut a, mut b) = (node(), node());
    a.edit(|a| {
        let handle = a.add(NewNode { name: "new", size: 2, next: Empty });
        b.edit(|b| b.next_mut().push(handle));
    });
}
