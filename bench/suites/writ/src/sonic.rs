//! sonic-rs in a process of its own. Its authors recommend `-C target-cpu=native`, and Writ is measured as it is
//! shipped, without that flag. One build cannot have both.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Value as Json, json};
use zonal_bench::{Report, Unit, race_samplers, sample};

use crate::inputs::Step;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let suite = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    let target = suite.join("../../target/native");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--manifest-path"]).arg(suite.join("sonic/Cargo.toml"));
    cargo.arg("--target-dir").arg(&target).env("RUSTFLAGS", "-C target-cpu=native");
    assert!(cargo.status().unwrap().success(), "the sonic-rs side did not build");
    target.join("release/bench-writ-sonic")
});

pub struct Sonic {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Sonic {
    /// Its edits put `new` at `path` in `minified`.
    pub fn start(text: &str, minified: &str, path: &[Step], new: &str) -> Sonic {
        let mut process =
            Command::new(&*PROGRAM).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut sonic = Sonic { answers: BufReader::new(process.stdout.take().unwrap()), process };
        let steps = path.iter().map(|step| match step {
            Step::Key(key) => json!(key),
            Step::Index(index) => json!(index),
        });
        sonic.send(json!([text, minified, steps.collect::<Json>(), new]));
        sonic
    }

    fn send(&mut self, line: Json) {
        self.process.stdin.as_mut().unwrap().write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    fn ask(&mut self, job: &str, calls: u32) -> String {
        self.send(json!([job, calls]));
        (&mut self.answers).lines().next().expect("the sonic-rs side has ended").unwrap()
    }

    /// The JSON that a job gives.
    pub fn output_of(&mut self, job: &str) -> String {
        self.ask(job, 0)
    }

    /// Races one of its jobs. Each side times itself, so the pipe is in neither figure.
    pub fn race<A>(
        &mut self,
        report: &mut Report,
        [metric, input, peer]: [&str; 3],
        job: &str,
        mut ours: impl FnMut() -> A,
    ) {
        if report.wants(metric, input) {
            let times = race_samplers(
                |calls| sample(&mut ours, calls),
                |calls| self.ask(job, calls).parse().unwrap(),
            );
            report.row(metric, input, peer, Unit::Seconds, times);
        }
    }
}

impl Drop for Sonic {
    fn drop(&mut self) {
        // Waiting closes its input first, at which it ends.
        self.process.wait().unwrap();
    }
}
