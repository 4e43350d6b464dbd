//! JSON Lines as a stream.

use std::io::{self, Read};

use fastrand::Rng;
use zonal_writ::{Document, ErrorKind, JsonLines, Syntax};

use crate::{json, random};

/// Gives at most so many bytes a read, as a pipe may.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..self.1])
    }
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_stream_gives_what_the_whole_text_gives_wherever_its_reads_end() {
    let mut rng = Rng::with_seed(19);
    for _ in 0..40 {
        let mut text = String::new();
        for _ in 0..rng.usize(..5) {
            let value = random::value(&mut rng, 1);
            text += &if rng.bool() { format!("{value}") } else { format!("{value:#}") };
            text += ["\n", "\r\n", "\r", "\n \n\n  ", "\u{feff}", "\n\u{feff}"][rng.usize(..6)];
        }
        text += ["", "7", "[1\n,2\n]", "{\"a\"\n:\n1}\n"][rng.usize(..4)];
        let whole = Document::parse(text.as_bytes(), Syntax::JsonLines).unwrap();
        for (bytes, step) in [(text.as_bytes(), 13), (text.as_bytes(), 5000), (&utf16(&text), 101)] {
            assert_eq!(JsonLines::new(Trickle(bytes, step)).read_all().unwrap(), whole, "{text}");
        }
    }
}

#[test]
fn a_fault_is_placed_by_the_lines_of_all_batches() {
    for end in ["\n", "\r\n", "\r"] {
        let text = format!("{}[1 2]{end}3{end}", format!("[1]{end}").repeat(9));
        for step in [1, 2, 7, 1000] {
            let error = JsonLines::new(Trickle(text.as_bytes(), step)).read_all().unwrap_err();
            assert_eq!(error.line_and_column(), Some((10, 4)), "{end:?} {step}");
        }
    }
    let half_a_pair = [utf16("1\n\""), vec![0, 0xd8, b'"', 0]].concat();
    for bytes in [&half_a_pair[..], b"1\n\"\xe9\"\n", b"1\n2\0\n"] {
        let error = JsonLines::new(Trickle(bytes, 1)).read_all().unwrap_err();
        assert_eq!((error.kind(), error.line_and_column()), (ErrorKind::NotText, Some((2, 2))));
    }
}

#[test]
fn the_values_before_a_bad_line_are_given_wherever_the_reads_end() {
    for bad in [&b"oops\n"[..], b"]\n", b"{\"a\":1\n", b"[\n1,\n2\n3]\n", b"\"\xe9\"\n", b"[1 2]\n\xff\n"] {
        let text = [b"1\n[\n2\n]\n\n", bad, b"{}\n"].concat();
        for step in [1, 4, 1000] {
            let (mut lines, mut given) = (JsonLines::new(Trickle(&text, step)), json("[]"));
            while let Ok(batch) = lines.read_batch() {
                given.extend("", batch.expect("the fault comes first").as_array().unwrap()).unwrap();
            }
            assert_eq!(given, json("[1,[2]]"), "{} {step}", bad.escape_ascii());
        }
    }
}

#[test]
fn bad_lines_are_skipped_and_counted_and_take_no_good_one_along() {
    let text = b"{\"a\":1}\r\n\n{\"a\":\n{\"a\":2}\n\"\xe9\"\n[\n3]\n4 5\n[6]\n{\"a\":\"cu";
    for step in [1, 3, 9, 1000] {
        let mut lines = JsonLines::new(Trickle(text, step)).skipping_bad_lines();
        assert_eq!(lines.read_all().unwrap(), json(r#"[{"a":1},{"a":2},[6]]"#));
        let (count, first) = lines.skipped().unwrap();
        assert_eq!((count, first.line_and_column().unwrap().0), (6, 3));
    }
}

#[test]
fn a_whole_line_is_given_before_the_next_arrives() {
    struct Silent;
    impl Read for Silent {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::TimedOut.into())
        }
    }
    let mut lines = JsonLines::new(b"[1]\n[2]\r\n".chain(Silent));
    assert_eq!(lines.read_batch().unwrap().unwrap(), json("[[1],[2]]"));
    assert!(lines.read_batch().is_err());
}
