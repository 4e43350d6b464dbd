//! Memory is given back: by a build that fails, by a vector that grows, and by a zone that lives long.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use zonal::{
    Arena, Boxed, Discipline, Empty, Heap, Link, LinkError, Nested, Place, PlaceError, Placed, Ref, Slot,
    Zone, ZoneId, zoned,
};

use crate::types::reopened;

thread_local! {
    static BLOCKS: Cell<isize> = const { Cell::new(0) };
    static LARGEST: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Counts the blocks that each thread holds, and refuses the next new one above that thread's largest size.
struct Counting;

#[expect(unsafe_code)]
// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST.get() {
            LARGEST.set(usize::MAX);
            return std::ptr::null_mut();
        }
        BLOCKS.set(BLOCKS.get() + 1);
        // SAFETY: the caller gives a layout whose size is not zero.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BLOCKS.set(BLOCKS.get() - 1);
        // SAFETY: the system allocated this block with this layout.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the system allocated this block with this layout, and the caller gives a valid size.
        unsafe { System.realloc(block, layout, size) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[zoned]
struct Parts<D: Discipline> {
    first: zonal::String<D>,
    list: zonal::Vec<zonal::Box<zonal::String<D>, D>, D>,
    pair: [Option<zonal::String<D>>; 2],
    map: zonal::HashMap<u8, zonal::String<D>, D>,
    last: zonal::String<D>,
}

/// A text, until the count runs out. Then it fails, or panics.
#[derive(Clone, Copy)]
struct Fuse<'a>(&'a Cell<u32>, bool);

impl<'z> Place<'z, zonal::String<Heap>, Heap> for Fuse<'_> {
    fn place<'s>(self, slot: Slot<'s, 'z, zonal::String<Heap>, Heap>) -> Placed<'s> {
        match self.0.replace(self.0.get().saturating_sub(1)) {
            0 if self.1 => resume_unwind(Box::new(())),
            0 => Err(PlaceError::Full),
            _ => slot.put("a text in a block"),
        }
    }
}

#[test]
fn a_heap_build_that_fails_frees_its_finished_parts() {
    for (count, panics) in (0..=16).flat_map(|count| [(count, false), (count, true)]) {
        let (left, before) = (Cell::new(count), BLOCKS.get());
        let text = Fuse(&left, panics);
        let list = (0..6).filter(|_| true).map(|_| Boxed(text));
        let parts = NewParts {
            first: text,
            list,
            pair: [Some(text); 2],
            map: (0..6).map(|key| (key, text)),
            last: text,
        };
        let is_built =
            catch_unwind(AssertUnwindSafe(|| Zone::<Parts<Heap>>::try_new(parts).is_ok())).unwrap_or(false);
        assert_eq!((is_built, BLOCKS.get()), (count == 16, before), "{count}");
    }
}

#[test]
fn large_vectors_grow_without_leaving_copies() {
    let mut zone = Zone::<[zonal::Vec<zonal::String>; 2]>::new([Empty, Empty]);
    zone.edit(|z| {
        (0..260_000).for_each(|n| z[n % 2].push(if n % 1000 == 0 { "a text in a block" } else { "inline" }))
    });
    assert!(zone.used_bytes() < zone.live_bytes() * 5 / 4, "{}", zone.used_bytes());
    assert!(
        reopened(&zone) == zone && zone[0].iter().filter(|text| *text == "a text in a block").count() == 260
    );

    let limit = zone.used_bytes() + 1000;
    zone.set_limit(limit);
    assert_eq!(zone.edit(|z| z[0].try_reserve(100_000)), Err(PlaceError::Full));
    assert_eq!(zone[0].len(), 130_000);
}

#[test]
fn compacting_when_grown_bounds_the_garbage_and_is_rare() {
    let mut zone = Zone::<zonal::Vec<zonal::String>>::new(["a text in a block"; 1000]);
    let mut compactions = 0;
    for n in 0..100_000 {
        zone.edit(|z| {
            if n % 100 == 0 { z.push("one more text") } else { z[n % 1000].set("another text in a block") }
        });
        compactions += u32::from(zone.compact_if_grown().unwrap());
        assert!(zone.used_bytes() < 4 * 2000 * 40);
    }
    assert!((5..50).contains(&compactions), "{compactions}");
}

#[test]
fn a_zone_at_its_limit_keeps_its_exports_when_copied_or_withdrawn_from() {
    type Words = zonal::Vec<Ref<zonal::String>>;
    let mut zone = Zone::<Words>::new(Empty);
    zone.set_id(ZoneId::new(1).unwrap());
    let links: Vec<Link<zonal::String>> =
        zone.edit(|z| (0..100).map(|n| z.export(z.add(n.to_string())).unwrap()).collect());
    let limit = zone.used_bytes();
    zone.set_limit(limit);
    let opened = Zone::<Words>::from_image_in(Arena::new().with_limit(limit), zone.to_bytes()).unwrap();
    let copies = [opened.clone(), opened, zone.clone()];
    zone.compact();
    for mut zone in copies.into_iter().chain([zone]) {
        zone.edit(|z| {
            for (n, &link) in links.iter().enumerate() {
                let object = z.follow(link).unwrap();
                assert_eq!(z.export(object), Ok(link));
                assert!(n % 4 == 1 || z.withdraw(link).is_ok());
            }
        });
        for zone in [reopened(&zone), zone] {
            for (n, &link) in links.iter().enumerate() {
                let expected = if n % 4 == 1 { Ok(n.to_string()) } else { Err(LinkError::Withdrawn) };
                assert_eq!(zone.resolve(link).map(|word| word.to_string()), expected);
            }
        }
    }
}

#[test]
fn a_nested_zone_stays_readable_when_a_transaction_has_no_memory_for_its_old_bytes() {
    const LEN: usize = 60_000;
    let child = Zone::<zonal::Vec<u8>>::new(vec![7; LEN]);
    let mut parent = Zone::<Nested<zonal::Vec<u8>>>::new(&child);
    let mut seen = None;
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        parent.transact(|z| {
            let shortened = catch_unwind(AssertUnwindSafe(|| {
                z.edit(|child| {
                    child.truncate(LEN - 100);
                    // The child's image fits, but the journal, which keeps more than the bytes, does not.
                    LARGEST.set(LEN + LEN / 8);
                    Ok::<_, zonal::Error>(())
                })
            }));
            seen = Some((shortened.is_err(), z.as_value().iter().all(|&byte| byte == 7)));
            Ok::<_, ()>(())
        })
    }));
    assert_eq!((outcome.is_err(), seen), (true, Some((true, true))));
    assert!(**parent == *child);
}
