//! Copying a store, between a file and the backend that is being tested.

use zonal::{Empty, Link, LinkError, Ref, Zone};
use zonal_store::{Error, ErrorKind, Store};

use crate::{new_file_store, new_store};

type Words = zonal::Vec<Ref<zonal::String>>;

fn new_word(store: &Store, key: &str) -> Link<zonal::String> {
    store.put(key, &Zone::<Words>::new(Empty)).unwrap();
    store.edit::<Words, _, Error>(key, |z| Ok(z.export(z.add(key))?)).unwrap()
}

#[test]
fn a_copy_there_and_back_keeps_images_links_and_retired_ids() {
    let ((_first, original), (_second, there), (_third, back)) =
        (new_file_store(), new_store(), new_file_store());
    let [kept, deleted] = ["kept", "deleted"].map(|key| new_word(&original, key));
    let stale = original.get::<Words>("deleted").unwrap().unwrap();
    original.delete("deleted").unwrap();
    let number = |n: u32| (n.to_string(), Zone::<u32>::new(n));
    original
        .transact(|all| (0..500).map(number).try_for_each(|(key, zone)| all.put(&key, &zone).map(drop)))
        .unwrap();

    for (from, to) in [(&original, &there), (&there, &back)] {
        let survey = from.read().unwrap().copy_to(to).unwrap();
        assert_eq!((survey.whole, survey.damage.len()), (501, 0));
        let [from, copy] = [from, to].map(|store| store.read().unwrap());
        assert!(
            from.keys(..)
                .map(Result::unwrap)
                .all(|key| from.image(&key).unwrap() == copy.image(&key).unwrap())
        );
        assert_eq!(*copy.resolve::<Words, _>(kept).unwrap(), "kept");
        let missing = ErrorKind::Link(LinkError::MissingZone(deleted.zone().unwrap().get()));
        assert_eq!(copy.resolve::<Words, _>(deleted).unwrap_err().kind(), missing);
        assert_eq!(to.put("again", &stale).unwrap_err().kind(), ErrorKind::AlreadyStored);
    }
    assert_eq!(original.read().unwrap().copy_to(&there).unwrap_err().kind(), ErrorKind::KeyTaken);
}
