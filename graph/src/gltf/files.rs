//! Looks for the files that a glTF file names, those that no material needs included.
//!
//! A tool learns what a file depends on from the questions that its resolver is asked, and must not
//! write over a buffer that only the meshes use.

use super::Importer;
use crate::{Code, Diagnostic, Severity};

impl Importer<'_> {
    /// Warns of a buffer that is absent. An absent image gets its warning where a material reads it.
    pub(super) fn look_for_files(&mut self) {
        let request = self.reader.request;
        // What is wrong in an entry is reported where a material reads it, and stops only that one.
        let reported = std::mem::take(&mut self.reader.faults);
        let mut absent = Vec::new();
        for list in ["buffers", "images"] {
            for entry in self.reader.list(self.root.get(list)) {
                let Some(uri) = self.reader.object(Some(entry)).get("uri") else { continue };
                let text = self.reader.text(uri).filter(|text| !text.starts_with("data:"));
                let Some(text) = text else { continue };
                let name = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
                let path = request.locate(&name);
                if request.lacks(&path) && list == "buffers" {
                    absent.push((path, self.reader.place(uri)));
                }
            }
        }
        self.reader.faults = reported;
        for (path, place) in absent {
            let is_reported = |known: &Diagnostic| {
                known.severity() == Severity::Error
                    && known.place().is_some_and(|own| own.range() == place.range())
            };
            if self.reader.faults.iter().take(crate::limits::FAULTS).any(is_reported) {
                continue;
            }
            let message = format!("there is no buffer `{}` for the meshes", path.display());
            let warning = Diagnostic::warning(Code::Unreadable, message)
                .with_help("copy it with the model; the path is relative to this file");
            self.reader.faults.push(warning.with_other_case(request.resolver(), &path).at(place));
        }
    }
}
