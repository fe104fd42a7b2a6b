//! What a host fixes when it makes a store.

use matgraph_codegen::{Driver, ShaderOptions};

/// The settings of a [`Store`](crate::Store). Start from the default, which fits WebGPU's limits,
/// and set fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StoreOptions {
    /// The binding tier, the bind group, and the host's features and names.
    pub shader: ShaderOptions,
    /// How many images the bindless tier's array holds. The default is 4,096.
    pub bindless_images: u32,
    /// The most bytes in one binding of a table. The default is 128 MiB.
    pub binding_bytes: u64,
    /// For how many commits something is kept after its last user has gone. The default is 60.
    pub grace_frames: u32,
    /// The most shaders for each pass, besides the interpreter. By default there is no limit, and
    /// with 0 everything that can be is interpreted.
    pub shader_budget: Option<usize>,
    /// The most pipelines for each pass. They go to what is drawn most, and the rest share wider
    /// ones. Each shader has one in each of its render states, even past the budget. By default there
    /// is no limit, and with 0 nothing is specialised.
    pub pipeline_budget: Option<usize>,
    /// Whether programs merge into supersets where that is cheap, as they do by default.
    pub has_supersets: bool,
    /// Whether materials also get specialised shaders, as they do by default.
    pub has_specializations: bool,
    /// Whether Mesa's software driver will draw, which needs workarounds. By default, not.
    pub is_software_driver: bool,
}

impl Default for StoreOptions {
    fn default() -> StoreOptions {
        StoreOptions {
            shader: ShaderOptions::default(),
            bindless_images: 4096,
            binding_bytes: 128 << 20,
            grace_frames: 60,
            shader_budget: None,
            pipeline_budget: None,
            has_supersets: true,
            has_specializations: true,
            is_software_driver: false,
        }
    }
}

impl StoreOptions {
    /// Sets [`is_software_driver`](Self::is_software_driver) by the name of the adapter that will draw.
    pub fn set_adapter(&mut self, name: &str) {
        self.is_software_driver = Driver::of_adapter(name) == Driver::Software;
    }

    pub(crate) fn promotes(&self) -> bool {
        self.has_specializations && self.pipeline_budget != Some(0)
    }

    #[doc(hidden)]
    pub fn driver(&self) -> Driver {
        if self.is_software_driver { Driver::Software } else { Driver::Hardware }
    }
}
