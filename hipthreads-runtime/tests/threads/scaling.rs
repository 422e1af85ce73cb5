//! Ten times the threads, waiters or depth cost about ten times as much. The cost is counted, not timed.

use std::pin::Pin;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use hipthreads::diagnostics::statistics;
use hipthreads::prelude::*;
use hipthreads::sync::Latch;

use crate::alone;

fn counting(test: impl FnOnce()) {
    alone(&[("HIPTHREADS_COUNTERS", "1")], test).inspect(|printed| print!("{printed}"));
}

fn searched(work: impl FnOnce()) -> u64 {
    let before = statistics().unwrap().searched;
    work();
    statistics().unwrap().searched - before
}

#[track_caller]
fn assert_linear(size: usize, job: impl Fn(usize)) {
    // Until the first request, nobody looks for one.
    job(size);
    let [small, large] = [size, 10 * size].map(|size| searched(|| job(size)));
    println!("{size}: {small}, ten times as many: {large}");
    assert!(small > 0 && large < 20 * small);
}

fn latch(count: usize) -> DeviceBox<Latch> {
    DeviceBox::new(Latch::new(count)).unwrap()
}

#[device_thread]
fn sleeper(asleep: Ref<Latch>) {
    asleep.count_down();
    assert!(this_thread::sleep_unless_stopped(Duration::from_secs(5000)).is_err());
}

#[device_thread]
fn tick(asleep: Ref<Latch>, times: u32) {
    asleep.wait();
    for _ in 0..times {
        this_thread::sleep(Duration::from_micros(1));
    }
}

/// What is between a thread and the next one down.
const FORK: u8 = 0;
const SCOPE: u8 = 1;
const JOB: u8 = 2;

/// So many levels above so many sleepers.
#[device_thread]
fn sleep_below(way: u8, depth: usize, sleepers: usize, asleep: Ref<Latch>) {
    if depth == 0 {
        return sleeper::task(asleep).bulk(sleepers).run().unwrap();
    }
    let next = sleep_below::task(way, depth - 1, sleepers, asleep);
    match way {
        FORK => next.run().unwrap(),
        SCOPE => scope(|s| drop(s.spawn(next))).unwrap(),
        _ => next.bulk(1).run().unwrap(),
    }
}

fn stop_one_by_one(sources: usize, way: u8, depth: usize, sleepers: usize) {
    let asleep = latch(sources * sleepers);
    let outcome = scope(|s| {
        let spawn = |_| s.spawn(sleep_below::task(way, depth, sleepers, asleep.share()));
        let threads: Vec<_> = (0..sources).map(spawn).collect();
        tick::task(asleep.share(), 0).run().unwrap();
        for thread in threads {
            assert!(!thread.is_finished());
            thread.request_stop();
            thread.join().unwrap();
        }
    });
    outcome.unwrap();
}

#[test]
fn a_stop_costs_the_same_beside_other_sleepers() {
    counting(|| assert_linear(60, |sources| stop_one_by_one(sources, FORK, 0, 1)));
}

#[test]
fn also_if_each_source_has_a_crowd() {
    counting(|| assert_linear(4, |sources| stop_one_by_one(sources, SCOPE, 1, 150)));
}

#[test]
fn also_if_the_sleepers_are_far_below_their_sources() {
    counting(|| {
        for way in [FORK, SCOPE, JOB] {
            assert_linear(6, |sources| stop_one_by_one(sources, way, 40, 2));
        }
    });
}

/// Each level stops a thread of its own, and asks about itself before and after those below it.
#[device_thread]
fn ask_at_each_level(way: u8, depth: usize, at_bottom: Ref<Latch>) {
    assert!(!this_thread::stop_requested());
    drop(spawn(crate::stopping::sleep_for_ever::task()).stop_on_drop());
    let next = ask_at_each_level::task(way, depth.saturating_sub(1), at_bottom);
    match way {
        _ if depth == 0 => sleeper(at_bottom),
        FORK => next.run().unwrap(),
        SCOPE => scope(|s| drop(s.spawn(next))).unwrap(),
        _ => next.bulk(1).run().unwrap(),
    }
    assert!(this_thread::stop_requested());
}

#[test]
fn asking_for_a_stop_costs_the_same_at_any_depth() {
    let chain = |way, depth| {
        let at_bottom = latch(1);
        let outcome = scope(|s| {
            let top = s.spawn(ask_at_each_level::task(way, depth, at_bottom.share()));
            tick::task(at_bottom.share(), 0).run().unwrap();
            top.request_stop();
            top.join()
        });
        assert_eq!(outcome, Ok(Ok(())));
    };
    counting(|| {
        for way in [FORK, SCOPE, JOB] {
            assert_linear(100, |depth| chain(way, depth));
        }
    });
}

/// The bottom asks twice, and the top makes a request in between. Each step counts a latch down.
#[device_thread]
fn ask_twice(depth: usize, steps: Ref<[Latch; 3]>) {
    let next = ask_twice::task(depth.saturating_sub(1), steps);
    if depth == 0 {
        let was_stopped = this_thread::stop_requested();
        steps[0].count_down();
        steps[1].wait();
        if !was_stopped && this_thread::stop_requested() {
            steps[2].count_down();
        }
    } else if depth == 2 {
        // The parent keeps a failed child where it would keep a shortcut.
        assert!(join(fail::task(), next).is_err());
    } else if depth < 30 {
        next.run().unwrap();
    } else {
        scope(|s| drop(s.spawn(next))).unwrap();
    }
}

#[device_thread]
fn fail() {
    panic!("on purpose");
}

#[device_thread]
fn request_in_between(steps: Ref<[Latch; 3]>) -> bool {
    drop(spawn(crate::stopping::sleep_for_ever::task()).stop_on_drop());
    let outcome = scope(|s| {
        let top = s.spawn(ask_twice::task(60, steps));
        steps[0].wait();
        top.request_stop();
        steps[1].count_down();
    });
    outcome.is_ok() && steps[2].try_wait()
}

#[test]
fn a_deep_thread_that_has_asked_before_sees_a_request_at_once() {
    let _watchdog = crate::watchdog();
    for _ in 0..20 {
        let steps = DeviceBox::new([1; 3].map(Latch::new)).unwrap();
        assert_eq!(request_in_between::task(steps.share()).run(), Ok(true));
    }
}

#[test]
fn a_short_sleep_costs_little_beside_distant_deadlines() {
    const SLEEPS: u32 = 500;
    counting(|| {
        let asleep = latch(10_000);
        let cost = scope(|s| {
            s.spawn(sleeper::task(asleep.share()).bulk(10_000));
            tick::task(asleep.share(), 0).run().unwrap();
            let cost = searched(|| tick::task(asleep.share(), SLEEPS).run().unwrap());
            s.request_stop();
            cost
        });
        assert!(cost.unwrap() < 10 * u64::from(SLEEPS), "{cost:?}");
    });
}

struct Tell(mpsc::Sender<()>, AtomicUsize);

impl Wake for Tell {
    fn wake(self: Arc<Self>) {
        self.1.fetch_add(1, Relaxed);
        self.0.send(()).unwrap();
    }
}

#[test]
fn the_host_does_not_keep_looking_at_many_futures() {
    const FUTURES: usize = 4000;
    const ROUNDS: usize = 200;
    counting(|| {
        let (woken, wakes) = mpsc::channel();
        let tell = Arc::new(Tell(woken, AtomicUsize::new(0)));
        let waker = Waker::from(Arc::clone(&tell));
        let sleep = |_| spawn(crate::stopping::sleep_for_ever::task());
        let mut threads: Vec<_> = (0..FUTURES).map(sleep).collect();
        for thread in &mut threads {
            assert!(Pin::new(thread).poll(&mut Context::from_waker(&waker)).is_pending());
        }
        let mut stop = |count| {
            for thread in threads.drain(..count) {
                thread.request_stop();
                wakes.recv().unwrap();
                assert!(thread.is_finished());
            }
        };
        // By then the rest have been set aside.
        stop(ROUNDS);
        let looks = || statistics().unwrap().host_looks;
        let fewest = (0..ROUNDS).map(|_| {
            let before = looks();
            stop(1);
            looks() - before
        });
        let fewest = fewest.min().unwrap();
        assert!(fewest < 100, "{fewest} looks for one wake");
        stop(FUTURES - 2 * ROUNDS);
        assert_eq!(tell.1.load(Relaxed), FUTURES);
    });
}
