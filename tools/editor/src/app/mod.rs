//! The editor as a whole: what is open, and the order of a frame.

mod commands;
mod dialogs;
mod edits;
mod export;
mod files;
#[cfg(target_arch = "wasm32")]
mod hosting;
mod imports;
mod memory;
mod pages;
mod panes;
mod problems;
mod reuse;

use std::path::{Path, PathBuf};
use std::time::Duration;

use eframe::egui_wgpu::RenderState;
use egui::{Context, Ui, ViewportCommand};
use matgraph::Diagnostic;

use self::dialogs::Dialog;
use self::edits::Edit;
use self::export::Exporter;
#[cfg(target_arch = "wasm32")]
pub use self::hosting::Bundle;
use self::memory::Memory;
use crate::browser::Browser;
use crate::canvas::Canvas;
use crate::code::{Host, Trial};
use crate::file::{Buffer, Overlay, file_name, normal};
use crate::platform::{disk, tasks};
use crate::session::{Session, Settings};
use crate::sheet::Refusal;
use crate::stage::{Code, Preview, Set, Thumbnails};
use crate::{Error, Options, theme};

/// How often, in seconds, files are compared with the disk and recovery files are written.
const POLL: f64 = 0.5;
/// A pause in typing that ends a step of the history.
const PAUSE: f64 = 0.8;

/// The whole editor, for a host that has egui on wgpu.
///
/// It takes over its [`Context`]: it sets the style and the window's title, and asks before the
/// window closes on unsaved edits. Make its device with [`matgraph::extend_device_descriptor`].
pub struct Editor {
    tabs: Vec<Tab>,
    active: usize,
    /// The scripts that have been shown. Materials may share them.
    scripts: Vec<Buffer>,
    overlay: Overlay,
    host: Host,
    browser: Browser,
    preview: Preview,
    previewed: Option<Previewed>,
    exporter: Exporter,
    memory: Memory,
    has_system_dialogs: bool,
    node_pictures: Thumbnails,
    file_pictures: Thumbnails,
    /// The edit that the active tab shows, and has yet to make.
    sketched: Option<Edit>,
    dialog: Option<Dialog>,
    notice: Option<Notice>,
    title: String,
    opened: u64,
    last_poll: f64,
    last_key: f64,
    may_close: bool,
}

/// What the preview shows.
#[derive(Clone, Copy, PartialEq)]
struct Previewed {
    tab: u64,
    /// The id of a block that stands in for the material.
    block: Option<u64>,
    reading: u64,
    /// The count of changes that are not in the text.
    changes: u64,
}

/// One open material, and how it is looked at.
struct Tab {
    id: u64,
    session: Session,
    settings: Settings,
    canvas: Canvas,
    trial: Trial,
    page: Page,
    /// A line for the page to go to.
    jump: Option<usize>,
}

#[derive(Clone, PartialEq)]
enum Page {
    /// For an instance, its panel.
    Graph,
    /// The preview, large and from the front.
    Flat,
    Source,
    Wgsl,
    Script(PathBuf),
}

struct Notice {
    text: String,
    is_refusal: bool,
    /// When it was first shown.
    since: Option<f64>,
}

impl std::fmt::Debug for Editor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let tabs: Vec<String> = self.tabs.iter().map(Tab::title).collect();
        f.debug_struct("Editor").field("tabs", &tabs).finish_non_exhaustive()
    }
}

impl Editor {
    /// Opens a material file, which need not exist yet, or browses a folder.
    ///
    /// A file that cannot be read is no error here. It shows among the [`problems`](Self::problems).
    pub fn new(
        screen: &RenderState,
        path: impl AsRef<Path>,
        options: Options,
    ) -> Result<Editor, Error> {
        let path = normal(path.as_ref());
        let folder = if disk::is_folder(&path) { &path } else { path.parent().unwrap_or(&path) };
        let browser = Browser::new(folder, &options);
        let overlay = Overlay::new(browser.loader.clone());
        let failed = |error: matgraph_render::Error| Error::Graphics(error.to_string());
        let mut editor = Editor {
            tabs: Vec::new(),
            active: 0,
            scripts: Vec::new(),
            preview: Preview::new(screen, &overlay).map_err(failed)?,
            node_pictures: Thumbnails::new(screen, &overlay, Code::Interpreted).map_err(failed)?,
            file_pictures: Thumbnails::new(screen, &overlay, Code::Compiled).map_err(failed)?,
            overlay,
            host: Host::new(browser.project.as_deref()),
            browser,
            previewed: None,
            exporter: Exporter::default(),
            memory: Memory::new(options.memory),
            has_system_dialogs: options.has_system_dialogs,
            sketched: None,
            dialog: None,
            notice: None,
            title: String::new(),
            opened: 0,
            last_poll: 0.0,
            last_key: 0.0,
            may_close: false,
        };
        editor.recall();
        if !disk::is_folder(&path) {
            editor.open(&path, None);
        }
        Ok(editor)
    }

    /// The material that is being edited, as the text of a `.mat.toml` file.
    pub fn text(&self) -> Option<&str> {
        self.tabs.get(self.active).map(|tab| tab.session.buffer.text())
    }

    /// The errors and then the warnings that it lists, for the material that is being edited.
    pub fn problems(&self) -> Vec<Diagnostic> {
        let Some(tab) = self.tabs.get(self.active) else { return Vec::new() };
        let drawn = self.preview.faults.iter().filter(|_| tab.session.is_sound());
        let others = tab
            .trial
            .faults
            .iter()
            .chain(self.host.faults.iter())
            .chain(self.browser.build_faults.iter())
            .chain(self.exporter.faults.iter());
        let mut all = matgraph::Diagnostics::default();
        all.extend(tab.session.faults().chain(drawn).chain(others).cloned());
        all.tidy();
        let mut all: Vec<_> = all.into_iter().collect();
        all.sort_by_key(|fault| fault.severity() != matgraph::Severity::Error);
        all
    }

    /// How many pipelines and images its pictures have asked for. It is for tests.
    #[doc(hidden)]
    pub fn jobs(&self) -> usize {
        let all =
            [self.preview.progress(), self.node_pictures.progress(), self.file_pictures.progress()];
        all.iter().map(|progress| progress.pending + progress.done).sum()
    }

    /// Whether later frames will show more without any input.
    pub fn is_busy(&self) -> bool {
        self.preview.is_busy()
            || self.node_pictures.is_busy()
            || self.file_pictures.is_busy()
            || self.browser.is_busy()
            || self.exporter.is_busy()
            || self.is_reading()
    }

    /// Draws one frame. It fills `ui`.
    pub fn show(&mut self, ui: &mut Ui) {
        let context = ui.ctx().clone();
        if self.title.is_empty() {
            theme::install(&context);
            ui.set_style(context.global_style());
        }
        self.follow_sketch(&context);
        self.follow_the_disk(&context);
        self.take_shortcuts(&context);
        self.show_panes(ui);
        self.show_dialog(&context);
        self.guard_closing(&context);

        self.follow_edits(&context);
        let is_playing = self.draw_pictures(&context);
        self.name_the_window(&context);
        context.request_repaint_after(match () {
            _ if is_playing => Duration::ZERO,
            _ if self.is_busy() => Duration::from_millis(30),
            _ => Duration::from_secs_f64(POLL),
        });
    }

    fn tell(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_refusal: false, since: None });
    }

    fn report(&mut self, result: Result<(), Refusal>) {
        if let Err(text) = result {
            self.notice = Some(Notice { text, is_refusal: true, since: None });
        }
    }

    fn buffers(&mut self) -> impl Iterator<Item = &mut Buffer> {
        self.tabs.iter_mut().map(|tab| &mut tab.session.buffer).chain(&mut self.scripts)
    }

    fn follow_the_disk(&mut self, context: &Context) {
        let (now, is_pressed) = context.input(|input| (input.time, input.pointer.any_pressed()));
        if is_pressed {
            self.buffers().for_each(Buffer::seal);
        }
        if now - self.last_poll >= POLL && self.sketched.is_none() {
            self.last_poll = now;
            self.buffers().for_each(Buffer::poll);
            self.keep_work();
            self.preview.follow_images();
            self.node_pictures.follow_images();
            self.file_pictures.follow_images();
            self.follow_files();
        }
        tasks::advance();
        self.follow_export();
        if let Some(summary) = self.browser.update(&self.host.options) {
            self.tell(summary);
        }
        let dropped = context.input(|input| input.raw.dropped_files.clone());
        self.take_dropped(dropped.iter().map(|file| file.path().to_owned()).collect(), context);
    }

    /// Writes the recovery files, and the list of tabs.
    fn keep_work(&mut self) {
        let mut backups = Ok(());
        for buffer in self.buffers() {
            backups = backups.and(buffer.back_up());
        }
        self.report(backups.map_err(|cause| format!("there is no recovery file: {cause}")));
        self.remember();
    }

    fn follow_files(&mut self) {
        if let Some(tab) = self.tabs.get_mut(self.active) {
            tab.session.catch_up();
            tab.session.follow_files();
            tab.trial.follow_files();
        }
    }

    fn follow_edits(&mut self, context: &Context) {
        let (now, is_down, is_typed) = context
            .input(|input| (input.time, input.pointer.any_down(), !input.keys_down.is_empty()));
        self.last_key = if is_typed { now } else { self.last_key };
        if !is_down && (!crate::code::has_focus(context) || now - self.last_key > PAUSE) {
            self.buffers().for_each(Buffer::seal);
        }
        if self.is_reading() {
            return;
        }
        let buffers = self.tabs.iter().map(|tab| &tab.session.buffer).chain(&self.scripts);
        if self.overlay.follow(buffers.filter(|buffer| buffer.is_verbatim())) {
            self.follow_files();
        }
        if let Some(tab) = self.tabs.get_mut(self.active) {
            tab.session.catch_up();
        }
    }

    /// This comes after all edits and before egui paints, so an edit shows in its own frame.
    fn draw_pictures(&mut self, context: &Context) -> bool {
        let tab = self.tabs.get(self.active);
        let block = tab.and_then(|tab| tab.session.previewed_block());
        let wanted = tab.map(|tab| Previewed {
            tab: tab.id,
            block: block.map(|block| block.look.id),
            reading: tab.session.readings,
            changes: tab.trial.changes + tab.session.sketch.values,
        });
        let was = std::mem::replace(&mut self.previewed, wanted);
        if was != wanted {
            if was.map(|was| was.tab) != wanted.map(|wanted| wanted.tab) {
                self.preview.clear();
            }
            let material = tab.and_then(|tab| match block {
                Some(block) => Some(tab.session.probe(block)?.0),
                None => Some(tab.trial.switched(tab.session.material.as_ref()?)),
            });
            if let Some(material) = material {
                self.preview.set(&material);
            }
            context.request_repaint();
        }
        let is_playing = self.preview.draw(context);
        // Reading a large graph takes the time that thumbnails would have, so they wait a frame.
        let is_read_now = was.map(|was| was.reading) != wanted.map(|wanted| wanted.reading);
        if self.is_reading() || is_read_now && tab.is_some_and(|tab| tab.session.is_large()) {
            return is_playing;
        }
        self.node_pictures.draw(|id| {
            let session = &tab?.session;
            let block = session.sheet.as_ref()?.blocks.iter().find(|block| block.look.id == id)?;
            session.probe(block)
        });
        self.file_pictures.draw(|index| {
            let material = self.browser.entries.get(index as usize)?.material.as_ref()?;
            Some((material.clone(), Set::suiting(material)))
        });
        is_playing
    }

    fn name_the_window(&mut self, context: &Context) {
        let title = self
            .tabs
            .get(self.active)
            .map_or("matgraph".into(), |tab| format!("{} - matgraph", tab.title()));
        if title != self.title {
            self.title = title.clone();
            context.send_viewport_cmd(ViewportCommand::Title(title));
        }
    }
}

impl Tab {
    fn title(&self) -> String {
        let buffer = &self.session.buffer;
        let element = buffer
            .element
            .as_ref()
            .filter(|_| buffer.elements.len() > 1)
            .map(|element| format!("#{element}"));
        format!(
            "{}{}{}",
            file_name(&buffer.path),
            element.unwrap_or_default(),
            if buffer.is_modified() { " *" } else { "" }
        )
    }
}
