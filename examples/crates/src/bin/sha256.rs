//! The `sha2` crate, unmodified, in a device thread for each message.

use anyhow::ensure;
use clap::Parser;
use hipthreads::prelude::*;
use hipthreads_crate_examples::{print_samples, scrambled, start_device, time, timed};

/// Hashes many messages with SHA-256.
#[derive(Parser)]
struct Options {
    /// The number of messages
    #[arg(default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..))]
    messages: u32,
    /// The bytes in each
    #[arg(default_value_t = 1000)]
    length: u16,
    /// Prints only the times of this many runs and a checksum, for the benchmark
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    samples: Option<u16>,
}

#[device(rustc)]
mod hashing {
    use sha2::{Digest, Sha256};

    pub fn hash(message: &[u8]) -> [u8; 32] {
        Sha256::digest(message).into()
    }
}

#[device_thread]
fn hash_one(text: Slice<u8>, length: usize) -> [u8; 32] {
    let start = this_thread::index() * length;
    hashing::hash(&text[start..start + length])
}

fn main() -> anyhow::Result<()> {
    let Options { messages, length, samples } = Options::parse();
    if samples.is_none() {
        start_device()?;
    }
    let (messages, length) = (messages as usize, usize::from(length));
    let mut digests = Buffer::filled(messages, [0; 32])?;
    let text = Buffer::from_fn(messages * length, |index| (scrambled(index) >> 24) as u8)?;

    let task = hash_one::task(text.slice(), length);
    let times = time(samples.unwrap_or(1), || task.collect_into(digests.slice_mut()).run())?;

    let (text, digests) = (text.to_vec()?, digests.to_vec()?);
    let on_host = |index: usize| hashing::hash(&text[index * length..][..length]);
    let (expected, host_time) = timed(|| Vec::from_iter((0..messages).map(on_host)));
    ensure!(digests == expected, "the device's digests differ from the host's");
    if samples.is_some() {
        print_samples(&times, digests.as_flattened());
        return Ok(());
    }
    println!("{messages} messages in {:.1?}, one host thread {host_time:.1?}", times[0]);
    let last: String = digests[messages - 1].iter().map(|byte| format!("{byte:02x}")).collect();
    println!("the last digest is {last}, which matches the host");
    Ok(())
}
