//! The stack, and the segments of it that have moved to the heap.
//!
//! The stack is a window on the newest frames. When it fills, or a continuation is taken, the frames under the
//! running one become a chain of segments, and returning past the window's bottom brings one back. So heap and
//! stack share the memory, and a continuation is just a segment.

use zonal_slab::AllocError;
use zonal_slab::packed::Tag;

use super::Vm;
use super::code::{Code, Note, Reg, UNDERFLOW};
use super::word::{self, Model, SEGMENT, Word, immediate, integer};

/// The words that a frame's registers can name.
pub const WINDOW: usize = u16::MAX as usize + 2;

/// A segment holds the next segment, the slots in the whole chain, and then its frames, outermost first. A frame
/// is the instruction that it resumes at, and then its slots.
const HEADER: usize = 2;
/// A segment takes frames until it has about this many slots, so that it fits one small page.
const SEGMENT_SLOTS: usize = 80;
/// A chain longer than this is a recursion that will not end.
const MAX_CHAIN_SLOTS: usize = 32 << 20;

/// Slots of two words: a tag and a payload.
pub struct Stack {
    pub words: Vec<u64>,
    /// The word at which the running frame starts.
    pub base: usize,
    /// The next instruction. Outside the inner loop, the note before it describes the running frame.
    pub pc: usize,
}

/// The first word of a frame: where the caller resumes, and how many words below its frame starts. It reads as
/// a closure's tag, because the second word is the running closure, or 0.
#[inline(always)]
pub fn link(resume: usize, distance: usize) -> u64 {
    (resume as u64) << 32 | (distance as u64) << 8 | Tag::Closure as u64
}

#[inline(always)]
pub fn unlink(link: u64) -> (usize, usize) {
    ((link >> 32) as usize, (link as u32 >> 8) as usize)
}

/// A frame in the window.
#[derive(Clone, Copy)]
struct Frame {
    base: usize,
    resume: usize,
}

impl Stack {
    pub fn new<G: Model>() -> Stack {
        let mut stack =
            Stack { words: vec![0; 2 * (G::STACK_SLOTS + G::FRAME_SLOTS) + WINDOW], base: 0, pc: 0 };
        stack.clear();
        stack
    }

    /// Leaves no frames, so that a tail call starts a new bottom one.
    pub fn clear(&mut self) {
        (self.base, self.pc, self.words[0]) = (0, UNDERFLOW as usize + 1, link(UNDERFLOW as usize, 0));
    }

    fn word<G: Model>(&self, index: usize) -> Word<G> {
        Word::new(Tag::from_bits(self.words[index] as u8), self.words[index + 1])
    }

    pub fn get<G: Model>(&self, reg: Reg) -> Word<G> {
        self.word(self.base + usize::from(reg.0))
    }

    pub fn set<G: Model>(&mut self, reg: Reg, word: Word<G>) {
        self.words[self.base + usize::from(reg.0)..][..2].copy_from_slice(&[word.tag as u64, word.bits()]);
    }

    /// Starts a frame above this many slots of the running one.
    pub fn push_frame(&mut self, slots: usize) {
        self.base += 2 * slots;
        self.words[self.base] = link(self.pc, 2 * slots);
    }

    /// The frames, innermost first.
    fn frames(&self) -> impl Iterator<Item = Frame> {
        std::iter::successors(Some(Frame { base: self.base, resume: self.pc }), |frame| {
            let (resume, distance) = unlink(self.words[frame.base]);
            (frame.base > 0).then(|| Frame { base: frame.base - distance, resume })
        })
    }

    pub fn for_each_value<G: Model>(&self, code: &Code, visit: &mut dyn FnMut(Word<G>)) {
        for Frame { base, resume } in self.frames() {
            code.live_slots(resume - 1).for_each(|slot| visit(self.word(base + 2 * slot)));
        }
    }
}

/// Why frames could not move to the heap.
pub struct Overflow;

impl From<AllocError> for Overflow {
    fn from(_: AllocError) -> Overflow {
        Overflow
    }
}

impl<G: Model> Vm<G> {
    fn size(&self, frame: Frame) -> usize {
        self.code.notes[frame.resume - 1].top
    }

    /// Moves every frame but the running one to the heap. On failure nothing has changed.
    pub(super) fn spill(&mut self) -> Result<(), Overflow> {
        let mut frames: Vec<_> = self.stack.frames().skip(1).collect();
        let (mut chain, mut bytes) = (self.saved, 0);
        while !frames.is_empty() {
            let (mut slots, mut count) = (0, 0);
            for &frame in frames.iter().rev() {
                if count > 0 && slots + 1 + self.size(frame) > SEGMENT_SLOTS {
                    break;
                }
                (slots, count) = (slots + 1 + self.size(frame), count + 1);
            }
            chain = self.segment(chain, slots, frames.drain(frames.len() - count..).rev())?;
            bytes += G::BODY + (HEADER + slots) * G::CELL;
        }
        let (base, size) = (self.stack.base, 2 * self.note().top);
        self.stack.words.copy_within(base..base + size, 0);
        (self.stack.base, self.stack.words[0], self.saved) = (0, link(UNDERFLOW as usize, 0), chain);
        if self.sees_every_allocation {
            self.observe(chain, bytes);
        }
        Ok(())
    }

    fn segment(
        &mut self,
        next: Word<G>,
        slots: usize,
        frames: impl Iterator<Item = Frame>,
    ) -> Result<Word<G>, Overflow> {
        let below =
            if next.tag == Tag::Object { self.heap.element(next, 1).map_or(0, Word::address) } else { 0 };
        if below + slots > MAX_CHAIN_SLOTS {
            return Err(Overflow);
        }
        let (heap, roots) = self.heap_and_roots();
        let segment = heap.traced(SEGMENT, HEADER + slots, immediate(word::UNSPECIFIED), ([next], roots))?;
        let mut put =
            |index, value| self.heap.set_element(segment, index, value).expect("the segment has room");
        put(0, next);
        put(1, integer((below + slots) as i64));
        let mut at = HEADER;
        for Frame { base, resume } in frames {
            put(at, integer(resume as i64));
            self.code
                .live_slots(resume - 1)
                .for_each(|slot| put(at + 1 + slot, self.stack.word(base + 2 * slot)));
            at += 1 + self.code.notes[resume - 1].top;
        }
        Ok(segment)
    }

    /// The frames of a segment, outermost first: where each one's slots start, and where it resumes.
    fn saved_frames(&self, segment: Word<G>) -> impl Iterator<Item = (usize, usize)> {
        let frame = move |at| Some((at + 1, self.heap.element(segment, at)?.address()));
        std::iter::successors(frame(HEADER), move |&(at, resume)| frame(at + self.code.notes[resume - 1].top))
    }

    /// Returns a value into the newest segment. False if there is none.
    pub(super) fn resume_saved(&mut self, value: Word<G>) -> bool {
        let segment = self.saved;
        if segment.tag != Tag::Object {
            return false;
        }
        let (mut at, mut size) = (HEADER, 0);
        (self.stack.base, self.stack.pc) = (0, UNDERFLOW as usize);
        while let Some(resume) = self.heap.element(segment, at).map(Word::address) {
            let caller = link(self.stack.pc, 2 * size);
            self.stack.base += 2 * size;
            size = self.code.notes[resume - 1].top;
            for slot in 0..size {
                let saved =
                    self.heap.element(segment, at + 1 + slot).expect("the segment holds whole frames");
                self.stack.set(Reg::new(slot), saved);
            }
            (self.stack.words[self.stack.base], self.stack.pc, at) = (caller, resume, at + 1 + size);
        }
        self.stack.set(Reg::new(size), value);
        self.saved = self.heap.element(segment, 0).expect("a segment has a header");
        true
    }

    /// The note of every waiting frame, in the window and in the heap, innermost first.
    pub(super) fn waiting(&self) -> impl Iterator<Item = &Note> {
        let is_segment = |word: &Word<G>| word.tag == Tag::Object;
        let segments = std::iter::successors(Some(self.saved).filter(is_segment), move |&segment| {
            self.heap.element(segment, 0).filter(is_segment)
        });
        let saved =
            segments.flat_map(|segment| self.saved_frames(segment).collect::<Vec<_>>().into_iter().rev());
        let resumes = self.stack.frames().map(|frame| frame.resume).chain(saved.map(|(_, resume)| resume));
        resumes.map(|resume| &self.code.notes[resume - 1])
    }
}
