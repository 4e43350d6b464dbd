//! What the front end makes of programs.

use zonal_scheme::ir::{Constant, Program};
use zonal_scheme::{Error, Machine, Source, compile};

fn compiled(text: &str, machine: Machine) -> Result<Program, Error> {
    compile(&Source::new("test.scm", text), machine)
}

#[test]
fn the_whole_library_links_on_every_machine() {
    let names = crate::standard_names();
    for machine in [Machine::Host, Machine::Small, Machine::Cpm] {
        // Keywords, and what the machine lacks, are refused by name. Nothing else may fail.
        let mut values = names.clone();
        let program = loop {
            let text = format!("(list {})", Vec::from_iter(values.iter().copied()).join(" "));
            match compiled(&text, machine) {
                Ok(program) => break program,
                Err(error) => {
                    let is_own = values.remove(error.message().split('`').nth(1).unwrap_or_default());
                    assert!(is_own && error.location().unwrap().file == "test.scm", "{machine:?}: {error}");
                }
            }
        };
        assert!(values.len() > 250);
        let undefined: Vec<_> =
            program.globals.iter().filter(|global| global.initial == Constant::Undefined).collect();
        assert!(undefined.is_empty(), "{machine:?}: {undefined:?}");
    }
}

#[test]
fn a_program_links_only_what_it_uses() {
    let program = compiled("(define (unused) (read)) (display \"Hello\") (newline)", Machine::Cpm).unwrap();
    let names: Vec<_> = program.functions.iter().map(|function| &*function.name).collect();
    assert_eq!(names, ["the top level", "%put-text", "%put-char"]);
    assert!(program.globals.is_empty() && program.fault_handler.is_none());
}

#[test]
fn a_closure_holds_only_the_bindings_that_it_needs() {
    let text = "(define (f a b c) (define (helper) b) (let loop ((i a)) (if (> i c) (lambda () (+ i (helper))) (loop 9))))
                (f 1 2 3)";
    let program = compiled(text, Machine::Host).unwrap();
    let shapes: Vec<_> =
        program.functions.iter().map(|each| (&*each.name, each.required, each.captures)).collect();
    assert_eq!(shapes, [("the top level", 0, 0), ("f", 3, 0), ("helper", 1, 0), ("lambda", 0, 2)]);
}
