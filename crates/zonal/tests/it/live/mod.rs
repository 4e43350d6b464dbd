//! Zones that live in their file.

mod containers;
mod kills;

use std::fs;
use std::path::{Path, PathBuf};

use zonal::{Empty, Error, ErrorKind, LinkError, Ref, Relocatable, Root, Zone, ZoneFile, ZoneId, zoned};

use crate::transactions::{Shop, change, shop};

fn scratch() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("live.zone");
    (folder, path)
}

/// Opens the file in one of the three ways.
fn open<T: Root<Discipline = Relocatable>>(path: &Path, way: usize) -> ZoneFile<T> {
    // SAFETY: in these tests only zonal writes to a file that is mapped.
    let file = unsafe {
        [ZoneFile::open, |path| ZoneFile::map(path), |path| ZoneFile::map_unchecked(path)][way % 3](path)
    };
    file.unwrap()
}

fn edit<T: Root<Discipline = Relocatable>>(
    file: &mut ZoneFile<T>,
    edit: impl for<'z> FnOnce(&mut zonal::Editor<'z, T>),
) {
    let committed = file.transact(|z| {
        edit(z);
        Ok::<_, Error>(())
    });
    committed.unwrap();
}

fn contains(path: &Path, wanted: &[u8]) -> bool {
    fs::read(path).unwrap().windows(wanted.len()).any(|bytes| bytes == wanted)
}

#[test]
fn handles_of_every_kind_take_turns_and_agree_with_a_zone() {
    for seed in 0..4 {
        let ((_folder, path), mut model, mut random) = (scratch(), shop(), fastrand::Rng::with_seed(seed));
        model.save(&path).unwrap();
        let mut files: Vec<ZoneFile<Shop>> = (0..3).map(|way| open(&path, way)).collect();
        let mut seen = vec![model.to_bytes(); 3];
        for round in 0..150 {
            let (way, mut same, keeps) = (random.usize(..3), random.clone(), round % 4 != 3);
            let outcome = files[way].transact(|z| {
                (0..5).for_each(|_| change(z, &mut random));
                if keeps { Ok(()) } else { Err(Error::new(ErrorKind::Malformed, "refused")) }
            });
            assert_eq!(
                outcome.map_err(|error| error.to_string()),
                if keeps { Ok(()) } else { Err("refused".into()) }
            );
            if keeps {
                model.edit(|z| (0..5).for_each(|_| change(z, &mut same)));
            }
            seen[way] = model.to_bytes();
            assert_eq!(
                Zone::<Shop>::open(&path).unwrap().to_bytes(),
                seen[way],
                "seed {seed}, round {round}"
            );
            // The others still see the commit that they last moved on to.
            assert_eq!(files.iter().map(|file| file.as_zone().to_bytes()).collect::<Vec<_>>(), seen);
            if round % 20 == 0 {
                files[way] = open(&path, way);
            }
        }
    }
}

#[test]
fn a_reader_that_never_refreshes_keeps_its_commit_through_checkpoints_and_compaction() {
    let (_folder, path) = scratch();
    let mut writer = ZoneFile::<zonal::Vec<u64>>::open_or_create(&path, vec![0; 200_000]).unwrap();
    let mut readers = Vec::new();
    for round in 1..=12 {
        edit(&mut writer, |z| (0..200_000).step_by(500).for_each(|index| z[index] = round));
        if round % 4 == 0 {
            readers.push((round, open::<zonal::Vec<u64>>(&path, 2)));
        }
        if round == 10 {
            writer.compact().unwrap();
        }
    }
    edit(&mut writer, |z| z.clear());
    for (round, reader) in &mut readers {
        assert_eq!(reader.iter().sum::<u64>(), 400 * *round);
        assert!(reader.refresh().unwrap() && reader.is_empty() && !reader.refresh().unwrap());
    }
}

#[test]
fn a_commit_adds_what_changed_however_large_the_zone() {
    #[zoned]
    struct Graph {
        nodes: zonal::Vec<Ref<u64>>,
        by_number: zonal::HashMap<u32, u64>,
        log: zonal::String,
    }
    let (_folder, path) = scratch();
    let mut zone = Zone::<Graph>::new(NewGraph {
        nodes: Empty,
        by_number: (0..20_000).map(|number| (number, 0)),
        log: "x".repeat(100_000),
    });
    zone.set_id(ZoneId::new(1).unwrap());
    zone.edit(|z| {
        for number in 0..20_000 {
            let node = z.add(number);
            z.export(node).unwrap();
            z.nodes_mut().push(node);
        }
    });
    zone.save_live(&path).unwrap();
    for way in 0..3 {
        let mut file = open::<Graph>(&path, way);
        let before = file.as_zone().used_bytes();
        edit(&mut file, |z| {
            let (old, new) = (z.handle(&z.nodes[7]), z.add(1_u64));
            z[old].set(70);
            z.export(new).unwrap();
            z.nodes_mut().push(new);
            z.by_number_mut().remove(&(way as u32));
            z.by_number_mut().insert(50_000 + way as u32, 1);
            z.log_mut().push_str("one more line");
        });
        assert!((1..1000).contains(&(file.as_zone().used_bytes() - before)));
    }
    let zone = Zone::<Graph>::open(&path).unwrap();
    assert_eq!((zone.nodes.len(), *zone.nodes[7], zone.by_number.len()), (20_003, 70, 20_000));
}

#[test]
fn a_file_compacts_by_itself_and_forgets_what_was_removed() {
    let (_folder, path) = scratch();
    let mut file = ZoneFile::<zonal::String>::open_or_create(&path, "a secret to be removed").unwrap();
    let mut largest = 0;
    for round in 0..300 {
        edit(&mut file, |z| z.set(format!("{round:1000}")));
        largest = largest.max(fs::metadata(&path).unwrap().len());
    }
    assert!(largest < 100_000 && !contains(&path, b"secret"));
    assert_eq!(open::<zonal::String>(&path, 0).trim(), "299");
}

#[test]
fn padding_and_failed_values_never_reach_the_file() {
    #[zoned]
    #[derive(Clone, Copy)]
    struct Padded {
        small: u8,
        large: u64,
    }
    fn dirty(large: u64) -> Padded {
        // SAFETY: any bytes are a `Padded`.
        std::hint::black_box(unsafe {
            std::mem::transmute::<[u64; 2], Padded>([0xa5a5_a5a5_a5a5_a501_u64, large])
        })
    }
    let (_folder, path) = scratch();
    let mut file =
        ZoneFile::<zonal::Vec<zonal::Vec<Padded>>>::open_or_create(&path, [[dirty(0); 40]]).unwrap();
    edit(&mut file, |z| {
        z[0][1] = dirty(1);
        z[0].as_mut_slice()[2] = dirty(2);
        z[0].extend([dirty(3), dirty(0xa5a5_a5a5_a5a5_a5a5)]);
        z[0].pop();
        z.push([dirty(4)]);
        z.own::<zonal::Vec<u8>>([0xa5; 100]);
    });
    assert_eq!((file[0][2].large, file[0][40].large, file[1][0].small), (2, 3, 1));
    assert!(!contains(&path, &[0xa5; 5]));
}

#[test]
fn damage_is_an_error_or_harmless_and_never_an_older_commit() {
    let (_folder, path) = scratch();
    let mut file = ZoneFile::<zonal::Vec<zonal::String>>::open_or_create(&path, ["the first text"]).unwrap();
    (0..3).for_each(|round| edit(&mut file, |z| z.push(format_args!("the text of round {round}"))));
    let (image, body) = (file.as_zone().to_bytes(), file.as_zone().used_bytes());
    drop(file);
    let stored = fs::read(&path).unwrap();
    let end = stored.iter().rposition(|&byte| byte != 0).unwrap() + 1;
    let opens = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        let opened = ZoneFile::<zonal::Vec<zonal::String>>::open(&path);
        opened.inspect(|file| assert_eq!(file.as_zone().to_bytes(), image)).is_ok()
    };
    let mut noticed = 0;
    for at in (0..end).filter(|&at| stored[at] != 0 || at + body > end || at % 16 == 0) {
        let mut flipped = stored[..end + 8].to_vec();
        flipped[at] ^= 1 << (at % 8);
        noticed += usize::from(!opens(&flipped));
        if at % 8 == 0 {
            assert!(!opens(&stored[..at]));
            assert!(!opens(&[&stored[..at], &vec![0; stored.len() - at]].concat()));
        }
    }
    assert!(noticed > body);
}

#[test]
fn exports_last_and_no_number_is_given_twice() {
    type Numbers = zonal::Vec<Ref<u32>>;
    type Failure = Box<dyn std::error::Error>;
    let (_folder, path) = scratch();
    ZoneFile::<Numbers>::open_or_create(&path, Empty).unwrap().set_id(ZoneId::new(9).unwrap()).unwrap();
    let (mut kept, mut gone) = (Vec::new(), Vec::new());
    for round in 0..30_u32 {
        let mut file = open::<Numbers>(&path, round as usize);
        let outcome = file.transact(|z| -> Result<(), Failure> {
            let link = z.export(z.add(round))?;
            assert!(!gone.contains(&link));
            if round % 5 == 4 {
                gone.push(link);
                z.withdraw(kept.last().map(|&(link, _)| link).unwrap())?;
                return Err("undone".into());
            }
            kept.push((link, round));
            assert_eq!(z.export(z.follow(kept[0].0)?)?, kept[0].0);
            if round % 3 == 2 {
                gone.push(kept.remove(0).0);
                z.withdraw(gone[gone.len() - 1])?;
            }
            Ok(())
        });
        assert_eq!(outcome.is_err(), round % 5 == 4);
        if round == 20 {
            file.compact().unwrap();
        }
        for zone in [file.as_zone(), &Zone::open(&path).unwrap()] {
            kept.iter().for_each(|(link, number)| assert_eq!(zone.resolve(*link), Ok(number)));
            gone.iter().for_each(|link| assert_eq!(zone.resolve(*link), Err(LinkError::Withdrawn)));
        }
    }
}

#[test]
fn an_image_in_a_vector_does_not_pass_for_part_of_the_file() {
    #[zoned]
    struct Holder {
        image: zonal::Vec<u8>,
        shared: Option<Ref<u32>>,
    }
    let (_folder, path) = scratch();
    let inner = Zone::<Ref<u32>>::build(|root| {
        let number = root.scope().add(1);
        root.put(number)
    });
    let mut file =
        ZoneFile::<Holder>::open_or_create(&path, NewHolder { image: &inner.to_bytes()[..], shared: Empty })
            .unwrap();
    edit(&mut file, |z| {
        let own = z.add(2);
        z.shared_mut().set(Some(own));
    });
    edit(&mut file, |z| {
        assert!(z.try_handle(z.shared.as_ref().unwrap()).is_ok());
        assert!(z.try_handle(Zone::<Ref<u32>>::view(&z.image).unwrap()).is_err());
        assert!(z.try_handle(open::<Holder>(&path, 2).shared.as_ref().unwrap()).is_err());
    });
}

#[test]
fn other_readers_take_a_live_file_and_saving_over_it_loses_nothing() {
    let (_folder, path) = scratch();
    Zone::<zonal::Vec<u8>>::new([1]).save(&path).unwrap();
    // SAFETY: a commit replaces an image, and does not write to it.
    let mapped = unsafe { Zone::<zonal::Vec<u8>>::map(&path) }.unwrap();
    let mut file = open::<zonal::Vec<u8>>(&path, 0);
    edit(&mut file, |z| z[0] = 2);
    let opened = Zone::<zonal::Vec<u8>>::open(&path).unwrap();
    edit(&mut file, |z| z.push(3));
    assert_eq!((&mapped[..], &opened[..]), (&[1][..], &[2][..]));
    assert_eq!(opened.save(&path).unwrap_err().kind(), ErrorKind::Conflict);

    let bytes = fs::read(&path).unwrap();
    assert_eq!(*Zone::<zonal::Vec<u8>>::from_bytes(&bytes).unwrap(), [2, 3]);
    assert_eq!(*Zone::<zonal::Vec<u8>>::read_from(&bytes[..]).unwrap(), [2, 3]);
    assert_eq!(*Zone::<zonal::Vec<u64>>::migrate(&path).unwrap(), [2, 3]);
    assert_eq!(ZoneFile::<u8>::open(&path).unwrap_err().kind(), ErrorKind::WrongType);
    // SAFETY: nothing writes to the file meanwhile.
    assert!(unsafe { Zone::<zonal::Vec<u8>>::map(&path) }.unwrap_err().to_string().contains("live"));
    assert_eq!(fs::read(&path).unwrap(), bytes);

    Zone::<zonal::Vec<u8>>::update(&path, |z| Ok::<_, Error>(z.try_push(4)?)).unwrap();
    edit(&mut file, |z| z.push(5));
    assert_eq!(*file, [2, 3, 4, 5]);
    let nested = file.transact(|_| open::<zonal::Vec<u8>>(&path, 0).compact());
    assert_eq!(nested.unwrap_err().kind(), ErrorKind::Io(std::io::ErrorKind::Deadlock));
}

#[test]
fn a_failing_hook_or_a_panic_commits_nothing() {
    #[zoned(validate = Self::check)]
    struct Even(u32);
    impl Even {
        fn check(&self) -> Result<(), &'static str> {
            self.0.is_multiple_of(2).then_some(()).ok_or("it is odd")
        }
    }
    let (_folder, path) = scratch();
    assert!(ZoneFile::<Even>::open_or_create(&path, NewEven(1)).is_err() && !path.exists());
    let mut file = ZoneFile::<Even>::open_or_create(&path, NewEven(2)).unwrap();
    let odd = file.transact(|z| Ok::<_, Error>(z.try_set(NewEven(3))?));
    assert!(odd.unwrap_err().to_string().contains("it is odd"));
    let panics = std::panic::AssertUnwindSafe(|| {
        edit(&mut file, |z| {
            z.0 = 4;
            std::panic::resume_unwind(Box::new(()))
        });
    });
    assert!(std::panic::catch_unwind(panics).is_err());
    edit(&mut file, |z| z.0 += 4);
    assert_eq!((file.0, open::<Even>(&path, 0).0), (6, 6));
}
