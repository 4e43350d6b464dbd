//! No handle, value or fat reference goes to another thread.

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

fn send(_: impl Send) {}

fn main() {
    node().edit(|z| {
        let own = z.name_mut().take();
        let handle = z.add(NewNode { name: "new", size: 2, next: Empty });
        let _ = (&own as &dyn Sync, &handle as &dyn Send);
        send(z.name_mut());
    });
}
