//! Runs the service of [`hipthreads_examples::service`], and says how fast it was.

use clap::Parser;
use hipthreads_examples::report::start_device;
use hipthreads_examples::service::{Load, Served};

/// Serves requests from host threads with threads that stay on the device.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    load: Load,
}

fn main() -> anyhow::Result<()> {
    let Arguments { load } = Arguments::parse();
    start_device()?;
    let (count, Served { time, mut latencies }) = (load.total(), load.serve()?);
    let rate = count as f64 / time.as_secs_f64();
    println!("{count} requests answered in {time:.2?}, {rate:.0} a second");
    latencies.sort();
    if let Some(median) = latencies.get(latencies.len() / 2) {
        println!("the median wait for a reply was {median:.2?}");
    }
    Ok(())
}
