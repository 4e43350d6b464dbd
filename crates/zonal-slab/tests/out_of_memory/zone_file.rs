//! Each allocation of opening a live file, committing to it and compacting it fails in turn.

use std::panic::{AssertUnwindSafe, catch_unwind};

use zonal::{Error, ErrorKind, PlaceError, Relocatable, ZoneFile};

use crate::{GRANTS, World, empty, fail_each, fill, sources};

type File = ZoneFile<World<Relocatable>>;

#[test]
fn a_commit_that_runs_out_of_memory_changes_nothing() {
    let (folder, sources) = (tempfile::tempdir().unwrap(), sources());
    let (path, mut zone) = (folder.path().join("world"), empty::<Relocatable>());
    zone.edit(|z| fill(z, &sources)).unwrap();
    let before = zone.to_bytes();
    let change = |z: &mut zonal::Editor<'_, World<Relocatable>>| -> Result<(), Error> {
        for number in 0..100 {
            let item = z.handle(&z.items[number % z.items.len()]);
            z[item].name_mut().try_push_str(" and a longer name")?;
            z.in_order_mut().try_insert(7 * number as u32, 1)?;
        }
        Ok(())
    };
    let mut changed = zone.clone();
    changed.edit(change).unwrap();

    let (mut errors, mut panics) = (0, 0);
    for grants in 0.. {
        zone.save_live(&path).unwrap();
        let mut file = File::open(&path).unwrap();
        GRANTS.set(Some(grants));
        let outcome = catch_unwind(AssertUnwindSafe(|| file.transact(change)));
        let refused = GRANTS.take().is_none();
        let expected = match outcome {
            Ok(Ok(())) => changed.to_bytes(),
            Ok(Err(error)) => {
                assert_eq!(error.kind(), ErrorKind::Place(PlaceError::OutOfMemory));
                errors += 1;
                before.clone()
            }
            Err(panic) => {
                assert!(
                    panic.downcast_ref::<&str>().is_some_and(|message| message.contains("out of memory"))
                );
                panics += 1;
                before.clone()
            }
        };
        assert_eq!(file.as_zone().to_bytes(), expected);
        assert_eq!(File::open(&path).unwrap().as_zone().to_bytes(), expected);
        if !refused {
            break;
        }
    }
    assert!(errors > 2 && panics > 2, "{errors}, {panics}");

    fail_each(|| (), |()| File::open(&path), |(), file| assert!(file.is_none_or(|file| *file == *changed)));
    // The new file is in place if only reading it back fails.
    let compact = |file: &mut File| match file.compact() {
        Err(error) if error.kind() == ErrorKind::OutcomeUnknown => file.refresh().map(drop),
        outcome => outcome,
    };
    fail_each(|| File::open(&path).unwrap(), compact, |file, _| assert!(*file == *changed));
    assert!(*File::open(&path).unwrap() == *changed);
}
