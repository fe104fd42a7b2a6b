//! The materials of a project or a folder, and the building of its libraries. Tasks do both.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Button, Label, Rect, RichText, ScrollArea, Sense, TextEdit, Ui, UiBuilder, Vec2, vec2};
use matgraph::compiler::{Planner, compile_for};
use matgraph::packing::Project;
use matgraph::{Diagnostics, Loader, Material, ShaderOptions};

use crate::Options;
use crate::canvas::Function;
use crate::file::{Buffer, Format, file_name, normal};
use crate::platform::tasks::{self, Task};
use crate::platform::{IS_PAGE, disk};
use crate::stage::Thumbnails;
use crate::theme;
use crate::widgets::{Icon, named, paint_picture};

const PROJECT_FILE: &str = "matgraph.toml";
const ROW: f32 = 48.0;

pub struct Browser {
    pub folder: PathBuf,
    /// The nearest project file at or above the folder that was opened.
    pub project: Option<PathBuf>,
    pub entries: Vec<Entry>,
    /// The subgraphs of the files that hold nothing else.
    pub functions: Arc<[Function]>,
    /// What the last build said.
    pub build_faults: Diagnostics,
    /// Reads files as they are on disk.
    pub loader: Loader,
    filter: String,
    scans: u64,
    scan: Option<Task<(Vec<Entry>, Vec<Function>)>>,
    /// Whether files may have changed since the last scan began.
    pub is_stale: bool,
    build: Option<Task<(String, Diagnostics)>>,
}

pub struct Entry {
    pub path: PathBuf,
    /// Its name, in a format that can hold several.
    pub element: Option<String>,
    pub material: Option<Material>,
    name: String,
    relative: String,
    /// The number of its shader, and how many materials have that.
    shader: Option<(usize, usize)>,
    is_read_only: bool,
    has_functions: bool,
}

/// How the editor has an entry.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    pub is_active: bool,
    pub is_modified: bool,
}

impl Browser {
    pub fn new(folder: &Path, options: &Options) -> Browser {
        let mut candidates = folder.ancestors().map(|folder| folder.join(PROJECT_FILE));
        let project = candidates.find(|file| options.reads_project && disk::is_file(file));
        Browser {
            folder: project.as_deref().and_then(Path::parent).unwrap_or(folder).to_owned(),
            loader: options.loader(project.as_deref()),
            project,
            entries: Vec::new(),
            functions: Arc::default(),
            build_faults: Diagnostics::default(),
            filter: String::new(),
            scans: 0,
            scan: None,
            is_stale: true,
            build: None,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.is_stale || self.scan.is_some() || self.build.is_some()
    }

    /// Starts and collects the tasks. Gives the result of a build that has ended.
    pub fn update(&mut self, options: &ShaderOptions) -> Option<String> {
        if let Some(scan) = self.scan.take_if(|scan| scan.is_finished()) {
            let (entries, functions) = scan.join().unwrap_or_default();
            (self.entries, self.functions, self.scans) =
                (entries, functions.into(), self.scans + 1);
        }
        if self.scan.is_none() && std::mem::take(&mut self.is_stale) {
            let (folder, options) = (self.folder.clone(), options.clone());
            let loader = self.loader.clone();
            self.scan = Some(tasks::spawn(async move || scan(&folder, &loader, &options).await));
        }
        let ended = self.build.take_if(|build| build.is_finished())?.join();
        let (summary, faults) =
            ended.unwrap_or_else(|_| ("The build stopped short.".into(), Diagnostics::default()));
        self.build_faults = faults;
        Some(summary)
    }

    /// Gives the entry that was clicked.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        thumbnails: &mut Thumbnails,
        standing: impl Fn(&Entry) -> Standing,
    ) -> Option<usize> {
        ui.horizontal(|ui| {
            self.is_stale |= Icon::new("⟳", "Look for changed files").clicked(ui);
            let name = if IS_PAGE { "Materials".into() } else { file_name(&self.folder) };
            ui.add(Label::new(RichText::new(name).strong()).truncate());
        });
        if !IS_PAGE {
            self.show_build(ui);
        }
        named(
            ui.add(
                TextEdit::singleline(&mut self.filter)
                    .hint_text("Filter")
                    .desired_width(f32::INFINITY),
            ),
            "Filter",
        );

        let filter = self.filter.to_lowercase();
        let is_shown = |entry: &Entry| {
            filter.is_empty()
                || format!("{} {} {}", entry.name, entry.relative, entry.sharing())
                    .to_lowercase()
                    .contains(&filter)
        };
        let shown: Vec<usize> =
            (0..self.entries.len()).filter(|&index| is_shown(&self.entries[index])).collect();
        let mut clicked = None;
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW, shown.len(), |ui, rows| {
            for &index in &shown[rows] {
                let entry = &self.entries[index];
                let picture = thumbnails.get(index as u64, self.scans);
                clicked = entry.show(ui, picture, standing(entry)).then_some(index).or(clicked);
            }
        });
        clicked
    }

    fn show_build(&mut self, ui: &mut Ui) {
        let label = if self.build.is_some() { "Building…" } else { "Build libraries" };
        let button = Button::new(label).min_size(vec2(ui.available_width(), 0.0));
        let button = ui
            .add_enabled(self.project.is_some() && self.build.is_none(), button)
            .on_hover_text("Packs the saved files, as `matgraph build` does")
            .on_disabled_hover_text(format!("This needs a {PROJECT_FILE} in or above the folder"));
        if button.clicked()
            && let Some(project) = self.project.clone()
        {
            let loader = self.loader.clone();
            self.build = Some(tasks::spawn(async move || build(&project, &loader)));
        }
    }
}

impl Entry {
    /// A file that gives no material still has an entry.
    fn new(folder: &Path, path: &Path, material: Option<Material>) -> Entry {
        let relative = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
        let path = normal(path);
        let format = Format::of(&path);
        let name = material.as_ref().map(|material| material.name().to_owned());
        Entry {
            element: name.clone().filter(|_| matches!(format, Format::MaterialX | Format::Foreign)),
            name: name.unwrap_or_else(|| file_name(&path)),
            is_read_only: format == Format::Foreign || disk::is_read_only(&path),
            path,
            material,
            relative: relative.replace(std::path::MAIN_SEPARATOR, "/"),
            shader: None,
            has_functions: false,
        }
    }

    fn sharing(&self) -> String {
        match self.shader {
            None if self.has_functions => "functions".into(),
            None => "has errors".into(),
            Some((_, 1)) => "own shader".into(),
            Some((number, count)) => format!("shader {number}, with {} more", count - 1),
        }
    }

    fn show(&self, ui: &mut Ui, picture: Option<egui::TextureId>, standing: Standing) -> bool {
        let (rect, row) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::click());
        if standing.is_active || row.hovered() {
            ui.painter().rect_filled(
                rect,
                3.0,
                ui.visuals().selection.bg_fill.gamma_multiply(if standing.is_active {
                    0.55
                } else {
                    0.25
                }),
            );
        }
        let square = Rect::from_min_size(rect.min, Vec2::splat(ROW)).shrink(2.0);

        paint_picture(ui, square, picture);

        let color = match self.shader {
            None if !self.has_functions => theme::ERROR,
            None | Some((_, 1)) => theme::FAINT,
            Some((number, _)) => {
                egui::ecolor::Hsva::new((number as f32 * 0.382 + 0.15).fract(), 0.6, 0.8, 1.0)
                    .into()
            }
        };
        let marks = [(standing.is_modified, "modified"), (self.is_read_only, "read-only")];
        let marks: Vec<&str> = marks.into_iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
        let last = if marks.is_empty() {
            RichText::new(&self.relative).weak()
        } else {
            RichText::new(marks.join(", ")).color(theme::ACCENT)
        };
        let mut text = ui.new_child(
            UiBuilder::new()
                .max_rect(rect.with_min_x(square.right() + 6.0).shrink2(vec2(0.0, 2.0))),
        );
        text.spacing_mut().item_spacing.y = 0.0;
        for line in [
            RichText::new(&self.name),
            RichText::new(self.sharing()).size(11.0).color(color),
            last.size(11.0),
        ] {
            text.add(Label::new(line).truncate().show_tooltip_when_elided(false));
        }
        named(row, &format!("Open {}", self.name)).on_hover_text(&self.relative).clicked()
    }
}

async fn scan(
    folder: &Path,
    loader: &Loader,
    options: &ShaderOptions,
) -> (Vec<Entry>, Vec<Function>) {
    // A pack here was most likely built from the others.
    let is_source = |path: &PathBuf| !file_name(path).to_lowercase().ends_with(".mglib");
    let (mut entries, mut functions) = (Vec::new(), Vec::new());
    for path in disk::materials(folder, loader).into_iter().filter(is_source) {
        tasks::give_way().await;
        let materials = loader.load(normal(&path)).materials;
        if materials.is_empty() {
            let own = functions_of(&normal(&path), loader);
            entries
                .push(Entry { has_functions: !own.is_empty(), ..Entry::new(folder, &path, None) });
            functions.extend(own);
        }
        entries.extend(
            materials.into_iter().map(|material| Entry::new(folder, &path, Some(material))),
        );
    }
    number_shaders(&mut entries, options).await;
    (entries, functions)
}

fn functions_of(path: &Path, loader: &Loader) -> Vec<Function> {
    if !matches!(Format::of(path), Format::Toml | Format::Json) {
        return Vec::new();
    }
    let draft = loader.draft(path, Buffer::on_disk(path, loader).text());
    let is_own = |name: &str| {
        draft.graph.is_none() && draft.subgraphs.iter().any(|graph| graph.name() == name)
    };
    let own = draft.kinds.iter().filter(|kind| is_own(&kind.0)).cloned();
    own.map(|(name, def)| Function { path: path.to_owned(), name, def }).collect()
}

/// Only the shaders that are shared get numbers.
async fn number_shaders(entries: &mut [Entry], options: &ShaderOptions) {
    let (mut sound, mut compiled) = (Vec::new(), Vec::new());
    for entry in entries {
        tasks::give_way().await;
        if let Some(Ok(own)) = entry.material.as_ref().map(|own| compile_for(own, options)) {
            sound.push(entry);
            compiled.push(own);
        }
    }
    let assignments = Planner::new(options, None).assign(&Vec::from_iter(&compiled));
    let keys = || assignments.iter().map(|assignment| assignment.shader().key());
    let mut counts = HashMap::new();
    for key in keys() {
        *counts.entry(key).or_insert(0) += 1;
    }
    let mut numbers = HashMap::new();
    for (entry, key) in sound.into_iter().zip(keys()) {
        let next = numbers.len() + 1;
        let number = if counts[&key] > 1 { *numbers.entry(key).or_insert(next) } else { 0 };
        entry.shader = Some((number, counts[&key]));
    }
}

fn build(project: &Path, loader: &Loader) -> (String, Diagnostics) {
    let mut faults = Diagnostics::default();
    let mut project = match Project::load(project) {
        Ok(project) if project.libraries.is_empty() => {
            return ("The project has no `[[library]]`.".into(), faults);
        }
        Ok(project) => project,
        Err(faults) => return ("The project file has errors.".into(), faults),
    };
    for library in &mut project.libraries {
        library.packer.loader = loader.clone();
    }
    if let Err(error) = project.check_outputs() {
        return ("The project file has errors.".into(), error.into());
    }
    let mut lines = Vec::new();
    for library in project.libraries {
        let name = file_name(&library.output);
        match library.packer.build(&library.inputs, &library.output) {
            Ok(report) => {
                lines.push(format!("Built {name}: {} materials.", report.materials));
                faults.extend(report.warnings);
            }
            Err(errors) => {
                lines.push(format!("{name} has errors."));
                faults.extend(errors);
            }
        }
    }
    (lines.join(" "), faults)
}
