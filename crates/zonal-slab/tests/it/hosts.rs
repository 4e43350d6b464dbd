//! Host values: who shares them, where they cannot go, and when they are dropped.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use zonal::{Empty, Error, ErrorKind, Import, Nested, PlaceError, zoned};
use zonal_slab::{Collected, Host, Hosted, Ref, Slab, Vec, Zone};

type Tokens = Vec<Host<Arc<()>>>;

fn tokens(count: usize) -> (Zone<Tokens>, Arc<()>) {
    let token = Arc::new(());
    (Zone::new(zonal::Items((0..count).map(|_| Hosted::new(token.clone())))), token)
}

fn alive(token: &Arc<()>) -> usize {
    Arc::strong_count(token) - 1
}

#[test]
fn a_value_lasts_until_its_last_holder_dies_in_every_clone() {
    let (mut zone, token) = tokens(3);
    zone.edit(|z| {
        let copy = z.own::<Host<Arc<()>>>(&z.as_value()[0]);
        z.set([copy]);
    });
    let mut clone = zone.clone();
    assert_eq!(alive(&token), 3);
    zone.compact();
    assert_eq!(alive(&token), 1);
    assert!(std::ptr::eq(zone[0].get(&zone), clone[0].get(&clone)));
    drop(zone);
    clone.edit(|z| z.push(Hosted::new(token.clone())));
    clone.collect();
    assert_eq!(alive(&token), 2);
    drop(clone);
    assert_eq!(alive(&token), 0);
}

#[test]
fn a_rollback_keeps_what_was_removed_and_lets_go_of_what_was_added() {
    let ((mut zone, old), new) = (tokens(1), Arc::new(()));
    let undone = zone.transact(|z| {
        z[0].set(Hosted::new(new.clone()));
        Err::<(), ()>(())
    });
    zone.collect();
    assert_eq!((undone, alive(&old), alive(&new)), (Err(()), 1, 0));
    assert!(Arc::ptr_eq(zone[0].get(&zone), &old));
}

#[test]
fn a_value_cannot_leave_its_zone() {
    let (mut zone, _) = tokens(1);
    let refusal = ErrorKind::Place(PlaceError::HostValue);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.zone");
    std::fs::write(&path, "old").unwrap();
    for error in [zone.try_to_bytes().unwrap_err(), zone.overwrite(&path).unwrap_err()] {
        assert_eq!(error.kind(), refusal);
        assert!(error.to_string().contains("host value"), "{error}");
    }
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(Zone::<Tokens>::try_new(Import(&*zone)).err(), Some(PlaceError::HostValue));
    assert_eq!(Zone::<Tokens>::try_new(&*zone).err(), Some(PlaceError::HostValue));
    assert_eq!(Zone::<Nested<Tokens>>::try_new(&zone).err(), Some(PlaceError::HostValue));

    zone.edit(|z| z.clear());
    assert!(Zone::<Tokens>::from_bytes(&zone.to_bytes()).unwrap().is_empty());
    let mut parent = Zone::<Nested<Tokens>>::new(&zone);
    let added =
        parent.edit(|z| z.edit(|child| child.try_push(Hosted::new(Arc::new(()))).map_err(Error::from)));
    assert_eq!(added.unwrap_err().kind(), refusal);
}

#[test]
fn an_image_that_claims_a_host_value_is_refused() {
    #[zoned(in Slab, name = "zonal_slab::Host")]
    struct Forged {
        number: u64,
    }
    let forged = Zone::<Vec<Ref<Forged>>>::build(|root| {
        let cell = root.scope().add(NewForged { number: 0 });
        root.put([cell])
    });
    let error = Zone::<Tokens>::from_bytes(&forged.to_bytes()).unwrap_err();
    assert!(error.kind() == ErrorKind::Malformed && error.to_string().contains("a host value"), "{error}");
}

#[test]
#[should_panic(expected = "belongs to another zone")]
fn a_field_is_refused_by_another_zone() {
    let (zone, _) = tokens(1);
    zone[0].get(&zone.clone());
}

#[test]
fn a_destructor_that_panics_leaves_the_others_to_the_next_collection() {
    struct Bomb(bool, #[expect(dead_code)] Arc<()>);

    impl Drop for Bomb {
        fn drop(&mut self) {
            if self.0 {
                resume_unwind(Box::new(()));
            }
        }
    }

    let token = Arc::new(());
    let mut zone = Zone::<Vec<Host<Bomb>>>::new(
        [false, false, true, false].map(|lit| Hosted::new(Bomb(lit, token.clone()))),
    );
    zone.edit(|z| z.truncate(1));
    assert!(catch_unwind(AssertUnwindSafe(|| zone.collect())).is_err());
    assert_eq!(alive(&token), 2);
    zone.edit(|z| z.push(Hosted::new(Bomb(false, token.clone()))));
    zone.verify().unwrap();
    zone.collect();
    assert!(alive(&token) == 2 && zone.iter().all(|bomb| !bomb.get(&zone).0));
}

#[test]
fn a_cost_bounds_the_dead_values_that_wait() {
    #[zoned(in Slab)]
    struct World {
        ballast: Vec<zonal_slab::String>,
        latest: Option<Host<Arc<()>>>,
    }
    let (mut zone, token) =
        (Zone::<World>::new(NewWorld { ballast: vec!["x"; 100_000], latest: Empty }), Arc::new(()));
    let mut open = |_| {
        zone.edit(|z| z.latest_mut().set(Some(Hosted::new(token.clone()).costing(64 << 10))));
        alive(&token)
    };
    let most = (0..1_000).map(&mut open).max().unwrap();
    assert!((128..160).contains(&most), "{most}");
}
