//! Reads a text layer. `openusd` parses it, but only after `filter` has cut it down to the statements
//! that we need.

mod filter;
mod lexer;

use openusd::usda::parser::Parser;

use super::budget::Budget;
use super::layer::Layer;
use crate::{Code, Diagnostic, Limits, Source};

const CURE: &str = "mend it here, or export the file again";

pub(super) fn read(source: Source, limits: &Limits, budget: &Budget) -> Result<Layer, Diagnostic> {
    if !source.text().starts_with("#usda") {
        return Err(syntax_error("it starts with neither `#usda` nor `PXR-USDC`")
            .with_help("start a text file with the line `#usda 1.0`")
            .at(source.place(0..0)));
    }
    let mut kept = filter::run(&source, limits, budget)?;
    let mut parser = Parser::new(&kept.text);
    let specs = parser.parse().map_err(|error| {
        let line = parser.last_error_highlight().map_or(0, |highlight| highlight.line);
        let range = kept.lines.get(line.saturating_sub(1)).cloned().unwrap_or_default();
        let cause = match source.text().get(range.clone()) {
            Some(token) if token.len() < 40 => format!("`{token}` does not fit here"),
            _ => error.root_cause().to_string(),
        };
        syntax_error(&cause).at(source.place(range))
    })?;
    let mut layer = Layer::new(source);
    layer.sublayer_ranges = kept.sublayers;
    for (path, spec) in specs {
        layer.add_spec(path.as_str(), spec, kept.ranges.remove(path.as_str()));
    }
    Ok(layer)
}

fn syntax_error(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("this is not a valid USD layer: {cause}"))
        .with_help(CURE)
}
