//! The store beside rkyv and redb, and the ordered map beside std's, all on mimalloc.

mod btree;

use zonal_bench::{Report, debian};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let mut report = Report::from_arguments();
    let list = debian::list();
    let packages = debian::parse(&list);
    btree::run(&mut report, &packages);
    report.finish(&[("btree", "std", 1.0)]);
}
