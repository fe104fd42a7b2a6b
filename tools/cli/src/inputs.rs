//! Finds the files that paths name, and loads them.

use std::path::{Path, PathBuf};

use matgraph::compiler::{Compiled, compile_for};
use matgraph::{Document, Loader, Material, ShaderOptions};
use rayon::prelude::*;

use crate::output::{Progress, Report};
use crate::trust;

/// A file that was named, or found in a directory.
pub struct File {
    pub path: PathBuf,
    /// The path from that directory, with `/` between its parts.
    pub relative: String,
    pub document: Document,
}

/// A file whose materials are compiled. Those that failed are counted in the document.
pub struct CompiledFile {
    pub file: File,
    /// By material.
    pub compiled: Vec<Compiled>,
}

impl File {
    /// `relative/path#name`, since libraries repeat names.
    pub fn full_name(&self, name: &str) -> String {
        format!("{}#{name}", self.relative)
    }

    /// The name in a full name, if that is one of this file's.
    pub fn name_within<'n>(&self, full_name: &'n str) -> Option<&'n str> {
        full_name.strip_prefix(&self.relative)?.strip_prefix('#')
    }

    fn compile(mut self, options: &ShaderOptions) -> CompiledFile {
        let mut compiled = Vec::new();
        let document = &mut self.document;
        for material in std::mem::take(&mut document.materials) {
            document.push(compile_for(&material, options).map(|variant| {
                compiled.push(variant);
                material
            }));
        }
        document
            .diagnostics
            .extend(compiled.iter().flat_map(|variant| variant.warnings().iter().cloned()));
        document.diagnostics.tidy();
        CompiledFile { file: self, compiled }
    }
}

impl CompiledFile {
    pub fn materials(&self) -> impl Iterator<Item = (&Material, &Compiled)> {
        self.file.document.materials.iter().zip(&self.compiled)
    }
}

/// The files under `paths`, each once, in a stable order. One that cannot be reached has an error.
pub fn find(paths: &[PathBuf], loader: &Loader) -> Vec<File> {
    let file = |found: matgraph::files::Found| File {
        path: found.path,
        relative: found.relative,
        document: found.fault.map(Into::into).unwrap_or_default(),
    };
    loader.find(paths).into_iter().map(file).collect()
}

/// Loads and compiles every material under `paths`.
pub fn load(paths: &[PathBuf], options: &ShaderOptions) -> Vec<CompiledFile> {
    let loader = trust::loader();
    let load = |mut file: File| {
        if !file.document.diagnostics.has_errors() {
            file.document = loader.load(&file.path);
        }
        file.compile(options)
    };
    let (files, progress) = (find(paths, &loader), Progress::new("file"));
    let count = files.len();
    files.into_par_iter().map(load).inspect(|_| progress.step(count)).collect()
}

/// [`load`], with the faults printed.
pub fn load_reporting(paths: &[PathBuf], report: &Report) -> Vec<CompiledFile> {
    let files = load(paths, &matgraph_render::shader_options(ShaderOptions::default()));
    files.iter().for_each(|file| report.diagnostics(&file.file.document.diagnostics));
    files
}

/// One element of a file, or its only material.
pub fn load_one(path: &Path, element: Option<&str>, report: &Report) -> anyhow::Result<Material> {
    let loader = trust::loader();
    let mut document =
        element.map_or_else(|| loader.load(path), |element| loader.load_element(path, element));
    if !document.materials.is_empty() {
        report.diagnostics(&std::mem::take(&mut document.diagnostics));
    }
    Ok(document.into_material()?)
}
