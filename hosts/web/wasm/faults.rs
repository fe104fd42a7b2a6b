//! Diagnostics as JSON.

use matgraph_graph::{Diagnostic, Diagnostics, Place, Severity};
use serde_json::{Value as Json, json};

pub(crate) type Outcome<T = Json> = Result<T, Diagnostics>;

pub(crate) fn describe(diagnostics: &Diagnostics) -> Json {
    let describe = |own: &Diagnostic| {
        json!({
            "severity": if own.severity() == Severity::Error { "error" } else { "warning" },
            "code": own.code().name(),
            "message": own.message(),
            "help": own.help(),
            "file": own.file().map(|path| path.to_string_lossy()),
            "line": own.place().map(Place::line),
            "column": own.place().map(Place::column),
        })
    };
    diagnostics.iter().map(describe).collect()
}
