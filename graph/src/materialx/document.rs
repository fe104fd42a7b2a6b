//! A document with its includes merged in, and its elements indexed by name.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::xml::{ElementId, Elements};
use super::{spelling, upgrade};
use crate::check::cycle_error;
use crate::limits::{self, nesting_error};
use crate::load::paths;
use crate::load::request::{check_chain, text};
use crate::{Code, Diagnostic, Diagnostics, Request};

/// Where names are unique: a node graph, or `None` for the top level of all the files.
pub(super) type Scope = Option<ElementId>;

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
pub(super) struct Mtlx {
    pub(super) elements: Elements,
    /// The children of every file's root, those of included files first.
    pub(super) top: Vec<ElementId>,
    names: FxHashMap<(Scope, SmolStr), ElementId>,
    /// Node definitions by the tag of their nodes.
    pub(super) definitions: FxHashMap<SmolStr, Vec<ElementId>>,
    /// The graph that implements each node definition, and the reverse.
    pub(super) implementations: FxHashMap<ElementId, ElementId>,
    pub(super) interfaces: FxHashMap<ElementId, ElementId>,
}

struct Includes<'r> {
    request: &'r Request<'r>,
    chain: Vec<PathBuf>,
    seen: FxHashSet<PathBuf>,
    faults: &'r mut Diagnostics,
}

impl Mtlx {
    pub(super) fn read(
        request: &Request<'_>,
        faults: &mut Diagnostics,
    ) -> Result<Mtlx, Diagnostic> {
        let mut mtlx = Mtlx::default();
        let mut includes =
            Includes { request, chain: Vec::new(), seen: FxHashSet::default(), faults };
        mtlx.add_file(request.path(), request.bytes(), &mut includes)?;
        spelling::check(&mtlx.elements, faults);
        mtlx.index_names(faults);
        mtlx.index_definitions();
        mtlx.check_inheritance(request.limits().nesting, faults);
        upgrade::rewrite(&mut mtlx);
        Ok(mtlx)
    }

    /// Recurses once for each level of includes, which is limited.
    fn add_file(
        &mut self,
        path: &Path,
        bytes: &[u8],
        includes: &mut Includes<'_>,
    ) -> Result<(), Diagnostic> {
        let limits = includes.request.limits();
        ["<,", "="]
            .into_iter()
            .try_for_each(|marks| limits.check_punctuation(path, bytes, marks))?;
        let source = text(path, bytes)?;
        let root = self.elements.parse(&source, limits.nesting)?;
        upgrade::rename(&mut self.elements, root);
        includes.chain.push(paths::normalize(source.path()));
        for include in self.elements.tagged(root, "xi:include").collect::<Vec<_>>() {
            let element = &self.elements[include];
            let place = element.place_of("href");
            let path = paths::beside(source.path(), element.get("href").unwrap_or_default());
            let added =
                check_chain(&includes.chain, &path, "includes", limits.nesting).and_then(|()| {
                    if !includes.seen.insert(path.clone()) {
                        return Ok(());
                    }
                    self.add_file(&path, &includes.request.read(&path)?, includes)
                });
            includes.faults.keep(added.map_err(|fault| fault.at(place)));
        }
        includes.chain.pop();
        self.top.extend(&self.elements[root].children);
        Ok(())
    }

    fn index_names(&mut self, faults: &mut Diagnostics) {
        let mut pending: Vec<(Scope, Vec<ElementId>)> = vec![(None, std::mem::take(&mut self.top))];
        while let Some((scope, mut members)) = pending.pop() {
            members.retain(|&id| self.index_name(scope, id, faults));
            let graphs = members.iter().filter(|&&id| self.elements[id].tag == "nodegraph");
            pending.extend(graphs.map(|&id| (Some(id), self.elements[id].children.clone())));
            match scope {
                Some(graph) => self.elements[graph].children = members,
                None => self.top = members,
            }
        }
    }

    /// Whether the element stays. As in MaterialX, the first of a name does.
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
        for &id in &self.top {
            let element = &self.elements[id];
            if element.tag == "nodedef" {
                self.definitions
                    .entry(element.raw("node").unwrap_or_default().into())
                    .or_default()
                    .push(id);
            }
            let graph = match element.tag.as_str() {
                "nodegraph" => Some(id),
                "implementation" => self.referent(id, "nodegraph"),
                _ => None,
            };
            if let (Some(graph), Some(definition)) = (graph, self.referent(id, "nodedef")) {
                self.implementations.entry(definition).or_insert(graph);
                self.interfaces.insert(graph, definition);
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
        let name = self.elements[id].get(attribute)?;
        let namespace = self.elements.inherited(id, "namespace");
        let within = namespace.and_then(|(_, space)| self.find(None, &format!("{space}:{name}")));
        within.or_else(|| self.find(None, name))
    }

    pub(super) fn members(&self, scope: Scope) -> &[ElementId] {
        scope.map_or(&self.top, |graph| &self.elements[graph].children)
    }

    /// The scope that holds a node, a graph, or an input or output of a graph.
    pub(super) fn scope_of(&self, id: ElementId) -> Scope {
        self.elements[id].parent.filter(|&parent| self.elements[parent].parent.is_some())
    }

    pub(super) fn is_node(&self, id: ElementId) -> bool {
        !STRUCTURE.contains(&self.elements[id].tag.as_str())
    }

    /// The element at a name path such as `graph/output`.
    pub(super) fn at_path(&self, path: &str) -> Option<ElementId> {
        path.split('/').try_fold(None, |scope, name| self.find(scope, name).map(Some))?
    }

    pub(super) fn path_of(&self, id: ElementId) -> String {
        let outward = std::iter::successors(Some(id), |&id| self.scope_of(id));
        let mut names: Vec<&str> = outward.map(|id| self.elements[id].name()).collect();
        names.reverse();
        names.join("/")
    }

    /// What an element inherits from, nearest first. Along a cycle it has no end.
    fn bases(&self, id: ElementId) -> impl Iterator<Item = ElementId> {
        let base =
            |&id: &ElementId| self.find(self.scope_of(id), self.elements[id].get("inherit")?);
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
                // The standard library's definitions are built in, and are no elements.
                None if bases.is_empty() && element.tag != "nodedef" => {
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

    /// The children with this tag of an element and of those that it inherits from. An
    /// element's own child hides an inherited one of the same name.
    pub(super) fn active(&self, id: ElementId, tag: &str) -> Vec<ElementId> {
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
