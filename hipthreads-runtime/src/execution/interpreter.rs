//! The device thread that runs a list of steps. Its types are erased, so one compiled copy serves
//! every sender. All addresses are in the program's memory, unless they are said to be the host's.

use hipthreads_abi::error::ErrorKind;
use hipthreads_abi::records::threads::GROUP_WORDS;
use hipthreads_core::library::builtin;
use hipthreads_macros::{intrinsic, library};

use super::grid_loop::{SHORT_GRID, run_grid_loop};
use crate::intrinsics::wait::{self, Wakeup};
use crate::intrinsics::watch::{close_watch, read_flag, watch_flag, watch_node};
use crate::intrinsics::{self as threads, ask_host, place};

/// The error code of work that was stopped.
pub(super) const STOPPED: u64 = ErrorKind::Stopped as u64;
/// In place of an error code, where 0 means that there is no outcome yet.
const SUCCEEDED: u64 = u64::MAX;
/// How long the device sleeps between looks for an answer, in nanoseconds.
const ANSWER_INTERVAL: u64 = 20_000;

/// A task. `width` is 0 for a single thread, which has only the first four fields.
#[library]
#[derive(Clone, Copy, Default)]
pub(super) struct Launch {
    pub entry: u32,
    pub arguments: u64,
    pub output: u64,
    /// As it stands in a tag. A strand's own is the normal one.
    pub priority: u32,
    pub width: u32,
    pub count: u64,
    pub results: u64,
    /// The last two extents of a grid, or 0.
    pub columns: u64,
    pub rows: u64,
}

/// What the steps since a `Watch` must have done for a value to be left behind.
#[library]
#[derive(Clone, Copy)]
pub(super) enum Loss {
    /// The strand had its value.
    Unwanted,
    /// It had its value, and now has an error.
    Failed,
    /// It had its value, and the thread that was to take it has not started.
    Refused,
    /// The thread has not started, so its captures are left.
    Skipped,
}

/// While there is an error, only `Catch`, `End` and the three for destructors do anything.
#[library]
#[derive(Clone, Copy)]
pub(super) enum Step {
    Run(Launch),
    Move {
        to: u64,
        from: u64,
        bytes: u64,
    },
    Fail {
        error: u64,
    },
    /// Waits for a [`Target`]. A stop request is passed on to it, or else ends the wait.
    Await {
        target: u64,
        forwards_stop: bool,
    },
    /// Waits for the `done` word of another strand.
    Follow {
        done: u64,
    },
    /// Clears a stop, or another error which it then stores. Otherwise it skips the next step.
    Catch {
        stops: bool,
        error_to: u64,
    },
    /// Comes before a loop of `length` steps, the last of which is `Again`.
    Repeat {
        times: u64,
        length: usize,
    },
    /// `progress` is a [`Progress`]. `grid_loop` can run many rounds at once, unless it is 0.
    Again {
        times: u64,
        length: usize,
        progress: u64,
        grid_loop: u64,
    },
    /// Runs the strands whose addresses are listed at `strands`, as threads of `entry`.
    Fork {
        entry: u32,
        strands: u64,
        count: usize,
        group: u64,
    },
    /// Sets a word of the host's to 1, after all that was written before.
    Publish {
        flag: u64,
    },
    /// Tells the host that a question is in its [`Mailbox`]. `key` is where its subscription's key is.
    Ask {
        key: u64,
        number: u64,
    },
    /// Waits for the host to fill in a [`Mailbox`], and then for the value that it names.
    Receive {
        mailbox: u64,
        to: u64,
        bytes: u64,
    },
    /// Notes whether the strand has its value.
    Watch,
    /// The same for a branch that has ended, which set a word if it had one.
    Recall {
        word: u64,
    },
    /// Gives a value that was left behind to a thread of `entry`, which drops it.
    Discard {
        loss: Loss,
        entry: u32,
        value: u64,
    },
    End,
}

/// How far a loop is. Outside it, `rounds` is 0.
#[library]
pub(super) struct Progress {
    rounds: u64,
    round_began: u64,
}

/// A signal. If it has no node it has completed, and `detail` is its error or 0.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub node: u64,
    /// The node's generation.
    pub detail: u64,
}

/// The words of pinned memory through which the device asks the host for a sender.
pub(super) struct Mailbox;

impl Mailbox {
    pub(super) const ANSWERED: u64 = 8;
    pub(super) const NODE: u64 = 16;
    pub(super) const DETAIL: u64 = 24;
    pub(super) const VALUE: u64 = 32;
    pub(super) const QUESTION: u64 = 64;
}

/// What the strands of a `when_all` or a `when_any` share. It starts as zeros.
#[library]
pub(super) struct Group {
    /// The scheduler's record of a scope.
    scope: [u64; GROUP_WORDS],
    outcome: u64,
    stopped: u64,
}

/// A list of steps, and what to do when it ends.
#[library]
#[derive(Clone, Copy, Default)]
pub(super) struct Strand {
    pub steps: u64,
    /// 0 for the root, whose error is its thread's.
    pub group: u64,
    /// Where the value is, where it goes, and its size.
    pub from: u64,
    pub to: u64,
    pub bytes: u64,
    /// A word to set at the end, or 0.
    pub done: u64,
    /// Whether the first to end decides the group.
    pub races: bool,
    /// Whether anything can ask it to stop. Looking costs a trip to memory.
    pub stoppable: bool,
    /// Whether it drops its value if it loses a race, and the entry that does so.
    pub discards: bool,
    pub discard: u32,
}

#[intrinsic]
fn create_erased_thread(entry: u32, arguments: u64) -> u64;

#[intrinsic]
fn create_erased_job(
    entry: u32,
    arguments: u64,
    count: u64,
    width: u32,
    results: u64,
    columns: u64,
    rows: u64,
) -> u64;

#[intrinsic]
fn stop_node(node: u64, generation: u64);

#[intrinsic]
fn move_bytes(to: u64, from: u64, bytes: u64);

#[intrinsic]
fn claim_word(word: *const u64, value: u64) -> bool;

#[intrinsic]
fn raise_flag(flag: *const u32);

#[intrinsic]
fn publish_to_host(flag: u64);

#[intrinsic]
fn read_from_host(word: u64) -> u64;

#[library]
fn at<'a, T>(address: u64) -> &'a mut T {
    builtin::deref(builtin::cast::<u64, *const T>(address))
}

/// The thread body.
#[library]
pub(super) fn run_sender(strand: Strand) {
    let error = run_steps(strand.steps, strand.stoppable);
    if strand.group != 0 {
        report(&strand, error);
    } else if error != 0 {
        builtin::resume_unwind(error);
    }
}

/// Returns an error code, or 0. So do the functions below.
#[library]
fn run_steps(steps: u64, stoppable: bool) -> u64 {
    let (mut next, mut error) = (builtin::cast::<u64, *mut Step>(steps), 0);
    let (mut had_value, mut started) = (false, false);
    loop {
        let step: &Step = builtin::deref(next);
        next = builtin::offset(next, 1);
        match *step {
            Step::End => return error,
            Step::Catch { stops, error_to } => {
                if error == 0 || (error & 0xff == STOPPED) != stops {
                    next = builtin::offset(next, 1);
                } else {
                    *at(error_to) = error;
                    error = 0;
                    // A handler runs even under a stop request.
                    if let Step::Run(handler) = builtin::read(next) {
                        next = builtin::offset(next, 1);
                        error = run(&handler, &mut started);
                    }
                }
            }
            Step::Repeat { times, length } => {
                if error != 0 || times == 0 {
                    next = builtin::offset(next, length);
                }
            }
            Step::Again { times, length, progress, grid_loop } => {
                let progress: &mut Progress = at(progress);
                progress.rounds += 1;
                let mut back = length;
                if error == 0 && progress.rounds < times && grid_loop != 0 {
                    if builtin::wrapping_sub(wait::now(), progress.round_began)
                        < SHORT_GRID * (length as u64 - 1)
                    {
                        let (rounds, grids, failure) =
                            run_grid_loop(grid_loop, times - progress.rounds);
                        progress.rounds += rounds;
                        back -= grids;
                        error = failure;
                    }
                    progress.round_began = wait::now();
                }
                if error == 0 && progress.rounds < times && is_stopped(stoppable) {
                    error = STOPPED;
                }
                if error == 0 && progress.rounds < times {
                    next = builtin::offset(next, builtin::wrapping_sub(0, back));
                } else {
                    progress.rounds = 0;
                }
            }
            Step::Watch => {
                had_value = error == 0;
                started = false;
            }
            Step::Recall { word } => had_value = *at::<u64>(word) != 0,
            Step::Discard { loss, entry, value } => {
                let is_left = match loss {
                    Loss::Unwanted => had_value,
                    Loss::Failed => had_value && error != 0,
                    Loss::Refused => had_value && !started,
                    Loss::Skipped => !started,
                };
                let panic = if is_left { discard(entry, value) } else { 0 };
                if error == 0 {
                    error = panic;
                }
            }
            _ if error != 0 => {}
            Step::Run(ref launch) => {
                error = if is_stopped(stoppable) { STOPPED } else { run(launch, &mut started) }
            }
            Step::Move { to, from, bytes } => move_bytes(to, from, bytes),
            Step::Fail { error: cause } => error = cause,
            Step::Await { target, forwards_stop } => {
                error = await_signal(*at(target), forwards_stop)
            }
            Step::Follow { done } => error = follow(builtin::cast(done)),
            Step::Fork { entry, strands, count, group } => {
                error = fork(entry, strands, count, group)
            }
            Step::Publish { flag } => publish_to_host(flag),
            Step::Ask { key, number } => ask_host(*at(key), number),
            Step::Receive { mailbox, to, bytes } => error = receive(mailbox, to, bytes),
        }
    }
}

#[library]
fn is_stopped(stoppable: bool) -> bool {
    stoppable && threads::atomic_stop_requested()
}

#[library]
fn discard(entry: u32, value: u64) -> u64 {
    run(&Launch { entry, arguments: value, ..Launch::default() }, &mut false)
}

#[library]
fn run(launch: &Launch, started: &mut bool) -> u64 {
    loop {
        let Launch { entry, arguments, output, priority, width, count, results, columns, rows } =
            *launch;
        let child = match width {
            0 => create_erased_thread(entry, arguments),
            _ => create_erased_job(entry, arguments, count, width, results, columns, rows),
        };
        if child != 0 {
            *started = true;
            let child = if priority == 0 { child } else { threads::give_priority(child, priority) };
            return threads::run_child(child, width != 0, builtin::cast(output));
        }
        let error = threads::await_memory();
        if error != 0 {
            return error;
        }
    }
}

#[library]
fn await_signal(target: Target, forwards_stop: bool) -> u64 {
    if target.node == 0 {
        return target.detail;
    }
    let watch = match watch_node(target.node) {
        Ok(watch) => watch,
        Err(error) => return error,
    };
    let flag = watch_flag(watch);
    let stopped = follow(flag) != 0;
    if stopped && forwards_stop {
        stop_node(target.node, target.detail);
        while !read_flag(flag) {
            wait::wait(flag, 0);
        }
    }
    let error = close_watch(watch);
    if stopped && !forwards_stop { STOPPED } else { error }
}

#[library]
fn follow(flag: *const u32) -> u64 {
    while !read_flag(flag) {
        if wait::wait_until(flag, 0, u64::MAX, true) == Wakeup::Stopped {
            return STOPPED;
        }
    }
    0
}

#[library]
fn receive(mailbox: u64, to: u64, bytes: u64) -> u64 {
    let never_woken = 0u32;
    while read_from_host(mailbox + Mailbox::ANSWERED) == 0 {
        wait::wait_until(&never_woken, 0, wait::now() + ANSWER_INTERVAL, false);
    }
    let (node, detail) =
        (read_from_host(mailbox + Mailbox::NODE), read_from_host(mailbox + Mailbox::DETAIL));
    let error = await_signal(Target { node, detail }, true);
    if error == 0 {
        move_bytes(to, read_from_host(mailbox + Mailbox::VALUE), bytes);
    }
    error
}

#[library]
fn fork(entry: u32, strands: u64, count: usize, address: u64) -> u64 {
    let group: &Group = at(address);
    let scope = threads::open_scope(builtin::cast(address));
    let mut started = 0;
    while started < count {
        let child = create_erased_thread(entry, *at(strands + 8 * started as u64));
        if child != 0 {
            threads::detach_thread(threads::start_thread(child, scope));
            started += 1;
            continue;
        }
        let error = threads::await_memory();
        if error != 0 {
            claim_word(&group.outcome, error);
            threads::stop_scope(scope);
            break;
        }
    }
    threads::prepare_close_scope(scope, place());
    builtin::suspend();
    match group.outcome {
        0 => group.stopped,
        SUCCEEDED => 0,
        error => error,
    }
}

/// Tells a strand's group how it ended.
#[library]
fn report(strand: &Strand, error: u64) {
    let group: &Group = at(strand.group);
    let counts = if strand.races {
        claim_word(&group.outcome, if error == 0 { SUCCEEDED } else { error })
    } else if error == 0 {
        true
    } else {
        claim_word(if error & 0xff == STOPPED { &group.stopped } else { &group.outcome }, error)
    };
    if counts && error == 0 {
        move_bytes(strand.to, strand.from, strand.bytes);
    }
    if counts && (strand.races || error != 0) {
        threads::stop_scope(strand.group);
    }
    if !counts && error == 0 && strand.discards {
        discard(strand.discard, strand.from);
    }
    if strand.done != 0 {
        raise_flag(builtin::cast(strand.done));
    }
}
