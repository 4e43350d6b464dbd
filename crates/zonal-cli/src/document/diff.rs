//! `zonal diff`.

use std::io;
use std::path::PathBuf;

use clap::Args;
use zonal_writ::Error;

use super::files::is_standard;
use super::opened::{Opened, SyntaxName};
use super::output::{Printer, Style, unless_of_output};

#[derive(Args)]
pub struct Diff {
    /// An image or a file of text, or - for standard input
    old: PathBuf,
    /// The image or file of text to compare it with
    new: PathBuf,
    /// The syntax of text files [default: by its extension, otherwise json]
    #[arg(long, value_enum, ignore_case = true, value_name = "SYNTAX")]
    from: Option<SyntaxName>,
    #[command(flatten)]
    style: Style,
}

impl Diff {
    pub fn execute(self) -> Result<(), Error> {
        if is_standard(&self.old) && is_standard(&self.new) {
            return Err(io::Error::other("only one of the two files can be standard input").into());
        }
        let old = Opened::new(&self.old)?.read_whole(self.from)?;
        let new = Opened::new(&self.new)?.read_whole(self.from)?;
        let (patch, mut printer) = (old.diff(&new)?, Printer::new(self.style));
        printer.print(&patch).map_err(|error| unless_of_output(error, |error| error.in_file("the patch")))?;
        printer.flush()
    }
}
