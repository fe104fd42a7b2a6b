//! What a material is shown on.

use std::sync::{Arc, LazyLock};

use matgraph::state::Stencil;
use matgraph::{Color, Graph, GraphBuilder, Instance, Library, Material};
use matgraph_render::glam::{Mat4, Vec3};
use matgraph_render::{Camera, Mesh, Object, Scene};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Set {
    #[default]
    Sphere,
    Ball,
    Cube,
    Cylinder,
    Plane,
    /// As a post effect, over a plain sphere.
    Effect,
    /// As a decal, on a plain sphere.
    Decal,
}

/// What all sets share, so that the renderer keeps it on the device.
pub struct Sets {
    sphere: Arc<Mesh>,
    pub square: Arc<Mesh>,
    ball: LazyLock<Arc<Mesh>>,
    cube: LazyLock<Arc<Mesh>>,
    cylinder: LazyLock<Arc<Mesh>>,
    /// It holds the cube in which a decal applies.
    volume: Arc<Mesh>,
    plain: Instance,
}

impl Set {
    pub fn suiting(material: &Material) -> Set {
        let graph = material.graph();
        let is_effect = uses(graph, &["scenecolor"]) && uses(graph, &["surface_unlit"]);
        match graph.target() {
            Some("decal") => Set::Decal,
            Some("ui") => Set::Plane,
            _ if is_effect || graph.shader().is_some() => Set::Effect,
            _ if uses(graph, &["billboard"]) => Set::Plane,
            _ => Set::Sphere,
        }
    }
}

impl Sets {
    pub fn new(library: &mut Library) -> Result<Sets, matgraph::Error> {
        let g = GraphBuilder::new("plain");
        g.surface().base_color(Color::srgb(0.75, 0.35, 0.2));
        let mut volume = Mesh::sphere(12);
        for vertex in volume.vertices.iter_mut() {
            vertex.position = vertex.position.map(|x| 2.0 * x);
        }
        let [sphere, square, volume] = [Mesh::sphere(48), Mesh::square(), volume].map(Arc::new);
        Ok(Sets {
            sphere,
            square,
            volume,
            ball: LazyLock::new(|| Mesh::shader_ball().into()),
            cube: LazyLock::new(|| Mesh::cube().into()),
            cylinder: LazyLock::new(|| Mesh::cylinder().into()),
            plain: library.add(&g.finish()?.into())?.into(),
        })
    }

    /// A plane fills a square picture exactly.
    pub fn scene(&self, set: Set, material: Instance) -> Scene {
        let (parts, half_height) = match set {
            Set::Sphere => (vec![(&self.sphere, material)], 1.12),
            Set::Ball => (vec![(&*self.ball, material)], 1.35),
            Set::Cube => (vec![(&*self.cube, material)], 1.9),
            Set::Cylinder => (vec![(&*self.cylinder, material)], 1.5),
            Set::Plane => (vec![(&self.square, material)], 1.0),
            Set::Effect => (vec![(&self.sphere, self.plain)], 1.4),
            Set::Decal => (vec![(&self.sphere, self.plain), (&self.volume, material)], 1.12),
        };
        let objects =
            parts.iter().enumerate().map(|(mesh, part)| Object::new(mesh, Mat4::IDENTITY, part.1));
        let mut scene = Scene::new(Vec::new(), objects.collect(), Camera::facing(half_height, 5.0));
        scene.meshes = parts.into_iter().map(|part| part.0.clone()).collect();
        scene.camera.position = match set {
            Set::Ball | Set::Cylinder => Vec3::new(0.0, 2.0, 5.5),
            Set::Cube => Vec3::new(4.5, 3.6, 6.5),
            _ => scene.camera.position,
        };
        scene.post.extend((set == Set::Effect).then_some(material));
        scene
    }
}

/// Nothing in a set marks the stencil buffer, so a material's test of it is left out.
pub fn unclipped(material: &Material) -> Material {
    let (mut material, mut state) = (material.clone(), material.state());
    state.stencil = state.stencil.map(|_| Stencil::default());
    // The editor draws forward, and finding out whether a G-buffer holds a material takes time.
    state.deferred = Some(false);
    material.set_state(state);
    material
}

/// Whether a graph or one of its subgraphs has a node of one of these kinds.
pub fn uses(graph: &Graph, kinds: &[&str]) -> bool {
    let mut nodes = Graph::with_subgraphs([graph]).into_iter().flat_map(Graph::nodes);
    nodes.any(|(_, node)| kinds.contains(&node.def().name()))
}
