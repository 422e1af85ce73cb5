//! The workloads that time how soon a thread gets its turn on a busy device.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use hipthreads::{hardware_concurrency, prelude::*};
use hipthreads_examples::report::timed;

use crate::probes::equals;
use crate::samples::{percentile_99, print, take};
use crate::threads::{fib, successor};

#[device]
fn scramble(seed: usize, rounds: u64) -> u64 {
    let mut x = seed as u64 | 1;
    for _ in 0..rounds {
        x = (x ^ (x >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    x
}

#[device_thread]
fn grind(rounds: u64) -> u64 {
    scramble(this_thread::index(), rounds)
}

#[device_thread]
fn keep_forking(started: Ref<AtomicUsize>, dismissed: Ref<AtomicBool>) {
    started.fetch_add(1, Relaxed);
    while !dismissed.load(Relaxed) {
        let (a, b) = join(fib::task(8), fib::task(7)).unwrap();
        assert!(a + b == 34);
    }
}

/// Sleeps for 20 to 220 ms, and returns how many nanoseconds late it woke.
#[device_thread]
fn oversleep() -> i64 {
    let micros = 20_000 + this_thread::index() as u64 * 7919 % 200_000;
    let start = Instant::now();
    this_thread::sleep(Duration::from_micros(micros));
    start.elapsed().as_nanos() as i64 - 1000 * micros as i64
}

/// Spawns and joins short threads during one computation, of twice as many threads as there are lanes.
pub fn behind_compute(rounds: u64) -> Result<Vec<f64>> {
    const PAUSE: Duration = Duration::from_millis(2);
    equals(7)(successor::task(6).run()?)?;
    let mut results = Buffer::filled(2 * hardware_concurrency(), 0)?;
    let (view, mut samples) = (results.slice_mut(), Vec::new());
    let start = Instant::now();
    scope(|s| {
        let busy = s.spawn(grind::task(rounds).collect_into(view));
        while !busy.is_finished() {
            std::thread::sleep(PAUSE);
            let began = start.elapsed();
            let (result, time) = timed(|| spawn(successor::task(6)).join());
            equals(7)(result?)?;
            samples.push((began, time.as_secs_f64()));
        }
        anyhow::Ok(())
    })??;
    // Later on some lanes may be free, and a sample would flatter us.
    let early = start.elapsed() / 4;
    let times: Vec<_> = samples.iter().filter(|it| it.0 < early).map(|it| it.1).collect();

    let results = results.to_vec()?;
    for index in [0, results.len() / 2, results.len() - 1] {
        equals(scramble(index, rounds))(results[index])?;
    }
    match times.iter().copied().reduce(f64::max) {
        Some(slowest) => print("slowest", &[slowest]),
        None => return behind_compute(2 * rounds),
    }
    Ok(times)
}

/// Each sample is the 99th percentile of how late the sleepers woke.
pub fn wake_beside_forks([forkers, sleepers]: [usize; 2], runs: usize) -> Result<Vec<f64>> {
    let started = DeviceBox::new(AtomicUsize::new(0))?;
    let dismissed = DeviceBox::new(AtomicBool::new(false))?;
    let mut lateness: Vec<_> =
        (0..=runs).map(|_| Buffer::filled(sleepers, -1)).collect::<Result<_, _>>()?;
    let mut sleep_all = || {
        let start = Instant::now();
        while started.read_atomic()? < forkers {
            ensure!(start.elapsed().as_secs() < 20, "some of the forking threads never started");
            std::thread::sleep(Duration::from_millis(1));
        }
        for late in &mut lateness {
            oversleep::task().collect_into(late.slice_mut()).run()?;
        }
        Ok(())
    };
    scope(|s| {
        s.spawn(keep_forking::task(started.share(), dismissed.share()).bulk(forkers));
        let outcome = sleep_all();
        dismissed.write_atomic(true)?;
        outcome
    })??;
    take(runs, || {
        let late = lateness.remove(0).to_vec()?;
        ensure!(late.iter().all(|&nanoseconds| nanoseconds >= 0), "a sleeper woke early");
        Ok(percentile_99(late.into_iter().map(|nanoseconds| nanoseconds as f64 / 1e9).collect()))
    })
}
