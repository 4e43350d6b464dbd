//! The command looks inside every kind of image.

use std::path::{Path, PathBuf};
use std::process::Command;

use zonal::{Empty, Ref, Zone, zoned};
use zonal_writ::{Document, Writ};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/images/v1").join(name)
}

/// The output of the command, or its message if it fails with the status 1.
fn zonal(line: &str) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_zonal"))
        .args(line.split(' '))
        .current_dir(path(""))
        .output()
        .unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap().trim_end().to_string();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{line}: {output:?}");
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn the_command_prints_all_of_each_image() {
    for (image, text) in [("typed", "typed"), ("slab", "typed"), ("nested", "nested"), ("writ", "writ")] {
        let expected =
            Document::from_text(&std::fs::read_to_string(path(&format!("{text}.writ"))).unwrap()).unwrap();
        for file in [format!("{image}.zone"), format!("../v2/{image}.zone")] {
            assert_eq!(zonal(&format!("check {file}")).unwrap(), format!("{file}: ok"));
            assert_eq!(zonal(&format!("dump {file} --to writ")).unwrap(), expected.to_string());
        }
    }
}

#[test]
fn get_follows_a_pointer_through_any_zone() {
    let found = [
        ("typed.zone /by_name/gcc/deps/0/deps/0/state", r#"{"Held":{"by":"the release team","since":2024}}"#),
        ("slab.zone /by_version/1", r#"{"key":["release ",[1,-1]],"value":1}"#),
        ("slab.zone /ordered/-18", "true"),
        ("typed.zone /scalars/10", "0.1"),
        ("typed.zone /symbol/text --raw", "a tail"),
        ("typed.zone /name --export 2", r#""unlisted""#),
        ("nested.zone /notes/0/tags/1", "1.5"),
        ("nested.zone /heap/0/depth", "2"),
        ("nested.zone /libc", r#"{"zone":7,"export":1}"#),
        ("../v2/chunked.zone /32999", "118"),
        ("../v2/mirrored.zone /hosts/192.0.2.1", r#""[2001:db8::1%7]:443""#),
        ("../v2/mirrored.zone /wide/0", r#""1267650600228229401496703205376""#),
        ("../v2/mirrored.zone /start", r#""2001-09-09T01:46:40.5Z""#),
        ("../v2/live.zone /texts/14", r#""package 7""#),
        ("../v2/live.zone /state --export 10", r#"{"Broken":7}"#),
        ("../v2/live-writ.zone /packed/flat/10", "7"),
    ];
    for (arguments, expected) in found {
        assert_eq!(zonal(&format!("get {arguments}")).as_deref(), Ok(expected));
    }
    let refused = [
        (
            "get typed.zone /symbol/txt",
            r#"typed.zone: at /symbol: no key "txt"; the keys are "uses", "text""#,
        ),
        ("get nested.zone /notes/0/tags/2", r#"at /notes/0/tags: no element "2""#),
        ("get slab.zone /by_name/c", "at /by_name/c/deps/0/deps/0: it closes a cycle"),
        ("dump typed.zone --export 0", "it has no export 0; its exports are 1, 2"),
        ("dump writ.zone --export 0", "it has no export 0"),
        ("set typed.zone /texts 1", "only Writ documents"),
    ];
    for (line, cause) in refused {
        let message = zonal(line).unwrap_err();
        assert!(message.contains(cause), "{line}: {message}");
    }
}

#[test]
fn query_sees_any_zone_as_get_does() {
    for image in ["typed", "slab", "nested", "writ", "dense"] {
        let dumped = zonal(&format!("dump {image}.zone --to writ")).unwrap();
        assert_eq!(zonal(&format!("query {image}.zone . --to writ")).unwrap(), dumped);
    }
    for (arguments, expected) in [
        ("typed.zone .by_name.gcc.deps[0].deps[0].state|keys", r#"["Held"]"#),
        ("slab.zone .by_version[1].key|flatten", r#"["release ",1,-1]"#),
        ("slab.zone .ordered|to_entries[]|select(.key==\"-18\").value", "true"),
        ("nested.zone .notes[0].tags[1]+.heap[0].depth", "3.5"),
        ("typed.zone .name --export 2 -r", "unlisted"),
    ] {
        assert_eq!(zonal(&format!("query {arguments}")).as_deref(), Ok(expected));
    }
}

#[test]
fn info_shows_the_types_and_where_the_bytes_go() {
    let info = zonal("info slab.zone").unwrap();
    let lines: Vec<_> =
        info.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for expected in [
        "discipline Slab",
        "zone id 7",
        "exports 2",
        "by_name: HashMap<String, Ref<Package>>,",
        "Symbol 1 8 0.1%",
        "text 6 0.1%",
    ] {
        assert!(lines.iter().any(|line| line == expected), "{expected}:\n{info}");
    }
    assert!(
        zonal("info nested.zone")
            .unwrap()
            .contains("heap: Nested<Vec<Nested<zonal_writ::Writ in Relocatable>> in Slab>,")
    );
}

#[test]
fn info_counts_a_writ_value_toward_its_field() {
    let info = zonal("info nested.zone").unwrap();
    let notes = info.lines().find_map(|line| line.strip_prefix("  notes ")).unwrap();
    assert!(notes.trim().starts_with("120 ") && !info.contains("Record"), "{info}");
}

#[test]
fn a_typed_live_file_shows_its_latest_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("words.zone");
    let run = |command: &str| zonal(&command.replace("FILE", path.to_str().unwrap()));
    let mut words = zonal::ZoneFile::<zonal::Vec<zonal::String>>::open_or_create(&path, ["one"]).unwrap();
    let push = words.transact(|z| z.try_push("a second one, which is long").map_err(zonal::Error::from));
    push.unwrap();
    assert_eq!(run("dump FILE").unwrap(), r#"["one","a second one, which is long"]"#);
    assert!(run("check FILE").is_ok() && run("info FILE").unwrap().contains("a live file"));
    assert!(run("set FILE /0 1").unwrap_err().contains("only Writ documents"));
}

#[test]
fn mirrored_types_print_as_people_write_them() {
    use std::collections::BTreeMap;
    use std::time::{Duration, SystemTime};

    #[derive(zonal::Mirror)]
    struct Job {
        id: std::num::NonZero<usize>,
        folder: PathBuf,
        host: std::sync::Arc<str>,
        tries: Vec<(SystemTime, Result<Duration, String>)>,
        lines: std::ops::Range<u128>,
        peers: BTreeMap<std::net::SocketAddr, Option<u8>>,
        owner: std::marker::PhantomData<Job>,
    }

    let job = Job {
        id: 7.try_into().unwrap(),
        folder: "a/b".into(),
        host: "north".into(),
        tries: vec![(SystemTime::UNIX_EPOCH, Ok(Duration::from_millis(1500)))],
        lines: 1..1 << 64,
        peers: BTreeMap::from([(([192, 0, 2, 1], 80).into(), Some(3))]),
        owner: std::marker::PhantomData,
    };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("job.zone");
    let run = |command: &str| zonal(&command.replace("FILE", file.to_str().unwrap())).unwrap();
    zonal::save(&file, &job).unwrap();
    let json = concat!(
        r#"{"id":7,"folder":"a/b","host":"north","tries":[["1970-01-01T00:00:00Z",{"Ok":{"secs":1,"nanos":500000000}}]],"#,
        r#""lines":{"start":1,"end":"18446744073709551616"},"peers":{"192.0.2.1:80":3},"owner":null}"#,
    );
    assert_eq!([run("dump FILE"), run("query FILE .")], [json; 2]);
    assert_eq!(run("get FILE /peers/192.0.2.1:80"), "3");
    assert!(run("info FILE").contains("struct Job {"));
}

#[test]
fn odd_images_are_printed_as_text_or_refused() {
    #[zoned(name = "Ring\u{1b}[2J")]
    struct Ring(Option<Ref<Ring>>);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("odd.zone");
    let run = |command: &str| zonal(&command.replace("FILE", file.to_str().unwrap()));
    let mut ring = Zone::<Ring>::new(NewRing(Empty));
    ring.edit(|z| {
        let only = z.add(NewRing(Empty));
        z[only]._0_mut().set(Some(only));
        z._0_mut().set(Some(only));
    });
    ring.save(&file).unwrap();
    assert_eq!(run("dump FILE --to writ").unwrap(), "&1 [*1]");
    assert!(run("info FILE").unwrap().contains(r"struct Ring\u{1b}[2J(Option<Ref<Ring\u{1b}[2J>>);"));

    let mut image = Zone::<[Writ; 1]>::new([true]).to_bytes();
    *image.last_mut().unwrap() = 0x3f;
    zonal::image::seal(&mut image);
    std::fs::write(&file, image).unwrap();
    assert!(run("check FILE").unwrap_err().contains("an invalid inline value"));
}
