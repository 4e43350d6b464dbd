//! An old program that reads a newer image.

use zonal::{Empty, ErrorKind, LinkError, Nested, Ref, String, Vec, Zone, ZoneId, zoned};

mod newer {
    use super::*;

    #[zoned]
    pub struct Shelf {
        pub books: Vec<Book>,
        pub archive: Nested<Book>,
        pub readers: Vec<Ref<String>>,
    }

    #[zoned]
    pub struct Book {
        pub stars: u8,
        pub pages: u64,
        pub cover: Cover,
    }

    #[zoned]
    pub enum Cover {
        Soft,
        Hard { colour: char },
        Digital,
    }
}

#[zoned]
struct Shelf {
    books: Vec<Book>,
    archive: Nested<Book>,
}

#[zoned]
#[derive(Debug)]
struct Book {
    pages: u16,
    cover: Cover,
}

#[zoned]
#[derive(Debug)]
enum Cover {
    Soft,
    Hard,
}

fn shelf(cover: newer::Cover) -> Zone<newer::Shelf> {
    let archive = Zone::<newer::Book>::new(newer::Book { stars: 1, pages: 10, cover: newer::Cover::Soft });
    Zone::new(newer::NewShelf {
        books: [newer::Book { stars: 5, pages: 90, cover }],
        archive: &archive,
        readers: Empty,
    })
}

#[test]
fn known_fields_are_read_and_the_others_are_listed() {
    let mut zone = shelf(newer::Cover::Hard { colour: 'r' });
    zone.set_id(ZoneId::new(1).unwrap());
    let link = zone.edit(|z| z.export(z.add::<String>("a reader"))).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shelf.zone");
    zone.save_live(&path).unwrap();
    assert_eq!(Zone::<Shelf>::migrate(&path).err().unwrap().kind(), ErrorKind::Migration);
    let shelf = Zone::<Shelf>::open_partial(&path).unwrap();
    assert_eq!(format!("{:?}", shelf.books), "[Book { pages: 90, cover: Hard }]");
    assert_eq!(shelf.archive.pages, 10);
    assert_eq!(shelf.skipped(), ["Book.stars", "Cover::Hard.colour", "Shelf.readers", "exports of String"]);
    assert_eq!(shelf.resolve(link).err(), Some(LinkError::Withdrawn));
    assert!(Zone::<newer::Shelf>::open_partial(&path).unwrap().skipped().is_empty());
}

#[test]
fn a_value_that_the_program_cannot_hold_is_still_an_error() {
    let error = Zone::<Shelf>::from_bytes_partial(&shelf(newer::Cover::Digital).to_bytes()).err().unwrap();
    assert!(error.to_string().contains("at /books/0/cover, `Cover::Digital` is in use"), "{error}");
}

#[test]
fn a_newer_field_of_the_same_name_is_not_taken_for_a_moved_one() {
    #[zoned]
    struct Author {
        name: String,
        born: u16,
    }

    #[zoned]
    struct Newer {
        author: Author,
    }

    #[zoned]
    struct Titled {
        name: String,
    }

    let image = Zone::<Newer>::new(NewNewer { author: NewAuthor { name: "Ada", born: 1815 } }).to_bytes();
    let error = Zone::<Titled>::from_bytes_partial(&image).err().unwrap();
    assert!(error.to_string().contains("`Titled.name` is not in the image"), "{error}");
}
