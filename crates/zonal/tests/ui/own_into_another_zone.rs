//! A value that was taken out still belongs to its zone.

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
    a.edit(|a| b.edit(|b| b.name_mut().set(a.name_mut().take())));
}
