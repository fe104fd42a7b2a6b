//! `matgraph watch`

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use matgraph::{Changes, Material, Template, Watcher};
use matgraph_render::{Gpu, Renderer};

use crate::inputs::Inputs;
use crate::output::{Report, counted, note};
use crate::progress::Progress;
use crate::staging::{Stage, Staging};
use crate::{drawing, paths, trust};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The side of each picture, in pixels [default: 512, or 192 on a sheet]
    #[arg(long, value_name = "N", value_parser = drawing::size_parser())]
    size: Option<u32>,
    #[command(flatten)]
    staging: Staging,
    /// A .png, .exr or .npy file to draw the materials into after each change
    #[arg(short, long, value_name = "OUT", value_parser = paths::ending_in(&drawing::ENDINGS))]
    output: Option<PathBuf>,
}

const PAUSE: Duration = Duration::from_millis(20);
/// Between searches of the directories for new files.
const SEARCH_INTERVAL: Duration = Duration::from_millis(500);

struct Session {
    renderer: Renderer,
    stage: Stage,
    watcher: Watcher,
    files: HashSet<PathBuf>,
    /// Each material as it was first read.
    templates: Vec<(Material, Template)>,
}

/// It ends only when it is interrupted, or cannot start.
pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    if let Some(output) = &arguments.output {
        arguments.staging.ensure_unread(output)?;
    }
    let mut renderer = Renderer::new(&Gpu::new()?, trust::options())?;
    let stage = arguments.staging.build(&mut renderer, &Report::default())?;
    let mut session = Session {
        renderer,
        stage,
        watcher: Watcher::new(trust::loader()),
        files: HashSet::new(),
        templates: Vec::new(),
    };
    let mut last_search: Option<Instant> = None;
    loop {
        let reloaded = session.watcher.update(&mut session.renderer.library);
        for path in reloaded.reloaded.iter() {
            note(format_args!("changed: {}", path.display()));
        }
        let mut changes = Vec::from_iter((!reloaded.reloaded.is_empty()).then_some(reloaded));
        if last_search.is_none_or(|time| time.elapsed() > SEARCH_INTERVAL) {
            changes.extend(session.add_new_files(&arguments.inputs));
            if last_search.replace(Instant::now()).is_none() && changes.is_empty() {
                note("there are no material files yet");
            }
        }
        if !changes.is_empty() {
            session.show(changes, arguments);
        }
        std::thread::sleep(PAUSE);
    }
}

impl Session {
    fn add_new_files(&mut self, inputs: &Inputs) -> Vec<Changes> {
        let files = inputs.find().into_iter().map(|file| file.path);
        let new = files.filter(|path| !path.is_dir() && self.files.insert(path.clone()));
        new.map(|path| self.watcher.add(&mut self.renderer.library, path)).collect()
    }

    fn show(&mut self, changes: Vec<Changes>, arguments: &Arguments) {
        // A fault that comes back is printed again.
        let report = Report::default();
        for change in changes {
            report.diagnostics(&change.diagnostics);
            self.templates.extend(change.added);
        }
        self.renderer.library.wait();
        report.diagnostics(&self.renderer.library.take_warnings());
        if let Some(path) = arguments.output.as_ref().filter(|_| !self.templates.is_empty()) {
            report.keep(self.draw(arguments.size, path));
        }
        self.renderer.library.collect();
        let errors = if report.has_errors() { "; those with errors stay as they were" } else { "" };
        note(format_args!("watching {}{errors}", counted(self.templates.len(), "material")));
    }

    fn draw(&mut self, size: Option<u32>, path: &Path) -> anyhow::Result<()> {
        drawing::ensure_unread(path, self.templates.iter().map(|entry| &entry.0))?;
        let size = drawing::tile_size(self.templates.len(), size)?;
        let progress = Progress::counting("drawing", self.templates.len(), "materials");
        let mut tiles = Vec::new();
        for (material, template) in &self.templates {
            let frame =
                drawing::sphere(&mut self.renderer, *template, (None, size), &self.stage, path)?;
            tiles.push((material.name().to_owned(), frame));
            progress.step();
        }
        drawing::save_tiles(&tiles, tiles.len(), path)
    }
}
