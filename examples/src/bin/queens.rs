//! N-Queens: a search that forks at every choice, until few rows are left. It uses no symmetry.

use anyhow::ensure;
use clap::Parser;
use hipthreads::prelude::*;
use hipthreads_examples::report::{start_device, timed_with_spinner};

/// Counts the ways to put N queens on an N by N board so that none attacks another.
#[derive(Parser)]
struct Options {
    /// The side of the board
    #[arg(default_value_t = 13, value_parser = clap::value_parser!(u32).range(1..=20))]
    n: u32,
}

/// A thread searches this many rows by itself. Forking further would cost more than the work.
const CUT_OFF: usize = 10;

/// The next row to fill. Each field has a bit for each column.
#[derive(Clone, Copy, DeviceType)]
struct Row {
    empty_columns: u32,
    attacked_from_left: u32,
    attacked_from_right: u32,
    /// Safe squares that the search has yet to try.
    choices: u32,
}

#[device]
impl Row {
    fn first(n: u32) -> Self {
        let all = (1 << n) - 1;
        Self { empty_columns: all, attacked_from_left: 0, attacked_from_right: 0, choices: all }
    }

    /// The row after a queen on the first choice, and this row without that choice.
    fn choose(self) -> (Self, Self) {
        let queen = self.choices & self.choices.wrapping_neg();
        let empty_columns = self.empty_columns ^ queen;
        let attacked_from_left = (self.attacked_from_left | queen) << 1;
        let attacked_from_right = (self.attacked_from_right | queen) >> 1;
        let choices = empty_columns & !(attacked_from_left | attacked_from_right);
        let next = Self { empty_columns, attacked_from_left, attacked_from_right, choices };
        (next, Self { choices: self.choices ^ queen, ..self })
    }

    /// Whether the search from here is too small to share.
    fn is_small(self) -> bool {
        self.choices == 0 || self.empty_columns.count_ones() as usize <= CUT_OFF
    }
}

#[device_thread]
fn solutions(row: Row) -> u64 {
    if row.is_small() {
        return solutions_alone(row).into();
    }
    let (with, without) = row.choose();
    let (a, b) = join(solutions::task(with), solutions::task(without)).unwrap();
    a + b
}

/// One loop that places a queen in every round, and not a recursion. So the lanes of a wave stay in
/// step, however deep each is in its own search.
#[device]
fn solutions_alone(mut row: Row) -> u32 {
    let (mut untried, mut depth, mut count) = ([row; CUT_OFF], 0, 0);
    while row.choices != 0 {
        let (with, without) = row.choose();
        count += (with.empty_columns == 0) as u32;
        if with.choices != 0 && without.choices != 0 {
            untried[depth] = without;
            depth += 1;
        }
        row = if with.choices != 0 { with } else { without };
        if row.choices == 0 && depth > 0 {
            depth -= 1;
            row = untried[depth];
        }
    }
    count
}

fn solutions_on_host(row: Row) -> u64 {
    if row.is_small() {
        return solutions_alone(row).into();
    }
    let (with, without) = row.choose();
    let (a, b) = rayon::join(|| solutions_on_host(with), || solutions_on_host(without));
    a + b
}

fn main() -> anyhow::Result<()> {
    let Options { n } = Options::parse();
    start_device()?;
    let first = Row::first(n);

    let (count, time) = timed_with_spinner("searching", || solutions::task(first).run());
    let count = count?;
    let (expected, host_time) = timed_with_spinner("checking", || solutions_on_host(first));
    println!("hipthreads {time:.1?}, rayon {host_time:.1?}");
    ensure!(count == expected, "the device gave {count} and the host {expected}");
    println!("{n} queens: {count} solutions, which matches the host");
    Ok(())
}
