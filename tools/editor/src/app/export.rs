//! The dialog that bakes the material to texture maps or a model, and the task that does it.

use std::path::PathBuf;

use egui::Ui;
use matgraph::{Diagnostics, Material};
use matgraph_maps::{Export, Layout};
use matgraph_render::{Gpu, Model};

use super::Editor;
use crate::file::{Overlay, file_name};
use crate::platform::tasks::{self, Task};
use crate::platform::{IS_PAGE, disk};
use crate::sheet::clipboard::beside;
use crate::widgets::{choose, labelled, named};

/// `None` is a model.
const KINDS: [(Option<Layout>, &str); 4] = [
    (Some(Layout::Gltf), "Maps for glTF"),
    (Some(Layout::Unreal), "Maps for Unreal"),
    (Some(Layout::Unity), "Maps for Unity"),
    (None, "A glTF model"),
];
const SIZES: [(u32, &str); 6] =
    [(128, "128"), (256, "256"), (512, "512"), (1024, "1024"), (2048, "2048"), (4096, "4096")];

#[derive(Clone)]
pub struct Form {
    kind: (Option<Layout>, &'static str),
    size: (u32, &'static str),
    /// From the material's folder, and without a model's ending.
    name: String,
    model: Option<PathBuf>,
    uses_model: bool,
    may_replace: bool,
}

#[derive(Default)]
pub struct Exporter {
    /// What the last export warned of.
    pub faults: Diagnostics,
    job: Option<Task<Result<(String, Diagnostics), String>>>,
}

impl Exporter {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}

impl Form {
    /// Gives whether the user asked for the export.
    pub fn show(&mut self, ui: &mut Ui) -> bool {
        ui.heading("Export");
        labelled(ui, "Write", |ui| {
            self.kind = choose(ui, "Write", self.kind, &KINDS, |own| own.1).unwrap_or(self.kind)
        });
        labelled(ui, "Size", |ui| {
            // The largest bake takes 2 GiB, which a page may not get.
            let sizes = if IS_PAGE { &SIZES[..SIZES.len() - 1] } else { &SIZES };
            self.size = choose(ui, "Size", self.size, sizes, |own| own.1).unwrap_or(self.size)
        });
        labelled(ui, if self.kind.0.is_some() { "Into the folder" } else { "As" }, |ui| {
            drop(named(ui.text_edit_singleline(&mut self.name), "Destination"))
        });
        match &self.model {
            Some(model) => drop(
                ui.checkbox(&mut self.uses_model, format!("Over the UVs of {}", file_name(model))),
            ),
            None => drop(
                ui.weak("Over the unit square. To bake over a model's UVs, preview on that model."),
            ),
        }
        ui.checkbox(&mut self.may_replace, "Replace existing files");
        ui.add_enabled(!self.name.trim().is_empty(), egui::Button::new("Bake")).clicked()
    }

    async fn run(
        &self,
        gpu: &Gpu,
        overlay: &Overlay,
        material: &Material,
        file: PathBuf,
    ) -> Result<(String, Diagnostics), String> {
        let name = self.name.trim().trim_end_matches(".glb");
        let output =
            beside(&file, &format!("{name}{}", if self.kind.0.is_some() { "" } else { ".glb" }));
        let mesh = self.model.as_ref().filter(|_| self.uses_model);
        let model = mesh.map(|path| Model::load_from(path, overlay.files())).transpose();
        let mut model = model.map_err(|error| error.to_string())?;
        let mut options = matgraph::Options::default();
        options.resolver = overlay.stamps();
        let export = Export {
            size: self.size.0,
            layout: self.kind.0.unwrap_or(Layout::Gltf),
            ..Export::default()
        };
        let exported = export.run_async(gpu, options, material, model.as_mut(), &output).await;
        let exported = exported.map_err(|error| error.to_string())?;
        let documents = Vec::from_iter(mesh.into_iter().chain([&file]).map(PathBuf::as_path));
        let images = Vec::from_iter(material.textures().map(|own| own.path().to_owned()));
        let outputs = Vec::from_iter(exported.files.iter().map(|(path, _)| path.as_path()));
        disk::check_outputs(overlay.loader(), &documents, &images, &outputs)?;
        for path in outputs {
            if disk::exists(path) && !self.may_replace {
                return Err(format!(
                    "`{}` exists; export elsewhere, or let it replace files",
                    file_name(path)
                ));
            }
        }
        for (path, bytes) in &exported.files {
            disk::replace(path, bytes)?;
        }
        Ok((format!("Exported {}.", file_name(&output)), exported.warnings))
    }
}

impl Editor {
    pub(super) fn export_form(&self) -> Form {
        let setup = self.preview.viewpoint.setup();
        let model = setup.model.clone().filter(|_| setup.shape == crate::stage::Shape::Model);
        let name = format!("{}_baked", self.file_stem());
        Form {
            kind: KINDS[0],
            size: SIZES[3],
            name,
            uses_model: model.is_some(),
            model,
            may_replace: false,
        }
    }

    pub(super) fn start_export(&mut self, form: Form) {
        let session = &self.tabs[self.active].session;
        let Some(material) = session.material.clone() else { return };
        let (gpu, overlay, file) =
            (self.preview.gpu().clone(), self.overlay.clone(), session.buffer.path.clone());
        self.exporter.job =
            Some(tasks::spawn(async move || form.run(&gpu, &overlay, &material, file).await));
        self.tell("Baking…");
    }

    pub(super) fn follow_export(&mut self) {
        let Some(job) = self.exporter.job.take_if(|job| job.is_finished()) else { return };
        match job.join().unwrap_or_else(|_| Err("the export stopped short".into())) {
            Ok((summary, warnings)) => {
                self.exporter.faults = warnings;
                self.browser.is_stale = true;
                self.tell(summary);
            }
            Err(why) => self.report(Err(why)),
        }
    }
}
