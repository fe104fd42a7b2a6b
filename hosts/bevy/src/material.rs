//! The asset.

use std::sync::Arc;

use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use matgraph_store::graph::ParameterKind;
use matgraph_store::{Diagnostics, Graph, Material};

use crate::GraphValues;

/// A material from a file or from a [`GraphBuilder`](matgraph_store::GraphBuilder).
///
/// The path of a file gives its first material, and `file#name` gives any. Do not add a
/// `MaterialPlugin` for this type: [`MatgraphPlugin`](crate::MatgraphPlugin) draws it.
#[derive(Asset, AsBindGroup, Clone, Reflect)]
#[reflect(Clone)]
pub struct GraphMaterial {
    /// Every parameter and switch. A change reaches each entity that does not override it.
    pub values: GraphValues,
    #[reflect(ignore, clone)]
    pub(crate) origin: Origin,
}

/// What an asset has from its file or its graph.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    /// `None` while a link is being followed.
    pub(crate) material: Option<Arc<Material>>,
    /// Whether the material is the first of a file in which another has errors, so that the true
    /// first may be lacking.
    pub(crate) may_be_stand_in: bool,
    /// In the asset of a whole file: all of its materials.
    #[cfg(feature = "gltf")]
    pub(crate) siblings: Vec<Arc<Material>>,
    #[cfg(feature = "gltf")]
    pub(crate) link: Option<crate::gltf::Link>,
}

// `MeshMaterial3d` takes only types that have this trait. Nothing calls its methods.
impl bevy::pbr::Material for GraphMaterial {}

impl GraphMaterial {
    pub(crate) fn new(material: Arc<Material>) -> GraphMaterial {
        let mut values = GraphValues::default();
        for (parameter, value) in material.graph().parameters().iter().zip(material.values()) {
            if matches!(parameter.kind, ParameterKind::Value | ParameterKind::Switch) {
                values.set(parameter.name.to_string(), value.clone());
            }
        }
        GraphMaterial { values, origin: Origin { material: Some(material), ..default() } }
    }

    /// The material as it was loaded or built, without any later change of [`values`](Self::values).
    /// That of a glTF file's label is `None` until an entity has used it.
    pub fn material(&self) -> Option<&Material> {
        self.origin.material.as_deref()
    }

    /// The material with the asset's values. Those that it refuses go to `faults`.
    pub(crate) fn with_values(&self, faults: &mut Diagnostics) -> Option<Material> {
        let mut material = self.material()?.clone();
        for (name, value) in self.values.iter() {
            let Some(loaded) = faults.keep(material.get(name)) else { continue };
            let value = value.to_value(loaded.ty());
            // Setting an equal value would stop the parameter's animation.
            if value != *loaded {
                faults.keep(material.set(name, value));
            }
        }
        Some(material)
    }
}

impl From<Material> for GraphMaterial {
    fn from(material: Material) -> GraphMaterial {
        GraphMaterial::new(material.into())
    }
}

impl From<Graph> for GraphMaterial {
    fn from(graph: Graph) -> GraphMaterial {
        Material::from(graph).into()
    }
}
