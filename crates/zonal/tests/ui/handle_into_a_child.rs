//! No pointer leads from a nested zone to its parent.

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
    Zone::<zonal::Nested<Node>>::new(node()).edit(|parent| {
        let handle = parent.add(NewNode { name: "new", size: 2, next: Empty });
        parent.edit(|child| Ok::<_, zonal::Error>(child.next_mut().push(handle))).unwrap();
    });
}
