//! One process builds a graph in shared memory. A second maps it at another address and reads it with no copy.

use std::error::Error;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use memmap2::{Mmap, MmapMut};
use zonal::{BTreeMap, Empty, ErrorKind, PlaceError, Ref, Zone, zoned};

#[zoned]
struct Station {
    name: zonal::String,
    next: zonal::Vec<Ref<Station>>,
}

type Network = BTreeMap<zonal::String, Ref<Station>>;

/// Builds a ring of stations in `memory`, and returns the length of its image.
fn build_ring(memory: &mut [u8], stations: u32) -> Result<usize, zonal::Error> {
    let image = Zone::<Network>::build_in_buffer(memory, Empty, |z| {
        let mut ring = Vec::new();
        for name in (0..stations).map(|number| format!("Station {number}")) {
            let station = z.try_add(NewStation { name: &name, next: Empty })?;
            z.try_insert(&name, station)?;
            ring.push(station);
        }
        for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
            z[from].next_mut().try_push(to)?;
        }
        Ok(())
    })?;
    Ok(image.len())
}

fn write() -> Result<(), Box<dyn Error>> {
    // On Linux a file in /dev/shm is POSIX shared memory. Elsewhere any mapped file is shared through its pages.
    let folder = if cfg!(target_os = "linux") { "/dev/shm".into() } else { std::env::temp_dir() };
    let file = tempfile::NamedTempFile::new_in(folder)?;
    file.as_file().set_len(1 << 20)?;
    // SAFETY: the file is private to this program, whose reader starts once the writing is done.
    let mut memory = unsafe { MmapMut::map_mut(file.as_file())? };

    let error = build_ring(&mut memory, 100_000).expect_err("1 MiB cannot hold them");
    assert_eq!(error.kind(), ErrorKind::Place(PlaceError::Full));
    println!("writer: 100000 stations: {error}");

    let len = build_ring(&mut memory, 1000)?;
    println!("writer: 1000 stations in {len} bytes at {:p}", memory.as_ptr());
    let address = memory.as_ptr().addr().to_string();
    let status = Command::new(std::env::current_exe()?).arg(file.path()).arg(address).status()?;
    if status.success() { Ok(()) } else { Err("the reader failed".into()) }
}

fn read(path: &Path, writers_address: usize) -> Result<(), Box<dyn Error>> {
    let file = File::open(path)?;
    // SAFETY: the writer waits for this process, and changes nothing meanwhile.
    let mappings = unsafe { [Mmap::map(&file)?, Mmap::map(&file)?] };
    let memory =
        mappings.iter().find(|memory| memory.as_ptr().addr() != writers_address).expect("they differ");

    let network = Zone::<Network>::view_in_buffer(memory)?;
    let first = &network["Station 0"];
    let others = std::iter::successors(first.next.first(), |station| station.next.first());
    let stops = 1 + others.take_while(|station| !Ref::ptr_eq(station, first)).count();
    println!("reader: {stops} stops lead back to {}, at {:p}", first.name, memory.as_ptr());
    assert!(stops == 1000 && memory.as_ptr_range().contains(&first.name.as_ptr()));
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    match &std::env::args().collect::<Vec<_>>()[1..] {
        [path, address] => read(path.as_ref(), address.parse()?),
        _ => write(),
    }
}
