//! A folder, an editor on it, and a user's hands.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use eframe::egui_wgpu::RenderState;
use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use egui_kittest::wgpu::{WgpuTestRenderer, create_render_state, default_wgpu_setup};
use matgraph_editor::{Editor, Options};
use tempfile::TempDir;

pub const CONTROL: Modifiers = Modifiers::COMMAND;

/// Shows `color` as it is, so that a pixel's bytes are known without any lighting.
pub const UNLIT: &str = r##"# Made for a test.
format = 1

[parameters]
level = { default = 0.2, range = [0, 0.6] } # Keep this.
color = "#804020"

[nodes]
grey = { op = "multiply", in1 = "level", in2 = 1 }

[surface]
model = "surface_unlit"
emission_color = "color"
"##;
pub const BROWN: [u8; 3] = [0x80, 0x40, 0x20];

pub struct Desk {
    pub harness: Harness<'static, Editor>,
    pub folder: TempDir,
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

pub fn screen() -> RenderState {
    create_render_state(default_wgpu_setup(), Default::default())
}

fn harness(path: &Path, options: Options) -> Harness<'static, Editor> {
    let screen = screen();
    let editor = Editor::new(&screen, path, options).unwrap();
    let builder = Harness::builder().with_size(vec2(1500.0, 900.0)).with_step_dt(1.0 / 60.0);
    let builder = builder.renderer(WgpuTestRenderer::from_render_state(screen));
    builder.build_ui_state(|ui, editor: &mut Editor| editor.show(ui), editor)
}

/// The sRGB bytes of a linear grey.
pub fn grey(linear: f32) -> [u8; 3] {
    [(255.0 * (1.055 * linear.powf(1.0 / 2.4) - 0.055)).round() as u8; 3]
}

impl Desk {
    /// Opens the first file. One without text is not written.
    pub fn new(files: &[(&str, &str)]) -> Desk {
        Desk::with_options(files, |_| Options::default())
    }

    /// `options` is given the folder.
    pub fn with_options(files: &[(&str, &str)], options: impl FnOnce(&Path) -> Options) -> Desk {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files.iter().filter(|file| !file.1.is_empty()) {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Desk { harness: harness(&folder.path().join(files[0].0), options(folder.path())), folder }
    }

    /// Drops the editor without a word, as a crash does, and starts another.
    pub fn restart(&mut self, name: &str) {
        self.restart_with(name, Options::default());
    }

    pub fn restart_with(&mut self, name: &str, options: Options) {
        self.harness = harness(&self.path(name), options);
    }

    pub fn open(&mut self, name: &str) {
        let path = self.path(name);
        self.harness.state_mut().open(path, None);
        self.steps();
    }

    /// Writes an image of one colour.
    pub fn paint(&self, name: &str, texel: [u8; 3]) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        image::RgbImage::from_pixel(2, 2, texel.into()).save(self.path(name)).unwrap();
    }

    pub fn drop_files(&mut self, names: &[&str]) {
        self.steps();
        for name in names {
            let file = std::sync::Arc::new(Dropped(self.path(name)));
            self.harness.input_mut().dropped_files.push(file);
        }
        self.steps();
    }

    /// What a copy of the selection puts on the clipboard.
    pub fn copy(&mut self) -> String {
        self.harness.event(Event::Copy);
        self.harness.step();
        match &self.harness.output().platform_output.commands[..] {
            [egui::OutputCommand::CopyText(copied)] => copied.clone(),
            _ => panic!("nothing is copied"),
        }
    }

    /// Waits for a thread that the editor does not count as work.
    pub fn wait_until(&mut self, holds: impl Fn(&mut Desk) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !holds(self) {
            assert!(Instant::now() < deadline, "it never comes to pass");
            self.harness.step();
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn editor(&self) -> &Editor {
        self.harness.state()
    }

    pub fn text(&self) -> String {
        self.editor().text().unwrap().to_owned()
    }

    pub fn steps(&mut self) {
        self.harness.run_steps(3);
    }

    /// Lets a second of the editor's time pass.
    pub fn pause(&mut self) {
        self.harness.input_mut().time = Some(self.harness.ctx.time() + 1.0);
        self.steps();
    }

    /// Waits for workers and threads.
    pub fn settle(&mut self) {
        let deadline = Instant::now() + Duration::from_secs(600);
        let mut restful = 0;
        // The end of one job can start another in the next frame.
        while restful < 3 {
            assert!(Instant::now() < deadline, "the editor never comes to rest");
            self.harness.step();
            restful = if self.editor().is_busy() { 0 } else { restful + 1 };
            std::thread::sleep(Duration::from_millis(if restful == 0 { 20 } else { 0 }));
        }
    }

    pub fn has(&self, words: &str) -> bool {
        self.harness.query_all_by_label_contains(words).next().is_some()
    }

    /// Where several have the name, as a label and its field do, it is the last.
    pub fn rect(&self, label: &str) -> Rect {
        self.harness.get_all_by_label(label).last().unwrap().rect()
    }

    /// A node is held by its header.
    pub fn point(&self, label: &str) -> Pos2 {
        let rect = self.rect(label);
        if label.starts_with("Node ") { rect.center_top() + vec2(0.0, 6.0) } else { rect.center() }
    }

    pub fn click(&mut self, label: &str) {
        self.click_at(self.point(label));
    }

    pub fn click_at(&mut self, at: Pos2) {
        self.tap(at, PointerButton::Primary, 1);
    }

    pub fn double_click(&mut self, at: Pos2) {
        self.tap(at, PointerButton::Primary, 2);
    }

    /// Picks from the menu that a right click opens.
    pub fn menu(&mut self, label: &str, entry: &str) {
        self.tap(self.point(label), PointerButton::Secondary, 1);
        self.click(entry);
    }

    fn tap(&mut self, pos: Pos2, button: PointerButton, times: usize) {
        self.harness.hover_at(pos);
        for pressed in [true, false].repeat(times) {
            self.harness.event(Event::PointerButton {
                pos,
                button,
                pressed,
                modifiers: Modifiers::NONE,
            });
        }
        self.harness.step();
        self.pause();
    }

    pub fn release(&mut self, pos: Pos2) {
        self.harness.event(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed: false,
            modifiers: Modifiers::NONE,
        });
        self.harness.step();
    }

    /// The frame in which the button comes up is the last.
    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.harness.hover_at(from);
        self.harness.drag_at(from);
        for step in 1..=4 {
            self.harness.hover_at(from.lerp(to, step as f32 / 4.0));
        }
        self.release(to);
    }

    pub fn join(&mut self, from: &str, to: &str) {
        self.drag(self.point(from), self.point(to));
        self.steps();
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.steps();
    }

    pub fn write(&mut self, text: &str) {
        self.harness.event(Event::Text(text.into()));
        self.steps();
    }

    /// Replaces a field's text, and confirms it.
    pub fn enter(&mut self, label: &str, text: &str) {
        self.click(label);
        self.retype(text);
    }

    /// The same, for the field that has the focus.
    pub fn retype(&mut self, text: &str) {
        self.press(CONTROL, Key::A);
        self.write(text);
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// Picks from a palette that has just been asked for.
    pub fn pick(&mut self, search: &str) {
        self.steps();
        self.write(search);
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// What the window shows now. It runs no frame.
    pub fn pixel_at(&mut self, at: Pos2) -> [u8; 3] {
        let [red, green, blue, _] =
            self.harness.render().unwrap().get_pixel(at.x as u32, at.y as u32).0;
        [red, green, blue]
    }

    #[track_caller]
    pub fn assert_pixel(&mut self, at: Pos2, wanted: [u8; 3]) {
        let found = self.pixel_at(at);
        assert!(
            found.iter().zip(wanted).all(|(a, b)| a.abs_diff(b) <= 2),
            "{found:?}, not {wanted:?}:\n{}",
            self.text()
        );
    }

    #[track_caller]
    pub fn assert_preview(&mut self, wanted: [u8; 3]) {
        self.assert_pixel(self.point("Preview"), wanted);
    }
}
