//! matgraph's materials in Bevy: graphs from MaterialX, glTF, TOML, packs or code, lit by Bevy.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_matgraph::{GraphMaterial, GraphValues, MatgraphPlugin};
//!
//! fn spawn(mut commands: Commands, assets: Res<AssetServer>, mut meshes: ResMut<Assets<Mesh>>) {
//!     commands.spawn((
//!         Mesh3d(meshes.add(Sphere::default())),
//!         MeshMaterial3d::<GraphMaterial>(assets.load("marble.mtlx")),
//!         GraphValues::default().with("roughness", 0.2),
//!     ));
//! }
//!
//! App::new().add_plugins((DefaultPlugins, MatgraphPlugin::default())).add_systems(Startup, spawn).run();
//! ```
//!
//! The main world keeps one [`Store`](matgraph::Store), with a template for each asset and an
//! instance for each entity that has values of its own. The render world follows its commits.

#[cfg(feature = "animation")]
mod animation;
mod bounds;
mod extents;
mod files;
#[cfg(feature = "gltf")]
mod gltf;
mod instances;
mod loader;
mod material;
mod render;
mod values;

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::RenderDevice;
/// The builder, the loader and the values of matgraph.
pub use matgraph_store as matgraph;

#[cfg(feature = "animation")]
pub use self::animation::{AnimatableValue, AnimatedParameter};
#[cfg(feature = "gltf")]
pub use self::gltf::GraphScene;
pub use self::instances::Mirrored;
pub use self::material::GraphMaterial;
pub use self::render::GraphStatus;
pub use self::values::{GraphGlobals, GraphValue, GraphValues, OpaqueValue};

/// Loads and draws [`GraphMaterial`]s. Add it after Bevy's own plugins.
#[derive(Clone)]
#[non_exhaustive]
pub struct MatgraphPlugin {
    /// Reads the files, with any nodes and formats that you have added. Bevy's asset sources
    /// replace its resolver.
    pub loader: matgraph::Loader,
    /// Whether the interpreter's pipelines are built while no others are, so that a new graph is
    /// drawn in its first frame. It is off where Bevy builds pipelines within the frame, as it does
    /// on the web and on macOS.
    pub warms_interpreter: bool,
    /// The most shaders for each pass, besides the interpreter. By default there is no limit.
    pub shader_budget: Option<usize>,
    /// The most pipelines for each kind of mesh and view. Materials with few instances then share
    /// wider ones. By default there is no limit.
    pub pipeline_budget: Option<usize>,
    /// Scales every lightmap, as the field of `StandardMaterial` does for one material. By default, 1.
    pub lightmap_exposure: f32,
}

impl Default for MatgraphPlugin {
    fn default() -> MatgraphPlugin {
        MatgraphPlugin {
            loader: matgraph::Loader::default(),
            warms_interpreter: !cfg!(any(target_family = "wasm", target_os = "macos")),
            shader_budget: None,
            pipeline_budget: None,
            lightmap_exposure: 1.0,
        }
    }
}

impl Plugin for MatgraphPlugin {
    fn build(&self, app: &mut App) {
        app.init_asset::<GraphMaterial>()
            .init_asset::<files::WatchedFile>()
            .register_asset_reflect::<GraphMaterial>()
            .register_asset_loader(loader::MaterialLoader(self.loader.clone()))
            .register_asset_loader(files::WatchedFileLoader)
            .register_type::<MeshMaterial3d<GraphMaterial>>()
            .register_type::<GraphValues>()
            .register_type::<GraphGlobals>()
            .register_type::<Mirrored>()
            .init_resource::<GraphGlobals>()
            .init_resource::<GraphStatus>();
        #[cfg(feature = "gltf")]
        gltf::build(app);
    }

    fn finish(&self, app: &mut App) {
        // A server without a renderer loads the assets, and needs no store.
        let Some(render_app) = app.get_sub_app(RenderApp) else { return };
        let device = render_app.world().resource::<RenderDevice>();
        let Some(mut options) = render::store_options(device) else {
            error!(
                "graph materials need storage buffers, so none is drawn; use WebGPU, not WebGL2"
            );
            return;
        };
        options.shader_budget = self.shader_budget;
        options.pipeline_budget = self.pipeline_budget;
        render::build(app, self);
        instances::build(app, options);
        bounds::build(app);
    }
}
