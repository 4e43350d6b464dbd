//! Raw allocation beside bumpalo, each side reusing its memory.

use std::hint::black_box;

use bumpalo::Bump;
use zonal::{Arena, Boxed, Editor, Zone};
use zonal_bench::Report;

const COUNT: u64 = 10_000;

fn race(report: &mut Report, input: &str, ours: impl Fn(&Editor<'_, u8>, u64), theirs: impl Fn(&Bump, u64)) {
    let (mut arena, mut bump) = (Arena::new(), Bump::new());
    let in_zone = || {
        let mut zone = Zone::<u8>::new_in(std::mem::take(&mut arena), 0);
        zone.edit(|z| (0..COUNT).for_each(|index| ours(z, index)));
        arena = zone.into_arena();
    };
    report.time("alloc", input, "bumpalo", in_zone, || {
        bump.reset();
        (0..COUNT).for_each(|index| theirs(&bump, index));
    });
}

/// Makes the allocation happen, and keeps one word of its result, which is what both sides would store.
fn keep<T>(word: T) {
    black_box(word);
}

pub fn run(report: &mut Report) {
    let text = |index: u64| &"a string of between eight and forty bytes"[..8 + index as usize % 32];
    race(
        report,
        "10k boxes of 24 B",
        |z, index| keep(z.own::<zonal::Box<[u64; 3]>>(Boxed([index; 3]))),
        |bump, index| keep(bump.alloc([index; 3])),
    );
    race(
        report,
        "10k shared objects of 24 B",
        |z, index| keep(z.add::<[u64; 3]>([index; 3])),
        |bump, index| keep(bump.alloc([index; 3])),
    );
    race(
        report,
        "10k strings",
        |z, index| keep(z.own::<zonal::String>(text(index))),
        |bump, index| keep(bump.alloc_str(text(index))),
    );
}
