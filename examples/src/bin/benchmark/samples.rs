//! Taking samples, passing them between processes, and summing them up.

use anyhow::{Context, Result};
use hipthreads_examples::report::timed;

/// Times `work`, after one run that is not counted. `check` sees every result, off the clock.
pub fn time<T>(
    runs: usize,
    mut work: impl FnMut() -> hipthreads::Result<T>,
    mut check: impl FnMut(T) -> Result<()>,
) -> Result<Vec<f64>> {
    check(work()?)?;
    let sample = |_| {
        let (result, duration) = timed(&mut work);
        check(result?).map(|()| duration.as_secs_f64())
    };
    (0..runs).map(sample).collect()
}

/// Takes samples that time themselves, after one that is not counted.
pub fn take<T>(runs: usize, mut sample: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    sample()?;
    (0..runs).map(|_| sample()).collect()
}

/// The least sample that 99% of them do not exceed.
pub fn percentile_99(mut samples: Vec<f64>) -> f64 {
    let rank = (99 * samples.len()).div_ceil(100);
    *samples.select_nth_unstable_by(rank - 1, f64::total_cmp).1
}

/// Prints a series as a line: its name, and then its samples.
pub fn print(series: &str, samples: &[f64]) {
    let samples: Vec<String> = samples.iter().map(f64::to_string).collect();
    println!("{series} {}", samples.join(" "));
}

/// Reads what [`print`] wrote.
pub fn parse(line: &str) -> Result<(&str, Vec<f64>)> {
    let (series, samples) =
        line.split_once(' ').with_context(|| format!("no samples in {line:?}"))?;
    Ok((series, samples.split_whitespace().map(str::parse).collect::<Result<_, _>>()?))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub count: usize,
    pub lower_quartile: f64,
    pub median: f64,
    pub upper_quartile: f64,
}

impl Summary {
    pub fn of(samples: &[f64]) -> Option<Self> {
        let last = samples.len().checked_sub(1)?;
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let quantile = |fraction: f64| {
            let at = fraction * last as f64;
            let (below, above) = (sorted[at.floor() as usize], sorted[at.ceil() as usize]);
            below + (above - below) * at.fract()
        };
        Some(Self {
            count: samples.len(),
            lower_quartile: quantile(0.25),
            median: quantile(0.5),
            upper_quartile: quantile(0.75),
        })
    }

    /// Half the range between the quartiles, as a share of the median.
    pub fn spread(self) -> f64 {
        (self.upper_quartile - self.lower_quartile) / 2.0 / self.median
    }
}

#[test]
fn quartiles_are_interpolated() {
    let expected = Summary { count: 4, lower_quartile: 1.75, median: 2.5, upper_quartile: 4.0 };
    assert_eq!(Summary::of(&[7.0, 1.0, 3.0, 2.0]), Some(expected));
    assert_eq!(Summary::of(&[]), None);
}

#[test]
fn a_percentile_is_one_of_the_samples() {
    assert_eq!(percentile_99((1..=200).rev().map(f64::from).collect()), 198.0);
    assert_eq!(percentile_99(vec![3.0]), 3.0);
}
