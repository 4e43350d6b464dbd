//! Zones in memory that the caller owns.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use zonal::{Arena, Empty, ErrorKind, Image, PlaceError, Zone, zoned};

#[zoned]
#[derive(Debug, PartialEq)]
struct Padded {
    flag: u8,
    text: zonal::String,
}

type Records = zonal::Vec<Padded>;

const SECRET: NewPadded<u8, &str> = NewPadded { flag: 1, text: "a secret that is removed" };
const KEPT: NewPadded<u8, &str> = NewPadded { flag: 2, text: "a text that is kept" };

/// Zeros that are never freed. Their address is kept, so that LeakSanitizer knows that this is meant.
pub fn static_buffer(len: usize) -> &'static mut [u8] {
    static ADDRESSES: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    let buffer = vec![0; len].leak();
    ADDRESSES.lock().unwrap().push(buffer.as_ptr().addr());
    buffer
}

#[test]
fn a_buffer_is_left_with_the_image_and_zeros() {
    let expected = Zone::<Records>::new([KEPT]).to_bytes();
    let mut buffer = Image::zeroed(4096).unwrap();
    for start in (0..8).rev() {
        buffer.fill(0);
        let room = buffer.as_ptr_range();
        let image = Zone::<Records>::build_in_buffer(&mut buffer[start..], [KEPT], |z| {
            (0..20).try_for_each(|_| z.try_push(SECRET))?;
            assert!(room.contains(&z[20].text.as_ptr()));
            z.truncate(1);
            Ok(())
        });
        assert_eq!(expected, *image.unwrap());
        assert!(buffer[start + expected.len()..].iter().all(|&byte| byte == 0));
    }
    assert_eq!(Zone::<Records>::view_in_buffer(&buffer).unwrap()[0].text, KEPT.text);
    let cut = Zone::<Records>::view_in_buffer(&buffer[..expected.len() - 8]);
    assert_eq!(cut.unwrap_err().kind(), ErrorKind::Truncated);
}

#[test]
fn a_buffer_of_any_size_holds_the_image_or_nothing() {
    let expected = Zone::<Records>::new([SECRET; 3]).to_bytes();
    for size in 0..expected.len() + 20 {
        let mut buffer = Image::zeroed(size + 16).unwrap();
        buffer[size..].fill(0xee);
        match Zone::<Records>::build_in_buffer(&mut buffer[..size], [SECRET; 3], |_| Ok(())) {
            Ok(image) => assert_eq!(expected, *image),
            Err(error) => {
                assert!(size < expected.len() && error.kind() == ErrorKind::Place(PlaceError::Full));
                assert!(buffer[..size].iter().all(|&byte| byte == 0));
            }
        }
        assert_eq!(buffer[size..], [0xee; 16]);
    }
}

#[test]
fn what_fitted_before_the_buffer_filled_can_be_kept() {
    let mut buffer = Image::zeroed(2000).unwrap();
    let fill = Zone::<Records>::build_in_buffer(&mut buffer, Empty, |z| {
        while z.try_push(KEPT).is_ok() {}
        Ok(())
    });
    let records = Zone::<Records>::view(fill.unwrap()).unwrap();
    assert!(records.len() > 10 && records.iter().all(|record| record.text == KEPT.text));
}

#[test]
fn a_panic_leaves_nothing_in_the_buffer() {
    let mut buffer = [0; 1000];
    Zone::<Records>::build_in_buffer(&mut buffer, [KEPT], |_| Ok(())).unwrap();
    let build = || {
        Zone::<Records>::build_in_buffer(&mut buffer, [SECRET; 4], |_| resume_unwind(Box::new(()))).is_ok()
    };
    assert!(catch_unwind(AssertUnwindSafe(build)).is_err());
    assert_eq!(buffer, [0; 1000]);
}

#[test]
fn a_zone_stays_in_its_static_buffer() {
    let buffer = &mut static_buffer(1003)[3..];
    let room = buffer.as_ptr_range();
    let mut zone = Zone::<zonal::String>::new_in(Arena::in_buffer(buffer), Empty);
    let mut compactions = 0;
    for round in 0..100 {
        let text = format!("{round:>100}");
        if let Err(error) = zone.edit(|z| z.try_set(&text)) {
            assert_eq!((error, zone.trim()), (PlaceError::Full, &*(round - 1).to_string()));
            zone.compact();
            compactions += 1;
            zone.edit(|z| z.set(&text));
        }
        assert!(*zone == text && room.contains(&zone.as_ptr()));
    }
    assert!(compactions > 5 && !room.contains(&zone.clone().as_ptr()));

    let image = zone.to_bytes();
    let zone = zone.reset("a text after the reset");
    assert!(zone.used_bytes() < 50 && room.contains(&zone.as_ptr()));
    let zone = Zone::<zonal::String>::from_image_in(zone.into_arena(), image).unwrap();
    assert!(zone.trim() == "99" && room.contains(&zone.as_ptr()));
    let large = Zone::<zonal::String>::new("x".repeat(2000)).to_bytes();
    let error = Zone::<zonal::String>::from_image_in(zone.into_arena(), large).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Place(PlaceError::Full));
}
