//! A `ZoneFile` beside LMDB and SQLite, on Debian's package graph. `docs/benchmarks/file.md` has the method.

mod counters;
mod graph;
mod lmdb;
mod reads;
mod side;
mod sqlite;
mod writes;
mod zoned;

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use clap::Parser;
use zonal::{Zone, ZoneFile};
use zonal_bench::{Options, Report, Unit, debian, median};

use crate::graph::{Change, Changes, Graph};
use crate::side::{Access, Database, Side};
use crate::zoned::Index;

/// zonal is side 0.
const SIDES: [Side; 4] = [zoned::SIDE, lmdb::BY_NUMBER, lmdb::BY_NAME, sqlite::SIDE];

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// The sizes to run, in copies of Debian's graph: 1 is about 28 MB, and 36 about 1 GB
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_value = "1,36")]
    copies: Vec<std::num::NonZeroUsize>,
    /// Where to keep the files, on the disk to be measured [default: beside this program]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
}

/// All the sides' files of one graph.
struct Contest<'a> {
    report: &'a mut Report,
    input: String,
    graph: &'a Graph<'a>,
    files: [PathBuf; SIDES.len()],
}

fn main() {
    let Arguments { options, copies, folder } = Arguments::parse();
    let mut report = Report::new(options);
    let folder = folder.unwrap_or_else(|| env::current_exe().unwrap().with_file_name(""));
    if counters::bytes_written(&folder).is_none() {
        eprintln!("skipped: the bytes written, since {} is not on one block device", folder.display());
    }
    let list = debian::list();
    let packages = debian::parse(&list);
    for copies in copies.into_iter().map(usize::from) {
        let scratch = tempfile::tempdir_in(&folder).unwrap();
        let input = if copies == 1 { "Debian".into() } else { format!("Debian × {copies}") };
        let files = SIDES.map(|side| scratch.path().join(side.name));
        Contest { report: &mut report, input, graph: &Graph::new(&packages, copies), files }.run();
    }
    report.finish();
}

impl Contest<'_> {
    fn run(&mut self) {
        let mut changes = Changes::new(self.graph);
        let first = [changes.upgrade()];
        for (side, file) in self.files.clone().iter().enumerate() {
            (SIDES[side].create)(file, self.graph);
            if side == 0 && self.wants("save-memory") {
                self.save(file, &first[0]);
            }
            self.open(side, Access::Write).commit(&first);
        }
        self.sizes("size");
        self.reads();
        self.writes(&mut changes);
        self.sizes("size-after");
        if self.wants("open-checked") {
            self.checked_open();
        }
    }

    /// Three rounds, since one takes seconds at the large size.
    fn checked_open(&mut self) {
        let seconds = |work: &dyn Fn(&Path)| {
            let start = Instant::now();
            work(&self.files[0]);
            start.elapsed().as_secs_f64()
        };
        let open = |file: &Path| drop(ZoneFile::<Index>::open(file).unwrap());
        let read = |file: &Path| drop(fs::read(file).unwrap());
        let (ours, theirs) = (0..3).map(|_| (seconds(&open), seconds(&read))).unzip();
        self.report.row(
            "open-checked",
            &self.input,
            "reading the file",
            Unit::Seconds,
            (median(ours), median(theirs)),
        );
    }

    /// The memory that an edited zone takes at the peak of its `save`, beside what it takes before.
    fn save(&mut self, file: &Path, change: &Change<'_>) {
        let mut zone = Zone::<Index>::open(file).unwrap();
        zone.edit(|z| zoned::apply(z, change));
        let (size, copy) = (zone.used_bytes() as f64, file.with_extension("saved"));
        let growth = counters::peak_growth(|| zone.save(&copy).unwrap());
        fs::remove_file(copy).unwrap();
        self.report.row("save-memory", &self.input, "the zone", Unit::Bytes, (size + growth, size));
    }

    fn sizes(&mut self, metric: &str) {
        let sizes = self.files.each_ref().map(|file| fs::metadata(file).unwrap().len() as f64);
        (1..sizes.len()).for_each(|peer| self.row(metric, peer, Unit::Bytes, (sizes[0], sizes[peer])));
    }

    fn open(&self, side: usize, access: Access) -> Box<dyn Database> {
        (SIDES[side].open)(&self.files[side], access)
    }

    fn wants(&self, metric: &str) -> bool {
        self.report.wants(metric, &self.input)
    }

    fn row(&mut self, metric: &str, peer: usize, unit: Unit, figures: (f64, f64)) {
        self.report.row(metric, &self.input, SIDES[peer].name, unit, figures);
    }
}
