//! The runtime's assembly source, and the constants that it takes from the packed heap.

use zonal_slab::packed::{Geometry, Narrow, Subtype, layout};

use crate::flow::IMMEDIATES;

/// In the order of linking: `start` comes first.
pub(crate) const SOURCE: [&str; 14] = [
    include_str!("start.asm"),
    include_str!("console.asm"),
    include_str!("files.asm"),
    include_str!("reading.asm"),
    include_str!("system.asm"),
    include_str!("allocate.asm"),
    include_str!("collect.asm"),
    include_str!("objects.asm"),
    include_str!("sequences.asm"),
    include_str!("types.asm"),
    include_str!("integers.asm"),
    include_str!("wide.asm"),
    include_str!("floats.asm"),
    include_str!("calls.asm"),
];

/// What lies above the program's last byte.
pub(crate) const MEMORY: &str = include_str!("memory.asm");

/// By the tag's number.
pub(crate) const TAG_NAMES: [&str; 8] =
    ["INTEGER", "CONSTANT", "CHARACTER", "PAIR", "CLOSURE", "STRING", "VECTOR", "OBJECT"];

/// The pages between heap and stack. One is the margin of the stack's checks; the others let a handler run
/// when memory is full.
fn spare_pages(has_handler: bool) -> usize {
    if has_handler { 4 } else { 1 }
}

macro_rules! named {
    ($source:ident :: {$($name:ident),*}) => { [$((stringify!($name), usize::from($source::$name))),*] };
}

/// An `equ` for each constant, then the table of slot sizes.
pub(crate) fn definitions(has_handler: bool) -> (String, String) {
    let sizes = [&[Narrow::PAIR_SIZE, Narrow::CELL], Narrow::DEFAULT_CLASSES].concat();
    let geometry = named!(Narrow::{
        PAIR_FLAGS, PAIR_SIZE, FLAGS, BODY, FIRST_PAGE, CEILING_PAGE, END_PAGE, COLLECTIONS, CLASS_TABLE,
        CLASS_RECORD, MARK_STACK, FREE_BITMAP, PAGE_TABLE, BOOKKEEPING
    });
    let bits = named!(layout::{
        NO_OBJECTS, RUN_HEAD, RUN_TAIL, PAIR_CLASS, BINDING_CLASS, MARKED, ALLOCATED, TAG_MASK, FIRST_POINTER_TAG,
        SUBTYPE_MASK, FIRST_TRACED
    });
    let subtypes = [
        ("CLOSURE_SUBTYPE", Subtype::CLOSURE),
        ("STRING_SUBTYPE", Subtype::STRING),
        ("VECTOR_SUBTYPE", Subtype::VECTOR),
        ("SYMBOL", Subtype::raw(1)),
        ("BYTEVECTOR", Subtype::raw(2)),
        ("CONTINUATION", Subtype::raw(3)),
        ("FILE", Subtype::raw(4)),
        ("LONG", Subtype::raw(5)),
        ("FLOAT", Subtype::raw(6)),
        ("RECORD", Subtype::traced(1)),
    ];
    let derived = [
        ("MARK_BIT", layout::MARKED.trailing_zeros() as usize),
        ("MARK_STACK_SIZE", Narrow::MARK_STACK_DEPTH * Narrow::WORD),
        ("CLASSES", sizes.len()),
        ("LARGEST_SLOT", sizes[sizes.len() - 1]),
        ("SPARE_PAGES", spare_pages(has_handler)),
    ];
    let constants = (geometry.into_iter().chain(bits).chain(derived))
        .chain(subtypes.map(|(name, subtype)| (name, usize::from(subtype.bits()))))
        .chain(TAG_NAMES.into_iter().zip(0..))
        .chain(IMMEDIATES.iter().map(|entry| entry.0).zip(0..));
    let table = sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
    (
        constants.map(|(name, value)| format!("{name} equ {value}\n")).collect(),
        format!("class_sizes:\n\tdb {table}\n"),
    )
}

#[cfg(test)]
mod tests;
