//! Keeps unsaved text in a hidden file beside the real one, so that a crash loses none.
//!
//! The user never names that file, so a link in its place is neither read nor written through.

use std::path::PathBuf;

use super::{Buffer, file_name, replace};

impl Buffer {
    fn recovery_path(&self) -> PathBuf {
        // A material's name is not fit for a path, so the file has its number.
        let number =
            self.element_index().filter(|&number| number > 0).map(|number| format!(".{number}"));
        let kind = if self.format == super::Format::Text { ".text" } else { "" };
        self.path.with_file_name(format!(
            ".{}{}{kind}.recovery",
            file_name(&self.path),
            number.unwrap_or_default()
        ))
    }

    /// Takes up what an earlier run left, as an edit that can be undone.
    pub(super) fn recover(&mut self) {
        let path = self.recovery_path();
        if path.is_symlink() {
            return;
        }
        let Ok(Ok(text)) = self.loader.resolver().read(&path).map(String::from_utf8) else {
            return;
        };
        self.edit(text);
        self.seal();
        let changed =
            |path: &PathBuf| path.metadata().and_then(|metadata| metadata.modified()).ok();
        self.is_recovered = self.is_modified();
        self.has_conflict = self.is_recovered && changed(&self.path) > changed(&path);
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
        if path.is_symlink() {
            std::fs::remove_file(&path)
                .map_err(|error| format!("cannot remove `{}`: {error}", path.display()))?;
        }
        replace(&path, self.text.as_bytes())
    }

    pub fn discard_recovery(&mut self) {
        (self.backed_up, self.is_recovered) = (self.revision, false);
        // Most often there is none.
        drop(std::fs::remove_file(self.recovery_path()));
    }
}
