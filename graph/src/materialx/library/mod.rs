//! Completes a document with definitions from the host's libraries.
//!
//! - A document borrows only what it uses and does not define. So a library's materials, its broken
//!   files and its copy of MaterialX's standard library change nothing.
//! - Libraries are scanned when a document first needs them. They are scanned again only if a file
//!   that a document borrows from has changed, or if something that it needs is not found.
//! - A scan that lacks a file is not kept, since that file may take precedence over the others.

mod index;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use self::index::{Index, Key, Offer};
use super::document::{Mtlx, inherit_root_attributes, unqualified};
use super::xml::ElementId;
use super::{geometry, standard, units, upgrade};
use crate::{Diagnostics, Request, Severity};

/// The index of a loader's libraries, which its clones and their threads share.
#[derive(Default)]
pub(crate) struct LibraryCache(Mutex<Option<Arc<Index>>>);

/// The file that `file` includes as `href`: the one beside it, or else the first in a library.
pub(super) fn locate_include(request: &Request<'_>, file: &Path, href: &str) -> PathBuf {
    let beside = request.locate_from(file, href);
    if request.libraries().is_empty() || request.exists(&beside) {
        return beside;
    }
    request.in_libraries(href).find(|path| request.exists(path)).unwrap_or(beside)
}

/// Adds to `mtlx` what it needs from the libraries. If something stays absent, `diagnostics` is
/// told of the unreadable files that might have defined it.
pub(super) fn complete(mtlx: &mut Mtlx, request: &Request<'_>, diagnostics: &mut Diagnostics) {
    // An include that has not arrived may define all that the document lacks.
    if request.libraries().is_empty() || !request.pending().is_empty() {
        return;
    }
    let mut borrower = Borrower {
        request,
        index: None,
        has_scanned: false,
        roots: FxHashMap::default(),
        borrowed: FxHashSet::default(),
    };
    borrower.borrow_all(mtlx);
    let mut absent = absent_keys(mtlx);
    if !absent.is_empty() && !borrower.has_scanned {
        borrower.scan();
        borrower.borrow_all(mtlx);
        absent = absent_keys(mtlx);
    }
    for error in borrower.index.iter().flat_map(|index| &index.unreadable) {
        let text = error.place().map(|place| place.source().text());
        if absent.iter().any(|key| text.is_none_or(|text| text.contains(key.name()))) {
            diagnostics.push(error.clone().with_severity(Severity::Warning));
        }
    }
}

struct Borrower<'r> {
    request: &'r Request<'r>,
    index: Option<Arc<Index>>,
    /// Whether `index` was made for this document, so that its files are current.
    has_scanned: bool,
    /// The document's copy of the root of each file that it borrows from.
    roots: FxHashMap<PathBuf, ElementId>,
    /// The file and the name of each element that has been copied.
    borrowed: FxHashSet<(PathBuf, String)>,
}

impl Borrower<'_> {
    /// Borrows definitions in rounds. Each round borrows what the elements of the previous round
    /// need.
    fn borrow_all(&mut self, mtlx: &mut Mtlx) {
        // One level of definitions takes a round each for the `nodedef`, the `implementation` and
        // the graph. Deeper levels than the limit are refused later anyway.
        let rounds = 3 * (self.request.limits().nesting + 2);
        let (mut start, mut sought) = (0, FxHashSet::default());
        for _ in 0..rounds {
            let mut keys = needs(mtlx, start);
            keys.retain(|key| sought.insert(key.clone()));
            if keys.is_empty() {
                return;
            }
            start = mtlx.elements.len();
            let index = self.current_index(&keys);
            let offers = keys.iter().flat_map(|key| index.offers(key));
            let copies = offers.filter_map(|&offer| self.copy(mtlx, &index, offer)).collect();
            mtlx.index_borrowed(copies);
            upgrade::rewrite(mtlx, start);
            standard::add_bases(mtlx, start);
        }
    }

    /// An index whose files are current, as far as they offer one of `keys`.
    fn current_index(&mut self, keys: &[Key]) -> Arc<Index> {
        let index = self.index.clone().unwrap_or_else(|| self.cached());
        let files: FxHashSet<usize> =
            keys.iter().flat_map(|key| index.offers(key)).map(|offer| offer.file).collect();
        let is_current = |&position: &usize| {
            let file = &index.files[position];
            self.roots.contains_key(&file.path) || file.is_current(self.request)
        };
        if self.has_scanned || files.iter().all(is_current) { index } else { self.scan() }
    }

    /// The loader's index. Other threads wait while the first one builds it, so that it is parsed
    /// only once.
    fn cached(&mut self) -> Arc<Index> {
        let request = self.request;
        let mut cache = request.library_cache().0.lock().unwrap_or_else(PoisonError::into_inner);
        self.has_scanned = cache.is_none();
        let first_scan = || Arc::new(Index::scan(request, request.libraries(), &Index::default()));
        let index = cache.clone().unwrap_or_else(first_scan);
        if request.pending().is_empty() {
            *cache = Some(index.clone());
        }
        self.index.insert(index).clone()
    }

    fn scan(&mut self) -> Arc<Index> {
        let (request, previous) = (self.request, self.index.take().unwrap_or_default());
        let index = Arc::new(Index::scan(request, request.libraries(), &previous));
        if request.pending().is_empty() {
            *request.library_cache().0.lock().unwrap_or_else(PoisonError::into_inner) =
                Some(index.clone());
        }
        self.has_scanned = true;
        self.index.insert(index).clone()
    }

    /// Copies an element into the document, unless an earlier round did.
    fn copy(&mut self, mtlx: &mut Mtlx, index: &Index, offer: Offer) -> Option<ElementId> {
        let file = &index.files[offer.file];
        let name = file.elements[offer.element].name().to_owned();
        if !self.borrowed.insert((file.path.clone(), name)) {
            return None;
        }
        let root = *self.roots.entry(file.path.clone()).or_insert_with(|| {
            let root = mtlx.elements.import_alone(&file.elements[file.root], None);
            let includer = |&at: &usize| index.includers.get(&index.files[at].path).copied();
            let chain = std::iter::successors(includer(&offer.file), includer);
            for outer in chain.take(self.request.limits().nesting).map(|at| &index.files[at]) {
                inherit_root_attributes(&mut mtlx.elements[root], &outer.elements[outer.root]);
            }
            root
        });
        Some(mtlx.elements.import(&file.elements, offer.element, root))
    }
}

/// The definitions that the elements from index `start` on use, and that the document lacks.
fn needs(mtlx: &Mtlx, start: usize) -> Vec<Key> {
    let mut keys = Vec::new();
    for id in mtlx.elements.since(start) {
        let element = &mtlx.elements[id];
        let unresolved = |attribute: &str| {
            let name = element.get(attribute).filter(|_| mtlx.referent(id, attribute).is_none());
            name.map(|name| unqualified(name).into())
        };
        let custom = |name: &smol_str::SmolStr| standard::Definition::named(name).is_none();
        match element.tag.as_str() {
            "nodedef" => {
                keys.extend(unresolved("inherit").filter(custom).map(Key::Definition));
                if mtlx.is_borrowed(id) {
                    keys.push(Key::Implementation(unqualified(element.name()).into()));
                }
            }
            "nodegraph" => keys.extend(unresolved("nodedef").filter(custom).map(Key::Definition)),
            "implementation" => keys.extend(unresolved("nodegraph").map(Key::Graph)),
            "input" => {
                let is_custom = |name: &smol_str::SmolStr| !geometry::is_predefined(name);
                keys.extend(unresolved("defaultgeomprop").filter(is_custom).map(Key::Property));
                if element.name() == "geomprop" {
                    keys.extend(unresolved("value").filter(is_custom).map(Key::Property));
                }
                let unit = element.get("unit").filter(|unit| units::find(mtlx, unit).is_none());
                keys.extend(unit.map(|unit| Key::Unit(unit.into())));
            }
            _ if mtlx.is_placed_node(id) && !standard::serves(&mtlx.elements, id) => {
                let definition = mtlx.definition_of(id);
                let is_complete = |definition: ElementId| {
                    mtlx.fits(id, definition) && mtlx.graph_of(definition).is_some()
                };
                if !definition.is_some_and(is_complete) {
                    keys.push(Key::Node(unqualified(&element.tag).into()));
                    // A USD shader has only the name of its definition, and takes that as its tag.
                    let named = unresolved("nodedef").filter(|name| *name == element.tag);
                    keys.extend(named.map(Key::Definition));
                    let name = definition.map(|definition| mtlx.elements[definition].name());
                    keys.extend(name.map(|name| Key::Implementation(unqualified(name).into())));
                }
            }
            _ => {}
        }
    }
    keys
}

/// The needs that borrowing has left unmet, and that nothing built in meets.
fn absent_keys(mtlx: &Mtlx) -> Vec<Key> {
    let mut keys = needs(mtlx, 0);
    let mut seen = FxHashSet::default();
    keys.retain(|key| match key {
        Key::Node(tag) => crate::NodeDef::builtin(tag).is_none() && seen.insert(key.clone()),
        // A node that lacks an implementation asks for its tag too.
        Key::Implementation(_) => false,
        // Most properties are attributes of the mesh, and have no definition.
        Key::Property(_) => false,
        _ => seen.insert(key.clone()),
    });
    keys
}
