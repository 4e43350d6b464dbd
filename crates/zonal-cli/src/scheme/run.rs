//! `zonal scheme run`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use zonal_scheme::{Console, Machine, Options, Outcome, Report, Source};

use super::{Failure, Invocation, MachineOptions, Status, complain, cpm, exit_code};

#[derive(Args)]
pub struct RunCommand {
    #[command(flatten)]
    invocation: Invocation,
    #[command(flatten)]
    machine: MachineOptions,
    /// Print where the heap's space goes, at the peak and at the end, to standard error
    #[arg(long)]
    report: bool,
    /// Draw the heap's pages at the peak
    #[arg(long, value_name = "FILE.svg", value_parser = svg_path)]
    map: Option<PathBuf>,
    /// Stop with an error after this many procedure calls and loop iterations
    #[arg(long, value_name = "COUNT")]
    steps: Option<u64>,
    /// Collect before every allocation, to test the collector
    #[arg(long)]
    collect_always: bool,
    /// On cpm, print the T-states (Z80 clock cycles) that the program took, to standard error
    #[arg(long)]
    t_states: bool,
    /// On cpm, make an uncaught error print the procedure and the line where it happened
    #[arg(long)]
    trace: bool,
}

/// A slip such as `--map prog.scm` must not write over the program.
fn svg_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_svg = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
    if is_svg { Ok(path) } else { Err("the map's name must end in .svg") }
}

impl RunCommand {
    pub fn execute(self) -> Status {
        let options = Options {
            arguments: self.invocation.command_line(),
            steps: self.steps,
            find_peak: self.report || self.map.is_some(),
            collect_always: self.collect_always,
            ..self.machine.options()
        };
        if cpm::is_com(&self.invocation.file) {
            if options.find_peak
                || options.collect_always
                || options.wide
                || self.trace
                || options.steps.is_some()
                || options.heap.is_some()
            {
                return Err(Failure::usage("of the options, only --t-states applies to a .COM file"));
            }
            return cpm::run_com(&self.invocation.file, &options, self.t_states);
        }
        let source = Source::read(&self.invocation.file)?;
        let (status, report) = if options.machine == Machine::Cpm {
            cpm::run(&source, &options, self.t_states, self.trace)
                .map(|(status, report)| (Ok(status), report))?
        } else if self.t_states {
            return Err(Failure::usage("--t-states needs --machine cpm"));
        } else {
            let Outcome { status, report } = zonal_scheme::run(&source, &options, Console::default());
            (status, report)
        };
        let is_shown = report.is_none_or(|report| self.show(&report, &source));
        Ok(status.map(|status| if is_shown { exit_code(status) } else { ExitCode::FAILURE })?)
    }

    /// False if the map could not be written.
    fn show(&self, report: &Report, source: &Source) -> bool {
        if self.report {
            complain(report);
        }
        let Some(path) = &self.map else { return true };
        std::fs::write(path, report.peak.svg(&format!("{} at its peak", source.name())))
            .inspect_err(|cause| complain(&format_args!("error: cannot write {}: {cause}", path.display())))
            .is_ok()
    }
}
