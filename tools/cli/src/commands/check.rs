//! `matgraph check`

use std::path::PathBuf;

use matgraph::compiler::VariantChecker;
use matgraph::packing::Project;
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
    /// Prove every combination of switches, passes and host features
    #[arg(long)]
    all_variants: bool,
    /// Take the host from this project file, in place of the built-in renderer
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let project = arguments.project.as_ref().map(Project::load).transpose()?;
    let options = project.as_ref().map_or_else(
        || matgraph_render::shader_options(Default::default()),
        |project| project.shader.clone(),
    );
    let mut files = inputs::load(&arguments.paths, &options);
    if arguments.all_variants {
        let checker = VariantChecker::new(
            &options,
            project.map_or_else(matgraph_render::mesh_sources, |project| project.passes),
        );
        for document in files.iter_mut().map(|file| &mut file.file.document) {
            document
                .diagnostics
                .extend(document.materials.iter().flat_map(|material| checker.check(material)));
            document.diagnostics.tidy();
        }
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
