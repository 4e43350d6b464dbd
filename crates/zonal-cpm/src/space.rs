//! What takes up a program's bytes.

use std::cmp::Reverse;
use std::fmt;

use zonal_slab::packed::{Geometry, Narrow};

use crate::System;

/// The parts of a section that the table names. It sums up the others.
const PARTS_SHOWN: usize = 12;

/// The parts of a program in the order of their addresses. It prints as a table.
///
/// ```
/// use zonal_cpm::Executable;
/// use zonal_scheme::Source;
///
/// let executable = Executable::build(&Source::new("hello.scm", r#"(display "hello")"#))?;
/// let total: usize = executable.space().parts.iter().map(|part| part.bytes).sum();
/// assert_eq!(total, executable.bytes().len());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Space {
    /// Their sizes add up to the file's.
    pub parts: Vec<Part>,
    /// The address from which the heap and the stack share memory.
    pub heap_start: u16,
}

/// A routine, a procedure or a constant.
///
/// [`Space`] has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// `runtime`, `messages`, `stubs`, `library`, `program` or `data`.
    pub section: &'static str,
    /// A procedure's name, or else the label in the listing.
    pub name: String,
    /// Its size.
    pub bytes: usize,
}

fn total<'p>(parts: impl IntoIterator<Item = &'p Part>) -> usize {
    parts.into_iter().map(|part| part.bytes).sum()
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for section in self.parts.chunk_by(|a, b| a.section == b.section) {
            writeln!(f, "{:>6}  {}", total(section), section[0].section)?;
            let mut parts: Vec<&Part> = section.iter().collect();
            parts.sort_by_key(|part| Reverse(part.bytes));
            let others = parts.split_off(PARTS_SHOWN.min(parts.len()));
            for part in parts {
                writeln!(f, "{:>14}  {}", part.bytes, part.name.escape_debug())?;
            }
            if !others.is_empty() {
                writeln!(f, "{:>14}  {} more", total(others.iter().copied()), others.len())?;
            }
        }
        let top = System::default().memory_top;
        let pages = usize::from(top.saturating_sub(self.heap_start)) / Narrow::PAGE;
        writeln!(f, "{:>6}  bytes in the file", total(&self.parts))?;
        writeln!(f, "{:>6}  bytes for heap and stack, if memory ends at {top:04X}h", pages * Narrow::PAGE)
    }
}
