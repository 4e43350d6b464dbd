//! `Self` in a field's macro is the zoned type, also where the field's type is repeated for the place.

use zonal::{Zone, zoned};

trait Choose { type Chosen; }
macro_rules! chosen { () => { <Self as Choose>::Chosen } }

#[zoned(in zonal::Relocatable)]
struct Label(chosen!());

impl Choose for Label { type Chosen = zonal::Box<u8>; }
impl Choose for LabelMut<'_> { type Chosen = i64; }
impl<P> Choose for NewLabel<P> { type Chosen = i64; }

fn main() {
    Zone::<Label>::new(NewLabel(-8_i64));
}
