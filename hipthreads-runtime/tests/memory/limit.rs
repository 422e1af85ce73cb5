//! The memory limit: what is refused, and that freed memory serves any size while other threads live.

use std::time::Duration;

use hipthreads::diagnostics::statistics;
use hipthreads::prelude::*;
use hipthreads::sync::Barrier;
use hipthreads::{ErrorKind, Result, RuntimeBuilder};

use crate::alone::alone;
use crate::raw::*;

pub const LIMIT: usize = 1 << 20;

/// The kernel stays, so its waves keep their free blocks, and a thread lives throughout.
pub fn under_a_limit(limit: usize, test: impl FnOnce()) {
    alone(&[], || {
        let builder = RuntimeBuilder::new().memory_limit(limit as u64);
        builder.idle_time(Duration::from_secs(1)).start().unwrap();
        let _bystander = spawn(stand_by::task()).stop_on_drop();
        test();
    });
}

#[device_thread]
fn stand_by() {
    let _ = this_thread::sleep_unless_stopped(Duration::MAX);
}

#[device]
fn endless(depth: u64, weight: [u64; 32]) -> u64 {
    if depth == u64::MAX { 0 } else { endless(depth + 1, weight) ^ weight[depth as usize % 32] }
}

#[device_thread]
fn run_away() -> u64 {
    endless(0, [1; 32])
}

#[device_thread]
fn fib(n: u32) -> Result<u64> {
    if n < 2 {
        return Ok(n.into());
    }
    let (a, b) = join(fib::task(n - 1), fib::task(n - 2))?;
    Ok(a? + b?)
}

#[device_thread]
fn meet<const WORDS: usize>(barrier: Ref<Barrier>) {
    let kept = [this_thread::index(); WORDS];
    barrier.wait();
    assert_eq!(kept[this_thread::index() % WORDS], this_thread::index());
}

fn gather<const WORDS: usize>(threads: usize) -> Result<()> {
    let barrier = DeviceBox::new(Barrier::new(threads))?;
    meet::task::<WORDS>(barrier.share()).bulk(threads).run()
}

#[device_thread]
fn box_up() -> Result<u8> {
    DeviceBox::new(7)?.into_inner()
}

#[test]
fn freed_memory_serves_other_sizes_while_a_thread_lives() {
    under_a_limit(LIMIT, || {
        assert_eq!(run_away::task().run().unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(fib::task(12).run(), Ok(Ok(144)));

        // Their frames have 512 and 1,024 bytes, so each bulk needs most of the limit.
        gather::<40>(LIMIT / 512 * 5 / 8).unwrap();
        gather::<100>(LIMIT / 1024 * 5 / 8).unwrap();

        for bytes in [512, 2048, 64 << 10] {
            let blocks = take_many(LIMIT / bytes + 1, bytes);
            let granted = blocks.to_vec().unwrap().iter().filter(|block| block.at != 0).count();
            assert!((LIMIT * 3 / 4..LIMIT).contains(&(granted * bytes)), "{granted} of {bytes}");
            give_all(blocks);
        }
        assert_eq!(box_up::task().run(), Ok(Ok(7)));
    });
}

/// Allocates ever larger blocks, and frees each before the next. Gives the size of the last.
#[device_thread]
fn creep(step: usize) -> usize {
    let mut bytes = 0;
    loop {
        let block = allocate(bytes + step, 8);
        if block.at == 0 {
            return bytes;
        }
        bytes += step;
        poke(block.at + bytes - 8, bytes);
        free(block);
    }
}

#[test]
fn one_block_may_take_nearly_all_of_the_limit() {
    const LIMIT: usize = 200 << 20;
    under_a_limit(LIMIT, || {
        give_all(take_many(1000, 64));
        assert_eq!(creep::task(LIMIT / 50).run(), Ok(LIMIT / 50 * 49));
        for (bytes, align) in [(LIMIT, 8), (usize::MAX / 2, 1), (usize::MAX, 8), (8, 1 << 62)] {
            assert_eq!(take::task(bytes, align).run().unwrap().at, 0);
        }
        // Regions that nothing uses go back, although that thread lives.
        let reserved = || statistics().unwrap().reserved_bytes;
        let block = take::task(LIMIT / 50 * 49, 8).run().unwrap();
        let most = reserved();
        give::task(block).run().unwrap();
        while reserved() > most - LIMIT as u64 / 2 {
            std::thread::sleep(Duration::from_millis(100));
        }
    });
}
