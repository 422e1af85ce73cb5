//! Telling the user what a program is doing.

use std::sync::atomic::AtomicUsize;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use hipthreads::{Device, DeviceBox, Ref};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub use crate::start::{start_device, start_device_with};

/// Opens the device and says which one it is.
pub fn announce_device() -> hipthreads::Result<()> {
    println!("device: {}", Device::current()?);
    Ok(())
}

/// Runs `work`, and returns its result and how long it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    let result = work();
    (result, start.elapsed())
}

/// A bar for `steps` steps of work. It shows only on a terminal, and goes when it is dropped.
pub fn progress_bar(label: &'static str, steps: usize) -> ProgressBar {
    show(ProgressBar::new(steps as u64), label, "{msg} {wide_bar} {percent}% {elapsed}")
}

/// Like [`timed`], with a spinner, for work whose size is not known beforehand.
pub fn timed_with_spinner<T>(label: &'static str, work: impl FnOnce() -> T) -> (T, Duration) {
    let _spinner = show(ProgressBar::new_spinner(), label, "{msg} {spinner} {elapsed}");
    timed(work)
}

fn show(bar: ProgressBar, label: &'static str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = bar.with_style(style).with_message(label).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}

/// Runs `work`, while a bar follows a count that its threads raise from 0 to `steps`.
pub fn with_progress<T>(
    label: &'static str,
    steps: usize,
    work: impl FnOnce(Ref<'_, AtomicUsize>) -> hipthreads::Result<T>,
) -> hipthreads::Result<T> {
    let (count, bar) = (DeviceBox::new(AtomicUsize::new(0))?, progress_bar(label, steps));
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|threads| {
        let (count, _running) = (count.share(), running);
        threads.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                bar.set_position(count.read_atomic().unwrap_or_default() as u64);
            }
        });
        work(count)
    })
}
