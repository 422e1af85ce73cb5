//! Branch and bound for the knapsack problem. Each thread keeps a heap and a map of its own.

use std::collections::{BinaryHeap, HashMap};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use anyhow::ensure;
use clap::{Parser, value_parser};
use hipthreads::prelude::*;
use hipthreads_examples::random::Random;
use hipthreads_examples::report::{start_device, timed, with_progress};

/// Fills a knapsack that holds half the weight of some random items.
#[derive(Parser)]
struct Options {
    /// How many items there are
    #[arg(default_value_t = 40, value_parser = value_parser!(u32).range(1..=1000))]
    items: u32,
    /// How many items are decided by which thread searches: there are 2 to this power
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u32).range(0..=24))]
    split: u32,
}

#[device]
mod search {
    use super::*;

    #[derive(Clone, Copy)]
    pub struct Item {
        pub weight: u32,
        pub value: u32,
    }

    /// A choice among the first `decided` items. The most promising is the greatest.
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    struct Node {
        bound: u32,
        decided: usize,
        value: u32,
        room: u32,
    }

    impl Node {
        /// After taking the next item or leaving it, unless it does not fit.
        fn then(self, items: &[Item], takes: bool) -> Option<Node> {
            let Item { weight, value } =
                if takes { items[self.decided] } else { Item { weight: 0, value: 0 } };
            let (decided, value, room) =
                (self.decided + 1, self.value + value, self.room.checked_sub(weight)?);
            Some(Node {
                bound: value + best_fraction(&items[decided..], room),
                decided,
                value,
                room,
            })
        }
    }

    /// What would fit if items could be cut. They are in order of value for their weight.
    fn best_fraction(items: &[Item], mut room: u32) -> u32 {
        let mut total = 0;
        for item in items {
            if item.weight > room {
                return total + room * item.value / item.weight;
            }
            (total, room) = (total + item.value, room - item.weight);
        }
        total
    }

    /// Raises `best` to the best value among the choices that start as the `split` low bits of `start` say.
    pub fn explore(items: &[Item], room: u32, (start, split): (usize, u32), best: &AtomicU32) {
        let empty = Node { bound: u32::MAX, decided: 0, value: 0, room };
        let first = (0..split).try_fold(empty, |node, bit| node.then(items, start >> bit & 1 == 1));
        let mut open: BinaryHeap<Node> = first.into_iter().collect();
        // The best value so far for each number of decided items and room that is left.
        let mut seen: HashMap<(usize, u32), u32> = HashMap::new();
        while let Some(node) = open.pop() {
            if node.bound <= best.fetch_max(node.value, Relaxed).max(node.value) {
                break;
            }
            for next in [true, false].into_iter().filter_map(|takes| node.then(items, takes)) {
                let key = (next.decided, next.room);
                if seen.get(&key).is_none_or(|value| *value < next.value) {
                    seen.insert(key, next.value);
                    open.push(next);
                }
            }
        }
    }
}

use search::{Item, explore};

#[device_thread]
fn part(items: Slice<Item>, room: u32, split: u32, best: Ref<AtomicU32>, done: Ref<AtomicUsize>) {
    explore(&items, room, (this_thread::index(), split), &best);
    done.fetch_add(1, Relaxed);
}

/// The same answer by dynamic programming.
fn best_on_host(items: &[Item], room: u32) -> u32 {
    let mut best = vec![0; room as usize + 1];
    for item in items {
        for room in (item.weight as usize..best.len()).rev() {
            best[room] = best[room].max(best[room - item.weight as usize] + item.value);
        }
    }
    best[room as usize]
}

fn main() -> anyhow::Result<()> {
    let Options { items: count, split } = Options::parse();
    start_device()?;
    // Values that follow the weights closely make the bound weak, and the search long.
    let mut random = Random::new(1);
    let weights = (0..count).map(|_| 20 + (200.0 * random.fraction()) as u32);
    let mut items: Vec<Item> = weights.map(|weight| Item { weight, value: weight + 20 }).collect();
    items.sort_by_key(|item| item.weight);
    let (room, split) = (items.iter().map(|item| item.weight).sum::<u32>() / 2, split.min(count));

    let (on_device, best) = (Buffer::from_slice(&items)?, DeviceBox::new(AtomicU32::new(0))?);
    let (outcome, time) = timed(|| {
        with_progress("searching", 1 << split, |done| {
            part::task(on_device.slice(), room, split, best.share(), done).bulk(1 << split).run()
        })
    });
    outcome?;
    let (best, expected) = (best.read_atomic()?, best_on_host(&items, room));
    println!("{count} items, {} threads: {time:.1?}", 1 << split);
    ensure!(best == expected, "the device gave {best} and the host {expected}");
    println!("the best value is {best}, which matches the host");
    Ok(())
}
