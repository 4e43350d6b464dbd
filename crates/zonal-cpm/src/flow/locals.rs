//! How a function uses its locals.

use zonal_scheme::ir::{Expr, Function, LocalId};

#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub reads: usize,
    pub is_assigned: bool,
}

pub(crate) fn usage(function: &Function) -> Vec<Usage> {
    let mut locals = vec![Usage::default(); function.locals];
    for expr in descendants(&function.body) {
        match expr {
            Expr::Local(local) => locals[local.0].reads += 1,
            Expr::SetLocal(local, _) => locals[local.0].is_assigned = true,
            _ => {}
        }
    }
    locals
}

pub(crate) fn mentions(expr: &Expr, wanted: LocalId) -> bool {
    descendants(expr)
        .any(|expr| matches!(expr, Expr::Local(local) | Expr::SetLocal(local, _) if *local == wanted))
}

/// An expression and all those inside it.
pub(crate) fn descendants(expr: &Expr) -> impl Iterator<Item = &Expr> {
    let mut pending = vec![expr];
    std::iter::from_fn(move || {
        let expr = pending.pop()?;
        match expr {
            Expr::Constant(_) | Expr::Local(_) | Expr::Captured(_) | Expr::Global(..) => {}
            Expr::SetLocal(_, value) | Expr::SetGlobal(_, value) | Expr::Fail(_, value, _) => {
                pending.push(value)
            }
            Expr::If(parts) => pending.extend(parts.iter()),
            Expr::Let(bindings, body) | Expr::Loop(_, bindings, body) => {
                pending.extend(bindings.iter().map(|(_, value)| value).chain([&**body]));
            }
            Expr::Call(operator, operands, _) => pending.extend(operands.iter().chain([&**operator])),
            Expr::Sequence(operands) | Expr::Continue(_, operands) | Expr::Closure(_, operands, _) => {
                pending.extend(operands);
            }
            Expr::CallKnown(_, operands, _) | Expr::Primitive(_, operands, _) => pending.extend(operands),
        }
        Some(expr)
    })
}
