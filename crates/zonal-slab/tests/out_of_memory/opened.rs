//! Every edit of every container of a zone that was just opened, and so has no spare room anywhere, with each of its
//! allocations failing in turn: in the zone, and in the global allocator.

use std::panic::{AssertUnwindSafe, catch_unwind};

use zonal::{
    Boxed, Editor, Empty, Error, ErrorKind, Nested, PlaceError, Ref, Region, Relocatable, Zone, zoned,
};
use zonal_slab::Slab;

use super::{LARGEST_REQUEST, fail_each};

type Text<D> = zonal::String<D>;

#[zoned]
#[derive(Debug, PartialEq)]
struct All<D: Region> {
    text: Text<D>,
    numbers: zonal::Vec<u64, D>,
    texts: zonal::Vec<Text<D>, D>,
    optional: zonal::Option<Text<D>>,
    boxed: zonal::Box<Text<D>, D>,
    shared: zonal::Vec<Ref<Text<D>, D>, D>,
    few: zonal::HashMap<u32, Text<D>, D>,
    by_hash: zonal::HashMap<u32, Text<D>, D>,
    hash_set: zonal::HashSet<u32, D>,
    in_order: zonal::BTreeMap<u32, Text<D>, D>,
    tree_set: zonal::BTreeSet<u32, D>,
    child: Nested<zonal::Vec<Nested<zonal::Vec<u64>>>, D>,
}

const TEXT: &str = "a text in a block";

/// Enough for a tree of three levels, and for a byte of working memory for each element to count as large.
const LEN: u32 = 1100;

fn image<D: Region>() -> zonal::Image {
    let (keys, grandchild) = ((0..LEN).map(|key| 2 * key), Zone::<zonal::Vec<u64>>::new(0..200));
    let mut zone = Zone::<All<D>>::new(NewAll {
        text: TEXT.repeat(100),
        numbers: keys.clone().map(u64::from),
        texts: keys.clone().map(|key| format!("{TEXT} {}", key / 4)),
        optional: Empty,
        boxed: Boxed(TEXT),
        shared: Empty,
        few: (0..4).map(|key| (key, TEXT)),
        by_hash: keys.clone().map(|key| (key, "inline")),
        hash_set: keys.clone(),
        in_order: keys.clone().map(|key| (key, "inline")),
        tree_set: keys,
        child: Zone::<zonal::Vec<Nested<_>>>::new([grandchild]),
    });
    // The indexes are then full, so that the next key grows them.
    zone.edit(|z| {
        for key in 2 * LEN..2 * LEN + LEN / 5 {
            z.by_hash_mut().insert(key, "inline");
            z.hash_set_mut().insert(key);
        }
    });
    zone.to_bytes()
}

/// What a failed edit may leave.
#[derive(Clone, Copy, PartialEq)]
enum Leaves {
    NoChange,
    /// Some of what it inserts, so that doing it again completes it.
    FirstItems,
}

type Edit<D> = fn(&mut Editor<'_, All<D>>) -> Result<(), Error>;

/// An edit for each expression, which gives a `Result` of any kind.
macro_rules! edits {
    ($z:ident: $($leaves:ident $edit:expr;)*) => {
        vec![$((stringify!($edit), Leaves::$leaves, (|$z| $edit.map(drop).map_err(Error::from)) as Edit<D>)),*]
    };
}

fn growing_edits<D: Region>() -> Vec<(&'static str, Leaves, Edit<D>)> {
    edits! { z:
        NoChange z.text_mut().try_push_str(TEXT);
        NoChange z.text_mut().try_replace_range(1..2, TEXT);
        NoChange z.text_mut().try_set(format_args!("{TEXT:2000}"));
        NoChange z.numbers_mut().try_insert(5, 1);
        NoChange z.numbers_mut().try_extend_from_slice(&[1u64; 9]);
        NoChange z.numbers_mut().try_split_off(7);
        FirstItems z.texts_mut().try_resize(LEN as usize + 3, TEXT);
        NoChange z.texts_mut().try_insert(0, TEXT);
        NoChange z.texts_mut()[3].try_push_str(TEXT);
        NoChange z.texts_mut().try_set([TEXT; 3]);
        NoChange z.optional_mut().try_get_or_insert(TEXT);
        NoChange z.boxed_mut().try_set(Boxed("another text in a block"));
        NoChange z.try_add::<Text<D>>(TEXT).and_then(|text| z.shared_mut().try_push(text));
        NoChange z.few_mut().try_insert(9, TEXT);
        NoChange z.by_hash_mut().try_insert(1, TEXT);
        NoChange z.by_hash_mut().try_insert(0, TEXT);
        NoChange z.by_hash_mut().entry(1).or_try_insert(TEXT);
        NoChange z.by_hash_mut().try_reserve(500);
        FirstItems z.by_hash_mut().try_extend([(1, TEXT), (2, TEXT), (3, TEXT)]);
        NoChange z.hash_set_mut().try_insert(1);
        NoChange z.in_order_mut().try_insert(1, TEXT);
        NoChange z.in_order_mut().try_insert(0, TEXT);
        NoChange z.in_order_mut().entry(LEN + 1).or_try_insert(TEXT);
        FirstItems z.in_order_mut().try_extend([(1, TEXT), (301, TEXT), (9999, TEXT)]);
        NoChange z.tree_set_mut().try_insert(1);
        NoChange z.tree_set_mut().try_set((0..40).rev());
        NoChange z.child_mut().edit(|child| child[0].edit(|numbers| numbers.try_push(1).map_err(Error::from)));
    }
}

/// Edits that must need no room in the zone: removals, and putting back no more than was removed.
fn edits_in_place<D: Region>() -> Vec<(&'static str, Leaves, Edit<D>)> {
    const DONE: Result<(), PlaceError> = Ok(());
    edits! { z:
        NoChange { z.text_mut().retain(|character| character != 'a'); DONE };
        NoChange { z.numbers_mut().retain(|number| number % 3 == 0); DONE };
        NoChange { z.texts_mut().retain_mut(|text| text.ends_with('0')); DONE };
        NoChange { z.texts_mut().dedup(); DONE };
        NoChange { z.by_hash_mut().retain(|key, _| key % 3 == 0); DONE };
        NoChange { z.hash_set_mut().retain(|&key| key < 50); DONE };
        NoChange { z.in_order_mut().retain(|key, _| key % 3 == 0); DONE };
        NoChange { assert_eq!((0..2 * LEN).filter(|key| z.by_hash_mut().remove(key).is_some()).count(), LEN as usize); DONE };
        NoChange { assert_eq!((0..2 * LEN).filter(|key| z.tree_set_mut().remove(key)).count(), LEN as usize); DONE };
        FirstItems { z.numbers_mut().clear(); z.numbers_mut().try_extend(0..u64::from(LEN)) };
        FirstItems {
            z.by_hash_mut().clear();
            (0..LEN + LEN / 5).try_for_each(|key| z.by_hash_mut().try_insert(key, "new").map(drop))
        };
        FirstItems { z.hash_set_mut().clear(); z.hash_set_mut().try_extend(0..LEN + LEN / 5) };
        NoChange z.child_mut().edit(|child| child[0].edit(|numbers| Ok::<_, Error>(numbers.pop())));
    }
}

/// The zone must be valid, as an edit that succeeded or failed should leave it, and still fit for that edit.
#[track_caller]
fn check_outcome<D: Region>(
    mut zone: Zone<All<D>>,
    has_succeeded: bool,
    [before, after]: [&Zone<All<D>>; 2],
    (name, leaves, edit): (&str, Leaves, Edit<D>),
) {
    if !has_succeeded {
        let reopened = Zone::<All<D>>::from_bytes(&zone.to_bytes()).expect(name);
        assert!(leaves == Leaves::FirstItems || reopened == *before, "{name}");
        zone.edit(edit).expect(name);
    }
    assert!(*after == zone && Zone::<All<D>>::from_bytes(&zone.to_bytes()).expect(name) == *after, "{name}");
}

fn edited<D: Region>(image: &[u8], edit: Edit<D>) -> Zone<All<D>> {
    let mut zone = Zone::<All<D>>::from_bytes(image).unwrap();
    zone.edit(edit).unwrap();
    zone
}

#[test]
fn each_allocation_of_an_edit_can_fail_at_the_zones_limit() {
    let image = image::<Relocatable>();
    let open = || Zone::<All<Relocatable>>::from_bytes(&image).unwrap();
    let before = open();
    for case @ (name, _, edit) in growing_edits() {
        let after = edited(&image, edit);
        // Each round stops one allocation earlier than the one before.
        let (mut used, mut rounds) = (after.used_bytes(), 0);
        while used > before.used_bytes() {
            let mut zone = open();
            zone.set_limit(used - 1);
            let outcome = zone.edit(edit).map_err(|error| error.kind());
            assert!([Ok(()), Err(ErrorKind::Place(PlaceError::Full))].contains(&outcome), "{name}");
            assert!(zone.used_bytes() < used, "{name}");
            (used, rounds) = (zone.used_bytes(), rounds + u32::from(outcome.is_err()));
            zone.set_limit(usize::MAX);
            check_outcome(zone, outcome.is_ok(), [&before, &after], case);
        }
        assert!(rounds > 0, "{name} allocates nothing");
    }
}

#[test]
fn a_full_zone_allows_removals_and_keeps_the_room_that_they_free() {
    let image = image::<Relocatable>();
    for (name, _, edit) in edits_in_place::<Relocatable>() {
        let mut zone = Zone::<All<Relocatable>>::from_bytes(&image).unwrap();
        zone.set_limit(zone.used_bytes());
        zone.edit(edit).expect(name);
        assert!(
            Zone::<All<Relocatable>>::from_bytes(&zone.to_bytes()).unwrap() == edited(&image, edit),
            "{name}"
        );
    }
}

fn fail_global_allocations<D: Region>() {
    let image = image::<D>();
    let open = || Zone::<All<D>>::from_bytes(&image).unwrap();
    let before = open();
    for case @ (_, _, edit) in growing_edits().into_iter().chain(edits_in_place()) {
        let after = edited(&image, edit);
        let call = |zone: &mut Zone<All<D>>| {
            // So that each call has an allocation to refuse, which `fail_each` insists on.
            Vec::<u8>::new().try_reserve(super::GROWS_WITH_THE_DATA).map_err(PlaceError::from)?;
            // `retain` and its like have no `try_` twin, and panic instead.
            catch_unwind(AssertUnwindSafe(|| zone.edit(edit))).unwrap_or_else(|panic| {
                assert_eq!(panic.downcast_ref(), Some(&PlaceError::OutOfMemory.to_string()));
                Err(PlaceError::OutOfMemory.into())
            })
        };
        fail_each(open, call, |zone, done| check_outcome(zone, done.is_some(), [&before, &after], case));
    }
}

#[test]
fn each_global_allocation_of_an_edit_can_fail_in_a_relocatable_zone() {
    fail_global_allocations::<Relocatable>();
}

#[test]
fn each_global_allocation_of_an_edit_can_fail_in_a_slab_zone() {
    fail_global_allocations::<Slab>();
}

#[test]
fn a_transaction_keeps_only_the_slots_of_a_large_map_that_it_changes() {
    type Hashed = zonal::HashSet<u32>;
    type Ordered = zonal::BTreeSet<u32>;
    let mut hashed = Zone::<Hashed>::from_bytes(&Zone::<Hashed>::new(0..100_000).to_bytes()).unwrap();
    let mut ordered = Zone::<Ordered>::from_bytes(&Zone::<Ordered>::new(0..100_000).to_bytes()).unwrap();
    LARGEST_REQUEST.set(0);
    for key in (0..100_000).step_by(999) {
        let changed = [
            hashed.transact(|z| Ok::<_, PlaceError>(z.remove(&key) && z.try_insert(key + 100_000)?)),
            ordered.transact(|z| Ok(z.remove(&key) && z.try_insert(key)?)),
        ];
        assert_eq!(changed, [Ok(true); 2]);
    }
    // The index alone has 800,000 bytes.
    assert!(LARGEST_REQUEST.get() <= 64 << 10, "it asked for {} bytes", LARGEST_REQUEST.get());
}
