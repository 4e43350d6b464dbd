//! Any text is read, expanded and run, and gives a result or an error that prints.

#![no_main]

use zonal_scheme::{Access, Console, Machine, Options, Source, run};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (machine, heap) =
        if bytes.len() % 2 == 0 { (Machine::Host, 1 << 20) } else { (Machine::Small, 16 << 10) };
    let options =
        Options { machine, heap: Some(heap), steps: Some(5_000), access: Access::None, ..Options::default() };
    let source = Source::new("fuzz.scm", &String::from_utf8_lossy(bytes));
    if let Err(error) = run(&source, &options, Console::captured("").0).status {
        assert!(error.to_string().starts_with("error"));
    }
});
