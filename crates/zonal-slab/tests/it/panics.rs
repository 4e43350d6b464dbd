//! A panic at any call of any callback leaves a zone whole, under each discipline.

use std::cell::Cell;
use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use zonal::{
    BTreeMap, Digest, Discipline, Editor, Empty, HashMap, HashSet, Heap, Items, Key, Mix, Nested, Query,
    Region, Relocatable, String, Vec, Zone, zoned,
};
use zonal_slab::{Collected, Slab};

thread_local! {
    /// How many callbacks may still return.
    static FUSE: Cell<Option<usize>> = const { Cell::new(None) };
}

fn burn<T>(value: T) -> T {
    if FUSE.replace(FUSE.get().and_then(|left| left.checked_sub(1))) == Some(0) {
        resume_unwind(Box::new(()));
    }
    value
}

/// Runs `call` on a fresh input with a panic in its first callback, then its second, and so on until it has no
/// more. `check` gets what each panic left.
#[track_caller]
fn panic_at_each<I>(input: impl Fn() -> I, call: impl Fn(&mut I), check: impl Fn(I)) {
    for calls in 0.. {
        let mut input = input();
        FUSE.set(Some(calls));
        let outcome = catch_unwind(AssertUnwindSafe(|| call(&mut input)));
        let has_burnt = FUSE.take().is_none();
        match outcome {
            Ok(()) => return assert!(calls > 0 && !has_burnt, "no panic came out after {calls} calls"),
            Err(panic) => assert!(has_burnt && panic.is::<()>(), "another panic after {calls} calls"),
        }
        check(input);
    }
}

/// A key whose hash, equality and order are callbacks.
#[zoned]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Touchy(u32);

impl Key for Touchy {
    fn feed<M: Mix>(&self, digest: &mut Digest<'_, M>) {
        digest.number(burn(self.0).into());
    }
}

impl Query<Touchy> for Touchy {
    fn matches(&self, key: &Touchy) -> bool {
        burn(self == key)
    }
}

impl Ord for Touchy {
    fn cmp(&self, other: &Self) -> Ordering {
        burn(self.0.cmp(&other.0))
    }
}

impl PartialOrd for Touchy {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[zoned]
#[derive(Debug, PartialEq)]
struct World<D: Discipline> {
    text: String<D>,
    numbers: Vec<u32, D>,
    texts: Vec<String<D>, D>,
    hashed: HashMap<Touchy, String<D>, D>,
    set: HashSet<Touchy, D>,
    ordered: BTreeMap<Touchy, String<D>, D>,
}

/// More than a node of a tree holds, and than a sort handles by insertion.
const LEN: u32 = 36;

fn text(number: u32) -> std::string::String {
    format!("the text of {number}")
}

fn entry(number: u32) -> (Touchy, std::string::String) {
    (Touchy(number), text(number))
}

fn world<D: Discipline>() -> Zone<World<D>> {
    let shuffled = || (0..LEN).map(|index| index * 7 % LEN);
    Zone::new(NewWorld {
        text: "naïve café",
        numbers: Items(shuffled()),
        texts: shuffled().map(text),
        hashed: shuffled().map(entry),
        set: shuffled().map(Touchy),
        ordered: shuffled().map(entry),
    })
}

/// Every key is found with its own value.
fn check_maps<D: Discipline>(zone: &World<D>) {
    assert!(zone.hashed.keys().all(|key| zone.hashed[key] == text(key.0)));
    assert!(zone.ordered.keys().all(|key| zone.ordered[key] == text(key.0)));
    assert!(zone.set.iter().all(|key| zone.set.contains(key)));
    assert_eq!(zone.ordered.iter().count(), zone.ordered.len());
}

fn check_nothing_is_lost<D: Discipline>(zone: &World<D>) {
    check_maps(zone);
    for number in 0..LEN {
        let (key, text) = entry(number);
        assert!(zone.numbers.contains(&number) && zone.texts.iter().any(|found| *found == text));
        assert!(zone.hashed.contains_key(&key) && zone.set.contains(&key) && zone.ordered.contains_key(&key));
    }
    assert_eq!(zone.text, "naïve café");
}

/// `check_memory` is what the discipline can say about its own state.
fn check_edits<D: Discipline>(check_memory: fn(&mut Zone<World<D>>)) {
    let edits: [fn(&mut Editor<'_, World<D>>); _] = [
        |z| z.text_mut().retain(|letter| burn(letter.is_ascii())),
        |z| z.numbers_mut().retain(|number| burn(number % 2 == 0)),
        |z| z.numbers_mut().retain_mut(|number| burn(*number % 2 == 0)),
        |z| z.numbers_mut().dedup_by_key(|number| burn(number / 16)),
        |z| z.numbers_mut().sort_by(|a, b| burn(a.cmp(b))),
        |z| z.numbers_mut().sort_unstable_by_key(|&number| burn(number)),
        |z| z.numbers_mut().extend((0..LEN).map(burn)),
        |z| z.texts_mut().retain(|text| burn(text.ends_with('1'))),
        |z| z.texts_mut().retain_mut(|text| burn(text.ends_with('1'))),
        |z| z.texts_mut().sort_by_key(|text| burn(text.len())),
        |z| z.texts_mut().sort_unstable_by(|a, b| burn(a.cmp(b))),
        |z| z.texts_mut().for_each_mut(|text| text.reserve(burn(100))),
        |z| z.texts_mut().insert(1, zonal::with(|slot| slot.put(burn(text(1))))),
        |z| z.texts_mut()[1].set(zonal::with(|slot| slot.put(burn(text(1))))),
        |z| z.texts_mut().extend((0..LEN).filter(|_| burn(true)).map(text)),
        |z| z.hashed_mut().retain(|key, _| burn(key.0 % 2 == 0)),
        |z| z.hashed_mut().extend((LEN - 2..LEN * 2).map(burn).map(entry)),
        |z| z.hashed_mut().set((0..9).map(burn).map(entry)),
        |z| z.hashed_mut().reserve(1000),
        |z| drop(z.hashed_mut().remove(&Touchy(7))),
        |z| drop(z.hashed_mut().insert(Touchy(7), zonal::with(|slot| slot.put(burn(text(7)))))),
        |z| drop(z.hashed_mut().insert(Touchy(99), zonal::with(|slot| slot.put(burn(text(99)))))),
        |z| _ = z.hashed_mut().entry(Touchy(99)).or_insert_with(|| burn(text(99))),
        |z| z.set_mut().retain(|key| burn(key.0 % 2 == 0)),
        |z| z.set_mut().extend((LEN..LEN * 2).map(Touchy)),
        |z| z.ordered_mut().retain(|key, _| burn(key.0 % 2 == 0)),
        |z| z.ordered_mut().extend((LEN - 2..LEN + 20).map(burn).map(entry)),
        |z| z.ordered_mut().set((0..9).rev().map(burn).map(entry)),
        |z| drop(z.ordered_mut().remove(&Touchy(7))),
        |z| _ = z.ordered_mut().entry(Touchy(99)).or_insert_with(|| burn(text(99))),
    ];
    for (index, edit) in edits.into_iter().enumerate() {
        println!("edit {index}");
        panic_at_each(
            world::<D>,
            |zone| zone.edit(edit),
            |mut zone| {
                check_memory(&mut zone);
                check_nothing_is_lost(&zone);
                zone.edit(edit);
                check_maps(&zone);
            },
        );
    }
}

fn check_image<D: Region>(zone: &mut Zone<World<D>>) {
    assert_eq!(Zone::from_bytes(&zone.to_bytes()).unwrap(), *zone);
}

#[test]
fn an_edit_of_a_relocatable_zone_loses_nothing() {
    check_edits::<Relocatable>(check_image);
}

#[test]
fn an_edit_of_a_slab_zone_loses_nothing() {
    check_edits::<Slab>(|zone| {
        zone.collect();
        zone.verify().unwrap();
        check_image(zone);
    });
}

#[test]
fn an_edit_on_the_heap_loses_nothing() {
    check_edits::<Heap>(|_| ());
}

#[zoned(validate = Self::check)]
#[derive(Debug, PartialEq)]
struct Book<D: Region> {
    title: String<D>,
    #[zoned(default = burn(1))]
    edition: u8,
}

impl<D: Region> Book<D> {
    fn check(&self) -> Result<(), &'static str> {
        burn(Ok(()))
    }
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Shelf<D: Region> {
    books: BTreeMap<Touchy, Book<D>, D>,
    lent: HashSet<Touchy, D>,
    boxed: Nested<Book<D>, D>,
}

#[zoned]
struct OldBook {
    title: String,
}

#[zoned]
struct OldShelf {
    books: BTreeMap<OldNumber, OldBook>,
    lent: HashSet<OldNumber>,
    boxed: Nested<OldBook>,
}

#[zoned]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct OldNumber(u8);

/// A panic in a hook comes out as an error. This makes it a panic again, like those of the other callbacks.
fn raised<T>(outcome: Result<T, zonal::Error>) -> T {
    if outcome.as_ref().is_err_and(|error| error.to_string().contains("hook panicked")) {
        resume_unwind(Box::new(()));
    }
    outcome.unwrap()
}

/// Defaults, hooks, and the hash and order of keys are all called on the way in.
fn check_opening<D: Region>() {
    let book = |number: u8| NewOldBook { title: text(number.into()) };
    let old = Zone::<OldShelf>::new(NewOldShelf {
        books: (0..6).map(|number| (OldNumber(number), book(number))),
        lent: (0..6).map(OldNumber),
        boxed: Zone::new(book(9)),
    });
    let (old, migrate) = (old.to_bytes(), |image: &[u8]| raised(Zone::<Shelf<D>>::migrate_bytes(image)));
    let shelf = migrate(&old);
    for image in [old, shelf.to_bytes()] {
        panic_at_each(|| (), |()| drop(migrate(&image)), |()| assert_eq!(migrate(&image), shelf));
    }
    panic_at_each(
        || shelf.clone(),
        |zone| zone.edit(|z| raised(z.boxed_mut().edit(|book| Ok(book.title_mut().try_set(burn(Empty))?)))),
        |zone| assert_eq!(zone, shelf),
    );
}

#[test]
fn opening_and_migrating_can_be_tried_again() {
    check_opening::<Relocatable>();
    check_opening::<Slab>();
}
