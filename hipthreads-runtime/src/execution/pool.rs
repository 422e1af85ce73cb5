//! Host threads for jobs that may wait for each other. One is always free, and the rest end when they are not needed.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use hipthreads_abi::error::{Error, ErrorKind, Result};

/// How long a spare thread waits for a job.
const PATIENCE: Duration = Duration::from_secs(1);

struct Pool {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    /// How many threads have no job.
    free: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { jobs: VecDeque::new(), free: 0 });
static HAS_JOBS: Condvar = Condvar::new();

fn lock() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    fn keep_one_free(&mut self) -> Result<()> {
        if self.free == 0 {
            thread::Builder::new().name("hipthreads let_value".into()).spawn(work).map_err(
                |why| {
                    Error::new(ErrorKind::Unavailable, format!("cannot start a host thread: {why}"))
                },
            )?;
            self.free = 1;
        }
        Ok(())
    }
}

/// Must come before [`run`], which can neither wait nor fail.
pub(super) fn prepare() -> Result<()> {
    lock().keep_one_free()
}

/// The job must not panic.
pub(super) fn run(job: impl FnOnce() + Send + 'static) {
    lock().jobs.push_back(Box::new(job));
    HAS_JOBS.notify_one();
}

fn work() {
    let mut pool = lock();
    loop {
        let waited = HAS_JOBS.wait_timeout_while(pool, PATIENCE, |pool| pool.jobs.is_empty());
        pool = waited.unwrap_or_else(PoisonError::into_inner).0;
        if pool.jobs.is_empty() && pool.free == 1 {
            let waited = HAS_JOBS.wait_while(pool, |pool| pool.jobs.is_empty());
            pool = waited.unwrap_or_else(PoisonError::into_inner);
        }
        pool.free -= 1;
        let Some(job) = pool.jobs.pop_front() else { return };
        // If the system has no thread to give, later jobs wait for this one.
        let _ = pool.keep_one_free();
        drop(pool);
        job();
        pool = lock();
        pool.free += 1;
    }
}
