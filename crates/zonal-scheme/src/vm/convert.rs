//! Copies between the heap and Rust's [`Value`].

use std::rc::Rc;

use zonal_slab::packed::Tag;

use super::Vm;
use super::numbers::as_written;
use super::trap::Trap;
use super::word::{self, BYTEVECTOR, Model, SYMBOL, Word, immediate};
use crate::ir::Fault;
use crate::number::Number;
use crate::value::{Handle, Object, Value};

/// Data nested deeper than this stays in the heap, so that Rust can walk and drop what it gets.
const MAX_DEPTH: usize = 500;
/// How much of a value an error message shows.
const GLIMPSE: usize = 40;
const GLIMPSE_CHARACTERS: usize = 200;

/// One copy out of the heap.
struct Export<'a, G: Model> {
    vm: &'a Vm<G>,
    /// Cycles and shared structure would make a copy endless, or exponential.
    budget: usize,
    most_depth: usize,
    /// Whether to put `…` for what is left, rather than give up.
    abridges: bool,
    handles: Vec<Rc<Handle>>,
}

impl<G: Model> Export<'_, G> {
    fn copy(&mut self, word: Word<G>, depth: usize) -> Option<Value> {
        let heap = &self.vm.heap;
        if self.budget == 0 || depth > self.most_depth {
            return self.abridges.then(|| Value::Symbol("…".to_owned()));
        }
        self.budget -= 1;
        Some(match word.tag {
            Tag::Integer => Value::Integer(word.signed()),
            Tag::Float => Value::Float(f64::from_bits(word.bits())),
            Tag::Immediate => match word.bits() {
                word::FALSE | word::TRUE => Value::Boolean(word.bits() == word::TRUE),
                word::NULL => Value::List(Vec::new()),
                word::EOF => Value::Eof,
                _ => {
                    word::code_of(word).and_then(char::from_u32).map_or(Value::Unspecified, Value::Character)
                }
            },
            Tag::String => Value::String(self.text(word)),
            Tag::Pair => self.list(word, depth)?,
            Tag::Vector => {
                Value::Vector(self.items((0..).map_while(|index| heap.element(word, index)), depth)?)
            }
            Tag::Object if let Ok(number) = self.vm.number(word) => match as_written::<G>(number) {
                number if self.abridges && number.bits() > 4 * GLIMPSE_CHARACTERS => {
                    Value::Symbol("…".to_owned())
                }
                number => number.into(),
            },
            Tag::Object if heap.subtype(word) == SYMBOL => Value::Symbol(self.text(word)),
            Tag::Object
                if heap.subtype(word) == BYTEVECTOR && !(self.abridges && heap.length(word) > GLIMPSE) =>
            {
                self.budget = self.budget.saturating_sub(heap.length(word) / 8);
                Value::Bytevector(heap.bytes(word).to_vec())
            }
            _ if self.vm.type_name(word).as_deref() == Some("multiple values") => {
                match self.copy(heap.element(word, 1)?, depth + 1)? {
                    Value::List(values) => Value::Values(values),
                    other => other,
                }
            }
            _ => self.object(word),
        })
    }

    fn text(&mut self, word: Word<G>) -> String {
        let mut text = word::text(&self.vm.heap, word);
        if !self.abridges {
            self.budget = self.budget.saturating_sub(text.len() / 8);
        } else if let Some((end, _)) = text.char_indices().nth(GLIMPSE_CHARACTERS) {
            text.replace_range(end.., "…");
        }
        text
    }

    fn items(&mut self, words: impl Iterator<Item = Word<G>>, depth: usize) -> Option<Vec<Value>> {
        let mut items = Vec::new();
        for word in words {
            let is_last = self.budget == 0;
            items.push(self.copy(word, depth + 1)?);
            if is_last {
                break;
            }
        }
        Some(items)
    }

    fn list(&mut self, mut rest: Word<G>, depth: usize) -> Option<Value> {
        let heap = &self.vm.heap;
        let cars = std::iter::from_fn(|| {
            let pair = Some(rest).filter(|rest| rest.tag == Tag::Pair)?;
            rest = heap.cdr(pair);
            Some(heap.car(pair))
        });
        let items = self.items(cars, depth)?;
        if rest == immediate(word::NULL) || rest.tag == Tag::Pair {
            return Some(Value::List(items));
        }
        Some(Value::Dotted(items, Box::new(self.copy(rest, depth + 1)?)))
    }

    fn object(&mut self, word: Word<G>) -> Value {
        let kind = self.vm.type_name(word).unwrap_or_else(|| {
            let kinds = [(Tag::Closure, "procedure"), (Tag::Pair, "pair"), (Tag::Vector, "vector")];
            kinds.iter().find(|(tag, _)| *tag == word.tag).map_or("bytevector", |(_, kind)| kind).to_owned()
        });
        let handle =
            Rc::new(Handle { tag: word.tag, bits: word.bits(), kind, owner: self.vm.identity.clone() });
        self.handles.push(handle.clone());
        Value::Object(Object(handle))
    }
}

impl<G: Model> Vm<G> {
    pub(super) fn type_name(&self, word: Word<G>) -> Option<String> {
        let kind = word::record_type(&self.heap, word)?;
        Some(if kind.tag == Tag::String { word::text(&self.heap, kind) } else { "record".to_owned() })
    }

    /// The start of a value, for a message.
    pub(super) fn glimpse(&self, word: Word<G>) -> Value {
        Export { vm: self, budget: GLIMPSE, most_depth: MAX_DEPTH, abridges: true, handles: Vec::new() }
            .copy(word, 0)
            .unwrap_or(Value::Unspecified)
    }

    pub(super) fn export(&mut self, word: Word<G>) -> Value {
        self.export_to_depth(word, MAX_DEPTH)
    }

    /// Data that is cyclic, or nested deeper than this, stays in the heap as a whole.
    pub(super) fn export_to_depth(&mut self, word: Word<G>, most_depth: usize) -> Value {
        let mut export = Export {
            most_depth,
            vm: self,
            budget: self.heap.memory().len() / G::WORD,
            abridges: false,
            handles: Vec::new(),
        };
        let value = export.copy(word, 0).unwrap_or_else(|| export.object(word));
        let handles = export.handles;
        if self.handles.len() + handles.len() > self.handles.capacity() {
            self.handles.retain(|handle| handle.strong_count() > 0);
            self.handles.reserve(self.handles.len());
        }
        self.handles.extend(handles.iter().map(Rc::downgrade));
        value
    }

    /// Copies a value into the heap, and holds it.
    pub(super) fn import(&mut self, value: &Value) -> Result<(), Trap<G>> {
        let unfit = |fault: Fault| Trap::Told(fault, format!("{}: {value}", fault.message()));
        let start = self.held.len();
        let word = match value {
            Value::Unspecified => immediate(word::UNSPECIFIED),
            Value::Eof => immediate(word::EOF),
            Value::Boolean(value) => word::boolean(*value),
            Value::Integer(integer) => self.import_number(&(*integer).into(), value)?,
            Value::Big(number) => self.import_number(&number.0, value)?,
            Value::Float(float) => self.import_number(&Number::Float(*float), value)?,
            Value::Character(c) if word::is_character_code::<G>(u32::from(*c).into()) => {
                word::character((*c).into())
            }
            Value::Character(_) => return Err(unfit(Fault::OutOfRange)),
            Value::String(text) => self.string(text)?,
            Value::Symbol(name) => self.symbol(name)?,
            Value::Bytevector(bytes) => self.raw(BYTEVECTOR, bytes)?,
            Value::List(items) => {
                self.import_all(items)?;
                self.take_list(start, immediate(word::NULL))?
            }
            Value::Dotted(items, tail) => {
                self.import_all(items.iter().chain([&**tail]))?;
                let tail = self.held.remove(start + items.len());
                self.take_list(start, tail)?
            }
            Value::Vector(items) => {
                self.import_all(items)?;
                let vector = self.vector(items.len(), immediate(word::NULL))?;
                self.held
                    .drain(start..)
                    .enumerate()
                    .for_each(|(index, item)| _ = self.heap.set_element(vector, index, item));
                vector
            }
            Value::Object(Object(handle)) if Rc::ptr_eq(&handle.owner, &self.identity) => {
                Word::new(handle.tag, handle.bits)
            }
            Value::Object(_) => {
                return Err(Trap::Told(Fault::Foreign, format!("{value} belongs to another Scheme")));
            }
            Value::Values(_) => {
                return Err(Trap::Told(
                    Fault::Foreign,
                    "Rust may pass only one value: use a list".to_owned(),
                ));
            }
        };
        self.held.push(word);
        Ok(())
    }

    fn import_number(&mut self, number: &Number, value: &Value) -> Result<Word<G>, Trap<G>> {
        self.store_number(number).map_err(|trap| match trap {
            Trap::Fault(fault, _) if !fault.is_exhaustion() => {
                Trap::Told(fault, format!("{}: {value}", fault.message()))
            }
            _ => trap,
        })
    }

    pub(super) fn import_all<'a>(
        &mut self,
        values: impl IntoIterator<Item = &'a Value>,
    ) -> Result<(), Trap<G>> {
        values.into_iter().try_for_each(|value| stacker::maybe_grow(64 << 10, 1 << 20, || self.import(value)))
    }

    /// Calls a registered function.
    pub(super) fn foreign(&mut self, index: usize, list: Word<G>) -> Result<Word<G>, Trap<G>> {
        self.hold_elements(list)?;
        let arguments: Vec<_> =
            std::mem::take(&mut self.held).into_iter().map(|word| self.export(word)).collect();
        let (name, function) = &mut self.foreigners[index];
        let result = function(&arguments)
            .map_err(|message| Trap::Told(Fault::Foreign, format!("{name}: {message}")))?;
        self.import(&result)?;
        Ok(self.held.remove(0))
    }
}
