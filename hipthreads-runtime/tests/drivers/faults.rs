//! A driver that fails, and a kernel that faults.

use std::collections::BTreeMap;

use hipthreads::prelude::*;
use hipthreads::{Device, ErrorKind};

use crate::child::{Child, assert_says, new_path};
use crate::devices::beside_a_running_thread;
use crate::{add_up, double, sum};

/// Uses every part of the driver.
fn work() -> hipthreads::Result<()> {
    let mut values = Buffer::filled(1 << 17, 1u32)?;
    assert_eq!(sum::task(values.slice().split_at(5).0).run()?, 5);
    values.fill(2)?;
    assert!(values.to_vec()?.iter().all(|value| *value == 2));
    drop(Buffer::filled(33 << 20, 0u8)?);
    assert_eq!(Device::get(1)?.enter(add_up)?, 6);
    Ok(())
}

#[test]
fn a_failure_at_any_call_is_an_error_or_harmless() {
    let child = Child::new(|| {
        for _ in 0..2 {
            println!(
                "{}",
                work().map_or_else(|e| format!("{e:?}").replace('\n', " "), |()| "ok".into())
            );
        }
    });
    let (child, trace) = (child.on_hip_double(), new_path("trace"));
    assert_eq!(child.run(), "ok\nok");
    assert_eq!(child.with("HIP_DOUBLE_TRACE", &trace).run(), "ok\nok");
    let trace = std::fs::read_to_string(trace).unwrap();
    let mut calls = BTreeMap::new();
    trace.lines().for_each(|name| *calls.entry(name).or_insert(0) += 1);
    assert!(calls.len() > 20, "{calls:?}");

    let mut reported = BTreeMap::new();
    for (name, count) in calls {
        let mut turns = vec![1, (count / 3).max(1)];
        turns.dedup();
        for (turn, lasting) in turns.into_iter().flat_map(|turn| [(turn, ""), (turn, "+")]) {
            let plan = format!("{name}:{turn}{lasting}");
            let output = child.with("HIP_DOUBLE_FAIL", &plan).run();
            let outcomes: Vec<_> = output.lines().collect();
            for outcome in outcomes.iter().filter(|outcome| **outcome != "ok") {
                assert!(outcome.contains("hipErrorUnknown"), "{plan}: {outcome}");
            }
            let recovered = outcomes[0] != "ok" && outcomes[1] == "ok";
            assert!(lasting.is_empty() || !recovered, "{plan}: {output}");
            *reported.entry(name).or_insert(false) |= output.contains(name);
        }
    }
    // Only these have a fallback, or no caller to tell.
    reported.retain(|_, reported| !*reported);
    let harmless = ["hipFree", "hipFuncGetAttribute", "hipRuntimeGetVersion"];
    assert!(reported.keys().all(|name| harmless.contains(name)), "never reported: {reported:?}");
}

#[test]
fn a_compiler_that_fails_at_any_call_is_an_error() {
    let child = Child::new(|| println!("{:?}", add_up())).on_hip_double();
    for call in ["hiprtcCreateProgram", "hiprtcCompileProgram", "hiprtcGetCodeSize"] {
        let failing = child.with("HIP_DOUBLE_FAIL", format!("{call}:1"));
        let output = failing.with("HIPTHREADS_CACHE", "off").run();
        assert_says(&output, &["Err(Compile", "hiprtc", "hipErrorUnknown"]);
    }
}

#[test]
fn after_a_kernel_fault_every_pending_and_later_join_returns_it() {
    let child = Child::new(|| {
        let status = std::env::var("STATUS").unwrap().parse().unwrap();
        let values = Buffer::from_slice(&[1, 2]).unwrap().leak().into_slice();
        let never = hipthreads::Event::new().unwrap();
        let (blocked, running) = beside_a_running_thread(|| {
            let blocked = spawn(sum::task(values).after(never.signal()));
            double::fault(status);
            blocked
        });
        let error = running.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Driver);
        assert_eq!(blocked.join(), Err(error));
        assert_eq!(sum::task(values).run(), Err(error));
        assert_eq!(add_up(), Err(error));
        println!("{error}; watchdog: {}", Device::current().unwrap().has_watchdog());
    });
    let child = child.on_hip_double();
    let bad_address = child.with("STATUS", "700").run();
    assert_says(&bad_address, &["kernel faulted", "hipErrorIllegalAddress", "watchdog: false"]);
    let timeout = child.with("STATUS", "702").with("HIP_DOUBLE_WATCHDOG", "1").run();
    assert_says(&timeout, &["the display watchdog ended the kernel", "watchdog: true"]);
}
