//! `matgraph watch`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use matgraph::{Changes, Diagnostic, Material, Template, Watcher};
use matgraph_render::{Gpu, Renderer};

use crate::inputs::Inputs;
use crate::output::{Report, counted, note};
use crate::progress::Progress;
use crate::staging::{Stage, Staging};
use crate::{drawing, files, paths};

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

struct Watch {
    renderer: Renderer,
    stage: Stage,
    watcher: Watcher,
    /// The files that the last search found.
    files: BTreeSet<PathBuf>,
    /// Each material as it was first read.
    templates: Vec<(Material, Template)>,
}

/// It ends only when it is interrupted, or cannot start.
pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    if let Some(output) = &arguments.output {
        arguments.staging.claim(output)?;
    }
    let mut renderer = Renderer::new(&Gpu::new()?, files::options())?;
    let stage = arguments.staging.build(&mut renderer, &Report::default())?;
    let mut watch = Watch {
        renderer,
        stage,
        watcher: Watcher::new(files::loader().clone()),
        files: BTreeSet::new(),
        templates: Vec::new(),
    };
    let mut last_search: Option<Instant> = None;
    loop {
        let mut changes = Vec::new();
        if last_search.is_none_or(|time| time.elapsed() > SEARCH_INTERVAL) {
            changes = watch.follow_search(&arguments.inputs);
            if last_search.replace(Instant::now()).is_none() && changes.is_empty() {
                note("there are no material files yet");
            }
        }
        let reloaded = watch.watcher.update(&mut watch.renderer.library);
        for path in reloaded.reloaded.iter() {
            note(format_args!(
                "{}: {}",
                if path.exists() { "changed" } else { "deleted" },
                path.display()
            ));
        }
        if !reloaded.reloaded.is_empty() {
            changes.push(reloaded);
        }
        if !changes.is_empty() {
            watch.show(changes, arguments);
        }
        std::thread::sleep(PAUSE);
    }
}

impl Watch {
    /// Starts to watch the files that are new, and forgets those that have left their directories.
    fn follow_search(&mut self, inputs: &Inputs) -> Vec<Changes> {
        let mut found: Vec<PathBuf> = inputs.find().into_iter().map(|file| file.path).collect();
        found.retain(|path| !path.is_dir());
        let before = std::mem::replace(&mut self.files, found.iter().cloned().collect());
        let mut changes = Vec::new();
        for path in before.difference(&self.files) {
            let removed = self.watcher.remove(path);
            if !removed.missing.is_empty() {
                note(format_args!("deleted: {}", path.display()));
                changes.push(removed);
            }
        }
        for path in found.iter().filter(|path| !before.contains(*path)) {
            changes.push(self.watcher.add(&mut self.renderer.library, path));
        }
        changes
    }

    fn show(&mut self, changes: Vec<Changes>, arguments: &Arguments) {
        // A diagnostic that comes back is printed again.
        let report = Report::default();
        for change in changes {
            // A file that has been deleted, and whose materials go with it, is no error.
            let is_of_deleted_file = |own: &Diagnostic| {
                !change.missing.is_empty()
                    && own.place().is_none()
                    && own.file().is_some_and(|file| {
                        change.reloaded.contains(&file.into()) && !file.exists()
                    })
            };
            let kept = change.diagnostics.iter().filter(|own| !is_of_deleted_file(own));
            report.diagnostics(&Vec::from_iter(kept.cloned()));
            self.templates.extend(change.added);
            for (_, gone) in self.templates.extract_if(.., |(_, own)| change.missing.contains(own))
            {
                report.keep(self.renderer.library.remove(gone).map_err(Into::into));
            }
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
        files::guard().check(path)?;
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
