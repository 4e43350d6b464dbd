//! What Linux counts: the bytes written to a disk, and this process's memory.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{major, minor};

/// The bytes that the disk which holds this file has been sent, by anyone. `None` if it is not on one block device.
///
/// A process's own count would not do: it charges a whole cached extent, up to megabytes, for one changed byte.
pub fn bytes_written(file: &Path) -> Option<f64> {
    let device = fs::metadata(file).unwrap().dev();
    let counts =
        fs::read_to_string(format!("/sys/dev/block/{}:{}/stat", major(device), minor(device))).ok()?;
    let sectors: f64 = counts.split_whitespace().nth(6)?.parse().ok()?;
    Some(sectors * 512.0)
}

fn peak_bytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").expect("this suite needs Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0
}

/// The most by which this process's resident memory grows during `work`.
pub fn peak_growth(work: impl FnOnce()) -> f64 {
    // This sets the peak to what is resident now.
    fs::write("/proc/self/clear_refs", "5").unwrap();
    let before = peak_bytes();
    work();
    peak_bytes() - before
}
