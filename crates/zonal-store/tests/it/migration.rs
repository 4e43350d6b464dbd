//! Zones that were stored with older types.

use zonal::{Empty, Link, Ref, Zone, zoned};
use zonal_store::{Error, ErrorKind, KeyRange, Store};

use crate::new_store;

#[zoned]
struct Before {
    pages: u16,
    sequel: zonal::Option<Link<Before>>,
}

#[zoned]
#[derive(Debug)]
struct Book {
    #[zoned(default = 1)]
    edition: u8,
    sequel: zonal::Option<Link<Book>>,
    pages: u32,
}

type Shelf<T> = zonal::Vec<Ref<T>>;

fn put_book(store: &Store, key: &str, pages: u16, sequel: Option<Link<Before>>) -> Link<Before> {
    store.put(key, &Zone::<Shelf<Before>>::new(Empty)).unwrap();
    let edit = store.edit::<Shelf<Before>, _, Error>(key, |z| {
        let book = z.add(NewBefore { pages, sequel });
        z.push(book);
        Ok(z.export(book)?)
    });
    edit.unwrap()
}

#[test]
fn links_hold_across_zones_that_are_migrated_apart() {
    let (_home, store) = new_store();
    let second = put_book(&store, "book/2", 200, None);
    put_book(&store, "book/1", 100, Some(second));
    let refused = store.get::<Shelf<Book>>("book/1").unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::Zone(zonal::ErrorKind::WrongType));
    let first = store.read().unwrap().get_migrated::<Shelf<Book>>("book/1").unwrap().unwrap();
    assert_eq!((first[0].edition, first[0].pages), (1, 100));

    assert_eq!(store.transact(|changes| changes.migrate::<Shelf<Book>>(.."book/2")).unwrap(), 1);
    assert_eq!(store.resolve::<Shelf<Before>, _>(second).unwrap().pages, 200);
    assert_eq!(store.transact(|changes| changes.migrate::<Shelf<Book>>(..)).unwrap(), 1);
    let link = store.get::<Shelf<Book>>("book/1").unwrap().unwrap()[0].sequel.get().unwrap();
    let sequel = store.resolve::<Shelf<Book>, _>(link).unwrap();
    assert_eq!((sequel.edition, sequel.pages), (1, 200));
}

#[test]
fn one_zone_that_cannot_be_converted_stops_the_migration() {
    let (_home, store) = new_store();
    let book = put_book(&store, "book", 100, None);
    store.put("note", &Zone::<zonal::String>::new("no book")).unwrap();
    let error = store.transact(|changes| changes.migrate::<Shelf<Book>>(..)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Zone(zonal::ErrorKind::Migration));
    assert!(error.to_string().starts_with(r#"zone "note": "#), "{error}");
    assert_eq!(store.resolve::<Shelf<Before>, _>(book).unwrap().pages, 100);
    assert_eq!(store.transact(|changes| changes.migrate::<Shelf<Book>>(KeyRange::prefix("b"))).unwrap(), 1);
}

#[test]
fn a_conversion_runs_on_stored_zones_and_an_old_program_reads_the_result() {
    #[zoned]
    struct Described {
        pages: u16,
        #[zoned(from(pages: u16 => |pages| format!("{pages} pages")))]
        blurb: zonal::String,
        sequel: zonal::Option<Link<Described>>,
    }

    let (_home, store) = new_store();
    let book = put_book(&store, "book", 100, None);
    let was_migrated =
        || store.read().unwrap().get_migrated::<Shelf<Described>>("book").unwrap().unwrap().was_migrated();
    assert!(was_migrated());
    assert_eq!(store.transact(|changes| changes.migrate::<Shelf<Described>>(..)).unwrap(), 1);
    assert!(!was_migrated());
    assert_eq!(store.get::<Shelf<Described>>("book").unwrap().unwrap()[0].blurb, "100 pages");
    let known = store.read().unwrap().get_partial::<Shelf<Before>>("book").unwrap().unwrap();
    assert_eq!(known.resolve(book).unwrap().pages, 100);
    assert_eq!(known.skipped(), ["Before.blurb"]);
}

#[test]
fn a_derived_type_is_converted_in_the_store() -> Result<(), Error> {
    use zonal::{Mirror, Mirrored};

    #[derive(Mirror, Debug, PartialEq)]
    #[mirror(try_from(String => |text| text.parse().map(Pages)))]
    struct Pages(u32);

    let (_home, store) = new_store();
    store.put("emma", &zonal::to_zone("474")?)?;
    let zone = store.read()?.get_migrated::<Mirrored<Pages>>("emma")?.unwrap();
    assert_eq!((Pages::from_zoned(&zone)?, zone.was_migrated()), (Pages(474), true));

    store.put("ulysses", &zonal::to_zone("many")?)?;
    let error = store.transact(|changes| changes.migrate::<Mirrored<Pages>>(..)).unwrap_err().to_string();
    assert!(error.contains("ulysses") && error.contains("invalid digit"), "{error}");
    assert_eq!(*store.get::<zonal::String>("emma")?.unwrap(), "474");
    Ok(())
}
