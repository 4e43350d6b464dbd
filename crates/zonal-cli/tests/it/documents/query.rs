//! `zonal query`. Writ's own tests cover the language.

use std::io::{BufRead, BufReader, Write};

use super::Folder;

#[test]
fn images_and_text_give_the_same_results() {
    let folder = Folder::new();
    folder.ok("pack users.json --live -o live");
    let (filter, results) = ("(.users[]|{name}),.exact", "{\"name\":\"Ада\"}\n0.12345678901234567890");
    for file in ["doc", "live", "users.json"] {
        assert_eq!(folder.ok(&format!("query {file} {filter}")), results);
        let piped = folder.run(&format!("query - {filter}"), &folder.read(file));
        assert!(file == "live" || piped.stdout.trim_ascii() == results.as_bytes(), "{piped:?}");
    }
}

#[test]
fn the_options_are_those_of_jq() {
    let folder = Folder::new();
    folder.write("log.jsonl", "{\"n\":1}\n{\n\"n\":2\n}\n");
    folder.write("filter.jq", "\u{feff}# The year\r\n.users[0]\r\n| .born\r\n");
    folder.write("returns.jq", ".users # how many\r| length\r");
    for (line, output) in [
        ("doc .users[0].name -r", "Ада"),
        ("doc .users[0][] -j", "Ада1815"),
        ("doc .users -c -S", r#"[{"born":1815,"name":"Ада"}]"#),
        ("doc .users[0]|[.born] --indent", "[\n  1815\n]"),
        ("doc [$a,$b,$c] --arg a -1 --argjson b -1 --argjson c {}", r#"["-1",-1,{}]"#),
        ("doc $log[1].n,$doc[0].users[0].born --slurpfile log log.jsonl --slurpfile doc doc", "2\n1815"),
        ("doc -f filter.jq", "1815"),
        ("doc -M -f returns.jq", "1"),
        ("doc -n .,(input|length)", "null\n2"),
        ("doc nan --to writ", "nan"),
        ("log.jsonl .n", "1\n2"),
        ("log.jsonl -s map(.n)", "[1,2]"),
        ("log.jsonl -n [inputs.n]", "[1,2]"),
    ] {
        assert_eq!(folder.ok(&format!("query {line}")), output, "{line}");
    }
}

#[test]
fn the_exit_statuses_are_those_of_jq() {
    let folder = Folder::new();
    for (filter, status) in
        [("1 -e", 0), ("1,null -e", 1), ("false -e", 1), ("null", 0), ("empty -e", 4), ("halt -e", 0)]
    {
        assert_eq!(folder.run(&format!("query doc {filter}"), b"").status.code(), Some(status), "{filter}");
    }
    folder.write("bad.json", "{\"a\":}");
    folder.fails("query bad.json .", 2, "bad.json:1:6");
    folder.fails("query missing .", 2, "missing");
    folder.fails("query .users doc", 2, "the file comes first");
    folder.fails("query doc $a --argjson a {", 2, "--argjson a");
    folder.fails("query doc .users|lenght", 3, "FILTER:1:8: lenght/0 is not defined");
    folder.fails("query doc .users.name", 5, "Cannot index array with string \"name\"");
    folder.fails("query doc nan", 5, "--to writ");
    folder.fails("query doc \"\\u001b[2J\"|halt_error(9)", 9, "\\u001b[2J");
    let output = folder.run("query - 4/.", b"1\n0\n2\n");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(5), &b"4\n2\n"[..]));
}

#[test]
fn a_bad_line_ends_the_run_after_those_before_it_unless_it_is_skipped() {
    let folder = Folder::new();
    for (option, status, results, message) in
        [("", 2, "1\n2\n", "input:3:"), (" --skip-bad-lines", 0, "1\n2\n3\n", "skipped 2 bad lines")]
    {
        let output = folder.run(&format!("query - .{option}"), b"1\n2\noops\n3\n[4,");
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(status), results.as_bytes()));
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
    }
}

#[test]
fn a_line_from_a_pipe_is_answered_before_the_next_comes() {
    let folder = Folder::new();
    let mut child = folder.command("query - .n").spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for number in 0..2 {
        child.stdin.as_mut().unwrap().write_all(format!("{{\"n\":{number}}}\n").as_bytes()).unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), number.to_string());
    }
    assert!(child.wait().unwrap().success());
}
