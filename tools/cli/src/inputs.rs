//! Finds the files that paths name, and loads them.

use std::path::{Path, PathBuf};

use matgraph::compiler::{Compiled, compile_for};
use matgraph::files::Found;
use matgraph::{Document, Loader, Material, ShaderOptions};
use rayon::prelude::*;

use crate::files;
use crate::output::Report;
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Inputs {
    /// Files of any format, or directories to search
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

/// A file that was named, or found in a directory.
pub struct File {
    pub path: PathBuf,
    /// The path from that directory, with `/` between its parts.
    pub relative: String,
    /// The path by which a pack names it.
    pub in_pack: String,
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

impl Inputs {
    /// The files, each once, in a stable order. One that cannot be reached has an error.
    pub fn find(&self) -> Vec<File> {
        let file = |Found { path, relative, in_pack, fault, .. }| File {
            path,
            relative,
            in_pack,
            document: fault.map(Into::into).unwrap_or_default(),
        };
        files::loader().find(&self.paths).into_iter().map(file).collect()
    }

    /// Loads and compiles every material.
    pub fn load(&self, loader: &Loader, options: &ShaderOptions) -> Vec<CompiledFile> {
        let load = |mut file: File| {
            if !file.document.diagnostics.has_errors() {
                file.document = loader.load(&file.path);
            }
            file.compile(options)
        };
        let files = self.find();
        let progress = Progress::counting("loading", files.len(), "files");
        files.into_par_iter().map(load).inspect(|_| progress.step()).collect()
    }

    /// [`load`](Self::load) for the built-in renderer, with the diagnostics printed.
    pub fn load_reporting(&self, report: &Report) -> Vec<CompiledFile> {
        let files = self.load(files::loader(), &built_in_host());
        for file in &files {
            report.diagnostics(&file.file.document.diagnostics);
        }
        files
    }
}

/// The features and targets of the renderer that draws the command's pictures.
pub fn built_in_host() -> ShaderOptions {
    matgraph_render::shader_options(ShaderOptions::default())
}

/// One element of a file, or all of its materials.
pub fn load_document(path: &Path, element: Option<&str>) -> Document {
    match element {
        Some(element) => {
            // What the file's other elements read must not be overwritten either.
            files::guard().add_document(path);
            files::loader().load_element(path, element)
        }
        None => files::loader().load(path),
    }
}

/// One element of a file, or its only material.
pub fn load_one(path: &Path, element: Option<&str>, report: &Report) -> anyhow::Result<Material> {
    let mut document = load_document(path, element);
    if !document.materials.is_empty() {
        report.diagnostics(&std::mem::take(&mut document.diagnostics));
    }
    Ok(document.into_material()?)
}
