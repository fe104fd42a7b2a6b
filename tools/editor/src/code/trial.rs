//! Generates and validates a material's WGSL for one pass, with some features and switches.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use egui::{RichText, Ui, vec2};
use matgraph::compiler::{PassSource, Shader, compile_for, costs, pipeline_alone};
use matgraph::graph::ParameterKind;
use matgraph::packing::Project;
use matgraph::{Diagnostics, Material, Script, ShaderOptions, Value};

use crate::file::{Overlay, Stamps, file_name, normal};
use crate::sheet::spelling;
use crate::theme;
use crate::widgets::choose;

/// The renderer that materials are tried in: the project's, or else the one that draws the preview.
pub struct Host {
    pub options: ShaderOptions,
    /// Why the project file cannot be used.
    pub faults: Diagnostics,
    /// The project's passes, if it has any.
    project_passes: Vec<PassSource>,
    /// One variant of each pass, by its name. Ours take a while to make, and only the code page needs them.
    passes: OnceLock<Vec<(String, PassSource)>>,
}

#[derive(Default)]
pub struct Trial {
    pub wgsl: String,
    pub faults: Diagnostics,
    /// Counts the changes of the switches.
    pub changes: u64,
    /// An index into the host's passes, or `None` for the material alone.
    pass: Option<usize>,
    features: BTreeMap<String, Value>,
    switches: BTreeMap<String, Value>,
    cost: String,
    /// The reading of the material that the result is for.
    reading: Option<u64>,
    scripts: Option<Arc<Stamps>>,
}

impl Host {
    pub fn new(project: Option<&Path>) -> Host {
        let (project, faults) = project
            .map(Project::load)
            .transpose()
            .map_or_else(|faults| (None, faults), |project| (project, Diagnostics::default()));
        let project = project.filter(|project| !project.passes.is_empty());
        let own = || (matgraph_render::shader_options(ShaderOptions::default()), Vec::new());
        let (options, project_passes) =
            project.map_or_else(own, |project| (project.shader, project.passes));
        Host { options, faults, project_passes, passes: OnceLock::new() }
    }

    /// Whether the passes' scripts are files.
    fn has_files(&self) -> bool {
        !self.project_passes.is_empty()
    }

    fn passes(&self) -> &[(String, PassSource)] {
        self.passes.get_or_init(|| {
            let variants = match self.has_files() {
                true => self.project_passes.clone(),
                false => matgraph_render::mesh_sources(),
            };
            let name = |pass: &PassSource| {
                let file = file_name(pass.script().source().path());
                pass.path(&self.options)
                    .filter(|path| !file.starts_with(path))
                    .map_or(file.clone(), |path| format!("{file} ({path})"))
            };
            let mut passes: Vec<_> = variants.into_iter().map(|pass| (name(&pass), pass)).collect();
            passes.dedup_by(|a, b| a.0 == b.0);
            passes
        })
    }
}

impl Trial {
    /// The material with the switches that are being tried.
    pub fn switched(&self, material: &Material) -> Material {
        let mut material = material.clone();
        // One that no longer fits is left as the file has it.
        for (name, value) in self.switches.iter() {
            let _ = material.set(name, value.clone());
        }
        material
    }

    pub fn is_switching(&self) -> bool {
        !self.switches.is_empty()
    }

    /// Ends the trying of switches, which are no part of the file.
    pub fn end(&mut self) {
        self.changes += u64::from(self.is_switching());
        (self.switches, self.faults, self.reading) = Default::default();
    }

    /// The files of the pass that is picked.
    pub fn scripts(&self) -> Vec<PathBuf> {
        self.scripts.iter().flat_map(|stamps| stamps.paths()).collect()
    }

    pub fn follow_files(&mut self) {
        self.reading.take_if(|_| {
            self.scripts.as_ref().is_some_and(|stamps| !stamps.take_changed().is_empty())
        });
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        host: &Host,
        overlay: &Overlay,
        material: &Material,
        reading: u64,
    ) {
        self.pass.take_if(|pass| *pass >= host.passes().len());
        ui.horizontal_wrapped(|ui| {
            let passes: Vec<_> =
                [None].into_iter().chain((0..host.passes().len()).map(Some)).collect();
            let names: Vec<&str> = ["none"]
                .into_iter()
                .chain(host.passes().iter().map(|pass| pass.0.as_str()))
                .collect();
            if let Some(pass) = pick(ui, "Pass", self.pass.map_or(0, |pass| pass + 1), &names) {
                (self.pass, self.reading) = (passes[pass], None);
            }
            for feature in host.options.features.iter().filter(|_| self.pass.is_some()) {
                let values = feature.values();
                if let Some(value) =
                    pick_value(ui, feature.name(), self.features.get(feature.name()), values)
                {
                    self.features.insert(feature.name().into(), value);
                    self.reading = None;
                }
            }
            let switches = material
                .graph()
                .parameters()
                .iter()
                .filter(|parameter| parameter.kind == ParameterKind::Switch);
            for switch in switches {
                let choices = switch.choices.iter().cloned().map(Value::String);
                let values = if switch.choices.is_empty() {
                    vec![false.into(), true.into()]
                } else {
                    choices.collect()
                };
                let current =
                    self.switches.get(switch.name.as_str()).or(material.get(&switch.name).ok());
                if let Some(value) = pick_value(ui, &switch.name, current, values) {
                    self.switches.insert(switch.name.to_string(), value);
                    (self.reading, self.changes) = (None, self.changes + 1);
                }
            }
        });
        if self.reading.replace(reading) != Some(reading) {
            self.faults = self.generate(host, overlay, material).err().unwrap_or_default();
        }
        match self.faults.first() {
            Some(fault) => ui.add(
                egui::Label::new(
                    RichText::new(format!("Not valid: {}", fault.message())).color(theme::ERROR),
                )
                .truncate(),
            ),
            None => ui.weak(format!("Valid. {}", self.cost)),
        };
    }

    fn generate(
        &mut self,
        host: &Host,
        overlay: &Overlay,
        material: &Material,
    ) -> Result<(), Diagnostics> {
        let options = &host.options;
        let stamps = self.scripts.insert(overlay.stamps()).clone();
        let features: Vec<_> = self.features.clone().into_iter().collect();
        let pass = self.pass.map(|pass| {
            let (pass, mut script) =
                (&host.passes()[pass].1, host.passes()[pass].1.script().clone());
            if host.has_files() {
                script = Script::load(normal(script.source().path()), &*stamps)?;
            }
            PassSource::new(&script, options, &features, pass.path(options))
        });
        let pass = pass.transpose()?;
        let material = self.switched(material);
        let compiled = compile_for(&material, options)?;
        let dearest: Vec<String> =
            costs(&material, options)?.iter().take(3).map(ToString::to_string).collect();
        let pipeline = pipeline_alone(&material, options)
            .unwrap_or_else(|error| format!("none, since {error}"));
        let program = compiled.program();
        let shader = Shader::from(compiled.program().clone());
        self.wgsl = shader.wgsl(pass.as_ref(), options)?;
        self.cost = format!(
            "A pixel costs about {} instructions and {} image samples, before lighting. Program {}.\n\
             Its pipeline in a game is {pipeline}. What costs most, in instructions: {}.",
            program.cost(),
            program.samples(),
            program.key(),
            dearest.join("; ")
        );
        shader.validate(pass.as_ref(), options)
    }
}

fn pick(ui: &mut Ui, name: &str, current: usize, words: &[&str]) -> Option<usize> {
    let longest = words.iter().map(|word| word.len()).max().unwrap_or(0);
    let size = vec2(7.0 * (name.len() + longest) as f32 + 46.0, ui.spacing().interact_size.y);
    let picked =
        ui.allocate_ui_with_layout(size, egui::Layout::left_to_right(egui::Align::Center), |ui| {
            ui.weak(name);
            choose(
                ui,
                &format!("Try {name}"),
                current,
                &(0..words.len()).collect::<Vec<_>>(),
                |index| words[index],
            )
        });
    picked.inner
}

fn pick_value(
    ui: &mut Ui,
    name: &str,
    current: Option<&Value>,
    mut values: Vec<Value>,
) -> Option<Value> {
    let terms: Vec<String> = values.iter().filter_map(spelling::term).collect();
    let words: Vec<&str> = terms.iter().map(|term| term.trim_matches('\'')).collect();
    let current = values.iter().position(|value| Some(value) == current).unwrap_or(0);
    words
        .first()
        .and_then(|_| pick(ui, name, current, &words))
        .map(|index| values.swap_remove(index))
}
