//! The ratios to the peers as bars on a logarithmic scale.

use crate::rows::Source;
use crate::table::{Measured, rounded};

const WIDTH: f64 = 880.0;
const TOP: f64 = 66.0;
const ROW_HEIGHT: f64 = 26.0;
const LABELS_END: f64 = 440.0;
/// Room on each side of the bars for their figures.
const MARGIN: f64 = 56.0;

pub fn svg(machine: &str, results: &[Measured]) -> String {
    let bars: Vec<(&str, &str, f64)> = results
        .iter()
        .filter_map(|result| {
            let (peer, series) = result.row.peer?;
            let is_ourselves = matches!(series.source, Source::Rust(probe) if !probe.is_peer());
            (!is_ourselves).then_some((result.row.work.as_str(), peer, result.ratio()?))
        })
        .filter(|(.., ratio)| ratio.log10().is_finite())
        .collect();
    let powers = || bars.iter().map(|(.., ratio)| ratio.log10());
    let (least, most) = (powers().fold(0.0, f64::min), powers().fold(1.0, f64::max));
    let scale = (WIDTH - LABELS_END - 2.0 * MARGIN) / (most - least);
    let x_of = |power: f64| (LABELS_END + MARGIN + (power - least) * scale).round();
    let bottom = TOP + ROW_HEIGHT * bars.len() as f64;
    let height = bottom + 30.0;

    let machine = machine.replace('&', "&amp;").replace('<', "&lt;");
    let mut lines = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="#1f2328">"##
        ),
        r#"<rect width="100%" height="100%" rx="6" fill="white"/>"#.into(),
        r#"<text x="16" y="28" font-size="16" font-weight="bold">Speed of hipthreads, as a multiple of each peer's</text>"#.into(),
        format!(r##"<text x="16" y="48" fill="#59636e">{machine}. Logarithmic scale.</text>"##),
    ];
    for power in least.ceil() as i32..=most.floor() as i32 {
        let (x, y, label) = (x_of(power.into()), bottom + 16.0, 10f64.powi(power));
        lines.push(format!(r##"<path d="M{x} {TOP}V{bottom}" stroke="#d1d9e0"/>"##));
        lines.push(format!(
            r##"<text x="{x}" y="{y}" text-anchor="middle" fill="#59636e">{label}×</text>"##
        ));
    }
    for (index, &(work, peer, ratio)) in bars.iter().enumerate() {
        let (even, end) = (x_of(0.0), x_of(ratio.log10()));
        let (colour, anchor, x) = if ratio < 1.0 {
            ("#c4691a", "end", end - 5.0)
        } else {
            ("#1f6feb", "start", end + 5.0)
        };
        let middle = TOP + ROW_HEIGHT * (index as f64 + 0.5);
        let (y, figure) = (middle + 4.0, rounded(ratio));
        lines.push(format!(
            r##"<text x="{LABELS_END}" y="{y}" text-anchor="end">{work} <tspan fill="#59636e">vs {peer}</tspan></text>"##
        ));
        lines.push(format!(
            r#"<path d="M{even} {middle}H{end}" stroke="{colour}" stroke-width="16"/>"#
        ));
        lines.push(format!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}">{figure}×</text>"#));
    }
    lines.join("\n") + "\n</svg>\n"
}
