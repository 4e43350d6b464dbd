//! Images in scattered order, which only the crate itself can write.

use std::io::Cursor;
use std::string::ToString;
use std::vec;

use super::{BlockOrder, Checksum, Header, Parts, seal};
use crate::format::Blocks;
use crate::format::codec::SCATTERED_BIT;
use crate::raw::validate;
use crate::reflect::Reflection;
use crate::{Box, Empty, ErrorKind, Image, Nested, Ref, Relocatable, Root, String, Vec, Zone, ZoneId, zoned};

#[zoned]
struct Node {
    flag: bool,
    name: String,
    edges: Vec<Ref<Node>>,
    weights: Vec<u16>,
}

#[zoned]
struct WiderNode {
    flag: bool,
    name: String,
    edges: Vec<Ref<WiderNode>>,
    weights: Vec<u64>,
}

type Graph = Vec<Ref<Node>>;

/// Nodes with text and lists of all sizes, and an export that the root does not reach.
fn graph(count: usize, longest: usize) -> Zone<Graph> {
    let (mut zone, mut rng) = (Zone::<Graph>::new(Empty), fastrand::Rng::with_seed(5));
    zone.set_id(ZoneId::new(9).unwrap());
    zone.edit(|z| {
        let mut nodes = vec![];
        for n in 0..=count {
            let len = if n % 50 == 1 { longest } else { rng.usize(..20) };
            let (name, weights) = ("é".repeat(len), (0..len).map(|n| n as u16));
            nodes.push(z.add(NewNode { flag: n % 2 == 0, name: name.as_str(), edges: Empty, weights }));
        }
        z.export(nodes[count]).unwrap();
        for &node in &nodes[..count] {
            z.push(node);
            z[node].edges_mut().extend((0..rng.usize(..4)).map(|_| nodes[rng.usize(..count)]));
        }
    });
    zone
}

fn streamed<T: Root<Discipline = Relocatable>>(zone: &Zone<T>, order: BlockOrder) -> Image {
    let mut file = Cursor::new(vec![]);
    zone.stream_image(&mut file, order).unwrap();
    Image::copy_of(file.get_ref()).unwrap()
}

/// A scattered image of `T` with this body.
fn forged<T: Root<Discipline = Relocatable>>(like: Zone<T>, shared: u64, body: &[u64]) -> Image {
    let image = like.to_bytes();
    let header = Header::read(&image).unwrap();
    let mut bytes = image[..header.body().start].to_vec();
    bytes.extend(body.iter().flat_map(|word| word.to_le_bytes()));
    Header { order: BlockOrder::Scattered, shared, len: bytes.len() as u64, ..header }.write(&mut bytes);
    seal(&mut bytes);
    Image::copy_of(&bytes).unwrap()
}

/// What both checks say, which must be the same.
fn verdict<T: Root<Discipline = Relocatable>>(image: &[u8]) -> Result<Zone<T>, std::string::String> {
    let typed = Zone::<T>::from_bytes(image).map_err(|error| error.to_string());
    assert_eq!(typed.as_ref().err(), Reflection::new(image).err().map(|error| error.to_string()).as_ref());
    typed
}

#[track_caller]
fn assert_refused<T: Root<Discipline = Relocatable>>(image: &[u8], cause: &str) {
    let error = verdict::<T>(image).err().expect("it is refused");
    assert!(error.contains(cause), "{error}");
}

#[test]
fn streaming_gives_the_bytes_of_packing_across_many_chunks() {
    for zone in [graph(3, 10), graph(20_000, 2000), graph(3, 600_000)] {
        let image = zone.to_bytes();
        assert_eq!(streamed(&zone, BlockOrder::Canonical), image);
        let scattered = streamed(&zone, BlockOrder::Scattered);
        assert_eq!(verdict::<Graph>(&scattered).unwrap().to_bytes(), image);
    }
}

#[test]
fn a_scattered_image_has_room_and_migrates_as_its_canonical_one_does() {
    let zone = graph(60, 800);
    let (canonical, scattered) = (zone.to_bytes(), streamed(&zone, BlockOrder::Scattered));
    assert!(scattered.len() >= canonical.len() + 2 * 2 * 1600 / 8);
    let migrated = |image: &[u8]| Zone::<Vec<Ref<WiderNode>>>::migrate_bytes(image).unwrap().to_bytes();
    assert_eq!(migrated(&scattered), migrated(&canonical));
    assert_eq!(Reflection::new(&scattered).unwrap().usage(), Reflection::new(&canonical).unwrap().usage());
}

#[test]
fn a_scattered_image_is_never_read_in_place() {
    let zone = graph(3, 10);
    let (image, folder) = (streamed(&zone, BlockOrder::Scattered), tempfile::tempdir().unwrap());
    let path = folder.path().join("zone");
    std::fs::write(&path, &image).unwrap();
    #[allow(unsafe_code)]
    // SAFETY: nothing changes the file, and the unchecked calls are safe for an image whose header they refuse.
    let refusals = unsafe {
        [
            Zone::<Graph>::view(&image).err(),
            Zone::<Graph>::view_in_buffer(&image).err(),
            Zone::<Graph>::view_unchecked(&image).err(),
            Zone::<Graph>::map(&path).err(),
            Zone::<Graph>::map_unchecked(&path).err(),
        ]
    };
    assert!(refusals.iter().all(|error| error.as_ref().unwrap().kind() == ErrorKind::Version));

    let mut body = vec![8, (image.len() as u64) << 8];
    body.extend(image.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)));
    assert_refused::<Nested<Graph>>(&forged(Zone::<Nested<Graph>>::new(zone), 0, &body), "scattered order");
}

#[test]
fn blocks_lie_anywhere_but_never_overlap() {
    type Lists = [Vec<u64>; 2];
    let image = |body: &[u64]| forged(Zone::<Lists>::new([Empty; 2]), 0, body);
    // The second list comes first, and a word between them is unclaimed.
    assert_eq!(*verdict::<Lists>(&image(&[40, 8, 1 << 8, 7, 99, 1 << 8, 6])).unwrap(), [[6], [7]]);
    assert_refused::<Lists>(&image(&[16, 8, 1 << 8, 7]), "two owners");
    assert_refused::<Lists>(&image(&[16, 16, 2 << 8, 0, 0]), "two owners");
    assert_refused::<Lists>(&image(&[20, 1, 0, 0, 0]), "leads outside");
    assert_refused::<Lists>(&image(&[24, 1, 0]), "leads outside");

    // Class 8 has room for two elements, all of which is claimed.
    assert_eq!(verdict::<Lists>(&image(&[16, 32, 1 << 8 | 8, 7, 99, 0])).unwrap()[0], [7]);
    assert_refused::<Lists>(&image(&[16, 24, 1 << 8 | 8, 7, 0]), "two owners");
    assert_refused::<Lists>(&image(&[16, 1, 1 << 8 | 8, 7]), "past the end");
    for header in [1, 3, 193, 255, 3 << 8 | 8] {
        assert_refused::<Lists>(&image(&[16, 1, header, 0, 0, 0]), "impossible capacity");
    }
}

#[test]
fn a_cycle_of_boxes_ends() {
    #[zoned]
    struct Chain(Option<Box<Chain>>);

    let image = forged(Zone::<Chain>::new(NewChain(Empty)), 0, &[8, 8, (-8i64) as u64]);
    assert_refused::<Chain>(&image, "two owners");
}

#[test]
fn shared_objects_have_distinct_numbers_and_one_type() {
    #[zoned]
    struct Refs(Option<Ref<u64>>, Option<Ref<u64>>, Option<Ref<i64>>);

    let image = |root: [u64; 3], first: u64, second: u64| {
        let body = [&root[..], &[first, 10, second, 20]].concat();
        forged(Zone::<Refs>::new(NewRefs(Empty, Empty, Empty)), 3, &body)
    };
    let [zero, two, three] = [0, 2, 3].map(|number| SCATTERED_BIT | number);
    let zone = verdict::<Refs>(&image([40, 16, 0], zero, two)).unwrap();
    assert_eq!((zone.0.as_deref(), zone.1.as_deref()), (Some(&20), Some(&10)));
    let zone = verdict::<Refs>(&image([24, 16, 0], two, 0)).unwrap();
    assert!(Ref::ptr_eq(zone.0.as_ref().unwrap(), zone.1.as_ref().unwrap()));
    assert_refused::<Refs>(&image([24, 32, 0], two, two), "wrong number");
    assert_refused::<Refs>(&image([24, 0, 8], two, 0), "no shared object of its type");
    assert_refused::<Refs>(&image([24, 0, 0], three, 0), "wrong number");
    assert_refused::<Refs>(&image([24, 0, 0], 0, 0), "wrong number");
}

#[test]
fn nothing_may_claim_reserved_bytes() {
    let image = forged(Zone::<Vec<u64>>::new(Empty), 0, &[24, 0, 0, 1 << 8, 7, 0]);
    let blocks = Parts::of(&image, Checksum::Verify).unwrap().blocks();
    let passes =
        |reserved| validate::<Vec<u64>, _>(&Blocks { reserved, ..blocks.clone() }, &[], None).is_ok();
    assert_eq!([8..24, 40..4096, 8..25, 39..48, 0..8].map(passes), [true, true, false, false, false]);
}

#[test]
fn both_checks_agree_on_damage_and_what_they_accept_can_be_edited() {
    let (image, mut rng) = (streamed(&graph(8, 600), BlockOrder::Scattered), fastrand::Rng::with_seed(1));
    let (body, mut accepted) = (Header::read(&image).unwrap().body(), 0);
    for _ in 0..3000 {
        let mut damaged = image.clone();
        let at = rng.usize(body.clone()) & !7 | [0, 0, 1, 7][rng.usize(..4)];
        damaged[at] = damaged[at].wrapping_add([1, 8, 248, 128][rng.usize(..4)]);
        seal(&mut damaged);
        let typed = Zone::<Graph>::from_bytes(&damaged);
        assert_eq!(typed.is_ok(), Reflection::new(&damaged).is_ok(), "at {at}");
        if let Ok(zone) = typed {
            assert!(Zone::<Graph>::view(&zone.to_bytes()).is_ok());
            accepted += 1;
        }
    }
    assert!((100..2900).contains(&accepted), "{accepted}");
}
