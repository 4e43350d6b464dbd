//! A generic type is checked for the arguments that it is used with, however it gets into a zone.

use zonal::{Empty, Zone, zoned};
use zonal_misuse::becomes;

#[zoned]
#[becomes(struct Reordered<T>(u8, T, u8);)]
struct Reordered<T>(u8, T, u8);

#[zoned]
#[becomes(#[derive(Clone, Copy)] #[repr(C, align(4096))] struct Row<const N: usize>([u8; N]);)]
#[derive(Clone, Copy)]
struct Row<const N: usize>([u8; N]);

fn main() {
    Zone::<Reordered<u32>>::new(NewReordered(1, 2, 3));
    Zone::<Row<1>>::new(Row([1]));
    Zone::<zonal::Vec<Row<2>>>::new(Empty).first();
}
