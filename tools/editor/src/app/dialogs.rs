//! The questions that stop all else until they are answered.

use std::path::PathBuf;

use egui::{Context, Id, Modal, Ui};

use super::Editor;
use crate::chooser::Chooser;
use crate::file::{Format, Rewrite, file_name};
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

pub enum Dialog {
    /// With a sentence that says why.
    Choose(Purpose, Chooser, String),
    Replace(PathBuf),
    Unsaved(Closing),
    Lossy,
}

#[derive(Clone, Copy)]
pub enum Purpose {
    New,
    NewInstance,
    Open,
    SaveAs,
    Prop(Prop),
}

#[derive(Clone, Copy)]
pub enum Closing {
    Tab(usize),
    Window,
}

impl Purpose {
    /// The dialog's title, and its button.
    fn words(self) -> [&'static str; 2] {
        match self {
            Purpose::New => ["New material", "Create"],
            Purpose::NewInstance => ["New instance", "Create"],
            Purpose::Open => ["Open a material", "Open"],
            Purpose::SaveAs => ["Save as", "Save"],
            Purpose::Prop(Prop::Model) => ["Preview on a glTF model", "Open"],
            Purpose::Prop(Prop::Sky) => ["Light with an .hdr or .exr image", "Open"],
        }
    }
}

impl Editor {
    pub(super) fn choose(&mut self, purpose: Purpose, why: &str) {
        let current = self.tabs.get(self.active).map(|tab| &tab.session.buffer.path);
        let stem = current
            .map(|path| file_name(path))
            .unwrap_or_default()
            .split('.')
            .next()
            .unwrap_or_default()
            .to_owned();
        let (name, endings) = match purpose {
            Purpose::New => ("untitled.mat.toml".into(), WRITABLE),
            Purpose::NewInstance => (format!("{stem}_instance.mat.toml"), NATIVE),
            Purpose::SaveAs => (format!("{stem}.mat.toml"), WRITABLE),
            Purpose::Open => (String::new(), MATERIALS),
            Purpose::Prop(Prop::Model) => (String::new(), &[".gltf", ".glb"][..]),
            Purpose::Prop(Prop::Sky) => (String::new(), &[".hdr", ".exr"][..]),
        };
        let folder = current.and_then(|path| path.parent()).unwrap_or(&self.browser.folder);
        self.dialog =
            Some(Dialog::Choose(purpose, Chooser::new(folder, &name, endings), why.into()));
    }

    pub(super) fn show_dialog(&mut self, context: &Context) {
        let Some(mut dialog) = self.dialog.take() else { return };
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
                    ui.label(why.as_str());
                }
                let chosen = chooser.show(ui, verb).map(|path| self.take_path(*purpose, path));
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

    fn take_path(&mut self, purpose: Purpose, mut path: PathBuf) {
        let is_written = matches!(purpose, Purpose::New | Purpose::NewInstance | Purpose::SaveAs);
        if is_written && !matgraph::Loader::default().recognizes(&path) {
            path.as_mut_os_string().push(".mat.toml");
        }
        match purpose {
            _ if is_written && Format::of(&path) == Format::Foreign => {
                self.choose(purpose, "The name must end in .mat.toml, .mat.json or .mtlx.")
            }
            Purpose::SaveAs if path.exists() => self.dialog = Some(Dialog::Replace(path)),
            Purpose::SaveAs => self.save_as(&path),
            Purpose::New | Purpose::NewInstance if path.exists() => {
                self.choose(purpose, &format!("`{}` exists already.", file_name(&path)))
            }
            Purpose::Open if !path.exists() => {
                self.choose(purpose, &format!("There is no `{}`.", path.display()))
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
    ui.label(text);
    ui.add_space(8.0);
    ui.horizontal(|ui| {
        (0..answers.len()).filter(|&answer| ui.button(answers[answer]).clicked()).last()
    })
    .inner
}
