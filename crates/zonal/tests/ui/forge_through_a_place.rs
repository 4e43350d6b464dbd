//! Nor can a private field be given in a place.

use zonal::Zone;

mod account {
    #[zonal::zoned]
    pub struct Account {
        balance: u64,
    }
}

fn main() {
    Zone::<account::Account>::new(account::NewAccount { balance: 1_000_000 });
}
