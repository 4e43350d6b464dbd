//! The machine's roots, its allocators, and watching for the peak.

use std::rc::Weak;
use std::slice::from_ref;

use zonal_slab::packed::{Heap, Roots, Subtype, Tag};
use zonal_slab::{AllocError, Census};

use super::Vm;
use super::code::Code;
use super::stack::Stack;
use super::trap::Trap;
use super::word::{self, Model, SYMBOL, Word};
use crate::ir::Fault;
use crate::value::Handle;

/// On `64k`, the peak that is found is less than this many bytes below the true one.
const NARROW_PRECISION: usize = 32;

pub struct VmRoots<'a, G: Model> {
    stack: &'a Stack,
    code: &'a Code,
    lists: [&'a [Word<G>]; 7],
    handles: &'a [Weak<Handle>],
}

impl<G: Model> Roots<G> for VmRoots<'_, G> {
    fn each(&self, visit: &mut dyn FnMut(Word<G>)) {
        self.stack.for_each_value(self.code, visit);
        self.lists.iter().for_each(|list| list.each(visit));
        self.handles
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|handle| visit(Word::new(handle.tag, handle.bits)));
    }
}

/// Finds the peak by collecting a copy of the heap now and then, which leaves the program's own collections alone.
#[derive(Default)]
pub struct Watch {
    /// Bytes allocated since the last look, and how far below the peak that one found the heap.
    allocated: usize,
    below_peak: usize,
    pub peak: Option<Census>,
}

impl<G: Model> Vm<G> {
    #[inline]
    pub(super) fn heap_and_roots(&mut self) -> (&mut Heap<G>, VmRoots<'_, G>) {
        let lists = [
            &self.globals[..],
            &self.pinned,
            &self.passing,
            &self.held,
            &self.reserve,
            from_ref(&self.saved),
            from_ref(&self.scratch),
        ];
        let roots = VmRoots { stack: &self.stack, code: &self.code, lists, handles: &self.handles };
        (&mut self.heap, roots)
    }

    /// Runs one of the heap's allocators, for an object of about this many bytes.
    #[inline]
    pub(super) fn allocate(
        &mut self,
        bytes: usize,
        allocator: impl FnOnce(&mut Heap<G>, VmRoots<'_, G>) -> Result<Word<G>, AllocError>,
    ) -> Result<Word<G>, Trap<G>> {
        let (heap, roots) = self.heap_and_roots();
        let object = allocator(heap, roots)?;
        if self.sees_every_allocation {
            self.observe(object, bytes);
        }
        Ok(object)
    }

    #[cold]
    pub(super) fn observe(&mut self, object: Word<G>, bytes: usize) {
        let precision = if G::HAS_FLOATS { self.heap.memory().len() / 32 } else { NARROW_PRECISION };
        let Some(watch) = &mut self.watch else { return };
        watch.allocated += bytes;
        if watch.allocated >= watch.below_peak + precision {
            watch.allocated = 0;
            self.look(object);
        }
    }

    /// The census of what is reachable now.
    pub(super) fn look(&mut self, also: Word<G>) -> Census {
        let collections = self.heap.collections();
        let (heap, roots) = self.heap_and_roots();
        let mut copy = heap.clone();
        copy.collect((roots, [also]));
        let mut census = copy.census();
        census.collections = collections;
        if let Some(Watch { peak, below_peak, .. }) = &mut self.watch {
            peak.take_if(|peak| census.used.live > peak.used.live);
            *below_peak = peak.get_or_insert_with(|| census.clone()).used.live - census.used.live;
        }
        census
    }

    pub(super) fn cons(&mut self, car: Word<G>, cdr: Word<G>) -> Result<Word<G>, Trap<G>> {
        self.allocate(G::PAIR_SIZE, |heap, roots| heap.cons(car, cdr, roots))
    }

    pub(super) fn vector(&mut self, length: usize, fill: Word<G>) -> Result<Word<G>, Trap<G>> {
        self.allocate(G::BODY.saturating_add(length.saturating_mul(G::CELL)), |heap, roots| {
            heap.vector(length, fill, roots)
        })
    }

    /// A raw object of zeros. Its length must be an integer of the machine.
    pub(super) fn blank(&mut self, subtype: Subtype, bytes: usize) -> Result<Word<G>, Trap<G>> {
        i64::try_from(bytes).ok().and_then(Word::<G>::integer).ok_or(Fault::HeapFull)?;
        self.allocate(G::BODY + bytes, |heap, roots| heap.raw(subtype, bytes, roots))
    }

    pub(super) fn raw(&mut self, subtype: Subtype, bytes: &[u8]) -> Result<Word<G>, Trap<G>> {
        let object = self.blank(subtype, bytes.len())?;
        self.heap.bytes_mut(object).copy_from_slice(bytes);
        Ok(object)
    }

    pub(super) fn string(&mut self, text: &str) -> Result<Word<G>, Trap<G>> {
        self.raw(Subtype::STRING, &word::pack::<G>(&G::MACHINE.encode(text)))
    }

    pub(super) fn symbol(&mut self, name: &str) -> Result<Word<G>, Trap<G>> {
        self.intern(word::pack::<G>(&G::MACHINE.encode(name)))
    }

    /// The table of symbols is no root. An entry counts only while its address still holds that symbol.
    pub(super) fn intern(&mut self, name: Vec<u8>) -> Result<Word<G>, Trap<G>> {
        let heap = &self.heap;
        let is_current = |name: &[u8], symbol: Word<G>| {
            heap.is_valid(symbol) && heap.subtype(symbol) == SYMBOL && heap.bytes(symbol) == name
        };
        if let Some(&symbol) = self.symbols.get(&name).filter(|&&symbol| is_current(&name, symbol)) {
            return Ok(symbol);
        }
        if self.symbols.len() == self.symbols.capacity() {
            self.symbols.retain(|name, symbol| is_current(name, *symbol));
            self.symbols.reserve(self.symbols.len());
        }
        let symbol = self.raw(SYMBOL, &name)?;
        self.symbols.insert(name, symbol);
        Ok(symbol)
    }

    /// The list of the held values from `start` on, which it takes, ending in `tail`.
    pub(super) fn take_list(&mut self, start: usize, tail: Word<G>) -> Result<Word<G>, Trap<G>> {
        let list =
            (start..self.held.len()).try_rfold(tail, |list, index| self.cons(self.held[index], list))?;
        self.held.truncate(start);
        Ok(list)
    }

    /// Holds each element of a proper list.
    pub(super) fn hold_elements(&mut self, list: Word<G>) -> Result<(), Trap<G>> {
        let (mut rest, most) = (list, self.heap.memory().len() / G::PAIR_SIZE);
        while rest.tag == Tag::Pair && self.held.len() < most {
            self.held.push(self.heap.car(rest));
            rest = self.heap.cdr(rest);
        }
        if rest == word::immediate(word::NULL) { Ok(()) } else { Err(Trap::Fault(Fault::NotList, list)) }
    }
}
