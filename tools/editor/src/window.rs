//! The editor in a window of its own.

use std::path::Path;
use std::sync::Arc;

use eframe::egui_wgpu::WgpuSetup;

use crate::{Editor, Error, Options};

struct App(Editor);

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.0.show(ui);
    }
}

/// Opens a window on a material file, or on the materials of a folder, and returns when it closes.
///
/// Call it on the main thread, since most systems give no other a window.
pub fn run(path: impl AsRef<Path>, options: Options) -> Result<(), Error> {
    let create: eframe::AppCreator<'_> = Box::new(|context| {
        let absent = || Error::Graphics("there is no graphics adapter".into());
        let screen = context.wgpu_render_state.as_ref().ok_or_else(absent)?;
        Ok(Box::new(App(Editor::new(screen, path, options)?)))
    });
    eframe::run_native("matgraph", native_options(), create).map_err(|error| match error {
        eframe::Error::AppCreation(cause) => match cause.downcast() {
            Ok(own) => *own,
            Err(other) => Error::Graphics(other.to_string()),
        },
        eframe::Error::Wgpu(cause) => Error::Graphics(cause.to_string()),
        other => Error::Window(other.to_string()),
    })
}

fn native_options() -> eframe::NativeOptions {
    let viewport = egui::ViewportBuilder::default()
        .with_inner_size([1500.0, 900.0])
        .with_min_inner_size([900.0, 560.0]);
    let mut options = eframe::NativeOptions { viewport, ..Default::default() };
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        let usual = setup.device_descriptor.clone();
        setup.device_descriptor = Arc::new(move |adapter| {
            let mut descriptor = usual(adapter);
            matgraph::extend_device_descriptor(&mut descriptor, adapter);
            descriptor
        });
    }
    options
}
