//! Builds and runs programs together, and finds the one to blame for each failure.

use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs, io};

use crate::path;
use crate::program::{Edition, Program};
use crate::rustc::Rustc;

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub programs: u64,
    /// Those that are not valid Rust, and are not among `programs`.
    pub rejected: u64,
    pub runs: u64,
    pub injected: u64,
    pub mismatches: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.programs += other.programs;
        self.rejected += other.rejected;
        self.runs += other.runs;
        self.injected += other.injected;
        self.mismatches += other.mismatches;
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { programs, rejected, runs, injected, mismatches } = self;
        write!(
            f,
            "{programs} programs, {runs} runs, {injected} injected panics, \
             {mismatches} mismatches ({rejected} more were not valid Rust)"
        )
    }
}

pub struct Batch<'a> {
    pub rustc: &'a Rustc,
    pub path: path::Path,
    pub edition: Edition,
    pub inputs: u64,
    /// Where it is built.
    pub folder: PathBuf,
    /// Where programs that differ are saved.
    pub output: &'a Path,
    /// Where to leave the executable, in place of running it.
    pub executable: Option<PathBuf>,
    pub shows_rejected: bool,
    pub totals: Totals,
}

/// The lines of some errors that name a program's file.
fn errors_of(program: &Program, errors: &str) -> Option<String> {
    let place = format!("{}:", program.file());
    let lines: Vec<&str> = errors.lines().filter(|line| line.contains(&place)).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

impl Batch<'_> {
    pub fn test(mut self, mut programs: Vec<Program>) -> io::Result<Totals> {
        fs::create_dir_all(&self.folder)?;
        self.remove_invalid(&mut programs)?;
        self.totals.programs = programs.len() as u64;
        self.build_and_run(programs)?;
        fs::remove_dir_all(&self.folder)?;
        Ok(self.totals)
    }

    /// Leaves out what rustc rejects without our macros, and says whether there was any.
    fn remove_invalid(&mut self, programs: &mut Vec<Program>) -> io::Result<bool> {
        let Some(errors) = self.rustc.check(&self.folder, self.edition, programs)? else {
            return Ok(false);
        };
        if self.shows_rejected {
            println!("{errors}");
        }
        let before = programs.len();
        programs.retain(|program| errors_of(program, &errors).is_none());
        self.totals.rejected += (before - programs.len()) as u64;
        // If no program is to blame, or all are, the fault is in the library or the compiler.
        let is_broken = programs.len() == before || programs.is_empty();
        if is_broken { Err(io::Error::other(errors)) } else { Ok(true) }
    }

    fn build(&self, programs: &[Program]) -> io::Result<Option<String>> {
        let items = self.path.write(&self.folder, programs, self.inputs)?;
        self.rustc.build(&self.folder, self.edition, &items)
    }

    fn build_and_run(&mut self, mut programs: Vec<Program>) -> io::Result<()> {
        if programs.is_empty() {
            return Ok(());
        }
        let errors = match self.build(&programs)? {
            Some(errors) => {
                // One error can hide others from the first check.
                let before = programs.len();
                if self.remove_invalid(&mut programs)? {
                    self.totals.programs -= (before - programs.len()) as u64;
                    return self.build_and_run(programs);
                }
                errors
            }
            None => match self.run(&programs)? {
                Some(errors) => errors,
                None => return Ok(()),
            },
        };

        let (blamed, mut rest): (Vec<_>, Vec<_>) =
            (programs.into_iter()).partition(|program| errors_of(program, &errors).is_some());
        for program in &blamed {
            let errors = errors_of(program, &errors).unwrap_or_default();
            self.report(program, &format!("{} is refused:\n{errors}\n", program.name))?;
        }
        match &rest[..] {
            _ if !blamed.is_empty() => self.build_and_run(rest),
            [only] => self.report(only, &format!("{} is refused:\n{errors}\n", only.name)),
            _ => {
                if let Some(errors) = self.fails_when_empty()? {
                    return Err(io::Error::other(errors));
                }
                let second_half = rest.split_off(rest.len() / 2);
                self.build_and_run(rest)?;
                self.build_and_run(second_half)
            }
        }
    }

    /// The errors that are no program's fault, such as a missing compiler.
    fn fails_when_empty(&mut self) -> io::Result<Option<String>> {
        match self.build(&[])? {
            None if self.executable.is_none() => self.run(&[]),
            errors => Ok(errors),
        }
    }

    /// Runs the executable, again after each crash. Returns its errors if it could not start.
    fn run(&mut self, programs: &[Program]) -> io::Result<Option<String>> {
        if let Some(executable) = &self.executable {
            // A batch that was split leaves several.
            let name = format!("{}_and_{}_more", programs[0].name, programs.len() - 1);
            return fs::rename(self.folder.join("batch"), executable.join(name)).map(|()| None);
        }
        let mut next = 0;
        loop {
            let output = self.command().arg(next.to_string()).output()?;
            let (first, stdout) = (next, String::from_utf8_lossy(&output.stdout));
            let ending = format!("{}{}", String::from_utf8_lossy(&output.stderr), output.status);
            let mut running: Option<String> = None;
            for line in stdout.lines() {
                match (line.strip_prefix("end ").and_then(|it| it.split_once(' ')), &mut running) {
                    (_, None) => running = (line == "start").then(String::new),
                    (None, Some(text)) => *text += &format!("{line}\n"),
                    (Some((runs, injected)), Some(text)) => {
                        self.totals.runs += runs.parse::<u64>().map_err(io::Error::other)?;
                        self.totals.injected +=
                            injected.parse::<u64>().map_err(io::Error::other)?;
                        if !text.is_empty() {
                            self.report(&programs[next], text)?;
                        }
                        (next, running) = (next + 1, None);
                    }
                }
            }
            match running {
                Some(text) => {
                    let program = &programs[next];
                    self.report(program, &format!("{} crashes:\n{text}{ending}\n", program.name))?;
                    next += 1;
                }
                None if output.status.success() || next > first && next == programs.len() => {
                    return Ok(None);
                }
                None if next == 0 => return Ok(Some(format!("{stdout}{ending}"))),
                None => return Err(io::Error::other(format!("a batch stopped early: {ending}"))),
            }
        }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(self.folder.join("batch"));
        // The cache spares a second compilation after a crash.
        command.env("HIPTHREADS_CACHE", self.folder.join("cache"));
        for (name, value) in [("HIPTHREADS_CPU_FLAGS", "-O0"), ("HIPTHREADS_CPU_WAVES", "1")] {
            if env::var_os(name).is_none() {
                command.env(name, value);
            }
        }
        command
    }

    fn report(&mut self, program: &Program, text: &str) -> io::Result<()> {
        self.totals.mismatches += 1;
        let path = self.output.join(program.file());
        fs::write(&path, &program.source)?;
        fs::write(path.with_extension("txt"), text)?;
        let (driver, way) = (env::current_exe()?, self.path.name());
        println!("MISMATCH {text}  rerun:  {} --path={way} {}", driver.display(), path.display());
        Ok(())
    }
}
