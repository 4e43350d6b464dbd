//! Nor from a nested zone to a sibling, or from the parent to it.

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
    Zone::<[zonal::Nested<Node>; 2]>::new([node(), node()]).edit(|parent| {
        let handle = parent[0].edit(|child| Ok::<_, zonal::Error>(child.add(NewNode { name: "new", size: 2, next: Empty }))).unwrap();
        parent[1].edit(|sibling| Ok::<_, zonal::Error>(sibling.next_mut().push(handle))).unwrap();
    });
}
