//! The files of one host folder as a CP/M drive. As on CP/M, all state of an open file is in its control block.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, OpenOptions};
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::fcb::{Fcb, MOST_RECORDS, RECORD};
use super::{END_OF_TEXT, System};

pub(super) struct Disk {
    folder: PathBuf,
    /// Where each name was last found. Without this, each record would cost a listing of the folder.
    found: RefCell<HashMap<String, PathBuf>>,
    /// The bytes that can still be written.
    room: u64,
    /// In a rehearsal, the files written or deleted, which the folder never sees.
    rehearsed: Option<HashMap<String, Option<Vec<u8>>>>,
}

impl Disk {
    pub fn new(system: &System) -> Disk {
        Disk {
            folder: system.folder.clone(),
            found: RefCell::default(),
            room: system.disk_room,
            rehearsed: system.is_rehearsal.then(HashMap::new),
        }
    }

    /// The host's file of that name, whatever its case.
    fn find(&self, name: &str) -> io::Result<PathBuf> {
        let known = self.found.borrow().get(name).cloned();
        if let Some(path) = known.into_iter().chain([self.folder.join(name)]).find(|path| path.is_file()) {
            return Ok(path);
        }
        let entries = fs::read_dir(&self.folder)?.flatten();
        let mut paths =
            entries.filter(|entry| entry.file_name().eq_ignore_ascii_case(name)).map(|entry| entry.path());
        let path = paths.find(|path| path.is_file()).ok_or(io::ErrorKind::NotFound)?;
        self.found.borrow_mut().insert(name.to_owned(), path.clone());
        Ok(path)
    }

    fn reader(&self, name: &str) -> io::Result<Box<dyn Contents + '_>> {
        Ok(match self.rehearsed.as_ref().and_then(|files| files.get(name)) {
            Some(file) => Box::new(Cursor::new(file.as_ref().ok_or(io::ErrorKind::NotFound)?)),
            None => Box::new(File::open(self.find(name)?)?),
        })
    }

    /// A file that is larger than CP/M's are is not on the drive, since its control block could not count that far.
    pub fn size(&self, name: &str) -> io::Result<u64> {
        let size = self.reader(name)?.seek(SeekFrom::End(0))?;
        if size > MOST_RECORDS * RECORD as u64 { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(size) }
    }

    /// The files that a control block names, in order.
    pub fn matching(&self, fcb: &Fcb) -> Vec<String> {
        let mut names = BTreeSet::from_iter(fcb.name());
        if fcb.has_wildcards() {
            let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
            names.extend(entries.map(|entry| entry.file_name().to_string_lossy().to_ascii_lowercase()));
            names.extend(self.rehearsed.iter().flat_map(HashMap::keys).cloned());
        }
        names.into_iter().filter(|name| fcb.matches(name) && self.size(name).is_ok()).collect()
    }

    pub fn is_read_only(&self, name: &str) -> bool {
        self.rehearsed.as_ref().is_none_or(|files| !files.contains_key(name))
            && self.find(name).and_then(fs::metadata).is_ok_and(|metadata| metadata.permissions().readonly())
    }

    /// CP/M would make a second file of the same name. Here that fails, so that the first is not hidden.
    fn require_absent(&self, name: &str) -> io::Result<()> {
        if self.reader(name).is_ok() { Err(io::ErrorKind::AlreadyExists.into()) } else { Ok(()) }
    }

    pub fn create(&mut self, name: &str) -> io::Result<()> {
        self.require_absent(name)?;
        match &mut self.rehearsed {
            Some(files) => drop(files.insert(name.to_owned(), Some(Vec::new()))),
            None => drop(File::create_new(self.folder.join(name))?),
        }
        Ok(())
    }

    pub fn delete(&mut self, name: &str) -> io::Result<()> {
        let size = self.size(name)?;
        match &mut self.rehearsed {
            Some(files) => drop(files.insert(name.to_owned(), None)),
            None => fs::remove_file(self.find(name)?)?,
        }
        self.room = self.room.saturating_add(size);
        Ok(())
    }

    pub fn rename(&mut self, name: &str, new_name: &str) -> io::Result<()> {
        self.require_absent(new_name)?;
        self.rehearse(name)?;
        match &mut self.rehearsed {
            Some(files) => {
                let contents = files.insert(name.to_owned(), None).flatten();
                files.insert(new_name.to_owned(), contents);
                Ok(())
            }
            None => fs::rename(self.find(name)?, self.folder.join(new_name)),
        }
    }

    /// In a rehearsal, takes a copy of a file that is about to change.
    fn rehearse(&mut self, name: &str) -> io::Result<()> {
        if self.rehearsed.as_ref().is_some_and(|files| !files.contains_key(name)) {
            let contents = fs::read(self.find(name)?)?;
            self.rehearsed.get_or_insert_default().insert(name.to_owned(), Some(contents));
        }
        Ok(())
    }

    /// A record, if there is one. A short last record is filled up with Ctrl-Z.
    pub fn read(&self, name: &str, number: u64) -> io::Result<Option<Vec<u8>>> {
        let mut file = self.reader(name)?;
        file.seek(SeekFrom::Start(number * RECORD as u64))?;
        let mut record = Vec::new();
        if file.take(RECORD as u64).read_to_end(&mut record)? == 0 {
            return Ok(None);
        }
        record.resize(RECORD, END_OF_TEXT);
        Ok(Some(record))
    }

    pub fn write(&mut self, name: &str, number: u64, record: &[u8; RECORD]) -> io::Result<()> {
        let room = self.room.checked_sub(RECORD as u64).filter(|_| number < MOST_RECORDS);
        self.room = room.ok_or(io::ErrorKind::StorageFull)?;
        self.rehearse(name)?;
        match &mut self.rehearsed {
            Some(files) => {
                let file = files.get_mut(name).and_then(Option::as_mut).ok_or(io::ErrorKind::NotFound)?;
                write_record(Cursor::new(file), number, record)
            }
            None => write_record(OpenOptions::new().write(true).open(self.find(name)?)?, number, record),
        }
    }
}

trait Contents: Read + Seek {}

impl<T: Read + Seek> Contents for T {}

fn write_record(mut file: impl Write + Seek, number: u64, record: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(number * RECORD as u64))?;
    file.write_all(record)
}
