//! The results as Markdown and as JSON.

use serde_json::{Value, json};

use crate::rows::{Row, Target, Unit};
use crate::samples::Summary;

pub struct Measured<'a> {
    pub row: &'a Row,
    pub ours: Option<Summary>,
    pub peer: Option<Summary>,
}

impl Measured<'_> {
    /// Above 1, we are ahead.
    pub fn ratio(&self) -> Option<f64> {
        Some(self.peer?.median / self.ours?.median)
    }

    pub fn meets_target(&self) -> Option<bool> {
        Some(match self.row.target? {
            Target::RatioAtLeast(ratio) => self.ratio()? >= ratio,
            Target::AtMost(value) => self.ours?.median <= value,
            Target::AtLeast(value) => self.ours?.median >= value,
        })
    }
}

/// With three significant digits.
pub fn rounded(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { 2.0 - value.log10().floor() };
    format!("{value:.*}", decimals.clamp(0.0, 3.0) as usize)
}

fn quantity(value: f64, unit: Unit) -> String {
    let (scale, name) = match unit {
        Unit::Seconds if value < 1e-6 => (1e9, " ns"),
        Unit::Seconds if value < 1e-3 => (1e6, " µs"),
        Unit::Seconds if value < 1.0 => (1e3, " ms"),
        Unit::Seconds => (1.0, " s"),
        Unit::Bytes => (1.0 / f64::from(1 << 20), " MiB"),
        Unit::Share => (100.0, "%"),
        Unit::PerSecond => (1e-6, " million/s"),
    };
    rounded(value * scale) + name
}

pub fn markdown(results: &[Measured]) -> String {
    let header = ["Work", "hipthreads", "Peer", "Its figure", "Ratio", "Target", "Met"];
    let mut lines = vec![header.map(String::from), header.map(|_| "-".into())];
    for result @ Measured { row, ours, peer } in results {
        let figure = |summary: &Option<Summary>| match summary {
            None => "not measured".into(),
            Some(Summary { count: 1, median, .. }) => quantity(*median, row.unit),
            Some(summary) => {
                format!("{} ±{:.0}%", quantity(summary.median, row.unit), 100.0 * summary.spread())
            }
        };
        lines.push([
            row.work.clone(),
            figure(ours),
            row.peer.map_or("", |(label, _)| label).into(),
            row.peer.map(|_| figure(peer)).unwrap_or_default(),
            result.ratio().map(|ratio| rounded(ratio) + "×").unwrap_or_default(),
            match row.target {
                Some(Target::RatioAtLeast(ratio)) => {
                    format!("≥ {}×", (ratio * 100.0).round() / 100.0)
                }
                Some(Target::AtMost(value)) => format!("≤ {}", quantity(value, row.unit)),
                Some(Target::AtLeast(value)) => format!("≥ {}", quantity(value, row.unit)),
                None => String::new(),
            },
            result.meets_target().map_or("", |met| if met { "yes" } else { "**no**" }).into(),
        ]);
    }
    let widths: [usize; 7] = std::array::from_fn(|column| {
        lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0)
    });
    lines[1] = widths.map(|width| "-".repeat(width));
    let format = |line: &[String; 7]| {
        let cells: Vec<_> =
            line.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    lines.iter().map(format).collect()
}

pub fn json(machine: &str, results: &[Measured]) -> Value {
    let summary = |Summary { count, lower_quartile, median, upper_quartile }| json!({ "samples": count, "median": median, "quartiles": [lower_quartile, upper_quartile] });
    let row = |result @ Measured { row, ours, peer }: &Measured| {
        json!({
            "group": row.group,
            "work": row.work,
            "unit": match row.unit {
                Unit::Seconds => "seconds",
                Unit::Bytes => "bytes",
                Unit::Share => "share",
                Unit::PerSecond => "per second",
            },
            "ours": ours.map(summary),
            "peer_name": row.peer.map(|(label, _)| label),
            "peer": peer.map(summary),
            "ratio": result.ratio(),
            "target": row.target.map(|target| match target {
                Target::RatioAtLeast(ratio) => json!({ "ratio_at_least": ratio }),
                Target::AtMost(value) => json!({ "at_most": value }),
                Target::AtLeast(value) => json!({ "at_least": value }),
            }),
            "met": result.meets_target(),
        })
    };
    json!({ "machine": machine, "rows": results.iter().map(row).collect::<Vec<_>>() })
}
