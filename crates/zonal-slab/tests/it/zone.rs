//! The slab zone's collection, limits, roots and images.

use zonal::{Boxed, Discipline, Empty, ErrorKind, Heap, Import, PlaceError, Region, Relocatable, zoned};
use zonal_slab::{Collected, Ref, Rooted, Slab, SlabHeap, Weak, Zone};

const PAGE: usize = 16 << 10;

#[zoned(in Slab)]
struct Link {
    value: u32,
    next: Option<Ref<Link>>,
}

type Links = zonal_slab::Vec<Ref<Link>>;
type Blobs = zonal_slab::Vec<zonal_slab::Vec<u8>>;

fn values(list: &Option<Ref<Link>>) -> impl Iterator<Item = u32> {
    std::iter::successors(list.as_ref(), |link| link.next.as_ref()).map(|link| link.value)
}

#[test]
fn pointers_reach_across_the_whole_heap() {
    let reach = usize::try_from(Slab::REACH).unwrap_or(1 << 30);
    for (slot, target) in [(8, 8), (12, 8), (12, 16), (4, reach - 8), (reach - 4, 0)] {
        let word = Slab::lower(target, slot);
        assert!(word != 0 && word % 2 == 0);
        assert_eq!(Slab::materialize(word, slot), target);
    }
}

#[test]
fn cyclic_garbage_is_collected_without_being_asked() {
    let mut zone = Zone::<Option<Ref<Link>>>::new(Empty);
    for round in 0..4_000 {
        zone.edit(|z| {
            let first = z.add(NewLink { value: round, next: Empty });
            let last = (1..1_000).fold(first, |next, value| z.add(NewLink { value, next: Some(next) }));
            z[first].next_mut().set(Some(last));
            z.set(Some(first));
        });
    }
    assert_eq!(zone.collections().count, 3);
    assert!(zone.census().heap_bytes < 9 << 20);
    assert_eq!(zone.census().used.live, 4 + 1_000 * 8);
    assert_eq!(values(&zone).nth(1_000), Some(3_999));
}

#[test]
#[cfg_attr(zonal_asan, ignore = "too large to run unoptimized under the sanitizer")]
fn a_list_of_ten_million_needs_no_stack_and_its_memory_goes_back() {
    let work = || {
        let mut zone = Zone::<Option<Ref<Link>>>::new(Empty);
        zone.edit(|z| {
            let list = (0..10_000_000).fold(None, |next, value| Some(z.add(NewLink { value, next })));
            z.set(list);
        });
        zone.collect();
        assert!(values(&zone).eq((0..10_000_000).rev()));
        assert_eq!(zone.used_bytes(), 80_000_008);
        zone.edit(|z| z.set(Empty));
        zone.collect();
        assert_eq!(zone.census().heap_bytes, PAGE);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

/// How many of `pages` system pages from `address` on are in memory.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn resident(address: usize, pages: usize) -> usize {
    use std::os::unix::fs::FileExt;
    let mut entries = vec![0; 8 * pages];
    let map = std::fs::File::open("/proc/self/pagemap").unwrap();
    map.read_exact_at(&mut entries, address as u64 / 4096 * 8).unwrap();
    entries.chunks(8).filter(|entry| entry[7] & 0x80 != 0).count()
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_hole_between_live_objects_goes_back_to_the_system() {
    let mut zone = Zone::<Blobs>::new([vec![1; 100_000], vec![2; 4 << 20], vec![3; 100_000]]);
    let hole = zone[1].as_ptr().addr();
    assert_eq!(resident(hole, 1024), 1024);
    zone.edit(|z| z[1].set(Empty));
    zone.collect();
    assert!(resident(hole, 1024) <= 32);
    assert!(zone[0] == vec![1; 100_000] && zone[2] == vec![3; 100_000]);
    zone.edit(|z| z[1].set(vec![4; 3 << 20]));
    assert_eq!(zone[1].as_ptr().addr(), hole);
}

#[test]
fn at_the_limit_allocation_fails_and_the_heap_goes_on() {
    let mut zone = Zone::<Blobs>::new_in(SlabHeap::with_limit(1 << 20).unwrap(), Empty);
    let error = zone.edit(|z| (0..).find_map(|n| z.try_push(&[n as u8; 1_000][..]).err()));
    assert_eq!(error, Some(PlaceError::Full));
    assert!((850..1_024).contains(&zone.len()), "{}", zone.len());
    assert!(zone.iter().enumerate().all(|(n, blob)| *blob == [n as u8; 1_000]));
    zone.verify().unwrap();
    assert_eq!(zone.edit(|z| z.try_reserve(1 << 28)), Err(PlaceError::Full));

    zone.edit(|z| z.truncate(600));
    assert_eq!(zone.edit(|z| z.try_push(&[0; 1_000][..])), Ok(()), "it was full a moment ago");
    for n in 0..20_000 {
        zone.edit(|z| z[n % 600].set(&[7; 1_000][..]));
    }
    assert!(zone.census().heap_bytes <= 1 << 20);
}

#[test]
fn a_limit_can_be_set_later_and_outlasts_compaction() {
    let mut zone = Zone::<Blobs>::new(Empty);
    zone.set_limit(4 * PAGE);
    zone.compact();
    let large = vec![0; 4 * PAGE];
    assert_eq!(zone.edit(|z| z.try_push(&large)), Err(PlaceError::Full));
    zone.set_limit(usize::MAX);
    assert_eq!(zone.edit(|z| z.try_push(&large)), Ok(()));
    assert_eq!(
        Zone::<Blobs>::try_new_in(SlabHeap::with_limit(0).unwrap(), Empty).err(),
        Some(PlaceError::Full)
    );
}

#[test]
fn compaction_frees_the_pages_that_survivors_pin() {
    let mut zone = Zone::<Links>::new(Empty);
    let rooted = zone.edit(|z| {
        z.reserve(200);
        for value in 0..200_000 {
            let link = z.add(NewLink { value, next: Empty });
            if value % 1_000 == 0 {
                z.push(link);
            }
        }
        let next = Some(z.handle(&z[7]));
        Rooted::new(z, z.add(NewLink { value: 1, next }))
    });
    zone.collect();
    let before = zone.census();
    assert!(before.used.free_slots > 1_500_000 && before.free_bytes == 0);
    zone.compact();
    let after = zone.census();
    assert_eq!((after.used.live, after.heap_bytes), (before.used.live, 2 * PAGE));
    assert!(Ref::ptr_eq(rooted.get(&zone).next.as_ref().unwrap(), &zone[7]));
}

#[test]
fn compaction_makes_free_pages_consecutive() {
    let mut zone =
        Zone::<Blobs>::new_in(SlabHeap::with_limit(22 * PAGE).unwrap(), vec![vec![1; PAGE - 8]; 20]);
    zone.edit(|z| (0..20).step_by(2).for_each(|index| z[index].set(Empty)));
    zone.collect();
    let census = zone.census();
    assert_eq!((census.free_bytes, census.longest_free_run), (10 * PAGE, PAGE));
    assert_eq!(zone.edit(|z| z[0].try_set(&[2; PAGE][..])), Err(PlaceError::Full));
    zone.compact();
    assert_eq!(zone.edit(|z| z[0].try_set(&[2; PAGE][..])), Ok(()));
}

#[test]
fn a_growing_vector_leaves_no_trail() {
    let mut zone = Zone::<zonal_slab::Vec<u64>>::new(Empty);
    zone.edit(|z| (0..1 << 20).for_each(|n| z.push(n)));
    assert!(zone.iter().copied().eq(0..1 << 20));
    assert!(zone.census().heap_bytes < 9 << 20);
}

#[test]
fn what_set_replaces_is_reused_within_the_edit() {
    let mut zone = Zone::<Blobs>::new_in(SlabHeap::with_limit(1 << 20).unwrap(), [[0_u8; 1]; 10]);
    let size = |n: usize| [9, 700, 3 * PAGE][n % 3];
    zone.edit(|z| (0..3_000).for_each(|n| z[n % 10].set(&vec![n as u8; size(n)][..])));
    assert!((2_990..3_000).all(|n| zone[n % 10] == vec![n as u8; size(n)]));
    zone.verify().unwrap();
    let (used, census) = (zone.used_bytes(), zone.census());
    assert_eq!((used, census.collections.count), (census.used.live + census.used.rounding, 0));
}

#[test]
fn what_replace_returns_and_what_a_ref_reaches_are_not_reused() {
    #[zoned(in Slab)]
    struct Texts {
        own: zonal_slab::String,
        shared: Option<Ref<str>>,
    }

    let mut zone =
        Zone::<[Texts; 2]>::new([(); 2].map(|()| NewTexts { own: "the first text", shared: Empty }));
    zone.edit(|z| {
        let shared = Some(z.add("the other text"));
        z[0].set(NewTexts { own: "the third text", shared });
        let old = z[0].own_mut().replace("the fourth one");
        z[0].set(NewTexts { own: "the fifth text", shared: Empty });
        z[0].own_mut().set("the sixth text");
        z[1].set(NewTexts { own: old, shared });
    });
    zone.verify().unwrap();
    assert!(zone[1].own == "the third text" && zone[1].shared.as_deref() == Some("the other text"));
}

#[test]
fn a_new_zone_is_empty_in_the_memory_of_a_dropped_one() {
    for round in 0..20_u8 {
        let mut zone = Zone::<Blobs>::new([[round; 100]; 50]);
        zone.collect();
        assert!(
            zone.iter().all(|blob| *blob == [round; 100]) && zone.census().used.live == 4 + 208 + 50 * 108
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn small_zones_share_their_mappings() {
    let heap = || SlabHeap::with_limit(1 << 20).unwrap();
    let zones: Vec<_> = (0..500).map(|n| Zone::<zonal_slab::Vec<u32>>::new_in(heap(), [n])).collect();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let holds_a_zone = |line: &&str| {
        let mut ends = line.split([' ', '-']).map(|end| usize::from_str_radix(end, 16).unwrap());
        let range = ends.next().unwrap()..ends.next().unwrap();
        zones.iter().any(|zone| range.contains(&zone.as_ptr().addr()))
    };
    // Other tests map memory in between.
    assert!(maps.lines().filter(holds_a_zone).count() < 100);
}

#[test]
#[ignore = "takes a gigabyte"]
fn a_hundred_thousand_small_zones_fit_in_a_process() {
    let heap = || SlabHeap::with_limit(1 << 20).unwrap();
    let zones: Vec<_> = (0..100_000).map(|n| Zone::<zonal_slab::Vec<u32>>::new_in(heap(), [n])).collect();
    assert!(zones.iter().map(|zone| zone[0]).eq(0..100_000));
}

#[test]
fn a_large_object_takes_the_lowest_run_that_fits() {
    let pages = |count: usize| vec![1; count * PAGE - 8];
    let mut zone = Zone::<Blobs>::new([1, 1, 2, 1, 20, 1, 17, 1].map(pages));
    let starts: Vec<usize> = zone.iter().map(|blob| blob.as_ptr().addr()).collect();
    zone.edit(|z| [0, 2, 4, 6].into_iter().for_each(|index| z[index].set(Empty)));
    for (index, count, start) in [(6, 18, 4), (4, 17, 6), (0, 2, 2), (2, 1, 0)] {
        zone.edit(|z| z[index].set(pages(count)));
        assert_eq!(zone[index].as_ptr().addr(), starts[start]);
    }
}

#[test]
fn a_zone_and_its_roots_move_to_another_thread() {
    let mut zone = Zone::<Links>::new(Empty);
    let rooted = zone.edit(|z| Rooted::new(z, z.add::<str>("far away")));
    let work = move || {
        zone.collect();
        rooted.get(&zone).to_owned()
    };
    assert_eq!(std::thread::spawn(work).join().unwrap(), "far away");
}

#[test]
fn an_object_lives_until_its_last_root_is_dropped() {
    let mut zone = Zone::<Weak<u64>>::new(Empty);
    let first = zone.edit(|z| {
        let object = z.add(5);
        z.set(object);
        Rooted::new(z, object)
    });
    let second = first.clone();
    drop(first);
    (0..1_000).for_each(|n| drop(zone.edit(|z| Rooted::<u64>::new(z, z.add(n)))));
    zone.collect();
    assert_eq!((*second.get(&zone), zone.used_bytes()), (5, 16));
    drop(second);
    zone.collect();
    assert!(zone.get().is_none());
}

#[test]
#[should_panic(expected = "belongs to another zone")]
fn a_root_is_refused_by_another_zone() {
    let (mut one, mut other) = (Zone::<Links>::new(Empty), Zone::<Links>::new(Empty));
    let _own = other.edit(|z| Rooted::<u8>::new(z, z.add(1)));
    one.edit(|z| Rooted::<u64>::new(z, z.add(1))).get(&other);
}

#[test]
fn a_ref_is_refused_by_another_zone() {
    let mut one = Zone::<Links>::new(Empty);
    one.edit(|z| {
        let link = z.add(NewLink { value: 1, next: Empty });
        z.push(link);
    });
    assert_eq!(one.clone().edit(|z| z.try_push(&one[0])), Err(PlaceError::ForeignRef));
}

#[test]
fn a_panic_in_an_edit_leaves_only_garbage() {
    let mut zone = Zone::<Blobs>::new([[1, 2, 3]]);
    let doomed = std::panic::AssertUnwindSafe(|| {
        zone.edit(|z| {
            z.push(zonal::Items((0..50_000).map(|n| if n < 40_000 { 0 } else { panic!("on purpose") })))
        });
    });
    assert!(std::panic::catch_unwind(doomed).is_err());
    zone.collect();
    zone.verify().unwrap();
    assert!(zone.len() == 1 && zone[0] == [1, 2, 3] && zone.used_bytes() < 100);
}

#[zoned(in Slab)]
struct Secrets {
    kept: Option<Ref<str>>,
    watching: zonal_slab::Vec<Weak<str>>,
}

fn secrets() -> Zone<Secrets> {
    let mut zone = Zone::<Secrets>::new(NewSecrets { kept: Empty, watching: Empty });
    zone.edit(|z| {
        let (kept, weakly_held) = (z.add("the kept text"), z.add("a secret that is weakly held"));
        z.add::<str>("a secret that was never linked");
        z.kept_mut().set(Some(kept));
        z.watching_mut().extend([weakly_held, kept]);
    });
    zone
}

#[test]
fn no_dead_object_reaches_an_image() {
    let mut zone = secrets();
    let image = zone.to_bytes();
    let holds = |text: &[u8]| image.windows(text.len()).any(|window| window == text);
    assert!(holds(b"the kept text") && !holds(b"a secret"));
    let opened = Zone::<Secrets>::from_bytes(&image).unwrap();
    assert!(opened.watching[0].get().is_none());
    assert!(Ref::ptr_eq(opened.watching[1].get().unwrap(), opened.kept.as_ref().unwrap()));
    zone.collect();
    assert!(*zone.to_bytes() == *image);
}

#[test]
fn damaged_images_are_refused_or_sound() {
    let (image, mut rng, mut opened) = (secrets().to_bytes(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..3_000 {
        let mut bytes = image.to_vec();
        let at = rng.usize(bytes.len() - 64..bytes.len());
        bytes[at] ^= 1 << rng.u8(..8);
        assert_eq!(Zone::<Secrets>::from_bytes(&bytes).err().unwrap().kind(), ErrorKind::Checksum);
        zonal::image::seal(&mut bytes);
        if let Ok(mut zone) = Zone::<Secrets>::from_bytes(&bytes) {
            opened += 1;
            zone.collect();
            zone.verify().unwrap();
        }
    }
    assert!((300..2_000).contains(&opened), "{opened}");
}

#[zoned]
#[derive(Debug, PartialEq)]
enum Tree<D: Discipline = Relocatable> {
    Leaf(zonal::String<D>),
    Pair(zonal::Box<Tree<D>, D>, zonal::Box<Tree<D>, D>),
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Ring<D: Region = Relocatable> {
    next: Option<zonal::Ref<Ring<D>, D>>,
}

#[test]
fn one_type_serves_every_discipline() {
    let on_heap = Zone::<Tree<Heap>>::new(NewTree::Pair(
        Boxed(NewTree::Leaf("left")),
        Boxed(NewTree::Leaf("on the right")),
    ));
    let mut collected = Zone::<Tree<Slab>>::new(&*on_heap);
    collected.collect();
    let relocatable = Zone::<Tree>::new(&*collected);
    assert_eq!(format!("{:?}", *relocatable), r#"Pair(Leaf("left"), Leaf("on the right"))"#);
    assert_eq!(Zone::<Tree>::from_bytes(&collected.to_bytes()).err().unwrap().kind(), ErrorKind::WrongType);

    let mut ring = Zone::<Ring>::new(NewRing { next: Empty });
    ring.edit(|z| {
        let only = z.add(NewRing { next: Empty });
        z[only].next_mut().set(Some(only));
        z.next_mut().set(Some(only));
    });
    let mut ring = Zone::<Ring<Slab>>::new(Import(&*ring));
    ring.collect();
    let only = ring.next.as_ref().unwrap();
    assert!(Ref::ptr_eq(only, only.next.as_ref().unwrap()));
}
