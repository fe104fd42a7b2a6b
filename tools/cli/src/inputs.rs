//! Finds the files that paths name, and loads them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use matgraph::{
    Code, Compiled, Diagnostic, Document, Loader, Material, ShaderOptions, compile_for,
};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::output::Report;

/// A file that was named, or found in a directory.
pub struct File {
    pub path: PathBuf,
    /// The path from that directory, with `/` between its parts.
    relative: String,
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

    fn compile(mut self) -> CompiledFile {
        let (mut compiled, options) =
            (Vec::new(), matgraph_render::shader_options(ShaderOptions::default()));
        let document = &mut self.document;
        for material in std::mem::take(&mut document.materials) {
            document.push(compile_for(&material, &options).map(|variant| {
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
    let mut files = Vec::new();
    for root in paths {
        let mut add = |path: &Path, fault: Option<Diagnostic>| {
            // With several roots, the paths from them could be the same.
            let relative = match (paths.len(), path.strip_prefix(root)) {
                (1, Ok(relative)) if path != root => relative,
                (1, _) => path.file_name().map_or(path, Path::new),
                _ => path,
            };
            let relative = relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let document = fault.map(|fault| fault.in_file(path).into()).unwrap_or_default();
            files.push(File { path: path.to_owned(), relative, document });
        };
        if !root.is_dir() {
            add(root, None);
            continue;
        }
        // Hidden entries are such things as `.git`, and the `._` files that macOS leaves.
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut is_empty = true;
        for entry in WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_shown)
        {
            match entry {
                Ok(entry) if entry.file_type().is_dir() || !loader.recognizes(entry.path()) => {
                    continue;
                }
                Ok(entry) => add(entry.path(), None),
                Err(error)
                    if error
                        .path()
                        .is_some_and(|path| path.is_symlink() && !loader.recognizes(path)) =>
                {
                    continue;
                }
                Err(error) => add(
                    error.path().unwrap_or(root),
                    Some(Diagnostic::error(Code::Unreadable, error.to_string())),
                ),
            }
            is_empty = false;
        }
        if is_empty {
            let error = Diagnostic::error(
                Code::Incomplete,
                format!("`{}` holds no material files", root.display()),
            );
            add(
                root,
                Some(
                    error
                        .with_help("their names end in .mat.toml, .mat.json, .mtlx, .gltf or .glb"),
                ),
            );
        }
    }
    let mut seen = HashSet::new();
    files
        .retain(|file| seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())));
    files
}

/// Loads and compiles every material under `paths`.
pub fn load(paths: &[PathBuf]) -> Vec<CompiledFile> {
    let loader = Loader::default();
    let load = |mut file: File| {
        if !file.document.diagnostics.has_errors() {
            file.document = loader.load(&file.path);
        }
        file.compile()
    };
    find(paths, &loader).into_par_iter().map(load).collect()
}

/// [`load`], with the faults printed.
pub fn load_reporting(paths: &[PathBuf], report: &Report) -> Vec<CompiledFile> {
    let files = load(paths);
    files.iter().for_each(|file| report.diagnostics(&file.file.document.diagnostics));
    files
}

/// One element of a file, or its only material.
pub fn load_one(path: &Path, element: Option<&str>, report: &Report) -> anyhow::Result<Material> {
    let loader = Loader::default();
    let mut document =
        element.map_or_else(|| loader.load(path), |element| loader.load_element(path, element));
    if !document.materials.is_empty() {
        report.diagnostics(&std::mem::take(&mut document.diagnostics));
    }
    Ok(document.into_material()?)
}
