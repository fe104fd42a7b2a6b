//! Picks a file: a folder's entries, over a line for a name or a whole path.

mod pictures;

use std::path::{Path, PathBuf};

use egui::{Button, Key, ScrollArea, TextEdit, Ui};

use self::pictures::Pictures;
use crate::file::{file_name, normal};
use crate::platform::disk;
use crate::vocabulary::shortened;
use crate::widgets::{named, paint_picture};

#[derive(Clone)]
pub struct Chooser {
    folder: PathBuf,
    name: String,
    endings: &'static [&'static str],
    /// Whether each is a file, and its name.
    entries: Vec<(bool, String)>,
    is_new: bool,
    /// Only where it lists images.
    pictures: Option<Pictures>,
}

impl Chooser {
    pub fn new(folder: &Path, name: &str, endings: &'static [&'static str]) -> Chooser {
        let folder = normal(&folder.join("."));
        let entry = |path: PathBuf| (!disk::is_folder(&path), file_name(&path));
        let listed = disk::entries(&folder).into_iter().map(entry);
        let is_wanted = |(is_file, name): &(bool, String)| {
            !name.starts_with('.')
                && (!is_file || endings.iter().any(|ending| name.to_lowercase().ends_with(ending)))
        };
        let mut entries: Vec<_> = listed.filter(is_wanted).chain([(false, "..".into())]).collect();
        entries.sort();
        Chooser {
            folder,
            name: name.into(),
            endings,
            entries,
            is_new: true,
            pictures: endings.contains(&".png").then(Pictures::default),
        }
    }

    /// Gives a path when the user settles on one.
    pub fn show(&mut self, ui: &mut Ui, verb: &str) -> Option<PathBuf> {
        let letters = (ui.available_width() / 8.0) as usize;
        ui.weak(shortened(&self.folder.to_string_lossy(), letters));
        let (mut picked, line) = (None, ui.spacing().interact_size.y);
        let height = if self.pictures.is_some() { 2.0 * line } else { line };
        let list = ScrollArea::vertical()
            .max_height(6.0 * height + 3.0 * line)
            .min_scrolled_height(6.0 * height + 3.0 * line)
            .auto_shrink(false);
        list.show_rows(ui, height, self.entries.len(), |ui, rows| {
            for (is_file, name) in &self.entries[rows] {
                let short = shortened(name, letters.saturating_sub(5));
                let text = if *is_file { short } else { format!("🗀 {short}") };
                let row = ui.horizontal(|ui| {
                    if let Some(pictures) = &self.pictures {
                        let (_, rect) = ui.allocate_space(egui::Vec2::splat(height));
                        if *is_file {
                            paint_picture(
                                ui,
                                rect,
                                pictures.request(ui.ctx(), &self.folder.join(name)),
                            );
                        }
                    }
                    ui.add(
                        Button::selectable(*name == self.name, text)
                            .min_size(egui::vec2(0.0, height)),
                    )
                });
                let row = if *is_file { named(row.inner, name) } else { row.inner };
                if row.clicked() && *is_file {
                    self.name = name.clone();
                }
                if row.double_clicked() && *is_file || row.clicked() && !is_file {
                    picked = Some(name.clone());
                }
            }
        });
        ui.horizontal(|ui| {
            let line = named(
                ui.add(
                    TextEdit::singleline(&mut self.name)
                        .desired_width(ui.available_width() - 100.0),
                ),
                "File name",
            );
            if !ui.is_sizing_pass() && std::mem::take(&mut self.is_new) {
                line.request_focus();
            }
            let is_entered = line.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if (ui.button(verb).clicked() || is_entered) && !self.name.is_empty() {
                picked = Some(self.name.clone());
            }
        });
        let path = normal(&self.folder.join(picked.as_ref()?));
        if disk::is_folder(&path) {
            *self = Chooser::new(
                &path,
                if picked.as_ref() == Some(&self.name) { "" } else { &self.name },
                self.endings,
            );
            return None;
        }
        Some(path)
    }
}
