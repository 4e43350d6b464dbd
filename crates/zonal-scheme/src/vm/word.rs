//! How Scheme's types sit in the packed heap's tags and subtypes.

use zonal_slab::packed::{Geometry, Heap, Narrow, Subtype, Tag, Wide};

use crate::Machine;
use crate::ir::text;

/// A value in a register or in the heap.
pub type Word<G> = zonal_slab::packed::Value<G>;

/// Holds its name as a string does.
pub const SYMBOL: Subtype = Subtype::raw(1);
pub const BYTEVECTOR: Subtype = Subtype::raw(2);
/// An exact number that does not fit a payload.
pub const BIG: Subtype = Subtype::raw(5);
/// A float on `64k`.
pub const SINGLE: Subtype = Subtype::raw(6);
/// Holds its type, then its fields.
pub const RECORD: Subtype = Subtype::traced(1);
/// Frames that have left the stack.
pub const SEGMENT: Subtype = Subtype::traced(2);

/// The payloads of `Tag::Immediate`.
pub const FALSE: u64 = 0;
pub const TRUE: u64 = 1;
pub const NULL: u64 = 2;
pub const UNSPECIFIED: u64 = 3;
pub const EOF: u64 = 4;
pub const UNDEFINED: u64 = 5;
pub const FIRST_CHARACTER: u64 = 256;

/// What differs between the machines. All else is the same code.
pub trait Model: Geometry {
    const MACHINE: Machine;
    /// Whether a float fits a payload.
    const HAS_FLOATS: bool = Self::WORD == 8;
    /// Bytes in a string's character.
    const CHARACTER: usize;
    /// Frames move to the heap once the running one starts beyond this many slots.
    const STACK_SLOTS: usize;
    /// The most slots in one frame.
    const FRAME_SLOTS: usize;
    /// Bytes set aside for the stack in the heap's address space.
    const STACK_BYTES: usize;
    /// Bytes held back so that a handler can run when the heap is full.
    const RESERVE_BYTES: usize;
    /// The heap collects when one part in this many of its free pages has been taken.
    const PACE: usize;
    /// The most instructions, since a segment holds an instruction's number in one payload.
    const CODE: usize;
}

impl Model for Wide {
    const MACHINE: Machine = Machine::Host;
    const CHARACTER: usize = 4;
    const STACK_SLOTS: usize = 1 << 16;
    const FRAME_SLOTS: usize = (1 << 15) - 1;
    const STACK_BYTES: usize = 0;
    const RESERVE_BYTES: usize = 8 * Wide::PAGE;
    const PACE: usize = 1;
    const CODE: usize = u32::MAX as usize;
}

impl Model for Narrow {
    const MACHINE: Machine = Machine::Small;
    const CHARACTER: usize = 1;
    const STACK_SLOTS: usize = 256;
    const FRAME_SLOTS: usize = 384;
    // A slot is at most four bytes: a tagged value, or a return address and a closure.
    const STACK_BYTES: usize = 4 * (Self::STACK_SLOTS + Self::FRAME_SLOTS);
    const RESERVE_BYTES: usize = 6 * Narrow::PAGE;
    const PACE: usize = 16;
    const CODE: usize = u16::MAX as usize;
}

#[inline(always)]
pub fn immediate<G: Model>(bits: u64) -> Word<G> {
    Word::new(Tag::Immediate, bits)
}

#[inline(always)]
pub fn boolean<G: Model>(value: bool) -> Word<G> {
    immediate(u64::from(value))
}

/// An integer that is known to fit.
#[inline(always)]
pub fn integer<G: Model>(value: i64) -> Word<G> {
    Word::new(Tag::Integer, value as u64)
}

#[inline(always)]
pub fn float<G: Model>(value: f64) -> Word<G> {
    Word::new(Tag::Float, value.to_bits())
}

#[inline(always)]
pub fn character<G: Model>(code: u32) -> Word<G> {
    immediate(FIRST_CHARACTER + u64::from(code))
}

#[inline(always)]
pub fn code_of<G: Model>(word: Word<G>) -> Option<u32> {
    (word.tag == Tag::Immediate && word.bits() >= FIRST_CHARACTER)
        .then(|| (word.bits() - FIRST_CHARACTER) as u32)
}

#[inline(always)]
pub fn is_character_code<G: Model>(code: i64) -> bool {
    if G::CHARACTER == 1 {
        u8::try_from(code).is_ok()
    } else {
        u32::try_from(code).ok().and_then(char::from_u32).is_some()
    }
}

#[inline(always)]
pub fn is_object<G: Model>(heap: &Heap<G>, word: Word<G>, subtype: Subtype) -> bool {
    word.tag == Tag::Object && heap.subtype(word) == subtype
}

#[inline(always)]
pub fn record_type<G: Model>(heap: &Heap<G>, word: Word<G>) -> Option<Word<G>> {
    if is_object(heap, word, RECORD) { heap.element(word, 0) } else { None }
}

/// The code of a character in a string's bytes.
#[inline(always)]
pub fn load_code(unit: &[u8]) -> u32 {
    let mut bytes = [0; 4];
    bytes[..unit.len()].copy_from_slice(unit);
    u32::from_le_bytes(bytes)
}

#[inline(always)]
pub fn store_code(unit: &mut [u8], code: u32) {
    unit.copy_from_slice(&code.to_le_bytes()[..unit.len()]);
}

/// The character codes of a string or symbol.
pub fn codes<G: Model>(heap: &Heap<G>, string: Word<G>) -> impl Iterator<Item = u32> {
    heap.bytes(string).chunks_exact(G::CHARACTER).map(load_code)
}

/// The text of a string or symbol.
pub fn text<G: Model>(heap: &Heap<G>, string: Word<G>) -> String {
    match G::CHARACTER {
        1 => text::decode(heap.bytes(string)),
        _ => codes(heap, string).filter_map(char::from_u32).collect(),
    }
}

/// The bytes that a string of these codes holds.
pub fn pack<G: Model>(codes: &[u32]) -> Vec<u8> {
    let mut bytes = vec![0; codes.len() * G::CHARACTER];
    bytes.chunks_exact_mut(G::CHARACTER).zip(codes).for_each(|(unit, &code)| store_code(unit, code));
    bytes
}
