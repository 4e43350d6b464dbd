//! A library as linked zones: one for each author, one for each shelf.

use zonal::{BTreeMap, Empty, Link, LinkError, Ref, Zone, zoned};
use zonal_store::{Error, ErrorKind, KeyRange, Store};

#[zoned]
#[derive(Debug)]
struct Author {
    name: zonal::String,
    books: u32,
}

/// The root of an author's zone. What a link points at is a shared object.
type Biography = Ref<Author>;

/// The root of a shelf's zone: titles, and who wrote them.
type Shelf = BTreeMap<zonal::String, Link<Author>>;

fn add_author(store: &Store, key: &str, name: &str) -> Result<Link<Author>, Error> {
    store.transact(|changes| {
        let zone = Zone::<Biography>::build(|root| {
            let author = root.scope().add(NewAuthor { name, books: 0 });
            root.put(author)
        });
        changes.put(key, &zone)?;
        changes.edit::<Biography, _, _>(key, |z| Ok(z.export(z.handle(z.as_value()))?))
    })
}

/// Changes two zones, or neither.
fn shelve(store: &Store, shelf: &str, title: &str, author: Link<Author>) -> Result<(), Error> {
    let mut changes = store.write()?;
    if !changes.contains(shelf)? {
        changes.put(shelf, &Zone::<Shelf>::new(Empty))?;
    }
    changes.edit::<Shelf, _, Error>(shelf, |books| Ok(books.insert(title, author)))?;
    let id = author.zone()?;
    let key = changes.key_of(id)?.ok_or(LinkError::MissingZone(id.get()))?;
    changes.edit::<Biography, _, Error>(&key, |z| {
        let author = z.follow(author)?;
        z[author].books += 1;
        Ok(())
    })?;
    changes.commit()
}

/// Fills a store, opens it again and follows its links.
pub fn main() -> Result<(), Error> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("library.store");

    let store = Store::open(&path)?;
    let austen = add_author(&store, "author/austen", "Jane Austen")?;
    let darwin = add_author(&store, "author/darwin", "Charles Darwin")?;
    shelve(&store, "shelf/novels", "Emma", austen)?;
    shelve(&store, "shelf/novels", "Persuasion", austen)?;
    shelve(&store, "shelf/science", "On the Origin of Species", darwin)?;
    drop(store);

    let store = Store::open(&path)?;
    let snapshot = store.read()?;
    store.delete("author/darwin")?;
    for shelf in snapshot.scan::<Shelf>(KeyRange::prefix("shelf/")) {
        let (key, books) = shelf?;
        for (title, &link) in books.iter() {
            let author = snapshot.resolve::<Biography, _>(link)?;
            println!("{key}: {title}, by {} ({} here)", author.name, author.books);
        }
    }
    assert_eq!(snapshot.resolve::<Biography, _>(austen)?.books, 2);

    let error = shelve(&store, "shelf/travel", "The Voyage of the Beagle", darwin).unwrap_err();
    println!("after deleting an author: {error}");
    assert!(matches!(error.kind(), ErrorKind::Link(LinkError::MissingZone(_))));
    assert!(!store.read()?.contains("shelf/travel")?);
    Ok(())
}
