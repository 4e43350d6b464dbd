//! The files of one host folder as a CP/M drive. As on CP/M, all state of an open file is in its control block.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::END_OF_TEXT;

pub(super) const RECORD: usize = 128;
/// CP/M 2.2's largest file, 8 MB.
const MOST_RECORDS: u64 = 0x10000;

/// A file control block, as far as sequential access uses it.
pub(super) struct Fcb(pub [u8; 33]);

impl Fcb {
    const EXTENT: usize = 12;
    const MODULE: usize = 14;
    const NEXT_RECORD: usize = 32;

    /// The name in lower case, unless it is one that CP/M or the folder's bounds forbid.
    fn name(&self) -> Option<String> {
        let part = |bytes: &[u8]| {
            let text: String =
                bytes.iter().map(|byte| char::from(byte & 0x7f).to_ascii_lowercase()).collect();
            let text = text.trim_end_matches(' ').to_owned();
            text.chars()
                .all(|letter| letter.is_ascii_graphic() && !"<>.,;:=?*[]/\\|\"".contains(letter))
                .then_some(text)
        };
        let (stem, extension) = (part(&self.0[1..9])?, part(&self.0[9..12])?);
        let is_on_drive_a = self.0[0] <= 1;
        (is_on_drive_a && !stem.is_empty())
            .then(|| if extension.is_empty() { stem } else { format!("{stem}.{extension}") })
    }

    fn record(&self) -> u64 {
        let [module, extent, record] =
            [Self::MODULE, Self::EXTENT, Self::NEXT_RECORD].map(|at| u64::from(self.0[at]));
        (module * 32 + extent) * 128 + record
    }

    fn advance(&mut self) {
        let next = self.record() + 1;
        self.0[Self::MODULE] = (next / 128 / 32) as u8;
        self.0[Self::EXTENT] = (next / 128 % 32) as u8;
        self.0[Self::NEXT_RECORD] = (next % 128) as u8;
    }
}

pub(super) struct Disk {
    pub folder: PathBuf,
    /// The bytes that can still be written.
    pub room: u64,
}

impl Disk {
    /// The host's file of that name, whatever its case.
    pub fn find(&self, fcb: &Fcb) -> io::Result<PathBuf> {
        let name = fcb.name().ok_or(io::ErrorKind::InvalidFilename)?;
        let exact = self.folder.join(&name);
        if exact.is_file() {
            return Ok(exact);
        }
        let entries = fs::read_dir(&self.folder)?.flatten();
        let mut paths =
            entries.filter(|entry| entry.file_name().eq_ignore_ascii_case(&name)).map(|entry| entry.path());
        Ok(paths.find(|path| path.is_file()).ok_or(io::ErrorKind::NotFound)?)
    }

    pub fn create(&self, fcb: &Fcb) -> io::Result<()> {
        File::create_new(self.folder.join(fcb.name().ok_or(io::ErrorKind::InvalidFilename)?)).map(drop)
    }

    pub fn delete(&mut self, fcb: &Fcb) -> io::Result<()> {
        let path = self.find(fcb)?;
        let size = fs::metadata(&path)?.len();
        fs::remove_file(path)?;
        self.room = self.room.saturating_add(size);
        Ok(())
    }

    /// The next record, if there is one. A short last record is filled up with Ctrl-Z.
    pub fn read(&self, fcb: &mut Fcb) -> io::Result<Option<Vec<u8>>> {
        let mut file = File::open(self.find(fcb)?)?;
        file.seek(SeekFrom::Start(fcb.record() * RECORD as u64))?;
        let mut record = Vec::new();
        if file.take(RECORD as u64).read_to_end(&mut record)? == 0 {
            return Ok(None);
        }
        record.resize(RECORD, END_OF_TEXT);
        fcb.advance();
        Ok(Some(record))
    }

    pub fn write(&mut self, fcb: &mut Fcb, record: &[u8; RECORD]) -> io::Result<()> {
        let room = self.room.checked_sub(RECORD as u64).filter(|_| fcb.record() < MOST_RECORDS);
        self.room = room.ok_or(io::ErrorKind::StorageFull)?;
        let mut file = OpenOptions::new().write(true).open(self.find(fcb)?)?;
        file.seek(SeekFrom::Start(fcb.record() * RECORD as u64))?;
        file.write_all(record)?;
        fcb.advance();
        Ok(())
    }
}
