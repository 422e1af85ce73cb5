//! Workers stay on the device, and several host clients send them requests.
//!
//! Each request asks how many Collatz steps take a number to 1. A client has a channel for its own replies.

use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use hipthreads::prelude::*;
use hipthreads::sync::{Inbox, Outbox, ToDevice, ToHost};
use hipthreads_examples::report::announce_device;

/// Serves requests from host threads with threads that stay on the device.
#[derive(Parser)]
struct Arguments {
    /// How many host threads send requests.
    #[arg(long, default_value_t = 4)]
    clients: u32,
    /// How many device threads answer them.
    #[arg(long, default_value_t = 4096, value_parser = value_parser!(u32).range(1..))]
    workers: u32,
    /// How many requests each client sends.
    #[arg(long, default_value_t = 1_000_000)]
    requests: u32,
    /// How many of a client's requests may be unanswered.
    #[arg(long, default_value_t = 4096, value_parser = value_parser!(u32).range(1..))]
    window: u32,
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

#[device]
fn collatz_steps(number: u32) -> u32 {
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

/// Keeps a window of requests open, and returns the replies.
fn ask(
    client: u32,
    arguments: &Arguments,
    requests: &ToDevice<Request>,
    replies: &ToHost<Reply>,
) -> Result<Vec<Reply>> {
    let mut received = Vec::new();
    for number in 0..arguments.requests {
        if number >= arguments.window {
            received.push(replies.recv()?);
        }
        ensure!(requests.send(Request { client, number }).is_ok(), "the device has failed");
    }
    while received.len() < arguments.requests as usize {
        received.push(replies.recv()?);
    }
    Ok(received)
}

fn main() -> Result<()> {
    let arguments = &Arguments::parse();
    announce_device()?;
    let window = arguments.window as usize;
    let requests = &ToDevice::new(window)?;
    let replies: Vec<_> =
        (0..arguments.clients).map(|_| ToHost::new(window)).collect::<Result<_, _>>()?;
    let outboxes = Buffer::from_fn(replies.len(), |client| replies[client].outbox())?;

    let (received, time) = scope(|device| {
        let workers = device.spawn(
            serve::task(requests.inbox(), outboxes.slice()).bulk(arguments.workers as usize),
        );
        // They end this early only if they could not start, and no reply would then come.
        let clients = if workers.is_finished() { &[] } else { &replies[..] };
        let start = Instant::now();
        let received: Vec<_> = thread::scope(|host| {
            let start =
                |(client, replies)| host.spawn(move || ask(client, arguments, requests, replies));
            let clients: Vec<_> = (0..).zip(clients).map(start).collect();
            clients.into_iter().map(|client| client.join().expect("a client panicked")).collect()
        });
        requests.close();
        (received, start.elapsed())
    })?;

    for replies in received {
        let mut replies = replies?;
        replies.sort_by_key(|reply| reply.number);
        let is_right = |(number, reply): (u32, &Reply)| {
            (reply.number, reply.steps) == (number, collatz_steps(number))
        };
        ensure!((0..).zip(&replies).all(is_right), "a reply is wrong or missing");
    }
    let count = u64::from(arguments.clients) * u64::from(arguments.requests);
    println!(
        "{count} requests answered in {time:.2?}, {:.0} a second",
        count as f64 / time.as_secs_f64()
    );
    Ok(())
}
