//! Runs a small workload in a 64K packed heap, prints its census, and draws its pages.
//!
//! `cargo run -p zonal-slab --example page_map -- map.svg`

use zonal_slab::packed::{Config, Heap, Narrow, Tag, Value};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name the SVG file to write")?;
    let mut heap = Heap::<Narrow>::new(Config { size: Some(48 << 10), ..Config::default() })?;
    heap.set_stack(2 << 10, ())?;

    // A table of lists whose entries are replaced at random: survivors end up spread over many pages.
    let nil = Value::new(Tag::Immediate, 0);
    let table = heap.vector(400, nil, ())?;
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3_000 {
        let name = heap.string(&vec![b'x'; rng.usize(2..24)], [table])?;
        let mut list = heap.cons(name, nil, [table])?;
        for n in 0..rng.u64(..12) {
            let number = Value::new(Tag::Integer, n);
            let item = if n % 4 == 0 { heap.binding(number, [table, list])? } else { number };
            list = heap.cons(item, list, [table])?;
        }
        heap.set_element(table, rng.usize(..400), list).ok_or("no such entry")?;
    }

    heap.collect([table]);
    let census = heap.census();
    println!("{census}");
    Ok(std::fs::write(path, census.svg("A 48K heap after 3,000 replacements in a table of lists"))?)
}
