//! Gathers lines until they make whole forms.

use crate::front::skim;
use crate::{Error, ErrorKind, Source};

/// What has been typed at a REPL since its last evaluation. It avoids parsing a long form again after each of its
/// lines.
///
/// ```
/// let mut typed = zonal_scheme::Typed::default();
/// assert!(typed.add_line("(+ 1", "input").is_none());
/// assert_eq!(typed.add_line("2)", "input").unwrap().text(), "(+ 1\n2)\n");
/// assert!(typed.is_empty());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Typed {
    text: String,
    /// This much of the text ends between two tokens, and inside `open` lists.
    skimmed: usize,
    open: usize,
}

impl Typed {
    /// Adds a line, without its line end. Once the text is complete, or has an error that more lines cannot mend,
    /// this returns it as a source with the given name.
    pub fn add_line(&mut self, line: &str, name: &str) -> Option<Source> {
        self.text.extend([line, "\n"]);
        match skim(&Source::new(name, &self.text[self.skimmed..]), self.open) {
            Ok(open) => (self.skimmed, self.open) = (self.text.len(), open),
            Err(error) if error.kind() == ErrorKind::Incomplete => return None,
            Err(_) => self.open = 0,
        }
        if self.open > 0 {
            return None;
        }
        let source = Source::new(name, &self.text);
        if source.check().is_err_and(|error| error.kind() == ErrorKind::Incomplete) {
            return None;
        }
        *self = Typed::default();
        Some(source)
    }

    /// Whether no line is waiting.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Call this at the end of the input.
    ///
    /// # Errors
    ///
    /// If a form is unfinished.
    pub fn finish(self, name: &str) -> Result<(), Error> {
        Source::new(name, &self.text).check()
    }
}
