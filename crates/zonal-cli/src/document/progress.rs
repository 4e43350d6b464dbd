//! A bar on a terminal, for work that takes more than a moment.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Less text, or a smaller image, is done in about a tenth of a second.
const LONG_TEXT: u64 = 32 << 20;
const LONG_IMAGE: u64 = 128 << 20;

/// Draws on standard error if that is a terminal, and leaves nothing there once it is dropped.
pub struct Progress(pub ProgressBar);

impl Progress {
    /// A bar for work on `size` bytes of text.
    pub fn of_text(work: &'static str, size: u64) -> Progress {
        Progress::new(work, size, LONG_TEXT, "{msg:8} {wide_bar} {decimal_bytes} of {decimal_total_bytes}")
    }

    /// A spinner for work on an image of `size` bytes.
    pub fn of_image(work: &'static str, size: u64) -> Progress {
        Progress::new(work, size, LONG_IMAGE, "{msg:8} {spinner} {decimal_total_bytes}")
    }

    fn new(work: &'static str, size: u64, long: u64, template: &str) -> Progress {
        if size < long {
            return Progress(ProgressBar::hidden());
        }
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        let bar =
            ProgressBar::new(size).with_style(style).with_message(work).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Progress(bar)
    }
}
