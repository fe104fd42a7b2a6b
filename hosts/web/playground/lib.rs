//! Runs the editor in a canvas. The scripts in `src` do the rest: storage, drops, downloads and links.
//!
//! `src/playground.d.ts` declares what is exported here.
#![cfg(target_arch = "wasm32")]

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui_wgpu::WgpuSetup;
use eframe::{WebOptions, WebRunner, egui};
use js_sys::Map;
use matgraph::files::{DirectoryResolver, Limits};
use matgraph::wgpu;
use matgraph_editor::{Editor, Options, page};
use wasm_bindgen::prelude::*;

/// All of a page's memory is 4 GiB at most.
const IMAGE_BYTES: u64 = 256 << 20;

#[wasm_bindgen]
extern "C" {
    /// Its methods are called during a frame, and must not call the editor back.
    #[derive(Clone)]
    pub type Page;
    #[wasm_bindgen(method)]
    fn store(this: &Page, path: &str, bytes: Option<Vec<u8>>);
    #[wasm_bindgen(method)]
    fn describe(this: &Page, title: &str, problems: &str, is_busy: bool);
    #[wasm_bindgen(method)]
    fn fail(this: &Page, cause: &str);
}

thread_local! {
    /// For the callbacks that must be `Send`.
    static PAGE: OnceCell<Page> = const { OnceCell::new() };
}

fn fail(cause: &str) {
    PAGE.with(|page| page.get().map(|page| page.fail(cause)));
}

struct App {
    editor: Editor,
    context: egui::Context,
    page: Page,
    backend: wgpu::Backend,
}

impl App {
    fn store_changes(&self) {
        for (path, bytes) in page::take_changes() {
            self.page.store(&text(&path), bytes);
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.editor.show(ui);
        self.store_changes();
        let problems = self.editor.problems();
        let messages = Vec::from_iter(problems.iter().map(|fault| fault.message()));
        self.page.describe(self.editor.title(), &messages.join("\n"), self.editor.is_busy());
    }

    fn as_any_mut(&mut self) -> Option<&mut dyn std::any::Any> {
        Some(self)
    }
}

#[wasm_bindgen(getter_with_clone)]
pub struct Bundle {
    pub path: String,
    pub element: Option<String>,
    pub files: Vec<String>,
}

#[wasm_bindgen]
pub struct Playground(WebRunner);

#[wasm_bindgen]
pub fn put(path: &str, bytes: Option<Vec<u8>>) {
    page::put(path.as_ref(), bytes);
}

#[wasm_bindgen]
impl Playground {
    /// It takes WebGPU if that is allowed and the browser has it, and else WebGL2. `memory` is the file of its tabs.
    pub async fn start(
        canvas: web_sys::HtmlCanvasElement,
        page: Page,
        memory: String,
        allows_webgpu: bool,
    ) -> Result<Playground, JsValue> {
        PAGE.with(|own| drop(own.set(page.clone())));
        std::panic::set_hook(Box::new(|panic| fail(&panic.to_string())));
        let create: eframe::AppCreator<'_> = Box::new(|context| {
            let screen = context.wgpu_render_state.as_ref().ok_or("there is no adapter")?;
            screen.device.set_device_lost_callback(|_, cause| {
                fail(&format!("the graphics device is lost: {cause}"))
            });
            Ok(Box::new(App {
                editor: Editor::new(screen, "/", editor_options(memory.into()))?,
                context: context.egui_ctx.clone(),
                page,
                backend: screen.adapter.get_info().backend,
            }))
        });
        let runner = WebRunner::new();
        runner.start(canvas, web_options(allows_webgpu), create).await?;
        Ok(Playground(runner))
    }

    pub fn backend(&self) -> Option<String> {
        self.with(|app| if app.backend == wgpu::Backend::Gl { "WebGL2" } else { "WebGPU" }.into())
    }

    #[wasm_bindgen(js_name = hasTabs)]
    pub fn has_tabs(&self) -> bool {
        self.with(|app| app.editor.text().is_some()).unwrap_or(false)
    }

    pub fn open(&self, path: &str, element: Option<String>) {
        self.with(|app| app.editor.open(path, element.as_deref()));
    }

    pub fn rescan(&self) {
        self.with(|app| app.editor.rescan());
    }

    pub fn receive(&self, paths: Vec<String>) {
        let paths = paths.into_iter().map(PathBuf::from).collect();
        self.with(|app| app.editor.receive(paths, &app.context));
    }

    pub fn flush(&self) {
        self.with(|app| {
            app.editor.flush();
            app.store_changes();
        });
    }

    pub fn unsaved(&self) -> Map {
        let files = Map::new();
        for (path, contents) in self.with(|app| app.editor.unsaved()).unwrap_or_default() {
            files.set(&text(&path).into(), &contents.into());
        }
        files
    }

    pub fn bundle(&self) -> Option<Bundle> {
        let page::Bundle { path, element, files } = self.with(|app| app.editor.bundle())??;
        let files = files.iter().map(|file| text(file)).collect();
        Some(Bundle { path: text(&path), element, files })
    }

    /// `None` once the editor has panicked.
    fn with<T>(&self, work: impl FnOnce(&mut App) -> T) -> Option<T> {
        let mut app = self.0.app_mut::<App>()?;
        app.context.request_repaint();
        Some(work(&mut app))
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn editor_options(memory: PathBuf) -> Options {
    let mut limits = Limits::default();
    limits.image_bytes = IMAGE_BYTES;
    let mut options = Options::default();
    options.files = DirectoryResolver::default().with_limits(limits);
    options.reads_project = false;
    options.memory = Some(memory);
    options
}

fn web_options(allows_webgpu: bool) -> WebOptions {
    let mut options = WebOptions::default();
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        if !allows_webgpu {
            setup.instance_descriptor.backends = wgpu::Backends::GL;
        }
        let usual = setup.device_descriptor.clone();
        setup.device_descriptor = Arc::new(move |adapter| {
            let mut descriptor = usual(adapter);
            descriptor.required_limits =
                descriptor.required_limits.using_resolution(adapter.limits());
            matgraph::extend_device_descriptor(&mut descriptor, adapter);
            descriptor
        });
    }
    options
}
