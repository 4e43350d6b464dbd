//! The packed heap's layout, limits and failures.

use zonal_slab::packed::layout::{ALLOCATED, MARKED, PAIR_CLASS, RUN_HEAD, RUN_TAIL};
use zonal_slab::packed::{
    Config, ConfigError, Geometry, Heap, Narrow, NoCollect, Roots, Subtype, Tag, Value, Wide,
};
use zonal_slab::{AllocError, PageUse};

fn int<G: Geometry>(n: i64) -> Value<G> {
    Value::integer(n).unwrap()
}

fn narrow(pages: usize) -> Heap<Narrow> {
    Heap::new(Config { size: Some(pages * 256), ..Config::default() }).unwrap()
}

/// Fills the heap with pairs that do not point at each other.
fn fill_with_pairs(heap: &mut Heap<Narrow>) -> Vec<Value<Narrow>> {
    let mut pairs = Vec::new();
    while let Ok(pair) = heap.cons(int(0), int(0), &pairs) {
        pairs.push(pair);
    }
    pairs
}

#[test]
fn bytes_are_as_documented() {
    let mut heap =
        Heap::<Narrow>::new(Config { base: 0x1000, size: Some(0x800), ..Config::default() }).unwrap();
    let binding = heap.binding(Value::new(Tag::Immediate, 0x0141), ()).unwrap();
    let pair = heap.cons(int(-2), binding, ()).unwrap();
    let closure = heap.closure(0xBEEF, 1, [pair]).unwrap();
    heap.set_captured(closure, 0, binding);
    let string = heap.string(b"hi", [pair, closure]).unwrap();
    let vector = heap.vector(100, pair, [closure, string]).unwrap();

    let at = |address: usize, length: usize| &heap.memory()[address..address + length];
    assert_eq!((binding.address(), pair.address(), vector.address()), (0x12FC, 0x13FA, 0x1500));
    assert_eq!(at(0x12FC, 3), [0x41, 0x01, 0x41]);
    assert_eq!(at(0x13FA, 5), [0xFE, 0xFF, 0xFC, 0x12, 0b01_111_000]);
    assert_eq!(at(closure.address(), 5), [0xEF, 0xBE, 0x48, 0xFC, 0x12]);
    assert_eq!(at(string.address(), 5), [2, 0, 0x50, b'h', b'i']);
    assert_eq!(at(0x1500, 6), [100, 0, 0x60, 0xFA, 0x13, 3]);

    assert_eq!(at(0x1000, 8), [0x12, 0, 0x1A, 0, 0x1A, 0, 0, 0]);
    assert_eq!(at(0x1010, 8), [0xF5, 0x13, 5, 0, 0xF9, 0x12, 3, 0], "the first two class records");
    assert_eq!(at(0x13F5, 2), [0xF0, 0x13], "a link");
    assert_eq!(at(0x10E2, 2), [0b1000_0000, 0b11], "pages 17h to 19h are free");
    assert_eq!(at(0x1111, 7), [0, 2, PAIR_CLASS, 3, RUN_HEAD, RUN_TAIL, 0]);
    assert_eq!((Narrow::MARK_STACK, Narrow::FREE_BITMAP, Narrow::BOOKKEEPING), (0x60, 0xE0, 0x200));
}

#[test]
fn integers_fit_their_payload_or_are_refused() {
    assert_eq!(int::<Narrow>(-32_768).signed(), -32_768);
    assert_eq!(Value::<Narrow>::integer(32_768), None);
    assert_eq!(int::<Wide>(i64::MIN).signed(), i64::MIN);
}

#[test]
fn a_page_holds_51_pairs_and_a_full_heap_recovers() {
    let mut heap = narrow(10);
    let pairs = fill_with_pairs(&mut heap);
    assert_eq!(pairs.len(), 510);
    assert_eq!(heap.binding(int(1), &pairs), Err(AllocError::Full { requested: 3 }));
    heap.verify().unwrap();
    let everything = heap.raw(Subtype::STRING, 10 * 256 - 3, ()).unwrap();
    assert_eq!(heap.bytes(everything).len(), 2557, "emptied pages serve any size");
    assert!(matches!(heap.vector(usize::MAX, int(0), ()), Err(AllocError::Full { .. })));
}

#[test]
fn one_survivor_pins_a_page_to_its_class() {
    let mut heap = narrow(8);
    let survivors: Vec<_> = fill_with_pairs(&mut heap).into_iter().step_by(51).collect();
    assert_eq!(heap.string(b"x", &survivors), Err(AllocError::Full { requested: 4 }));
    let census = heap.census();
    assert_eq!((census.used.live, census.used.free_slots, census.used.tails), (8 * 5, 8 * 250, 8));
    assert!(heap.cons(int(1), int(2), &survivors).is_ok());
}

#[test]
fn free_pages_that_are_not_consecutive_refuse_a_run() {
    let mut heap = narrow(8);
    let survivors: Vec<_> = fill_with_pairs(&mut heap).into_iter().step_by(102).collect();
    let error = heap.raw(Subtype::STRING, 300, &survivors).unwrap_err();
    assert_eq!(error, AllocError::Fragmented { requested: 303, free: 1024, longest_run: 256 });
    assert_eq!(heap.census().longest_free_run, 256);
    assert_eq!(heap.raw(Subtype::STRING, 1100, &survivors), Err(AllocError::Full { requested: 1103 }));
    assert!(heap.raw(Subtype::STRING, 300, &survivors[1..]).is_ok());
}

#[test]
#[cfg_attr(zonal_asan, ignore = "too large to run unoptimized under the sanitizer")]
fn a_list_of_ten_million_survives() {
    let mut heap = Heap::<Wide>::new(Config::default()).unwrap();
    let list = (0..10_000_000).fold(int(0), |list, n| heap.cons(int(n), list, ()).unwrap());
    assert!((2..10).contains(&heap.collections().count));
    let pairs =
        std::iter::successors(Some(list), |&pair| Some(heap.cdr(pair)).filter(|cdr| cdr.tag == Tag::Pair));
    assert!(pairs.map(|pair| heap.car(pair).signed()).eq((0..10_000_000).rev()));
}

/// Nests down the car with a pair in each cdr, so that every level stays on the mark stack.
fn overflow_the_mark_stack<G: Geometry>(depth: usize) {
    let mut heap = Heap::<G>::new(Config::default()).unwrap();
    let mut comb = int(0);
    for _ in 0..depth {
        let leaf = heap.binding(int(1), [comb]).unwrap();
        let tooth = heap.cons(leaf, int(2), [comb]).unwrap();
        comb = heap.cons(comb, tooth, ()).unwrap();
    }
    heap.collect([comb]);
    heap.verify().unwrap();
    assert_eq!(heap.census().used.live, depth * (2 * G::PAIR_SIZE + G::CELL));
}

#[test]
fn overflowing_the_mark_stack_loses_nothing() {
    overflow_the_mark_stack::<Narrow>(4_000);
    overflow_the_mark_stack::<Wide>(300_000);
}

#[test]
fn a_runtime_can_collect_for_itself() {
    for collect_every in [None, Some(1)] {
        let mut heap = Heap::<Wide>::new(Config { headroom: 0, collect_every, ..Config::default() }).unwrap();
        let (mut kept, mut refusals) = (Vec::new(), 0);
        for length in [1, 100_000, 3, 1_000_000] {
            kept.push(heap.vector(length, int(7), NoCollect).unwrap_or_else(|_| {
                refusals += 1;
                heap.collect(&kept);
                heap.vector(length, int(7), NoCollect).unwrap()
            }));
        }
        assert!(refusals >= 3);
        assert_eq!(heap.collections().count, refusals);
        assert!(kept.iter().all(|&vector| heap.is_valid(vector)));
    }
}

#[test]
fn heap_and_stack_share_the_pages() {
    struct Stack(usize);
    impl Roots<Narrow> for Stack {
        fn each(&self, _: &mut dyn FnMut(Value<Narrow>)) {}
        fn stack_bytes(&self) -> Option<usize> {
            Some(self.0)
        }
    }
    let mut heap = narrow(8);
    heap.set_stack(600, ()).unwrap();
    let pairs = fill_with_pairs(&mut heap);
    assert_eq!((pairs.len(), heap.stack_bytes()), (5 * 51, 768));
    assert_eq!(heap.census().pages[5].owner, PageUse::Stack);
    assert_eq!(heap.set_stack(1024, &pairs), Err(AllocError::Full { requested: 256 }));
    assert!(matches!(heap.set_stack(1024, &pairs[204..]), Err(AllocError::Fragmented { .. })));
    heap.set_stack(2048, ()).unwrap();
    assert!(heap.set_stack(usize::MAX, ()).is_err());
    heap.raw(Subtype::STRING, 1700, Stack(10)).unwrap();
    assert_eq!(heap.stack_bytes(), 256);
}

#[test]
fn constants_are_read_like_objects_and_never_collected() {
    let mut heap = Heap::<Narrow>::new(Config::default()).unwrap();
    let name = heap.constant_raw(Subtype::STRING, b"name").unwrap();
    let list = heap.constant_pair(name, int(3)).unwrap();
    let table = heap.constant_traced(Subtype::VECTOR, &[list]).unwrap();
    let procedure = heap.constant_closure(9).unwrap();
    let pair = heap.cons(table, procedure, ()).unwrap();
    heap.collect([pair]);
    assert_eq!(heap.bytes(heap.car(heap.element(heap.car(pair), 0).unwrap())), b"name");
    assert_eq!(heap.descriptor(heap.cdr(pair)), 9);
    assert!(heap.is_constant(list) && !heap.is_constant(pair) && !heap.is_constant(int(5)));
    assert_eq!(heap.census().used.live, 5);
    assert_eq!(heap.constant_raw(Subtype::STRING, &[0; 250]), Err(AllocError::Full { requested: 253 }));
}

#[test]
#[should_panic(expected = "cannot point into the heap")]
fn a_constant_cannot_hold_a_heap_object() {
    let mut heap = narrow(1);
    let pair = heap.cons(int(1), int(2), ()).unwrap();
    heap.constant_pair(pair, int(0)).unwrap();
}

#[test]
#[should_panic(expected = "outside the heap's address space")]
fn a_forged_address_panics() {
    Heap::<Wide>::new(Config::default()).unwrap().car(Value::new(Tag::Pair, u64::MAX - 3));
}

#[test]
fn a_scratch_bitmap_tells_every_pair_apart() {
    let mut heap = narrow(8);
    let pairs: Vec<_> = (0..200).map(|n| heap.cons(int(n), int(n), ()).unwrap()).collect();
    let scratch = heap.scratch(&pairs).unwrap();
    assert!(pairs.iter().all(|&pair| heap.swap_scratch_bit(scratch, pair, true) == Some(false)));
    heap.collect((&pairs, [scratch]));
    assert!(pairs.iter().all(|&pair| heap.swap_scratch_bit(scratch, pair, false) == Some(true)));
    assert!(heap.bytes(scratch).iter().all(|&byte| byte == 0));
    assert_eq!(heap.swap_scratch_bit(scratch, scratch, true), None);
}

#[test]
fn copies_overlap_and_stay_in_bounds() {
    let mut heap = narrow(8);
    let text = heap.string(b"abcdef", ()).unwrap();
    let vector = heap.traced_from(Subtype::VECTOR, &[text, int(1), int(2)], ()).unwrap();
    heap.copy(text, 0..4, text, 2).unwrap();
    heap.copy(vector, 0..2, vector, 1).unwrap();
    assert_eq!(heap.copy(text, 0..4, text, 3), None);
    assert_eq!(heap.copy(text, 0..1, vector, 0), None);
    assert_eq!(heap.bytes(text), b"ababcd");
    assert_eq!([heap.element(vector, 1), heap.element(vector, 2)], [Some(text), Some(int(1))]);
}

#[test]
fn the_peak_is_the_fullest_census_and_clones_are_independent() {
    let config = Config { track_peak: true, collect_every: Some(1), ..Config::default() };
    let mut heap = Heap::<Narrow>::new(config).unwrap();
    let list = (0..100).fold(int(0), |list, n| heap.cons(int(n), list, ()).unwrap());
    heap.collect([list]);
    let copy = heap.clone();
    heap.collect(());
    assert_eq!((heap.peak().unwrap().used.live, heap.census().used.live), (500, 0));
    assert_eq!(copy.census().used.live, 500);
}

#[test]
fn bad_settings_are_named() {
    let error = |config: Config| Heap::<Narrow>::new(config).unwrap_err();
    assert_eq!(error(Config { size: Some(255), ..Config::default() }), ConfigError::TooSmall { least: 256 });
    assert_eq!(
        error(Config { size: Some(1 << 16), ..Config::default() }),
        ConfigError::TooLarge { most: 64_768 }
    );
    assert_eq!(error(Config { base: usize::MAX, ..Config::default() }), ConfigError::TooLarge { most: 0 });
    for classes in [vec![3], vec![129], vec![8, 8], (4..30).collect()] {
        assert!(matches!(
            error(Config { classes: Some(classes), ..Config::default() }),
            ConfigError::Classes { .. }
        ));
    }
}

fn sample_heap() -> (Heap<Narrow>, Value<Narrow>) {
    let mut heap = narrow(12);
    let binding = heap.binding(int(1), ()).unwrap();
    let closure = heap.closure(1, 1, ()).unwrap();
    heap.set_captured(closure, 0, binding);
    let vector = heap.vector(120, closure, ()).unwrap();
    let string = heap.string(b"text", ()).unwrap();
    let pair = heap.cons(vector, string, ()).unwrap();
    (heap, pair)
}

#[test]
fn each_kind_of_damage_is_named() {
    let (heap, pair) = sample_heap();
    let (base, string) = (heap.base(), heap.cdr(pair).address());
    let closure = heap.element(heap.car(pair), 0).unwrap().address();
    let (pair, [pair_low, pair_high]) = (pair.address(), pair.payload.to_le_bytes());
    for (address, bytes, problem) in [
        (base + Narrow::END_PAGE, &[1, 1][..], "out of order"),
        (base + Narrow::CLASS_TABLE + 2, &[6], "slot sizes"),
        (base + Narrow::PAGE_TABLE + 200, &[1], "above the heap"),
        (base + Narrow::PAGE_TABLE + pair / 256, &[0], "disagree"),
        (base + Narrow::PAGE_TABLE + pair / 256, &[40], "class that does not exist"),
        (base + Narrow::CLASS_TABLE, &[0, 0], "chain ends"),
        (pair - 5, &[pair_low - 5, pair_high], "chain goes on"),
        (pair - 5, &[pair_low, pair_high], "other than a free slot"),
        (pair + 4, &[ALLOCATED | MARKED], "marked"),
        (pair + 4, &[ALLOCATED | Tag::Pair as u8], "its tag says"),
        (pair, &[1], "its tag says"),
        (string, &[200], "longer than its slot"),
        (string + 2, &[ALLOCATED | 9], "no such subtype"),
        (closure + 3, &[pair_low, pair_high], "its tag says"),
    ] {
        let mut memory = heap.memory().to_vec();
        memory[address..][..bytes.len()].copy_from_slice(bytes);
        let error = Heap::<Narrow>::open(&memory, base).unwrap_err().to_string();
        assert!(error.contains(problem), "{error} should say {problem}");
    }
    assert!(Heap::<Narrow>::open(&heap.memory()[..pair], base).unwrap_err().problem.contains("cut off"));
}

#[test]
fn whatever_opens_keeps_working() {
    let (heap, pair) = sample_heap();
    let (mut rng, mut opened) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..3_000 {
        let mut memory = heap.memory()[..15 * 256].to_vec();
        for _ in 0..rng.u8(1..4) {
            memory[rng.usize(256..15 * 256)] = rng.u8(..);
        }
        let Ok(mut heap) = Heap::<Narrow>::open(&memory, heap.base()) else { continue };
        opened += 1;
        let roots: Vec<_> = [pair].into_iter().filter(|&pair| heap.is_valid(pair)).collect();
        for length in [0, 5, 50, 500] {
            heap.vector(length, int(0), &roots).ok();
        }
        heap.collect(&roots);
        heap.verify().unwrap();
    }
    assert!((500..2_500).contains(&opened), "{opened}");
}

#[test]
fn the_census_prints_and_draws() {
    let census = sample_heap().0.census();
    let table = census.to_string();
    let words = |start: &str| table.lines().find(|line| line.starts_with(start)).unwrap().split_whitespace();
    assert!(words("pairs").eq(["pairs", "of", "5", "B", "1", "1", "5", "0", "1", "250"]), "{table}");
    assert!(words("runs").eq(["runs", "2", "1", "363", "149", "0", "0"]), "{table}");
    let svg = census.svg("<script>&\u{1b}");
    assert!(svg.contains("&lt;script&gt;&amp;\u{FFFD}") && !svg.contains("<script"));
    assert_eq!(svg.matches("<title>").count(), 12);
}
