//! Keeps unsaved text in a hidden file beside the real one, so that a crash loses none.

use std::path::PathBuf;

use super::{Buffer, file_name, replace};

impl Buffer {
    fn recovery_path(&self) -> PathBuf {
        // A material's name is not fit for a path, so the file has its number.
        let number = self.elements.iter().position(|name| Some(name) == self.element.as_ref());
        let number = number.filter(|&number| number > 0).map(|number| format!(".{number}"));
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
        let Ok(text) = std::fs::read_to_string(&path) else { return };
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
        if self.is_modified() {
            return replace(&self.recovery_path(), self.text.as_bytes());
        }
        self.discard_recovery();
        Ok(())
    }

    pub fn discard_recovery(&mut self) {
        (self.backed_up, self.is_recovered) = (self.revision, false);
        // Most often there is none.
        drop(std::fs::remove_file(self.recovery_path()));
    }
}
