//! What was read from a newer file may lack fields, so it can be neither saved nor edited.

use zonal::Zone;

fn main() -> Result<(), zonal::Error> {
    let zone = Zone::<u32>::open_partial("count.zone")?;
    zone.save("count.zone")?;
    Zone::save(&zone, "count.zone")?;
    let mut value = zonal::load_partial::<u32>("count.zone")?;
    *value += 1;
    zonal::save("count.zone", &value)?;
    Ok(())
}
