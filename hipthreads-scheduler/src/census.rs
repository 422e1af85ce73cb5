//! Finding every live thread, by walking a copy of the arena while the kernel is out.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hipthreads_abi::error::Result;
use hipthreads_abi::records::arena::PAGE_BYTES;
use hipthreads_abi::records::threads::*;
use hipthreads_abi::records::{Field, trace};
use hipthreads_driver::log_at;
use log::Level;

use crate::machine::Machine;
use crate::{Runtime, Statistics, ThreadDump, ThreadGroup, ThreadState, lock};

/// How many threads there are of each entry, by the location word that they suspended with.
/// Threads that have not started have none.
type Census = BTreeMap<(u32, Option<u32>), u64>;

fn count_live_block(block: &[u8], census: &mut Census) {
    let Thread { base: Item { tag, word, .. }, output, .. } = Thread::read_from(block);
    let (kind, role) = (tag >> KIND_SHIFT & 7, tag >> ROLE_SHIFT & 7);
    let entry = (tag % (1 << PRIORITY_SHIFT)) >> ENTRY_SHIFT;
    let mut count = |threads: u64, place| {
        if threads > 0 {
            *census.entry((entry, place)).or_default() += threads;
        }
    };
    match kind {
        _ if role == HANDLE && output & ENDED != 0 => {}
        THREAD if word & PAUSED != 0 => {
            count(1, Some(0));
            count((word >> UNSTARTED_SHIFT).into(), None);
        }
        THREAD => count(1, (word != 0).then_some(word >> LOCATION_SHIFT)),
        JOB => {
            let job = Job::read_from(block);
            count(job.plan.count.saturating_sub(job.next), None);
        }
        _ => {}
    }
}

fn take_census(machine: &Machine) -> Result<Census> {
    let mut census = Census::new();
    machine.for_each_frame(|block| {
        if u32::from(block[0]) & IS_ITEM != 0 {
            count_live_block(block, &mut census);
        }
    })?;
    Ok(census)
}

impl Runtime {
    pub(crate) fn thread_dump(&self) -> Result<ThreadDump> {
        let census = self.paused(|machine| take_census(machine))?;
        let program = self.code.program();
        let mut groups: Vec<ThreadGroup> = Vec::new();
        for ((entry, place), threads) in census {
            // The device library adds 1 to a location, so that 0 can mean a yield.
            let state = match place {
                None => ThreadState::NotStarted,
                Some(0) => ThreadState::Runnable,
                Some(location) => {
                    let at = program.location(location - 1);
                    ThreadState::Waiting { file: at.file, line: at.line }
                }
            };
            let function = program.entry_name(hipthreads_kernels::ir::EntryId(entry)).to_owned();
            match groups
                .iter_mut()
                .find(|group| (&group.function, group.state) == (&function, state))
            {
                Some(group) => group.threads += threads,
                None => groups.push(ThreadGroup { function, state, threads }),
            }
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.threads));
        Ok(ThreadDump { groups })
    }

    /// Logs the threads, once, if none has been able to run for this long and no timer is set.
    pub(crate) fn log_if_stalled(&self, patience: Duration) {
        if lock(&self.stalled_since).take_if(|since| since.elapsed() >= patience).is_some()
            && let Ok(dump) = self.thread_dump()
        {
            let seconds = patience.as_secs();
            log_at!(
                Level::Warn,
                "a join is waiting, and no thread has been able to run for {seconds} s\n{dump}"
            );
        }
    }

    pub(crate) fn statistics(&self) -> Result<Statistics> {
        self.paused(|machine| {
            let count = |counter: u32| machine.root.counters[counter as usize];
            let (mut live_frames, mut heap_blocks, mut heap_bytes) = (0, 0, 0);
            machine.for_each_page(|page| {
                let blocks = page.blocks_in_use as u64;
                if page.is_of_heap {
                    heap_blocks += blocks;
                    heap_bytes += blocks * page.block_bytes as u64;
                } else {
                    live_frames += blocks;
                }
            })?;
            Ok(Statistics {
                frame_bytes: machine.root.most_frame_pages * PAGE_BYTES as u64,
                reserved_bytes: machine.reserved_bytes(),
                live_frames,
                heap_blocks,
                heap_bytes,
                launches: machine.launches,
                host_looks: self.watched.looks.load(Relaxed),
                steps: count(trace::STEPS),
                lanes_used: count(trace::LANES_USED),
                spawns: count(trace::SPAWNS),
                steals: count(trace::STEALS),
                parks: count(trace::PARKS),
                yields: count(trace::YIELDS),
                searched: count(trace::SEARCHED),
            })
        })
    }
}
