//! A value that is written straight into its image must have the very bytes that packing would give it.

use zonal::image::{Checksum, Parts, seal};
use zonal::{Boxed, Empty, ErrorKind, Image, Items, Place, Placed, Relocatable, Root, Slot, Zone, zoned};

use crate::images::Hinted;
use crate::types::{Colour, Point};

fn dirty(len: usize) -> Image {
    let mut image = Image::zeroed(len).unwrap();
    image.fill(0xff);
    image
}

/// Writes the value into buffers of several sizes, and tells whether it stayed in one that had room.
#[track_caller]
fn stays_in_place<T: Root<Discipline = Relocatable>>(root: impl for<'z> Place<'z, T> + Clone) -> bool {
    let mut zone = Zone::<T>::new(root.clone());
    let as_built = zone.to_bytes();
    zone.edit(|_| ());
    let packed = zone.to_bytes();
    assert!(as_built == packed && Zone::<T>::view(&packed).is_ok());
    let mut write = |mut image: Image| {
        let start = image.as_ptr();
        Zone::<T>::write_new(root.clone(), &mut image).unwrap();
        assert!(image == packed);
        image.as_ptr() == start
    };
    _ = [Image::new(), dirty(8), dirty(packed.len() / 2), dirty(packed.len() - 8)].map(&mut write);
    write(dirty(packed.len()))
}

#[zoned]
enum Event {
    Idle,
    Moved(u8, Point),
    Said { loud: bool, text: zonal::String, to: zonal::Option<u16> },
}

#[zoned]
struct Track {
    id: u8,
    events: zonal::Vec<Event>,
    large: zonal::Option<[u64; 9]>,
    flags: zonal::Vec<bool>,
    last: u16,
}

const POINT: Point = Point { layer: 1, x: 2.0, colour: Colour::Blue };

#[derive(Clone)]
struct Nth(usize);

impl<'z> Place<'z, Event> for Nth {
    fn place<'s>(self, slot: Slot<'s, 'z, Event>) -> Placed<'s> {
        let (Nth(n), letters) = (self, "abcdefghijklmnopqrstuvwxyz".repeat(6));
        match n % 3 {
            0 => slot.put(NewEvent::Idle),
            1 => slot.put(NewEvent::Moved(n as u8, POINT)),
            _ => slot.put(NewEvent::Said {
                loud: true,
                text: &letters[..n % 140],
                to: (n % 2 == 0).then_some(7),
            }),
        }
    }
}

impl<'z> Place<'z, Track> for Nth {
    fn place<'s>(self, slot: Slot<'s, 'z, Track>) -> Placed<'s> {
        let Nth(n) = self;
        let (large, flags) = ((n % 2 == 0).then_some([1; 9]), &vec![true; n]);
        slot.put(NewTrack { id: 1, events: (0..n).map(Nth), large, flags, last: 2 })
    }
}

#[test]
fn long_lists_within_lists_have_the_checksums_of_a_packed_image() {
    let tracks = [0, 1, 1500, 2, 700].into_iter().chain((0..400).map(|n| n % 4)).map(Nth);
    assert!(stays_in_place::<zonal::Vec<Track>>(tracks.clone().collect::<Vec<_>>()));
    assert!(stays_in_place::<zonal::Vec<Track>>(&*Zone::<zonal::Vec<Track>>::new(tracks)));
    assert!(stays_in_place::<[zonal::Vec<u8>; 2]>(&[vec![1u8; 40_001], vec![2; 3 << 14]]));
    assert!(stays_in_place::<zonal::Vec<Point>>(&vec![POINT; 4000]));
}

#[test]
fn text_and_numbers_of_every_short_length_are_copied_whole() {
    let text: String = (0..140u8).map(|n| char::from(33 + n % 90)).collect();
    let texts: Vec<&str> = (0..=text.len()).map(|len| &text[..len]).collect();
    assert_eq!(*Zone::<zonal::Vec<zonal::String>>::new(&texts), texts);
    assert!(stays_in_place::<zonal::Vec<zonal::String>>(&texts));
    for text in texts {
        assert_eq!(Zone::<zonal::Vec<u8>>::new(text.as_bytes()).as_slice(), text.as_bytes());
    }
}

#[test]
fn what_cannot_be_placed_in_order_is_packed() {
    assert!(!stays_in_place::<zonal::HashMap<u32, zonal::String>>([(1, "a long enough text"), (2, "")]));
    for hint in [0, 3, 255] {
        let (mut image, numbers) = (dirty(200_000), || Items(Hinted(0..9000u64, hint)));
        Zone::<zonal::Vec<u64>>::write_new(numbers(), &mut image).unwrap();
        assert!(image == Zone::<zonal::Vec<u64>>::new(0..9000).to_bytes());
    }
}

#[zoned]
struct Tree {
    boxed: Option<zonal::Box<Tree>>,
    listed: zonal::Vec<Tree>,
    name: zonal::String,
}

/// A tree with this many blocks below its root, each within the one before.
#[derive(Clone)]
struct Deep(u32);

impl<'z> Place<'z, Tree> for Deep {
    fn place<'s>(self, slot: Slot<'s, 'z, Tree>) -> Placed<'s> {
        let name = "follows all that is below";
        match self.0 {
            0 => slot.put(NewTree { boxed: Empty, listed: Empty, name }),
            n if n % 2 == 0 => slot.put(NewTree { boxed: Some(Boxed(Deep(n - 1))), listed: Empty, name }),
            n => slot.put(NewTree { boxed: Empty, listed: [Deep(n - 1)], name }),
        }
    }
}

#[test]
fn a_recursive_value_is_in_order_until_the_driver_would_set_part_of_it_aside() {
    for depth in 29..36 {
        // An empty list counts as a level when it is placed from an iterator, which only errs on the safe side.
        let (placed, copied) =
            (stays_in_place::<Tree>(Deep(depth)), stays_in_place::<Tree>(&*Zone::<Tree>::new(Deep(depth))));
        assert_eq!((placed, copied), (depth < 32, depth <= 32), "{depth}");
    }
}

#[zoned(validate = Self::check)]
struct Even(u32);

impl Even {
    fn check(&self) -> Result<(), &'static str> {
        if self.0.is_multiple_of(2) { Ok(()) } else { Err("it is odd") }
    }
}

#[test]
fn a_refused_value_leaves_the_image_empty() {
    for mut image in [Image::new(), dirty(64), dirty(4096)] {
        let error = Zone::<Even>::write_new(NewEven(3), &mut image).unwrap_err();
        assert!(error.to_string().contains("it is odd") && image.is_empty(), "{error}");
    }
}

#[test]
fn a_bad_bool_is_found_anywhere_in_a_list_and_padding_is_ignored() {
    for len in 1..80 {
        let image = Zone::<zonal::Vec<bool>>::new(vec![true; len]).to_bytes();
        let first = image.len() - Parts::of(&image, Checksum::Verify).unwrap().body.len() + 16;
        for at in first..image.len() {
            let mut changed = image.clone();
            changed[at] = 2 << (at % 7);
            seal(&mut changed);
            let refusal = Zone::<zonal::Vec<bool>>::view(&changed).err().map(|error| error.kind());
            assert_eq!(refusal, (at < first + len).then_some(ErrorKind::Malformed), "{len}, {at}");
        }
    }
}

#[test]
fn an_ordinary_value_is_written_in_place_and_read_at_any_alignment() {
    type Row = (String, Vec<u8>, Vec<u16>);
    let row = |len: usize| {
        let text =
            (0..len).map(|at| char::from(b'!' + (at % 90) as u8)).collect::<String>().replace("#$", "é");
        (text.clone(), text.into_bytes(), (0..len as u16).collect())
    };
    let rows: Vec<Row> = (0..140).chain([1014, 1015]).map(row).collect();
    let expected = zonal::to_bytes(&rows).unwrap();
    let mut image = dirty(expected.len());
    let start = image.as_ptr();
    zonal::write_into(&rows, &mut image).unwrap();
    assert!(image == expected && image.as_ptr() == start);

    let mut shifted = dirty(image.len() + 1);
    shifted[1..].copy_from_slice(&image);
    for bytes in [&image[..], &shifted[1..]] {
        assert_eq!(zonal::from_bytes::<Vec<Row>>(bytes).unwrap(), rows);
    }
    image[expected.len() / 2] ^= 1;
    assert_eq!(zonal::from_bytes::<Vec<Row>>(&image).unwrap_err().kind(), ErrorKind::Checksum);
}

#[test]
fn a_short_text_passes_only_with_a_header_that_fits_its_block() {
    // The block has two bytes of header, eleven of text and three zeros, which the text may take in.
    let whole = Zone::<zonal::String>::new("abcdefghijk").to_bytes();
    let passing = |at: usize| {
        let passes = |&byte: &u8| {
            let mut image = whole.clone();
            image[whole.len() - 16 + at] = byte;
            seal(&mut image);
            Zone::<zonal::String>::view(&image).is_ok()
        };
        (0..=u8::MAX).filter(passes).collect::<Vec<_>>()
    };
    assert_eq!((passing(0), passing(1)), (vec![2], vec![2, 3, 4, 5]));
}
