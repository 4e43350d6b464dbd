//! `search WORD [DIR] [INDEX]` prints the text files below DIR that hold WORD.
//!
//! The word index is a zone. The first run builds and saves it; later runs open it, and edit in place only what
//! belongs to files that were added, changed or deleted.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{env, fs};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use walkdir::{DirEntry, WalkDir};
use zonal::image::Update;
use zonal::{Editor, Empty, Ref, Zone, zoned};

#[zoned]
struct Index {
    folder: zonal::String,
    files: zonal::HashMap<zonal::String, Ref<File>>,
    words: zonal::HashMap<zonal::String, zonal::Vec<Ref<File>>>,
}

#[zoned]
struct File {
    path: zonal::String,
    stamp: [u64; 2],
    outdated: bool,
}

/// A file's size and the nanosecond of its last change.
type Stamp = [u64; 2];

/// The files below a folder: for each name, the path to read and its stamp.
type Listing = BTreeMap<String, (PathBuf, Stamp)>;

/// Brings the index up to date, and returns how many files it dropped and how many it read.
fn update(z: &mut Editor<'_, Index>, listing: &Listing) -> (usize, usize) {
    let is_outdated =
        |file: &&Ref<File>| listing.get(&*file.path).is_none_or(|(_, stamp)| *stamp != file.stamp);
    let outdated: Vec<_> = z.files.values().filter(is_outdated).map(|file| z.handle(file)).collect();
    for &file in &outdated {
        z[file].outdated = true;
    }
    if !outdated.is_empty() {
        z.files_mut().retain(|_, file| !file.outdated);
        z.words_mut().for_each_mut(|files| files.retain(|file| !file.outdated));
        z.words_mut().retain(|_, files| !files.is_empty());
    }

    let known = z.files.len();
    for (name, (path, stamp)) in listing {
        if z.files.contains_key(name) {
            continue;
        }
        let Ok(bytes) = fs::read(path).inspect_err(|error| eprintln!("skipped {path:?}: {error}")) else {
            continue;
        };
        let file = z.add(NewFile { path: name, stamp: trusted(*stamp), outdated: false });
        z.files_mut().insert(name, file);
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        // A NUL marks a file that is not text. It is listed all the same, so as not to be read again.
        for word in words_of(if text.contains('\0') { "" } else { &text }) {
            let files = z.words_mut().entry(word).or_insert(Empty);
            if files.last().is_none_or(|last| *last != file) {
                files.push(file);
            }
        }
    }
    (outdated.len(), z.files.len() - known)
}

/// A file that changed within the clock's last tick could change again under the same stamp, so it gets none.
fn trusted(stamp: Stamp) -> Stamp {
    let now = nanoseconds(SystemTime::now());
    if Duration::from_nanos(now.abs_diff(stamp[1])) < Duration::from_millis(20) {
        [u64::MAX; 2]
    } else {
        stamp
    }
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || is_combining_mark(c)
}

/// The words of a text, each in one spelling: `ß` as `ss`, and an accent as one character with its letter.
fn words_of(text: &str) -> impl Iterator<Item = String> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()).map(|word| match word.is_ascii() {
        true => word.to_ascii_lowercase(),
        false => word.to_lowercase().to_uppercase().to_lowercase().nfc().collect(),
    })
}

/// Leaves out Git's folder, caches such as Cargo's `target`, and the index itself.
fn list(folder: &Path, index: &Path) -> io::Result<Listing> {
    let index = fs::canonicalize(index).ok();
    let is_left_out = |entry: &DirEntry| {
        entry.file_name() == ".git"
            || (entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists())
    };
    let mut listing = Listing::new();
    for entry in WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|entry| !is_left_out(entry)) {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((metadata, path)) if metadata.is_file() && Some(&path) != index.as_ref() => {
                let name = path.strip_prefix(folder).unwrap_or(&path).display().to_string();
                listing.insert(name, (path, [metadata.len(), nanoseconds(metadata.modified()?)]));
            }
            Ok(_) => {}
            Err(error) => eprintln!("skipped: {:?}", error.to_string()),
        }
    }
    Ok(listing)
}

fn search(word: &str, shown: Option<PathBuf>, index: Option<PathBuf>) -> Result<(), Box<dyn Error>> {
    let folder = shown.clone().unwrap_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    let folder = fs::read_dir(&folder)
        .and(fs::canonicalize(&folder))
        .map_err(|error| format!("{folder:?}: {error}"))?;
    let index = index.unwrap_or(env::current_exe()?.with_extension("zone"));

    let start = Instant::now();
    let empty = Zone::<Index>::new(NewIndex { folder: folder.to_string_lossy(), files: Empty, words: Empty });
    empty.save_if_absent(&index)?;
    // Runs at the same time take turns from here on, so none reads a file that another has just indexed.
    let turn = Update::begin(&index)?;
    let opened = Zone::<Index>::open(&index)?;
    let is_new = opened.folder != empty.folder;
    let mut zone = if is_new { empty } else { opened };
    eprintln!("opened the index in {:.2?}", start.elapsed());

    let (start, listing) = (Instant::now(), list(&folder, &index)?);
    let (dropped, read) = zone.edit(|z| update(z, &listing));
    eprintln!("read {read} of {} files and dropped {dropped} in {:.2?}", listing.len(), start.elapsed());

    if is_new || dropped + read > 0 {
        let start = Instant::now();
        turn.save(&zone)?;
        eprintln!("saved {} words in {:.2?}", zone.words.len(), start.elapsed());
    } else {
        drop(turn);
    }

    let start = Instant::now();
    let mut found: Vec<&str> = zone.words.get(word).into_iter().flatten().map(|file| &*file.path).collect();
    eprintln!("found {} files in {:.2?}", found.len(), start.elapsed());
    found.sort_unstable();
    for name in found {
        let path = shown.clone().unwrap_or_default().join(name).display().to_string();
        match writeln!(io::stdout(), "{}", path.replace(char::is_control, "?")) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
            written => written?,
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1);
    let word =
        arguments.next().and_then(|word| word.into_string().ok()).filter(|word| word.chars().all(is_in_word));
    let (folder, index) = (arguments.next().map(PathBuf::from), arguments.next().map(PathBuf::from));
    let (Some(word), None) = (word.and_then(|word| words_of(&word).next()), arguments.next()) else {
        eprintln!("usage: search WORD [DIR] [INDEX], where WORD is letters, digits and underscores");
        return ExitCode::from(2);
    };
    if let Err(error) = search(&word, folder, index) {
        eprintln!("search: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
