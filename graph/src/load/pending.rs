//! The files that one load is waiting for.
//!
//! A format may go on without a file, or hide the error. So the files are listed where they are
//! read, and the list alone decides whether a load is whole.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;

use super::Document;
use crate::{Diagnostic, Diagnostics};

/// The error for each file, in the order in which they were asked for.
#[derive(Default)]
pub(crate) struct PendingFiles(Mutex<IndexMap<PathBuf, Diagnostic>>);

impl PendingFiles {
    /// Lists the file of a `pending` error, and ignores any other diagnostic.
    pub(crate) fn note(&self, error: &Diagnostic) {
        let Some(path) = error.pending() else { return };
        let mut files = self.files();
        // A format adds the place that names the file after the read has failed.
        if files.get(path).is_none_or(|known| known.place().is_none()) {
            files.insert(path.to_owned(), error.clone());
        }
    }

    pub(super) fn note_all(&self, diagnostics: &Diagnostics) {
        for diagnostic in diagnostics.iter() {
            self.note(diagnostic);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files().is_empty()
    }

    pub(super) fn contains(&self, path: &Path) -> bool {
        self.files().contains_key(path)
    }

    /// The document to return in place of `partial` while files are pending. Its other errors may
    /// only follow from the missing files, so they are left out.
    pub(super) fn instead_of(&self, partial: &Document) -> Option<Document> {
        let files = self.files();
        if files.is_empty() {
            return None;
        }
        let failed = (partial.materials.len() + partial.failed).max(1);
        let mut document = Document { failed, ..Document::default() };
        document.diagnostics.extend(files.values().cloned());
        Some(document)
    }

    fn files(&self) -> MutexGuard<'_, IndexMap<PathBuf, Diagnostic>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
