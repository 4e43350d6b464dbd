//! A zone type of one's own, with 32-bit pointers. `#[zoned]` types, every container, compaction and images
//! follow from the three impls below.

use std::ptr::NonNull;

use zonal::{Discipline, Empty, PlaceError, Ref, Region, Relocatable, Viewable, Zone, zoned};

/// Zones of up to 64 MiB, whose pointers are 32-bit distances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Small;

/// One allocation that never grows, so that no block moves. The system commits its pages as they are touched.
pub struct Buffer {
    room: Vec<u64>,
    used: usize,
}

// SAFETY: blocks are consecutive parts of one 8-aligned allocation of `REACH` bytes, which stays in place. The
// distance between two different even addresses in it is even, not zero, and fits an `i32`.
unsafe impl Discipline for Small {
    type Word = u32;
    type Context = Buffer;
    const REACH: u64 = 64 << 20;

    fn context() -> Result<Buffer, PlaceError> {
        let mut room = Vec::<u64>::new();
        room.try_reserve_exact(Small::REACH as usize / 8)?;
        room.as_mut_ptr().expose_provenance();
        Ok(Buffer { room, used: 0 })
    }

    #[inline]
    unsafe fn alloc(buffer: &mut Buffer, size: usize) -> Result<NonNull<u8>, PlaceError> {
        if size > Small::REACH as usize - buffer.used {
            return Err(PlaceError::Full);
        }
        let block = buffer.room.as_mut_ptr().cast::<u8>().wrapping_add(buffer.used);
        buffer.used += size;
        NonNull::new(block).ok_or(PlaceError::OutOfMemory)
    }

    #[inline]
    fn lower(target: usize, slot: usize) -> u32 {
        target.wrapping_sub(slot) as u32
    }

    #[inline]
    fn materialize(word: u32, slot: usize) -> usize {
        slot.wrapping_add_signed(word as i32 as isize)
    }
}

// SAFETY: a distance stays the same when both ends move.
unsafe impl Region for Small {
    const NAME: &'static str = "Small";

    fn used(buffer: &Buffer) -> usize {
        buffer.used
    }
}

// SAFETY: it leaves the numbering of shared objects to the library.
unsafe impl Viewable for Small {}

#[zoned]
struct Town<D: Region = Relocatable> {
    name: zonal::String<D>,
    roads: zonal::Vec<Ref<Town<D>, D>, D>,
}

type Atlas<D> = zonal::HashMap<u32, Ref<Town<D>, D>, D>;

/// A thousand towns, each with a road to the next twelve.
fn atlas<D: Region>() -> Zone<Atlas<D>> {
    let mut atlas = Zone::<Atlas<D>>::new(Empty);
    atlas.edit(|z| {
        let towns: Vec<_> =
            (0..1000).map(|n| z.add(NewTown { name: format_args!("Town {n}"), roads: Empty })).collect();
        for (n, &town) in towns.iter().enumerate() {
            for step in 1..=12 {
                z[town].roads_mut().push(towns[(n + step) % towns.len()]);
            }
            z.insert(n as u32, town);
        }
    });
    atlas
}

/// Builds, compacts, saves and reads a graph under `Small`.
pub fn main() -> Result<(), zonal::Error> {
    let mut small = atlas::<Small>();
    let before = small.used_bytes();
    small.compact();
    println!("compacted from {before} to {} bytes", small.used_bytes());

    let (image, wide) = (small.to_bytes(), atlas::<Relocatable>().to_bytes());
    println!("its image has {} bytes, and {} with 64-bit pointers", image.len(), wide.len());
    assert!(small.used_bytes() < before && image.len() < wide.len());

    let town = &Zone::<Atlas<Small>>::view(&image)?[&999];
    println!("{} leads to {}", town.name, town.roads[0].name);
    assert_eq!(town.roads[0].name, "Town 0");
    Ok(())
}
