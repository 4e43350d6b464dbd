//! Patches the bytes of a small 64K heap. If they still open, the heap must keep working and stay sound.

#![no_main]

use libfuzzer_sys::fuzz_target;
use zonal_slab::packed::{Config, Heap, Narrow, Tag, Value};

const PAGES: usize = 12;

fn sample() -> Heap<Narrow> {
    let mut heap = Heap::new(Config { size: Some(PAGES * 256), ..Config::default() }).unwrap();
    let binding = heap.binding(Value::new(Tag::Integer, 1), ()).unwrap();
    let closure = heap.closure(1, 2, ()).unwrap();
    heap.set_captured(closure, 0, binding);
    let vector = heap.vector(100, closure, ()).unwrap();
    let string = heap.string(b"some text", ()).unwrap();
    let pair = heap.cons(vector, string, ()).unwrap();
    heap.set_bound(binding, pair);
    heap
}

fuzz_target!(|data: &[u8]| {
    let sample = sample();
    let mut memory = sample.memory()[..(PAGES + 3) * 256].to_vec();
    let length = memory.len();
    for &[low, high, byte] in data.as_chunks().0 {
        memory[usize::from(u16::from_le_bytes([low, high])) % length] = byte;
    }
    let Ok(mut heap) = Heap::<Narrow>::open(&memory, sample.base()) else { return };
    let candidates =
        (0..length as u64).flat_map(|address| [Tag::Pair, Tag::Vector].map(|tag| Value::new(tag, address)));
    let roots: Vec<_> =
        candidates.filter(|&value| !heap.is_constant(value) && heap.is_valid(value)).collect();
    for length in [0, 2, 30, 300] {
        heap.vector(length, Value::new(Tag::Integer, 0), &roots).ok();
    }
    heap.collect(&roots);
    heap.verify().unwrap();
    let census = heap.census();
    assert_eq!(census.used.total() + census.free_bytes + census.stack_bytes, census.heap_bytes);
    assert!(roots.iter().all(|&root| heap.is_valid(root)));
});
