//! Turns the intermediate form into Z80 assembly source.
//!
//! Most code is made small, out of calls to the runtime and to shared stubs. The loops and the recursion of a
//! few functions are *hot*, and are made fast instead.

mod arithmetic;
mod calls;
mod code;
mod control;
mod data;
mod frame;
mod jumps;
mod liveness;
mod operands;
mod peephole;
mod places;
mod primitives;
mod pushes;
mod sharing;
mod variables;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use zonal_scheme::ir::{Expr, FunctionId, LocalId, LoopId, Program, SiteId};

use crate::flow::Flow;
use code::{Code, Line};
use control::Goal;
use data::Data;
use frame::Slot;
use places::Places;
use sharing::Body;
use variables::{Loop, Plan};

/// The expressions that may be compiled for speed. Each costs about three bytes more.
const HOT_EXPRESSIONS: usize = 400;

/// A compiled program's source, by the headings under which its space is counted.
#[derive(Default)]
pub(crate) struct Generated {
    pub faults: String,
    pub stubs: String,
    pub library: Functions,
    pub program: Functions,
    pub data: String,
    /// Each function's name in Scheme, by its label.
    pub names: HashMap<String, String>,
}

#[derive(Default)]
pub(crate) struct Functions {
    pub lines: Vec<String>,
    /// Where the calls come from, by their line's index.
    pub sites: HashMap<usize, SiteId>,
}

/// Short sequences that many places share, by name.
#[derive(Default)]
struct Stubs(BTreeMap<String, String>);

impl Stubs {
    fn add(&mut self, name: &str, instructions: &str) -> String {
        self.0.entry(name.into()).or_insert_with(|| instructions.replace("; ", "\n\t"));
        name.into()
    }

    fn call(&mut self, name: &str, instructions: &str) -> String {
        format!("call {}", self.add(name, instructions))
    }
}

/// The state of compiling one function.
struct Generator<'g> {
    program: &'g Program,
    flow: &'g Flow,
    data: Data<'g>,
    stubs: &'g mut Stubs,
    function: FunctionId,
    code: Code,
    slots: HashMap<LocalId, Slot>,
    /// Each cell's local.
    cells: Vec<LocalId>,
    plan: Plan,
    spills: Vec<(*const Expr, Slot)>,
    closure: Option<Slot>,
    /// The words below the return address.
    argument_words: usize,
    loops: HashMap<LoopId, Loop>,
    /// Whether the function's loops are hot.
    is_favoured: bool,
    is_hot: bool,
    /// Whether a fault is to name its place.
    has_places: bool,
}

pub(crate) fn generate(program: &Program, flow: &Flow, program_name: &str, has_places: bool) -> Generated {
    let (data, favoured) = (Data { program, flow }, favoured(program, flow));
    let (mut generated, mut stubs) = (Generated::default(), Stubs::default());
    let mut places = Places::default();
    let mut bodies = Vec::new();
    for (index, declared) in program.functions.iter().enumerate() {
        let (function, has_sites) = (FunctionId(index), !declared.in_library);
        let is_favoured = favoured.contains(&function);
        let lines = match flow.is_entered(function) {
            true => compile(data, function, is_favoured, has_places, &mut stubs),
            false => Vec::new(),
        };
        let has_loop = declared.body.descendants().any(|expr| matches!(expr, Expr::Loop(..)));
        let is_hot = is_favoured && (has_loop || is_recursive(program, function));
        bodies.push(Body { lines, has_sites, is_hot });
    }
    sharing::share(&mut bodies, &mut stubs);
    for (index, (declared, body)) in program.functions.iter().zip(bodies).enumerate() {
        let function = FunctionId(index);
        let functions = if declared.in_library { &mut generated.library } else { &mut generated.program };
        if program.fault_handler == Some(function) {
            stubs.add("fault_handler", &format!("jp {}", data.entry(function)));
        }
        if flow.is_procedure(function) || flow.is_entered(function) {
            generated.names.insert(data.function(function), declared.name.to_string());
            functions.lines.push(data.function(function) + ":");
        }
        if flow.is_procedure(function) {
            let rest = if declared.rest { "+HAS_REST" } else { "" };
            functions.lines.extend([
                format!("\tdw {}{rest}", declared.required),
                ".code:".into(),
                "\tnoreturn".into(),
            ]);
        }
        if flow.is_entered(function) {
            functions.lines.pop_if(|line| line == "\tnoreturn" && flow.is_procedure(function));
            let mut lines = jumps::straighten(body.lines);
            if !body.is_hot {
                jumps::make_exits_short(&mut lines);
            }
            let lines = if has_places && body.has_sites { places.mark(data, function, lines) } else { lines };
            functions.append(&lines);
        }
    }
    generated.faults = data::faults(program);
    if flow.has_floats {
        stubs.add("has_floats", "noreturn");
    }
    generated.stubs = stubs.0.iter().map(|(name, body)| format!("{name}:\n\t{body}\n")).collect();
    generated.data = if has_places { places.table() } else { String::new() }
        + &data.globals()
        + &data.literals(program_name);
    generated
}

/// Compiles a function until its plan stands, which takes about three attempts.
fn compile(
    data: Data,
    function: FunctionId,
    is_favoured: bool,
    has_places: bool,
    stubs: &mut Stubs,
) -> Vec<Line> {
    let mut plan = Plan::default();
    loop {
        let mut generator = Generator {
            program: data.program,
            flow: data.flow,
            data,
            stubs,
            function,
            code: Code::default(),
            slots: HashMap::new(),
            cells: Vec::new(),
            plan: plan.clone(),
            spills: Vec::new(),
            closure: None,
            argument_words: 0,
            loops: HashMap::new(),
            is_favoured,
            has_places,
            is_hot: is_favoured && is_recursive(data.program, function),
        };
        generator.enter();
        generator.expr(&data.program.functions[function.0].body, Goal::Return);
        if generator.plan == plan {
            let lines = pushes::drop_unused(jumps::straighten(generator.finish()));
            return peephole::tighten(lines);
        }
        plan = generator.plan;
    }
}

impl Functions {
    fn append(&mut self, lines: &[Line]) {
        for line in lines {
            let text = match line {
                Line::Label(label) => format!(".l{}:", label.0),
                Line::Branch(None, label) => format!("\tbr .l{}", label.0),
                Line::Branch(Some(flag), label) => format!("\tbr {},.l{}", flag.name(), label.0),
                Line::Instruction(text, site) => {
                    self.sites.extend(
                        site.filter(|_| text.starts_with("call")).map(|site| (self.lines.len(), site)),
                    );
                    format!("\t{text}")
                }
                Line::Stop
                    if self.lines.last().is_some_and(|last| {
                        ["\tret", "\tjp ", "\tbr "].iter().any(|exit| last.starts_with(exit))
                    }) =>
                {
                    continue;
                }
                Line::Stop => "\tnoreturn".into(),
            };
            self.lines.push(text);
        }
    }
}

fn is_recursive(program: &Program, function: FunctionId) -> bool {
    program.functions[function.0]
        .body
        .descendants()
        .any(|expr| matches!(expr, Expr::CallKnown(callee, ..) if *callee == function))
}

/// The user's functions with the smallest loops or recursions, as many as the budget allows.
fn favoured(program: &Program, flow: &Flow) -> BTreeSet<FunctionId> {
    let size = |expr: &Expr| expr.descendants().filter(|inner| flow.is_reached(inner)).count();
    let cost = |function: FunctionId| {
        let body = &program.functions[function.0].body;
        let loops = body.descendants().filter(|expr| matches!(expr, Expr::Loop(..)));
        if is_recursive(program, function) {
            size(body)
        } else {
            loops.take(HOT_EXPRESSIONS).map(size).sum::<usize>().min(size(body))
        }
    };
    let own =
        (0..program.functions.len()).filter(|&index| !program.functions[index].in_library).map(FunctionId);
    let mut candidates: Vec<(usize, FunctionId)> = own.map(|function| (cost(function), function)).collect();
    candidates.sort();
    let mut spent = 0;
    let affordable = candidates.into_iter().take_while(|(cost, _)| {
        spent += cost;
        spent <= HOT_EXPRESSIONS
    });
    affordable.map(|(_, function)| function).collect()
}
