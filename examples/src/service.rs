//! Workers stay on the device, and several host clients send them requests.
//!
//! Each request asks how many Collatz steps take a number to 1. A client has a channel for its own replies.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::value_parser;
use hipthreads::prelude::*;
use hipthreads::sync::{Inbox, Outbox, ToDevice, ToHost};

/// Who asks how much of whom.
#[derive(Clone, Copy, clap::Args)]
pub struct Load {
    /// How many host threads send requests.
    #[arg(long, default_value_t = 4)]
    pub clients: u32,
    /// How many device threads answer them.
    #[arg(long, default_value_t = 4096, value_parser = value_parser!(u32).range(1..))]
    pub workers: u32,
    /// How many requests each client sends.
    #[arg(long, default_value_t = 1_000_000)]
    pub requests: u32,
    /// How many of a client's requests may be unanswered.
    #[arg(long, default_value_t = 4096, value_parser = value_parser!(u32).range(1..))]
    pub window: u32,
}

/// How fast a load was served.
pub struct Served {
    /// From the first request to the last reply.
    pub time: Duration,
    /// How long the first request of each window waited for its reply.
    pub latencies: Vec<Duration>,
}

#[derive(Clone, Copy, DeviceType)]
struct Request {
    client: u32,
    number: u32,
}

#[derive(Clone, Copy, DeviceType)]
struct Reply {
    number: u32,
    steps: u32,
}

/// How many steps take the number to 1.
#[device]
pub fn collatz_steps(number: u32) -> u32 {
    let (mut value, mut steps) = (number as u64, 0);
    while value > 1 {
        value = if value.is_multiple_of(2) { value / 2 } else { 3 * value + 1 };
        steps += 1;
    }
    steps
}

#[device_thread]
fn serve(requests: Inbox<Request>, clients: Slice<Outbox<Reply>>) {
    while let Ok(Request { client, number }) = requests.recv() {
        // A client that has closed its channel wants no reply.
        let _ = clients[client as usize].send(Reply { number, steps: collatz_steps(number) });
    }
}

impl Load {
    /// How many requests there are in all.
    pub fn total(&self) -> u64 {
        u64::from(self.clients) * u64::from(self.requests)
    }

    /// Starts the workers and the clients, and checks every reply once the clock has stopped.
    pub fn serve(&self) -> Result<Served> {
        let window = self.window as usize;
        let requests = &ToDevice::new(window.max(self.clients as usize))?;
        let replies: Vec<_> =
            (0..self.clients).map(|_| ToHost::new(window)).collect::<Result<_, _>>()?;
        let outboxes = Buffer::from_fn(replies.len(), |client| replies[client].outbox())?;

        let (received, time) = scope(|device| {
            let workers = device
                .spawn(serve::task(requests.inbox(), outboxes.slice()).bulk(self.workers as usize));
            // They end this early only if they could not start, and no reply would then come.
            let clients = if workers.is_finished() { &[] } else { &replies[..] };
            let start = Instant::now();
            let received: Vec<_> = thread::scope(|host| {
                let start =
                    |(client, replies)| host.spawn(move || self.ask(client, requests, replies));
                let clients: Vec<_> = (0..).zip(clients).map(start).collect();
                clients
                    .into_iter()
                    .map(|client| client.join().expect("a client panicked"))
                    .collect()
            });
            requests.close();
            (received, start.elapsed())
        })?;

        let mut latencies = Vec::new();
        for outcome in received {
            let (mut replies, waits) = outcome?;
            replies.sort_by_key(|reply| reply.number);
            let is_right = |(number, reply): (u32, &Reply)| {
                (reply.number, reply.steps) == (number, collatz_steps(number))
            };
            ensure!((0..).zip(&replies).all(is_right), "a reply is wrong or missing");
            latencies.extend(waits);
        }
        Ok(Served { time, latencies })
    }

    /// Keeps a window of requests open, and returns the replies and the latencies.
    fn ask(
        &self,
        client: u32,
        requests: &ToDevice<Request>,
        replies: &ToHost<Reply>,
    ) -> Result<(Vec<Reply>, Vec<Duration>)> {
        let (mut received, mut sent_at, mut latencies) = (Vec::new(), Vec::new(), Vec::new());
        // Reading the clock for every request would cost about as much as sending it.
        let is_timed = |number: u32| number.is_multiple_of(self.window);
        let mut number = 0;
        while received.len() < self.requests as usize {
            if number < self.requests && number - (received.len() as u32) < self.window {
                sent_at.extend(is_timed(number).then(Instant::now));
                ensure!(requests.send(Request { client, number }).is_ok(), "the device has failed");
                number += 1;
            } else {
                let reply = replies.recv()?;
                if is_timed(reply.number) {
                    let sent_at = sent_at.get((reply.number / self.window) as usize);
                    latencies.extend(sent_at.map(Instant::elapsed));
                }
                received.push(reply);
            }
        }
        Ok((received, latencies))
    }
}
