//! Finds the least memory in which a program finishes.

use std::io::{self, BufRead, BufReader, Read};

use zonal_scheme::Fit;
use zonal_slab::packed::{Geometry, Narrow};

use crate::{Executable, Outcome, RunError, Streams, System, Watch};

/// Keeps a copy of what is read.
struct Recorder<'r> {
    input: &'r mut dyn Read,
    bytes: Vec<u8>,
}

impl Read for Recorder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.bytes.extend(&buffer[..count]);
        Ok(count)
    }
}

/// All that a run shows: its status, its output and its errors.
type Behaviour = (i32, Vec<u8>, Vec<u8>);

impl Executable {
    /// Finds the fewest bytes, for heap and stack together, with which the program behaves as it does on `system`.
    ///
    /// It runs many times on the same input. Its output is dropped, and no file is written or deleted.
    ///
    /// ```
    /// use zonal_cpm::{Executable, System};
    /// use zonal_scheme::Source;
    ///
    /// let executable = Executable::build(&Source::new("list.scm", "(display (length (make-list 500 0)))"))?;
    /// assert!(executable.fit(&System::default(), &mut std::io::empty())?.heap >= 2500);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the program fails even with all of memory, or as for [`run`](Self::run).
    pub fn fit(&self, system: &System, input: &mut dyn Read) -> Result<Fit, RunError> {
        let mut recorder = Recorder { input, bytes: Vec::new() };
        let (expected, roomy) =
            self.trial(system, system.memory_top, &mut BufReader::new(&mut recorder), true)?;
        let has_failed = expected.0 != 0 && !expected.2.is_empty();
        let Some(report) = roomy.report.filter(|_| !has_failed) else {
            return Err(RunError::NeverFits(String::from_utf8_lossy(&expected.2).trim_end().into()));
        };
        // A larger heap can fail where a smaller one did not, so every size is tried.
        let least = self.heap_start() + report.peak.used.live.next_multiple_of(Narrow::PAGE) as u16;
        let mut top = system.memory_top;
        for candidate in (least..system.memory_top).step_by(Narrow::PAGE) {
            if self.trial(system, candidate, &mut &recorder.bytes[..], false)?.0 == expected {
                top = candidate;
                break;
            }
        }
        let (_, tight) = self.trial(system, top, &mut &recorder.bytes[..], true)?;
        let peak = tight.report.expect("it has run in this much").peak;
        Ok(Fit { heap: usize::from(top - self.heap_start()) / Narrow::PAGE * Narrow::PAGE, peak })
    }

    fn trial(
        &self,
        system: &System,
        memory_top: u16,
        input: &mut dyn BufRead,
        heap: bool,
    ) -> Result<(Behaviour, Outcome), RunError> {
        let (mut output, mut errors) = (Vec::new(), Vec::new());
        let system = System { memory_top, is_rehearsal: true, ..system.clone() };
        let streams = Streams { input, output: &mut output, errors: &mut errors };
        let outcome = self.run(&system, streams, Watch { heap, ..Watch::default() })?;
        Ok(((outcome.status, output, errors), outcome))
    }
}
