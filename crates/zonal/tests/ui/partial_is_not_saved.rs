//! What was read from a newer file may lack fields, so it cannot be saved, also by code that takes a reference.

use zonal::Zone;

fn store(count: &u32) -> Result<(), zonal::Error> {
    zonal::save("count.zone", count)
}

fn main() -> Result<(), zonal::Error> {
    let zone = Zone::<u32>::open_partial("count.zone")?;
    zone.save("count.zone")?;
    Zone::save(&zone, "count.zone")?;
    store(&zonal::load_partial::<u32>("count.zone")?)
}
