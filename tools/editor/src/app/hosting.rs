//! What a page asks of the editor: to take new files, and to give out its work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use egui::Context;

use super::Editor;
use crate::file::Format;
use crate::platform::disk;

/// A material, and all that it needs.
#[derive(Debug)]
pub struct Bundle {
    /// The material's file.
    pub path: PathBuf,
    /// Its name, in a file that can hold several.
    pub element: Option<String>,
    /// That file, and its parents, functions, scripts and images. Some may be only [unsaved](Editor::unsaved).
    pub files: BTreeSet<PathBuf>,
}

#[doc(hidden)]
impl Editor {
    /// The title that a window would have.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Writes the recovery files now, since the page may be about to close.
    pub fn flush(&mut self) {
        self.keep_work();
    }

    /// Lists the files again, after the page has changed some.
    pub fn rescan(&mut self) {
        self.browser.is_stale = true;
    }

    /// Acts on the files and folders that the page has just put there for the user.
    ///
    /// If they hold materials, the first opens, and the images are taken to be theirs. An image that the
    /// active material names only fills that gap. The other images go as dropped ones do on a desktop.
    pub fn receive(&mut self, mut paths: Vec<PathBuf>, context: &Context) {
        self.rescan();
        let loader = self.overlay.loader();
        let own = paths.iter().filter(|path| disk::is_file(path) && loader.recognizes(path));
        let within = paths.iter().flat_map(|path| disk::materials(path, loader));
        let first = own.cloned().chain(within).min_by_key(|own| Format::of(own) == Format::Foreign);
        if let Some(first) = first {
            return self.open(first, None);
        }
        let used = self.tabs.get(self.active).map(|tab| tab.session.used_files());
        let is_used = |path: &PathBuf| used.iter().flatten().any(|used| used.starts_with(path));
        paths.retain(|path| {
            !is_used(path) && (disk::is_folder(path) || matgraph_maps::is_image(path))
        });
        self.take_dropped(paths, context);
    }

    /// The files that saving everything would write.
    pub fn unsaved(&self) -> BTreeMap<PathBuf, String> {
        // Tabs may hold materials of one file. The active one goes first, and gets the file's own name.
        let mut tabs = Vec::from_iter(self.tabs.iter().enumerate());
        tabs.sort_by_key(|(index, _)| *index != self.active);
        let mut files = BTreeMap::new();
        for buffer in tabs.into_iter().map(|(_, tab)| &tab.session.buffer).chain(&self.scripts) {
            let Some(file) = buffer.unsaved() else { continue };
            let (path, text) = if files.contains_key(&file.0) { buffer.as_native() } else { file };
            files.insert(path, text);
        }
        files
    }

    /// The material that is being edited.
    pub fn bundle(&self) -> Option<Bundle> {
        let session = &self.tabs.get(self.active)?.session;
        let buffer = &session.buffer;
        let path = buffer.unsaved().map_or_else(|| buffer.path.clone(), |file| file.0);
        let element = buffer.element.clone().filter(|_| path == buffer.path);
        // A file of another format may name files that its native text does not.
        let stamps = self.overlay.stamps();
        self.overlay.loader().with_resolver(stamps.clone()).load(&path);
        let mut files = BTreeSet::from_iter([session.used_files(), stamps.paths()].concat());
        let unsaved = self.unsaved();
        files.retain(|file| disk::is_file(file) || unsaved.contains_key(file));
        files.insert(path.clone());
        Some(Bundle { path, element, files })
    }
}
