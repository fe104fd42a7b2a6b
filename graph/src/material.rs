//! What a file describes: a graph, and the overrides of an instance of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use smol_str::SmolStr;

use crate::{Diagnostic, Diagnostics, Graph, ParameterId, Texture, Value};

/// A named graph with overrides. Materials that share a graph share its templates.
#[derive(Clone, Debug)]
pub struct Material {
    name: SmolStr,
    graph: Arc<Graph>,
    parent: Option<Parent>,
    overrides: Vec<(ParameterId, Value)>,
    pub(crate) gltf_index: Option<usize>,
}

/// The material that an instance file names, and how the file names it.
#[derive(Clone, Debug)]
pub(crate) struct Parent {
    pub(crate) path: PathBuf,
    /// Needed where the file holds several materials.
    pub(crate) element: Option<SmolStr>,
    pub(crate) material: Arc<Material>,
}

impl Material {
    /// The material's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The graph, which an instance shares with its parent.
    pub fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// The index by which the primitives of its glTF file refer to it. That of the default
    /// material follows the file's own.
    pub fn gltf_index(&self) -> Option<usize> {
        self.gltf_index
    }

    /// An instance of `parent`, which is stored in the file at `path`.
    pub fn instance_of(name: &str, parent: Material, path: &Path) -> Material {
        let element = Some(parent.name.clone());
        Material::child(name, Parent { path: path.to_owned(), element, material: parent.into() })
    }

    pub(crate) fn child(name: &str, parent: Parent) -> Material {
        let graph = parent.material.graph.clone();
        Material {
            name: name.into(),
            graph,
            parent: Some(parent),
            overrides: Vec::new(),
            gltf_index: None,
        }
    }

    pub(crate) fn parent(&self) -> Option<&Parent> {
        self.parent.as_ref()
    }

    /// Overrides a parameter or a switch.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<(), Diagnostic> {
        let id = self.graph.find_parameter(name)?;
        let value = self.graph.parameters()[id.index()].accept(&value.into())?;
        match self.overrides.binary_search_by_key(&id, |entry| entry.0) {
            Ok(at) => self.overrides[at].1 = value,
            Err(at) => self.overrides.insert(at, (id, value)),
        }
        Ok(())
    }

    /// The value of a parameter or a switch: an override, an inherited one, or the default.
    pub fn get(&self, name: &str) -> Result<&Value, Diagnostic> {
        Ok(self.value(self.graph.find_parameter(name)?))
    }

    /// The value of each of the graph's parameters, in their order.
    pub fn values(&self) -> Vec<&Value> {
        let mut values: Vec<&Value> = self.graph.parameters().iter().map(|p| &p.default).collect();
        self.overrides().into_iter().for_each(|(id, value)| values[id.index()] = value);
        values
    }

    pub(crate) fn value(&self, id: ParameterId) -> &Value {
        let overridden = self.lineage().find_map(|material| {
            let at = material.overrides.binary_search_by_key(&id, |entry| entry.0).ok()?;
            Some(&material.overrides[at].1)
        });
        overridden.unwrap_or(&self.graph.parameters()[id.index()].default)
    }

    /// The overrides, inherited ones included, in the order of the parameters.
    pub fn overrides(&self) -> Vec<(ParameterId, &Value)> {
        let all = self.lineage().flat_map(|material| &material.overrides);
        let mut overrides: Vec<_> = all.map(|(id, value)| (*id, value)).collect();
        overrides.sort_by_key(|entry| entry.0);
        overrides.dedup_by_key(|entry| entry.0);
        overrides
    }

    pub(crate) fn own_overrides(&self) -> &[(ParameterId, Value)] {
        &self.overrides
    }

    /// The same overrides on [`Graph::showing`] an output.
    pub fn showing(&self, output: &str) -> Result<Material, Diagnostics> {
        let graph = self.graph.showing(output)?;
        graph.check()?;
        let overrides = self.overrides().into_iter().map(|(id, value)| (id, value.clone()));
        Ok(Material { name: output.into(), overrides: overrides.collect(), ..graph.into() })
    }

    /// A copy of the graph whose defaults are this material's values.
    pub(crate) fn flattened(&self) -> Graph {
        let mut graph = Graph::clone(&self.graph);
        graph.values_mut().zip(self.values()).for_each(|(default, value)| *default = value.clone());
        graph
    }

    /// A copy, without a parent, in which `replace` gives each texture outside the subgraphs.
    pub fn with_textures(&self, mut replace: impl FnMut(&Texture) -> Texture) -> Material {
        let mut graph = self.flattened();
        for value in graph.values_mut() {
            if let Value::Texture(texture) = value {
                *texture = replace(texture);
            }
        }
        Material { name: self.name.clone(), gltf_index: self.gltf_index, ..graph.into() }
    }

    /// This material, then its parents.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Material> {
        std::iter::successors(Some(self), |material| Some(&material.parent.as_ref()?.material))
    }
}

impl From<Graph> for Material {
    fn from(graph: Graph) -> Material {
        let name = graph.name().into();
        Material {
            name,
            graph: Arc::new(graph),
            parent: None,
            overrides: Vec::new(),
            gltf_index: None,
        }
    }
}

/// Materials are equal when their names, graphs and values are.
impl PartialEq for Material {
    fn eq(&self, other: &Material) -> bool {
        let mut names = self.graph.parameters().iter().map(|parameter| &parameter.name);
        self.name == other.name
            && self.graph == other.graph
            && names.all(|name| self.get(name).ok() == other.get(name).ok())
    }
}
