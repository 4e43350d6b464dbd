//! A recursive interpreter whose values and environments are collected at any depth of the recursion.
//!
//! Each step is one short edit. Between edits the interpreter holds `Rooted` handles, so any edit may start with
//! a collection. Every `letrec` makes a cycle, which reference counts would leak.
//!
//! A value can also be an open file. The language cannot close one, so the collector does.

use std::fs::File;
use std::path::PathBuf;

use zonal::{Empty, zoned};
use zonal_slab::{Collected, Host, Hosted, Ref, Rooted, Slab, Zone};

/// What an open file counts as. A collection starts after 8 MiB, and so after at most 256 files.
const FILE_COST: usize = 32 << 10;

enum Expr {
    Number(i64),
    /// Counts bindings from the innermost.
    Variable(usize),
    Add(Box<Expr>, Box<Expr>),
    /// The first if it is below 2, and otherwise the second.
    SmallOr(Box<Expr>, Box<Expr>),
    /// Binds a function, by its place in the program, that can call itself.
    LetRec(u32, Box<Expr>),
    Call(Box<Expr>, Box<Expr>),
    /// Adds up the values of so many evaluations.
    Sum(u32, Box<Expr>),
    Open(PathBuf),
    /// The length of an open file.
    Length(Box<Expr>),
}

#[zoned(in Slab)]
enum Value {
    Number(i64),
    Closure { function: u32, scope: Ref<Binding> },
    File(Host<File>),
}

#[zoned(in Slab)]
struct Binding {
    value: Ref<Value>,
    outer: Option<Ref<Binding>>,
}

struct Interpreter<'p> {
    functions: &'p [Expr],
    /// Nothing is global, so the root is empty.
    zone: Zone<Option<Ref<Binding>>>,
}

impl Interpreter<'_> {
    fn number(&mut self, number: i64) -> Rooted<Value> {
        self.zone.edit(|z| Rooted::new(z, z.add(NewValue::Number(number))))
    }

    fn as_number(&self, value: &Rooted<Value>) -> i64 {
        let Value::Number(number) = value.get(&self.zone) else { panic!("expected a number") };
        *number
    }

    fn eval(&mut self, expr: &Expr, scope: Option<&Rooted<Binding>>) -> Rooted<Value> {
        match expr {
            Expr::Number(number) => self.number(*number),
            Expr::Variable(depth) => self.zone.edit(|z| {
                let innermost: &Binding = &z[scope.expect("unbound variable").handle(z)];
                let mut bindings = std::iter::successors(Some(innermost), |binding| binding.outer.as_deref());
                Rooted::new(z, z.handle(&bindings.nth(*depth).expect("unbound variable").value))
            }),
            Expr::Add(left, right) => {
                let left = self.eval(left, scope); // survives whatever evaluating `right` collects
                let right = self.eval(right, scope);
                self.number(self.as_number(&left) + self.as_number(&right))
            }
            Expr::SmallOr(first, second) => {
                let first = self.eval(first, scope);
                if self.as_number(&first) < 2 { first } else { self.eval(second, scope) }
            }
            Expr::LetRec(function, body) => {
                let scope = self.zone.edit(|z| {
                    let value = z.add(NewValue::Number(0));
                    let binding = z.add(NewBinding { value, outer: scope.map(|scope| scope.handle(z)) });
                    z[value].set(NewValue::Closure { function: *function, scope: binding });
                    Rooted::new(z, binding)
                });
                self.eval(body, Some(&scope))
            }
            Expr::Call(callee, argument) => {
                let (callee, argument) = (self.eval(callee, scope), self.eval(argument, scope));
                let (function, scope) = self.zone.edit(|z| {
                    let callee: &Value = &z[callee.handle(z)];
                    let Value::Closure { function, scope } = callee else { panic!("expected a function") };
                    let binding = z.add(NewBinding { value: argument.handle(z), outer: Some(scope) });
                    (*function as usize, Rooted::new(z, binding))
                });
                self.eval(&self.functions[function], Some(&scope))
            }
            Expr::Sum(count, term) => {
                let sum = (0..*count).fold(0, |sum, _| {
                    let term = self.eval(term, scope);
                    sum + self.as_number(&term)
                });
                self.number(sum)
            }
            Expr::Open(path) => {
                let file = Hosted::new(File::open(path).expect("cannot open a file")).costing(FILE_COST);
                self.zone.edit(|z| Rooted::new(z, z.add(NewValue::File(file))))
            }
            Expr::Length(file) => {
                let file = self.eval(file, scope);
                let Value::File(file) = file.get(&self.zone) else { panic!("expected a file") };
                let metadata = file.get(&self.zone).metadata().expect("cannot measure a file");
                self.number(metadata.len() as i64)
            }
        }
    }
}

fn main() {
    // fib(n) = n if n < 2, and otherwise (letrec fib in fib(n - 1)) + (letrec fib in fib(n - 2))
    let fib_of =
        |argument: Expr| Expr::LetRec(0, Expr::Call(Expr::Variable(0).into(), argument.into()).into());
    let n_plus = |step: i64| Expr::Add(Expr::Variable(1).into(), Expr::Number(step).into());
    let sum = Expr::Add(fib_of(n_plus(-1)).into(), fib_of(n_plus(-2)).into());
    let functions = [Expr::SmallOr(Expr::Variable(0).into(), sum.into())];

    let mut interpreter = Interpreter { functions: &functions, zone: Zone::new(Empty) };
    let result = interpreter.eval(&fib_of(Expr::Number(27)), None);
    assert_eq!(interpreter.as_number(&result), 196_418);
    println!("fib(27) = {}", interpreter.as_number(&result));

    let program = std::env::current_exe().expect("cannot find this program");
    let length = program.metadata().expect("cannot measure this program").len() as i64;
    let lengths = Expr::Sum(100_000, Expr::Length(Expr::Open(program).into()).into());
    let result = interpreter.eval(&lengths, None);
    assert_eq!(interpreter.as_number(&result), 100_000 * length);
    println!("opened 100,000 files, and left the collector to close them");

    let collections = interpreter.zone.collections();
    println!("{} collections, the longest pause {:.1?}", collections.count, collections.longest_pause);
}
