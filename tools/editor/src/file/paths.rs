//! The names of files.

use std::path::{Path, PathBuf};

use matgraph::files::{DirectoryResolver, Resolver};

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Absolute and without `..`, as the loader names the files that one refers to.
pub fn normal(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    DirectoryResolver::default().normalize(&absolute)
}
