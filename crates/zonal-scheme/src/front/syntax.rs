//! Source as the reader and the macros see it.

use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::scope::ScopeId;
use crate::Value;
use crate::ir::{Constant, Fault};

/// An identifier: a symbol, or a macro's renaming of another identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);

struct Entry {
    text: Rc<str>,
    symbol: Name,
    /// The identifier that a macro renamed, and the scope where that macro was defined.
    renames: Option<(Name, ScopeId)>,
    /// Whether any local scope binds it. If none does, looking it up skips them all.
    is_ever_local: bool,
}

/// Every identifier so far.
#[derive(Default)]
pub struct Names {
    entries: Vec<Entry>,
    symbols: FxHashMap<Rc<str>, Name>,
}

impl Names {
    pub fn intern(&mut self, text: &str) -> Name {
        if let Some(&name) = self.symbols.get(text) {
            return name;
        }
        let (name, text) = (Name(self.entries.len() as u32), Rc::<str>::from(text));
        self.symbols.insert(text.clone(), name);
        self.entries.push(Entry { text, symbol: name, renames: None, is_ever_local: false });
        name
    }

    /// A fresh identifier which, unless something binds it, means what `name` means in `scope`.
    pub fn rename(&mut self, name: Name, scope: ScopeId) -> Name {
        let Entry { text, symbol, .. } = &self.entries[name.0 as usize];
        self.entries.push(Entry {
            text: text.clone(),
            symbol: *symbol,
            renames: Some((name, scope)),
            is_ever_local: false,
        });
        Name(self.entries.len() as u32 - 1)
    }

    pub fn renames(&self, name: Name) -> Option<(Name, ScopeId)> {
        self.entries[name.0 as usize].renames
    }

    pub fn note_local(&mut self, name: Name) {
        self.entries[name.0 as usize].is_ever_local = true;
    }

    pub fn is_ever_local(&self, name: Name) -> bool {
        self.entries[name.0 as usize].is_ever_local
    }

    /// The symbol that is left when all renaming is undone.
    pub fn symbol(&self, name: Name) -> Name {
        self.entries[name.0 as usize].symbol
    }

    pub fn text(&self, name: Name) -> &Rc<str> {
        &self.entries[name.0 as usize].text
    }

    /// The text of a form that is an identifier.
    pub fn word(&self, syntax: &Syntax) -> Option<&str> {
        syntax.name().map(|name| &**self.text(name))
    }

    /// The start of a form, for a message.
    pub fn show(&self, syntax: &Syntax) -> String {
        let mut text = String::new();
        self.show_into(syntax, &mut text);
        text
    }

    fn show_into(&self, syntax: &Syntax, text: &mut String) {
        let (open, items) = match &syntax.datum {
            Datum::List(items) | Datum::Dotted(items) => ("(", items),
            Datum::Vector(items) => ("#(", items),
            Datum::Name(name) => return text.push_str(self.text(*name)),
            atom => {
                let _ = match atom {
                    Datum::Constant(Constant::Integer(value)) => write!(text, "{value}"),
                    Datum::Constant(Constant::Float(value)) => write!(text, "{value:?}"),
                    Datum::Constant(Constant::Boolean(value)) => {
                        write!(text, "#{}", if *value { 't' } else { 'f' })
                    }
                    Datum::Value(value) => write!(text, "{value}"),
                    Datum::String(string) => write!(text, "{string:?}"),
                    _ => write!(text, "…"),
                };
                return;
            }
        };
        text.push_str(open);
        for (index, item) in items.iter().enumerate() {
            let is_tail = matches!(syntax.datum, Datum::Dotted(_)) && index + 1 == items.len();
            text.push_str(if is_tail { " . " } else { &" "[..index.min(1)] });
            if text.len() > 60 {
                text.push('…');
                break;
            }
            self.show_into(item, text);
        }
        text.push(')');
    }
}

/// Where a form was written.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub source: u32,
    pub offset: u32,
    /// The library procedure or macro that the user wrote here, if this form came out of it.
    pub procedure: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Syntax {
    pub datum: Datum,
    pub place: Place,
    /// How deep it nests, which bounds every recursion over it.
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub enum Datum {
    Name(Name),
    Constant(Constant),
    String(Rc<str>),
    Bytevector(Rc<[u8]>),
    List(Rc<[Syntax]>),
    /// Two or more items, of which the last follows the dot and is no list.
    Dotted(Rc<[Syntax]>),
    Vector(Rc<[Syntax]>),
    /// `#n=datum`
    Labelled(u32, Rc<Syntax>),
    /// `#n#`
    Label(u32),
    /// A number that is no `Constant`, or an object that was given to `eval`.
    Value(Rc<Value>),
    /// A number that no machine has. It is an error only if the program can reach it.
    Unsupported(Fault),
}

impl Syntax {
    pub fn new(datum: Datum, place: Place) -> Syntax {
        let depth = match &datum {
            Datum::List(items) | Datum::Dotted(items) | Datum::Vector(items) => {
                1 + items.iter().map(|item| item.depth).max().unwrap_or(0)
            }
            Datum::Labelled(_, datum) => 1 + datum.depth,
            _ => 0,
        };
        Syntax { datum, place, depth }
    }

    pub fn list(items: impl Into<Rc<[Syntax]>>, place: Place) -> Syntax {
        Syntax::new(Datum::List(items.into()), place)
    }

    /// `(items... . tail)`, in its simplest spelling.
    pub fn dotted(mut items: Vec<Syntax>, tail: Option<Syntax>, place: Place) -> Syntax {
        let Some(tail) = tail else { return Syntax::list(items, place) };
        if items.is_empty() {
            return tail;
        }
        match &tail.datum {
            Datum::List(more) | Datum::Dotted(more) => items.extend_from_slice(more),
            _ => items.push(tail.clone()),
        }
        let shape = if matches!(tail.datum, Datum::List(_)) { Datum::List } else { Datum::Dotted };
        Syntax::new(shape(items.into()), place)
    }

    /// The number of forms in it, counted no further than `limit`. Macros can make that exponential.
    pub fn weight(&self, limit: usize) -> usize {
        let (Datum::List(items) | Datum::Dotted(items) | Datum::Vector(items)) = &self.datum else {
            return 1;
        };
        items.iter().fold(1, |sum, item| if sum > limit { sum } else { sum + item.weight(limit - sum) })
    }

    pub fn name(&self) -> Option<Name> {
        match self.datum {
            Datum::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The items of a proper list.
    pub fn items(&self) -> Option<&[Syntax]> {
        match &self.datum {
            Datum::List(items) => Some(items),
            _ => None,
        }
    }

    /// The items, and what follows the dot. An atom is all tail.
    pub fn split(&self) -> (&[Syntax], Option<&Syntax>) {
        match &self.datum {
            Datum::List(items) => (items, None),
            Datum::Dotted(items) => (&items[..items.len() - 1], items.last()),
            _ => (&[], Some(self)),
        }
    }
}
