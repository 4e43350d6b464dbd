//! A view gives no `&mut` to a field that holds a pointer, even in its own module.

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
        let _: &mut zonal::String = &mut z.name;
    });
}
