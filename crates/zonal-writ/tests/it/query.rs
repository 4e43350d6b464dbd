//! jq's language.

use zonal_writ::{Document, ErrorKind, Event, Query, Reader, Start, writ};

use crate::{EVERY_FORM, json, text};

/// Checks the cases of a file in `tests/filters`, and returns how many there were.
fn check_cases(cases: &str) -> usize {
    let (mut doc, mut count) = (Document::default(), 0);
    for line in cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some((filter, results)) = line.split_once("  ==>  ") else {
            doc = json(line.strip_prefix("input: ").unwrap());
            continue;
        };
        // The second run is on values that a filter has made, where the first is on those of an image.
        let found = Query::new(&format!("., (tojson | fromjson) | try [{filter}] catch null"));
        let expected = results.split("  <==  ").next().unwrap();
        let Ok(outputs) = found.map(|query| query.run(&doc).unwrap()) else {
            assert_eq!("unknown", expected, "{filter}");
            count += 1;
            continue;
        };
        let shown =
            |output: &Document| output.to_json().ok().filter(|_| !output.is_null()).unwrap_or("error".into());
        assert_eq!(outputs.iter().map(shown).collect::<Vec<_>>(), [expected; 2], "{filter}");
        count += 1;
    }
    count
}

/// The results, as the Writ text of an array.
fn results(filter: &str, doc: &str) -> String {
    Document::new(Query::new(filter).unwrap().run(&text(doc)).unwrap()).unwrap().to_string()
}

#[test]
fn filters_give_what_jq_gives() {
    assert!(check_cases(include_str!("../filters/as_jq.txt")) >= 400);
}

#[test]
fn the_differences_from_jq_are_the_listed_ones() {
    assert!(check_cases(include_str!("../filters/unlike_jq.txt")) >= 45);
}

#[test]
fn numbers_come_through_as_they_are_held() {
    let numbers = "[-9223372036854775808, 18446744073709551615, 123456789012345678901234567890123456789012345d, 1.0, -0.0, 1e+300, 0.1, 90071992547409.93d, 1.10d, 1e999d, inf, nan]";
    for filter in
        [".", "map(.)", "[.[] | {a: .} | .a]", "reverse | reverse", ". + []", "map(tonumber)", "map(-(-.))"]
    {
        assert_eq!(results(filter, numbers), format!("[{numbers}]"), "{filter}");
    }
    let ids =
        "[9007199254740993, 9007199254740992.0, 100000000000000000000001, 1e23, 0.30000000000000000001, 0.3]";
    let sorted = "[0.3, 0.30000000000000000001d, 9007199254740992.0, 9007199254740993, 1e+23, 100000000000000000000001d]";
    assert_eq!(results("unique", ids), format!("[{sorted}]"));
    assert_eq!(
        results("index(9007199254740993, 100000000000000000000001, 0.30000000000000000001)", ids),
        "[0, 2, 4]"
    );
    assert_eq!(
        results(".[0] + 2, .[2] - 1, .[2] % 10, .[0] / 3", ids),
        "[9007199254740995, 100000000000000000000000d, 1, 3002399751580331]"
    );
    assert_eq!(
        results(".[4] | tostring, tojson | tonumber", ids),
        "[0.30000000000000000001d, 0.30000000000000000001d]"
    );
}

#[test]
fn bytes_are_numbers_to_a_filter_and_stay_bytes() {
    assert_eq!(
        results(".a = 1, (.b | length, .[1], add)", r#"{b: x"01ff"}"#),
        r#"[{b: x"01ff", a: 1}, 2, 255, 256]"#
    );
}

#[test]
fn a_filter_that_does_not_compile_is_shown_with_its_place() {
    for (filter, column, cause) in [
        (".a | lenght", 6, "lenght/0 is not defined"),
        (".a | $b", 6, "$b is not defined"),
        ("map(.a", 7, "closing parenthesis"),
        (".a .b 1", 7, "cannot stand here"),
        ("include \"m\"; .", 10, "modules"),
    ] {
        let error = Query::new(filter).unwrap_err();
        assert_eq!(
            (error.kind(), error.line_and_column()),
            (ErrorKind::Filter, Some((1, column))),
            "{error}"
        );
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert!(Query::new(&format!("{}1{}", "[".repeat(5000), "]".repeat(5000))).is_ok());
    assert!(Query::new(&"-".repeat(1 << 20)).is_err());
}

#[test]
fn endless_recursion_is_an_error_that_no_try_hides_and_deep_values_are_none() {
    let error = Query::new("def f: [f]; try f catch 0").unwrap().run(&writ!(())).unwrap_err();
    assert!(error.to_string().contains("too deeply"), "{error}");
    let deep = "reduce range(20000) as $i (0; [.]) | . == ., . < [.], (tojson | length)";
    assert_eq!(results(deep, "null"), "[true, true, 40001]");
}

#[test]
fn a_message_shows_only_the_start_of_a_value() {
    let error = Query::new("[range(1000)] + 1").unwrap().run(&writ!(())).unwrap_err().to_string();
    assert!(
        error.starts_with("array ([0,1,2,") && error.ends_with("…) and number (1) cannot be added"),
        "{error}"
    );
}

#[test]
fn a_stream_gives_inputs_messages_and_the_halt() {
    let (inputs, mut seen) = ([1, 2, 3, 4, 5].map(|number| writ!(number)), Vec::new());
    let query = Query::new("[., input] | debug | if first == 3 then halt_error(7) end").unwrap();
    let inputs = inputs.iter().map(|input| Ok(input.into()));
    let ended = query.stream(Start::EachInput, inputs, |event| {
        seen.push(match event {
            Event::Output(value) => value.to_string(),
            Event::Message(text) => text.into(),
            Event::Halted(status) => status.to_string(),
            Event::Failed(error) => return Err(error),
        });
        Ok(())
    });
    ended.unwrap();
    assert_eq!(seen, ["[\"DEBUG:\",[1,2]]\n", "[1, 2]", "[\"DEBUG:\",[3,4]]\n", "[3,4]\n", "7"]);
}

#[test]
fn every_stored_form_comes_through() {
    assert_eq!(results(".", EVERY_FORM), format!("[{EVERY_FORM}]"));
    let rebuilt = Query::new("del(.ring, .bytes) | walk(.)").unwrap().run(&text(EVERY_FORM)).unwrap();
    let mut expected = text(EVERY_FORM);
    expected.merge("", &writ!({ ring: (), bytes: () })).unwrap();
    assert_eq!(rebuilt, [expected]);
}

#[test]
fn a_cycle_can_be_followed_but_not_for_ever() {
    let ring = "&1 {n: 1, next: {n: 2, next: *1}}";
    assert_eq!(
        results("[limit(5; recurse(.next).n)], .next.next", ring),
        "[[1, 2, 1, 2, 1], &1 {n: 1, next: {n: 2, next: *1}}]"
    );
    for filter in ["[..] | length", "last(recurse(.next))?", ". == .", "[., .] | sort", "walk(.)", "tostring"]
    {
        let error = Query::new(filter).unwrap().run(&text(ring)).unwrap_err();
        assert!(error.to_string().contains("cycle"), "{filter}: {error}");
    }
    let chain =
        format!("{}0{}", (0..3000).map(|label| format!("&{label} [")).collect::<String>(), "]".repeat(3000));
    assert_eq!(results("until(. == 0; .[0])", &chain), "[0]");
}

#[test]
fn only_what_is_looked_at_is_read_and_no_try_hides_its_damage() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.zone");
    let note = |word: &str| writ!({ word: word, text: word.repeat(40_000) });
    let mut image = Document::new(["first", "middle", "last"].map(note)).unwrap().to_bytes().to_vec();
    let middle = image.len() / 2;
    image[middle] ^= 1;
    std::fs::write(&path, image).unwrap();
    let run = |filter: &str| Query::new(filter).unwrap().run(Reader::open(&path)?.root()?);

    let untouched =
        run("length, map(.word), (.[0, 2].text | length), (sort_by(.word) | del(.[0]) | .[0].word)");
    assert_eq!(
        Document::new(untouched.unwrap()).unwrap(),
        writ!([3, ["first", "middle", "last"], 200_000, 160_000, "last"])
    );
    for filter in
        [".[1].text", "try .[1].text catch 0", "[.[].text?] | length", ".[1] == .[1]", ".[1]", "[.[1]]"]
    {
        assert!(matches!(run(filter).unwrap_err().kind(), ErrorKind::Zone(_)), "{filter}");
    }
}
