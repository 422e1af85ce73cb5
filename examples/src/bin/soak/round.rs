//! The life of one set of channels, and the troubles that the host makes during it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use hipthreads::sync::{ToDevice, ToHost};
use hipthreads::{ScopedJoinHandle, prelude::*};
use hipthreads_examples::random::Random;

use crate::Arguments;
use crate::client::Client;
use crate::tally::Tally;
use crate::workers::{Ledger, PATIENCE, Service, fail, supervise};

/// The workers are started and stopped in this many groups, or as many as there are workers.
const SHIFTS: u32 = 8;
const BETWEEN_TROUBLES: Duration = Duration::from_millis(10);
/// Many times what the kernel waits before it leaves.
const PAUSE: Duration = Duration::from_millis(40);

pub fn run(
    arguments: &Arguments,
    length: Duration,
    random: &mut Random,
    tally: &mut Tally,
) -> Result<()> {
    // Small channels are always full, and large ones never.
    let mut capacity = || [1, 7, 100, 1000, 4096, 20_000][random.bits() as usize % 6];
    let requests = &ToDevice::new(capacity())?;
    let replies: Vec<_> =
        (0..arguments.clients).map(|_| ToHost::new(capacity())).collect::<Result<_, _>>()?;
    let outboxes = Buffer::from_fn(replies.len(), |client| replies[client].outbox())?;
    let ledgers = Buffer::from_fn(replies.len(), |_| Ledger::default())?;
    let service =
        Service { requests: requests.inbox(), replies: outboxes.slice(), ledgers: ledgers.slice() };

    drop(spawn(fail::task()));
    tally.detached_panics += 1;

    let (end, is_paused) = (Instant::now() + length, &AtomicBool::new(false));
    let clients = thread::scope(|host| {
        let start = |(index, replies)| {
            let hangs_up_at =
                random.bits().is_multiple_of(4).then(|| end - length.mul_f32(random.fraction()));
            let mut client = Client::new(index, arguments.workers, hangs_up_at);
            host.spawn(move || {
                let outcome = client.run(requests, replies, is_paused);
                // No worker may be left waiting for a client that has failed.
                replies.close();
                outcome.map(|()| client)
            })
        };
        let clients: Vec<_> = (0..).zip(&replies).map(start).collect();
        let close = || _ = requests.close();
        let served = serve(service, arguments.workers, end, is_paused, close, random, tally);
        replies.iter().for_each(|replies| _ = replies.close());
        served?;
        let join = |client: thread::ScopedJoinHandle<_>| client.join().expect("a client panicked");
        clients.into_iter().map(join).collect::<Result<Vec<_>>>()
    })?;
    tally.rounds += 1;
    let mut accounts = clients.into_iter().zip(ledgers.into_vec()?);
    accounts.try_for_each(|(client, ledger)| client.settle(ledger, tally))
}

/// Stops and replaces workers and pauses the clients until `end`, and then closes the requests in mid-flow.
fn serve(
    service: Service,
    workers: u32,
    end: Instant,
    is_paused: &AtomicBool,
    close_requests: impl FnOnce(),
    random: &mut Random,
    tally: &mut Tally,
) -> Result<()> {
    let size = workers.div_ceil(SHIFTS);
    scope(|device| {
        let start = |first: u32| {
            let count = size.min(workers - first) as usize;
            (first, device.spawn(supervise::task(service, first).bulk(count)))
        };
        let mut shifts: Vec<_> = (0..workers).step_by(size as usize).map(start).collect();
        let mut outcome = Ok(());
        while outcome.is_ok() && Instant::now() < end {
            if random.bits().is_multiple_of(16) {
                is_paused.store(true, Relaxed);
                thread::sleep(PAUSE);
                tally.pauses += 1;
            }
            // So a kernel that has left is brought back by a stop request, or else by a message.
            if random.bits().is_multiple_of(2) {
                let (first, shift) = shifts.swap_remove(random.bits() as usize % shifts.len());
                shift.request_stop();
                tally.stops += 1;
                outcome = join_impatiently(shift, tally);
                shifts.push(start(first));
            }
            is_paused.store(false, Relaxed);
            thread::sleep(BETWEEN_TROUBLES);
        }
        close_requests();
        shifts.into_iter().try_for_each(|(_, shift)| join_impatiently(shift, tally))?;
        outcome
    })?
}

fn join_impatiently(mut shift: ScopedJoinHandle<()>, tally: &mut Tally) -> Result<()> {
    loop {
        match shift.join_timeout(PATIENCE) {
            Ok(outcome) => return Ok(outcome?),
            Err(unfinished) => shift = unfinished,
        }
        tally.join_timeouts += 1;
    }
}
