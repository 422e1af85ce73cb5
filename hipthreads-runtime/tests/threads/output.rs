//! Printing and the texts of panics, when there are many or a stream is blocked.

use std::time::{Duration, Instant};

use hipthreads::diagnostics::{ThreadState, thread_dump};
use hipthreads::prelude::*;

use crate::{alone, panic_text, watchdog};

#[device_thread]
fn say() {
    println!("{:>20000}", "said");
}

/// Gives how often it did. It paces itself with no wait, so a dump shows when printing holds it up.
#[device_thread]
fn say_until_stopped() -> usize {
    let mut times = 0;
    while !this_thread::stop_requested() {
        say();
        times += 1;
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(200) {}
    }
    times
}

#[device_thread]
fn say_through_child() {
    say::task().run().unwrap();
}

#[device_thread]
fn fail_unless(succeeds: bool) {
    assert!(succeeds, "the root cause");
}

#[test]
fn a_blocked_stream_holds_up_only_threads_that_print() {
    let printed = alone(&[], || {
        let stream = std::io::stdout().lock();
        let (short, long) = (spawn(say_through_child::task()), spawn(say_until_stopped::task()));
        let is_waiting = |group: &hipthreads::diagnostics::ThreadGroup| {
            group.function.ends_with("stopped")
                && matches!(group.state, ThreadState::Waiting { .. })
        };
        while !thread_dump().unwrap().groups.iter().any(is_waiting) {
            std::thread::sleep(Duration::from_millis(20));
        }
        assert_eq!(fail_unless::task(true).run(), Ok(()));
        assert!(panic_text(fail_unless::task(false).run()).contains("the root cause"));
        let short = short.join_timeout(Duration::from_millis(20)).unwrap_err();
        // The stream's own holder can wait for its text.
        assert_eq!(short.join(), Ok(()));
        drop(stream);
        long.request_stop();
        println!("lines: {}.", long.join().unwrap() + 1);
    });
    assert!(
        printed.is_none_or(
            |text| text.contains(&format!("lines: {}.", text.matches("said\n").count()))
        )
    );
}

#[device_thread]
fn start_line() {
    print!("from the device, ");
}

#[test]
fn text_without_a_newline_is_written_when_join_returns() {
    let printed = alone(&[], || {
        start_line::task().run().unwrap();
        // A child writes past this process's buffer.
        assert!(std::process::Command::new("echo").arg("from a child").status().unwrap().success());
    });
    assert!(printed.is_none_or(|text| text.contains("from the device, from a child")));
}

#[device_thread]
fn unwrap_chain(depth: u32) {
    if depth == 0 { fail_unless(false) } else { unwrap_chain::task(depth - 1).run().unwrap() }
}

#[test]
fn a_long_row_of_unwraps_keeps_its_root_cause_in_a_short_text() {
    let _watchdog = watchdog();
    let (short, long) =
        (panic_text(unwrap_chain::task(3).run()), panic_text(unwrap_chain::task(500).run()));
    assert_eq!(short.matches("panicked at").count(), 4);
    assert!(
        long.contains("(by way of 499 more panics)") && long.ends_with("the root cause"),
        "{long}"
    );
    assert!(long.len() < short.len());
}

#[device_thread]
fn fail_at_length() {
    panic!("{:>20000}", "the end");
}

#[test]
fn long_texts_are_kept_beside_many_others() {
    alone(&[], || {
        let errors: Vec<_> = (0..1000).map(|_| spawn(fail_at_length::task())).collect();
        let errors: Vec<_> = errors.into_iter().map(|thread| thread.join().unwrap_err()).collect();
        assert!(errors.iter().all(|error| error.to_string().ends_with("the end")));
    });
}

#[device_thread]
fn detach(count: u32) {
    for _ in 0..count {
        let thread = spawn(fail_unless::task(false));
        while !thread.is_finished() {}
    }
}

#[device_thread]
fn fail_later() {
    this_thread::sleep(Duration::from_millis(2));
    panic!("later");
}

/// Three failures go unheard, and three do not.
fn lose_some_panics() {
    let early = spawn(fail_unless::task(false));
    while !early.is_finished() {}
    drop((early, spawn(fail_later::task())));
    detach::task(1).run().unwrap();

    assert!(fail_unless::task(false).run().is_err());
    assert!(spawn(fail_unless::task(false)).signal().wait().is_err());
    assert!(scope(|s| drop(s.spawn(fail_unless::task(false)))).is_err());
    while !thread_dump().unwrap().groups.is_empty() {
        std::thread::sleep(Duration::from_millis(2));
    }
}

const REPORT: &str = "a detached thread failed: thread panicked at";

#[test]
fn the_panic_of_a_detached_thread_is_reported_once() {
    let Some(printed) = alone(&[], lose_some_panics) else { return };
    let count = |text| printed.matches(text).count();
    assert_eq!([REPORT, "the root cause", "\nlater\n"].map(count), [3, 2, 1], "{printed}");
}

#[test]
fn such_reports_can_be_turned_off() {
    let printed = alone(&[("HIPTHREADS_REPORT_PANICS", "0")], lose_some_panics);
    assert!(printed.is_none_or(|text| !text.contains("failed: ")));
}

#[test]
fn most_of_a_flood_of_such_reports_is_only_counted() {
    let Some(printed) = alone(&[], || detach::task(10).bulk(100).run().unwrap()) else { return };
    let counted = printed.lines().filter_map(|line| {
        line.strip_prefix("hipthreads: ")?
            .strip_suffix(" more detached threads failed")?
            .parse::<usize>()
            .ok()
    });
    let (written, counted) = (printed.matches(REPORT).count(), counted.sum::<usize>());
    assert!(written + counted == 1000 && counted > written, "{written} and {counted}");
}
