//! Graph materials for the glTF files that Bevy loads.
//!
//! Bevy's loader owns the labels of a glTF file. So each of its materials gets a label with an empty
//! asset, a link, which is filled from our own reading of the file once an entity uses it.

use std::sync::Arc;

use bevy::asset::{AssetPath, LoadContext};
use bevy::gltf::extensions::{
    ErasedGltfExtensionHandler, GltfExtensionHandler, GltfExtensionHandlers,
};
use bevy::gltf::{GltfMaterial, GltfMaterialName, gltf};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;

use crate::instances::Instances;
use crate::material::Origin;
use crate::{GraphMaterial, Mirrored};

/// Put this beside a `WorldAssetRoot`, and the scene's meshes get graph materials as they spawn.
#[derive(Component, Clone, Debug, Default)]
pub struct GraphScene {
    imports_rest: bool,
    by_name: HashMap<String, Handle<GraphMaterial>>,
}

impl GraphScene {
    /// Every material becomes the graph that matgraph imports from the same file. With
    /// [`default`](GraphScene::default), only those that you name are replaced.
    pub fn all() -> GraphScene {
        GraphScene { imports_rest: true, ..default() }
    }

    /// Replaces the glTF material of this name.
    pub fn with(mut self, name: impl Into<String>, material: Handle<GraphMaterial>) -> GraphScene {
        self.by_name.insert(name.into(), material);
        self
    }
}

/// The material of a glTF file that an asset stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Link {
    file: AssetPath<'static>,
    index: usize,
}

struct LinkedFile {
    materials: Handle<GraphMaterial>,
    /// Once a path has a handle, Bevy reloads only the types that have one. This keeps its scenes reloading.
    _scenes: Option<Handle<Gltf>>,
}

#[derive(Clone)]
struct LabelMaterials;

pub(crate) fn build(app: &mut App) {
    if let Some(handlers) = app.world().get_resource::<GltfExtensionHandlers>() {
        bevy::tasks::block_on(handlers.0.write()).push(Box::new(LabelMaterials));
    }
    app.add_observer(replace_materials)
        .add_systems(PreUpdate, follow_links.run_if(resource_exists::<Instances>));
}

impl From<Link> for GraphMaterial {
    fn from(link: Link) -> GraphMaterial {
        GraphMaterial { values: default(), origin: Origin { link: Some(link), ..default() } }
    }
}

impl GltfExtensionHandler for LabelMaterials {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(LabelMaterials)
    }

    fn on_material(
        &mut self,
        context: &mut LoadContext<'_>,
        material: &gltf::Material,
        _handle: Handle<GltfMaterial>,
        _asset: &GltfMaterial,
        label: &str,
    ) {
        if let Some(index) = material.index() {
            let link = Link { file: context.path().clone(), index };
            context.add_labeled_asset(format!("{label}/graph"), GraphMaterial::from(link));
        }
    }
}

fn replace_materials(
    ready: On<WorldInstanceReady>,
    mut commands: Commands,
    scenes: Query<&GraphScene>,
    children: Query<&Children>,
    meshes: Query<(&MeshMaterial3d<StandardMaterial>, Option<&GltfMaterialName>)>,
    mut assets: ResMut<Assets<GraphMaterial>>,
    mut imported: Local<HashMap<Link, AssetId<GraphMaterial>>>,
) {
    let Ok(scene) = scenes.get(ready.entity) else { return };
    imported.retain(|_, id| assets.contains(*id));
    let mut unused: Vec<&String> = scene.by_name.keys().collect();
    for entity in children.iter_descendants(ready.entity) {
        let Ok((standard, name)) = meshes.get(entity) else { continue };
        let path = standard.0.path();
        let named = name.and_then(|name| scene.by_name.get(&name.0)).cloned();
        unused.retain(|&given| name.is_none_or(|name| name.0 != *given));
        let import = || {
            let link = link_of(path?).filter(|_| scene.imports_rest)?;
            let known = imported.get(&link).and_then(|&id| assets.get_strong_handle(id));
            let handle = known.unwrap_or_else(|| assets.add(link.clone()));
            imported.insert(link, handle.id());
            Some(handle)
        };
        let Some(material) = named.or_else(import) else { continue };
        let mut mesh = commands.entity(entity);
        mesh.remove::<MeshMaterial3d<StandardMaterial>>().insert(MeshMaterial3d(material));
        if path.and_then(AssetPath::label).is_some_and(|label| label.contains("(inverted)")) {
            mesh.insert(Mirrored);
        }
    }
    for name in unused {
        warn!("no mesh of the scene has a glTF material `{name}`; check the name in `GraphScene`");
    }
}

/// Reads a path such as `ship.glb#Material3 (inverted)/std`.
fn link_of(standard: &AssetPath<'static>) -> Option<Link> {
    let index =
        standard.label()?.strip_prefix("Material")?.split([' ', '/']).next()?.parse().ok()?;
    Some(Link { file: standard.without_label().into_owned(), index })
}

fn follow_links(
    instances: Res<Instances>,
    server: Res<AssetServer>,
    mut assets: ResMut<Assets<GraphMaterial>>,
    mut events: MessageReader<AssetEvent<GraphMaterial>>,
    mut files: Local<HashMap<AssetId<GraphMaterial>, LinkedFile>>,
) {
    let mut has_news = events.read().count() > 0;
    for &id in instances.waiting.values() {
        let Some(link) = assets.get(id).and_then(|asset| asset.origin.link.as_ref()) else {
            continue;
        };
        files.entry(id).or_insert_with(|| {
            has_news = true;
            let scenes = server.watching_for_changes().then(|| server.load(link.file.clone()));
            LinkedFile { materials: server.load(link.file.clone()), _scenes: scenes }
        });
    }
    if !has_news {
        return;
    }
    files.retain(|&id, _| assets.contains(id));
    for (&id, file) in files.iter() {
        if let Some(filled) = filled(id, file, &assets)
            && let Some(mut asset) = assets.get_mut(id)
        {
            *asset = filled;
        }
    }
}

/// A link's asset with the file's material, unless it has that already.
fn filled(
    id: AssetId<GraphMaterial>,
    file: &LinkedFile,
    assets: &Assets<GraphMaterial>,
) -> Option<GraphMaterial> {
    let Origin { material: old, link, .. } = &assets.get(id)?.origin;
    let index = link.as_ref()?.index;
    let siblings = &assets.get(&file.materials)?.origin.siblings;
    let new = siblings.iter().find(|material| material.gltf_index() == Some(index))?;
    if old.as_ref().is_some_and(|old| Arc::ptr_eq(old, new)) {
        return None;
    }
    let mut asset = GraphMaterial::new(new.clone());
    asset.origin.link = link.clone();
    Some(asset)
}
