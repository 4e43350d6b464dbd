//! Builds Scheme programs and runs them on the emulator, with the heap verified at every collection.

mod agreement;
mod control;
mod faults;
mod generator;
mod machine;
mod reading;
mod sizes;
mod system;
mod wide;

use zonal_cpm::{Executable, Outcome, Streams, System, Watch};
use zonal_scheme::Source;

const WATCHED: Watch = Watch { heap: true, collect_always: false };
const STRESSED: Watch = Watch { heap: true, collect_always: true };

struct Transcript {
    output: String,
    errors: String,
    outcome: Outcome,
}

fn build(text: &str) -> Executable {
    Executable::build(&Source::new("test.scm", text)).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn system() -> System {
    System { t_state_limit: 2_000_000_000, ..System::default() }
}

fn run_on(executable: &Executable, system: &System, mut input: &[u8], watch: Watch) -> Transcript {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let streams = Streams { input: &mut input, output: &mut output, errors: &mut errors };
    let outcome = executable.run(system, streams, watch).unwrap();
    let [output, errors] = [output, errors].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Transcript { output, errors, outcome }
}

fn run(text: &str) -> Transcript {
    run_on(&build(text), &system(), b"", WATCHED)
}

impl Transcript {
    /// The output of a run that must have gone well.
    #[track_caller]
    fn printed(self) -> String {
        assert_eq!((self.outcome.status, &*self.errors), (0, ""), "after printing {:?}", self.output);
        self.output
    }
}
