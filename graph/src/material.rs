//! What a file describes: a graph, and the overrides of an instance of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use smol_str::SmolStr;

use crate::{
    Animation, Clip, Code, Diagnostic, Diagnostics, Graph, ParameterId, RenderState, Texture, Value,
};

/// A named graph with overrides. Materials that share a graph share its templates.
///
/// ```
/// use matgraph::{GraphBuilder, Material, Value};
///
/// let g = GraphBuilder::new("plastic");
/// g.surface().roughness(g.param("roughness", 0.3));
/// let mut matte = Material::from(g.finish()?);
/// matte.set("roughness", 0.9)?;
/// assert_eq!(matte.get("roughness")?, &Value::Float(0.9));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Debug)]
pub struct Material {
    name: SmolStr,
    graph: Arc<Graph>,
    parent: Option<Parent>,
    overrides: BTreeMap<ParameterId, Value>,
    /// The animations. Each of their parameters also has an override, which is its value at time 0.
    animations: BTreeMap<ParameterId, Animation>,
    /// The clips. An instance has none of its own, and uses its parent's.
    pub(crate) clips: Vec<Clip>,
    state: RenderState,
    pub(crate) gltf_index: Option<usize>,
}

/// The material that an instance file names, and how the file names it.
#[derive(Clone, Debug)]
pub(crate) struct Parent {
    pub(crate) path: PathBuf,
    /// The parent's name in its file, which is needed where the file holds several materials.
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
        Material { name: name.into(), parent: Some(parent), ..graph.into() }
    }

    pub(crate) fn parent(&self) -> Option<&Parent> {
        self.parent.as_ref()
    }

    /// Overrides a parameter or a switch.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<(), Diagnostic> {
        let id = self.graph.find_parameter(name)?;
        let parameter = &self.graph.parameters()[id.index()];
        let value = parameter.check_overridable().and(parameter.accept(&value.into()))?;
        self.animations.remove(&id);
        self.overrides.insert(id, value);
        Ok(())
    }

    /// Lets a numeric parameter follow the time. Its value here becomes that at time 0.
    pub fn animate(&mut self, name: &str, animation: Animation) -> Result<(), Diagnostic> {
        let id = self.graph.find_parameter(name)?;
        let animation = animation.fitted(&self.graph.parameters()[id.index()])?;
        self.set(name, animation.at(0.0))?;
        self.animations.insert(id, animation);
        Ok(())
    }

    /// The animations, inherited ones included, unless an override hides them.
    pub fn animations(&self) -> impl Iterator<Item = (ParameterId, &Animation)> {
        self.lineage().enumerate().flat_map(move |(depth, material)| {
            let is_hidden = move |id| {
                self.lineage().take(depth).any(|nearer| nearer.overrides.contains_key(&id))
            };
            material.own_animations().filter(move |entry| !is_hidden(entry.0))
        })
    }

    /// The sets of animations that a host can pick from. An instance has those of its parent.
    pub fn clips(&self) -> &[Clip] {
        &self.lineage().last().unwrap_or(self).clips
    }

    /// Animates the parameters that one of its [`clips`](Self::clips) moves. Those that another clip
    /// was moving return to their defaults, or to their parent's values.
    pub fn play(&mut self, clip: &str) -> Result<(), Diagnostic> {
        let clips = self.clips().to_vec();
        let picked = clips.iter().find(|known| known.name() == clip).ok_or_else(|| {
            Diagnostic::error(Code::UnknownName, format!("`{}` has no clip `{clip}`", self.name))
                .suggest(clip, clips.iter().map(Clip::name))
        })?;
        for (name, animation) in clips.iter().flat_map(Clip::animations) {
            let id = self.graph.find_parameter(name)?;
            if self.animations.get(&id) == Some(animation) {
                self.animations.remove(&id);
                self.overrides.remove(&id);
            }
        }
        picked.animations().try_for_each(|(name, animation)| self.animate(name, animation.clone()))
    }

    pub(crate) fn own_animations(&self) -> impl Iterator<Item = (ParameterId, &Animation)> {
        self.animations.iter().map(|(id, animation)| (*id, animation))
    }

    pub(crate) fn is_animated(&self, id: ParameterId) -> bool {
        self.animations.contains_key(&id)
    }

    /// The render state: this material's own fields over its parents' and its graph's.
    pub fn state(&self) -> RenderState {
        self.lineage()
            .fold(RenderState::default(), |state, material| state.over(material.state))
            .over(self.graph.state())
    }

    /// Sets this material's own fields of the render state.
    pub fn set_state(&mut self, state: impl Into<RenderState>) {
        self.state = state.into();
    }

    /// Overrides the fields in which `state` differs from this material's.
    #[doc(hidden)]
    pub fn override_state(&mut self, state: RenderState) {
        self.state = state.apart_from(self.state()).over(self.state);
    }

    pub(crate) fn own_state(&self) -> RenderState {
        self.state
    }

    /// The value of a parameter or a switch: an override, an inherited one, or the default.
    pub fn get(&self, name: &str) -> Result<&Value, Diagnostic> {
        Ok(self.value(self.graph.find_parameter(name)?))
    }

    /// The value of each of the graph's parameters, in their order.
    pub fn values(&self) -> Vec<&Value> {
        let mut values: Vec<&Value> = self.graph.parameters().iter().map(|p| &p.default).collect();
        for (id, value) in self.overrides() {
            values[id.index()] = value;
        }
        values
    }

    pub(crate) fn value(&self, id: ParameterId) -> &Value {
        let overridden = self.lineage().find_map(|material| material.overrides.get(&id));
        overridden.unwrap_or(&self.graph.parameters()[id.index()].default)
    }

    /// The overrides, inherited ones included, in the order of the parameters.
    pub fn overrides(&self) -> Vec<(ParameterId, &Value)> {
        let mut overrides: Vec<_> = self.lineage().flat_map(Material::own_overrides).collect();
        overrides.sort_by_key(|entry| entry.0);
        overrides.dedup_by_key(|entry| entry.0);
        overrides
    }

    pub(crate) fn own_overrides(&self) -> impl Iterator<Item = (ParameterId, &Value)> {
        self.overrides.iter().map(|(id, value)| (*id, value))
    }

    /// The same overrides on [`Graph::showing`] an output.
    pub fn showing(&self, output: &str) -> Result<Material, Diagnostics> {
        let graph = self.graph.showing(output)?;
        graph.check()?;
        Ok(self.on_graph(graph.into()).named(output))
    }

    /// A copy of the graph whose defaults are this material's values.
    pub(crate) fn flattened(&self) -> Graph {
        let mut graph = Graph::clone(&self.graph);
        graph.set_state(self.state());
        for (default, value) in graph.values_mut().zip(self.values()) {
            *default = value.clone();
        }
        graph
    }

    /// The textures of its parameters, and those written in its graph and its subgraphs. One may repeat.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        let own = self.values().into_iter().filter_map(Value::texture);
        self.graph.textures().into_iter().chain(own)
    }

    /// A copy, without a parent, in which `replace` gives each texture outside the subgraphs.
    pub fn with_textures(&self, mut replace: impl FnMut(&Texture) -> Texture) -> Material {
        let mut graph = self.flattened();
        for value in graph.values_mut() {
            if let Value::Texture(texture) = value {
                *texture = replace(texture);
            }
        }
        self.remade(graph)
    }

    /// The same material on an edited graph, without a parent. Overrides and animations follow their
    /// parameters by name, and one that no longer fits is an error. Clips keep what still fits.
    pub fn with_graph(&self, graph: Graph) -> Result<Material, Diagnostic> {
        let name = |id: ParameterId| &self.graph.parameters()[id.index()].name;
        let clips = self.clips().iter().map(|clip| clip.fitted(&graph)).collect();
        let mut edited = Material { animations: Default::default(), clips, ..self.remade(graph) };
        for (id, value) in self.overrides() {
            edited.set(name(id), value.clone())?;
        }
        for (id, animation) in self.animations() {
            edited.animate(name(id), animation.clone())?;
        }
        Ok(edited)
    }

    /// The same overrides, without a parent, on a graph that has the same parameters.
    #[doc(hidden)]
    pub fn on_graph(&self, graph: Arc<Graph>) -> Material {
        let overrides = self.overrides().into_iter().map(|(id, value)| (id, value.clone()));
        Material { overrides: overrides.collect(), ..self.remade(graph) }
    }

    pub(crate) fn named(self, name: &str) -> Material {
        Material { name: name.into(), ..self }
    }

    /// A material of another graph that has the same parameters, with this one's animations and clips.
    fn remade(&self, graph: impl Into<Material>) -> Material {
        let animations = self.animations().map(|(id, animation)| (id, animation.clone())).collect();
        Material {
            name: self.name.clone(),
            animations,
            clips: self.clips().to_vec(),
            state: self.state(),
            gltf_index: self.gltf_index,
            ..graph.into()
        }
    }

    /// This material, then its parents.
    fn lineage(&self) -> impl Iterator<Item = &Material> {
        std::iter::successors(Some(self), |material| Some(&material.parent.as_ref()?.material))
    }
}

impl From<Graph> for Material {
    fn from(graph: Graph) -> Material {
        Arc::new(graph).into()
    }
}

impl From<Arc<Graph>> for Material {
    fn from(graph: Arc<Graph>) -> Material {
        let (parent, overrides, animations, state, gltf_index) = Default::default();
        Material {
            name: graph.name().into(),
            graph,
            parent,
            overrides,
            animations,
            clips: Vec::new(),
            state,
            gltf_index,
        }
    }
}

/// Materials are equal when their names, graphs, values, animations, clips and render states are.
impl PartialEq for Material {
    fn eq(&self, other: &Material) -> bool {
        fn animations(material: &Material) -> BTreeMap<&str, &Animation> {
            let name = |id: ParameterId| material.graph.parameters()[id.index()].name.as_str();
            material.animations().map(|(id, animation)| (name(id), animation)).collect()
        }
        let mut names = self.graph.parameters().iter().map(|parameter| &parameter.name);
        self.name == other.name
            && self.graph == other.graph
            && self.state() == other.state()
            && animations(self) == animations(other)
            && self.clips() == other.clips()
            && names.all(|name| self.get(name).ok() == other.get(name).ok())
    }
}
