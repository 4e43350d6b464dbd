//! A live file that is rewritten in the present types while others use it.

use std::{fs, thread};

use zonal::{Empty, Error, ErrorKind, Ref, Vec, Zone, ZoneFile, ZoneId};

type Old = ZoneFile<Vec<u16>>;
type New = ZoneFile<Vec<u64>>;

#[test]
fn only_a_file_of_older_types_is_rewritten() -> Result<(), Error> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("sizes.zone");
    assert!(!New::migrate_file(&path)? && !path.exists());

    for save in [Zone::save, Zone::save_live] {
        save(&Zone::<Vec<u16>>::new([1, 300]), &path)?;
        let before = fs::read(&path)?;
        assert!(!Old::migrate_file(&path)?);
        let error = ZoneFile::<Vec<u8>>::migrate_file(&path).unwrap_err().to_string();
        assert!(error.ends_with("sizes.zone: the image cannot be migrated: at /1, 300 does not fit in `u8`"));
        assert_eq!(fs::read(&path)?, before);
        assert!(New::migrate_file(&path)? && !New::migrate_file(&path)?);
        assert_eq!(*New::open(&path)?, [1, 300]);
    }

    fs::write(&path, "some notes")?;
    assert_eq!(New::migrate_file(&path).unwrap_err().kind(), ErrorKind::NotAnImage);
    Ok(())
}

#[test]
fn one_of_several_programs_rewrites_it_and_no_commit_is_lost() -> Result<(), Error> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("sizes.zone");
    let mut old = Old::open_or_create(&path, Empty)?;
    let mut push = || old.transact(|z| Ok::<_, Error>(z.try_push(7)?));
    push()?;
    let (commits, rewrites) = thread::scope(|scope| {
        let upgrades = [(); 3].map(|()| scope.spawn(|| New::migrate_file(&path).unwrap()));
        let commits = 1 + (0..50).take_while(|_| push().is_ok()).count();
        (commits, upgrades.map(|upgrade| usize::from(upgrade.join().unwrap())))
    });
    assert_eq!((New::open(&path)?.len(), rewrites.iter().sum()), (commits, 1_usize));
    assert_eq!(push().unwrap_err().kind(), ErrorKind::WrongType);
    assert_eq!(old.refresh().unwrap_err().kind(), ErrorKind::WrongType);
    assert_eq!(old.len(), commits);
    Ok(())
}

#[test]
fn links_into_it_hold() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("sizes.zone");
    let mut old = ZoneFile::<Vec<Ref<u16>>>::open_or_create(&path, Empty)?;
    old.set_id(ZoneId::new(5).unwrap())?;
    let link = old.transact(|z| Ok::<_, Box<dyn std::error::Error>>(z.export(z.add(42_u16))?))?;
    assert!(ZoneFile::<Vec<Ref<u64>>>::migrate_file(&path)?);
    let link = zonal::Link::<u64>::new(ZoneId::new(5).unwrap(), link.number());
    assert_eq!(ZoneFile::<Vec<Ref<u64>>>::open(&path)?.as_zone().resolve(link), Ok(&42));
    Ok(())
}
