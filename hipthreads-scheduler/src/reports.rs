//! What the scheduler can tell about itself.

use std::fmt;

use hipthreads_abi::error::Result;

use crate::Runtime;

/// Lists the live threads of the current device, to show why a program is stuck.
///
/// Threads are paused where they next suspend, so this waits for one that computes without a break.
pub fn thread_dump() -> Result<ThreadDump> {
    Runtime::current()?.thread_dump()
}

/// Reads the scheduler's counters. It pauses threads as [`thread_dump`] does.
pub fn statistics() -> Result<Statistics> {
    Runtime::current()?.statistics()
}

/// Live threads, grouped by function and by where they wait. `Display` prints it as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ThreadDump {
    /// The largest first.
    pub groups: Vec<ThreadGroup>,
}

/// Threads of one function that are in the same state.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ThreadGroup {
    /// The path of the thread body.
    pub function: String,
    /// What they are doing.
    pub state: ThreadState,
    /// How many there are. Each fiber that has started counts as one.
    pub threads: u64,
}

/// What a thread is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ThreadState {
    /// It is queued, or waits for a signal.
    NotStarted,
    /// It has yielded.
    Runnable,
    /// It is blocked here, or has been woken and not yet run.
    Waiting {
        /// As `file!()` gives it.
        file: &'static str,
        /// From 1.
        line: u32,
    },
}

impl fmt::Display for ThreadDump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} live threads", self.groups.iter().map(|group| group.threads).sum::<u64>())?;
        for ThreadGroup { function, state, threads } in &self.groups {
            write!(f, "\n{threads:>10}  {function}, ")?;
            match state {
                ThreadState::NotStarted => f.write_str("not started")?,
                ThreadState::Runnable => f.write_str("runnable")?,
                ThreadState::Waiting { file, line } => write!(f, "waiting at {file}:{line}")?,
            }
        }
        Ok(())
    }
}

/// What the scheduler has done since the process started.
///
/// The fields from `steps` on stay 0 unless `HIPTHREADS_COUNTERS=1` or
/// [`RuntimeBuilder::counters`](crate::RuntimeBuilder::counters) turns counting on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Statistics {
    /// The most memory that frames have needed since the scheduler last had none.
    pub frame_bytes: u64,
    /// The device memory that is set aside for frames, the heap and the scheduler's own tables.
    pub reserved_bytes: u64,
    /// How many frames and records of dependencies are in that memory now.
    pub live_frames: u64,
    /// How many blocks threads have allocated on the heap and not freed.
    pub heap_blocks: u64,
    /// The size of those blocks, each as the allocator has rounded it up.
    pub heap_bytes: u64,
    /// How often the kernel was started.
    pub launches: u64,
    /// How often the host has looked whether one of its waits is over, on behalf of a future or a sleeper.
    pub host_looks: u64,
    /// How often a wave ran threads.
    pub steps: u64,
    /// How many lanes those steps used, added up.
    pub lanes_used: u64,
    /// Threads that were given a frame.
    pub spawns: u64,
    /// How often a wave took work from an outbox.
    pub steals: u64,
    /// Waits on a lock, a timer or the like.
    pub parks: u64,
    /// Yields, those that the scheduler inserts included.
    pub yields: u64,
    /// How many records were visited to order deadlines, and to find or deliver stop requests.
    pub searched: u64,
}
