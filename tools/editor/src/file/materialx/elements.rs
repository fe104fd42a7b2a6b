//! Finds the elements that a loaded material came from, and follows the references between elements.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use matgraph::Material;
use matgraph::files::Place;

use super::tree::{ROOT, Tree};

/// The element of each named node and parameter that the file itself has. That of the results is under `None`.
pub type Elements = HashMap<Option<String>, usize>;

pub fn of(material: &Material, tree: &Tree, file: &Path) -> Elements {
    let graph = material.graph();
    let at = |place: Option<&Place>| {
        tree.at(place.filter(|own| own.source().path() == file)?.range().start)
    };
    let nodes = graph.nodes().filter_map(|(_, node)| Some((node.name()?, at(node.place())?)));
    let parameters =
        graph.parameters().iter().filter_map(|own| Some((&*own.name, at(own.place.as_ref())?)));
    let mut elements: Elements =
        nodes.chain(parameters).map(|(name, element)| (Some(name.to_owned()), element)).collect();
    let own = material.name().split('/').try_fold(ROOT, |scope, name| tree.child(scope, name));
    // A shader that stands for its material has one position, and that is the node's.
    let own = own.filter(|own| !elements.values().any(|other| other == own));
    elements.extend(own.map(|own| (None, own)));
    elements
}

/// A port, the attribute by which it names another element, and that element.
pub struct Reference {
    pub port: usize,
    pub attribute: &'static str,
    pub target: usize,
}

pub fn references(tree: &Tree) -> Vec<Reference> {
    let all = tree.all();
    let by_name: HashMap<(usize, String), usize> =
        all.iter().map(|&own| ((tree[own].parent, tree[own].name()), own)).collect();
    let find = |scope: usize, name: String| {
        by_name.get(&(scope, name.clone())).or_else(|| by_name.get(&(ROOT, name))).copied()
    };
    let mut found = Vec::new();
    for port in all {
        // An input belongs to a node or a graph, and sees what that sees.
        let parent = tree[port].parent;
        let scope = if tree[port].tag() == "input" { tree[parent].parent } else { parent };
        for attribute in ["nodename", "interfacename", "material", "nodegraph"] {
            let Some(target) = tree[port].get(attribute).and_then(|name| find(scope, name)) else {
                continue;
            };
            found.push(Reference { port, attribute, target });
            if tree[target].tag() == "nodegraph" {
                let named = tree[port].get("output").and_then(|name| find(target, name));
                let first =
                    tree[target].children.iter().copied().find(|&own| tree[own].tag() == "output");
                found.extend(named.or(first).map(|target| Reference {
                    port,
                    attribute: "output",
                    target,
                }));
            }
        }
    }
    found
}

pub fn rename(tree: &mut Tree, element: usize, name: &str) {
    if tree[element].name() == name {
        return;
    }
    let name = free_name(tree, tree[element].parent, name);
    for reference in references(tree).into_iter().filter(|own| own.target == element) {
        tree.set(reference.port, reference.attribute, Some(&name));
    }
    tree.set(element, "name", Some(&name));
}

/// Removes those of the elements that nothing reads any more, with the ports of graphs that only led to them.
pub fn remove_unread(tree: &mut Tree, mut doomed: HashSet<usize>) {
    while !doomed.is_empty() {
        let references = references(tree);
        let is_graphs = |own: &&Reference| tree[tree[own.port].parent].tag() == "nodegraph";
        let leading =
            references.iter().filter(is_graphs).filter(|own| doomed.contains(&own.target));
        let leading: Vec<usize> = leading.map(|own| own.port).collect();
        doomed.extend(leading);
        let read: HashSet<usize> = references.iter().map(|own| own.target).collect();
        let unread: Vec<usize> = doomed.extract_if(|own| !read.contains(own)).collect();
        if unread.is_empty() {
            return;
        }
        unread.into_iter().for_each(|element| tree.remove(element));
    }
}

/// A name like `wish` that MaterialX allows, and that no child of `scope` has.
pub fn free_name(tree: &Tree, scope: usize, wish: &str) -> String {
    let plain = wish.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let taken: HashSet<String> = tree[scope].children.iter().map(|&own| tree[own].name()).collect();
    crate::sheet::free_name(&plain, |name| taken.contains(name))
}
