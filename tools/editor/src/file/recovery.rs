//! Keeps unsaved text in a hidden file beside the real one, so that a crash loses none.
//!
//! The user never names that file, so a link in its place is neither read nor written through.

use std::path::{Path, PathBuf};

use super::{Buffer, file_name, replace};
use crate::platform::disk;

fn recovery_of(path: &Path, suffix: &str) -> PathBuf {
    path.with_file_name(format!(".{}{suffix}.recovery", file_name(path)))
}

/// Whether a file's first material has unsaved text. The file itself may never have been saved.
pub fn has_recovery(path: &Path) -> bool {
    disk::is_file(&recovery_of(path, ""))
}

impl Buffer {
    /// A material's name is not fit for a path, so files have its number, unless it is the first.
    pub(super) fn element_suffix(&self) -> String {
        let number = self.element_index().filter(|&number| number > 0);
        number.map(|number| format!(".{number}")).unwrap_or_default()
    }

    fn recovery_path(&self) -> PathBuf {
        let kind = if self.format == super::Format::Text { ".text" } else { "" };
        recovery_of(&self.path, &(self.element_suffix() + kind))
    }

    /// Takes up what an earlier run left, as an edit that can be undone.
    pub(super) fn recover(&mut self) {
        let path = self.recovery_path();
        if disk::is_link(&path) {
            return;
        }
        let Ok(Ok(text)) = self.loader.resolver().read(&path).map(String::from_utf8) else {
            return;
        };
        self.edit(text);
        self.seal();
        self.is_recovered = self.is_modified();
        self.has_conflict = self.is_recovered && disk::is_newer(&self.path, &path);
    }

    pub fn back_up(&mut self) -> Result<(), String> {
        if std::mem::replace(&mut self.backed_up, self.revision) == self.revision {
            return Ok(());
        }
        if !self.is_modified() {
            self.discard_recovery();
            return Ok(());
        }
        let path = self.recovery_path();
        if disk::is_link(&path) {
            disk::remove(&path)
                .map_err(|error| format!("cannot remove `{}`: {error}", path.display()))?;
        }
        replace(&path, self.text.as_bytes())
    }

    pub fn discard_recovery(&mut self) {
        (self.backed_up, self.is_recovered) = (self.revision, false);
        // Most often there is none.
        drop(disk::remove(&self.recovery_path()));
    }
}
