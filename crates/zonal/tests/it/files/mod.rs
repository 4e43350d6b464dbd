//! Saving and opening files and streams.

#[cfg(target_os = "linux")]
mod access;
mod writers;

use std::{fs, io};

use zonal::{ErrorKind, Zone};

use crate::types::{Index, two_packages};

#[test]
fn a_saved_zone_opens_and_its_edits_leave_the_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index.zone");
    two_packages().save(&path).unwrap();
    let mut zone = Zone::<Index>::open(&path).unwrap();
    zone.edit(|z| z.by_name_mut().clear());
    assert_eq!(two_packages().to_bytes(), fs::read(&path).unwrap());
    zone.save(&path).unwrap();
    assert!(Zone::<Index>::open(&path).unwrap().by_name.is_empty());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "no temporary file is left");
}

#[test]
fn errors_name_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index.zone");
    let cause = |path: &std::path::Path| {
        let error = Zone::<Index>::open(path).unwrap_err();
        assert!(error.to_string().starts_with(path.to_str().unwrap()), "{error}");
        error.kind()
    };
    assert_eq!(cause(&path), ErrorKind::Io(io::ErrorKind::NotFound));
    assert!(matches!(cause(folder.path()), ErrorKind::Io(_)));
    let image = two_packages().to_bytes();
    for (bytes, kind) in [
        (&image[..0], ErrorKind::Truncated),
        (&image[..99], ErrorKind::Truncated),
        (b"text", ErrorKind::NotAnImage),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_eq!(cause(&path), kind);
    }
    assert_eq!(
        two_packages().save(path.with_file_name("no/such/folder")).unwrap_err().kind(),
        ErrorKind::Io(io::ErrorKind::NotFound)
    );
    assert!(two_packages().save(folder.path()).unwrap_err().to_string().contains("not a regular file"));
}

#[cfg(unix)]
#[test]
fn saving_keeps_permissions_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (file, link, plain) =
        (folder.path().join("file"), folder.path().join("link"), folder.path().join("plain"));
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    symlink("file", &link).unwrap();
    two_packages().save(&link).unwrap();
    fs::write(&plain, "").unwrap();
    assert_eq!(mode(&file), mode(&plain));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    two_packages().save(&link).unwrap();
    assert!(link.is_symlink() && mode(&file) == 0o640);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o440)).unwrap();
    assert_eq!(
        two_packages().save(&file).unwrap_err().kind(),
        ErrorKind::Io(io::ErrorKind::PermissionDenied)
    );
}

/// Runs itself again under a limit on file size, which fails a write as a full disk does.
#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_old_file() {
    if let Some(path) = std::env::var_os("ZONAL_TEST_SAVE_TO") {
        let error = Zone::<zonal::Vec<u64>>::new(0..100_000).save(path).unwrap_err();
        return assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::FileTooLarge));
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index.zone");
    two_packages().save(&path).unwrap();
    let output = std::process::Command::new("sh")
        .args([
            "-c",
            r#"trap '' XFSZ; ulimit -f 100; exec "$0" --exact files::a_failed_write_leaves_the_old_file"#,
        ])
        .arg(std::env::current_exe().unwrap())
        .env("ZONAL_TEST_SAVE_TO", &path)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
    assert_eq!(Zone::<Index>::open(&path).unwrap(), two_packages());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_stream_holds_one_image_after_another() {
    let mut stream = Vec::new();
    two_packages().write_to(&mut stream).unwrap();
    Zone::<u8>::new(7).write_to(&mut stream).unwrap();
    let mut source = stream.as_slice();
    assert_eq!(Zone::<Index>::read_from(&mut source).unwrap(), two_packages());
    assert_eq!(*Zone::<u8>::read_from(&mut source).unwrap(), 7);
    assert_eq!(Zone::<Index>::read_from(&stream[..100]).unwrap_err().kind(), ErrorKind::Truncated);
    assert_eq!(
        two_packages().write_to(&mut [0; 100][..]).unwrap_err().kind(),
        ErrorKind::Io(io::ErrorKind::WriteZero)
    );
}

#[test]
#[allow(unsafe_code)]
fn a_mapped_zone_is_edited_and_grown_without_touching_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index.zone");
    for map in [Zone::<Index>::map, Zone::<Index>::map_unchecked] {
        two_packages().save(&path).unwrap();
        // SAFETY: the file is a whole image, and is only ever replaced.
        let mut zone = unsafe { map(&path) }.unwrap();
        zone.edit(|z| {
            let libc = z.handle(&z.by_name["libc6"]);
            z[libc].size = 1;
            z.by_name_mut().extend((0..100).map(|n| (format!("alias {n}"), libc)));
        });
        assert_eq!(Zone::<Index>::open(&path).unwrap(), two_packages());
        zone.save(&path).unwrap();
        assert_eq!(Zone::<Index>::open(&path).unwrap(), zone);
        assert_eq!(zone.by_name["alias 99"].deps[0].deps[0].size, 1);
        // SAFETY: as above.
        assert_eq!(unsafe { Zone::<u8>::map_unchecked(&path) }.unwrap_err().kind(), ErrorKind::WrongType);
    }
}

#[test]
#[ignore = "needs 15 GB of memory and 5 GB of disk"]
#[cfg(target_pointer_width = "64")]
fn a_zone_past_4_gib() {
    const LEN: usize = (4 << 30) + 1000;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.zone");
    let mut zone = Zone::<[zonal::Vec<u8>; 2]>::new([zonal::Empty; 2]);
    zone.edit(|z| {
        z[0].resize(LEN, 7);
        z[1].extend_from_slice(b"beyond");
    });
    zone.save(&path).unwrap();
    drop(zone);
    let mut zone = Zone::<[zonal::Vec<u8>; 2]>::open(&path).unwrap();
    zone.edit(|z| z[1].push(b'!'));
    zone.compact();
    assert_eq!((zone[0].len(), zone[0][LEN - 1], &zone[1][..]), (LEN, 7, &b"beyond!"[..]));
}

/// Only root can give a file away, so anyone else checks that a file of their own stays theirs.
#[cfg(unix)]
#[test]
fn saving_keeps_the_owner_and_the_group() {
    use std::os::unix::fs::{MetadataExt, fchown};

    let file = tempfile::NamedTempFile::new().unwrap();
    let _ = fchown(&file, Some(1234), Some(5678));
    let ownership = || fs::metadata(&file).map(|metadata| (metadata.uid(), metadata.gid())).unwrap();
    let before = ownership();
    two_packages().save(&file).unwrap();
    assert_eq!(ownership(), before);
}
