//! A self-relative pointer has no constructor on the stack.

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
    let _cloned: zonal::String = Clone::clone(&node().name);
    let _default: zonal::Vec<u8> = Default::default();
    let _built: zonal::String = zonal::Heap::build("text");
}
