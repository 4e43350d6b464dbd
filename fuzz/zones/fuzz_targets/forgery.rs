//! Finds the parts of a live file and recomputes its checksums, as someone who had read `docs/internals/format.md` could.

use std::ops::Range;

const MARKS: [usize; 2] = [512, 1024];
const SCHEMA: usize = 1536;
/// The numbers in a mark and in a record, each of which is followed by their CRC and a stamp.
const MARK_NUMBERS: usize = 5;
const RECORD_NUMBERS: usize = 10;
const RECORD: usize = 8 * (RECORD_NUMBERS + 2);

fn word(bytes: &[u8], at: usize) -> usize {
    u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize
}

fn set_word(bytes: &mut [u8], at: usize, value: u64) {
    bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
}

fn seal(bytes: &mut [u8], at: usize, numbers: usize) {
    let crc = crc32fast::hash(&bytes[at..at + 8 * numbers]);
    set_word(bytes, at + 8 * numbers, crc.into());
}

/// Offsets in the body.
struct Commit {
    record: usize,
    patches: Range<usize>,
}

/// Where things lay before any damage.
pub struct Layout {
    body: usize,
    /// From the last one whose patches are in the body.
    commits: Vec<Commit>,
}

impl Layout {
    pub fn of(file: &[u8]) -> Layout {
        let start = SCHEMA + word(file, 32);
        let (body, mark) = (&file[start..], MARKS.into_iter().max_by_key(|&mark| word(file, mark)).unwrap());
        let (mut record, mut commits) = (word(file, mark + 16), Vec::new());
        while record + RECORD <= body.len() && word(body, record + RECORD - 8) == word(file, 24) ^ record {
            let patches = record + RECORD + word(body, record);
            let end = patches + word(body, record + 8);
            commits.push(Commit { record, patches: patches..end });
            record = end;
        }
        Layout { body: start, commits }
    }

    /// The ranges of the file that are worth damaging. None is empty.
    pub fn parts(&self) -> Vec<Range<usize>> {
        let in_file = |range: Range<usize>| self.body + range.start..self.body + range.end;
        let mut parts = vec![in_file(0..self.commits.last().unwrap().patches.end), 0..40, SCHEMA..self.body];
        parts.extend(MARKS.map(|mark| mark..mark + 8 * (MARK_NUMBERS + 2)));
        for Commit { record, patches } in &self.commits {
            parts.extend([*record..record + RECORD, patches.clone()].map(in_file));
        }
        parts.retain(|part| !part.is_empty());
        parts
    }

    pub fn forge(&self, file: &mut [u8]) {
        let crc = crc32fast::hash(&[&file[16..40], &file[SCHEMA..self.body]].concat());
        file[12..16].copy_from_slice(&crc.to_le_bytes());
        MARKS.into_iter().for_each(|mark| seal(file, mark, MARK_NUMBERS));

        let body = &mut file[self.body..];
        let mut patched = body.to_vec();
        for (index, &Commit { record, ref patches }) in self.commits.iter().enumerate() {
            if index > 0 {
                apply(&body[patches.clone()], &mut patched[..record]);
            }
            let [earlier, own] =
                [0..record, record + RECORD..patches.end].map(|range| crc32fast::hash(&patched[range]));
            for copy in [&mut *body, &mut patched] {
                set_word(copy, record + 24, u64::from(earlier) | u64::from(own) << 32);
                seal(copy, record, RECORD_NUMBERS);
            }
        }
    }
}

/// Stops at the first patch that does not fit.
fn apply(mut patches: &[u8], body: &mut [u8]) -> Option<()> {
    loop {
        let (head, rest) = patches.split_at_checked(16)?;
        let (offset, len) = (word(head, 0), word(head, 8));
        body.get_mut(offset..)?.get_mut(..len)?.copy_from_slice(rest.get(..len)?);
        patches = rest.get(len.next_multiple_of(8)..)?;
    }
}
