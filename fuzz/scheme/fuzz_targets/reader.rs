//! Whatever the compiler's reader accepts as a datum, `write` prints so that `read` and that reader both agree.

#![no_main]

use std::cell::RefCell;

use zonal_scheme::{Access, Console, Options, Scheme, Source, Value};

const HELPERS: &str = "
(define (written x) (let ((out (open-output-string))) (write x out) (get-output-string out)))
(define (reread text) (written (read (open-input-string text))))";

thread_local! {
    static SCHEME: RefCell<Scheme> = RefCell::new({
        let options = Options { steps: Some(1_000_000), access: Access::None, ..Options::default() };
        let mut scheme = Scheme::with_console(&options, Console::captured("").0).unwrap();
        scheme.eval(HELPERS).unwrap();
        scheme
    });
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    SCHEME.with_borrow_mut(|scheme| {
        // `read` must fail cleanly or succeed on anything.
        let _ = scheme.call("reread", &[text.into()]);
        if Source::new("fuzz.scm", text).check().is_err() {
            return;
        }
        if let Ok(Value::String(written)) = scheme.eval(&format!("(written '({text}\n))")) {
            let expected = Value::String(written.clone());
            assert_eq!(scheme.call("reread", std::slice::from_ref(&expected)), Ok(expected.clone()));
            assert_eq!(scheme.eval(&format!("(written '{written})")), Ok(expected));
        }
    });
});
