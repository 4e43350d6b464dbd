//! CP/M's file control block: a drive, a name of 8 and 3 characters, and a position.

use std::io;

pub(super) const RECORD: usize = 128;
/// CP/M 2.2's largest file, 8 MB.
pub(super) const MOST_RECORDS: u64 = 0x10000;
const RECORDS_IN_EXTENT: u64 = 128;

/// The last three bytes, the random record, belong to it only in the calls that use them.
pub(super) struct Fcb(pub [u8; 36]);

impl Fcb {
    pub const SEQUENTIAL_SIZE: usize = 33;
    const EXTENT: usize = 12;
    const MODULE: usize = 14;
    const RECORD_COUNT: usize = 15;
    const NEXT_RECORD: usize = 32;

    /// As the command processor makes one of a word such as `B:NOTES.*`.
    pub fn parse(word: &str) -> Fcb {
        let (mut fcb, word) = (Fcb([0; 36]), word.to_ascii_uppercase());
        let name = match word.as_bytes() {
            [drive @ b'A'..=b'P', b':', name @ ..] => {
                fcb.0[0] = drive - b'A' + 1;
                name
            }
            name => name,
        };
        let mut parts = name.splitn(2, |&byte| byte == b'.');
        for field in [1..9, 9..12] {
            let part = parts.next().unwrap_or_default();
            let star = part.iter().position(|&byte| byte == b'*').unwrap_or(usize::MAX);
            for (index, byte) in fcb.0[field].iter_mut().enumerate() {
                *byte = if index >= star { b'?' } else { part.get(index).copied().unwrap_or(b' ') };
            }
        }
        fcb
    }

    /// The name in lower case, unless it is one that CP/M or the folder's bounds forbid.
    pub fn name(&self) -> io::Result<String> {
        let part = |bytes: &[u8]| {
            let text: String =
                bytes.iter().map(|byte| char::from(byte & 0x7f).to_ascii_lowercase()).collect();
            let text = text.trim_end_matches(' ').to_owned();
            text.chars()
                .all(|letter| letter.is_ascii_graphic() && !"<>.,;:=?*[]/\\|\"".contains(letter))
                .then_some(text)
        };
        match (part(&self.0[1..9]), part(&self.0[9..12])) {
            (Some(stem), Some(extension)) if !stem.is_empty() => {
                Ok(if extension.is_empty() { stem } else { format!("{stem}.{extension}") })
            }
            _ => Err(io::ErrorKind::InvalidFilename.into()),
        }
    }

    pub fn has_wildcards(&self) -> bool {
        self.0[1..12].contains(&b'?')
    }

    /// Whether a file has a name that CP/M can hold, and that this one stands for.
    pub fn matches(&self, name: &str) -> bool {
        let other = Fcb::parse(name);
        other.name().is_ok_and(|whole| whole == name)
            && (1..12).all(|at| self.0[at] == b'?' || (self.0[at] & 0x7f).to_ascii_uppercase() == other.0[at])
    }

    /// The second name of a call to rename.
    pub fn new_name(&self) -> Fcb {
        Fcb(std::array::from_fn(|at| if at < 16 { self.0[at + 16] } else { 0 }))
    }

    /// Sets what opening a file of this size does.
    pub fn open(&mut self, size: u64) {
        let before = u64::from(self.0[Self::EXTENT]) * RECORDS_IN_EXTENT;
        self.0[Self::MODULE] = 0;
        self.0[Self::RECORD_COUNT] =
            size.div_ceil(RECORD as u64).saturating_sub(before).min(RECORDS_IN_EXTENT) as u8;
    }

    pub fn record(&self) -> u64 {
        let [module, extent, record] =
            [Self::MODULE, Self::EXTENT, Self::NEXT_RECORD].map(|at| u64::from(self.0[at]));
        (module * 32 + extent) * RECORDS_IN_EXTENT + record
    }

    pub fn seek(&mut self, record: u64) {
        self.0[Self::MODULE] = (record / RECORDS_IN_EXTENT / 32) as u8;
        self.0[Self::EXTENT] = (record / RECORDS_IN_EXTENT % 32) as u8;
        self.0[Self::NEXT_RECORD] = (record % RECORDS_IN_EXTENT) as u8;
    }

    pub fn random_record(&self) -> u64 {
        u32::from_le_bytes([self.0[33], self.0[34], self.0[35], 0]).into()
    }

    pub fn set_random_record(&mut self, record: u64) {
        self.0[Self::SEQUENTIAL_SIZE..].copy_from_slice(&record.to_le_bytes()[..3]);
    }
}
