//! A block of an odd size would misalign every later one.

use zonal::{Arena, Discipline, Image, Region, Relocatable, Zone};

fn main() {
    let mut arena = Arena::new();
    let _ = Relocatable::adopt(&mut arena, Image::zeroed(3).unwrap().into());
    let _ = Relocatable::alloc(&mut arena, 3);
    Zone::<u64>::new_in(arena, 1);
}
