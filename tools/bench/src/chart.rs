//! Draws each comparison as a bar on a logarithmic scale.

use crate::figures::Figures;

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
