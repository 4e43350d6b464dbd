//! The runtime alone: its allocator and collector beside the Rust ones on seeded random traces, and its size.

use std::io;

use fastrand::Rng;
use zonal_scheme::{Machine, Source};
use zonal_slab::packed::{Config, Geometry, Heap, Narrow, Subtype, Tag, Value};

use crate::asm::{Assembly, assemble};
use crate::codegen::{Generated, generate};
use crate::executable::sections;
use crate::flow::Flow;
use crate::{Emulator, Streams, System};

const ROOTS: usize = 12;
const STEPS: usize = 900;
const PAGES: usize = 96;

/// Each step but `Collect` stores into the root that comes with it. The numbers name roots.
#[derive(Clone, Copy, Debug)]
enum Step {
    Integer,
    Cons(usize, usize),
    SetCar(usize),
    SetCdr(usize),
    Binding(usize),
    Closure { binding: usize, count: usize },
    Vector { length: usize, fill: usize },
    SetElement { index: usize, value: usize },
    String { length: usize },
    Collect,
}

fn trace(rng: &mut Rng) -> Vec<(usize, Step)> {
    let mut made = [Step::Integer; ROOTS];
    let mut steps = Vec::new();
    while steps.len() < STEPS {
        let [root, a, b] = [(); 3].map(|()| rng.usize(..ROOTS));
        let length = if rng.u8(..12) == 0 { rng.usize(..400) } else { rng.usize(..14) };
        let step = match (rng.u8(..40), made[root], made[a]) {
            (..6, Step::Cons(..), _) => [Step::SetCar(a), Step::SetCdr(a)][b % 2],
            (..12, Step::Vector { length: length @ 1.., .. }, _) => {
                Step::SetElement { index: rng.usize(..length), value: a }
            }
            (12..24, _, Step::Binding(_)) => Step::Closure { binding: a, count: 1 + length % 20 },
            (..10, ..) => Step::Integer,
            (..20, ..) => Step::Cons(a, b),
            (20..25, ..) => Step::Binding(a),
            (25..31, ..) => Step::Vector { length, fill: a },
            (31..38, ..) => Step::String { length: length * 3 },
            (38, ..) => Step::Collect,
            _ => {
                // A tree that is too deep for the mark stack.
                steps.extend([(root, Step::Cons(root, root)); 40]);
                Step::Cons(root, a)
            }
        };
        if !matches!(step, Step::SetCar(_) | Step::SetCdr(_) | Step::SetElement { .. } | Step::Collect) {
            made[root] = step;
        }
        steps.push((root, step));
    }
    steps
}

fn empty_program() -> Generated {
    let empty = zonal_scheme::compile(&Source::new("empty", ""), Machine::Cpm).unwrap();
    generate(&empty, &Flow::of(&empty), "", false)
}

fn assembled(trace: &[(usize, Step)]) -> Assembly {
    let cell = |root: usize| format!("roots+{}", Narrow::BODY + root * Narrow::CELL);
    let load = |root: usize| format!("ld hl,({0}); ld a,({0}+2)", cell(root));
    let mut lines = vec!["main:".to_owned()];
    for &(root, step) in trace {
        let change = |routine: &str, value: usize| format!("{}; call {routine}; {}", load(value), load(root));
        let instructions = match step {
            Step::Integer => "ld hl,7; xor a".into(),
            Step::Cons(car, cdr) => format!("{}; ld b,a; ex de,hl; {}; call cons", load(car), load(cdr)),
            Step::SetCar(value) => format!("ld de,({}); {}", cell(root), change("set_car", value)),
            Step::SetCdr(value) => format!("ld de,({}); {}", cell(root), change("set_cdr", value)),
            Step::Binding(value) => format!("{}; call make_binding", load(value)),
            Step::Closure { binding, count } => {
                format!(
                    "{}; {}ld de,9; ld c,{count}; call make_closure",
                    load(binding),
                    "push hl; push af; ".repeat(count)
                )
            }
            Step::Vector { length, fill } => format!("ld de,{length}; {}; call make_vector", load(fill)),
            Step::SetElement { index, value } => {
                format!(
                    "{}; ld de,{index}; call element_address; ex de,hl; {}",
                    load(root),
                    change("store_cell", value)
                )
            }
            Step::String { length } => format!("ld de,{length}; ld l,'x'; call make_string"),
            Step::Collect => format!("call collect; {}", load(root)),
        };
        let all = format!("{instructions}; ld ({0}),hl; ld ({0}+2),a; call stepped", cell(root));
        lines.extend(all.split("; ").map(|instruction| format!("\t{instruction}")));
    }
    lines.extend(["\tret", "stepped:", "\tret"].map(String::from));

    let mut generated = empty_program();
    generated.program.lines = lines;
    generated.data = format!("roots:\n\tdw {ROOTS}\n\tdb 0{}\n", ",0,0,0".repeat(ROOTS));
    assemble(&sections(&generated, false)).unwrap()
}

/// Takes the step, and returns the size of the object in its root.
fn apply(heap: &mut Heap<Narrow>, roots: &mut [Value<Narrow>; ROOTS], (root, step): (usize, Step)) -> usize {
    let held = *roots;
    let (made, size) = match step {
        Step::Integer => (Ok(Value::new(Tag::Integer, 7)), 0),
        Step::Cons(car, cdr) => (heap.cons(held[car], held[cdr], held), Narrow::PAIR_SIZE),
        Step::Binding(value) => (heap.binding(held[value], held), Narrow::CELL),
        Step::Vector { length, fill } => {
            (heap.vector(length, held[fill], held), Narrow::BODY + length * Narrow::CELL)
        }
        Step::String { length } => (heap.string(&vec![b'x'; length], held), Narrow::BODY + length),
        Step::Closure { binding, count } => {
            let closure = heap.closure(9, count, held).unwrap();
            (0..count).for_each(|index| heap.set_captured(closure, index, held[binding]));
            assert_eq!(heap.subtype(closure), Subtype::CLOSURE);
            (Ok(closure), Narrow::BODY + count * Narrow::WORD)
        }
        Step::SetCar(value) => {
            (Ok(held[root]).inspect(|&pair| heap.set_car(pair, held[value])), Narrow::PAIR_SIZE)
        }
        Step::SetCdr(value) => {
            (Ok(held[root]).inspect(|&pair| heap.set_cdr(pair, held[value])), Narrow::PAIR_SIZE)
        }
        Step::SetElement { index, value } => {
            heap.set_element(held[root], index, held[value]).unwrap();
            (Ok(held[root]), Narrow::BODY + (index + 1) * Narrow::CELL)
        }
        Step::Collect => (Ok(held[root]), 0),
    };
    roots[root] = made.unwrap();
    size
}

#[test]
fn allocator_and_collector_match_the_rust_ones() {
    let mut collections = 0;
    for seed in 0..12 {
        let trace = trace(&mut Rng::with_seed(seed));
        let program = assembled(&trace);
        let [base, stepped, collected] =
            ["heap_base", "stepped", "collect.done"].map(|name| program.symbols[name] as u16);
        let (base, size) = (usize::from(base), PAGES * Narrow::PAGE);
        let system = System { memory_top: (base + Narrow::BOOKKEEPING + size) as u16, ..System::default() };
        let streams = Streams { input: &mut io::empty(), output: &mut io::stdout(), errors: &mut io::sink() };
        let mut z80 = Emulator::load(&program.bytes, &system, streams).unwrap();
        let mut heap = Heap::<Narrow>::new(Config { base, size: Some(size), ..Config::default() }).unwrap();
        let mut roots = [Value::new(Tag::Integer, 0); ROOTS];

        for (number, &step) in trace.iter().enumerate() {
            let context = format!("seed {seed}, step {number}: {step:?}");
            while z80.run_to(&[stepped, collected]).unwrap().expect(&context) == collected {
                collections += 1;
                heap.collect(roots);
                let theirs = Heap::<Narrow>::open(z80.memory(), base).expect(&context);
                assert_eq!(theirs.census().pages, heap.census().pages, "{context}");
            }
            let size = apply(&mut heap, &mut roots, step);
            let object = roots[step.0].address();
            assert_eq!(usize::from(z80.hl()), object, "{context}");
            let tables = [
                Narrow::FIRST_PAGE..Narrow::CONSTANTS,
                Narrow::CLASS_TABLE..Narrow::MARK_STACK,
                Narrow::FREE_BITMAP..Narrow::BOOKKEEPING,
            ];
            for range in tables
                .map(|table| base + table.start..base + table.end)
                .into_iter()
                .chain(Some(object..object + size))
            {
                assert_eq!(z80.memory()[range.clone()], heap.memory()[range], "{context}");
            }
        }
    }
    assert!(collections > 100, "only {collections} collections");
}

/// With everything linked, each `jr` is at its longest.
#[test]
fn the_whole_runtime_links() {
    let mut generated = empty_program();
    let labels =
        super::SOURCE.iter().flat_map(|source| source.lines()).filter_map(|line| line.strip_suffix(':'));
    let uses = labels
        .filter(|label| !label.starts_with(['.', ';']))
        .chain(["HAS_REST"])
        .map(|label| format!("\tdw {label}"));
    generated.program.lines.extend(uses.chain(["fault_handler:".into(), "\tret".into()]));
    for label in ["literal_roots_end", "has_floats", "places", "read_char_slowly", "read_byte_slowly"] {
        generated.data += &format!("{label}:\n\tnoreturn\n");
    }
    let sizes = assemble(&sections(&generated, true)).unwrap().sizes;
    let bytes: usize =
        sizes.iter().filter(|(section, ..)| *section == "runtime").map(|(.., bytes)| bytes).sum();
    println!("The whole runtime has {bytes} bytes.");
    assert!((5000..8192).contains(&bytes), "{bytes} bytes");
}
