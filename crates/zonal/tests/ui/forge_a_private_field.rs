//! Generated items are as private as the fields.

use zonal::Zone;

mod account {
    #[zonal::zoned]
    pub struct Account {
        owner: zonal::String,
        balance: u64,
    }

    pub fn open() -> super::Zone<Account> {
        super::Zone::new(NewAccount { owner: "the owner", balance: 0 })
    }
}

fn main() {
    let mut zone = account::open();
    zone.edit(|z| z.balance = 1_000_000);
    zone.edit(|z| z.owner_mut().set("somebody else"));
}
