//! `search WORD [DIR] [INDEX]` prints the text files below DIR that hold WORD.
//!
//! The word index is a zone that lives in its file. The first run builds it; later runs commit only the words that
//! files have gained or lost. Any number may run at once.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{env, fs};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use walkdir::{DirEntry, WalkDir};
use zonal::{Editor, Empty, Ref, ZoneFile, zoned};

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
    /// Set only during an update.
    outdated: bool,
}

/// A file's size and the nanosecond of its last change.
type Stamp = [u64; 2];

type Words = BTreeSet<String>;

/// The files below a folder: for each name, the path to read and its stamp.
type Listing = BTreeMap<String, (PathBuf, Stamp)>;

impl Index {
    /// The files that have changed or gone since they were read.
    fn outdated<'a>(&'a self, listing: &'a Listing) -> impl Iterator<Item = &'a Ref<File>> {
        self.files
            .values()
            .filter(|file| listing.get(&*file.path).is_none_or(|(_, stamp)| *stamp != file.stamp))
    }

    fn is_current(&self, listing: &Listing) -> bool {
        self.files.len() == listing.len() && self.outdated(listing).next().is_none()
    }
}

/// Brings the index up to date, and returns how many files it read.
fn update(z: &mut Editor<'_, Index>, listing: &Listing) -> usize {
    let mut read = 0;
    let mut read_words = |name: &str| {
        let (path, stamp) = listing.get(name)?;
        let words = words_in(path).inspect_err(|error| eprintln!("skipped {path:?}: {error}")).ok()?;
        read += 1;
        Some((words, trusted(*stamp)))
    };

    let outdated: Vec<_> = z.outdated(listing).map(|file| (file.path.to_string(), z.handle(file))).collect();
    let mut new_words = BTreeMap::new();
    for (name, file) in &outdated {
        z[*file].outdated = true;
        if let Some((words, stamp)) = read_words(name) {
            z[*file].stamp = stamp;
            new_words.insert(name.as_str(), words);
        } else {
            z.files_mut().remove(name);
        }
    }
    if !outdated.is_empty() {
        drop_lost_words(z, &mut new_words);
    }
    for (name, file) in &outdated {
        z[*file].outdated = false;
        for word in new_words.remove(name.as_str()).unwrap_or_default() {
            z.words_mut().entry(word).or_insert(Empty).push(*file);
        }
    }

    for name in listing.keys() {
        if !z.files.contains_key(name)
            && let Some((words, stamp)) = read_words(name)
        {
            let file = z.add(NewFile { path: name, stamp, outdated: false });
            z.files_mut().insert(name, file);
            for word in words {
                z.words_mut().entry(word).or_insert(Empty).push(file);
            }
        }
    }
    read
}

/// Takes each outdated file off the lists of the words that it no longer has. Of its words, `new_words` keeps those
/// that do not list it yet. A commit costs what is written, so every other list is only read.
fn drop_lost_words(z: &mut Editor<'_, Index>, new_words: &mut BTreeMap<&str, Words>) {
    let mut lost = Vec::new();
    for (word, files) in &z.words {
        // From the back, so that removing one leaves the places of the rest as they are.
        for (place, file) in files.iter().enumerate().rev().filter(|(_, file)| file.outdated) {
            if !new_words.get_mut(&*file.path).is_some_and(|words| words.remove(&**word)) {
                lost.push((word.to_string(), place));
            }
        }
    }
    for (word, place) in lost {
        if z.words[&word].len() == 1 {
            z.words_mut().remove(&word);
        } else if let Some(files) = z.words_mut().get_mut(&word) {
            files.swap_remove(place);
        }
    }
}

fn words_in(path: &Path) -> io::Result<Words> {
    let bytes = fs::read(path)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    // A NUL marks a file that is not text. It is listed all the same, so as not to be read again.
    Ok(words_of(if text.contains('\0') { "" } else { &text }).collect())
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
    let name = folder.to_string_lossy();
    let empty = || NewIndex { folder: &*name, files: Empty, words: Empty };
    let mut zone = ZoneFile::<Index>::open_or_create(&index, empty())?;
    eprintln!("opened the index in {:.2?}", start.elapsed());

    let (start, mut read) = (Instant::now(), 0);
    if zone.folder != name || !zone.is_current(&list(&folder, &index)?) {
        read = zone.transact(|z| {
            if z.folder != name {
                z.set(empty());
            }
            // Another run may have committed meanwhile, and an older listing would undo its work.
            Ok::<_, Box<dyn Error>>(update(z, &list(&folder, &index)?))
        })?;
    }
    eprintln!("read {read} of {} files in {:.2?}", zone.files.len(), start.elapsed());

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
