//! Any text is read, expanded and run, and gives a result or an error that prints.
//!
//! Setting up a Scheme costs far more than a small program does, so one serves many inputs.

#![no_main]

use std::cell::RefCell;

use zonal_scheme::{Access, Console, Machine, Options, Scheme};

const INPUTS_PER_SCHEME: usize = 500;

thread_local! {
    static STATE: RefCell<(usize, Option<Scheme>)> = const { RefCell::new((0, None)) };
}

fn new_scheme(generation: usize) -> Scheme {
    let (machine, heap) = [(Machine::Host, 1 << 20), (Machine::Small, 32 << 10)][generation % 2];
    let options =
        Options { machine, heap: Some(heap), steps: Some(5_000), access: Access::None, ..Options::default() };
    Scheme::with_console(&options, Console::captured("").0).unwrap()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    STATE.with_borrow_mut(|(count, scheme)| {
        scheme.take_if(|_| *count % INPUTS_PER_SCHEME == 0);
        let scheme = scheme.get_or_insert_with(|| new_scheme(*count / INPUTS_PER_SCHEME));
        *count += 1;
        if let Err(error) = scheme.eval(text) {
            assert!(error.to_string().starts_with("error"));
        }
    });
});
