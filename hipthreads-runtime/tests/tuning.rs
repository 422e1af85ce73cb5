//! A runtime is started once in a process, so this is one test in a binary of its own.

#[path = "support/watchdog.rs"]
mod watchdog;

use std::time::Duration;

use hipthreads::diagnostics::statistics;
use hipthreads::{ErrorKind, RuntimeBuilder, prelude::*};
use watchdog::watchdog;

/// Holds `n` frames at once.
#[device_thread]
fn descend(n: u32) -> hipthreads::Result<u32> {
    if n == 0 { Ok(0) } else { Ok(descend::task(n - 1).run()?? + 1) }
}

#[test]
fn the_builder_sets_up_the_runtime_once() {
    let _watchdog = watchdog();
    let builder = RuntimeBuilder::new();
    for (bad, name) in [
        (builder.clone().waves_per_unit(0), "waves_per_unit"),
        (builder.clone().registers(225), "registers"),
        (builder.clone().memory_limit(1000), "memory_limit"),
        (builder.clone().idle_time(Duration::MAX), "idle_time"),
        (builder.clone().trace(env!("CARGO_MANIFEST_DIR")), "cannot write the trace"),
    ] {
        let error = bad.start().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        assert!(error.to_string().contains(name), "{error}");
    }

    builder.waves_per_unit(4).registers(100).memory_limit(4 << 20).counters(true).start().unwrap();
    assert_eq!(descend::task(100).run(), Ok(Ok(100)));
    let spawns = statistics().unwrap().spawns;
    assert!((100..=101).contains(&spawns), "{spawns}");
    let too_deep = descend::task(1_000_000).run().unwrap().unwrap_err();
    assert_eq!(too_deep.kind(), ErrorKind::OutOfMemory);

    let error = RuntimeBuilder::new().start().unwrap_err();
    assert!(error.to_string().contains("started already"), "{error}");
}
