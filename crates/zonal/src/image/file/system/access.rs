//! Giving a new file on Unix the access of the one that it replaces: owner, group, mode, ACL and extended attributes.
//!
//! Invariant: everyone may do with the new file what they could do with the old one, and no more, or this fails.
//!
//! Only root may give a file away. When Bob replaces a file of Alice's that he may write, it becomes his, and on
//! Linux her rights move to an entry of its ACL: `user::rw- group::rw- other::---` becomes
//! `user::rw- user:alice:rw- group::rw- mask::rw- other::---`. The same goes for a group that Bob is not in.

use alloc::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::vec::Vec;

use xattr::FileExt;

/// The attribute in which Linux keeps a file's ACL.
const ACL: &str = "system.posix_acl_access";

/// The attributes that vouch for a file's content, which writing to it in place would not keep either.
const OF_CONTENT: [&str; 3] = ["security.capability", "security.evm", "security.ima"];

pub(crate) fn copy_access(old: &File, new: &File) -> io::Result<()> {
    let before = old.metadata()?;
    // What these could not do shows in the comparison below.
    let _ = fchown(new, None, Some(before.gid()));
    let _ = fchown(new, Some(before.uid()), None);
    let after = new.metadata()?;
    let (mut wanted, present) = (attributes(old)?, attributes(new)?);
    let acl = wanted.remove(&OsString::from(ACL));
    for (name, value) in wanted.iter().filter(|&(name, value)| present.get(name) != Some(value)) {
        new.set_xattr(name, value).map_err(cannot_keep(format_args!("attribute {name:?}")))?;
    }
    // The folder's default ACL has given the new file one of its own.
    if present.contains_key(&OsString::from(ACL)) {
        new.remove_xattr(ACL).map_err(cannot_keep("ACL"))?;
    }
    #[cfg(target_os = "macos")]
    copy_apple_acl(old, new).map_err(cannot_keep("ACL"))?;
    if matters_who_owns(&before, &after, acl.is_some()) {
        let acl = Acl::of(before.mode(), acl.as_deref()).handed_over(&before, &after);
        // Setting an ACL sets the mode too.
        return acl
            .and_then(|acl| acl.set_on(new))
            .map_err(cannot_keep("owner and group, or an ACL in their place"));
    }
    if let Some(acl) = acl {
        new.set_xattr(ACL, &acl).map_err(cannot_keep("ACL"))?;
    }
    // The set-id bits would lend out the rights of whoever has the file now.
    let same_hands = (before.uid(), before.gid()) == (after.uid(), after.gid());
    let mode = before.mode() & if same_hands { 0o7777 } else { 0o777 };
    // A file system without modes gives all files the same one, and may refuse to set it.
    if new.metadata()?.mode() & 0o7777 != mode {
        new.set_permissions(Permissions::from_mode(mode)).map_err(cannot_keep("mode"))?;
    }
    Ok(())
}

fn cannot_keep(what: impl core::fmt::Display) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), std::format!("cannot keep the file's {what}: {error}"))
}

fn attributes(file: &File) -> io::Result<BTreeMap<OsString, Vec<u8>>> {
    let mut attributes = BTreeMap::new();
    let names = match file.list_xattr() {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok(attributes),
        names => names?,
    };
    for name in names.filter(|name| !OF_CONTENT.iter().any(|skipped| name == skipped)) {
        attributes.extend(file.get_xattr(&name)?.map(|value| (name, value)));
    }
    Ok(attributes)
}

/// Whether the same mode and ACL would give anyone other rights, now that the file is in other hands.
fn matters_who_owns(before: &Metadata, after: &Metadata, has_acl: bool) -> bool {
    let [owner, group, other] = rights_in(before.mode());
    let group_matters = has_acl || group != other;
    (before.gid() != after.gid() && group_matters)
        || (before.uid() != after.uid() && (group_matters || owner != other))
}

/// The rights of the owner, the group and all others.
fn rights_in(mode: u32) -> [u16; 3] {
    [6, 3, 0].map(|shift| (mode >> shift & 7) as u16)
}

/// The rights that each entry of a Linux ACL grants, by its tag and id, in the order that the kernel asks for.
/// There is no mask: it has been applied.
struct Acl(BTreeMap<(u16, u32), u16>);

impl Acl {
    // The attribute is the version, then a tag, rights and an id for each entry, as in `linux/posix_acl_xattr.h`.
    const VERSION: [u8; 4] = 2u32.to_le_bytes();
    const OWNER: (u16, u32) = (0x01, u32::MAX);
    const NAMED_USER: u16 = 0x02;
    const GROUP: (u16, u32) = (0x04, u32::MAX);
    const NAMED_GROUP: u16 = 0x08;
    const MASK: (u16, u32) = (0x10, u32::MAX);
    const OTHER: (u16, u32) = (0x20, u32::MAX);
    const READ_WRITE: u16 = 6;

    fn of(mode: u32, attribute: Option<&[u8]>) -> Acl {
        // In the mode of a file with an ACL, the group's bits are the mask.
        let [owner, mask, other] = rights_in(mode);
        let mut entries = BTreeMap::from([(Acl::GROUP, mask)]);
        // Linux does not look at an ACL whose mask is empty.
        let stored = attribute
            .filter(|_| mask != 0)
            .and_then(|bytes| bytes.strip_prefix(&Acl::VERSION))
            .unwrap_or_default();
        for entry in stored.as_chunks().0.iter().map(|&entry| u64::from_le_bytes(entry)) {
            entries.insert((entry as u16, (entry >> 32) as u32), (entry >> 16) as u16 & mask);
        }
        entries.remove(&Acl::MASK);
        entries.extend([(Acl::OWNER, owner), (Acl::OTHER, other)]);
        Acl(entries)
    }

    fn handed_over(mut self, before: &Metadata, after: &Metadata) -> io::Result<Acl> {
        if before.uid() != after.uid() {
            self.0.insert((Acl::NAMED_USER, before.uid()), self.0[&Acl::OWNER]);
            // The new owner has the old file open for both.
            self.0.insert(Acl::OWNER, Acl::READ_WRITE);
        }
        if before.gid() != after.gid() {
            *self.0.entry((Acl::NAMED_GROUP, before.gid())).or_default() |= self.0[&Acl::GROUP];
            // The new group's members counted as others. If some group has less than others have, no entry suits
            // both those of them who are in it and those who are not.
            let other = self.0[&Acl::OTHER];
            if self.0.iter().any(|(&(tag, _), rights)| tag == Acl::NAMED_GROUP && rights & other != other) {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            self.0.insert(Acl::GROUP, other);
        }
        Ok(self)
    }

    fn set_on(mut self, file: &File) -> io::Result<()> {
        // Elsewhere the attribute could be set, and would mean nothing.
        if !cfg!(any(target_os = "linux", target_os = "android")) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let masked = self.0.iter().filter(|(entry, _)| ![Acl::OWNER, Acl::OTHER].contains(entry));
        let mask = masked.fold(0, |mask, (_, rights)| mask | rights);
        self.0.insert(Acl::MASK, mask);
        let entries = self.0.into_iter().flat_map(|((tag, id), rights)| {
            (u64::from(tag) | u64::from(rights) << 16 | u64::from(id) << 32).to_le_bytes()
        });
        file.set_xattr(ACL, &Acl::VERSION.into_iter().chain(entries).collect::<Vec<u8>>())
    }
}

/// macOS does not show an ACL among the attributes.
#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
fn copy_apple_acl(old: &File, new: &File) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    // SAFETY: both descriptors are open while their files are borrowed, and the state may be null.
    match unsafe {
        libc::fcopyfile(old.as_raw_fd(), new.as_raw_fd(), core::ptr::null_mut(), libc::COPYFILE_ACL)
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
