//! Compiles what a running program asks for. Such a program is open, so more code can be added to it.

use std::rc::Rc;

use super::Compiler;
use super::scope::ScopeId;
use super::syntax::{Datum, Place, Syntax};
use crate::ir::{Constant, FunctionId, SiteId};
use crate::{Error, Source, Value};

impl Compiler {
    /// The place of one of the user's sites, or else the start of the user's first source.
    pub fn place_of(&self, site: Option<SiteId>) -> Place {
        let site =
            site.map(|site| &self.program.sites[site.0]).filter(|site| site.source.0 >= self.library_sources);
        let (source, offset) = site.map_or((self.library_sources, 0), |site| (site.source.0, site.offset));
        Place { source: source as u32, offset: offset as u32, procedure: None }
    }

    /// Environment 0 is the program's own, and any other starts out empty.
    fn environment(&mut self, number: usize) -> ScopeId {
        while self.environments.len() <= number {
            let scope = self.new_top_level();
            self.environments.push(scope);
        }
        self.environments[number]
    }

    pub fn compile_source(&mut self, source: &Source, environment: usize) -> Result<FunctionId, Error> {
        let place = Place { source: self.program.sources.len() as u32, offset: 0, procedure: None };
        let scope = self.environment(environment);
        self.compile_forms(scope, place, |this| this.read(source.clone(), false))
    }

    /// Compiles an expression or a definition, every part of which counts as written at `place`.
    pub fn compile_value(
        &mut self,
        form: &Value,
        environment: usize,
        place: Place,
    ) -> Result<FunctionId, Error> {
        let scope = self.environment(environment);
        self.compile_forms(scope, place, |this| {
            let form = this.syntax(form, place);
            this.budget.add_text(form.weight(usize::MAX / 2));
            Ok(vec![form])
        })
    }

    /// Compiles top-level forms that had to wait.
    pub fn compile_rest(&mut self, index: usize) -> Result<FunctionId, Error> {
        let (forms, scope) = self.deferred[index].clone();
        self.compile_forms(scope, forms[0].place, |this| {
            this.budget.add_text(this.program.sources[forms[0].place.source as usize].text().len());
            Ok(forms)
        })
    }

    fn syntax(&mut self, value: &Value, place: Place) -> Syntax {
        let mut all = |items: &[Value]| items.iter().map(|item| self.syntax(item, place)).collect::<Vec<_>>();
        let datum = match value {
            Value::List(items) => Datum::List(all(items).into()),
            Value::Dotted(items, tail) => {
                return Syntax::dotted(all(items), Some(self.syntax(tail, place)), place);
            }
            Value::Vector(items) => Datum::Vector(all(items).into()),
            Value::Symbol(name) => Datum::Name(self.names.intern(name)),
            Value::String(text) => Datum::String(text.as_str().into()),
            Value::Bytevector(bytes) => Datum::Bytevector(bytes[..].into()),
            Value::Boolean(value) => Datum::Constant(Constant::Boolean(*value)),
            Value::Integer(value) => Datum::Constant(Constant::Integer(*value)),
            Value::Float(value) => Datum::Constant(Constant::Float(*value)),
            Value::Character(value) => Datum::Constant(Constant::Character((*value).into())),
            Value::Eof => Datum::Constant(Constant::Eof),
            Value::Unspecified | Value::Values(_) => Datum::Constant(Constant::Unspecified),
            Value::Big(_) | Value::Object(_) => Datum::Value(Rc::new(value.clone())),
        };
        Syntax::new(datum, place)
    }
}
