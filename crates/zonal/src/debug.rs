//! Keeps `Debug` finite: it prints each shared object once, and stops at a depth that any stack can hold.

use core::fmt::{self, Debug, Formatter};

/// How many boxes, vectors, maps and `Ref`s deep `Debug` goes before it prints `..`.
#[cfg(feature = "std")]
const DEPTH_LIMIT: u32 = 100;

#[cfg(feature = "std")]
mod printing {
    use core::cell::RefCell;
    use core::mem::ManuallyDrop;

    /// The outermost `Debug` call of a zoned container on this thread, and all within it.
    #[derive(Default)]
    pub(super) struct Printing {
        pub(super) depth: u32,
        /// The label of each shared object printed so far, by its address.
        pub(super) labels: hashbrown::HashMap<usize, usize>,
    }

    std::thread_local! {
        /// It holds no memory between calls. Without a destructor it can still be used while the thread ends.
        pub(super) static PRINTING: RefCell<ManuallyDrop<Printing>> = RefCell::default();
    }

    /// Leaves a level, also when a `Debug` impl panics.
    pub(super) struct Level;

    impl Drop for Level {
        fn drop(&mut self) {
            PRINTING.with_borrow_mut(|printing| {
                printing.depth -= 1;
                if printing.depth == 0 {
                    **printing = Printing::default();
                }
            });
        }
    }
}

/// Prints the content of a container, one level deeper.
pub(crate) fn nested(
    f: &mut Formatter<'_>,
    content: impl FnOnce(&mut Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    #[cfg(feature = "std")]
    let _level = {
        if printing::PRINTING.with_borrow(|printing| printing.depth == DEPTH_LIMIT) {
            return f.write_str("..");
        }
        printing::PRINTING.with_borrow_mut(|printing| printing.depth += 1);
        printing::Level
    };
    content(f)
}

/// Prints a shared object as `#1 value` the first time, and as `#1` after that.
#[cfg(feature = "std")]
pub(crate) fn shared(f: &mut Formatter<'_>, address: usize, value: &dyn Debug) -> fmt::Result {
    nested(f, |f| {
        let (label, new) = printing::PRINTING.with_borrow_mut(|printing| {
            let next = printing.labels.len() + 1;
            let label = *printing.labels.entry(address).or_insert(next);
            (label, label == next)
        });
        write!(f, "#{label}")?;
        if new { f.write_str(" ").and_then(|()| value.fmt(f)) } else { Ok(()) }
    })
}

/// With no thread-local memory of what was printed, a cycle would never end.
#[cfg(not(feature = "std"))]
pub(crate) fn shared(f: &mut Formatter<'_>, address: usize, _: &dyn Debug) -> fmt::Result {
    write!(f, "Ref({address:#x})")
}
