//! `matgraph check`

use std::collections::HashSet;
use std::path::PathBuf;

use matgraph::compiler::{Compiled, PassSource, Shader, VariantChecker};
use matgraph::files::ImageChecker;
use matgraph::packing::Project;
use matgraph::{Code, Diagnostic, Diagnostics, Graph, Material, Severity, ShaderOptions};
use matgraph_render::Model;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::inputs::{CompiledFile, Inputs, built_in_host};
use crate::output::{Report, counted, note, print};
use crate::progress::Progress;
use crate::{files, models, paths};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Print a JSON report in place of the messages
    #[arg(long)]
    json: bool,
    /// Decode every image and each model's meshes, which finds damage that their headers do not show
    #[arg(long)]
    decode: bool,
    /// Prove every combination of switches, passes and host features
    #[arg(long)]
    all_variants: bool,
    /// Take the host and the node libraries from this project file, in place of the built-in renderer
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,
}

/// Finds what only drawing or packing a material would otherwise show.
struct DrawChecker<'c> {
    images: ImageChecker,
    options: &'c ShaderOptions,
    /// One variant of each of the host's passes.
    passes: Vec<PassSource>,
    reads_meshes: bool,
}

pub fn run(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let project = arguments.project.as_ref().map(Project::load).transpose()?;
    let options = project.as_ref().map_or_else(built_in_host, |project| project.shader.clone());
    let loader = files::project_loader(project.as_ref().map_or(&[], |own| &own.node_libraries));
    let mut files = arguments.inputs.load(&loader, &options);

    let images = ImageChecker::new(loader.resolver().clone(), &options);
    let checker = DrawChecker {
        images: if arguments.decode { images.decoding() } else { images },
        options: &options,
        passes: match &project {
            Some(project) => first_variants(&project.passes),
            None => vec![matgraph_render::forward_source()],
        },
        reads_meshes: arguments.decode,
    };
    let progress = Progress::counting("checking images", files.len(), "files");
    files.par_iter_mut().for_each(|file| {
        models::require_extensions(&mut file.file.document);
        checker.check_file(file);
        progress.step();
    });
    if arguments.all_variants {
        let passes = project.map_or_else(matgraph_render::mesh_sources, |project| project.passes);
        check_variants(&mut files, &VariantChecker::new(&options, passes));
    }
    warn_if_empty(&mut files);

    let diagnostics = || files.iter().flat_map(|file| file.file.document.diagnostics.iter());
    let errors = diagnostics().filter(|own| own.severity() == Severity::Error).count();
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

fn first_variants(passes: &[PassSource]) -> Vec<PassSource> {
    let mut scripts = HashSet::new();
    passes.iter().filter(|pass| scripts.insert(pass.script().source().path())).cloned().collect()
}

impl DrawChecker<'_> {
    fn check_file(&self, file: &mut CompiledFile) {
        let materials = file.file.document.materials.par_iter().zip(&file.compiled);
        let found: Vec<Diagnostics> =
            materials.map(|(material, compiled)| self.check_material(material, compiled)).collect();
        let (path, diagnostics) = (&file.file.path, &mut file.file.document.diagnostics);
        for own in found.into_iter().flatten() {
            diagnostics.push(own.or_in_file(path));
        }
        if self.reads_meshes
            && paths::ending(path, &[".glb", ".gltf"]).is_some()
            && !diagnostics.has_errors()
            && let Err(error) = Model::load_from(path, &*files::resolver())
        {
            let warning = Diagnostic::warning(Code::Unreadable, error.to_string());
            diagnostics.push(warning.with_help("export the model again").in_file(path));
        }
        diagnostics.tidy();
    }

    fn check_material(&self, material: &Material, compiled: &Compiled) -> Diagnostics {
        let mut diagnostics = self.images.check(material, compiled);
        // Hand-written code can be valid alone, and still do what a pass's vertex stage may not.
        if material.graph().shader().is_none() && has_custom_node(material.graph()) {
            let shader = Shader::from(compiled.program().clone());
            let validate = |pass| shader.validate(Some(pass), self.options).err();
            diagnostics.extend(self.passes.iter().find_map(validate).unwrap_or_default());
        }
        diagnostics
    }
}

fn has_custom_node(graph: &Graph) -> bool {
    let mut nodes = Graph::with_subgraphs([graph]).into_iter().flat_map(Graph::nodes);
    nodes.any(|(_, node)| node.def().group() == "custom")
}

/// `render` and `pack` fail without a material.
fn warn_if_empty(files: &mut [CompiledFile]) {
    let has_errors = files.iter().any(|file| file.file.document.diagnostics.has_errors());
    if let (0, false, [first, ..]) = (count_materials(files), has_errors, files) {
        let warning = Diagnostic::warning(Code::Incomplete, "there is no material to draw or pack")
            .with_help("name files or directories that have some");
        first.file.document.diagnostics.push(warning.in_file(&first.file.path));
    }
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
