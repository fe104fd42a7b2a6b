//! The file system.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use matgraph::Loader;
use matgraph::files::{DirectoryResolver, OutputGuard, Resolver, write_atomically};

pub fn resolver(files: &DirectoryResolver) -> Arc<dyn Resolver> {
    Arc::new(files.clone())
}

/// Refuses a pipe or a device, which might never end.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    DirectoryResolver::default().read(path)
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), String> {
    write_atomically(path, bytes).map_err(|fault| fault.message().to_owned())
}

pub fn remove(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
}

pub fn exists(path: &Path) -> bool {
    path.exists()
}

pub fn is_file(path: &Path) -> bool {
    path.is_file()
}

pub fn is_folder(path: &Path) -> bool {
    path.is_dir()
}

pub fn is_link(path: &Path) -> bool {
    path.is_symlink()
}

pub fn is_read_only(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.permissions().readonly())
}

/// Whether a file was written after another.
pub fn is_newer(path: &Path, other: &Path) -> bool {
    let changed = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    changed(path) > changed(other)
}

/// The files and folders that lie directly in a folder.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// The material files under a folder, in order.
pub fn materials(folder: &Path, loader: &Loader) -> Vec<PathBuf> {
    let found = loader.find(&[folder.to_owned()]).into_iter().map(|found| found.path);
    found.filter(|path| path.is_file()).collect()
}

/// Refuses outputs that would replace one of the `inputs`, or of the `documents` and what they name.
pub fn check_outputs(
    loader: &Loader,
    documents: &[&Path],
    inputs: &[PathBuf],
    outputs: &[&Path],
) -> Result<(), String> {
    let guard = OutputGuard::new(loader);
    documents.iter().for_each(|path| guard.add_document(path));
    inputs.iter().for_each(|path| guard.add_input(path));
    let checked = outputs.iter().try_for_each(|path| guard.check(path));
    checked.map_err(|fault| fault.message().to_owned())
}

/// Asks through the system's dialog: for a file to write if there is a `name`, and else for one to read.
pub fn ask(title: &str, folder: &Path, name: Option<&str>, endings: &[&str]) -> Option<PathBuf> {
    let extensions = Vec::from_iter(endings.iter().filter_map(|ending| ending.rsplit('.').next()));
    let dialog = rfd::FileDialog::new().set_title(title).set_directory(folder);
    let dialog = dialog.add_filter(endings.join(" "), &extensions);
    match name {
        Some(name) => dialog.set_file_name(name).save_file(),
        None => dialog.pick_file(),
    }
}
