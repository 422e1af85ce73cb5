//! The workloads that send messages between the host and running threads.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use hipthreads::prelude::*;
use hipthreads::sync::{Inbox, Outbox, ToDevice, ToHost};
use hipthreads_examples::service::Load;

use crate::probes::equals;
use crate::samples::{percentile_99, print, take};

/// Of a channel that carries a stream.
const CAPACITY: usize = 1 << 14;

#[device_thread]
fn answer(requests: Inbox<u64>, replies: Outbox<u64>) {
    while let Ok(number) = requests.recv() {
        replies.send(number + 1).unwrap();
    }
}

#[device_thread]
fn add_received(numbers: Inbox<u64>, total: Ref<AtomicU64>) {
    let mut sum = 0;
    while let Ok(number) = numbers.recv() {
        sum += number;
    }
    total.fetch_add(sum, Relaxed);
}

/// A message has its sender in the upper half, and its place among that sender's in the lower.
#[device_thread]
fn send_numbered(messages: Outbox<u64>, each: u64) {
    for place in 0..each {
        messages.send(((this_thread::index() as u64) << 32) | place).unwrap();
    }
}

pub fn round_trip(runs: usize) -> Result<Vec<f64>> {
    let (requests, replies) = (ToDevice::new(16)?, ToHost::new(16)?);
    scope(|s| {
        let worker = s.spawn(answer::task(requests.inbox(), replies.outbox()));
        let mut number = 0;
        let times = take(runs, || {
            ensure!(!worker.is_finished(), "the worker has ended");
            number += 1;
            let start = Instant::now();
            requests.send(number)?;
            let (reply, time) = (replies.recv()?, start.elapsed());
            equals(number + 1)(reply).map(|()| time.as_secs_f64())
        });
        requests.close();
        times
    })?
}

/// The time runs until the receivers have ended.
pub fn to_device([receivers, each]: [usize; 2], runs: usize) -> Result<()> {
    let count = (receivers * each) as u64;
    let rates = take(runs, || {
        let (numbers, total) = (ToDevice::new(CAPACITY)?, DeviceBox::new(AtomicU64::new(0))?);
        let start = Instant::now();
        scope(|s| {
            let task = add_received::task(numbers.inbox(), total.share());
            let have_started = !s.spawn(task.bulk(receivers)).is_finished();
            let sent = (1..=count).take_while(|_| have_started).try_for_each(|n| numbers.send(n));
            numbers.close();
            sent
        })??;
        let time = start.elapsed();
        equals(count * (count + 1) / 2)(total.into_inner()?.into_inner())?;
        Ok(count as f64 / time.as_secs_f64())
    })?;
    print("rate", &rates);
    Ok(())
}

pub fn to_host([senders, each]: [usize; 2], runs: usize) -> Result<()> {
    let rates = take(runs, || {
        let (messages, mut next) = (ToHost::new(CAPACITY)?, vec![0; senders]);
        let start = Instant::now();
        scope(|s| {
            s.spawn(send_numbered::task(messages.outbox(), each as u64).bulk(senders));
            let received = (0..senders * each).try_for_each(|_| {
                let message = messages.recv_timeout(Duration::from_secs(60))?;
                let place = &mut next[(message >> 32) as usize];
                equals(std::mem::replace(place, *place + 1))(message as u32)
            });
            if received.is_err() {
                messages.close();
            }
            received
        })??;
        Ok((senders * each) as f64 / start.elapsed().as_secs_f64())
    })?;
    print("rate", &rates);
    Ok(())
}

/// Prints the throughput with full windows. The latencies are of clients that wait for each reply.
pub fn serve(load: Load, runs: usize) -> Result<Vec<f64>> {
    print("rate", &take(runs, || Ok(load.total() as f64 / load.serve()?.time.as_secs_f64()))?);
    let one_by_one = Load { window: 1, requests: 400 * runs as u32, ..load };
    let latencies: Vec<_> =
        one_by_one.serve()?.latencies.iter().map(Duration::as_secs_f64).collect();
    print("tail", &[percentile_99(latencies.clone())]);
    Ok(latencies)
}
