//! The subcommands for documents, run as a user runs them.

mod daily;
mod parts;
mod query;

use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const USERS: &str = r#"{"users":[{"name":"Ада","born":1815}],"exact":0.12345678901234567890}"#;

struct Folder(TempDir);

impl Folder {
    /// A folder that holds `users.json`, packed as `doc`.
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("users.json", USERS);
        assert_eq!(folder.ok("pack users.json -o doc"), "");
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zonal"));
        command.args(line.split(' ')).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, line: &str, input: &[u8]) -> Output {
        let mut child = self.command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap()
    }

    fn ok(&self, line: &str) -> String {
        let output = self.run(line, b"");
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    }

    fn fails(&self, line: &str, status: i32, cause: &str) {
        let output = self.run(line, b"");
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(status) && message.contains(cause), "{line}: {message}");
        assert!(output.stdout.is_empty());
    }
}

#[test]
fn a_document_is_packed_read_and_edited() {
    let folder = Folder::new();
    assert_eq!(folder.ok("dump doc"), USERS);
    assert_eq!(folder.ok("get doc /users/0/name"), "\"Ада\"");
    assert_eq!(folder.ok("get doc /users/0/name --raw"), "Ада");
    assert_eq!(folder.ok("get doc /users/0 --to writ --indent"), "{\n  name: \"Ада\",\n  born: 1815\n}");
    for edit in [
        "set doc /users/0/born -1.5",
        "set doc /users/- {id:[1]}",
        "set doc /note --string 12",
        "remove doc /exact",
    ] {
        folder.ok(edit);
    }
    assert!(folder.run("set doc /users/1/id/0 -", b"null\n").status.success());
    assert_eq!(folder.ok("dump doc"), r#"{"users":[{"name":"Ада","born":-1.5},{"id":[null]}],"note":"12"}"#);
    assert_eq!(folder.ok("check doc"), "doc: ok");
}

#[test]
fn the_extension_picks_the_syntax() {
    let folder = Folder::new();
    for name in ["a.jsonl", "a.NDJSON", "a.txt"] {
        folder.write(name, "\u{feff}1\r\n\r\n[2]\r\n");
        folder.ok(&format!("pack {name} -o doc{}", if name == "a.txt" { " --from ndjson" } else { "" }));
        assert_eq!(folder.ok("dump doc"), "[1,[2]]");
    }
    folder.write("a.writ", "{ring: &r [*r]} // a cycle");
    folder.ok("pack a.writ -o doc");
    assert_eq!(folder.ok("dump doc --to writ"), "{ring: &1 [*1]}");
    folder.fails("get doc /ring", 1, "at /ring/0: it closes a cycle, which JSON cannot say");
    folder.fails("dump doc", 1, "--to writ");
    folder.fails("pack a.writ --from json -o doc", 1, "a.writ:1:2: ");
}

#[test]
fn standard_input_and_output_carry_text_and_images() {
    let folder = Folder::new();
    let utf16: Vec<u8> = format!("\u{feff}{USERS}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let image = folder.run("pack - -o -", &utf16).stdout;
    assert_eq!(image, folder.read("doc"));
    assert_eq!(folder.run("get - /users/0/born", &image).stdout, b"1815\n");
    assert_eq!(folder.run("check -", &[&image[..], b"more"].concat()).status.code(), Some(1));
    assert_eq!(folder.run("pack - -o doc", b"{bare: 1}").status.code(), Some(1));
}

#[test]
fn a_failure_names_its_cause_and_leaves_the_target_alone() {
    let folder = Folder::new();
    let before = folder.read("doc");
    folder.write("bad.json", "{\n  \"a\": [1 2]\n}");
    folder.write("latin.json", b"\"caf\xe9\"");
    folder.write("deep.json", "[".repeat(1_000_000));
    folder.write("cut", &before[..before.len() - 8]);
    folder.write("damaged", [&before[..before.len() - 1], b"?"].concat());
    let failures = [
        (
            "pack bad.json -o doc",
            1,
            "bad.json:2:11: expected `,` or `]`, found `2`\n      \"a\": [1 2]\n              ^",
        ),
        ("pack latin.json -o doc", 1, "latin.json:1:5: these bytes are not text"),
        ("pack deep.json -o doc", 1, "100000 levels"),
        ("pack none.json -o doc", 1, "none.json: "),
        ("pack doc -o other", 1, "an image already"),
        ("pack users.json -o ./users.json", 1, "its own text"),
        ("pack users.json -o none/doc", 1, "none/doc: "),
        ("get doc /users/0/mail", 1, r#"doc: at /users/0: no key "mail"; the keys are "name", "born""#),
        ("get users.json /users", 1, "zonal pack"),
        ("set users.json /users 1", 1, "not a zonal image"),
        ("set doc /none/key 1", 1, "no key \"none\""),
        ("set doc /name Ada", 1, "--string"),
        ("remove doc /users/1", 1, "0 to 0"),
        ("check cut", 1, "cut short"),
        ("info damaged", 1, "checksum"),
        ("get doc users", 2, "starts with a slash"),
        ("pack users.json", 2, "--output"),
    ];
    for (line, status, cause) in failures {
        folder.fails(line, status, cause);
    }
    assert_eq!((folder.read("doc"), folder.read("users.json")), (before, USERS.into()));
}

#[test]
fn pack_replaces_only_an_image_and_never_with_nothing() {
    let folder = Folder::new();
    let before = folder.read("doc");
    folder.write("notes.json", "[1]");
    folder.fails("pack users.json -o notes.json", 1, "notes.json: it exists and is not an image");
    folder.fails("pack - -o notes.json", 1, "--force");
    for (syntax, nothing) in
        [("jsonl", ""), ("jsonl", "\u{feff} \r\n\n"), ("json", " "), ("writ", "// none\n")]
    {
        let output = folder.run(&format!("pack - --from {syntax} -o doc"), nothing.as_bytes());
        assert_eq!(output.status.code(), Some(1), "{output:?}");
    }
    assert_eq!((folder.read("doc"), folder.read("notes.json")), (before.clone(), b"[1]".into()));

    folder.write("empty", "");
    folder.write("cut", &before[..20]);
    for target in ["empty", "cut", "notes.json --force"] {
        folder.ok(&format!("pack users.json -o {target}"));
        assert_eq!(folder.read(target.trim_end_matches(" --force")), before);
    }
    folder.ok("pack - --from jsonl -o new");
    folder.ok("pack - --from jsonl -o doc --force");
    assert!(folder.run("pack - -o cut", b"[]").status.success());
    assert_eq!(["new", "doc", "cut"].map(|name| folder.ok(&format!("dump {name}"))), ["[]"; 3]);
}

#[test]
fn a_value_may_start_with_a_dash() {
    let folder = Folder::new();
    for (value, stored) in [("-1e-5", -1e-5), ("-2.5E+3", -2500.0), ("-- -3", -3.0)] {
        folder.ok(&format!("set doc /v {value}"));
        assert_eq!(folder.ok("get doc /v").parse(), Ok(stored));
    }
    for value in ["--string -x", "-x --string", "-s -x"] {
        folder.ok(&format!("set doc /v {value}"));
        assert_eq!(folder.ok("get doc /v --raw"), "-x");
    }
    folder.fails("set doc /v --strnig x", 2, "Usage");
}

#[test]
fn a_file_of_another_kind_is_named() {
    let folder = Folder::new();
    let kinds: [(&[u8], &str); 6] = [
        (b"\x1f\x8b\x08", "compressed with gzip"),
        (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
        (b"\xfd7zXZ\0", "compressed with xz"),
        (b"BZh91AY&SY", "compressed with bzip2"),
        (b"PK\x03\x04", "zip archive"),
        (b"redb\x1a\n\xa9\r\n", "zonal store"),
    ];
    for (signature, name) in kinds {
        let bytes = [signature, &[0; 100]].concat();
        folder.write("odd", &bytes);
        for line in ["pack odd -o new", "get odd /a", "dump odd", "check odd", "info odd", "set odd /a 1"] {
            folder.fails(line, 1, name);
        }
        for line in ["pack - -o new", "dump -"] {
            assert!(String::from_utf8(folder.run(line, &bytes).stderr).unwrap().contains(name));
        }
    }
    // A tar archive has this word at this offset.
    folder.write("text.json", format!("\"{}ustar\"", "a".repeat(256)));
    folder.ok("pack text.json -o new");
}

#[test]
fn an_argument_that_is_quoted_in_an_error_stays_text() {
    let folder = Folder::new();
    let lines =
        ["get doc @", "get doc /@", "get @ /a", "get doc /a --@", "dump doc --to @", "@", "set doc /a @"];
    for line in lines.into_iter().chain(["scheme run a --heap @", "pack users.json -o @/a"]) {
        let mut command = folder.command(&line.replace('@', "\u{1b}]0;X\u{7}\u{9b}\u{202e}"));
        // With colours on, as on a terminal, clap strips nothing.
        let message = String::from_utf8(command.env("CLICOLOR_FORCE", "1").output().unwrap().stderr).unwrap();
        let acts = message.contains("\u{1b}]") || message.contains(['\u{7}', '\u{9b}', '\u{202e}']);
        assert!(message.contains("error") && !acts, "{line}: {message:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn short_of_memory_a_command_ends_with_an_error() {
    let folder = Folder::new();
    folder.write("wide.json", format!("[\"{}\"]", "x".repeat(2 << 20)));
    folder.write("deep.json", "[".repeat(20_000) + &"]".repeat(20_000));
    folder.write("copy.json", r#"[{"op":"copy","from":"/0","path":"/-"}]"#);
    folder.write("deep.scm", format!("(display {}0{})", "(- ".repeat(500), ")".repeat(500)));
    let run = |line: &str, megabytes: usize| {
        let script = format!("ulimit -v {}; exec \"$0\" {line} >/dev/null", megabytes << 10);
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_zonal")]).current_dir(&folder.0).output().unwrap()
    };
    // Under the least limits the system cannot load the program.
    let least = (1..).find(|&megabytes| run("--version", megabytes).status.code() == Some(1)).unwrap();
    for line in [
        "pack wide.json -o wide",
        "pack deep.json -o deep",
        "pack wide.json --from jsonl --append -o log",
        "dump wide",
        "dump deep",
        "get wide /0",
        "query wide .[0]",
        "diff wide deep",
        "info deep",
        "set wide /- 1",
        "patch wide copy.json",
        "check deep",
        "scheme run --heap 1M deep.scm",
    ] {
        let succeeds = |megabytes: usize| {
            let output = run(line, megabytes);
            let says_so = String::from_utf8_lossy(&output.stderr).contains("memory");
            assert!(
                output.status.success() || (output.status.code() == Some(1) && says_so),
                "{line}: {output:?}"
            );
            output.status.success()
        };
        let limits = std::iter::successors(Some(least), |limit| Some(limit + limit.div_ceil(6)));
        assert!(!succeeds(least) && limits.take(40).any(succeeds), "{line}");
    }
}

#[test]
fn the_command_waits_for_an_update_by_the_library() {
    let folder = Folder::new();
    let update = zonal_writ::Document::update(folder.0.path().join("doc"), |document| {
        let mut command = folder.command("set doc /by_command 1").spawn()?;
        std::thread::sleep(std::time::Duration::from_millis(200));
        assert_eq!(command.try_wait()?, None);
        assert_eq!(folder.ok("dump doc"), USERS, "a reader does not wait");
        document.set("/by_library", 2).map(|()| command)
    });
    assert!(update.unwrap().wait().unwrap().success());
    assert_eq!([folder.ok("get doc /by_command"), folder.ok("get doc /by_library")], ["1", "2"]);
}

#[test]
fn a_document_does_not_undo_an_edit_by_the_command() {
    let folder = Folder::new();
    let path = folder.0.path().join("doc");
    let mut document = zonal_writ::Document::open(&path).unwrap();
    for round in 0..3 {
        // So much growth makes a save build the document anew.
        document.set("/long", "x".repeat(1000 << round)).unwrap();
        document.save(&path).unwrap();
        document.save(&path).unwrap();
        document.compact().unwrap();
    }
    folder.ok("set doc /long 1");
    let conflict = zonal_writ::ErrorKind::Zone(zonal::ErrorKind::Conflict);
    assert_eq!(document.clone().save(&path).unwrap_err().kind(), conflict);
    assert_eq!(folder.ok("get doc /long"), "1");
}

#[test]
fn a_live_file_is_read_like_an_image_and_edited_in_place() {
    let folder = Folder::new();
    folder.write("long.json", format!(r#"{{"long":"{}","users":[1,2]}}"#, "x".repeat(100_000)));
    folder.ok("pack long.json -o doc");
    folder.ok("pack long.json --live -o live");
    let identity = || same_file::Handle::from_path(folder.0.path().join("live")).unwrap();
    let (file, before) = (identity(), folder.read("live"));
    for name in ["doc", "live"] {
        folder.ok(&format!("set {name} /users/- {{name:\"Ada\"}}"));
        folder.ok(&format!("remove {name} /users/0"));
        folder.fails(&format!("remove {name} /users/7"), 1, &format!("{name}: at /users: "));
        assert_eq!(folder.ok(&format!("get {name} /users")), r#"[2,{"name":"Ada"}]"#);
        assert_eq!(folder.ok(&format!("check {name}")), format!("{name}: ok"));
        let info = folder.ok(&format!("info {name}"));
        assert_eq!(info.contains("a live file"), name == "live");
        let rows = info.lines().filter(|line| line.ends_with('%'));
        let bytes = rows.map(|row| row.split_whitespace().nth_back(1).unwrap().parse::<usize>().unwrap());
        assert_eq!(bytes.sum::<usize>(), folder.read(name).len(), "{info}");
    }
    let after = folder.read("live");
    assert!(identity() == file && before.iter().zip(&after).filter(|(old, new)| old != new).count() < 1000);
    assert_eq!(folder.run("dump -", &after).stdout, folder.run("dump doc", b"").stdout);

    let mut damaged = after;
    damaged[50_000] ^= 1;
    folder.write("damaged", &damaged);
    for line in ["check damaged", "get damaged /users", "info damaged", "set damaged /a 1"] {
        folder.fails(line, 1, "damaged: ");
    }
    assert_eq!(folder.read("damaged"), damaged);
    folder.fails("pack live -o other", 1, "an image already");
    folder.fails("pack - --from jsonl --live -o live", 1, "the input is empty");
    folder.fails("pack long.json --live -o -", 1, "needs a file");
}

#[test]
fn a_file_that_is_converted_while_an_edit_waits_keeps_its_new_form() {
    let folder = Folder::new();
    let mut file = zonal_writ::DocumentFile::open(folder.0.path().join("doc")).unwrap();
    let command = file.transact(|root| {
        let command = folder.command("set doc /by_command 1").spawn()?;
        std::thread::sleep(std::time::Duration::from_millis(200));
        zonal_writ::Edit::set_at(root, "/by_library", 2).map(|()| command)
    });
    assert!(command.unwrap().wait().unwrap().success());
    assert_eq!([folder.ok("get doc /by_command"), folder.ok("get doc /by_library")], ["1", "2"]);
    assert!(folder.ok("info doc").contains("a live file"));
}

#[test]
fn joined_json_lines_files_may_each_have_a_byte_order_mark() {
    let folder = Folder::new();
    folder.write("joined.jsonl", "\u{feff}1\r\n\u{feff}2\r\n");
    folder.ok("pack joined.jsonl -o doc");
    assert_eq!(folder.ok("dump doc"), "[1,2]");
}

#[test]
fn edits_at_the_same_time_are_all_kept() {
    for packing in ["pack users.json -o doc", "pack users.json --live -o doc"] {
        let folder = Folder::new();
        folder.ok(packing);
        let writers: Vec<_> =
            (0..16).map(|key| folder.command(&format!("set doc /k{key} {key}")).spawn().unwrap()).collect();
        for mut writer in writers {
            assert!(writer.wait().unwrap().success());
        }
        for key in 0..16 {
            assert_eq!(folder.ok(&format!("get doc /k{key}")), key.to_string());
        }
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::new();
    for line in ["dump doc", "info doc", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn info_says_where_the_bytes_go() {
    let info = Folder::new().ok("info doc");
    let row = |name: &str| {
        info.lines().find_map(|line| line.strip_prefix(name)).unwrap().split_whitespace().collect::<Vec<_>>()
    };
    assert_eq!((&row("maps")[..2], &row("large numbers")[..2]), (&["2", "48"][..], &["1", "24"][..]));
    assert_eq!(row("key lists")[..2], ["2", "48"]);
}

#[test]
fn help_has_examples_and_completions_know_the_options() {
    let folder = Folder::new();
    for name in ["pack", "get", "dump", "set", "remove", "check", "info", "completions"] {
        assert!(folder.ok(&format!("{name} --help")).contains(&format!("\n  zonal {name} ")));
    }
    assert!(folder.ok("completions zsh").contains("--from"));
}
