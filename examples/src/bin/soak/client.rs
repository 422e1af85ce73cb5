//! A host thread that sends requests, and knows which of them are still open.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Result, ensure};
use hipthreads::sync::{RecvTimeoutError, ToDevice, ToHost, TrySendError};
use hipthreads_examples::service::collatz_steps;

use crate::tally::Tally;
use crate::workers::{Ledger, PATIENCE, Reply, Request, fingerprint, is_fatal};

/// How many requests may be open.
const WINDOW: usize = 2048;

pub struct Client {
    index: u32,
    open: HashSet<u32>,
    /// The number in each worker's last reply.
    latest: Vec<Option<u32>>,
    /// When to close its channel, with replies still on their way.
    hangs_up_at: Option<Instant>,
    sent: u32,
    answered: u64,
    panicked: u64,
    timeouts: u64,
}

impl Client {
    pub fn new(index: u32, workers: u32, hangs_up_at: Option<Instant>) -> Self {
        let (open, sent, answered, panicked, timeouts) = Default::default();
        let latest = vec![None; workers as usize];
        Self { index, open, latest, hangs_up_at, sent, answered, panicked, timeouts }
    }

    /// Ends when its replies are closed and it has had them all.
    pub fn run(
        &mut self,
        requests: &ToDevice<Request>,
        replies: &ToHost<Reply>,
        is_paused: &AtomicBool,
    ) -> Result<()> {
        let mut is_sending = true;
        loop {
            while is_sending && self.open.len() < WINDOW && !is_paused.load(Relaxed) {
                let request = Request { client: self.index, number: self.sent };
                match requests.send_timeout(request, PATIENCE) {
                    Ok(()) => {
                        self.open.insert(self.sent);
                        self.sent += 1;
                    }
                    Err(TrySendError::Disconnected(_)) => is_sending = false,
                    Err(TrySendError::Full(_)) => {
                        self.timeouts += 1;
                        break;
                    }
                }
            }
            if self.hangs_up_at.is_some_and(|time| Instant::now() >= time) && is_sending {
                is_sending = false;
                replies.close();
            }
            match replies.recv_timeout(PATIENCE) {
                Ok(reply) => self.accept(reply)?,
                Err(RecvTimeoutError::Timeout) => self.timeouts += 1,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            while let Ok(reply) = replies.try_recv() {
                self.accept(reply)?;
            }
        }
    }

    fn accept(&mut self, Reply { worker, number, steps }: Reply) -> Result<()> {
        ensure!(self.open.remove(&number), "reply {number} came twice, or was never asked for");
        // A worker's numbers rise only if both channels keep their senders' order.
        let before = self.latest[worker as usize].replace(number);
        ensure!(before < Some(number), "worker {worker} answered {number} after {before:?}");
        let expected = (!is_fatal(number)).then(|| collatz_steps(number));
        ensure!(steps == expected, "reply {number} is {steps:?}, not {expected:?}");
        *if steps.is_some() { &mut self.answered } else { &mut self.panicked } += 1;
        Ok(())
    }

    /// Checks that the requests without a reply are those whose replies its closed channel refused.
    pub fn settle(self, ledger: Ledger, tally: &mut Tally) -> Result<()> {
        let (refused, open) = (ledger.refused.into_inner(), self.open.len() as u64);
        ensure!(
            refused == 0 || self.hangs_up_at.is_some(),
            "the open channel of client {} refused {refused} replies",
            self.index
        );
        let fingerprints: u64 = self.open.iter().copied().map(fingerprint).sum();
        ensure!(
            (open, fingerprints) == (refused, ledger.fingerprints.into_inner()),
            "client {}'s {open} requests without a reply are not the {refused} that were refused",
            self.index
        );
        tally.sent += u64::from(self.sent);
        tally.answered += self.answered;
        tally.panicked += self.panicked;
        tally.refused += refused;
        tally.host_timeouts += self.timeouts;
        tally.device_timeouts += ledger.timeouts.into_inner();
        tally.detached_panics += ledger.detached_panics.into_inner();
        Ok(())
    }
}
