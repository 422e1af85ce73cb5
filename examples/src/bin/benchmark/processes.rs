//! Runs each probe in a process of its own, so that none disturbs or can hang another.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use hipthreads::{Backend, Device};

use crate::probes::Probe;
use crate::rows::{Row, Series, Source};
use crate::samples::{self, Summary};
use crate::table::Measured;
use crate::{Options, peers};

type Printed = HashMap<String, Vec<f64>>;

pub struct Runner<'a> {
    device: &'a Device,
    options: &'a Options,
    timeout: Duration,
    folder: PathBuf,
    /// The compiled CUDA peers, once they have been asked for.
    cuda_peers: Option<Option<PathBuf>>,
    printed: HashMap<Source, Printed>,
    /// Why some figures are missing.
    pub notes: Vec<String>,
    pub failures: usize,
}

impl<'a> Runner<'a> {
    pub fn new(device: &'a Device, options: &'a Options, timeout: Duration) -> Result<Self> {
        let folder =
            std::env::temp_dir().join(format!("hipthreads-benchmark-{}", std::process::id()));
        fs::create_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let (cuda_peers, printed, notes, failures) = Default::default();
        Ok(Self { device, options, timeout, folder, cuda_peers, printed, notes, failures })
    }

    pub fn measure<'r>(&mut self, row: &'r Row) -> Measured<'r> {
        let ours = self.summary(row.ours);
        let peer = row.peer.and_then(|(_, series)| self.summary(series));
        let checksum = |series: Series| self.printed[&series.source].get("checksum");
        if let Some(theirs) = row.peer.and_then(|(_, series)| checksum(series))
            && checksum(row.ours).is_some_and(|ours| ours != theirs)
        {
            self.notes.push(format!("{}: the peer's result differs from ours.", row.work));
            self.failures += 1;
        }
        Measured { row, ours, peer }
    }

    fn summary(&mut self, Series { source, name }: Series) -> Option<Summary> {
        if !self.printed.contains_key(&source) {
            let printed = self.run(source).unwrap_or_else(|error| {
                self.notes.push(format!("{source:?} failed: {error:#}"));
                self.failures += 1;
                Printed::new()
            });
            self.printed.insert(source, printed);
        }
        Summary::of(self.printed[&source].get(name)?)
    }

    fn run(&mut self, source: Source) -> Result<Printed> {
        let mut printed = Printed::new();
        match source {
            Source::Rust(probe) if probe.is_peer() && self.options.no_peers => {}
            Source::Rust(Probe::PrecompiledStart) if self.device.backend() == Backend::Cpu => {
                self.notes.push("The CPU backend has no precompiled code.".into());
            }
            Source::Rust(probe) => self.run_probe(probe, &mut printed)?,
            Source::Program(name, sizes) => self.run_program(name, sizes, &mut printed)?,
            Source::Cuda(..) if self.options.no_peers => {}
            Source::Cuda(workload, [first, second, third]) => {
                if let Some(program) = self.cuda_peers()? {
                    let numbers =
                        [self.options.runs.into(), first, second, third].map(|n| n.to_string());
                    self.collect(Command::new(program).arg(workload).args(numbers), &mut printed)?;
                }
            }
        }
        Ok(printed)
    }

    fn run_probe(&self, probe: Probe, printed: &mut Printed) -> Result<()> {
        let mut command = Command::new(match probe {
            Probe::PrecompiledStart => self.precompiled_copy()?,
            _ => std::env::current_exe()?,
        });
        let name = probe.to_possible_value().context("the probe has no name")?;
        command.args(["--probe", name.get_name(), "--runs", &self.options.runs.to_string()]);
        command.args(self.options.small.then_some("--small"));
        command.env("HIPTHREADS_PRECOMPILE", if probe == Probe::FibAlone { "0" } else { "1" });
        // A process starts only once, so these take one for each sample.
        let processes = match probe {
            Probe::ColdStart | Probe::PrecompiledStart => {
                command.env("HIPTHREADS_CACHE", "off");
                // The vendors' compilers have caches of their own.
                command.env("CUDA_CACHE_DISABLE", "1").env("AMD_COMGR_CACHE", "0");
                self.options.runs
            }
            Probe::CachedStart => {
                self.collect(&mut command, &mut Printed::new())?;
                self.options.runs
            }
            _ => 1,
        };
        (0..processes).try_for_each(|_| self.collect(&mut command, printed))
    }

    /// Cargo puts the program beside this one, but builds it only when it is asked to.
    fn run_program(&mut self, name: &str, sizes: [usize; 2], printed: &mut Printed) -> Result<()> {
        let program = std::env::current_exe()?.with_file_name(name);
        if !program.exists() {
            let build = "cargo build --release -p hipthreads-crate-examples";
            self.notes.push(format!("`{name}` was left out: run `{build}` first."));
            return Ok(());
        }
        let mut command = Command::new(program);
        command.args(sizes.map(|it| it.to_string()));
        self.collect(command.arg(format!("--samples={}", self.options.runs)), printed)
    }

    /// A copy of this program, so that no other probe finds its file.
    fn precompiled_copy(&self) -> Result<PathBuf> {
        let copy = self.folder.join("precompiled");
        fs::copy(std::env::current_exe()?, &copy)?;
        let mut command = Command::new(&copy);
        command.env("HIPTHREADS_COMPILE_FOR", self.device.target());
        output_within(&mut command, self.timeout, &self.folder)?;
        Ok(copy)
    }

    fn cuda_peers(&mut self) -> Result<Option<PathBuf>> {
        if self.cuda_peers.is_none() {
            self.cuda_peers = Some(None);
            match peers::compile(self.device, &self.folder)? {
                Ok(program) => self.cuda_peers = Some(Some(program)),
                Err(reason) => self.notes.push(format!("The CUDA peers were left out: {reason}.")),
            }
        }
        Ok(self.cuda_peers.clone().flatten())
    }

    fn collect(&self, command: &mut Command, printed: &mut Printed) -> Result<()> {
        for line in output_within(command, self.timeout, &self.folder)?.lines() {
            let (series, samples) = samples::parse(line)?;
            printed.entry(series.into()).or_default().extend(samples);
        }
        Ok(())
    }
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// The output goes to files, as a pipe that nobody reads would fill up.
fn output_within(command: &mut Command, timeout: Duration, folder: &Path) -> Result<String> {
    let (stdout, stderr) = (folder.join("stdout"), folder.join("stderr"));
    let mut child =
        command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?).spawn()?;
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if start.elapsed() > timeout {
            child.kill()?;
            child.wait()?;
            bail!("no result after {timeout:?}");
        }
        std::thread::sleep(Duration::from_millis(10));
    };
    ensure!(status.success(), "{status}\n{}", fs::read_to_string(stderr)?.trim_end());
    Ok(fs::read_to_string(stdout)?)
}
