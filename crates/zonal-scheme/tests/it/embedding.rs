//! The API for Rust programs.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use zonal_scheme::ir::Fault;
use zonal_scheme::{Access, Console, ErrorKind, Machine, Options, Scheme, Source, Value};

fn scheme(options: Options) -> Scheme {
    Scheme::with_console(&options, Console::captured("").0).unwrap()
}

fn stressed() -> [Scheme; 2] {
    [Machine::Host, Machine::Small]
        .map(|machine| scheme(Options { machine, collect_always: true, ..Options::default() }))
}

#[test]
fn data_goes_in_and_comes_back() {
    let value = Value::List(vec![
        (-5).into(),
        true.into(),
        'x'.into(),
        "héllo\n".into(),
        Value::Symbol("two words".into()),
        Value::Dotted(vec![Value::List(Vec::new())], Box::new("tail".into())),
        Value::Vector(vec![Value::Bytevector(vec![0, 255]), "s".into()]),
    ]);
    for mut scheme in stressed() {
        scheme.define("value", value.clone()).unwrap();
        assert_eq!(scheme.eval("value").unwrap(), value);
        assert_eq!(scheme.eval(&format!("(equal? value '{value})")).unwrap(), true.into());
        assert_eq!(scheme.call("length", std::slice::from_ref(&value)).unwrap(), 7.into());
        assert_eq!(scheme.eval("(values 1 2)").unwrap(), Value::Values(vec![1.into(), 2.into()]));
    }
    let mut small = scheme(Options { machine: Machine::Small, ..Options::default() });
    assert_eq!(small.define("x", 70_000).unwrap_err().message(), "integer overflow: 70000");
}

#[test]
fn an_object_lives_while_rust_holds_it_and_only_goes_home() {
    let [mut host, mut small] = stressed();
    let counter = host.eval("(let ((n 0)) (lambda (step) (set! n (+ n step)) n))").unwrap();
    let cycle = host.eval("(let ((x (list 1 2))) (set-cdr! (cdr x) x) x)").unwrap();
    host.eval("(make-list 50 0)").unwrap();
    assert_eq!(host.apply(&counter, &[2.into()]).unwrap(), 2.into());
    assert_eq!(host.apply(&counter, &[3.into()]).unwrap(), 5.into());
    assert_eq!((cycle.to_string(), host.call("caddr", &[cycle]).unwrap()), ("#<pair>".to_owned(), 1.into()));
    assert_eq!(small.apply(&counter, &[]).unwrap_err().message(), "#<procedure> belongs to another Scheme");
}

#[test]
fn scheme_calls_rust_and_catches_its_errors() {
    for mut scheme in stressed() {
        let log = Rc::new(RefCell::new(Vec::new()));
        let seen = log.clone();
        let note = move |arguments: &[Value]| {
            seen.borrow_mut().extend_from_slice(arguments);
            if arguments.is_empty() {
                Err("nothing to note".to_owned())
            } else {
                Ok(arguments.to_vec().into())
            }
        };
        scheme.register("note", note).unwrap();
        assert_eq!(scheme.eval("(map note '(1 \"a\"))").unwrap().to_string(), "((1) (\"a\"))");
        assert_eq!(*log.borrow(), [1.into(), "a".into()]);
        assert_eq!(
            scheme.eval("(guard (e (#t (error-object-message e))) (note))").unwrap(),
            "note: nothing to note".into()
        );
        assert_eq!(scheme.eval("(note)").unwrap_err().kind(), ErrorKind::Fault(Fault::Foreign));
    }
}

#[test]
fn a_session_goes_on_after_any_error() {
    for (machine, heap) in [(Machine::Host, 1 << 20), (Machine::Small, 30_000)] {
        let mut scheme =
            scheme(Options { machine, heap: Some(heap), steps: Some(2_000_000), ..Options::default() });
        scheme.eval("(define p (make-parameter 1)) (define (f) (g)) (define (g) (p))").unwrap();
        let too_large = format!("(define (unloaded) (vector-map list '({})))", "1 ".repeat(100_000));
        for text in [
            "(parameterize ((p 2)) (car 0))",
            "(with-exception-handler list (lambda () (let loop () (loop))))",
            "(let loop ((all '())) (loop (cons 1 all)))",
            "(let loop () (+ 1 (loop)))",
            "(define (g) 1+2i)",
            "(define car (if))",
            "(",
            "(exit 4)",
            &too_large,
        ] {
            scheme.eval(text).unwrap_err();
            assert_eq!(
                scheme.eval("(list (f) (vector-map list #(2)))").unwrap().to_string(),
                "(1 #((2)))",
                "after {text:.50}"
            );
            assert_eq!(scheme.eval("(define (h) (car '(3))) (h)").unwrap(), 3.into(), "after {text:.50}");
            assert_eq!(scheme.eval("(raise 0)").unwrap_err().kind(), ErrorKind::Raised);
        }
        scheme.eval("(define (g) 'redefined)").unwrap();
        assert_eq!(scheme.call("f", &[]).unwrap(), Value::Symbol("redefined".into()));
        assert_eq!(scheme.call("absent", &[]).unwrap_err().message(), "undefined variable: absent");
    }
}

#[test]
fn a_session_frees_the_literals_of_forms_that_are_done() {
    let mut scheme = scheme(Options { machine: Machine::Small, ..Options::default() });
    let text = format!("(string-length \"{}\")", "x".repeat(1_000));
    for _ in 0..200 {
        assert_eq!(scheme.eval(&text).unwrap(), 1_000.into());
    }
}

#[test]
fn a_continuation_can_bring_an_earlier_form_back() {
    for mut scheme in stressed() {
        scheme.eval("(define k #f) (list (call/cc (lambda (c) (set! k c) 1)) '(a \"literal\"))").unwrap();
        assert_eq!(
            scheme.eval("(make-list 9 \"garbage\") (k 2)").unwrap().to_string(),
            "(2 (a \"literal\"))"
        );
    }
}

#[test]
fn a_flag_interrupts() {
    let flag = Arc::new(AtomicBool::new(false));
    let mut scheme = scheme(Options { interrupt: Some(flag.clone()), ..Options::default() });
    scheme.register("press", move |_| Ok(flag.swap(true, Ordering::Relaxed).into())).unwrap();
    assert_eq!(scheme.eval("(press) (let loop () (loop))").unwrap_err().kind(), ErrorKind::Interrupted);
    assert_eq!(scheme.eval("1").unwrap(), 1.into());
}

#[test]
fn access_can_be_denied() {
    let mut scheme = scheme(Options { access: Access::None, ..Options::default() });
    for text in ["(open-input-file \"Cargo.toml\")", "(include \"Cargo.toml\")", "(delete-file \"absent\")"] {
        assert!(scheme.eval(text).unwrap_err().message().contains("may not"), "{text}");
    }
    assert_eq!(
        scheme.eval("(list (file-exists? \"Cargo.toml\") (get-environment-variables))").unwrap().to_string(),
        "(#f ())"
    );
}

#[test]
fn interacting_writes_each_value() {
    let (console, output) = Console::captured("");
    let mut scheme = Scheme::with_console(&Options::default(), console).unwrap();
    for text in ["(define x \"s\")", "x", "(values 1 2)", "(values)"] {
        scheme.interact(&Source::new("input", text)).unwrap();
    }
    assert_eq!(output.text(), "\"s\"\n1\n2\n");
}

/// The machine trusts the library, so the library must check all that it is given.
#[test]
fn no_arguments_make_a_standard_procedure_panic() {
    let odd = "(vector -1 0 2 (cond-expand (host 1.5) (else 32767)) #\\a (string #\\s #\\t) 'x (list 1) (vector 1) (bytevector 200)
                       list (open-input-string \"(a\") (open-output-string))";
    for (machine, heap) in [(Machine::Host, 1 << 20), (Machine::Small, 30_000)] {
        let options = Options {
            machine,
            heap: Some(heap),
            steps: Some(2_000),
            access: Access::None,
            ..Options::default()
        };
        let mut scheme = scheme(options);
        let Value::Vector(odd) = scheme.eval(odd).unwrap() else { panic!("it is a vector") };
        let (mut accepted, mut refused) = (0, 0);
        for name in crate::standard_names() {
            let Ok(procedure) = scheme.eval(name) else { continue };
            let mut calls = vec![Vec::new()];
            while let Some(arguments) = calls.pop() {
                let error = scheme.apply(&procedure, &arguments).err().map(|error| error.kind());
                *if error.is_none() { &mut accepted } else { &mut refused } += 1;
                let wants_more = error == Some(ErrorKind::Fault(Fault::ArgumentCount)) && arguments.len() < 2;
                if wants_more
                    || arguments.is_empty()
                    || (error.is_none() && arguments.len() < 3)
                    || name.ends_with('!') && arguments.len() < 3
                {
                    calls
                        .extend(odd.iter().map(|more| [&arguments[..], std::slice::from_ref(more)].concat()));
                }
            }
        }
        assert!(accepted > 5_000 && refused > 50_000, "{accepted} {refused}");
        assert_eq!(scheme.eval("(map + '(1) '(2))").unwrap().to_string(), "(3)");
    }
}

#[test]
fn typed_lines_wait_until_their_forms_are_whole() {
    for text in [
        "(a #\\) \")\" ; )\n|)|)",
        "(\"one\n)two\"\n)",
        "#| (\n|# a",
        "'\na",
        "(a #;\n(b\n) .\n#(c #u8(1\n)))",
        "#0=(a\n#0#)",
        "(a\n#bad",
        "(a\n))",
    ] {
        let mut typed = zonal_scheme::Typed::default();
        let sources: Vec<_> = text.lines().map(|line| typed.add_line(line, "input")).collect();
        let (last, earlier) = sources.split_last().unwrap();
        assert!(earlier.iter().all(Option::is_none), "{text}");
        assert_eq!(last.as_ref().expect(text).text().trim_end(), text);
    }
}
