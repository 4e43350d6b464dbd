//! JSON Lines in and out, patches, diffs and missing parents.

use super::{Folder, USERS};

#[test]
fn several_pointers_give_a_line_each_or_nothing() {
    let folder = Folder::new();
    assert_eq!(
        folder.ok("get doc /users/0/name /users/0/born /exact -r"),
        "Ада\n1815\n0.12345678901234567890"
    );
    folder.fails("get doc /exact /users/1", 1, "no element \"1\"");
}

#[test]
fn json_lines_come_out_as_they_went_in() {
    let (folder, lines) = (Folder::new(), "{\"a\":[1,2]}\n\"two\"\n[3]");
    folder.write("log.jsonl", lines);
    folder.ok("pack log.jsonl -o log");
    assert_eq!(folder.ok("dump log --to jsonl --indent"), lines);
    assert_eq!(folder.ok("get log /0/a /2 --to ndjson"), "1\n2\n3");
    folder.fails("dump doc --to jsonl", 1, "only an array can be JSON Lines");
}

#[test]
fn set_makes_parents_only_if_asked() {
    let folder = Folder::new();
    folder.fails("set doc /a/b/- 1", 1, "no key \"a\"");
    folder.ok("set doc /a/b/- 1 --parents");
    folder.fails("set doc /exact/b 1 -p", 1, "has no parts");
    assert_eq!(folder.ok("get doc /a"), r#"{"b":[1]}"#);
}

#[test]
fn a_patch_is_one_edit_of_an_image_or_a_live_file() {
    let folder = Folder::new();
    folder.ok("pack users.json --live -o live");
    folder.write(
        "bad.json",
        r#"[{"op":"remove","path":"/exact"},{"op":"test","path":"/users/0/born","value":1}]"#,
    );
    folder.write("good.json", r#"[{"op":"move","from":"/users/0","path":"/first"}]"#);
    folder.write("merge.json", r#"{"exact":null,"first":{"born":1}}"#);
    folder.write("bare.json", r#"{"op":"remove","path":"/exact"}"#);
    folder.fails("patch doc bare.json", 1, "in brackets");
    for file in ["doc", "live"] {
        folder.fails(&format!("patch {file} bad.json"), 1, "at /users/0/born: the value is not");
        folder.fails(&format!("patch {file} merge.json"), 1, "add `--merge`");
        folder.fails(&format!("patch {file} good.json --merge"), 1, "leave out `--merge`");
        assert_eq!(folder.ok(&format!("dump {file}")), USERS);
        folder.ok(&format!("patch {file} good.json"));
        folder.ok(&format!("patch {file} merge.json --merge"));
        assert_eq!(folder.ok(&format!("dump {file}")), r#"{"users":[],"first":{"name":"Ада","born":1}}"#);
    }
}

#[test]
fn a_diff_of_images_or_text_can_be_piped_to_patch() {
    let folder = Folder::new();
    assert_eq!(folder.ok("diff doc users.json"), "[]");
    folder.write("new.json", USERS.replace("1815", "1816"));
    let patch = folder.run("diff - new.json", &folder.read("doc")).stdout;
    assert_eq!(patch, b"[{\"op\":\"replace\",\"path\":\"/users/0/born\",\"value\":1816}]\n");
    assert!(folder.run("patch doc -", &patch).status.success());
    assert_eq!(folder.ok("diff new.json doc"), "[]");
    folder.fails("diff - -", 1, "only one");
}

#[test]
fn lines_are_appended_in_one_commit_that_leaves_the_rest_alone() {
    let folder = Folder::new();
    folder.write("many.jsonl", "{\"message\":\"one of the first lines\"}\n".repeat(5000));
    folder.write("one.log", "{\"message\":\"the last line\"}\n");
    folder.write("cut.log", "1\n2\n{\"mess");
    folder.ok("pack many.jsonl --append -o log");
    folder.ok("pack one.log --append -o log");
    let before = folder.read("log");
    folder.ok("pack one.log --append -o log");
    let changed = before.iter().zip(folder.read("log")).filter(|(old, new)| **old != *new).count();
    assert!((1..1000).contains(&changed), "{changed}");

    folder.fails("pack cut.log --append -o log", 1, "cut.log:3:");
    assert_eq!(folder.ok("query log length,.[-1].message -r"), "5002\nthe last line");
    folder.fails("pack one.log --append -o doc", 1, "only an array");
    folder.fails("pack one.log --append -o users.json", 1, "not a zonal image");
    folder.fails("pack users.json --append -o log", 1, "--from jsonl");
    assert_eq!(folder.read("users.json"), USERS.as_bytes());
}

#[test]
fn bad_lines_are_skipped_and_counted_on_request() {
    let folder = Folder::new();
    folder.write("cut.log", "1\noops\n2\n{\"mess");
    folder.fails("pack cut.log --skip-bad-lines -o log", 0, "skipped 2 bad lines, the first at line 2");
    folder.fails("pack cut.log --skip-bad-lines --append -o log", 0, "skipped 2 bad lines");
    folder.write("bad.log", "oops\n");
    folder.fails("pack bad.log --skip-bad-lines -o log", 1, "no good line");
    folder.write("zipped.log", b"\x1f\x8b\x08\0\n1\n");
    folder.fails("pack zipped.log --skip-bad-lines -o log", 1, "gzip");
    assert_eq!(folder.ok("dump log"), "[1,2,1,2]");
}
