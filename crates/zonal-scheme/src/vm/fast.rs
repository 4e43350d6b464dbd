//! The inner loop. It runs ops until one does not apply, and leaves that instruction to its note.

use zonal_slab::packed::{Heap, NoCollect, Tag};

use super::code::{Entry, Op, REST, Reg};
use super::stack::{Stack, WINDOW, link, unlink};
use super::word::{self, BYTEVECTOR, Model, RECORD, UNDEFINED, Word, character, float, immediate, integer};

/// The running frame and what lies above it. Any register is in bounds, so none is checked.
struct Registers<'a>(&'a mut [u64; WINDOW]);

const INTEGER: u64 = Tag::Integer as u64;
const FLOAT: u64 = Tag::Float as u64;

impl Registers<'_> {
    #[inline(always)]
    fn at(words: &mut [u64], base: usize) -> Registers<'_> {
        Registers((&mut words[base..base + WINDOW]).try_into().expect("the slice has the window's length"))
    }

    #[inline(always)]
    fn tag(&self, reg: Reg) -> u64 {
        self.0[usize::from(reg.0)]
    }

    #[inline(always)]
    fn bits(&self, reg: Reg) -> u64 {
        self.0[usize::from(reg.0) + 1]
    }

    #[inline(always)]
    fn store(&mut self, reg: Reg, tag: u64, bits: u64) {
        self.0[usize::from(reg.0)] = tag;
        self.0[usize::from(reg.0) + 1] = bits;
    }

    /// Spelling `+ 1` as `^ 1` keeps the two words from being loaded as one vector, which would have to wait
    /// for the two separate stores before it.
    #[inline(always)]
    fn copy(&mut self, to: Reg, from: Reg) {
        self.store(to, self.tag(from), self.0[usize::from(from.0 ^ 1)]);
    }

    #[inline(always)]
    fn get<G: Model>(&self, reg: Reg) -> Word<G> {
        Word::new(Tag::from_bits(self.tag(reg) as u8), self.bits(reg))
    }

    #[inline(always)]
    fn set<G: Model>(&mut self, reg: Reg, word: Word<G>) {
        self.store(reg, word.tag as u64, word.bits());
    }

    #[inline(always)]
    fn tagged<G: Model>(&self, reg: Reg, tag: Tag) -> Option<Word<G>> {
        (self.tag(reg) == tag as u64).then(|| Word::new(tag, self.bits(reg)))
    }

    #[inline(always)]
    fn integer<G: Model>(&self, reg: Reg) -> Option<i64> {
        self.tagged::<G>(reg, Tag::Integer).map(Word::signed)
    }

    #[inline(always)]
    fn integers<G: Model>(&self, a: Reg, b: Reg) -> Option<(i64, i64)> {
        let signed = |reg| Word::<G>::new(Tag::Integer, self.bits(reg)).signed();
        (self.tag(a) | self.tag(b) == INTEGER).then(|| (signed(a), signed(b)))
    }

    /// A negative integer becomes an index that nothing has.
    #[inline(always)]
    fn index<G: Model>(&self, reg: Reg) -> Option<usize> {
        self.integer::<G>(reg).map(|index| usize::try_from(index as u64).unwrap_or(usize::MAX))
    }

    /// A float, or an integer that a float holds exactly.
    #[inline(always)]
    fn real<G: Model>(&self, reg: Reg) -> Option<f64> {
        match self.tag(reg) {
            FLOAT if G::HAS_FLOATS => Some(f64::from_bits(self.bits(reg))),
            INTEGER if G::HAS_FLOATS => i32::try_from(self.bits(reg) as i64).ok().map(f64::from),
            _ => None,
        }
    }
}

/// Replaces a call's spare arguments by a list of them, and returns the number of parameters.
#[cold]
#[inline(never)]
fn gather_rest<G: Model>(
    heap: &mut Heap<G>,
    words: &mut [u64; WINDOW],
    at: Reg,
    count: u16,
    arity: u32,
) -> Option<u16> {
    let required = u16::try_from(arity.checked_sub(REST)?).ok().filter(|&required| required <= count)?;
    let (mut regs, argument) = (Registers(words), |index: u16| Reg(at.0 + 2 * (index + 1)));
    let cons = |list, index| heap.cons(regs.get(argument(index)), list, NoCollect).ok();
    let list = (required..count).try_rfold(immediate(word::NULL), cons)?;
    regs.set(argument(required), list);
    Some(required + 1)
}

#[inline(never)]
pub fn run<G: Model>(
    ops: &[Op],
    entries: &[Entry],
    heap: &mut Heap<G>,
    stack: &mut Stack,
    globals: &mut [Word<G>],
    fuel: &mut u64,
) {
    const LINK: Reg = Reg(0);
    let (mut pc, mut base, words) = (stack.pc, stack.base, &mut stack.words[..]);
    let mut regs = Registers::at(words, base);

    'run: loop {
        macro_rules! or_leave {
            ($option:expr) => {{
                let Some(value) = $option else {
                    std::hint::cold_path();
                    break 'run;
                };
                value
            }};
        }
        macro_rules! require {
            ($condition:expr) => {
                or_leave!($condition.then_some(()))
            };
        }
        // The hint keeps this a branch: as a conditional move it would hide the outcome from the predictor.
        macro_rules! jump_if {
            ($test:expr, $when:expr, $target:expr) => {
                if $test == $when {
                    std::hint::black_box(());
                    pc = $target as usize;
                }
            };
        }
        macro_rules! compare {
            ($integers:expr, $a:expr, $b:expr, $holds:tt) => {
                match $integers {
                    Some((a, b)) => a $holds b,
                    None => {
                        let (a, b): (f64, f64) = (or_leave!($a), or_leave!($b));
                        require!((!a.is_nan() && !b.is_nan()));
                        a $holds b
                    }
                }
            };
        }
        macro_rules! compare_integer {
            ($a:expr, $b:expr, $holds:tt) => {
                compare!(
                    regs.integer::<G>($a).zip(Some(i64::from($b))),
                    regs.real::<G>($a),
                    Some(f64::from($b)),
                    $holds
                )
            };
        }
        macro_rules! arithmetic {
            ($to:expr, $a:expr, $b:expr, $checked:ident, $operator:tt) => {
                match regs.integers::<G>($a, $b) {
                    Some((a, b)) => regs.set($to, or_leave!(a.$checked(b).and_then(Word::<G>::integer))),
                    None => regs.set($to, float::<G>(or_leave!(regs.real::<G>($a)) $operator or_leave!(regs.real::<G>($b)))),
                }
            };
        }
        macro_rules! divide {
            ($to:expr, $a:expr, $b:expr, $divide:expr) => {{
                let (a, b) = or_leave!(regs.integers::<G>($a, $b));
                require!((b > 0));
                regs.set($to, integer::<G>($divide(a, b)))
            }};
        }
        macro_rules! record {
            ($record:expr, $kind:expr) => {{
                let record = or_leave!(regs.tagged::<G>($record, Tag::Object));
                require!(word::record_type(heap, record).is_some_and(|kind| kind == $kind));
                record
            }};
        }
        macro_rules! bytevector {
            ($reg:expr) => {
                or_leave!(
                    regs.tagged::<G>($reg, Tag::Object).filter(|&object| heap.subtype(object) == BYTEVECTOR)
                )
            };
        }
        macro_rules! enter {
            ($at:expr, $target:expr) => {{
                regs.0[usize::from($at.0)] = link(pc, usize::from($at.0));
                base += usize::from($at.0);
                pc = $target as usize;
                require!((base <= 2 * G::STACK_SLOTS));
                regs = Registers::at(words, base);
            }};
        }
        macro_rules! entry {
            ($at:expr, $count:expr) => {{
                let entry = entries[heap.descriptor(or_leave!(regs.tagged::<G>($at, Tag::Closure)))];
                let fits = entry.arity == u32::from($count);
                (
                    entry.pc,
                    if fits {
                        $count
                    } else {
                        or_leave!(gather_rest(heap, regs.0, $at, $count, entry.arity))
                    },
                )
            }};
        }

        let op = &ops[pc];
        pc += 1;
        match *op {
            Op::Slow => break,
            Op::Tick => *fuel = or_leave!(fuel.checked_sub(1)),
            Op::Move(to, from) => regs.copy(to, from),
            Op::Move2(to, from, next_to, next_from) => {
                regs.copy(to, from);
                regs.copy(next_to, next_from);
            }
            Op::Load(to, tag, bits) => regs.store(to, tag as u64, bits),
            Op::Global(to, index) => {
                let value = globals[index as usize];
                require!((value != immediate(UNDEFINED)));
                regs.set(to, value);
            }
            Op::SetGlobal(from, index) => globals[index as usize] = regs.get(from),
            Op::Captured(to, index) => regs.set(to, heap.captured(regs.get(LINK), index as usize)),
            Op::CapturedValue(to, index) => {
                regs.set(to, heap.bound(heap.captured(regs.get(LINK), index as usize)))
            }
            Op::MakeBinding(to, value) => {
                regs.set(to, or_leave!(heap.binding(regs.get(value), NoCollect).ok()))
            }
            Op::BindingRef(to, binding) => regs.set(to, heap.bound(regs.get(binding))),
            Op::BindingSet(binding, value) => heap.set_bound(regs.get(binding), regs.get(value)),
            Op::Closure { to, first, count, function } => {
                let closure = or_leave!(heap.closure(function as usize, count.into(), NoCollect).ok());
                for index in 0..count {
                    heap.set_captured(closure, index.into(), regs.get(Reg(first.0 + 2 * index)));
                }
                regs.set(to, closure);
            }

            Op::Jump(target) => pc = target as usize,
            Op::JumpEq { a, b, when, target } => {
                jump_if!((regs.bits(a) == regs.bits(b)) & (regs.tag(a) == regs.tag(b)), when, target);
            }
            Op::JumpConstant { a, tag, bits, when, target } => {
                jump_if!((regs.bits(a) == u64::from(bits)) & (regs.tag(a) == tag as u64), when, target);
            }
            Op::JumpTag { a, tag, when, target } => jump_if!((regs.tag(a) == tag as u64), when, target),
            Op::JumpSubtype { a, subtype, when, target } => {
                jump_if!(word::is_object(heap, regs.get(a), subtype), when, target);
            }
            Op::JumpCharacter { a, when, target } => {
                jump_if!(word::code_of::<G>(regs.get(a)).is_some(), when, target)
            }
            Op::JumpRecord { a, kind, when, target } => {
                jump_if!(
                    (word::record_type(heap, regs.get(a)) == Some(Word::new(Tag::String, kind))),
                    when,
                    target
                );
            }
            Op::JumpLess { a, b, when, target } => {
                jump_if!(
                    compare!(regs.integers::<G>(a, b), regs.real::<G>(a), regs.real::<G>(b), <),
                    when,
                    target
                );
            }
            Op::JumpEqual { a, b, when, target } => {
                jump_if!(
                    compare!(regs.integers::<G>(a, b), regs.real::<G>(a), regs.real::<G>(b), ==),
                    when,
                    target
                );
            }
            Op::JumpLessInteger { a, b, when, target } => jump_if!(compare_integer!(a, b, <), when, target),
            Op::JumpGreaterInteger { a, b, when, target } => {
                jump_if!(compare_integer!(a, b, >), when, target)
            }
            Op::JumpEqualInteger { a, b, when, target } => jump_if!(compare_integer!(a, b, ==), when, target),

            Op::Call { at, count } => {
                let (target, _) = entry!(at, count);
                enter!(at, target);
            }
            Op::TailCall { at, count } => {
                let (target, count) = entry!(at, count);
                pc = target as usize;
                regs.0[1] = regs.bits(at);
                for offset in (1..=count).map(|argument| 2 * argument) {
                    regs.copy(Reg(offset), Reg(at.0 + offset));
                }
            }
            Op::CallKnown { at, target } => {
                regs.0[usize::from(at.0) + 1] = 0;
                enter!(at, target);
            }
            Op::Return(value) => {
                let (resume, distance) = unlink(regs.tag(LINK));
                regs.copy(LINK, value);
                (pc, base) = (resume, base - distance);
                regs = Registers::at(words, base);
            }

            Op::Add(to, a, b) => arithmetic!(to, a, b, checked_add, +),
            Op::Subtract(to, a, b) => arithmetic!(to, a, b, checked_sub, -),
            Op::Multiply(to, a, b) => arithmetic!(to, a, b, checked_mul, *),
            Op::AddInteger(to, a, b) => match regs.integer::<G>(a) {
                Some(a) => regs.set(to, or_leave!(a.checked_add(b.into()).and_then(Word::<G>::integer))),
                None => regs.set(to, float::<G>(or_leave!(regs.real::<G>(a)) + f64::from(b))),
            },
            Op::Divide(to, a, b) => {
                require!((regs.tag(b) == FLOAT || (regs.tag(a) == FLOAT && regs.bits(b) != 0)));
                regs.set(to, float::<G>(or_leave!(regs.real::<G>(a)) / or_leave!(regs.real::<G>(b))));
            }
            Op::Quotient(to, a, b) => divide!(to, a, b, |a, b| a / b),
            Op::Remainder(to, a, b) => divide!(to, a, b, |a, b| a % b),
            Op::Modulo(to, a, b) => divide!(to, a, b, i64::rem_euclid),
            Op::Inexact(to, a) => regs.set(to, float::<G>(or_leave!(regs.real::<G>(a)))),
            Op::SquareRoot(to, a) => {
                let value = f64::from_bits(regs.bits(a));
                require!((regs.tag(a) == FLOAT && value >= 0.0));
                regs.set(to, float::<G>(value.sqrt()));
            }
            Op::CharacterToInteger(to, a) => {
                regs.set(to, integer::<G>(or_leave!(word::code_of::<G>(regs.get(a))).into()))
            }
            Op::IntegerToCharacter(to, a) => {
                let code = or_leave!(regs.integer::<G>(a).filter(|&code| word::is_character_code::<G>(code)));
                regs.set(to, character::<G>(code as u32));
            }

            Op::Cons(to, car, cdr) => {
                regs.set(to, or_leave!(heap.cons(regs.get(car), regs.get(cdr), NoCollect).ok()))
            }
            Op::Car(to, pair) => regs.set(to, heap.car(or_leave!(regs.tagged(pair, Tag::Pair)))),
            Op::Cdr(to, pair) => regs.set(to, heap.cdr(or_leave!(regs.tagged(pair, Tag::Pair)))),
            Op::SetCar(pair, value) => heap.set_car(or_leave!(regs.tagged(pair, Tag::Pair)), regs.get(value)),
            Op::SetCdr(pair, value) => heap.set_cdr(or_leave!(regs.tagged(pair, Tag::Pair)), regs.get(value)),
            Op::MakeVector(to, length, fill) => {
                let length = or_leave!(regs.index::<G>(length).filter(|&length| length < 64));
                regs.set(to, or_leave!(heap.vector(length, regs.get(fill), NoCollect).ok()));
            }
            Op::VectorLength(to, vector) => {
                regs.set(to, integer::<G>(heap.length(or_leave!(regs.tagged(vector, Tag::Vector))) as i64));
            }
            Op::VectorRef(to, vector, index) => {
                let vector = or_leave!(regs.tagged(vector, Tag::Vector));
                regs.set(to, or_leave!(heap.element(vector, or_leave!(regs.index::<G>(index)))));
            }
            Op::VectorSet(vector, index, value) => {
                let vector = or_leave!(regs.tagged(vector, Tag::Vector));
                or_leave!(heap.set_element(vector, or_leave!(regs.index::<G>(index)), regs.get(value)));
            }
            Op::StringLength(to, string) => {
                let bytes = heap.length(or_leave!(regs.tagged(string, Tag::String)));
                regs.set(to, integer::<G>((bytes / G::CHARACTER) as i64));
            }
            Op::StringRef(to, string, index) => {
                let mut units =
                    heap.bytes(or_leave!(regs.tagged(string, Tag::String))).chunks_exact(G::CHARACTER);
                regs.set(
                    to,
                    character::<G>(word::load_code(or_leave!(units.nth(or_leave!(regs.index::<G>(index)))))),
                );
            }
            Op::StringSet(string, index, value) => {
                let mut units = heap
                    .bytes_mut(or_leave!(regs.tagged(string, Tag::String)))
                    .chunks_exact_mut(G::CHARACTER);
                let unit = or_leave!(units.nth(or_leave!(regs.index::<G>(index))));
                word::store_code(unit, or_leave!(word::code_of::<G>(regs.get(value))));
            }
            Op::BytevectorLength(to, bytes) => {
                regs.set(to, integer::<G>(heap.length(bytevector!(bytes)) as i64))
            }
            Op::BytevectorRef(to, bytes, index) => {
                let byte = *or_leave!(heap.bytes(bytevector!(bytes)).get(or_leave!(regs.index::<G>(index))));
                regs.set(to, integer::<G>(byte.into()));
            }
            Op::BytevectorSet(bytes, index, value) => {
                let (bytes, byte) = (bytevector!(bytes), or_leave!(regs.index::<G>(value)));
                *or_leave!(heap.bytes_mut(bytes).get_mut(or_leave!(regs.index::<G>(index)))) =
                    or_leave!(u8::try_from(byte).ok());
            }
            Op::MakeRecord { to, first, count } => {
                let record = or_leave!(heap.traced(RECORD, count.into(), regs.get(first), NoCollect).ok());
                for index in 1..count {
                    let _ = heap.set_element(record, index.into(), regs.get(Reg(first.0 + 2 * index)));
                }
                regs.set(to, record);
            }
            Op::RecordType(to, a) => {
                regs.set(to, word::record_type(heap, regs.get(a)).unwrap_or(word::boolean(false)))
            }
            Op::RecordRef { to, record, index, kind } => {
                regs.set(
                    to,
                    or_leave!(heap.element(record!(record, Word::new(Tag::String, kind)), index.into())),
                );
            }
            Op::RecordRefBy { to, record, index, kind } => {
                regs.set(to, or_leave!(heap.element(record!(record, regs.get(kind)), index.into())));
            }
            Op::RecordSet { value, record, index, kind } => {
                let record = record!(record, Word::new(Tag::String, kind));
                or_leave!(heap.set_element(record, index.into(), regs.get(value)));
            }
            Op::RecordSetBy { value, record, index, kind } => {
                let record = record!(record, regs.get(kind));
                or_leave!(heap.set_element(record, index.into(), regs.get(value)));
            }
        }
    }
    (stack.pc, stack.base) = (pc, base);
}
