//! `matgraph check`

use std::path::PathBuf;

use matgraph::compiler::VariantChecker;
use matgraph::packing::Project;
use matgraph::{Diagnostic, Severity};
use serde_json::{Value, json};

use crate::inputs::{CompiledFile, Inputs, built_in_host};
use crate::output::{Report, counted, note, print};
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Print a JSON report in place of the messages
    #[arg(long)]
    json: bool,
    /// Prove every combination of switches, passes and host features
    #[arg(long)]
    all_variants: bool,
    /// Take the host from this project file, in place of the built-in renderer
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let project = arguments.project.as_ref().map(Project::load).transpose()?;
    let options = project.as_ref().map_or_else(built_in_host, |project| project.shader.clone());
    let mut files = arguments.inputs.load(&options);
    if arguments.all_variants {
        let passes = project.map_or_else(matgraph_render::mesh_sources, |project| project.passes);
        check_variants(&mut files, &VariantChecker::new(&options, passes));
    }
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
    for file in files.iter() {
        report.diagnostics(&file.file.document.diagnostics);
    }
    note(format_args!(
        "{} in {}: {}, {}",
        counted(count_materials(&files), "material"),
        counted(files.len(), "file"),
        counted(errors, "error"),
        counted(diagnostics().count() - errors, "warning"),
    ));
    Ok(())
}

fn count_materials(files: &[CompiledFile]) -> usize {
    files.iter().map(|file| file.compiled.len()).sum()
}

fn check_variants(files: &mut [CompiledFile], checker: &VariantChecker) {
    let progress = Progress::counting("checking variants", count_materials(files), "materials");
    for document in files.iter_mut().map(|file| &mut file.file.document) {
        for material in &document.materials {
            document.diagnostics.extend(checker.check(material));
            progress.step();
        }
        document.diagnostics.tidy();
    }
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
