//! Unbalanced Tree Search. The threads are in `src/uts`.

use anyhow::ensure;
use clap::Parser;
use hipthreads_examples::report::{start_device, timed_with_spinner};
use hipthreads_examples::uts::{Counts, OnDevice, OnHost, Tree};

/// Counts an unbalanced tree with a thread for every node, here and with rayon.
#[derive(Parser)]
struct Options {
    /// The trees to search
    #[arg(value_enum, ignore_case = true, default_value = "T1")]
    trees: Vec<Tree>,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    start_device()?;
    let host = OnHost::new()?;
    for tree in options.trees {
        let (ours, our_time) = timed_with_spinner("hipthreads", || tree.search(&OnDevice));
        let ours = ours?;
        let (theirs, their_time) = timed_with_spinner("rayon", || tree.search(&host));
        let theirs = theirs?;
        println!("{tree:?}: hipthreads {our_time:.1?}, rayon {their_time:.1?}");
        if let Some(published) = tree.published() {
            ensure!(ours == published, "the device gave {ours:?}, not the published {published:?}");
        }
        ensure!(ours == theirs, "the device gave {ours:?} and the host {theirs:?}");
        let Counts { nodes, leaves, depth } = ours;
        println!("{tree:?}: {nodes} nodes, {leaves} leaves, depth {depth}, which matches the host");
    }
    Ok(())
}
