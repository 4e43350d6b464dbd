//! A place proves that it filled its own slot, and no other.

use zonal::Zone;

fn main() {
    Zone::<zonal::Box<u64>>::build(|root| {
        let mut stolen = None;
        root.scope().own::<u64>(zonal::with(|other| {
            stolen = Some(other.put(1));
            panic!()
        }));
        stolen.unwrap()
    });
}
