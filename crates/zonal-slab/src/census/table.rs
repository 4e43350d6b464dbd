//! A census as text.

use super::{Census, Usage};
use std::fmt;

impl Census {
    /// The parts that add up to `heap_bytes`, by name. The stack is left out when it has no pages.
    pub(super) fn parts(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let Usage { live, rounding, tails, free_slots } = self.used;
        let stack = (self.stack_bytes > 0).then_some(("stack", self.stack_bytes));
        [("live", live), ("rounding", rounding), ("page tails", tails), ("free slots", free_slots)]
            .into_iter()
            .chain([("free pages", self.free_bytes)])
            .chain(stack)
    }

    pub(super) fn percent(&self, bytes: usize) -> f64 {
        100.0 * bytes as f64 / self.heap_bytes.max(1) as f64
    }
}

impl fmt::Display for Census {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let w = self.heap_bytes.to_string().len().max(8) + 2;
        let mut row = |label: &str, cells: [&dyn fmt::Display; 6]| {
            let [pages, objects, live, rounding, tails, free] = cells;
            writeln!(f, "{label:<18}{pages:>7}{objects:>w$}{live:>w$}{rounding:>w$}{tails:>w$}  {free:>w$}")
        };
        row("class", [&"pages", &"objects", &"live", &"rounding", &"tails", &"free slots"])?;
        let objects = self.classes.iter().map(|class| class.objects).sum();
        let classes =
            self.classes.iter().map(|class| (class.label(), class.pages, class.objects, class.usage));
        let all = ("all".to_owned(), self.used.total() / self.page_size, objects, self.used);
        for (label, pages, objects, usage) in classes.chain([all]) {
            row(&label, [&pages, &objects, &usage.live, &usage.rounding, &usage.tails, &usage.free_slots])?;
        }

        writeln!(f)?;
        for (name, bytes) in self.parts() {
            writeln!(f, "{name:<18}{bytes:>w$} B {:>6.1}%", self.percent(bytes))?;
        }
        let (pages, page_size) = (self.pages.len(), self.page_size);
        writeln!(f, "{:<18}{:>w$} B  in {pages} pages of {page_size} B", "heap", self.heap_bytes)?;
        writeln!(f, "{:<18}{:>w$} B", "longest free run", self.longest_free_run)?;
        writeln!(f, "{:<18}{:>w$} B  besides the heap", "bookkeeping", self.bookkeeping_bytes)?;
        write!(f, "{:<18}{:>w$}", "collections", self.collections.count)?;
        // A heap opened from another machine's bytes has a count but no times.
        if !self.collections.total_pause.is_zero() {
            let (total, longest) = (self.collections.total_pause, self.collections.longest_pause);
            write!(f, "    pausing {total:.1?} in all, {longest:.1?} at most")?;
        }
        Ok(())
    }
}
