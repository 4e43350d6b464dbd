//! Labels, and the program's data: literals, globals and the messages of faults.
//!
//! Nothing that a user wrote reaches the assembler but as letters and digits of a label, or as bytes.

use zonal_scheme::Value;
use zonal_scheme::ir::{Constant, Fault, FunctionId, GlobalId, Literal, Machine, Program};

use super::frame::Form;
use crate::flow::{Flow, IMMEDIATES, Kinds, Place, Type, constant_type};
use crate::runtime::TAG_NAMES;

const LONGEST_NAME: usize = 24;

#[derive(Clone, Copy)]
pub(super) struct Data<'p> {
    pub program: &'p Program,
    pub flow: &'p Flow,
}

fn identifier(name: &str) -> String {
    name.chars()
        .take(LONGEST_NAME)
        .map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' })
        .collect()
}

/// `raise_not_pair` for `NotPair`.
pub(super) fn fault_label(fault: Fault) -> String {
    let name = format!("raise{fault:?}");
    name.chars()
        .flat_map(|letter| {
            letter.is_ascii_uppercase().then_some('_').into_iter().chain([letter.to_ascii_lowercase()])
        })
        .collect()
}

/// A raw object, as the heap lays one out.
fn raw_object(subtype: &str, bytes: &[u8]) -> String {
    let is_plain = |byte: &u8| (b' '..=b'~').contains(byte) && !b"\"\\".contains(byte);
    let mut source = format!("\tdw {}\n\tdb ALLOCATED|{subtype}\n", bytes.len());
    for line in bytes.chunks(64) {
        let parts = line.chunk_by(|a, b| is_plain(a) && is_plain(b)).map(|run| match is_plain(&run[0]) {
            true => format!("\"{}\"", run.escape_ascii().to_string().replace("\\'", "'")),
            false => run[0].to_string(),
        });
        source += &format!("\tdb {}\n", parts.collect::<Vec<_>>().join(","));
    }
    source
}

fn text_object(subtype: &str, codes: &[u32]) -> String {
    raw_object(subtype, &codes.iter().map(|&code| code as u8).collect::<Vec<_>>())
}

/// For each fault, the routine that raises it.
pub(super) fn faults(program: &Program) -> String {
    let raise = |&fault: &Fault| {
        // What needs an index takes only 16 bits.
        let is_index = program.is_wide && fault == Fault::NotInteger;
        let long = if is_index { "\tcall is_long\n\tjp z,raise_out_of_range\n" } else { "" };
        let code = program.fault_handler.map(|_| format!("\tdb {}\n", fault.code())).unwrap_or_default();
        format!(
            "{}:\n{long}\tcall fault\n{code}{}",
            fault_label(fault),
            string_object(program.message(fault))
        )
    };
    Fault::ALL.iter().map(raise).collect()
}

pub(super) fn string_object(text: &str) -> String {
    text_object("STRING_SUBTYPE", &Machine::Cpm.encode(text))
}

impl Data<'_> {
    /// The label of a function, which is that of its descriptor if it has one.
    pub fn function(&self, function: FunctionId) -> String {
        match function {
            _ if function == self.program.main => "main".into(),
            _ => format!("f{}_{}", function.0, identifier(&self.program.functions[function.0].name)),
        }
    }

    pub fn entry(&self, function: FunctionId) -> String {
        self.function(function) + if self.flow.is_procedure(function) { ".code" } else { "" }
    }

    fn is_root(&self, global: GlobalId) -> bool {
        self.flow.held_in(Place::Global(global)).kinds.meets(Kinds::IN_HEAP)
    }

    pub fn global(&self, global: GlobalId) -> String {
        let owner = if self.is_root(global) { "roots." } else { "" };
        format!("{owner}g{}_{}", global.0, identifier(&self.program.globals[global.0].name))
    }

    /// The label of a symbol that names a global.
    pub fn name_of(&self, global: GlobalId) -> String {
        let name = Machine::Cpm.encode(&self.program.globals[global.0].name);
        let symbol = Literal::Symbol(name);
        match self.program.literals.iter().position(|literal| *literal == symbol) {
            Some(index) => format!("literal_{index}"),
            None => format!("name_{}", global.0),
        }
    }

    pub fn type_of(&self, constant: Constant) -> Type {
        constant_type(self.program, constant)
    }

    /// A constant's tag and payload.
    pub fn value(&self, constant: Constant) -> (&'static str, String) {
        let payload = match constant {
            Constant::Integer(value) => value.to_string(),
            Constant::Character(code) => code.to_string(),
            Constant::Literal(id) => format!("literal_{}", id.0),
            Constant::Procedure(function) if self.flow.is_procedure(function) => {
                format!("procedure_{}", function.0)
            }
            // It is in data that the program never reads.
            Constant::Procedure(_) => "0".into(),
            _ => IMMEDIATES.iter().find(|entry| entry.1 == constant).expect("a float is a literal").0.into(),
        };
        (TAG_NAMES[self.type_of(constant).kinds.tag().expect("a constant has one tag") as usize], payload)
    }

    fn cell(&self, constant: Constant) -> String {
        let (tag, payload) = self.value(constant);
        format!("\tdw {payload}\n\tdb {tag}\n")
    }

    fn literal(&self, literal: &Literal) -> String {
        match literal {
            Literal::Symbol(name) => text_object("SYMBOL", name),
            Literal::String(text) => text_object("STRING_SUBTYPE", text),
            Literal::Value(Value::Integer(value)) => raw_object("LONG", &(*value as i32).to_le_bytes()),
            Literal::Value(Value::Float(value)) => raw_object("FLOAT", &(*value as f32).to_le_bytes()),
            Literal::Value(_) => unreachable!("only the host has other values"),
            Literal::Bytevector(bytes) => raw_object("BYTEVECTOR", bytes),
            Literal::Pair(car, cdr) => {
                let ((car_tag, car), (cdr_tag, cdr)) = (self.value(*car), self.value(*cdr));
                format!("\tdw {car},{cdr}\n\tdb ALLOCATED|{car_tag}|{cdr_tag}*8\n")
            }
            Literal::Vector(elements) => {
                let cells: String = elements.iter().map(|&element| self.cell(element)).collect();
                format!("\tdw {}\n\tdb ALLOCATED|VECTOR_SUBTYPE\n{cells}", elements.len())
            }
        }
    }

    /// The globals. Those that may point into the heap are the elements of one vector, the collector's roots.
    pub fn globals(&self) -> String {
        let (roots, others): (Vec<_>, Vec<_>) =
            (0..self.program.globals.len()).map(GlobalId).partition(|&global| self.is_root(global));
        let define = |global: &GlobalId| {
            self.global(*global).replace("roots.", ".")
                + ":\n"
                + &self.cell(self.program.globals[global.0].initial)
        };
        let is_stored =
            |global: &&GlobalId| Form::of(self.flow.held_in(Place::Global(**global)), false) != Form::Absent;
        let mut source: String = others.iter().filter(is_stored).map(define).collect();
        source += &format!("roots:\n\tdw {}\n\tdb ALLOCATED|VECTOR_SUBTYPE\n", roots.len() + 2);
        source.extend(roots.iter().map(define));
        source + ".procedure:\n\tdb 0,0,INTEGER\n.list:\n\tdb 0,0,INTEGER\n"
    }

    /// The symbols lie together, so that `string->symbol` can search them. Pairs and vectors come last, so
    /// that the scratch bitmap need cover little more than the heap.
    pub fn literals(&self, program_name: &str) -> String {
        let group = |wanted: fn(&Literal) -> bool| -> String {
            let literals = self.program.literals.iter().enumerate().filter(|(_, literal)| wanted(literal));
            literals.map(|(index, literal)| format!("literal_{index}:\n{}", self.literal(literal))).collect()
        };
        let mut source = format!("program_name:\n{}", raw_object("STRING_SUBTYPE", program_name.as_bytes()));
        for index in
            (0..self.program.functions.len()).filter(|&index| self.flow.is_procedure(FunctionId(index)))
        {
            source += &format!("procedure_{index}:\n\tdw {}\n", self.function(FunctionId(index)));
        }
        source += &group(|literal| {
            matches!(literal, Literal::String(_) | Literal::Bytevector(_) | Literal::Value(_))
        });
        source += "symbols:\n\tnoreturn\n";
        source += &group(|literal| matches!(literal, Literal::Symbol(_)));
        for (index, global) in self.program.globals.iter().enumerate() {
            source +=
                &format!("name_{index}:\n{}", text_object("SYMBOL", &Machine::Cpm.encode(&global.name)));
        }
        source += "symbols_end:\n\tnoreturn\nliterals:\n\tnoreturn\n";
        source += &group(|literal| matches!(literal, Literal::Pair(..)));
        source += "literal_vectors:\n\tnoreturn\n";
        source += &group(|literal| matches!(literal, Literal::Vector(_)));
        source + if self.flow.has_roots_in_literals { "literal_roots_end:\n\tnoreturn\n" } else { "" }
    }
}
