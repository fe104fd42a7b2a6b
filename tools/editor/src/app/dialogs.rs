//! The questions that stop all else until they are answered.

use std::path::PathBuf;
use std::time::Duration;

use egui::{Context, Id, Modal, Ui};
use web_time::Instant;

use super::Editor;
use super::export::Form;
use super::reuse::Renaming;
use crate::chooser::Chooser;
use crate::file::{Format, Rewrite, file_name};
use crate::platform::disk;
use crate::stage::Prop;

const NATIVE: &[&str] = &[".mat.toml", ".mat.json"];
const WRITABLE: &[&str] = &[".mat.toml", ".mat.json", ".mtlx"];
const MATERIALS: &[&str] = &[
    ".mat.toml",
    ".mat.json",
    ".mtlx",
    ".gltf",
    ".glb",
    ".blend",
    ".usd",
    ".usda",
    ".usdc",
    ".usdz",
    ".mglib",
];

/// A system without a dialog answers as a user who cancels does, but sooner than any user can.
const QUICKEST_ANSWER: Duration = Duration::from_millis(400);

pub enum Dialog {
    /// With a sentence that says why.
    Choose(Purpose, Chooser, String),
    Replace(PathBuf),
    Unsaved(Closing),
    Lossy,
    Export(Form),
    Rename(Renaming),
    /// A path that the system's dialog has given, which is taken in the next frame.
    Chosen(Purpose, PathBuf),
}

#[derive(Clone, Copy)]
pub enum Purpose {
    New,
    NewInstance,
    Open,
    SaveAs,
    Import,
    Extract,
    Prop(Prop),
}

#[derive(Clone, Copy)]
pub enum Closing {
    Tab(usize),
    Window,
}

impl Purpose {
    fn is_written(self) -> bool {
        matches!(self, Purpose::New | Purpose::NewInstance | Purpose::SaveAs | Purpose::Extract)
    }

    /// The dialog's title, and its button.
    fn words(self) -> [&'static str; 2] {
        match self {
            Purpose::New => ["New material", "Create"],
            Purpose::NewInstance => ["New instance", "Create"],
            Purpose::Open => ["Open a material", "Open"],
            Purpose::SaveAs => ["Save as", "Save"],
            Purpose::Import => ["Pick any map of a texture set", "Import"],
            Purpose::Extract => ["Move the function to a file", "Create"],
            Purpose::Prop(Prop::Model) => ["Preview on a glTF model", "Open"],
            Purpose::Prop(Prop::Sky) => ["Light with an .hdr or .exr image", "Open"],
        }
    }
}

impl Editor {
    /// The active file's name, up to its first dot.
    pub(super) fn file_stem(&self) -> String {
        let name = self.tabs.get(self.active).map(|tab| file_name(&tab.session.buffer.path));
        name.unwrap_or_default().split('.').next().unwrap_or_default().to_owned()
    }

    pub(super) fn choose(&mut self, purpose: Purpose, why: &str) {
        let current = self.tabs.get(self.active).map(|tab| &tab.session.buffer.path);
        let sheet = self.tabs.get(self.active).and_then(|tab| tab.session.sheet.as_ref());
        let selected = sheet.and_then(|sheet| Some(sheet.blocks[*sheet.selected().first()?].op()));
        let stem = self.file_stem();
        let (name, endings) = match purpose {
            Purpose::New => ("untitled.mat.toml".into(), WRITABLE),
            Purpose::NewInstance => (format!("{stem}_instance.mat.toml"), NATIVE),
            Purpose::SaveAs => (format!("{stem}.mat.toml"), WRITABLE),
            Purpose::Import => (String::new(), crate::panel::value::IMAGES),
            Purpose::Extract => {
                (format!("{}.mat.toml", selected.unwrap_or("function")), &[".mat.toml"][..])
            }
            Purpose::Open => (String::new(), MATERIALS),
            Purpose::Prop(Prop::Model) => (String::new(), &[".gltf", ".glb"][..]),
            Purpose::Prop(Prop::Sky) => (String::new(), &[".hdr", ".exr"][..]),
        };
        let folder = current.and_then(|path| path.parent()).unwrap_or(&self.browser.folder);
        // The system's dialog has no room for a reason.
        if self.has_system_dialogs && why.is_empty() {
            let start = Instant::now();
            let written = purpose.is_written().then_some(name.as_str());
            match disk::ask(purpose.words()[0], folder, written, endings) {
                Some(path) => return self.dialog = Some(Dialog::Chosen(purpose, path)),
                None if start.elapsed() > QUICKEST_ANSWER => return,
                None => self.has_system_dialogs = false,
            }
        }
        self.dialog =
            Some(Dialog::Choose(purpose, Chooser::new(folder, &name, endings), why.into()));
    }

    pub(super) fn show_dialog(&mut self, context: &Context) {
        let Some(mut dialog) = self.dialog.take() else { return };
        if let Dialog::Chosen(purpose, path) = dialog {
            return self.take_path(purpose, path, context);
        }
        let modal = Modal::new(Id::new("dialog")).show(context, |ui| {
            ui.set_width(440.0);
            self.ask(ui, &mut dialog)
        });
        if !modal.inner && !modal.should_close() {
            self.dialog = Some(dialog);
        }
    }

    /// Gives whether it has been answered.
    fn ask(&mut self, ui: &mut Ui, dialog: &mut Dialog) -> bool {
        let context = ui.ctx().clone();
        match dialog {
            Dialog::Choose(purpose, chooser, why) => {
                let [title, verb] = purpose.words();
                ui.heading(title);
                if !why.is_empty() {
                    ui.label(crate::vocabulary::plain(why));
                }
                let chosen =
                    chooser.show(ui, verb).map(|path| self.take_path(*purpose, path, &context));
                chosen.is_some() | ui.button("Cancel").clicked()
            }
            Dialog::Replace(path) => {
                let answer = question(
                    ui,
                    &format!("`{}` exists. Replace it?", file_name(path)),
                    &["Replace", "Cancel"],
                );
                if answer == Some(0) {
                    self.save_as(path);
                }
                answer.is_some()
            }
            Dialog::Unsaved(closing) => {
                let unsaved = self
                    .closing_buffers(*closing)
                    .into_iter()
                    .filter(|buffer| buffer.is_modified());
                let names: Vec<String> = unsaved.map(|buffer| file_name(&buffer.path)).collect();
                match question(
                    ui,
                    &format!("Save the changes to {}?", names.join(", ")),
                    &["Save", "Discard", "Cancel"],
                ) {
                    Some(0) => self.save_and_close(*closing, &context),
                    Some(1) => self.close_now(*closing, &context),
                    answer => return answer.is_some(),
                }
                true
            }
            Dialog::Chosen(..) => true,
            Dialog::Export(form) => {
                let is_asked = form.show(ui);
                if is_asked {
                    self.start_export(form.clone());
                }
                is_asked | ui.button("Cancel").clicked()
            }
            Dialog::Rename(renaming) => {
                let names =
                    Vec::from_iter(renaming.users.iter().map(|path| file_name(path))).join(", ");
                let text = format!(
                    "These files use `{}`: {names}. Updating opens them, for you to save.",
                    renaming.old
                );
                let answer = question(ui, &text, &["Update them", "Leave them"]);
                if answer == Some(0) {
                    self.follow_renaming(renaming);
                }
                answer.is_some()
            }
            Dialog::Lossy => {
                let text = "This edit needs the whole MaterialX document written anew, without its comments, its looks and whatever else no material uses. The old file is kept as a .bak file.";
                match question(ui, text, &["Save as a native file", "Write it anew", "Cancel"]) {
                    Some(0) => self.choose(Purpose::SaveAs, ""),
                    Some(1) => drop(self.save(Rewrite::Allowed)),
                    answer => return answer.is_some(),
                }
                true
            }
        }
    }

    fn take_path(&mut self, purpose: Purpose, mut path: PathBuf, context: &Context) {
        let is_written = purpose.is_written();
        if is_written && !matgraph::Loader::default().recognizes(&path) {
            path.as_mut_os_string().push(".mat.toml");
        }
        match purpose {
            _ if is_written && Format::of(&path) == Format::Foreign => {
                self.choose(purpose, "The name must end in .mat.toml, .mat.json or .mtlx.")
            }
            Purpose::SaveAs if disk::exists(&path) => self.dialog = Some(Dialog::Replace(path)),
            Purpose::SaveAs => self.save_as(&path),
            Purpose::Extract if Format::of(&path) != Format::Toml => {
                self.choose(purpose, "The name must end in .mat.toml.")
            }
            Purpose::New | Purpose::NewInstance | Purpose::Extract if disk::exists(&path) => {
                self.choose(purpose, &format!("`{}` exists already.", file_name(&path)))
            }
            Purpose::Open if !disk::exists(&path) => {
                self.choose(purpose, &format!("There is no `{}`.", path.display()))
            }
            Purpose::Import => self.import_set_of(&path, context),
            Purpose::Extract => {
                let extracted = self.extract_function(&path);
                self.report(extracted);
            }
            Purpose::NewInstance => self.new_instance(&path),
            Purpose::New | Purpose::Open => self.open(&path, None),
            Purpose::Prop(prop) => {
                let loaded = self.preview.viewpoint.load(prop, &path, self.overlay.files());
                self.report(loaded);
            }
        }
    }
}

fn question(ui: &mut Ui, text: &str, answers: &[&str]) -> Option<usize> {
    ui.label(crate::vocabulary::plain(text));
    ui.add_space(8.0);
    ui.horizontal(|ui| {
        (0..answers.len()).filter(|&answer| ui.button(answers[answer]).clicked()).last()
    })
    .inner
}
