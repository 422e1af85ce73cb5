//! N-Queens: a search that forks at every choice.

use anyhow::ensure;
use clap::Parser;
use hipthreads::prelude::*;
use hipthreads_examples::report::{progress_bar, start_device, timed, timed_with_spinner};

/// Counts the ways to put N queens on an N by N board so that none attacks another.
#[derive(Parser)]
struct Options {
    /// The side of the board
    #[arg(default_value_t = 12, value_parser = clap::value_parser!(u32).range(1..=20))]
    n: u32,
}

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
        let queen = 1 << self.choices.trailing_zeros();
        let empty_columns = self.empty_columns ^ queen;
        let attacked_from_left = (self.attacked_from_left | queen) << 1;
        let attacked_from_right = (self.attacked_from_right | queen) >> 1;
        let choices = empty_columns & !(attacked_from_left | attacked_from_right);
        let next = Self { empty_columns, attacked_from_left, attacked_from_right, choices };
        (next, Self { choices: self.choices ^ queen, ..self })
    }
}

#[device_thread]
fn solutions(row: Row) -> u64 {
    if row.choices == 0 {
        return (row.empty_columns == 0) as u64;
    }
    let (with, without) = row.choose();
    let (a, b) = join(solutions::task(with), solutions::task(without)).unwrap();
    a + b
}

fn solutions_on_host(row: Row) -> u64 {
    if row.choices == 0 {
        return (row.empty_columns == 0) as u64;
    }
    let (with, without) = row.choose();
    let (a, b) = rayon::join(|| solutions_on_host(with), || solutions_on_host(without));
    a + b
}

fn main() -> anyhow::Result<()> {
    let Options { n } = Options::parse();
    start_device()?;
    let first = Row::first(n);

    let (count, time) = timed(|| {
        let bar = progress_bar("searching", n as usize);
        let from = |column: u32| spawn(solutions::task(Row { choices: 1 << column, ..first }));
        let threads: Vec<_> = (0..n).map(from).collect();
        bar.wrap_iter(threads.into_iter()).map(|thread| thread.join()).sum::<Result<u64, _>>()
    });
    let count = count?;
    let (expected, host_time) = timed_with_spinner("checking", || solutions_on_host(first));
    println!("hipthreads {time:.1?}, rayon {host_time:.1?}");
    ensure!(count == expected, "the device gave {count} and the host {expected}");
    println!("{n} queens: {count} solutions, which matches the host");
    Ok(())
}
