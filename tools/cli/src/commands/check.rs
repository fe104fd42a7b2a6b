//! `matgraph check`

use std::path::PathBuf;

use matgraph::{Diagnostic, Severity};
use serde_json::{Value, json};

use crate::inputs::{self, CompiledFile};
use crate::output::{Report, counted, note, print};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or directories
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print a JSON report in place of the messages
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let files = inputs::load(&arguments.paths);
    let diagnostics = || files.iter().flat_map(|file| file.file.document.diagnostics.iter());
    let errors = diagnostics().filter(|fault| fault.severity() == Severity::Error).count();
    if errors > 0 {
        report.fail();
    }
    if arguments.json {
        return print(format_args!(
            "{:#}",
            json!({ "files": files.iter().map(file).collect::<Value>() })
        ));
    }
    files.iter().for_each(|file| report.diagnostics(&file.file.document.diagnostics));
    note(format_args!(
        "{} in {}: {}, {}",
        counted(files.iter().map(|file| file.compiled.len()).sum(), "material"),
        counted(files.len(), "file"),
        counted(errors, "error"),
        counted(diagnostics().count() - errors, "warning"),
    ));
    Ok(())
}

fn file(CompiledFile { file, .. }: &CompiledFile) -> Value {
    json!({
        "path": file.path.to_string_lossy(),
        "materials": file.document.materials.iter().map(|material| material.name()).collect::<Value>(),
        "diagnostics": file.document.diagnostics.iter().map(diagnostic).collect::<Value>(),
    })
}

fn diagnostic(diagnostic: &Diagnostic) -> Value {
    json!({
        "severity": if diagnostic.severity() == Severity::Error { "error" } else { "warning" },
        "code": diagnostic.code().name(),
        "message": diagnostic.message(),
        "help": diagnostic.help(),
        "file": diagnostic.file().map(|path| path.to_string_lossy()),
        "line": diagnostic.place().map(|place| place.line()),
        "column": diagnostic.place().map(|place| place.column()),
    })
}
