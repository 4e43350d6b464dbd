//! Quoted data to the program's table of literals.

use rustc_hash::FxHashMap;

use super::Compiler;
use super::syntax::{Datum, Name, Syntax};
use crate::ir::{Constant, Literal, LiteralId};
use crate::{Error, Machine, Value};

type Labels = FxHashMap<u32, Constant>;

impl Compiler {
    pub(super) fn constant(&mut self, form: &Syntax) -> Result<Constant, Error> {
        self.datum(form, &[], &mut Labels::default())
    }

    pub(super) fn symbol(&mut self, name: Name) -> Constant {
        let name = self.names.symbol(name);
        if let Some(&symbol) = self.symbols.get(&name) {
            return symbol;
        }
        let symbol = self.add_literal(Literal::Symbol(self.machine.encode(self.names.text(name))));
        self.symbols.insert(name, symbol);
        symbol
    }

    fn add_literal(&mut self, literal: Literal) -> Constant {
        self.program.literals.push(literal);
        Constant::Literal(LiteralId(self.program.literals.len() - 1))
    }

    /// Converts a datum that bears the labels `own`.
    fn datum(&mut self, form: &Syntax, own: &[u32], labels: &mut Labels) -> Result<Constant, Error> {
        self.spend(4, form.place)?;
        let length = match &form.datum {
            Datum::Name(name) => self.names.text(*name).len(),
            Datum::String(text) => text.len(),
            Datum::Bytevector(bytes) => bytes.len(),
            _ => 0,
        };
        if self.machine == Machine::Cpm && i16::try_from(length).is_err() {
            return Err(self.error(form.place, format!("a length of {length} does not fit machine cpm")));
        }
        let constant = match &form.datum {
            Datum::Name(name) => self.symbol(*name),
            Datum::Constant(constant) => {
                self.fit(*constant).map_err(|message| self.error(form.place, message))?
            }
            Datum::Unsupported(fault) => return Err(self.error(form.place, fault.message())),
            Datum::Value(value) if self.machine == Machine::Host => {
                self.add_literal(Literal::Value((**value).clone()))
            }
            Datum::Value(value) => {
                return Err(
                    self.error(form.place, format!("machine {} has no number {value}", self.machine.name()))
                );
            }
            Datum::String(text) => self.add_literal(Literal::String(self.machine.encode(text))),
            Datum::Bytevector(bytes) => self.add_literal(Literal::Bytevector(bytes.to_vec())),
            Datum::Labelled(label, inner) => return self.datum(inner, &[own, &[*label]].concat(), labels),
            Datum::Label(label) => *(labels.get(label)).ok_or_else(|| {
                self.error(form.place, format!("the label #{label}= is not defined before this"))
            })?,
            Datum::List(items) if items.is_empty() => Constant::Null,
            Datum::List(_) | Datum::Dotted(_) | Datum::Vector(_) => return self.container(form, own, labels),
        };
        labels.extend(own.iter().map(|&label| (label, constant)));
        Ok(constant)
    }

    /// A container takes its place in the table first, since its elements may point back at it.
    fn container(&mut self, form: &Syntax, own: &[u32], labels: &mut Labels) -> Result<Constant, Error> {
        let index = self.program.literals.len();
        let constant = self.add_literal(Literal::Vector(Vec::new()));
        labels.extend(own.iter().map(|&label| (label, constant)));
        let (items, tail) =
            if let Datum::Vector(items) = &form.datum { (&**items, None) } else { form.split() };
        let items = items.iter().map(|item| self.datum(item, &[], labels)).collect::<Result<Vec<_>, _>>()?;
        self.program.literals[index] = if let Datum::Vector(_) = form.datum {
            Literal::Vector(items)
        } else {
            let tail = tail.map_or(Ok(Constant::Null), |tail| self.datum(tail, &[], labels))?;
            Literal::Pair(
                items[0],
                items[1..].iter().rfold(tail, |cdr, &car| self.add_literal(Literal::Pair(car, cdr))),
            )
        };
        Ok(constant)
    }

    /// Whether a form is a number that is kept in the heap.
    pub(super) fn is_boxed(&self, form: &Syntax) -> bool {
        match form.datum {
            Datum::Constant(constant) => self.boxed(constant).is_some(),
            _ => matches!(form.datum, Datum::Value(_)),
        }
    }

    fn boxed(&self, constant: Constant) -> Option<Value> {
        match constant {
            _ if self.machine == Machine::Host => None,
            Constant::Float(value) => Some(Value::Float(value)),
            Constant::Integer(value) if i16::try_from(value).is_err() => Some(Value::Integer(value)),
            _ => None,
        }
    }

    fn fit(&mut self, constant: Constant) -> Result<Constant, String> {
        let machine = self.machine.name();
        match self.boxed(constant) {
            Some(Value::Integer(value)) if i32::try_from(value).is_err() => {
                Err(format!("{value} does not fit machine {machine}, whose integers have at most 32 bits"))
            }
            Some(value) if self.dialect.is_wide => Ok(self.add_literal(Literal::Value(value))),
            Some(value) => {
                self.needed.is_wide = true;
                Err(format!("{value} needs --wide"))
            }
            None if self.machine != Machine::Host && matches!(constant, Constant::Character(256..)) => {
                Err(format!("machine {machine} has only 8-bit characters"))
            }
            None => Ok(constant),
        }
    }
}
