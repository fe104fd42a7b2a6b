//! Takes the files that are dropped on the window: materials, images and texture sets.

use std::path::{Path, PathBuf};

use egui::Context;
use matgraph_maps::{TextureSet, images_in, is_image};

use super::{Editor, Page};
use crate::action::Action;
use crate::platform::disk;
use crate::sheet::Refusal;

impl Editor {
    /// A folder, or several maps of one set, become the surface. Any other image becomes a node.
    pub(super) fn take_dropped(&mut self, paths: Vec<PathBuf>, context: &Context) {
        let (images, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_image(path));
        for path in others {
            if disk::is_folder(&path) {
                let set = self.set_in(&path, None);
                self.add_set(set, context);
            } else {
                self.open(path, None);
            }
        }
        let mut sets = TextureSet::find(&images);
        if sets.len() == 1 && sets[0].images().len() > 1 {
            self.add_set(Ok(sets.remove(0)), context);
        } else if !images.is_empty() && self.show_graph() {
            let tab = &self.tabs[self.active];
            let at = tab.canvas.spot(&tab.session, context.pointer_latest_pos());
            self.act(Some(Action::AddImages(images, at)), context);
        }
    }

    /// Adds the set that one map belongs to.
    pub(super) fn import_set_of(&mut self, map: &Path, context: &Context) {
        let own = TextureSet::find(&[map.to_owned()]).pop();
        let set =
            self.set_in(map.parent().unwrap_or(map), own.as_ref().map(|own| own.name.as_str()));
        self.add_set(set, context);
    }

    fn set_in(&self, folder: &Path, name: Option<&str>) -> Result<TextureSet, Refusal> {
        let images = images_in(folder, self.overlay.files())
            .map_err(|error| format!("cannot read `{}`: {error}", folder.display()))?;
        TextureSet::pick(folder, &images, name)
            .map_err(|fault| format!("{}; {}", fault.message(), fault.help().unwrap_or_default()))
    }

    fn add_set(&mut self, set: Result<TextureSet, Refusal>, context: &Context) {
        match set {
            Ok(set) if self.show_graph() => {
                let unused =
                    Vec::from_iter(set.warnings().iter().map(|own| own.message().to_owned()));
                if !unused.is_empty() {
                    self.tell(unused.join("\n"));
                }
                self.act(Some(Action::AddSet(set.into())), context);
                self.tabs[self.active].canvas.wants_framing = true;
            }
            other => self.report(other.map(drop)),
        }
    }

    /// Gives whether there is a graph to show.
    fn show_graph(&mut self) -> bool {
        match self.tabs.get_mut(self.active).filter(|tab| tab.session.sheet.is_some()) {
            Some(tab) => tab.page = Page::Graph,
            None => {
                self.report(Err(
                    "images need a graph; open a material, or start one with File > New".into(),
                ));
                return false;
            }
        }
        true
    }
}
