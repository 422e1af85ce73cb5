//! What needs a process to itself: limits, dumps, output, idling and exit.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use hipthreads::diagnostics::{ThreadState, statistics, thread_dump};
use hipthreads::prelude::*;
use hipthreads::{Backend, Device, ErrorKind, JoinHandle, Result};

use crate::fork_join::{fib, wait_for};
use crate::stopping::sleep_for_ever;
use crate::{alone, panic_text};

#[test]
fn new_code_is_loaded_while_threads_are_alive() {
    alone(&[("HIPTHREADS_PRECOMPILE", "0")], || {
        let mut flag = Buffer::from_slice(&[0]).unwrap();
        let flag = flag.shared();
        let outcome = scope(|s| {
            let waiting = s.spawn(wait_for::task(flag));
            let counting = s.spawn(fib::task(22));
            hipthreads::task!(move || flag.store(0, 7)).run().unwrap();
            (waiting.join(), counting.join())
        });
        assert_eq!(outcome, Ok((Ok(7), Ok(17711))));
    });
}

#[device_thread]
fn spawn_for_ever() -> Result<()> {
    spawn(spawn_for_ever::task()).join()?
}

#[device]
fn recurse_for_ever(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse_for_ever(depth + 1) ^ recurse_for_ever(depth + 2) }
}

#[device_thread]
fn start_recursing() -> u64 {
    recurse_for_ever(0)
}

#[device_thread]
fn sleep_in_bulk() {
    let _ = sleep_for_ever();
}

#[test]
fn runaway_threads_reach_the_memory_limit_and_the_runtime_goes_on() {
    alone(&[("HIPTHREADS_MEMORY_LIMIT_MIB", "4")], || {
        let error = spawn_for_ever::task().run().unwrap().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        assert!(error.to_string().contains("limit of 4 MiB"), "{error}");
        assert_eq!(start_recursing::task().run(), Err(error));
        assert_eq!(sleep_in_bulk::task().bulk(1_000_000).run(), Err(error));
        assert_eq!(fib::task(8).run(), Ok(21));
    });
}

#[test]
fn memory_follows_live_threads_and_counters_count() {
    alone(&[("HIPTHREADS_COUNTERS", "1"), ("HIPTHREADS_FAST_PATHS_OFF", "")], || {
        assert_eq!(fib::task(15).run(), Ok(610));
        // The 987 calls with `n < 2` need no thread.
        assert_eq!(statistics().unwrap().spawns, 986);
        for _ in 0..200 {
            fib::task(15).run().unwrap();
        }
        let statistics = statistics().unwrap();
        assert_eq!(statistics.spawns, 201 * 986);
        // A GPU has more lanes than this has threads, and each lane keeps some free frames.
        if Device::current().unwrap().backend() == Backend::Cpu {
            assert!(statistics.frame_bytes < 32 * statistics.spawns, "{statistics:?}");
        }
    });
}

#[test]
fn without_base_cases_every_call_is_a_thread() {
    let variables = [
        ("HIPTHREADS_FAST_PATHS_OFF", "recursion, base_case"),
        ("HIPTHREADS_COUNTERS", "1"),
        ("HIPTHREADS_PRECOMPILE", "0"),
    ];
    alone(&variables, || {
        assert_eq!(fib::task(15).run(), Ok(610));
        assert_eq!(statistics().unwrap().spawns, 986 + 987);
    });
}

#[test]
fn an_unknown_fast_path_is_an_error_that_lists_the_known() {
    alone(&[("HIPTHREADS_FAST_PATHS_OFF", "base_case,warp_drive")], || {
        let error = hipthreads::RuntimeBuilder::new().start().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        let text = error.to_string();
        assert!(
            text.contains("warp_drive") && text.contains("or some of base_case, chain"),
            "{text}"
        );
    });
}

const STUCK_LINE: u32 = line!() + 3;
#[device_thread]
fn stuck_child() {
    let _ = this_thread::sleep_unless_stopped(Duration::MAX);
}

#[device_thread]
fn stuck_parent() {
    join(stuck_child::task(), stuck_child::task()).unwrap();
}

/// The functions and lines of the waiting threads, once that many are waiting.
fn waiting_threads(total: u64) -> Vec<(String, u32, u64)> {
    loop {
        let groups = thread_dump().unwrap().groups.into_iter();
        let waiting = groups.filter_map(|group| match group.state {
            ThreadState::Waiting { file: file!(), line } => {
                Some((group.function, line, group.threads))
            }
            _ => None,
        });
        let waiting: Vec<_> = waiting.collect();
        if waiting.iter().map(|group| group.2).sum::<u64>() >= total {
            return waiting;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_dump_groups_live_threads_by_function_and_line() {
    alone(&[], || {
        fib::task(18).run().unwrap();
        let handle = spawn(stuck_parent::task().bulk(500));
        let expected = [
            (format!("{}::stuck_child", module_path!()), STUCK_LINE, 1000),
            (format!("{}::stuck_parent", module_path!()), STUCK_LINE + 5, 500),
        ];
        assert_eq!(waiting_threads(1500), expected);
        handle.request_stop();
        assert_eq!(handle.join(), Ok(()));
        assert_eq!(thread_dump().unwrap().to_string(), "0 live threads");
    });
}

#[test]
fn a_join_on_a_deadlock_logs_the_dump_once() {
    static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    struct Logger;
    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            WARNINGS.lock().unwrap().push(record.args().to_string());
            panic!("this must not unwind a wait");
        }
        fn flush(&self) {}
    }

    alone(&[], || {
        let mut handle = spawn(stuck_parent::task());
        log::set_logger(&Logger).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
        while WARNINGS.lock().unwrap().is_empty() {
            handle = handle.join_timeout(Duration::from_millis(500)).unwrap_err();
        }
        handle.join_timeout(Duration::from_millis(500)).unwrap_err();
        let warnings = WARNINGS.lock().unwrap();
        assert_eq!(warnings.len(), 1);
        assert!(warnings[0].contains(&format!("stuck_child, waiting at {}:{STUCK_LINE}", file!())));
    });
}

#[device_thread]
fn say_index() {
    println!("thread {} says {:?}", this_thread::index(), [u64::MAX; 12]);
}

#[test]
fn a_flood_of_printing_arrives_whole_before_the_join_returns() {
    // More than the ring of messages holds.
    const THREADS: usize = 70_000;
    let printed = alone(&[], || {
        say_index::task().bulk(THREADS).run().unwrap();
        println!("joined");
    });
    let Some(printed) = printed else { return };
    let suffix = format!(" says {:?}", [u64::MAX; 12]);
    let lines = printed.split_once("joined").unwrap().0.lines();
    let index = |line: &str| line.strip_suffix(&suffix)?.rsplit_once("thread ")?.1.parse().ok();
    let mut indices: Vec<usize> = lines.filter_map(index).collect();
    indices.sort();
    assert!(indices.into_iter().eq(0..THREADS));
}

#[test]
fn a_forked_child_gets_errors_and_exits_cleanly() {
    alone(&[], || {
        let (buffer, sleeper) = (Buffer::filled(4, 0u8).unwrap(), spawn(sleep_for_ever::task()));
        assert_eq!(fib::task(5).run(), Ok(5));
        // SAFETY: the child uses only hipthreads, and then exits.
        let child = unsafe { libc::fork() };
        if child == 0 {
            let errors = [fib::task(5).run().err(), sleeper.join().err(), buffer.to_vec().err()];
            drop(buffer);
            let says_why = |it: &Option<hipthreads::Error>| {
                it.is_some_and(|it| it.to_string().contains("forked"))
            };
            std::process::exit(i32::from(!errors.iter().all(says_why)));
        }
        let mut status = -1;
        // SAFETY: it writes only to `status`.
        unsafe { libc::waitpid(child, &mut status, 0) };
        assert_eq!(status, 0);
        sleeper.request_stop();
        assert!(sleeper.join().unwrap().is_err());
    });
}

#[device_thread]
fn yield_for_ever() {
    loop {
        this_thread::yield_now();
    }
}

#[device_thread]
fn compute_for_ever(counter: SharedSlice<u32>) {
    loop {
        counter.store(0, 1);
    }
}

#[test]
fn the_process_exits_with_threads_running_and_blocked() {
    static HANDLE: OnceLock<JoinHandle<()>> = OnceLock::new();
    alone(&[], || {
        HANDLE.get_or_init(|| spawn(stuck_parent::task().bulk(100)));
        spawn(yield_for_ever::task().bulk(100));
        waiting_threads(300);
        assert!(!HANDLE.get().unwrap().is_finished());
        spawn(compute_for_ever::task(
            Box::leak(Box::new(Buffer::from_slice(&[0]).unwrap())).shared(),
        ));
        std::thread::sleep(Duration::from_millis(20));
    });
}

/// Waits for every kernel of the process, as another library in it might.
fn synchronize_device() {
    type Call = unsafe extern "C" fn() -> i32;
    let open = |names: &[&str]| {
        // SAFETY: the library is loaded already, so no initialiser runs.
        names.iter().find_map(|name| unsafe { libloading::Library::new(name) }.ok()).unwrap()
    };
    match Device::current().unwrap().backend() {
        // SAFETY: these are the signatures in cuda.h.
        Backend::Cuda => unsafe {
            let (cuda, mut context) = (open(&["libcuda.so.1"]), 0);
            let retain = cuda
                .get::<unsafe extern "C" fn(*mut usize, i32) -> i32>(b"cuDevicePrimaryCtxRetain");
            assert_eq!(retain.unwrap()(&mut context, 0), 0);
            let select = cuda.get::<unsafe extern "C" fn(usize) -> i32>(b"cuCtxSetCurrent");
            assert_eq!(select.unwrap()(context), 0);
            assert_eq!(cuda.get::<Call>(b"cuCtxSynchronize").unwrap()(), 0);
        },
        // SAFETY: this is the signature in hip_runtime_api.h.
        Backend::Hip => unsafe {
            let hip = {
                let folder = std::env::var("ROCM_PATH").unwrap_or("/opt/rocm".into());
                let names = ["libamdhip64.so.7", "libamdhip64.so.6"];
                let paths = names.map(|name| format!("{folder}/lib/{name}"));
                open(&[&paths[0], &paths[1], names[0], names[1]])
            };
            assert_eq!(hip.get::<Call>(b"hipDeviceSynchronize").unwrap()(), 0);
        },
        _ => wait_for_waves_to_end(),
    }
}

fn wait_for_waves_to_end() {
    let is_wave = |task: std::fs::DirEntry| {
        std::fs::read_to_string(task.path().join("comm")).is_ok_and(|name| name.contains("wave"))
    };
    while std::fs::read_dir("/proc/self/task").unwrap().flatten().any(is_wave) {
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[device_thread]
fn tick_until_stopped() -> u32 {
    let mut ticks = 1;
    while this_thread::sleep_unless_stopped(Duration::from_millis(1)).is_ok() {
        ticks += 1;
    }
    ticks
}

#[test]
fn the_kernel_leaves_the_device_to_others_while_threads_are_blocked() {
    alone(&[], || {
        let blocked = spawn(stuck_parent::task().bulk(1000));
        waiting_threads(3000);
        fib::task(3).run().unwrap();
        synchronize_device();
        assert!(!blocked.is_finished());
        blocked.request_stop();
        assert_eq!(blocked.join(), Ok(()));

        if Device::current().unwrap().backend() != Backend::Cpu {
            let ticking = spawn(tick_until_stopped::task());
            fib::task(3).run().unwrap();
            synchronize_device();
            ticking.request_stop();
            assert!(ticking.join().is_ok());
        }
    });
}

#[device_thread]
fn always_fail() {
    panic!("one of many");
}

#[test]
fn the_first_of_a_flood_of_panics_keeps_its_text() {
    // More than the host keeps texts for.
    alone(&[], || {
        assert!(panic_text(always_fail::task().bulk(70_000).run()).ends_with("one of many"))
    });
}
