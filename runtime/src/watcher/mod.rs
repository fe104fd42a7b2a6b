//! Hot reload: keeps a library in step with its files.
//!
//! The watcher compares the versions of paths, and holds no file open, so an editor may save by
//! renaming. It scans often, unless the system would tell it of a change.

mod notices;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use matgraph_graph::{Code, Diagnostic, Diagnostics, Loader, Material, Resolver, Script};
use rustc_hash::{FxHashMap, FxHashSet};
use web_time::Instant;

use self::notices::Notices;
use crate::jobs::JobKind;
use crate::stamps::{Stamps, recording};
use crate::workers::Workers;
use crate::{Error, Library, Template};

const INTERVAL: Duration = Duration::from_millis(50);
/// The system does not report every change, such as one by another machine on a network share.
const QUIET_INTERVAL: Duration = Duration::from_secs(1);
/// Only one scan in this many looks for absent files, since each set of tiles has up to a hundred
/// of them.
const SCANS_FOR_EACH_FULL_ONE: u32 = 10;

/// Loads materials and passes, and loads them again when they, their includes or their parents
/// change, or when a file that they lacked appears. It does the same for every image of the library.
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
    files: Vec<WatchedFile>,
    scans: Option<Workers<(), Stamps>>,
    notices: Arc<Notices>,
    last_start: Option<Instant>,
    scans_started: u32,
    /// The files that the last scan found changed. A file is read only once two scans agree, so
    /// that it is not read in the middle of a save.
    unconfirmed: Stamps,
}

struct WatchedFile {
    path: PathBuf,
    stamps: Stamps,
    /// The files that the last load lacked. If there are any, that load changed nothing.
    awaited: Vec<PathBuf>,
    /// The file's materials, or `None` for the script of a pass.
    materials: Option<Vec<WatchedMaterial>>,
}

struct WatchedMaterial {
    name: String,
    template: Template,
    /// Whether it has been reported in [`Changes::missing`], and has not come back.
    is_missing: bool,
}

/// Which files a scan looks at.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    All,
    Present,
}

/// What a watcher has done.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// The materials that have loaded for the first time.
    pub added: Vec<(Material, Template)>,
    /// The files that were loaded again, images included.
    pub reloaded: Vec<PathBuf>,
    /// The templates whose materials have left their files, or whose files are gone. Each draws until
    /// the host removes it. If the host does and the material comes back, that is added anew.
    pub missing: Vec<Template>,
    /// What is wrong with the files. A broken material stays as it was.
    pub diagnostics: Diagnostics,
}

impl Watcher {
    /// A watcher of nothing yet. It follows the files that it takes from the loader's
    /// [libraries](Loader::add_library) too.
    pub fn new(loader: Loader) -> Watcher {
        Watcher {
            loader,
            files: Vec::new(),
            scans: None,
            notices: Arc::default(),
            last_start: None,
            scans_started: 0,
            unconfirmed: Vec::new(),
        }
    }

    /// Adds the materials of a file to a library, and watches it, even if it is broken or absent.
    /// If it lacks a file that has not arrived, a later update adds the materials.
    pub fn add(&mut self, library: &mut Library, path: impl AsRef<Path>) -> Changes {
        let mut file = WatchedFile {
            path: path.as_ref().to_owned(),
            stamps: Vec::new(),
            awaited: Vec::new(),
            materials: Some(Vec::new()),
        };
        let mut changes = Changes::default();
        file.load(&self.loader, library, &mut changes);
        self.files.push(file);
        self.notices.raise();
        changes
    }

    /// Stops watching a file, by the path that it was added under. Its templates stay in the library,
    /// and are given as missing unless they have been already.
    pub fn remove(&mut self, path: impl AsRef<Path>) -> Changes {
        let files = self.files.extract_if(.., |file| file.path == path.as_ref());
        let materials = files.flat_map(|file| file.materials.unwrap_or_default());
        let missing = materials.filter(|own| !own.is_missing).map(|own| own.template).collect();
        Changes { missing, ..Changes::default() }
    }

    /// Reads the script of a pass, and watches it for every pass that has it. While the script is
    /// [pending](Diagnostics::pending), it is not watched, and the call is to be repeated.
    pub fn add_script(&mut self, path: impl AsRef<Path>) -> Result<Script, Diagnostics> {
        let (script, stamps) =
            recording(self.loader.resolver(), |resolver| Script::load(&path, resolver.as_ref()));
        if awaited_in(script.as_ref().err()).is_empty() {
            let path = path.as_ref().to_owned();
            self.files.push(WatchedFile { path, stamps, awaited: Vec::new(), materials: None });
            self.notices.raise();
        }
        script
    }

    /// The files of materials and scripts for which the resolver has answered "not yet". Updates ask
    /// for them again. One may repeat.
    pub fn awaited_files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().flat_map(|file| &file.awaited).map(PathBuf::as_path)
    }

    /// Reloads what a worker has found changed. Call it in each frame, before the upload.
    pub fn update(&mut self, library: &mut Library) -> Changes {
        let is_due = self.is_scan_due();
        let scans =
            self.scans.get_or_insert_with(|| Workers::new(library.dispatcher(JobKind::Watch)));
        if let Some(((), found)) = scans.take().pop() {
            let earlier: FxHashSet<_> = self.unconfirmed.iter().collect();
            let settled: Stamps =
                found.iter().filter(|own| earlier.contains(own)).cloned().collect();
            self.unconfirmed = found;
            return self.reload(library, &settled);
        }
        if scans.count().pending == 0 && is_due {
            self.last_start = Some(Instant::now());
            self.scans_started = self.scans_started.wrapping_add(1);
            let is_full = self.scans_started.is_multiple_of(SCANS_FOR_EACH_FULL_ONE)
                || !self.unconfirmed.is_empty()
                || self.notices.is_complete();
            let scope = if is_full { Scope::All } else { Scope::Present };
            let scan = Scan::new(&self.files, &self.loader, library, scope);
            let notices = self.notices.clone();
            scans.start((), move || {
                notices.follow(scan.present_files());
                scan.changed()
            });
        }
        Changes::default()
    }

    fn is_scan_due(&self) -> bool {
        // A file that has not arrived is asked for again after each scan.
        let is_quiet = || {
            self.notices.is_quiet()
                && self.unconfirmed.is_empty()
                && self.awaited_files().next().is_none()
        };
        let waited = self.last_start.map(|start| start.elapsed());
        waited.is_none_or(|waited| waited > QUIET_INTERVAL || waited > INTERVAL && !is_quiet())
    }

    /// Looks at every file now, and reloads what has changed.
    pub fn check(&mut self, library: &mut Library) -> Changes {
        let changed = Scan::new(&self.files, &self.loader, library, Scope::All).changed();
        self.reload(library, &changed)
    }

    fn reload(&mut self, library: &mut Library, changed: &Stamps) -> Changes {
        let mut changes = Changes::default();
        let versions: FxHashMap<&Path, _> =
            changed.iter().map(|(path, version)| (path.as_path(), version)).collect();
        let is_stale = |(path, old): &(PathBuf, Option<u64>)| {
            versions.get(path.as_path()).is_some_and(|&new| new != old)
        };
        if changed.is_empty() && self.awaited_files().next().is_none() {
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
        let is_due =
            |file: &&mut WatchedFile| !file.awaited.is_empty() || file.stamps.iter().any(is_stale);
        for file in self.files.iter_mut().filter(is_due) {
            file.load(&self.loader, library, &mut changes);
            if file.awaited.is_empty() {
                changes.reloaded.push(file.path.clone());
            }
        }
        changes
    }
}

/// The files for a worker to look at, with the resolver of each list and the versions that were read.
struct Scan([(Arc<dyn Resolver>, Stamps); 2]);

impl Scan {
    fn new(files: &[WatchedFile], loader: &Loader, library: &Library, scope: Scope) -> Scan {
        let is_scanned =
            |(_, version): &(PathBuf, Option<u64>)| scope == Scope::All || version.is_some();
        let own = files.iter().flat_map(|file| &file.stamps).filter(|stamp| is_scanned(stamp));
        let (image_resolver, mut image_stamps) = library.image_stamps();
        image_stamps.retain(is_scanned);
        Scan([(loader.resolver().clone(), own.cloned().collect()), (image_resolver, image_stamps)])
    }

    /// Where on disk each file is that was there when it was read.
    fn present_files(&self) -> impl Iterator<Item = Option<PathBuf>> {
        self.0.iter().flat_map(|(resolver, stamps)| {
            let present = stamps.iter().filter(|(_, version)| version.is_some());
            present.map(|(path, _)| resolver.path_on_disk(path))
        })
    }

    /// The files whose versions differ now, with their new versions.
    fn changed(self) -> Stamps {
        let changed = |(resolver, stamps): (Arc<dyn Resolver>, Stamps)| {
            stamps.into_iter().filter_map(move |(path, old)| {
                Some(resolver.version(&path)).filter(|new| *new != old).map(|new| (path, new))
            })
        };
        self.0.into_iter().flat_map(changed).collect()
    }
}

fn awaited_in(errors: Option<&Diagnostics>) -> Vec<PathBuf> {
    errors.into_iter().flat_map(Diagnostics::pending).map(Path::to_owned).collect()
}

impl WatchedFile {
    fn load(&mut self, loader: &Loader, library: &mut Library, changes: &mut Changes) {
        let Some(known) = self.materials.take() else {
            let script;
            (script, self.stamps) = recording(loader.resolver(), |resolver| {
                Script::load(&self.path, resolver.as_ref())
            });
            self.awaited = awaited_in(script.as_ref().err());
            if !self.awaited.is_empty() {
                return;
            }
            let reloaded = script.map_err(Error::from).and_then(|own| library.reload_script(&own));
            return reloaded.unwrap_or_else(|error| self.report(error, changes));
        };
        let document;
        (document, self.stamps) = recording(loader.resolver(), |resolver| {
            loader.with_resolver(resolver).load(&self.path)
        });
        self.awaited = awaited_in(Some(&document.diagnostics));
        if !self.awaited.is_empty() {
            self.materials = Some(known);
            return;
        }
        // The only material of a file keeps its template under any name.
        let is_single = (known.len(), document.materials.len(), document.failed) == (1, 1, 0);
        let (mut unmatched, mut materials) = (known, Vec::new());
        for material in &document.materials {
            let at = unmatched.iter().position(|own| is_single || own.name == material.name());
            let old = at.map(|at| unmatched.remove(at));
            if let Some(template) = self.load_material(material, old, library, changes) {
                let name = material.name().to_owned();
                materials.push(WatchedMaterial { name, template, is_missing: false });
            }
        }
        // In a file that has errors, a material may only seem to be absent.
        if !document.diagnostics.has_errors() || !loader.resolver().exists(&self.path) {
            for gone in unmatched.iter_mut().filter(|own| !own.is_missing) {
                gone.is_missing = true;
                changes.missing.push(gone.template);
                if !document.diagnostics.has_errors() {
                    changes.diagnostics.push(self.no_longer_here(&gone.name));
                }
            }
        }
        materials.extend(unmatched);
        self.materials = Some(materials);
        changes.diagnostics.extend(document.diagnostics);
    }

    /// Gives the material's template, unless it has none and cannot be added.
    fn load_material(
        &self,
        material: &Material,
        old: Option<WatchedMaterial>,
        library: &mut Library,
        changes: &mut Changes,
    ) -> Option<Template> {
        if let Some(WatchedMaterial { template, is_missing, .. }) = old {
            match library.reload(template, material) {
                Err(Error::StaleHandle) if is_missing => {}
                // A stale handle means that the host removed the template, because it does not want
                // this material.
                Ok(()) | Err(Error::StaleHandle) => return Some(template),
                Err(error) => {
                    self.report(error, changes);
                    return Some(template);
                }
            }
        }
        let template = library.add(material).map_err(|error| self.report(error, changes)).ok()?;
        changes.added.push((material.clone(), template));
        Some(template)
    }

    fn report(&self, error: Error, changes: &mut Changes) {
        for diagnostic in error.into_diagnostics() {
            changes.diagnostics.push(diagnostic.or_in_file(&self.path));
        }
    }

    fn no_longer_here(&self, name: &str) -> Diagnostic {
        Diagnostic::warning(Code::UnknownName, format!("`{name}` is no longer in this file"))
            .with_help("put it back, or remove its template")
            .in_file(&self.path)
    }
}
