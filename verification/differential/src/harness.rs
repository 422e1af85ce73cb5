//! The `main` of a batch: runs each of its programs on both sides, and compares what they do.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::process::{self, ExitCode};
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, thread};

use hipthreads::prelude::*;

use crate::log::{History, TRACE_WORDS};

const COMPILE_LIMIT: Duration = Duration::from_secs(900);
const PROGRAM_LIMIT: Duration = Duration::from_secs(60);

type Joined = hipthreads::Result<u64>;

/// One run of one program.
#[derive(Clone, Copy)]
pub struct Run {
    pub program: usize,
    pub input: u64,
    /// The destructor that panics, counted from 1.
    pub failing_drop: u64,
}

/// Programs that share a thread body, which takes the position of the one to run. `L` is their `Log`.
pub struct Batch<L> {
    pub names: &'static [&'static str],
    /// How many inputs each program is run on.
    pub inputs: u64,
    pub host: fn(usize, &L, u64) -> u64,
    pub new_log: fn(u64, u64) -> L,
    pub drops: fn(&L) -> u64,
    pub words: fn(&L) -> Vec<u64>,
    /// Starts all of the runs, each with its own part of the trace, and joins them.
    pub device: fn(&[Run], SharedSlice<u64>) -> hipthreads::Result<Vec<Joined>>,
}

/// Defines `main`, for a device function that runs the program at a position, or a module that has one.
#[macro_export]
macro_rules! batch {
    (mod $whole:ident, $names:expr, $inputs:literal) => {
        $crate::batch!($whole::select, $whole::Log, $names, $inputs, |program, input, failing_drop, trace, start| {
            let mut relay = Relay { words: [0; TRACE_WORDS], trace, start };
            $whole::run(program, input, failing_drop, &mut relay.words)
        });
    };
    ($select:ident, $names:expr, $inputs:literal) => {
        $crate::batch!($select, Log, $names, $inputs, |program, input, failing_drop, trace, start| {
            let recorder = Recorder { log: Log::new(input, failing_drop), trace, start };
            $select(program, &recorder.log, input)
        });
    };
    (
        $select:path, $log:ty, $names:expr, $inputs:literal,
        |$program:ident, $input:ident, $failing_drop:ident, $trace:ident, $start:ident| { $($body:tt)* }
    ) => {
        #[device_thread]
        fn thread(
            $program: usize,
            $input: u64,
            $failing_drop: u64,
            $trace: SharedSlice<u64>,
            $start: usize,
        ) -> u64 {
            $($body)*
        }

        fn main() -> hipthreads::Result<std::process::ExitCode> {
            let batch = $crate::harness::Batch {
                names: &$names,
                inputs: $inputs,
                host: $select,
                new_log: <$log>::new,
                drops: <$log>::drops,
                words: |log| (0..log.word_count()).map(|index| log.word(index)).collect(),
                device: |runs, trace| {
                    hipthreads::scope(|scope| {
                        let spawn = |(start, run): (usize, &$crate::harness::Run)| {
                            let (input, failing) = (run.input, run.failing_drop);
                            scope.spawn(thread::task(run.program, input, failing, trace, start))
                        };
                        let threads: Vec<_> =
                            $crate::harness::starts().zip(runs).map(spawn).collect();
                        threads.into_iter().map(|thread| thread.join()).collect()
                    })
                },
            };
            batch.main()
        }
    };
}

/// Where each run's part of a trace starts.
pub fn starts() -> impl Iterator<Item = usize> {
    (0..).step_by(TRACE_WORDS)
}

/// A panic on the host.
#[derive(Debug)]
struct Panic {
    message: String,
    /// Its file and line.
    place: String,
    /// How many destructors had run when it began.
    drops: u64,
}

/// What a run did on the host.
struct Expected {
    run: Run,
    result: Result<u64, Panic>,
    history: History,
}

thread_local! {
    /// Says how many destructors the host's latest run has run.
    static DROPS: RefCell<Box<dyn Fn() -> u64>> = RefCell::new(Box::new(|| 0));
    static LAST_PANIC: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

/// Keeps panics quiet while `body` runs, and notes each in `LAST_PANIC`.
fn noting_panics<T>(body: impl FnOnce() -> T) -> T {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(|info| {
        let text = info.payload().downcast_ref::<&str>().map(|text| text.to_string());
        let message = text.or_else(|| info.payload().downcast_ref::<String>().cloned());
        let place = info.location().map(|at| format!("{}:{}:", at.file(), at.line()));
        LAST_PANIC.set(Some(Panic {
            message: message.unwrap_or_default(),
            place: place.unwrap_or_default(),
            drops: DROPS.with_borrow(|drops| drops()),
        }));
    }));
    let result = body();
    panic::set_hook(usual);
    result
}

/// Ends the process if the time that was last sent passes before another is.
fn watchdog() -> Sender<Duration> {
    let (sender, limits) = mpsc::channel();
    thread::spawn(move || {
        let mut limit = COMPILE_LIMIT;
        loop {
            match limits.recv_timeout(limit) {
                Ok(next) => limit = next,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    println!("  it hangs");
                    process::abort();
                }
            }
        }
    });
    sender
}

fn heap_blocks() -> hipthreads::Result<u64> {
    Ok(hipthreads::diagnostics::statistics()?.heap_blocks)
}

impl<L: 'static> Batch<L> {
    /// Prints the programs that differ. The driver passes the position of the first one to run, and
    /// is then also told when each starts and ends.
    pub fn main(&self) -> hipthreads::Result<ExitCode> {
        let first: Option<usize> = env::args().nth(1).map(|it| it.parse().expect("a position"));
        let watchdog = watchdog();
        // This runs no program, so an error is one of translation or compilation.
        let nothing = Run { program: self.names.len(), input: 0, failing_drop: 0 };
        if let Err(error) = self.run_on_device(&[nothing])?.remove(0).0 {
            println!("{error}");
            return Ok(ExitCode::FAILURE);
        }

        let (mut all_runs, mut all_injected, mut different) = (0, 0, 0);
        for (program, name) in self.names.iter().enumerate().skip(first.unwrap_or(0)) {
            watchdog.send(PROGRAM_LIMIT).expect("the watchdog outlives its sender");
            if first.is_some() {
                println!("start");
            }
            let expected = noting_panics(|| self.plan(program));
            let injected = expected.iter().filter(|it| it.run.failing_drop != 0).count();
            let blocks = heap_blocks()?;
            let mut difference = self.compare(&expected)?;
            if difference.is_none() && heap_blocks()? != blocks && self.leaks(&expected)? {
                difference = Some("it leaks on the device".into());
            }
            if let Some(difference) = difference {
                println!("{name}, {difference}");
                different += 1;
            }
            if first.is_some() {
                println!("end {} {injected}", expected.len());
            }
            (all_runs, all_injected) = (all_runs + expected.len(), all_injected + injected);
        }
        let programs = self.names.len() - first.unwrap_or(0);
        println!(
            "{programs} programs, {all_runs} runs, {all_injected} injected panics, \
             {different} mismatches"
        );
        Ok(if different == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// Runs a program on the host: on each input, and then with each destructor panicking in turn.
    fn plan(&self, program: usize) -> Vec<Expected> {
        let (mut plain, mut injected) = (Vec::<Expected>::new(), Vec::new());
        for input in 0..self.inputs {
            let run = Run { program, input, failing_drop: 0 };
            let expected = self.run_on_host(run);
            // A second panic would abort the host, so none is injected once one has begun.
            let drops = match &expected.result {
                Ok(_) => DROPS.with_borrow(|drops| drops()),
                Err(panic) => panic.drops,
            };
            if !plain.iter().any(|it| it.history.has_events_of(&expected.history)) {
                let fail = |failing_drop| self.run_on_host(Run { failing_drop, ..run });
                injected.extend((1..=drops).map(fail));
            }
            plain.push(expected);
        }
        plain.extend(injected);
        plain
    }

    /// Rust itself may leak when a destructor panics, so only the other runs count.
    fn leaks(&self, expected: &[Expected]) -> hipthreads::Result<bool> {
        let runs = expected.iter().map(|it| it.run).filter(|run| run.failing_drop == 0);
        let blocks = heap_blocks()?;
        self.run_on_device(&runs.collect::<Vec<_>>())?;
        Ok(heap_blocks()? != blocks)
    }

    fn run_on_host(&self, run: Run) -> Expected {
        let log = Rc::new((self.new_log)(run.input, run.failing_drop));
        let (drops, watched) = (self.drops, log.clone());
        DROPS.set(Box::new(move || drops(&watched)));
        let body = AssertUnwindSafe(|| (self.host)(run.program, &log, run.input));
        let result = panic::catch_unwind(body);
        let result = result.map_err(|_| LAST_PANIC.take().expect("the hook notes it"));
        Expected { run, result, history: History::from_trace(&(self.words)(&log)) }
    }

    fn run_on_device(&self, runs: &[Run]) -> hipthreads::Result<Vec<(Joined, History)>> {
        let mut trace = Buffer::filled(runs.len() * TRACE_WORDS, 0)?;
        let results = (self.device)(runs, trace.shared())?;
        let words = trace.to_vec()?;
        Ok(results.into_iter().zip(words.chunks(TRACE_WORDS).map(History::from_trace)).collect())
    }

    /// Describes the first run that differs.
    fn compare(&self, expected: &[Expected]) -> hipthreads::Result<Option<String>> {
        let runs: Vec<Run> = expected.iter().map(|it| it.run).collect();
        for (host, (result, history)) in expected.iter().zip(self.run_on_device(&runs)?) {
            let result = result.map_err(|error| error.to_string());
            let same_end = match (&host.result, &result) {
                (Ok(host), Ok(device)) => host == device,
                (Err(host), Err(text)) => {
                    text.contains(&host.message) && text.contains(&host.place)
                }
                _ => false,
            };
            if !same_end || host.history != history {
                let injection = match host.run.failing_drop {
                    0 => String::new(),
                    drop => format!(", with a panic in destructor {drop}"),
                };
                let host_result =
                    host.result.as_ref().map_err(|it| format!("{} {}", it.place, it.message));
                return Ok(Some(format!(
                    "input {}{injection}:\n  host:   {}\n  device: {history}\n  \
                     host:   {host_result:?}\n  device: {result:?}",
                    host.run.input, host.history
                )));
            }
        }
        Ok(None)
    }
}
