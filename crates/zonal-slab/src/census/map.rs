//! A census as a picture: a cell for each page, filled from the bottom with what its bytes are spent on.

use super::{Census, PageCensus, PageUse, Usage};
use svg::Document;
use svg::node::element::{Group, Rectangle, Text, Title};

const COLUMNS: usize = 32;
/// Past this many pages, a cell stands for several.
const MOST_CELLS: usize = 32 * COLUMNS;
const CELL: f64 = 24.0;
const PITCH: f64 = CELL + 3.0;
const MARGIN: f64 = 20.0;
const GRID_TOP: f64 = 72.0;
const GRID_WIDTH: f64 = COLUMNS as f64 * PITCH;
const LEGEND_LINE: f64 = 20.0;
const LEGEND_COLUMNS: usize = 4;

/// Reds are kept for the three kinds of loss, so no class has one.
const CLASS_COLOURS: [&str; 13] = [
    "#2b6cb0", "#2f9e6e", "#7b5ec7", "#17a5b8", "#7f9c2c", "#1b3a6b", "#b07cc6", "#176552", "#6fa8e8",
    "#9b8557", "#4c2a85", "#8fd3b6", "#5c4a1e",
];
const LIVE: &str = "#4a5568";
const ROUNDING: &str = "#f59e0b";
const TAIL: &str = "#c53030";
const FREE_SLOTS: &str = "#fbd5d0";
const FREE_PAGE: &str = "#f3f4f6";
const STACK: &str = "#a0aec0";

impl Census {
    /// An SVG map of the pages, lowest first, under `title`. Past 1,024 pages, a cell stands for several.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// heap.string(b"something to draw", ())?;
    /// assert!(heap.census().svg("One string").contains("<svg"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn svg(&self, title: &str) -> String {
        let title: String = title.chars().map(|c| if is_printable(c) { c } else { '\u{FFFD}' }).collect();
        let pages_per_cell = self.pages.len().div_ceil(MOST_CELLS).max(1);
        let cells = self.pages.chunks(pages_per_cell);
        let legend_top = GRID_TOP + cells.len().div_ceil(COLUMNS) as f64 * PITCH + 16.0;
        let (legend, bottom) = self.legend(legend_top);
        let (width, height) = (GRID_WIDTH + 2.0 * MARGIN, bottom + MARGIN);
        let document = Document::new()
            .set("width", width)
            .set("height", height)
            .set("viewBox", (0, 0, width, height))
            .set("font-family", "sans-serif")
            .set("font-size", 12)
            .add(rectangle(0.0, 0.0, width, height, "#ffffff"))
            .add(text(MARGIN, 32.0, &title).set("font-size", 17).set("font-weight", "bold"))
            .add(text(MARGIN, 54.0, &self.caption(pages_per_cell)))
            .add(legend);
        let cells = cells.enumerate().map(|(index, pages)| self.cell(index, index * pages_per_cell, pages));
        cells.fold(document, Document::add).to_string()
    }

    /// When there are more classes than colours, neighbours in size share one.
    fn class_colours(&self) -> impl Iterator<Item = &'static str> {
        let (classes, colours) = (self.classes.len(), CLASS_COLOURS.len());
        (0..classes).map(move |class| CLASS_COLOURS[class * colours / classes.max(colours)])
    }

    fn caption(&self, pages_per_cell: usize) -> String {
        let scale = if pages_per_cell == 1 { "one".to_owned() } else { pages_per_cell.to_string() };
        format!(
            "{} bytes in {} pages of {}, {scale} to a cell, lowest first. Longest free run: {} bytes. Collections: {}.",
            self.heap_bytes,
            self.pages.len(),
            self.page_size,
            self.longest_free_run,
            self.collections.count
        )
    }

    fn cell(&self, index: usize, first_page: usize, pages: &[PageCensus]) -> Group {
        let (mut live, mut usage, mut stack) = (vec![0; self.classes.len()], Usage::default(), 0);
        for page in pages {
            usage += page.usage;
            match page.owner {
                PageUse::Class(class) => live[class] += page.usage.live,
                PageUse::Stack => stack += self.page_size,
                PageUse::Free => {}
            }
        }
        let owner = match pages {
            [PageCensus { owner: PageUse::Class(class), .. }] => self.classes[*class].label(),
            [PageCensus { owner: PageUse::Free, .. }] => "free".to_owned(),
            [_] => "stack".to_owned(),
            _ => format!("and {} more", pages.len() - 1),
        };
        let (x, y) = (MARGIN + (index % COLUMNS) as f64 * PITCH, GRID_TOP + (index / COLUMNS) as f64 * PITCH);
        let mut cell = Group::new()
            .add(Title::new(format!("page {first_page}, {owner}: {} bytes live", usage.live)))
            .add(rectangle(x, y, CELL, CELL, FREE_PAGE));
        let losses =
            [(usage.rounding, ROUNDING), (usage.free_slots, FREE_SLOTS), (usage.tails, TAIL), (stack, STACK)];
        let layers = live.into_iter().zip(self.class_colours()).chain(losses);
        let mut top = y + CELL;
        for (bytes, colour) in layers.filter(|&(bytes, _)| bytes > 0) {
            let height = CELL * bytes as f64 / (pages.len() * self.page_size) as f64;
            top -= height;
            cell = cell.add(rectangle(x, top, CELL, height, colour));
        }
        cell
    }

    /// The totals, then each class's live bytes; and where the legend ends.
    fn legend(&self, mut top: f64) -> (Group, f64) {
        let totals = self.parts().zip([LIVE, ROUNDING, TAIL, FREE_SLOTS, FREE_PAGE, STACK]);
        let totals = totals.map(|((name, bytes), colour)| {
            (format!("{name}: {bytes} ({:.1}%)", self.percent(bytes)), colour)
        });
        let classes =
            self.classes.iter().map(|class| format!("{}: {} live", class.label(), class.usage.live));
        let classes = classes.zip(self.class_colours());
        let mut legend = Group::new();
        for entries in [totals.collect::<Vec<_>>(), classes.collect()] {
            for (index, (label, colour)) in entries.iter().enumerate() {
                let x = MARGIN + (index % LEGEND_COLUMNS) as f64 * GRID_WIDTH / LEGEND_COLUMNS as f64;
                let y = top + (index / LEGEND_COLUMNS) as f64 * LEGEND_LINE;
                legend = legend.add(rectangle(x, y, 12.0, 12.0, colour)).add(text(x + 18.0, y + 10.5, label));
            }
            top += entries.len().div_ceil(LEGEND_COLUMNS) as f64 * LEGEND_LINE + 8.0;
        }
        (legend, top - 16.0)
    }
}

/// XML has no way to write control characters or these two non-characters.
fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{FFFE}' | '\u{FFFF}')
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> Rectangle {
    let round = |length: f64| (length * 100.0).round() / 100.0;
    Rectangle::new()
        .set("x", x)
        .set("y", round(y))
        .set("width", width)
        .set("height", round(height))
        .set("fill", colour)
}

fn text(x: f64, y: f64, content: &str) -> Text {
    Text::new(content).set("x", x).set("y", y).set("fill", "#1a202c")
}
