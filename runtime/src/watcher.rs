//! Hot reload: keeps a library in step with its files.
//!
//! It compares the versions of paths, and holds no file open, so an editor may save by renaming.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use matgraph_graph::{Code, Diagnostic, Diagnostics, Loader, Material, Resolver, Script};

use crate::stamps::{Stamps, recording};
use crate::workers::Workers;
use crate::{Error, Library, Template};

const INTERVAL: Duration = Duration::from_millis(50);

/// Loads materials and passes, and loads them again when they, their includes or their parents
/// change. It does the same for every image of the library.
///
/// ```
/// use matgraph::{Library, Loader, Watcher};
///
/// fn run(library: &mut Library, mut draw_frame: impl FnMut(&mut Library) -> bool) {
///     let mut watcher = Watcher::new(Loader::default());
///     eprint!("{}", watcher.add(library, "level.mtlx").diagnostics);
///     while draw_frame(library) {
///         eprint!("{}", watcher.update(library).diagnostics);
///     }
/// }
/// ```
pub struct Watcher {
    loader: Loader,
    files: Vec<File>,
    scans: Option<Workers<Stamps>>,
    last_start: Option<Instant>,
    /// What the last scan found changed. A file is read once two agree, so not in the middle of a save.
    suspects: Stamps,
}

struct File {
    path: PathBuf,
    stamps: Stamps,
    /// By name. `None` for the script of a pass.
    templates: Option<Vec<(String, Template)>>,
}

/// What a watcher has done.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// The materials that have loaded for the first time.
    pub added: Vec<(Material, Template)>,
    /// The files that were loaded again, images included.
    pub reloaded: Vec<PathBuf>,
    /// What is wrong with them. A broken material stays as it was.
    pub diagnostics: Diagnostics,
}

impl Watcher {
    /// A watcher of nothing yet.
    pub fn new(loader: Loader) -> Watcher {
        Watcher { loader, files: Vec::new(), scans: None, last_start: None, suspects: Vec::new() }
    }

    /// Adds the materials of a file to a library, and watches it, even if it is broken or absent.
    pub fn add(&mut self, library: &mut Library, path: impl AsRef<Path>) -> Changes {
        let mut file = File {
            path: path.as_ref().to_owned(),
            stamps: Vec::new(),
            templates: Some(Vec::new()),
        };
        let mut changes = Changes::default();
        file.load(&self.loader, library, &mut changes);
        self.files.push(file);
        changes
    }

    /// Reads the script of a pass, and watches it for every pass that has it.
    pub fn add_script(&mut self, path: impl AsRef<Path>) -> Result<Script, Diagnostics> {
        let (script, stamps) =
            recording(self.loader.resolver(), |resolver| Script::load(&path, resolver.as_ref()));
        self.files.push(File { path: path.as_ref().to_owned(), stamps, templates: None });
        script
    }

    /// Reloads what a worker has found changed. Call it in each frame, before the upload.
    pub fn update(&mut self, library: &mut Library) -> Changes {
        let scans = self.scans.get_or_insert_with(|| Workers::new(library.executor()));
        if let Some(found) = scans.take().pop() {
            let settled: Stamps =
                found.iter().filter(|stamp| self.suspects.contains(stamp)).cloned().collect();
            self.suspects = found;
            return self.reload(library, &settled);
        }
        if scans.progress()[0] == 0
            && self.last_start.is_none_or(|start| start.elapsed() > INTERVAL)
        {
            self.last_start = Some(Instant::now());
            scans.start(scan(&self.files, &self.loader, library));
        }
        Changes::default()
    }

    /// Looks at every file now, and reloads what has changed.
    pub fn check(&mut self, library: &mut Library) -> Changes {
        let changed = scan(&self.files, &self.loader, library)();
        self.reload(library, &changed)
    }

    fn reload(&mut self, library: &mut Library, changed: &Stamps) -> Changes {
        let mut changes = Changes::default();
        let is_stale =
            |stamp: &(PathBuf, _)| changed.iter().any(|new| new.0 == stamp.0 && new.1 != stamp.1);
        if changed.is_empty() {
            return changes;
        }
        changes
            .reloaded
            .extend(library.image_stamps().1.into_iter().filter(is_stale).map(|stamp| stamp.0));
        changes.reloaded.sort();
        changes.reloaded.dedup();
        for image in changes.reloaded.iter() {
            library.reload_image(image);
        }
        for file in self.files.iter_mut().filter(|file| file.stamps.iter().any(is_stale)) {
            file.load(&self.loader, library, &mut changes);
            changes.reloaded.push(file.path.clone());
        }
        changes
    }
}

/// A job that gives the files whose versions are not those that were read, with the new ones.
fn scan(
    files: &[File],
    loader: &Loader,
    library: &Library,
) -> impl FnOnce() -> Stamps + Send + 'static {
    let own: (Arc<dyn Resolver>, Stamps) =
        (loader.resolver().clone(), files.iter().flat_map(|file| file.stamps.clone()).collect());
    let changed = |(resolver, stamps): (Arc<dyn Resolver>, Stamps)| {
        stamps.into_iter().filter_map(move |(path, old)| {
            Some(resolver.version(&path)).filter(|new| *new != old).map(|new| (path, new))
        })
    };
    let lists = [own, library.image_stamps()];
    move || lists.into_iter().flat_map(changed).collect()
}

impl File {
    fn load(&mut self, loader: &Loader, library: &mut Library, changes: &mut Changes) {
        let mut report = |error: Error| {
            changes.diagnostics.extend(error.into_diagnostics().into_iter().map(|fault| {
                if fault.file().is_some() { fault } else { fault.in_file(&self.path) }
            }))
        };
        let Some(templates) = &mut self.templates else {
            let script;
            (script, self.stamps) = recording(loader.resolver(), |resolver| {
                Script::load(&self.path, resolver.as_ref())
            });
            return script
                .map_err(Error::from)
                .and_then(|script| library.reload_script(&script))
                .unwrap_or_else(report);
        };
        let document;
        (document, self.stamps) = recording(loader.resolver(), |resolver| {
            loader.with_resolver(resolver).load(&self.path)
        });
        let is_single = (templates.len(), document.materials.len(), document.failed) == (1, 1, 0);
        let mut unmatched = std::mem::take(templates);
        for material in document.materials {
            let known = unmatched
                .iter()
                .position(|known| is_single || known.0 == material.name())
                .map(|at| unmatched.remove(at).1);
            let loaded = match known {
                Some(template) => library.reload(template, &material),
                None => library
                    .add(&material)
                    .map(|template| changes.added.push((material.clone(), template))),
            };
            let template = known
                .or_else(|| changes.added.last().filter(|_| loaded.is_ok()).map(|added| added.1));
            templates.extend(template.map(|template| (material.name().to_owned(), template)));
            // The host may have removed the template.
            loaded
                .err()
                .filter(|error| !matches!(error, Error::StaleHandle))
                .into_iter()
                .for_each(&mut report);
        }
        for (name, _) in unmatched.iter().filter(|_| !document.diagnostics.has_errors()) {
            let gone = Diagnostic::warning(
                Code::UnknownName,
                format!("`{name}` is no longer in this file, so it stays as it was"),
            );
            changes
                .diagnostics
                .push(gone.with_help("put it back, or remove its template").in_file(&self.path));
        }
        templates.extend(unmatched);
        changes.diagnostics.extend(document.diagnostics);
    }
}
