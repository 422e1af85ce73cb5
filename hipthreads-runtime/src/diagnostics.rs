//! What a bug report needs to say about the machine, and what the scheduler is doing.

pub use hipthreads_driver::system_report;
#[doc(hidden)]
pub use hipthreads_driver::{Compiled, compile_for};
pub use hipthreads_scheduler::{
    Statistics, ThreadDump, ThreadGroup, ThreadState, statistics, thread_dump,
};
