use std::collections::{BTreeSet, HashSet};

#[derive(zonal::Mirror)]
struct Path(Vec<Path>);

fn main() {
    let _ = zonal::to_bytes(&HashSet::<Path>::new());
    let _ = zonal::to_bytes(&BTreeSet::<Path>::new());
}
