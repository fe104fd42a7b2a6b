//! Finds the definitions in the host's libraries, and keeps their parsed files between documents.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::load::unreadable;
use crate::materialx::document::{parse_file, unqualified};
use crate::materialx::standard;
use crate::materialx::xml::{ElementId, Elements};
use crate::{Diagnostic, Request};

/// What a document can ask of a library. Each name is without its namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// Every `nodedef` of the nodes that have this tag.
    Node(SmolStr),
    /// The `nodedef` of this name.
    Definition(SmolStr),
    /// The node graphs and `implementation` elements of the `nodedef` of this name.
    Implementation(SmolStr),
    /// The node graph that an `implementation` names.
    Graph(SmolStr),
    /// The `geompropdef` of this name.
    Property(SmolStr),
    /// The `unitdef` that has the unit of this name.
    Unit(SmolStr),
}

impl Key {
    pub(super) fn name(&self) -> &str {
        use Key::*;
        let (Node(name) | Definition(name) | Implementation(name) | Graph(name) | Property(name)
        | Unit(name)) = self;
        name
    }
}

/// One parsed file of a library.
pub(super) struct File {
    pub(super) path: PathBuf,
    /// A hash of the contents, which shows a change even if the resolver has no versions.
    hash: blake3::Hash,
    includes: Vec<PathBuf>,
    /// The file's elements. Of a file that defines nothing, only the root is kept.
    pub(super) elements: Elements,
    pub(super) root: ElementId,
    offers: Vec<(Key, ElementId)>,
}

/// A top-level element of one of [`Index::files`].
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub(super) file: usize,
    pub(super) element: ElementId,
}

/// The libraries as they were at one time.
#[derive(Default)]
pub(super) struct Index {
    /// The files, in their order of precedence.
    pub(super) files: Vec<Arc<File>>,
    /// For each file that another includes, the position of the first that does.
    pub(super) includers: FxHashMap<PathBuf, usize>,
    offers: FxHashMap<Key, Vec<Offer>>,
    /// Why some folders and files could not be read.
    pub(super) unreadable: Vec<Diagnostic>,
}

impl Index {
    /// Reads every file of `libraries`, and parses those that differ from their copy in `previous`.
    pub(super) fn scan(request: &Request<'_>, libraries: &[PathBuf], previous: &Index) -> Index {
        let known: FxHashMap<&Path, &Arc<File>> =
            previous.files.iter().map(|file| (file.path.as_path(), file)).collect();
        let (mut index, mut seen) = (Index::default(), FxHashSet::default());
        for library in libraries {
            let mut pending = VecDeque::from(list(request, library).unwrap_or_else(|error| {
                index.unreadable.push(error);
                Vec::new()
            }));
            while let Some(path) = pending.pop_front() {
                if !seen.insert(path.clone()) {
                    continue;
                }
                match File::read(request, &path, known.get(path.as_path()).copied()) {
                    Ok(file) => {
                        pending.extend(file.includes.iter().cloned());
                        index.add(file);
                    }
                    Err(error) => index.unreadable.push(error),
                }
            }
        }
        index
    }

    fn add(&mut self, file: Arc<File>) {
        let position = self.files.len();
        for include in &file.includes {
            self.includers.entry(include.clone()).or_insert(position);
        }
        for (key, element) in &file.offers {
            let offer = Offer { file: position, element: *element };
            self.offers.entry(key.clone()).or_default().push(offer);
        }
        self.files.push(file);
    }

    pub(super) fn offers(&self, key: &Key) -> &[Offer] {
        self.offers.get(key).map_or(&[], Vec::as_slice)
    }
}

/// The MaterialX files of one library. Those in its folder `libraries` come first, since a folder
/// of the search path keeps its definitions there, and may hold unrelated documents elsewhere.
fn list(request: &Request<'_>, library: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let is_materialx =
        |path: &Path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("mtlx"));
    if is_materialx(library) && request.exists(library) {
        return Ok(vec![request.resolver().normalize(library)]);
    }
    let listed = request.resolver().list(library).map_err(|error| {
        let error = unreadable(library, &error);
        request.pending().note(&error);
        if error.pending().is_some() {
            return error;
        }
        error
            .with_help("a library is a folder, or one `.mtlx` file")
            .with_other_case(request.resolver(), library)
    })?;
    let mut files: Vec<PathBuf> = listed
        .iter()
        .filter(|path| is_materialx(path))
        .map(|path| request.resolver().normalize(path))
        .collect();
    let preferred = request.resolver().normalize(&library.join("libraries"));
    files.sort_by(|a, b| (!a.starts_with(&preferred), a).cmp(&(!b.starts_with(&preferred), b)));
    Ok(files)
}

impl File {
    fn read(
        request: &Request<'_>,
        path: &Path,
        known: Option<&Arc<File>>,
    ) -> Result<Arc<File>, Diagnostic> {
        let bytes = request.read(path)?;
        let hash = blake3::hash(&bytes);
        if let Some(known) = known.filter(|known| known.hash == hash) {
            return Ok(known.clone());
        }
        let mut elements = Elements::default();
        let mut root = parse_file(&mut elements, path, &bytes, &request.limits())?;
        let includes =
            elements.tagged(root, "xi:include").filter_map(|id| elements[id].get("href"));
        let includes = includes.map(|href| super::locate_include(request, path, href)).collect();
        let offers = offers(&elements, root);
        if offers.is_empty() {
            let mut bare = Elements::default();
            root = bare.import_alone(&elements[root], None);
            elements = bare;
        }
        Ok(Arc::new(File { path: path.to_owned(), hash, includes, elements, root, offers }))
    }

    /// Whether the file still has these contents. Reading it through the request also tells hot
    /// reload that the document depends on it.
    pub(super) fn is_current(&self, request: &Request<'_>) -> bool {
        request.read(&self.path).is_ok_and(|bytes| blake3::hash(&bytes) == self.hash)
    }
}

/// What a file defines. Its materials, and MaterialX's own definitions, are left out.
fn offers(elements: &Elements, root: ElementId) -> Vec<(Key, ElementId)> {
    let name = |id: ElementId, attribute: &str| {
        SmolStr::new(unqualified(elements[id].raw(attribute).unwrap_or_default()))
    };
    let named_graphs: FxHashSet<SmolStr> =
        elements.tagged(root, "implementation").map(|id| name(id, "nodegraph")).collect();
    let has_no_material = elements.tagged(root, "surfacematerial").next().is_none();
    let mut offers = Vec::new();
    for &id in &elements[root].children {
        let element = &elements[id];
        match element.tag.as_str() {
            "nodedef" if !standard::is_definition(elements, id) => {
                offers.push((Key::Node(name(id, "node")), id));
                offers.push((Key::Definition(name(id, "name")), id));
            }
            "nodegraph" | "implementation" if element.get("nodedef").is_some() => {
                offers.push((Key::Implementation(name(id, "nodedef")), id));
            }
            "geompropdef" => offers.push((Key::Property(name(id, "name")), id)),
            "unitdef" => {
                let units = elements.tagged(id, "unit");
                offers.extend(units.map(|unit| (Key::Unit(name(unit, "name")), id)));
            }
            _ => {}
        }
        // An `implementation` may name a graph in another file, but hardly ever one that belongs to
        // a material.
        if element.tag == "nodegraph"
            && (has_no_material || named_graphs.contains(&name(id, "name")))
        {
            offers.push((Key::Graph(name(id, "name")), id));
        }
    }
    offers
}
