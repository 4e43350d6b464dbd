//! Std's options of numbers, lists of unlike places, splitting the root, and changing a heap value.

use zonal::{Empty, ErrorKind, Heap, Ref, Zone, ZoneFile, places, zoned};

#[zoned(name = "Sizes")]
#[derive(Debug, PartialEq)]
struct Std(Option<u8>, Option<i16>, Option<f32>, Option<u64>, zonal::Vec<Option<u32>>);

#[zoned(name = "Sizes")]
#[derive(Debug)]
struct Ours(
    zonal::Option<u8>,
    zonal::Option<i16>,
    zonal::Option<f32>,
    zonal::Option<u64>,
    zonal::Vec<zonal::Option<u32>>,
);

#[test]
fn both_options_of_a_number_have_the_same_image() {
    let mut std = Zone::<Std>::new(NewStd(Some(0), Empty, Some(0.5), Some(u64::MAX), [Some(9), Some(8)]));
    std.edit(|z| {
        z._1_mut().set(Some(-1));
        assert_eq!((z._3_mut().take(), z._4_mut()[0].take()), (Some(u64::MAX), Some(9)));
    });
    let ours = Zone::<Ours>::new(NewOurs(Some(0), Some(-1), Some(0.5), Empty, [None, Some(8)]));
    assert_eq!(std.to_bytes(), ours.to_bytes());
    let opened = Zone::<Std>::from_bytes(&ours.to_bytes()).unwrap();
    assert!(matches!(&*opened, Std(Some(0), Some(-1), Some(0.5), None, list) if list[..] == [None, Some(8)]));
}

#[test]
fn every_byte_of_the_tag_of_a_std_option_is_checked() {
    let image = Zone::<Option<u64>>::new(Some(7)).to_bytes();
    for byte in 0..8 {
        let mut forged = image.to_vec();
        let tag = forged.len() - 16;
        forged[tag + byte] = 2;
        zonal::image::seal(&mut forged);
        let error = Zone::<Option<u64>>::from_bytes(&forged).unwrap_err();
        assert!(error.kind() != ErrorKind::Checksum && error.to_string().contains("tag"), "{error}");
    }
}

#[test]
fn a_live_file_written_with_one_option_opens_with_the_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sizes.zone");
    let mut file =
        ZoneFile::<zonal::Vec<zonal::Option<u64>>>::open_or_create(&path, [Some(1), None]).unwrap();
    let changed = file.transact(|z| {
        z[0].set(Empty);
        z[1].set(Some(u64::MAX));
        z.push(Some(3));
        Ok::<_, zonal::Error>(())
    });
    changed.unwrap();
    assert_eq!(
        ZoneFile::<zonal::Vec<Option<u64>>>::open(&path).unwrap()[..],
        [None, Some(u64::MAX), Some(3)]
    );
}

#[zoned]
#[derive(Debug)]
enum Step {
    Wait,
    Say(zonal::String),
}

#[test]
fn unlike_places_keep_their_order() {
    let steps =
        Zone::<[Step; 3]>::new(places![NewStep::Say("a"), NewStep::Wait, NewStep::Say(String::from("b"))]);
    assert_eq!(format!("{steps:?}"), r#"[Say("a"), Wait, Say("b")]"#);
    #[rustfmt::skip]
    let fifty = places![
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
        25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, &49,
    ];
    assert!(Zone::<zonal::Vec<i32>>::new(fifty).iter().copied().eq(0..50));
}

#[zoned]
#[derive(Default)]
struct Crawl {
    pages: zonal::Vec<Ref<zonal::String>>,
    log: zonal::Vec<zonal::String>,
}

#[test]
fn a_split_root_is_read_while_it_grows_and_rolls_back() {
    let mut crawl = Zone::<Crawl>::new(Empty);
    crawl.edit(|z| {
        for number in 0..100 {
            let page = z.add(format!("the page of number {number}"));
            z.pages_mut().push(page);
        }
    });
    let undone = crawl.transact(|z| {
        let (pages, log) = z.split(|z| &z.pages, |z| z.log_mut());
        log.extend(pages.iter().map(|page| &**page));
        Err::<(), _>(log[99].to_string())
    });
    assert_eq!((undone.unwrap_err().as_str(), crawl.log.len()), ("the page of number 99", 0));
}

#[test]
#[should_panic = "do not overlap"]
fn a_field_cannot_be_split_from_itself() {
    Zone::<Crawl>::new(Empty).edit(|z| z.split(|z| &z.log, |z| z.log_mut()).0.len());
}

#[test]
#[should_panic = "behind a pointer"]
fn an_element_cannot_be_split_from_its_vector() {
    let mut crawl = Zone::<Crawl>::new(NewCrawl { pages: Empty, log: ["first"] });
    crawl.edit(|z| z.split(|z| &z.log[0], |z| z.log_mut()).0.len());
}

#[zoned(in Heap)]
#[derive(Default)]
struct Draft {
    title: zonal::String<Heap>,
    lines: zonal::Vec<zonal::String<Heap>, Heap>,
}

#[test]
fn a_heap_value_starts_from_its_default_and_grows() {
    let mut draft = Draft::default();
    draft.title.push_str("a title of some length");
    draft.lines.push(&draft.title);
    assert_eq!(draft.lines, ["a title of some length"]);
}
