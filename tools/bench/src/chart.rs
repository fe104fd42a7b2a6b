//! Draws each comparison as a bar, and GPU time against pipelines as a curve, on logarithmic scales.

use crate::figures::{Figure, Figures};

const ROW: usize = 20;
/// Where a tie is.
const MIDDLE: f64 = 640.0;
/// The pixels of a factor of ten.
const DECADE: f64 = 90.0;

pub fn svg(figures: &Figures) -> String {
    let ratios: Vec<(&str, f64)> = figures
        .0
        .iter()
        .filter_map(|figure| Some((figure.name.as_str(), figure.baseline? / figure.ours)))
        .collect();
    let bar = |(row, &(name, ratio)): (usize, &(&str, f64))| {
        let (top, length) = (ROW * (row + 2), DECADE * ratio.log10());
        let (left, color, anchor, factor) = if ratio < 1.0 {
            (MIDDLE + length, "#c0563b", "end", 1.0 / ratio)
        } else {
            (MIDDLE, "#2f7d5b", "start", ratio)
        };
        let (line, label) = (top + 12, MIDDLE + length + 4.0 * length.signum());
        format!(
            "<text x=\"8\" y=\"{line}\">{name}</text><rect x=\"{left:.1}\" y=\"{top}\" width=\"{:.1}\" height=\"15\" fill=\"{color}\"/>\
             <text x=\"{label:.1}\" y=\"{line}\" text-anchor=\"{anchor}\">{factor:.digits$}×</text>\n",
            length.abs().max(1.0),
            digits = if factor < 10.0 { 2 } else { 0 },
        )
    };
    let bars = ratios.iter().enumerate().map(bar).collect::<String>();
    let height = ROW * (ratios.len() + 3);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"980\" height=\"{height}\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <text x=\"{}\" y=\"24\" text-anchor=\"end\">matgraph takes more</text><text x=\"{}\" y=\"24\">matgraph takes less</text>\n{bars}</svg>\n",
        MIDDLE - 8.0,
        MIDDLE + 8.0,
    )
}

/// GPU time against the count of pipelines, beside exact pipelines: together, and for the worst material.
pub fn curve(figures: &Figures) -> String {
    const MOST_PIPELINES: f64 = 40.0;
    const HIGHEST_RATIO: f64 = 5.0;
    let x = |pipelines: f64| 60.0 + 560.0 * pipelines / MOST_PIPELINES;
    let y = |ratio: f64| 280.0 - 250.0 * ratio.ln() / HIGHEST_RATIO.ln();
    let mut body = String::new();
    for ratio in [1.0, 1.25, 1.5, 2.0, 3.0, HIGHEST_RATIO] {
        let top = y(ratio);
        body += &format!(
            "<path d=\"M60 {top:.1}H620\" stroke=\"#ddd\"/><text x=\"54\" y=\"{top:.1}\" dy=\"4\" text-anchor=\"end\">{ratio}×</text>\n"
        );
    }
    for pipelines in (0..=MOST_PIPELINES as u32).step_by(5) {
        body += &format!(
            "<text x=\"{}\" y=\"300\" text-anchor=\"middle\">{pipelines}</text>\n",
            x(pipelines.into())
        );
    }
    for (which, color, top) in [("the worst", "#c0563b", 50), ("together", "#2f7d5b", 68)] {
        let point = |count: &Figure| {
            let name = format!("GPU, {}, {which}", count.name.strip_prefix("Pipelines, ")?);
            let time = figures.0.iter().find(|figure| figure.name == name)?;
            Some((x(count.ours), y(time.ours / time.baseline?)))
        };
        let mut points: Vec<(f64, f64)> = figures.0.iter().filter_map(point).collect();
        points.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        let line: String = points.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        body += &format!(
            "<polyline points=\"{line}\" fill=\"none\" stroke=\"{color}\" stroke-width=\"2\"/><text x=\"540\" y=\"{top}\" fill=\"{color}\">{which}</text>\n"
        );
        body.extend(points.iter().map(|(x, y)| {
            format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" fill=\"{color}\"/>\n")
        }));
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"640\" height=\"330\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <text x=\"60\" y=\"18\">GPU time, beside each material on an exact pipeline of its own</text>\n\
         <text x=\"340\" y=\"320\" text-anchor=\"middle\">pipelines</text>\n{body}</svg>\n"
    )
}
