//! Builds a library from files, into a file.

use std::path::{Path, PathBuf};

use matgraph_codegen::compile_for;
use matgraph_graph::packed::{MaterialFile, distinct_paths};
use matgraph_graph::{
    Code, Diagnostic, Diagnostics, DirectoryResolver, Document, Found, Loader, Pack,
};
use rayon::prelude::*;

use super::atomic::Replacement;
use super::spool::Spool;
use super::{OutputGuard, PackReport, Packer};

impl Packer {
    /// Packs the files under `inputs` into `output`, and redoes only what has changed since that was built.
    ///
    /// If any material has an error, an `output` that exists stays as it was. Otherwise it gets the others.
    /// An `output` that any of the inputs reads is an error.
    pub fn build(&self, inputs: &[PathBuf], output: &Path) -> Result<PackReport, Diagnostics> {
        let guard = OutputGuard::new(&self.loader_with_libraries());
        let files = self.input_files(inputs);
        let documents: Vec<Document> =
            files.par_iter().map(|file| self.load(guard.loader(), file)).collect();
        guard.check(output)?;
        let distinct_paths = distinct_paths(&files);
        let (mut materials, mut diagnostics) = (Vec::new(), Diagnostics::default());
        for ((file, distinct_path), document) in files.iter().zip(&distinct_paths).zip(&documents) {
            let file = MaterialFile { path: &file.in_pack, distinct_path };
            materials.extend(document.materials.iter().map(|material| (file, material)));
            diagnostics.extend(document.diagnostics.iter().cloned());
        }
        if materials.is_empty() && !diagnostics.has_errors() {
            diagnostics.push(
                Diagnostic::error(Code::Incomplete, "there is no material to pack")
                    .with_help("name files or directories that have some"),
            );
        }
        if diagnostics.has_errors() && (output.exists() || materials.is_empty()) {
            return Err(diagnostics);
        }
        let previous = Pack::load(
            output,
            &DirectoryResolver::default().with_limits(self.loader.resolver().limits()),
        )
        .ok();
        let mut report = self.pack_files(
            &materials,
            previous.as_ref(),
            Spool::beside(output)?,
            |layout, report| {
                if report.is_unchanged {
                    return Ok(());
                }
                let mut file = Replacement::of(output)?;
                layout.write(|part| file.write(part))?;
                file.finish()
            },
        )?;
        report.warnings.extend(diagnostics);
        report.warnings.tidy();
        if report.warnings.has_errors() { Err(report.warnings) } else { Ok(report) }
    }

    pub(super) fn loader_with_libraries(&self) -> Loader {
        let mut loader = self.loader.clone();
        for library in
            self.node_libraries.iter().filter(|own| !self.loader.libraries().contains(own))
        {
            loader.add_library(library);
        }
        loader
    }

    pub(super) fn input_files(&self, inputs: &[PathBuf]) -> Vec<Found> {
        // A library in a searched directory is most likely the result of an earlier build.
        let is_input = |file: &Found| {
            inputs.contains(&file.path)
                || !file.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("mglib"))
        };
        let mut loader = self.loader.clone();
        loader.search_also(&self.also);
        loader.find(inputs).into_iter().filter(is_input).collect()
    }

    /// Loads one file. The document keeps only the materials that compile.
    fn load(&self, loader: &Loader, file: &Found) -> Document {
        let mut document =
            file.fault.clone().map_or_else(|| loader.load(&file.path), Document::from);
        for material in std::mem::take(&mut document.materials) {
            document.push(compile_for(&material, &self.shader).map(|_| material));
        }
        document
    }
}
