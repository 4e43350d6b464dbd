//! `zonal scheme fit`

use std::io;

use clap::Args;
use zonal_scheme::{Options, Source};

use super::{Invocation, MachineName, Status, cpm, print};

#[derive(Args)]
pub struct Fit {
    #[command(flatten)]
    invocation: Invocation,
    /// The machine to run on
    #[arg(long, value_enum, ignore_case = true, default_value = "64k")]
    machine: MachineName,
    /// On 64k and cpm, include floats and 32-bit integers even if the program does not appear to need them
    #[arg(long)]
    wide: bool,
    /// Also print where the space goes at the peak, in the smallest heap
    #[arg(long)]
    report: bool,
}

impl Fit {
    pub fn execute(self) -> Status {
        let options = Options {
            machine: self.machine.into(),
            wide: self.wide,
            arguments: self.invocation.command_line(),
            ..Options::default()
        };
        let source = Source::read(&self.invocation.file)?;
        let fit = match self.machine {
            MachineName::Cpm => cpm::fit(&source, &options)?,
            _ => zonal_scheme::fit(&source, &options, io::stdin().lock())?,
        };
        Ok(if self.report { print(&format_args!("{fit}\n\n{}", fit.peak)) } else { print(&fit) })
    }
}
