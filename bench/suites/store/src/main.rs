//! The store beside redb with rkyv and beside a bare PostgreSQL client, and the ordered map beside std's, all on mimalloc.

mod btree;
mod peers;
mod server;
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
