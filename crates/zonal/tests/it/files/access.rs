//! A save changes nobody's access to the file. Acting as other users takes root; without it those tests say so and
//! end.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::{io, thread};

use rustix::thread::{Gid, Uid, set_thread_groups, set_thread_res_gid, set_thread_res_uid};
use tempfile::TempDir;
use zonal::{ErrorKind, Zone};

const ACL: &str = "system.posix_acl_access";
const TEAM: u32 = 5000;

/// An id, which is also that of the user's own group, and their other groups.
type User = (u32, &'static [u32]);

const OWNER: User = (4000, &[]);
const GUEST: User = (4001, &[]);
const MEMBER: User = (4002, &[TEAM]);
const USERS: [User; 7] =
    [OWNER, GUEST, MEMBER, (4003, &[TEAM]), (4004, &[4000]), (4005, &[4001, 4002]), (4006, &[])];

/// On Linux each thread has ids of its own.
fn as_user<R: Send>((id, groups): User, act: impl FnOnce() -> R + Send) -> R {
    let act = || {
        let (uid, gid) = (Uid::from_raw(id), Gid::from_raw(id));
        set_thread_groups(&groups.iter().map(|&group| Gid::from_raw(group)).collect::<Vec<_>>()).unwrap();
        set_thread_res_gid(gid, gid, gid).unwrap();
        set_thread_res_uid(uid, uid, uid).unwrap();
        act()
    };
    thread::scope(|scope| scope.spawn(act).join().unwrap())
}

/// Whether each user can read and can write the file.
fn access_to(path: &Path) -> [(bool, bool); 7] {
    let can = || (File::open(path).is_ok(), File::options().write(true).open(path).is_ok());
    USERS.map(|user| as_user(user, can))
}

/// An ACL that gives the owner all and the guest `guest`, under `mask`.
fn acl(guest: u16, group: u16, mask: u16) -> Vec<u8> {
    let entries = [(1, 6, !0), (2, guest, GUEST.0), (4, group, !0), (0x10, mask, !0), (0x20, 0, !0)];
    let bytes = |(tag, rights, id): (u16, u16, u32)| [tag, rights, id as u16, (id >> 16) as u16];
    [2, 0].into_iter().chain(entries.into_iter().flat_map(bytes)).flat_map(u16::to_le_bytes).collect()
}

/// A file of the owner's and the team's, in a folder that all may write.
fn shared_file(mode: u32) -> Option<(TempDir, PathBuf)> {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
    let path = folder.path().join("file");
    Zone::<u8>::new(1).save(&path).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
    let given = chown(&path, Some(OWNER.0), Some(TEAM));
    given.inspect_err(|_| eprintln!("skipped: only root can act as other users")).ok()?;
    Some((folder, path))
}

#[test]
fn whoever_saves_all_keep_their_access() {
    let cases = [
        (0o600, None),
        (0o640, None),
        (0o660, None),
        (0o664, None),
        (0o644, None),
        (0o666, None),
        (0o460, None),
        (0o600, Some(acl(6, 0, 6))),
        (0o600, Some(acl(6, 4, 6))),
        (0o600, Some(acl(6, 6, 4))),
        (0o600, Some(acl(0, 6, 6))),
    ];
    for (mode, acl) in cases {
        let Some((folder, path)) = shared_file(mode) else { return };
        acl.iter().for_each(|acl| xattr::set(&path, ACL, acl).unwrap());
        let before = access_to(&path);
        for (round, index) in [0, 2, 1, 6, 3, 0].into_iter().enumerate() {
            let (old, new) = (*Zone::<u8>::open(&path).unwrap(), 10 + round as u8);
            let saved = as_user(USERS[index], || Zone::<u8>::new(new).save(&path).map_err(|e| e.kind()));
            let refused = (Err(ErrorKind::Io(io::ErrorKind::PermissionDenied)), old);
            let expected = if before[index].1 { (Ok(()), new) } else { refused };
            assert_eq!((saved, *Zone::<u8>::open(&path).unwrap()), expected, "{mode:o} {acl:?} {index}");
            assert_eq!(access_to(&path), before, "{mode:o} {acl:?} {index}");
        }
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn a_group_that_is_shut_out_stays_so() {
    let Some((_folder, path)) = shared_file(0o604) else { return };
    let before = access_to(&path);
    let error = as_user(OWNER, || Zone::<u8>::new(2).save(&path)).unwrap_err();
    assert!(error.to_string().contains("cannot keep the file's owner and group"), "{error}");
    assert_eq!((*Zone::<u8>::open(&path).unwrap(), access_to(&path)), (1, before));
}

#[test]
fn the_acl_and_the_attributes_are_kept_exactly() {
    let Some((_folder, path)) = shared_file(0o2600) else { return };
    xattr::set(&path, ACL, &acl(6, 0, 6)).unwrap();
    xattr::set(&path, "user.label", b"blue").unwrap();
    let facts = || {
        let metadata = fs::metadata(&path).unwrap();
        let attributes = [ACL, "user.label"].map(|name| xattr::get(&path, name).unwrap().unwrap());
        (metadata.mode(), metadata.uid(), metadata.gid(), attributes)
    };
    let before = facts();
    Zone::<u8>::new(2).save(&path).unwrap();
    assert_eq!(facts(), before);
    as_user((OWNER.0, &[TEAM]), || Zone::<u8>::new(3).save(&path)).unwrap();
    assert_eq!(facts(), before);
}

#[test]
fn the_default_acl_of_a_folder_reaches_only_new_files() {
    let Some((folder, path)) = shared_file(0o660) else { return };
    xattr::set(&folder, "system.posix_acl_default", &acl(6, 0, 6)).unwrap();
    let new = folder.path().join("new");
    for path in [&path, &new] {
        Zone::<u8>::new(2).save(path).unwrap();
    }
    assert_eq!((access_to(&path)[1], access_to(&new)[1]), ((false, false), (true, true)));
}

#[test]
fn a_folder_that_cannot_be_synced_or_written_is_refused_before_any_change() {
    let Some((folder, path)) = shared_file(0o666) else { return };
    for mode in [0o333, 0o555, 0o1777] {
        fs::set_permissions(&folder, Permissions::from_mode(mode)).unwrap();
        let error = as_user(GUEST, || Zone::<u8>::new(2).save(&path)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::PermissionDenied), "{error}");
        assert_eq!((*Zone::<u8>::open(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (1, 1));
    }
}
