//! What a save would write, for a page to hand out without saving.

use std::path::PathBuf;

use super::{Buffer, Rewrite, file_name};

impl Buffer {
    /// `None` if the file is up to date. Edits that its format cannot hold give a native file beside it.
    pub fn unsaved(&self) -> Option<(PathBuf, String)> {
        if !self.is_modified() && (self.version.is_some() || self.has_failed) {
            return None;
        }
        Some(match self.export(Rewrite::Forbidden) {
            Ok((text, _)) => (self.path.clone(), text),
            Err(_) => self.as_native(),
        })
    }

    pub fn as_native(&self) -> (PathBuf, String) {
        let name = format!("{}{}.mat.toml", file_name(&self.path), self.element_suffix());
        (self.path.with_file_name(name), self.text.clone())
    }
}
