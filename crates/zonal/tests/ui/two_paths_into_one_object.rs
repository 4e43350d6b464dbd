//! Only one fat reference leads into reachable data at a time.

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
        let handle = z.add(NewNode { name: "new", size: 2, next: Empty });
        let (first, second) = (z.name_mut(), &mut z[handle]);
        first.push_str(&second.name);

        let size = &mut z[handle].size;
        *size += z.next[0].size;

        let mut own = z.next_mut().take();
        let opened = own.open(z);
        z[handle].size += opened[0].handle().eq(&handle) as u64;
        opened.clear();
    });
}
