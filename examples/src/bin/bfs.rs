//! Breadth-first search. One device thread runs every level, with no trip to the host between them.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use anyhow::ensure;
use clap::Parser;
use hipthreads::prelude::*;
use hipthreads_examples::matrix_market;
use hipthreads_examples::report::{start_device, timed_with_spinner};
use hipthreads_examples::sparse::{Matrix, MatrixView};

/// Finds how far every vertex of a graph is from one of them.
#[derive(Parser)]
struct Options {
    /// A Matrix Market file, where an entry in row i and column j is an edge from i to j
    graph: PathBuf,
    /// The vertex to start from, counted from 1
    #[arg(long, default_value_t = 1)]
    source: usize,
}

const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Copy, DeviceType)]
struct Search<'a> {
    graph: MatrixView<'a>,
    distances: Slice<'a, AtomicU32>,
    /// The vertices in the order in which they were reached.
    queue: SharedSlice<'a, u32>,
    reached: Ref<'a, AtomicUsize>,
}

#[device]
impl Search<'_> {
    fn reach(&self, vertex: u32, distance: u32) {
        let slot = &self.distances[vertex as usize];
        if slot.compare_exchange(UNREACHED, distance, Relaxed, Relaxed).is_ok() {
            self.queue.store(self.reached.fetch_add(1, Relaxed), vertex);
        }
    }
}

#[device_thread]
fn visit(search: Search<'_>, level_start: usize, distance: u32) {
    let vertex = search.queue.load(level_start + this_thread::index());
    for edge in search.graph.row(vertex as usize) {
        search.reach(edge.column, distance);
    }
}

#[device_thread]
fn explore(search: Search<'_>, source: u32) -> hipthreads::Result<()> {
    search.reach(source, 0);
    let (mut level, mut distance) = (0..1, 1);
    while !level.is_empty() {
        visit::task(search, level.start, distance).bulk(level.len()).run()?;
        level = level.end..search.reached.load(Relaxed);
        distance += 1;
    }
    Ok(())
}

fn distances(graph: &Matrix, source: usize) -> hipthreads::Result<Vec<u32>> {
    let on_device = graph.to_device()?;
    let distances = Buffer::from_fn(graph.rows(), |_| AtomicU32::new(UNREACHED))?;
    let mut queue = Buffer::from_fn(graph.rows(), |_| 0)?;
    let reached = DeviceBox::new(AtomicUsize::new(0))?;
    let search = Search {
        graph: on_device.view(),
        distances: distances.slice(),
        queue: queue.shared(),
        reached: reached.share(),
    };
    explore::task(search, source as u32).run()??;
    Ok(distances.into_vec()?.into_iter().map(AtomicU32::into_inner).collect())
}

fn distances_on_host(graph: &Matrix, source: usize) -> Vec<u32> {
    let mut distances = vec![UNREACHED; graph.rows()];
    let mut queue = VecDeque::from([source]);
    distances[source] = 0;
    while let Some(vertex) = queue.pop_front() {
        for next in graph.row(vertex).iter().map(|edge| edge.column as usize) {
            if distances[next] == UNREACHED {
                distances[next] = distances[vertex] + 1;
                queue.push_back(next);
            }
        }
    }
    distances
}

fn main() -> anyhow::Result<()> {
    let Options { graph, source } = Options::parse();
    let graph = matrix_market::read(&graph)?;
    let vertices = graph.rows();
    ensure!(graph.columns() == vertices, "a graph needs a square matrix, and this is {graph}");
    ensure!((1..=vertices).contains(&source), "--source must be from 1 to {vertices}");
    start_device()?;

    let (found, time) = timed_with_spinner("searching", || distances(&graph, source - 1));
    let mut found = found?;
    println!("{graph}: {time:.1?}");
    ensure!(found == distances_on_host(&graph, source - 1), "the distances differ from the host's");
    found.retain(|&distance| distance != UNREACHED);
    let (reached, farthest) = (found.len(), found.iter().max().unwrap_or(&0));
    println!(
        "reached {reached} of {vertices} vertices in {farthest} steps, which matches the host"
    );
    Ok(())
}
