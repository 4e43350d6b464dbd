//! Measures the samples on `64k` and on the Z80, and prints the tables of docs/internals/scheme-space.md.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use zonal_cpm::{Executable, RunError, System};
use zonal_scheme::{Access, Console, Error, Fit, Machine, Options, Source, fit, run};

/// Other ways to set up the heap than `64k`'s own: a name, the pace and the size classes.
const VARIANTS: [(&str, usize, Option<&[usize]>); 4] = [
    ("Pace 1", 1, None),
    ("Pace 2", 2, None),
    ("Powers of two", 16, Some(&[8, 16, 32, 64, 128])),
    ("18 classes", 16, Some(&[5, 6, 7, 9, 11, 12, 15, 18, 21, 25, 28, 32, 36, 42, 51, 64, 85, 128])),
];

struct Sample {
    name: String,
    source: Source,
    input: Vec<u8>,
}

impl Sample {
    fn fit(&self, options: &Options) -> Result<Fit, Error> {
        fit(&self.source, options, Cursor::new(self.input.clone()))
    }

    fn fit_on_z80(&self) -> Result<Fit, RunError> {
        let executable = Executable::build(&self.source).expect("the samples compile");
        executable.fit(&System::default(), &mut &self.input[..])
    }

    /// The smallest heap, given a fit whose peak says where to start looking.
    fn smallest(&self, options: &Options, Fit { peak, .. }: &Fit) -> Option<usize> {
        let mut sizes = (peak.used.live.next_multiple_of(peak.page_size)..1 << 16).step_by(peak.page_size);
        sizes.find(|&heap| {
            let options = Options { heap: Some(heap), access: Access::Rehearsal, ..options.clone() };
            run(&self.source, &options, Console::captured(self.input.clone()).0).status.is_ok()
        })
    }
}

fn samples() -> Result<Vec<Sample>, Box<dyn std::error::Error>> {
    let mut samples = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../zonal-scheme/samples"))? {
        let path = entry?.path();
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".scm")) {
            let input = fs::read(path.with_extension("in")).unwrap_or_default();
            samples.push(Sample { name: name.to_owned(), source: Source::read(&path)?, input });
        }
    }
    samples.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(samples)
}

fn ratio(fit: &Fit) -> f64 {
    fit.heap as f64 / fit.peak.used.live as f64
}

/// The ratio if the peak's objects were packed into as few pages as their classes allow. No compactor does better.
fn compacted(Fit { peak, .. }: &Fit) -> f64 {
    let pages = peak.classes.iter().map(|class| {
        class.slot_size.map_or(class.pages, |size| class.objects.div_ceil(peak.page_size / size))
    });
    (pages.sum::<usize>() * peak.page_size) as f64 / peak.used.live as f64
}

/// Measures the samples that the arguments name, or else all.
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options =
        Options { machine: Machine::Small, arguments: vec!["sample".to_owned()], ..Options::default() };
    let (mut samples, wanted) = (samples()?, Vec::from_iter(std::env::args().skip(1)));
    samples.retain(|sample| wanted.is_empty() || wanted.contains(&sample.name));
    let fits: Vec<Fit> = samples.iter().map(|sample| sample.fit(&options)).collect::<Result<_, _>>()?;

    println!(
        "| Sample | Peak live | Smallest heap | Ratio | Rounding | Tails | Free slots | Free pages | Compacted |"
    );
    for (Sample { name, .. }, fit) in samples.iter().zip(&fits) {
        let used = fit.peak.used;
        let losses =
            format!("{} | {} | {} | {}", used.rounding, used.tails, used.free_slots, fit.peak.free_bytes);
        println!(
            "| {name} | {} | {} | {:.2} | {losses} | {:.2} |",
            used.live,
            fit.heap,
            ratio(fit),
            compacted(fit)
        );
    }
    println!("\n| Sample | {} |", VARIANTS.map(|variant| variant.0).join(" | "));
    for (sample, fit) in samples.iter().zip(&fits) {
        print!("| {} |", sample.name);
        for (_, pace, classes) in VARIANTS {
            let options =
                Options { pace: Some(pace), classes: classes.map(<[_]>::to_vec), ..options.clone() };
            let heap = sample.smallest(&options, fit).ok_or("it fits no heap")?;
            print!(" {:.2} |", heap as f64 / fit.peak.used.live as f64);
        }
        println!();
    }
    println!("\n| Sample | Peak live on the Z80 | Smallest heap and stack | Ratio |");
    for sample in &samples {
        let fit = sample.fit_on_z80()?;
        println!("| {} | {} | {} | {:.2} |", sample.name, fit.peak.used.live, fit.heap, ratio(&fit));
    }
    Ok(())
}
