//! Reading stored bytes: opening them, finding deep values, and visiting every value.

use std::hint::black_box;

use flexbuffers::{FlexBufferType, Reader};
use zonal_bench::Report;
use zonal_writ::{Document, Kind, Value};

use crate::inputs::{Input, Step};

/// One timed call makes this many lookups, in random order: too many for the processor to learn their branches.
const LOOKUPS: usize = 10_000;

/// Adds up every value, in a way that no order changes.
fn writ_sum(value: &Value) -> u64 {
    match value.kind() {
        Kind::Bool(value) => value.into(),
        Kind::Int(int) => int as u64,
        Kind::Uint(uint) => uint,
        Kind::Float(float) => float.to_bits(),
        Kind::Decimal(_) => value.as_f64().unwrap().to_bits(),
        Kind::Str(text) => text.len() as u64,
        Kind::Array(array) => array.iter().map(writ_sum).fold(1, u64::wrapping_add),
        Kind::Map(map) => map.values().map(writ_sum).fold(1, u64::wrapping_add),
        _ => 1,
    }
}

/// With `STRINGS` it gets each string as a `&str`, as Writ does, which makes FlexBuffers check its UTF-8.
fn flex_sum<const STRINGS: bool>(value: Reader<&[u8]>) -> u64 {
    match value.flexbuffer_type() {
        FlexBufferType::Null => 1,
        FlexBufferType::Bool => value.as_bool().into(),
        FlexBufferType::Int => value.as_i64() as u64,
        FlexBufferType::UInt => value.as_u64(),
        FlexBufferType::Float => value.as_f64().to_bits(),
        FlexBufferType::String if STRINGS => value.as_str().len() as u64,
        FlexBufferType::String => value.length() as u64,
        FlexBufferType::Map => {
            value.as_map().iter_values().map(flex_sum::<STRINGS>).fold(1, u64::wrapping_add)
        }
        _ => value.as_vector().iter().map(flex_sum::<STRINGS>).fold(1, u64::wrapping_add),
    }
}

fn writ_find<'a>(root: &'a Value, path: &[Step]) -> &'a Value {
    path.iter().fold(root, |value, step| match step {
        Step::Key(key) => &value[key],
        Step::Index(index) => &value[*index],
    })
}

fn flex_find<'a>(root: Reader<&'a [u8]>, path: &[Step]) -> Reader<&'a [u8]> {
    path.iter().fold(root, |value, step| match step {
        Step::Key(key) => value.as_map().idx(key.as_str()),
        Step::Index(index) => value.as_vector().idx(*index),
    })
}

pub fn run(report: &mut Report, input: &Input, image: &[u8]) {
    let mut race = |metric: &str, ours: &dyn Fn() -> u64, theirs: &dyn Fn() -> u64| {
        assert_eq!(ours(), theirs());
        report.time(metric, &input.name, "flexbuffers", ours, theirs);
    };
    let flex = flexbuffers::to_vec(&input.exact).unwrap();
    let open_writ = || Document::view(black_box(image)).unwrap();
    let open_flex = || Reader::get_root(black_box(&flex[..])).unwrap();
    let mut paths = input.paths(|_| true, LOOKUPS);
    fastrand::Rng::with_seed(1).shuffle(&mut paths);

    race("open", &|| writ_sum(writ_find(open_writ(), &paths[0])), &|| {
        flex_sum::<true>(flex_find(open_flex(), &paths[0]))
    });

    let (writ, flex) = (open_writ(), open_flex());
    let (writ, flex) = (|| black_box(writ), || black_box(&flex).clone());
    race(
        "lookup",
        &|| paths.iter().map(|path| writ_sum(writ_find(writ(), path))).fold(0, u64::wrapping_add),
        &|| paths.iter().map(|path| flex_sum::<false>(flex_find(flex(), path))).fold(0, u64::wrapping_add),
    );
    race("traverse", &|| writ_sum(writ()), &|| flex_sum::<true>(flex()));
    race("traverse-lengths", &|| writ_sum(writ()), &|| flex_sum::<false>(flex()));
}
