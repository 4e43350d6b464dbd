//! A recursive interpreter whose values and environments are collected at any depth of the recursion.
//!
//! Each step is one short edit. Between edits the interpreter holds `Rooted` handles, so any edit may start with
//! a collection. Every `letrec` makes a cycle, which reference counts would leak.

use zonal::{Empty, zoned};
use zonal_slab::{Collected, Ref, Rooted, Slab, Zone};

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
}

#[zoned(in Slab)]
enum Value {
    Number(i64),
    Closure { function: u32, scope: Ref<Binding> },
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
        let Value::Number(number) = value.get(&self.zone) else { panic!("a function is not a number") };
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
                    let Value::Closure { function, scope } = callee else {
                        panic!("a number is not a function")
                    };
                    let binding = z.add(NewBinding { value: argument.handle(z), outer: Some(scope) });
                    (*function as usize, Rooted::new(z, binding))
                });
                self.eval(&self.functions[function], Some(&scope))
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
    let collections = interpreter.zone.collections();
    println!("fib(27) = {}", interpreter.as_number(&result));
    println!("{} collections, the longest {:.1?}", collections.count, collections.longest_pause);
}
