//! No handle, value or fat reference outlives its edit.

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
    let mut zone = node();
    let _handle = zone.edit(|z| z.add(NewNode { name: "new", size: 2, next: Empty }));
    let _own = zone.edit(|z| z.name_mut().take());
    let _fat = zone.edit(|z| z.name_mut());
}
