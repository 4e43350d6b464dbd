//! Runs a compiled program on the emulator, and looks into its memory with the packed heap's own code.

use std::time::Duration;

use zonal_scheme::{Location, Report};
use zonal_slab::packed::layout::FIRST_POINTER_TAG;
use zonal_slab::packed::{Config, Geometry, Heap, Narrow, Tag, Value};
use zonal_slab::{Census, Collections};

use crate::{Emulator, Executable, RunError, Streams, System};

/// The calls that a backtrace names.
const CALLS_SHOWN: usize = 5;

/// Checks and measurements to make while a program runs. They take no emulated time, except that `collect_always`
/// makes the program itself do more work.
///
/// ```
/// use zonal_cpm::{Executable, Streams, System, Watch};
/// use zonal_scheme::Source;
///
/// let executable = Executable::build(&Source::new("list.scm", "(display (length (make-list 100 0)))"))?;
/// let (mut output, mut errors) = (Vec::new(), Vec::new());
/// let streams = Streams { input: &mut std::io::empty(), output: &mut output, errors: &mut errors };
/// let outcome = executable.run(&System::default(), streams, Watch { heap: true, ..Watch::default() })?;
/// assert!(outcome.report.is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Watch {
    /// Verify the heap and take a census after each collection, and whenever the heap takes a page.
    pub heap: bool,
    /// Make every allocation collect first, which exposes any root that the collector misses.
    pub collect_always: bool,
}

/// How a run went.
///
/// ```
/// use zonal_cpm::{Executable, Streams, System, Watch};
/// use zonal_scheme::Source;
///
/// let executable = Executable::build(&Source::new("fault.scm", "(car 1)"))?;
/// let (mut output, mut errors) = (Vec::new(), Vec::new());
/// let streams = Streams { input: &mut std::io::empty(), output: &mut output, errors: &mut errors };
/// assert_eq!(executable.run(&System::default(), streams, Watch::default())?.status, 1);
/// assert!(str::from_utf8(&errors)?.contains("not a pair"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// 0, or what the program gave to `exit`, or 1 after an uncaught error.
    pub status: i32,
    /// The T-states (Z80 clock cycles) that the program took. Calls to the BDOS count as none.
    pub t_states: u64,
    /// After an uncaught error, the innermost few of the user's calls that were under way, innermost first.
    pub backtrace: Vec<Location>,
    /// The collections, with their pauses at 4 MHz.
    pub collections: Collections,
    /// Where the heap's space went, if [`Watch::heap`] was set and the program had room to start.
    pub report: Option<Report>,
}

/// How long a Z80 at 4 MHz takes for some T-states.
///
/// ```
/// assert_eq!(zonal_cpm::time_at_4_mhz(2_000_000).as_millis(), 500);
/// ```
pub fn time_at_4_mhz(t_states: u64) -> Duration {
    Duration::from_nanos(t_states.saturating_mul(250))
}

#[derive(Clone, Copy, PartialEq)]
enum Event {
    Allocation,
    PageWanted,
    CollectionStarted,
    CollectionEnded,
    Exit,
}

impl Executable {
    /// Runs the program to its end on the emulator. The [crate's front page](crate) has an example.
    ///
    /// # Errors
    ///
    /// As for [`Emulator::load`] and [`Emulator::run`],
    /// and if a heap that is being watched breaks an invariant. A Scheme error is not a `RunError`: the program
    /// prints it.
    pub fn run(&self, system: &System, streams: Streams, watch: Watch) -> Result<Outcome, RunError> {
        let wanted = [
            ("cons", Event::Allocation, watch.collect_always),
            ("cons_null", Event::Allocation, watch.collect_always),
            ("make_binding", Event::Allocation, watch.collect_always),
            ("allocate", Event::Allocation, watch.collect_always),
            ("claim_pages", Event::PageWanted, watch.heap && !watch.collect_always),
            ("collect", Event::CollectionStarted, true),
            ("collect.done", Event::CollectionEnded, true),
            ("exit_program.now", Event::Exit, true),
        ];
        let linked = wanted
            .into_iter()
            .filter_map(|(label, event, is_on)| Some((self.symbol(label).filter(|_| is_on)?, event)));
        let (addresses, events): (Vec<u16>, Vec<Event>) = linked.unzip();

        let mut emulator = Emulator::load(self.bytes(), system, streams)?;
        emulator.channel_address = self.symbol("console_channel");
        let (mut outcome, mut collection_start) = (Outcome::default(), 0);
        let has_room = self.least_memory_top() <= system.memory_top;
        while let Some(address) = emulator.run_to(&addresses)? {
            let event = events
                [addresses.iter().position(|&known| known == address).expect("it stopped at one of them")];
            match event {
                Event::Allocation => self.empty_chains(&mut emulator),
                Event::PageWanted => {}
                Event::CollectionStarted => collection_start = emulator.t_states(),
                Event::CollectionEnded => {
                    let pause = time_at_4_mhz(emulator.t_states() - collection_start);
                    outcome.collections.count += 1;
                    outcome.collections.total_pause += pause;
                    outcome.collections.longest_pause = outcome.collections.longest_pause.max(pause);
                }
                Event::Exit => {
                    outcome.status = i32::from(emulator.hl() as i16);
                    if outcome.status != 0 && emulator.is_printing_errors() && has_room {
                        outcome.backtrace = self.backtrace(&emulator);
                    }
                }
            }
            if watch.heap
                && has_room
                && matches!(event, Event::PageWanted | Event::CollectionEnded | Event::Exit)
            {
                let end = self.census(&emulator)?;
                let earlier = outcome.report.take().map(|report| report.peak);
                let peak =
                    earlier.filter(|peak| peak.used.live >= end.used.live).unwrap_or_else(|| end.clone());
                outcome.report = Some(Report { peak, end });
            }
        }
        if let Some(Report { peak, end }) = &mut outcome.report {
            (peak.collections, end.collections) = (outcome.collections, outcome.collections);
        }
        outcome.t_states = emulator.t_states();
        Ok(outcome)
    }

    fn backtrace(&self, emulator: &Emulator) -> Vec<Location> {
        let mut words = stack(emulator);
        words.dedup();
        let mut calls: Vec<Location> =
            words.into_iter().filter_map(|word| self.call_before(word)).take(CALLS_SHOWN).collect();
        calls.dedup();
        calls
    }

    /// Leaves the allocator no slot and no page, so that it collects. The sweep builds the chains again.
    fn empty_chains(&self, emulator: &mut Emulator) {
        let [base, collect_at] =
            ["heap_base", "collect_at"].map(|name| usize::from(self.symbol(name).expect("it allocates")));
        let memory = emulator.memory_mut();
        memory[collect_at] = 0;
        for record in memory[base..][Narrow::CLASS_TABLE..Narrow::MARK_STACK].chunks_mut(Narrow::CLASS_RECORD)
        {
            record[..Narrow::WORD].fill(0);
        }
    }

    /// What the globals hold, and the literals if the program may have changed them.
    fn static_roots(&self, heap: &Heap<Narrow>, globals: u16) -> Vec<Value<Narrow>> {
        let elements = |vector: u16| {
            (0..).map_while(move |index| heap.element(Value::new(Tag::Vector, vector.into()), index))
        };
        let mut roots: Vec<_> = elements(globals).collect();
        if let [Some(pairs), Some(mut vector), Some(end)] =
            ["literals", "literal_vectors", "literal_roots_end"].map(|label| self.symbol(label))
        {
            let pairs =
                (pairs..vector).step_by(Narrow::PAIR_SIZE).map(|pair| Value::new(Tag::Pair, pair.into()));
            roots.extend(pairs.flat_map(|pair| [heap.car(pair), heap.cdr(pair)]));
            while vector < end {
                roots.extend(elements(vector));
                vector += (Narrow::BODY + elements(vector).count() * Narrow::CELL) as u16;
            }
        }
        roots
    }

    /// The census that a collection now would leave, taken on a copy of the memory.
    fn census(&self, emulator: &Emulator) -> Result<Census, RunError> {
        let (memory, base) = (emulator.memory(), usize::from(self.heap_start()) - Narrow::BOOKKEEPING);
        let Some(globals) = self.symbol("collect").and(self.symbol("roots")) else {
            let size = Some(stack_start(memory) - usize::from(self.heap_start()));
            return Ok(Heap::<Narrow>::new(Config { base, size, ..Config::default() })
                .expect("it had room to start")
                .census());
        };
        let mut heap = Heap::<Narrow>::open(memory, base)?;
        let mut roots = self.static_roots(&heap, globals);
        let words = stack(emulator);
        for pair in words
            .windows(2)
            .filter(|pair| (FIRST_POINTER_TAG..=Tag::Object as u8).contains(&((pair[0] >> 8) as u8)))
        {
            let candidates = (FIRST_POINTER_TAG..=Tag::Object as u8)
                .map(|tag| Value::new(Tag::from_bits(tag), pair[1].into()));
            roots.extend(candidates.filter(|&value| heap.is_valid(value)));
        }
        let mut file = self.symbol("open_files").map_or(0, |first| usize::from(memory[usize::from(first)]));
        while file != 0 {
            roots.push(Value::new(Tag::Object, (file * Narrow::PAGE) as u64));
            file = memory[file * Narrow::PAGE + Narrow::BODY].into();
        }
        heap.collect(&roots);
        heap.set_stack(words.len() * Narrow::WORD, &roots).expect("no object lies under the stack");
        Ok(heap.census())
    }
}

/// The last page boundary below the BDOS, whose address is at 6.
fn stack_start(memory: &[u8]) -> usize {
    usize::from(memory[7]) * Narrow::PAGE
}

/// The words of the stack, newest first.
fn stack(emulator: &Emulator) -> Vec<u16> {
    let memory = emulator.memory();
    let bytes = &memory[emulator.stack_pointer().into()..stack_start(memory)];
    bytes.as_chunks().0.iter().map(|&word| u16::from_le_bytes(word)).collect()
}
