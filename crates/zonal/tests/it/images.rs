//! What an image holds, and what opening one refuses.

use zonal::image::{Checksum, Header, Parts, seal};
use zonal::{Arena, Boxed, Empty, ErrorKind, Heap, Image, Import, PlaceError, Ref, Zone, zoned};

use crate::types::{Colour, Expr, Index, NewExpr, NewPackage, Package, Point, reopened, two_packages};

/// One of everything that validation must check.
#[zoned]
#[derive(Debug, PartialEq)]
pub struct Everything {
    flag: bool,
    letter: char,
    points: zonal::Vec<Point>,
    number: zonal::Option<u16>,
    texts: zonal::Vec<zonal::String>,
    exprs: zonal::Vec<Expr>,
    counts: zonal::HashMap<u8, zonal::Box<str>>,
    packages: zonal::Vec<Ref<Package>>,
    label: Option<Ref<zonal::String>>,
    child: zonal::Nested<Index>,
}

pub fn everything() -> Zone<Everything> {
    let mut zone = Zone::<Everything>::new(NewEverything {
        flag: true,
        letter: 'é',
        points: [Point { layer: 1, x: 2.0, colour: Colour::Green }],
        number: Some(7),
        texts: ["", "é", "seven b", "eight by", "größer als ein Wort", &"long ".repeat(205)],
        exprs: [NewExpr::Pair(1, Boxed(NewExpr::Name("a name in a box")))],
        counts: (0..6).map(|key| (key, Boxed("tail"))),
        packages: Empty,
        label: Empty,
        child: two_packages(),
    });
    zone.set_id(zonal::ZoneId::new(9).unwrap());
    zone.edit(|z| {
        let (package, label) = (z.import(&two_packages().by_name["libc6"]), z.add("a label"));
        z.packages_mut().extend([package, package]);
        z.label_mut().set(Some(label));
        z.export(label).unwrap();
    });
    zone
}

fn refusal(bytes: &[u8]) -> ErrorKind {
    Zone::<Everything>::from_bytes(bytes).unwrap_err().kind()
}

#[test]
fn an_image_opens_at_any_alignment_and_is_viewed_at_eight() {
    let (zone, mut shifted) = (everything(), Image::zeroed(4096).unwrap());
    let image = zone.to_bytes();
    assert_eq!(Zone::<Everything>::view(&image).unwrap(), &*zone);
    shifted[3..][..image.len()].copy_from_slice(&image);
    assert_eq!(Zone::<Everything>::from_bytes(&shifted[3..][..image.len()]).unwrap(), zone);
    assert_eq!(
        Zone::<Everything>::view(&shifted[3..][..image.len()]).unwrap_err().kind(),
        ErrorKind::Misaligned
    );
}

#[test]
fn every_cut_extension_and_flipped_bit_is_refused_with_its_cause() {
    let image = everything().to_bytes();
    assert!((0..image.len()).all(|len| refusal(&image[..len]) == ErrorKind::Truncated));
    assert_eq!(refusal(&[&image[..], b"\n"].concat()), ErrorKind::Extended);
    assert_eq!(refusal(br#"{"json": true}"#), ErrorKind::NotAnImage);
    for bit in 0..8 * image.len() {
        let mut flipped = image.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        let expected: &[ErrorKind] = match bit / 8 {
            0..8 => &[ErrorKind::NotAnImage],
            // This one says that the order is scattered.
            10 if bit == 80 => &[ErrorKind::Checksum],
            8..12 => &[ErrorKind::Version],
            16..24 => &[ErrorKind::Truncated, ErrorKind::Extended],
            _ => &[ErrorKind::Checksum],
        };
        assert!(expected.contains(&refusal(&flipped)), "bit {bit}");
    }
}

#[test]
fn the_checksums_of_chunks_cover_every_byte_and_belong_to_one_image() {
    const CHUNK: usize = 16 << 10;
    let image_of = |numbers: &[u32]| Zone::<zonal::Vec<u32>>::new(numbers).to_bytes();
    let kind = |image: &[u8]| Parts::of(image, Checksum::Verify).err().map(|error| error.kind());
    let mut numbers: Vec<u32> = (0..9000).collect();
    let image = image_of(&numbers);
    let (header, table) = (Header::read(&image).unwrap(), image.len() - 16);
    assert_eq!((header.version, header.table_len(), kind(&image)), (2, 16, None));
    for at in (24..table).step_by(997).chain(table - 1..image.len()) {
        let mut damaged = image.clone();
        damaged[at] ^= 4;
        assert_eq!(kind(&damaged), Some(ErrorKind::Checksum), "byte {at}");
    }

    // A CRC of the chunks' CRCs would be the same after this swap.
    numbers.swap(100, 100 + CHUNK / 4 - 1);
    let swapped = image_of(&numbers);
    assert_ne!(Header::read(&swapped).unwrap().checksum, header.checksum);
    let (mut mixed, first) = (image.clone(), Header::SIZE + header.schema_len as usize);
    for part in [first..first + CHUNK, table..table + 4] {
        mixed[part.clone()].copy_from_slice(&swapped[part]);
    }
    assert_eq!(kind(&mixed), Some(ErrorKind::Checksum));

    let parent =
        Zone::<zonal::Nested<zonal::Vec<u32>>>::new(Zone::<zonal::Vec<u32>>::from_bytes(&image).unwrap());
    assert_eq!(zonal::Nested::to_bytes(&parent), image);
    assert_eq!(Header::read(&image_of(&numbers[..4092])).unwrap().table_len(), 0);
}

#[test]
fn a_newer_format_and_another_type_are_named() {
    let mut image = everything().to_bytes();
    let error = Zone::<Index>::from_bytes(&image).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::WrongType);
    assert!(error.to_string().contains("`Everything`") && error.to_string().contains("`Index`"), "{error}");
    image[8] = 3;
    let message = Zone::<Everything>::from_bytes(&image).unwrap_err().to_string();
    assert!(message.contains("version 3") && message.contains("newer"), "{message}");
}

/// With the checksum right, a changed image is refused, or else can be read, edited and saved like any other.
#[test]
fn malformed_content_under_a_right_checksum_is_harmless() {
    let (image, mut rng) = (everything().to_bytes(), fastrand::Rng::with_seed(1));
    let mut causes = std::collections::BTreeSet::new();
    for round in 0..9 * image.len() {
        let mut changed = image.clone();
        match round.checked_sub(8 * image.len()) {
            None => changed[round / 8] ^= 1 << (round % 8),
            Some(_) => changed
                .as_chunks_mut::<8>()
                .0
                .swap(rng.usize(..image.len() / 8), rng.usize(..image.len() / 8)),
        }
        seal(&mut changed);
        match Zone::<Everything>::from_bytes(&changed) {
            Err(error) => {
                causes.extend(error.to_string().split_once("it has ").map(|(_, cause)| cause.to_owned()))
            }
            Ok(mut zone) => {
                let printed = format!("{zone:?}");
                assert!(std::str::from_utf8(printed.as_bytes()).is_ok());
                zone.edit(|z| z.counts_mut().extend([(200, Boxed("new"))]));
                assert_eq!(format!("{:?}", reopened(&zone)), format!("{zone:?}"));
            }
        }
    }
    for cause in [
        "a bool",
        "a char",
        "`Colour`",
        "`Expr`",
        "an option",
        "UTF-8",
        "next object",
        "past the end",
        "of its type",
        "index",
        "spare room",
        "export",
    ] {
        assert!(causes.iter().any(|found| found.contains(cause)), "nothing was refused for {cause:?}");
    }
}

#[test]
fn a_ref_cannot_give_one_object_two_types() {
    let zone = Zone::<Two>::build(|root| {
        let (number, flag) = (root.scope().add(2), root.scope().add(true));
        root.put(NewTwo { number, flag, again: flag })
    });
    #[zoned]
    #[derive(Debug)]
    struct Two {
        number: Ref<u8>,
        flag: Ref<bool>,
        again: Ref<bool>,
    }
    let mut image = zone.to_bytes();
    let body = image.len() - Parts::of(&image, Checksum::Verify).unwrap().body.len();
    // The root's three words are followed by the number's header.
    image[body + 16..][..8].copy_from_slice(&8u64.to_le_bytes());
    seal(&mut image);
    assert!(
        Zone::<Two>::from_bytes(&image).unwrap_err().to_string().contains("no shared object of its type")
    );
}

#[test]
fn nothing_removed_or_unlinked_reaches_an_image() {
    let mut zone = everything();
    zone.edit(|z| {
        z.add(NewPackage { name: "SECRET that is never linked", size: 0, deps: Empty });
        z.texts_mut().push("SECRET that is popped");
        z.texts_mut().pop();
        for text in ["xSECRET", "kept text SECRET", &format!("{:1200}SECRET", "")] {
            z.texts_mut().push(text);
            z.texts_mut().last_mut().unwrap().truncate(text.len() - 6);
            z.texts_mut().pop();
        }
        z.texts_mut()[2].set("sSECRET");
        z.texts_mut()[2].replace_range(1.., "even b");
        z.texts_mut()[4].push_str("SECRET");
        z.texts_mut()[4].truncate(21);
        z.exprs_mut()[0].set(NewExpr::Number(i64::from_le_bytes(*b"SECRET!!")));
        z.exprs_mut()[0].set(NewExpr::Pair(1, Boxed(NewExpr::Name("a name in a box"))));
        z.points_mut().reserve(100);
    });
    assert!(zone.used_bytes() > zone.live_bytes() + 1200);
    assert_eq!(zone.to_bytes(), everything().to_bytes());
    zone.compact();
    assert_eq!(zone.used_bytes(), zone.live_bytes());
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Padded {
    small: u8,
    points: zonal::Vec<Point>,
    boxed: zonal::Box<zonal::Option<Point>>,
    bytes: zonal::Vec<zonal::Vec<u8>>,
    tail: zonal::Box<str>,
    texts: [zonal::String; 2],
    last: u8,
}

/// A zone made by one place is saved without packing, which must give the very same bytes.
#[test]
fn the_same_content_gives_the_same_bytes_whatever_the_memory_held() {
    let points = [Point { layer: 1, x: 2.0, colour: Colour::Blue }; 3];
    for (exact, point) in [(true, None), (true, Some(points[0])), (false, None)] {
        let place = || NewPadded {
            small: 1,
            points: &points,
            boxed: Boxed(point),
            bytes: (0..4).map(move |len| zonal::Items(Hinted(0..len, if exact { len } else { 2 }))),
            tail: Boxed("odd"),
            texts: ["inline", "in a block of its own"],
            last: 2,
        };
        let dirty =
            || Zone::<zonal::Vec<u8>>::new_in(Arena::with_capacity(8192), vec![0xff; 8000]).into_arena();
        let mut packed = Zone::<Padded>::new(place());
        packed.edit(|_| ());
        assert_eq!(Zone::<Padded>::new_in(dirty(), place()).to_bytes(), packed.to_bytes());
        assert_eq!(Zone::<Padded>::new_in(dirty(), &*packed).to_bytes(), packed.to_bytes());
        assert_eq!(Zone::<Padded>::new_in(Arena::with_capacity(8), place()).to_bytes(), packed.to_bytes());
    }
}

/// An iterator that claims this many items.
pub struct Hinted<I>(pub I, pub u8);

impl<I: Iterator> Iterator for Hinted<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.1.into(), Some(self.1.into()))
    }
}

#[test]
fn a_small_image_has_the_stated_fixed_cost() {
    assert_eq!(Header::SIZE, 56);
    assert_eq!(Zone::<u64>::new(1).to_bytes().len(), 56 + 24 + 8);
}

#[test]
fn a_deep_copy_refuses_another_zones_ref_and_import_takes_it() {
    let (source, mut zone) = (two_packages(), Zone::<Index>::new(crate::types::NewIndex { by_name: Empty }));
    let libc = &source.by_name["libc6"];
    zone.edit(|z| {
        assert_eq!(z.try_handle(libc).unwrap_err(), PlaceError::ForeignRef);
        assert_eq!(z.try_add::<Package>(&**libc).unwrap_err(), PlaceError::ForeignRef);
        assert_eq!(z.by_name_mut().try_insert("libc6", libc).unwrap_err(), PlaceError::ForeignRef);
        let imported = z.import(libc);
        z.by_name_mut().insert("libc6", imported);
        // Within the zone a copy shares what the original points at.
        let copy = z.add::<Package>(z[imported].as_value());
        assert!(Ref::ptr_eq(&z[copy].deps[0], &z[imported].deps[0]));
    });
    assert_eq!(zone.to_bytes(), source.to_bytes());
    assert_eq!(Zone::<Index>::new(Import(&*source)).to_bytes(), source.to_bytes());
    let on_heap: Expr<Heap> = Heap::build(Import(&everything().exprs[0]));
    assert_eq!(format!("{on_heap:?}"), r#"Pair(1, Name("a name in a box"))"#);
}

#[test]
fn an_image_in_a_byte_vector_is_not_part_of_the_zone() {
    #[zoned]
    struct Holder {
        bytes: zonal::Vec<u8>,
        own: Ref<Package>,
    }
    let mut zone = Zone::<Holder>::build(|root| {
        let own = root.scope().add(NewPackage { name: "own", size: 0, deps: Empty });
        root.put(NewHolder { bytes: &*two_packages().to_bytes(), own })
    });
    zone.edit(|z| {
        let inner = &Zone::<Index>::view(&z.bytes).unwrap().by_name["libc6"];
        assert_eq!(z.try_handle(inner).unwrap_err(), PlaceError::ForeignRef);
    });
}

#[test]
fn a_zone_is_shared_between_threads() {
    let zone = std::thread::spawn(everything).join().unwrap();
    let images = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| zone.to_bytes())).map(|thread| thread.join().unwrap())
    });
    assert_eq!(images[0], images[1]);
}

#[test]
fn a_forged_index_that_opens_is_still_saved_whole() {
    let mut image = Zone::<zonal::HashSet<u8>>::new(0..5).to_bytes();
    // The image ends in the index's one group, whose positions 0 to 4 become others with the same sum.
    let positions = image.len() - 32;
    for (slot, position) in [0u32, 1, 3, 3, 3].into_iter().enumerate() {
        image[positions + 4 * slot..][..4].copy_from_slice(&position.to_le_bytes());
    }
    seal(&mut image);
    let mut zone = Zone::<zonal::HashSet<u8>>::from_bytes(&image).unwrap();
    let mut sifted = zone.clone();
    assert!(!zone.contains(&4) && zone.edit(|z| z.remove(&0)));
    let zone = reopened(&zone);
    assert!(zone.len() == 4 && (1..5).all(|key| zone.contains(&key)));
    sifted.edit(|z| z.retain(|&key| key != 3));
    assert!([0, 1, 2, 4].iter().all(|key| reopened(&sifted).contains(key)));
}

#[test]
fn a_byte_that_is_not_utf8_is_found_anywhere_in_any_text() {
    for len in (1..90).chain([1014, 1015]) {
        let image = Zone::<zonal::String>::new("~".repeat(len)).to_bytes();
        let start = image.len() - Parts::of(&image, Checksum::Verify).unwrap().body.len();
        let text = start
            + image[start..].windows(len).position(|bytes| bytes.iter().all(|&byte| byte == b'~')).unwrap();
        for at in text..text + len {
            let mut changed = image.clone();
            changed[at] = 0xc3;
            seal(&mut changed);
            let error = Zone::<zonal::String>::view(&changed).unwrap_err();
            assert!(error.to_string().contains("not UTF-8"), "{len}: {error}");
        }
    }
}
