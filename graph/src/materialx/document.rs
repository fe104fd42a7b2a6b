//! A document with its includes merged in, and its elements indexed by name.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::xml::{Element, ElementId, Elements};
use super::{library, spelling, standard, upgrade};
use crate::check::cycle_error;
use crate::limits::{self, nesting_error};
use crate::load::request::{check_chain, text};
use crate::{Code, Diagnostic, Diagnostics, Limits, Request};

/// Where names are unique: a node graph, or `None` for the top level of all the files.
pub(crate) type Scope = Option<ElementId>;

/// The tags that are not nodes.
pub(super) const STRUCTURE: &[&str] = &[
    "attributedef",
    "backdrop",
    "collection",
    "comment",
    "geominfo",
    "geompropdef",
    "implementation",
    "input",
    "look",
    "lookgroup",
    "newline",
    "nodedef",
    "nodegraph",
    "output",
    "propertyset",
    "targetdef",
    "shader",
    "token",
    "typedef",
    "unitdef",
    "unittypedef",
    "variantset",
    "xi:include",
];

#[derive(Default)]
pub(crate) struct Mtlx {
    pub(crate) elements: Elements,
    /// The children of every file's root, those of included files first.
    pub(crate) top: Vec<ElementId>,
    /// The top-level elements that come from the host's libraries, in the order of their ids.
    borrowed: Vec<ElementId>,
    names: FxHashMap<(Scope, SmolStr), ElementId>,
    /// Node definitions by the tag of their nodes.
    pub(super) definitions: FxHashMap<SmolStr, Vec<ElementId>>,
    /// The definition that was chosen for each node. It is kept because each of a node's inputs may
    /// ask again.
    pub(super) chosen_definitions: RefCell<FxHashMap<ElementId, Option<ElementId>>>,
    /// The graph that implements each node definition, and the reverse.
    pub(super) implementations: FxHashMap<ElementId, ElementId>,
    pub(crate) interfaces: FxHashMap<ElementId, ElementId>,
    /// The definitions that have an implementation in source code, which we cannot import.
    pub(super) hand_written: FxHashSet<ElementId>,
    /// For each definition that inherits from a standard one, the element that stands for that.
    pub(super) standard_bases: FxHashMap<ElementId, ElementId>,
    /// The `unit` elements by name.
    pub(super) units: FxHashMap<SmolStr, ElementId>,
}

/// A name without its namespace.
pub(super) fn unqualified(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or_default()
}

/// Adds the elements of one file under their present names, and returns its root.
pub(super) fn parse_file(
    elements: &mut Elements,
    path: &Path,
    bytes: &[u8],
    limits: &Limits,
) -> Result<ElementId, Diagnostic> {
    ["<,", "="].into_iter().try_for_each(|marks| limits.check_punctuation(path, bytes, marks))?;
    let root = elements.parse(&text(path, bytes)?, limits.nesting)?;
    upgrade::rename(elements, root);
    Ok(root)
}

/// An included file's elements join the including file's, so they take the colour space and the
/// file prefix of that file, unless their own states them.
pub(super) fn inherit_root_attributes(included: &mut Element, including: &Element) {
    for name in ["colorspace", "fileprefix"] {
        if let (None, Some(value)) = (included.raw(name), including.raw(name)) {
            included.set(name, value);
        }
    }
}

struct Includes<'r> {
    request: &'r Request<'r>,
    chain: Vec<PathBuf>,
    seen: FxHashSet<PathBuf>,
    faults: &'r mut Diagnostics,
}

impl Mtlx {
    pub(crate) fn read(
        request: &Request<'_>,
        faults: &mut Diagnostics,
    ) -> Result<Mtlx, Diagnostic> {
        let mut mtlx = Mtlx::default();
        let mut includes =
            Includes { request, chain: Vec::new(), seen: FxHashSet::default(), faults };
        mtlx.add_file(request.path(), request.bytes(), None, &mut includes)?;
        spelling::check(&mtlx.elements, faults);
        mtlx.index(request, faults);
        Ok(mtlx)
    }

    /// A document whose elements another format has made: those under `root`, and `definitions`.
    pub(crate) fn assemble(
        mut elements: Elements,
        root: ElementId,
        definitions: Vec<ElementId>,
        request: &Request<'_>,
        faults: &mut Diagnostics,
    ) -> Mtlx {
        upgrade::rename(&mut elements, root);
        let top = [definitions, elements[root].children.clone()].concat();
        let mut mtlx = Mtlx { elements, top, ..Mtlx::default() };
        mtlx.index(request, faults);
        mtlx
    }

    /// Indexes and upgrades the elements, and completes them from the libraries.
    fn index(&mut self, request: &Request<'_>, faults: &mut Diagnostics) {
        let top = std::mem::take(&mut self.top);
        self.top = self.index_names(top, faults);
        self.index_definitions();
        upgrade::rewrite(self, 0);
        standard::add_bases(self, 0);
        library::complete(self, request, faults);
        self.check_inheritance(request.limits().nesting, faults);
    }

    /// Adds a file and its includes. It recurses once for each level of includes, which is limited.
    fn add_file(
        &mut self,
        path: &Path,
        bytes: &[u8],
        including: Option<ElementId>,
        includes: &mut Includes<'_>,
    ) -> Result<(), Diagnostic> {
        let (request, limits) = (includes.request, includes.request.limits());
        let root = parse_file(&mut self.elements, path, bytes, &limits)?;
        if let Some(including) = including {
            let including = self.elements[including].clone();
            inherit_root_attributes(&mut self.elements[root], &including);
        }
        includes.chain.push(includes.request.resolver().normalize(path));
        for include in self.elements.tagged(root, "xi:include").collect::<Vec<_>>() {
            let element = &self.elements[include];
            let place = element.place_of("href");
            let path =
                library::locate_include(request, path, element.get("href").unwrap_or_default());
            let added =
                check_chain(&includes.chain, &path, "includes", limits.nesting).and_then(|()| {
                    if !includes.seen.insert(path.clone()) {
                        return Ok(());
                    }
                    self.add_file(&path, &request.read(&path)?, Some(root), includes)
                });
            includes.faults.keep(added.map_err(|fault| fault.at(place)));
        }
        includes.chain.pop();
        self.top.extend(&self.elements[root].children);
        Ok(())
    }

    /// Indexes top-level elements and all in their graphs, and returns those that stay.
    fn index_names(&mut self, mut top: Vec<ElementId>, faults: &mut Diagnostics) -> Vec<ElementId> {
        top.retain(|&id| self.index_name(None, id, faults));
        self.index_graphs(top.clone(), faults);
        top
    }

    fn index_graphs(&mut self, mut pending: Vec<ElementId>, faults: &mut Diagnostics) {
        while let Some(graph) = pending.pop() {
            if self.elements[graph].tag == "nodegraph" {
                let mut members = std::mem::take(&mut self.elements[graph].children);
                members.retain(|&id| self.index_name(Some(graph), id, faults));
                pending.extend(&members);
                self.elements[graph].children = members;
            }
        }
    }

    /// Indexes elements that have been copied from libraries. Of two definitions with one name the
    /// first stays, so the document's own wins. A graph stays regardless, since its definition
    /// finds it without its name.
    pub(super) fn index_borrowed(&mut self, mut copies: Vec<ElementId>) {
        // Warnings about a library's names do not concern this document's author.
        let ignored = &mut Diagnostics::default();
        copies
            .retain(|&id| self.index_name(None, id, ignored) || self.elements[id].tag != "nodedef");
        self.index_graphs(copies.clone(), ignored);
        self.borrowed.extend(copies);
        self.index_definitions();
    }

    /// Whether a top-level element comes from a library.
    pub(super) fn is_borrowed(&self, id: ElementId) -> bool {
        self.borrowed.binary_search_by_key(&id.index(), |id| id.index()).is_ok()
    }

    /// Indexes an element's name, and returns whether the element is kept. As in MaterialX, only
    /// the first of each name is.
    fn index_name(&mut self, scope: Scope, id: ElementId, faults: &mut Diagnostics) -> bool {
        let element = &self.elements[id];
        let Some(name) = element.get("name") else { return true };
        let namespace = self.elements.inherited(id, "namespace").filter(|_| scope.is_none());
        let full =
            namespace.map_or(name.into(), |(_, namespace)| format_smolstr!("{namespace}:{name}"));
        let first = *self.names.entry((scope, full)).or_insert(id);
        if namespace.is_some() {
            self.names.entry((scope, name.into())).or_insert(id);
        }
        if first != id && self.elements[first].parent == element.parent {
            let message = format!("the name `{name}` is taken, so this element is left out");
            let warning = Diagnostic::warning(Code::DuplicateName, message).with_help("rename it");
            faults.push(warning.at(element.place_of("name")));
        }
        first == id
    }

    fn index_definitions(&mut self) {
        self.definitions.clear();
        self.chosen_definitions.take();
        for &id in self.top.iter().chain(&self.borrowed) {
            let element = &self.elements[id];
            if element.tag == "nodedef" {
                let tag = unqualified(element.raw("node").unwrap_or_default());
                self.definitions.entry(tag.into()).or_default().push(id);
            }
            if element.tag == "unitdef" {
                for unit in self.elements.tagged(id, "unit") {
                    self.units.entry(self.elements[unit].name().into()).or_insert(unit);
                }
            }
            let graph = match element.tag.as_str() {
                "nodegraph" => Some(id),
                "implementation" => self.referent(id, "nodegraph"),
                _ => None,
            };
            let Some(definition) = self.referent(id, "nodedef") else { continue };
            if let Some(graph) = graph {
                self.implementations.entry(definition).or_insert(graph);
                self.interfaces.insert(graph, definition);
            } else if element.tag == "implementation" {
                self.hand_written.insert(definition);
            }
        }
    }

    /// Adds a node, under a new name, to the scope of the element `beside`.
    pub(super) fn add_node(&mut self, beside: ElementId, tag: &str, ty: &str) -> ElementId {
        let scope = self.scope_of(beside);
        let base = self.elements[beside].name();
        let mut names = (self.elements.len()..).map(|number| format!("{base}_{tag}{number}"));
        let name = names.find(|name| self.find(scope, name).is_none()).unwrap_or_default();
        let parent = self.elements[beside].parent.unwrap_or(beside);
        let node = self.elements.add(parent, beside, tag, &[("name", &name), ("type", ty)]);
        self.names.insert((scope, name.into()), node);
        node
    }

    pub(super) fn find(&self, scope: Scope, name: &str) -> Option<ElementId> {
        self.names.get(&(scope, name.into())).copied()
    }

    /// The top-level element that an attribute of `id` names, in its namespace or outside it.
    pub(super) fn referent(&self, id: ElementId, attribute: &str) -> Option<ElementId> {
        self.resolve(id, self.elements[id].get(attribute)?)
    }

    /// The top-level element that `id` means by `name`.
    pub(super) fn resolve(&self, id: ElementId, name: &str) -> Option<ElementId> {
        let namespace = self.elements.inherited(id, "namespace");
        let within = namespace.and_then(|(_, space)| self.find(None, &format!("{space}:{name}")));
        within.or_else(|| self.find(None, name))
    }

    pub(super) fn members(&self, scope: Scope) -> &[ElementId] {
        scope.map_or(&self.top, |graph| &self.elements[graph].children)
    }

    /// The scope that holds a node, a graph, or an input or output of a graph.
    pub(crate) fn scope_of(&self, id: ElementId) -> Scope {
        self.elements[id].parent.filter(|&parent| self.elements[parent].parent.is_some())
    }

    pub(crate) fn is_node(&self, id: ElementId) -> bool {
        !STRUCTURE.contains(&self.elements[id].tag.as_str())
    }

    /// Whether an element is a node at the top level or in a graph, and not a part of a look or the like.
    pub(super) fn is_placed_node(&self, id: ElementId) -> bool {
        let holds_nodes = |parent: &Element| parent.parent.is_none() || parent.tag == "nodegraph";
        self.is_node(id)
            && self.elements[id].parent.is_some_and(|id| holds_nodes(&self.elements[id]))
    }

    /// The element at a name path such as `graph/output`.
    pub(super) fn at_path(&self, path: &str) -> Option<ElementId> {
        path.split('/').try_fold(None, |scope, name| self.find(scope, name).map(Some))?
    }

    pub(crate) fn path_of(&self, id: ElementId) -> String {
        let outward = std::iter::successors(Some(id), |&id| self.scope_of(id));
        let mut names: Vec<&str> = outward.map(|id| self.elements[id].name()).collect();
        names.reverse();
        names.join("/")
    }

    /// The elements that one inherits from, nearest first. The iterator is endless if they form a
    /// cycle.
    pub(super) fn bases(&self, id: ElementId) -> impl Iterator<Item = ElementId> {
        let base = |&id: &ElementId| match self.scope_of(id) {
            None => self.standard_bases.get(&id).copied().or_else(|| self.referent(id, "inherit")),
            scope => self.find(scope, self.elements[id].get("inherit")?),
        };
        std::iter::successors(base(&id), base)
    }

    fn check_inheritance(&self, nesting: usize, faults: &mut Diagnostics) {
        for id in self.elements.since(0).filter(|&id| self.elements[id].get("inherit").is_some()) {
            let element = &self.elements[id];
            let bases = Vec::from_iter(self.bases(id).take(nesting + 1));
            let fault = match bases.iter().position(|&base| base == id) {
                Some(end) => {
                    let path = std::iter::once(&id).chain(&bases[..end]);
                    cycle_error("elements", path.map(|&id| self.elements[id].name()).collect())
                }
                None if bases.len() > nesting => nesting_error("inherited elements", nesting),
                None if bases.is_empty() => {
                    let base = element.get("inherit").unwrap_or_default();
                    let known =
                        self.members(self.scope_of(id)).iter().map(|&id| self.elements[id].name());
                    Diagnostic::warning(
                        Code::UnknownName,
                        format!("there is no `{base}` to inherit from"),
                    )
                    .suggest(base, known)
                }
                None => continue,
            };
            faults.push(fault.at(element.place_of("inherit")));
        }
    }

    /// An element's input of this name, or else the nearest that it inherits.
    pub(crate) fn active_input(&self, id: ElementId, name: &str) -> Option<ElementId> {
        let mut owners = std::iter::once(id).chain(self.bases(id).take(limits::NESTING));
        owners.find_map(|owner| self.elements.input(owner, name))
    }

    /// The children with this tag of an element and of those that it inherits from. An
    /// element's own child hides an inherited one of the same name.
    pub(crate) fn active(&self, id: ElementId, tag: &str) -> Vec<ElementId> {
        let mut children: Vec<ElementId> = self.elements.tagged(id, tag).collect();
        for base in self.bases(id).take(limits::NESTING) {
            let own: FxHashSet<&str> =
                children.iter().map(|&id| self.elements[id].name()).collect();
            let inherited = self.elements.tagged(base, tag);
            children.extend(inherited.filter(|&child| !own.contains(self.elements[child].name())));
        }
        children
    }
}
