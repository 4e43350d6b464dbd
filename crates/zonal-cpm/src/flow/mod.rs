//! Works out, for the whole program, what each expression can yield and do.
//!
//! It starts from nothing reached and nothing stored, and lets both grow until they settle. So what no run can
//! reach has no type and gets no code: a program that displays only integers links no printer for lists.

mod expressions;
pub(crate) mod locals;
mod needs;
mod primitives;
mod types;
mod wide;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use zonal_scheme::Value;
use zonal_scheme::ir::{Constant, Expr, FunctionId, GlobalId, Literal, LiteralId, LocalId, Program};

use locals::Usage;
pub(crate) use needs::{Extra, Need};
pub(crate) use primitives::{exact_range, is_arithmetic, tested_kinds};
pub(crate) use types::{GREATEST, IMMEDIATES, Kinds, LEAST, Origin, Type};
pub(crate) use wide::is_general;

/// A callee is analysed on the spot, which saves going over its caller again, up to this many calls deep.
const EAGER_CALLS: usize = 16;

/// What evaluating an expression may do.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Effects {
    pub faults: bool,
    /// It may change something, or go elsewhere.
    pub acts: bool,
    pub allocates: bool,
}

/// A place where a program keeps values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// A parameter, a loop's variable or an assigned local.
    Local(FunctionId, LocalId),
    Captured(FunctionId, usize),
    Result(FunctionId),
    Global(GlobalId),
    /// What is stored in a field of objects that are known only to have this origin.
    Stored(Field, Origin),
    /// What is stored in that field of any object.
    Merged(Field),
    Thrown,
    /// Holds something if the function may allocate.
    Allocation(FunctionId),
    /// Holds nothing. Its readers depend on which procedures exist.
    Procedures,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Field {
    Car,
    Cdr,
    Element,
    Bound,
    RecordType,
    Record(usize),
}

/// The results.
pub(crate) struct Flow {
    /// By the expression's address.
    expressions: HashMap<usize, (Type, Effects)>,
    places: HashMap<Place, Type>,
    /// For each function that can run, how many top-level definitions have certainly run before it.
    entered: BTreeMap<FunctionId, usize>,
    /// The same for the making of each function that becomes a value.
    procedures: BTreeMap<FunctionId, usize>,
    /// The functions that call any.
    callers: BTreeSet<FunctionId>,
    /// Whether an object in the heap may be stored in a literal.
    pub has_roots_in_literals: bool,
    /// Whether the program opens a file.
    pub opens_files: bool,
    /// Whether arithmetic may meet a float.
    pub has_floats: bool,
    pub usage: Vec<Vec<Usage>>,
}

fn address(expr: &Expr) -> usize {
    std::ptr::from_ref(expr).addr()
}

impl Flow {
    pub fn of(program: &Program) -> Flow {
        let usage = program.functions.iter().map(locals::usage).collect();
        let (expressions, places, entered, procedures, callers) = Default::default();
        let mut analysis = Analysis {
            program,
            flow: Flow {
                expressions,
                places,
                entered,
                procedures,
                callers,
                has_roots_in_literals: false,
                opens_files: false,
                has_floats: false,
                usage,
            },
            readers: HashMap::new(),
            stale: BTreeSet::new(),
            running: Vec::new(),
            literals: BTreeSet::new(),
            definitions: top_level_definitions(&program.functions[program.main.0].body),
        };
        analysis.run();
        analysis.flow
    }

    pub fn type_of(&self, expr: &Expr) -> Type {
        self.expressions.get(&address(expr)).map_or(Type::NEVER, |&(yields, _)| yields)
    }

    pub fn is_reached(&self, expr: &Expr) -> bool {
        self.expressions.contains_key(&address(expr))
    }

    pub fn effects(&self, expr: &Expr) -> Effects {
        self.expressions.get(&address(expr)).map(|&(_, effects)| effects).unwrap_or_default()
    }

    pub fn held_in(&self, place: Place) -> Type {
        self.places.get(&place).copied().unwrap_or(Type::NEVER)
    }

    pub fn is_entered(&self, function: FunctionId) -> bool {
        self.entered.contains_key(&function)
    }

    pub fn is_leaf(&self, function: FunctionId) -> bool {
        !self.callers.contains(&function)
    }

    pub fn is_procedure(&self, function: FunctionId) -> bool {
        self.procedures.contains_key(&function)
    }
}

/// Each global that the top level is certain to set, with its number among them and the expression's address.
fn top_level_definitions(main: &Expr) -> HashMap<GlobalId, (usize, usize)> {
    let (mut definitions, mut pending) = (HashMap::new(), vec![main]);
    while let Some(expr) = pending.pop() {
        let number = definitions.len();
        match expr {
            Expr::Sequence(parts) => pending.extend(parts.iter().rev()),
            Expr::Let(_, body) => pending.push(body),
            Expr::SetGlobal(global, _) => drop(definitions.entry(*global).or_insert((number, address(expr)))),
            _ => {}
        }
    }
    definitions
}

struct Analysis<'p> {
    program: &'p Program,
    flow: Flow,
    readers: HashMap<Place, BTreeSet<FunctionId>>,
    /// The functions that have read a place that has grown since.
    stale: BTreeSet<FunctionId>,
    /// The functions being analysed, innermost last.
    running: Vec<Activation>,
    /// The literals whose fields have been stored.
    literals: BTreeSet<LiteralId>,
    definitions: HashMap<GlobalId, (usize, usize)>,
}

struct Activation {
    function: FunctionId,
    /// The top-level definitions that have certainly run.
    defined: usize,
    /// Those of the expression being analysed, so far.
    effects: Effects,
    loops: HashMap<usize, Vec<LocalId>>,
}

impl Analysis<'_> {
    fn run(&mut self) {
        self.enter(self.program.main, 0);
        if let Some(handler) = self.program.fault_handler {
            let parameters = [Kinds::INTEGER, Kinds::STRING & Kinds::LITERAL, Kinds::UNDEFINED];
            for (index, kinds) in parameters.into_iter().enumerate() {
                self.write(Place::Local(handler, LocalId(index)), Type::of(kinds));
            }
            self.enter(handler, 0);
        }
        while let Some(function) = self.stale.last().copied() {
            self.analyse(function);
        }
    }

    fn analyse(&mut self, function: FunctionId) {
        self.stale.remove(&function);
        let defined = self.flow.entered[&function];
        self.running.push(Activation {
            function,
            defined,
            effects: Effects::default(),
            loops: HashMap::new(),
        });
        let result = self.value(&self.program.functions[function.0].body, &mut BTreeMap::new());
        self.write(Place::Result(function), result);
        if self.running.pop().is_some_and(|finished| finished.effects.allocates) {
            self.write(Place::Allocation(function), Type::of(Kinds::TRUE));
        }
    }

    fn current(&mut self) -> &mut Activation {
        self.running.last_mut().expect("a function is being analysed")
    }

    fn enter(&mut self, function: FunctionId, defined: usize) {
        if lower(&mut self.flow.entered, function, defined) {
            self.stale.insert(function);
        }
    }

    fn read(&mut self, place: Place) -> Type {
        let reader = self.current().function;
        self.readers.entry(place).or_default().insert(reader);
        self.flow.held_in(place)
    }

    fn write(&mut self, place: Place, value: Type) {
        let before = self.flow.held_in(place);
        let after = before.widen(value);
        if after != before {
            self.flow.places.insert(place, after);
            self.notify(place);
        }
    }

    fn notify(&mut self, place: Place) {
        self.stale.extend(self.readers.remove(&place).unwrap_or_default());
    }

    fn read_field(&mut self, field: Field, origin: Option<Origin>) -> Type {
        match origin {
            None => Type::NEVER,
            Some(Origin::Anywhere) => self.read(Place::Merged(field)),
            Some(origin) => self
                .read(Place::Stored(field, origin))
                .join(self.read(Place::Stored(field, Origin::Anywhere))),
        }
    }

    fn write_field(&mut self, field: Field, origin: Option<Origin>, value: Type) {
        if let Some(origin) = origin {
            self.write(Place::Stored(field, origin), value);
            self.write(Place::Merged(field), value);
        }
    }

    /// Notes that the expression may fault, and hand one of these values to the program's handler.
    fn may_fault(&mut self, culprits: &[Type]) {
        self.current().effects.faults = true;
        for &culprit in culprits {
            if let Some(handler) = self.program.fault_handler {
                self.write(Place::Local(handler, LocalId(2)), culprit);
            }
        }
    }

    fn make_procedure(&mut self, function: FunctionId, home: Kinds) -> Type {
        // A static procedure may be found in a place at any time.
        let defined = if home == Kinds::LITERAL { 0 } else { self.current().defined };
        if lower(&mut self.flow.procedures, function, defined) {
            self.notify(Place::Procedures);
        }
        Type::object(Kinds::PROCEDURE & home, Origin::Function(function))
    }

    fn constant(&mut self, constant: Constant) -> Type {
        let mut pending = vec![constant];
        while let Some(constant) = pending.pop() {
            let fields = match constant {
                Constant::Literal(id) if self.literals.insert(id) => match &self.program.literals[id.0] {
                    Literal::Pair(car, cdr) => vec![(Field::Car, *car), (Field::Cdr, *cdr)],
                    Literal::Vector(elements) => {
                        elements.iter().map(|&value| (Field::Element, value)).collect()
                    }
                    _ => continue,
                },
                Constant::Procedure(function) => {
                    self.make_procedure(function, Kinds::LITERAL);
                    continue;
                }
                _ => continue,
            };
            for (field, value) in fields {
                self.write_field(
                    field,
                    constant_type(self.program, constant).origin,
                    constant_type(self.program, value),
                );
                pending.push(value);
            }
        }
        constant_type(self.program, constant)
    }
}

/// Lowers a function's entry in a table, and says whether that changed it.
fn lower(table: &mut BTreeMap<FunctionId, usize>, function: FunctionId, value: usize) -> bool {
    let is_lower = table.get(&function).is_none_or(|&before| value < before);
    if is_lower {
        table.insert(function, value);
    }
    is_lower
}

pub(crate) fn constant_type(program: &Program, constant: Constant) -> Type {
    match constant {
        Constant::Integer(value) => Type::integer(value as i32, value as i32),
        Constant::Character(code) => Type::of(Kinds::CHARACTER).between(code as i32, code as i32),
        Constant::Procedure(function) => {
            Type::object(Kinds::PROCEDURE & Kinds::LITERAL, Origin::Function(function))
        }
        Constant::Literal(id) => {
            let kinds = match program.literals[id.0] {
                Literal::Symbol(_) => Kinds::SYMBOL,
                Literal::String(_) => Kinds::STRING,
                Literal::Bytevector(_) => Kinds::BYTEVECTOR,
                Literal::Pair(..) => Kinds::PAIR,
                Literal::Vector(_) => Kinds::VECTOR,
                Literal::Value(Value::Float(_)) => Kinds::FLOAT,
                Literal::Value(_) => Kinds::LONG,
            };
            Type::object(kinds & Kinds::LITERAL, Origin::Literal(id))
        }
        _ => Type::of(IMMEDIATES.iter().find(|entry| entry.1 == constant).expect("a float is a literal").2),
    }
}
