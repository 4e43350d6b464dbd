//! The store beside rkyv and redb, and the ordered map beside std's, all on mimalloc.

mod btree;
mod peers;
mod store;
mod zoned;

use zonal_bench::{Report, debian};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let mut report = Report::from_arguments();
    let list = debian::list();
    let packages = debian::parse(&list);
    store::run(&mut report, &packages);
    btree::run(&mut report, &packages);
    report.finish();
}
