//! Every `try_` call survives the failure of each of its allocations, and input past a limit is refused before
//! memory is spent on it. This is a binary of its own, since it replaces the global allocator.

mod opened;
mod zone_file;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fmt::Debug;

use zonal::image::{Header, Parts, seal};
use zonal::{
    Boxed, Editor, Empty, Error, ErrorKind, Image, Import, Items, LinkError, Nested, PlaceError, Ref, Region,
    Relocatable, Zone, ZoneId, zoned,
};
use zonal_slab::{Collected, Rooted, Slab, SlabHeap, Weak};

/// Anything smaller may be of fixed size, such as an error's message, and is allowed to abort.
const GROWS_WITH_THE_DATA: usize = 1024;

thread_local! {
    /// How many allocations are still granted before one is refused.
    static GRANTS: Cell<Option<usize>> = const { Cell::new(None) };
    static LARGEST_REQUEST: Cell<usize> = const { Cell::new(0) };
}

fn refuses(size: usize) -> bool {
    LARGEST_REQUEST.set(LARGEST_REQUEST.get().max(size));
    size >= GROWS_WITH_THE_DATA
        && GRANTS.replace(GRANTS.get().and_then(|left| left.checked_sub(1))) == Some(0)
}

struct Failing;

// SAFETY: it passes each call on to the system's allocator, or reports a failure.
unsafe impl GlobalAlloc for Failing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: by the contract.
        if refuses(layout.size()) { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let refused = size > layout.size() && refuses(size);
        // SAFETY: by the contract.
        if refused { std::ptr::null_mut() } else { unsafe { System.realloc(block, layout, size) } }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: by the contract.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Failing = Failing;

/// Runs `call` on a fresh input with its first allocation refused, then its second, and so on until it makes no
/// more. `check` gets the input and the result, unless that was the error for a lack of memory.
#[track_caller]
fn fail_each<I, R>(
    input: impl Fn() -> I,
    call: impl Fn(&mut I) -> Result<R, Error>,
    check: impl Fn(I, Option<R>),
) {
    for grants in 0.. {
        let mut input = input();
        GRANTS.set(Some(grants));
        let outcome = call(&mut input);
        let refused = GRANTS.take().is_none();
        if let Err(error) = &outcome {
            let kinds =
                [ErrorKind::Place(PlaceError::OutOfMemory), ErrorKind::Io(std::io::ErrorKind::OutOfMemory)];
            assert!(refused && kinds.contains(&error.kind()), "{error}");
        }
        check(input, outcome.ok());
        if !refused {
            return assert!(grants > 0, "the call allocates nothing");
        }
    }
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Chain<D: Region> {
    next: Option<zonal::Box<Chain<D>, D>>,
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Item<D: Region> {
    name: zonal::String<D>,
    others: zonal::Vec<Ref<Item<D>, D>, D>,
}

/// One of everything, and enough of it that each work list outgrows [`GROWS_WITH_THE_DATA`].
#[zoned]
#[derive(Debug, PartialEq)]
struct World<D: Region> {
    text: zonal::String<D>,
    items: zonal::Vec<Ref<Item<D>, D>, D>,
    by_hash: zonal::HashMap<u32, zonal::HashSet<u8, D>, D>,
    in_order: zonal::BTreeMap<u32, u32, D>,
    chains: zonal::Vec<Chain<D>, D>,
    children: zonal::Vec<Nested<u8, D>, D>,
}

fn empty<D: Region>() -> Zone<World<D>> {
    let mut zone = Zone::new(NewWorld {
        text: Empty,
        items: Empty,
        by_hash: Empty,
        in_order: Empty,
        chains: Empty,
        children: Empty,
    });
    zone.set_id(ZoneId::new(1).unwrap());
    zone
}

/// The inputs of [`fill`] that take memory to make.
struct Sources {
    pairs: std::collections::HashMap<u32, [u8; 1]>,
    child: Image,
}

fn sources() -> Sources {
    Sources { pairs: (0..150).map(|n| (n, [n as u8])).collect(), child: Zone::<u8>::new(7).to_bytes() }
}

fn fill<D: Region>(z: &mut Editor<'_, World<D>>, sources: &Sources) -> Result<(), Error> {
    z.text_mut().try_set(format_args!("{:3000}", "padded"))?;
    z.by_hash_mut().try_set(&sources.pairs)?;
    z.in_order_mut().try_set(Items((0..300).map(|n| (n * 7 % 300, n))))?;
    for n in 0..150 {
        let item = z.try_add::<Item<D>>(NewItem { name: format_args!("item number {n}"), others: Empty })?;
        z[item].others_mut().try_push(item)?;
        z.items_mut().try_push(item)?;
        z.export(item).map_err(|error| match error {
            LinkError::Place(error) => error,
            other => panic!("{other}"),
        })?;
        z.by_hash_mut().try_insert(1000 + n, Empty)?;
    }
    for _ in 0..70 {
        let mut chain = z.try_own::<Chain<D>>(NewChain { next: Empty })?;
        for _ in 0..34 {
            chain = z.try_own(NewChain { next: Some(Boxed(chain)) })?;
        }
        z.chains_mut().try_push(chain)?;
        z.children_mut().try_push(Zone::<u8>::from_bytes(&sources.child)?)?;
    }
    Ok(())
}

fn world<D: Region>() -> Zone<World<D>> {
    let mut zone = empty();
    zone.edit(|z| fill(z, &sources())).unwrap();
    zone
}

fn check_calls<D: Region>() {
    let (whole, sources) = (world::<D>(), sources());
    let image = whole.to_bytes();
    let is_whole = |zone: &Zone<World<D>>| assert_eq!(zone.to_bytes(), image);
    let made = |(), zone: Option<Zone<World<D>>>| zone.iter().for_each(is_whole);

    fail_each(
        empty::<D>,
        |zone| zone.edit(|z| fill(z, &sources)),
        |zone, done| {
            assert!(Zone::<World<D>>::from_bytes(&zone.to_bytes()).unwrap() == zone);
            assert!(zone.by_hash.keys().all(|key| zone.by_hash.contains_key(key)));
            done.inspect(|()| is_whole(&zone));
        },
    );
    fail_each(
        || (),
        |()| Ok(Zone::<World<D>>::try_new(Import(&*whole))?),
        |(), copy| assert!(copy.is_none_or(|copy| copy == whole)),
    );
    fail_each(
        || (),
        |()| whole.try_to_bytes(),
        |(), bytes| assert!(bytes.is_none_or(|bytes| bytes == image)),
    );
    fail_each(|| (), |()| Ok(whole.try_clone()?), made);
    fail_each(|| (), |()| Zone::from_bytes(&image), made);
    fail_each(|| (), |()| Zone::read_from(&image[..]), made);
    fail_each(world::<D>, |zone| Ok(zone.try_compact()?), |zone, _| is_whole(&zone));

    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("memory-{}.zone", D::NAME));
    fail_each(
        || std::fs::write(&path, "old").unwrap(),
        |()| whole.save(&path),
        |(), saved| {
            assert!(std::fs::read(&path).unwrap() == if saved.is_some() { &image[..] } else { b"old" })
        },
    );
    fail_each(|| (), |()| Zone::open(&path), made);
}

#[test]
fn each_allocation_of_a_relocatable_zone_can_fail() {
    check_calls::<Relocatable>();
}

#[test]
fn each_allocation_of_a_slab_zone_can_fail() {
    check_calls::<Slab>();
}

#[zoned(in Slab)]
struct Cache {
    strong: zonal_slab::Vec<zonal_slab::Ref<zonal_slab::String>>,
    weak: zonal_slab::Vec<Weak<zonal_slab::String>>,
}

/// Of 600 texts, a third each is reached from the root, held by a `Rooted`, and garbage.
fn cache() -> (Zone<Cache>, Vec<Rooted<zonal_slab::String>>) {
    let (mut zone, mut roots) = (Zone::<Cache>::new(NewCache { strong: Empty, weak: Empty }), Vec::new());
    zone.edit(|z| {
        for n in 0..600 {
            let text = z.add::<zonal_slab::String>(format_args!("text number {n}"));
            z.weak_mut().push(text);
            match n % 3 {
                0 => z.strong_mut().push(text),
                1 => roots.push(Rooted::new(z, text)),
                _ => {}
            }
        }
    });
    (zone, roots)
}

#[test]
fn a_collection_or_compaction_without_memory_loses_nothing() {
    type Input = (Zone<Cache>, Vec<Rooted<zonal_slab::String>>);
    type Call = fn(&mut Input) -> Result<(), Error>;
    let calls: [Call; 4] = [
        |(zone, _)| {
            zone.collect();
            Ok(())
        },
        |(zone, _)| Ok(zone.try_compact()?),
        |(zone, _)| zone.try_to_bytes().map(drop),
        |(zone, _)| {
            let held: [_; 100] =
                zone.edit(|z| [(); 100].map(|()| Rooted::try_new(z, z.handle(&z.strong[0]))));
            Ok(held.into_iter().try_for_each(|root| root.map(drop))?)
        },
    ];
    for call in calls {
        fail_each(cache, call, |(mut zone, roots), _| {
            zone.edit(|z| (0..2000).for_each(|_| _ = z.add::<zonal_slab::String>("over what is free")));
            zone.verify().unwrap();
            zone.collect();
            for (n, weak) in zone.weak.iter().enumerate() {
                let expected = (n % 3 != 2).then(|| format!("text number {n}"));
                assert_eq!(weak.get().map(|text| text.to_string()), expected);
            }
            assert_eq!(*roots[199].get(&zone), "text number 598");
        });
    }
}

/// The error of `call`, which must ask for no more than 64 KiB at once.
#[track_caller]
fn refusal<R: Debug, E>(call: impl FnOnce() -> Result<R, E>) -> E {
    LARGEST_REQUEST.set(0);
    let error = call().map(|value| panic!("{value:?} was accepted")).unwrap_or_else(|error| error);
    assert!(LARGEST_REQUEST.get() <= 64 << 10, "it asked for {} bytes", LARGEST_REQUEST.get());
    error
}

#[cfg(target_pointer_width = "64")]
fn check_sizes<D: Region>() {
    let mut zone = empty::<D>();
    let used = zone.used_bytes();
    zone.edit(|z| {
        assert_eq!(refusal(|| z.text_mut().try_reserve(1 << 47)), PlaceError::OutOfMemory);
        assert_eq!(refusal(|| z.items_mut().try_reserve(1 << 47)), PlaceError::OutOfMemory);
        assert_eq!(refusal(|| z.by_hash_mut().try_reserve(1 << 31)), PlaceError::OutOfMemory);
        let entries = (0..1 << 31).map(|key| (key, Empty));
        assert_eq!(refusal(|| z.by_hash_mut().try_extend(entries)), PlaceError::OutOfMemory);
    });
    assert_eq!(zone.used_bytes(), used);
}

#[cfg(target_pointer_width = "64")]
#[test]
fn sizes_past_a_limit_are_refused_at_once() {
    check_sizes::<Relocatable>();
    check_sizes::<Slab>();
    let numbers = || std::iter::repeat_n(0, 1 << 30);
    assert_eq!(refusal(|| Zone::<zonal_slab::Vec<u64>>::try_new(numbers())), PlaceError::Full);
    let heap = SlabHeap::with_limit(usize::MAX).unwrap();
    assert_eq!(refusal(|| Zone::<zonal_slab::Vec<u64>>::try_new_in(heap, numbers())), PlaceError::Full);
    let arena = zonal::Arena::new().with_limit(1 << 30);
    assert_eq!(refusal(|| Zone::<zonal::Vec<u64>>::try_new_in(arena, numbers())), PlaceError::Full);
}

fn check_claims<D: Region>() {
    type Lists<D> = zonal::Vec<zonal::Vec<zonal::String<D>, D>, D>;
    let image = Zone::<Lists<D>>::new([["long ".repeat(300)]]).to_bytes();
    let body = image.len() - Parts::of(&image, zonal::image::Checksum::Skip).unwrap().body.len();
    let in_header: [fn(&mut Header); 4] = [
        |header| header.len = 1 << 40,
        |header| header.shared = 1 << 40,
        |header| header.schema_len = u32::MAX - 7,
        |header| header.exports = u32::MAX,
    ];
    let mut forgeries = Vec::new();
    for forge in in_header {
        let (mut forged, mut header) = (image.clone(), Header::read(&image).unwrap());
        forge(&mut header);
        header.write(&mut forged);
        forgeries.push(forged);
    }
    // The lengths of the outer vector, the inner one and the text.
    for header in [8, 24, 40] {
        forgeries.push(image.clone());
        forgeries.last_mut().unwrap()[body + header + 5] = 1;
    }
    for mut forged in forgeries {
        seal(&mut forged);
        let kinds = [ErrorKind::Truncated, ErrorKind::Malformed];
        assert!(kinds.contains(&refusal(|| Zone::<Lists<D>>::from_bytes(&forged)).kind()));
        assert!(kinds.contains(&refusal(|| Zone::<Lists<D>>::read_from(&forged[..])).kind()));
    }
}

#[test]
fn an_image_gets_no_memory_for_what_it_only_claims_to_hold() {
    check_claims::<Relocatable>();
    check_claims::<Slab>();
}
