//! A panic in the user's code leaves the store as it was, and open for the next writer.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use zonal::{Zone, zoned};
use zonal_store::{Error, Store};

use crate::new_store;

thread_local! {
    /// The number at which [`Count::check`] panics.
    static FATAL: Cell<Option<u32>> = const { Cell::new(None) };
}

#[zoned]
struct OldCount(u8);

#[zoned(validate = Self::check)]
struct Count(u32);

impl Count {
    fn check(&self) -> Result<(), &'static str> {
        if FATAL.get() == Some(self.0) { resume_unwind(Box::new(())) } else { Ok(()) }
    }
}

/// The panic must reach the caller, and not be taken for damage to the file.
#[track_caller]
fn expect_panic<R>(call: impl FnOnce() -> R) {
    assert!(catch_unwind(AssertUnwindSafe(call)).is_err_and(|panic| panic.is::<()>()));
}

fn keys(store: &Store) -> Vec<String> {
    store.read().unwrap().keys(..).map(Result::unwrap).collect()
}

#[test]
fn a_transaction_that_panics_is_discarded() {
    let (home, store) = new_store();
    store.put("kept", &Zone::<u8>::new(1)).unwrap();
    expect_panic(|| {
        store.transact::<(), Error>(|changes| {
            changes.put("added", &Zone::<u8>::new(2))?;
            changes.delete("kept")?;
            resume_unwind(Box::new(()))
        })
    });
    store.put("later", &Zone::<u8>::new(3)).unwrap();
    assert_eq!(keys(&store), ["kept", "later"]);
    drop(store);
    assert_eq!(keys(&home.open()), ["kept", "later"]);
}

#[test]
fn a_transaction_goes_on_after_one_edit_panics() {
    let (_home, store) = new_store();
    let mut changes = store.write().unwrap();
    changes.put("a", &Zone::<zonal::String>::new("whole")).unwrap();
    expect_panic(|| {
        changes.edit::<zonal::String, (), Error>("a", |text| {
            text.clear();
            resume_unwind(Box::new(()))
        })
    });
    changes.commit().unwrap();
    assert_eq!(*store.get::<zonal::String>("a").unwrap().unwrap(), "whole");
}

#[test]
fn a_hook_that_panics_undoes_a_migration_and_spoils_no_snapshot() {
    let (_home, store) = new_store();
    for number in 0..3 {
        store.put(&number.to_string(), &Zone::<OldCount>::new(NewOldCount(number))).unwrap();
    }
    let migrate = || store.transact(|changes| changes.migrate::<Count>(..));
    FATAL.set(Some(2));
    assert!(migrate().unwrap_err().to_string().contains("panicked"));
    FATAL.set(None);
    assert_eq!(migrate().unwrap(), 3);

    let snapshot = store.read().unwrap();
    let sum = || snapshot.scan::<Count>(..).map(|entry| Ok(entry?.1.0)).sum::<Result<u32, Error>>();
    FATAL.set(Some(1));
    for error in [sum().err(), snapshot.get::<Count>("1").err()] {
        assert!(matches!(error.unwrap().kind(), zonal_store::ErrorKind::Zone(_)));
    }
    FATAL.set(None);
    assert_eq!(sum().unwrap(), 3);
}
