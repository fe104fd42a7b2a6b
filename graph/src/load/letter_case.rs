//! Finds the file that a path would name if letter case did not count. Windows and macOS open such
//! a file, so their users first meet the mistake on Linux.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Resolver;
use crate::Diagnostic;
use crate::diagnostic::suggest;

/// The most paths that are followed at once. Folders that differ only in case are rare.
const MOST_CANDIDATES: usize = 8;

/// The lower-case forms of a path, or of each tile that it can name.
pub(super) fn lower_case_forms(path: &Path) -> FxHashSet<String> {
    let tiles = crate::tiles(path).map(|(_, tile)| tile);
    tiles.chain([path.to_owned()]).map(|own| own.to_string_lossy().to_lowercase()).collect()
}

/// Walks down `path`. `exists` says whether a folder has an entry as it is spelt, and `list` gives the
/// names in a folder.
pub(super) fn find(
    path: &Path,
    exists: impl Fn(&Path) -> bool,
    list: impl Fn(&Path) -> Vec<OsString>,
) -> Option<PathBuf> {
    let mut candidates = vec![PathBuf::new()];
    for component in path.components() {
        let mut next = Vec::new();
        for folder in &candidates {
            let as_spelt = folder.join(component);
            if !matches!(component, Component::Normal(_)) || exists(&as_spelt) {
                next.push(as_spelt);
                continue;
            }
            let wanted = lower_case_forms(component.as_ref());
            let mut names = list(folder);
            names.retain(|name| wanted.contains(&name.to_string_lossy().to_lowercase()));
            names.sort();
            next.extend(names.iter().map(|name| folder.join(name)));
        }
        next.truncate(MOST_CANDIDATES);
        if next.is_empty() {
            return None;
        }
        candidates = next;
    }
    candidates.into_iter().find(|found| found != path)
}

impl Diagnostic {
    /// For a file that is absent: names the one that differs from it only in letter case, if any does.
    #[doc(hidden)]
    pub fn with_other_case(self, resolver: &dyn Resolver, absent: &Path) -> Diagnostic {
        match suggest::take_ration().then(|| resolver.in_other_case(absent)).flatten() {
            Some(found) => self
                .with_more_cause(&format!("; `{}` differs only in letter case", found.display()))
                .with_help("spell the path as the file is named, since Linux tells capitals apart"),
            None => self,
        }
    }
}
