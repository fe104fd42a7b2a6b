//! Keeps the open tabs and the preview's settings from one run to the next, for each folder.

use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, Item, value};

use super::Editor;
use crate::file::has_recovery;
use crate::platform::disk;
use crate::sheet::toml;
use crate::stage::Setup;

/// The oldest folders are forgotten past this many.
const MOST_FOLDERS: usize = 50;

pub struct Memory {
    file: Option<PathBuf>,
    /// What was last written for this folder.
    kept: String,
}

impl Memory {
    pub fn new(file: Option<PathBuf>) -> Memory {
        Memory { file, kept: String::new() }
    }

    /// A file that is absent or damaged holds nothing.
    fn read(&self) -> DocumentMut {
        let text =
            self.file.as_ref().and_then(|file| String::from_utf8(disk::read(file).ok()?).ok());
        text.and_then(|text| text.parse().ok()).unwrap_or_default()
    }
}

impl Editor {
    pub(super) fn recall(&mut self) {
        let document = self.memory.read();
        let Some(table) = document.get(&self.browser.folder.to_string_lossy()) else { return };
        self.preview.viewpoint.restore(Setup::from_table(table), self.overlay.files());
        let tabs = toml::get(table, &["tabs"]).and_then(Item::as_array).into_iter().flatten();
        for tab in tabs.filter_map(|tab| tab.as_array()) {
            let [path, element] = [0, 1].map(|at| tab.get(at).and_then(|own| own.as_str()));
            if let Some(path) =
                path.map(Path::new).filter(|path| disk::is_file(path) || has_recovery(path))
            {
                self.open(path, element);
            }
        }
        let active = toml::get(table, &["active"]).and_then(Item::as_integer).unwrap_or(0);
        self.active = (active as usize).min(self.tabs.len().saturating_sub(1));
    }

    pub(super) fn remember(&mut self) {
        let Some(file) = &self.memory.file else { return };
        let mut table = self.preview.viewpoint.setup().to_table();
        let tabs = self.tabs.iter().map(|tab| &tab.session.buffer).map(|buffer| {
            Array::from_iter(buffer.path.to_str().into_iter().chain(buffer.element.as_deref()))
        });
        table["tabs"] = value(Array::from_iter(tabs));
        table["active"] = value(self.active as i64);
        if std::mem::replace(&mut self.memory.kept, table.to_string()) == self.memory.kept {
            return;
        }
        // Other windows write the file too, so it is read again.
        let (old, folder) = (self.memory.read(), self.browser.folder.to_string_lossy());
        let mut document = DocumentMut::new();
        document[&*folder] = toml::detached(&Item::Table(table));
        for (key, item) in old.iter().filter(|own| own.0 != folder).take(MOST_FOLDERS) {
            document[key] = toml::detached(item);
        }
        if let Err(cause) = disk::replace(file, document.to_string().as_bytes()) {
            self.memory.file = None;
            self.tell(format!("The tabs will not come back: {cause}"));
        }
    }
}
