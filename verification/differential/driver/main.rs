//! Writes random programs, compiles them in batches, and reports those that do something else on
//! the device than on the host. `docs/lowering.md` says how to use it.

mod batch;
mod general;
mod ownership;
mod path;
mod program;
mod rustc;

use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::sync::Mutex;
use std::time::Instant;
use std::{fs, io, thread};

use clap::Parser;

use crate::batch::{Batch, Totals};
use crate::program::{Dialect, Edition, Family, Program};
use crate::rustc::Rustc;

/// Runs random programs on the device and on the host, and compares what they do.
#[derive(Parser)]
struct Options {
    /// Saved programs to run in place of new ones. A name ends in its edition, as in `a_2021.rs`.
    files: Vec<PathBuf>,
    #[arg(long, default_value = "ownership")]
    family: Family,
    /// How the programs get to the device.
    #[arg(long, default_value = "macros")]
    path: path::Path,
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to use in each edition.
    #[arg(long, default_value_t = 1000)]
    count: u64,
    #[arg(long, value_delimiter = ',', default_value = "2021,2024")]
    edition: Vec<Edition>,
    /// How many batches to work on at once. The default is the number of cores.
    #[arg(long)]
    jobs: Option<usize>,
    /// How many seeds share an executable.
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    batch: Option<u64>,
    /// The folder for programs that differ, and for executables.
    #[arg(long, default_value = "target/differential")]
    output: PathBuf,
    /// Leaves each batch's executable in the output folder, to be run on another machine.
    #[arg(long)]
    build_only: bool,
    /// Prints why rustc rejects the programs that are not valid Rust.
    #[arg(long)]
    show_rejected: bool,
    /// Prints the programs, and runs nothing.
    #[arg(long)]
    print: bool,
}

type Work<'a> = Box<dyn Iterator<Item = (Edition, Vec<Program>)> + Send + 'a>;

impl Options {
    fn generated(&self, minor_version: u32) -> Work<'_> {
        let (size, end) = (self.batch.unwrap_or(self.family.batch_size()), self.seed + self.count);
        Box::new((self.seed..end).step_by(size as usize).flat_map(move |first| {
            self.edition.iter().map(move |&edition| {
                let generate =
                    |seed| self.family.generate(seed, Dialect { edition, minor_version });
                (edition, (first..end.min(first + size)).map(generate).collect())
            })
        }))
    }

    fn saved(&self) -> io::Result<Work<'_>> {
        let mut batches: Vec<_> = self.edition.iter().map(|&it| (it, Vec::new())).collect();
        for file in &self.files {
            let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let batch = batches.iter_mut().find(|(it, _)| name.ends_with(&format!("_{it}")));
            let unknown = || io::Error::other(format!("{file:?} does not end in an edition"));
            batch.ok_or_else(unknown)?.1.push(Program { name, source: fs::read_to_string(file)? });
        }
        Ok(Box::new(batches.into_iter().filter(|(_, programs)| !programs.is_empty())))
    }
}

fn run(options: &Options) -> io::Result<bool> {
    let rustc = Rustc::find()?;
    let (work, inputs) = match options.files.is_empty() {
        true => (options.generated(rustc.minor_version), options.family.inputs()),
        // No family has more.
        false => (options.saved()?, Family::General.inputs()),
    };
    if options.print {
        work.flat_map(|(_, all)| all).for_each(|it| println!("// {}\n{}", it.name, it.source));
        return Ok(true);
    }

    let output = std::path::absolute(&options.output)?;
    let (work, start) = (Mutex::new(work.enumerate()), Instant::now());
    let totals =
        Mutex::new(Vec::from_iter(options.edition.iter().map(|&it| (it, Totals::default()))));
    // Returns how many batches could not be tested.
    let job = || {
        let mut failed = 0;
        loop {
            let Some((index, (edition, programs))) = work.lock().unwrap().next() else {
                return failed;
            };
            let batch = Batch {
                rustc: &rustc,
                path: options.path,
                edition,
                inputs,
                folder: output.join(format!("build-{}-{index}", process::id())),
                output: &output,
                executable: options.build_only.then(|| output.clone()),
                shows_rejected: options.show_rejected,
                totals: Totals::default(),
            };
            let more = batch.test(programs).unwrap_or_else(|error| {
                println!("batch {index} failed: {error}");
                failed += 1;
                Totals::default()
            });
            if let Some((_, sum)) = totals.lock().unwrap().iter_mut().find(|it| it.0 == edition) {
                *sum += more;
                println!("after {} s, edition {edition}: {sum}", start.elapsed().as_secs());
            }
        }
    };
    let jobs = options.jobs.unwrap_or(thread::available_parallelism()?.get());
    let failed: u32 = thread::scope(|scope| {
        let jobs: Vec<_> = (0..jobs).map(|_| scope.spawn(job)).collect();
        jobs.into_iter().map(|job| job.join().unwrap()).sum()
    });

    let totals = totals.into_inner().unwrap();
    for (edition, sum) in &totals {
        println!("total, edition {edition}: {sum}");
    }
    if failed > 0 {
        return Err(io::Error::other(format!("{failed} batches failed, and are not counted")));
    }
    Ok(totals.iter().all(|(_, sum)| sum.mismatches == 0))
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}
