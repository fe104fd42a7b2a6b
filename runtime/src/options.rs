//! What a host fixes when it makes a library.

use std::sync::Arc;

use matgraph_codegen::ShaderOptions;
use matgraph_graph::{DirectoryResolver, Resolver};

/// The settings of a [`Library`](crate::Library). Start from the default, and set fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The bind group, its textures, and the origin of texture coordinates.
    pub shader: ShaderOptions,
    /// Where images are read. By default, the file system.
    pub resolver: Arc<dyn Resolver>,
    /// The smallest mip level that is made and sampled; 0 is the whole image. By default, all are.
    pub max_mip_level: u32,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            shader: ShaderOptions::default(),
            resolver: Arc::new(DirectoryResolver::default()),
            max_mip_level: u32::MAX,
        }
    }
}
