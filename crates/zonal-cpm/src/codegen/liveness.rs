//! Keeps dead variables on the stack from holding on to their objects.
//!
//! The collector takes every tagged pointer on the stack for a root. So before anything that may allocate without
//! bound, the code *forgets* each such slot that will not be read again, by zeroing the high byte of its address.
//! In `(define (f l n) (+ 1 (f (list-copy (cdr l)) n)))`, that is `l`, before the call to `list-copy`.
//!
//! The code is made first, with a trace of its jumps, reads and writes. A slot is named by its depth. Every read
//! must be in the trace, even one from a cell: the slot is what keeps that cell's object alive.

use std::collections::{BTreeSet, HashMap};

use zonal_scheme::ir::{Expr, FunctionId, Primitive};

use super::Generator;
use super::code::{Label, Line};
use super::frame::Form;
use crate::flow::{Kinds, Place};

#[derive(PartialEq)]
pub(super) enum Event {
    Label(Label),
    Branch(Label),
    Stop,
    Read(usize),
    Write(usize),
    /// Before this line, with the stack at this depth, the dead among these slots are to be forgotten.
    Allocation {
        line: usize,
        depth: usize,
        slots: BTreeSet<usize>,
    },
}

/// The ways between the events of a trace.
struct Graph<'t> {
    trace: &'t [Event],
    next: Vec<Vec<usize>>,
    previous: Vec<Vec<usize>>,
}

impl Graph<'_> {
    fn new(trace: &[Event]) -> Graph<'_> {
        let label = |(at, event): (usize, &Event)| {
            if let Event::Label(label) = event { Some((*label, at)) } else { None }
        };
        let labels: HashMap<Label, usize> = trace.iter().enumerate().filter_map(label).collect();
        let (mut next, mut previous) = (vec![Vec::new(); trace.len()], vec![Vec::new(); trace.len()]);
        for (at, event) in trace.iter().enumerate() {
            let target = if let Event::Branch(label) = event { labels.get(label).copied() } else { None };
            for to in
                Some(at + 1).filter(|&to| *event != Event::Stop && to < trace.len()).into_iter().chain(target)
            {
                next[at].push(to);
                previous[to].push(at);
            }
        }
        Graph { trace, next, previous }
    }

    fn positions(&self, wanted: &Event) -> Vec<usize> {
        (0..self.trace.len()).filter(|&at| self.trace[at] == *wanted).collect()
    }

    /// The first allocations that find a slot dead, on each way from where it got a value.
    fn last_chances(&self, slot: usize) -> impl Iterator<Item = usize> {
        let (read, write) = (Event::Read(slot), Event::Write(slot));
        let is_live = reach(&self.previous, self.positions(&read), |at| self.trace[at] == write);
        let forgets = move |at: usize| {
            !is_live[at]
                && matches!(&self.trace[at], Event::Allocation { slots, .. } if slots.contains(&slot))
        };
        let is_held = reach(&self.next, [vec![0], self.positions(&write)].concat(), &forgets);
        (0..self.trace.len()).filter(move |&at| is_held[at] && forgets(at))
    }
}

/// What the edges lead to from the starts. A barrier is reached, but not passed.
fn reach(edges: &[Vec<usize>], mut pending: Vec<usize>, is_barrier: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut is_reached = vec![false; edges.len()];
    while let Some(at) = pending.pop() {
        if !std::mem::replace(&mut is_reached[at], true) && !is_barrier(at) {
            pending.extend(&edges[at]);
        }
    }
    is_reached
}

impl Generator<'_> {
    /// Whether a call to a function can allocate more than a few objects.
    pub(super) fn allocates_freely(&self, function: FunctionId) -> bool {
        let is_unbounded = |expr: &Expr| match expr {
            Expr::Primitive(primitive, ..) => makes_any_size(*primitive),
            _ => matches!(expr, Expr::Loop(..)),
        };
        !self.flow.held_in(Place::Allocation(function)).is_never()
            && (!self.flow.is_leaf(function)
                || self.program.functions[function.0].body.descendants().any(is_unbounded))
    }

    /// Notes that what comes next may allocate without bound. The library is done with its arguments soon enough,
    /// unless it calls a procedure that it was given.
    pub(super) fn before_allocating(&mut self, calls_any_procedure: bool) {
        if self.program.functions[self.function.0].in_library && !calls_any_procedure {
            return;
        }
        let all = self.slots.values().chain(&self.closure).chain(self.spills.iter().map(|(_, slot)| slot));
        let pointers = all.filter(|slot| slot.form == Form::Tagged && slot.holds.kinds.meets(Kinds::IN_HEAP));
        let slots = pointers.map(|slot| slot.depth).collect();
        self.code.note(Event::Allocation {
            line: self.code.lines.len(),
            depth: self.code.state.depth,
            slots,
        });
    }

    /// The function's lines, with the calls that forget dead slots.
    pub(super) fn finish(self) -> Vec<Line> {
        let (graph, mut candidates, mut calls) =
            (Graph::new(&self.code.trace), BTreeSet::new(), BTreeSet::new());
        for event in graph.trace {
            if let Event::Allocation { slots, .. } = event {
                candidates.extend(slots.iter().copied());
            }
        }
        for slot in candidates {
            for at in graph.last_chances(slot) {
                if let Event::Allocation { line, depth, .. } = graph.trace[at] {
                    calls.insert((line, (depth - slot) * 2));
                }
            }
        }
        let mut lines = self.code.lines;
        for (line, offset) in calls.into_iter().rev() {
            // The address's high byte lies above the stub's return address, the flags, the tag and the low byte.
            let body = format!("ld ix,{}; jp forget_slot", offset + 5);
            lines.insert(line, Line::Instruction(self.stubs.call(&format!("forget_{offset}"), &body), None));
        }
        lines
    }
}

pub(super) fn calls_any_procedure(expr: &Expr) -> bool {
    expr.descendants().any(|inner| matches!(inner, Expr::Call(..)))
}

pub(super) fn makes_any_size(primitive: Primitive) -> bool {
    matches!(
        primitive,
        Primitive::MakeVector
            | Primitive::MakeString
            | Primitive::MakeBytevector
            | Primitive::BlankBytevector
    )
}
