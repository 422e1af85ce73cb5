//! What the host does to device memory while threads use it. Atomics do not cross the bus, so a wave
//! does it on the host's behalf.

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;

use hipthreads_abi::error::Result;
use hipthreads_abi::records::commands::{
    ACCESS, HEAD_COUNT_SHIFT, READ_ATOMIC, RING, SET_BITS, WRITE_ATOMIC,
};

use crate::Runtime;
use crate::ring::Command;
use crate::submit::command;
use crate::watching::{Condition, Wakers};

/// A sequentially consistent operation on an atomic integer.
#[derive(Clone, Copy)]
pub enum Access {
    /// `load`.
    Read,
    /// `store`.
    Write(u64),
    /// `fetch_or`, on 8 bytes.
    SetBits(u64),
}

/// That every command before a position has been executed.
struct Executed {
    runtime: &'static Runtime,
    position: u64,
    wakers: Wakers,
}

impl Condition for Executed {
    fn holds(&self) -> bool {
        let Self { runtime, position, .. } = self;
        // Whoever has that lock may be waiting for the monitor, to free memory. A later look will do.
        let submissions = runtime.submissions.try_lock();
        runtime.failure().is_some()
            || submissions.is_ok_and(|mut it| it.ring.has_passed(runtime.page, *position))
    }

    fn wakers(&self) -> &Wakers {
        &self.wakers
    }
}

impl Runtime {
    /// Waits until it is done, and returns what was read.
    ///
    /// # Safety
    /// The address is that of an atomic of this device, of 1, 2, 4 or 8 bytes.
    pub unsafe fn access(&'static self, address: u64, bytes: usize, access: Access) -> Result<u64> {
        self.ensure_kernel()?;
        let (amount, operand) = match access {
            Access::Read => (READ_ATOMIC, 0),
            Access::Write(value) => (WRITE_ATOMIC, value),
            Access::SetBits(bits) => (SET_BITS, bits),
        };
        let done = self.event()?;
        let mut command = Command { amount: amount.into(), ..command(ACCESS, &done) };
        command.head |= (bytes as u64) << HEAD_COUNT_SHIFT;
        command.payload[..2].copy_from_slice(&[address, operand]);
        self.send_now(&command);
        done.wait()?;
        done.slot.report().map_or(Ok(0), |report| report.value)
    }

    /// Rings a channel's doorbell.
    ///
    /// # Safety
    /// The address is that of a doorbell of this device, which stays until the command has been executed.
    pub unsafe fn ring(&self, doorbell: u64) {
        let mut command = Command { head: RING.into(), ..Command::default() };
        command.payload[0] = doorbell;
        self.send_now(&command);
    }

    /// Keeps a value until every command so far has been executed.
    pub fn keep_until_executed(&'static self, value: impl Send + Sync + 'static) {
        let position = self.page.command_tail.load(Acquire);
        self.keep_until(
            &Arc::new(Executed { runtime: self, position, wakers: Wakers::default() }),
            value,
        );
    }
}
