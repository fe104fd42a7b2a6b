//! The editor in a window of its own.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use eframe::egui_wgpu::WgpuSetup;

use crate::Editor;

impl eframe::App for Editor {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}

/// Opens a window on a material file, or on the materials of a folder, and returns when it closes.
pub fn run(path: &Path) -> Result<(), Box<dyn Error>> {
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
    Ok(eframe::run_native(
        "matgraph",
        options,
        Box::new(|context| {
            let state = context.wgpu_render_state.as_ref().ok_or("there is no graphics adapter")?;
            Ok(Box::new(Editor::new(state, path)?))
        }),
    )?)
}
