//! `zonal scheme build`, and the `cpm` machine of `run` and `fit`.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use zonal_cpm::{Executable, RunError, Streams, System, Watch, time_at_4_mhz};
use zonal_scheme::{Console, Fit, Options, Report, Source};

use super::{Failure, Status, complain, print};

#[derive(Args)]
pub struct Build {
    /// The program's source
    file: PathBuf,
    /// Where to write the program [default: the source's name with .com, in this folder]
    #[arg(short, long, value_name = "PROG.COM", value_parser = com_path)]
    output: Option<PathBuf>,
    /// Print the whole program as assembly source
    #[arg(long)]
    listing: bool,
    /// Print what takes up the space
    #[arg(long, conflicts_with = "listing")]
    sizes: bool,
}

/// CP/M runs nothing else, and a slip such as `-o prog.scm` must not write over the source.
fn com_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_com = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("com"));
    if is_com { Ok(path) } else { Err("the program's name must end in .COM") }
}

impl Build {
    pub fn execute(self) -> Status {
        let executable = Executable::build(&Source::read(&self.file)?)?;
        let beside = || Path::new(self.file.file_name().unwrap_or_default()).with_extension("com");
        let path = self.output.unwrap_or_else(beside);
        if same_file::is_same_file(&path, &self.file).unwrap_or(false) {
            return Err(Failure::usage("the program would replace its source: name another file with -o"));
        }
        std::fs::write(&path, executable.bytes())
            .map_err(|cause| Failure::new(format_args!("cannot write {}: {cause}", path.display())))?;
        if executable.least_memory_top() > System::default().memory_top {
            let top = executable.least_memory_top();
            complain(&format_args!(
                "warning: the program needs memory up to {top:04X}h, more than most systems have"
            ));
        }
        Ok(match (self.listing, self.sizes) {
            (true, _) => print(&executable.listing().trim_end()),
            (_, true) => print(&executable.space().to_string().trim_end()),
            _ => ExitCode::SUCCESS,
        })
    }
}

fn system(executable: &Executable, options: &Options) -> Result<System, Failure> {
    let system = System { arguments: options.arguments[1..].to_vec(), ..System::default() };
    let Some(heap) = options.heap else { return Ok(system) };
    let memory_top = executable.memory_top_for(heap).map_err(|room| {
        let (least, most) = room.into_inner();
        Failure::usage(format_args!(
            "on cpm this program's heap and stack can have from {least} to {most} bytes"
        ))
    })?;
    Ok(System { memory_top, ..system })
}

/// The exit status, and the report if the options ask for one.
pub fn run(
    source: &Source,
    options: &Options,
    shows_t_states: bool,
) -> Result<(i32, Option<Report>), Failure> {
    if options.steps.is_some() {
        return Err(Failure::usage("--steps does not apply to cpm, whose programs count no steps"));
    }
    let (executable, mut console) = (Executable::build(source)?, Console::default());
    let streams =
        Streams { input: &mut console.input, output: &mut console.output, errors: &mut console.errors };
    let watch = Watch { heap: options.find_peak, collect_always: options.collect_always };
    let outcome = match executable.run(&system(&executable, options)?, streams, watch) {
        Err(RunError::Console(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => return Ok((0, None)),
        outcome => outcome?,
    };
    for place in &outcome.backtrace {
        complain(&format_args!("  at {place}"));
    }
    if shows_t_states {
        let seconds = time_at_4_mhz(outcome.t_states).as_secs_f64();
        complain(&format_args!("{} T-states, {seconds:.3} s at 4 MHz", outcome.t_states));
    }
    Ok((outcome.status, outcome.report))
}

pub fn fit(source: &Source, options: &Options) -> Result<Fit, Failure> {
    let executable = Executable::build(source)?;
    Ok(executable.fit(&system(&executable, options)?, &mut io::stdin())?)
}
