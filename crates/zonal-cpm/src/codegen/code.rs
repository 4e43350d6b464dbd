//! A function's instructions as they are emitted, and what is known of the machine at the end of them.

use zonal_scheme::ir::{LocalId, SiteId};

use super::liveness::Event;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Label(pub usize);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flag {
    Zero,
    NotZero,
    Carry,
    NoCarry,
}

impl Flag {
    pub fn name(self) -> &'static str {
        match self {
            Flag::Zero => "z",
            Flag::NotZero => "nz",
            Flag::Carry => "c",
            Flag::NoCarry => "nc",
        }
    }

    pub fn opposite(self) -> Flag {
        match self {
            Flag::Zero => Flag::NotZero,
            Flag::NotZero => Flag::Zero,
            Flag::Carry => Flag::NoCarry,
            Flag::NoCarry => Flag::Carry,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Line {
    Label(Label),
    Branch(Option<Flag>, Label),
    Instruction(String, Option<SiteId>),
    /// Execution never gets here from the line above.
    Stop,
}

/// The instruction on a line, if it has one.
pub(super) fn text(line: Option<&Line>) -> Option<&str> {
    if let Some(Line::Instruction(text, _)) = line { Some(text) } else { None }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct State {
    /// The words on the stack since the function's first argument.
    pub depth: usize,
    /// The local whose payload HL has.
    pub held: Option<LocalId>,
    /// Whether A is the tag that goes with HL.
    pub has_tag: bool,
    /// A bit for each cell that has its local's value.
    pub cells: u32,
    /// The most calls on any way here.
    pub calls: usize,
    /// The words pushed since the stack was last checked.
    pub unchecked: usize,
    /// Whether the function has checked the stack at all.
    pub is_checked: bool,
}

#[derive(Default)]
pub(super) struct Code {
    pub lines: Vec<Line>,
    pub trace: Vec<Event>,
    pub state: State,
    /// While this is set, nothing is emitted.
    pub is_unreachable: bool,
    /// Where the next instructions come from.
    pub site: Option<SiteId>,
    /// Each label's stack depth, and what the jumps to it agree on.
    labels: Vec<(usize, Option<State>)>,
}

impl Code {
    pub fn note(&mut self, event: Event) {
        if !self.is_unreachable {
            self.trace.push(event);
        }
    }

    /// Instructions, separated by semicolons, that change neither A nor HL.
    pub fn keeping(&mut self, instructions: &str) {
        if !self.is_unreachable {
            instructions.split("; ").for_each(|instruction| self.append(instruction));
        }
    }

    /// Loads into the wrong one of DE and HL are common, and most exchanges can be done without.
    fn append(&mut self, instruction: &str) {
        const EXCHANGE: &str = "ex de,hl";
        let recent = |back: usize| match self.lines.iter().rev().nth(back) {
            Some(Line::Instruction(text, _)) => text.as_str(),
            _ => "",
        };
        let (replaced, replacement) = match (recent(1), recent(0), instruction) {
            (_, EXCHANGE, EXCHANGE) => (1, Vec::new()),
            (_, last, EXCHANGE) if let Some(source) = last.strip_prefix("ld de,") => {
                (1, vec![EXCHANGE.into(), format!("ld hl,{source}")])
            }
            (earlier, EXCHANGE, _)
                if let Some(source) = earlier.strip_prefix("ld hl,")
                    && instruction.starts_with("ld hl,") =>
            {
                (2, vec![format!("ld de,{source}"), instruction.into()])
            }
            _ => return self.lines.push(Line::Instruction(instruction.into(), self.site)),
        };
        self.lines.truncate(self.lines.len() - replaced);
        replacement.iter().for_each(|instruction| self.append(instruction));
    }

    /// Instructions that may change A, but not HL.
    pub fn testing(&mut self, instructions: &str) {
        self.keeping(instructions);
        self.state.has_tag = false;
    }

    /// Instructions that may change anything.
    pub fn emit(&mut self, instructions: &str) {
        self.testing(instructions);
        self.state.held = None;
    }

    /// Instructions that leave a value in A and HL.
    pub fn yielding(&mut self, instructions: &str) {
        self.emit(instructions);
        self.state.has_tag = true;
    }

    /// Instructions that do not come back.
    pub fn leaving(&mut self, instructions: &str) {
        self.emit(instructions);
        self.stop();
    }

    pub fn stop(&mut self) {
        if !std::mem::replace(&mut self.is_unreachable, true) {
            self.lines.push(Line::Stop);
            self.trace.push(Event::Stop);
        }
    }

    /// Accounts for words that the last instructions pushed.
    pub fn pushed(&mut self, words: usize) {
        self.state.depth += words;
        self.state.unchecked += words;
    }

    /// Accounts for words that the last instructions popped. The heap may since have grown toward the stack, so
    /// going below the depth of the last check earns no room.
    pub fn popped(&mut self, words: usize) {
        self.state.depth -= words;
        self.state.unchecked = self.state.unchecked.saturating_sub(words);
    }

    /// Undoes the pushes of A and HL that were the last instructions, before the frame is left.
    pub fn take_back_pushes(&mut self) {
        while !self.is_unreachable && matches!(text(self.lines.last()), Some("push hl" | "push af")) {
            self.lines.pop();
            self.popped(1);
        }
    }

    /// Pops down to a depth. Keeps A, HL and the flags.
    pub fn pop_to(&mut self, depth: usize) {
        let words = self.state.depth - depth;
        (0..words).for_each(|_| self.keeping("pop bc"));
        self.popped(words);
    }

    /// As `pop_to`, but shorter for many words, at the cost of DE and the flags.
    pub fn drop_to(&mut self, depth: usize) {
        let words = self.state.depth - depth;
        if words <= 7 {
            return self.pop_to(depth);
        }
        self.keeping(&format!("ex de,hl; ld hl,{}; add hl,sp; ld sp,hl; ex de,hl", words * 2));
        self.popped(words);
    }

    /// A label at the present depth of the stack.
    pub fn label(&mut self) -> Label {
        self.labels.push((self.state.depth, None));
        Label(self.labels.len() - 1)
    }

    pub fn depth_at(&self, label: Label) -> usize {
        self.labels[label.0].0
    }

    pub fn place(&mut self, label: Label) {
        self.reach(label);
        let (depth, agreed) = self.labels[label.0];
        self.is_unreachable = agreed.is_none();
        self.state = agreed.unwrap_or(State { depth, ..State::default() });
        if agreed.is_some() {
            self.lines.push(Line::Label(label));
            self.trace.push(Event::Label(label));
        }
    }

    pub fn jump(&mut self, label: Label) {
        let depth = self.state.depth;
        self.drop_to(self.depth_at(label));
        self.branch_to(None, label);
        self.stop();
        self.state.depth = depth;
    }

    /// Goes to `yes` if the flag is set, and otherwise to `no`, which is at the same depth.
    pub fn branch(&mut self, flag: Flag, yes: Label, no: Label) {
        let depth = self.state.depth;
        self.pop_to(self.depth_at(yes));
        self.branch_to(Some(flag), yes);
        self.jump(no);
        self.state.depth = depth;
    }

    fn branch_to(&mut self, flag: Option<Flag>, label: Label) {
        if !self.is_unreachable {
            self.reach(label);
            self.lines.push(Line::Branch(flag, label));
            self.trace.push(Event::Branch(label));
        }
    }

    fn reach(&mut self, label: Label) {
        if self.is_unreachable {
            return;
        }
        let (depth, agreed) = &mut self.labels[label.0];
        assert_eq!(*depth, self.state.depth, "every way to a label leaves the same stack");
        let other = agreed.unwrap_or(self.state);
        *agreed = Some(State {
            depth: *depth,
            held: self.state.held.filter(|&local| other.held == Some(local)),
            has_tag: self.state.has_tag && other.has_tag,
            cells: self.state.cells & other.cells,
            calls: self.state.calls.max(other.calls),
            unchecked: self.state.unchecked.max(other.unchecked),
            is_checked: self.state.is_checked && other.is_checked,
        });
    }
}
